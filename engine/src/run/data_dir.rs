//! Where a run's packs are. The manifest does not say which directory has which pack: they are found by name.

use super::manifest::Manifest;
use crate::error::{During, Result};
use crate::store::{Disk, Storage};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// A data directory, remembered in two ways, since a run may be moved with it or without it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct DataDir {
    /// From the run's directory.
    relative: String,
    absolute: String,
}

impl DataDir {
    pub fn new(run_dir: &Path, data_dir: &Path) -> Self {
        let resolve = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or(path.into());
        let (from, to) = (resolve(run_dir), resolve(data_dir));
        let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
        let up = from.components().skip(shared).map(|_| Component::ParentDir);
        let relative: PathBuf = up.chain(to.components().skip(shared)).collect();
        Self { relative: relative.to_string_lossy().into(), absolute: to.to_string_lossy().into() }
    }
}

/// The run's own folder in a data directory, which may hold anything else besides.
pub(crate) fn folder(data_dir: &Path, manifest: &Manifest) -> PathBuf {
    data_dir.join(format!("puzgraph-{}", manifest.identity.run))
}

/// The directories that hold a run's packs, or will.
pub(crate) struct Places {
    /// The run's directory comes first.
    pub disks: Vec<Disk>,
    /// The data directories among them, to be remembered.
    pub data_dirs: Vec<DataDir>,
}

impl Places {
    /// Tells each pack of `manifest` that can be found where it is.
    ///
    /// New packs go to the `given` data directories; without any to the remembered ones; without those to `dir`. Beside
    /// given ones, a remembered directory is used only for packs that are nowhere else: so a copy of a run, given its
    /// own copies of the data directories, leaves the original's alone.
    pub fn find(storage: &Arc<dyn Storage>, dir: &Path, given: &[PathBuf], manifest: &Manifest) -> Result<Self> {
        let list = |dir: &Path| match storage.list(dir) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            names => names.map(Some).during("list", dir),
        };
        let mut places = Self { disks: Vec::new(), data_dirs: Vec::new() };
        let mut lost: HashMap<_, _> = manifest.packs().map(|pack| (pack.name(), pack)).collect();
        let mut add = |path: PathBuf, data_dir: Option<DataDir>, names: Vec<String>, writable: bool| {
            if data_dir.as_ref().is_some_and(|data_dir| places.data_dirs.contains(data_dir)) {
                return;
            }
            let here: Vec<_> = names.iter().filter_map(|name| lost.remove(name)).collect();
            if writable || !here.is_empty() {
                here.iter().for_each(|pack| _ = pack.disk.set(places.disks.len()));
                places.disks.push(Disk { storage: storage.clone(), dir: path, writable });
                places.data_dirs.extend(data_dir);
            }
        };
        add(dir.into(), None, list(dir)?.unwrap_or_default(), true);
        for data_dir in given {
            let path = folder(data_dir, manifest);
            let names = list(&path)?.unwrap_or_default();
            add(path, Some(DataDir::new(dir, data_dir)), names, true);
        }
        for DataDir { relative, absolute } in &manifest.data_dirs {
            for data_dir in [dir.join(relative), absolute.into()] {
                let path = folder(&data_dir, manifest);
                if let Some(names) = list(&path)? {
                    add(path, Some(DataDir::new(dir, &data_dir)), names, given.is_empty());
                    break;
                }
            }
        }
        places.disks[0].writable = !places.disks[1..].iter().any(|disk| disk.writable);
        Ok(places)
    }

    /// The remembered data directories that were not found, as they were last named.
    pub fn missing<'a>(&self, manifest: &'a Manifest) -> Vec<&'a str> {
        let found = |old: &DataDir| {
            self.data_dirs.iter().any(|new| new.relative == old.relative || new.absolute == old.absolute)
        };
        manifest.data_dirs.iter().filter(|old| !found(old)).map(|old| old.absolute.as_str()).collect()
    }
}
