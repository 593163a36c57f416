//! The balance of edges, a check that every layer must pass whether or not its count is published.
//!
//! While a search builds a layer, it counts where the moves from the layer before it land: see
//! [`Edges`]. Take the tray 2x2, whose twelve boards form a ring, so that each has two moves:
//!
//! ```text
//! depth   boards   moves   down   level   up
//!   0       1        2       0      0      2
//!   1       2        4       2      0      2     2 + 0 + 2 = 4, and down = the 2 up from depth 0
//!   ...
//!   6       1        2       2      0      0
//! ```
//!
//! A state that is lost or made up after it was counted, a wrong move table, a wrong mirror and a
//! wrong codec all upset one of the two equations.

use super::subject::Subject;
use crate::Depth;
use crate::error::{Error, Result};
use crate::general::SpaceRecord;
use crate::puzzle::{Cell, Puzzle};
use crate::store::{Edges, Tally};

/// How many moves the states of a subject have. It is worked out without making them.
#[derive(Default)]
pub(super) enum Degrees {
    /// The number depends on the blank's cell.
    ByBlank(Puzzle),
    Same(u64),
    /// In an additive pattern the number depends on all tiles. It is added up in a layer's tally as
    /// the layer is stored.
    Tallied,
    /// Only the search can tell in a library user's own space. If its edges do not balance, the
    /// space is far likelier to be at fault than the machine.
    OfSpace(SpaceRecord),
    #[default]
    Unknown,
}

impl Degrees {
    pub fn of(subject: &Subject) -> Self {
        match subject {
            Subject::Puzzle(puzzle) => Self::ByBlank(puzzle.clone()),
            Subject::Pattern(pattern) if pattern.is_additive() => Self::Tallied,
            Subject::Pattern(pattern) => Self::ByBlank(pattern.puzzle().clone()),
            Subject::Permutations(space) => Self::Same(space.move_set().len() as u64),
            Subject::Space(space) => Self::OfSpace(space.clone()),
        }
    }

    /// The moves of all states of a layer, modulo 2^64.
    fn sum(&self, layer: &Tally) -> Option<u64> {
        match self {
            Self::ByBlank(puzzle) => {
                let mut sum = 0u64;
                for (cell, &states) in layer.by_blank.iter().enumerate().take(puzzle.cells()) {
                    if states > 0 {
                        let moves = puzzle.move_count(Cell(cell as u32)) as u64;
                        sum = sum.wrapping_add(states.wrapping_mul(moves));
                    }
                }
                Some(sum)
            }
            Self::Same(moves) => Some(layer.states.wrapping_mul(*moves)),
            Self::Tallied => Some(layer.moves),
            Self::OfSpace(_) | Self::Unknown => None,
        }
    }

    /// Checks the `edges` out of the `layer` at `depth`. `earlier` has those of the layers before
    /// it, where they were counted.
    pub fn check_balance(
        &self,
        depth: Depth,
        layer: &Tally,
        edges: Edges,
        earlier: &[Option<Edges>],
    ) -> Result<()> {
        if let Some(moves) = self.sum(layer)
            && moves != edges.total()
        {
            return Err(Error::Mismatch {
                what: format!("the number of moves that were made from depth {depth}"),
                expected: moves.to_string(),
                found: edges.total(),
            });
        }
        let arrived = match depth.back(1) {
            Some(before) => earlier.get(before.index()).copied().flatten(),
            None => Some(Edges::default()),
        };
        if let Some(arrived) = arrived
            && arrived.up != edges.down
        {
            if let Self::OfSpace(space) = self {
                return Err(space.unbalanced(depth, arrived.up, edges.down));
            }
            return Err(Error::Mismatch {
                what: format!(
                    "the number of moves back from depth {depth}, which must equal those that led \
                     there,"
                ),
                expected: arrived.up.to_string(),
                found: edges.down,
            });
        }
        Ok(())
    }
}
