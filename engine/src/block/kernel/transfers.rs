//! Listing the blocks of a new segment's sources, in the order of the blocks that they go to.

use super::{Reader, SparseSegment};
use crate::block::block_targets::BlockTargetCache;
use crate::block::levels::{LevelTables, SlotMove};
use crate::guard::{Guards, Site};

/// Says to which block of a new segment each block of its sources goes, and by which word move.
pub(crate) trait Routes {
    /// Whether each state of each source is moved exactly once.
    const MOVES_WHOLE_SOURCES: bool;

    /// Replaces the content of `transfers`, and leaves it in the order of the targets. This is a
    /// part of a pass, so it and all that it calls in its loops should be `#[inline(always)]`.
    fn list(
        self,
        transfers: &mut Transfers,
        tables: &LevelTables,
        sources: &[&SparseSegment],
        guards: Guards,
    ) -> Listing;
}

/// In a whole puzzle, each source has one slot move for all its blocks.
impl Routes for &[SlotMove] {
    const MOVES_WHOLE_SOURCES: bool = true;

    #[inline(always)]
    fn list(
        self,
        transfers: &mut Transfers,
        tables: &LevelTables,
        sources: &[&SparseSegment],
        guards: Guards,
    ) -> Listing {
        let listing = transfers.list(tables, sources, self, guards);
        if transfers.sort().is_none() {
            transfers.clear();
        }
        listing
    }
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
    pub fn reader<'a>(&self, sources: &[&'a SparseSegment]) -> Option<Reader<'a>> {
        let segment = sources.get(usize::from(self.source))?;
        segment.reader(self.head as usize)
    }

    /// The bytes of the source's block that are not zero. Their set bits are its states.
    #[inline(always)]
    pub fn bytes(&self, sources: &[&SparseSegment]) -> Option<(*const u8, usize)> {
        let segment = sources.get(usize::from(self.source))?;
        segment.bytes_of(self.head as usize)
    }

    /// A number that changes when any one bit of the transfer does, and is never zero.
    #[inline(always)]
    pub fn digest(&self) -> u64 {
        let place = u64::from(self.target) | u64::from(self.source) << 16;
        place + (u64::from(self.head) << 32) + (u64::from(self.word_move) << 11) + 1
    }
}

/// What [`Routes::list`] has found out about its list.
pub(crate) struct Listing {
    /// The sum of the transfers' digests. Whoever uses the transfers compares it with their own.
    pub digest: u64,
    /// Whether the worker's own tables that were used had no flipped bit.
    pub tables_are_intact: bool,
}

/// One worker's lists of transfers, which are kept so that they are not allocated each time.
#[derive(Default)]
pub(crate) struct Transfers {
    pub(super) block_targets: BlockTargetCache,
    unsorted: Vec<Transfer>,
    sorted: Vec<Transfer>,
    /// A number for each target block. While transfers are listed, it counts the block's transfers.
    /// While they are sorted, it is the position in `sorted` of the block's next transfer.
    counters: Vec<u32>,
}

impl Transfers {
    /// The transfers, in the order of their targets.
    #[inline(always)]
    pub(super) fn sorted(&self) -> &[Transfer] {
        &self.sorted
    }

    pub fn clear(&mut self) {
        self.sorted.clear();
    }

    /// Adds a transfer whose target is not below that of any earlier one, and returns its digest.
    #[inline(always)]
    pub fn push(&mut self, target: usize, source: u16, head: usize, word_move: u32) -> u64 {
        let transfer = Transfer {
            target: target as u16,
            source,
            head: head as u32,
            word_move,
        };
        self.sorted.push(transfer);
        transfer.digest()
    }

    /// Lists a transfer for each block of each source, and counts those of each target block.
    #[inline(always)]
    fn list(
        &mut self,
        tables: &LevelTables,
        sources: &[&SparseSegment],
        slot_moves: &[SlotMove],
        guards: Guards,
    ) -> Listing {
        self.unsorted.clear();
        self.counters.clear();
        self.counters.resize(tables.blocks(), 0);
        let mut digest = 0u64;
        let mut tables_are_intact = true;
        for (source, (segment, slot_move)) in (0..).zip(sources.iter().zip(slot_moves)) {
            let cached = self.block_targets.get(tables, slot_move, guards);
            for (head, block) in (0..).zip(segment.heads()) {
                // Only a flipped bit gives a number that is no block's. The guard of the memory
                // that it came from reports that, so here the block is simply left out.
                let number = block.number as usize;
                if number >= tables.blocks() {
                    continue;
                }
                let target = match &cached {
                    Some(table) => table.look_up(number, &mut tables_are_intact),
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
            tables_are_intact,
        }
    }

    /// Sorts the listed transfers by target, with a counting sort. The result is `None` if they do
    /// not agree with their counts, which takes a flipped bit.
    #[inline(always)]
    fn sort(&mut self) -> Option<()> {
        let mut start = 0u32;
        for counter in &mut self.counters {
            let count = *counter;
            *counter = start;
            start = start.wrapping_add(count);
        }
        let len = self.unsorted.len();
        if start as usize != len {
            return None;
        }
        // A transfer that goes astray leaves a gap, which must not hold one of an earlier segment.
        self.sorted.clear();
        self.sorted.resize(len, Transfer::default());
        let sorted = &mut self.sorted[..];
        let positions = &mut self.counters[..];
        for &transfer in &self.unsorted {
            let position = positions.get_mut(usize::from(transfer.target))?;
            *sorted.get_mut(*position as usize)? = transfer;
            *position += 1;
        }
        Some(())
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
