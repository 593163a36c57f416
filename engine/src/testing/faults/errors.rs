//! Calls that fail, panic or fall short, and disks that fill up.

use crate::testing::image::Image;
use crate::testing::model::{Fault, Model, Quirks};
use crate::testing::scene::{Scene, manifest};
use crate::{Cancel, EngineChoice, Error, Event, Stop};
use std::io::ErrorKind;
use std::time::Duration;

const FAULTS: [Fault; 5] = [
    Fault::Once(ErrorKind::Other),
    Fault::ForGood(ErrorKind::Other),
    Fault::Once(ErrorKind::StorageFull),
    Fault::ForGood(ErrorKind::QuotaExceeded),
    Fault::Panic,
];

/// Lets `fault` strike each call in turn, of a search from `start`.
fn strike_everywhere(scene: &Scene, start: &Image, fault: Fault) {
    for at in 0.. {
        let model = Model::new(
            start,
            Quirks {
                fault: Some((fault, at)),
                ..Quirks::default()
            },
        );
        match (scene.slow(&model).run(), fault) {
            (Ok(summary), _) => scene.assert_right(&summary),
            (Err(Error::Thread(_)), Fault::Panic) => {}
            (
                Err(Error::Io { .. }),
                Fault::Once(ErrorKind::Other) | Fault::ForGood(ErrorKind::Other),
            ) => {}
            (Err(Error::Stopped(Stop::DiskFull(_))), Fault::Once(kind) | Fault::ForGood(kind))
                if kind != ErrorKind::Other => {}
            (Err(error), _) => panic!("{fault:?} at call {at} of {scene:?} gave {error:?}"),
        }
        if !model.state().struck {
            assert!(at > 0);
            return println!("points: {at} of {fault:?}");
        }
        // The first power cut keeps nothing that was not synced, and so shows up a sync that failed unheeded.
        let image = model.image();
        scene.assert_recovers(&image);
        scene.assert_recovers(&image.power_cuts()[0]);
    }
}

#[test]
fn any_call_of_a_new_run_may_fail() {
    FAULTS.into_iter().for_each(|fault| {
        strike_everywhere(&Scene::block(1).on_two_disks(), &Image::default(), fault)
    });
}

#[test]
fn any_call_of_a_resume_may_fail() {
    let scene = Scene::general(2);
    let midway = scene.midway();
    FAULTS
        .into_iter()
        .for_each(|fault| strike_everywhere(&scene, &midway, fault));
}

#[test]
#[ignore = "takes minutes"]
fn any_call_of_larger_runs_may_fail() {
    for scene in [
        Scene::block(4).on_two_disks(),
        Scene::general(3),
        Scene::whole(EngineChoice::Block),
    ] {
        FAULTS
            .into_iter()
            .for_each(|fault| strike_everywhere(&scene, &Image::default(), fault));
    }
}

#[test]
fn short_and_interrupted_calls_change_nothing() {
    for scene in [Scene::block(5), Scene::general(3)] {
        let model = Model::new(
            &scene.midway(),
            Quirks {
                short: true,
                ..Quirks::default()
            },
        );
        scene.assert_right(&scene.slow(&model).run().unwrap());
        scene.assert_recovers(&model.image());
    }
}

/// The most bytes of packs that the model ever held.
fn peak(model: &Model) -> u64 {
    let packs = |image: &Image| {
        image
            .files()
            .filter(|(_, bytes)| bytes.starts_with(b"puzgpack"))
            .map(|it| it.1.len())
            .sum()
    };
    model
        .state()
        .history
        .iter()
        .map(packs)
        .max()
        .unwrap_or(0usize) as u64
}

#[test]
fn a_disk_limit_holds_and_ends_in_a_commit() {
    for scene in [Scene::block(6), Scene::general(4).on_two_disks()] {
        let (mut image, mut stops) = (Image::default(), 0);
        for limit in (50..).step_by(150) {
            let model = Model::sound(&image);
            let outcome = scene.slow(&model).max_disk(limit).run();
            assert!(peak(&model) <= limit);
            image = model.image();
            scene.assert_recovers(&image.power_cuts()[0]);
            match outcome {
                Ok(summary) => {
                    scene.assert_right(&summary);
                    break;
                }
                Err(error) => assert!(
                    matches!(error, Error::Stopped(Stop::DiskLimit(at)) if at == limit),
                    "{error}"
                ),
            }
            stops += 1;
        }
        assert!(stops > 5);
    }
}

#[test]
fn a_full_disk_leaves_room_to_commit_and_to_resume() {
    let scene = Scene::block(7);
    let (mut image, mut depths) = (Image::default(), Vec::new());
    for capacity in (256 << 10..).step_by(2000) {
        let model = Model::new(
            &image,
            Quirks {
                capacity: Some(capacity),
                ..Quirks::default()
            },
        );
        let outcome = scene.slow(&model).run();
        let committed = manifest(&model.image()).unwrap();
        assert!(committed.sequence > image.promised);
        image = model.image();
        match outcome {
            Ok(summary) => {
                scene.assert_right(&summary);
                break;
            }
            Err(error) => assert!(
                matches!(error, Error::Stopped(Stop::DiskFull(_))),
                "{error}"
            ),
        }
        depths.push(committed.next_depth());
    }
    depths.dedup();
    assert!(depths.len() > 3, "{depths:?}");
}

#[test]
fn packs_go_as_their_successors_are_committed() {
    for scene in [Scene::block(12), Scene::block(12).on_two_disks()].map(Scene::in_memory) {
        let model = Model::sound(&Image::default());
        let summary = scene.slow(&model).run().unwrap();
        let manifest = manifest(&model.image()).unwrap();
        let newest_two = manifest.layer_back(1).bytes() + manifest.layer_back(2).bytes();
        assert!(
            peak(&model) <= newest_two + newest_two / 8,
            "{} for {newest_two}",
            peak(&model)
        );
        assert!(summary.provenance.peak_disk_bytes >= peak(&model));
    }
}

#[test]
fn a_request_to_stop_commits_all_that_was_finished() {
    for scene in [Scene::block(6), Scene::general(6)] {
        let (model, cancel) = (Model::sound(&Image::default()), Cancel::new());
        let search = scene
            .quick(&model)
            .cancel(&cancel)
            .on_event(|event| match event {
                Event::Layer { depth, .. } if depth.0 == 4 => cancel.cancel(),
                _ => {}
            });
        assert!(matches!(search.run(), Err(Error::Stopped(Stop::Cancelled))));
        let late = scene.quick(&model).time_limit(Duration::ZERO).run();
        assert!(matches!(late, Err(Error::Stopped(Stop::TimeLimit))));
        let cut = &model.image().power_cuts()[0];
        assert_eq!(manifest(cut).unwrap().counts.len(), 5);
        scene.assert_recovers(cut);
    }
}
