//! Small sets of numbers that are held as bit masks, and the numbering of choices from such a set.
//!
//! A *choice* is a list of distinct members of a set. Its *index* is its position among all choices
//! of the same length in dictionary order. The choices of two members from {1, 4, 6} are (1, 4),
//! (1, 6), (4, 1), (4, 6), (6, 1) and (6, 4), so (4, 6) has the index 3.

use crate::puzzle::pattern::numbering::cells_below;
/// The positions of the set bits of a mask, lowest first.
pub(crate) use crate::puzzle::pattern::numbering::cells_of as ones;

/// The set of the numbers below `len`.
#[inline(always)]
pub(super) fn full_set(len: usize) -> u32 {
    (1 << len) - 1
}

/// How many members of `set` are below `value`.
#[inline(always)]
pub(super) fn count_below(set: u32, value: u8) -> usize {
    cells_below(set.into(), value.into())
}

/// Returns the index of a choice from `free`, and removes the chosen members from `free`.
///
/// Each member gives one digit of the index, which is its position among the members that are still
/// free. The radix of that digit is the number of those members.
#[inline(always)]
pub(super) fn choice_index(free: &mut u32, choice: impl Iterator<Item = u8>) -> usize {
    let mut index = 0;
    for member in choice {
        index = index * free.count_ones() as usize + count_below(*free, member);
        *free &= !(1 << member);
    }
    index
}

/// Returns the choice of `len` members of `free` that has the given index, and removes them from
/// `free`. This is the inverse of [`choice_index`].
pub(super) fn choice_at(free: &mut u32, len: usize, mut index: usize) -> Vec<u8> {
    // The list first receives the digits of the index, from the last to the first.
    let mut choice = vec![0; len];
    for (position, digit) in choice.iter_mut().enumerate().rev() {
        let radix = free.count_ones() as usize - position;
        *digit = (index % radix) as u8;
        index /= radix;
    }
    // Then each digit is replaced by the free member that it selects.
    for item in &mut choice {
        let member = ones(u64::from(*free))
            .nth(usize::from(*item))
            .expect("a digit is below its radix");
        *item = member as u8;
        *free &= !(1 << member);
    }
    choice
}
