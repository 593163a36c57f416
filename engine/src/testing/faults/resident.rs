//! Tests of packs that stay in memory: what reaches the disk, and what a crash or a stop costs.

use super::crashes::crash_images;
use crate::puzzle::Puzzle;
use crate::testing::image::Image;
use crate::testing::model::Model;
use crate::testing::scenario::{DIR, Scenario, is_pack, manifest, on, paths};
use crate::{Cancel, Error, Event, Keep, Provenance, Scrutiny, Search, Stop};
use std::time::Duration;

/// A search with many packs, which commits only at its start and at its end.
fn with_rare_commits(scenario: &Scenario, model: &Model, resident_bytes: u64) -> Search<'static> {
    let mut search = scenario.slow(model);
    search.request.options.commit_interval = Duration::MAX;
    search.request.options.max_resident_bytes = resident_bytes;
    search
}

/// The provenance of such a search, and the size of the packs that it ends with.
fn traffic(scenario: &Scenario, resident_bytes: u64) -> (Provenance, u64) {
    let model = Model::sound(&Image::default());
    let summary = with_rare_commits(scenario, &model, resident_bytes)
        .run()
        .unwrap();
    scenario.assert_right(&summary);
    scenario.assert_recovers(&model.image());
    (
        summary.provenance,
        manifest(&model.image()).unwrap().disk_bytes(),
    )
}

/// Raises `cancel` when the layer at `last` is finished.
fn cancel_after(last: u32, cancel: &Cancel) -> impl FnMut(&Event) {
    move |event| {
        if matches!(event, Event::Layer { depth, .. } if depth.0 == last) {
            cancel.cancel();
        }
    }
}

#[test]
fn as_much_is_spared_the_disk_as_the_memory_holds() {
    for scenario in [Scenario::block(9), Scenario::general(8)] {
        let (all, last_packs) = traffic(&scenario, u64::MAX);
        assert_eq!((all.bytes_written, all.bytes_read), (last_packs, 0));

        let (none, _) = traffic(&scenario, 0);
        assert_eq!(none.bytes_written, none.bytes_built);
        assert_eq!(none.bytes_built, all.bytes_built);

        let (part, _) = traffic(&scenario, last_packs / 2);
        assert!(all.bytes_written < part.bytes_written && part.bytes_written < none.bytes_written);
        assert!(0 < part.bytes_read && part.bytes_read < none.bytes_read);
    }
}

#[test]
fn kept_layers_are_written_once_and_leave_the_memory_to_newer_ones() {
    let scenario = Scenario::block(9).keeping(Keep::All);
    let (_, all_packs) = traffic(&scenario, u64::MAX);
    let model = Model::sound(&Image::default());
    let mut search = scenario.slow(&model);
    search.request.options.max_resident_bytes = all_packs * 9 / 10;
    let provenance = search.run().unwrap().provenance;
    assert_eq!(
        (provenance.bytes_written, provenance.bytes_read),
        (all_packs, 0)
    );
}

#[test]
fn a_run_that_is_partly_in_memory_survives_a_crash_anywhere() {
    let scenario = Scenario::block(4);
    let (_, last_packs) = traffic(&scenario, u64::MAX);
    let model = Model::new(&Image::default(), Default::default());
    with_rare_commits(&scenario, &model, last_packs / 2)
        .run()
        .unwrap();
    let images = crash_images(&model);
    assert!(images.len() > 10);
    for image in images {
        scenario.assert_recovers(&image);
    }
}

#[test]
fn a_stop_that_has_waited_too_long_leaves_the_unsaved_packs_and_the_last_commit_stands() {
    let scenario = Scenario::block(6);
    let model = Model::sound(&Image::default());
    let cancel = Cancel::new();
    let mut search = with_rare_commits(&scenario, &model, u64::MAX)
        .cancel(&cancel)
        .on_event(cancel_after(4, &cancel));
    search.request.options.stop_grace = Duration::ZERO;
    assert!(matches!(search.run(), Err(Error::Stopped(Stop::Cancelled))));

    let image = model.image();
    assert!(!paths(&image).iter().any(|path| is_pack(path)));
    assert!(manifest(&image).unwrap().counts.is_empty());
    scenario.assert_recovers(&image);
}

#[test]
fn packs_that_were_left_uncompressed_can_be_committed_verified_and_resumed() {
    let puzzle = Puzzle::tray(3, 4).unwrap();
    let search = |model: &Model| on(model, Search::new(&puzzle).dir(DIR));
    let stopped_at_depth_25 = |small_layer_bytes| {
        let model = Model::sound(&Image::default());
        let cancel = Cancel::new();
        let mut search = search(&model)
            .cancel(&cancel)
            .on_event(cancel_after(25, &cancel));
        search.request.options.commit_interval = Duration::MAX;
        search.request.options.small_layer_bytes = small_layer_bytes;
        assert!(matches!(search.run(), Err(Error::Stopped(Stop::Cancelled))));
        model
    };
    let bytes = |model: &Model| manifest(&model.image()).unwrap().disk_bytes();
    let (plain, compressed) = (stopped_at_depth_25(0), stopped_at_depth_25(u64::MAX));
    assert!(bytes(&plain) > bytes(&compressed));

    let verdict = search(&plain).verify(Scrutiny::Deep).unwrap();
    assert!(verdict.damage.is_empty());
    let counts = |model| search(model).max_depth(27).run().unwrap().by_blank;
    assert_eq!(counts(&plain), counts(&compressed));
}
