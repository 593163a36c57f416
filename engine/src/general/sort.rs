//! Sorts wide ranks faster than the standard library does.
//!
//! The children of neighbouring states come in *clusters*, within which they differ only in their
//! low bits. A hash table counts the ranks of each cluster, and a second pass puts their low bits
//! in the cluster's place. Those two passes do the work of many comparisons, and what is left to
//! sort are short lists of `u64`, which the processor compares and moves in half the instructions.

use super::{Rank, wrapping_add};

/// The ranks of a cluster differ only in these bits. With more, a few clusters hold most ranks of a
/// 5x5 tray. With fewer, the table does not stay in the processor's cache.
const LOW_MASK: u64 = (1 << 56) - 1;
/// The table has one or two slots for this many ranks. A small table is faster, so a larger one is
/// tried only once that is half full.
const RANKS_PER_SLOT: [usize; 2] = [128, 32];
/// Any odd number would do. This is 2^64 divided by the golden ratio.
const HASH_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// Sorts `ranks`. `low_bits` is scratch space, which grows to half their size. It is the caller's,
/// because fresh memory costs about as much as a pass over it.
pub(super) fn sort<R: Rank>(ranks: &mut [R], low_bits: &mut Vec<u64>) {
    if R::BYTES > size_of::<u64>() {
        for ranks_per_slot in RANKS_PER_SLOT {
            if try_sort_by_clusters(ranks, ranks.len() / ranks_per_slot, low_bits) {
                return;
            }
        }
    }
    ranks.sort_unstable();
}

/// Returns `false` if the clusters would fill over half of a table of about `slots` slots.
fn try_sort_by_clusters<R: Rank>(ranks: &mut [R], slots: usize, low_bits: &mut Vec<u64>) -> bool {
    let mut table = Table::new(slots);
    let mut used_slots = Vec::new();
    for &rank in ranks.iter() {
        let (slot, base) = table.find(rank);
        if table.slots[slot].base != base {
            if used_slots.len() == table.slots.len() / 2 {
                return false;
            }
            table.slots[slot].base = base;
            used_slots.push(slot);
        }
        table.slots[slot].position += 1;
    }

    used_slots.sort_unstable_by_key(|&slot| table.slots[slot].base);
    let mut end = 0;
    for &slot in &used_slots {
        let len = std::mem::replace(&mut table.slots[slot].position, end);
        end = len.wrapping_add(end);
    }

    low_bits.reserve_exact(ranks.len().saturating_sub(low_bits.len()));
    low_bits.resize(ranks.len(), 0);
    for &rank in ranks.iter() {
        let (slot, _) = table.find(rank);
        let position = &mut table.slots[slot].position;
        let Some(place) = low_bits.get_mut(*position) else {
            return false;
        };
        *place = rank.low() & LOW_MASK;
        *position += 1;
    }

    // Only a flipped bit can make this pass or the one before give up. One that changes the ranks
    // shows in the sum of their set.
    let mut start = 0;
    for &slot in &used_slots {
        let Some(&Cluster { base, position }) = table.slots.get(slot) else {
            return false;
        };
        let Some(cluster) = low_bits.get_mut(start..position) else {
            return false;
        };
        cluster.sort_unstable();
        for (rank, &low) in ranks[start..].iter_mut().zip(cluster.iter()) {
            *rank = wrapping_add(base, R::small(low));
        }
        start = position;
    }
    true
}

#[derive(Clone, Copy)]
struct Cluster<R> {
    /// Its ranks without their low bits. In an empty slot this is 1, which no cluster has.
    base: R,
    /// At first the number of its ranks, and then the place for the next of them.
    position: usize,
}

/// A hash table in which a cluster takes the first empty slot from that of its hash on.
struct Table<R> {
    /// Their number is a power of two.
    slots: Vec<Cluster<R>>,
    /// The highest bits of a hash are the best, so it is shifted down by this much.
    hash_shift: u32,
}

impl<R: Rank> Table<R> {
    fn new(least_slots: usize) -> Self {
        let len = least_slots.max(2).next_power_of_two();
        let empty = Cluster {
            base: R::small(1),
            position: 0,
        };
        Self {
            slots: vec![empty; len],
            hash_shift: u64::BITS - len.ilog2(),
        }
    }

    /// The slot that the cluster of `rank` has or would take, and the base of that cluster.
    #[inline(always)]
    fn find(&self, rank: R) -> (usize, R) {
        let base = rank.minus(R::small(rank.low() & LOW_MASK));
        let high_words = base.sum_of_words().wrapping_sub(base.low());
        let high_bits = (high_words ^ base.low()).rotate_left(8);
        let mut slot = (high_bits.wrapping_mul(HASH_MULTIPLIER) >> self.hash_shift) as usize;
        while self.slots[slot].base != base && self.slots[slot].base != R::small(1) {
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        (slot, base)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::puzzle::U192;

    fn check_sort<R: Rank>() {
        let mut rng = fastrand::Rng::with_seed(9);
        let mut sorted_by_clusters = 0;
        let mut low_bits = Vec::new();
        for _ in 0..100 {
            // Each word has few values or many, near its lowest or its highest.
            let shifts = [rng.u32(..64), rng.u32(60..64), rng.u32(62..64)];
            let complement = if rng.bool() { u64::MAX } else { 0 };
            let mut ranks = Vec::new();
            for _ in 0..rng.usize(..2000) {
                let words = shifts.map(|shift| (rng.u64(..) >> shift) ^ complement);
                ranks.push(R::get(&U192::from_limbs(words).to_le_bytes::<24>()));
            }
            let mut expected = ranks.clone();
            expected.sort();
            sorted_by_clusters +=
                usize::from(try_sort_by_clusters(&mut ranks.clone(), 32, &mut low_bits));
            sort(&mut ranks, &mut low_bits);
            assert_eq!(ranks, expected);
        }
        assert!((10..100).contains(&sorted_by_clusters));
    }

    #[test]
    fn ranks_of_every_width_come_out_as_from_a_plain_sort() {
        check_sort::<u64>();
        check_sort::<u128>();
        check_sort::<U192>();
    }
}
