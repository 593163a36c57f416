//! Carrying out one task: reading the stored segments that it needs, and building new ones.
//!
//! A segment that is being built is called a *target*. Its states are those that one move reaches
//! from the current layer, less those that were seen before:
//!
//! ```text
//! next[target] = (union of the moved current[source] over the links into target)
//!                - previous[target] - current[target]
//! ```
//!
//! The last term is left out if the puzzle is bipartite, since no move then stays within a layer.
//!
//! A stored segment stays decoded until its last use if the memory allows. Before any of the job's
//! work is sent on, all the memory that it came of is checked for flipped bits.

use super::addressing::Addressing;
use super::decoded::DecodedEntries;
use super::engine::BlockEngine;
use super::kernel::MergeInputs;
use super::memory::Shares;
use super::scratch::Scratch;
use super::split_pair::Exchanged;
use super::work_list::{Batch, Role, Target, WorkList};
use crate::error::Result;
use crate::guard::{Guard, Site};
use crate::store::{Draft, Edges, Fetched};
use crate::sweep::{Job, Output, Step, Task};

/// A task whose work has been listed, and whose first entries have been read.
pub(super) struct BlockJob<'a, A: Addressing> {
    engine: &'a BlockEngine<A>,
    step: &'a Step<'a>,
    shares: Shares,
    work: WorkList<'a, A>,
    /// The entries of the first batch, until the job begins.
    read_ahead: Option<Fetched<'a>>,
}

impl<'a, A: Addressing> BlockJob<'a, A> {
    /// Lists the task's targets and their inputs, and reads the inputs of the first batch.
    pub fn prepare(engine: &'a BlockEngine<A>, step: &'a Step, task: &Task) -> Result<Self> {
        let shares = Shares::of(step.budget);
        let mut job = Self {
            engine,
            step,
            shares,
            work: WorkList::new(engine.addressing(), step, task, shares.batch)?,
            read_ahead: None,
        };
        job.read_ahead = Some(job.fetch(&job.work.batches[0])?);
        job.work.expose_waiting(step.guards());
        Ok(job)
    }

    fn fetch(&self, batch: &Batch) -> Result<Fetched<'a>> {
        self.step.store.fetch(self.work.extents_of(batch).collect())
    }

    fn build_batches(&mut self, scratch: &mut Scratch, output: &mut Output) -> Result<()> {
        let guards = self.step.guards();
        // A flip while the job waited is better found now than by an index out of bounds.
        self.work.audit(guards)?;
        self.work.expose_in_use(guards);
        scratch.merger.limit_tables(self.shares.tables);
        for batch in self.work.batches.iter() {
            let fetched = match self.read_ahead.take() {
                Some(fetched) => fetched,
                None => self.fetch(batch)?,
            };
            let go_on = self.build_batch(batch, &fetched, scratch, output)?;
            if !go_on {
                break;
            }
        }
        self.work.audit(guards)
    }

    /// Builds the targets of `batch`, and returns whether the job should go on.
    fn build_batch(
        &self,
        batch: &Batch,
        fetched: &Fetched,
        scratch: &mut Scratch,
        output: &mut Output,
    ) -> Result<bool> {
        let (work, shares, guards) = (&self.work, self.shares, self.step.guards());
        let last_use = work.last_uses(batch);
        let blocks = self.engine.blocks();
        let mut decoded = DecodedEntries::new(blocks, fetched, guards, shares.decoded_within_group);
        for index in batch.targets.clone() {
            let target = &work.targets[index];
            for input in work.inputs_of(target) {
                decoded.decode(input.entry, scratch)?;
            }
            self.build_target(target, fetched, &decoded, scratch, output.draft())?;
            for input in work.inputs_of(target) {
                if last_use[input.entry] == index {
                    decoded.release(input.entry, scratch)?;
                }
            }

            let group = target.segment.group();
            let next = work.targets.get(index + 1);
            let ends_group = next.is_some_and(|next| next.segment.group() != group);
            let max_kept = if ends_group {
                shares.decoded_between_groups
            } else {
                shares.decoded_within_group
            };
            decoded.evict(max_kept, &last_use, scratch)?;
            if !ends_group {
                continue;
            }
            let go_on = output.checkpoint_after(group.end(), || {
                work.audit(guards)?;
                work.audit_copy(batch, fetched.extents(), guards)?;
                decoded.audit(scratch)
            })?;
            if !go_on {
                return Ok(false);
            }
        }
        work.audit_copy(batch, fetched.extents(), guards)?;
        decoded.release_all(scratch)?;
        Ok(true)
    }

    /// Builds one target from its decoded inputs, and adds it and the moves into it to `draft`.
    fn build_target(
        &self,
        target: &Target,
        fetched: &Fetched,
        decoded: &DecodedEntries,
        scratch: &mut Scratch,
        draft: &mut Draft,
    ) -> Result<()> {
        let (engine, guards) = (self.engine, self.step.guards());
        let copies = self.exchange_split_pairs(target, fetched, decoded, scratch)?;
        let mut unused_copies = copies.iter();
        let mut inputs = MergeInputs::default();
        let mut routes = Vec::new();
        let mut source_states = 0u64;
        for input in self.work.inputs_of(target) {
            let segment = decoded.get(input.entry)?;
            match &input.role {
                Role::Source(route) => {
                    if engine.addressing().exchanges_split_pair(route)
                        && let Some(copy) = unused_copies.next()
                    {
                        inputs.sources.push(&copy.segment);
                    } else {
                        inputs.sources.push(segment);
                    }
                    routes.push(*route);
                    let entry = fetched.extents()[input.entry].entry;
                    source_states = source_states.wrapping_add(entry.states);
                }
                Role::Previous => inputs.previous = Some(segment),
                Role::Current => inputs.current = Some(segment),
            }
        }
        let Scratch {
            merger,
            builder,
            codec,
            ..
        } = scratch;
        let addressing = engine.addressing();
        let routes = addressing.routes(target.segment, self.step.depth.index(), &routes);
        let landings =
            merger.merge(engine.cpu, &engine.tables, routes, &inputs, guards, builder)?;
        for copy in copies {
            scratch.free_buffers.push(copy.release(guards)?);
        }

        // As many moves lead into a mirror image that is not stored as into the target itself.
        let has_image = addressing.has_image(target.segment);
        let weight = if has_image { 2 } else { 1 };
        let moves = landings.moved.unwrap_or(source_states);
        let up = moves.wrapping_sub(landings.on_previous + landings.on_current);
        draft.count_edges(Edges {
            down: landings.on_previous * weight,
            level: landings.on_current * weight,
            up: up.wrapping_mul(weight),
        });

        guards.expose(Site::NewSegment, |random| builder.flip(random));
        let has_only_states = engine.write_segment(target.segment, builder, codec, draft);
        // This comes after the checksum and the encoding, so it sees a flip that either has read.
        let intact = has_only_states && builder.is_consistent(engine.cpu);
        guards.require(Guard::NewSegment, intact, "a segment that was being built")
    }

    /// Copies those sources of `target` that need their split pair exchanged, in their order.
    fn exchange_split_pairs(
        &self,
        target: &Target,
        fetched: &Fetched,
        decoded: &DecodedEntries,
        scratch: &mut Scratch,
    ) -> Result<Vec<Exchanged>> {
        let mut copies = Vec::new();
        for input in self.work.inputs_of(target) {
            if let Role::Source(route) = &input.role
                && self.engine.addressing().exchanges_split_pair(route)
            {
                copies.push(Exchanged::new(
                    self.engine.cpu,
                    decoded.get(input.entry)?,
                    fetched.extents()[input.entry].entry.states,
                    &mut scratch.builder,
                    scratch.free_buffers.pop().unwrap_or_default(),
                    self.step.guards(),
                )?);
            }
        }
        Ok(copies)
    }
}

impl<A: Addressing> Job for BlockJob<'_, A> {
    fn build(mut self: Box<Self>, output: &mut Output) -> Result<()> {
        let engine = self.engine;
        engine.with_scratch(|scratch| self.build_batches(scratch, output))
    }
}
