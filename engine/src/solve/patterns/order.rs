//! Numbers the orders of a pattern's tiles, so that a slide changes the number by two look-ups.
//!
//! The cells that a pattern's tiles lie on are its *slots*, and are numbered in reading order. A
//! slide takes one tile out of its slot and inserts it at another, which is called a *jump*. Here
//! tile C slides up, and so jumps from slot 2 to slot 1:
//!
//! ```text
//! A . B      A C B
//! . C .  ->  . . .      The order A B C becomes A C B.
//! ```
//!
//! A horizontal slide passes no other tile, and leaves the order as it is.
//!
//! Eight tiles have 40,320 orders, and a table of what each jump makes of each order would not
//! stay in the processor's caches. So an order is numbered on two levels. Its *word* gives the
//! slots of all but the last five tiles, in one of 8 * 7 * 6 = 336 ways, and its *bit* gives the
//! order of the last five, in one of 120. The first look-up yields the new word and the jump that
//! remains among the last five tiles. The second applies that jump to the bit.

use crate::puzzle::pattern::numbering::{LOW_TILES, cells_below};
use std::collections::HashMap;
use std::sync::OnceLock;

/// The most tiles whose orders can be numbered.
const MAX_TILES: usize = LOW_TILES;
/// The number of tiles whose order is given by the bit.
const BIT_TILES: usize = 5;
/// The number of orders of [`BIT_TILES`] tiles.
pub(super) const ORDERS_PER_WORD: usize = 120;

/// A tile leaves one slot and is inserted at another. The tiles in between shift by one slot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Jump(u8);

impl Jump {
    const COUNT: usize = MAX_TILES * MAX_TILES;
    /// A jump that changes nothing, as does any from a slot to itself.
    const NONE: Self = Self(0);

    #[inline]
    fn new(from: usize, to: usize) -> Self {
        Self((from * MAX_TILES + to) as u8)
    }

    /// The jump of a tile that slides between two cells, when the tiles lie on the cells of `set`.
    #[inline]
    pub fn of_slide(set: u64, from: u8, to: u8) -> Self {
        let other_tiles = set & !(1 << from);
        let slot = |cell: u8| cells_below(other_tiles, cell.into());
        Self::new(slot(from), slot(to))
    }

    #[inline]
    fn index(self) -> usize {
        self.0.into()
    }
}

/// What a jump makes of one arrangement of a [`Level`].
#[derive(Clone, Copy, Default)]
struct Transition {
    /// The number of the new arrangement.
    to: u16,
    /// The jump as it looks among the tiles of the next level alone.
    remaining: Jump,
}

/// The *arrangements* of one level's tiles, which are the ways to give each of them a slot.
struct Level {
    /// The transitions, by arrangement and then by jump. The arrangements are in lexicographic order.
    transitions: Vec<Transition>,
}

impl Level {
    fn new(slots: usize, tiles: usize) -> Self {
        let arrangements = all_arrangements(slots, tiles);
        let number_of: HashMap<&[u8], u16> =
            arrangements.iter().map(Vec::as_slice).zip(0..).collect();

        let mut transitions = vec![Transition::default(); Jump::COUNT * arrangements.len()];
        for from in 0..slots as u8 {
            for to in 0..slots as u8 {
                let jump = Jump::new(from.into(), to.into());
                for (number, before) in arrangements.iter().enumerate() {
                    let after: Vec<u8> = before
                        .iter()
                        .map(|&slot| slot_after_jump(slot, from, to))
                        .collect();
                    // If the tile that jumps belongs to this level, the others keep their order.
                    let remaining = if before.contains(&from) {
                        Jump::NONE
                    } else {
                        Jump::new(index_among_free(before, from), index_among_free(&after, to))
                    };
                    transitions[number * Jump::COUNT + jump.index()] = Transition {
                        to: number_of[after.as_slice()],
                        remaining,
                    };
                }
            }
        }
        Self { transitions }
    }

    #[inline]
    fn transition(&self, jump: Jump, arrangement: usize) -> Transition {
        self.transitions[arrangement * Jump::COUNT + jump.index()]
    }
}

/// Every way to give each of `tiles` tiles its own slot, in lexicographic order.
fn all_arrangements(slots: usize, tiles: usize) -> Vec<Vec<u8>> {
    let mut arrangements = vec![Vec::new()];
    for _ in 0..tiles {
        let mut with_next_tile = Vec::new();
        for arrangement in &arrangements {
            for slot in 0..slots as u8 {
                if !arrangement.contains(&slot) {
                    let mut longer = arrangement.clone();
                    longer.push(slot);
                    with_next_tile.push(longer);
                }
            }
        }
        arrangements = with_next_tile;
    }
    arrangements
}

/// The new slot of the tile in `slot`, after the tile in `from` has jumped to `to`.
fn slot_after_jump(slot: u8, from: u8, to: u8) -> u8 {
    if slot == from {
        to
    } else if from < slot && slot <= to {
        slot - 1
    } else if to <= slot && slot < from {
        slot + 1
    } else {
        slot
    }
}

/// The index of `slot` among the slots that are not `taken`.
fn index_among_free(taken: &[u8], slot: u8) -> usize {
    let taken_before = taken.iter().filter(|&&other| other < slot).count();
    usize::from(slot) - taken_before
}

/// The two levels that number the orders of a pattern's tiles.
pub(super) struct Orders {
    /// The first tiles, among all slots. With five tiles or fewer there is a single word.
    words: Level,
    /// The last five tiles, among the slots that the first tiles leave free.
    bits: Level,
}

impl Orders {
    /// The tables for so many `tiles`, which are made when they are first needed.
    pub fn of(tiles: usize) -> &'static Self {
        static TABLES: [OnceLock<Orders>; MAX_TILES + 1] = [const { OnceLock::new() }; _];
        TABLES[tiles].get_or_init(|| Self::new(tiles))
    }

    fn new(tiles: usize) -> Self {
        let bit_tiles = tiles.min(BIT_TILES);
        Self {
            words: Level::new(tiles, tiles - bit_tiles),
            bits: Level::new(bit_tiles, bit_tiles),
        }
    }

    /// The word and the bit of the order that has this lexicographic `number`.
    pub fn word_and_bit(number: usize) -> (u16, u8) {
        (
            (number / ORDERS_PER_WORD) as u16,
            (number % ORDERS_PER_WORD) as u8,
        )
    }

    /// The inverse of [`Orders::word_and_bit`].
    #[inline]
    pub fn number(word: u16, bit: u8) -> usize {
        usize::from(word) * ORDERS_PER_WORD + usize::from(bit)
    }

    /// The word and the bit after a jump.
    #[inline]
    pub fn after_jump(&self, word: u16, bit: u8, jump: Jump) -> (u16, u8) {
        let of_word = self.words.transition(jump, word.into());
        let of_bit = self.bits.transition(of_word.remaining, bit.into());
        (of_word.to, of_bit.to as u8)
    }
}
