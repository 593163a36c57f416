//! The number of a layer.

use serde::{Deserialize, Serialize};
use std::fmt;

/// A distance from the start, in moves.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Depth(pub u32);

impl Depth {
    /// The position of this depth in a list of counts.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// One move farther.
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    /// `moves` nearer, if that is not before the start.
    pub fn back(self, moves: u32) -> Option<Self> {
        self.0.checked_sub(moves).map(Self)
    }
}

impl From<u32> for Depth {
    fn from(depth: u32) -> Self {
        Self(depth)
    }
}

impl fmt::Display for Depth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
