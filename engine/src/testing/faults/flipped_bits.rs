//! Flips a bit in each kind of memory that both engines share. Each engine's own kinds are in the
//! file that is named after it.

use crate::guard::{Guard, Site};
use crate::run::Recovery;
use crate::testing::flips::{assert_is_guarded_by, assert_is_mended, injection, with_injection};
use crate::testing::model::Model;
use crate::testing::scenario::Scenario;
use crate::{EngineChoice, Error, Mendings, Scrutiny, Stop};

fn scenarios() -> [Scenario; 2] {
    [Scenario::block(6), Scenario::general(5)]
}

#[test]
fn a_flip_in_a_pack_that_is_being_filled_has_its_task_done_again() {
    for scenario in scenarios() {
        assert_is_guarded_by(&scenario, Site::DraftBytes, Guard::NewPack);
        assert_is_guarded_by(&scenario, Site::DraftIndex, Guard::NewPack);
    }
}

#[test]
fn a_flip_in_a_finished_pack_is_mended_from_its_parity() {
    for scenario in scenarios() {
        assert_is_guarded_by(&scenario, Site::FinishedPack, Guard::Parity);
        assert_is_mended(&scenario.in_memory(), Site::FinishedPack);
    }
}

#[test]
fn a_flip_in_bytes_that_were_read_has_them_read_again() {
    for scenario in scenarios() {
        assert_is_mended(&scenario, Site::FetchedBytes);
    }
}

#[test]
fn a_flip_in_an_index_is_noticed_before_a_piece_is_recorded() {
    assert_is_guarded_by(&Scenario::block(6), Site::Index, Guard::Indexes);
    assert_is_mended(&Scenario::general(5), Site::Index);
}

#[test]
fn a_flip_in_a_waiting_task_is_noticed() {
    assert_is_guarded_by(&Scenario::block(6), Site::Task, Guard::Tasks);
    assert_is_mended(&Scenario::general(5), Site::Task);
}

#[test]
fn a_flip_in_the_manifest_is_never_committed() {
    for scenario in scenarios() {
        assert_is_guarded_by(&scenario, Site::PackRecord, Guard::Manifest);
        assert_is_guarded_by(&scenario, Site::Counts, Guard::Manifest);
        assert_is_guarded_by(&scenario, Site::Sample, Guard::Manifest);
        assert_is_mended(&scenario, Site::ManifestText);
    }
}

#[test]
fn a_flip_at_the_end_of_a_run_is_never_committed() {
    let scenario = Scenario::whole(EngineChoice::Block);
    assert_is_guarded_by(&scenario, Site::Farthest, Guard::Manifest);
    assert_is_mended(&scenario, Site::Completeness);
}

#[test]
fn a_deep_check_starts_again_after_a_flip() {
    let scenario = Scenario::block(6);
    let model = Model::sound(&scenario.stopped_when(|manifest| manifest.counts.len() == 7));
    let flip = injection(Site::DraftBytes, 3, 1, None);
    let search = with_injection(scenario.quick(&model), flip);
    let verdict = search.verify(Scrutiny::Deep).unwrap();
    assert!(verdict.rebuilt.is_some() && verdict.failed_check.is_none());
    let summary = scenario.quick(&model).run().unwrap();
    assert_eq!(summary.provenance.mendings.memory, 1);
}

#[test]
fn a_call_gives_up_when_faults_keep_it_from_getting_on() {
    let fault = Error::Stopped(Stop::MemoryFault("a table".into()));
    let mut recovery = Recovery::default();
    for _ in 0..10 {
        recovery.count_piece();
        recovery.note_commit();
        assert!(recovery.allows_retry(&fault));
    }
    // Work that is never committed is no progress.
    recovery.count_piece();
    assert!(recovery.allows_retry(&fault));
    recovery.note_commit();
    recovery.count_piece();
    assert!(!recovery.allows_retry(&fault));
}

#[test]
fn repeated_faults_say_that_the_memory_is_failing() {
    let fault = Error::Stopped(Stop::MemoryFault("a table".into()));
    let mut recovery = Recovery::default();
    assert!(recovery.allows_retry(&fault) && recovery.allows_retry(&fault));
    let (mendings, lines) = recovery.count_mendings(Mendings::default());
    assert_eq!((mendings.memory, mendings.disk), (2, 0));
    assert!(!lines[0].contains("failing"), "{}", lines[0]);
    assert!(
        lines[1].contains("this machine's memory is failing"),
        "{}",
        lines[1]
    );
}
