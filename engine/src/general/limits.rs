//! The sizes of a sweep's tasks, chunks and buffers.
//!
//! The weight of a task is about the number of ranks that it reads.

use super::Rank;
use super::chunk::MAX_CHUNK_LEN;
use crate::store::Stage;
use crate::sweep::Budget;

const MIN_LIST_LEN: usize = 1 << 10;
/// A job cannot stop while it sorts, and sorting this many ranks takes several seconds.
pub(super) const MAX_LIST_LEN: usize = 1 << 26;
/// See [`wanted_list_len`].
const USUAL_LIST_LEN: usize = 1 << 23;
const LIST_LEN_PER_ROOT: usize = 256;
/// Handing out a task lighter than this costs more than sharing the work gains.
const MIN_TASK_WEIGHT: u64 = 1 << 13;
/// The spill is taken to have this many ranks for each rank of the current layer.
const CHILDREN_PER_PARENT: u64 = 2;
/// Shorter chunks than this are made only where a test or a cut point calls for them.
const MIN_CHUNK_LEN: usize = 64;

/// The sizes that keep a job within its thread's share of the memory.
///
/// | Use                                           | Part of the thread's memory |
/// |-----------------------------------------------|-----------------------------|
/// | The list of ranks                             | 1/5                         |
/// | Room for merging the list                     | 1/10                        |
/// | The bitmap                                    | 1/8                         |
/// | Three readers, and three for the next job     | 1/8                         |
/// | The plan of the sweep                         | 1/32                        |
///
/// The rest is mostly for packs that are on their way to the disk.
#[derive(Clone, Copy, Default, Hash)]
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
    /// How many cut points each of the two old layers gives for the chunks of the spill.
    pub cut_points: u64,
    /// The bytes that each list of the plan may take. A plan that would need more covers only the
    /// lowest keys, and the rest are left for a later sweep.
    pub plan_bytes: usize,
}

impl JobLimits {
    /// The limits for a sweep that builds on a layer of `parents` ranks.
    pub fn new<R: Rank>(budget: Budget, stage: Stage, parents: u64) -> Self {
        let memory = budget.memory / budget.threads as u64;
        let workers = (budget.threads * budget.processes) as u64;
        let children = parents.saturating_mul(CHILDREN_PER_PARENT);
        let fitting_len = (memory / 5) as usize / R::BYTES;
        let mut list_len = wanted_list_len(parents).min(fitting_len).max(MIN_LIST_LEN);
        let mut plan_bytes = (budget.memory / 32) as usize;

        // A few large tasks remove more duplicates before writing than many small ones. With this
        // many parents, most tasks fill their list no more than once.
        let mut expand_weight = even_task_weight(parents, 2 * workers, list_len as u64 / 4);
        let mut merge_weight = even_task_weight(children, 4 * workers, list_len as u64 / 2);

        // Tests force small tasks. The list and the plan shrink with them, so that they overflow
        // there too.
        if let Some(forced) = budget.task_weight {
            expand_weight = forced.max(1);
            merge_weight = expand_weight;
            list_len = list_len.min(forced.saturating_mul(2).max(4) as usize);
            plan_bytes = plan_bytes.min(list_len.max(64) * 256);
        }

        let (task_weight, chunk_len) = match stage {
            Stage::Spill => {
                let packs = (parents / expand_weight + 1) as usize;
                (expand_weight, spill_chunk_len(list_len, packs))
            }
            // Tasks and cut points lie at the starts of a layer's chunks, so a task needs several.
            Stage::Layer => (merge_weight, (list_len / 16).max(MIN_CHUNK_LEN)),
        };
        // Each merge task should have a few cut points. But there must be far fewer of them than a
        // pack of the spill has ranks, or its chunks might each hold a single one.
        let cut_points = (3 * (children / merge_weight)).min(expand_weight / 16);
        Self {
            list_len,
            // A bit for each byte of the memory takes an eighth of it.
            bitmap_bits: memory,
            read_bytes: memory / 48,
            task_weight,
            chunk_len: chunk_len.min(MAX_CHUNK_LEN).min(task_weight as usize),
            cut_points,
            plan_bytes,
        }
    }
}

/// The length of the list if memory is no object.
///
/// The spill has a pack for each list, and there are about as many merge tasks. At worst each of
/// those tasks has a chunk in every pack. If the list grows with the square root of the layer, the
/// number of such pairs grows only in proportion to the layer.
fn wanted_list_len(parents: u64) -> usize {
    let len = LIST_LEN_PER_ROOT * parents.isqrt() as usize;
    len.clamp(USUAL_LIST_LEN, MAX_LIST_LEN)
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
/// The ends of a merge task fall inside chunks. If the cut points are poorly placed, it decodes
/// about one chunk of every pack in vain, so the chunks are made short enough for that to be an
/// eighth of its list. But shorter chunks need larger indexes, so there is a lower limit.
fn spill_chunk_len(list_len: usize, packs: usize) -> usize {
    (list_len / 8 / packs).max(2 * list_len.isqrt())
}
