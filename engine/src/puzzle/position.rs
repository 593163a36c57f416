//! A state of any kind of search, in the form in which callers see it.

use super::{Board, U192};

/// One state that a search has found. The variant depends on what was searched.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Position {
    /// A board of a [`Puzzle`](crate::puzzle::Puzzle).
    Board(Board),
    /// A state of a [`Permutations`](crate::Permutations) space. For each place, it gives the place
    /// where the item that is there started.
    Arrangement(Vec<u8>),
    /// A state of a [`Space`](crate::Space), given by its rank.
    Rank(U192),
}
