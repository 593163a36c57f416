//! Which rank does which task, and so keeps the pack that comes of it.
//!
//! Each rank's share is one stretch of keys, and all shares weigh the same. A key starts with the cells of the tiles
//! that move least, so few moves leave a stretch; and as weights drift slowly from layer to layer, most of what a rank
//! reads is what it wrote. A rank that runs out takes from the end of the heaviest share that is left, unless that
//! share's rank has yet to begin: it is only a moment late.

use std::ops::Range;

pub(super) struct Dealer {
    /// The weight of all tasks before each one, and then of all.
    before: Vec<u64>,
    /// What is left of each rank's share.
    shares: Vec<Range<usize>>,
    begun: Vec<bool>,
}

impl Dealer {
    /// For tasks of these weights, in the order of their keys.
    pub fn new(weights: impl IntoIterator<Item = u64>, ranks: usize) -> Self {
        let mut before = vec![0];
        weights.into_iter().for_each(|weight| before.push(before[before.len() - 1] + weight));
        let (tasks, total) = (before.len() - 1, u128::from(before[before.len() - 1]));
        // A task belongs to the share in which its middle lies.
        let owner = |task: usize| u128::from(before[task] + before[task + 1]) * ranks as u128 / (2 * total + 1);
        let owners: Vec<usize> = (0..tasks).map(|task| owner(task) as usize).collect();
        let start = |rank| owners.partition_point(|&owner| owner < rank);
        Self {
            shares: (0..ranks).map(|rank| start(rank)..start(rank + 1)).collect(),
            begun: vec![false; ranks],
            before,
        }
    }

    /// The rank whose share holds a task, while none has been dealt.
    pub fn owner(&self, task: usize) -> usize {
        self.shares.partition_point(|share| share.end <= task)
    }

    /// The number of the next task for `rank`.
    pub fn next(&mut self, rank: usize) -> Option<usize> {
        self.begun[rank] = true;
        self.shares[rank].next().or_else(|| {
            let left =
                self.shares.iter_mut().zip(&self.begun).filter(|(share, begun)| **begun && share.start < share.end);
            left.max_by_key(|(share, _)| self.before[share.end] - self.before[share.start])?.0.next_back()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_are_even_and_every_task_is_dealt_once() {
        let mut rng = fastrand::Rng::with_seed(8);
        for _ in 0..500 {
            let (ranks, heaviest) = (rng.usize(1..6), rng.u64(..100));
            let weights: Vec<u64> = (0..rng.usize(..40)).map(|_| rng.u64(..=heaviest)).collect();
            let mut dealer = Dealer::new(weights.iter().copied(), ranks);
            let fair = weights.iter().sum::<u64>() / ranks as u64;
            for share in &dealer.shares {
                assert!(weights[share.clone()].iter().sum::<u64>().abs_diff(fair) <= heaviest + 1);
            }
            let mut dealt: Vec<usize> = std::iter::from_fn(|| dealer.next(rng.usize(..ranks))).collect();
            (0..ranks).for_each(|rank| dealt.extend(std::iter::from_fn(|| dealer.next(rank))));
            dealt.sort_unstable();
            assert_eq!(dealt, (0..weights.len()).collect::<Vec<_>>());
        }
    }

    #[test]
    fn an_idle_rank_takes_from_the_end_of_the_heaviest_share_that_was_begun() {
        let mut dealer = Dealer::new([1; 9], 3);
        assert_eq!([1, 0, 0, 0, 0, 2, 0].map(|rank| dealer.next(rank).unwrap()), [3, 0, 1, 2, 5, 6, 8]);
    }
}
