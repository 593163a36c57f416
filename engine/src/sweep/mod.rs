//! One pass over a range of keys: what an engine must provide, and the threads that drive it.
//!
//! A layer is built by one sweep for each of its engine's [stages](Engine::stages). The block engine has one. The
//! general engine first sweeps the keys of the current layer and writes their children as spill packs, whose own keys
//! lie anywhere; it then sweeps the keys of the next layer, and finds those packs in [`Step::spill`].
//!
//! Either way a sweep is cut into [`Task`]s, each a range of keys. A task's work depends on nothing but its [`Step`],
//! so it can be repeated, split at any key, or done by another process.

mod output;
mod pipeline;
mod rebuild;

pub(crate) use output::{Output, Piece};
pub(crate) use pipeline::{Pipeline, Sweep, Watch, feed_watch};
pub(crate) use rebuild::{Rebuilder, Sources};

use crate::Depth;
use crate::error::{Malformed, Result};
use crate::puzzle::Position;
use crate::store::{Draft, Entry, KeyRange, KeySet, Layer, Stage, Store, Tally};
use serde::{Deserialize, Serialize};

/// What a sweep may use of the machine.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub threads: usize,
    /// For all tasks together. Up to `threads` jobs are being built at once, about as many wait prepared, and about as
    /// many finished packs wait to be written.
    pub memory: u64,
    /// The processes that share the sweep, each with this budget.
    pub processes: usize,
    /// Overrides the engine's choice of a task's weight, so that small searches too can be cut into many packs.
    pub task_weight: Option<u64>,
}

/// The inputs of one sweep.
pub(crate) struct Step<'a> {
    pub store: &'a Store,
    /// The depth being built.
    pub depth: Depth,
    pub stage: Stage,
    /// Two moves nearer than `depth`. A task of the last stage may read only packs that meet its own range: the
    /// others are deleted as the sweep passes them.
    pub previous: Layer,
    /// One move nearer than `depth`.
    pub current: Layer,
    /// What the spill stage wrote, under the same rule as `previous`.
    pub spill: Layer,
    pub budget: Budget,
}

/// A part of a sweep.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Task {
    pub range: KeyRange,
    /// Its share of the work, in the engine's own unit.
    pub weight: u64,
    /// Whatever the engine found out while planning, and need not find out again.
    pub groups: Vec<u64>,
}

/// A way to build layers.
pub(crate) trait Engine: Send + Sync {
    /// The sweeps that build a layer, in order. The last is [`Stage::Layer`].
    fn stages(&self) -> &'static [Stage];

    /// The least memory with which one thread can work.
    fn memory_per_thread(&self) -> u64;

    /// Writes and tallies the layer of depth 0.
    fn seed(&self, draft: &mut Draft);

    /// Cuts the keys of `open` into tasks, in order. It may stop early to bound its memory, as it is asked again for
    /// what is left, but it must cover something. It runs in the workers' rayon pool.
    fn plan(&self, step: &Step, open: &KeySet) -> Result<Vec<Task>>;

    /// Reads what a task needs. This runs ahead of the workers, on another thread.
    fn prepare<'a>(&'a self, step: &'a Step, task: &'a Task) -> Result<Box<dyn Job + 'a>>;

    /// Decodes an entry of a layer, and adds the states that it stands for to `tally`.
    fn count(&self, entry: &Entry, bytes: &[u8], tally: &mut Tally) -> Result<(), Malformed>;

    /// Decodes an entry of a layer, and visits the states that it stands for.
    fn visit(
        &self,
        entry: &Entry,
        bytes: &[u8],
        visit: &mut dyn FnMut(Position),
    ) -> Result<(), Malformed>;
}

/// A task whose inputs are at hand.
pub(crate) trait Job: Send {
    /// Does the work, calling [`Output::checkpoint`] at least every second or so. Unless that says to stop, the task's
    /// whole range is done on return.
    fn build(self: Box<Self>, output: &mut Output) -> Result<()>;
}
