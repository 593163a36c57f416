//! Searches on a cluster in which nothing fails, and requests that a cluster refuses.

use super::harness::{Layout, TestCluster, disks_of_unfinished_run, empty_disks, pack_paths};
use crate::puzzle::{Cell, Puzzle};
use crate::testing::image::Image;
use crate::testing::scenario::{DIR, Scenario, manifest, on};
use crate::{EngineChoice, Error, Keep, Scrutiny, Search};

#[test]
fn any_number_of_ranks_counts_as_one_process_does_and_leaves_no_stray_pack() {
    let scenario = Scenario::block(10);
    for ranks in [1, 2, 3, 12] {
        for layout in [Layout::Shared, Layout::Local] {
            let cluster = TestCluster::new(layout, &empty_disks(ranks));
            let summary = cluster.run(&scenario).unwrap();
            scenario.assert_right(&summary);
            assert_eq!(summary.provenance.ranks, ranks);
            let sends_packs = layout == Layout::Local && ranks > 1;
            assert_eq!(summary.provenance.bytes_sent > 0, sends_packs);

            let images = cluster.images();
            let pack_files = match layout {
                Layout::Shared => pack_paths(&images[0]).len(),
                Layout::Local => images.iter().map(|image| pack_paths(image).len()).sum(),
            };
            assert_eq!(pack_files, manifest(&images[0]).unwrap().packs().count());
            assert!(!cluster.aborted());
        }
    }
}

#[test]
fn ranks_agree_with_one_process_with_and_without_symmetry() {
    let puzzle = Puzzle::tray(3, 4).unwrap().with_home(Cell(4)).unwrap();
    let alone = Search::new(&puzzle).max_depth(16).run().unwrap();
    for layout in [Layout::Shared, Layout::Local] {
        for symmetry in [false, true] {
            let configure = |rank: usize, mut search: Search<'static>| {
                search.request.subject = Search::new(&puzzle).request.subject;
                // Small layers stay in rank 0's memory until other ranks need them.
                search.request.options.max_resident_bytes = u64::MAX;
                search.request.options.task_weight = Some(4000);
                search.max_depth(16).symmetry(symmetry).threads(1 + rank)
            };
            let cluster = TestCluster::new(layout, &empty_disks(3));
            let summary = cluster.run_with(&Scenario::block(0), configure).unwrap();
            assert_eq!(summary.by_blank, alone.by_blank);
            assert_eq!(summary.provenance.symmetry, symmetry);
        }
    }
}

#[test]
fn a_shared_run_resumes_on_other_numbers_of_ranks_and_with_directories_of_their_own() {
    let mut image = Image::default();
    for (depth, ranks, layout) in [
        (5, 3, Layout::Shared),
        (7, 1, Layout::Shared),
        (8, 2, Layout::Shared),
        (11, 2, Layout::Local),
    ] {
        let mut images = empty_disks(ranks);
        images[0] = image;
        let cluster = TestCluster::new(layout, &images);
        let scenario = Scenario::block(depth);
        scenario.assert_right(&cluster.run(&scenario).unwrap());
        image = cluster.images().remove(0);
    }
    for pack in pack_paths(&image) {
        assert!(pack.starts_with("/node/rank-0"));
    }
}

#[test]
fn more_nodes_can_join_and_the_run_remembers_their_directories() {
    let mut images = disks_of_unfinished_run(2, Keep::default());
    images.push(Image::default());
    let cluster = TestCluster::local(&images);
    cluster.run(&Scenario::block(9)).unwrap();

    let without_data_dirs = |_, mut search: Search<'static>| {
        search.request.options.data_dirs.clear();
        search
    };
    let scenario = Scenario::block(11);
    scenario.assert_right(&cluster.run_with(&scenario, without_data_dirs).unwrap());
    // The new node wrote a part of layer 11.
    let packs = pack_paths(&cluster.images()[2]);
    assert!(
        packs
            .iter()
            .any(|pack| pack.to_string_lossy().contains("/0011-"))
    );
}

#[test]
fn fewer_ranks_or_one_process_can_take_over_directories_that_they_can_see() {
    for ranks in [1, 2] {
        // Three ranks write to directories of their own on one disk.
        let mut first = TestCluster::local(&empty_disks(3));
        first.disks = vec![first.disks[0].clone(); 3];
        first.run(&Scenario::block(8)).unwrap();

        let image = first.images()[0].with_tree("/node", "/copy", false);
        let second = TestCluster::shared(&image, ranks);
        let scenario = Scenario::block(11);
        let summary = second.run_with(&scenario, |_, search| search.data_dir("/copy"));
        scenario.assert_right(&summary.unwrap());

        let disk = &second.disks[0];
        let verdict = on(disk, Search::resume(DIR)).verify(Scrutiny::Stored);
        assert!(verdict.unwrap().damage.is_empty());
        for pack in pack_paths(&disk.image()) {
            assert!(!pack.starts_with("/copy/rank-2"));
        }
    }
}

fn two_shared_ranks() -> TestCluster {
    TestCluster::shared(&Image::default(), 2)
}

/// Checks that rank 0 refuses the search before it writes a manifest, and that all ranks then leave
/// cleanly. Returns the text of the error.
fn refusal(
    cluster: TestCluster,
    configure: fn(usize, Search<'static>) -> Search<'static>,
) -> String {
    let error = cluster
        .run_with(&Scenario::block(4), configure)
        .unwrap_err();
    assert!(
        matches!(error, Error::Unsupported(_) | Error::Refused { .. }),
        "{error:?}"
    );
    assert!(!cluster.aborted());
    assert!(manifest(&cluster.images()[0]).is_none());
    error.to_string()
}

#[test]
fn ranks_on_one_machine_divide_its_memory_unless_they_are_given_some() {
    let memory_of_rank_0 = |ranks, given: Option<u64>| {
        let cluster = TestCluster::shared(&Image::default(), ranks);
        let resources = cluster.lead(&Scenario::block(1), |mut search| {
            search.request.options.memory = given;
            search.request.options.resources(1)
        });
        resources.unwrap().memory
    };
    assert_eq!(memory_of_rank_0(3, None), memory_of_rank_0(1, None) / 3);
    assert_eq!(memory_of_rank_0(3, Some(1 << 30)), 1 << 30);
}

#[test]
fn the_general_engine_is_refused() {
    let error = refusal(two_shared_ranks(), |_, search| {
        search.engine(EngineChoice::General)
    });
    assert!(error.contains("only the block engine"), "{error}");
}

#[test]
fn a_follower_with_too_little_memory_is_refused() {
    let error = refusal(two_shared_ranks(), |rank, search| match rank {
        1 => search.memory(1),
        _ => search,
    });
    assert!(error.starts_with("rank 1 on "), "{error}");
    assert!(error.contains("too little"), "{error}");
}

#[test]
fn a_data_directory_on_only_some_ranks_is_refused() {
    let error = refusal(two_shared_ranks(), |rank, search| match rank {
        0 => search.data_dir("/node"),
        _ => search,
    });
    assert!(
        error.contains("give every rank a data directory"),
        "{error}"
    );
}

#[test]
fn a_run_directory_that_the_ranks_do_not_share_is_refused() {
    let mut cluster = two_shared_ranks();
    cluster.disks = TestCluster::local(&empty_disks(2)).disks;
    let error = refusal(cluster, |_, search| search);
    assert!(error.contains("choose one that all nodes share"), "{error}");
}

#[test]
fn a_wrong_number_of_ranks_is_refused_on_rank_0_and_the_others_leave_cleanly() {
    let cluster = two_shared_ranks();
    let scenario = Scenario::block(4);
    let outcomes = cluster.launch(3, |rank, joined| {
        scenario.quick(&cluster.disks[rank]).follow(&joined?)
    });
    let [Err(Error::Unsupported(cause)), Ok(())] = &outcomes[..] else {
        panic!("{outcomes:?}");
    };
    assert!(cause.contains("world has 2"), "{cause}");
}

#[test]
fn a_plan_counts_the_moves_that_cross_ranks() {
    const TILES: f64 = 13.0;
    const EDGES: f64 = 19.0;
    let puzzle = Puzzle::tray(2, 7).unwrap();
    let plan = |ranks| Search::new(&puzzle).planned_ranks(ranks).plan().unwrap();
    assert_eq!(plan(1).nodes, None);

    // With a rank for each of the 7 columns, a move crosses if it slides the first tile along a
    // row. Of the tray's edges, 12 lie along a row.
    let seven = plan(7);
    let nodes = seven.nodes.unwrap();
    let expected = 12.0 / EDGES / TILES;
    assert!(
        (nodes.crossing_moves / expected - 1.0).abs() < 0.1,
        "{nodes:?}"
    );
    let disk_margin = 7.0 * nodes.peak_disk_bytes / seven.peak_disk_bytes;
    assert!((1.0..1.3).contains(&disk_margin), "{nodes:?}");

    // Two ranks cut the tray in half, across 3 of its edges.
    let nodes = plan(2).nodes.unwrap();
    let expected = 3.0 / EDGES / TILES;
    assert!(
        (nodes.crossing_moves / expected - 1.0).abs() < 0.2,
        "{nodes:?}"
    );
}
