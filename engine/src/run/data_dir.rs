//! Where a run's packs are. The manifest does not say which directory has which pack: they are found by name.

use super::manifest::Manifest;
use super::options::Options;
use crate::error::{Advice, During, Error, Result};
use crate::machine;
use crate::store::{Disk, Storage};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::ffi::OsString;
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
    /// For the directory of one rank of a cluster, the machine that had it last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
}

impl DataDir {
    pub fn new(run_dir: &Path, data_dir: &Path) -> Self {
        let (from, to) = (resolve(run_dir), resolve(data_dir));
        let shared = from
            .components()
            .zip(to.components())
            .take_while(|(a, b)| a == b)
            .count();
        let up = from.components().skip(shared).map(|_| Component::ParentDir);
        let relative: PathBuf = up.chain(to.components().skip(shared)).collect();
        let host = rank_of(&to).map(|_| machine::host_name());
        Self {
            relative: relative.to_string_lossy().into(),
            absolute: to.to_string_lossy().into(),
            host,
        }
    }

    /// Where it may be, the likelier place first.
    pub fn paths(&self, run_dir: &Path) -> [PathBuf; 2] {
        // Another node may have the directory without having the run's, so the path must not lead through that.
        let mut moved = resolve(run_dir);
        for part in Path::new(&self.relative).components() {
            if part == Component::ParentDir {
                _ = moved.pop()
            } else {
                moved.push(part)
            }
        }
        [moved, self.absolute.clone().into()]
    }

    pub fn is_at(&self, other: &Self) -> bool {
        self.absolute == other.absolute
    }

    /// The rank whose directory it is, if any.
    pub fn rank(&self) -> Option<usize> {
        rank_of(self.absolute.as_ref())
    }

    /// The error for when it cannot be found.
    pub fn lost(&self) -> Error {
        let cause = match self.rank().zip(self.host.as_ref()) {
            Some((rank, host)) => format!(
                "the directory of rank {rank} on {host} and its packs are missing; include that node (under its \
                 launcher, as a rank of the cluster), or {}",
                Advice::GiveMovedDataDir
            ),
            None => format!(
                "the directory and its packs are missing; mount it, or {}",
                Advice::GiveMovedDataDir
            ),
        };
        Error::damaged(&self.absolute, cause)
    }
}

/// The part of a data directory that one rank of a cluster has to itself, as a data directory of its own.
pub(crate) fn rank_dir(data_dir: &Path, rank: usize) -> PathBuf {
    data_dir.join(format!("rank-{rank}"))
}

fn rank_of(dir: &Path) -> Option<usize> {
    dir.file_name()?
        .to_str()?
        .strip_prefix("rank-")?
        .parse()
        .ok()
}

/// Each [`rank_dir`] that a data directory has.
pub(crate) fn rank_dirs(storage: &dyn Storage, data_dir: &Path) -> Result<Vec<PathBuf>> {
    let dirs = names_in(storage, data_dir)?
        .into_iter()
        .flatten()
        .map(|name| data_dir.join(name));
    Ok(dirs.filter(|dir| rank_of(dir).is_some()).collect())
}

/// The names in a directory, if there is one.
pub(crate) fn names_in(storage: &dyn Storage, dir: &Path) -> Result<Option<Vec<String>>> {
    match storage.list(dir) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        names => names.map(Some).during("list", dir),
    }
}

/// A path from the root, without links as far as it exists.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    path.canonicalize()
        .or_else(|_| std::path::absolute(path))
        .unwrap_or(path.into())
}

/// The run's own folder in a data directory, which may hold anything else besides.
pub(crate) fn folder(data_dir: &Path, manifest: &Manifest) -> PathBuf {
    data_dir.join(format!("{FOLDER_PREFIX}{}", manifest.identity.run))
}

/// A directory of packs.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Folder {
    pub dir: OsString,
    /// The one rank that touches it, and serves it to the others. Without one, all ranks share it.
    pub keeper: Option<usize>,
    /// Whether those who touch it put new packs there.
    pub writable: bool,
}

/// The directories that hold a run's packs, or will.
#[derive(Default)]
pub(crate) struct PackDirs {
    /// The run's directory comes first.
    pub disks: Vec<Disk>,
    /// The data directories among them, to be remembered.
    pub data_dirs: Vec<DataDir>,
    /// In a cluster, who has each of the disks.
    pub folders: Vec<Folder>,
    pub warnings: Vec<String>,
}

impl PackDirs {
    /// [`PackDirs::find`], on all the machines that take part in this call.
    pub fn of(options: &Options, dir: &Path, manifest: &Manifest) -> Result<Self> {
        match &options.peers {
            Some(peers) => peers.find_pack_dirs(options, dir, manifest),
            None => Self::find(&options.storage, dir, &options.data_dirs, manifest),
        }
    }

    /// Tells each pack of `manifest` that can be found where it is.
    ///
    /// New packs go to the `given` data directories; without any to the remembered ones; without those to `dir`. Beside
    /// given ones, a remembered directory is used only for packs that are nowhere else: so a copy of a run, given its
    /// own copies of the data directories, leaves the original's alone.
    pub fn find(
        storage: &Arc<dyn Storage>,
        dir: &Path,
        given: &[PathBuf],
        manifest: &Manifest,
    ) -> Result<Self> {
        let list = |dir: &Path| names_in(&**storage, dir);
        let mut places = Self::default();
        let mut lost: HashMap<_, _> = manifest.packs().map(|pack| (pack.name(), pack)).collect();
        let mut add =
            |path: PathBuf, data_dir: Option<DataDir>, names: Vec<String>, writable: bool| {
                if data_dir
                    .as_ref()
                    .is_some_and(|data_dir| places.data_dirs.contains(data_dir))
                {
                    return;
                }
                let here: Vec<_> = names.iter().filter_map(|name| lost.remove(name)).collect();
                if writable || !here.is_empty() {
                    here.iter()
                        .for_each(|pack| _ = pack.disk.set(places.disks.len()));
                    places.disks.push(Disk {
                        storage: storage.clone(),
                        dir: path,
                        writable,
                    });
                    places.data_dirs.extend(data_dir);
                }
            };
        add(dir.into(), None, list(dir)?.unwrap_or_default(), true);
        // The remembered directories that are gone, and how many given ones may be those in their new places.
        let (mut missing, mut moved) = (Vec::new(), 0);
        for given in given {
            // What a cluster left there is read, but not added to.
            for data_dir in [given.clone()]
                .into_iter()
                .chain(rank_dirs(&**storage, given)?)
            {
                let (path, new) = (folder(&data_dir, manifest), DataDir::new(dir, &data_dir));
                let names = list(&path)?;
                moved += usize::from(
                    names.is_some()
                        && manifest
                            .data_dirs
                            .iter()
                            .all(|old| old.absolute != new.absolute),
                );
                add(
                    path,
                    Some(new),
                    names.unwrap_or_default(),
                    data_dir == *given,
                );
            }
        }
        for old in &manifest.data_dirs {
            let mut found = false;
            for data_dir in old.paths(dir) {
                let path = folder(&data_dir, manifest);
                if let Some(names) = list(&path)? {
                    // The second place matters only if the first lacks some packs, and then only for those.
                    add(
                        path,
                        Some(DataDir::new(dir, &data_dir)),
                        names,
                        given.is_empty() && !found,
                    );
                    found = true;
                }
            }
            missing.extend((!found).then_some(old));
        }
        if let Some(missing) = missing.get(moved).filter(|_| !lost.is_empty()) {
            return Err(missing.lost());
        }
        let unused = |old: &&DataDir| {
            format!(
                "the data directory {} is missing; it held no packs",
                old.absolute
            )
        };
        places
            .warnings
            .extend(missing.iter().filter(|_| given.is_empty()).map(unused));
        places.disks[0].writable = !places.disks[1..].iter().any(|disk| disk.writable);
        Ok(places)
    }
}
