//! The first sweep of a layer. A job reads a range of the current layer, the *parents*, and writes
//! their children as packs of the spill.
//!
//! The children are collected in a set, which is written out whenever it is full. Most children lie
//! near their parents, or near some rank that the space can predict, so the set's window is put
//! there.
//!
//! Each child stands for one move. A job counts the moves of the children that it drops, and leaves
//! those that it writes to the second sweep.

use super::limits::JobLimits;
use super::pack_list::PackList;
use super::reader::{Chunk, Reader};
use super::sum::flip_bit;
use super::writer::Writer;
use super::{Buffers, General, Rank, SharedPlan, key, wrapping_add};
use crate::error::Result;
use crate::guard::{Checked, Guard, Site};
use crate::store::{Edges, Stage};
use crate::sweep::{Job, Output, Step, Task};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The most parents that are expanded at once, which is few enough for their children to stay in
/// the processor's cache.
const MAX_BATCH_LEN: usize = 2048;
/// A larger bitmap than this takes longer to scan than it saves in sorting.
const MAX_BITS_PER_PARENT: u64 = 1024;
/// The set is written out at least this often, even if it is not full. That bounds the work that an
/// interruption loses in a space whose moves are slow to compute.
const MAX_TIME_BETWEEN_SPILLS: Duration = Duration::from_secs(15);

pub(super) struct ExpandJob<'a, R> {
    engine: &'a General<'a, R>,
    step: &'a Step<'a>,
    plan: Arc<SharedPlan<R>>,
    limits: JobLimits,
    ranges: Checked<Ranges<R>>,
    parents: Reader<'a, R>,
}

#[derive(Hash)]
struct Ranges<R> {
    /// The ranks of the parents whose children have not been written yet.
    parents: Range<R>,
    /// The ranks of the children that go into the bitmap.
    window: Range<R>,
}

/// What the set has gathered since it was last written out.
struct Unspilled {
    /// The number of children, repeats included.
    children: usize,
    since: Instant,
}

impl Unspilled {
    fn new() -> Self {
        Self {
            children: 0,
            since: Instant::now(),
        }
    }
}

impl<'a, R: Rank> ExpandJob<'a, R> {
    pub fn prepare(engine: &'a General<R>, step: &'a Step, task: &Task) -> Result<Self> {
        let plan = engine.shared_plan(step)?;
        let limits = *plan.limits;
        let packs = PackList::of_layer(&step.current, task.range);
        let parents = engine.occupied_range(step, task.range, packs)?;
        let worthwhile_bits = task.weight.saturating_mul(MAX_BITS_PER_PARENT);
        let window = centred_window(
            engine.states.typical_child(parents.start),
            parents.end - parents.start,
            R::small(limits.bitmap_bits.min(worthwhile_bits)),
            engine.states.bound(),
        );
        let ranges = Checked::new(Ranges { parents, window });
        Ok(Self {
            engine,
            step,
            plan,
            limits,
            parents: engine.layer_reader(step, &step.current, ranges.parents.clone(), limits)?,
            ranges,
        })
    }

    /// Expands all parents. Returns `false` if the job was told to stop before the end.
    fn expand_all(&mut self, buffers: &mut Buffers<R>, output: &mut Output) -> Result<bool> {
        let guards = self.step.guards();
        guards.expose(Site::JobRange, |random| {
            let start = &mut self.ranges.unguarded().window.start;
            flip_bit(std::slice::from_mut(start), random);
        });
        self.check_ranges()?;
        let window = self.ranges.window.clone();
        buffers.set.prepare(window, self.limits.list_len, guards);
        let mut unspilled = Unspilled::new();
        let mut batch_len = 1;
        let mut copy = Vec::new();
        while let Some(Chunk { ranks, sum }) = self.parents.next_chunk(&mut buffers.codec)? {
            // The chunk is copied out of the codec, because `spill` needs the codec too.
            ranks.clone_into(&mut copy);
            guards.expose(Site::Parents, |random| flip_bit(&mut copy, random));
            let parents = Chunk { ranks: &copy, sum };
            let mut rest = parents.ranks;
            while !rest.is_empty() {
                let (batch, later) = rest.split_at(batch_len.min(rest.len()));
                rest = later;
                self.insert_children(batch, &parents, buffers)?;
                unspilled.children += buffers.children.len();
                batch_len = self.next_batch_len(batch_len, batch.len(), buffers.children.len());

                if self.should_spill(&unspilled, buffers.set.list().len()) {
                    let next_parent = wrapping_add(batch[batch.len() - 1], R::small(1));
                    parents.check(guards)?;
                    self.spill(next_parent, buffers, output)?;
                    unspilled = Unspilled::new();
                    // The keys in a pack must ascend, so the next children need a new pack.
                    let done = key(self.ranges.parents.start);
                    self.check_ranges()?;
                    output.cut(done)?;
                }
                let done = key(self.ranges.parents.start);
                if !output.checkpoint_after(done, || self.check_ranges())? {
                    return Ok(false);
                }
            }
            parents.check(guards)?;
        }
        self.spill(self.ranges.parents.end, buffers, output)?;
        self.check_ranges()?;
        Ok(true)
    }

    fn check_ranges(&self) -> Result<()> {
        let guards = self.step.guards();
        guards.require(Guard::JobRanges, self.ranges.is_intact(), "a task's range")
    }

    /// Adds the children of `batch`, which is a part of `parents`, to the set.
    fn insert_children(
        &self,
        batch: &[R],
        parents: &Chunk<R>,
        buffers: &mut Buffers<R>,
    ) -> Result<()> {
        let guards = self.step.guards();
        let children = &mut buffers.children;
        children.clear();
        let expand = || self.engine.states.expand(batch, children, guards);
        let outcome = catch_unwind(AssertUnwindSafe(expand));
        if !matches!(outcome, Ok(Ok(_))) {
            // A space that is given a false rank may fail or panic, and is then not to blame.
            parents.check(guards)?;
        }
        let sum = outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
        guards.expose(Site::Children, |random| flip_bit(children, random));
        buffers.set.insert(children, sum);
        Ok(())
    }

    /// How many parents to expand next, given that the last `parents` had `children` children.
    ///
    /// A state may have any number of children, and those of one batch must fit in the last eighth
    /// of the list. So a batch aims at a sixteenth, starts at one parent, and at most doubles.
    fn next_batch_len(&self, batch_len: usize, parents: usize, children: usize) -> usize {
        let fitting = parents * self.limits.list_len / (16 * children + 1);
        fitting.clamp(1, MAX_BATCH_LEN.min(2 * batch_len))
    }

    fn should_spill(&self, unspilled: &Unspilled, list_len: usize) -> bool {
        let full_len = self.limits.list_len - self.limits.list_len / 8;
        // The bitmap never fills up, so the second test bounds how much it adds to one pack.
        list_len >= full_len
            || unspilled.children >= 4 * full_len
            || unspilled.since.elapsed() >= MAX_TIME_BETWEEN_SPILLS
    }

    /// Empties the set, which holds the children of the parents below `next_parent`, into the
    /// current pack.
    fn spill(
        &mut self,
        next_parent: R,
        buffers: &mut Buffers<R>,
        output: &mut Output,
    ) -> Result<()> {
        let parents = self.ranges.update(|ranges| {
            std::mem::replace(&mut ranges.parents.start, next_parent)..next_parent
        });
        self.check_ranges()?;
        let edges = self.drop_densest(parents, buffers)?;
        output.draft().count_edges(self.engine.moves_of(edges));
        buffers.set.sort_list();
        let mut writer = Writer {
            codec: &mut buffers.codec,
            stage: Stage::Spill,
            cut_points: &self.plan.cut_points,
            bound: self.engine.states.bound(),
            guards: self.step.guards(),
        };
        buffers.set.drain(self.limits.chunk_len, |ranks| {
            writer.push(ranks, output.draft())
        })
    }

    /// Drops what need not be written from the part of the bitmap where the children of `parents`
    /// are densest, and returns the moves that led there.
    ///
    /// Up to half of all children belong to the previous layer. The second sweep would remove them
    /// anyway, but where they are dense it is cheaper to read that layer than to write them.
    fn drop_densest(&self, parents: Range<R>, buffers: &mut Buffers<R>) -> Result<Edges> {
        let window = &self.ranges.window;
        let typical_child = self.engine.states.typical_child(parents.start);
        let start = typical_child.clamp(window.start, window.end);
        let len = parents.end.minus(parents.start).min(window.end - start);
        let densest = start..start + len;
        let mut edges = Edges::default();
        if densest.is_empty() {
            return Ok(edges);
        }
        let step = self.step;
        let mut previous =
            self.engine
                .layer_reader(step, &step.previous, densest.clone(), self.limits)?;
        let mut remover = buffers.set.remover();
        while let Some(chunk) = previous.next_chunk(&mut buffers.codec)? {
            remover.remove(chunk.ranks);
            chunk.check(step.guards())?;
        }
        edges.down = remover.finish();
        if self.engine.states.bipartite() {
            // All that is left there belongs to the next layer, so it is enough to write it once.
            edges.up = buffers.set.drop_repeats_in(densest);
        }
        Ok(edges)
    }
}

impl<R: Rank> Job for ExpandJob<'_, R> {
    fn build(mut self: Box<Self>, output: &mut Output) -> Result<()> {
        let engine = self.engine;
        engine.with_buffers(|buffers| self.expand_all(buffers, output))
    }
}

/// A window of up to `max_len` ranks below `bound`, centred as well as possible on the `span` ranks
/// from `first`. It is empty if those do not fit in it.
fn centred_window<R: Rank>(first: R, span: R, max_len: R, bound: R) -> Range<R> {
    let len = max_len.min(bound);
    if span > len {
        return first..first;
    }
    let margin = (len - span) / R::small(2);
    let start = (first - margin.min(first)).min(bound - len);
    start..start + len
}
