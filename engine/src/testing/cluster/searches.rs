//! Searches that go well, and requests that are refused.

use super::lab::Lab;
use crate::puzzle::{Cell, Puzzle};
use crate::store::Pack;
use crate::testing::image::Image;
use crate::testing::scene::{DIR, Scene, manifest, on};
use crate::{EngineChoice, Error, Keep, Scrutiny, Search};
use std::path::{Path, PathBuf};

pub fn blank(ranks: usize) -> Vec<Image> {
    vec![Image::default(); ranks]
}

pub fn packs(image: &Image) -> Vec<PathBuf> {
    let is_pack = |path: &&Path| {
        path.file_name()
            .is_some_and(|name| Pack::is_name(&name.to_string_lossy()))
    };
    image
        .files()
        .map(|(path, _)| path)
        .filter(is_pack)
        .map(Path::to_owned)
        .collect()
}

/// The disks of ranks that have each kept some packs of an unfinished run.
pub fn begun(ranks: usize, keep: Keep) -> Vec<Image> {
    let lab = Lab::local(&blank(ranks));
    lab.run(&Scene::block(8).keeping(keep)).unwrap();
    assert!(lab.images().iter().all(|image| !packs(image).is_empty()));
    lab.images()
}

#[test]
fn any_number_of_ranks_counts_as_one_process_does_and_leaves_no_litter() {
    let scene = Scene::block(10);
    for (ranks, local) in [1, 2, 3, 12]
        .into_iter()
        .flat_map(|ranks| [(ranks, false), (ranks, true)])
    {
        let lab = Lab::new(local, &blank(ranks));
        let summary = lab.run(&scene).unwrap();
        scene.assert_right(&summary);
        assert_eq!(
            (summary.provenance.ranks, summary.provenance.bytes_sent > 0),
            (ranks, local && ranks > 1)
        );
        let images = lab.images();
        let files: usize = images[..if local { ranks } else { 1 }]
            .iter()
            .map(|image| packs(image).len())
            .sum();
        assert_eq!(files, manifest(&images[0]).unwrap().packs().count());
        assert!(!lab.log.lock().unwrap().aborted);
    }
}

#[test]
fn ranks_agree_with_one_process_with_and_without_symmetry() {
    let puzzle = Puzzle::tray(3, 4).unwrap().with_home(Cell(4)).unwrap();
    let alone = Search::new(&puzzle).max_depth(16).run().unwrap();
    for (local, symmetry) in [(false, false), (false, true), (true, false), (true, true)] {
        let lab = Lab::new(local, &blank(3));
        let adjust = |rank: usize, mut search: Search<'static>| {
            search.request.subject = Search::new(&puzzle).request.subject;
            // Small layers stay in rank 0's memory until others need them.
            (
                search.request.options.resident,
                search.request.options.task_weight,
            ) = (true, Some(4000));
            search.max_depth(16).symmetry(symmetry).threads(1 + rank)
        };
        let summary = lab
            .conduct(&Scene::block(0), adjust, |search| search.run())
            .unwrap();
        assert_eq!(
            (&summary.by_blank, summary.provenance.symmetry),
            (&alone.by_blank, symmetry)
        );
    }
}

#[test]
fn a_shared_run_resumes_on_other_numbers_of_ranks_and_with_directories_of_their_own() {
    let mut image = Image::default();
    for (depth, ranks, local) in [(5, 3, false), (7, 1, false), (8, 2, false), (11, 2, true)] {
        let (lab, scene) = (
            Lab::new(local, &[vec![image], blank(ranks - 1)].concat()),
            Scene::block(depth),
        );
        scene.assert_right(&lab.run(&scene).unwrap());
        image = lab.images().remove(0);
    }
    assert!(
        packs(&image)
            .iter()
            .all(|pack| pack.starts_with("/node/rank-0"))
    );
}

#[test]
fn more_nodes_can_join_and_the_run_remembers_their_directories() {
    let lab = Lab::local(&[begun(2, Keep::default()), blank(1)].concat());
    lab.run(&Scene::block(9)).unwrap();
    let forget = |_, mut search: Search<'static>| {
        search.request.options.data_dirs.clear();
        search
    };
    let scene = Scene::block(11);
    scene.assert_right(&lab.conduct(&scene, forget, |search| search.run()).unwrap());
    assert!(
        packs(&lab.images()[2])
            .iter()
            .any(|pack| pack.to_string_lossy().contains("/0011-"))
    );
}

#[test]
fn fewer_ranks_or_one_process_can_take_over_directories_that_they_can_see() {
    for ranks in [1, 2] {
        let mut lab = Lab::local(&blank(3));
        lab.disks = vec![lab.disks[0].clone(); 3];
        lab.run(&Scene::block(8)).unwrap();
        let mut lab = Lab::shared(&lab.images()[0].with_tree("/node", "/copy", false), ranks);
        let scene = Scene::block(11);
        scene.assert_right(
            &lab.conduct(
                &scene,
                |_, search| search.data_dir("/copy"),
                |search| search.run(),
            )
            .unwrap(),
        );
        let disk = lab.disks.remove(0);
        assert!(
            on(&disk, Search::resume(DIR))
                .verify(Scrutiny::Stored)
                .unwrap()
                .damage
                .is_empty()
        );
        assert!(
            packs(&disk.image())
                .iter()
                .all(|pack| !pack.starts_with("/copy/rank-2"))
        );
    }
}

#[test]
fn what_cannot_work_is_refused_on_rank_0_and_the_others_leave_in_peace() {
    let scene = Scene::block(4);
    let refusal = |lab: Lab, adjust: fn(usize, Search<'static>) -> Search<'static>| {
        let error = lab
            .conduct(&scene, adjust, |search| search.run())
            .unwrap_err();
        assert!(
            matches!(error, Error::Unsupported(_) | Error::Refused { .. }),
            "{error:?}"
        );
        assert!(!lab.log.lock().unwrap().aborted && manifest(&lab.images()[0]).is_none());
        error.to_string()
    };
    let shared = || Lab::shared(&Image::default(), 2);
    assert!(
        refusal(shared(), |_, search| search.engine(EngineChoice::General))
            .contains("only the block engine")
    );
    let starved = refusal(
        shared(),
        |rank, search| if rank == 1 { search.memory(1) } else { search },
    );
    assert!(
        starved.starts_with("rank 1 on ") && starved.contains("too little"),
        "{starved}"
    );
    let uneven = refusal(shared(), |rank, search| {
        if rank == 0 {
            search.data_dir("/node")
        } else {
            search
        }
    });
    assert!(uneven.contains("give every rank a --data-dir"), "{uneven}");
    let mut apart = shared();
    apart.disks = Lab::local(&blank(2)).disks;
    assert!(refusal(apart, |_, search| search).contains("choose one that all nodes share"));

    let outcomes = shared().launch(3, |_, cluster| {
        scene.quick(&shared().disks[0]).follow(&cluster?)
    });
    assert!(
        matches!(&outcomes[..], [Err(Error::Unsupported(cause)), Ok(())] if cause.contains("world has 2"))
    );
}

#[test]
fn a_plan_counts_the_moves_that_cross_ranks() {
    let plan = |ranks| {
        Search::new(&Puzzle::tray(2, 7).unwrap())
            .planned_ranks(ranks)
            .plan()
            .unwrap()
    };
    assert_eq!(plan(1).nodes, None);
    // With a rank for each of the 7 columns, a move crosses if it slides the first of the 13 tiles along a row, as 12
    // of the 19 edges do.
    let (whole, nodes) = (plan(7).peak_disk_bytes, plan(7).nodes.unwrap());
    assert!(
        (nodes.crossing_moves * 13.0 * 19.0 / 12.0 - 1.0).abs() < 0.1,
        "{nodes:?}"
    );
    assert!(
        (1.0..1.3).contains(&(7.0 * nodes.peak_disk_bytes / whole)),
        "{nodes:?}"
    );
    // A cut across the tray parts 3 of its 19 edges.
    assert!((plan(2).nodes.unwrap().crossing_moves * 13.0 * 19.0 / 3.0 - 1.0).abs() < 0.2);
}
