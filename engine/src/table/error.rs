//! The reasons why a table or a pattern database cannot be built or read.

use crate::puzzle::Puzzle;
use std::path::PathBuf;

/// A failure to build or read a table. The message gives the file, the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TableError {
    /// The search or the file system failed, or the work was stopped.
    #[error(transparent)]
    Run(#[from] crate::Error),
    /// The path names a directory, or a file of some other kind.
    #[error("{} is not a table of distances; build one first", path.display())]
    NotATable {
        /// The path that was given.
        path: PathBuf,
    },
    /// The path was given as that of a pattern database, but names something else.
    #[error("{} is not the database of one pattern; build one first", path.display())]
    NotADatabase {
        /// The path that was given.
        path: PathBuf,
    },
    /// The file is in a version of the format that this release does not know.
    #[error(
        "{} has format version {found}, which this release cannot read; use a newer release",
        path.display()
    )]
    Version {
        /// The file.
        path: PathBuf,
        /// The version in its header.
        found: u32,
    },
    /// The file is not what was written.
    #[error("{} is damaged: {cause}; restore it from a copy, or build it again", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The table is sound, but cannot solve boards of the puzzle in question.
    #[error(
        "{} is the table of another puzzle ({holds}), not of this one ({wanted}); build that \
         table, or change the size, goal or metric",
        path.display()
    )]
    OtherPuzzle {
        /// The file.
        path: PathBuf,
        /// The puzzle whose distances it holds.
        holds: Box<Puzzle>,
        /// The puzzle of the board to solve.
        wanted: Box<Puzzle>,
    },
}
