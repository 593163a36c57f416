//! Counts the boards of the block engine by taxicab sum, without working out each board.
//!
//! The perfect hash splits a board's tiles into three parts, and so splits its taxicab sum. The
//! segment and the block fix the cells of all but the last eight tiles. The word fixes the next
//! three, and the bit the last five. For example, if a block's fixed tiles add up to 17, the three
//! tiles of word 40 add up to 6, and the five tiles of that word's bit 9 add up to 11, then the
//! board at that bit has a sum of 34.
//!
//! The first part is computed once for each block, and the other two are looked up. The sums of a
//! block's words depend only on where the block's first board has its last eight tiles. The sums of
//! a word's bits depend only on where the word's first board has its last five. Many blocks and
//! words agree in that, so each list of sums is computed when it is first needed, and then kept.

use super::distances::CellDistances;
use crate::block::{Address, BITS, Block, BlockEngine, MAX_CELLS, Segment, WORDS, ones};
use crate::error::Malformed;
use crate::store::Entry;
use crate::sweep::Budget;
use std::collections::HashMap;
use std::sync::Mutex;

/// More than any taxicab sum, since no tile is farther from its home than there are cells. It is a
/// power of two so that the inner loop can use a cheap remainder in place of a bounds check.
const SUM_LIMIT: usize = (MAX_CELLS * MAX_CELLS).next_power_of_two();
/// The number of tiles whose cells the word fixes.
const WORD_TILES: usize = 3;
/// The number of tiles whose cells the bit fixes.
const BIT_TILES: usize = 5;
const LAST_TILES: usize = WORD_TILES + BIT_TILES;
/// The lists of word sums may take one part in this many of the memory budget.
const MEMORY_DIVISOR: usize = 8;

/// What one word of a block adds to the sums of its boards.
#[derive(Clone, Copy)]
struct WordSum {
    /// The sum of the three tiles that the word fixes.
    sum: u8,
    /// The index of the word's list in [`BitSumsCache::lists`].
    bit_sums_index: u16,
}

type WordSums = [WordSum; WORDS];
/// The sum of the last five tiles, for each bit of a word.
type BitSums = [u8; u64::BITS as usize];

/// The lists of sums that one thread has computed.
#[derive(Default)]
struct ThreadCache {
    /// The key is the cells of the last eight tiles on a block's first board.
    word_sums: HashMap<[u8; LAST_TILES], Box<WordSums>>,
    bit_sums: BitSumsCache,
}

#[derive(Default)]
struct BitSumsCache {
    /// The key is the cells of the last five tiles on a word's first board. There are 15,504 sets
    /// of five among 20 cells, and the last two tiles can lie either way round, so an index always
    /// fits 16 bits.
    index_of: HashMap<[u8; BIT_TILES], u16>,
    lists: Vec<BitSums>,
}

pub(super) struct BlockCounter {
    engine: BlockEngine,
    distances: CellDistances,
    /// The homes of the last eight tiles, in the order in which the perfect hash takes them.
    last_tiles: [u8; LAST_TILES],
    /// One cache for each thread of the pool.
    caches: Vec<Mutex<ThreadCache>>,
    /// A thread forgets its lists of word sums when it has this many.
    max_word_sum_lists: usize,
}

impl BlockCounter {
    pub fn new(engine: BlockEngine, distances: CellDistances, budget: Budget) -> Self {
        let bytes_per_thread = budget.memory as usize / MEMORY_DIVISOR / budget.threads;
        Self {
            last_tiles: engine.perfect_hash().low_tiles(),
            caches: (0..budget.threads).map(|_| Mutex::default()).collect(),
            max_word_sum_lists: bytes_per_thread / size_of::<WordSums>(),
            engine,
            distances,
        }
    }

    /// Adds the boards of an entry to `histogram`, which is indexed by taxicab sum. This may leave
    /// zeros at its end.
    pub fn count_entry(
        &self,
        entry: &Entry,
        bytes: &[u8],
        histogram: &mut Vec<u64>,
    ) -> Result<(), Malformed> {
        let thread = rayon::current_thread_index().unwrap_or(0);
        let mut cache = self.caches[thread % self.caches.len()]
            .lock()
            .expect("only this thread takes the lock");
        histogram.resize(SUM_LIMIT, 0);
        let histogram = histogram
            .first_chunk_mut()
            .expect("the histogram has just been made that long");
        let mut count = |segment, block_number, block: &Block| {
            self.count_block(segment, block_number, block, &mut cache, histogram);
        };
        self.engine.for_each_block(entry, bytes, &mut count)?;
        Ok(())
    }

    fn count_block(
        &self,
        segment: Segment,
        block_number: usize,
        block: &Block,
        cache: &mut ThreadCache,
        histogram: &mut [u64; SUM_LIMIT],
    ) {
        let perfect_hash = self.engine.perfect_hash();
        let first_address = Address {
            segment,
            block: block_number,
            word: 0,
            bit: 0,
        };
        let first_board = perfect_hash.board_at(first_address);
        let block_sum = self.sum_without_last_tiles(&first_board);
        // A segment with a mirror image stands for the boards of both, which have the same sums.
        let boards_per_bit = if perfect_hash.image(segment).is_some() {
            2
        } else {
            1
        };

        if cache.word_sums.len() >= self.max_word_sum_lists {
            cache.word_sums.clear();
        }
        let word_sums = cache
            .word_sums
            .entry(self.cells_of_last_tiles(&first_board))
            .or_insert_with(|| self.compute_word_sums(first_address, &mut cache.bit_sums));

        for (&word, word_sum) in block.0.iter().zip(word_sums.iter()) {
            let partial_sum = block_sum + usize::from(word_sum.sum);
            let bit_sums = &cache.bit_sums.lists[usize::from(word_sum.bit_sums_index)];
            for bit in ones(word) {
                let sum = partial_sum + usize::from(bit_sums[bit]);
                histogram[sum % SUM_LIMIT] += boards_per_bit;
            }
        }
    }

    /// The sums of the words of the block that starts at `first_address`.
    #[cold]
    fn compute_word_sums(&self, first_address: Address, cache: &mut BitSumsCache) -> Box<WordSums> {
        Box::new(std::array::from_fn(|word| {
            let address = Address {
                word,
                ..first_address
            };
            let board = self.engine.perfect_hash().board_at(address);
            let key = self.cells_of_last_tiles(&board);
            let bit_sums_index = *cache.index_of.entry(key).or_insert_with(|| {
                cache.lists.push(self.compute_bit_sums(address));
                (cache.lists.len() - 1) as u16
            });
            WordSum {
                sum: self.sum_of_tiles(&self.last_tiles[..WORD_TILES], &board),
                bit_sums_index,
            }
        }))
    }

    /// The sums of the bits of the word that starts at `first_address`.
    fn compute_bit_sums(&self, first_address: Address) -> BitSums {
        let mut sums = [0; u64::BITS as usize];
        for (bit, sum) in sums[..BITS].iter_mut().enumerate() {
            let address = Address {
                bit,
                ..first_address
            };
            let board = self.engine.perfect_hash().board_at(address);
            *sum = self.sum_of_tiles(&self.last_tiles[WORD_TILES..], &board);
        }
        sums
    }

    /// The cells of the last `N` tiles. Here and below a board is given as the perfect hash gives
    /// it: `cell_of[home]` is the cell of the tile with that home.
    fn cells_of_last_tiles<const N: usize>(&self, cell_of: &[u8]) -> [u8; N] {
        let homes = &self.last_tiles[LAST_TILES - N..];
        std::array::from_fn(|index| cell_of[usize::from(homes[index])])
    }

    /// The sum of the tiles that the segment and the block fix.
    fn sum_without_last_tiles(&self, cell_of: &[u8]) -> usize {
        let mut whole_sum = 0;
        for (home, &cell) in cell_of.iter().enumerate() {
            whole_sum += self.distances.tile_distance(home, cell.into());
        }
        whole_sum - usize::from(self.sum_of_tiles(&self.last_tiles, cell_of))
    }

    /// The sum of the tiles with these homes. There are at most eight, so it fits a byte.
    fn sum_of_tiles(&self, homes: &[u8], cell_of: &[u8]) -> u8 {
        let mut sum = 0;
        for &home in homes {
            let cell = cell_of[usize::from(home)];
            sum += self.distances.tile_distance(home.into(), cell.into());
        }
        sum as u8
    }
}
