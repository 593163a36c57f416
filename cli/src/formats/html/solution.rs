//! Finds the solution that a report replays, in the way that `puzgraph solve` would.

use crate::boards::{ProgressDisplay, SolverArgs};
use crate::{exit, remedies, timer};
use anyhow::{Result, bail};
use puzgraph_engine::puzzle::{Board, Path, Puzzle};
use puzgraph_engine::solve::{SolveError, Solver};
use puzgraph_engine::table::Table;
use puzgraph_engine::{Cancel, Summary};
use std::time::Duration;

/// A puzzle of at most this many boards is solved without the user's cache. That covers every
/// puzzle of 12 cells, whose table takes only seconds to build, but 128 MB to keep.
const MAX_BOARDS_WITHOUT_CACHE: u64 = 500_000_000;

/// How a report finds its solution. The default seeks none, since it allows no time.
#[derive(Default)]
pub struct Replay {
    /// The table of distances that the user gave.
    pub table: Option<Table>,
    /// How long the solver may work without such a table.
    pub time_limit: Duration,
    /// A flag that ends the solver's work early. The time limit raises it too.
    pub cancel: Cancel,
    /// The solver's threads, if the user has limited them.
    pub threads: Option<u16>,
}

pub enum Solution {
    Found(Path),
    /// There is none to show, for this reason. It completes a sentence after "since".
    Missing(&'static str),
}

impl Replay {
    /// Seeks a shortest solution of `start`, which is one of the run's farthest boards.
    ///
    /// It is an error if the board turns out not to be as far from the goal as the summary says.
    pub fn find(
        self,
        summary: &Summary,
        puzzle: &Puzzle,
        start: &Board,
        quiet: bool,
    ) -> Result<Solution> {
        let goal = puzzle.goal();
        let solutions = if let Some(table) = self.table {
            Solver::new().table(table).solve(puzzle, start, &goal)?
        } else if self.time_limit.is_zero() {
            return Ok(Solution::Missing("none was sought"));
        } else {
            let display = ProgressDisplay::default();
            let outcome = self
                .solver(summary, &display, quiet)?
                .solve(puzzle, start, &goal);
            display.clear();
            match outcome {
                Ok(solutions) => solutions,
                // Whatever keeps the solver from an answer, the counts are still worth a report.
                Err(error) => return Ok(explain_failure(error)),
            }
        };
        let radius = summary.depth();
        match solutions.map(|solutions| solutions.first()) {
            Some(path) if path.len() == radius.index() => Ok(Solution::Found(path)),
            _ => bail!(
                "the first farthest board is not {radius} moves from the goal; verify the run, and \
                 export it again"
            ),
        }
    }

    /// Returns the solver for the run's puzzle, and starts its time limit.
    fn solver(&self, summary: &Summary, display: &ProgressDisplay, quiet: bool) -> Result<Solver> {
        let mut solver = Solver::new();
        if summary.total() > MAX_BOARDS_WITHOUT_CACHE {
            solver = SolverArgs::default().solver(display)?;
        }
        if quiet {
            solver = solver.on_event(|_| {});
        }
        if let Some(threads) = self.threads {
            solver = solver.threads(usize::from(threads));
        }
        timer::raise_after(self.cancel.clone(), self.time_limit)?;
        Ok(solver.cancel(self.cancel.clone()))
    }
}

/// Warns the user of why there is no solution, and returns the reason for the report's readers.
fn explain_failure(error: SolveError) -> Solution {
    const WARNING: &str = "warning: the report replays no solution";
    if matches!(error, SolveError::Cancelled { .. }) {
        exit::note(format_args!(
            "{WARNING}: the search for one was stopped; export again with a longer --replay-limit"
        ));
        return Solution::Missing("the search for one was stopped before it ended");
    }
    exit::note(format_args!(
        "{WARNING}: {}",
        remedies::cause_message(&error)
    ));
    if error.suggests_a_table() {
        Solution::Missing("finding one takes a table of all distances")
    } else {
        Solution::Missing("the solver could not find one")
    }
}
