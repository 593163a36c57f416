//! A state of any kind of search, in the form in which callers see it.

use super::{Board, U192};
use serde::{Deserialize, Serialize};

/// One state that a search has found. The variant depends on what was searched.
///
/// In JSON, a board is an object, an arrangement is a list, and a rank is a decimal string.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged, expecting = "a listed state is not well formed")]
#[non_exhaustive]
pub enum Position {
    /// A board of a [`Puzzle`](crate::puzzle::Puzzle).
    Board(Board),
    /// A state of a [`Permutations`](crate::Permutations) space. It gives the item on each place.
    /// Unless the space has a start of its own, an item's number is the place where it started.
    Arrangement(Vec<u8>),
    /// A state of a [`Space`](crate::Space), given by its rank.
    Rank(#[serde(with = "decimal")] U192),
}

impl Position {
    /// The board, if this is a state of a puzzle.
    pub fn board(&self) -> Option<&Board> {
        match self {
            Self::Board(board) => Some(board),
            _ => None,
        }
    }
}

/// Stores a rank as a decimal string, since many readers of JSON round a number past 2^53.
mod decimal {
    use super::U192;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(rank: &U192, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(rank)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<U192, D::Error> {
        let digits = String::deserialize(deserializer)?;
        U192::from_str_radix(&digits, 10).map_err(D::Error::custom)
    }
}
