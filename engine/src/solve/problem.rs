//! The question that each of the solver's algorithms answers.

use crate::puzzle::{Board, Puzzle};

/// A board to solve, which is already known to be solvable.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    /// The puzzle, whose home is the cell of the goal's blank.
    pub puzzle: &'a Puzzle,
    pub board: &'a Board,
    pub goal: &'a Board,
    pub wanted: Wanted,
}

/// Which of a board's shortest solutions the caller wants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    First,
    All,
}

/// A search of bounded size ended before it had found the solutions that were wanted.
#[derive(Clone, Copy)]
pub(super) struct GaveUp {
    /// The search has shown that the board needs at least this many moves.
    pub at_least: usize,
    /// If it was memory that ran out, the bytes with which that would not happen.
    pub needs_bytes: Option<u64>,
}

impl GaveUp {
    /// The end of a search that has used its budget of work, or has been cancelled.
    pub fn at(at_least: usize) -> Self {
        Self {
            at_least,
            needs_bytes: None,
        }
    }
}
