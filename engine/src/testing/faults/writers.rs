//! Runs a second writer or a reader beside a writer, on file systems with locks and without.

use crate::run::claim::{CLAIM_PREFIX, Holder};
use crate::run::directory::LockedRun;
use crate::testing::image::Image;
use crate::testing::model::{Model, Quirks};
use crate::testing::scenario::{DIR, Scenario, on};
use crate::{Error, Event, Keep, Run, Scrutiny, Search, State};
use std::path::Path;

fn without_locks(image: &Image) -> Model {
    let quirks = Quirks {
        no_locks: true,
        ..Quirks::default()
    };
    Model::new(image, quirks)
}

fn with_and_without_locks(image: &Image) -> [Model; 2] {
    [Model::sound(image), without_locks(image)]
}

/// Opens the run in `model` for reading.
fn open(model: &Model) -> Run {
    let options = on(model, Search::resume(DIR)).request.options;
    Run::open_with(DIR.as_ref(), options).unwrap()
}

#[test]
fn a_second_writer_leaves_before_changing_anything() {
    let scenario = Scenario::block(3);
    for model in with_and_without_locks(&Image::default()) {
        let mut tried = false;
        let try_second_writer = |event: &Event| {
            if matches!(event, Event::Layer { depth, .. } if depth.0 == 2) {
                let changes = model.state().history.len();
                assert!(matches!(
                    scenario.quick(&model).run(),
                    Err(Error::InUse { .. })
                ));
                assert!(matches!(
                    scenario.quick(&model).repair(Scrutiny::Stored),
                    Err(Error::InUse { .. })
                ));
                assert_eq!(open(&model).state(), State::Running);
                assert_eq!(model.state().history.len(), changes);
                tried = true;
            }
        };
        scenario.assert_right(
            &scenario
                .slow(&model)
                .on_event(try_second_writer)
                .run()
                .unwrap(),
        );
        assert!(tried);
        assert_eq!(open(&model).state(), State::Stopped);
    }
}

#[test]
fn a_dead_writers_claim_clears_and_a_live_ones_holds() {
    let scenario = Scenario::block(3);
    let image = scenario.midway();
    let here = Holder::this_process;
    let elsewhere = || Holder {
        host: "another host".into(),
        boot: "another boot".into(),
        ..here()
    };
    let expired_elsewhere = Holder {
        renewed_unix: here().renewed_unix - 100,
        ..elsewhere()
    };
    let before_restart = Holder {
        boot: "before the restart".into(),
        ..here()
    };
    let ended_process = Holder {
        pid: i32::MAX as u32,
        ..here()
    };
    for (holder, alive) in [
        (elsewhere(), true),
        (expired_elsewhere, false),
        (before_restart, false),
        (ended_process, false),
    ] {
        let path = Path::new(DIR).join(format!("{CLAIM_PREFIX}{:016x}", 1));
        let claimed = image.with(&path, Some(&serde_json::to_vec(&holder).unwrap()));
        for model in with_and_without_locks(&claimed) {
            assert_eq!(open(&model).state() == State::Running, alive);
            let refused = matches!(scenario.quick(&model).run(), Err(Error::InUse { .. }));
            assert_eq!(refused, alive);
            assert_eq!(model.image().bytes(&path).is_some(), alive);
        }
    }
}

#[test]
fn a_writer_that_was_taken_for_dead_commits_no_more() {
    let scenario = Scenario::block(4);
    let model = without_locks(&Image::default());
    // At depth 2, a second writer removes the claim of the first and finishes the run.
    let take_over = |event: &Event| {
        if matches!(event, Event::Layer { depth, .. } if depth.0 == 2) {
            let is_claim = |path: &Path| path.to_str().unwrap().contains(CLAIM_PREFIX);
            let claim = model
                .image()
                .names
                .into_keys()
                .find(|path| is_claim(path))
                .unwrap();
            model.state().image.set(&claim, None);
            scenario.assert_right(&scenario.quick(&model).run().unwrap());
        }
    };
    assert!(matches!(
        scenario.slow(&model).on_event(take_over).run(),
        Err(Error::InUse { .. })
    ));
    scenario.assert_recovers(&model.image());
}

#[test]
fn without_locks_a_writer_that_was_overtaken_while_looking_leaves() {
    let scenario = Scenario::block(4).keeping(Keep::All);
    let model = without_locks(&scenario.midway());
    let options = scenario.quick(&model).request.options;
    let locked = LockedRun::open(&options, DIR.as_ref()).unwrap().unwrap();
    // Another writer finishes the run after this one has read the manifest and before it claims.
    scenario.quick(&model).run().unwrap();
    let limits = options.resources(1).unwrap().limits;
    let claimed = locked.claim(&options, DIR.as_ref(), limits, true);
    assert!(matches!(claimed, Err(Error::InUse { .. })));
}

#[test]
fn a_check_beside_a_writer_takes_no_retired_pack_for_damage() {
    let scenario = Scenario::block(7);
    let deeper = Scenario::block(10);
    let model = Model::sound(&scenario.midway());
    let all_packs = scenario
        .quick(&model)
        .verify(Scrutiny::Stored)
        .unwrap()
        .packs;
    // As soon as the check reports progress, a writer goes deeper and deletes the old packs.
    let write_meanwhile = |_: &Event| {
        deeper.quick(&model).run().unwrap();
    };
    let check = scenario.quick(&model).on_event(write_meanwhile);
    let verdict = check.verify(Scrutiny::Stored).unwrap();
    assert!(
        verdict.damage.is_empty() && verdict.packs < all_packs,
        "{verdict:?}"
    );
}

#[test]
fn a_layer_that_a_writer_lets_go_under_a_reader_is_not_called_damaged() {
    let model = Model::sound(&Scenario::block(3).midway());
    let run = open(&model);
    Scenario::block(6).quick(&model).run().unwrap();
    assert!(matches!(
        run.read_layer(2, drop),
        Err(Error::Refused { .. })
    ));
}
