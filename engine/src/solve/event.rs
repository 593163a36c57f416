//! What the solver reports while it works.

use super::Method;
use crate::Error;
use crate::table::TableError;
use std::path::Path;

/// A report from a solve that takes a while.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A file is being built.
    Building {
        /// The method that needs the file.
        method: Method,
        /// Where the file will be.
        path: &'a Path,
        /// The share of the work that is done. It is 1 in the last event for a file.
        done: f64,
    },
    /// The solver is waiting, because another process is building in this cache directory.
    Waiting(&'a Path),
    /// A file in the cache cannot be used, and will be built again.
    Damaged(&'a TableError),
    /// The cache directory cannot be written, so a file will be built for this solver alone.
    NotKept(&'a Error),
    /// The file for this method was not finished. Nothing of it is kept, so the next solve that
    /// needs it builds it from the start.
    Abandoned(Method),
    /// IDA* has shown that the board needs at least this many moves.
    Bound(usize),
    /// The pattern databases need this many bytes of memory, which the solver does not have, so a
    /// much slower search goes on without them.
    NoRoomForPatterns(u64),
}
