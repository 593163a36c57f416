//! Why a solvable board got no solution.

use crate::puzzle::Puzzle;
use crate::table::TableError;

/// A failure, with its cause and remedy in the message. An unsolvable board is an answer, not a failure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what it is")]
pub enum SolveError {
    #[error(transparent)]
    Table(#[from] TableError),
    #[error(
        "a board of {found} cells does not fit a puzzle of {expected}; give one tile for each cell"
    )]
    Misfit { found: usize, expected: usize },
    #[error(
        "stopped before a shortest solution was found; the board needs at least {at_least} moves; allow more time"
    )]
    Cancelled { at_least: usize },
    #[error(
        "this board is solvable, but cannot be solved optimally here: its {} distance is at least {at_least}, too far \
         for a short search, and the {} is too large for {}", puzzle.metric(), puzzle.shape(), remedy(puzzle)
    )]
    OutOfReach {
        puzzle: Box<Puzzle>,
        at_least: usize,
    },
}

fn remedy(puzzle: &Puzzle) -> String {
    const GIGABYTE: u64 = 1_000_000_000;
    match crate::table::Table::estimate_bytes(puzzle) {
        Some(bytes) if bytes < 10_000 * GIGABYTE => format!(
            "a table that is built on first use; build one of {} GB, and give it to the solver",
            bytes.div_ceil(GIGABYTE)
        ),
        _ => "a table; pattern databases serve only single-tile trays of up to 16 cells".into(),
    }
}
