//! What a search tells its caller while it works.

use crate::{Depth, Provenance};
use std::path::PathBuf;
use std::time::Duration;

/// How far a run has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The layer being built.
    pub depth: Depth,
    /// About how much of that layer is built, from 0 to 1.
    pub layer_share: f64,
    /// The states found so far, those of the unfinished layer included.
    pub states: u64,
    /// The states that will have been found at the end of this call, if that is known.
    pub expected_states: Option<u64>,
    /// The rate at which states have recently been found.
    pub states_per_second: f64,
    /// The size of the files that hold the run's layers.
    pub disk_bytes: u64,
}

impl Progress {
    /// The time that the remaining states would take at the recent rate, if both are known.
    pub fn time_left(&self) -> Option<Duration> {
        let states_left = self.expected_states?.saturating_sub(self.states);
        Duration::try_from_secs_f64(states_left as f64 / self.states_per_second).ok()
    }
}

/// How a call has been set up.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Start {
    /// What is searched, in words.
    pub title: String,
    /// The run's directory.
    pub dir: PathBuf,
    /// Where an earlier call left off, if there was one.
    pub resumed: Option<Progress>,
    /// The engine, kernel and threads, among other things.
    pub provenance: Provenance,
    /// The memory that the call will stay within.
    pub memory_bytes: u64,
}

/// Something that happened during a search. Events arrive on the thread that called
/// [`Search::run`](crate::Search::run).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// The run's directory has been opened and checked, and there is work to do.
    Started(Box<Start>),
    /// How far the run has come. This is sent about ten times a second.
    Progress(Progress),
    /// A layer is finished.
    #[non_exhaustive]
    Layer {
        /// Its depth.
        depth: Depth,
        /// Its number of states.
        count: u64,
        /// Whether a count has been published for this layer. If so, `count` equals it.
        published: bool,
    },
    /// The search has ended, and more of [its table](crate::Search::table) is written.
    TableWritten {
        /// How much of the table is written, from 0 to 1.
        share: f64,
    },
    /// Something that the user should know, though the search goes on.
    Warning(String),
}
