//! The log that says how much of an unfinished table is safely on disk.
//!
//! The log is a list of records, one for each commit, and is only ever appended to. Each record has
//! a checksum, so one that a crash has torn is simply not there. The records also hold the
//! checksums of the table's parts, which go at the end of the table once it is whole.
//! `docs/tables.md` gives the bytes.

use super::checked_file::Checksum;
use crate::error::{During, Result};
use crate::store::{Caching, Source, Storage, checksum};
use rustix::io::Errno;
use std::io::{self, ErrorKind};
use std::path::Path;

/// The name of the log, in the run's directory. It changes with the format.
pub(crate) const LOG_FILE: &str = "table.v1.log";

const NUMBER_BYTES: usize = size_of::<u64>();
/// A record starts with the fields of [`Record`] and the number of its checksums.
const FIELDS: usize = 6;

/// The state of the table at one commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Record {
    pub header_checksum: u64,
    /// The checksum of the list of keys that the payload starts with.
    pub keys_checksum: u64,
    /// The size of the finished payload.
    pub payload_bytes: u64,
    /// How much of the payload has been written.
    pub written_bytes: u64,
    /// The checksum of what has been written of the part that is not yet finished.
    pub tail_checksum: u64,
}

impl Record {
    pub fn is_last(&self) -> bool {
        self.written_bytes == self.payload_bytes
    }

    /// The record's bytes, with the `checksums` of the parts finished since the record before.
    pub fn to_bytes(self, checksums: &[Checksum]) -> Vec<u8> {
        let fields: [u64; FIELDS] = [
            self.header_checksum,
            self.keys_checksum,
            self.payload_bytes,
            self.written_bytes,
            self.tail_checksum,
            checksums.len() as u64,
        ];
        let mut bytes: Vec<u8> = fields.into_iter().flat_map(u64::to_le_bytes).collect();
        bytes.extend(checksums.as_flattened());
        bytes.extend(checksum(&bytes).to_le_bytes());
        bytes
    }

    /// Reverses [`Record::to_bytes`], unless the bytes fail their checksum.
    pub fn parse(bytes: &[u8]) -> Option<(Self, &[Checksum])> {
        let (body, stored) = bytes.split_last_chunk::<NUMBER_BYTES>()?;
        if checksum(body) != u64::from_le_bytes(*stored) {
            return None;
        }
        let (numbers, _) = body.as_chunks::<NUMBER_BYTES>();
        let (fields, checksums) = numbers.split_at_checked(FIELDS)?;
        let field = |index: usize| u64::from_le_bytes(fields[index]);
        let record = Self {
            header_checksum: field(0),
            keys_checksum: field(1),
            payload_bytes: field(2),
            written_bytes: field(3),
            tail_checksum: field(4),
        };
        Some((record, checksums))
    }
}

/// The sound records with which a log starts.
pub(super) struct SoundLog {
    pub last: Record,
    /// The size of those records.
    pub bytes: u64,
}

/// Reads the log in `dir` as far as it is sound, and calls `visit` with each record's checksums.
/// The result is `None` if there is no log, or no sound record.
///
/// A sector that cannot be read ends the sound records, as one with wrong bytes does.
pub(super) fn read(
    storage: &dyn Storage,
    dir: &Path,
    mut visit: impl FnMut(&[Checksum]) -> Result<()>,
) -> Result<Option<SoundLog>> {
    let path = dir.join(LOG_FILE);
    let file = match storage.open(&path, Caching::Cached) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened.during("read", &path)?,
    };
    let file_bytes = file.len().during("read", &path)?;

    let mut log = None;
    let mut offset = 0;
    loop {
        let bytes = match read_record(&*file, offset, file_bytes - offset) {
            Err(error) if Errno::from_io_error(&error) == Some(Errno::IO) => None,
            result => result.during("read", &path)?,
        };
        let Some(bytes) = bytes else {
            return Ok(log);
        };
        let Some((last, checksums)) = Record::parse(&bytes) else {
            return Ok(log);
        };
        visit(checksums)?;
        offset += bytes.len() as u64;
        log = Some(SoundLog {
            last,
            bytes: offset,
        });
    }
}

/// The bytes of the record at `offset`, unless it claims to have more than the `bytes_left`.
fn read_record(file: &dyn Source, offset: u64, bytes_left: u64) -> io::Result<Option<Vec<u8>>> {
    let fixed_bytes = ((FIELDS + 1) * NUMBER_BYTES) as u64;
    if bytes_left < fixed_bytes {
        return Ok(None);
    }
    let mut count = [0; NUMBER_BYTES];
    let count_offset = offset + ((FIELDS - 1) * NUMBER_BYTES) as u64;
    file.fill_at(count_offset, &mut count, NUMBER_BYTES)?;
    let checksum_bytes = u64::from_le_bytes(count).saturating_mul(NUMBER_BYTES as u64);
    if checksum_bytes > bytes_left - fixed_bytes {
        return Ok(None);
    }

    let len = (fixed_bytes + checksum_bytes) as usize;
    let mut bytes = vec![0; len];
    file.fill_at(offset, &mut bytes, len)?;
    Ok(Some(bytes))
}
