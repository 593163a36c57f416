//! The first sweep of a layer. A job reads a range of the current layer, the *parents*, and writes
//! their children as packs of the spill.
//!
//! The children are collected in a set, which is written out whenever it is full. Most children lie
//! near their parents, or near some rank that the space can predict, so the set's window is put
//! there.

use super::plan::JobLimits;
use super::reader::Reader;
use super::{Buffers, General, Rank, key};
use crate::error::Result;
use crate::sweep::{Job, Output, Step, Task};
use std::ops::Range;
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
    limits: JobLimits,
    /// The ranks of the parents.
    range: Range<R>,
    /// The ranks of the children that go into the bitmap.
    window: Range<R>,
    parents: Reader<'a, R>,
}

/// What the set has gathered since it was last written out.
struct Unspilled<R> {
    /// The children of all lower parents have been written.
    first_parent: R,
    /// The number of children, duplicates included.
    children: usize,
    since: Instant,
}

impl<R> Unspilled<R> {
    fn starting_at(first_parent: R) -> Self {
        Self {
            first_parent,
            children: 0,
            since: Instant::now(),
        }
    }
}

impl<'a, R: Rank> ExpandJob<'a, R> {
    pub fn prepare(engine: &'a General<R>, step: &'a Step, task: &Task) -> Result<Self> {
        let limits = JobLimits::of::<R>(step);
        let range = engine.occupied_range(task.range, &step.current);
        let worthwhile_bits = task.weight.saturating_mul(MAX_BITS_PER_PARENT);
        let window = centred_window(
            engine.states.typical_child(range.start),
            range.end - range.start,
            R::small(limits.bitmap_bits.min(worthwhile_bits)),
            engine.bound,
        );
        let parents = Reader::new(step.store, &step.current, range.clone(), limits.read_bytes)?;
        Ok(Self {
            engine,
            step,
            limits,
            range,
            window,
            parents,
        })
    }

    /// Expands all parents. Returns `false` if the job was told to stop before the end.
    fn expand_all(&mut self, buffers: &mut Buffers<R>, output: &mut Output) -> Result<bool> {
        buffers
            .set
            .prepare(self.window.clone(), self.limits.list_len);
        let mut unspilled = Unspilled::starting_at(self.range.start);
        let mut batch_len = 1;
        let mut parents = Vec::new();
        while let Some(chunk) = self
            .parents
            .next_chunk(&mut buffers.decoder, self.engine.bound)?
        {
            // The chunk is copied out of the decoder, because `spill` needs the decoder too.
            chunk.clone_into(&mut parents);
            let mut rest = &parents[..];
            while !rest.is_empty() {
                let (batch, later) = rest.split_at(batch_len.min(rest.len()));
                rest = later;
                buffers.children.clear();
                self.engine.states.expand(batch, &mut buffers.children)?;
                buffers.set.insert(&buffers.children);
                unspilled.children += buffers.children.len();
                batch_len = self.next_batch_len(batch_len, batch.len(), buffers.children.len());

                if self.should_spill(&unspilled, buffers.set.list().len()) {
                    let next_parent = batch[batch.len() - 1] + R::small(1);
                    self.spill(unspilled.first_parent..next_parent, buffers, output)?;
                    unspilled = Unspilled::starting_at(next_parent);
                    // The keys in a pack must ascend, so the next children need a new pack.
                    output.cut(key(next_parent))?;
                }
                if !output.checkpoint(key(unspilled.first_parent))? {
                    return Ok(false);
                }
            }
        }
        self.spill(unspilled.first_parent..self.range.end, buffers, output)?;
        Ok(true)
    }

    /// How many parents to expand next, given that the last `parents` had `children` children.
    ///
    /// A state may have any number of children, and those of one batch must fit in the last eighth
    /// of the list. So a batch aims at a sixteenth, starts at one parent, and at most doubles.
    fn next_batch_len(&self, batch_len: usize, parents: usize, children: usize) -> usize {
        let fitting = parents * self.limits.list_len / (16 * children + 1);
        fitting.clamp(1, MAX_BATCH_LEN.min(2 * batch_len))
    }

    fn should_spill(&self, unspilled: &Unspilled<R>, list_len: usize) -> bool {
        let full_len = self.limits.list_len - self.limits.list_len / 8;
        // The bitmap never fills up, so the second test bounds how much it adds to one pack.
        list_len >= full_len
            || unspilled.children >= 4 * full_len
            || unspilled.since.elapsed() >= MAX_TIME_BETWEEN_SPILLS
    }

    /// Empties the set, which holds the children of `parents`, into the current pack.
    fn spill(
        &self,
        parents: Range<R>,
        buffers: &mut Buffers<R>,
        output: &mut Output,
    ) -> Result<()> {
        buffers.set.sort_list();
        self.remove_previous_layer(parents, buffers)?;
        buffers.set.drain(self.limits.chunk_len, |ranks, encoder| {
            encoder.push(ranks, output.draft());
            Ok(true)
        })?;
        Ok(())
    }

    /// Removes the states of the previous layer from the part of the bitmap where the children of
    /// `parents` are densest.
    ///
    /// Up to half of all children belong to the previous layer. The second sweep would remove them
    /// anyway, but where they are dense it is cheaper to read that layer than to write them.
    fn remove_previous_layer(&self, parents: Range<R>, buffers: &mut Buffers<R>) -> Result<()> {
        let typical_child = self.engine.states.typical_child(parents.start);
        let start = typical_child.clamp(self.window.start, self.window.end);
        let len = (parents.end - parents.start).min(self.window.end - start);
        let densest = start..start + len;
        if densest.is_empty() {
            return Ok(());
        }
        let step = self.step;
        let mut previous =
            Reader::new(step.store, &step.previous, densest, self.limits.read_bytes)?;
        while let Some(ranks) = previous.next_chunk(&mut buffers.decoder, self.engine.bound)? {
            buffers.set.remover().remove(ranks);
        }
        Ok(())
    }
}

impl<R: Rank> Job for ExpandJob<'_, R> {
    fn build(mut self: Box<Self>, output: &mut Output) -> Result<()> {
        let mut buffers = self.engine.take_buffers();
        let finished = self.expand_all(&mut buffers, output)?;
        if finished {
            self.engine.return_buffers(buffers);
        }
        Ok(())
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
