//! Why a table, or a pattern database, cannot be built or read.

use crate::puzzle::Puzzle;
use std::path::PathBuf;

/// A failure, with its file, cause and remedy in the message.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what it is")]
pub enum TableError {
    /// The search or the file system failed, or the work was stopped.
    #[error(transparent)]
    Run(#[from] crate::Error),
    #[error("{} is not a table of distances; build one first", path.display())]
    NotATable { path: PathBuf },
    #[error("{} has format version {found}, which this release cannot read; use a newer release", path.display())]
    Version { path: PathBuf, found: u32 },
    #[error("{} is damaged: {cause}; restore it from a copy, or build it again", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error(
        "{} is the table of another puzzle ({holds}), not of this one ({wanted}); build that table, or change the \
         size, goal or metric", path.display()
    )]
    OtherPuzzle {
        path: PathBuf,
        holds: Box<Puzzle>,
        wanted: Box<Puzzle>,
    },
}
