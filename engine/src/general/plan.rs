//! Plans a sweep: where one task ends and the next begins, and which packs each has to read.
//!
//! Tasks are cut from a sample of the input packs' indexes, so planning reads no chunk.
//!
//! # Cut points
//!
//! A pack of the spill has most of its ranks in a few places, and the rest spread thinly. A chunk
//! of the thin part would reach across the ranges of many merge tasks, and each of them would have
//! to decode it. The work would then grow with the number of packs times the number of tasks, which
//! is the square of the layer's size.
//!
//! So the first sweep also ends its chunks at *cut points*, of which a merge task has a few. Those
//! tasks are not planned yet, but the new layer will be spread over the ranks much as the last two
//! are, and the cut points divide those evenly. Poor cut points cost only time, so they have no
//! fingerprint, and a resumed run need not choose the same.

use super::limits::JobLimits;
use super::pack_list;
use crate::error::Result;
use crate::guard::Site;
use crate::store::{Entry, Key, KeyRange, KeySet, Layer};
use crate::sweep::{Step, Task};
use rayon::prelude::*;

const SAMPLES_PER_TASK: u64 = 64;

/// About `count` keys that divide a layer of `ranks` ranks into equal parts, in ascending order.
pub(super) fn cut_points(step: &Step, layer: &Layer, ranks: u64, count: u64) -> Result<Vec<Key>> {
    let mut points = Vec::new();
    let Some(spacing) = ranks.checked_div(count) else {
        return Ok(points);
    };
    let mut ranks_since_point = 0u64;
    for_each_index(step, layer, &KeySet::all(), |_, index| {
        for entry in index {
            if ranks_since_point >= spacing {
                points.push(entry.key);
                ranks_since_point = 0;
            }
            ranks_since_point = ranks_since_point.saturating_add(entry.states);
        }
    })?;
    Ok(points)
}

/// Cuts the keys of `open` into tasks that each have about the same number of ranks of `input`. For
/// a very large input the tasks cover only the lowest of those keys.
pub(super) fn cut_into_tasks(
    step: &Step,
    input: &Layer,
    open: &KeySet,
    limits: JobLimits,
) -> Result<Vec<Task>> {
    let weight = limits.task_weight;
    let sampling = Sampling::take(step, input, open, limits)?;
    let mut samples = sampling.samples.into_iter().peekable();
    let mut tasks = Vec::new();
    for range in open.ranges() {
        if range.start >= sampling.end {
            break;
        }
        let end = range.end.min(sampling.end);
        let mut task_start = range.start;
        let mut task_weight = 0;
        while let Some(sample) = samples.next_if(|sample| sample.key < end) {
            if task_weight >= weight && sample.key > task_start {
                tasks.push(new_task(task_start, sample.key, task_weight));
                task_start = sample.key;
                task_weight = 0;
            }
            task_weight += sample.states;
        }
        tasks.push(new_task(task_start, end, task_weight));
    }
    Ok(tasks)
}

fn new_task(start: Key, end: Key, weight: u64) -> Task {
    Task {
        range: KeyRange { start, end },
        weight,
        groups: Vec::new(),
    }
}

/// Lists for each merge task the packs of the spill in which it has a chunk. If the lists grow too
/// long, the last tasks are dropped.
pub(super) fn list_spill_packs(
    step: &Step,
    open: &KeySet,
    tasks: &mut Vec<Task>,
    limits: JobLimits,
) -> Result<()> {
    // A growing list may hold twice the memory that it uses.
    let max_items = limits.plan_bytes / (2 * size_of::<u64>());
    let mut items = 0;
    for_each_index(step, &step.spill, open, |position, index| {
        // The tasks before this one have the pack already, or lie below the rest of its chunks.
        let mut next_task = 0;
        for entry in index {
            next_task += tasks[next_task..].partition_point(|task| task.range.end <= entry.key);
            while let Some(task) = tasks.get_mut(next_task)
                && task.range.start <= entry.last
            {
                task.groups.push(pack_list::item_for(position));
                items += 1;
                next_task += 1;
            }
        }
        while items > max_items && tasks.len() > 1 {
            items -= tasks.pop().map_or(0, |task| task.groups.len());
        }
    })?;
    for task in tasks {
        if let Some(item) = task.groups.last_mut() {
            let flip = |random: u64| *item ^= 1 << (random % 2);
            step.guards().expose(Site::PlannedGroups, flip);
        }
    }
    Ok(())
}

/// Calls `visit` with the position and the index of each pack that meets `keys`, in order. The
/// workers load the indexes, one each at a time.
fn for_each_index(
    step: &Step,
    layer: &Layer,
    keys: &KeySet,
    mut visit: impl FnMut(usize, &[Entry]),
) -> Result<()> {
    let mut wanted = Vec::new();
    for (position, pack) in layer.packs().iter().enumerate() {
        let pack_keys = KeyRange {
            start: pack.first,
            end: key_after(pack.last),
        };
        if keys.overlaps(pack_keys) {
            wanted.push((position, pack));
        }
    }
    for batch in wanted.chunks(step.budget.threads) {
        let indexes: Vec<_> = batch
            .par_iter()
            .map(|(_, pack)| step.store.index(pack))
            .collect();
        for (&(position, _), index) in batch.iter().zip(indexes) {
            visit(position, &index?);
        }
    }
    Ok(())
}

/// The first key of a chunk, and the number of states in the chunks that it stands for.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Sample {
    key: Key,
    states: u64,
}

/// An outline of how the states of a layer or a spill are spread over the keys.
struct Sampling {
    /// In the order of their keys.
    samples: Vec<Sample>,
    /// The samples describe only the keys below this.
    end: Key,
}

impl Sampling {
    /// Takes a few dozen samples for each task from the chunks that start in `open`.
    fn take(step: &Step, input: &Layer, open: &KeySet, limits: JobLimits) -> Result<Self> {
        let states_per_sample = limits.task_weight.div_ceil(SAMPLES_PER_TASK);
        let max_samples = limits.plan_bytes / size_of::<Sample>();
        let mut samples = Vec::new();
        let mut end = Key::END;
        let mut states = 0u64;
        for_each_index(step, input, open, |_, index| {
            for entry in index {
                let key = entry.key;
                if !open.holds(key, key) {
                    continue;
                }
                states = states.saturating_add(entry.states);
                if states >= states_per_sample {
                    if key < end {
                        samples.push(Sample { key, states });
                    }
                    states = 0;
                }
                if samples.len() == max_samples {
                    // Keep the lower half of the samples, and give up on the keys above them.
                    let (_, median, _) = samples.select_nth_unstable(max_samples / 2);
                    end = key_after(median.key);
                    samples.truncate(max_samples / 2);
                }
            }
        })?;
        samples.par_sort_unstable();
        Ok(Self { samples, end })
    }
}

pub(super) fn key_after(key: Key) -> Key {
    Key(key.0.saturating_add(Key::from(1).0))
}
