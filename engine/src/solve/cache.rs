//! Files that are built on first use and kept.

use super::Event;
use crate::error::During;
use crate::machine;
use crate::puzzle::{Metric, Puzzle, Shape};
use crate::store::{FileSystem, Locking, Storage};
use crate::table::TableError;
use crate::{Cancel, Error, Stop};
use std::path::{Path, PathBuf};
use std::time::Duration;
use twox_hash::XxHash3_64;

/// A file that can be made again at any time.
pub(super) trait Cached: Sized {
    /// The end of the file's name. It changes with the format, so that releases can share a directory.
    const EXTENSION: &str;

    /// Reads the file of `puzzle`, and checks all of it.
    fn open(puzzle: &Puzzle, path: &Path) -> Result<Self, TableError>;

    /// Writes the file of `puzzle`, with an empty directory `scratch` on the same disk to work in.
    fn build(puzzle: &Puzzle, path: &Path, scratch: &Path, cache: &Cache)
    -> Result<(), TableError>;
}

/// Where files are kept, with how many threads they are made, and who follows their making.
pub(super) struct Cache {
    pub dir: Option<PathBuf>,
    pub threads: usize,
    pub cancel: Cancel,
    pub report: Box<dyn Fn(Event) + Send + Sync>,
}

impl Default for Cache {
    fn default() -> Self {
        Self {
            dir: None,
            threads: machine::threads(),
            cancel: Cancel::new(),
            report: Box::new(|_| {}),
        }
    }
}

impl Cache {
    /// The file of `puzzle`. Without a directory that can be written, it lasts only as long as the value.
    pub fn get<T: Cached>(&self, puzzle: &Puzzle) -> Result<T, TableError> {
        if let Some(dir) = &self.dir {
            match self.get_in(dir, puzzle) {
                Err(TableError::Run(
                    cause @ (Error::Io { .. } | Error::Stopped(Stop::DiskFull(_))),
                )) => {
                    (self.report)(Event::NotKept(&cause));
                }
                result => return result,
            }
        }
        self.get_in(crate::temp_dir::temp_dir()?.path(), puzzle)
    }

    fn get_in<T: Cached>(&self, dir: &Path, puzzle: &Puzzle) -> Result<T, TableError> {
        let path = dir.join(name::<T>(puzzle));
        if let Ok(file) = T::open(puzzle, &path) {
            return Ok(file);
        }
        (&FileSystem as &dyn Storage)
            .create_dirs(dir)
            .during("create", dir)?;
        let lock = self.wait_for_turn(dir)?;
        match T::open(puzzle, &path) {
            Ok(file) => return Ok(file),
            Err(cause) if path.exists() => (self.report)(Event::Damaged(&cause)),
            Err(_) => {}
        }
        const SCRATCH: &str = ".puzgraph-building-";
        if let Locking::Held(_) = lock {
            // Nobody else is building, so these were left by a process that was killed.
            let names = FileSystem.list(dir).during("list", dir)?;
            for name in names.iter().filter(|name| name.starts_with(SCRATCH)) {
                std::fs::remove_dir_all(dir.join(name)).during("remove", &dir.join(name))?;
            }
        }
        let scratch = tempfile::Builder::new()
            .prefix(SCRATCH)
            .tempdir_in(dir)
            .during("write in", dir)?;
        T::build(puzzle, &path, scratch.path(), self)?;
        T::open(puzzle, &path)
    }

    /// Waits until no other process is building in `dir`: it may be building the same file.
    fn wait_for_turn(&self, dir: &Path) -> Result<Locking, Error> {
        let mut announced = false;
        while !self.cancel.is_cancelled() {
            match FileSystem.lock(dir).during("lock", dir)? {
                Locking::Busy if !std::mem::replace(&mut announced, true) => {
                    (self.report)(Event::Waiting(dir))
                }
                Locking::Busy => std::thread::sleep(Duration::from_millis(20)),
                lock => return Ok(lock),
            }
        }
        Err(Error::Stopped(Stop::Cancelled))
    }
}

fn name<T: Cached>(puzzle: &Puzzle) -> String {
    let shape = match puzzle.shape() {
        Shape::Tray(grid) => format!("tray-{}x{}", grid.rows(), grid.cols()),
        Shape::Torus(grid) => format!("torus-{}x{}", grid.rows(), grid.cols()),
        Shape::Graph(graph) => {
            let edges = graph
                .edges()
                .iter()
                .flat_map(|edge| [edge.from.0, edge.to.0, edge.twist]);
            let bytes: Vec<u8> = edges
                .chain([graph.sides()])
                .flat_map(u32::to_le_bytes)
                .collect();
            format!(
                "graph-{}-{:016x}",
                puzzle.cells(),
                XxHash3_64::oneshot(&bytes)
            )
        }
    };
    let metric = if puzzle.metric() == Metric::Multi {
        "multi"
    } else {
        "single"
    };
    format!("{shape}-home{}-{metric}.{}", puzzle.home().0, T::EXTENSION)
}
