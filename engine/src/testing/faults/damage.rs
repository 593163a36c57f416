//! Files that are damaged, missing or in the wrong place, and their repair.

use crate::run::manifest::{COPIES, Manifest};
use crate::store::{Entry, Key, KeySet, Stage};
use crate::testing::forgery::{with_last_pack, with_manifest, with_manifest_text};
use crate::testing::image::Image;
use crate::testing::model::{Model, Quirks};
use crate::testing::scene::{DIR, Scene, manifest, paths};
use crate::{Depth, EngineChoice, Error, Keep, Remedy, Scrutiny, Verdict};
use std::path::{Path, PathBuf};

fn verify(scene: &Scene, image: &Image, scrutiny: Scrutiny) -> Verdict {
    let model = Model::sound(image);
    let verdict = scene.quick(&model).verify(scrutiny).unwrap();
    assert!(model.state().history.is_empty(), "a check changed the run");
    verdict
}

fn flipped(bytes: &[u8], at: usize) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[at] ^= 1 << (at % 8);
    bytes
}

/// Checks that the harm to one file is found, never miscounted, and repaired if the verdict says that it can be.
fn examine(scene: &Scene, image: &Image, path: &Path) -> Remedy {
    let verdict = verify(scene, image, Scrutiny::Stored);
    assert_eq!(
        Vec::from_iter(verdict.damage.iter().map(|damage| damage.path.file_name())),
        [path.file_name()]
    );
    match scene.quick(&Model::sound(image)).run() {
        Ok(summary) => scene.assert_right(&summary),
        Err(error) => assert!(
            matches!(&error, Error::Damaged { path: it, .. } if it.file_name() == path.file_name())
        ),
    }
    let model = Model::sound(image);
    assert_eq!(
        scene.quick(&model).repair(Scrutiny::Stored).unwrap(),
        verdict
    );
    match verdict.remedy {
        Some(Remedy::Lost { .. }) => assert!(
            model.state().history.is_empty(),
            "a hopeless repair changed the run"
        ),
        _ => scene.assert_recovers(&model.image()),
    }
    verdict.remedy.unwrap()
}

#[test]
fn any_harm_to_any_file_is_found_and_repaired() {
    let mut points = 0;
    for scene in
        [Scene::block(3).on_two_disks(), Scene::general(2)].map(|scene| scene.keeping(Keep::All))
    {
        let (image, other_run) = (scene.midway(), scene.midway());
        for path in paths(&image) {
            let bytes = image.bytes(&path).unwrap();
            let is_pack = |path: &Path| path.extension().unwrap() == "pack";
            let flips = [0, bytes.len() / 2, bytes.len() - 1].map(|at| flipped(bytes, at));
            let sizes = [
                bytes[..bytes.len() - 1].to_vec(),
                Vec::new(),
                [bytes, b"\n"].concat(),
            ];
            // Sound packs of other depths, and of another run, are taken where their size cannot give them away.
            let strays = image
                .files()
                .chain(other_run.files())
                .filter(|(_, stray)| is_pack(&path) && *stray != bytes);
            let strays = strays
                .filter(|(_, stray)| stray.len() == bytes.len())
                .map(|(_, stray)| stray.to_vec());
            for harmed in flips
                .into_iter()
                .chain(sizes)
                .chain(strays.take(3))
                .map(Some)
                .chain([None])
            {
                let remedy = examine(&scene, &image.with(&path, harmed.as_deref()), &path);
                assert_eq!(
                    remedy,
                    Remedy::Rebuild {
                        dropped: Vec::new()
                    }
                );
                points += 1;
            }
        }
    }
    println!("points: {points} damaged, missing or stray files");
}

#[test]
fn every_byte_of_a_pack_and_of_a_manifest_is_covered() {
    let scene = Scene::block(3);
    let image = scene.midway();
    let pack = paths(&image).swap_remove(0);
    let bytes = image.bytes(&pack).unwrap();
    for at in 0..bytes.len() {
        let damage = verify(
            &scene,
            &image.with(&pack, Some(&flipped(bytes, at))),
            Scrutiny::Stored,
        )
        .damage;
        assert_eq!(damage.len(), 1, "byte {at}");
    }
    let path = Path::new(DIR).join(COPIES[0]);
    let text = image.bytes(&path).unwrap();
    for at in 0..text.len() {
        assert!(
            matches!(
                Manifest::from_bytes(&flipped(text, at), &path),
                Err(Error::Damaged { .. })
            ),
            "byte {at}"
        );
    }
    println!("points: {} flipped bits", bytes.len() + text.len());
}

/// The file of the last pack of a layer.
fn last_pack(image: &Image, depth: u32) -> Option<PathBuf> {
    let manifest = manifest(image).unwrap();
    let pack = manifest
        .packs()
        .filter(|pack| (pack.depth, pack.stage) == (Depth(depth), Stage::Layer))
        .last()?;
    Some(Path::new(DIR).join(pack.name()))
}

#[test]
fn the_kept_layers_decide_what_a_repair_can_save() {
    let rebuilt = |dropped: &[u32]| Remedy::Rebuild {
        dropped: dropped.iter().copied().map(Depth).collect(),
    };
    let lost = |depth| Remedy::Lost {
        depth: Depth(depth),
    };
    // Layer 7 is being built. These are for damage to it and to the layers before it.
    let remedies = [
        vec![lost(7), lost(6), lost(5)],
        vec![rebuilt(&[]), lost(6), lost(5)],
        vec![rebuilt(&[]), rebuilt(&[]), lost(5), rebuilt(&[4])],
        vec![
            rebuilt(&[]),
            rebuilt(&[]),
            rebuilt(&[]),
            rebuilt(&[4]),
            rebuilt(&[3]),
        ],
    ];
    for (layers, remedies) in (1..).zip(remedies) {
        for scene in
            [Scene::block(7), Scene::general(7)].map(|scene| scene.keeping(Keep::Newest(layers)))
        {
            let image = scene.midway();
            let found = (0..=7).rev().filter_map(|depth| last_pack(&image, depth));
            let found: Vec<_> = found
                .map(|path| examine(&scene, &image.with(&path, None), &path))
                .collect();
            assert_eq!(found, remedies, "{scene:?}");
        }
    }
}

#[test]
fn a_repair_steps_back_over_a_gap_in_the_kept_layers() {
    let scene = Scene::block(6).keeping(Keep::ForTable);
    let image = scene.midway();
    let path = last_pack(&image, 5).unwrap();
    assert_eq!(
        examine(&scene, &image.with(&path, None), &path),
        Remedy::StepBack { to: Depth(2) }
    );
}

#[test]
fn a_finished_run_needs_no_pack() {
    let scene = Scene::whole(EngineChoice::Block);
    let image = scene.stopped_when(|manifest| manifest.complete);
    assert_eq!(
        verify(&scene, &image, Scrutiny::Deep).recomputed,
        Some(Depth(3))
    );
    let path = last_pack(&image, 3).unwrap();
    assert_eq!(
        examine(&scene, &image.with(&path, None), &path),
        Remedy::Rebuild {
            dropped: vec![Depth(3)]
        }
    );
}

#[test]
fn an_old_or_foreign_manifest_is_passed_over_or_named() {
    let scene = Scene::block(4);
    let history = scene.history(&Image::default(), Quirks::default());
    let (image, first) = (&history[history.len() - 1], Path::new(DIR).join(COPIES[0]));
    let old = history[history.len() / 2].bytes(&first).unwrap();
    for name in COPIES {
        scene.assert_recovers(&image.with(&Path::new(DIR).join(name), Some(old)));
    }
    let other_run = scene.midway();
    let foreign = other_run.bytes(&first).unwrap();
    for image in [
        with_manifest_text(image, old),
        with_manifest_text(image, foreign),
        image.with(&first, Some(foreign)),
    ] {
        let model = Model::sound(&image);
        assert!(matches!(
            scene.quick(&model).run(),
            Err(Error::Damaged { .. })
        ));
        assert!(
            model.state().history.is_empty(),
            "the newer packs must stay"
        );
    }
}

/// A layer with the right counts and checksums, and the wrong states: as if a bit had flipped in memory.
#[test]
fn only_a_deep_check_finds_wrong_states_under_right_checksums() {
    for keep in [Keep::Newest(3), Keep::Newest(1)] {
        let scene = Scene::block(6).keeping(keep);
        let image = scene.stopped_when(|manifest| manifest.counts.len() == 7);
        let sound = verify(&scene, &image, Scrutiny::Deep);
        assert_eq!((sound.recomputed, sound.remedy), (Some(Depth(6)), None));

        // The sign of a segment's boards is the lowest bit of its key.
        let other_sign =
            |entry: &Entry, bytes: &[u8]| (Key::from(entry.key.low() ^ 1), bytes.to_vec());
        let forged = with_last_pack(&image, Depth(6), other_sign);
        assert_eq!(verify(&scene, &forged, Scrutiny::Stored).remedy, None);
        let model = Model::sound(&forged);
        let remedy = scene
            .quick(&model)
            .repair(Scrutiny::Deep)
            .unwrap()
            .remedy
            .unwrap();
        if keep == Keep::Newest(1) {
            assert_eq!(remedy, Remedy::Lost { depth: Depth(6) });
        } else {
            assert_eq!(remedy, Remedy::StepBack { to: Depth(5) });
            scene.assert_recovers(&model.image());
        }
    }
}

#[test]
fn a_deep_check_accepts_the_same_states_cut_otherwise() {
    let scene = Scene::general(6).keeping(Keep::Newest(3));
    let verdict = verify(
        &scene,
        &scene.stopped_when(|manifest| manifest.counts.len() == 7),
        Scrutiny::Deep,
    );
    assert_eq!((verdict.recomputed, verdict.remedy), (Some(Depth(6)), None));
}

#[test]
fn a_count_that_contradicts_a_published_one_is_an_error() {
    let scene = Scene::block(4);
    let image = scene.midway();
    let mut manifest = manifest(&image).unwrap();
    manifest.counts[1].add(Some(0), 1);
    let model = Model::sound(&with_manifest(&image, &manifest));
    assert!(matches!(
        scene.quick(&model).verify(Scrutiny::Stored),
        Err(Error::Mismatch { found: 6, .. })
    ));
    assert!(matches!(
        scene.quick(&model).run(),
        Err(Error::Mismatch { found: 6, .. })
    ));
}

#[test]
fn a_layer_that_failed_its_check_can_be_built_again() {
    let scene = Scene::block(4).keeping(Keep::Newest(2));
    let image = scene.midway();
    let mut manifest = manifest(&image).unwrap();
    manifest.building.done = KeySet::all();
    let model = Model::sound(&with_manifest(&image, &manifest));
    assert!(matches!(
        scene.quick(&model).run(),
        Err(Error::Mismatch { .. })
    ));
    assert_eq!(
        scene.quick(&model).repair(Scrutiny::Stored).unwrap().remedy,
        Some(Remedy::StepBack { to: Depth(3) })
    );
    scene.assert_recovers(&model.image());
}
