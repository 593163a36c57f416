//! Flips a bit in each kind of memory that both engines share. Each engine's own kinds are in the
//! file that is named after it.

use crate::guard::{Guard, Site};
use crate::run::Recovery;
use crate::testing::flips::{assert_is_guarded_by, assert_is_mended};
use crate::testing::scenario::Scenario;
use crate::{Error, Mendings, Stop};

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
fn a_call_gives_up_when_faults_keep_it_from_getting_on() {
    let fault = Error::Stopped(Stop::MemoryFault("a table".into()));
    let mut recovery = Recovery::default();
    for _ in 0..10 {
        recovery.count_piece();
        assert!(recovery.allows_retry(&fault));
    }
    assert!(recovery.allows_retry(&fault));
    assert!(!recovery.allows_retry(&fault));

    let (mendings, lines) = recovery.count_mendings(Mendings::default());
    assert_eq!((mendings.memory, mendings.disk), (12, 0));
    assert!(!lines[0].contains("failing"), "{}", lines[0]);
    assert!(
        lines[1].contains("this machine's memory is failing"),
        "{}",
        lines[1]
    );
}
