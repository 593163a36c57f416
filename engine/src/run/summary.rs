//! What a run has found, and how it came to be.

use crate::Depth;
use crate::puzzle::{Board, Puzzle};
use serde::{Deserialize, Serialize};

/// Whether a run is being worked on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// A live process holds the run.
    Running,
    /// The run can be resumed.
    Stopped,
    /// Every reachable state has been counted.
    Finished,
}

/// The outcome of one comparison. A comparison that fails is an error, so it is never recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    /// The values agree.
    Passed,
    /// The comparison needs a finished run.
    Pending,
    /// There is nothing to compare with.
    #[default]
    NoReference,
}

/// The comparisons that a run's counts have passed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Checks {
    /// The deepest layer that was compared with a published count; `None` where no table is known.
    pub published_through: Option<Depth>,
    /// Who published that table.
    pub published_by: Option<String>,
    /// The total against the number of reachable states, which group theory gives without a search.
    pub total: Check,
    /// The total for each cell of the blank against the order of the puzzle's group.
    pub blank_totals: Check,
}

/// Where, when and at what cost a run was made. Sums cover every call that worked on the run, up to its last commit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Provenance {
    /// The release of puzgraph that last worked on the run.
    pub version: String,
    /// `block` or `general`.
    pub engine: String,
    /// Whether only one of each pair of mirrored segments was stored.
    pub symmetry: bool,
    /// The block engine's kernel in the last call.
    pub kernel: Option<String>,
    /// Worker threads a process in the last call.
    pub threads: usize,
    /// Processes in the last call.
    pub ranks: usize,
    /// Processor, cores, memory and system of the last call.
    pub machine: String,
    /// When the run began, in seconds since 1970.
    pub started_unix: u64,
    /// When the run was last committed, in seconds since 1970.
    pub committed_unix: u64,
    /// Wall time spent searching.
    pub wall_seconds: f64,
    /// Processor time spent searching.
    pub cpu_seconds: f64,
    /// How often the run was taken up again.
    pub resumes: u32,
    /// The most bytes that the packs ever took.
    pub peak_disk_bytes: u64,
    /// Bytes of packs built.
    pub bytes_written: u64,
    /// Bytes of packs read.
    pub bytes_read: u64,
    /// Bytes of packs that one process sent another.
    pub bytes_sent: u64,
}

/// The finished layers of a run. A layer that is still being built never shows here.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// What was searched, in words.
    pub title: String,
    /// The puzzle, unless the run is of a library user's own space.
    pub puzzle: Option<Puzzle>,
    /// The number of states at each depth, from depth 0.
    pub counts: Vec<u64>,
    /// `by_blank[depth][cell]` splits each count by the blank's cell. Empty without a puzzle.
    pub by_blank: Vec<Vec<u64>>,
    /// Whether `counts` covers every reachable state.
    pub complete: bool,
    /// Up to [`Summary::MAX_FARTHEST`] boards of the last layer of a complete run of a puzzle, in order.
    pub farthest: Vec<Board>,
    /// The comparisons that the counts have passed.
    pub checks: Checks,
    /// How the run was made.
    pub provenance: Provenance,
}

impl Summary {
    /// The most farthest boards that a run keeps.
    pub const MAX_FARTHEST: usize = 1000;

    /// Bare counts, with no puzzle, checks or provenance.
    pub fn new(title: impl Into<String>, counts: Vec<u64>, complete: bool) -> Self {
        let (by_blank, farthest, checks, provenance) = Default::default();
        Self {
            title: title.into(),
            puzzle: None,
            counts,
            by_blank,
            complete,
            farthest,
            checks,
            provenance,
        }
    }

    /// The deepest finished layer: the radius, if the run is complete.
    pub fn depth(&self) -> Depth {
        Depth(self.counts.len().saturating_sub(1) as u32)
    }

    /// The states counted so far.
    pub fn total(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// The mean depth of the states counted so far.
    pub fn mean(&self) -> f64 {
        let moves: u128 = self
            .counts
            .iter()
            .zip(0..)
            .map(|(&count, depth)| u128::from(count) * depth)
            .sum();
        moves as f64 / self.total().max(1) as f64
    }

    /// The first of the largest layers so far, and its count.
    pub fn widest(&self) -> (Depth, u64) {
        let layers = (0..).map(Depth).zip(self.counts.iter().copied());
        layers
            .min_by_key(|&(_, count)| std::cmp::Reverse(count))
            .unwrap_or_default()
    }
}
