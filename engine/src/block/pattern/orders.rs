//! Where the orders of a pattern's low tiles lie in blocks, and what a move does to them.
//!
//! A block holds the 20,160 orders of eight tiles that have one sign, so eight low tiles take two
//! blocks. Fewer tiles are filled up to eight with *spare* tiles, which come first and lie in the
//! lowest slots. Their digits are then zero, so the orders of the real tiles fill the first words
//! of the block without a gap.
//!
//! With two spare tiles or more, one block is enough for both signs, which halves the blocks that
//! must be moved. An odd order is made even by swapping the first two spare tiles. The first digit
//! is then 1, so those orders begin at word 42.

use crate::block::bit_sets::{choice_index, full_set};
use crate::block::kernel::{BITS, Block, WORDS};
use crate::block::levels::LOW_TILES;
use crate::puzzle::pattern::numbering::order_count;
use crate::puzzle::permutations::is_odd;

/// The first word of the orders in which the first two spare tiles are swapped.
const FIRST_SWAPPED_WORD: usize = WORDS / LOW_TILES;

/// What a move does to the orders of the low tiles.
#[derive(Clone, Copy, Default, Hash)]
pub(super) struct OrderMove {
    /// The id of the word move.
    pub word_move: u32,
    /// Whether the orders go to the other of their two blocks.
    pub changes_block: bool,
}

/// The place of an order among the blocks of one set and region.
pub(super) struct Place {
    pub block: usize,
    pub word: usize,
    pub bit: usize,
}

/// The orders of some number of low tiles.
#[derive(Hash)]
pub(super) struct Orders {
    tiles: usize,
    /// The number of orders of each sign.
    per_sign: usize,
    /// The move in which one tile jumps from one slot to another, by those two slots.
    jumps: [[OrderMove; LOW_TILES]; LOW_TILES],
}

impl Orders {
    pub fn new(tiles: usize) -> Self {
        let mut orders = Self {
            tiles,
            per_sign: order_count(tiles).div_ceil(2) as usize,
            jumps: Default::default(),
        };
        for from in 0..tiles {
            for to in 0..tiles {
                let mut new_slots: Vec<u8> = (0..tiles as u8).collect();
                let jumper = new_slots.remove(to);
                new_slots.insert(from, jumper);
                orders.jumps[from][to] = orders.permutation(&new_slots);
            }
        }
        orders
    }

    /// The number of blocks that the orders take, which is 1 or 2.
    #[inline(always)]
    pub fn blocks(&self) -> usize {
        if self.tiles + 2 <= LOW_TILES { 1 } else { 2 }
    }

    /// The number of words that the orders take.
    pub fn words(&self) -> usize {
        2 * self.per_sign.div_ceil(BITS)
    }

    /// The move in which the tile in the slot `from` goes to the slot `to`, and those in between
    /// close up.
    #[inline(always)]
    pub fn jump(&self, from: usize, to: usize) -> OrderMove {
        self.jumps[from % LOW_TILES][to % LOW_TILES]
    }

    /// The move that takes the tile in each slot to that slot's item of `new_slots`.
    pub fn permutation(&self, new_slots: &[u8]) -> OrderMove {
        let spares = LOW_TILES - self.tiles;
        let mut to: [u8; LOW_TILES] = std::array::from_fn(|slot| slot as u8);
        for (slot, new_slot) in to[spares..].iter_mut().zip(new_slots) {
            *slot = new_slot + spares as u8;
        }
        if self.blocks() == 1 && is_odd(&to) {
            to.swap(0, 1);
        }
        OrderMove {
            word_move: choice_index(&mut full_set(LOW_TILES), to.into_iter()) as u32,
            changes_block: is_odd(&to),
        }
    }

    /// The place of the order that has the given number.
    pub fn place(&self, order: u64) -> Place {
        let index = order as usize % self.per_sign;
        let (block, first_word) = self.start_of(order as usize / self.per_sign);
        Place {
            block,
            word: first_word + index / BITS,
            bit: index % BITS,
        }
    }

    /// The inverse of [`Orders::place`]. It is `None` if no order has that place.
    pub fn order_at(&self, place: Place) -> Option<u64> {
        for sign in self.signs() {
            let (block, first_word) = self.start_of(sign);
            if block == place.block && place.word >= first_word {
                let index = (place.word - first_word) * BITS + place.bit;
                if index < self.per_sign {
                    return Some((sign * self.per_sign + index) as u64);
                }
            }
        }
        None
    }

    /// The orders in a bitmap, which is the given one of their blocks. For each sign there, it gives
    /// the number of the first order and the words of that sign.
    pub fn runs<'a>(
        &self,
        block: usize,
        bitmap: &'a Block,
    ) -> impl Iterator<Item = (u64, &'a [u64])> {
        self.signs().filter_map(move |sign| {
            let (its_block, first_word) = self.start_of(sign);
            let words = &bitmap.0[first_word..][..self.per_sign.div_ceil(BITS)];
            (its_block == block).then_some(((sign * self.per_sign) as u64, words))
        })
    }

    /// Flips a bit of a move, for a test of the guards.
    pub fn flip(&mut self, random: u64) {
        let slot = |random: u64| random as usize % self.tiles;
        self.jumps[slot(random >> 8)][slot(random >> 16)].word_move ^= 1;
    }

    /// The signs that orders can have, as 0 and 1. A single tile has no odd order.
    fn signs(&self) -> std::ops::Range<usize> {
        0..self.tiles.min(2)
    }

    /// The block and the word at which the orders of a sign begin.
    fn start_of(&self, sign: usize) -> (usize, usize) {
        if self.blocks() == 1 {
            (0, sign * FIRST_SWAPPED_WORD)
        } else {
            (sign, 0)
        }
    }
}
