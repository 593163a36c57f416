//! Depths, by which layers are numbered.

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

    /// The depth one move farther from the start.
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    /// The depth that is `moves` nearer to the start, or `None` if that would be below zero.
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
