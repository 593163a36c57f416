//! Tables of what a move does to the blocks of a segment, the words of a block and the bits of a
//! word.
//!
//! A move permutes the slots of all boards of a segment in the same way. A *placement* of a level
//! says in which slots its tiles lie, so a block is a placement of the block level, a word is one
//! of the word level, and a bit is one of the bit level. A permutation of the slots takes a
//! placement to another, and leaves a permutation of the remaining slots for the level below:
//!
//! ```text
//! (slot move, block) -> (new block, word move)     a word move permutes 8 slots
//! (word move, word)  -> (new word,  bit move)      a bit move permutes 5 slots
//! (bit move,  bit)   -> new bit
//! ```
//!
//! Word moves and bit moves are known by an *id*, which is the index of their permutation in
//! dictionary order. Id 0 therefore changes nothing. With a mirror there is a second series of ids
//! after the first, for moves that also replace each tile by its mirror image.

use super::bit_sets::{choice_at, choice_index, full_set, ones};
use super::kernel::{BitMove, WordMove, WordTarget};
use crate::guard::{Checked, Guards, Site};
use std::sync::OnceLock;

pub(super) const MAX_BLOCK_TILES: usize = 3;
pub(super) const WORD_TILES: usize = 3;
pub(super) const BIT_TILES: usize = 3;
/// The tiles below the bit level, whose order follows from the board's sign.
pub(super) const LAST_TILES: usize = 2;
/// The tiles in which the boards of one block differ.
pub(super) const LOW_TILES: usize = WORD_TILES + BIT_TILES + LAST_TILES;
const MAX_SLOTS: usize = MAX_BLOCK_TILES + LOW_TILES;

/// The number of permutations of the word level's eight slots.
const WORD_PERMUTATIONS: usize = 40_320;
/// The number of permutations of the bit level's five slots.
const BIT_PERMUTATIONS: usize = 120;

/// What a move does to the boards of a stored segment, apart from changing their segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SlotMove {
    /// The slot to which the tile in each slot goes.
    pub to: [u8; MAX_SLOTS],
    /// Whether each tile is also replaced by its mirror image.
    pub mirrored: bool,
}

/// Where a slot move takes one block, and the id of the word move to apply on the way.
#[derive(Clone, Copy)]
pub(super) struct BlockTarget {
    pub block: u16,
    pub word_move: u32,
}

/// For each tile of a level, the position of its mirror image among the tiles of that level.
pub(super) struct Relabelling {
    pub block: Vec<u8>,
    pub word: Vec<u8>,
    pub bit: Vec<u8>,
}

/// The placements of one level's tiles in its slots.
#[derive(Hash)]
struct Level {
    slots: usize,
    /// The slots of the level's tiles, by the index of the placement.
    placements: Vec<Vec<u8>>,
    /// For each tile, the tile whose slot it takes in a move without the mirror, which is itself.
    same_tiles: Vec<u8>,
    /// For each tile, the tile whose slot it takes in a mirrored move.
    image_tiles: Vec<u8>,
}

/// What a permutation of a level's slots makes of one placement.
struct Moved {
    /// The index of the new placement.
    placement: usize,
    /// The index of the permutation that is left for the other slots.
    rest: usize,
}

impl Level {
    fn new(slots: usize, tiles: usize, image_tiles: Option<&Vec<u8>>) -> Self {
        let count: usize = (slots - tiles + 1..=slots).product();
        let placements = (0..count)
            .map(|index| choice_at(&mut full_set(slots), tiles, index))
            .collect();
        let same_tiles: Vec<u8> = (0..tiles as u8).collect();
        Self {
            slots,
            placements,
            image_tiles: image_tiles.unwrap_or(&same_tiles).clone(),
            same_tiles,
        }
    }

    /// Applies the permutation `to` of the slots to the placement with the given index.
    #[inline(always)]
    fn apply(&self, to: &[u8], mirrored: bool, index: usize) -> Moved {
        let old_slots = &self.placements[index];
        let tiles = if mirrored {
            &self.image_tiles
        } else {
            &self.same_tiles
        };
        let mut free = full_set(self.slots);
        let new_slot = |&tile: &u8| to[usize::from(old_slots[usize::from(tile)])];
        let placement = choice_index(&mut free, tiles.iter().map(new_slot));

        let mut other_slots = full_set(self.slots);
        for slot in old_slots {
            other_slots &= !(1 << slot);
        }
        let rest = choice_index(&mut free, ones(other_slots.into()).map(|slot| to[slot]));
        Moved { placement, rest }
    }

    /// The permutation of this level's slots that has the given index.
    fn permutation(&self, index: usize) -> Vec<u8> {
        choice_at(&mut full_set(self.slots), self.slots, index)
    }
}

/// The tables for one perfect hash, which all workers share.
pub(crate) struct LevelTables {
    block_level: Checked<Level>,
    word_level: Checked<Level>,
    /// The word moves by id. A search uses few of them, so each is built when it is first needed.
    word_moves: Vec<OnceLock<Box<Checked<BuiltWordMove>>>>,
    /// The bit moves by id.
    bit_moves: Checked<Vec<BitMove>>,
}

/// A word move that knows its id, so that a flipped pointer cannot pass it off as another.
#[derive(Hash)]
struct BuiltWordMove {
    word_move: WordMove,
    id: usize,
}

impl LevelTables {
    /// `relabelling` is `None` if the layout has no mirror.
    pub(super) fn new(block_tiles: usize, relabelling: Option<Relabelling>) -> Self {
        let images = relabelling.as_ref();
        let block_slots = block_tiles + LOW_TILES;
        let block_level = Level::new(block_slots, block_tiles, images.map(|it| &it.block));
        let word_level = Level::new(LOW_TILES, WORD_TILES, images.map(|it| &it.word));
        let bit_level = Level::new(BIT_TILES + LAST_TILES, BIT_TILES, images.map(|it| &it.bit));

        let series = if relabelling.is_some() { 2 } else { 1 };
        let word_moves = (0..series * WORD_PERMUTATIONS).map(|_| OnceLock::new());
        let bit_moves = (0..series * BIT_PERMUTATIONS).map(|id| build_bit_move(&bit_level, id));
        Self {
            block_level: Checked::new(block_level),
            word_level: Checked::new(word_level),
            word_moves: word_moves.collect(),
            bit_moves: Checked::new(bit_moves.collect()),
        }
    }

    /// The number of blocks in a segment.
    pub fn blocks(&self) -> usize {
        self.block_level.placements.len()
    }

    /// Computes where `slot_move` takes a block. Each worker keeps tables of the results.
    #[inline(always)]
    pub(super) fn block_target(&self, slot_move: &SlotMove, block: usize) -> BlockTarget {
        let mirrored = slot_move.mirrored;
        let moved = self.block_level.apply(&slot_move.to, mirrored, block);
        BlockTarget {
            block: moved.placement as u16,
            word_move: (moved.rest + usize::from(mirrored) * WORD_PERMUTATIONS) as u32,
        }
    }

    /// The word move with the given id, if there is such an id.
    #[inline(always)]
    pub fn word_move(&self, id: u32, guards: Guards) -> Option<&WordMove> {
        let id = id as usize;
        let built = self
            .word_moves
            .get(id)?
            .get_or_init(|| self.build_word_move(id, guards));
        Some(&built.word_move)
    }

    pub fn bit_moves(&self) -> &[BitMove] {
        &self.bit_moves
    }

    /// Whether no bit has flipped in any of the tables.
    pub fn is_intact(&self) -> bool {
        let word_moves_are_intact = self.word_moves.iter().enumerate().all(|(id, slot)| {
            slot.get()
                .is_none_or(|built| built.id == id && built.is_intact())
        });
        word_moves_are_intact
            && self.block_level.is_intact()
            && self.word_level.is_intact()
            && self.bit_moves.is_intact()
            && self.bit_moves.iter().all(BitMove::byte_images_are_intact)
    }

    /// Lets a test flip a bit of the tables that are made at once.
    pub fn expose(&mut self, guards: Guards) {
        guards.expose(Site::Levels, |random| {
            let level = self.word_level.unguarded();
            let at = (random >> 8) as usize % level.placements.len();
            level.placements[at][0] ^= 1;
        });
        guards.expose(Site::BitMove, |random| {
            self.bit_moves.unguarded()[0].flip(random)
        });
    }

    #[cold]
    fn build_word_move(&self, id: usize, guards: Guards) -> Box<Checked<BuiltWordMove>> {
        let to = self.word_level.permutation(id % WORD_PERMUTATIONS);
        let mirrored = id >= WORD_PERMUTATIONS;
        let targets = std::array::from_fn(|word| {
            let moved = self.word_level.apply(&to, mirrored, word);
            WordTarget {
                word: moved.placement,
                bit_move: moved.rest + usize::from(mirrored) * BIT_PERMUTATIONS,
            }
        });
        let word_move = WordMove::new(targets);
        let mut built = Box::new(Checked::new(BuiltWordMove { word_move, id }));
        guards.expose(Site::WordMove, |random| {
            built.unguarded().word_move.flip(random)
        });
        built
    }
}

fn build_bit_move(bit_level: &Level, id: usize) -> BitMove {
    let to = bit_level.permutation(id % BIT_PERMUTATIONS);
    let mirrored = id >= BIT_PERMUTATIONS;
    let targets = std::array::from_fn(|bit| bit_level.apply(&to, mirrored, bit).placement as u8);
    BitMove::new(targets)
}
