//! The one door to the file system, so that tests can fail or forget any call.

use std::any::Any;
use std::io;
use std::path::Path;

/// Names of files still being written start with this.
pub(crate) const TEMP_PREFIX: &str = ".puzgraph-tmp";

/// Direct I/O wants buffers, offsets and lengths that are multiples of this.
pub(crate) const PAGE: usize = 4096;

/// Whether a file's bytes should pass through the system's page cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Caching {
    Cached,
    /// Around the cache, where the file system allows it.
    Direct,
}

/// The answer to an attempt to lock a directory.
pub(crate) enum Locking {
    /// Locked until the value is dropped, or the process dies.
    Held(#[expect(dead_code, reason = "it is kept only to be dropped")] Box<dyn Any + Send>),
    Busy,
    Unsupported,
}

/// A file system. Nothing is durable until it has been synced: neither a file's bytes, nor its name.
pub(crate) trait Storage: Send + Sync {
    /// Makes one directory, whose parent exists.
    fn create_dir(&self, dir: &Path) -> io::Result<()>;
    /// The names in a directory.
    fn list(&self, dir: &Path) -> io::Result<Vec<String>>;
    fn open(&self, path: &Path, caching: Caching) -> io::Result<Box<dyn Source>>;
    /// A new file in `dir`, under a name that starts with [`TEMP_PREFIX`].
    fn create_temp(&self, dir: &Path, caching: Caching) -> io::Result<Box<dyn Sink>>;
    /// Makes the creations, renames and removals in a directory durable.
    fn sync_dir(&self, dir: &Path) -> io::Result<()>;
    fn remove(&self, path: &Path) -> io::Result<()>;
    /// The bytes that may still be written under `dir`.
    fn free_space(&self, dir: &Path) -> io::Result<u64>;
    /// Locks a directory without waiting and without changing it.
    fn lock(&self, dir: &Path) -> io::Result<Locking>;
}

/// A file open for reading.
pub(crate) trait Source {
    fn len(&self) -> io::Result<u64>;
    /// Reads some bytes: perhaps fewer than asked for, and none only at the end of the file.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize>;

    /// Reads until `buffer` holds at least `needed` bytes. Its excess is room for direct I/O to end on a page.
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

/// A temporary file. Dropped before it is renamed, it is removed.
pub(crate) trait Sink: io::Write {
    /// Makes the bytes durable. A failure is final: a second attempt might succeed with the bytes lost.
    fn sync(&mut self) -> io::Result<()>;
    /// Gives the file its name, in the same directory, in place of any file of that name.
    fn rename(self: Box<Self>, path: &Path) -> io::Result<()>;
}

impl dyn Storage + '_ {
    /// Writes a file so that it appears whole or not at all. Its name is durable only once `dir` is synced.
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
        let mut missing = Vec::new();
        for dir in dir.ancestors() {
            match self.create_dir(dir) {
                Err(error) if error.kind() == NotFound => missing.push(dir),
                Err(error) if error.kind() != AlreadyExists => return Err(error),
                _ => break,
            }
        }
        for dir in missing.into_iter().rev() {
            self.create_dir(dir).or_else(|error| {
                if error.kind() == AlreadyExists {
                    Ok(())
                } else {
                    Err(error)
                }
            })?;
        }
        // Whoever made any directory on the way may have died before syncing its name.
        dir.ancestors()
            .skip(1)
            .try_for_each(|parent| match self.sync_dir(parent) {
                // A parent that we may only pass through is not ours.
                Err(error) if matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem) => {
                    Ok(())
                }
                synced => synced,
            })
    }

    /// Removes a file, if it is there.
    pub fn discard(&self, path: &Path) -> io::Result<()> {
        self.remove(path).or_else(|error| {
            if error.kind() == io::ErrorKind::NotFound {
                Ok(())
            } else {
                Err(error)
            }
        })
    }
}
