//! Building one segment: the union of its moved sources, less the older layers.

use super::{Block, Isa, Pass, Processor, Sparse, Streams};
use crate::block::levels::{HopTables, Levels, Shuffle};

/// How many blocks ahead of their use the first bytes of a source's streams are asked for.
const LOOK_AHEAD: usize = 4;
/// In place of a word move: the block's states are taken out.
const REMOVE: u32 = u32::MAX;

/// A segment whose states are added after a shuffle, or without one are taken out.
pub(crate) struct Source<'a> {
    pub sparse: &'a Sparse,
    pub(in crate::block) shuffle: Option<Shuffle>,
}

/// One block of a source, on its way to a block of the new segment.
#[derive(Clone, Copy, Default)]
struct Visit {
    target: u16,
    source: u16,
    head: u32,
    word_move: u32,
}

/// The scratch space of one worker.
#[derive(Default)]
pub(crate) struct Merger {
    tables: HopTables,
    unsorted: Vec<Visit>,
    sorted: Vec<Visit>,
    /// For each target block, the number of its visits, and then where they go in `sorted`.
    places: Vec<u32>,
}

impl Merger {
    /// Fills `out` from `sources`, of which those to be taken out come last.
    pub(in crate::block) fn merge(
        &mut self,
        cpu: Processor,
        levels: &Levels,
        sources: &[Source],
        out: &mut Streams,
    ) {
        out.clear();
        cpu.run(Merge {
            merger: self,
            levels,
            sources,
            out,
        });
    }

    /// Lists the sources' blocks in the order of their targets, by a stable counting sort.
    #[inline(always)]
    fn schedule(&mut self, levels: &Levels, sources: &[Source]) -> &[Visit] {
        let Self {
            tables,
            unsorted,
            sorted,
            places,
        } = self;
        unsorted.clear();
        places.clear();
        places.resize(levels.blocks(), 0);
        for (source, Source { sparse, shuffle }) in (0..).zip(sources) {
            let table = match shuffle {
                Some(shuffle) => tables.get(levels, shuffle),
                None => None,
            };
            for (head, block) in (0..).zip(sparse.heads()) {
                let number = block.number as usize;
                let (target, word_move) = match shuffle {
                    Some(shuffle) => {
                        let hop = if let Some(table) = table {
                            table[number]
                        } else {
                            levels.hop(shuffle, number)
                        };
                        (hop.block, hop.word_move)
                    }
                    None if places[number] == 0 => continue,
                    None => (number as u16, REMOVE),
                };
                places[usize::from(target)] += 1;
                unsorted.push(Visit {
                    target,
                    source,
                    head,
                    word_move,
                });
            }
        }
        places
            .iter_mut()
            .fold(0, |before, place| before + std::mem::replace(place, before));
        sorted.resize(sorted.len().max(unsorted.len()), Visit::default());
        for &visit in unsorted.iter() {
            let place = &mut places[usize::from(visit.target)];
            sorted[*place as usize] = visit;
            *place += 1;
        }
        &sorted[..unsorted.len()]
    }
}

struct Merge<'a> {
    merger: &'a mut Merger,
    levels: &'a Levels,
    sources: &'a [Source<'a>],
    out: &'a mut Streams,
}

impl Pass for Merge<'_> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<I: Isa>(self) {
        let Self {
            merger,
            levels,
            sources,
            out,
        } = self;
        let visits = merger.schedule(levels, sources);
        let reader = |visit: &Visit| {
            sources[usize::from(visit.source)]
                .sparse
                .reader(visit.head as usize)
        };
        let (mut block, mut touched, bit_moves) = (Block::EMPTY, 0, levels.bit_moves());
        for (at, visit) in visits.iter().enumerate() {
            let from = reader(visit);
            // SAFETY: the readers come from live `Sparse`s, `touched` gathers only masks of lines, and the bit moves
            // are counted before they are used.
            unsafe {
                if let Some(soon) = visits.get(at + LOOK_AHEAD) {
                    let soon = reader(soon);
                    I::prefetch(soon.word_masks);
                    I::prefetch(soon.byte_masks);
                    I::prefetch(soon.bytes);
                    I::prefetch(soon.bytes.wrapping_add(64));
                }
                match visit.word_move {
                    0 => {
                        I::blend::<false>(from, &mut block);
                        touched |= from.lines;
                    }
                    REMOVE => I::blend::<true>(from, &mut block),
                    id => {
                        let word_move = levels.word_move(id);
                        assert!(word_move.bit_moves <= bit_moves.len());
                        touched |= I::scatter(from, word_move, bit_moves, &mut block);
                    }
                }
                if visits
                    .get(at + 1)
                    .is_none_or(|next| next.target != visit.target)
                {
                    out.drain::<I>(
                        visit.target.into(),
                        &mut block,
                        std::mem::take(&mut touched),
                    );
                }
            }
        }
    }
}
