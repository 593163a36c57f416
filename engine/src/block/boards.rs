//! The addressing of states in which all tiles or items are told apart, by the perfect hash.

use super::address::{Address, Segment, SegmentGroup};
use super::addressing::Addressing;
use super::kernel::{BlockCount, Routes};
use super::levels::{LevelTables, SlotMove};
use super::memory;
use super::perfect_hash::PerfectHash;
use crate::error::Malformed;
use crate::puzzle::permutations::inverse;
use crate::puzzle::{Board, Position};
use crate::store::{Key, Tally};

/// What the engine's states stand for, which decides how they are reported.
#[derive(Hash)]
pub(crate) enum StateKind {
    /// Boards of a puzzle. The value is its solved board.
    Tiles(Board),
    /// Arrangements of distinct items, without a blank. The value is the one at depth 0.
    Items(Vec<u8>),
}

/// The boards of one puzzle under one layout.
#[derive(Hash)]
pub(crate) struct Boards {
    pub(super) perfect_hash: PerfectHash,
    pub(super) state_kind: StateKind,
}

impl Boards {
    /// The cell of the blank in the states of `segment`, if they have a blank.
    fn blank_cell(&self, segment: Segment) -> Option<usize> {
        match self.state_kind {
            StateKind::Tiles(_) => Some(self.perfect_hash.blank_cell(segment)),
            StateKind::Items(_) => None,
        }
    }
}

impl Addressing for Boards {
    type Route = SlotMove;

    fn level_tables(&self) -> LevelTables {
        let hash = &self.perfect_hash;
        LevelTables::new(hash.block_tiles(), hash.relabelling())
    }

    fn blocks(&self, tables: &LevelTables) -> usize {
        tables.blocks()
    }

    fn memory_per_thread(&self, tables: &LevelTables) -> u64 {
        let moves = self.most_sources();
        // With a split pair, a job may hold a copy of each source beside the source itself.
        let copies = if self.perfect_hash.has_split_pair() {
            moves
        } else {
            0
        };
        memory::least_per_thread(tables.blocks(), moves)
            + memory::segment_bytes(tables.blocks(), copies)
    }

    fn most_sources(&self) -> usize {
        self.perfect_hash.most_moves()
    }

    fn is_bipartite(&self) -> bool {
        self.perfect_hash.is_bipartite()
    }

    fn start(&self) -> Address {
        // A tile that is left out of the list is at home, so the empty list is the solved board.
        self.perfect_hash.address(&[])
    }

    fn segment(&self, key: Key) -> Option<Segment> {
        self.perfect_hash.segment(key)
    }

    fn members(&self, group: SegmentGroup, depth: usize) -> impl Iterator<Item = Segment> {
        self.perfect_hash.members(group, depth)
    }

    fn neighbours(&self, segment: Segment) -> impl Iterator<Item = Segment> {
        self.perfect_hash.neighbours(segment)
    }

    fn links(&self, target: Segment) -> impl Iterator<Item = (Segment, SlotMove)> {
        let links = self.perfect_hash.links(target);
        links.map(|link| (link.source, link.slot_move))
    }

    fn routes<'a>(&'a self, _: Segment, _: usize, routes: &'a [SlotMove]) -> impl Routes + 'a {
        routes
    }

    fn exchanges_split_pair(&self, slot_move: &SlotMove) -> bool {
        slot_move.mirrored && self.perfect_hash.has_split_pair()
    }

    fn has_image(&self, segment: Segment) -> bool {
        self.perfect_hash.image(segment).is_some()
    }

    fn tally(
        &self,
        segment: Segment,
        states: u64,
        _: &[BlockCount],
        tally: &mut Tally,
    ) -> Result<(), Malformed> {
        tally.add(self.blank_cell(segment), states);
        if let Some(image) = self.perfect_hash.image(segment) {
            tally.add(self.blank_cell(image), states);
        }
        Ok(())
    }

    fn position(&self, address: Address, mirrored: bool) -> Result<Position, Malformed> {
        const MOVED_SPARE: Malformed = Malformed("it holds a state that moves a spare tile");
        let mut cell_of = self.perfect_hash.board_at(address);
        if mirrored {
            cell_of = self.perfect_hash.reflect(&cell_of);
        }
        let home_in_cell = inverse(&cell_of);
        let goal = match &self.state_kind {
            StateKind::Items(start) => {
                let homes = &home_in_cell[..start.len()];
                let items = homes
                    .iter()
                    .map(|&home| start.get(usize::from(home)).copied());
                let items: Option<Vec<u8>> = items.collect();
                return items.map(Position::Arrangement).ok_or(MOVED_SPARE);
            }
            StateKind::Tiles(goal) => goal.tiles(),
        };
        let mut tiles = Vec::with_capacity(goal.len());
        for &home in &home_in_cell[..goal.len()] {
            tiles.push(*goal.get(usize::from(home)).ok_or(MOVED_SPARE)?);
        }
        let board = Board::new(tiles).map_err(|_| MOVED_SPARE)?;
        Ok(Position::Board(board))
    }

    fn flip(&mut self, random: u64) {
        self.perfect_hash.flip(random);
    }

    fn flip_route(slot_move: &mut SlotMove, random: u64) {
        slot_move.to[random as usize % 8] ^= 1;
    }
}
