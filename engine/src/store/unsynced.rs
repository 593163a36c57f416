//! [`Storage`] that skips every sync, which is faster for a run that nobody will resume.

use super::FileSystem;
use super::storage::{Caching, DirId, Locking, Sink, Source, Storage};
use std::io::{self, Write};
use std::path::Path;

/// The real file system, without syncs. After a power cut its files may hold anything, so they must
/// be thrown away unread.
///
/// It also ignores requests for direct I/O. A file that stays in the page cache, and is deleted
/// soon after it is read, need never reach the disk at all.
pub(crate) struct Unsynced;

impl Storage for Unsynced {
    fn create_dir(&self, dir: &Path) -> io::Result<()> {
        FileSystem.create_dir(dir)
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<String>> {
        FileSystem.list(dir)
    }

    fn open(&self, path: &Path, _: Caching) -> io::Result<Box<dyn Source>> {
        FileSystem.open(path, Caching::Cached)
    }

    fn create_temp(&self, dir: &Path, _: Caching) -> io::Result<Box<dyn Sink>> {
        let file = FileSystem.create_temp(dir, Caching::Cached)?;
        Ok(Box::new(UnsyncedSink(file)))
    }

    fn sync_dir(&self, _: &Path) -> io::Result<()> {
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        FileSystem.remove(path)
    }

    fn free_space(&self, dir: &Path) -> io::Result<u64> {
        FileSystem.free_space(dir)
    }

    fn lock(&self, dir: &Path) -> io::Result<Locking> {
        FileSystem.lock(dir)
    }

    fn dir_id(&self, dir: &Path) -> io::Result<DirId> {
        FileSystem.dir_id(dir)
    }
}

struct UnsyncedSink(Box<dyn Sink>);

impl Write for UnsyncedSink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Sink for UnsyncedSink {
    fn sync(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn rename(self: Box<Self>, path: &Path) -> io::Result<()> {
        self.0.rename(path)
    }
}
