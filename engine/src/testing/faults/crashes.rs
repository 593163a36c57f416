//! Kills and power cuts, after every change to the disk.

use crate::testing::image::Image;
use crate::testing::model::{Model, Quirks, Sync};
use crate::testing::scene::{Scene, paths};
use crate::{EngineChoice, Keep, Scrutiny};
use std::collections::HashSet;

fn history(scene: &Scene) -> Vec<Image> {
    scene.history(&Image::default(), Quirks::default())
}

/// Those of `images` that differ in more than the names and bytes of their litter.
fn distinct(images: impl IntoIterator<Item = Image>) -> Vec<Image> {
    let mut seen = HashSet::new();
    images
        .into_iter()
        .filter(|image| seen.insert(image.fingerprint()))
        .collect()
}

fn crash_everywhere(scene: &Scene) {
    let history = history(scene);
    let cuts = distinct(history.iter().flat_map(Image::power_cuts));
    history
        .iter()
        .chain(&cuts)
        .for_each(|image| scene.assert_recovers(image));
    println!("points: {} kills", history.len());
    println!("points: {} power cuts", cuts.len());
}

/// A killed run leaves changes that were never synced, and a power cut during the next call may yet undo them.
fn crash_twice(scene: &Scene) {
    let mut points = 0;
    for killed in distinct(history(scene)) {
        let model = Model::sound(&killed);
        scene.quick(&model).run().unwrap();
        let history = std::mem::take(&mut model.state().history);
        let images = distinct(
            history
                .iter()
                .flat_map(Image::power_cuts)
                .chain(history.iter().cloned()),
        );
        images.iter().for_each(|image| scene.assert_recovers(image));
        points += images.len();
    }
    println!("points: {points} kills and power cuts while resuming");
}

#[test]
fn the_block_engine_survives_a_crash_anywhere() {
    crash_everywhere(&Scene::block(3).on_two_disks());
}

#[test]
fn the_general_engine_survives_a_crash_anywhere() {
    crash_everywhere(&Scene::general(2));
}

#[test]
fn a_crash_between_the_last_layer_and_the_result_loses_nothing() {
    crash_everywhere(&Scene::whole(EngineChoice::Block).in_memory());
}

#[test]
fn a_resume_survives_a_crash_anywhere() {
    crash_twice(&Scene::block(1));
}

#[test]
fn a_repair_survives_a_crash_anywhere() {
    let scene = Scene::block(3).on_two_disks().keeping(Keep::All);
    let sound = scene.midway();
    let damaged = paths(&sound)
        .into_iter()
        .filter(|path| path.extension().unwrap() == "pack")
        .step_by(2);
    let model =
        Model::sound(&damaged.fold(sound.clone(), |image, path| image.with(&path, Some(b"?"))));
    scene.quick(&model).repair(Scrutiny::Stored).unwrap();
    let history = std::mem::take(&mut model.state().history);
    let images = distinct(
        history
            .iter()
            .flat_map(Image::power_cuts)
            .chain(history.iter().cloned()),
    );
    for image in &images {
        let model = Model::sound(image);
        scene.quick(&model).repair(Scrutiny::Stored).unwrap();
        scene.assert_recovers(&model.image());
    }
    println!(
        "points: {} kills and power cuts while repairing",
        images.len()
    );
}

#[test]
fn without_any_one_sync_a_power_cut_does_harm() {
    use Sync::{DirectoryNames, ManifestBytes, ManifestNames, PackBytes, PackNames};
    for scene in [Scene::block(1), Scene::block(1).on_two_disks()] {
        for sync in [
            PackBytes,
            PackNames,
            ManifestBytes(0),
            ManifestBytes(1),
            ManifestNames,
            DirectoryNames,
        ] {
            let history = scene.history(
                &Image::default(),
                Quirks {
                    skipped: Some(sync),
                    ..Quirks::default()
                },
            );
            let mut cuts = history.iter().rev().flat_map(Image::power_cuts);
            assert!(
                cuts.any(|cut| scene.flaw(&cut).is_some()),
                "no harm without {sync:?} in {scene:?}"
            );
        }
    }
}

#[test]
#[ignore = "takes minutes"]
fn larger_runs_survive_a_crash_anywhere() {
    for scene in [
        Scene::block(5),
        Scene::general(4),
        Scene::whole(EngineChoice::General),
    ] {
        crash_everywhere(&scene);
        crash_everywhere(&scene.clone().on_two_disks().keeping(Keep::Newest(2)));
        crash_everywhere(&scene.in_memory());
    }
    crash_twice(&Scene::block(3).on_two_disks());
    crash_twice(&Scene::general(2));
    crash_twice(&Scene::whole(EngineChoice::Block));
}
