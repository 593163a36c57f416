//! Ranks, disks and networks that fail.

use super::lab::{Lab, Mishap};
use super::searches::{begun, blank, packs};
use crate::testing::image::Image;
use crate::testing::model::{Fault, Model, Quirks};
use crate::testing::scene::{DIR, Scene, manifest, on};
use crate::{Cancel, Error, Event, Keep, Scrutiny, Search, Stop};
use std::io::ErrorKind;
use std::sync::Mutex;

fn assert_resumes(scene: &Scene, local: bool, images: &[Image]) {
    scene.assert_right(&Lab::new(local, images).run(scene).unwrap());
}

#[test]
fn a_power_cut_at_any_letter_leaves_a_run_that_resumes() {
    let scene = Scene::block(5);
    for local in [false, true] {
        for letter in 1.. {
            let mut lab = Lab::new(local, &blank(2));
            lab.mishap = Mishap::KillAt(letter);
            let outcome = lab.run(&scene);
            let Some(images) = lab.log.lock().unwrap().killed.take() else {
                assert!(outcome.is_ok() && letter > 30);
                break;
            };
            // Nothing survives but what was synced.
            let images: Vec<_> = images
                .iter()
                .map(|image| image.power_cuts().remove(0))
                .collect();
            assert_resumes(&scene, local, &images);
        }
    }
}

#[test]
fn a_failure_of_any_call_on_a_follower_stops_all_ranks_and_names_it() {
    let scene = Scene::block(4);
    for fault in [
        Fault::Once(ErrorKind::Other),
        Fault::ForGood(ErrorKind::StorageFull),
        Fault::Panic,
    ] {
        for call in 0.. {
            let mut lab = Lab::local(&blank(2));
            lab.disks[1] = Model::new(
                &Image::default(),
                Quirks {
                    fault: Some((fault, call)),
                    ..Quirks::default()
                },
            );
            let outcome = lab.run(&scene);
            if !lab.disks[1].state().struck {
                assert!(call > 3);
                break;
            }
            match outcome {
                Ok(summary) => scene.assert_right(&summary),
                Err(error) => assert!(
                    error.to_string().replace('-', " ").contains("rank 1"),
                    "{error}"
                ),
            }
            assert!(!lab.log.lock().unwrap().aborted);
            assert_resumes(&scene, true, &lab.images());
        }
    }
}

#[test]
fn silence_or_a_garbled_letter_ends_every_rank() {
    let scene = Scene::block(8);
    for (mishap, cause) in [
        (Mishap::SilenceFrom(60), "silent"),
        (Mishap::Garble(60), "garbled"),
    ] {
        let mut lab = Lab::local(&blank(3));
        lab.mishap = mishap;
        let error = lab.run(&scene).unwrap_err().to_string();
        assert!(
            error.contains(cause) && lab.log.lock().unwrap().aborted,
            "{error}"
        );
        assert_resumes(&scene, true, &lab.images());
    }
}

#[test]
fn a_follower_that_leaves_early_ends_every_rank() {
    let (lab, scene) = (Lab::shared(&Image::default(), 2), Scene::block(8));
    let lead = |cluster| scene.slow(&lab.disks[0]).cluster(&cluster).run();
    let outcomes = lab.launch(2, |rank, cluster| {
        (rank == 0).then(|| lead(cluster.unwrap()))
    });
    assert!(matches!(outcomes[0], Some(Err(Error::Cluster(_)))) && lab.log.lock().unwrap().aborted);
}

#[test]
fn a_signal_to_a_follower_and_the_disk_limit_end_in_a_commit() {
    let (scene, cancel) = (Scene::block(10), Cancel::new());
    cancel.cancel();
    let lab = Lab::local(&blank(2));
    let signalled = |rank, search: Search<'static>| {
        if rank == 1 {
            search.cancel(&cancel)
        } else {
            search
        }
    };
    assert!(matches!(
        lab.conduct(&scene, signalled, |search| search.run()),
        Err(Error::Stopped(Stop::Cancelled))
    ));

    let limit = Lab::local(&blank(2))
        .run(&scene)
        .unwrap()
        .provenance
        .peak_disk_bytes
        / 3;
    let stopped = lab.conduct(
        &scene,
        |_, search| search.max_disk(limit),
        |search| search.run(),
    );
    assert!(
        matches!(stopped, Err(Error::Stopped(Stop::DiskLimit(_)))),
        "{stopped:?}"
    );
    let images = lab.images();
    let used: usize = images
        .iter()
        .flat_map(|it| {
            packs(it)
                .into_iter()
                .map(|pack| it.bytes(&pack).unwrap().len())
        })
        .sum();
    assert!(used as u64 <= limit && manifest(&images[0]).unwrap().counts.len() > 5);
    assert_resumes(&scene, true, &images);
}

#[test]
fn a_missing_node_directory_is_named_and_nothing_is_changed() {
    let (images, scene) = (begun(3, Keep::default()), Scene::block(10));
    let emptied = Lab::local(&[images[0].clone(), Image::default(), images[2].clone()]);
    let alone = on(
        &Model::new(&images[0], Quirks::default()),
        Search::resume(DIR),
    )
    .repair(Scrutiny::Stored);
    for (error, dir) in [
        (emptied.run(&scene).unwrap_err(), "/node/rank-1"),
        (
            Lab::local(&images[..2]).run(&scene).unwrap_err(),
            "/node/rank-2",
        ),
        (alone.unwrap_err(), "/node/rank-1"),
    ] {
        assert!(
            matches!(&error, Error::Damaged { path, .. } if path == dir),
            "{error}"
        );
    }
    assert!(
        emptied
            .disks
            .iter()
            .all(|disk| disk.state().history.is_empty())
    );
}

#[test]
fn swapped_node_directories_are_named_and_do_no_harm() {
    let (mut images, scene, warnings) = (
        begun(3, Keep::default()),
        Scene::block(11),
        Mutex::new(String::new()),
    );
    images.swap(1, 2);
    let lead = |search: Search| {
        let mut listening = Search::resume(DIR).on_event(|event| {
            if let Event::Warning(warning) = event {
                warnings.lock().unwrap().push_str(warning);
            }
        });
        listening.request.options = search.request.options;
        listening.run()
    };
    scene.assert_right(
        &Lab::local(&images)
            .conduct(&scene, |_, search| search, lead)
            .unwrap(),
    );
    let warnings = warnings.into_inner().unwrap();
    assert!(
        warnings.contains("/node/rank-1 holds the packs of rank 1, but is now with rank 2"),
        "{warnings}"
    );
    assert!(
        warnings.contains("/node/rank-2 holds the packs of rank 2, but is now with rank 1"),
        "{warnings}"
    );
}

#[test]
fn a_damaged_pack_on_another_node_is_named_and_repaired() {
    let (mut images, scene) = (begun(2, Keep::Newest(4)), Scene::block(10));
    let newest = packs(&images[1]).pop().unwrap();
    let mut bytes = images[1].bytes(&newest).unwrap().to_vec();
    bytes[42] ^= 1;
    images[1] = images[1].with(&newest, Some(&bytes));

    let error = Lab::local(&images).run(&scene).unwrap_err();
    assert!(
        matches!(&error, Error::Damaged { path, .. } if *path == newest),
        "{error}"
    );
    let lab = Lab::local(&images);
    let verdict = lab
        .conduct(
            &scene,
            |_, search| search,
            |search| search.repair(Scrutiny::Stored),
        )
        .unwrap();
    assert_eq!(
        Vec::from_iter(verdict.damage.iter().map(|damage| &damage.path)),
        [&newest]
    );
    let verdict = lab
        .conduct(
            &scene,
            |_, search| search,
            |search| search.verify(Scrutiny::Deep),
        )
        .unwrap();
    assert!(verdict.damage.is_empty() && verdict.recomputed.is_some());
    assert_resumes(&scene, true, &lab.images());
}
