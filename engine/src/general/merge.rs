//! The second sweep of a layer. A job reads one range of ranks from every pack of the spill,
//! removes the duplicates and the states of earlier layers, and writes the rest as a part of the
//! new layer.
//!
//! A dense range is collected in a bitmap, and a sparse one in a list. Tasks are cut from a sample,
//! so a range may turn out to have more children than the list can hold. The job then finishes only
//! the lower part of the range, and makes another *pass* for the rest.

use super::chunk::MAX_CHUNK_LEN;
use super::plan::JobLimits;
use super::reader::Reader;
use super::{Buffers, General, Rank, key};
use crate::error::Result;
use crate::sweep::{Job, Output, Step, Task};
use std::ops::Range;

/// With a larger bitmap than this, sorting a list is faster.
const MAX_BITS_PER_CHILD: u64 = 512;

pub(super) struct MergeJob<'a, R> {
    merger: Merger<'a, R>,
    /// This is opened with the job, so that its first reads overlap the work of other jobs.
    first_pass: Pass<'a, R>,
}

/// What stays the same in all passes of a job.
struct Merger<'a, R> {
    engine: &'a General<'a, R>,
    step: &'a Step<'a>,
    limits: JobLimits,
    uses_bitmap: bool,
}

/// The input of one pass.
struct Pass<'a, R> {
    /// The ranks that the job has still to do.
    range: Range<R>,
    children: Reader<'a, R>,
    /// The layers in which a child may already be.
    old_layers: Vec<Reader<'a, R>>,
}

impl<'a, R: Rank> MergeJob<'a, R> {
    pub fn prepare(engine: &'a General<R>, step: &'a Step, task: &Task) -> Result<Self> {
        let limits = JobLimits::of::<R>(step);
        let range = engine.occupied_range(task.range, &step.spill);
        let worthwhile_bits = task.weight.saturating_mul(MAX_BITS_PER_CHILD);
        let max_window_len = R::small(limits.bitmap_bits.min(worthwhile_bits));
        let merger = Merger {
            engine,
            step,
            limits,
            uses_bitmap: range.end - range.start <= max_window_len,
        };
        let first_pass = merger.open_pass(range)?;
        Ok(Self { merger, first_pass })
    }
}

impl<R: Rank> Job for MergeJob<'_, R> {
    fn build(self: Box<Self>, output: &mut Output) -> Result<()> {
        let merger = self.merger;
        let mut pass = self.first_pass;
        let end = pass.range.end;
        let mut buffers = merger.engine.take_buffers();
        while let Some(reached) = merger.run_pass(pass, &mut buffers, output)? {
            if reached >= end {
                merger.engine.return_buffers(buffers);
                break;
            }
            pass = merger.open_pass(reached..end)?;
        }
        Ok(())
    }
}

impl<'a, R: Rank> Merger<'a, R> {
    fn open_pass(&self, range: Range<R>) -> Result<Pass<'a, R>> {
        let step = self.step;
        let open = |layer| Reader::new(step.store, layer, range.clone(), self.limits.read_bytes);
        let children = open(&step.spill)?;
        let mut old_layers = vec![open(&step.previous)?];
        if !self.engine.states.bipartite() {
            old_layers.push(open(&step.current)?);
        }
        Ok(Pass {
            range,
            children,
            old_layers,
        })
    }

    /// Writes as much of the pass's range as fits in memory. Returns the rank at which that part
    /// ends, or `None` if the job was told to stop.
    fn run_pass(
        &self,
        pass: Pass<R>,
        buffers: &mut Buffers<R>,
        output: &mut Output,
    ) -> Result<Option<R>> {
        let start = pass.range.start;
        let Some(end) = self.collect_children(pass.children, pass.range, buffers, output)? else {
            return Ok(None);
        };
        buffers.set.merge_list();

        for mut layer in pass.old_layers {
            layer.end_at(end);
            let mut remover = buffers.set.remover();
            while let Some(ranks) = layer.next_chunk(&mut buffers.decoder, self.engine.bound)? {
                remover.remove(ranks);
                if !output.checkpoint(key(start))? {
                    return Ok(None);
                }
            }
        }

        let drained = buffers.set.drain(self.limits.chunk_len, |ranks, encoder| {
            encoder.push(ranks, output.draft());
            output
                .draft()
                .count_states(|tally| self.engine.states.tally(ranks, tally));
            let next_rank = ranks[ranks.len() - 1] + R::small(1);
            output.checkpoint(key(next_rank))
        })?;
        if !drained || !output.checkpoint(key(end))? {
            return Ok(None);
        }
        Ok(Some(end))
    }

    /// Fills the set with the children in `range`, or in as much of its lower part as fits. Returns
    /// the rank at which that part ends, or `None` if the job was told to stop.
    fn collect_children(
        &self,
        mut children: Reader<R>,
        range: Range<R>,
        buffers: &mut Buffers<R>,
        output: &mut Output,
    ) -> Result<Option<R>> {
        let Range { start, mut end } = range;
        let set = &mut buffers.set;
        let list_len = self.limits.list_len;
        let window = if self.uses_bitmap {
            start..end
        } else {
            start..start
        };
        // The list can pass its limit by one chunk before that is noticed.
        set.prepare(window, list_len + MAX_CHUNK_LEN);
        while let Some(ranks) = children.next_chunk(&mut buffers.decoder, self.engine.bound)? {
            set.insert(ranks);
            if set.list().len() >= list_len {
                set.merge_list();
                // If the list is over half full even without its duplicates, the ranks past the
                // half are left for the next pass.
                if let Some(&first_excess) = set.list().get(list_len / 2) {
                    set.truncate_list(list_len / 2);
                    end = first_excess;
                    children.end_at(end);
                }
            }
            // Nothing has been written yet, so this only asks whether to stop.
            if !output.checkpoint(key(start))? {
                return Ok(None);
            }
        }
        Ok(Some(end))
    }
}
