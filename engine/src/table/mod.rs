//! Tables that give every solvable board's distance modulo 3, in two bits a board.
//!
//! That is enough to solve a board. Its neighbours are at most one move nearer to the goal or
//! farther from it, so those whose value is one less, modulo 3, are the nearer ones. A
//! [`PatternDatabase`] is the same for a puzzle in which only some tiles are told apart.
//!
//! ```
//! use puzgraph_engine::Search;
//! use puzgraph_engine::notation::parse_board;
//! use puzgraph_engine::solve::Solver;
//!
//! let dir = tempfile::tempdir()?;
//! let (puzzle, board) = parse_board("4 5 0/1 2 3", None)?;
//! let table = Search::new(&puzzle).table(dir.path().join("2x3.table"))?;
//! assert_eq!(table.counts().len(), 22);
//! let solutions = Solver::new().table(table).solve(&puzzle, &board, &puzzle.goal())?;
//! assert_eq!(solutions.map(|solutions| solutions.distance()), Some(21));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// This file reads a table, and `database` reads a pattern database. `checked_file` is the container
// of both. `build` checks for `room`, runs the search, and has `merge` turn its `layers` into the
// `segments` of a `payload`. Those go into a `partial` table, which has a `commit_log` from which a
// later call can `resume`. In all those modules, "table" stands for either kind of file.
//
// A board is found at its address under the block engine's perfect hash. The payload lists the keys
// of the segments, and then holds their blocks. A block is two *planes*, each with one bit for each
// board. The first plane marks the boards whose *residue*, the distance modulo 3, is 1. The second
// marks those whose residue is 2.
mod build;
mod checked_file;
mod coding;
mod commit_log;
mod database;
mod destination;
mod error;
mod layers;
mod merge;
mod partial;
mod payload;
mod planes;
mod resume;
mod room;
mod segments;

pub(crate) use build::{build_database, build_in, build_table, least_memory_to_build};
pub(crate) use checked_file::{CheckedFile, FileKind};
pub(crate) use coding::Coding;
pub use database::PatternDatabase;
pub(crate) use database::{Row, Rows};
pub use error::TableError;
#[cfg(test)]
pub(crate) use {
    build::{OLD_RUN_DIR, RUN_DIR, TableBuild},
    commit_log::LOG_FILE,
    partial::PARTIAL_FILE,
};

use crate::Kernel;
use crate::block::{Address, BITS, BlockEngine, LayoutOptions, Processor, WORDS};
use crate::puzzle::group::Group;
use crate::puzzle::taxicab::goal_cells;
use crate::puzzle::{Board, Puzzle};
use crate::run::{EngineChoice, Method, Subject};
use serde::{Deserialize, Serialize};
use std::path::Path;

const PLANE_BYTES: usize = WORDS * BITS / 8;
const BLOCK_BYTES: usize = 2 * PLANE_BYTES;
const KEY_BYTES: usize = size_of::<u64>();
const BOARDS_PER_BYTE: u64 = 4;

/// A table up to this size counts as small. It is checked whole when it is opened, which takes a
/// few hundredths of a second, and it is built in a few seconds.
pub(crate) const SMALL_TABLE_BYTES: u64 = 128 << 20;

/// The description in the file's header. The names of the fields are part of the format.
#[derive(Serialize, Deserialize)]
struct Description {
    puzzle: Puzzle,
    /// Fixes the perfect hash, so that the table stays readable if a release chooses another.
    method: Method,
    /// The number of boards at each distance.
    counts: Vec<u64>,
    /// The number of segments in the payload.
    segments: usize,
}

impl Description {
    /// Whether the counts have a total that fits 64 bits, and the segments fill the payload.
    fn is_consistent(&self, engine: &BlockEngine, payload_bytes: usize) -> bool {
        let boards: u128 = self.counts.iter().map(|&count| u128::from(count)).sum();
        let expected_bytes = self.segments.checked_mul(KEY_BYTES + segment_bytes(engine));
        boards <= u64::MAX.into() && expected_bytes == Some(payload_bytes)
    }
}

/// A finished table, open for reading. [`Search::table`](crate::Search::table) builds one.
pub struct Table {
    file: CheckedFile,
    description: Description,
    engine: BlockEngine,
    /// The keys of the stored segments, in increasing order.
    keys: Vec<u64>,
    /// Whether [`Table::map_if_within`] has been called.
    mapping_is_decided: bool,
}

impl Table {
    /// Opens a table. Every byte is checked before it is used, and a small table is checked whole
    /// at once.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, TableError> {
        let table = Self::open_lazily(path.as_ref())?;
        if table.file.payload_bytes() as u64 <= SMALL_TABLE_BYTES {
            table.verify()?;
        }
        Ok(table)
    }

    /// Opens a table, and reads no more than its header and its keys.
    fn open_lazily(path: &Path) -> Result<Self, TableError> {
        let (file, description) = CheckedFile::open::<Description>(path, FileKind::Distances)?;
        let subject = Subject::Puzzle(description.puzzle.clone());
        let processor = Processor::new(Kernel::Auto)?;
        let Some(engine) = description.method.block_engine(&subject, processor) else {
            return Err(file.damaged_error("its layout does not suit its puzzle"));
        };
        if !description.is_consistent(&engine, file.payload_bytes()) {
            return Err(file.damaged_error("it contradicts its description"));
        }
        let key_bytes = file.read(0..description.segments * KEY_BYTES)?;
        let (keys, _) = key_bytes.as_chunks::<KEY_BYTES>();
        let keys = keys.iter().map(|&key| u64::from_le_bytes(key)).collect();
        Ok(Self {
            file,
            description,
            engine,
            keys,
            mapping_is_decided: false,
        })
    }

    /// The approximate size of the table of `puzzle`. It is `None` if the puzzle can have no table,
    /// because it has more than 20 cells or its tiles turn.
    pub fn estimate_bytes(puzzle: &Puzzle) -> Option<u64> {
        let layout_options = LayoutOptions {
            symmetry: true,
            transpose: true,
        };
        estimate_bytes(puzzle, layout_options)
    }

    /// The puzzle whose distances these are.
    pub fn puzzle(&self) -> &Puzzle {
        &self.description.puzzle
    }

    /// The number of boards at each distance, from 0.
    pub fn counts(&self) -> &[u64] {
        &self.description.counts
    }

    /// The size of the file.
    pub fn bytes(&self) -> u64 {
        self.file.file_bytes()
    }

    /// Checks every byte against its checksum.
    pub fn verify(&self) -> Result<(), TableError> {
        self.file.verify()
    }

    /// Maps the table into memory if it takes no more than the bytes that `memory` returns. Only the
    /// first call has an effect.
    pub(crate) fn map_if_within(&mut self, memory: impl FnOnce() -> u64) {
        if !self.mapping_is_decided && self.bytes() <= memory() {
            // Without a map the table works all the same, a little more slowly.
            let _ = self.file.map();
        }
        self.mapping_is_decided = true;
    }

    /// The distance modulo 3 of a solvable board of the table's puzzle.
    pub(crate) fn residue(&self, board: &Board) -> Result<usize, TableError> {
        let address = self.stored_address(board);
        let Ok(segment_index) = self.keys.binary_search(&address.segment.key().low()) else {
            // A segment is left out of the file if neither plane marks any of its boards.
            return Ok(0);
        };
        let block_start = self.keys.len() * KEY_BYTES
            + segment_index * segment_bytes(&self.engine)
            + address.block * BLOCK_BYTES;
        let block = self.file.read(block_start..block_start + BLOCK_BYTES)?;
        let (first_plane, second_plane) = block.split_at(PLANE_BYTES);

        let bit = address.word * BITS + address.bit;
        let mark = |plane: &[u8]| usize::from((plane[bit / 8] >> (bit % 8)) & 1);
        Ok(mark(first_plane) + 2 * mark(second_plane))
    }

    /// The address of `board`, or that of its mirror image if the table stores the image instead.
    fn stored_address(&self, board: &Board) -> Address {
        let perfect_hash = self.engine.perfect_hash();
        // The perfect hash may have spare cells beyond the puzzle's, whose tiles stay at home.
        let mut cell_of: Vec<u8> = (0..perfect_hash.cells() as u8).collect();
        for (cell, home) in goal_cells(board, &self.puzzle().goal()).iter().enumerate() {
            cell_of[home.index()] = cell as u8;
        }
        let address = perfect_hash.address(&cell_of);
        let (_, image_is_stored) = perfect_hash.stored(address.segment);
        if image_is_stored {
            perfect_hash.address(&perfect_hash.reflect(&cell_of))
        } else {
            address
        }
    }

    /// The error which says that this table is damaged.
    pub(crate) fn damaged_error(&self, cause: &str) -> TableError {
        self.file.damaged_error(cause)
    }

    /// The error which says that this is not the table of `wanted`.
    pub(crate) fn other_puzzle_error(&self, wanted: &Puzzle) -> TableError {
        TableError::OtherPuzzle {
            path: self.file.path().into(),
            holds: Box::new(self.puzzle().clone()),
            wanted: Box::new(wanted.clone()),
        }
    }
}

/// The bytes that the blocks of one segment take in a table.
fn segment_bytes(engine: &BlockEngine) -> usize {
    engine.blocks() * BLOCK_BYTES
}

/// The size of the table of `puzzle` under the layout that these options lead to.
///
/// The estimate is close if half or all of the boards are solvable, and too high otherwise.
fn estimate_bytes(puzzle: &Puzzle, layout_options: LayoutOptions) -> Option<u64> {
    let subject = Subject::Puzzle(puzzle.clone());
    let method = Method::choose(&subject, EngineChoice::Block, layout_options, None).ok()?;
    let engine = method.block_engine(&subject, Processor::new(Kernel::Auto).ok()?)?;
    let all_boards: u64 = (1..=engine.perfect_hash().cells() as u64).product();
    let solvable = u64::try_from(Group::of(puzzle).reachable()).ok()?;

    // If exactly half of the boards are solvable, they fill half of the segments. In any other case
    // they may be spread over all segments, but not over more segments than there are such boards.
    let boards_stored = if 2 * solvable == all_boards {
        solvable
    } else {
        all_boards
    };
    let one_segment_each = solvable.saturating_mul(segment_bytes(&engine) as u64);
    let bytes = (boards_stored / BOARDS_PER_BYTE).min(one_segment_each);
    if method.has_symmetry() {
        Some(bytes / 2)
    } else {
        Some(bytes)
    }
}
