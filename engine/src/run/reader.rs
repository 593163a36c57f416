//! Looking at a run without changing it.

use super::checks::Expectations;
use super::data_dir::PackDirs;
use super::events::Progress;
use super::manifest::Manifest;
use super::options::Options;
use super::{claim, directory};
use crate::error::{Error, Result};
use crate::puzzle::Position;
use crate::store::{Layer, Store};
use crate::{Depth, State, Summary};
use std::path::{Path, PathBuf};

/// A run as of one commit. Opening it is safe beside a live writer, and never shows a half-built layer.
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
        // In this order a writer that ends meanwhile leaves its last commit to be read.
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
        match (self.manifest.complete, &self.writer) {
            (true, _) => State::Finished,
            (false, Some(_)) => State::Running,
            (false, None) => State::Stopped,
        }
    }

    /// Who was writing the run when it was opened, in words.
    pub fn writer(&self) -> Option<&str> {
        self.writer.as_deref()
    }

    /// The finished layers. Their counts are compared afresh with all that is known, which may fail.
    pub fn summary(&self) -> Result<Summary> {
        self.manifest.summary(&self.expectations, None)
    }

    /// How far the last call had come.
    pub fn progress(&self) -> Progress {
        self.manifest.progress(&self.expectations)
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
        let depth = depth.into();
        let layer = self.layer(depth)?;
        let engine = self.manifest.engine(self.options.kernel, &self.dir)?;
        let store = self.store(engine.memory_per_thread())?;
        let mut packs = layer.packs().iter();
        let read = packs.try_for_each(|pack| {
            store.scan(pack, |entry, bytes| engine.visit(entry, bytes, &mut visit))
        });
        // A live writer may have let the layer go meanwhile, which is no damage.
        read.or_else(|error| {
            Self::open_with(&self.dir, self.options.clone())?
                .layer(depth)
                .and(Err(error))
        })
    }

    pub(crate) fn layer(&self, depth: Depth) -> Result<&Layer> {
        let cause =
            || format!("layer {depth} is not on disk; search to that depth, or keep more layers");
        self.manifest
            .whole_layer(depth)
            .ok_or_else(|| Error::refused(&self.dir, cause()))
    }

    /// A store for reading the run's packs, with threads that each need `per_thread` bytes.
    pub(crate) fn store(&self, per_thread: u64) -> Result<Store> {
        let places = PackDirs::of(&self.options, &self.dir, &self.manifest)?;
        Ok(Store::new(
            self.manifest.identity,
            places.disks,
            self.options.resources(per_thread)?.limits,
        ))
    }
}
