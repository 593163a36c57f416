//! [`Storage`] on the real file system.
//!
//! Direct I/O is only ever an attempt. Wherever the file system refuses it, the same bytes go
//! through the page cache instead.

use super::storage::{Caching, DirId, Locking, PAGE, Sink, Source, Storage, TEMP_PREFIX, copy};
use rustix::io::Errno;
use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use tempfile::NamedTempFile;

pub(crate) struct FileSystem;

impl Storage for FileSystem {
    fn create_dir(&self, dir: &Path) -> io::Result<()> {
        fs::create_dir(dir)
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(dir)? {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
        Ok(names)
    }

    fn open(&self, path: &Path, caching: Caching) -> io::Result<Box<dyn Source>> {
        let file = File::open(path)?;
        if caching == Caching::Direct {
            set_direct(&file, true);
        }
        Ok(Box::new(file))
    }

    fn create_temp(&self, dir: &Path, caching: Caching) -> io::Result<Box<dyn Sink>> {
        // A temporary file is private by default. With these permissions the user's umask decides
        // who may read a run, as it does for any other file.
        let permissions = Permissions::from_mode(0o666);
        let file = tempfile::Builder::new()
            .prefix(TEMP_PREFIX)
            .permissions(permissions)
            .tempfile_in(dir)?;
        let direct = caching == Caching::Direct && set_direct(file.as_file(), true);
        Ok(Box::new(TempFile { file, direct }))
    }

    fn sync_dir(&self, dir: &Path) -> io::Result<()> {
        match sync(&File::open(dir)?) {
            // Some network and user-space file systems cannot sync a directory. There is then
            // nothing more that we can do to make its names durable.
            Err(error) if is_unknown_request(&error) => Ok(()),
            result => result,
        }
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn append(&self, path: &Path, len: u64) -> io::Result<Box<dyn Sink>> {
        let file = File::options().create(true).append(true).open(path)?;
        file.set_len(len)?;
        let path = path.into();
        Ok(Box::new(AppendedFile { file, path }))
    }

    fn remove_dir(&self, dir: &Path) -> io::Result<()> {
        fs::remove_dir(dir)
    }

    fn free_space(&self, dir: &Path) -> io::Result<u64> {
        let blocks = Blocks::of(dir)?;
        if blocks.total == 0 {
            // Some network and user-space file systems report no size at all. They are not full.
            return Ok(u64::MAX);
        }
        Ok(blocks.available.saturating_mul(blocks.bytes_each))
    }

    fn lock(&self, dir: &Path) -> io::Result<Locking> {
        // The directory itself is locked. A lock file could be deleted and made again while it is
        // held, and two processes would then each hold a lock.
        let dir = File::open(dir)?;
        Ok(match dir.try_lock() {
            Ok(()) => Locking::Held(Box::new(dir)),
            Err(TryLockError::WouldBlock) => Locking::Busy,
            Err(TryLockError::Error(_)) => Locking::Unsupported,
        })
    }

    fn dir_id(&self, dir: &Path) -> io::Result<DirId> {
        let metadata = fs::metadata(dir)?;
        let born = metadata.created().ok();
        Ok(DirId {
            device: metadata.dev(),
            inode: metadata.ino(),
            born: born.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok()),
        })
    }

    fn duplicate(&self, from: &Path, to: &Path) -> io::Result<()> {
        // A hard link takes no room, but works only within a file system, and not on every kind. A
        // link to a symbolic link would not keep the bytes, so that is followed first.
        match fs::hard_link(from.canonicalize()?, to) {
            Ok(()) => Ok(()),
            Err(_) => copy(self, from, to),
        }
    }
}

/// The size of a file system.
struct Blocks {
    total: u64,
    available: u64,
    bytes_each: u64,
}

impl Blocks {
    #[cfg(not(target_os = "macos"))]
    fn of(dir: &Path) -> io::Result<Self> {
        let stat = rustix::fs::statvfs(dir)?;
        Ok(Self {
            total: stat.f_blocks,
            available: stat.f_bavail,
            bytes_each: stat.f_frsize,
        })
    }

    /// On macOS, `statvfs` counts blocks in 32 bits, which is too few for a volume of many
    /// terabytes.
    #[cfg(target_os = "macos")]
    fn of(dir: &Path) -> io::Result<Self> {
        let stat = rustix::fs::statfs(dir)?;
        Ok(Self {
            total: stat.f_blocks,
            available: stat.f_bavail,
            bytes_each: stat.f_bsize.into(),
        })
    }
}

/// Makes a file or a directory durable.
///
/// On macOS, [`File::sync_all`] asks the drive itself to empty its cache. Some file systems, such
/// as SMB, do not know that request, and an ordinary `fsync` is then the most that can be done.
fn sync(file: &File) -> io::Result<()> {
    match file.sync_all() {
        Err(error) if cfg!(target_os = "macos") && is_unknown_request(&error) => {
            Ok(rustix::fs::fsync(file)?)
        }
        result => result,
    }
}

/// Whether a call failed without being attempted. Only then may another sync take its place, since
/// one that was attempted and failed may have lost the bytes.
fn is_unknown_request(error: &io::Error) -> bool {
    let refusals = [
        Errno::NOSYS,
        Errno::NOTSUP,
        Errno::OPNOTSUPP,
        Errno::NOTTY,
        Errno::INVAL,
    ];
    Errno::from_io_error(error).is_some_and(|errno| refusals.contains(&errno))
}

/// Turns direct I/O on or off, and says whether the file system agreed.
#[cfg(target_os = "linux")]
fn set_direct(file: &File, direct: bool) -> bool {
    use rustix::fs::OFlags;
    let flags = if direct {
        OFlags::DIRECT
    } else {
        OFlags::empty()
    };
    rustix::fs::fcntl_setfl(file, flags).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn set_direct(_: &File, _: bool) -> bool {
    false
}

/// Makes a read or a write. If that is refused as direct I/O, it is repeated through the cache.
fn retry_cached<T>(file: &File, mut call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    match call() {
        Err(error) if error.kind() == ErrorKind::InvalidInput && set_direct(file, false) => call(),
        result => result,
    }
}

impl Source for File {
    fn len(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        retry_cached(self, || FileExt::read_at(self, buffer, offset))
    }
}

struct TempFile {
    file: NamedTempFile,
    /// Whether direct I/O is turned on for the file.
    direct: bool,
}

impl Write for TempFile {
    fn write(&mut self, mut bytes: &[u8]) -> io::Result<usize> {
        let mut file = self.file.as_file();
        // Direct I/O can write only whole pages. The caller comes back with the rest, which then
        // goes through the cache.
        if self.direct {
            let whole_pages = bytes.len() / PAGE;
            if whole_pages > 0 {
                bytes = &bytes[..whole_pages * PAGE];
            } else if set_direct(file, false) {
                self.direct = false;
            }
        }
        retry_cached(self.file.as_file(), || file.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for TempFile {
    fn sync(&mut self) -> io::Result<()> {
        sync(self.file.as_file())
    }

    fn rename(self: Box<Self>, path: &Path) -> io::Result<()> {
        match self.file.persist(path) {
            Ok(_) => Ok(()),
            Err(failure) => Err(failure.error),
        }
    }
}

struct AppendedFile {
    file: File,
    path: PathBuf,
}

impl Write for AppendedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for AppendedFile {
    fn sync(&mut self) -> io::Result<()> {
        sync(&self.file)
    }

    fn rename(self: Box<Self>, path: &Path) -> io::Result<()> {
        fs::rename(&self.path, path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_sync_that_was_never_attempted_is_replaced_by_another() {
        assert!(is_unknown_request(&Errno::NOTSUP.into()));
        assert!(is_unknown_request(&Errno::NOTTY.into()));
        for failure in [Errno::IO, Errno::NOSPC, Errno::DQUOT] {
            assert!(!is_unknown_request(&failure.into()));
        }
    }

    #[test]
    fn direct_io_falls_back_for_buffers_that_are_not_aligned() {
        let dir = tempfile::tempdir().unwrap();
        let storage: &dyn Storage = &FileSystem;
        let bytes: Vec<u8> = (0..3 * PAGE + 8).map(|at| (at % 251) as u8).collect();
        // Leaving out the first byte moves the rest off any page boundary.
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
