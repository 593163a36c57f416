//! A *sweep* is one pass over a range of keys. This module says what an engine must provide for a
//! sweep, and has the threads that carry it out.
//!
//! A layer is built by one sweep for each of its engine's [stages](Engine::stages). The block
//! engine has a single stage. The general engine has two. It first sweeps the keys of the current
//! layer and writes the children of those states as the *spill*, in packs whose own keys may lie
//! anywhere. It then sweeps the keys of the next layer, and merges what the spill has for them.
//!
//! The engine divides a sweep into [`Task`]s, each a range of keys. A task whose inputs have been
//! read is a [`Job`]. A job writes entries to an [`Output`], which hands them on as [`Piece`]s:
//! each is a finished range of keys with its pack. The [`Pipeline`] runs all this on several
//! threads.
//!
//! The result of a task depends on nothing but its [`Step`]. A task can therefore be repeated after
//! a crash, split at any key, or done by another process.

mod output;
mod pipeline;
mod rebuild;
mod watch;

pub(crate) use output::{Output, Piece};
pub(crate) use pipeline::{OVERLAP_MEMORY_FACTOR, Pipeline, Sweep, catch_panic};
pub(crate) use rebuild::{Rebuilder, Sources};
pub(crate) use watch::{Watch, feed_watch};

use crate::Depth;
use crate::error::{Malformed, Result};
use crate::guard::Guards;
use crate::puzzle::Position;
use crate::store::{Draft, Entry, KeyRange, KeySet, Layer, Placement, Stage, Store, Tally};
use serde::{Deserialize, Serialize};
use std::ops::ControlFlow;

/// What a sweep may use of the machine.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub threads: usize,
    /// The bytes for all tasks together. Up to `threads` jobs are being built at once, about as
    /// many have been read and wait for a worker, and about as many packs wait to be written.
    pub memory: u64,
    /// The number of processes that share the sweep. Each of them has this budget.
    pub processes: usize,
    /// Overrides the engine's choice of a task's weight, so that a test can divide even a small
    /// search into many packs.
    pub task_weight: Option<u64>,
}

/// The memory that one thread needs, in bytes.
#[derive(Clone, Copy)]
pub(crate) struct MemoryNeed {
    /// This is enough for any layer.
    pub safe: u64,
    /// This is enough for layers that are not crowded. A search that is allowed less is refused.
    pub least: u64,
}

impl From<u64> for MemoryNeed {
    fn from(bytes: u64) -> Self {
        Self {
            safe: bytes,
            least: bytes,
        }
    }
}

/// The inputs of one sweep.
pub(crate) struct Step<'a> {
    pub store: &'a Store,
    /// The depth being built.
    pub depth: Depth,
    pub stage: Stage,
    /// The layer at `depth - 2`. A task of the last stage may read only those of its packs that
    /// meet the task's own range, because the others are deleted as the sweep passes them.
    pub previous: Layer,
    /// The layer at `depth - 1`.
    pub current: Layer,
    /// What the spill stage wrote. Its packs are deleted in the same way as those of `previous`.
    pub spill: Layer,
    pub budget: Budget,
}

impl Step<'_> {
    pub fn guards(&self) -> Guards {
        self.store.limits().guards
    }
}

/// A part of a sweep.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub(crate) struct Task {
    pub range: KeyRange,
    /// Its share of the work, in the engine's own unit.
    pub weight: u64,
    /// For the block engine, the segment groups in the range that have work to do. It finds them
    /// while planning, and keeps them here so that it need not find them again. For the general
    /// engine, the packs of the spill that have a chunk in the range.
    pub groups: Vec<u64>,
}

/// A way to build layers.
pub(crate) trait Engine: Send + Sync {
    /// The sweeps that build a layer, in order. The last is [`Stage::Layer`].
    fn stages(&self) -> &'static [Stage];

    /// The memory with which one thread can work on any layer.
    fn memory_per_thread(&self) -> u64;

    /// That, and the least memory that is accepted.
    fn memory_need(&self) -> MemoryNeed {
        self.memory_per_thread().into()
    }

    /// Writes the layer of depth 0 into `draft`, and adds its states to the draft's tally.
    fn seed(&self, draft: &mut Draft);

    /// Divides the keys of `open`, which have yet to be swept, into tasks in ascending order.
    ///
    /// To bound its memory it may plan only some of the keys, as it will be asked again for the
    /// rest, but it must plan at least one task. It is called in the workers' rayon pool.
    fn plan(&self, step: &Step, open: &KeySet) -> Result<Vec<Task>>;

    /// Reads what a task needs. This usually runs on another thread, ahead of the workers.
    fn prepare<'a>(&'a self, step: &'a Step, task: &'a Task) -> Result<Box<dyn Job + 'a>>;

    /// Fails if a bit has flipped in any table that the engine's jobs share. It is called while
    /// jobs run, and their pieces are recorded only after it has passed.
    fn audit(&self, guards: Guards) -> Result<()>;

    /// Marks the moment at which a test may flip a bit of those tables, just after they are made.
    fn expose_tables(&mut self, guards: Guards);

    /// Decodes an entry of a layer, and adds the states that it stands for to `tally`.
    fn count(&self, entry: &Entry, bytes: &[u8], tally: &mut Tally) -> Result<(), Malformed>;

    /// Decodes an entry of a layer, and visits the states that it stands for.
    fn visit(
        &self,
        entry: &Entry,
        bytes: &[u8],
        visit: &mut dyn FnMut(Position),
    ) -> Result<(), Malformed>;

    /// The number of states that an entry of a layer stands for, mirror images included.
    fn states_in(&self, entry: &Entry) -> u64 {
        entry.states
    }

    /// Decodes an entry of a layer, and visits some of its states until `visit` breaks. `numbers`
    /// says which, in ascending order. They count from 0 in the order of [`Engine::visit`].
    fn select(
        &self,
        entry: &Entry,
        bytes: &[u8],
        numbers: &[u64],
        visit: Visitor,
    ) -> Result<(), Malformed>;
}

/// Is called with one state after another, and says whether to go on.
pub(crate) type Visitor<'a> = &'a mut dyn FnMut(Position) -> ControlFlow<()>;

/// What [`Engine::select`] finds if a number lies past the end of an entry.
pub(crate) const TOO_FEW_STATES: Malformed = Malformed("it holds fewer states than listed");

/// A task whose inputs have been read.
pub(crate) trait Job: Send {
    /// Does the work, and calls [`Output::checkpoint`] at least every second or so. Unless that
    /// says to stop, the task's whole range must be done when this returns.
    ///
    /// Any checkpoint may send on what has been pushed so far. So before each, the job must have
    /// made sure that no bit has flipped in the memory of its own that those entries came of, and
    /// must have [counted the edges](Draft::count_edges) of exactly the keys that are done.
    fn build(self: Box<Self>, output: &mut Output) -> Result<()>;
}

/// Builds the layer of depth 0, which needs no sweep, and adds its pack to `store`.
pub(crate) fn seed_layer(
    engine: &dyn Engine,
    store: &Store,
    placement: Placement,
) -> Result<Piece> {
    let covers = KeyRange::ALL;
    let mut draft = store.draft(Depth(0), Stage::Layer);
    engine.seed(&mut draft);
    engine.audit(store.limits().guards)?;
    Piece::seal(draft, covers)?.add_to(store, placement)
}
