//! Additive pattern databases (Korf and Felner, 2002) for trays of up to 16 cells, and their file.
//!
//! The tiles are split into two *patterns*. A *placement* of a pattern gives the cell of each of
//! its tiles. For each placement, the pattern's database holds the fewest slides *of those tiles*
//! that bring them home, where slides of the other tiles are free. No slide is counted by both
//! databases, so their two values add up to a lower bound on a board's distance.
//!
//! The number of slides is at least the tiles' taxicab sum, and has the same parity. So a database
//! stores only the *excess*, which is half the difference, in four bits. For example, if the tiles
//! have a taxicab sum of 14 and need 18 slides, their excess is 2.
//!
//! Read [`order`] and [`pattern`] first, which number the placements. [`build`] then computes a
//! database, and [`ida_star`] solves boards with both.

mod build;
mod excess;
mod footprint;
mod ida_star;
mod order;
mod pattern;
#[cfg(test)]
mod tests;

pub(super) use ida_star::IdaStar;

use super::Method;
use super::cache::{Cache, Cached};
use crate::puzzle::Puzzle;
use crate::table::{CheckedFile, CheckedFileWriter, FileKind, TableError};
use crate::{Error, Stop};
use footprint::Footprint;
use order::MAX_TILES;
use pattern::Pattern;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// The most cells that a tray with pattern databases can have, since a set of cells is a `u16`.
pub(super) const MAX_CELLS: usize = 16;

/// The description in the file's header. The names of the fields are part of the format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Description {
    puzzle: Puzzle,
    /// The home cells of each pattern's tiles, in increasing order.
    patterns: [Vec<u8>; 2],
}

impl Description {
    /// Splits the tiles in reading order. The blank's home is in the last rows, so the first
    /// pattern, which is the larger, gets the tiles that are farthest from it.
    fn of(puzzle: &Puzzle) -> Self {
        let home = puzzle.home().0 as u8;
        let tiles: Vec<u8> = (0..puzzle.cells() as u8)
            .filter(|&cell| cell != home)
            .collect();
        let (first, second) = tiles.split_at(puzzle.cells().div_ceil(2).min(MAX_TILES));
        Self {
            puzzle: puzzle.clone(),
            patterns: [first.to_vec(), second.to_vec()],
        }
    }

    fn patterns(&self) -> [Pattern; 2] {
        let grid = self.puzzle.grid().expect("only trays have patterns");
        self.patterns
            .each_ref()
            .map(|tiles| Pattern::new(grid, self.puzzle.home(), tiles))
    }
}

/// The two databases of one puzzle, which is a single-tile tray of 4 to 16 cells that is at least
/// as tall as it is wide.
pub(super) struct PatternDatabases {
    puzzle: Puzzle,
    patterns: [Pattern; 2],
    /// The payload is the first pattern's database and then the second's. It has all been checked.
    file: CheckedFile,
}

fn payload_bytes(patterns: &[Pattern; 2]) -> usize {
    patterns.iter().map(Pattern::database_bytes).sum()
}

impl PatternDatabases {
    /// The least memory with which the databases of `puzzle` can be built and then used.
    pub fn least_memory(puzzle: &Puzzle) -> u64 {
        let patterns = Description::of(puzzle).patterns();
        let mut least = payload_bytes(&patterns) as u64;
        for pattern in &patterns {
            least = least.max(Footprint::of(pattern).least_memory());
        }
        least
    }

    /// The memory that the open databases take.
    pub fn bytes(&self) -> u64 {
        self.file.file_bytes()
    }
}

impl Cached for PatternDatabases {
    const EXTENSION: &str = "v1.patterns";
    const METHOD: Method = Method::Patterns;

    fn open(puzzle: &Puzzle, path: &Path) -> Result<Self, TableError> {
        let (mut file, description) = CheckedFile::open::<Description>(path, FileKind::Patterns)?;
        if description != Description::of(puzzle) {
            return Err(file.damaged_error("it holds the patterns of another tray"));
        }
        let patterns = description.patterns();
        if file.payload_bytes() != payload_bytes(&patterns) {
            return Err(file.damaged_error("its length does not fit its patterns"));
        }
        file.map()?;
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
        let description = Description::of(puzzle);
        let patterns = description.patterns();
        let total_bytes = payload_bytes(&patterns);
        let mut file = CheckedFileWriter::create(
            path,
            scratch,
            FileKind::Patterns,
            &description,
            total_bytes as u64,
        )?;

        let memory = cache.memory().bytes();
        let mut bytes_written = 0;
        for pattern in &patterns {
            for rows in Footprint::of(pattern).passes(memory) {
                let pass_bytes = rows.len() * pattern.row_bytes();
                let on_progress = |share: f64| {
                    let bytes_done = bytes_written as f64 + share * pass_bytes as f64;
                    cache.report_progress(Method::Patterns, path, bytes_done / total_bytes as f64);
                };
                let Some(bytes) = build::rows(pattern, rows, &cache.cancel, &on_progress) else {
                    return Err(Error::Stopped(Stop::Cancelled).into());
                };
                file.write(&bytes)?;
                bytes_written += pass_bytes;
            }
        }
        file.finish()?;
        cache.report_built(Method::Patterns, path);
        Ok(())
    }
}
