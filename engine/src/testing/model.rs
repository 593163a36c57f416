//! A file system in memory that records every state it passes through, and fails on request.
//!
//! It implements [`Storage`], so a search runs on it as it would on a real disk.

pub use super::quirks::{Fault, Quirks, SyncKind};

use super::image::{Image, Node, file_name};
use crate::run::manifest::{COPIES, Manifest};
use crate::store::{
    Caching, DirId, Locking, PAGE, Pack, Sink, Source, Storage, TEMP_PREFIX, checksum,
};
use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

/// The free space of a disk that is given no capacity.
const AMPLE_SPACE: u64 = 1 << 40;

/// What the handles of one model share.
#[derive(Default)]
pub struct State {
    pub image: Image,
    /// The image after each change: what a kill at that moment would leave.
    pub history: Vec<Image>,
    /// Whether the fault has struck.
    pub struck: bool,
    quirks: Quirks,
    /// How many calls there have been that the fault could strike.
    exposed_calls: usize,
    /// A counter that names temporary files and varies the length of short transfers.
    serial: usize,
    locks: HashSet<PathBuf>,
}

/// A handle to the file system. Its clones refer to the same one.
#[derive(Clone)]
pub struct Model(Arc<Mutex<State>>);

impl Model {
    pub fn new(image: &Image, quirks: Quirks) -> Self {
        // New temporary files must not get the names of any that an earlier model left in `image`.
        let serial = (image.names.len() << 32) | (fastrand::usize(..1 << 16) << 16);
        Self(Arc::new(Mutex::new(State {
            image: image.clone(),
            quirks,
            serial,
            ..State::default()
        })))
    }

    /// A model with no quirks.
    pub fn sound(image: &Image) -> Self {
        Self::new(image, Quirks::default())
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn image(&self) -> Image {
        self.state().image.clone()
    }

    /// Takes out the images that have been recorded so far.
    pub fn take_history(&self) -> Vec<Image> {
        std::mem::take(&mut self.state().history)
    }

    /// Begins a call that works on a full disk too.
    fn call(&self) -> io::Result<MutexGuard<'_, State>> {
        self.begin_call(false)
    }

    /// Begins a call that fails on a full disk.
    fn call_needing_room(&self) -> io::Result<MutexGuard<'_, State>> {
        self.begin_call(true)
    }

    /// Locks the state for a call, or fails or panics if it is this call's turn for the fault.
    fn begin_call(&self, needs_room: bool) -> io::Result<MutexGuard<'_, State>> {
        let mut state = self.state();
        let Some((fault, successes)) = state.quirks.fault else {
            return Ok(state);
        };
        if !fault.can_strike(needs_room) {
            return Ok(state);
        }
        state.exposed_calls += 1;
        let is_over = state.struck && !matches!(fault, Fault::Permanent(_));
        if state.exposed_calls <= successes || is_over {
            return Ok(state);
        }
        state.struck = true;
        // A panic must not poison the lock, since the test goes on to read the state.
        drop(state);
        match fault {
            Fault::Once(kind) | Fault::Permanent(kind) => Err(kind.into()),
            Fault::Panic => std::panic::resume_unwind(Box::new("the model was told to")),
        }
    }
}

impl State {
    /// Changes the image in one indivisible step, and records the result.
    fn change(&mut self, change: impl FnOnce(&mut Image)) {
        change(&mut self.image);
        self.history.push(self.image.clone());
    }

    /// The normalised path of a directory, or an error if there is no such directory.
    fn existing_dir(&self, dir: &Path) -> io::Result<PathBuf> {
        let dir = normalised(dir);
        if dir == Path::new("/") || self.image.names.get(&dir) == Some(&Node::Dir) {
            Ok(dir)
        } else {
            Err(ErrorKind::NotFound.into())
        }
    }

    /// The free space of the disk that `path` is on.
    fn free_bytes(&self, path: &Path) -> u64 {
        self.bytes_left(path, self.quirks.capacity)
    }

    /// What is left of the quota on the disk that `path` is on.
    fn quota_left(&self, path: &Path) -> u64 {
        self.bytes_left(path, self.quirks.quota)
    }

    fn bytes_left(&self, path: &Path, capacity: Option<u64>) -> u64 {
        let Some(capacity) = capacity else {
            return AMPLE_SPACE;
        };
        let disk: PathBuf = path.components().take(2).collect();
        let mut used = 0;
        for (file, bytes) in self.image.files() {
            if file.starts_with(&disk) {
                used += bytes.len() as u64;
            }
        }
        capacity.saturating_sub(used)
    }

    /// How many of `wanted` bytes a read or write moves.
    fn transfer_len(&mut self, wanted: usize) -> io::Result<usize> {
        self.serial += 1;
        if !self.quirks.short_transfers {
            return Ok(wanted);
        }
        // Of five transfers, one is interrupted and the others move up to 1, 16, 81 and 256 bytes.
        match self.serial % 5 {
            0 => Err(ErrorKind::Interrupted.into()),
            turn => Ok(wanted.min(turn.pow(4))),
        }
    }

    /// What a sync of `dir` is for, going by the newest name in it that has not been synced.
    fn dir_sync_kind(&self, dir: &Path) -> Option<SyncKind> {
        for (path, node) in self.image.pending_in(dir).rev() {
            let name = file_name(path);
            match node {
                Some(Node::Dir) => return Some(SyncKind::DirectoryNames),
                Some(_) if COPIES.contains(&name) => return Some(SyncKind::ManifestNames),
                Some(_) if Pack::is_name(name) => return Some(SyncKind::PackNames),
                _ => {}
            }
        }
        None
    }
}

/// The same path without any `..` in it.
fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            result.pop();
        } else {
            result.push(part);
        }
    }
    result
}

impl Storage for Model {
    fn create_dir(&self, dir: &Path) -> io::Result<()> {
        let mut state = self.call_needing_room()?;
        let dir = normalised(dir);
        if state.existing_dir(&dir).is_ok() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        state.existing_dir(dir.parent().unwrap())?;
        state.change(|image| image.set(&dir, Some(Node::Dir)));
        Ok(())
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<String>> {
        let state = self.call()?;
        let dir = state.existing_dir(dir)?;
        Ok(state
            .image
            .names
            .keys()
            .filter(|path| path.parent() == Some(&dir))
            .map(|path| file_name(path).into())
            .collect())
    }

    fn open(&self, path: &Path, _: Caching) -> io::Result<Box<dyn Source>> {
        let bytes = self
            .call()?
            .image
            .bytes(&normalised(path))
            .ok_or(ErrorKind::NotFound)?
            .to_vec();
        Ok(Box::new(OpenFile {
            model: self.clone(),
            bytes,
        }))
    }

    fn create_temp(&self, dir: &Path, _: Caching) -> io::Result<Box<dyn Sink>> {
        let mut state = self.call_needing_room()?;
        if state.quota_left(&normalised(dir)) == 0 {
            return Err(ErrorKind::QuotaExceeded.into());
        }
        state.serial += 1;
        let path = state
            .existing_dir(dir)?
            .join(format!("{TEMP_PREFIX}{}", state.serial));
        state.change(|image| {
            image.set(
                &path,
                Some(Node::File {
                    bytes: Arc::default(),
                    synced: false,
                }),
            )
        });
        Ok(Box::new(TempFile {
            model: self.clone(),
            path,
            sync_failed: false,
            is_appended: false,
        }))
    }

    fn append(&self, path: &Path, len: u64) -> io::Result<Box<dyn Sink>> {
        let mut state = self.call()?;
        let path = normalised(path);
        state.existing_dir(path.parent().unwrap())?;
        let (mut bytes, synced) = match state.image.names.get(&path) {
            Some(Node::File { bytes, synced }) => (bytes.to_vec(), *synced),
            _ => (Vec::new(), false),
        };
        bytes.resize(len as usize, 0);
        state.change(|image| {
            let safe = image.synced_lengths.entry(path.clone()).or_default();
            *safe = if synced {
                bytes.len()
            } else {
                bytes.len().min(*safe)
            };
            let bytes = Arc::new(bytes);
            image.set(&path, Some(Node::File { bytes, synced }));
        });
        Ok(Box::new(TempFile {
            model: self.clone(),
            path,
            sync_failed: false,
            is_appended: true,
        }))
    }

    fn remove_dir(&self, dir: &Path) -> io::Result<()> {
        if !self.list(dir)?.is_empty() {
            return Err(ErrorKind::DirectoryNotEmpty.into());
        }
        self.call()?
            .change(|image| image.set(&normalised(dir), None));
        Ok(())
    }

    fn sync_dir(&self, dir: &Path) -> io::Result<()> {
        let mut state = self.call_needing_room()?;
        let dir = state.existing_dir(dir)?;
        let kind = state.dir_sync_kind(&dir);
        let skipped = kind.is_some() && kind == state.quirks.skipped_sync;
        state.change(|image| {
            // This sync ends a commit. The program relies on it even if the model skips it.
            if kind == Some(SyncKind::ManifestNames)
                && let Some(bytes) = image.bytes(&dir.join(COPIES[0]))
                && let Ok(manifest) = Manifest::from_bytes(bytes, &dir)
            {
                image.durable_commit = manifest.sequence;
            }
            if !skipped {
                image.sync_dir(&dir);
            }
        });
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let mut state = self.call()?;
        let path = normalised(path);
        state.image.bytes(&path).ok_or(ErrorKind::NotFound)?;
        state.change(|image| image.set(&path, None));
        Ok(())
    }

    fn free_space(&self, dir: &Path) -> io::Result<u64> {
        Ok(self.call()?.free_bytes(&normalised(dir)))
    }

    fn lock(&self, dir: &Path) -> io::Result<Locking> {
        let mut state = self.call()?;
        let dir = state.existing_dir(dir)?;
        if state.quirks.no_locks {
            return Ok(Locking::Unsupported);
        }
        if !state.locks.insert(dir.clone()) {
            return Ok(Locking::Busy);
        }
        let model = self.clone();
        Ok(Locking::Held(Box::new(HeldLock { model, dir })))
    }

    fn dir_id(&self, dir: &Path) -> io::Result<DirId> {
        let state = self.call()?;
        Ok(DirId {
            device: 0,
            inode: state.image.inode(&state.existing_dir(dir)?),
            born: None,
        })
    }
}

struct HeldLock {
    model: Model,
    dir: PathBuf,
}

impl Drop for HeldLock {
    fn drop(&mut self) {
        self.model.state().locks.remove(&self.dir);
    }
}

/// A file that is open for reading. It has a copy of the bytes, so it outlives a removal.
struct OpenFile {
    model: Model,
    bytes: Vec<u8>,
}

impl Source for OpenFile {
    fn len(&self) -> io::Result<u64> {
        self.model.call().map(|_| self.bytes.len() as u64)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut rest = self.bytes.get(offset as usize..).unwrap_or_default();
        // As on a real disk, a read gives the bytes up to a bad sector, and the next read fails.
        let unreadable = self.model.state().quirks.unreadable;
        if let Some((file, sector)) = unreadable
            && file == checksum(&self.bytes)
            && offset < sector + PAGE as u64
        {
            if offset >= sector {
                return Err(rustix::io::Errno::IO.into());
            }
            rest = &rest[..(sector - offset) as usize];
        }
        let len = self
            .model
            .call()?
            .transfer_len(rest.len().min(buffer.len()))?;
        buffer[..len].copy_from_slice(&rest[..len]);
        Ok(len)
    }
}

/// A file that is being written. It is removed if it is dropped before it has been renamed.
struct TempFile {
    model: Model,
    path: PathBuf,
    /// After a failed sync, later ones report success but the bytes are not safe, as on Linux.
    sync_failed: bool,
    /// Whether the file was opened by [`Storage::append`], and so is not temporary.
    is_appended: bool,
}

impl TempFile {
    /// Changes the bytes of the file and whether they are synced, unless it has been removed.
    fn update(&self, state: &mut State, update: impl FnOnce(&mut Vec<u8>, &mut bool)) {
        if let Some(Node::File {
            mut bytes,
            mut synced,
        }) = state.image.names.get(&self.path).cloned()
        {
            update(Arc::make_mut(&mut bytes), &mut synced);
            state.change(|image| image.set(&self.path, Some(Node::File { bytes, synced })));
        }
    }
}

impl io::Write for TempFile {
    fn write(&mut self, new: &[u8]) -> io::Result<usize> {
        let mut state = self.model.call_needing_room()?;
        let len = state
            .transfer_len(new.len())?
            .min(state.free_bytes(&self.path) as usize)
            .min(state.quota_left(&self.path) as usize);
        self.update(&mut state, |bytes, synced| {
            bytes.extend(&new[..len]);
            *synced = false;
        });
        if len == 0 {
            Err(ErrorKind::StorageFull.into())
        } else {
            Ok(len)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for TempFile {
    fn sync(&mut self) -> io::Result<()> {
        let mut state = match self.model.call_needing_room() {
            Ok(state) => state,
            Err(error) => {
                self.sync_failed = true;
                return Err(error);
            }
        };
        if self.is_appended && !self.sync_failed {
            state.change(|image| image.sync_file(&self.path));
        } else {
            self.update(&mut state, |_, synced| *synced = !self.sync_failed);
        }
        Ok(())
    }

    fn rename(self: Box<Self>, path: &Path) -> io::Result<()> {
        let mut state = self.model.call_needing_room()?;
        let Some(Node::File { bytes, synced }) = state.image.names.get(&self.path).cloned() else {
            return Err(ErrorKind::NotFound.into());
        };
        if self.is_appended {
            state.change(|image| image.move_file(&self.path, &normalised(path)));
            return Ok(());
        }
        // Only the new name shows what the file is, so this is where a skipped sync takes effect.
        let kind = match COPIES.iter().position(|&copy| copy == file_name(path)) {
            Some(index) => SyncKind::ManifestBytes(index),
            None => SyncKind::PackBytes,
        };
        let synced = synced && state.quirks.skipped_sync != Some(kind);
        state.change(|image| {
            image.set(&self.path, None);
            image.set(&normalised(path), Some(Node::File { bytes, synced }));
        });
        Ok(())
    }
}

impl Drop for TempFile {
    fn drop(&mut self) {
        let mut state = self.model.state();
        if !self.is_appended && state.image.names.contains_key(&self.path) {
            state.change(|image| image.set(&self.path, None));
        }
    }
}
