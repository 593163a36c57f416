//! Reads the argument RUN, which is a run's directory or its JSON export.

use crate::formats;
use anyhow::{Context, Result};
use puzgraph_engine::{Run, Summary};
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// The size of the largest JSON export that is read.
const MAX_EXPORT_BYTES: u64 = 256 << 20;

/// Reads the summary of a run's directory or of a JSON export.
pub fn load_summary(path: &Path) -> Result<Summary> {
    // A path that does not exist is taken for a run, so that the error says there is no run there.
    if path.is_dir() || !path.exists() {
        return Ok(Run::open(path)?.summary()?);
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_EXPORT_BYTES).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    formats::read_json(&bytes).with_context(|| path.display().to_string())
}
