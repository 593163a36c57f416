//! Where a run's packs are. The manifest does not say which directory has which pack: they are found by name.

use super::manifest::Manifest;
use crate::error::{During, Error, Result};
use crate::store::{Disk, Storage};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

pub(crate) const FOLDER_PREFIX: &str = "puzgraph-";

/// A data directory, remembered in two ways, since a run may be moved with it or without it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct DataDir {
    /// From the run's directory.
    relative: String,
    absolute: String,
}

impl DataDir {
    pub fn new(run_dir: &Path, data_dir: &Path) -> Self {
        let (from, to) = (resolve(run_dir), resolve(data_dir));
        let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
        let up = from.components().skip(shared).map(|_| Component::ParentDir);
        let relative: PathBuf = up.chain(to.components().skip(shared)).collect();
        Self { relative: relative.to_string_lossy().into(), absolute: to.to_string_lossy().into() }
    }
}

/// A path from the root, without links as far as it exists.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or(path.into())
}

/// The run's own folder in a data directory, which may hold anything else besides.
pub(crate) fn folder(data_dir: &Path, manifest: &Manifest) -> PathBuf {
    data_dir.join(format!("{FOLDER_PREFIX}{}", manifest.identity.run))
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
        // The remembered directories that are gone, and how many given ones may be those in their new places.
        let (mut missing, mut moved) = (Vec::new(), 0);
        for data_dir in given {
            let (path, new) = (folder(data_dir, manifest), DataDir::new(dir, data_dir));
            let names = list(&path)?;
            moved += usize::from(names.is_some() && manifest.data_dirs.iter().all(|old| old.absolute != new.absolute));
            add(path, Some(new), names.unwrap_or_default(), true);
        }
        for DataDir { relative, absolute } in &manifest.data_dirs {
            let mut found = false;
            for data_dir in [dir.join(relative), absolute.into()] {
                let path = folder(&data_dir, manifest);
                if let Some(names) = list(&path)? {
                    // The second place matters only if the first lacks some packs, and then only for those.
                    add(path, Some(DataDir::new(dir, &data_dir)), names, given.is_empty() && !found);
                    found = true;
                }
            }
            missing.extend((!found).then_some(absolute));
        }
        if let Some(missing) = missing.get(moved).filter(|_| !lost.is_empty()) {
            let cause = "the directory and its packs are missing; mount it, or give its new place with --data-dir";
            return Err(Error::damaged(missing, cause));
        }
        places.disks[0].writable = !places.disks[1..].iter().any(|disk| disk.writable);
        Ok(places)
    }
}
