//! The file of a table while it is being written, and the commits that make it resumable.
//!
//! A commit syncs the file, reads back what is new in it, and then adds a record to the
//! [log](super::commit_log). Only after that may the packs be deleted from which those bytes were
//! made. A later call cuts the file back to the last record, and goes on from there.
//!
//! The first bytes of a large table wait on the disk for days, so the whole file is read once more
//! before it is given its name.

use super::KEY_BYTES;
use super::checked_file::{
    Checksum, Checksummer, NewHeader, PART_BYTES, header_checksum, parent_dir,
};
use super::commit_log::{self, LOG_FILE, Record, SoundLog};
use crate::error::{During, Error, Result, Stop};
use crate::run::Options;
use crate::store::{Caching, Key, PAGE, Pool, Sink, Source, Storage, checksum};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

/// The name of the unfinished table, in the run's directory.
pub(crate) const PARTIAL_FILE: &str = "table.part";
/// The bytes that are read back at a time.
const READ_BYTES: usize = 16 * PART_BYTES;
/// The last check of the file can be cancelled after each so many bytes.
const CHECK_BYTES: usize = 64 * READ_BYTES;

/// Where an unfinished table lies.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub storage: &'a dyn Storage,
    /// The run's directory.
    pub dir: &'a Path,
    pub options: &'a Options,
}

impl Place<'_> {
    pub fn table_path(&self) -> PathBuf {
        self.dir.join(PARTIAL_FILE)
    }

    fn log_path(&self) -> PathBuf {
        self.dir.join(LOG_FILE)
    }
}

/// A file that is open for reading, and that may be shorter than it should be.
pub(super) struct Remains {
    path: PathBuf,
    file: Box<dyn Source>,
    len: u64,
}

impl Remains {
    /// Opens the file at `path`, if there is one.
    pub fn open(storage: &dyn Storage, path: &Path) -> Result<Option<Self>> {
        let file = match storage.open(path, Caching::Cached) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            opened => opened.during("read", path)?,
        };
        Ok(Some(Self {
            path: path.into(),
            len: file.len().during("read", path)?,
            file,
        }))
    }

    /// The `len` bytes at `offset`, unless the file ends before they do.
    pub fn read(&self, offset: u64, len: usize) -> Result<Option<Vec<u8>>> {
        if offset.saturating_add(len as u64) > self.len {
            return Ok(None);
        }
        let mut bytes = vec![0; len];
        self.file
            .fill_at(offset, &mut bytes, len)
            .during("read", &self.path)?;
        Ok(Some(bytes))
    }

    /// The bytes of the keys of so many `segments`, if the file has them and starts with `header`.
    pub fn read_keys(&self, header: &NewHeader, segments: usize) -> Result<Option<Vec<u8>>> {
        if self.read(0, header.bytes.len())?.as_ref() != Some(&header.bytes) {
            return Ok(None);
        }
        self.read(header.bytes.len() as u64, segments * KEY_BYTES)
    }
}

pub(super) fn bytes_of_keys(keys: &[Key]) -> Vec<u8> {
    keys.iter().flat_map(|it| it.low().to_le_bytes()).collect()
}

pub(super) fn parse_keys(bytes: &[u8]) -> Vec<Key> {
    let (keys, _) = bytes.as_chunks::<KEY_BYTES>();
    keys.iter()
        .map(|&key| u64::from_le_bytes(key).into())
        .collect()
}

/// An unfinished table, open for appending.
pub(super) struct PartialTable<'a> {
    place: Place<'a>,
    file: Box<dyn Sink>,
    log: Box<dyn Sink>,
    payload_offset: u64,
    /// The last commit.
    committed: Record,
    written_bytes: u64,
    /// It holds the checksums of the parts that have been finished since the last commit.
    checksummer: Checksummer,
    /// This is cleared by a failure after which the file may not hold what was written to it.
    may_commit: bool,
}

impl<'a> PartialTable<'a> {
    /// Replaces any unfinished table by one that has only its header and its keys, and commits it.
    pub fn begin(place: Place<'a>, header: &NewHeader, keys: &[Key]) -> Result<()> {
        let key_bytes = bytes_of_keys(keys);
        let mut checksummer = Checksummer::new(header);
        checksummer.add(&key_bytes);

        let path = place.table_path();
        let log_path = place.log_path();
        let storage = place.storage;
        storage.discard(&log_path).during("delete", &log_path)?;
        let mut file = storage.append(&path, 0).during("create", &path)?;
        file.write_all(&header.bytes).during("write", &path)?;
        file.write_all(&key_bytes).during("write", &path)?;
        file.sync().during("write", &path)?;
        Self::adopt(place, header, checksum(&key_bytes), checksummer)
    }

    /// Starts a new log for a file that already has the bytes which `checksummer` has been given.
    pub fn adopt(
        place: Place<'a>,
        header: &NewHeader,
        keys_checksum: u64,
        checksummer: Checksummer,
    ) -> Result<()> {
        let nothing = Record {
            header_checksum: header.checksum,
            keys_checksum,
            payload_bytes: header.payload_bytes,
            written_bytes: 0,
            tail_checksum: 0,
        };
        let log = SoundLog {
            last: nothing,
            bytes: 0,
        };
        Self::open(place, header, &log, checksummer)?.commit()
    }

    /// Opens the table at the last commit of `log`. The result is `None`, and nothing is changed,
    /// if the end of the file is not what was committed.
    pub fn resume(
        place: Place<'a>,
        header: &NewHeader,
        log: &SoundLog,
        remains: &Remains,
    ) -> Result<Option<Self>> {
        let mut checksummer = Checksummer::new(header);
        let tail_start = checksummer.skip_whole_parts(log.last.written_bytes);
        let tail_bytes = (log.last.written_bytes - tail_start) as usize;
        let Some(tail) = remains.read(header.bytes.len() as u64 + tail_start, tail_bytes)? else {
            return Ok(None);
        };
        checksummer.add(&tail);
        if checksummer.tail_checksum() != log.last.tail_checksum {
            return Ok(None);
        }
        Self::open(place, header, log, checksummer).map(Some)
    }

    /// Cuts the file back to what `checksummer` has been given, and the log to its sound records.
    fn open(
        place: Place<'a>,
        header: &NewHeader,
        sound_log: &SoundLog,
        checksummer: Checksummer,
    ) -> Result<Self> {
        let Place { storage, dir, .. } = place;
        let payload_offset = header.bytes.len() as u64;
        let written_bytes = checksummer.position();
        let path = place.table_path();
        let file = storage
            .append(&path, payload_offset + written_bytes)
            .during("write", &path)?;
        // The last writer may have died before the log that we have read became durable.
        let path = place.log_path();
        let mut log = storage
            .append(&path, sound_log.bytes)
            .during("write", &path)?;
        log.sync().during("write", &path)?;
        storage.sync_dir(dir).during("sync", dir)?;
        Ok(Self {
            place,
            file,
            log,
            payload_offset,
            committed: sound_log.last,
            written_bytes,
            checksummer,
            may_commit: true,
        })
    }

    pub fn payload_bytes(&self) -> u64 {
        self.committed.payload_bytes
    }

    pub fn committed_bytes(&self) -> u64 {
        self.committed.written_bytes
    }

    pub fn uncommitted_bytes(&self) -> u64 {
        self.written_bytes - self.committed_bytes()
    }

    /// Whether [`PartialTable::commit`] may still be called after a failure.
    pub fn may_commit(&self) -> bool {
        self.may_commit
    }

    /// Appends to the payload. If that fails, the file is cut back to what it was, which on a full
    /// disk may leave room for a commit.
    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        let path = self.place.table_path();
        if let Err(error) = self.file.write_all(bytes) {
            let old_len = self.payload_offset + self.written_bytes;
            match self.place.storage.append(&path, old_len) {
                Ok(file) => self.file = file,
                Err(_) => self.may_commit = false,
            }
            return Err(Error::from_io(error, "write", &path));
        }
        self.checksummer.add(bytes);
        self.written_bytes += bytes.len() as u64;
        Ok(())
    }

    /// Makes all that has been appended durable, and records that in the log.
    pub fn commit(&mut self) -> Result<()> {
        // A sync that has failed must not be tried again: see `Sink::sync`.
        self.may_commit = false;
        self.file.sync().during("write", &self.place.table_path())?;

        let record = Record {
            written_bytes: self.written_bytes,
            tail_checksum: self.checksummer.tail_checksum(),
            ..self.committed
        };
        if record.is_last() {
            self.checksummer.end_last_part();
        }
        // The record is sealed first, so that what is compared with the file is what gets logged.
        let bytes = record.to_bytes(&self.checksummer.take_checksums());
        if !self.reads_back_as(&bytes)? {
            return Err(changed("a part of the table on its way to the disk"));
        }

        let path = self.place.log_path();
        self.log.write_all(&bytes).during("write", &path)?;
        self.log.sync().during("write", &path)?;
        self.committed = record;
        self.may_commit = true;
        Ok(())
    }

    /// Whether the bytes since the last commit have the checksums in the record with these bytes.
    fn reads_back_as(&self, record_bytes: &[u8]) -> Result<bool> {
        let Some((record, checksums)) = Record::parse(record_bytes) else {
            return Ok(false);
        };
        let mut found = self.checksummer.restarted();
        found.skip_whole_parts(self.committed_bytes());
        self.read_back(&mut found, record.written_bytes)?;
        let tail_agrees = found.tail_checksum() == record.tail_checksum;
        if record.is_last() {
            found.end_last_part();
        }
        Ok(tail_agrees && found.take_checksums() == checksums)
    }

    /// Gives `checksummer` the payload from its position, which is the start of a part, up to `end`.
    fn read_back(&self, checksummer: &mut Checksummer, end: u64) -> Result<()> {
        let path = self.place.table_path();
        let caching = self.place.options.caching;
        let file = self
            .place
            .storage
            .open(&path, caching)
            .during("read", &path)?;
        let mut buffer = Pool::default().take(READ_BYTES);
        for offset in (checksummer.position()..end).step_by(READ_BYTES) {
            let len = (end - offset).min(READ_BYTES as u64) as usize;
            let pages = &mut buffer[..len.next_multiple_of(PAGE)];
            file.fill_at(self.payload_offset + offset, pages, len)
                .during("read", &path)?;
            checksummer.add(&buffer[..len]);
        }
        Ok(())
    }

    /// Appends the checksums from the log, once the whole payload is committed, and gives the file
    /// the name `destination`.
    pub fn finish(mut self, destination: &Path) -> Result<()> {
        let Place { storage, dir, .. } = self.place;
        let path = self.place.table_path();
        commit_log::read(storage, dir, |checksums| {
            let bytes = checksums.as_flattened();
            self.file.write_all(bytes).during("write", &path)
        })?;
        self.file.sync().during("write", &path)?;
        if !self.ends_in_logged_checksums()? {
            return Err(changed("the list of the table's checksums"));
        }
        // A bit that flips while the file is being read looks like damage, but only once.
        if !self.is_sound()? && !self.is_sound()? {
            let cause = format!(
                "it has changed since it was written (to build the table from the start, delete \
                 {})",
                dir.display()
            );
            return Err(Error::damaged(path, cause));
        }

        self.file
            .rename(destination)
            .during("create", destination)?;
        let parent = parent_dir(destination);
        storage.sync_dir(parent).during("sync", parent)
    }

    /// Whether the header and the whole payload have the checksums that the file holds.
    fn is_sound(&self) -> Result<bool> {
        let Some(remains) = Remains::open(self.place.storage, &self.place.table_path())? else {
            return Ok(false);
        };
        let header = remains.read(0, self.payload_offset as usize)?;
        if header.and_then(|bytes| header_checksum(&bytes)) != Some(self.committed.header_checksum)
        {
            return Ok(false);
        }

        let mut found = self.checksummer.restarted();
        let mut stored_offset = self.payload_offset + self.payload_bytes();
        for start in (0..self.payload_bytes()).step_by(CHECK_BYTES) {
            if self.place.options.cancel.is_cancelled() {
                return Err(Error::Stopped(Stop::Cancelled));
            }
            let end = self.payload_bytes().min(start + CHECK_BYTES as u64);
            self.read_back(&mut found, end)?;
            found.end_last_part();
            let checksums = found.take_checksums();
            let checksums = checksums.as_flattened();
            if remains.read(stored_offset, checksums.len())?.as_deref() != Some(checksums) {
                return Ok(false);
            }
            stored_offset += checksums.len() as u64;
        }
        Ok(true)
    }

    /// Whether the payload is followed by a checksum for each part, and those are the log's.
    fn ends_in_logged_checksums(&self) -> Result<bool> {
        let Place { storage, dir, .. } = self.place;
        let Some(remains) = Remains::open(storage, &self.place.table_path())? else {
            return Ok(false);
        };
        let start = self.payload_offset + self.payload_bytes();
        let mut offset = start;
        let mut agree = true;
        commit_log::read(storage, dir, |checksums| {
            let expected = checksums.as_flattened();
            agree &= remains.read(offset, expected.len())?.as_deref() == Some(expected);
            offset += expected.len() as u64;
            Ok(())
        })?;
        let parts = self.payload_bytes().div_ceil(PART_BYTES as u64);
        let end = start + parts * size_of::<Checksum>() as u64;
        Ok(agree && offset == end && remains.len == end)
    }
}

/// The error which says that `what` has changed in memory.
pub(super) fn changed(what: &str) -> Error {
    Error::Stopped(Stop::MemoryFault(what.into()))
}
