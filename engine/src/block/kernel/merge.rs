//! Building one segment as the union of its moved sources, less the states of older layers.
//!
//! This is the loop whose pseudo-code is in the [parent module](super).

use super::{Block, BlockOps, Pass, Processor, Reader, SegmentBuilder, SparseSegment};
use crate::block::levels::{BlockTarget, BlockTargetCache, LevelTables, SlotMove};

/// A source block is prefetched this many transfers before it is read.
const PREFETCH_DISTANCE: usize = 4;
const CACHE_LINE_BYTES: usize = 64;
/// The id of the word move that changes nothing.
const UNMOVED: u32 = 0;
/// This takes the place of a word move's id when a block is to be subtracted.
const SUBTRACTED: u32 = u32::MAX;

/// What a source does to the new segment.
#[derive(Clone, Copy)]
pub(in crate::block) enum Operation {
    /// Its states are moved and then added.
    Add(SlotMove),
    /// Its states are removed.
    Subtract,
}

/// A decoded segment that goes into the new one.
pub(in crate::block) struct Source<'a> {
    pub segment: &'a SparseSegment,
    pub operation: Operation,
}

/// The work of bringing one block of a source to a block of the new segment. The fields are narrow
/// because thousands of these are sorted for each segment.
#[derive(Clone, Copy, Default)]
struct Transfer {
    /// The number of the block in the new segment.
    target: u16,
    /// The index of the source.
    source: u16,
    /// The index of the block among the source's heads.
    head: u32,
    /// The id of a word move, or [`SUBTRACTED`].
    word_move: u32,
}

impl Transfer {
    #[inline(always)]
    fn reader<'a>(&self, sources: &[Source<'a>]) -> Reader<'a> {
        let segment = sources[usize::from(self.source)].segment;
        segment.reader(self.head as usize)
    }
}

/// Builds segments. It holds one worker's buffers, so that they are not allocated each time.
#[derive(Default)]
pub(in crate::block) struct Merger {
    block_targets: BlockTargetCache,
    unsorted: Vec<Transfer>,
    sorted: Vec<Transfer>,
    /// A number for each target block. While transfers are listed, it counts the block's transfers.
    /// While they are sorted, it is the position in `sorted` of the block's next transfer.
    counters: Vec<u32>,
}

impl Merger {
    /// Replaces the content of `out` by the segment that `sources` make. The sources that are
    /// subtracted must come after all that are added.
    pub fn merge(
        &mut self,
        cpu: Processor,
        tables: &LevelTables,
        sources: &[Source],
        out: &mut SegmentBuilder,
    ) {
        out.clear();
        cpu.run(Merge {
            merger: self,
            tables,
            sources,
            out,
        });
    }

    /// Lists a transfer for each block of each source, and counts those of each target block.
    #[inline(always)]
    fn list_transfers(&mut self, tables: &LevelTables, sources: &[Source]) {
        self.unsorted.clear();
        self.counters.clear();
        self.counters.resize(tables.blocks(), 0);
        for (source, Source { segment, operation }) in (0..).zip(sources) {
            let cached = match operation {
                Operation::Add(slot_move) => self.block_targets.get(tables, slot_move),
                Operation::Subtract => None,
            };
            for (head, block) in (0..).zip(segment.heads()) {
                let number = block.number as usize;
                let target = match operation {
                    Operation::Add(slot_move) => match cached {
                        Some(targets) => targets[number],
                        None => tables.block_target(slot_move, number),
                    },
                    // Nothing is added to this block, so there is nothing to subtract from.
                    Operation::Subtract if self.counters[number] == 0 => continue,
                    Operation::Subtract => BlockTarget {
                        block: number as u16,
                        word_move: SUBTRACTED,
                    },
                };
                self.counters[usize::from(target.block)] += 1;
                self.unsorted.push(Transfer {
                    target: target.block,
                    source,
                    head,
                    word_move: target.word_move,
                });
            }
        }
    }

    /// Sorts the listed transfers by target. This counting sort is stable, so the subtractions from
    /// a block stay after the additions to it.
    #[inline(always)]
    fn sort_transfers(&mut self) -> &[Transfer] {
        let mut start = 0;
        for counter in &mut self.counters {
            let count = *counter;
            *counter = start;
            start += count;
        }
        let len = self.unsorted.len();
        if self.sorted.len() < len {
            self.sorted.resize(len, Transfer::default());
        }
        let sorted = &mut self.sorted[..len];
        let positions = &mut self.counters[..];
        for &transfer in &self.unsorted {
            let position = &mut positions[usize::from(transfer.target)];
            sorted[*position as usize] = transfer;
            *position += 1;
        }
        sorted
    }
}

/// The pass behind [`Merger::merge`].
struct Merge<'a> {
    merger: &'a mut Merger,
    tables: &'a LevelTables,
    sources: &'a [Source<'a>],
    out: &'a mut SegmentBuilder,
}

impl Pass for Merge<'_> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<Ops: BlockOps>(self) {
        let Self {
            merger,
            tables,
            sources,
            out,
        } = self;
        merger.list_transfers(tables, sources);
        let transfers = merger.sort_transfers();
        let bit_moves = tables.bit_moves();

        let mut block = Block::EMPTY;
        // The mask of the lines of `block` that may hold states. All other lines are zero.
        let mut used_lines = 0;
        for (index, transfer) in transfers.iter().enumerate() {
            let from = transfer.reader(sources);
            if let Some(later) = transfers.get(index + PREFETCH_DISTANCE) {
                // SAFETY: The caller guarantees the instructions.
                unsafe { prefetch_block::<Ops>(later.reader(sources)) };
            }

            match transfer.word_move {
                UNMOVED => {
                    // SAFETY: The caller guarantees the instructions.
                    unsafe { Ops::combine::<false>(from, &mut block) };
                    used_lines |= from.lines;
                }
                // SAFETY: The caller guarantees the instructions.
                SUBTRACTED => unsafe { Ops::combine::<true>(from, &mut block) },
                id => {
                    let word_move = tables.word_move(id);
                    assert!(word_move.bit_moves_needed <= bit_moves.len());
                    // SAFETY: The caller guarantees the instructions, and the assertion shows that
                    // every bit move is there.
                    used_lines |= unsafe { Ops::add_moved(from, word_move, bit_moves, &mut block) };
                }
            }

            let next = transfers.get(index + 1);
            if next.is_none_or(|next| next.target != transfer.target) {
                // SAFETY: The caller guarantees the instructions. `used_lines` is a union of masks
                // from readers and from `add_moved`, which name only lines of a block.
                unsafe { out.drain::<Ops>(transfer.target.into(), &mut block, used_lines) };
                used_lines = 0;
            }
        }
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
