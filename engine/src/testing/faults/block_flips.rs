//! Flips a bit in each kind of memory that only the block engine has.

use crate::guard::{Guard, Site};
use crate::puzzle::GraphText;
use crate::store::Entry;
use crate::testing::flips::{assert_is_guarded_by, assert_is_mended};
use crate::testing::forgery::{store, with_last_pack, with_last_pack_and_content};
use crate::testing::image::Image;
use crate::testing::model::Model;
use crate::testing::scenario::{DIR, Scenario, manifest, on};
use crate::{Depth, EngineChoice, Error, Kernel, Scrutiny, Search};

fn scenario() -> Scenario {
    Scenario::block(6)
}

#[test]
fn a_flip_in_a_decoded_segment_is_noticed() {
    assert_is_guarded_by(&scenario(), Site::DecodedStreams, Guard::DecodedSegments);
    assert_is_guarded_by(&scenario(), Site::DecodedHeads, Guard::DecodedSegments);
    assert_is_mended(&scenario(), Site::DecodedList);
}

#[test]
fn a_flip_in_a_new_segment_is_noticed() {
    assert_is_guarded_by(&scenario(), Site::NewSegment, Guard::NewSegment);
}

#[test]
fn a_flip_in_a_block_that_is_being_built_is_noticed() {
    assert_is_guarded_by(&scenario(), Site::NewBitmap, Guard::Bitmaps);
    assert_is_guarded_by(&scenario(), Site::OlderBitmap, Guard::Bitmaps);
}

#[test]
fn a_flip_in_a_workers_transfers_or_tables_is_noticed() {
    assert_is_guarded_by(&scenario(), Site::Transfers, Guard::Transfers);
    assert_is_guarded_by(&scenario(), Site::BlockTargets, Guard::BlockTargets);
}

#[test]
fn a_flip_in_a_jobs_lists_is_noticed() {
    assert_is_guarded_by(&scenario(), Site::WaitingWorkList, Guard::WorkLists);
    assert_is_guarded_by(&scenario(), Site::SlotMove, Guard::WorkLists);
}

#[test]
fn a_flip_in_the_routes_of_a_pattern_is_noticed() {
    let scenario = Scenario::pattern(4);
    assert_is_guarded_by(&scenario, Site::PatternSources, Guard::BlockTargets);
    assert_is_mended(&scenario, Site::SlotMove);
    assert_is_mended(&scenario, Site::PerfectHash);
}

#[test]
fn a_flip_in_a_plan_is_noticed() {
    assert_is_guarded_by(&scenario(), Site::PlannedGroups, Guard::PlannedGroups);
}

#[test]
fn a_flip_in_a_table_that_the_workers_share_is_noticed() {
    assert_is_guarded_by(&scenario(), Site::PerfectHash, Guard::BlockTables);
    for site in [
        Site::Levels,
        Site::WordMove,
        Site::BitMove,
        Site::KernelConstants,
    ] {
        assert_is_mended(&scenario(), site);
    }
}

/// The disk after a search to depth 6 of a graph for which no counts are published. The graph is a
/// ring of ten vertices with two chords.
fn unpublished_run() -> Image {
    let edges = "a b\nb c\nc d\nd e\ne f\nf g\ng h\nh i\ni j\nj a\na d\nb g";
    let puzzle = GraphText::parse(edges, None).unwrap().puzzle;
    let model = Model::sound(&Image::default());
    let search = Search::new(&puzzle).engine(EngineChoice::Block).dir(DIR);
    let summary = on(&model, search.max_depth(6)).run().unwrap();
    assert_eq!(summary.checks.published_through, None);
    assert_eq!(summary.checks.balanced_through, Some(Depth(5)));
    model.image()
}

#[test]
fn the_balance_finds_a_false_state_where_no_count_is_published() {
    // The last byte of the streams has one set bit, and moving it turns a state into another of the
    // same segment. The counts by depth and by the blank's cell stay as they were.
    let mut is_first = true;
    let move_one_state = |entry: &Entry, bytes: &[u8]| {
        let mut bytes = bytes.to_vec();
        if std::mem::take(&mut is_first) {
            let trailer_len = usize::from(bytes[bytes.len() - 1]);
            let last_of_streams = bytes.len() - trailer_len - 2;
            let byte = &mut bytes[last_of_streams];
            assert!(byte.is_power_of_two());
            *byte = if *byte == 1 { 2 } else { *byte >> 1 };
        }
        (entry.key, bytes)
    };
    let forged = with_last_pack(&unpublished_run(), Depth(6), move_one_state);
    let model = Model::sound(&forged);
    let resume = || on(&model, Search::resume(DIR));
    assert!(resume().verify(Scrutiny::Stored).unwrap().damage.is_empty());
    match resume().max_depth(12).run() {
        Err(Error::Mismatch { what, .. }) => {
            assert!(what.contains("moves back from depth 6"), "{what}")
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn an_entry_that_always_decodes_to_other_content_is_damage() {
    let same = |entry: &Entry, bytes: &[u8]| (entry.key, bytes.to_vec());
    let other_content = |entry: &Entry| Some(entry.content.unwrap() ^ 1);
    let forged = with_last_pack_and_content(&unpublished_run(), Depth(6), same, other_content);
    let model = Model::sound(&forged);
    let manifest = manifest(&forged).unwrap();
    let pack = manifest.layers[&Depth(6)].packs().last().unwrap();

    let engine = manifest.engine(Kernel::Auto, DIR.as_ref()).unwrap();
    let count = |entry: &Entry, bytes: &[u8]| engine.count(entry, bytes, &mut Default::default());
    let counted = store(&model, &manifest).scan(pack, count);
    let searched = on(&model, Search::resume(DIR)).max_depth(7).run();
    for error in [counted.unwrap_err(), searched.unwrap_err()] {
        assert!(matches!(error, Error::Damaged { .. }), "{error}");
        let message = error.to_string();
        assert!(message.contains(&pack.name()), "{message}");
        assert!(
            message.contains("other states than were encoded"),
            "{message}"
        );
    }
}
