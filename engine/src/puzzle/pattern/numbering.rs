//! The numbers of a pattern's sets and orders.
//!
//! **Sets** of the same size are numbered as their bit masks ascend. If the cells of a set are
//! `c1 < c2 < ... < ck`, its number is `C(c1, 1) + C(c2, 2) + ... + C(ck, k)`.
//!
//! **Orders** are numbered so that the states of one word of the block engine have consecutive
//! numbers. Each tile in turn gives a digit, which is the number of later tiles that lie on lower
//! cells. Of `k` tiles the first digit has `k` values, the next has `k - 1`, and so on. The last
//! eight tiles, or all if there are fewer, are the *low* tiles. The sum of their digits is even or
//! odd, which is their *sign*. It settles the last two digits, so those are left out:
//!
//! ```text
//! order = the digits of the tiles before the low ones, the sign, the digits of the low tiles
//! ```
//!
//! For example, four tiles on the cells 7, 2, 9 and 5 give the digits 2, 0, 1 and 0. The sign is
//! odd, so the order has the number (1 * 4 + 2) * 3 + 0 = 18. A single tile has only the order 0.

use super::Pattern;

/// The most low tiles that a pattern has.
pub(crate) const LOW_TILES: usize = 8;

const SIZES: usize = Pattern::MAX_CELLS + 1;

/// Pascal's triangle.
pub(crate) static BINOMIALS: [[u64; SIZES]; SIZES] = {
    let mut table = [[0; SIZES]; SIZES];
    let mut cells = 0;
    while cells < SIZES {
        table[cells][0] = 1;
        let mut size = 1;
        while size <= cells {
            table[cells][size] = table[cells - 1][size - 1] + table[cells - 1][size];
            size += 1;
        }
        cells += 1;
    }
    table
};

/// The number of sets of `size` cells among `cells`. Neither may be above [`Pattern::MAX_CELLS`].
#[inline(always)]
pub(crate) fn set_count(cells: usize, size: usize) -> u64 {
    BINOMIALS[cells][size]
}

/// The number of orders of so many tiles.
pub(crate) fn order_count(tiles: usize) -> u64 {
    (1..=tiles as u64).product()
}

/// The set of the listed cells.
#[inline(always)]
pub(crate) fn set_of(cells: &[u8]) -> u64 {
    cells.iter().fold(0, |set, cell| set | 1 << cell)
}

/// The cells of a set, lowest first.
#[inline(always)]
pub(crate) fn cells_of(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}

/// How many cells of `set` are below `cell`.
#[inline(always)]
pub(crate) fn cells_below(set: u64, cell: usize) -> usize {
    (set & ((1 << cell) - 1)).count_ones() as usize
}

/// The number of `set` among the subsets of `within` that have its size.
#[inline(always)]
pub(crate) fn set_number(set: u64, within: u64) -> u64 {
    let mut number = 0;
    for (earlier, cell) in cells_of(set).enumerate() {
        number += set_count(cells_below(within, cell), earlier + 1);
    }
    number
}

/// The inverse of [`set_number`], for a set of `size` cells. There must be such a set.
#[inline(always)]
pub(crate) fn set_at(mut number: u64, mut size: usize, mut within: u64) -> u64 {
    let mut set = 0;
    let mut cells = within.count_ones() as usize;
    while size > 0 && cells > 0 {
        let highest = 1 << within.ilog2();
        within ^= highest;
        cells -= 1;
        let sets_without_it = set_count(cells, size);
        if number >= sets_without_it {
            number -= sets_without_it;
            size -= 1;
            set |= highest;
        }
    }
    set
}

/// The number of the order in which each tile lies on its item of `cells`.
pub(crate) fn order_number(cells: &[u8]) -> u64 {
    let tiles = cells.len();
    let first_low = tiles.saturating_sub(LOW_TILES);
    let digit = |tile: usize| cells_below(set_of(&cells[tile..]), cells[tile].into()) as u64;
    let mut number = 0;
    for tile in 0..tiles - 1 {
        if tile == first_low {
            let sign = (first_low..tiles).map(digit).sum::<u64>() % 2;
            number = number * 2 + sign;
        }
        if tile + 2 < tiles {
            number = number * (tiles - tile) as u64 + digit(tile);
        }
    }
    number
}

/// The cell of each tile, if the tiles lie on `set` in the order that has the given number.
pub(crate) fn order_at(mut number: u64, mut set: u64) -> Vec<u8> {
    let tiles = set.count_ones() as usize;
    let first_low = tiles.saturating_sub(LOW_TILES);
    let mut digits = vec![0; tiles];
    for tile in (0..tiles - 1).rev() {
        if tile + 2 < tiles {
            let radix = (tiles - tile) as u64;
            digits[tile] = number % radix;
            number /= radix;
        }
        if tile == first_low {
            let sum: u64 = digits[first_low..].iter().sum();
            digits[tiles - 2] = (number + sum) % 2;
            number /= 2;
        }
    }
    let mut cells = Vec::with_capacity(tiles);
    for digit in digits {
        let cell = cells_of(set).nth(digit as usize);
        let cell = cell.expect("a digit is below its radix");
        set ^= 1 << cell;
        cells.push(cell as u8);
    }
    cells
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sets_are_numbered_as_their_masks_ascend() {
        let within = 0b1011_0111_0110;
        for size in 0..=8 {
            let is_wanted = |set: &u64| set & !within == 0 && set.count_ones() as usize == size;
            let sets: Vec<u64> = (0..=within).filter(is_wanted).collect();
            assert_eq!(sets.len() as u64, set_count(8, size));
            for (number, set) in (0..).zip(sets) {
                assert_eq!(set_number(set, within), number);
                assert_eq!(set_at(number, size, within), set);
            }
        }
    }

    #[test]
    fn each_order_has_a_number_of_its_own() {
        assert_eq!(order_number(&[7, 2, 9, 5]), 18);
        let mut rng = fastrand::Rng::with_seed(1);
        for tiles in 1..=16 {
            let mut cells: Vec<u8> = (0..36).collect();
            for _ in 0..200 {
                rng.shuffle(&mut cells);
                let cells = &cells[..tiles];
                let number = order_number(cells);
                assert!(number < order_count(tiles));
                assert_eq!(order_at(number, set_of(cells)), cells);
            }
        }
    }
}
