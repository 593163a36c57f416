//! The envelope of tables and pattern databases: a header, a payload, and a checksum for each chunk of it.
//!
//! `docs/tables.md` gives the bytes.

use super::TableError;
use crate::error::{During, Error, Result};
use crate::store::{Caching, FileSystem, Sink, Storage};
use memmap2::Mmap;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use twox_hash::XxHash3_64;

const VERSION: u32 = 1;
/// Magic, version, length of the description, length of the payload.
const FIXED_BYTES: usize = 24;
/// The header is padded so that the payload starts on a page.
const ALIGNMENT: usize = 4096;
const CHUNK: usize = 1 << 16;
const SUM_BYTES: usize = 8;

/// What a file holds.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Distances,
    Patterns,
}

impl Kind {
    fn magic(self) -> &'static [u8; 8] {
        match self {
            Self::Distances => b"PUZGDIST",
            Self::Patterns => b"PUZGPATT",
        }
    }
}

fn header_bytes(description: usize) -> usize {
    (FIXED_BYTES + description + SUM_BYTES).next_multiple_of(ALIGNMENT)
}

/// The seed ties a chunk to its file's header and to its place.
fn chunk_sum(header_sum: u64, number: usize, chunk: &[u8]) -> [u8; SUM_BYTES] {
    XxHash3_64::oneshot_with_seed(header_sum.wrapping_add(number as u64), chunk).to_le_bytes()
}

/// The directory that holds `path`.
pub(super) fn parent(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Writes a file from start to end, under a temporary name until it is whole.
pub(crate) struct CheckedFileWriter {
    path: PathBuf,
    file: Box<dyn Sink>,
    header_sum: u64,
    /// The part of the current chunk that has been written.
    partial: Vec<u8>,
    sums: Vec<[u8; SUM_BYTES]>,
}

impl CheckedFileWriter {
    /// Begins a file whose payload will be `payload` bytes long. Until then it lies in `scratch`, on the same disk.
    pub fn create(
        (path, scratch): (&Path, &Path),
        kind: Kind,
        description: &impl Serialize,
        payload: u64,
    ) -> Result<Self> {
        let description = serde_json::to_vec(description)
            .map_err(std::io::Error::from)
            .during("describe", path)?;
        let (version, length) = (
            VERSION.to_le_bytes(),
            (description.len() as u32).to_le_bytes(),
        );
        let mut header = [
            kind.magic(),
            &version[..],
            &length,
            &payload.to_le_bytes(),
            &description,
        ]
        .concat();
        header.resize(header_bytes(description.len()) - SUM_BYTES, 0);
        let header_sum = XxHash3_64::oneshot(&header);
        header.extend(header_sum.to_le_bytes());
        let mut file = FileSystem
            .create_temp(scratch, Caching::Cached)
            .during("write in", scratch)?;
        file.write_all(&header).during("write", path)?;
        Ok(Self {
            path: path.into(),
            file,
            header_sum,
            partial: Vec::new(),
            sums: Vec::new(),
        })
    }

    pub fn write(&mut self, mut bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).during("write", &self.path)?;
        while !bytes.is_empty() {
            let (part, rest) = bytes.split_at(bytes.len().min(CHUNK - self.partial.len()));
            self.partial.extend_from_slice(part);
            if self.partial.len() == CHUNK {
                self.end_chunk();
            }
            bytes = rest;
        }
        Ok(())
    }

    fn end_chunk(&mut self) {
        self.sums
            .push(chunk_sum(self.header_sum, self.sums.len(), &self.partial));
        self.partial.clear();
    }

    /// Makes the file durable, and then its name.
    pub fn finish(mut self) -> Result<()> {
        if !self.partial.is_empty() {
            self.end_chunk();
        }
        self.file
            .write_all(self.sums.as_flattened())
            .and_then(|()| self.file.sync())
            .during("write", &self.path)?;
        self.file.rename(&self.path).during("create", &self.path)?;
        FileSystem
            .sync_dir(parent(&self.path))
            .during("sync", parent(&self.path))
    }
}

/// A finished file, mapped for reading. Each chunk is checked before its first use.
pub(crate) struct CheckedFile {
    path: PathBuf,
    map: Mmap,
    start: usize,
    len: usize,
    header_sum: u64,
    checked: Vec<AtomicBool>,
}

impl CheckedFile {
    /// Checks a file's header and length, and returns its description.
    pub fn open<D: DeserializeOwned>(path: &Path, kind: Kind) -> Result<(Self, D), TableError> {
        let damaged = |cause: String| TableError::Damaged {
            path: path.into(),
            cause,
        };
        let unreadable = |error| {
            Error::refused(
                path,
                format_args!("{error}; give a table that you can read"),
            )
        };
        // Opening a named pipe would wait for a writer.
        if !path.metadata().map_err(unreadable)?.is_file() {
            return Err(TableError::NotATable { path: path.into() });
        }
        let map = map(&File::open(path).map_err(unreadable)?).during("map", path)?;
        // One wrong byte is damage, and more are another kind of file.
        if map
            .iter()
            .zip(kind.magic())
            .filter(|(found, magic)| found != magic)
            .count()
            > 1
        {
            return Err(TableError::NotATable { path: path.into() });
        }
        let number = |at: usize, bytes: usize| {
            let field = map
                .get(at..at + bytes)
                .ok_or_else(|| damaged("it ends inside its header".into()))?;
            Ok::<_, TableError>(
                field
                    .iter()
                    .rev()
                    .fold(0, |number, &byte| number << 8 | u64::from(byte)),
            )
        };
        let (version, described, len) = (
            number(8, 4)? as u32,
            number(12, 4)? as usize,
            number(16, 8)?,
        );
        let start = header_bytes(described);
        let header_sum = number(start - SUM_BYTES, SUM_BYTES)?;
        if XxHash3_64::oneshot(&map[..start - SUM_BYTES]) != header_sum {
            return Err(damaged("its header fails its checksum".into()));
        }
        if version != VERSION {
            return Err(TableError::Version {
                path: path.into(),
                found: version,
            });
        }
        let chunks = len.div_ceil(CHUNK as u64);
        let expected = len.saturating_add(start as u64 + chunks * SUM_BYTES as u64);
        if expected != map.len() as u64 {
            return Err(damaged(format!(
                "it has {} bytes, but should have {expected}",
                map.len()
            )));
        }
        let description = serde_json::from_slice(&map[FIXED_BYTES..][..described])
            .map_err(|error| damaged(format!("its description cannot be read ({error})")))?;
        let checked = (0..chunks).map(|_| AtomicBool::new(false)).collect();
        Ok((
            Self {
                path: path.into(),
                map,
                start,
                len: len as usize,
                header_sum,
                checked,
            },
            description,
        ))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file_bytes(&self) -> u64 {
        self.map.len() as u64
    }

    /// The length of the payload.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn damaged(&self, cause: impl Into<String>) -> TableError {
        TableError::Damaged {
            path: self.path.clone(),
            cause: cause.into(),
        }
    }

    /// A part of the payload.
    pub fn bytes(&self, range: Range<usize>) -> Result<&[u8], TableError> {
        (range.start / CHUNK..range.end.div_ceil(CHUNK))
            .try_for_each(|number| self.check(number))?;
        Ok(&self.unchecked()[range])
    }

    /// Checks every chunk.
    pub fn verify(&self) -> Result<(), TableError> {
        (0..self.checked.len())
            .into_par_iter()
            .try_for_each(|number| self.check(number))
    }

    /// The payload, for a caller who has seen [`CheckedFile::verify`] succeed.
    pub fn unchecked(&self) -> &[u8] {
        &self.map[self.start..][..self.len]
    }

    fn check(&self, number: usize) -> Result<(), TableError> {
        if !self.checked[number].load(Relaxed) {
            let chunk = &self.unchecked()[number * CHUNK..self.len.min((number + 1) * CHUNK)];
            let stored = &self.map[self.start + self.len + number * SUM_BYTES..][..SUM_BYTES];
            if chunk_sum(self.header_sum, number, chunk) != stored {
                let first = self.start + number * CHUNK;
                return Err(self.damaged(format!(
                    "bytes {first} to {} fail their checksum",
                    first + chunk.len()
                )));
            }
            self.checked[number].store(true, Relaxed);
        }
        Ok(())
    }
}

#[allow(unsafe_code)]
fn map(file: &File) -> std::io::Result<Mmap> {
    // SAFETY: the mapped bytes must not change. These files get their names only when whole, and are replaced by a
    // rename, never written in place.
    unsafe { Mmap::map(file) }
}
