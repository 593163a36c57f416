//! Loses each sector of a pack in turn, as zeros and as a read error.

use crate::run::manifest::{COPIES, Manifest};
use crate::store::{Draft, KeyRange, PAGE, Pack, Placement, Stage, checksum};
use crate::testing::forgery::store;
use crate::testing::image::Image;
use crate::testing::model::{Model, Quirks};
use crate::testing::scenario::{DIR, Scenario, manifest};
use crate::{Depth, Error, Event, Remedy, Scrutiny};
use std::path::{Path, PathBuf};

fn path_of(pack: &Pack) -> PathBuf {
    Path::new(DIR).join(pack.name())
}

/// The two disks on which the sector at `offset` of a file is lost. One reads zeros there, and the
/// other fails. Zeros are no damage where the file has only zeros, and are then left out.
pub fn with_lost_sector(image: &Image, path: &Path, offset: usize) -> Vec<Model> {
    let bytes = image.bytes(path).unwrap();
    let unreadable = Some((checksum(bytes), offset as u64));
    let mut models = vec![Model::new(
        image,
        Quirks {
            unreadable,
            ..Quirks::default()
        },
    )];
    let mut zeroed = bytes.to_vec();
    zeroed[offset..bytes.len().min(offset + PAGE)].fill(0);
    if zeroed != bytes {
        models.push(Model::sound(&image.with(path, Some(&zeroed))));
    }
    models
}

/// Fills a draft with random entries, which together take some hundreds of sectors.
fn fill(draft: &mut Draft) -> Vec<Vec<u8>> {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut entries = Vec::new();
    for key in 0..400 {
        let mut bytes = vec![
            0;
            if key == 7 {
                100_000
            } else {
                rng.usize(1..2000)
            }
        ];
        rng.fill(&mut bytes);
        draft.push(key.into(), key.into(), 1, |out| {
            out.extend_from_slice(&bytes);
            None
        });
        entries.push(bytes);
    }
    entries
}

#[test]
fn every_sector_of_a_large_pack_can_be_lost() {
    let image = Scenario::block(3).midway();
    let manifest: Manifest = manifest(&image).unwrap();
    let model = Model::sound(&image);
    let writer = store(&model, &manifest);
    let mut draft = writer.draft(Depth(9), Stage::Layer);
    let entries = fill(&mut draft);
    let pack = writer
        .add(draft.seal(KeyRange::ALL).unwrap().unwrap(), Placement::FILE)
        .unwrap();
    assert!(pack.parity > PAGE as u64 && pack.parity < pack.bytes / 40);

    let image = model.image();
    let path = path_of(&pack);
    for offset in (0..pack.bytes as usize).step_by(PAGE) {
        for model in with_lost_sector(&image, &path, offset) {
            let reader = store(&model, &manifest);
            reader.allow_rewrites();
            let mut read = Vec::new();
            let keep = |_: &_, bytes: &[u8]| {
                read.push(bytes.to_vec());
                Ok(())
            };
            reader.scan_with_parity(&pack, keep).unwrap();
            assert!(read == entries, "sector at {offset}");
            assert_eq!(reader.take_mendings().len(), 1, "sector at {offset}");
            assert!(model.image().bytes(&path) == image.bytes(&path));
        }
    }
}

#[test]
fn a_search_mends_a_lost_sector_on_its_way_and_counts_it() {
    for scenario in [Scenario::block(6), Scenario::general(5)] {
        let image = scenario.stopped_when(|manifest| manifest.counts.len() == 4);
        for pack in manifest(&image).unwrap().layer_back(1).packs() {
            for model in with_lost_sector(&image, &path_of(pack), 0) {
                let mut warnings = Vec::new();
                let search = scenario.quick(&model).on_event(|event| {
                    if let Event::Warning(warning) = event {
                        warnings.push(warning.clone());
                    }
                });
                let summary = search.run().unwrap();
                scenario.assert_right(&summary);
                let mendings = summary.provenance.mendings;
                assert_eq!((mendings.disk, mendings.memory), (1, 0));
                assert!(
                    warnings.len() == 1 && warnings[0].contains(&pack.name()),
                    "{warnings:?}"
                );
            }
        }
    }
}

#[test]
fn a_repair_mends_any_sector_although_no_layer_was_kept() {
    for scenario in [Scenario::block(4), Scenario::general(3)] {
        let image = scenario.midway();
        for pack in manifest(&image).unwrap().packs() {
            let path = path_of(pack);
            for offset in (0..pack.bytes as usize).step_by(PAGE) {
                for model in with_lost_sector(&image, &path, offset) {
                    let verdict = scenario.quick(&model).repair(Scrutiny::Stored).unwrap();
                    assert_eq!(
                        verdict.remedy,
                        Some(Remedy::Rebuild {
                            dropped: Vec::new()
                        })
                    );
                    assert!(model.image().bytes(&path) == image.bytes(&path));
                    assert_eq!(
                        manifest(&model.image()).unwrap().provenance.mendings.disk,
                        1
                    );
                }
            }
        }
    }
}

#[test]
fn damage_beyond_the_parity_is_an_error_that_names_the_file() {
    let scenario = Scenario::block(6);
    let image = scenario.stopped_when(|manifest| manifest.counts.len() == 4);
    let path = path_of(&manifest(&image).unwrap().layer_back(1).packs()[0]);
    let zeros = vec![0; image.bytes(&path).unwrap().len()];
    let model = Model::sound(&image.with(&path, Some(&zeros)));
    match scenario.quick(&model).run() {
        Err(Error::Damaged { path: blamed, .. }) => assert_eq!(blamed, path),
        other => panic!("{other:?}"),
    }
    assert_eq!(
        manifest(&model.image())
            .unwrap()
            .provenance
            .mendings
            .total(),
        0
    );
}

#[test]
fn a_lost_sector_of_the_manifest_is_restored_from_its_other_copy() {
    let scenario = Scenario::block(4);
    let image = scenario.midway();
    for name in COPIES {
        // The model knows a file by its bytes, so the two copies must differ.
        let path = Path::new(DIR).join(name);
        let image = image.with(&path, Some(b"these bytes cannot be read"));
        for model in with_lost_sector(&image, &path, 0) {
            let summary = scenario.quick(&model).run().unwrap();
            scenario.assert_right(&summary);
            assert_eq!(summary.provenance.mendings.disk, 1);
        }
    }
}
