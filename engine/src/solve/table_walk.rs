//! Solves a board from a [`Table`], and lets the cache build and open tables.
//!
//! A table holds each board's distance modulo 3, which is called its residue. A move changes the
//! distance by at most one, so the residue is enough to tell which neighbours are nearer to the
//! goal. For example, a board at distance 10 has residue 1. Its neighbours are at distance 9, 10 or
//! 11, and have residue 0, 1 or 2, so those with residue 0 are the nearer ones.

use super::cache::{Cached, puzzle_name};
use super::problem::Problem;
use super::solutions::SolutionGraph;
use super::{Method, Solutions};
use crate::puzzle::cell_map::CellMap;
use crate::puzzle::{Board, Puzzle};
use crate::run::Subject;
use crate::table::{Table, TableError};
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
    type Key = Puzzle;
    const METHOD: Method = Method::Table;

    fn file_name(puzzle: &Puzzle) -> String {
        format!("{}.v1.table", puzzle_name(puzzle))
    }

    fn subject(puzzle: &Puzzle) -> Subject {
        Subject::Puzzle(puzzle.clone())
    }

    fn open(puzzle: &Puzzle, path: &Path) -> Result<Self, TableError> {
        let table = Table::open(path)?;
        table.verify()?;
        if CellMap::all(puzzle, table.puzzle()).is_empty() {
            return Err(table.other_puzzle_error(puzzle));
        }
        Ok(table)
    }
}
