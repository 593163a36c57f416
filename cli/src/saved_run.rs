//! Opens a path that holds results: a run's directory, its JSON export, or a table of counts.
//!
//! What a file holds is told from its content. It is opened only once, so it may be a pipe.

use crate::{counts_file, formats};
use anyhow::{Context, Result, bail, ensure};
use puzgraph_engine::{Run, Summary};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// This much of a file's start is enough to tell whether it is JSON.
const START_BYTES: u64 = 4096;
/// A pipe might never end, so no more than this is read from one. A plain file has no limit.
const MAX_PIPED_GIB: u64 = 2;

/// Reads the summary of a run's directory or of a JSON export.
pub fn load_summary(path: &Path) -> Result<Summary> {
    if is_run_dir(path) {
        return Ok(Run::open(path)?.summary()?);
    }
    let summary = OpenFile::open(path)?.read_export(formats::read_json);
    summary.with_context(|| path.display().to_string())
}

/// Reads a JSON export, and also checks the figures in it that other commands work out afresh.
pub fn load_export_strictly(path: &Path) -> Result<Summary> {
    let summary = OpenFile::open(path)?.read_export(formats::read_json_strictly);
    summary.with_context(|| path.display().to_string())
}

/// Like [`load_summary`], but also reads a b-file or a CSV export.
pub fn load_summary_or_counts(path: &Path) -> Result<Saved> {
    if !path.exists() {
        bail!(
            "{}: there is no such file or directory; give a run, an export or a b-file",
            path.display()
        );
    }
    if is_run_dir(path) {
        return Ok(Saved::Summary(Box::new(load_summary(path)?)));
    }
    let file = OpenFile::open(path)?;
    let saved = if file.is_json() {
        file.read_export(formats::read_json)
            .map(Box::new)
            .map(Saved::Summary)
    } else {
        counts_file::read(file.into_reader()).map(Saved::Counts)
    };
    saved.with_context(|| path.display().to_string())
}

/// What [`load_summary_or_counts`] has found.
pub enum Saved {
    Summary(Box<Summary>),
    /// The counts of a b-file or a CSV export, as [`counts_file::read`] returns them.
    Counts(Vec<u64>),
}

/// Whether `path` is to be read as a run's directory. A path that does not exist is, so that the
/// error says that there is no run there.
pub fn is_run_dir(path: &Path) -> bool {
    path.is_dir() || !path.exists()
}

/// A file whose first bytes have been read.
struct OpenFile {
    start: Vec<u8>,
    rest: File,
}

impl OpenFile {
    fn open(path: &Path) -> Result<Self> {
        let open = || -> io::Result<Self> {
            let rest = File::open(path)?;
            let mut start = Vec::new();
            (&rest).take(START_BYTES).read_to_end(&mut start)?;
            Ok(Self { start, rest })
        };
        open().with_context(|| format!("cannot read {}", path.display()))
    }

    fn is_json(&self) -> bool {
        let text = String::from_utf8_lossy(&self.start);
        let text = text.trim_start_matches('\u{feff}').trim_start();
        text.starts_with('{')
    }

    fn into_reader(self) -> impl Read {
        io::Cursor::new(self.start).chain(self.rest)
    }

    fn read_export(self, parse: fn(&[u8]) -> Result<Summary>) -> Result<Summary> {
        // Any other file may be huge, and its start is enough for the error.
        if !self.is_json() {
            return parse(&self.start);
        }
        let limit = if self.rest.metadata()?.is_file() {
            u64::MAX
        } else {
            MAX_PIPED_GIB << 30
        };
        let mut bytes = Vec::new();
        self.into_reader().take(limit).read_to_end(&mut bytes)?;
        ensure!(
            (bytes.len() as u64) < limit,
            "it is past the limit of {MAX_PIPED_GIB} GiB for a pipe; save the export as a file"
        );
        parse(&bytes)
    }
}
