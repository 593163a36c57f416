//! Additive pattern databases (Korf and Felner, 2002) for trays of up to 16 cells, and IDA* over them.
//!
//! The tiles are split into two patterns. For each placement of a pattern's tiles, its database holds the fewest
//! slides *of those tiles* that bring them home, so the two values add up to a lower bound on a board's distance.
//! An entry is four bits: half of what that number exceeds the tiles' taxicab sum by.

mod build;
mod order;
mod search;
#[cfg(test)]
mod tests;

pub(super) use search::Hunt;

use super::cache::{Cache, Cached};
use super::{Event, Method};
use crate::puzzle::taxicab;
use crate::puzzle::{Cell, Grid, Puzzle};
use crate::table::{CheckedFile, CheckedFileWriter, Kind, TableError};
use crate::{Error, Stop};
use order::{MAX_TILES, Orders};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// The most cells of a tray: a set of cells is 16 bits.
pub(super) const MAX_CELLS: usize = 16;
/// The entries of one word: 120 orders of five tiles, two to a byte.
const WORD_BYTES: usize = 60;

/// What the file says of itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Description {
    puzzle: Puzzle,
    /// The home cells of each pattern's tiles, in order.
    patterns: [Vec<u8>; 2],
}

impl Description {
    /// The tiles farthest from a home in the last rows make the larger pattern.
    fn of(puzzle: &Puzzle) -> Self {
        let mut first: Vec<u8> = (0..puzzle.cells() as u8)
            .filter(|&cell| Cell(cell.into()) != puzzle.home())
            .collect();
        let second = first.split_off(puzzle.cells().div_ceil(2).min(MAX_TILES));
        Self {
            puzzle: puzzle.clone(),
            patterns: [first, second],
        }
    }

    fn patterns(&self) -> [Pattern; 2] {
        let grid = self.puzzle.grid().expect("only trays have patterns");
        self.patterns
            .each_ref()
            .map(|tiles| Pattern::new(grid, self.puzzle.home(), tiles))
    }
}

/// Some tiles of a tray, and how their placements are numbered.
struct Pattern {
    grid: Grid,
    /// The blank's home.
    home: u8,
    /// The tiles, each named by its home cell, in order.
    tiles: Vec<u8>,
    orders: Orders,
    /// The sets of cells that the tiles can lie on, in increasing order.
    sets: Vec<u16>,
    /// The position of each set in `sets`.
    rank: Box<[u16; 1 << MAX_CELLS]>,
}

/// Where a pattern's tiles are.
#[derive(Clone, Copy, Debug, Default)]
struct Placement {
    set: u16,
    word: u16,
    bit: u8,
}

impl Pattern {
    fn new(grid: Grid, home: Cell, tiles: &[u8]) -> Self {
        let all = (0..1u32 << grid.cells()).filter(|set| set.count_ones() as usize == tiles.len());
        let sets: Vec<u16> = all.map(|set| set as u16).collect();
        let mut rank = Box::new([0; 1 << MAX_CELLS]);
        sets.iter()
            .zip(0..)
            .for_each(|(&set, number)| rank[usize::from(set)] = number);
        Self {
            grid,
            home: home.0 as u8,
            tiles: tiles.to_vec(),
            orders: Orders::new(tiles.len()),
            sets,
            rank,
        }
    }

    /// The bytes of all placements on one set of cells.
    fn row_bytes(&self) -> usize {
        self.orders.words.len() * WORD_BYTES
    }

    fn bytes(&self) -> usize {
        self.sets.len() * self.row_bytes()
    }

    /// The placement with each tile on the given cell.
    fn place(&self, cells: &[u8]) -> Placement {
        let slots: Vec<u8> = cells
            .iter()
            .map(|cell| cells.iter().filter(|&other| other < cell).count() as u8)
            .collect();
        let (word, bit) = self.orders.rank(&slots);
        Placement {
            set: cells.iter().fold(0, |set, cell| set | 1 << cell),
            word,
            bit,
        }
    }

    /// The number of a placement's entry.
    #[inline]
    fn entry(&self, Placement { set, word, bit }: Placement) -> usize {
        2 * (usize::from(self.rank[usize::from(set)]) * self.row_bytes()
            + usize::from(word) * WORD_BYTES)
            + usize::from(bit)
    }

    fn steps(&self, from: u8, to: u8) -> u8 {
        taxicab::between(self.grid, Cell(from.into()), Cell(to.into())) as u8
    }
}

/// The two databases of one tray and home.
pub(super) struct Patterns {
    puzzle: Puzzle,
    patterns: [Pattern; 2],
    file: CheckedFile,
}

/// The puzzle is a tall single-tile tray of 4 to 16 cells.
impl Cached for Patterns {
    const EXTENSION: &str = "v1.patterns";

    fn open(puzzle: &Puzzle, path: &Path) -> Result<Self, TableError> {
        let (file, description) = CheckedFile::open::<Description>(path, Kind::Patterns)?;
        if description != Description::of(puzzle) {
            return Err(file.damaged("it holds the patterns of another tray"));
        }
        let patterns = description.patterns();
        if file.len() != patterns.iter().map(Pattern::bytes).sum::<usize>() {
            return Err(file.damaged("its length does not fit its patterns"));
        }
        file.verify()?;
        Ok(Self {
            puzzle: puzzle.clone(),
            patterns,
            file,
        })
    }

    fn build(
        puzzle: &Puzzle,
        path: &Path,
        scratch: &Path,
        cache: &Cache,
    ) -> Result<(), TableError> {
        let report = |done| {
            (cache.report)(Event::Building {
                method: Method::Patterns,
                path,
                done,
            })
        };
        let description = Description::of(puzzle);
        let patterns = description.patterns();
        let total = patterns.iter().map(Pattern::bytes).sum::<usize>();
        let mut file =
            CheckedFileWriter::create((path, scratch), Kind::Patterns, &description, total as u64)?;
        let mut done = 0;
        for pattern in &patterns {
            let progress = |share: f64| {
                report(0.99 * (done as f64 + share * pattern.bytes() as f64) / total as f64)
            };
            file.write(
                &build::entries(pattern, &cache.cancel, &progress)
                    .ok_or(Error::Stopped(Stop::Cancelled))?,
            )?;
            done += pattern.bytes();
        }
        file.finish()?;
        report(1.0);
        Ok(())
    }
}
