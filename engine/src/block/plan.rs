//! Planning a sweep: finding the segment groups of the next layer, and cutting them into tasks.
//!
//! Only the indexes of the current layer are read. Each segment that they list is a source for the
//! few segment groups that are one move away. The *weight* of a segment group is the size of its
//! sources in bytes, which serves as an estimate of the time that it takes to build.

use super::address::SegmentGroup;
use super::addressing::Addressing;
use super::memory::FEW_MOVES;
use crate::error::{Error, Result};
use crate::guard::{Guard, Guards, Site};
use crate::store::{Key, KeyRange, KeySet, Pack};
use crate::sweep::{Budget, Step, Task};
use rayon::prelude::*;

/// The weight that is added for each source, for the work that does not depend on its size.
const SOURCE_OVERHEAD: u64 = 512;
/// The memory that is set aside for each item in a thread's list of segment groups. Merging two
/// lists takes about eight times the room of one, and the allocator may not give that back.
const MEMORY_PER_LISTED_GROUP: u64 = 1024;
/// The list of one pack is cut down when it is this many times as long as a finished list may be.
const UNSORTED_PER_LISTED_GROUP: usize = 4;
/// How many items at the end of a list are searched for a segment group before it is added again.
const RECENT_GROUPS: usize = 4;

/// Handing a lighter task than this to a worker would cost a good part of doing it.
const MIN_TASK_WEIGHT: u64 = 96 << 10;
/// A task of this weight is about a second's work.
const MAX_TASK_WEIGHT: u64 = 256 << 20;
/// A sweep is cut into at least this many tasks for each worker, so that the load can be balanced.
const TASKS_PER_WORKER: u64 = 24;
/// A thread's memory must hold the sources of a task this many times over, since it also holds
/// tasks that are read ahead, decoded sources, and packs that wait to be written.
const TASKS_PER_THREAD_MEMORY: u64 = 12;
/// The memory that a nearly empty segment group takes in a job. It goes to looking up the sources,
/// and to the whole pages that are read for their few bytes. It grows with the moves of a state.
const MEMORY_PER_TASK_GROUP: u64 = 8 << 10;
/// The tasks at the two ends of a sweep are lighter than the others by up to this factor.
const MAX_TAPER: u64 = 8;

/// What the user is told has changed, if a plan fails a check.
const A_PLAN: &str = "the plan of a sweep";

#[derive(Clone, Copy)]
struct WeightedGroup {
    group: SegmentGroup,
    /// The complement of the segment group. A flipped bit in that would lose the group's states,
    /// while one in the weight only makes a task uneven.
    check: u64,
    weight: u64,
}

impl WeightedGroup {
    fn new(group: SegmentGroup, weight: u64) -> Self {
        Self {
            group,
            check: !group.0,
            weight,
        }
    }
}

/// Fails if a bit has flipped in any of the listed segment groups.
fn audit(groups: &[WeightedGroup], guards: Guards) -> Result<()> {
    let intact = groups.iter().all(|listed| listed.check == !listed.group.0);
    guards.require(Guard::PlannedGroups, intact, A_PLAN)
}

/// Returns tasks for the lowest keys of `open`. They cover all of `open` unless it has more segment
/// groups than the memory can list.
pub(super) fn plan(addressing: &impl Addressing, step: &Step, open: &KeySet) -> Result<Vec<Task>> {
    let memory_per_thread = step.budget.memory / step.budget.threads as u64;
    let limit = (memory_per_thread / MEMORY_PER_LISTED_GROUP).max(2) as usize;

    let guards = step.guards();
    let packs = step.current.packs().par_iter();
    let lists = packs.map(|pack| groups_reached_from(addressing, step, pack, open, limit));
    let mut groups = lists.try_reduce(Vec::new, |left, right| {
        lowest_groups([left, right].concat(), open, limit, guards)
    })?;
    expose(&mut groups, guards);

    // A full list may have lost higher segment groups, which are left for the next plan to find.
    let end = match groups.last() {
        Some(last) if groups.len() == limit => last.group.end(),
        _ => Key::END,
    };
    let total_weight = groups.iter().map(|listed| listed.weight).sum();
    let sizes = TaskSizes::new(total_weight, addressing, step.budget);
    let tasks = cut_into_tasks(&groups, open, end, &sizes);

    audit(&groups, guards)?;
    let planned = tasks.iter().flat_map(|task| &task.groups);
    let intact = planned.eq(groups.iter().map(|listed| &listed.group.0));
    guards.require(Guard::PlannedGroups, intact, A_PLAN)?;
    Ok(tasks)
}

/// Lets a test flip a bit of a list.
fn expose(groups: &mut [WeightedGroup], guards: Guards) {
    if let Some(last) = groups.last_mut() {
        guards.expose(Site::PlannedGroups, |random| {
            last.group.0 ^= 1 << (random % 3)
        });
    }
}

/// The lowest `limit` segment groups of `open` that are one move from the segments of `pack`.
fn groups_reached_from(
    addressing: &impl Addressing,
    step: &Step,
    pack: &Pack,
    open: &KeySet,
    limit: usize,
) -> Result<Vec<WeightedGroup>> {
    // This list may name a segment group several times, each time with a part of its weight.
    let mut groups: Vec<WeightedGroup> = Vec::new();
    let mut reached = Vec::new();
    for entry in step.store.index(pack)?.iter() {
        let Some(source) = addressing.segment(entry.key) else {
            let cause = "its index has a key that is no segment";
            return Err(Error::damaged(step.store.path(pack), cause));
        };
        reached.clear();
        reached.extend(addressing.neighbours(source).map(|next| next.group()));
        reached.sort_unstable();
        reached.dedup();

        let weight = u64::from(entry.len) + SOURCE_OVERHEAD;
        for &group in &reached {
            // Neighbouring entries mostly reach the same segment groups, so a look at the last few
            // items keeps the list short.
            let mut recent = groups.iter_mut().rev().take(RECENT_GROUPS);
            match recent.find(|listed| listed.group == group) {
                Some(listed) => listed.weight += weight,
                None => groups.push(WeightedGroup::new(group, weight)),
            }
        }
        if groups.len() >= UNSORTED_PER_LISTED_GROUP * limit {
            groups = lowest_groups(groups, open, limit, step.guards())?;
        }
    }
    expose(&mut groups, step.guards());
    lowest_groups(groups, open, limit, step.guards())
}

/// The lowest `limit` segment groups of a list that are in `open`. They come in order, each once
/// and with its total weight.
fn lowest_groups(
    mut groups: Vec<WeightedGroup>,
    open: &KeySet,
    limit: usize,
    guards: Guards,
) -> Result<Vec<WeightedGroup>> {
    // The list consists of a few sorted stretches, which the stable sort only has to merge.
    groups.sort_by_key(|listed| listed.group);
    let is_open = |repeats: &&[WeightedGroup]| {
        let start = repeats[0].group.start();
        open.holds(start, start)
    };
    let mut lowest = Vec::new();
    for repeats in groups
        .chunk_by(|a, b| a.group == b.group)
        .filter(is_open)
        .take(limit)
    {
        let weight = repeats.iter().map(|listed| listed.weight).sum();
        lowest.push(WeightedGroup::new(repeats[0].group, weight));
    }
    audit(&groups, guards)?;
    Ok(lowest)
}

/// Covers the keys of `open` that are below `end` with tasks. `groups` must be in order.
fn cut_into_tasks(
    mut groups: &[WeightedGroup],
    open: &KeySet,
    end: Key,
    sizes: &TaskSizes,
) -> Vec<Task> {
    let empty_task = |start, end| Task {
        range: KeyRange { start, end },
        weight: 0,
        groups: Vec::new(),
    };

    let mut tasks = Vec::new();
    let mut weight_so_far = 0;
    for range in open.ranges().iter().take_while(|range| range.start < end) {
        let range_end = range.end.min(end);
        let count = groups.partition_point(|listed| listed.group.start() < range_end);
        let (in_range, later) = groups.split_at(count);
        groups = later;

        let mut task = empty_task(range.start, range_end);
        for &WeightedGroup { group, weight, .. } in in_range {
            // A segment group joins the task if at least half of its weight fits.
            let too_heavy =
                task.weight > 0 && task.weight + weight / 2 > sizes.wanted_weight(weight_so_far);
            if too_heavy || task.groups.len() == sizes.max_groups {
                task.range.end = group.start();
                tasks.push(task);
                task = empty_task(group.start(), range_end);
            }
            task.groups.push(group.0);
            task.weight += weight;
            weight_so_far += weight;
        }
        tasks.push(task);
    }
    tasks
}

/// How large the tasks of one plan should be.
struct TaskSizes {
    budget: Budget,
    max_weight: u64,
    max_groups: usize,
    /// The weight that falls to each process of a cluster.
    share: u64,
}

impl TaskSizes {
    fn new(total_weight: u64, addressing: &impl Addressing, budget: Budget) -> Self {
        let moves = addressing.most_sources();
        let memory_per_group = MEMORY_PER_TASK_GROUP * moves.div_ceil(FEW_MOVES).max(1) as u64;
        let workers = (budget.threads * budget.processes) as u64;
        let memory_per_task = budget.memory / (TASKS_PER_THREAD_MEMORY * budget.threads as u64);
        let weight_for_balance = total_weight / (TASKS_PER_WORKER * workers);
        let usual_weight = weight_for_balance.min(memory_per_task).min(MAX_TASK_WEIGHT);
        Self {
            budget,
            max_weight: usual_weight * addressing.task_scale(),
            max_groups: (memory_per_task / memory_per_group).max(1) as usize,
            share: total_weight / budget.processes as u64 + 1,
        }
    }

    /// The weight to aim for at the point of the sweep that has `weight_so_far` before it.
    ///
    /// Tasks are light at the start, so that all workers are soon busy, and light at the end, so
    /// that they stop together. The share of each process has a start and an end of its own.
    fn wanted_weight(&self, weight_so_far: u64) -> u64 {
        if let Some(fixed) = self.budget.task_weight {
            return fixed;
        }
        let from_start = weight_so_far % self.share;
        let from_nearer_end = from_start.min(self.share - from_start);
        let tapered = from_nearer_end / (2 * self.budget.threads as u64);
        tapered
            .clamp(self.max_weight / MAX_TAPER, self.max_weight)
            .max(MIN_TASK_WEIGHT)
    }
}
