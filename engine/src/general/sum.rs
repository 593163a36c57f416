//! The number and the sum of some ranks, by which a job follows them from one buffer to the next.
//!
//! Sorting ranks, or moving them between a list and a bitmap, changes neither. But a bit that flips
//! in a list changes the sum, and one that flips in a bitmap changes the number.

use super::{Rank, wrapping_add};
use std::hint::select_unpredictable;
use std::ops::{AddAssign, SubAssign};

/// Both fields wrap on overflow. A rank that is there twice counts twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sum<R> {
    pub count: u64,
    pub total: R,
}

impl<R: Rank> Sum<R> {
    /// The sum of no ranks.
    pub fn zero() -> Self {
        Self {
            count: 0,
            total: R::small(0),
        }
    }

    /// The sum of `ranks` as they are in memory at this moment.
    pub fn of(ranks: &[R]) -> Self {
        // Without this the compiler might answer from values that it has seen before.
        let ranks = std::hint::black_box(ranks);
        Self {
            count: ranks.len() as u64,
            total: ranks.iter().copied().fold(R::small(0), wrapping_add),
        }
    }

    /// Adds one rank.
    #[inline(always)]
    pub fn push(&mut self, rank: R) {
        self.push_if(true, rank);
    }

    /// Adds one rank if `condition` holds, without a branch.
    #[inline(always)]
    pub fn push_if(&mut self, condition: bool, rank: R) {
        self.count = self.count.wrapping_add(condition.into());
        let term = select_unpredictable(condition, rank, R::small(0));
        self.total = wrapping_add(self.total, term);
    }
}

impl<R: Rank> AddAssign for Sum<R> {
    fn add_assign(&mut self, other: Self) {
        self.count = self.count.wrapping_add(other.count);
        self.total = wrapping_add(self.total, other.total);
    }
}

impl<R: Rank> SubAssign for Sum<R> {
    fn sub_assign(&mut self, other: Self) {
        self.count = self.count.wrapping_sub(other.count);
        self.total = self.total.minus(other.total);
    }
}

/// Flips one bit of `ranks`, which `random` chooses. This is for tests, through
/// [`Guards::expose`](crate::guard::Guards::expose).
pub(super) fn flip_bit<R: Rank>(ranks: &mut [R], random: u64) {
    let Some(at) = ((random >> 16) as usize).checked_rem(ranks.len()) else {
        return;
    };
    // Every other flip is in the lowest byte, where it is likeliest to give another valid rank.
    let byte = if random & 8 == 0 {
        0
    } else {
        usize::from((random >> 8) as u8) % R::BYTES
    };
    let mut bytes = vec![0; R::BYTES];
    ranks[at].put(&mut bytes);
    bytes[byte] ^= 1 << (random % 8);
    ranks[at] = R::get(&bytes);
}
