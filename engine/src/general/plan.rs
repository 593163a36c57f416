//! Plans a sweep: how much memory each part of a job may use, and where one task ends and the next
//! begins.
//!
//! The weight of a task is about the number of states that it reads. Tasks are cut from a sample of
//! the input packs' indexes, so planning reads no chunk.

use super::Rank;
use super::chunk::MAX_CHUNK_LEN;
use crate::error::Result;
use crate::store::{Key, KeyRange, KeySet, Layer, Stage};
use crate::sweep::{Step, Task};

const MIN_LIST_LEN: usize = 1 << 10;
/// A job cannot stop while it sorts, and sorting more ranks than this takes over a second or so.
pub(super) const MAX_LIST_LEN: usize = 1 << 23;
/// Handing out a task lighter than this costs more than sharing the work gains.
const MIN_TASK_WEIGHT: u64 = 1 << 13;
const SAMPLES_PER_TASK: u64 = 64;
/// Bounds the memory that planning needs. If there are more samples, only the lowest keys are
/// planned, and the rest are left for a later sweep.
const MAX_SAMPLES: usize = 1 << 14;

/// The sizes that keep a job within its thread's share of the memory.
///
/// | Use                                           | Part of the thread's memory |
/// |-----------------------------------------------|-----------------------------|
/// | The list of ranks                             | 1/5                         |
/// | Room for merging the list                     | 1/10                        |
/// | The bitmap                                    | 1/8                         |
/// | Three readers, and three for the next job     | 1/8                         |
///
/// The rest is mostly for packs that are on their way to the disk.
#[derive(Clone, Copy, Hash)]
pub(super) struct JobLimits {
    /// The most ranks in the list.
    pub list_len: usize,
    /// The most ranks in the bitmap's window.
    pub bitmap_bits: u64,
    /// The bytes that one reader fetches at a time.
    pub read_bytes: u64,
    /// The weight at which the tasks of this sweep aim.
    pub task_weight: u64,
    /// The most ranks in a chunk that this sweep writes, without the repeats of its last.
    pub chunk_len: usize,
}

impl JobLimits {
    pub fn of<R: Rank>(step: &Step) -> Self {
        let budget = step.budget;
        let memory = budget.memory / budget.threads as u64;
        let workers = (budget.threads * budget.processes) as u64;
        let parents: u64 = step
            .current
            .packs()
            .iter()
            .map(|pack| pack.tally.states)
            .sum();
        let mut list_len = ((memory / 5) as usize / R::BYTES).clamp(MIN_LIST_LEN, MAX_LIST_LEN);

        let mut task_weight = match step.stage {
            // A few large tasks remove more duplicates before writing than many small ones. With
            // this many parents, most tasks fill their list no more than once.
            Stage::Spill => even_task_weight(parents, 2 * workers, list_len as u64 / 4),
            // The spill is taken to have twice as many states as the current layer.
            Stage::Layer => even_task_weight(2 * parents, 4 * workers, list_len as u64 / 2),
        };
        let chunk_len = match step.stage {
            Stage::Spill => spill_chunk_len(list_len, (parents / task_weight + 1) as usize),
            Stage::Layer => MAX_CHUNK_LEN,
        };

        // Tests force small tasks. The list shrinks with them, so that it overflows there too.
        if let Some(forced) = budget.task_weight {
            task_weight = forced.max(1);
            list_len = list_len.min(forced.saturating_mul(2).max(4) as usize);
        }
        Self {
            list_len,
            // A bit for each byte of the memory takes an eighth of it.
            bitmap_bits: memory,
            read_bytes: memory / 48,
            task_weight,
            chunk_len: chunk_len.min(MAX_CHUNK_LEN).min(task_weight as usize),
        }
    }
}

/// A weight of at most `max_weight` that cuts `total` into a multiple of `multiple` tasks, so that
/// all workers finish at about the same time.
fn even_task_weight(total: u64, multiple: u64, max_weight: u64) -> u64 {
    let fewest_tasks = total.div_ceil(max_weight).max(1);
    let tasks = fewest_tasks.next_multiple_of(multiple);
    total.div_ceil(tasks).max(MIN_TASK_WEIGHT.min(max_weight))
}

/// The length of the chunks in a spill of about `packs` packs.
///
/// The ends of a merge task fall inside chunks, so it decodes about one chunk of every pack in
/// vain. The chunks are made short enough for that to be an eighth of its list. But shorter chunks
/// need larger indexes, so there is a lower limit.
fn spill_chunk_len(list_len: usize, packs: usize) -> usize {
    (list_len / 8 / packs).max(list_len.isqrt())
}

/// Cuts the keys of `open` into tasks that each have about `weight` states of `input`. For a very
/// large input the tasks cover only the lowest of those keys.
pub(super) fn cut_into_tasks(
    step: &Step,
    input: &Layer,
    open: &KeySet,
    weight: u64,
) -> Result<Vec<Task>> {
    let sampling = Sampling::take(step, input, open, weight.div_ceil(SAMPLES_PER_TASK))?;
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
    /// Takes a sample for about every `states_per_sample` states in the chunks that start in
    /// `open`.
    fn take(step: &Step, input: &Layer, open: &KeySet, states_per_sample: u64) -> Result<Self> {
        let mut samples = Vec::new();
        let mut end = Key::END;
        let mut states = 0u64;
        for pack in input.packs() {
            let pack_keys = KeyRange {
                start: pack.first,
                end: key_after(pack.last),
            };
            if pack.first >= end || !open.overlaps(pack_keys) {
                continue;
            }
            for entry in step.store.index(pack)?.iter() {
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
                if samples.len() == 2 * MAX_SAMPLES {
                    // Keep the lower half of the samples, and give up on the keys above them.
                    let (_, median, _) = samples.select_nth_unstable(MAX_SAMPLES);
                    end = key_after(median.key);
                    samples.truncate(MAX_SAMPLES);
                }
            }
        }
        samples.sort_unstable();
        Ok(Self { samples, end })
    }
}

pub(super) fn key_after(key: Key) -> Key {
    Key(key.0.saturating_add(Key::from(1).0))
}
