//! [`Solver`], which chooses the algorithm for each board and keeps the files that it needs open.

use super::cache::{Cache, Cached};
use super::first_moves::FirstMoves;
use super::patterns::{self, IdaStar, PatternDatabases};
use super::problem::{GaveUp, Problem, Wanted};
use super::solutions::SolutionGraph;
use super::{Method, Parity, Solutions, SolveError, bidirectional, table_walk, taxicab_search};
use crate::puzzle::cell_map::canonical_puzzle;
use crate::puzzle::group::Group;
use crate::puzzle::{Board, Grid, Metric, Puzzle, Shape};
use crate::table::{SMALL_TABLE_BYTES, Table, TableError};
use crate::{Cancel, Error, Stop, address_space};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

/// The steps that the taxicab search may take before pattern databases are built or read. An easy
/// board is solved within them, and so does not wait for a large file.
const STEPS_BEFORE_PATTERNS: usize = 2_000_000;
/// The steps that the taxicab search may take when there is no other algorithm to turn to.
const STEPS_WITHOUT_PATTERNS: usize = 50_000_000;
/// The budget of the bidirectional search: the cells of all the boards that it may generate.
const BIDIRECTIONAL_CELLS: usize = 16_000_000;
/// A puzzle whose tiles turn has no table, however small it is. If it has at most this many
/// boards, it gets the larger budget below, with which the search is likely to succeed.
const SMALL_TWIST_GRAPH_BOARDS: u64 = 1_000_000_000;
const SMALL_TWIST_GRAPH_CELLS: usize = 8 * BIDIRECTIONAL_CELLS;
/// Files stay open while other work begins only if that has this much memory beside them.
const AMPLE_MEMORY: u64 = 1 << 30;

/// A report from a solve that takes a while.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A file is being built.
    Building {
        /// The method that needs the file.
        method: Method,
        /// Where the file will be.
        path: &'a Path,
        /// The share of the work that is done. It is 1 in the last event for a file.
        done: f64,
    },
    /// The solver is waiting, because another process is building in this cache directory.
    Waiting(&'a Path),
    /// A file in the cache cannot be used, and will be built again.
    Damaged(&'a TableError),
    /// The cache directory cannot be written, so a file will be built for this solver alone.
    NotKept(&'a Error),
    /// The file for this method was not finished. Nothing of it is kept, so the next solve that
    /// needs it builds it from the start.
    Abandoned(Method),
    /// IDA* has shown that the board needs at least this many moves.
    Bound(usize),
}

/// Finds shortest solutions.
///
/// Puzzles of up to 12 cells whose tiles do not turn are solved from a [`Table`], and
/// single-tile trays of up to 16 cells
/// by IDA* with pattern databases. Both kinds of file are built on first use. Any other board gets
/// a short search, and is refused if that search does not reach the goal.
pub struct Solver {
    cache: Cache,
    /// The table that the caller gave, which then solves every board.
    given_table: Option<Table>,
    uses_patterns: bool,
    /// The threads that build and search pattern databases. They are started on first use.
    pool: Option<ThreadPool>,
    /// The group of the last shape that needed one, since boards tend to come in batches.
    last_group: Option<ShapeGroup>,
    /// For each puzzle met so far, the puzzle of its small table, if it has one. Finding that out
    /// takes far longer than solving a board from the table.
    small_tables: HashMap<Puzzle, Option<Puzzle>>,
    /// The moves that have been looked up in tables so far, for each tiny puzzle.
    first_moves: HashMap<Puzzle, FirstMoves>,
    /// The open tables, by the [`standard`] form of their puzzle.
    tables: HashMap<Puzzle, Table>,
    /// The open pattern databases, by the [`standard`] form of their puzzle.
    databases: HashMap<Puzzle, PatternDatabases>,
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
            uses_patterns: true,
            pool: None,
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
        self.first_moves.clear();
        self
    }

    /// Does without pattern databases, so that no answer takes more than a few seconds.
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

    /// Stops long work once `cancel` is raised.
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

    fn solve_by_best_method(&mut self, problem: Problem) -> Result<Solutions, SolveError> {
        let puzzle = problem.puzzle;
        if let Some(table) = &mut self.given_table {
            table.map_if_within(|| self.cache.memory().bytes());
            return Ok(solve_from_table(problem, table, &mut self.first_moves)?);
        }
        let small_table = self
            .small_tables
            .entry(puzzle.clone())
            .or_insert_with(|| has_small_table(puzzle).then(|| canonical_puzzle(puzzle)));
        if let Some(table_puzzle) = small_table.clone() {
            if !self.tables.contains_key(&table_puzzle) {
                self.make_room();
            }
            let table = load(&mut self.tables, &self.cache, table_puzzle, 0)?;
            table.map_if_within(|| self.cache.memory().bytes());
            return Ok(solve_from_table(problem, table, &mut self.first_moves)?);
        }
        match *puzzle.shape() {
            Shape::Tray(grid) if puzzle.metric() == Metric::Single => {
                self.solve_single_tile_tray(problem, grid)
            }
            _ => self.solve_from_both_ends(problem),
        }
    }

    /// Runs IDA* with the taxicab sum while that is quick, and then with pattern databases.
    fn solve_single_tile_tray(
        &mut self,
        problem: Problem,
        grid: Grid,
    ) -> Result<Solutions, SolveError> {
        let can_use_patterns =
            self.uses_patterns && grid.cells() <= patterns::MAX_CELLS && !is_line(grid);
        if !can_use_patterns {
            self.make_room();
            let outcome = self.search_by_taxicab(problem, grid, STEPS_WITHOUT_PATTERNS);
            return self.finish_short_search(problem.puzzle, outcome);
        }

        // Databases that are already open are faster than the taxicab search on any board.
        let standard_puzzle = canonical_puzzle(problem.puzzle);
        if self.databases.contains_key(&standard_puzzle) {
            return self.solve_by_patterns(problem, standard_puzzle, 0);
        }
        let at_least = match self.search_by_taxicab(problem, grid, STEPS_BEFORE_PATTERNS) {
            Err(gave_up) if !self.cache.cancel.is_cancelled() => gave_up.at_least,
            outcome => return self.finish_short_search(problem.puzzle, outcome),
        };

        self.make_room();
        let memory = self.cache.memory();
        let needed = PatternDatabases::least_memory(&standard_puzzle);
        if memory.permits(needed) {
            return self.solve_by_patterns(problem, standard_puzzle, at_least);
        }
        // The databases do not fit, but a longer taxicab search may still succeed.
        match self.search_by_taxicab(problem, grid, STEPS_WITHOUT_PATTERNS) {
            Err(gave_up) if !self.cache.cancel.is_cancelled() => {
                Err(memory.too_little(needed, gave_up.at_least))
            }
            outcome => self.finish_short_search(problem.puzzle, outcome),
        }
    }

    fn search_by_taxicab(
        &self,
        problem: Problem,
        grid: Grid,
        steps: usize,
    ) -> Result<SolutionGraph, GaveUp> {
        let budget = taxicab_search::Budget {
            steps,
            bytes: self.cache.memory().bytes(),
            cancel: &self.cache.cancel,
        };
        taxicab_search::search(problem, grid, budget)
    }

    /// Runs IDA* with the databases of `standard_puzzle`, on a board that is known to need
    /// `at_least` moves.
    fn solve_by_patterns(
        &mut self,
        problem: Problem,
        standard_puzzle: Puzzle,
        at_least: usize,
    ) -> Result<Solutions, SolveError> {
        let cache = &self.cache;
        let pool = match &mut self.pool {
            Some(pool) => pool,
            None => self.pool.insert(start_pool(cache.threads)?),
        };
        let databases =
            pool.install(|| load(&mut self.databases, cache, standard_puzzle, at_least))?;
        let search = IdaStar::new(databases, problem.puzzle, problem.board, problem.goal);

        let mut bound = search.lower_bound().max(at_least);
        loop {
            cache.report(Event::Bound(bound));
            let outcome = pool.install(|| search.solutions(bound, problem.wanted, &cache.cancel));
            let Some(paths) = outcome else {
                return Err(SolveError::Cancelled { at_least: bound });
            };
            if !paths.is_empty() {
                let graph = SolutionGraph::from_paths(&paths);
                return Ok(Solutions::new(graph, Method::Patterns));
            }
            // On a tray, the lengths of all solutions of one board have the same parity.
            bound += 2;
        }
    }

    fn solve_from_both_ends(&mut self, problem: Problem) -> Result<Solutions, SolveError> {
        let puzzle = problem.puzzle;
        let is_small_twist_graph =
            puzzle.sides() > 1 && self.group(puzzle).reachable() <= SMALL_TWIST_GRAPH_BOARDS.into();
        let budget = if is_small_twist_graph {
            SMALL_TWIST_GRAPH_CELLS
        } else {
            BIDIRECTIONAL_CELLS
        };
        self.make_room();
        let memory = self.cache.memory().bytes();
        let outcome = bidirectional::search(problem, budget, memory, &self.cache.cancel);
        self.finish_short_search(puzzle, outcome)
    }

    /// Turns the outcome of a search of bounded size into the solver's answer.
    fn finish_short_search(
        &self,
        puzzle: &Puzzle,
        outcome: Result<SolutionGraph, GaveUp>,
    ) -> Result<Solutions, SolveError> {
        match outcome {
            Ok(graph) => Ok(Solutions::new(graph, Method::Search)),
            Err(GaveUp { at_least, .. }) if self.cache.cancel.is_cancelled() => {
                Err(SolveError::Cancelled { at_least })
            }
            Err(GaveUp {
                at_least,
                needs_bytes: Some(bytes),
            }) => Err(self.cache.memory().too_little(bytes, at_least)),
            Err(GaveUp { at_least, .. }) => Err(SolveError::OutOfReach {
                puzzle: Box::new(puzzle.clone()),
                at_least,
            }),
        }
    }

    /// Closes the open files, unless there is ample memory beside them for any other work.
    fn make_room(&mut self) {
        let table_bytes: u64 = self.tables.values().map(Table::bytes).sum();
        let database_bytes: u64 = self.databases.values().map(PatternDatabases::bytes).sum();
        if table_bytes + database_bytes + AMPLE_MEMORY > self.cache.memory().bytes() {
            self.tables.clear();
            self.databases.clear();
        }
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

/// Solves `problem` from `table`, by way of the remembered moves if the puzzle is tiny.
fn solve_from_table(
    problem: Problem,
    table: &Table,
    first_moves: &mut HashMap<Puzzle, FirstMoves>,
) -> Result<Solutions, TableError> {
    if !FirstMoves::suits(problem) {
        return table_walk::solve(problem, table);
    }
    let remembered = match first_moves.entry(problem.puzzle.clone()) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(vacancy) => vacancy.insert(FirstMoves::new(problem.puzzle, table)?),
    };
    remembered.solve(problem, table)
}

fn start_pool(threads: usize) -> Result<ThreadPool, TableError> {
    ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .map_err(|error| TableError::Run(Error::Thread(error.to_string())))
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

fn is_line(grid: Grid) -> bool {
    grid.rows() == 1 || grid.cols() == 1
}

/// Whether the puzzle's table is small enough to be built without being asked for.
fn has_small_table(puzzle: &Puzzle) -> bool {
    // Tiles in a line keep their order, so a table with room for all orders would be nearly empty.
    if puzzle.grid().is_some_and(is_line) {
        return false;
    }
    Table::estimate_bytes(puzzle).is_some_and(|bytes| bytes <= SMALL_TABLE_BYTES)
}

/// The file of `puzzle` from `open_files`. If it is not there yet, it is added from the cache.
///
/// `at_least` is the lower bound on the board's distance to report if the work is cancelled.
fn load<'a, T: Cached>(
    open_files: &'a mut HashMap<Puzzle, T>,
    cache: &Cache,
    puzzle: Puzzle,
    at_least: usize,
) -> Result<&'a mut T, SolveError> {
    let vacancy = match open_files.entry(puzzle) {
        Entry::Occupied(open) => return Ok(open.into_mut()),
        Entry::Vacant(vacancy) => vacancy,
    };
    match cache.get(vacancy.key()) {
        Ok(file) => Ok(vacancy.insert(file)),
        Err(TableError::Run(Error::Stopped(Stop::Cancelled))) => {
            Err(SolveError::Cancelled { at_least })
        }
        Err(error) => Err(error.into()),
    }
}
