//! Decides which rank does each task of a sweep, and so which rank stores the task's pack.
//!
//! Each rank is given a *share* of the tasks. The shares weigh about the same, and each is made of
//! long ranges of keys. A key starts with the cells of the tiles that move least, so few moves lead
//! out of such a range, and most of what a rank reads is what it wrote itself.
//!
//! A rank that finishes its share steals tasks from the end of the heaviest share that is left. It
//! does not steal from a rank that has yet to ask for its first task, since that rank is most
//! likely only a moment late.
//!
//! For example, three ranks that share nine equal tasks get tasks 0 to 2, 3 to 5 and 6 to 8. If
//! rank 0 finishes while rank 1 is on task 3 and rank 2 has not started, rank 0 steals task 5.

use std::collections::VecDeque;

/// With up to this many ranks, the keys are simply cut into one range for each rank.
///
/// From one layer to the next, the share of the weight below a given key changes by about 1%.
/// With more ranks the shares are narrow, and cutting them afresh would hand most of each to a
/// neighbour at every layer. So there a task stays with the rank that already stores its keys, and
/// only the tasks that a rank has in excess move.
pub(super) const FEW_RANKS: usize = 8;

/// The tasks that are waiting for one rank.
#[derive(Clone, Default)]
struct Share {
    tasks: VecDeque<usize>,
    /// The total weight of `tasks`.
    weight: u64,
    /// Whether the rank has asked for a task.
    started: bool,
}

impl Share {
    fn add(&mut self, task: usize, weight: u64) {
        self.tasks.push_back(task);
        self.weight += weight;
    }
}

pub(super) struct Scheduler {
    /// The weight of each task.
    weights: Vec<u64>,
    /// What is left of each rank's share.
    shares: Vec<Share>,
}

impl Scheduler {
    /// Shares out tasks that have these weights, in the order of their keys. `preferred_rank` gives
    /// the rank that already stores a task's keys, if there is one.
    pub fn new(
        weights: Vec<u64>,
        ranks: usize,
        preferred_rank: impl Fn(usize) -> Option<usize>,
    ) -> Self {
        let fair_weight = weights.iter().sum::<u64>() / ranks as u64 + 1;
        let mut shares = vec![Share::default(); ranks];
        let mut unassigned = Vec::new();
        for (task, &weight) in weights.iter().enumerate() {
            if ranks > FEW_RANKS
                && let Some(rank) = preferred_rank(task)
                && shares[rank].weight + weight / 2 < fair_weight
            {
                shares[rank].add(task, weight);
            } else {
                unassigned.push(task);
            }
        }

        // The other tasks fill up the shares in order. A task goes to the current rank if more than
        // half of it fits there. Room that is left over or overdrawn is carried on to the next
        // rank, so that the rounding errors do not pile up on the last one.
        let room_in = |share: &Share| fair_weight as i64 - share.weight as i64;
        let mut rank = 0;
        let mut room = room_in(&shares[0]);
        for task in unassigned {
            let weight = weights[task];
            while room <= (weight / 2) as i64 && rank + 1 < ranks {
                rank += 1;
                room += room_in(&shares[rank]);
            }
            shares[rank].add(task, weight);
            room -= weight as i64;
        }
        Self { weights, shares }
    }

    /// The rank to which each task is assigned. Call this before any task has been handed out.
    pub fn assignments(&self) -> Vec<usize> {
        let mut assignments = vec![0; self.weights.len()];
        for (rank, share) in self.shares.iter().enumerate() {
            for &task in &share.tasks {
                assignments[task] = rank;
            }
        }
        assignments
    }

    /// Hands out the number of the next task for `rank`, if there is one that it may take.
    pub fn next_task(&mut self, rank: usize) -> Option<usize> {
        let share = &mut self.shares[rank];
        share.started = true;
        let Some(task) = share.tasks.pop_front() else {
            return self.steal_task();
        };
        share.weight -= self.weights[task];
        Some(task)
    }

    fn steal_task(&mut self) -> Option<usize> {
        let heaviest = self
            .shares
            .iter_mut()
            .filter(|share| share.started && !share.tasks.is_empty())
            .max_by_key(|share| share.weight)?;
        let task = heaviest.tasks.pop_back()?;
        heaviest.weight -= self.weights[task];
        Some(task)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_are_even_and_every_task_is_handed_out_once() {
        let mut rng = fastrand::Rng::with_seed(8);
        for _ in 0..2000 {
            let ranks = rng.usize(1..16);
            let max_weight = rng.u64(..1000);
            let tasks = rng.usize(..200);
            let weights: Vec<u64> = (0..tasks).map(|_| rng.u64(..=max_weight)).collect();
            // One task in eight prefers no rank.
            let preferred: Vec<Option<usize>> = (0..tasks)
                .map(|_| rng.choice(0..ranks).filter(|_| rng.u8(..8) > 0))
                .collect();
            let fair_weight = weights.iter().sum::<u64>() / ranks as u64;

            let mut scheduler = Scheduler::new(weights, ranks, |task| preferred[task]);
            for share in &scheduler.shares {
                assert!(share.weight <= fair_weight + max_weight + 1);
            }

            // Ranks ask in a random order until one gets nothing, and then each takes all it can.
            let mut handed_out = Vec::new();
            while let Some(task) = scheduler.next_task(rng.usize(..ranks)) {
                handed_out.push(task);
            }
            for rank in 0..ranks {
                while let Some(task) = scheduler.next_task(rank) {
                    handed_out.push(task);
                }
            }
            handed_out.sort_unstable();
            assert_eq!(handed_out, (0..tasks).collect::<Vec<_>>());
        }
    }

    #[test]
    fn an_idle_rank_steals_from_the_end_of_the_heaviest_share_that_was_started() {
        let mut scheduler = Scheduler::new(vec![100; 9], 3, |_| None);
        let asking_ranks = [1, 0, 0, 0, 0, 2, 0];
        let tasks = asking_ranks.map(|rank| scheduler.next_task(rank).unwrap());
        assert_eq!(tasks, [3, 0, 1, 2, 5, 6, 8]);
    }

    #[test]
    fn few_tasks_move_among_many_ranks_as_the_weight_drifts() {
        const TASKS: usize = 6400;
        const RANKS: usize = 64;
        let even_weights = vec![64_000; TASKS];
        let drifted_weights: Vec<u64> = (0..TASKS as u64).map(|task| 64_000 + task).collect();
        let before = Scheduler::new(even_weights, RANKS, |_| None).assignments();
        let moved_tasks = |scheduler: Scheduler| {
            let after = scheduler.assignments();
            (0..TASKS)
                .filter(|&task| after[task] != before[task])
                .count()
        };

        let without_preferences = Scheduler::new(drifted_weights.clone(), RANKS, |_| None);
        assert!(moved_tasks(without_preferences) > TASKS / 3);
        let with_preferences = Scheduler::new(drifted_weights, RANKS, |task| Some(before[task]));
        assert!(moved_tasks(with_preferences) < TASKS / 50);
    }
}
