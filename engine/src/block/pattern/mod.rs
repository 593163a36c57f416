//! The addresses of the states of a [pattern space](crate::puzzle::Pattern).
//!
//! The last eight of a pattern's tiles, or all if there are fewer, are its *low* tiles. The cells
//! on which they lie are a *set*, and are numbered in order as *slots*. Any tiles before the low
//! ones are *high* tiles. The parts of an address are:
//!
//! ```text
//! segment group   the cells of the high tiles, and the family of the set
//! segment         the blank's cell, unless the pattern is additive
//! block           the number of the set in its family; the blank's region, if the pattern is
//!                 additive; and the sign of the order of the low tiles
//! word, bit       the order of the low tiles, as in the perfect hash of a whole puzzle
//! ```
//!
//! Take the additive pattern of the tiles a, b and c on 3x3, and slide a down:
//!
//! ```text
//! . a .        . . .        set      {1, 3, 8} -> {3, 4, 8}
//! b . .   ->   b a .        slots    a b c     -> b a c
//! . . c        . . c
//! ```
//!
//! The tile in slot 0 jumps to slot 1, whichever tile that is. So the move takes all orders of one
//! set and region to those of another, by a permutation of the slots. That is what the kernels do
//! to a block. Unlike in a whole puzzle, the blocks of one segment go to several segments, each by
//! a permutation of its own, so [`routes`] lists them one at a time.
//!
//! [`families`] divides the sets among segment groups, and [`orders`] lays the orders out in blocks.
//! [`hash`] puts the parts together, under a [`layout`]. [`outline`] makes a slide, [`neighbours`]
//! finds the sources of a segment, and [`runs`] reads a layer for a database file.

mod families;
mod hash;
mod layout;
mod neighbours;
mod orders;
mod outline;
mod routes;
mod runs;

pub(crate) use hash::PatternHash;
pub(crate) use layout::PatternLayout;
pub(crate) use runs::OrderRun;

use super::address::{Address, Segment, SegmentGroup};
use super::addressing::Addressing;
use super::kernel::{BlockCount, Routes, WORDS};
use super::levels::LevelTables;
use super::memory;
use crate::error::Malformed;
use crate::puzzle::Position;
use crate::puzzle::pattern::numbering::cells_of;
use crate::store::{Key, Tally};
use routes::PatternRoutes;

const NO_STATE: Malformed = Malformed("it has a bit that stands for no state");
const NOT_A_SEGMENT: Malformed = Malformed("its key is no segment");

/// A set in a sparse segment takes about as much memory as this many full words, for its heads and
/// its transfers.
const WORDS_OF_OVERHEAD: usize = 16;
/// A layer of an additive pattern fills at most about this share of a segment's bytes, so it takes
/// this many of its sources to equal one full segment.
const SOURCES_PER_FULL_SEGMENT: usize = 3;
/// A segment of an additive pattern has ten sources or more, each of which counts in full towards
/// the weight of a task.
const ADDITIVE_TASK_SCALE: u64 = 8;

impl Addressing for PatternHash {
    /// This is the source itself, since its blocks take many routes.
    type Route = Segment;

    fn level_tables(&self) -> LevelTables {
        LevelTables::new(0, None)
    }

    fn blocks(&self, _: &LevelTables) -> usize {
        self.layout.family_sets as usize * self.blocks_per_set
    }

    fn memory_per_thread(&self, _: &LevelTables) -> u64 {
        let words = self.layout.family_sets as usize * (self.orders.words() + WORDS_OF_OVERHEAD);
        let mut sources = self.most_sources();
        if self.additive {
            sources /= SOURCES_PER_FULL_SEGMENT;
        }
        memory::least_per_thread(words.div_ceil(WORDS), sources)
    }

    fn most_sources(&self) -> usize {
        let most_moves = self.moves.iter().map(Vec::len).max().unwrap_or(0);
        if self.additive {
            // Most tiles have a neighbour of their own kind, or lie at an edge.
            self.homes.len() * most_moves * 2 / 3
        } else {
            most_moves
        }
    }

    fn task_scale(&self) -> u64 {
        if self.additive {
            ADDITIVE_TASK_SCALE
        } else {
            1
        }
    }

    fn is_bipartite(&self) -> bool {
        self.dark_cells.is_some()
    }

    fn start(&self) -> Address {
        self.address(&self.homes, self.home)
    }

    fn segment(&self, key: Key) -> Option<Segment> {
        Segment::from_key(key).filter(|&segment| self.scope(segment).is_some())
    }

    fn members(&self, group: SegmentGroup, depth: usize) -> impl Iterator<Item = Segment> {
        let scope = self.group_scope(group);
        let members = scope.map_or(0, |(high, family)| self.member_set(high, family));
        cells_of(members)
            .filter(move |blank| self.additive || self.may_lie_at(depth, 1 << blank))
            .map(move |member| Segment::of_member(group, member))
    }

    fn neighbours(&self, segment: Segment) -> impl Iterator<Item = Segment> {
        let neighbours = match self.scope(segment) {
            Some(scope) => self.neighbours_of(&scope),
            None => Vec::new(),
        };
        neighbours.into_iter()
    }

    fn links(&self, target: Segment) -> impl Iterator<Item = (Segment, Segment)> {
        self.neighbours(target).map(|source| (source, source))
    }

    fn routes<'a>(
        &'a self,
        target: Segment,
        depth: usize,
        sources: &'a [Segment],
    ) -> impl Routes + 'a {
        PatternRoutes {
            hash: self,
            target,
            depth,
            sources,
        }
    }

    fn has_image(&self, _: Segment) -> bool {
        false
    }

    fn tally(
        &self,
        segment: Segment,
        states: u64,
        blocks: &[BlockCount],
        tally: &mut Tally,
    ) -> Result<(), Malformed> {
        let scope = self.scope(segment).ok_or(NOT_A_SEGMENT)?;
        if let Some(blank) = scope.blank {
            tally.add(Some(self.blank_in(1 << blank)), states);
            return Ok(());
        }
        for count in blocks {
            let block = self.block_scope(&scope, count.block.into());
            let block = block.ok_or(NO_STATE)?;
            let states = u64::from(count.states);
            tally.add(Some(self.blank_in(block.region)), states);
            let moves = self.adjacency.edges_between(block.set(), block.region);
            tally.moves = tally.moves.wrapping_add(states * moves);
        }
        Ok(())
    }

    fn position(&self, address: Address, _: bool) -> Result<Position, Malformed> {
        self.board_at(address).map(Position::Board).ok_or(NO_STATE)
    }

    fn flip(&mut self, random: u64) {
        self.orders.flip(random);
    }

    fn flip_route(source: &mut Segment, random: u64) {
        let group = SegmentGroup(source.group().0 ^ 1 << (random % 8));
        *source = Segment::of_member(group, source.member());
    }
}
