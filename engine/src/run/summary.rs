//! The results of a run, the checks that they have passed, and a record of how they were made.

use super::Sample;
use crate::Depth;
use crate::guard::Mendings;
use crate::puzzle::{Board, Pattern, Permutations, Position, Puzzle};
use crate::store::Edges;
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

/// The outcome of one comparison. A comparison that fails is an error, and leaves a
/// [`FailedCheck`](crate::FailedCheck) in the run.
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
    /// The deepest layer that was compared with a published count, if any was.
    pub published_through: Option<Depth>,
    /// Who published those counts.
    pub published_by: Option<String>,
    /// Whether the total equals the number of reachable states, which group theory gives without a
    /// search.
    pub total: Check,
    /// Whether the total for each cell of the blank equals the order of the puzzle's group.
    pub blank_totals: Check,
    /// The layers whose [edges](Edges) balance. The edges of a layer are counted while the next is
    /// built, so the last layer of an unfinished run is not yet among them. Nor are those that a
    /// release without this check has built.
    #[serde(default)]
    pub balanced_layers: usize,
    /// The deepest of those layers, if there is any.
    #[serde(default)]
    pub balanced_through: Option<Depth>,
    /// The layers that have been built a second time, and came out the same.
    #[serde(default)]
    pub rebuilt: Vec<Rebuilt>,
}

/// Some layers in a row that a [deep check](crate::Scrutiny::Deep) has built a second time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rebuilt {
    /// The first of them.
    pub first: Depth,
    /// The last of them.
    pub last: Depth,
    /// The kernel that built them, if the engine has kernels.
    pub kernel: Option<String>,
    /// Whether the boards had other addresses than in the run itself.
    pub other_layout: bool,
    /// When the check ended, in seconds since 1970.
    pub checked_unix: u64,
}

impl Rebuilt {
    /// Whether this check shows all that `other` does.
    pub(crate) fn includes(&self, other: &Self) -> bool {
        self.first <= other.first
            && other.last <= self.last
            && (self.other_layout || !other.other_layout)
    }

    /// The states of these layers, given the `counts` of all.
    pub fn states(&self, counts: &[u64]) -> u64 {
        counts
            .iter()
            .take(self.last.index() + 1)
            .skip(self.first.index())
            .sum()
    }
}

/// Where, when and at what cost a run was made. The sums cover every call that worked on the run,
/// up to its last commit.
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
    /// The number of worker threads in each process of the last call.
    pub threads: usize,
    /// The number of processes in the last call.
    pub ranks: usize,
    /// The processor, cores, memory and system of the last call.
    pub machine: String,
    /// When the run began, in seconds since 1970.
    pub started_unix: u64,
    /// When the run was last committed, in seconds since 1970.
    pub committed_unix: u64,
    /// Wall time spent searching.
    pub wall_seconds: f64,
    /// Processor time spent searching.
    pub cpu_seconds: f64,
    /// How many times the run was resumed.
    pub resumes: u32,
    /// The most bytes that the packs, which are the files that hold the layers, ever took.
    pub peak_disk_bytes: u64,
    /// Bytes of packs built, including those that never left memory. A record that was made by
    /// version 0.1.0 may have zero here, and then gives this figure as `bytes_written`.
    #[serde(default)]
    pub bytes_built: u64,
    /// Bytes of packs written to files.
    pub bytes_written: u64,
    /// Bytes of packs read from files.
    pub bytes_read: u64,
    /// Bytes of packs that one process sent another.
    pub bytes_sent: u64,
    /// The faults of the machine that were noticed and mended.
    #[serde(default)]
    pub mendings: Mendings,
}

/// The finished layers of a run. A layer that is still being built never shows here.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// What was searched, in words.
    pub title: String,
    /// The puzzle, if the run is of a puzzle's boards.
    pub puzzle: Option<Puzzle>,
    /// The pattern, if the run is of a pattern space. [`Summary::puzzle`] is then `None`, since the
    /// depths are not those of the puzzle's boards. Each state is given as a whole board, on which
    /// the other tiles fill the other cells.
    pub pattern: Option<Pattern>,
    /// The moves, if the run is of a Cayley graph.
    pub permutations: Option<Permutations>,
    /// The number of states at each depth, from depth 0.
    pub counts: Vec<u64>,
    /// `by_blank[depth][cell]` splits each count by the blank's cell. Empty without a puzzle or a
    /// pattern. A region of an additive pattern counts for the blank's home if it has that, and
    /// otherwise for its lowest cell.
    pub by_blank: Vec<Vec<u64>>,
    /// For each depth, the moves that lead out of its layer, where they have been counted. The list
    /// may be shorter than `counts`.
    pub edges: Vec<Option<Edges>>,
    /// Whether `counts` covers every reachable state.
    pub complete: bool,
    /// Up to [`Summary::MAX_FARTHEST`] boards of the last layer, sorted. It is empty unless the run
    /// is complete and has a puzzle or a pattern.
    pub farthest: Vec<Board>,
    /// The same for a run whose states are not boards, such as arrangements or ranks.
    /// [`Summary::farthest_positions`] gives those of any run.
    pub other_farthest: Vec<Position>,
    /// A few uniformly drawn states of each depth, in the order of the depths: see
    /// [`Search::samples`](crate::Search::samples). A depth may have none.
    pub samples: Vec<Sample>,
    /// The comparisons that the counts have passed.
    pub checks: Checks,
    /// How the run was made.
    pub provenance: Provenance,
}

impl Summary {
    /// The most farthest states that a run keeps.
    pub const MAX_FARTHEST: usize = 1000;
    /// The states of each depth that a run keeps unless it is told otherwise.
    pub const DEFAULT_SAMPLES: u32 = 16;
    /// The most states of each depth that a run can keep.
    pub const MAX_SAMPLES: u32 = 1000;

    /// The puzzle whose boards the states are or stand for. Unlike [`Summary::puzzle`], this gives
    /// the puzzle of a pattern too.
    pub fn puzzle_of_boards(&self) -> Option<&Puzzle> {
        match &self.pattern {
            Some(pattern) => Some(pattern.puzzle()),
            None => self.puzzle.as_ref(),
        }
    }

    /// A summary of counts alone, with no puzzle, checks or provenance.
    pub fn new(title: impl Into<String>, counts: Vec<u64>, complete: bool) -> Self {
        Self {
            title: title.into(),
            puzzle: None,
            pattern: None,
            permutations: None,
            counts,
            by_blank: Vec::new(),
            edges: Vec::new(),
            complete,
            farthest: Vec::new(),
            other_farthest: Vec::new(),
            samples: Vec::new(),
            checks: Checks::default(),
            provenance: Provenance::default(),
        }
    }

    /// Up to [`Summary::MAX_FARTHEST`] states of the last layer, sorted, whatever was searched.
    pub fn farthest_positions(&self) -> Vec<Position> {
        let boards = self.farthest.iter().cloned().map(Position::Board);
        boards.chain(self.other_farthest.iter().cloned()).collect()
    }

    /// Replaces the states that [`Summary::farthest_positions`] gives.
    pub fn set_farthest(&mut self, positions: Vec<Position>) {
        self.farthest.clear();
        self.other_farthest.clear();
        for position in positions {
            match position {
                Position::Board(board) => self.farthest.push(board),
                other => self.other_farthest.push(other),
            }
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
        let mut sum_of_depths = 0;
        for (depth, &count) in self.counts.iter().enumerate() {
            sum_of_depths += depth as u128 * u128::from(count);
        }
        sum_of_depths as f64 / self.total().max(1) as f64
    }

    /// The depth and the count of the largest layer so far. Of equal layers it gives the first.
    pub fn widest(&self) -> (Depth, u64) {
        let mut widest_depth = Depth(0);
        let mut widest_count = 0;
        for (depth, &count) in self.counts.iter().enumerate() {
            if count > widest_count {
                widest_depth = Depth(depth as u32);
                widest_count = count;
            }
        }
        (widest_depth, widest_count)
    }
}
