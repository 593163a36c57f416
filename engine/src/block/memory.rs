//! How much memory a thread of the block engine needs, and how it divides what it is given.

use super::kernel::Block;
use crate::sweep::Budget;

/// The moves of a state of a tray with single slides. Fewer moves need no less memory.
pub(super) const FEW_MOVES: usize = 4;
/// The full segments that a thread must be able to hold with few moves. They stand for the stored
/// sources of one segment group, the decoded copies of most of them, and the segment group that is
/// being built. The layers of such a puzzle are many, so each is far from full.
const SEGMENTS_FOR_FEW_MOVES: usize = 14;
/// The full segments for each further move. With many moves a layer's segments are nearly full, and
/// each move takes a stored source, its decoded copy with room to grow, and about one segment of
/// the group that is being built.
const SEGMENTS_PER_FURTHER_MOVE: usize = 4;
/// The bytes that a thread needs besides its segments.
const THREAD_OVERHEAD: u64 = 1 << 20;

/// The least memory for a thread, if a segment has so many `blocks` and a state up to so many
/// `moves`.
pub(super) fn least_per_thread(blocks: usize, moves: usize) -> u64 {
    let segments =
        SEGMENTS_FOR_FEW_MOVES + SEGMENTS_PER_FURTHER_MOVE * moves.saturating_sub(FEW_MOVES);
    THREAD_OVERHEAD + segment_bytes(blocks, segments)
}

/// The size of so many full `segments`, each of so many `blocks`.
pub(super) fn segment_bytes(blocks: usize, segments: usize) -> u64 {
    (segments * blocks * size_of::<Block>()) as u64
}

/// The parts of one thread's memory, in bytes. The rest is for the packs that it fills, and for a
/// job that is read ahead.
#[derive(Clone, Copy)]
pub(super) struct Shares {
    /// No more targets join a batch once its stored entries take this much.
    pub batch: usize,
    /// The decoded entries that are kept for a later target of the same segment group. Buffers
    /// that wait to be used again count towards this too.
    pub decoded_within_group: usize,
    /// The decoded entries that are kept for a later segment group.
    pub decoded_between_groups: usize,
    /// The tables of block targets.
    pub tables: usize,
}

impl Shares {
    pub fn of(budget: Budget) -> Self {
        let memory = (budget.memory / budget.threads as u64) as usize;
        Self {
            batch: memory / 5,
            decoded_within_group: memory / 3,
            decoded_between_groups: memory / 8,
            tables: memory / 32,
        }
    }
}
