//! Chooses the algorithm for each board, and runs it.

use super::Solver;
use crate::puzzle::cell_map::canonical_puzzle;
use crate::puzzle::{Grid, Metric, Puzzle, Shape};
use crate::solve::first_moves::FirstMoves;
use crate::solve::patterns::Databases;
use crate::solve::problem::{GaveUp, Problem};
use crate::solve::{Solutions, SolveError, bidirectional, table_walk};
use crate::table::{SMALL_TABLE_BYTES, Table, TableError};
use crate::{Error, Stop};
use std::collections::HashMap;
use std::collections::hash_map::Entry;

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
        if self.given_databases.is_some() {
            return self.solve_by_given_databases(problem);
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
    pub(super) fn finish_short_search(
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

    /// The memory that the open files take.
    pub(super) fn open_bytes(&self) -> u64 {
        let table_bytes: u64 = self.tables.values().map(Table::bytes).sum();
        let databases = self.databases.values().chain(&self.given_databases);
        table_bytes + databases.map(Databases::bytes).sum::<u64>()
    }

    /// Closes the open files, unless there is ample memory beside them for any other work.
    pub(super) fn make_room(&mut self) {
        if self.open_bytes() + AMPLE_MEMORY > self.cache.memory().bytes() {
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
pub(super) fn load<T>(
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
