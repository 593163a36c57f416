//! Listing the blocks of a new segment's sources, in the order of the blocks that they go to.

use super::{Reader, SparseSegment};
use crate::block::block_targets::BlockTargetCache;
use crate::block::levels::{LevelTables, SlotMove};
use crate::guard::{Guards, Site};

/// A decoded segment of the current layer, and the move that brings its states to the new one.
pub(in crate::block) struct Source<'a> {
    pub segment: &'a SparseSegment,
    pub slot_move: &'a SlotMove,
}

/// The work of bringing one block of a source to a block of the new segment. The fields are narrow
/// because thousands of these are sorted for each segment.
#[derive(Clone, Copy, Default)]
pub(super) struct Transfer {
    /// The number of the block in the new segment.
    pub target: u16,
    /// The index of the source.
    source: u16,
    /// The index of the block among the source's heads.
    head: u32,
    /// The id of a word move.
    pub word_move: u32,
}

impl Transfer {
    /// A reader for the source's block. There is one unless a bit of the transfer has flipped.
    #[inline(always)]
    pub fn reader<'a>(&self, sources: &[Source<'a>]) -> Option<Reader<'a>> {
        let segment = sources.get(usize::from(self.source))?.segment;
        segment.reader(self.head as usize)
    }

    /// A number that changes when any one bit of the transfer does, and is never zero.
    #[inline(always)]
    pub fn digest(&self) -> u64 {
        let place = u64::from(self.target) | u64::from(self.source) << 16;
        place + (u64::from(self.head) << 32) + (u64::from(self.word_move) << 11) + 1
    }
}

/// What [`Transfers::list`] has found out about its list.
pub(super) struct Listing {
    /// The sum of the transfers' digests. Whoever uses the transfers compares it with their own.
    pub digest: u64,
    /// Whether the tables of block targets that were used had no flipped bit.
    pub targets_are_intact: bool,
}

/// One worker's lists of transfers, which are kept so that they are not allocated each time.
#[derive(Default)]
pub(super) struct Transfers {
    pub block_targets: BlockTargetCache,
    unsorted: Vec<Transfer>,
    sorted: Vec<Transfer>,
    /// A number for each target block. While transfers are listed, it counts the block's transfers.
    /// While they are sorted, it is the position in `sorted` of the block's next transfer.
    counters: Vec<u32>,
}

impl Transfers {
    /// Lists a transfer for each block of each source, and counts those of each target block.
    #[inline(always)]
    pub fn list(&mut self, tables: &LevelTables, sources: &[Source], guards: Guards) -> Listing {
        self.unsorted.clear();
        self.counters.clear();
        self.counters.resize(tables.blocks(), 0);
        let mut digest = 0u64;
        let mut targets_are_intact = true;
        for (source, Source { segment, slot_move }) in (0..).zip(sources) {
            let cached = self.block_targets.get(tables, slot_move, guards);
            for (head, block) in (0..).zip(segment.heads()) {
                // Only a flipped bit gives a number that is no block's. The guard of the memory
                // that it came from reports that, so here the block is simply left out.
                let number = block.number as usize;
                if number >= tables.blocks() {
                    continue;
                }
                let target = match &cached {
                    Some(table) => table.look_up(number, &mut targets_are_intact),
                    None => tables.block_target(slot_move, number),
                };
                let Some(counter) = self.counters.get_mut(usize::from(target.block)) else {
                    continue;
                };
                *counter += 1;
                let transfer = Transfer {
                    target: target.block,
                    source,
                    head,
                    word_move: target.word_move,
                };
                digest = digest.wrapping_add(transfer.digest());
                self.unsorted.push(transfer);
            }
        }
        self.expose(guards);
        Listing {
            digest,
            targets_are_intact,
        }
    }

    /// Sorts the listed transfers by target, with a counting sort. The result is empty if they do
    /// not agree with their counts, which takes a flipped bit.
    #[inline(always)]
    pub fn sort(&mut self) -> &[Transfer] {
        let mut start = 0u32;
        for counter in &mut self.counters {
            let count = *counter;
            *counter = start;
            start = start.wrapping_add(count);
        }
        let len = self.unsorted.len();
        if start as usize != len {
            return &[];
        }
        // A transfer that goes astray leaves a gap, which must not hold one of an earlier segment.
        self.sorted.clear();
        self.sorted.resize(len, Transfer::default());
        let sorted = &mut self.sorted[..];
        let positions = &mut self.counters[..];
        for &transfer in &self.unsorted {
            let Some(position) = positions.get_mut(usize::from(transfer.target)) else {
                return &[];
            };
            let Some(place) = sorted.get_mut(*position as usize) else {
                return &[];
            };
            *place = transfer;
            *position += 1;
        }
        sorted
    }

    #[inline(always)]
    fn expose(&mut self, guards: Guards) {
        guards.expose(Site::Transfers, |random| {
            let at = (random >> 16) as usize;
            let bit = 1 << (random >> 8 & 7);
            let (transfers, blocks) = (self.unsorted.len(), self.counters.len());
            match random % 5 {
                0 => self.unsorted[at % transfers].target ^= bit,
                1 => self.unsorted[at % transfers].source ^= bit,
                2 => self.unsorted[at % transfers].head ^= u32::from(bit),
                3 => self.unsorted[at % transfers].word_move ^= u32::from(bit),
                _ => self.counters[at % blocks] ^= u32::from(bit),
            }
        });
    }
}
