//! Finding the groups of the next layer, and dealing them into tasks.

use super::perfect_hash::{PerfectHash, SegmentGroup};
use crate::error::{Error, Result};
use crate::store::{Key, KeyRange, KeySet, Pack};
use crate::sweep::{Budget, Step, Task};
use rayon::prelude::*;

/// What a source costs apart from its bytes, in bytes.
const SOURCE_OVERHEAD: u64 = 512;
/// The memory that a nearly empty group takes in a job: its look-ups, and whole pages for its few bytes.
const GROUP_BYTES: u64 = 8 << 10;
/// Handing over a task lighter than this would cost a good part of doing it.
const MIN_WEIGHT: u64 = 96 << 10;
/// About a second's work.
const MAX_WEIGHT: u64 = 256 << 20;

/// Groups in order, each weighed by the bytes of its sources.
type Weighed = Vec<(SegmentGroup, u64)>;

/// Tasks for the lowest groups of `open`: as many as the memory allows, however many there are.
pub(super) fn plan(perfect_hash: &PerfectHash, step: &Step, open: &KeySet) -> Result<Vec<Task>> {
    // Merging two lists takes about eight times the room of one, and the allocator may keep that.
    let most = (step.budget.memory / (1024 * step.budget.threads as u64)).max(2) as usize;
    let tidy = |mut groups: Weighed| {
        // The list is a few sorted runs, which the stable sort merges.
        groups.sort_by_key(|&(group, _)| group);
        let same = groups.chunk_by(|a, b| a.0 == b.0).take(most);
        same.map(|same| (same[0].0, same.iter().map(|&(_, weight)| weight).sum()))
            .collect::<Weighed>()
    };
    let by_pack = step
        .current
        .packs()
        .par_iter()
        .map(|pack| targets(perfect_hash, step, pack, open).map(tidy));
    let groups = by_pack.try_reduce(Vec::new, |some, more| Ok(tidy([some, more].concat())))?;
    // A full list may have lost higher groups, which the next plan will find.
    let end = groups
        .last()
        .filter(|_| groups.len() == most)
        .map_or(Key::END, |(group, _)| group.end());
    Ok(deal(&groups, open, end, step.budget))
}

/// The open groups that one pack's segments lead to.
fn targets(perfect_hash: &PerfectHash, step: &Step, pack: &Pack, open: &KeySet) -> Result<Weighed> {
    let (mut groups, mut reached) = (Weighed::new(), Vec::new());
    for entry in step.store.index(pack)?.iter() {
        let unknown = || {
            Error::damaged(
                step.store.path(pack),
                "its index has a key that is no segment",
            )
        };
        reached.clear();
        reached.extend(
            perfect_hash
                .neighbours(perfect_hash.segment(entry.key).ok_or_else(unknown)?)
                .map(|next| next.group()),
        );
        reached.sort_unstable();
        reached.dedup();
        for &group in &reached {
            let weight = u64::from(entry.len) + SOURCE_OVERHEAD;
            match groups
                .iter_mut()
                .rev()
                .take(4)
                .find(|recent| recent.0 == group)
            {
                Some(recent) => recent.1 += weight,
                None => groups.push((group, weight)),
            }
        }
    }
    groups.retain(|(group, _)| open.holds(group.start(), group.start()));
    Ok(groups)
}

/// Covers the keys of `open` below `end` with tasks.
fn deal(mut groups: &[(SegmentGroup, u64)], open: &KeySet, end: Key, budget: Budget) -> Vec<Task> {
    let total: u64 = groups.iter().map(|&(_, weight)| weight).sum();
    let workers = (budget.threads * budget.processes) as u64;
    let heaviest = (total / (24 * workers))
        .min(budget.memory / (12 * budget.threads as u64))
        .min(MAX_WEIGHT);
    let most_groups = (budget.memory / (12 * GROUP_BYTES * budget.threads as u64)).max(1) as usize;
    // Tasks are light at the start, so that the workers are soon busy, and at the end, so that they stop together.
    // Each rank's share has a start and an end of its own.
    let share = total / budget.processes as u64 + 1;
    let wanted = |dealt: u64| {
        let from_end = (dealt % share).min(share - dealt % share);
        let tapered = (from_end / (2 * budget.threads as u64)).clamp(heaviest / 8, heaviest);
        budget.task_weight.unwrap_or(tapered.max(MIN_WEIGHT))
    };
    let (mut tasks, mut dealt) = (Vec::new(), 0);
    for range in open.ranges().iter().take_while(|range| range.start < end) {
        let range = KeyRange {
            start: range.start,
            end: range.end.min(end),
        };
        let within = groups.partition_point(|(group, _)| group.start() < range.end);
        let mut task = Task {
            range,
            weight: 0,
            groups: Vec::new(),
        };
        for &(group, weight) in groups.split_off(..within).unwrap_or_default() {
            if task.weight > 0 && task.weight + weight / 2 > wanted(dealt)
                || task.groups.len() == most_groups
            {
                let next = Task {
                    range: KeyRange {
                        start: group.start(),
                        ..range
                    },
                    weight: 0,
                    groups: Vec::new(),
                };
                task.range.end = group.start();
                tasks.push(std::mem::replace(&mut task, next));
            }
            task.groups.push(group.0);
            task.weight += weight;
            dealt += weight;
        }
        tasks.push(task);
    }
    tasks
}
