//! Makes a database's rows out of the layers' entries.
//!
//! The search holds the even and the odd orders of a row apart, 60 to a word. The words of all
//! layers with the same code are ORed together in that form. Each row is then put into
//! lexicographic order once, in which the orders `2n` and `2n + 1` differ only in their last two
//! tiles. So one of them is the `n`th even order, and the other the `n`th odd one.

use super::{Rows, coding_of, row_bytes};
use crate::block::{BITS, BlockEngine, OrderRun, PatternHash};
use crate::puzzle::Pattern;
use crate::puzzle::pattern::numbering::{LOW_TILES, order_at};
use crate::store::Key;
use std::ops::Range;

const SIGNS: usize = 2;

/// Which rows each segment group of a search gives. Together the groups give all rows in order.
#[derive(Hash)]
pub(in crate::table) struct DatabasePlan {
    rows: Rows,
    row_bytes: usize,
    /// The bits of one code.
    planes: usize,
    has_leading_tiles: bool,
    groups: Vec<Group>,
    /// Bit `n`, counting 60 to a word, says whether the order `2n` is odd.
    first_is_odd: Vec<u64>,
}

#[derive(Hash)]
struct Group {
    first_key: Key,
    last_key: Key,
    rows: Range<usize>,
}

impl DatabasePlan {
    pub fn new(pattern: &Pattern, engine: &BlockEngine<PatternHash>) -> Self {
        let rows = Rows::new(pattern);
        let mut groups = Vec::new();
        let mut first_layout = 0;
        for (keys, layouts) in engine.pattern_groups() {
            let end_layout = first_layout + layouts as usize;
            groups.push(Group {
                first_key: keys.start,
                last_key: (keys.end.low() - 1).into(),
                rows: rows.first_row(first_layout)..rows.first_row(end_layout),
            });
            first_layout = end_layout;
        }

        let pairs = rows.orders().div_ceil(2);
        let mut first_is_odd = vec![0; pairs.div_ceil(BITS)];
        for pair in 0..pairs {
            first_is_odd[pair / BITS] |= sign_of_order(2 * pair) << (pair % BITS);
        }
        Self {
            rows,
            row_bytes: row_bytes(pattern),
            planes: coding_of(pattern).bits(),
            has_leading_tiles: pattern.tiles().len() > LOW_TILES,
            groups,
            first_is_odd,
        }
    }

    /// The last key of each segment group. The merge knows a group by that key.
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        self.groups.iter().map(|group| group.last_key)
    }

    /// The group that holds `key`, or the last one if `key` lies beyond them all.
    fn group(&self, key: Key) -> &Group {
        let index = self.groups.partition_point(|group| group.last_key < key);
        &self.groups[index.min(self.groups.len() - 1)]
    }

    /// The first key of the group that holds `key`.
    pub fn first_key(&self, key: Key) -> Key {
        self.group(key).first_key
    }

    /// The size of the rows of the group that holds `key`.
    pub fn group_bytes(&self, key: Key) -> usize {
        self.group(key).rows.len() * self.row_bytes
    }

    /// About the most memory that the rows of one group take while they are being merged.
    pub fn most_group_bytes(pattern: &Pattern, engine: &BlockEngine<PatternHash>) -> usize {
        let layouts = engine.pattern_groups().map(|(_, layouts)| layouts).max();
        // The layouts of some groups have more regions than the average, but none has more than it
        // has free cells.
        let twice_the_average =
            (2 * Rows::count_of(pattern)).div_ceil(Rows::layouts(pattern) as usize);
        let free_cells = pattern.puzzle().cells() - pattern.tiles().len();
        let rows = layouts.unwrap_or(0) as usize * twice_the_average.min(free_cells);
        rows * (2 * SIGNS * size_of::<u64>() + row_bytes(pattern))
    }

    /// The number of groups whose rows lie in the first `bytes` of the payload.
    pub fn groups_within(&self, bytes: u64) -> usize {
        let is_within = |group: &Group| (group.rows.end * self.row_bytes) as u64 <= bytes;
        self.groups.partition_point(is_within)
    }

    pub fn payload_bytes(&self) -> u64 {
        (self.rows.count() * self.row_bytes) as u64
    }

    fn words_per_sign(&self) -> usize {
        self.first_is_odd.len()
    }

    fn words_per_row(&self) -> usize {
        self.planes * SIGNS * self.words_per_sign()
    }

    /// The row that `run` belongs to, and the sign of its orders.
    fn row_and_sign(&self, run: &OrderRun) -> (usize, usize) {
        let blank = run.region.trailing_zeros() as usize;
        if !self.has_leading_tiles {
            let sign = usize::from(run.first_order != 0);
            return (self.rows.row_of_set(run.set, blank).number(), sign);
        }
        let (row, order) = self.rows.locate(&order_at(run.first_order, run.set), blank);
        (row.number(), sign_of_order(order) as usize)
    }
}

/// 1 if the order with this lexicographic number is an odd permutation, and 0 if it is even.
fn sign_of_order(mut number: usize) -> u64 {
    let mut digit_sum = 0;
    for radix in 2..=LOW_TILES {
        digit_sum += number % radix;
        number /= radix;
    }
    digit_sum as u64 % 2
}

/// The rows of one segment group, while the layers are being merged into them.
pub(in crate::table) struct RowMaker<'a> {
    plan: &'a DatabasePlan,
    first_row: usize,
    /// The marks by row, then by bit of the code, and then by sign.
    words: Vec<u64>,
}

impl<'a> RowMaker<'a> {
    pub fn new(plan: &'a DatabasePlan) -> Self {
        Self {
            plan,
            first_row: 0,
            words: Vec::new(),
        }
    }

    /// Begins the group that holds `key`, without any marks.
    pub fn begin(&mut self, key: Key) {
        let rows = &self.plan.group(key).rows;
        self.first_row = rows.start;
        self.words.clear();
        self.words.resize(rows.len() * self.plan.words_per_row(), 0);
    }

    /// Sets one bit of the codes of the states in `run`. A run of another group is left out, which
    /// the count of the marks then shows.
    pub fn add(&mut self, plane: usize, run: &OrderRun) {
        let plan = self.plan;
        let (row, sign) = plan.row_and_sign(run);
        let Some(row) = row.checked_sub(self.first_row) else {
            return;
        };
        let start = row * plan.words_per_row() + (plane * SIGNS + sign) * plan.words_per_sign();
        if let Some(marks) = self.words.get_mut(start..start + plan.words_per_sign()) {
            for (mark, word) in marks.iter_mut().zip(run.words) {
                *mark |= word;
            }
        }
    }

    /// Appends the group's rows as the file holds them.
    pub fn finish(&self, output: &mut Vec<u8>) {
        let plan = self.plan;
        let words = plan.words_per_sign();
        for row in self.words.chunks_exact(plan.words_per_row()) {
            let end = output.len() + plan.row_bytes;
            let (low_plane, high_plane) = row.split_at(SIGNS * words);
            for (word, &first_is_odd) in plan.first_is_odd.iter().enumerate() {
                let in_order = |plane: &[u64]| {
                    let (even, odd) = (plane[word], plane[words + word]);
                    let swapped = (even ^ odd) & first_is_odd;
                    interleave(even ^ swapped, odd ^ swapped)
                };
                let low_bits = in_order(low_plane);
                if high_plane.is_empty() {
                    append_pair_of_words(low_bits, output);
                    continue;
                }
                let high_bits = in_order(high_plane);
                for shift in [0, BITS] {
                    let half = |bits: u128| (bits >> shift) as u64;
                    append_pair_of_words(interleave(half(low_bits), half(high_bits)), output);
                }
            }
            // A row of fewer than five tiles does not fill its words.
            output.truncate(end);
        }
    }
}

/// Appends the 120 low bits of `bits`.
fn append_pair_of_words(bits: u128, output: &mut Vec<u8>) {
    output.extend_from_slice(&bits.to_le_bytes()[..2 * BITS / 8]);
}

/// Takes bits from `first` and `second` in turn, starting with the lowest of `first`.
fn interleave(first: u64, second: u64) -> u128 {
    let half = |shift: u32| spread((first >> shift) as u32) | spread((second >> shift) as u32) << 1;
    u128::from(half(0)) | u128::from(half(u32::BITS)) << u64::BITS
}

/// Moves bit `i` to bit `2 * i`.
fn spread(bits: u32) -> u64 {
    let mut bits = u64::from(bits);
    bits = (bits | bits << 16) & 0x0000_ffff_0000_ffff;
    bits = (bits | bits << 8) & 0x00ff_00ff_00ff_00ff;
    bits = (bits | bits << 4) & 0x0f0f_0f0f_0f0f_0f0f;
    bits = (bits | bits << 2) & 0x3333_3333_3333_3333;
    (bits | bits << 1) & 0x5555_5555_5555_5555
}
