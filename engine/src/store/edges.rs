//! The moves that lead out of a layer, counted by where they land.

use serde::{Deserialize, Serialize};

/// The moves from the states of one layer, counted by the layer that each lands on.
///
/// Every move can be undone, so the moves up from one layer are as many as the moves down from the
/// next. And all three kinds together are as many as the states have moves. A search counts them
/// as it goes, and holds each layer to both equations. That is the *balance of edges*.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Edges {
    /// The moves to the layer that is one nearer to the start.
    pub down: u64,
    /// The moves to another state of the same layer, or to the same state.
    pub level: u64,
    /// The moves to the layer that is one farther from the start.
    pub up: u64,
}

impl Edges {
    /// All the moves.
    pub fn total(self) -> u64 {
        self.down.wrapping_add(self.level).wrapping_add(self.up)
    }

    /// Adds the moves of `other`. The sums wrap, which keeps the equations true modulo 2^64.
    pub(crate) fn add(&mut self, other: Self) {
        self.down = self.down.wrapping_add(other.down);
        self.level = self.level.wrapping_add(other.level);
        self.up = self.up.wrapping_add(other.up);
    }
}
