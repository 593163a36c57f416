//! Ranks the orders of a pattern's tiles, so that a slide changes the rank by two look-ups.
//!
//! The tiles are listed in reading order. A *word* fixes the slots of all but the last five tiles, and a *bit* of that
//! word the order of those five. A slide makes one tile jump from one slot to another.

use std::collections::HashMap;

/// The most tiles of a pattern.
pub(super) const MAX_TILES: usize = 8;
const BIT_TILES: usize = 5;

/// The tile in one slot jumps to another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Jump(u8);

impl Jump {
    const COUNT: usize = MAX_TILES * MAX_TILES;
    pub const NONE: Self = Self(0);

    fn new(from: usize, to: usize) -> Self {
        if from == to {
            Self::NONE
        } else {
            Self((from * MAX_TILES + to) as u8)
        }
    }

    /// The jump of the tile that slides between two cells, among tiles on the cells of `set`.
    #[inline]
    pub fn of_slide(set: u16, from: u8, to: u8) -> Self {
        let slot = |cell: u8| (set & !(1 << from) & ((1 << cell) - 1)).count_ones() as usize;
        Self::new(slot(from), slot(to))
    }

    /// Every jump, in the order of their indices.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u8).map(Self)
    }

    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// The ways to put some named tiles into slots.
pub(super) struct Level {
    /// The slot of each named tile, in lexicographic order.
    pub placements: Vec<Vec<u8>>,
    /// By jump and placement: the new placement, and the jump that is left among the other tiles.
    steps: Vec<(u16, Jump)>,
}

impl Level {
    fn new(slots: usize, named: usize) -> Self {
        let mut placements = vec![Vec::new()];
        for _ in 0..named {
            let longer = |placement: &Vec<u8>| {
                let free = (0..slots as u8).filter(|slot| !placement.contains(slot));
                free.map(|slot| [placement, &[slot][..]].concat())
                    .collect::<Vec<_>>()
            };
            placements = placements.iter().flat_map(longer).collect();
        }
        let rank: HashMap<&[u8], u16> = placements.iter().map(Vec::as_slice).zip(0..).collect();
        let mut steps = vec![(0, Jump::NONE); Jump::COUNT * placements.len()];
        for (from, to) in
            (0..slots as u8).flat_map(|from| (0..slots as u8).map(move |to| (from, to)))
        {
            let row = Jump::new(from.into(), to.into()).index() * placements.len();
            for (before, step) in placements.iter().zip(&mut steps[row..]) {
                let closed = |slot: u8| slot - u8::from(slot > from);
                let moved = |&slot: &u8| {
                    if slot == from {
                        to
                    } else {
                        closed(slot) + u8::from(closed(slot) >= to)
                    }
                };
                let after: Vec<u8> = before.iter().map(moved).collect();
                let left = Jump::new(among_others(before, from), among_others(&after, to));
                *step = (
                    rank[&after[..]],
                    if before.contains(&from) {
                        Jump::NONE
                    } else {
                        left
                    },
                );
            }
        }
        Self { placements, steps }
    }

    pub fn len(&self) -> usize {
        self.placements.len()
    }

    /// What `jump` makes of each placement.
    #[inline]
    pub fn steps(&self, jump: Jump) -> &[(u16, Jump)] {
        &self.steps[jump.index() * self.len()..][..self.len()]
    }

    fn rank(&self, placement: &[u8]) -> usize {
        self.placements
            .partition_point(|other| other.as_slice() < placement)
    }
}

/// The number of a slot among those that are not `taken`.
fn among_others(taken: &[u8], slot: u8) -> usize {
    usize::from(slot) - taken.iter().filter(|&&other| other < slot).count()
}

/// The two levels for a number of tiles.
pub(super) struct Orders {
    pub words: Level,
    pub bits: Level,
}

impl Orders {
    pub fn new(tiles: usize) -> Self {
        let last = tiles.min(BIT_TILES);
        Self {
            words: Level::new(tiles, tiles - last),
            bits: Level::new(last, last),
        }
    }

    /// The word and bit of an order, given the slot of each tile.
    pub fn rank(&self, slots: &[u8]) -> (u16, u8) {
        let (first, last) = slots.split_at(slots.len().saturating_sub(BIT_TILES));
        let last: Vec<u8> = last
            .iter()
            .map(|&slot| among_others(first, slot) as u8)
            .collect();
        (self.words.rank(first) as u16, self.bits.rank(&last) as u8)
    }

    /// The word and bit after a jump.
    #[inline]
    pub fn step(&self, (word, bit): (u16, u8), jump: Jump) -> (u16, u8) {
        let (word, left) = self.words.steps[jump.index() * self.words.len() + usize::from(word)];
        (
            word,
            self.bits.steps[left.index() * self.bits.len() + usize::from(bit)].0 as u8,
        )
    }
}
