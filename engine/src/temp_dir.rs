//! Temporary directories, for work that should leave nothing behind.

use crate::error::{During, Result};
use std::io;
use std::path::Path;
use tempfile::TempDir;

/// Makes a directory in `parent`, whose name starts with `prefix`. It is removed, with its content,
/// when the value is dropped.
pub(crate) fn named_temp_dir_in(parent: &Path, prefix: &str) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(prefix).tempdir_in(parent)
}

/// Makes such a directory under the usual name.
pub(crate) fn temp_dir_in(parent: &Path) -> io::Result<TempDir> {
    named_temp_dir_in(parent, "puzgraph-")
}

/// Makes such a directory where the system keeps temporary files.
pub(crate) fn temp_dir() -> Result<TempDir> {
    let parent = std::env::temp_dir();
    temp_dir_in(&parent).during("create a directory in", &parent)
}
