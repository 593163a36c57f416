//! Chooses the algorithm for each board, and runs it.

use super::Solver;
use crate::puzzle::cell_map::canonical_puzzle;
use crate::puzzle::{Grid, Metric, Puzzle, Shape};
use crate::solve::cache::Cache;
use crate::solve::first_moves::FirstMoves;
use crate::solve::memory::Memory;
use crate::solve::patterns::{Databases, IdaStar, has_own_databases};
use crate::solve::problem::{GaveUp, Problem};
use crate::solve::solutions::{Effort, SolutionGraph};
use crate::solve::{
    Event, Method, Solutions, SolveError, bidirectional, table_walk, taxicab_search,
};
use crate::table::{SMALL_TABLE_BYTES, Table, TableError};
use crate::{Error, Stop};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::collections::HashMap;
use std::collections::hash_map::Entry;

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

impl Solver {
    pub(super) fn solve_by_best_method(
        &mut self,
        problem: Problem,
    ) -> Result<Solutions, SolveError> {
        let puzzle = problem.puzzle;
        if let Some(table) = &mut self.given_table {
            table.map_if_within(|| self.cache.memory().bytes());
            return Ok(solve_from_table(problem, table, &mut self.first_moves)?);
        }
        if let Some(databases) = &mut self.given_databases {
            databases.check_made_for(puzzle)?;
            let memory = self.cache.memory();
            if !databases.is_loaded() && !memory.permits(databases.bytes()) {
                return Err(memory.too_little(databases.bytes(), 0));
            }
            databases.load()?;
            return solve_by_patterns(problem, databases, 0, &self.cache, &mut self.pool);
        }
        let small_table = self
            .small_tables
            .entry(puzzle.clone())
            .or_insert_with(|| has_small_table(puzzle).then(|| canonical_puzzle(puzzle)));
        if let Some(table_puzzle) = small_table.clone() {
            if !self.tables.contains_key(&table_puzzle) {
                self.make_room();
            }
            let table = load(&mut self.tables, table_puzzle, 0, |it| self.cache.get(it))?;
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
        if !self.uses_patterns || !has_own_databases(problem.puzzle) {
            self.make_room();
            let outcome = self.last_search_by_taxicab(problem, grid);
            return self.finish_short_search(problem.puzzle, outcome);
        }

        // Databases that are already open are faster than the taxicab search on any board.
        let canonical = canonical_puzzle(problem.puzzle);
        if let Some(databases) = self.databases.get(&canonical) {
            return solve_by_patterns(problem, databases, 0, &self.cache, &mut self.pool);
        }
        let budget = self.taxicab_budget(STEPS_BEFORE_PATTERNS);
        let at_least = match taxicab_search::search(problem, grid, budget, |_| {}) {
            Err(gave_up) if !self.cache.cancel.is_cancelled() => gave_up.at_least,
            outcome => return self.finish_short_search(problem.puzzle, outcome),
        };

        self.make_room();
        let cache = &self.cache;
        let memory = cache.memory();
        let needed = Databases::own_bytes(&canonical);
        if memory.permits(needed) {
            let open = |puzzle: &Puzzle| Databases::own(puzzle, cache);
            let databases = load(&mut self.databases, canonical, at_least, open)?;
            return solve_by_patterns(problem, databases, at_least, cache, &mut self.pool);
        }
        // The databases do not fit, but a longer taxicab search may still succeed.
        if self.is_patient {
            cache.report(Event::NoRoomForPatterns(Memory::needed_for(needed)));
        }
        match self.last_search_by_taxicab(problem, grid) {
            Err(gave_up) if !cache.cancel.is_cancelled() => {
                Err(memory.too_little(needed, gave_up.at_least))
            }
            outcome => self.finish_short_search(problem.puzzle, outcome),
        }
    }

    /// Runs IDA* with the taxicab sum, when there is no other algorithm to turn to.
    fn last_search_by_taxicab(&self, problem: Problem, grid: Grid) -> Result<Solutions, GaveUp> {
        if self.is_patient {
            let on_bound = |bound| self.cache.report(Event::Bound(bound));
            taxicab_search::search(problem, grid, self.taxicab_budget(usize::MAX), on_bound)
        } else {
            let budget = self.taxicab_budget(STEPS_WITHOUT_PATTERNS);
            taxicab_search::search(problem, grid, budget, |_| {})
        }
    }

    fn taxicab_budget(&self, steps: usize) -> taxicab_search::Budget<'_> {
        taxicab_search::Budget {
            steps,
            bytes: self.cache.memory().bytes(),
            cancel: &self.cache.cancel,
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
        let cancel = &self.cache.cancel;
        let outcome = bidirectional::search(problem, budget, self.is_patient, memory, cancel);
        self.finish_short_search(puzzle, outcome)
    }

    /// Turns the outcome of a search of bounded size into the solver's answer.
    fn finish_short_search(
        &self,
        puzzle: &Puzzle,
        outcome: Result<Solutions, GaveUp>,
    ) -> Result<Solutions, SolveError> {
        match outcome {
            Ok(solutions) => Ok(solutions),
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
        let database_bytes: u64 = self.databases.values().map(Databases::bytes).sum();
        if table_bytes + database_bytes + AMPLE_MEMORY > self.cache.memory().bytes() {
            self.tables.clear();
            self.databases.clear();
        }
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

/// Runs IDA* with `databases` on the threads of `pool`, for a board that is known to need
/// `at_least` moves.
fn solve_by_patterns(
    problem: Problem,
    databases: &Databases,
    at_least: usize,
    cache: &Cache,
    pool: &mut Option<ThreadPool>,
) -> Result<Solutions, SolveError> {
    let pool = match pool {
        Some(pool) => pool,
        None => pool.insert(start_pool(cache.threads)?),
    };
    let search = IdaStar::new(databases, problem)?;
    let mut bound = search.lower_bound().max(at_least);
    loop {
        cache.report(Event::Bound(bound));
        let Some(paths) = pool.install(|| search.solutions(bound, &cache.cancel)) else {
            return Err(SolveError::Cancelled { at_least: bound });
        };
        if !paths.is_empty() {
            let effort = Effort {
                lower_bound: search.lower_bound(),
                nodes: search.nodes(),
            };
            let graph = SolutionGraph::from_paths(&paths);
            return Ok(Solutions::from_search(graph, Method::Patterns, effort));
        }
        bound = search.length_after(bound);
    }
}

fn start_pool(threads: usize) -> Result<ThreadPool, TableError> {
    ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .map_err(|error| TableError::Run(Error::Thread(error.to_string())))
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

/// The file of `puzzle` from `open_files`. If it is not there yet, `open` gives it.
///
/// `at_least` is the lower bound on the board's distance to report if the work is cancelled.
fn load<T>(
    open_files: &mut HashMap<Puzzle, T>,
    puzzle: Puzzle,
    at_least: usize,
    open: impl FnOnce(&Puzzle) -> Result<T, TableError>,
) -> Result<&mut T, SolveError> {
    let vacancy = match open_files.entry(puzzle) {
        Entry::Occupied(open) => return Ok(open.into_mut()),
        Entry::Vacant(vacancy) => vacancy,
    };
    match open(vacancy.key()) {
        Ok(file) => Ok(vacancy.insert(file)),
        Err(TableError::Run(Error::Stopped(Stop::Cancelled))) => {
            Err(SolveError::Cancelled { at_least })
        }
        Err(error) => Err(error.into()),
    }
}
