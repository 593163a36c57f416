//! Makes calls to the file system fail, panic or move too few bytes, and makes disks fill up.

use crate::testing::image::Image;
use crate::testing::model::{Fault, Model, Quirks};
use crate::testing::scenario::{Scenario, manifest};
use crate::{Cancel, EngineChoice, Error, Event, Stop};
use std::io::ErrorKind;
use std::time::Duration;

const FAULTS: [Fault; 5] = [
    Fault::Once(ErrorKind::Other),
    Fault::Permanent(ErrorKind::Other),
    Fault::Once(ErrorKind::StorageFull),
    Fault::Permanent(ErrorKind::QuotaExceeded),
    Fault::Panic,
];

/// Whether `error` is the right way for a search to report `fault`.
fn is_expected_error(error: &Error, fault: Fault) -> bool {
    match fault {
        Fault::Panic => matches!(error, Error::Thread(_)),
        Fault::Once(ErrorKind::Other) | Fault::Permanent(ErrorKind::Other) => {
            matches!(error, Error::Io { .. })
        }
        Fault::Once(_) | Fault::Permanent(_) => matches!(error, Error::Stopped(Stop::DiskFull(_))),
    }
}

/// Runs a search from `start` again and again, with `fault` striking each of its calls in turn.
fn fail_each_call(scenario: &Scenario, start: &Image, fault: Fault) {
    for call in 0.. {
        let quirks = Quirks {
            fault: Some((fault, call)),
            ..Quirks::default()
        };
        let model = Model::new(start, quirks);
        match scenario.slow(&model).run() {
            Ok(summary) => scenario.assert_right(&summary),
            Err(error) => assert!(
                is_expected_error(&error, fault),
                "{fault:?} at call {call} of {scenario:?} gave {error:?}"
            ),
        }
        if !model.state().struck {
            // The search ended before it made this many calls, so all of them have been tried.
            assert!(call > 0);
            println!("points: {call} of {fault:?}");
            return;
        }
        let image = model.image();
        scenario.assert_recovers(&image);
        // The first power cut keeps nothing that was not synced. It would expose a search that
        // carried on after a failed sync.
        scenario.assert_recovers(&image.power_cuts()[0]);
    }
}

#[test]
fn any_call_of_a_new_run_may_fail() {
    for fault in FAULTS {
        fail_each_call(&Scenario::block(1).on_two_disks(), &Image::default(), fault);
    }
}

#[test]
fn any_call_of_a_resume_may_fail() {
    let scenario = Scenario::general(2);
    let midway = scenario.midway();
    for fault in FAULTS {
        fail_each_call(&scenario, &midway, fault);
    }
}

#[test]
#[ignore = "takes minutes"]
fn any_call_of_larger_runs_may_fail() {
    for scenario in [
        Scenario::block(4).on_two_disks(),
        Scenario::general(3),
        Scenario::whole(EngineChoice::Block),
    ] {
        for fault in FAULTS {
            fail_each_call(&scenario, &Image::default(), fault);
        }
    }
}

#[test]
fn short_and_interrupted_calls_change_nothing() {
    let quirks = Quirks {
        short_transfers: true,
        ..Quirks::default()
    };
    for scenario in [Scenario::block(5), Scenario::general(3)] {
        let model = Model::new(&scenario.midway(), quirks);
        scenario.assert_right(&scenario.slow(&model).run().unwrap());
        scenario.assert_recovers(&model.image());
    }
}

/// The most bytes of packs that the model has held at once.
fn peak_pack_bytes(model: &Model) -> u64 {
    let mut peak = 0;
    for image in &model.state().history {
        let mut total = 0;
        for (_, bytes) in image.files() {
            // A pack is known by its first bytes, so that one with a temporary name counts too.
            if bytes.starts_with(b"puzgpack") {
                total += bytes.len() as u64;
            }
        }
        peak = peak.max(total);
    }
    peak
}

#[test]
fn a_disk_limit_holds_and_ends_in_a_commit() {
    for scenario in [Scenario::block(6), Scenario::general(4).on_two_disks()] {
        let mut image = Image::default();
        let mut stops = 0;
        // Each call resumes the one before, with a slightly higher limit.
        for limit in (50..).step_by(150) {
            let model = Model::sound(&image);
            let outcome = scenario.slow(&model).max_disk(limit).run();
            assert!(peak_pack_bytes(&model) <= limit);
            image = model.image();
            scenario.assert_recovers(&image.power_cuts()[0]);
            match outcome {
                Ok(summary) => {
                    scenario.assert_right(&summary);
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
    let scenario = Scenario::block(7);
    let mut image = Image::default();
    let mut depths = Vec::new();
    // Each call resumes the one before, on a slightly larger disk.
    for capacity in (256 << 10..).step_by(2000) {
        let quirks = Quirks {
            capacity: Some(capacity),
            ..Quirks::default()
        };
        let model = Model::new(&image, quirks);
        let outcome = scenario.slow(&model).run();
        let committed = manifest(&model.image()).unwrap();
        assert!(committed.sequence > image.durable_commit);
        image = model.image();
        match outcome {
            Ok(summary) => {
                scenario.assert_right(&summary);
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
    for scenario in
        [Scenario::block(12), Scenario::block(12).on_two_disks()].map(Scenario::in_memory)
    {
        let model = Model::sound(&Image::default());
        let summary = scenario.slow(&model).run().unwrap();
        let manifest = manifest(&model.image()).unwrap();
        let newest_two = manifest.layer_back(1).bytes() + manifest.layer_back(2).bytes();
        let peak = peak_pack_bytes(&model);
        assert!(
            peak <= newest_two + newest_two / 8,
            "{peak} for {newest_two}"
        );
        assert!(summary.provenance.peak_disk_bytes >= peak);
    }
}

#[test]
fn a_request_to_stop_commits_all_that_was_finished() {
    for scenario in [Scenario::block(6), Scenario::general(6)] {
        let model = Model::sound(&Image::default());
        let cancel = Cancel::new();
        let cancel_after_depth_4 = |event: &Event| {
            if matches!(event, Event::Layer { depth, .. } if depth.0 == 4) {
                cancel.cancel();
            }
        };
        let search = scenario
            .quick(&model)
            .cancel(&cancel)
            .on_event(cancel_after_depth_4);
        assert!(matches!(search.run(), Err(Error::Stopped(Stop::Cancelled))));
        let late = scenario.quick(&model).time_limit(Duration::ZERO).run();
        assert!(matches!(late, Err(Error::Stopped(Stop::TimeLimit))));
        let cut = &model.image().power_cuts()[0];
        assert_eq!(manifest(cut).unwrap().counts.len(), 5);
        scenario.assert_recovers(cut);
    }
}
