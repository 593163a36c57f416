//! Saying which block of which source goes to each block of a pattern's new segment.
//!
//! Every move can be undone. So for each set and region of the new segment, each move is made
//! backwards, and the block that it leads to is looked for among the sources.

use super::hash::{PatternHash, Scope};
use super::orders::OrderMove;
use super::outline::Outline;
use crate::block::address::Segment;
use crate::block::kernel::{BlockFinder, Listing, Routes, SparseSegment, Transfers};
use crate::block::levels::{LOW_TILES, LevelTables};
use crate::guard::{Guards, Site, fingerprint};
use crate::puzzle::pattern::numbering::cells_of;

/// The routes into one segment.
pub(super) struct PatternRoutes<'a> {
    pub hash: &'a PatternHash,
    pub target: Segment,
    pub depth: usize,
    /// The segment of each source.
    pub sources: &'a [Segment],
}

impl Routes for PatternRoutes<'_> {
    const MOVES_WHOLE_SOURCES: bool = false;

    #[inline(always)]
    fn list(
        self,
        transfers: &mut Transfers,
        _: &LevelTables,
        sources: &[&SparseSegment],
        guards: Guards,
    ) -> Listing {
        transfers.clear();
        let mut digest = 0;
        let mut tables_are_intact = false;
        // Only a flipped bit can make one of these segments none of the pattern's.
        if let Some(target) = self.hash.scope(self.target)
            && let Some(mut lister) = Lister::new(self.hash, self.sources, sources)
        {
            let before = fingerprint(&lister.ranges);
            guards.expose(Site::PatternSources, |random| lister.flip(random));
            lister.list(&target, self.depth, transfers);
            digest = lister.digest;
            tables_are_intact = lister.is_intact && fingerprint(&lister.ranges) == before;
        }
        Listing {
            digest,
            tables_are_intact,
        }
    }
}

/// The outlines that one source holds, as a range of their [numbers](outline_number).
#[derive(Hash)]
struct SourceRange {
    first: u64,
    last: u64,
    scope: Scope,
    /// The index of the source.
    source: u16,
}

/// A move into the set and region that is being listed, from a source that may have states for it.
struct Arrival {
    source: u16,
    /// The source's first block for the set and region that the move comes from.
    first_block: usize,
    /// The index of a head of the source that is not after that block's.
    head: usize,
    order_move: OrderMove,
}

struct Lister<'a> {
    hash: &'a PatternHash,
    /// These are in order.
    ranges: Vec<SourceRange>,
    finders: Vec<BlockFinder<'a>>,
    arrivals: Vec<Arrival>,
    /// The sum of the digests of the transfers so far.
    digest: u64,
    /// Whether no finder has met a flipped bit.
    is_intact: bool,
}

impl<'a> Lister<'a> {
    #[inline(always)]
    fn new(
        hash: &'a PatternHash,
        segments: &[Segment],
        sources: &[&'a SparseSegment],
    ) -> Option<Self> {
        let mut ranges = Vec::with_capacity(segments.len());
        let mut finders = Vec::with_capacity(segments.len());
        for (source, (&segment, decoded)) in (0..).zip(segments.iter().zip(sources)) {
            let scope = hash.scope(segment)?;
            let family = scope.family;
            let with_low = |low| Outline {
                high: scope.high,
                low,
                blank: scope.blank.unwrap_or(0),
            };
            ranges.push(SourceRange {
                first: outline_number(hash, &with_low(family.fixed)),
                last: outline_number(hash, &with_low(family.fixed | family.varying)),
                scope,
                source,
            });
            let blocks = family.len() as usize * hash.blocks_per_set;
            finders.push(BlockFinder::new(decoded, blocks, hash.blocks_per_set));
        }
        ranges.sort_unstable_by_key(|range| range.first);
        Some(Self {
            hash,
            ranges,
            finders,
            arrivals: Vec::new(),
            digest: 0,
            is_intact: true,
        })
    }

    /// Lists the transfers into the segment of `scope`, in the order of their targets.
    #[inline(always)]
    fn list(&mut self, scope: &Scope, depth: usize, transfers: &mut Transfers) {
        let hash = self.hash;
        let Scope { high, family, .. } = *scope;
        let mut low = family.first();
        for number in 0..family.len() as usize {
            let set = high.set | low;
            let first_block = number * hash.blocks_per_set;
            match scope.blank {
                Some(blank) if set >> blank & 1 == 0 => {
                    self.add_moves_of_blank(Outline { high, low, blank });
                    self.push_arrivals(first_block, transfers);
                }
                None if hash.may_lie_at(depth, set) => {
                    for region in hash.adjacency.regions(set) {
                        let blank = region.trailing_zeros() as usize;
                        self.add_moves_into(region, Outline { high, low, blank });
                        let offset = hash.region_offset(set, region);
                        self.push_arrivals(first_block + offset, transfers);
                    }
                }
                _ => {}
            }
            low = family.after(low);
        }
    }

    /// Adds the moves of an additive pattern, in each of which one of its tiles enters `region`.
    #[inline(always)]
    fn add_moves_into(&mut self, region: u64, outline: Outline) {
        let adjacency = &self.hash.adjacency;
        for tile in cells_of(adjacency.neighbours_of_any(region) & outline.set()) {
            for blank in cells_of(adjacency.neighbours(tile) & region) {
                self.add_slide(Outline { blank, ..outline }, tile);
            }
        }
    }

    /// Adds the moves of a pattern that is not additive.
    #[inline(always)]
    fn add_moves_of_blank(&mut self, outline: Outline) {
        for path in &self.hash.moves[outline.blank] {
            match path[..] {
                [from] => self.add_slide(outline, from.into()),
                _ => self.add_slides(outline, path),
            }
        }
    }

    /// Adds the move that undoes a single slide from the cell `from`.
    #[inline(always)]
    fn add_slide(&mut self, mut outline: Outline, from: usize) {
        let (target_slot, source_slot) = outline.slide(from, self.hash.cells);
        self.add_arrival(&outline, self.hash.orders.jump(source_slot, target_slot));
    }

    /// Adds the move that undoes the slides along `path`.
    fn add_slides(&mut self, mut outline: Outline, path: &[u8]) {
        // For each slot, the slot that its tile has in the target.
        let mut target_slots: [u8; LOW_TILES] = std::array::from_fn(|slot| slot as u8);
        for &from in path {
            let (before, after) = outline.slide(from.into(), self.hash.cells);
            if before < after {
                target_slots[before..=after].rotate_left(1);
            } else {
                target_slots[after..=before].rotate_right(1);
            }
        }
        self.add_arrival(&outline, self.hash.orders.permutation(&target_slots));
    }

    /// Adds a move from the states that have the given outline, unless there are surely none.
    #[inline(always)]
    fn add_arrival(&mut self, from: &Outline, order_move: OrderMove) {
        let hash = self.hash;
        let number = outline_number(hash, from);
        let index = self.ranges.partition_point(|range| range.last < number);
        let Some(range) = self.ranges.get(index).filter(|it| it.first <= number) else {
            return;
        };
        let Some(finder) = self.finders.get(usize::from(range.source)) else {
            return;
        };
        let first_of_set = range.scope.family.number(from.low) as usize * hash.blocks_per_set;
        let head = finder.first_from(first_of_set, &mut self.is_intact);
        // Finding the region is the slowest step, so it is left out if the set has no states.
        if finder.number(head) >= first_of_set + hash.blocks_per_set {
            return;
        }
        let region = hash.adjacency.region(from.set(), from.blank);
        self.arrivals.push(Arrival {
            source: range.source,
            first_block: first_of_set + hash.region_offset(from.set(), region),
            head,
            order_move,
        });
    }

    /// Turns the arrivals into transfers to the blocks from `first_target` on.
    #[inline(always)]
    fn push_arrivals(&mut self, first_target: usize, transfers: &mut Transfers) {
        for block in 0..self.hash.orders.blocks() {
            for arrival in &self.arrivals {
                let order_move = arrival.order_move;
                let wanted = arrival.first_block + (block ^ usize::from(order_move.changes_block));
                let finder = &self.finders[usize::from(arrival.source)];
                let head = finder.skip_to(arrival.head, wanted);
                if finder.number(head) == wanted {
                    let target = first_target + block;
                    let digest = transfers.push(target, arrival.source, head, order_move.word_move);
                    self.digest = self.digest.wrapping_add(digest);
                }
            }
        }
        self.arrivals.clear();
    }

    /// Flips a bit of a source's range or of its finder, for a test of the guards.
    fn flip(&mut self, random: u64) {
        let at = (random >> 8) as usize % self.ranges.len();
        match random % 3 {
            0 => self.ranges[at].first ^= 1 << (random >> 16 & 7),
            1 => self.ranges[at].source ^= 1,
            _ => self.finders[at].flip(),
        }
    }
}

/// A number for an outline, under which those of one segment follow each other.
#[inline(always)]
fn outline_number(hash: &PatternHash, outline: &Outline) -> u64 {
    let blank = if hash.additive { 0 } else { outline.blank };
    (outline.high.number * hash.cells as u64 + blank as u64) << hash.cells | outline.low
}
