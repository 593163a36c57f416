//! The file of two databases that version 0.1.0 built in the cache, for a tray of up to 16 cells.
//!
//! Such a database leaves out the blank, and holds the least value over all its cells. That value
//! is at least the tiles' taxicab sum, and has the same parity. So only the *excess* is stored,
//! which is half the difference, in four bits. For example, if the tiles have a taxicab sum of 14
//! and need 18 slides, their excess is 2.

use super::order::ORDERS_PER_WORD;
use super::{Databases, Source};
use crate::puzzle::Puzzle;
use crate::puzzle::pattern::numbering::LOW_TILES;
use crate::table::{CheckedFile, FileKind, Rows, TableError};
use serde::Deserialize;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// The end of the file's name.
pub(super) const EXTENSION: &str = "v1.patterns";
pub(super) const EXCESS_BITS: usize = 4;

/// The description in the file's header. The names of the fields are part of the format.
#[derive(PartialEq, Eq, Deserialize)]
struct Description {
    puzzle: Puzzle,
    /// The home cells of each database's tiles, in increasing order.
    patterns: [Vec<u8>; 2],
}

impl Description {
    /// That version split the tiles in reading order, and gave the first database the larger half.
    fn of(puzzle: &Puzzle) -> Self {
        let mut homes: Vec<u8> = (0..puzzle.cells() as u8).collect();
        homes.remove(puzzle.home().index());
        let (first, second) = homes.split_at(puzzle.cells().div_ceil(2).min(LOW_TILES));
        Self {
            puzzle: puzzle.clone(),
            patterns: [first.to_vec(), second.to_vec()],
        }
    }
}

/// One of the file's two databases.
pub(super) struct Excesses {
    pub homes: Vec<u8>,
    pub rows: Rows,
    /// It is mapped, and has all been checked.
    file: Arc<CheckedFile>,
    /// This database's part of the payload.
    range: Range<usize>,
}

impl Excesses {
    pub fn values(&self) -> &[u8] {
        &self.file.unchecked_payload()[self.range.clone()]
    }
}

/// Opens the file of `puzzle` at `path`, and checks all of it.
pub(super) fn open(puzzle: &Puzzle, path: &Path) -> Result<Databases, TableError> {
    let (mut file, description) = CheckedFile::open::<Description>(path, FileKind::Excesses)?;
    if description != Description::of(puzzle) {
        return Err(file.damaged_error("it holds the patterns of another tray"));
    }
    file.map()?;
    file.verify()?;

    let file = Arc::new(file);
    let mut sources = Vec::new();
    let mut end = 0;
    for homes in description.patterns {
        let rows = Rows::without_blank(puzzle.cells(), homes.len());
        let row_bytes = rows.orders().max(ORDERS_PER_WORD) * EXCESS_BITS / 8;
        let range = end..end + rows.count() * row_bytes;
        end = range.end;
        sources.push(Source::Excesses(Box::new(Excesses {
            homes,
            rows,
            file: Arc::clone(&file),
            range,
        })));
    }
    if end != file.payload_bytes() {
        return Err(file.damaged_error("its length does not fit its patterns"));
    }
    Ok(Databases::unmapped(puzzle.clone(), sources))
}
