//! The second sweep of a layer. A job reads one range of ranks from the packs of the spill,
//! removes the duplicates and the states of earlier layers, and writes the rest as a part of the
//! new layer.
//!
//! A dense range is collected in a bitmap, and a sparse one in a list. Tasks are cut from a sample,
//! so a range may turn out to have more children than the list can hold. The job then finishes only
//! the lower part of the range, and makes another *pass* for the rest.
//!
//! A pack is cut only between passes, since only then has the set shown that it was intact.

use super::chunk::MAX_CHUNK_LEN;
use super::limits::JobLimits;
use super::pack_list::PackList;
use super::reader::Reader;
use super::sum::{Sum, flip_bit};
use super::writer::Writer;
use super::{Buffers, General, Rank, key, wrapping_add};
use crate::error::Result;
use crate::guard::{Checked, Guard, Site};
use crate::store::{Edges, Stage};
use crate::sweep::{Job, Output, Step, Task};
use std::ops::Range;

/// With a larger bitmap than this, sorting a list is faster.
const MAX_BITS_PER_CHILD: u64 = 512;

pub(super) struct MergeJob<'a, R> {
    merger: Merger<'a, R>,
    /// This is opened with the job, so that its first reads overlap the work of other jobs.
    first_pass: Inputs<'a, R>,
}

struct Merger<'a, R> {
    engine: &'a General<'a, R>,
    step: &'a Step<'a>,
    limits: JobLimits,
    spill_packs: PackList<'a>,
    progress: Checked<Progress<R>>,
}

/// How far a job has come.
#[derive(Hash)]
struct Progress<R> {
    /// The ranks that the job has still to do.
    range: Range<R>,
    /// The rank at which the current pass ends.
    pass_end: R,
    uses_bitmap: bool,
    /// The moves that the current pass has counted.
    edges: Edges,
}

/// What one pass reads.
struct Inputs<'a, R> {
    children: Reader<'a, R>,
    previous: Reader<'a, R>,
    /// In a bipartite space no child is in the current layer, so it is not read.
    current: Option<Reader<'a, R>>,
}

impl<'a, R: Rank> MergeJob<'a, R> {
    pub fn prepare(engine: &'a General<R>, step: &'a Step, task: &'a Task) -> Result<Self> {
        let limits = *engine.shared_plan(step)?.limits;
        let spill_packs = PackList::of_spill(&step.spill, task);
        let range = engine.occupied_range(step, task.range, spill_packs)?;
        let worthwhile_bits = task.weight.saturating_mul(MAX_BITS_PER_CHILD);
        let max_window_len = R::small(limits.bitmap_bits.min(worthwhile_bits));
        let merger = Merger {
            engine,
            step,
            limits,
            spill_packs,
            progress: Checked::new(Progress {
                pass_end: range.end,
                uses_bitmap: range.end - range.start <= max_window_len,
                range,
                edges: Edges::default(),
            }),
        };
        let first_pass = merger.open_inputs()?;
        Ok(Self { merger, first_pass })
    }
}

impl<R: Rank> Job for MergeJob<'_, R> {
    fn build(self: Box<Self>, output: &mut Output) -> Result<()> {
        let mut merger = self.merger;
        let mut inputs = self.first_pass;
        let engine = merger.engine;
        engine.with_buffers(|buffers| {
            while merger.run_pass(inputs, buffers, output)? {
                if merger.progress.range.is_empty() {
                    return merger.check_progress().map(|()| true);
                }
                inputs = merger.open_inputs()?;
            }
            Ok(false)
        })
    }
}

impl<'a, R: Rank> Merger<'a, R> {
    fn open_inputs(&self) -> Result<Inputs<'a, R>> {
        let step = self.step;
        let range = &self.progress.range;
        let open = |layer| {
            self.engine
                .layer_reader(step, layer, range.clone(), self.limits)
        };
        Ok(Inputs {
            children: Reader::new(
                self.engine,
                step.store,
                self.spill_packs,
                range.clone(),
                self.limits.read_bytes,
            )?,
            previous: open(&step.previous)?,
            current: if self.engine.states.bipartite() {
                None
            } else {
                Some(open(&step.current)?)
            },
        })
    }

    fn check_progress(&self) -> Result<()> {
        let intact = self.progress.is_intact();
        let guards = self.step.guards();
        guards.require(Guard::JobRanges, intact, "a task's range")
    }

    /// Declares that the earlier passes are done. Returns whether to go on.
    fn checkpoint(&self, output: &mut Output) -> Result<bool> {
        output.checkpoint_after(key(self.progress.range.start), || self.check_progress())
    }

    /// Writes as much of the job's range as fits in memory. Returns `false` if the job was told to
    /// stop.
    fn run_pass(
        &mut self,
        inputs: Inputs<R>,
        buffers: &mut Buffers<R>,
        output: &mut Output,
    ) -> Result<bool> {
        if !self.collect_children(inputs.children, buffers, output)? {
            return Ok(false);
        }
        self.step.guards().expose(Site::JobRange, |random| {
            let end = &mut self.progress.unguarded().pass_end;
            flip_bit(std::slice::from_mut(end), random);
        });
        if !self.progress.uses_bitmap {
            buffers.set.merge_list()?;
        }

        let Some(down) = self.remove_layer(inputs.previous, buffers, output)? else {
            return Ok(false);
        };
        self.progress.update(|progress| progress.edges.down = down);
        if let Some(current) = inputs.current {
            let Some(level) = self.remove_layer(current, buffers, output)? else {
                return Ok(false);
            };
            self.progress
                .update(|progress| progress.edges.level = level);
        }
        self.write_new_states(buffers, output)?;

        self.progress.update(|progress| {
            let edges = std::mem::take(&mut progress.edges);
            output.draft().count_edges(self.engine.moves_of(edges));
            progress.range.start = progress.pass_end;
            progress.pass_end = progress.range.end;
        });
        self.check_progress()?;
        self.checkpoint(output)
    }

    /// Fills the set with the children in the job's range, or ends the pass earlier if they do not
    /// fit. Returns `false` if the job was told to stop.
    fn collect_children(
        &mut self,
        mut children: Reader<R>,
        buffers: &mut Buffers<R>,
        output: &mut Output,
    ) -> Result<bool> {
        self.check_progress()?;
        let mut window = self.progress.range.clone();
        if !self.progress.uses_bitmap {
            window.end = window.start;
        }
        let set = &mut buffers.set;
        let list_len = self.limits.list_len;
        // The list can pass its limit by one chunk before that is noticed.
        set.prepare(window, list_len + MAX_CHUNK_LEN, self.step.guards());
        while let Some(chunk) = children.next_chunk(&mut buffers.codec)? {
            set.insert(chunk.ranks, chunk.sum);
            if set.list().len() >= list_len {
                // The upper half of the list is left for the next pass. The lowest rank always
                // stays, however many repeats it has, or the job would never get past it.
                set.merge_list()?;
                let after_lowest = wrapping_add(set.list()[0], R::small(1));
                let end = set.list()[list_len / 2].max(after_lowest);
                self.progress.update(|progress| progress.pass_end = end);
                set.truncate_list(end);
                children.end_at(end);
            }
            if !self.checkpoint(output)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Removes the states of an old layer from the set. Returns the number of moves that led to
    /// them, or `None` if the job was told to stop.
    fn remove_layer(
        &self,
        mut layer: Reader<R>,
        buffers: &mut Buffers<R>,
        output: &mut Output,
    ) -> Result<Option<u64>> {
        layer.end_at(self.progress.pass_end);
        let mut remover = buffers.set.remover();
        while let Some(chunk) = layer.next_chunk(&mut buffers.codec)? {
            remover.remove(chunk.ranks);
            chunk.check(self.step.guards())?;
            if !self.checkpoint(output)? {
                return Ok(None);
            }
        }
        Ok(Some(remover.finish()))
    }

    /// Empties the set, which has only states of the new layer by now, into the current pack.
    fn write_new_states(&mut self, buffers: &mut Buffers<R>, output: &mut Output) -> Result<()> {
        let states = &self.engine.states;
        let progress = &mut self.progress;
        let guards = self.step.guards();
        let repeats = if progress.uses_bitmap {
            buffers.set.drop_repeats_in(progress.range.clone())
        } else {
            buffers.set.drop_repeats_from_list()
        };
        progress.update(|progress| progress.edges.up = repeats);

        let mut writer = Writer {
            codec: &mut buffers.codec,
            stage: Stage::Layer,
            // All ranks of a layer's chunk must stand for equally many states.
            cut_points: &[states.pairs_end()],
            bound: states.bound(),
            guards,
        };
        buffers.set.drain(self.limits.chunk_len, |ranks| {
            // A bitmap still has the ranks that it took in before the pass was shortened.
            let end = progress.pass_end;
            let (new, left_for_later) = ranks.split_at(ranks.partition_point(|&rank| rank < end));
            let mut sum = Sum::of(left_for_later);
            if new.is_empty() {
                return Ok(sum);
            }
            // The states are counted first, so that the sum vouches for what was counted.
            let draft = output.draft();
            draft.count_states(|tally| states.tally(new, tally));
            sum += writer.push(new, draft)?;
            progress.update(|progress| progress.edges.up += new.len() as u64);
            Ok(sum)
        })
    }
}
