//! The directory in which the solver keeps tables and pattern databases.
//!
//! A file is built when it is first needed, and built again if it turns out to be damaged. Several
//! processes may share the directory: one that builds holds a lock on it, and a file gets its name
//! only when it is whole, so reading needs no lock.

use super::memory::Memory;
use super::{Event, Method};
use crate::error::During;
use crate::puzzle::{Graph, Metric, Puzzle, Shape};
use crate::run::Subject;
use crate::search::Request;
use crate::store::{FileSystem, Locking, Storage};
use crate::table::{self, TableError};
use crate::temp_dir::{named_temp_dir_in, temp_dir};
use crate::{Cancel, Error, Stop, address_space, machine};
use std::path::{Path, PathBuf};
use std::time::Duration;
use twox_hash::XxHash3_64;

/// The start of the name of a directory in which a file is being built. It differs from that of
/// other temporary directories, because those that are found with it are deleted.
const SCRATCH_PREFIX: &str = ".puzgraph-building-";
const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(20);
/// Progress is scaled to stay at or below this, so that a share of 1 means that the file is whole.
const MAX_UNFINISHED_SHARE: f64 = 0.99;

/// A kind of file that the cache can build again at any time.
pub(super) trait Cached: Sized {
    /// What tells the files of this kind apart.
    type Key;
    /// The method that needs the file.
    const METHOD: Method;

    /// The file's name. It changes with the format, so that different releases can share a
    /// directory.
    fn file_name(key: &Self::Key) -> String;

    /// What is searched to build the file.
    fn subject(key: &Self::Key) -> Subject;

    /// Opens the file at `path`, and checks all of it.
    fn open(key: &Self::Key, path: &Path) -> Result<Self, TableError>;
}

/// Where files are kept, and the settings with which they are built.
pub(super) struct Cache {
    pub dir: Option<PathBuf>,
    pub threads: usize,
    /// The most memory to use, if the caller has set that.
    pub memory: Option<u64>,
    pub cancel: Cancel,
    pub on_event: Box<dyn Fn(Event) + Send + Sync>,
}

impl Default for Cache {
    fn default() -> Self {
        Self {
            dir: None,
            threads: address_space::threads_that_fit(machine::threads()),
            memory: None,
            cancel: Cancel::new(),
            on_event: Box::new(|_| {}),
        }
    }
}

impl Cache {
    /// Opens the file of `key`, and builds it first if necessary.
    ///
    /// Without a directory that can be written, the file is built in a temporary one. That is
    /// deleted at once, and the file lives on only as long as the returned value holds it open.
    pub fn get<T: Cached>(&self, key: &T::Key) -> Result<T, TableError> {
        if let Some(dir) = &self.dir {
            match self.get_in(dir, key) {
                Err(TableError::Run(cause)) if is_disk_failure(&cause) => {
                    self.report(Event::NotKept(&cause));
                }
                result => return result,
            }
        }
        let temporary = temp_dir()?;
        self.get_in(temporary.path(), key)
    }

    /// The memory for work that starts at this moment.
    pub fn memory(&self) -> Memory {
        Memory::new(self.memory, self.threads)
    }

    pub fn report(&self, event: Event) {
        (self.on_event)(event);
    }

    /// The path of the file with this `name`, if the directory has one.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        let path = self.dir.as_ref()?.join(name);
        path.is_file().then_some(path)
    }

    /// Writes the file of `key` to `path`. `scratch` is an empty directory on the same disk.
    fn build<T: Cached>(
        &self,
        key: &T::Key,
        path: &Path,
        scratch: &Path,
    ) -> Result<(), TableError> {
        let method = T::METHOD;
        let mut request = Request::new(Some(T::subject(key)));
        request.options.threads = Some(self.threads);
        request.options.memory = self.memory;
        request.options.cancel = self.cancel.clone();
        request.on_event = Box::new(|event: &crate::Event| {
            if let crate::Event::Progress(progress) = event {
                let expected = progress.expected_states.unwrap_or(u64::MAX);
                let done = MAX_UNFINISHED_SHARE * progress.states as f64 / expected as f64;
                self.report(Event::Building { method, path, done });
            }
        });
        table::build_in(request, path, scratch)?;
        let done = 1.0;
        self.report(Event::Building { method, path, done });
        Ok(())
    }

    fn get_in<T: Cached>(&self, dir: &Path, key: &T::Key) -> Result<T, TableError> {
        let path = dir.join(T::file_name(key));
        if let Ok(file) = T::open(key, &path) {
            return Ok(file);
        }

        let storage: &dyn Storage = &FileSystem;
        storage.create_dirs(dir).during("create", dir)?;
        let lock = self.wait_for_lock(dir)?;
        // Another process may have built the file while this one was waiting.
        match T::open(key, &path) {
            Ok(file) => return Ok(file),
            Err(cause) if path.exists() => self.report(Event::Damaged(&cause)),
            Err(_) => {}
        }

        // On a file system without locks, a scratch directory may belong to a live process.
        if matches!(lock, Locking::Held(_)) {
            remove_abandoned_scratch(dir)?;
        }
        let scratch = named_temp_dir_in(dir, SCRATCH_PREFIX).during("write in", dir)?;
        if let Err(error) = self.build::<T>(key, &path, scratch.path()) {
            // Work that was refused had not begun, so nothing of it is lost.
            if !matches!(error, TableError::Run(Error::Unsupported(_))) {
                self.report(Event::Abandoned(T::METHOD));
            }
            return Err(error);
        }
        T::open(key, &path)
    }

    /// Waits until no other process is building in `dir`, since it may be building the same file.
    fn wait_for_lock(&self, dir: &Path) -> Result<Locking, Error> {
        let mut reported = false;
        while !self.cancel.is_cancelled() {
            let lock = FileSystem.lock(dir).during("lock", dir)?;
            if !matches!(lock, Locking::Busy) {
                return Ok(lock);
            }
            if reported {
                std::thread::sleep(LOCK_RETRY_INTERVAL);
            } else {
                self.report(Event::Waiting(dir));
                reported = true;
            }
        }
        Err(Error::Stopped(Stop::Cancelled))
    }
}

/// Whether the same work might succeed in another directory.
fn is_disk_failure(error: &Error) -> bool {
    matches!(error, Error::Io { .. } | Error::Stopped(Stop::DiskFull(_)))
}

/// Deletes the scratch directories that killed processes have left. The caller must hold the lock.
fn remove_abandoned_scratch(dir: &Path) -> Result<(), Error> {
    for name in FileSystem.list(dir).during("list", dir)? {
        if name.starts_with(SCRATCH_PREFIX) {
            let abandoned = dir.join(name);
            std::fs::remove_dir_all(&abandoned).during("remove", &abandoned)?;
        }
    }
    Ok(())
}

/// The start of the names of a puzzle's files, such as `tray-3x3-home8-single`.
pub(super) fn puzzle_name(puzzle: &Puzzle) -> String {
    let shape = match puzzle.shape() {
        Shape::Tray(grid) => format!("tray-{}x{}", grid.rows(), grid.cols()),
        Shape::Torus(grid) => format!("torus-{}x{}", grid.rows(), grid.cols()),
        Shape::Graph(graph) => format!("graph-{}-{:016x}", puzzle.cells(), hash_graph(graph)),
    };
    let home = puzzle.home().0;
    let metric = if puzzle.metric() == Metric::Multi {
        "multi"
    } else {
        "single"
    };
    format!("{shape}-home{home}-{metric}")
}

/// A hash of a graph's edges and its number of sides. The names of the vertices play no part.
fn hash_graph(graph: &Graph) -> u64 {
    let mut bytes = Vec::new();
    for edge in graph.edges() {
        for number in [edge.from.0, edge.to.0, edge.twist] {
            bytes.extend(number.to_le_bytes());
        }
    }
    bytes.extend(graph.sides().to_le_bytes());
    XxHash3_64::oneshot(&bytes)
}
