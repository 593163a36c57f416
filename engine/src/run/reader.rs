//! Reads a run without changing it.

use super::checks::Expectations;
use super::events::Progress;
use super::manifest::Manifest;
use super::options::Options;
use super::ownership::Ownership;
use super::pack_dirs::PackDirs;
use super::sampling::{Choice, Selector};
use super::{claim, directory};
use crate::error::{During, Error, Result};
use crate::puzzle::Position;
use crate::store::{Layer, Limits, Store};
use crate::{Depth, FailedCheck, State, Summary};
use std::io::ErrorKind;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

/// A run as it was at one commit. It is safe to open while another process writes the run, and it
/// never shows a half-built layer.
pub struct Run {
    pub(crate) dir: PathBuf,
    pub(crate) options: Options,
    pub(crate) manifest: Manifest,
    pub(crate) expectations: Expectations,
    writer: Option<String>,
}

impl Run {
    /// Reads the last commit of the run in `dir`.
    pub fn open(dir: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(dir.as_ref(), Options::default())
    }

    pub(crate) fn open_with(dir: &Path, options: Options) -> Result<Self> {
        directory::require_run(&*options.storage, dir)?;
        // The writer is looked for first. In the other order, a writer that finished the run in
        // between would leave us with an older manifest and no writer, and the run would look
        // stopped.
        let writer = claim::writer(&*options.storage, dir)?;
        let (manifest, _) = Manifest::read(&*options.storage, dir)?;
        Ok(Self {
            dir: dir.into(),
            options,
            expectations: Expectations::of(&manifest.subject),
            manifest,
            writer,
        })
    }

    /// Whether the run was being worked on when it was opened.
    pub fn state(&self) -> State {
        if self.manifest.complete {
            State::Finished
        } else if self.writer.is_some() {
            State::Running
        } else {
            State::Stopped
        }
    }

    /// Who was writing the run when it was opened, in words.
    pub fn writer(&self) -> Option<&str> {
        self.writer.as_deref()
    }

    /// The finished layers. Their counts are compared again with all that is known, and it is an
    /// error if they disagree.
    pub fn summary(&self) -> Result<Summary> {
        self.manifest.summary(&self.expectations, None)
    }

    /// The check that the run has failed, if any. [`Run::summary`] is then an error.
    pub fn failed_check(&self) -> Option<FailedCheck> {
        self.manifest.find_failed_check(&self.expectations)
    }

    /// Like [`Run::summary`], but a run that has failed a check gives the layers that can still be
    /// trusted.
    pub fn trusted_summary(&self) -> Result<Summary> {
        self.manifest.trusted_summary(&self.expectations)
    }

    /// How far the last call had come.
    pub fn progress(&self) -> Progress {
        self.manifest.progress(&self.expectations)
    }

    /// The depth limit of the last call that searched, if it had one.
    pub fn max_depth(&self) -> Option<Depth> {
        self.manifest.pace.max_depth
    }

    /// The depths of the layers that are whole on disk, in order.
    pub fn kept_layers(&self) -> Vec<Depth> {
        self.manifest
            .layers
            .keys()
            .copied()
            .filter(|&depth| self.manifest.whole_layer(depth).is_some())
            .collect()
    }

    /// Visits every state of one of the [kept layers](Run::kept_layers), in no particular order.
    pub fn read_layer(
        &self,
        depth: impl Into<Depth>,
        mut visit: impl FnMut(Position),
    ) -> Result<()> {
        self.with_layer(depth.into(), |selector| {
            for pack in selector.layer.packs() {
                selector.store.scan(pack, |entry, bytes| {
                    selector.engine.visit(entry, bytes, &mut visit)
                })?;
            }
            Ok(())
        })
    }

    /// Visits a uniform sample of `count` different states of one of the
    /// [kept layers](Run::kept_layers), until `visit` breaks. If the layer has no more states than
    /// that, it visits them all.
    ///
    /// It reads only the parts of the layer that hold those states, and its memory does not grow
    /// with `count`. The states come in the layer's own order, and not shuffled.
    ///
    /// The same `seed` gives the same sample of any run that numbers its states in the same way.
    /// That depends on the engine, the symmetry and the order of the cells, but not on the threads,
    /// the memory, the number of processes or the stops.
    ///
    /// ```
    /// # use puzgraph_engine::{Run, Search, puzzle::Puzzle};
    /// # use std::ops::ControlFlow;
    /// # let dir = tempfile::tempdir()?;
    /// Search::new(&Puzzle::tray(3, 3)?).dir(dir.path()).max_depth(20).run()?;
    /// let mut sample = Vec::new();
    /// Run::open(dir.path())?.sample_layer(20, 100, 7, |position| {
    ///     sample.push(position);
    ///     ControlFlow::Continue(())
    /// })?;
    /// assert_eq!(sample.len(), 100);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn sample_layer(
        &self,
        depth: impl Into<Depth>,
        count: u64,
        seed: u64,
        mut visit: impl FnMut(Position) -> ControlFlow<()>,
    ) -> Result<()> {
        self.with_layer(depth.into(), |selector| {
            let numbers = Choice::new(selector.layer.tally().states, count, seed);
            selector.select(numbers, &mut visit)
        })
    }

    /// Like [`Run::read_layer`], but it stops as soon as `visit` breaks.
    pub fn stream_layer(
        &self,
        depth: impl Into<Depth>,
        visit: impl FnMut(Position) -> ControlFlow<()>,
    ) -> Result<()> {
        self.sample_layer(depth, u64::MAX, 0, visit)
    }

    /// Lets `read` read the layer at `depth`.
    fn with_layer(&self, depth: Depth, read: impl FnOnce(Selector) -> Result<()>) -> Result<()> {
        let layer = self.layer(depth)?;
        let engine = self.manifest.engine(self.options.kernel, &self.dir)?;
        // Each pack is read once, so a cache of their indexes would only take memory.
        let store = self.store_within(Limits {
            index_bytes: 0,
            ..self.options.resources(engine.memory_need())?.limits
        })?;
        let outcome = read(Selector {
            engine: &*engine,
            store: &store,
            layer,
        });
        if outcome.is_err() {
            // A live writer may have deleted the layer since the run was opened. That is no damage,
            // so the error should then say that the layer is not kept.
            let latest = Self::open_with(&self.dir, self.options.clone())?;
            latest.layer(depth)?;
        }
        outcome
    }

    /// The layer at `depth`. It is an error if that is not whole on disk.
    pub(crate) fn layer(&self, depth: Depth) -> Result<&Layer> {
        if let Some(failure) = self.failed_check()
            && depth > failure.trusted_through
        {
            return Err(failure.to_error());
        }
        let Some(layer) = self.manifest.whole_layer(depth) else {
            let cause =
                format!("layer {depth} is not on disk; search to that depth, or keep more layers");
            return Err(Error::refused(&self.dir, cause));
        };
        Ok(layer)
    }

    /// Deletes the run, with the folders that it owns in data directories. It is for a run that
    /// this process has made for its own use.
    pub(crate) fn delete(self) -> Result<()> {
        // Only the manifest knows the folders, so the run's own directory goes last.
        for dir in self.own_folders()?.iter().chain([&self.dir]) {
            match std::fs::remove_dir_all(dir) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                removed => removed.during("remove", dir)?,
            }
        }
        Ok(())
    }

    /// The folders in data directories that may be deleted with the run. Those that may belong to
    /// another copy of it are left out.
    pub(crate) fn own_folders(&self) -> Result<Vec<PathBuf>> {
        let Self {
            dir,
            options,
            manifest,
            ..
        } = self;
        let pack_dirs = PackDirs::of(options, dir, manifest)?;
        let ownership = Ownership::of(&*options.storage, dir, manifest, &pack_dirs)?;
        let folders = ownership.own_folders().into_iter();
        Ok(folders.map(|folder| folder.dir).collect())
    }

    /// A store for reading the run's packs. It leaves `memory_per_thread` bytes for each thread.
    pub(crate) fn store(&self, memory_per_thread: u64) -> Result<Store> {
        self.store_within(self.options.resources(memory_per_thread)?.limits)
    }

    fn store_within(&self, limits: Limits) -> Result<Store> {
        let disks = PackDirs::of(&self.options, &self.dir, &self.manifest)?.disks;
        Ok(Store::new(self.manifest.identity, disks, limits))
    }
}
