//! How much a job may hold, and where the keys are cut into tasks.

use super::Rank;
use super::chunk::MAX_RANKS;
use crate::error::Result;
use crate::store::{Key, KeyRange, KeySet, Layer, Stage};
use crate::sweep::{Step, Task};

/// Sorting more ranks than this at once would keep a job from stopping for over a second or so.
const MAX_LIST: usize = 1 << 23;
/// A smaller task costs more to hand out than it gains.
const MIN_WEIGHT: u64 = 1 << 13;
const SAMPLES_PER_TASK: u64 = 64;
/// Bounds the memory of planning. The keys beyond the lowest samples are planned later.
const MAX_SAMPLES: usize = 1 << 14;

/// One thread's share of the memory, divided up. About three eighths are left for packs on their way to the disk.
#[derive(Clone, Copy)]
pub(super) struct Shares {
    /// The ranks in a list: a fifth, and half as much again while it is merged.
    pub list: usize,
    /// The ranks that a table spans: an eighth.
    pub table: u64,
    /// The bytes that one reader fetches at once. A job has up to three, and as many wait prepared.
    pub read: u64,
    /// The states in a task of this sweep.
    pub task: u64,
    /// The ranks in a chunk of this sweep.
    pub chunk: usize,
}

impl Shares {
    pub fn of<R: Rank>(step: &Step) -> Self {
        let budget = step.budget;
        let memory = budget.memory / budget.threads as u64;
        let mut list = ((memory / 5) as usize / R::BYTES).clamp(1 << 10, MAX_LIST);
        let parents = step
            .current
            .packs()
            .iter()
            .map(|pack| pack.tally.states)
            .sum::<u64>();
        let workers = (budget.threads * budget.processes) as u64;
        let (task, chunk) = match step.stage {
            // Few large tasks drop more duplicates before they are written. Most fill their list once.
            Stage::Spill => {
                let task = even_share(parents, 2 * workers, list as u64 / 4);
                // A bucket decodes in vain about a chunk of every spill pack, and smaller chunks need larger indexes.
                (
                    task,
                    (list / 8 / (parents / task + 1) as usize).max(list.isqrt()),
                )
            }
            Stage::Layer => (
                even_share(2 * parents, 4 * workers, list as u64 / 2),
                MAX_RANKS,
            ),
        };
        let task = budget.task_weight.unwrap_or(task).max(1);
        if let Some(weight) = budget.task_weight {
            list = list.min(weight.saturating_mul(2).max(4) as usize);
        }
        Self {
            list,
            table: memory,
            read: memory / 48,
            task,
            chunk: chunk.min(MAX_RANKS).min(task as usize),
        }
    }
}

/// A weight that cuts `total` into a multiple of `parts` tasks, none heavier than `most`.
fn even_share(total: u64, parts: u64, most: u64) -> u64 {
    total
        .div_ceil(total.div_ceil(most).max(1).next_multiple_of(parts))
        .max(MIN_WEIGHT.min(most))
}

/// Cuts the lowest keys of `open` into tasks with about `weight` states of `layer` each.
pub(super) fn tasks(step: &Step, layer: &Layer, open: &KeySet, weight: u64) -> Result<Vec<Task>> {
    let (samples, horizon) = sample(step, layer, open, weight.div_ceil(SAMPLES_PER_TASK))?;
    let mut samples = samples.into_iter().peekable();
    let mut tasks = Vec::new();
    for range in open
        .ranges()
        .iter()
        .take_while(|range| range.start < horizon)
    {
        let end = range.end.min(horizon);
        let mut task = Task {
            range: KeyRange {
                start: range.start,
                end,
            },
            weight: 0,
            groups: Vec::new(),
        };
        while let Some((key, states)) = samples.next_if(|&(key, _)| key < end) {
            if task.weight >= weight && key > task.range.start {
                tasks.push(Task {
                    range: KeyRange {
                        end: key,
                        ..task.range
                    },
                    ..task.clone()
                });
                (task.range.start, task.weight) = (key, 0);
            }
            task.weight += states;
        }
        tasks.push(task);
    }
    Ok(tasks)
}

/// Keys in order, each standing for about `stride` states, and a key up to which they tell of all the open chunks.
fn sample(
    step: &Step,
    layer: &Layer,
    open: &KeySet,
    stride: u64,
) -> Result<(Vec<(Key, u64)>, Key)> {
    let (mut samples, mut horizon, mut states) = (Vec::new(), Key::END, 0u64);
    for pack in layer.packs() {
        if pack.first >= horizon
            || !open.overlaps(KeyRange {
                start: pack.first,
                end: after(pack.last),
            })
        {
            continue;
        }
        for entry in step
            .store
            .index(pack)?
            .iter()
            .filter(|entry| open.holds(entry.key, entry.key))
        {
            states = states.saturating_add(entry.states);
            if states >= stride {
                samples.extend(
                    Some((entry.key, std::mem::take(&mut states))).filter(|_| entry.key < horizon),
                );
            }
            if samples.len() == 2 * MAX_SAMPLES {
                horizon = after(samples.select_nth_unstable(MAX_SAMPLES).1.0);
                samples.truncate(MAX_SAMPLES);
            }
        }
    }
    samples.sort_unstable();
    Ok((samples, horizon))
}

pub(super) fn after(key: Key) -> Key {
    Key(key.0.saturating_add(Key::from(1).0))
}
