//! [`Solver`], with its settings and the files that it keeps open.

mod deepening;
mod methods;

use super::cache::Cache;
use super::first_moves::FirstMoves;
use super::patterns::{Databases, MoveCache};
use super::problem::{Problem, Wanted};
use super::{Event, Parity, Solutions, SolveError};
use crate::puzzle::group::Group;
use crate::puzzle::{Board, Puzzle, Shape};
use crate::table::{PatternDatabase, Table};
use crate::{Cancel, address_space};
use rayon::ThreadPool;
use std::collections::HashMap;
use std::path::PathBuf;

/// By default, IDA* begins no further length for a board of 5x5 once it has generated this many.
const NODES_FOR_5X5: u64 = 1_000_000_000;

/// Finds shortest solutions.
///
/// Puzzles of up to 12 cells whose tiles do not turn are solved from a [`Table`]. Single-tile trays
/// of up to 16 cells, and 5x5, are solved by IDA* with pattern databases. Both kinds of file are
/// built on first use. Any other board gets a short search, and is refused if that search does not
/// reach the goal. So is a board of 5x5 that is past [its limit](Solver::limit_5x5).
pub struct Solver {
    cache: Cache,
    /// The table that the caller gave, which then solves every board.
    given_table: Option<Table>,
    /// The databases that the caller gave, which then guide the search for every board.
    given_databases: Option<Databases>,
    uses_patterns: bool,
    /// Whether searches go on past their limits on steps.
    is_patient: bool,
    /// When pattern databases give up on a board of 5x5.
    nodes_for_5x5: u64,
    cancel_for_5x5: Cancel,
    /// The threads that search with pattern databases. They are started on first use.
    pool: Option<ThreadPool>,
    moves: MoveCache,
    /// The group of the last shape that needed one, since boards tend to come in batches.
    last_group: Option<ShapeGroup>,
    /// For each puzzle met so far, the puzzle of its small table, if it has one. Finding that out
    /// takes far longer than solving a board from the table.
    small_tables: HashMap<Puzzle, Option<Puzzle>>,
    /// The moves that have been looked up in tables so far, for each tiny puzzle.
    first_moves: HashMap<Puzzle, FirstMoves>,
    /// The open tables, by the canonical form of their puzzle.
    tables: HashMap<Puzzle, Table>,
    /// The open pattern databases, by the canonical form of their puzzle.
    databases: HashMap<Puzzle, Databases>,
}

struct ShapeGroup {
    shape: Shape,
    group: Group,
}

impl Default for Solver {
    fn default() -> Self {
        Self::new()
    }
}

impl Solver {
    /// A solver that leaves no file behind.
    pub fn new() -> Self {
        Self {
            cache: Cache::default(),
            given_table: None,
            given_databases: None,
            uses_patterns: true,
            is_patient: false,
            nodes_for_5x5: NODES_FOR_5X5,
            cancel_for_5x5: Cancel::new(),
            pool: None,
            moves: MoveCache::default(),
            last_group: None,
            small_tables: HashMap::new(),
            first_moves: HashMap::new(),
            tables: HashMap::new(),
            databases: HashMap::new(),
        }
    }

    /// Keeps tables and pattern databases in `dir`, and uses those that are already there. Several
    /// processes may share the directory.
    pub fn cache(mut self, dir: impl Into<PathBuf>) -> Self {
        self.cache.dir = Some(dir.into());
        self
    }

    /// Solves every board from `table`, which also serves the mirror images of its puzzle.
    pub fn table(mut self, table: Table) -> Self {
        self.given_table = Some(table);
        self.given_databases = None;
        self.first_moves.clear();
        self
    }

    /// Solves every board by IDA* with these databases, in place of any [table](Solver::table).
    /// Tiles that they leave out count with their taxicab distance.
    ///
    /// They must all be made for the boards' puzzle and metric, and for the cell that the blank has
    /// in the goal. If there are several, they must be additive and share no tile.
    pub fn patterns(mut self, databases: Vec<PatternDatabase>) -> Result<Self, SolveError> {
        self.given_databases = Databases::given(databases)?;
        if self.given_databases.is_some() {
            self.given_table = None;
        }
        Ok(self)
    }

    /// Lifts the limits on the steps of all searches. They then go on until they succeed, run out
    /// of memory or are [cancelled](Solver::cancel), which for a hard board may be never.
    pub fn without_step_limit(mut self) -> Self {
        self.is_patient = true;
        self.limit_5x5(u64::MAX, Cancel::new())
    }

    /// Limits the work with the solver's own pattern databases on 5x5, where one board can take
    /// days and so keep others waiting.
    ///
    /// No greater length of solution is tried for a board once IDA* has generated `nodes` boards
    /// for it, which by default is a billion. Once `cancel` is raised, these databases are not
    /// built any further, and a board gets only a short search. A board that is given
    /// up in either way is [out of reach](SolveError::OutOfReach).
    pub fn limit_5x5(mut self, nodes: u64, cancel: Cancel) -> Self {
        self.nodes_for_5x5 = nodes;
        self.cancel_for_5x5 = cancel;
        self
    }

    /// Builds and reads no pattern databases of its own, so that no answer takes more than a few
    /// seconds.
    pub fn without_patterns(mut self) -> Self {
        self.uses_patterns = false;
        self
    }

    /// Sets the number of threads. The default is as many as the machine, the cgroup and Slurm
    /// allow.
    pub fn threads(mut self, threads: usize) -> Self {
        self.cache.threads = address_space::threads_that_fit(threads.max(1));
        // A pool that has already been started has the old number of threads.
        self.pool = None;
        self
    }

    /// Sets the most memory to use, in bytes, for building files, for holding them, and for
    /// searches. The default is half of what the machine, the cgroup and Slurm allow. The solver
    /// also stays within the limits on [address space](crate::address_space).
    ///
    /// With less memory some work takes longer. A board that cannot be solved within it gives an
    /// error that says how much is needed.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.cache.memory = Some(bytes);
        self
    }

    /// Stops long work once `cancel` is raised. If [`Solver::solve`] has found a shortest solution
    /// by then, it returns that, even if it has not yet shown it to be the first.
    pub fn cancel(mut self, cancel: Cancel) -> Self {
        self.cache.cancel = cancel;
        self
    }

    /// Calls `report` with an [`Event`] whenever long work makes progress.
    pub fn on_event(mut self, report: impl Fn(Event) + Send + Sync + 'static) -> Self {
        self.cache.on_event = Box::new(report);
        self
    }

    /// Whether slides lead from `board` to `goal`. This needs no search and no file.
    pub fn is_solvable(&mut self, puzzle: &Puzzle, board: &Board, goal: &Board) -> bool {
        match Parity::of(puzzle, board, goal) {
            Some(parity) => parity.is_solvable(),
            None => self.group(puzzle).connects(board, goal),
        }
    }

    /// The first shortest solution from `board` to `goal`, or `None` if there is no solution.
    ///
    /// The goal's blank may lie anywhere: the puzzle's home plays no part.
    pub fn solve(
        &mut self,
        puzzle: &Puzzle,
        board: &Board,
        goal: &Board,
    ) -> Result<Option<Solutions>, SolveError> {
        self.solve_if_solvable(puzzle, board, goal, Wanted::First)
    }

    /// All shortest solutions from `board` to `goal`, or `None` if there is no solution.
    pub fn solve_all(
        &mut self,
        puzzle: &Puzzle,
        board: &Board,
        goal: &Board,
    ) -> Result<Option<Solutions>, SolveError> {
        self.solve_if_solvable(puzzle, board, goal, Wanted::All)
    }

    fn solve_if_solvable(
        &mut self,
        puzzle: &Puzzle,
        board: &Board,
        goal: &Board,
        wanted: Wanted,
    ) -> Result<Option<Solutions>, SolveError> {
        let board = fit_to_puzzle(puzzle, board)?;
        let goal = fit_to_puzzle(puzzle, goal)?;
        if !self.is_solvable(puzzle, &board, &goal) {
            return Ok(None);
        }
        let puzzle = puzzle
            .clone()
            .with_home(goal.blank())
            .expect("the goal fits the puzzle");
        let problem = Problem {
            puzzle: &puzzle,
            board: &board,
            goal: &goal,
            wanted,
        };
        self.solve_by_best_method(problem).map(Some)
    }

    /// The group of `puzzle`, which is computed again only if the shape has changed.
    fn group(&mut self, puzzle: &Puzzle) -> &Group {
        if let Some(last) = &self.last_group
            && last.shape != *puzzle.shape()
        {
            self.last_group = None;
        }
        let last = self.last_group.get_or_insert_with(|| ShapeGroup {
            shape: puzzle.shape().clone(),
            group: Group::of(puzzle),
        });
        &last.group
    }
}

/// Checks that `board` has the puzzle's number of cells, and reduces its turns modulo the number
/// of sides, so that boards which look the same compare as equal.
pub(crate) fn fit_to_puzzle(puzzle: &Puzzle, board: &Board) -> Result<Board, SolveError> {
    if board.tiles().len() != puzzle.cells() {
        return Err(SolveError::Misfit {
            found: board.tiles().len(),
            expected: puzzle.cells(),
        });
    }
    let sides = puzzle.sides();
    let turns = board.turns().iter().map(|turn| turn % sides).collect();
    let reduced = board.clone().with_turns(turns);
    Ok(reduced.expect("there is still one turn for each cell"))
}
