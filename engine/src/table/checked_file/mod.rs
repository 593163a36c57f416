//! The container that tables and pattern databases are stored in.
//!
//! A file has three parts: a header with a description in JSON, the payload, and a checksum for
//! each 64 KiB part of the payload. With a checksum for each part, a reader of a huge table
//! checks only the few parts that it touches. `docs/tables.md` gives the exact bytes.

mod writer;

pub(super) use writer::{Checksummer, NewHeader};

use super::TableError;
use crate::error::{During, Error, Result};
use crate::store::{Caching, Storage};
use crate::sweep::Pipeline;
use crate::{address_space, machine};
use memmap2::Mmap;
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use std::borrow::Cow;
use std::fs::File;
use std::io::ErrorKind;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use twox_hash::XxHash3_64;

const VERSION: u32 = 1;

// Where the fields of the header start. The magic bytes come before them.
const VERSION_OFFSET: usize = 8;
const DESCRIPTION_LENGTH_OFFSET: usize = 12;
const PAYLOAD_LENGTH_OFFSET: usize = 16;
pub(super) const DESCRIPTION_OFFSET: usize = 24;

/// The header is padded to a multiple of this, so that the payload starts on a page.
const HEADER_ALIGNMENT: usize = 4096;
/// A header that claims to be longer than this is damaged, and is not read into memory.
const MAX_HEADER_BYTES: usize = 16 << 20;
pub(super) const PART_BYTES: usize = 1 << 16;
const CHECKSUM_BYTES: usize = 8;

pub(super) type Checksum = [u8; CHECKSUM_BYTES];

/// What a file holds.
#[derive(Clone, Copy)]
pub(crate) enum FileKind {
    /// A table.
    Distances,
    /// One pattern database.
    Database,
    /// The two pattern databases that version 0.1.0 built for a tray.
    Excesses,
}

impl FileKind {
    fn magic(self) -> &'static [u8; 8] {
        match self {
            Self::Distances => b"PUZGDIST",
            Self::Database => b"PUZGPDBS",
            Self::Excesses => b"PUZGPATT",
        }
    }

    /// Whether `file` is meant to be of this kind. One wrong byte in the magic is taken for damage,
    /// which the header's checksum then reports. More wrong bytes mean another kind of file.
    fn matches(self, file: &[u8]) -> bool {
        let pairs = file.iter().zip(self.magic());
        let wrong_bytes = pairs.filter(|(found, expected)| found != expected).count();
        wrong_bytes <= 1
    }
}

/// The size of a header, with its padding and its checksum.
fn header_bytes(description_bytes: usize) -> usize {
    (DESCRIPTION_OFFSET + description_bytes + CHECKSUM_BYTES).next_multiple_of(HEADER_ALIGNMENT)
}

/// The checksum of a part. Its seed makes a sound part fail in another place or another file.
fn chunk_checksum(header_checksum: u64, chunk_number: usize, part: &[u8]) -> Checksum {
    let seed = header_checksum.wrapping_add(chunk_number as u64);
    XxHash3_64::oneshot_with_seed(seed, part).to_le_bytes()
}

/// The directory that holds `path`, which is `.` for a bare file name.
pub(super) fn parent_dir(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}

/// The fields of a header whose checksum is right.
struct Header {
    version: u32,
    description_bytes: usize,
    payload_bytes: u64,
    checksum: u64,
}

impl Header {
    /// Reads the header at the start of `file`. The error says how the file is damaged.
    fn parse(file: &[u8]) -> Result<Self, &'static str> {
        let version = u32::from_le_bytes(field(file, VERSION_OFFSET)?);
        let description_bytes = u32::from_le_bytes(field(file, DESCRIPTION_LENGTH_OFFSET)?);
        let description_bytes = description_bytes as usize;
        let payload_bytes = u64::from_le_bytes(field(file, PAYLOAD_LENGTH_OFFSET)?);
        let checksum_offset = header_bytes(description_bytes) - CHECKSUM_BYTES;
        let checksum = u64::from_le_bytes(field(file, checksum_offset)?);
        if XxHash3_64::oneshot(&file[..checksum_offset]) != checksum {
            return Err("its header fails its checksum");
        }
        Ok(Self {
            version,
            description_bytes,
            payload_bytes,
            checksum,
        })
    }

    fn payload_offset(&self) -> usize {
        header_bytes(self.description_bytes)
    }

    fn chunks(&self) -> u64 {
        self.payload_bytes.div_ceil(PART_BYTES as u64)
    }

    /// The size that the whole file should have.
    fn file_bytes(&self) -> u64 {
        let overhead = self.payload_offset() as u64 + self.chunks() * CHECKSUM_BYTES as u64;
        self.payload_bytes.saturating_add(overhead)
    }
}

/// The `N` bytes of the header's field at `offset`.
fn field<const N: usize>(file: &[u8], offset: usize) -> Result<[u8; N], &'static str> {
    match file.get(offset..).and_then(|rest| rest.first_chunk()) {
        Some(&bytes) => Ok(bytes),
        None => Err("it ends inside its header"),
    }
}

/// The checksum of the header that `bytes` start with, if that header is sound.
pub(super) fn header_checksum(bytes: &[u8]) -> Option<u64> {
    Header::parse(bytes).ok().map(|header| header.checksum)
}

/// The size of the payload according to the first `bytes` of a file, which have not been checked.
pub(super) fn claimed_payload_bytes(bytes: &[u8]) -> u64 {
    field(bytes, PAYLOAD_LENGTH_OFFSET).map_or(0, u64::from_le_bytes)
}

/// The description of the file at `path`, if it is there, has the right length, and has a header
/// with this checksum.
pub(super) fn description_if<D: DeserializeOwned>(
    storage: &dyn Storage,
    path: &Path,
    header_checksum: u64,
) -> Result<Option<D>> {
    let file = match storage.open(path, Caching::Cached) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened.during("read", path)?,
    };
    let file_bytes = file.len().during("read", path)?;
    let len = file_bytes.min(MAX_HEADER_BYTES as u64) as usize;
    let mut start = vec![0; len];
    file.fill_at(0, &mut start, len).during("read", path)?;
    match Header::parse(&start) {
        Ok(header) if header.checksum == header_checksum && header.file_bytes() == file_bytes => {
            let json = &start[DESCRIPTION_OFFSET..][..header.description_bytes];
            Ok(serde_json::from_slice(json).ok())
        }
        _ => Ok(None),
    }
}

/// A finished file, open for reading. Each part is checked before its first use.
///
/// It is read by system calls, which take no memory however large it is, until it is
/// [mapped](CheckedFile::map).
pub(crate) struct CheckedFile {
    path: PathBuf,
    file: File,
    map: Option<Mmap>,
    file_bytes: u64,
    payload_offset: usize,
    payload_bytes: usize,
    header_checksum: u64,
    /// For each part, whether it has passed its check.
    chunk_is_checked: Vec<AtomicBool>,
}

impl CheckedFile {
    /// Checks a file's header and its length, and returns the file with its description.
    pub fn open<D: DeserializeOwned>(path: &Path, kind: FileKind) -> Result<(Self, D), TableError> {
        let file = open_plain_file(path, kind)?;
        let file_bytes = file.metadata().during("read", path)?.len();
        let read_start = |bytes: usize| read_range(&file, path, 0..bytes.min(file_bytes as usize));
        let fields = read_start(DESCRIPTION_OFFSET)?;
        if !kind.matches(&fields) {
            return Err(TableError::NotATable { path: path.into() });
        }
        let length = field(&fields, DESCRIPTION_LENGTH_OFFSET).map_or(0, u32::from_le_bytes);
        let start = read_start(header_bytes(length as usize).min(MAX_HEADER_BYTES))?;
        let header = Header::parse(&start).map_err(|cause| damaged(path, cause))?;
        if header.version != VERSION {
            return Err(TableError::Version {
                path: path.into(),
                found: header.version,
            });
        }
        let expected_bytes = header.file_bytes();
        if file_bytes != expected_bytes {
            let cause = format!("it has {file_bytes} bytes, but should have {expected_bytes}");
            return Err(damaged(path, cause));
        }
        let json = &start[DESCRIPTION_OFFSET..][..header.description_bytes];
        let description = serde_json::from_slice(json)
            .map_err(|error| damaged(path, format!("its description cannot be read ({error})")))?;

        let file = Self {
            path: path.into(),
            file,
            map: None,
            file_bytes,
            payload_offset: header.payload_offset(),
            payload_bytes: header.payload_bytes as usize,
            header_checksum: header.checksum,
            chunk_is_checked: (0..header.chunks())
                .map(|_| AtomicBool::new(false))
                .collect(),
        };
        Ok((file, description))
    }

    /// Maps the file into memory, which makes reading faster.
    pub fn map(&mut self) -> Result<()> {
        if self.map.is_none() {
            self.map = Some(map(&self.file).during("map", &self.path)?);
        }
        Ok(())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file_bytes(&self) -> u64 {
        self.file_bytes
    }

    pub fn payload_bytes(&self) -> usize {
        self.payload_bytes
    }

    /// The error which says that this file is damaged.
    pub fn damaged_error(&self, cause: impl Into<String>) -> TableError {
        damaged(&self.path, cause)
    }

    /// A part of the payload, after a check of the parts that it lies in.
    pub fn read(&self, range: Range<usize>) -> Result<Cow<'_, [u8]>, TableError> {
        for chunk_number in range.start / PART_BYTES..range.end.div_ceil(PART_BYTES) {
            self.check_chunk(chunk_number)?;
        }
        Ok(self.bytes_at(self.payload_offset + range.start, range.len())?)
    }

    /// Checks every part. A large file is checked on several threads.
    pub fn verify(&self) -> Result<(), TableError> {
        const CHUNKS_PER_THREAD: usize = 64;
        let mut chunks = 0..self.chunk_is_checked.len();
        if self.chunk_is_checked.iter().all(|it| it.load(Relaxed)) {
            return Ok(());
        }
        let threads = machine::threads().min(chunks.len() / CHUNKS_PER_THREAD);
        let check = |chunk_number| self.check_chunk(chunk_number);
        if threads <= 1 {
            return chunks.try_for_each(check);
        }
        // A thread of one of the solver's pools shares the work with that pool.
        if rayon::current_thread_index().is_some() {
            return chunks.into_par_iter().try_for_each(check);
        }
        let pool = Pipeline::new(address_space::threads_that_fit(threads))?;
        pool.install(|| Ok(chunks.into_par_iter().try_for_each(check)))?
    }

    /// The whole payload, for a caller who has seen [`CheckedFile::map`] and
    /// [`CheckedFile::verify`] succeed.
    pub fn unchecked_payload(&self) -> &[u8] {
        let map = self.map.as_ref().expect("the caller has mapped the file");
        &map[self.payload_offset..][..self.payload_bytes]
    }

    fn bytes_at(&self, offset: usize, len: usize) -> Result<Cow<'_, [u8]>> {
        match &self.map {
            Some(map) => Ok(map[offset..][..len].into()),
            None => Ok(read_range(&self.file, &self.path, offset..offset + len)?.into()),
        }
    }

    fn check_chunk(&self, chunk_number: usize) -> Result<(), TableError> {
        if self.chunk_is_checked[chunk_number].load(Relaxed) {
            return Ok(());
        }
        let payload_end = self.payload_offset + self.payload_bytes;
        let start = self.payload_offset + chunk_number * PART_BYTES;
        let end = payload_end.min(start + PART_BYTES);
        let part = self.bytes_at(start, end - start)?;
        let stored = self.bytes_at(payload_end + chunk_number * CHECKSUM_BYTES, CHECKSUM_BYTES)?;
        if chunk_checksum(self.header_checksum, chunk_number, &part) != *stored {
            let cause = format!("bytes {start} to {end} fail their checksum");
            return Err(self.damaged_error(cause));
        }
        self.chunk_is_checked[chunk_number].store(true, Relaxed);
        Ok(())
    }
}

fn read_range(file: &File, path: &Path, range: Range<usize>) -> Result<Vec<u8>> {
    let mut bytes = vec![0; range.len()];
    file.read_exact_at(&mut bytes, range.start as u64)
        .during("read", path)?;
    Ok(bytes)
}

fn damaged(path: &Path, cause: impl Into<String>) -> TableError {
    TableError::Damaged {
        path: path.into(),
        cause: cause.into(),
    }
}

fn open_plain_file(path: &Path, kind: FileKind) -> Result<File, TableError> {
    let wanted = match kind {
        FileKind::Distances => "a table",
        FileKind::Database | FileKind::Excesses => "a pattern database",
    };
    let unreadable =
        |error| Error::refused(path, format!("{error}; give {wanted} that you can read"));
    // The kind of file is checked first, because opening a named pipe would wait for a writer.
    if !path.metadata().map_err(unreadable)?.is_file() {
        return Err(TableError::NotATable { path: path.into() });
    }
    Ok(File::open(path).map_err(unreadable)?)
}

#[allow(unsafe_code)]
fn map(file: &File) -> std::io::Result<Mmap> {
    // SAFETY: The mapped bytes must not change. These files get their names only when they are
    // whole, and are replaced by a rename, never written in place.
    unsafe { Mmap::map(file) }
}
