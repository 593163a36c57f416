//! A file system in memory that records every state it passes through, and fails as it is told to.

use super::image::{Image, Node};
use crate::run::manifest::{COPIES, Manifest};
use crate::store::{Caching, Locking, Pack, Sink, Source, Storage, TEMP_PREFIX};
use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// One call fails.
    Once(ErrorKind),
    /// It and all later calls fail. For want of room, only those fail that need any.
    ForGood(ErrorKind),
    /// One call panics, on a thread of the sweep.
    Panic,
}

/// The syncs that a run makes, by what each is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sync {
    PackBytes,
    PackNames,
    ManifestBytes(usize),
    ManifestNames,
    DirectoryNames,
}

/// How the model departs from a sound disk.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quirks {
    /// A fault, and how many of the calls that it can strike are made first.
    pub fault: Option<(Fault, usize)>,
    /// A sync that does nothing.
    pub skipped: Option<Sync>,
    /// Whether reads and writes move a few bytes at a time, and are interrupted.
    pub short: bool,
    pub no_locks: bool,
    /// The size of each directory under the root.
    pub capacity: Option<u64>,
}

#[derive(Default)]
pub struct State {
    pub image: Image,
    /// The image after each change: what a kill at that moment would leave.
    pub history: Vec<Image>,
    /// Whether the fault has struck.
    pub struck: bool,
    quirks: Quirks,
    calls: usize,
    serial: usize,
    locks: HashSet<PathBuf>,
}

#[derive(Clone)]
pub struct Model(Arc<Mutex<State>>);

impl Model {
    pub fn new(image: &Image, quirks: Quirks) -> Self {
        let serial = image.names.len() << 32 | fastrand::usize(..1 << 16) << 16;
        Self(Arc::new(Mutex::new(State {
            image: image.clone(),
            quirks,
            serial,
            ..State::default()
        })))
    }

    pub fn sound(image: &Image) -> Self {
        Self::new(image, Quirks::default())
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn image(&self) -> Image {
        self.state().image.clone()
    }

    /// Begins a call, which the fault may strike.
    fn call(&self, needs_room: bool) -> io::Result<MutexGuard<'_, State>> {
        let mut state = self.state();
        let Some((fault, at)) = state.quirks.fault else {
            return Ok(state);
        };
        let in_sweep = |name: &str| {
            ["worker", "reader", "writer"]
                .iter()
                .any(|role| name.starts_with(role))
        };
        let exposed = match fault {
            Fault::Once(kind) | Fault::ForGood(kind) => needs_room || kind == ErrorKind::Other,
            Fault::Panic => {
                std::thread::current().name().is_some_and(in_sweep) && !std::thread::panicking()
            }
        };
        state.calls += usize::from(exposed);
        if !exposed || state.calls <= at || state.struck && !matches!(fault, Fault::ForGood(_)) {
            return Ok(state);
        }
        state.struck = true;
        drop(state);
        match fault {
            Fault::Once(kind) | Fault::ForGood(kind) => Err(kind.into()),
            Fault::Panic => std::panic::resume_unwind(Box::new("the model was told to")),
        }
    }
}

impl State {
    fn change(&mut self, change: impl FnOnce(&mut Image)) {
        change(&mut self.image);
        self.history.push(self.image.clone());
    }

    fn dir(&self, dir: &Path) -> io::Result<PathBuf> {
        let dir = plain(dir);
        let exists = dir == Path::new("/") || self.image.names.get(&dir) == Some(&Node::Dir);
        exists.then_some(dir).ok_or(ErrorKind::NotFound.into())
    }

    fn free(&self, path: &Path) -> u64 {
        let disk: PathBuf = path.components().take(2).collect();
        let used = self
            .image
            .files()
            .filter(|(path, _)| path.starts_with(&disk))
            .map(|(_, bytes)| bytes.len() as u64);
        self.quirks
            .capacity
            .map_or(1 << 40, |capacity| capacity.saturating_sub(used.sum()))
    }

    /// How many of `wanted` bytes a read or write moves.
    fn portion(&mut self, wanted: usize) -> io::Result<usize> {
        self.serial += 1;
        match self.serial % 5 {
            _ if !self.quirks.short => Ok(wanted),
            0 => Err(ErrorKind::Interrupted.into()),
            turn => Ok(wanted.min(turn.pow(4))),
        }
    }
}

/// A path without `..`.
fn plain(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    path.components().for_each(|part| {
        if part == Component::ParentDir {
            _ = plain.pop()
        } else {
            plain.push(part)
        }
    });
    plain
}

fn name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

impl Storage for Model {
    fn create_dir(&self, dir: &Path) -> io::Result<()> {
        let (mut state, dir) = (self.call(true)?, plain(dir));
        if state.dir(&dir).is_ok() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        state.dir(dir.parent().unwrap())?;
        state.change(|image| image.set(&dir, Some(Node::Dir)));
        Ok(())
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<String>> {
        let state = self.call(false)?;
        let dir = state.dir(dir)?;
        Ok(state
            .image
            .names
            .keys()
            .filter(|path| path.parent() == Some(&dir))
            .map(|path| name(path).into())
            .collect())
    }

    fn open(&self, path: &Path, _: Caching) -> io::Result<Box<dyn Source>> {
        let bytes = self
            .call(false)?
            .image
            .bytes(&plain(path))
            .ok_or(ErrorKind::NotFound)?
            .to_vec();
        Ok(Box::new(OpenFile {
            model: self.clone(),
            bytes,
        }))
    }

    fn create_temp(&self, dir: &Path, _: Caching) -> io::Result<Box<dyn Sink>> {
        let mut state = self.call(true)?;
        state.serial += 1;
        let path = state
            .dir(dir)?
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
        }))
    }

    fn sync_dir(&self, dir: &Path) -> io::Result<()> {
        let mut state = self.call(true)?;
        let dir = state.dir(dir)?;
        let purpose =
            state
                .image
                .pending_in(&dir)
                .rev()
                .find_map(|(path, node)| match node.as_ref()? {
                    Node::Dir => Some(Sync::DirectoryNames),
                    _ if COPIES.contains(&name(path)) => Some(Sync::ManifestNames),
                    _ => Pack::is_name(name(path)).then_some(Sync::PackNames),
                });
        let skipped = purpose.is_some() && purpose == state.quirks.skipped;
        state.change(|image| {
            let manifest = image
                .bytes(&dir.join(COPIES[0]))
                .filter(|_| purpose == Some(Sync::ManifestNames));
            if let Some(Ok(manifest)) = manifest.map(|bytes| Manifest::from_bytes(bytes, &dir)) {
                image.promised = manifest.sequence;
            }
            if !skipped {
                image.sync_dir(&dir);
            }
        });
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let (mut state, path) = (self.call(false)?, plain(path));
        state.image.bytes(&path).ok_or(ErrorKind::NotFound)?;
        state.change(|image| image.set(&path, None));
        Ok(())
    }

    fn free_space(&self, dir: &Path) -> io::Result<u64> {
        Ok(self.call(false)?.free(&plain(dir)))
    }

    fn lock(&self, dir: &Path) -> io::Result<Locking> {
        let mut state = self.call(false)?;
        let dir = state.dir(dir)?;
        if state.quirks.no_locks {
            return Ok(Locking::Unsupported);
        }
        let free = state.locks.insert(dir.clone());
        Ok(if free {
            Locking::Held(Box::new(HeldLock(self.clone(), dir)))
        } else {
            Locking::Busy
        })
    }
}

struct HeldLock(Model, PathBuf);

impl Drop for HeldLock {
    fn drop(&mut self) {
        self.0.state().locks.remove(&self.1);
    }
}

struct OpenFile {
    model: Model,
    bytes: Vec<u8>,
}

impl Source for OpenFile {
    fn len(&self) -> io::Result<u64> {
        self.model.call(false).map(|_| self.bytes.len() as u64)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let rest = self.bytes.get(offset as usize..).unwrap_or_default();
        let len = self
            .model
            .call(false)?
            .portion(rest.len().min(buffer.len()))?;
        buffer[..len].copy_from_slice(&rest[..len]);
        Ok(len)
    }
}

struct TempFile {
    model: Model,
    path: PathBuf,
    /// After a failed sync, later ones succeed and the bytes are lost all the same, as on Linux.
    sync_failed: bool,
}

impl TempFile {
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
        let mut state = self.model.call(true)?;
        let len = state
            .portion(new.len())?
            .min(state.free(&self.path) as usize);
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
        let mut state = self
            .model
            .call(true)
            .inspect_err(|_| self.sync_failed = true)?;
        self.update(&mut state, |_, synced| *synced = !self.sync_failed);
        Ok(())
    }

    fn rename(self: Box<Self>, path: &Path) -> io::Result<()> {
        let mut state = self.model.call(true)?;
        let Some(Node::File { bytes, synced }) = state.image.names.get(&self.path).cloned() else {
            return Err(ErrorKind::NotFound.into());
        };
        let sync = COPIES
            .iter()
            .position(|&copy| copy == name(path))
            .map_or(Sync::PackBytes, Sync::ManifestBytes);
        let synced = synced && state.quirks.skipped != Some(sync);
        state.change(|image| {
            image.set(&self.path, None);
            image.set(&plain(path), Some(Node::File { bytes, synced }));
        });
        Ok(())
    }
}

impl Drop for TempFile {
    fn drop(&mut self) {
        let mut state = self.model.state();
        if state.image.names.contains_key(&self.path) {
            state.change(|image| image.set(&self.path, None));
        }
    }
}
