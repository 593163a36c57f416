//! The interface through which a run uses the file system.
//!
//! Every call goes through [`Storage`], so a test can make any of them fail, or can simulate a
//! power cut by forgetting whatever was not synced.

use serde::{Deserialize, Serialize};
use std::any::Any;
use std::io;
use std::path::Path;
use std::time::Duration;

/// The name of a file that is still being written starts with this.
pub(crate) const TEMP_PREFIX: &str = ".puzgraph-tmp";

/// For direct I/O, addresses, offsets and lengths must be multiples of this.
pub(crate) const PAGE: usize = 4096;

/// A file is copied in parts of this size.
const COPY_BYTES: u64 = 1 << 20;

/// Whether a file's bytes should pass through the system's page cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Caching {
    Cached,
    /// The cache is bypassed, where the file system allows that.
    Direct,
}

/// The answer to an attempt to lock a directory.
pub(crate) enum Locking {
    /// The lock is ours until the value is dropped or the process dies.
    Held(#[expect(dead_code, reason = "it is kept only to be dropped")] Box<dyn Any + Send>),
    /// Someone else has the lock.
    Busy,
    /// The file system has no locks.
    Unsupported,
}

/// Tells a directory from its copies. It stays the same when the directory is renamed within its
/// file system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct DirId {
    /// The file system's number, which may differ on another machine or after a restart.
    pub device: u64,
    pub inode: u64,
    /// The time from 1970 until the directory was made, if the file system records that.
    pub born: Option<Duration>,
}

/// A file system.
///
/// Something is *durable* once it would survive a power cut. A file's bytes are durable only after
/// the file has been synced, and its name only after its directory has been.
pub(crate) trait Storage: Send + Sync {
    /// Makes one directory, whose parent exists.
    fn create_dir(&self, dir: &Path) -> io::Result<()>;
    /// The names in a directory.
    fn list(&self, dir: &Path) -> io::Result<Vec<String>>;
    fn open(&self, path: &Path, caching: Caching) -> io::Result<Box<dyn Source>>;
    /// Creates a file in `dir`, under a new name that starts with [`TEMP_PREFIX`].
    fn create_temp(&self, dir: &Path, caching: Caching) -> io::Result<Box<dyn Sink>>;
    /// Makes the creations, renames and removals in a directory durable.
    fn sync_dir(&self, dir: &Path) -> io::Result<()>;
    fn remove(&self, path: &Path) -> io::Result<()>;
    /// The bytes that may still be written under `dir`.
    fn free_space(&self, dir: &Path) -> io::Result<u64>;
    /// Locks a directory without waiting and without changing it.
    fn lock(&self, dir: &Path) -> io::Result<Locking>;
    fn dir_id(&self, dir: &Path) -> io::Result<DirId>;

    /// Opens a file for appending, after cutting it to `len` bytes. A missing file is created. The
    /// file stays when it is dropped, and may be renamed into another directory on the same disk.
    ///
    /// Only the merge of a table needs this and [`Storage::remove_dir`].
    fn append(&self, _path: &Path, _len: u64) -> io::Result<Box<dyn Sink>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Removes an empty directory.
    fn remove_dir(&self, _dir: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Makes a file `to` with the bytes of `from`, whole or not at all. Its name is durable only
    /// once its directory has been synced. The two may share their room on the disk, so neither
    /// must ever be changed in place.
    fn duplicate(&self, from: &Path, to: &Path) -> io::Result<()> {
        copy(self, from, to)
    }
}

/// Does what [`Storage::duplicate`] does, by reading and writing every byte.
pub(super) fn copy(storage: &(impl Storage + ?Sized), from: &Path, to: &Path) -> io::Result<()> {
    let source = storage.open(from, Caching::Cached)?;
    let mut sink = storage.create_temp(to.parent().unwrap_or(to), Caching::Cached)?;
    let len = source.len()?;
    let mut buffer = vec![0; len.min(COPY_BYTES) as usize];
    for offset in (0..len).step_by(COPY_BYTES as usize) {
        let part = (len - offset).min(COPY_BYTES) as usize;
        source.fill_at(offset, &mut buffer, part)?;
        sink.write_all(&buffer[..part])?;
    }
    sink.sync()?;
    sink.rename(to)
}

/// A file open for reading.
pub(crate) trait Source {
    fn len(&self) -> io::Result<u64>;
    /// Reads some bytes and returns their number. That may be less than was asked for, but it is
    /// zero only at the end of the file.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize>;

    /// Reads at least `needed` bytes into `buffer`. The buffer may be longer than that, which lets
    /// direct I/O read on to the end of a page.
    fn fill_at(&self, offset: u64, buffer: &mut [u8], needed: usize) -> io::Result<()> {
        let mut filled = 0;
        while filled < needed {
            match self.read_at(offset + filled as u64, &mut buffer[filled..]) {
                Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
                Ok(read) => filled += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// A file that is open for writing. A temporary one is removed if it is dropped before it is renamed.
pub(crate) trait Sink: io::Write {
    /// Makes the bytes durable. After a failure this must not be tried again, because the system
    /// may have dropped the bytes and would then report success.
    fn sync(&mut self) -> io::Result<()>;
    /// Gives the file its final name in the same directory, replacing any file of that name.
    fn rename(self: Box<Self>, path: &Path) -> io::Result<()>;
}

impl dyn Storage + '_ {
    /// Writes a file so that it appears whole or not at all. Its name is durable only once `dir`
    /// has been synced.
    pub fn put(&self, dir: &Path, name: &str, bytes: &[u8], caching: Caching) -> io::Result<()> {
        let mut file = self.create_temp(dir, caching)?;
        file.write_all(bytes)?;
        file.sync()?;
        file.rename(&dir.join(name))
    }

    /// Reads a whole file of at most `limit` bytes.
    pub fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let file = self.open(path, Caching::Cached)?;
        let len = file.len()?;
        if len > limit {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut bytes = vec![0; len as usize];
        file.fill_at(0, &mut bytes, len as usize)?;
        Ok(bytes)
    }

    /// Makes a directory and any missing parents, durably.
    pub fn create_dirs(&self, dir: &Path) -> io::Result<()> {
        use io::ErrorKind::{AlreadyExists, NotFound, PermissionDenied, ReadOnlyFilesystem};
        let dir = std::path::absolute(dir)?;

        // Go up until a directory exists or can be made, and then make the rest on the way down.
        let mut missing = Vec::new();
        for ancestor in dir.ancestors() {
            match self.create_dir(ancestor) {
                Ok(()) => break,
                Err(error) if error.kind() == AlreadyExists => break,
                Err(error) if error.kind() == NotFound => missing.push(ancestor),
                Err(error) => return Err(error),
            }
        }
        for ancestor in missing.into_iter().rev() {
            ignore_errors(self.create_dir(ancestor), &[AlreadyExists])?;
        }

        // Even a directory that was already there may have been made by a process that died before
        // syncing its name, so every parent is synced. A parent that we may not read or write
        // cannot be one that we changed, and is skipped.
        for parent in dir.ancestors().skip(1) {
            ignore_errors(
                self.sync_dir(parent),
                &[PermissionDenied, ReadOnlyFilesystem],
            )?;
        }
        Ok(())
    }

    /// Removes a file, if it is there.
    pub fn discard(&self, path: &Path) -> io::Result<()> {
        ignore_errors(self.remove(path), &[io::ErrorKind::NotFound])
    }
}

/// Treats an error of one of the `harmless` kinds as success.
fn ignore_errors(result: io::Result<()>, harmless: &[io::ErrorKind]) -> io::Result<()> {
    match result {
        Err(error) if harmless.contains(&error.kind()) => Ok(()),
        other => other,
    }
}
