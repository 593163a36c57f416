//! What a permutation of slots does to the blocks of a segment, the words of a block and the bits of a word.
//!
//! A level fixes the slots of a few tiles. A permutation takes such a placement to another, and leaves a permutation
//! of the remaining slots for the level below.

use super::kernel::{BITS, BitMove, WORDS, WordMove};
use std::collections::HashMap;
use std::sync::OnceLock;

/// The tiles of the word and bit levels, and the last two.
pub(super) const LOW_TILES: usize = 8;
pub(super) const MAX_BLOCK_TILES: usize = 3;
const MAX_SLOTS: usize = LOW_TILES + MAX_BLOCK_TILES;
/// The orders of eight slots, and of five.
const WORD_ORDERS: usize = 40_320;
const BIT_ORDERS: usize = 120;
/// A worker forgets its block tables when it has this many.
const MAX_TABLES: usize = 1024;

/// The positions of the set bits, lowest first.
#[inline(always)]
pub(crate) fn ones(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let at = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        at
    })
}

/// How many members of `set` are below `value`.
#[inline(always)]
pub(super) fn below(set: u32, value: u8) -> usize {
    (set & ((1 << value) - 1)).count_ones() as usize
}

/// The lexicographic rank of a choice of members of `free`, which loses them.
#[inline(always)]
pub(super) fn rank_among(free: &mut u32, chosen: impl Iterator<Item = u8>) -> usize {
    chosen.fold(0, |rank, value| {
        let rank = rank * free.count_ones() as usize + below(*free, value);
        *free &= !(1 << value);
        rank
    })
}

/// The inverse of [`rank_among`], for a choice of `len` members.
pub(super) fn unrank_among(free: &mut u32, len: usize, mut rank: usize) -> Vec<u8> {
    let mut chosen = vec![0; len];
    for (at, digit) in chosen.iter_mut().enumerate().rev() {
        let radix = free.count_ones() as usize - at;
        (*digit, rank) = ((rank % radix) as u8, rank / radix);
    }
    for digit in &mut chosen {
        *digit = ones((*free).into())
            .nth(usize::from(*digit))
            .expect("a digit is below its radix") as u8;
        *free &= !(1 << *digit);
    }
    chosen
}

/// Takes the boards of a stored segment to those of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Shuffle {
    /// Where the tile in each slot goes.
    pub to: [u8; MAX_SLOTS],
    /// Whether each tile also becomes its mirror image.
    pub mirrored: bool,
}

/// Where a shuffle takes one block, and which word move it leaves; move 0 changes nothing.
#[derive(Clone, Copy)]
pub(super) struct Hop {
    pub block: u16,
    pub word_move: u32,
}

struct Level {
    slots: usize,
    /// The slots of the level's tiles, by rank.
    placements: Vec<Vec<u8>>,
    /// `[mirrored][tile]`: the tile whose slot this one takes over.
    relabel: [Vec<u8>; 2],
}

impl Level {
    fn new(slots: usize, tiles: usize, relabel: Option<&Vec<u8>>) -> Self {
        let placement = |rank| unrank_among(&mut ((1 << slots) - 1), tiles, rank);
        let plain: Vec<u8> = (0..tiles as u8).collect();
        let placements = (0..(slots - tiles + 1..=slots).product())
            .map(placement)
            .collect();
        Self {
            slots,
            placements,
            relabel: [plain.clone(), relabel.cloned().unwrap_or(plain)],
        }
    }

    /// The placement that `to` makes of the one ranked `rank`, and the rank of the order left for the other slots.
    #[inline(always)]
    fn step(&self, to: &[u8], mirrored: bool, rank: usize) -> (usize, usize) {
        let (placement, all) = (&self.placements[rank], (1u32 << self.slots) - 1);
        let mut free = all;
        let slots = self.relabel[usize::from(mirrored)]
            .iter()
            .map(|&tile| placement[usize::from(tile)]);
        let placed = rank_among(&mut free, slots.map(|slot| to[usize::from(slot)]));
        let others = placement
            .iter()
            .fold(all, |others, slot| others & !(1 << slot));
        (
            placed,
            rank_among(&mut free, ones(others.into()).map(|slot| to[slot])),
        )
    }

    /// The permutation of this level's slots that has rank `order`.
    fn order(&self, order: usize) -> Vec<u8> {
        unrank_among(&mut ((1 << self.slots) - 1), self.slots, order)
    }
}

/// The tables of one perfect_hash, each built when it is first needed.
pub(super) struct Levels {
    block: Level,
    word: Level,
    /// By the rank of an order of eight slots; mirrored ones follow the plain ones.
    word_moves: Vec<OnceLock<Box<WordMove>>>,
    /// Likewise, for five slots.
    bit_moves: Vec<BitMove>,
}

impl Levels {
    pub fn new(block_tiles: usize, relabelling: Option<[Vec<u8>; 3]>) -> Self {
        let relabel = |level: usize| relabelling.as_ref().map(|relabelling| &relabelling[level]);
        let kinds = if relabelling.is_some() { 2 } else { 1 };
        let bit = Level::new(5, 3, relabel(2));
        let bit_move = |id: usize| {
            let to = bit.order(id % BIT_ORDERS);
            BitMove::new(std::array::from_fn::<_, BITS, _>(|rank| {
                bit.step(&to, id >= BIT_ORDERS, rank).0 as u8
            }))
        };
        Self {
            block: Level::new(LOW_TILES + block_tiles, block_tiles, relabel(0)),
            word: Level::new(LOW_TILES, 3, relabel(1)),
            word_moves: std::iter::repeat_with(OnceLock::new)
                .take(kinds * WORD_ORDERS)
                .collect(),
            bit_moves: (0..kinds * BIT_ORDERS).map(bit_move).collect(),
        }
    }

    /// The blocks of a segment.
    pub fn blocks(&self) -> usize {
        self.block.placements.len()
    }

    #[inline(always)]
    pub fn hop(&self, shuffle: &Shuffle, block: usize) -> Hop {
        let (block, order) = self.block.step(&shuffle.to, shuffle.mirrored, block);
        Hop {
            block: block as u16,
            word_move: (order + usize::from(shuffle.mirrored) * WORD_ORDERS) as u32,
        }
    }

    #[inline(always)]
    pub fn word_move(&self, id: u32) -> &WordMove {
        self.word_moves[id as usize].get_or_init(|| self.build_word_move(id as usize))
    }

    #[cold]
    fn build_word_move(&self, id: usize) -> Box<WordMove> {
        let (to, mirrored) = (self.word.order(id % WORD_ORDERS), id >= WORD_ORDERS);
        let step = |rank| {
            let (word, order) = self.word.step(&to, mirrored, rank);
            (word, order + usize::from(mirrored) * BIT_ORDERS)
        };
        Box::new(WordMove::new(std::array::from_fn::<_, WORDS, _>(step)))
    }

    pub fn bit_moves(&self) -> &[BitMove] {
        &self.bit_moves
    }
}

/// One worker's tables of hops, by block.
#[derive(Default)]
pub(super) struct HopTables(HashMap<Shuffle, Vec<Hop>>);

impl HopTables {
    /// `None` for a mirrored shuffle: there are so many, each so rare, that a table would not repay its making.
    #[inline(always)]
    pub fn get(&mut self, levels: &Levels, shuffle: &Shuffle) -> Option<&[Hop]> {
        if self.0.len() >= MAX_TABLES {
            self.0.clear();
        }
        let table = || {
            (0..levels.blocks())
                .map(|block| levels.hop(shuffle, block))
                .collect()
        };
        (!shuffle.mirrored).then(|| self.0.entry(*shuffle).or_insert_with(table).as_slice())
    }
}
