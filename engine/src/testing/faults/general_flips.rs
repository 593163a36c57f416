//! Flips a bit in each kind of memory that only the general engine has.

use crate::guard::{Guard, Site};
use crate::testing::flips::{assert_is_guarded_by, assert_is_mended};
use crate::testing::scenario::Scenario;

/// One search that mostly sorts lists, and one that uses bitmaps.
fn scenarios() -> [Scenario; 2] {
    [Scenario::general(5), Scenario::general_dense()]
}

#[test]
fn a_flip_in_a_table_is_noticed_before_any_piece_is_recorded() {
    for scenario in scenarios() {
        assert_is_guarded_by(&scenario, Site::RankTables, Guard::RankTables);
    }
}

#[test]
fn a_flip_in_what_a_job_is_to_read_is_noticed() {
    for scenario in scenarios() {
        assert_is_guarded_by(&scenario, Site::JobRange, Guard::JobRanges);
        assert_is_guarded_by(&scenario, Site::ReaderCursor, Guard::JobRanges);
        assert_is_mended(&scenario, Site::ReaderExtents);
        assert_is_guarded_by(&scenario, Site::PlannedGroups, Guard::PlannedGroups);
    }
}

#[test]
fn a_flip_in_the_decoder_or_in_its_ranks_is_noticed() {
    for scenario in scenarios() {
        assert_is_mended(&scenario, Site::Decoder);
        assert_is_mended(&scenario, Site::DecodedRanks);
        assert_is_guarded_by(&scenario, Site::Parents, Guard::DecodedRanks);
    }
}

#[test]
fn a_flip_on_the_way_from_a_parent_to_its_children_is_noticed() {
    for scenario in scenarios() {
        assert_is_guarded_by(&scenario, Site::UnrankedParents, Guard::UnrankedParents);
        assert_is_guarded_by(&scenario, Site::Children, Guard::RankSets);
    }
}

#[test]
fn a_flip_is_noticed_where_children_are_replaced_by_their_mirror_images() {
    let scenario = Scenario::general_mirrored();
    assert_is_guarded_by(&scenario, Site::RankTables, Guard::RankTables);
    assert_is_guarded_by(&scenario, Site::Parents, Guard::DecodedRanks);
    assert_is_guarded_by(&scenario, Site::UnrankedParents, Guard::UnrankedParents);
    assert_is_guarded_by(&scenario, Site::Children, Guard::RankSets);
}

#[test]
fn a_flip_in_any_part_of_a_set_is_noticed() {
    assert_is_guarded_by(&Scenario::general(5), Site::RankList, Guard::RankSets);
    assert_is_mended(&Scenario::general_dense(), Site::RankList);
    for site in [
        Site::IdleBitmap,
        Site::Bitmap,
        Site::BitmapFlags,
        Site::DrainedRanks,
    ] {
        assert_is_guarded_by(&Scenario::general_dense(), site, Guard::RankSets);
    }
}

#[test]
fn a_flip_in_the_encoder_is_noticed_before_the_pack_is_cut() {
    for scenario in scenarios() {
        assert_is_guarded_by(&scenario, Site::Encoder, Guard::NewChunks);
    }
}
