//! A state of any kind of search, in the form in which callers see it.

use super::{Board, U192};

/// One state of a layer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Position {
    /// A board of a [`Puzzle`](crate::puzzle::Puzzle).
    Board(Board),
    /// For each place of a [`Permutations`](crate::Permutations) space, the place where its item started.
    Arrangement(Vec<u8>),
    /// A state of a [`Space`](crate::Space).
    Rank(U192),
}
