//! Tables that give every solvable board's distance modulo 3, in two bits.
//!
//! That is enough to solve a board: of its neighbours, those whose value is one less are nearer to the goal.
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

mod build;
mod checked_file;
mod error;
mod fill;

pub(crate) use build::{build, build_in};
pub(crate) use checked_file::{CheckedFile, CheckedFileWriter, Kind};
pub use error::TableError;

use crate::Kernel;
use crate::block::{Address, BITS, BlockEngine, LayoutOptions, Processor, WORDS};
use crate::puzzle::group::Group;
use crate::puzzle::taxicab::homes;
use crate::puzzle::{Board, Puzzle};
use crate::run::{EngineChoice, Method, Subject};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// One bit for each board of a block. A block has two planes, which mark the residues 1 and 2.
const PLANE_BYTES: usize = WORDS * BITS / 8;
const BLOCK_BYTES: usize = 2 * PLANE_BYTES;
const KEY_BYTES: usize = size_of::<u64>();
/// A table up to this size is checked whole when it is opened, which takes a few hundredths of a second.
pub(crate) const SMALL_BYTES: u64 = 128 << 20;

/// What the file says of itself.
#[derive(Serialize, Deserialize)]
struct Description {
    puzzle: Puzzle,
    /// Fixes the perfect_hash, whatever a later release would choose.
    method: Method,
    counts: Vec<u64>,
    /// The payload is the keys of so many segments, in order, and then their blocks.
    segments: usize,
}

/// A finished table, mapped into memory. [`Search::table`](crate::Search::table) builds one.
pub struct Table {
    file: CheckedFile,
    description: Description,
    engine: BlockEngine,
    keys: Vec<u64>,
}

impl Table {
    /// Opens a table. Every byte is checked before it is used, and a small table is checked at once.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, TableError> {
        let table = Self::map(path.as_ref())?;
        if table.file.len() as u64 <= SMALL_BYTES {
            table.verify()?;
        }
        Ok(table)
    }

    /// Opens a table, and reads no more than its header and keys.
    fn map(path: &Path) -> Result<Self, TableError> {
        let (file, description) = CheckedFile::open::<Description>(path, Kind::Distances)?;
        let Description {
            puzzle,
            method,
            counts,
            segments,
        } = &description;
        let engine = method.block_engine(
            &Subject::Puzzle(puzzle.clone()),
            Processor::new(Kernel::Auto)?,
        );
        let engine = engine.ok_or_else(|| file.damaged("its layout does not suit its puzzle"))?;
        let boards = counts
            .iter()
            .try_fold(0u64, |sum, &count| sum.checked_add(count));
        if boards.is_none()
            || segments.checked_mul(KEY_BYTES + segment_bytes(&engine)) != Some(file.len())
        {
            return Err(file.damaged("it contradicts its description"));
        }
        let keys = file
            .bytes(0..segments * KEY_BYTES)?
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u64::from_le_bytes)
            .collect();
        Ok(Self {
            file,
            description,
            engine,
            keys,
        })
    }

    /// About the size of the table of `puzzle`. `None` if it can have none: past 20 cells, or with tiles that turn.
    pub fn estimate_bytes(puzzle: &Puzzle) -> Option<u64> {
        estimate_bytes(
            puzzle,
            LayoutOptions {
                symmetry: true,
                transpose: true,
            },
        )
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

    /// Compares every byte with its checksum.
    pub fn verify(&self) -> Result<(), TableError> {
        self.file.verify()
    }

    /// The distance modulo 3 of a solvable board of the table's puzzle.
    pub(crate) fn residue(&self, board: &Board) -> Result<usize, TableError> {
        let perfect_hash = self.engine.perfect_hash();
        let mut cell_of: Vec<u8> = (0..perfect_hash.cells() as u8).collect();
        (0..)
            .zip(homes(board, &self.puzzle().goal()))
            .for_each(|(cell, home)| cell_of[home.index()] = cell);
        let rank = perfect_hash.address(&cell_of);
        let mirrored = perfect_hash.stored(rank.segment).1;
        let Address {
            segment,
            block,
            word,
            bit,
        } = if mirrored {
            perfect_hash.address(&perfect_hash.reflect(&cell_of))
        } else {
            rank
        };
        // A segment is left out if it has no mark in either plane.
        let Ok(number) = self.keys.binary_search(&segment.key().low()) else {
            return Ok(0);
        };
        let start = self.keys.len() * KEY_BYTES
            + number * segment_bytes(&self.engine)
            + block * BLOCK_BYTES;
        let (planes, at) = (
            self.file.bytes(start..start + BLOCK_BYTES)?,
            word * BITS + bit,
        );
        let mark = |plane: usize| usize::from(planes[plane * PLANE_BYTES + at / 8] >> (at % 8) & 1);
        Ok(mark(0) + 2 * mark(1))
    }

    pub(crate) fn damaged(&self, cause: &str) -> TableError {
        self.file.damaged(cause)
    }

    pub(crate) fn is_not_of(&self, wanted: &Puzzle) -> TableError {
        let (holds, wanted) = (Box::new(self.puzzle().clone()), Box::new(wanted.clone()));
        TableError::OtherPuzzle {
            path: self.file.path().into(),
            holds,
            wanted,
        }
    }
}

fn segment_bytes(engine: &BlockEngine) -> usize {
    engine.blocks() * BLOCK_BYTES
}

/// Close where half or all of the boards are solvable, and otherwise too high.
fn estimate_bytes(puzzle: &Puzzle, layout_options: LayoutOptions) -> Option<u64> {
    let subject = Subject::Puzzle(puzzle.clone());
    let method = Method::choose(&subject, EngineChoice::Block, layout_options, None).ok()?;
    let engine = method.block_engine(&subject, Processor::new(Kernel::Auto).ok()?)?;
    let boards: u64 = (1..=engine.perfect_hash().cells() as u64).product();
    let reachable = u64::try_from(Group::of(puzzle).reachable()).ok()?;
    let whole = if 2 * reachable == boards {
        reachable / 4
    } else {
        boards / 4
    };
    let bytes = whole.min(reachable.saturating_mul(segment_bytes(&engine) as u64));
    Some(if method.has_symmetry() {
        bytes / 2
    } else {
        bytes
    })
}
