//! Dividing the sets of cells into *families*, each of which is the content of one segment group.
//!
//! The sets of a family agree on all cells from some cell up, and differ in every way below that.
//! To find a set's family, its cells are decided from the highest down, until few enough sets are
//! left that agree with it. With five cells, two tiles and at most three sets in a family:
//!
//! ```text
//! cell   4 3 2 1 0     tiles among the dots     sets
//!        0 0 . . .     2                        3
//!        0 1 . . .     1                        3
//!        1 0 . . .     1                        3
//!        1 1 . . .     0                        1
//! ```
//!
//! So the sets of a family follow each other as their masks ascend. A move among the dots stays in
//! the family, and a move among the other cells takes all its sets to one other family.

use crate::puzzle::pattern::numbering::{set_at, set_count, set_number};

/// The sets that have all cells of `fixed`, and `tiles` of the cells of `varying`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Family {
    pub fixed: u64,
    /// These cells are all below those of `fixed`.
    pub varying: u64,
    pub tiles: usize,
}

/// The sets that have all cells of `sure`, and no others but those of `possible`.
#[derive(Clone, Copy)]
pub(super) struct SetBounds {
    pub sure: u64,
    pub possible: u64,
}

impl Family {
    /// All sets of `tiles` of the `open` cells. This is the family that the others are cut from.
    pub fn all(open: u64, tiles: usize) -> Self {
        Self {
            fixed: 0,
            varying: open,
            tiles,
        }
    }

    /// The number of its sets.
    #[inline(always)]
    pub fn len(self) -> u64 {
        set_count(self.varying.count_ones() as usize, self.tiles)
    }

    /// The set that has the given number in this family.
    #[inline(always)]
    pub fn set(self, number: u64) -> u64 {
        self.fixed | set_at(number, self.tiles, self.varying)
    }

    /// The inverse of [`Family::set`].
    #[inline(always)]
    pub fn number(self, set: u64) -> u64 {
        set_number(set & self.varying, self.varying)
    }

    /// The first of its sets, which names it in a key.
    pub fn first(self) -> u64 {
        self.fixed | lowest_cells(self.varying, self.tiles)
    }

    /// The set after `set`, which must not be the last of this family.
    #[inline(always)]
    pub fn after(self, set: u64) -> u64 {
        let varying = set & self.varying;
        let lowest = varying & varying.wrapping_neg();
        // The carry takes the lowest run of tiles away, and puts one on the cell above the run. The
        // others then go to the lowest cells.
        let carried = (varying | !self.varying).wrapping_add(lowest) & self.varying;
        let others = self.tiles.saturating_sub(carried.count_ones() as usize);
        self.fixed | carried | lowest_cells(self.varying, others)
    }

    /// The part of this family that holds `set`, once it is cut into parts of at most `max_len`.
    pub fn part_with(mut self, set: u64, max_len: u64) -> Self {
        while self.len() > max_len {
            self = self.decide_highest(set >> self.varying.ilog2() & 1 == 1);
        }
        self
    }

    /// Visits each part of at most `max_len` sets that holds a set within `bounds`.
    pub fn for_each_part(self, bounds: SetBounds, max_len: u64, visit: &mut impl FnMut(Self)) {
        let fewest = (bounds.sure & self.varying).count_ones() as usize;
        let most = ((bounds.sure | bounds.possible) & self.varying).count_ones() as usize;
        if !(fewest..=most).contains(&self.tiles) {
            return;
        }
        if self.len() <= max_len {
            return visit(self);
        }
        let highest = 1 << self.varying.ilog2();
        if bounds.sure & highest == 0 {
            self.decide_highest(false)
                .for_each_part(bounds, max_len, visit);
        }
        if (bounds.sure | bounds.possible) & highest != 0 {
            self.decide_highest(true)
                .for_each_part(bounds, max_len, visit);
        }
    }

    /// The sets that have, or that lack, the highest varying cell. There must be two sets or more.
    fn decide_highest(self, has_tile: bool) -> Self {
        let highest = 1 << self.varying.ilog2();
        Self {
            fixed: self.fixed | if has_tile { highest } else { 0 },
            varying: self.varying ^ highest,
            tiles: self.tiles - usize::from(has_tile),
        }
    }
}

/// The lowest `count` cells of `set`.
#[inline(always)]
fn lowest_cells(set: u64, count: usize) -> u64 {
    let mut rest = set;
    for _ in 0..count {
        rest &= rest.wrapping_sub(1);
    }
    set ^ rest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(whole: Family, bounds: SetBounds, max_len: u64) -> Vec<Family> {
        let mut parts = Vec::new();
        whole.for_each_part(bounds, max_len, &mut |part| parts.push(part));
        parts
    }

    #[test]
    fn the_parts_list_every_set_once_and_in_order() {
        let open = 0b1101_1110_1011;
        let any = SetBounds {
            sure: 0,
            possible: open,
        };
        for (tiles, max_len) in [(1, 1), (2, 3), (4, 1), (4, 10), (5, 1000), (9, 2)] {
            let whole = Family::all(open, tiles);
            let mut sets = Vec::new();
            for part in parts(whole, any, max_len) {
                assert!(part.len() <= max_len);
                let mut set = part.first();
                for number in 0..part.len() {
                    assert_eq!((part.set(number), part.number(set)), (set, number));
                    assert_eq!(whole.part_with(set, max_len), part);
                    sets.push(set);
                    set = part.after(set);
                }
            }
            let is_wanted = |set: &u64| set & !open == 0 && set.count_ones() as usize == tiles;
            assert_eq!(sets, (0..=open).filter(is_wanted).collect::<Vec<_>>());
        }
    }

    #[test]
    fn just_the_parts_that_hold_a_set_within_the_bounds_are_visited() {
        let whole = Family::all(0xfff, 5);
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let sure = rng.u64(..0x1000) & rng.u64(..);
            let possible = rng.u64(..0x1000);
            let mut expected = Vec::new();
            for set in (0..whole.len()).map(|number| whole.set(number)) {
                if set & sure == sure && set & !(sure | possible) == 0 {
                    expected.push(whole.part_with(set, 12));
                }
            }
            expected.dedup();
            assert_eq!(parts(whole, SetBounds { sure, possible }, 12), expected);
        }
    }
}
