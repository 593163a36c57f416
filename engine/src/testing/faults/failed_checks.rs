//! Makes runs fail their checks, and sees that a failure stays until it has really been mended.

use crate::puzzle::Position;
use crate::run::manifest::COPIES;
use crate::store::{Entry, Key, KeySet};
use crate::testing::forgery::{with_last_pack, with_manifest};
use crate::testing::image::Image;
use crate::testing::model::{Model, Quirks};
use crate::testing::scenario::{DIR, Scenario, manifest};
use crate::{Depth, EngineChoice, Error, Keep, Remedy, Run, Scrutiny};
use std::path::Path;

/// Checks that every use of the run fails, and says that `trusted_through` can still be trusted.
fn assert_has_failed(scenario: &Scenario, image: &Image, trusted_through: u32) {
    let model = Model::sound(image);
    let open = || Run::open_with(DIR.as_ref(), scenario.quick(&model).request.options).unwrap();
    for error in [
        open().summary().unwrap_err(),
        scenario.quick(&model).run().unwrap_err(),
    ] {
        assert!(matches!(error, Error::Mismatch { .. }), "{error}");
        let trust = format!("only depths 0 to {trusted_through} can be trusted");
        assert!(error.to_string().contains(&trust), "{error}");
    }
    assert!(manifest(&model.image()).unwrap().failed_check.is_some());
    assert_eq!(
        open().trusted_summary().unwrap().depth(),
        Depth(trusted_through)
    );
    let verdict = scenario.quick(&model).verify(Scrutiny::Stored).unwrap();
    assert_eq!(
        verdict.failed_check.unwrap().trusted_through,
        Depth(trusted_through)
    );
    assert!(!verdict.damage.is_empty());
}

/// Repairs the run, and checks that the failure is there at every moment until the layers up to
/// `last` are back. A repair that was cut off at such a moment must be able to go on.
fn assert_is_built_again(scenario: &Scenario, image: &Image, from: u32, last: usize) {
    let model = Model::new(image, Quirks::default());
    let verdict = scenario.slow(&model).repair(Scrutiny::Stored).unwrap();
    assert_eq!(
        verdict.remedy,
        Some(Remedy::BuildAgain { from: Depth(from) })
    );
    assert_eq!(manifest(&model.image()).unwrap().counts.len(), last + 1);
    scenario.assert_recovers(&model.image());

    let history = model.take_history();
    for image in history.iter().step_by(history.len() / 12 + 1) {
        let run = Run::open_with(
            DIR.as_ref(),
            scenario.quick(&Model::sound(image)).request.options,
        )
        .unwrap();
        if run.failed_check().is_none() {
            assert_eq!(run.manifest.counts.len(), last + 1);
            continue;
        }
        let model = Model::sound(image);
        assert!(matches!(
            scenario.quick(&model).run(),
            Err(Error::Mismatch { .. })
        ));
        scenario.quick(&model).repair(Scrutiny::Stored).unwrap();
        scenario.assert_recovers(&model.image());
    }
}

#[test]
fn a_wrong_count_stays_in_the_run_until_its_layer_is_built_again() {
    for (keep, from) in [(Keep::Newest(2), 4), (Keep::Newest(1), 0)] {
        let scenario = Scenario::block(4).keeping(keep);
        let image = scenario.midway();
        let mut manifest = manifest(&image).unwrap();
        // The layer is marked as built while part of it is missing, so its count is too low. It has
        // no edges, as in a run of format 1, so only the published count can show that.
        manifest.building.done = KeySet::all();
        manifest.building.edges = None;
        if keep == Keep::Newest(1) {
            manifest.layers.remove(&Depth(2));
        }
        let forged = with_manifest(&image, &manifest);
        assert_has_failed(&scenario, &forged, 3);
        assert_is_built_again(&scenario, &forged, from, 4);
    }
}

/// Moves the boards of an entry to the segment of the other sign, which is its key's lowest bit.
fn with_other_sign(entry: &Entry, bytes: &[u8]) -> (Key, Vec<u8>) {
    (Key::from(entry.key.low() ^ 1), bytes.to_vec())
}

#[test]
fn a_deep_check_finds_wrong_states_under_right_checksums_in_any_kept_layer() {
    for (keep, wrong, from) in [
        (Keep::All, 3, 3),
        (Keep::Newest(3), 6, 6),
        (Keep::Newest(1), 6, 0),
    ] {
        let scenario = Scenario::block(6).keeping(keep);
        let image = scenario.stopped_when(|manifest| manifest.counts.len() == 7);
        let model = Model::sound(&with_last_pack(&image, Depth(wrong), with_other_sign));
        assert_eq!(
            scenario
                .quick(&model)
                .verify(Scrutiny::Stored)
                .unwrap()
                .remedy,
            None
        );
        let verdict = scenario.quick(&model).verify(Scrutiny::Deep).unwrap();
        assert_eq!(
            (verdict.recomputed, verdict.rebuilt),
            (Some(Depth(wrong)), None)
        );
        assert_has_failed(&scenario, &model.image(), wrong - 1);
        assert_is_built_again(&scenario, &model.image(), from, 6);
    }
}

/// `image` with one state of layer 3 counted for another cell of the blank.
fn with_a_state_on_another_cell(image: &Image) -> Image {
    let mut manifest = manifest(image).unwrap();
    // With multi-tile moves every cell has as many moves, so the edges still balance.
    let by_blank = &mut manifest.counts[3].by_blank;
    let fullest = (0..by_blank.len())
        .max_by_key(|&cell| by_blank[cell])
        .unwrap();
    by_blank[fullest] -= 1;
    by_blank[usize::from(fullest == 0)] += 1;
    with_manifest(image, &manifest)
}

#[test]
fn a_deep_check_compares_the_counts_of_layers_that_are_gone() {
    let scenario = Scenario::general(6);
    let image = scenario.stopped_when(|manifest| manifest.counts.len() == 7);
    let model = Model::sound(&with_a_state_on_another_cell(&image));
    let verdict = scenario.quick(&model).verify(Scrutiny::Deep).unwrap();
    assert_eq!(verdict.failed_check.unwrap().depth, Depth(3));
    assert_has_failed(&scenario, &model.image(), 2);
}

#[test]
fn a_fault_in_a_second_run_does_not_condemn_the_first() {
    let scenario = Scenario::general(6);
    let image = scenario.stopped_when(|manifest| manifest.counts.len() == 7);
    // The forged run becomes the second run of the sound one.
    let forged = with_a_state_on_another_cell(&image).with_tree(DIR, "/home/forged", true);
    let mut both = forged.with_tree("/home/forged", &format!("{DIR}/second-run"), false);
    for name in COPIES {
        let path = Path::new(DIR).join(name);
        both = both.with(&path, image.bytes(&path));
    }

    let model = Model::sound(&both);
    let verdict = scenario.quick(&model).verify(Scrutiny::Full).unwrap();
    assert_eq!(verdict.failed_check, None);
    assert_eq!(verdict.rebuilt.unwrap().last, Depth(6));
    // The mending shows that the forged counts were seen.
    let mendings = manifest(&model.image()).unwrap().provenance.mendings;
    assert_eq!(mendings.memory, 1);
}

#[test]
fn a_deep_check_records_the_layers_that_it_covered() {
    let scenario = Scenario::block(6);
    let model = Model::sound(&scenario.stopped_when(|manifest| manifest.counts.len() == 5));
    for _ in 0..2 {
        let rebuilt = scenario
            .quick(&model)
            .verify(Scrutiny::Deep)
            .unwrap()
            .rebuilt
            .unwrap();
        assert_eq!((rebuilt.first, rebuilt.last), (Depth(0), Depth(4)));
    }
    let summary = scenario.quick(&model).run().unwrap();
    let covered: Vec<_> = summary
        .checks
        .rebuilt
        .iter()
        .map(|rebuilt| rebuilt.last)
        .collect();
    assert_eq!((summary.depth(), covered), (Depth(6), vec![Depth(4)]));
}

#[test]
fn a_repair_that_contradicts_the_deep_check_again_leaves_the_failure() {
    let scenario = Scenario::block(6);
    let image = scenario.stopped_when(|manifest| manifest.counts.len() == 7);
    let model = Model::sound(&with_last_pack(&image, Depth(6), with_other_sign));
    let verdict = scenario.quick(&model).verify(Scrutiny::Deep).unwrap();
    let mut manifest = manifest(&model.image()).unwrap();
    let failure = manifest.failed_check.as_mut().unwrap();
    let opinion = failure.second_opinion.as_mut().unwrap();
    assert_eq!(opinion.kernel, verdict.kernel.map(|it| it.to_string()));
    // No search comes to this count, just as a faulty one would never come to the right one.
    opinion.tally.states += 1;

    let model = Model::sound(&with_manifest(&model.image(), &manifest));
    for _ in 0..2 {
        let outcome = scenario.quick(&model).repair(Scrutiny::Stored);
        assert!(matches!(outcome, Err(Error::Mismatch { .. })));
        assert_has_failed(&scenario, &model.image(), 5);
    }
}

#[test]
fn a_pack_that_a_repair_builds_with_other_counts_fails_the_run() {
    let scenario = Scenario::block(6).keeping(Keep::All);
    let image = scenario.stopped_when(|manifest| manifest.counts.len() == 7);
    // Layer 5 is wrong under right checksums, so layer 6 comes out differently from it.
    let mut forged = with_last_pack(&image, Depth(5), with_other_sign);
    for pack in manifest(&forged).unwrap().layers[&Depth(6)].packs() {
        forged.set(&Path::new(DIR).join(pack.name()), None);
    }
    let model = Model::sound(&forged);
    let outcome = scenario.quick(&model).repair(Scrutiny::Stored);
    assert!(matches!(outcome, Err(Error::Mismatch { .. })));
    assert_has_failed(&scenario, &model.image(), 5);
}

#[test]
fn a_deep_check_finds_a_farthest_board_that_is_not_in_the_last_layer() {
    let scenario = Scenario::whole(EngineChoice::Block);
    let image = scenario.stopped_when(|manifest| manifest.complete);
    let mut manifest = manifest(&image).unwrap();
    let farthest = manifest.farthest.clone();
    // The goal has its blank where the farthest board has, so only a sample could give it away.
    manifest.farthest[0] = Position::Board(manifest.subject.puzzle().unwrap().goal());
    manifest.samples.drawn.clear();
    let model = Model::sound(&with_manifest(&image, &manifest));
    let verdict = scenario.quick(&model).repair(Scrutiny::Deep).unwrap();
    assert!(verdict.failed_check.unwrap().what.contains("farthest"));
    let summary = scenario.quick(&model).run().unwrap();
    assert_eq!(summary.farthest_positions(), farthest);
}
