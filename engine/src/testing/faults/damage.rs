//! Damages, removes and swaps the files of a run, and checks what `verify` and `repair` do.

use crate::run::manifest::{COPIES, Manifest};
use crate::store::{PAGE, Stage};
use crate::testing::forgery::{with_manifest, with_manifest_text};
use crate::testing::image::Image;
use crate::testing::model::{Model, Quirks};
use crate::testing::scenario::{DIR, Scenario, is_pack, manifest, paths};
use crate::{Depth, EngineChoice, Error, Keep, Remedy, Scrutiny, Verdict};
use std::path::{Path, PathBuf};

/// Verifies the run in `image`, and checks that only a deep check changes anything.
fn verify(scenario: &Scenario, image: &Image, scrutiny: Scrutiny) -> Verdict {
    let model = Model::sound(image);
    let verdict = scenario.quick(&model).verify(scrutiny).unwrap();
    let has_changed = !model.state().history.is_empty();
    assert_eq!(has_changed, verdict.recomputed.is_some());
    verdict
}

/// `bytes` with one bit flipped in the byte at index `at`.
fn flipped(bytes: &[u8], at: usize) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[at] ^= 1 << (at % 8);
    bytes
}

/// Checks that damage to the file at `path` is found, never leads to a wrong count, and is repaired
/// if the verdict says that it can be. Returns the verdict's remedy.
fn assert_damage_is_handled(scenario: &Scenario, image: &Image, path: &Path) -> Remedy {
    let verdict = verify(scenario, image, Scrutiny::Stored);
    let blamed: Vec<_> = verdict
        .damage
        .iter()
        .map(|damage| damage.path.file_name())
        .collect();
    assert_eq!(blamed, [path.file_name()]);

    match scenario.quick(&Model::sound(image)).run() {
        Ok(summary) => scenario.assert_right(&summary),
        Err(Error::Damaged { path: blamed, .. }) => {
            assert_eq!(blamed.file_name(), path.file_name())
        }
        Err(error) => panic!("damage to {} gave {error:?}", path.display()),
    }

    let model = Model::sound(image);
    let repaired = scenario.quick(&model).repair(Scrutiny::Stored).unwrap();
    assert_eq!(repaired, verdict);
    match verdict.remedy {
        Some(Remedy::Lost { .. }) => assert!(
            model.state().history.is_empty(),
            "a hopeless repair changed the run"
        ),
        _ => scenario.assert_recovers(&model.image()),
    }
    verdict.remedy.unwrap()
}

/// The remedy of rebuilding what is damaged, and of giving up the layers at the `dropped` depths.
fn rebuilt(dropped: &[u32]) -> Remedy {
    Remedy::Rebuild {
        dropped: dropped.iter().copied().map(Depth).collect(),
    }
}

/// Wrong contents for the file at `path` in `image`. `None` stands for its removal.
fn damaged_versions(image: &Image, path: &Path, other_run: &Image) -> Vec<Option<Vec<u8>>> {
    let bytes = image.bytes(path).unwrap();
    let last = bytes.len() - 1;
    let mut versions = vec![
        Some(flipped(bytes, 0)),
        Some(flipped(bytes, bytes.len() / 2)),
        Some(flipped(bytes, last)),
        Some(bytes[..last].to_vec()),
        Some(Vec::new()),
        Some([bytes, b"\n"].concat()),
    ];
    if is_pack(path) {
        // A sound pack of another depth or another run may take this one's place. Only those of
        // the same size are tried, since the size alone would give the others away.
        let all_files = image.files().chain(other_run.files());
        let same_size =
            all_files.filter(|&(_, other)| other.len() == bytes.len() && other != bytes);
        for (_, other) in same_size.take(3) {
            versions.push(Some(other.to_vec()));
        }
    }
    versions.push(None);
    versions
}

#[test]
fn any_harm_to_any_file_is_found_and_repaired() {
    let mut points = 0;
    for scenario in [Scenario::block(3).on_two_disks(), Scenario::general(2)] {
        let scenario = scenario.keeping(Keep::All);
        let image = scenario.midway();
        let other_run = scenario.midway();
        for path in paths(&image) {
            for version in damaged_versions(&image, &path, &other_run) {
                let damaged = image.with(&path, version.as_deref());
                let remedy = assert_damage_is_handled(&scenario, &damaged, &path);
                assert_eq!(remedy, rebuilt(&[]));
                points += 1;
            }
        }
    }
    println!("points: {points} damaged, missing or stray files");
}

#[test]
fn every_byte_of_a_pack_and_of_a_manifest_is_covered() {
    let scenario = Scenario::block(3);
    let image = scenario.midway();
    let pack = &paths(&image)[0];
    let bytes = image.bytes(pack).unwrap();
    // The parity is far longer than the rest of so small a pack, and is only sampled.
    let parity_at = bytes.len() - PAGE;
    let places: Vec<usize> = (0..parity_at)
        .chain((parity_at..bytes.len()).step_by(63))
        .collect();
    for &at in &places {
        let damaged = image.with(pack, Some(&flipped(bytes, at)));
        let verdict = verify(&scenario, &damaged, Scrutiny::Stored);
        assert_eq!(verdict.damage.len(), 1, "byte {at}");
    }
    let path = Path::new(DIR).join(COPIES[0]);
    let text = image.bytes(&path).unwrap();
    for at in 0..text.len() {
        let parsed = Manifest::from_bytes(&flipped(text, at), &path);
        assert!(matches!(parsed, Err(Error::Damaged { .. })), "byte {at}");
    }
    println!("points: {} flipped bits", places.len() + text.len());
}

/// The path of the last pack of a layer, if the run has any pack of it.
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
    let lost = |depth| Remedy::Lost {
        depth: Depth(depth),
    };
    // Layer 7 is being built. The rows are for runs that keep 1, 2, 3 and 4 layers. Each row has
    // the remedies for the loss of a pack of layer 7, of layer 6, and so on.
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
    for (kept, expected) in (1..).zip(remedies) {
        for scenario in [Scenario::block(7), Scenario::general(7)] {
            let scenario = scenario.keeping(Keep::Newest(kept));
            let image = scenario.midway();
            let mut found = Vec::new();
            for depth in (0..=7).rev() {
                if let Some(path) = last_pack(&image, depth) {
                    let damaged = image.with(&path, None);
                    found.push(assert_damage_is_handled(&scenario, &damaged, &path));
                }
            }
            assert_eq!(found, expected, "{scenario:?}");
        }
    }
}

#[test]
fn a_repair_steps_back_over_a_gap_in_the_kept_layers() {
    let scenario = Scenario::block(6).keeping(Keep::ForTable);
    let image = scenario.midway();
    let path = last_pack(&image, 5).unwrap();
    assert_eq!(
        assert_damage_is_handled(&scenario, &image.with(&path, None), &path),
        Remedy::StepBack { to: Depth(2) }
    );
}

#[test]
fn a_finished_run_needs_no_pack() {
    let scenario = Scenario::whole(EngineChoice::Block);
    let image = scenario.stopped_when(|manifest| manifest.complete);
    assert_eq!(
        verify(&scenario, &image, Scrutiny::Deep).recomputed,
        Some(Depth(3))
    );
    let path = last_pack(&image, 3).unwrap();
    assert_eq!(
        assert_damage_is_handled(&scenario, &image.with(&path, None), &path),
        rebuilt(&[3])
    );
}

#[test]
fn an_old_or_foreign_manifest_is_passed_over_or_named() {
    let scenario = Scenario::block(4);
    let history = scenario.history(&Image::default(), Quirks::default());
    let image = history.last().unwrap();
    let first = Path::new(DIR).join(COPIES[0]);
    let old = history[history.len() / 2].bytes(&first).unwrap();
    // One old copy is passed over, since the other copy is newer.
    for name in COPIES {
        scenario.assert_recovers(&image.with(&Path::new(DIR).join(name), Some(old)));
    }
    // Two old copies, or any copy from another run, must be reported as damage.
    let other_run = scenario.midway();
    let foreign = other_run.bytes(&first).unwrap();
    for image in [
        with_manifest_text(image, old),
        with_manifest_text(image, foreign),
        image.with(&first, Some(foreign)),
    ] {
        let model = Model::sound(&image);
        assert!(matches!(
            scenario.quick(&model).run(),
            Err(Error::Damaged { .. })
        ));
        assert!(
            model.state().history.is_empty(),
            "the newer packs must stay"
        );
    }
}

#[test]
fn a_deep_check_accepts_the_same_states_cut_otherwise() {
    let scenario = Scenario::general(6).keeping(Keep::Newest(3));
    let image = scenario.stopped_when(|manifest| manifest.counts.len() == 7);
    let verdict = verify(&scenario, &image, Scrutiny::Deep);
    assert_eq!((verdict.recomputed, verdict.remedy), (Some(Depth(6)), None));
}

#[test]
fn a_count_that_contradicts_a_published_one_is_an_error() {
    let scenario = Scenario::block(4);
    let image = scenario.midway();
    let mut manifest = manifest(&image).unwrap();
    manifest.counts[1].add(Some(0), 1);
    let model = Model::sound(&with_manifest(&image, &manifest));
    assert!(matches!(
        scenario.quick(&model).verify(Scrutiny::Stored),
        Err(Error::Mismatch { found: 6, .. })
    ));
    assert!(matches!(
        scenario.quick(&model).run(),
        Err(Error::Mismatch { found: 6, .. })
    ));
}
