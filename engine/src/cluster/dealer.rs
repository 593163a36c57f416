//! Which rank does which task, and so keeps the pack that comes of it.
//!
//! All shares weigh the same, and are made of long stretches of keys. A key starts with the cells of the tiles that
//! move least, so few moves leave a stretch, and most of what a rank reads is what it wrote. A rank that runs out takes
//! from the end of the heaviest share that is left, unless that share's rank has yet to begin: it is only a moment late.

use std::collections::VecDeque;

/// From layer to layer, about a hundredth of the weight drifts past any one key. Up to this many ranks, each simply
/// gets the next stretch. With more, that would hand most of a narrow share to a neighbour at every layer; so a task
/// stays with the rank that has its keys, and only each rank's excess moves.
pub(super) const FEW_RANKS: usize = 8;

#[derive(Clone, Default)]
struct Share {
    tasks: VecDeque<usize>,
    weight: u64,
    begun: bool,
}

pub(super) struct Dealer {
    weights: Vec<u64>,
    /// What is left of each rank's share.
    shares: Vec<Share>,
}

impl Dealer {
    /// For tasks of these weights, in the order of their keys. `home` gives the rank that has a task's keys, if any.
    pub fn new(weights: Vec<u64>, ranks: usize, home: impl Fn(usize) -> Option<usize>) -> Self {
        let fair = weights.iter().sum::<u64>() / ranks as u64 + 1;
        let (mut shares, mut loose) = (vec![Share::default(); ranks], Vec::new());
        for (task, &weight) in weights.iter().enumerate() {
            match home(task)
                .filter(|&rank| ranks > FEW_RANKS && shares[rank].weight + weight / 2 < fair)
            {
                Some(rank) => shares[rank].add(task, weight),
                None => loose.push(task),
            }
        }
        // The gaps are laid end to end, and a loose task goes to the one in which its middle lies.
        let (mut rank, mut room) = (0, fair as i64 - shares[0].weight as i64);
        for task in loose {
            while room <= (weights[task] / 2) as i64 && rank + 1 < ranks {
                rank += 1;
                room += fair as i64 - shares[rank].weight as i64;
            }
            shares[rank].add(task, weights[task]);
            room -= weights[task] as i64;
        }
        Self { weights, shares }
    }

    /// The rank of each task, while none has been dealt.
    pub fn owners(&self) -> Vec<usize> {
        let mut owners = vec![0; self.weights.len()];
        for (rank, share) in self.shares.iter().enumerate() {
            share.tasks.iter().for_each(|&task| owners[task] = rank);
        }
        owners
    }

    /// The number of the next task for `rank`.
    pub fn next(&mut self, rank: usize) -> Option<usize> {
        self.shares[rank].begun = true;
        let (task, share) = match self.shares[rank].tasks.pop_front() {
            Some(task) => (task, &mut self.shares[rank]),
            None => {
                let left = self
                    .shares
                    .iter_mut()
                    .filter(|share| share.begun && !share.tasks.is_empty());
                let heaviest = left.max_by_key(|share| share.weight)?;
                (heaviest.tasks.pop_back()?, heaviest)
            }
        };
        share.weight -= self.weights[task];
        Some(task)
    }
}

impl Share {
    fn add(&mut self, task: usize, weight: u64) {
        self.tasks.push_back(task);
        self.weight += weight;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_are_even_and_every_task_is_dealt_once() {
        let mut rng = fastrand::Rng::with_seed(8);
        for _ in 0..2000 {
            let (ranks, heaviest) = (rng.usize(1..16), rng.u64(..1000));
            let weights: Vec<u64> = (0..rng.usize(..200))
                .map(|_| rng.u64(..=heaviest))
                .collect();
            let homes: Vec<_> = weights
                .iter()
                .map(|_| rng.choice(0..ranks).filter(|_| rng.u8(..8) > 0))
                .collect();
            let mut dealer = Dealer::new(weights.clone(), ranks, |task| homes[task]);
            let fair = weights.iter().sum::<u64>() / ranks as u64;
            assert!(
                dealer
                    .shares
                    .iter()
                    .all(|share| share.weight <= fair + heaviest + 1)
            );
            let mut dealt: Vec<usize> =
                std::iter::from_fn(|| dealer.next(rng.usize(..ranks))).collect();
            (0..ranks).for_each(|rank| dealt.extend(std::iter::from_fn(|| dealer.next(rank))));
            dealt.sort_unstable();
            assert_eq!(dealt, (0..weights.len()).collect::<Vec<_>>());
        }
    }

    #[test]
    fn an_idle_rank_takes_from_the_end_of_the_heaviest_share_that_was_begun() {
        let mut dealer = Dealer::new(vec![100; 9], 3, |_| None);
        assert_eq!(
            [1, 0, 0, 0, 0, 2, 0].map(|rank| dealer.next(rank).unwrap()),
            [3, 0, 1, 2, 5, 6, 8]
        );
    }

    #[test]
    fn few_tasks_change_hands_among_many_ranks_as_the_weight_drifts() {
        let weights = |layer: u64| (0..6400).map(|task| 64_000 + layer * task).collect();
        let before = Dealer::new(weights(0), 64, |_| None).owners();
        let moved = |after: Dealer| {
            after
                .owners()
                .iter()
                .zip(&before)
                .filter(|(new, old)| new != old)
                .count()
        };
        assert!(moved(Dealer::new(weights(1), 64, |_| None)) > 6400 / 3);
        assert!(moved(Dealer::new(weights(1), 64, |task| Some(before[task]))) < 6400 / 50);
    }
}
