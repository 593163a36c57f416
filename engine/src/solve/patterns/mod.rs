//! Shortest solutions by IDA* with pattern databases (Korf and Felner, 2002).
//!
//! A [pattern database](PatternDatabase) gives the fewest moves that bring some of the tiles home,
//! which is a lower bound on a board's distance. An additive one counts only the slides of its own
//! tiles. No slide is then counted by two databases that share no tile, so their values add up to a
//! lower bound too.
//!
//! The databases come from one of three places: [`own`] has those that the solver builds, [`given`]
//! the caller's, and [`released`] those that version 0.1.0 left in the cache. [`estimate`] combines
//! them into a bound for one goal, [`expand`] carries that bound from a board to its children, and
//! [`ida_star`] searches the tree of boards, with buffers whose [`sizes`] fit its memory.

mod estimate;
mod expand;
mod given;
mod ida_star;
mod moves;
mod order;
mod own;
mod released;
mod sizes;
#[cfg(test)]
mod tests;

pub(super) use ida_star::IdaStar;
pub(super) use moves::MoveCache;
pub(super) use own::{has_own_databases, is_5x5};

use crate::puzzle::{Pattern, Puzzle};
use crate::table::{PatternDatabase, Rows, TableError};
use released::Excesses;

const MAX_CELLS: usize = Pattern::MAX_CELLS;

/// Databases whose values add up to a lower bound on the distances of one puzzle.
pub(super) struct Databases {
    puzzle: Puzzle,
    sources: Vec<Source>,
    parts: Vec<Part>,
    /// Whether all files have been mapped into memory and checked.
    is_loaded: bool,
}

/// One database.
enum Source {
    Distances(Box<PatternDatabase>),
    Excesses(Box<Excesses>),
}

/// Some of the puzzle's tiles, and the database in which they are looked up. One database serves
/// several parts if they are mirror images of each other.
struct Part {
    /// The index of the database.
    source: usize,
    /// For each cell of the puzzle, the cell of the database's puzzle that it stands for.
    image: Vec<u8>,
}

impl Databases {
    /// Databases that were all made for `puzzle` itself, and that each serve one part.
    fn unmapped(puzzle: Puzzle, sources: Vec<Source>) -> Self {
        let image: Vec<u8> = (0..puzzle.cells() as u8).collect();
        let part = |source| Part {
            source,
            image: image.clone(),
        };
        Self {
            parts: (0..sources.len()).map(part).collect(),
            puzzle,
            sources,
            is_loaded: false,
        }
    }

    pub fn is_loaded(&self) -> bool {
        self.is_loaded
    }

    /// Maps the files into memory and checks them whole, unless that has been done.
    pub fn load(&mut self) -> Result<(), TableError> {
        if self.is_loaded {
            return Ok(());
        }
        for source in &mut self.sources {
            if let Source::Distances(database) = source {
                database.load()?;
            }
        }
        self.is_loaded = true;
        Ok(())
    }

    /// The memory that the databases take while they are in use.
    pub fn bytes(&self) -> u64 {
        let bytes_of = |source: &Source| match source {
            Source::Distances(database) => database.bytes() + Rows::bytes(database.pattern()),
            Source::Excesses(excesses) => excesses.values().len() as u64,
        };
        self.sources.iter().map(bytes_of).sum()
    }
}

impl Source {
    /// The home cells of the database's tiles, in increasing order.
    fn homes(&self) -> Vec<u8> {
        match self {
            Self::Distances(database) => {
                let pattern = database.pattern();
                pattern.cells_on(&pattern.puzzle().goal())
            }
            Self::Excesses(excesses) => excesses.homes.clone(),
        }
    }
}
