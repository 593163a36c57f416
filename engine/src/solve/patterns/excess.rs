//! One row of a database while it is being built: first distances, and in the end excesses.
//!
//! The search knows a placement's distance when it finds it, and the taxicab sums are much cheaper
//! to compute for a whole row at once. So the search records half of each distance, and the sums
//! are subtracted afterwards. Half a distance is kept modulo 32: four bits lie where the excess
//! will be, and the fifth lies in a bitmap. For example, a distance of 41 is recorded as 20. If the
//! taxicab sum is 35, whose half rounds down to 17, the excess is 3.

use super::order::{MAX_TILES, ORDERS_PER_WORD};
use super::pattern::{CellSet, Pattern, WORD_BYTES, cells_of};

/// A set of the orders that share a word, with a bit for each.
pub(super) type Word = u128;

/// Half of a distance is recorded modulo this.
const MODULUS: u8 = 32;
/// The largest excess that four bits can hold. Only trays of two columns have a larger one. It is
/// then stored as this value or less, which still gives a lower bound.
const MAX_EXCESS: u8 = 15;

/// The taxicab sum of the last five tiles, for each order of a word.
type BitSums = [u8; ORDERS_PER_WORD];

/// The values of all placements on one set of cells.
pub(super) struct Row<'a> {
    set: CellSet,
    /// The row's part of the database. It holds the low four bits of half of each distance.
    bytes: &'a mut [u8],
    /// The fifth bit of half of each distance, by word.
    fifth_bits: &'a mut [Word],
}

impl<'a> Row<'a> {
    /// `bytes` and `fifth_bits` must be all zeros.
    pub fn new(set: CellSet, bytes: &'a mut [u8], fifth_bits: &'a mut [Word]) -> Self {
        Self {
            set,
            bytes,
            fifth_bits,
        }
    }

    /// Records the distance of some orders of one word, which have none yet.
    #[inline]
    pub fn record(&mut self, word: usize, orders: Word, distance: usize) {
        let half = (distance / 2 % usize::from(MODULUS)) as u8;
        let values = &mut self.bytes[word * WORD_BYTES..][..WORD_BYTES];
        set_values(values, orders, half & 0xf);
        if half >= 16 {
            self.fifth_bits[word] |= orders;
        }
    }

    /// Replaces each recorded distance by its excess.
    pub fn subtract_taxicab_sums(self, pattern: &Pattern) {
        let distances = slot_distances(pattern, self.set);
        // The sums of the last five tiles depend only on which slots the first tiles take, and not
        // on their order. Many words share them, so they are kept by that set of slots.
        let mut known_bit_sums: [Option<BitSums>; 1 << MAX_TILES] = [None; 1 << MAX_TILES];

        for (word, values) in self.bytes.chunks_exact_mut(WORD_BYTES).enumerate() {
            let word_slots = &pattern.orders.words.arrangements[word];
            let mut word_sum = 0;
            let mut taken_slots = 0;
            for (tile, &slot) in word_slots.iter().enumerate() {
                word_sum += distances[tile][usize::from(slot)];
                taken_slots |= 1 << slot;
            }
            let bit_sums = known_bit_sums[taken_slots].get_or_insert_with(|| {
                bit_sums(pattern, &distances[word_slots.len()..], taken_slots)
            });
            subtract_from_word(values, self.fifth_bits[word], word_sum, bit_sums);
        }
    }
}

/// By tile and then by slot, how far that slot of `set` is from the tile's home.
fn slot_distances(pattern: &Pattern, set: CellSet) -> Vec<Vec<u8>> {
    let cells: Vec<u8> = cells_of(set).collect();
    let distances_from = |&home: &u8| {
        cells
            .iter()
            .map(|&cell| pattern.cell_distance(cell, home))
            .collect()
    };
    pattern.tiles.iter().map(distances_from).collect()
}

/// The sums of the last tiles, whose [`slot_distances`] are given, when the first tiles lie in the
/// slots whose bits are set in `taken_slots`.
fn bit_sums(pattern: &Pattern, distances: &[Vec<u8>], taken_slots: usize) -> BitSums {
    let free_slots: Vec<usize> = (0..pattern.tiles.len())
        .filter(|slot| (taken_slots >> slot) & 1 == 0)
        .collect();
    let mut sums = [0; ORDERS_PER_WORD];
    for (sum, arrangement) in sums.iter_mut().zip(&pattern.orders.bits.arrangements) {
        for (&free_index, tile_distances) in arrangement.iter().zip(distances) {
            *sum += tile_distances[free_slots[usize::from(free_index)]];
        }
    }
    sums
}

/// Turns the values of one word from halved distances into excesses.
#[inline]
fn subtract_from_word(values: &mut [u8], fifth_bits: Word, word_sum: u8, bit_sums: &BitSums) {
    let excess = |half_distance: u8, bit_sum: u8| {
        let half_sum = (word_sum + bit_sum) / 2;
        (half_distance.wrapping_sub(half_sum) % MODULUS).min(MAX_EXCESS)
    };
    // With the fifth bits laid out like the values, the loop below works on whole bytes, and the
    // compiler can vectorise it.
    let mut fifths = [0; WORD_BYTES];
    set_values(&mut fifths, fifth_bits, 1);
    let (sum_pairs, _) = bit_sums.as_chunks::<2>();
    for ((pair, fifth_pair), sums) in values.iter_mut().zip(fifths).zip(sum_pairs) {
        let low = (*pair & 0xf) | ((fifth_pair & 1) << 4);
        let high = (*pair >> 4) | (fifth_pair & 0x10);
        *pair = excess(low, sums[0]) | (excess(high, sums[1]) << 4);
    }
}

/// Writes `value` into those four-bit values of a word that `orders` names. They must be zero.
fn set_values(values: &mut [u8], orders: Word, value: u8) {
    let (groups, _) = values.as_chunks_mut::<4>();
    for (eight_values, eight_orders) in groups.iter_mut().zip(orders.to_le_bytes()) {
        let new_values = spread_bits(eight_orders) * u32::from(value);
        *eight_values = (u32::from_le_bytes(*eight_values) | new_values).to_le_bytes();
    }
}

/// Moves bit `i` of a byte to bit `4 * i`. For example, `0b1000_0011` becomes `0x1000_0011`.
#[inline]
fn spread_bits(byte: u8) -> u32 {
    let bits = u32::from(byte);
    let fours = (bits | (bits << 12)) & 0x000f_000f;
    let twos = (fours | (fours << 6)) & 0x0303_0303;
    (twos | (twos << 3)) & 0x1111_1111
}
