//! Two writers, with locks and without, and readers beside a writer.

use crate::run::claim::{CLAIM_PREFIX, Holder};
use crate::run::directory::LockedRun;
use crate::testing::image::Image;
use crate::testing::model::{Model, Quirks};
use crate::testing::scene::{DIR, Scene, on};
use crate::{Error, Event, Run, Scrutiny, Search, State};
use std::path::Path;

fn with_and_without_locks(image: &Image) -> [Model; 2] {
    [false, true].map(|no_locks| {
        Model::new(
            image,
            Quirks {
                no_locks,
                ..Quirks::default()
            },
        )
    })
}

fn state(model: &Model) -> State {
    Run::open_with(DIR.as_ref(), on(model, Search::resume(DIR)).request.options)
        .unwrap()
        .state()
}

#[test]
fn a_second_writer_leaves_before_changing_anything() {
    let scene = Scene::block(3);
    for model in with_and_without_locks(&Image::default()) {
        let mut tried = false;
        let intrude = |event: &Event| {
            if matches!(event, Event::Layer { depth, .. } if depth.0 == 2) {
                let changes = model.state().history.len();
                assert!(matches!(
                    scene.quick(&model).run(),
                    Err(Error::InUse { .. })
                ));
                assert!(matches!(
                    scene.quick(&model).repair(Scrutiny::Stored),
                    Err(Error::InUse { .. })
                ));
                assert_eq!(state(&model), State::Running);
                assert_eq!(model.state().history.len(), changes);
                tried = true;
            }
        };
        scene.assert_right(&scene.slow(&model).on_event(intrude).run().unwrap());
        assert!(tried);
        assert_eq!(state(&model), State::Stopped);
    }
}

#[test]
fn a_dead_writers_claim_clears_and_a_live_ones_holds() {
    let scene = Scene::block(3);
    let image = scene.midway();
    let here = Holder::this_process;
    let elsewhere = || Holder {
        host: "another host".into(),
        boot: "another boot".into(),
        ..here()
    };
    for (holder, alive) in [
        (elsewhere(), true),
        (
            Holder {
                renewed_unix: here().renewed_unix - 100,
                ..elsewhere()
            },
            false,
        ),
        (
            Holder {
                boot: "before the restart".into(),
                ..here()
            },
            false,
        ),
        (
            Holder {
                pid: i32::MAX as u32,
                ..here()
            },
            false,
        ),
    ] {
        let path = Path::new(DIR).join(format!("{CLAIM_PREFIX}{:016x}", 1));
        for model in
            with_and_without_locks(&image.with(&path, Some(&serde_json::to_vec(&holder).unwrap())))
        {
            assert_eq!(state(&model) == State::Running, alive);
            assert_eq!(
                matches!(scene.quick(&model).run(), Err(Error::InUse { .. })),
                alive
            );
            assert_eq!(model.image().bytes(&path).is_some(), alive);
        }
    }
}

#[test]
fn a_writer_that_was_taken_for_dead_commits_no_more() {
    let (scene, [_, model]) = (Scene::block(4), with_and_without_locks(&Image::default()));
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
            scene.assert_right(&scene.quick(&model).run().unwrap());
        }
    };
    assert!(matches!(
        scene.slow(&model).on_event(take_over).run(),
        Err(Error::InUse { .. })
    ));
    scene.assert_recovers(&model.image());
}

#[test]
fn without_locks_a_writer_that_was_overtaken_while_looking_leaves() {
    let scene = Scene::block(4).keeping(crate::Keep::All);
    let [_, model] = with_and_without_locks(&scene.midway());
    let options = scene.quick(&model).request.options;
    let found = LockedRun::open(&options, DIR.as_ref()).unwrap().unwrap();
    scene.quick(&model).run().unwrap();
    let occupied = found.claim(
        &options,
        DIR.as_ref(),
        options.resources(1).unwrap().limits,
        true,
    );
    assert!(matches!(occupied, Err(Error::InUse { .. })));
}

#[test]
fn a_check_beside_a_writer_takes_no_retired_pack_for_damage() {
    let (scene, deeper) = (Scene::block(7), Scene::block(10));
    let [model, _] = with_and_without_locks(&scene.midway());
    let all = scene.quick(&model).verify(Scrutiny::Stored).unwrap().packs;
    let verdict = scene
        .quick(&model)
        .on_event(|_| _ = deeper.quick(&model).run().unwrap())
        .verify(Scrutiny::Stored);
    let verdict = verdict.unwrap();
    assert!(
        verdict.damage.is_empty() && verdict.packs < all,
        "{verdict:?}"
    );
}

#[test]
fn a_layer_that_a_writer_lets_go_under_a_reader_is_not_called_damaged() {
    let [model, _] = with_and_without_locks(&Scene::block(3).midway());
    let run = Run::open_with(
        DIR.as_ref(),
        on(&model, Search::resume(DIR)).request.options,
    )
    .unwrap();
    Scene::block(6).quick(&model).run().unwrap();
    assert!(matches!(
        run.read_layer(2, drop),
        Err(Error::Refused { .. })
    ));
}
