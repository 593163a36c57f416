//! Counts the block engine's layers by taxicab sum, without unranking each board.
//!
//! A board's sum has three parts: one for the tiles that its block fixes, one for those that its word fixes, and one
//! for the last five. The second depends only on where the block's first board has its last eight tiles, and the
//! third on where the word's first board has its last five, so both are tabled when first met.

use super::steps::Steps;
use crate::block::{Address, BITS, Block, BlockEngine, MAX_CELLS, Segment, WORDS, ones};
use crate::error::Malformed;
use crate::store::Entry;
use crate::sweep::Budget;
use std::collections::HashMap;
use std::sync::Mutex;

/// No tile is farther from its home than there are cells.
const SUMS: usize = (MAX_CELLS * MAX_CELLS).next_power_of_two();
const BIT_TILES: usize = 5;
const WORD_TILES: usize = 3 + BIT_TILES;

/// For each word of a block, the sum of the tiles that it fixes and the number of its [`BitSums`].
type WordSums = [(u8, u16); WORDS];
/// For each bit of a word, the sum of the last five tiles.
type BitSums = [u8; u64::BITS as usize];

/// The tables of one thread, by the cells of the last tiles on a first board.
#[derive(Default)]
struct Tables {
    words: HashMap<[u8; WORD_TILES], Box<WordSums>>,
    bit_numbers: HashMap<[u8; BIT_TILES], u16>,
    bits: Vec<BitSums>,
}

pub(super) struct Wordwise {
    engine: BlockEngine,
    steps: Steps,
    /// The homes of the last eight tiles, in the perfect_hash's order.
    last_tiles: [u8; WORD_TILES],
    /// One for each thread of the pool.
    tables: Vec<Mutex<Tables>>,
    /// A thread forgets its word tables when it has this many.
    max_word_tables: usize,
}

impl Wordwise {
    pub fn new(engine: BlockEngine, steps: Steps, budget: Budget) -> Self {
        Self {
            last_tiles: engine.perfect_hash().low_tiles(),
            tables: std::iter::repeat_with(Mutex::default)
                .take(budget.threads)
                .collect(),
            max_word_tables: budget.memory as usize / (8 * budget.threads * size_of::<WordSums>()),
            engine,
            steps,
        }
    }

    /// Adds the boards of an entry to `row`, by their sum.
    pub fn count(&self, entry: &Entry, bytes: &[u8], row: &mut Vec<u64>) -> Result<(), Malformed> {
        let own = &self.tables[rayon::current_thread_index().unwrap_or(0) % self.tables.len()];
        let mut tables = own.lock().expect("only this thread takes the lock");
        row.resize(SUMS, 0);
        let counts = row
            .first_chunk_mut()
            .expect("the row has just been made that long");
        let mut count = |segment, number, block: &Block| {
            self.block(segment, number, block, &mut tables, counts)
        };
        self.engine
            .for_each_block(entry, bytes, &mut count)
            .map(drop)
    }

    fn block(
        &self,
        segment: Segment,
        number: usize,
        block: &Block,
        tables: &mut Tables,
        counts: &mut [u64; SUMS],
    ) {
        let (perfect_hash, first) = (
            self.engine.perfect_hash(),
            Address {
                segment,
                block: number,
                word: 0,
                bit: 0,
            },
        );
        let cell_of = perfect_hash.board_at(first);
        let all: usize = cell_of
            .iter()
            .enumerate()
            .map(|(home, &cell)| self.steps.tile(home, cell.into()))
            .sum();
        let fixed = all - usize::from(self.sum(&self.last_tiles, &cell_of));
        // A board's mirror image has the same sum.
        let weight = 1 + u64::from(perfect_hash.image(segment).is_some());
        let Tables {
            words,
            bit_numbers,
            bits,
        } = tables;
        if words.len() >= self.max_word_tables {
            words.clear();
        }
        let words = words
            .entry(self.last_cells(&cell_of))
            .or_insert_with(|| self.word_sums(first, bit_numbers, bits));
        for (&word, &(sum, bit_number)) in block.0.iter().zip(&**words) {
            let (sum, bits) = (fixed + usize::from(sum), &bits[usize::from(bit_number)]);
            ones(word).for_each(|bit| counts[(sum + usize::from(bits[bit])) % SUMS] += weight);
        }
    }

    #[cold]
    fn word_sums(
        &self,
        first: Address,
        bit_numbers: &mut HashMap<[u8; BIT_TILES], u16>,
        bits: &mut Vec<BitSums>,
    ) -> Box<WordSums> {
        let (word_tiles, bit_tiles) = self.last_tiles.split_at(WORD_TILES - BIT_TILES);
        let board = |word, bit| {
            self.engine
                .perfect_hash()
                .board_at(Address { word, bit, ..first })
        };
        Box::new(std::array::from_fn(|word| {
            let cell_of = board(word, 0);
            // Five of 20 cells, with the last two either way round, are fewer than 2^16.
            let number = bit_numbers
                .entry(self.last_cells(&cell_of))
                .or_insert_with(|| {
                    bits.push(std::array::from_fn(|bit| {
                        self.sum(bit_tiles, &board(word, bit % BITS))
                    }));
                    (bits.len() - 1) as u16
                });
            (self.sum(word_tiles, &cell_of), *number)
        }))
    }

    fn last_cells<const N: usize>(&self, cell_of: &[u8]) -> [u8; N] {
        std::array::from_fn(|at| cell_of[usize::from(self.last_tiles[WORD_TILES - N + at])])
    }

    /// The sum of up to eight tiles.
    fn sum(&self, homes: &[u8], cell_of: &[u8]) -> u8 {
        homes
            .iter()
            .map(|&home| {
                self.steps
                    .tile(home.into(), cell_of[usize::from(home)].into()) as u8
            })
            .sum()
    }
}
