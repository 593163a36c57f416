//! The reasons why the solver can fail to give an answer.

use super::patterns::has_own_databases;
use crate::puzzle::{Puzzle, Tile};
use crate::table::{Table, TableError};
use std::path::PathBuf;

const GIGABYTE: u64 = 1_000_000_000;
/// An error suggests building a table only if the table would be smaller than this.
const MAX_SUGGESTED_TABLE_BYTES: u64 = 10_000 * GIGABYTE;

/// A failure of the solver. The message gives the cause and the remedy.
///
/// An unsolvable board is not a failure: the solver answers it with `None`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SolveError {
    /// A table or a pattern database could not be built or read.
    #[error(transparent)]
    Table(#[from] TableError),
    /// The board or the goal has another number of cells than the puzzle.
    #[error(
        "a board of {found} cells does not fit a puzzle of {expected}; give one tile for each cell"
    )]
    Misfit {
        /// The board's number of cells.
        found: usize,
        /// The puzzle's number of cells.
        expected: usize,
    },
    /// The solver's [`Cancel`](crate::Cancel) flag was raised.
    #[error(
        "stopped before a shortest solution was found; the board needs at least {at_least} moves; \
         allow more time"
    )]
    Cancelled {
        /// The best lower bound on the distance that had been proved.
        at_least: usize,
    },
    /// The board cannot be solved within the solver's [memory](super::Solver::memory).
    #[error(
        "this board is solvable and needs at least {at_least} moves, but there is too little \
         memory to solve it; allow {}MiB or more",
        needed.div_ceil(1 << 20)
    )]
    #[non_exhaustive]
    TooLittleMemory {
        /// The bytes of memory with which the method can do all its work. For a search
        /// [without a limit](super::Solver::without_step_limit) even that may prove too little.
        needed: u64,
        /// The best lower bound on the distance that had been proved.
        at_least: usize,
    },
    /// The board is too far from the goal for a short search, and no other method applies.
    #[error(
        "this board is solvable, but cannot be solved optimally here: its {} distance is at least \
         {at_least}, too far for a short search, and the {} is too large for {}",
        puzzle.metric(),
        puzzle.shape(),
        table_advice(puzzle)
    )]
    OutOfReach {
        /// The board's puzzle.
        puzzle: Box<Puzzle>,
        /// The lower bound on the distance that the short search proved.
        at_least: usize,
    },
    /// A pattern database was made for another puzzle, home of the blank or metric.
    #[error(
        "{} is a pattern database for another puzzle, goal or metric ({holds}), not for this one \
         ({wanted}); build one for this, or change the size, goal or metric",
        path.display()
    )]
    #[non_exhaustive]
    OtherPatterns {
        /// The database's file.
        path: PathBuf,
        /// The puzzle that it was made for.
        holds: Box<Puzzle>,
        /// The puzzle of the board, or of the first database.
        wanted: Box<Puzzle>,
    },
    /// One of several pattern databases is not additive.
    #[error(
        "{} is not additive, so it cannot be added to other pattern databases; use it alone, or \
         build an additive one",
        path.display()
    )]
    #[non_exhaustive]
    NotAdditive {
        /// The database's file.
        path: PathBuf,
    },
    /// Two pattern databases share a tile, whose slides their sum would count twice.
    #[error(
        "{} and {} overlap in tile {tile}, so they cannot be added; give pattern databases that \
         share no tile",
        first.display(),
        second.display()
    )]
    #[non_exhaustive]
    PatternsOverlap {
        /// The file of one database.
        first: PathBuf,
        /// The file of the other.
        second: PathBuf,
        /// The lowest tile that they share.
        tile: Tile,
    },
}

impl SolveError {
    /// Whether the message advises building a table and giving it to the solver.
    pub fn suggests_a_table(&self) -> bool {
        matches!(self, Self::OutOfReach { puzzle, .. } if suggested_table_bytes(puzzle).is_some())
    }
}

/// The size of the table of `puzzle`, if it has one that is worth suggesting.
fn suggested_table_bytes(puzzle: &Puzzle) -> Option<u64> {
    Table::estimate_bytes(puzzle).filter(|&bytes| bytes < MAX_SUGGESTED_TABLE_BYTES)
}

/// The end of the message of [`SolveError::OutOfReach`], which says whether a table would help.
fn table_advice(puzzle: &Puzzle) -> String {
    match suggested_table_bytes(puzzle) {
        Some(bytes) => format!(
            "a table that is built on first use; build one of {} GB, and give it to the solver",
            bytes.div_ceil(GIGABYTE)
        ),
        None if has_own_databases(puzzle) => "a table; allow a longer search".into(),
        None => "a table; pattern databases are built on first use only for single-tile trays of \
                 up to 16 cells and 5x5"
            .into(),
    }
}
