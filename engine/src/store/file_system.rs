//! The real file system.

use super::storage::{Caching, Locking, PAGE, Sink, Source, Storage, TEMP_PREFIX};
use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::Path;
use tempfile::NamedTempFile;

pub(crate) struct FileSystem;

impl Storage for FileSystem {
    fn create_dir(&self, dir: &Path) -> io::Result<()> {
        fs::create_dir(dir)
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<String>> {
        fs::read_dir(dir)?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
            .collect()
    }

    fn open(&self, path: &Path, caching: Caching) -> io::Result<Box<dyn Source>> {
        let file = File::open(path)?;
        if caching == Caching::Direct {
            set_direct(&file, true);
        }
        Ok(Box::new(file))
    }

    fn create_temp(&self, dir: &Path, caching: Caching) -> io::Result<Box<dyn Sink>> {
        // The user's umask decides who may read a run, as for any other file.
        let permissions = Permissions::from_mode(0o666);
        let file = tempfile::Builder::new()
            .prefix(TEMP_PREFIX)
            .permissions(permissions)
            .tempfile_in(dir)?;
        let direct = caching == Caching::Direct && set_direct(file.as_file(), true);
        Ok(Box::new(TempFile { file, direct }))
    }

    fn sync_dir(&self, dir: &Path) -> io::Result<()> {
        match File::open(dir)?.sync_all() {
            // Some network and user-space file systems have no such call: their names are as durable as they will be.
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported
                ) =>
            {
                Ok(())
            }
            synced => synced,
        }
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn free_space(&self, dir: &Path) -> io::Result<u64> {
        let stat = rustix::fs::statvfs(dir)?;
        // Some network and user-space file systems report no size at all.
        Ok(if stat.f_blocks == 0 {
            u64::MAX
        } else {
            stat.f_bavail.saturating_mul(stat.f_frsize)
        })
    }

    fn lock(&self, dir: &Path) -> io::Result<Locking> {
        // The directory itself is locked: a lock file could be deleted and made again under its holder.
        let dir = File::open(dir)?;
        Ok(match dir.try_lock() {
            Ok(()) => Locking::Held(Box::new(dir)),
            Err(TryLockError::WouldBlock) => Locking::Busy,
            Err(TryLockError::Error(_)) => Locking::Unsupported,
        })
    }
}

/// Turns direct I/O on or off, and says whether the file system agreed.
#[cfg(target_os = "linux")]
fn set_direct(file: &File, direct: bool) -> bool {
    use rustix::fs::OFlags;
    rustix::fs::fcntl_setfl(
        file,
        if direct {
            OFlags::DIRECT
        } else {
            OFlags::empty()
        },
    )
    .is_ok()
}

#[cfg(not(target_os = "linux"))]
fn set_direct(_: &File, _: bool) -> bool {
    false
}

/// Repeats a call through the page cache if it was refused as direct I/O.
fn or_cached<T>(file: &File, mut call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    match call() {
        Err(error) if error.kind() == io::ErrorKind::InvalidInput && set_direct(file, false) => {
            call()
        }
        result => result,
    }
}

impl Source for File {
    fn len(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        or_cached(self, || FileExt::read_at(self, buffer, offset))
    }
}

struct TempFile {
    file: NamedTempFile,
    direct: bool,
}

impl Write for TempFile {
    fn write(&mut self, mut bytes: &[u8]) -> io::Result<usize> {
        let mut file = self.file.as_file();
        // Whole pages go direct, and the last part of a page through the cache.
        if self.direct && bytes.len() >= PAGE {
            bytes = &bytes[..bytes.len() / PAGE * PAGE];
        } else if self.direct {
            self.direct = !set_direct(file, false);
        }
        or_cached(self.file.as_file(), || file.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for TempFile {
    fn sync(&mut self) -> io::Result<()> {
        self.file.as_file().sync_all()
    }

    fn rename(self: Box<Self>, path: &Path) -> io::Result<()> {
        self.file
            .persist(path)
            .map(drop)
            .map_err(|failure| failure.error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn direct_io_falls_back_for_buffers_that_are_not_aligned() {
        let (dir, storage): (_, &dyn Storage) = (tempfile::tempdir().unwrap(), &FileSystem);
        let bytes: Vec<u8> = (0..3 * PAGE + 8).map(|at| (at % 251) as u8).collect();
        storage
            .put(dir.path(), "file", &bytes[1..], Caching::Direct)
            .unwrap();
        let mut read = vec![0; PAGE + 3];
        let file = storage
            .open(&dir.path().join("file"), Caching::Direct)
            .unwrap();
        file.fill_at(6, &mut read, PAGE + 3).unwrap();
        assert_eq!(read, bytes[7..PAGE + 10]);
        assert_eq!(storage.list(dir.path()).unwrap(), ["file"]);
    }
}
