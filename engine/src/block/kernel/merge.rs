//! Building one segment as the union of its moved sources, less the states of older layers.
//!
//! This is the loop whose pseudo-code is in the [parent module](super).

use super::accumulator::{Accumulator, Sums, lay_out, take_lines};
use super::transfers::{Listing, Routes, Transfer, Transfers};
use super::{BlockOps, Pass, Processor, Reader, SegmentBuilder, SparseSegment, WORDS};
use crate::block::levels::LevelTables;
use crate::error::Result;
use crate::guard::{Guard, Guards, Site};

/// The start of a source block is prefetched this many transfers before it is read.
const PREFETCH_DISTANCE: usize = 4;
const CACHE_LINE_BYTES: usize = 64;
/// The id of the word move that changes nothing.
const UNMOVED: u32 = 0;

/// The decoded segments that a new one is made of.
#[derive(Default)]
pub(in crate::block) struct MergeInputs<'a> {
    /// Segments of the current layer.
    pub sources: Vec<&'a SparseSegment>,
    /// The segment of the previous layer that has the new one's key.
    pub previous: Option<&'a SparseSegment>,
    /// The same for the current layer. It may be left out if no move stays within a layer.
    pub current: Option<&'a SparseSegment>,
}

/// How many of the moves into a segment have landed on states that were seen before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::block) struct Landings {
    /// The number of all the moves, unless that is simply the number of the sources' states.
    pub moved: Option<u64>,
    pub on_previous: u64,
    pub on_current: u64,
}

/// Builds segments. It holds one worker's buffers, so that they are not allocated each time.
#[derive(Default)]
pub(in crate::block) struct Merger {
    transfers: Transfers,
    accumulator: Box<Accumulator>,
}

impl Merger {
    /// Sets the memory that the tables of block targets should stay within.
    pub fn limit_tables(&mut self, bytes: usize) {
        self.transfers.block_targets.max_bytes = bytes;
    }

    /// Replaces the content of `out` by the segment that `inputs` make. It fails if a bit has
    /// flipped in the merger's own memory. The inputs and `tables` are the caller's to check.
    pub fn merge<R: Routes>(
        &mut self,
        cpu: Processor,
        tables: &LevelTables,
        routes: R,
        inputs: &MergeInputs,
        guards: Guards,
        out: &mut SegmentBuilder,
    ) -> Result<Landings> {
        out.clear();
        let listing = cpu.run(ListTransfers {
            routes,
            transfers: &mut self.transfers,
            tables,
            sources: &inputs.sources,
            guards,
        });
        let intact = listing.tables_are_intact;
        guards.require(Guard::BlockTargets, intact, "a worker's table of moves")?;
        let transfers = self.transfers.sorted();
        let sources = &inputs.sources;
        let moved = (!R::MOVES_WHOLE_SOURCES).then(|| cpu.run(CountMoves { transfers, sources }));

        let merge = Merge {
            transfers,
            accumulator: &mut self.accumulator,
            tables,
            inputs,
            guards,
            out,
        };
        let merged = match inputs.current {
            Some(_) => cpu.run(MergePass::<true>(merge)),
            None => cpu.run(MergePass::<false>(merge)),
        };
        let Merged { sums, digest } = merged.unwrap_or_default();
        let intact = digest == listing.digest;
        guards.require(Guard::Transfers, intact, "a list of blocks to be moved")?;
        let intact = sums.parity == 0 && !sums.is_miscounted;
        guards.require(Guard::Bitmaps, intact, "a block that was being built")?;
        Ok(Landings {
            moved,
            on_previous: sums.down,
            on_current: sums.level,
        })
    }
}

/// The pass behind [`Routes::list`], which counts bits to work out a block's target.
struct ListTransfers<'a, R> {
    routes: R,
    transfers: &'a mut Transfers,
    tables: &'a LevelTables,
    sources: &'a [&'a SparseSegment],
    guards: Guards,
}

impl<R: Routes> Pass for ListTransfers<'_, R> {
    type Output = Listing;

    #[inline(always)]
    unsafe fn run<Ops: BlockOps>(self) -> Self::Output {
        self.routes
            .list(self.transfers, self.tables, self.sources, self.guards)
    }
}

/// The pass that counts the states which some transfers move.
struct CountMoves<'a> {
    transfers: &'a [Transfer],
    sources: &'a [&'a SparseSegment],
}

impl Pass for CountMoves<'_> {
    type Output = u64;

    #[inline(always)]
    unsafe fn run<Ops: BlockOps>(self) -> u64 {
        let mut moves = 0;
        for transfer in self.transfers {
            // Only a flipped bit leaves a transfer without bytes, and the other guards report that.
            if let Some((bytes, len)) = transfer.bytes(self.sources) {
                // SAFETY: The caller guarantees the instructions, and the slack follows the bytes.
                moves += unsafe { Ops::count_ones(bytes, len) } as u64;
            }
        }
        moves
    }
}

/// All that the loop over the sorted transfers works with.
struct Merge<'a> {
    transfers: &'a [Transfer],
    accumulator: &'a mut Accumulator,
    tables: &'a LevelTables,
    inputs: &'a MergeInputs<'a>,
    guards: Guards,
    out: &'a mut SegmentBuilder,
}

#[derive(Default)]
struct Merged {
    sums: Sums,
    /// The sum of the digests of the transfers that were carried out.
    digest: u64,
}

/// The loop over the sorted transfers. With `LEVEL`, it looks at the current layer too. It gives up
/// with `None` at a transfer that makes no sense, which takes a flipped bit.
struct MergePass<'a, const LEVEL: bool>(Merge<'a>);

impl<const LEVEL: bool> Pass for MergePass<'_, LEVEL> {
    type Output = Option<Merged>;

    #[inline(always)]
    unsafe fn run<Ops: BlockOps>(self) -> Option<Merged> {
        let Merge {
            transfers,
            accumulator,
            tables,
            inputs,
            guards,
            out,
        } = self.0;
        let sources = &inputs.sources[..];
        let bit_moves = tables.bit_moves();
        let mut previous = OlderBlocks::new(inputs.previous);
        let mut current = OlderBlocks::new(inputs.current);
        let mut sums = Sums::default();
        let mut digest = 0u64;

        let mut index = 0;
        while let Some(&Transfer { target, .. }) = transfers.get(index) {
            if !out.can_take(target.into()) {
                return None;
            }
            let from = previous.find(target);
            // SAFETY: The caller guarantees the instructions.
            let previous_lines =
                unsafe { lay_out::<Ops>(from, &mut accumulator.previous, &mut sums) };
            let from = if LEVEL { current.find(target) } else { None };
            // SAFETY: The caller guarantees the instructions.
            let current_lines =
                unsafe { lay_out::<Ops>(from, &mut accumulator.current, &mut sums) };
            expose(accumulator, guards);

            // The mask of the lines that may hold new states. All other lines are zero.
            let mut new_lines = 0;
            while let Some(&transfer) = transfers.get(index)
                && transfer.target == target
            {
                if let Some(later) = transfers.get(index + PREFETCH_DISTANCE) {
                    // SAFETY: The caller guarantees the instructions.
                    unsafe { prefetch_block::<Ops>(later.reader(sources)?) };
                }
                let from = transfer.reader(sources)?;
                if transfer.word_move == UNMOVED {
                    // SAFETY: The caller guarantees the instructions.
                    unsafe { Ops::add::<LEVEL>(from, accumulator, &mut sums) };
                    new_lines |= from.lines;
                } else {
                    let word_move = tables.word_move(transfer.word_move, guards)?;
                    assert!(word_move.bit_moves_needed <= bit_moves.len());
                    let upcoming = match transfers.get(index + 1) {
                        Some(next) => next.reader(sources)?,
                        None => from,
                    };
                    // SAFETY: The caller guarantees the instructions, and the assertion shows that
                    // every bit move is there.
                    new_lines |= unsafe {
                        Ops::add_moved::<LEVEL>(
                            from,
                            upcoming,
                            word_move,
                            bit_moves,
                            accumulator,
                            &mut sums,
                        )
                    };
                }
                digest = digest.wrapping_add(transfer.digest());
                index += 1;
            }

            // SAFETY: The caller guarantees the instructions. `new_lines` is a union of masks from
            // readers and from `add_moved`, which name only lines of a block.
            sums.parity ^=
                unsafe { out.drain::<Ops>(target.into(), &mut accumulator.next, new_lines) };
            sums.parity ^= take_lines(&mut accumulator.previous, previous_lines);
            if LEVEL {
                sums.parity ^= take_lines(&mut accumulator.current, current_lines);
            }
        }
        sums.parity ^= accumulator.take_strays();
        Some(Merged { sums, digest })
    }
}

/// Finds blocks of an older layer's segment by their numbers, which must be asked for in order.
struct OlderBlocks<'a> {
    segment: Option<&'a SparseSegment>,
    /// The index of the first head that has not been passed.
    next_head: usize,
}

impl<'a> OlderBlocks<'a> {
    #[inline(always)]
    fn new(segment: Option<&'a SparseSegment>) -> Self {
        let next_head = 0;
        Self { segment, next_head }
    }

    #[inline(always)]
    fn find(&mut self, number: u16) -> Option<Reader<'a>> {
        let segment = self.segment?;
        let heads = segment.heads();
        while heads.get(self.next_head)?.number < u32::from(number) {
            self.next_head += 1;
        }
        if heads[self.next_head].number != u32::from(number) {
            return None;
        }
        self.next_head += 1;
        segment.reader(self.next_head - 1)
    }
}

/// Lets a test flip a bit of the bitmaps. In an older layer's it takes a state out if it can,
/// since most other bits of a small search would never be looked at.
#[inline(always)]
fn expose(accumulator: &mut Accumulator, guards: Guards) {
    guards.expose(Site::NewBitmap, |random| {
        accumulator.next.0[(random >> 8) as usize % WORDS] ^= 1 << (random % 60);
    });
    for bitmap in [&mut accumulator.previous, &mut accumulator.current] {
        guards.expose(Site::OlderBitmap, |random| {
            match bitmap.0.iter_mut().find(|word| **word != 0) {
                Some(word) => *word &= *word - 1,
                None => bitmap.0[(random >> 8) as usize % WORDS] ^= 1 << (random % 60),
            }
        });
    }
}

/// Asks for the start of a block's streams to be brought into the cache. Source blocks are read in
/// the order of their targets, which the processor cannot foresee by itself.
///
/// # Safety
/// The processor must have the instructions that `Ops` uses.
#[inline(always)]
unsafe fn prefetch_block<Ops: BlockOps>(block: Reader<'_>) {
    // SAFETY: The caller guarantees the instructions, and a prefetch takes any pointer.
    unsafe {
        Ops::prefetch(block.word_masks);
        Ops::prefetch(block.byte_masks);
        Ops::prefetch(block.bytes);
        Ops::prefetch(block.bytes.wrapping_add(CACHE_LINE_BYTES));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::block::kernel::{Block, Kernel};
    use crate::block::levels::SlotMove;

    #[test]
    fn a_flipped_bit_among_the_moved_words_of_a_full_block_never_becomes_a_state() {
        let tables = LevelTables::new(0, None);
        let to = [7, 6, 5, 4, 3, 2, 1, 0, 8, 9, 10];
        let reversal = SlotMove {
            to,
            mirrored: false,
        };
        let mut block = Block::EMPTY;
        block.0[..200].fill(1);
        for cpu in Processor::all() {
            let source = SparseSegment::of_block(cpu, &block);
            let inputs = MergeInputs {
                sources: vec![&source],
                ..Default::default()
            };
            let mut noticed = 0;
            for word in 0..WORDS {
                let mut merger = Merger::default();
                merger.accumulator.moved.0[word] = 1 << 33;
                let mut out = SegmentBuilder::new(1);
                let guards = Guards::default();
                match merger.merge(cpu, &tables, &[reversal][..], &inputs, guards, &mut out) {
                    Ok(_) => assert_eq!(out.states(), 200, "{cpu:?}, word {word}"),
                    Err(_) => noticed += 1,
                }
            }
            // A flip does no harm in a word that is overwritten, or in a kernel that has no use for it.
            let lands_lines = matches!(cpu.kernel(), Kernel::Avx2 | Kernel::Avx512);
            assert_eq!(noticed, if lands_lines { WORDS - 200 } else { 0 });
        }
    }
}
