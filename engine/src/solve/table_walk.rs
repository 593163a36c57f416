//! Solves a board from a [`Table`], and lets the cache build and open tables.
//!
//! A table holds each board's distance modulo 3, which is called its residue. A move changes the
//! distance by at most one, so the residue is enough to tell which neighbours are nearer to the
//! goal. For example, a board at distance 10 has residue 1. Its neighbours are at distance 9, 10 or
//! 11, and have residue 0, 1 or 2, so those with residue 0 are the nearer ones.

use super::cache::{Cache, Cached};
use super::problem::Problem;
use super::solutions::SolutionGraph;
use super::{Method, Solutions};
use crate::puzzle::cell_map::CellMap;
use crate::puzzle::{Board, Puzzle};
use crate::run::Subject;
use crate::search::Request;
use crate::table::{self, Table, TableError};
use std::path::Path;

/// Follows the residues in `table` to the goal. The table may be that of a mirror image of the
/// problem's puzzle.
pub(super) fn solve(problem: Problem, table: &Table) -> Result<Solutions, TableError> {
    let Some(map) = CellMap::all(problem.puzzle, table.puzzle()).pop() else {
        return Err(table.other_puzzle_error(problem.puzzle));
    };
    let residue = |board: &Board| table.residue(&map.board(table.puzzle(), board, problem.goal));
    let first_residue = residue(problem.board)?;
    let is_nearer = |board: &Board, moves_made: usize| -> Result<bool, TableError> {
        Ok((residue(board)? + moves_made) % 3 == first_residue)
    };

    // No solution is as long as the list of counts. The limit ends the walk on a wrong table.
    let max_moves = table.counts().len();
    match SolutionGraph::from_walk(problem, max_moves, is_nearer)? {
        Some(graph) => Ok(Solutions::from_table(graph, table.counts())),
        None => Err(table.damaged_error("its distances do not lead to the goal")),
    }
}

impl Cached for Table {
    const EXTENSION: &str = "v1.table";
    const METHOD: Method = Method::Table;

    fn open(puzzle: &Puzzle, path: &Path) -> Result<Self, TableError> {
        let table = Table::open(path)?;
        table.verify()?;
        if CellMap::all(puzzle, table.puzzle()).is_empty() {
            return Err(table.other_puzzle_error(puzzle));
        }
        Ok(table)
    }

    fn build(
        puzzle: &Puzzle,
        path: &Path,
        scratch: &Path,
        cache: &Cache,
    ) -> Result<(), TableError> {
        let mut request = Request::new(Some(Subject::Puzzle(puzzle.clone())));
        request.options.threads = Some(cache.threads);
        request.options.memory = cache.memory;
        request.options.cancel = cache.cancel.clone();
        request.on_event = Box::new(|event: &crate::Event| {
            if let crate::Event::Progress(progress) = event {
                let expected = progress.expected_states.unwrap_or(u64::MAX);
                let share = progress.states as f64 / expected as f64;
                cache.report_progress(Method::Table, path, share);
            }
        });
        table::build_in(request, path, scratch)?;
        cache.report_built(Method::Table, path);
        Ok(())
    }
}
