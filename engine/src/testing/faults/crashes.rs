//! Kills a run, and cuts the power, after every change that it makes to the disk.

use crate::testing::image::Image;
use crate::testing::model::{Model, Quirks, SyncKind};
use crate::testing::scenario::{Scenario, is_pack, paths};
use crate::{EngineChoice, Keep, Scrutiny};
use std::collections::HashSet;

/// What a kill would leave after each change that a new run makes.
fn history(scenario: &Scenario) -> Vec<Image> {
    scenario.history(&Image::default(), Quirks::default())
}

/// Those of `images` that differ in more than the names and bytes of their transient files.
fn distinct(images: impl IntoIterator<Item = Image>) -> Vec<Image> {
    let mut seen = HashSet::new();
    images
        .into_iter()
        .filter(|image| seen.insert(image.fingerprint()))
        .collect()
}

/// What a power cut or a kill may leave at any moment of the calls made so far on `model`.
pub(super) fn crash_images(model: &Model) -> Vec<Image> {
    let kills = model.take_history();
    let mut images: Vec<Image> = kills.iter().flat_map(Image::power_cuts).collect();
    images.extend(kills);
    distinct(images)
}

fn crash_everywhere(scenario: &Scenario) {
    let history = history(scenario);
    let cuts = distinct(history.iter().flat_map(Image::power_cuts));
    for image in history.iter().chain(&cuts) {
        scenario.assert_recovers(image);
    }
    println!("points: {} kills", history.len());
    println!("points: {} power cuts", cuts.len());
}

/// Kills a run at every point, and then crashes the resume at every point. The killed run leaves
/// changes that were never synced, so a power cut during the resume may still undo them.
fn crash_twice(scenario: &Scenario) {
    let mut points = 0;
    for killed in distinct(history(scenario)) {
        let model = Model::sound(&killed);
        scenario.quick(&model).run().unwrap();
        for image in crash_images(&model) {
            scenario.assert_recovers(&image);
            points += 1;
        }
    }
    println!("points: {points} kills and power cuts while resuming");
}

#[test]
fn the_block_engine_survives_a_crash_anywhere() {
    crash_everywhere(&Scenario::block(3).on_two_disks());
}

#[test]
fn the_general_engine_survives_a_crash_anywhere() {
    crash_everywhere(&Scenario::general(2));
}

#[test]
fn a_crash_between_the_last_layer_and_the_result_loses_nothing() {
    crash_everywhere(&Scenario::whole(EngineChoice::Block).in_memory());
}

#[test]
fn a_resume_survives_a_crash_anywhere() {
    crash_twice(&Scenario::block(1));
}

#[test]
fn a_repair_survives_a_crash_anywhere() {
    let scenario = Scenario::block(3).on_two_disks().keeping(Keep::All);
    let mut damaged = scenario.midway();
    let packs = paths(&damaged).into_iter().filter(|path| is_pack(path));
    for path in packs.step_by(2) {
        damaged = damaged.with(&path, Some(b"?"));
    }
    let model = Model::sound(&damaged);
    scenario.quick(&model).repair(Scrutiny::Stored).unwrap();
    let images = crash_images(&model);
    for image in &images {
        let model = Model::sound(image);
        scenario.quick(&model).repair(Scrutiny::Stored).unwrap();
        scenario.assert_recovers(&model.image());
    }
    println!(
        "points: {} kills and power cuts while repairing",
        images.len()
    );
}

/// This shows that every sync is needed, and that the other tests would notice a missing one.
#[test]
fn without_any_one_sync_a_power_cut_does_harm() {
    use SyncKind::{DirectoryNames, ManifestBytes, ManifestNames, PackBytes, PackNames};
    for scenario in [Scenario::block(1), Scenario::block(1).on_two_disks()] {
        for sync in [
            PackBytes,
            PackNames,
            ManifestBytes(0),
            ManifestBytes(1),
            ManifestNames,
            DirectoryNames,
        ] {
            let quirks = Quirks {
                skipped_sync: Some(sync),
                ..Quirks::default()
            };
            let history = scenario.history(&Image::default(), quirks);
            let mut cuts = history.iter().rev().flat_map(Image::power_cuts);
            assert!(
                cuts.any(|cut| scenario.recovery_problem(&cut).is_some()),
                "no harm without {sync:?} in {scenario:?}"
            );
        }
    }
}

#[test]
#[ignore = "takes minutes"]
fn larger_runs_survive_a_crash_anywhere() {
    for scenario in [
        Scenario::block(5),
        Scenario::general(4),
        Scenario::whole(EngineChoice::General),
    ] {
        crash_everywhere(&scenario);
        crash_everywhere(&scenario.clone().on_two_disks().keeping(Keep::Newest(2)));
        crash_everywhere(&scenario.in_memory());
    }
    crash_twice(&Scenario::block(3).on_two_disks());
    crash_twice(&Scenario::general(2));
    crash_twice(&Scenario::whole(EngineChoice::Block));
}
