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
//! Most stored segments are inputs of several targets. Each is read once for the whole task, and
//! stays decoded until its last use if the memory allows.

use super::address::{Segment, SegmentGroup};
use super::engine::BlockEngine;
use super::kernel::{Operation, Source, SparseSegment};
use super::scratch::Scratch;
use crate::error::Result;
use crate::store::{Extent, Fetched, Finder};
use crate::sweep::{Job, Output, Step, Task};
use std::collections::HashMap;
use std::collections::hash_map;
use std::ops::Range;

/// The decoded entries that are kept for a later segment group may take one part in this many of a
/// thread's memory.
const KEPT_MEMORY_DIVISOR: u64 = 8;

/// A stored segment that goes into a target.
struct Input {
    /// Its index among the job's fetched entries.
    entry: usize,
    operation: Operation,
}

/// A segment to be built.
struct Target {
    segment: Segment,
    /// Its part of the job's list of inputs.
    inputs: Range<usize>,
}

/// A task whose entries have been read.
pub(super) struct BlockJob<'a> {
    engine: &'a BlockEngine,
    /// The targets, in the order of their keys.
    targets: Vec<Target>,
    /// The inputs of all targets, one target after another.
    inputs: Vec<Input>,
    fetched: Fetched<'a>,
    /// For each fetched entry, the index of the last target that needs it.
    last_use: Vec<usize>,
    /// The memory for decoded entries that are kept for a later segment group.
    max_kept_bytes: usize,
}

impl<'a> BlockJob<'a> {
    /// Lists the task's targets and their inputs, and reads those inputs.
    pub fn prepare(engine: &'a BlockEngine, step: &'a Step, task: &Task) -> Result<Self> {
        let perfect_hash = &engine.perfect_hash;
        let is_bipartite = perfect_hash.is_bipartite();
        let mut current = LayerLookup::new(step.current.finder(step.store));
        let mut previous = LayerLookup::new(step.previous.finder(step.store));
        let mut targets = Vec::new();
        let mut inputs = Vec::new();
        let mut to_fetch = Vec::new();

        let members = |&group: &u64| perfect_hash.members(SegmentGroup(group), step.depth.index());
        for segment in task.groups.iter().flat_map(members) {
            let first_input = inputs.len();
            for link in perfect_hash.links(segment) {
                if let Some(entry) = current.request(link.source, &mut to_fetch)? {
                    let operation = Operation::Add(link.slot_move);
                    inputs.push(Input { entry, operation });
                }
            }
            if inputs.len() == first_input {
                // No state moves into this segment, so it stays empty.
                continue;
            }
            let in_current = if is_bipartite {
                None
            } else {
                current.request(segment, &mut to_fetch)?
            };
            let in_previous = previous.request(segment, &mut to_fetch)?;
            let operation = Operation::Subtract;
            if let Some(entry) = in_previous {
                inputs.push(Input { entry, operation });
            }
            if let Some(entry) = in_current {
                inputs.push(Input { entry, operation });
            }
            targets.push(Target {
                segment,
                inputs: first_input..inputs.len(),
            });
        }

        let mut last_use = vec![0; to_fetch.len()];
        for (index, target) in targets.iter().enumerate() {
            for input in &inputs[target.inputs.clone()] {
                last_use[input.entry] = index;
            }
        }
        let memory_per_thread = step.budget.memory / step.budget.threads as u64;
        Ok(Self {
            engine,
            targets,
            inputs,
            fetched: step.store.fetch(to_fetch)?,
            last_use,
            max_kept_bytes: (memory_per_thread / KEPT_MEMORY_DIVISOR) as usize,
        })
    }

    fn build_targets(&self, scratch: &mut Scratch, output: &mut Output) -> Result<()> {
        let engine = self.engine;
        let mut decoded = DecodedEntries::new(self.last_use.len());
        for (index, target) in self.targets.iter().enumerate() {
            let inputs = &self.inputs[target.inputs.clone()];
            self.decode_missing(inputs, &mut decoded, scratch)?;
            self.merge(inputs, &decoded, scratch);
            let draft = output.draft();
            engine.write_segment(target.segment, &scratch.builder, &mut scratch.codec, draft);

            for input in inputs {
                // Two inputs can share an entry, in which case the second finds it gone.
                if self.last_use[input.entry] == index
                    && let Some(buffer) = decoded.remove(input.entry)
                {
                    scratch.free_buffers.push(buffer);
                }
            }

            let group = target.segment.group();
            if let Some(next) = self.targets.get(index + 1)
                && next.segment.group() != group
            {
                self.evict(&mut decoded, scratch);
                let go_on = output.checkpoint(group.end())?;
                if !go_on {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Decodes the entries of those `inputs` that are not in `decoded` yet.
    fn decode_missing(
        &self,
        inputs: &[Input],
        decoded: &mut DecodedEntries,
        scratch: &mut Scratch,
    ) -> Result<()> {
        for input in inputs {
            if decoded.get(input.entry).is_some() {
                continue;
            }
            let mut buffer = scratch.free_buffers.pop().unwrap_or_default();
            let blocks = self.engine.blocks();
            self.fetched.parse(input.entry, |_, bytes| {
                scratch.codec.decode(bytes, blocks, &mut buffer)
            })?;
            decoded.insert(input.entry, buffer);
        }
        Ok(())
    }

    /// Builds the target that has these `inputs`, and leaves it in the scratch space's builder.
    fn merge(&self, inputs: &[Input], decoded: &DecodedEntries, scratch: &mut Scratch) {
        let source = |input: &Input| Source {
            segment: decoded.get(input.entry).expect("the inputs are decoded"),
            operation: input.operation,
        };
        let sources: Vec<Source> = inputs.iter().map(source).collect();
        let BlockEngine { cpu, tables, .. } = self.engine;
        scratch
            .merger
            .merge(*cpu, tables, &sources, &mut scratch.builder);
    }

    /// Drops decoded entries until the rest fit their share of the memory. Those whose last use is
    /// farthest away go first, and are decoded again when they are needed.
    fn evict(&self, decoded: &mut DecodedEntries, scratch: &mut Scratch) {
        let mut kept_bytes = decoded.memory();
        while kept_bytes > self.max_kept_bytes {
            let farthest = decoded.entries().max_by_key(|&entry| self.last_use[entry]);
            let buffer = farthest
                .and_then(|entry| decoded.remove(entry))
                .expect("something takes up the memory");
            kept_bytes -= buffer.memory();
            scratch.free_buffers.push(buffer);
        }
    }
}

impl Job for BlockJob<'_> {
    fn build(self: Box<Self>, output: &mut Output) -> Result<()> {
        self.engine
            .with_scratch(|scratch| self.build_targets(scratch, output))
    }
}

/// Looks up segments in one layer. It remembers the answers, so that a segment is fetched only once
/// however many targets need it.
struct LayerLookup<'a> {
    finder: Finder<'a>,
    answers: HashMap<Segment, Option<usize>>,
}

impl<'a> LayerLookup<'a> {
    fn new(finder: Finder<'a>) -> Self {
        let answers = HashMap::new();
        Self { finder, answers }
    }

    /// Makes sure that the entry of `segment` is in `to_fetch`, and returns its index there.
    /// Returns `None` if the layer has no states in that segment.
    fn request(
        &mut self,
        segment: Segment,
        to_fetch: &mut Vec<Extent<'a>>,
    ) -> Result<Option<usize>> {
        let unanswered = match self.answers.entry(segment) {
            hash_map::Entry::Occupied(answer) => return Ok(*answer.get()),
            hash_map::Entry::Vacant(unanswered) => unanswered,
        };
        let mut index = None;
        if let Some(extent) = self.finder.find(segment.key())? {
            index = Some(to_fetch.len());
            to_fetch.push(extent);
        }
        unanswered.insert(index);
        Ok(index)
    }
}

/// The fetched entries that are decoded at the moment. They are few of all that were fetched, so
/// they are kept in a short list that is quick to go through.
struct DecodedEntries {
    list: Vec<DecodedEntry>,
    /// For each fetched entry, its position in `list`.
    positions: Vec<Option<usize>>,
}

struct DecodedEntry {
    entry: usize,
    segment: SparseSegment,
}

impl DecodedEntries {
    fn new(fetched_entries: usize) -> Self {
        Self {
            list: Vec::new(),
            positions: vec![None; fetched_entries],
        }
    }

    fn get(&self, entry: usize) -> Option<&SparseSegment> {
        let position = self.positions[entry]?;
        Some(&self.list[position].segment)
    }

    fn insert(&mut self, entry: usize, segment: SparseSegment) {
        self.positions[entry] = Some(self.list.len());
        self.list.push(DecodedEntry { entry, segment });
    }

    fn remove(&mut self, entry: usize) -> Option<SparseSegment> {
        let position = self.positions[entry].take()?;
        let removed = self.list.swap_remove(position);
        if let Some(moved) = self.list.get(position) {
            self.positions[moved.entry] = Some(position);
        }
        Some(removed.segment)
    }

    fn entries(&self) -> impl Iterator<Item = usize> {
        self.list.iter().map(|decoded| decoded.entry)
    }

    /// The bytes that the decoded entries take.
    fn memory(&self) -> usize {
        let segments = self.list.iter().map(|decoded| &decoded.segment);
        segments.map(SparseSegment::memory).sum()
    }
}
