//! Data directories, which hold a run's packs outside the run's own directory.
//!
//! A data directory may hold anything else as well, so a run keeps its packs in a *folder* of its
//! own there. In a cluster, each process has a subdirectory that serves as its data directory:
//!
//! ```text
//! DATA_DIR/puzgraph-RUN/           the folder of a run with one process
//! DATA_DIR/rank-2/puzgraph-RUN/    the folder of the process with MPI rank 2
//! ```

use super::manifest::Manifest;
use crate::error::{Advice, Error, Result};
use crate::machine;
use crate::store::Storage;
use serde::{Deserialize, Serialize};
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

/// The name of a run's folder is this and the run's identity, or else its `folder_id`.
pub(crate) const FOLDER_PREFIX: &str = "puzgraph-";
/// The name of a process's subdirectory is this and its MPI rank.
const RANK_PREFIX: &str = "rank-";

/// A data directory, as the manifest remembers it. It has both a relative and an absolute path,
/// because a run may be moved together with its data directories or without them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct DataDir {
    /// The path from the run's directory.
    #[serde(with = "stored_path")]
    relative: PathBuf,
    #[serde(with = "stored_path")]
    absolute: PathBuf,
    /// For the directory of one process of a cluster, the machine that had it last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
}

impl DataDir {
    pub fn new(run_dir: &Path, data_dir: &Path) -> Self {
        let run_dir = resolve(run_dir);
        let data_dir = resolve(data_dir);
        Self {
            relative: relative_path(&run_dir, &data_dir),
            host: mpi_rank_of(&data_dir).map(|_| machine::host_name()),
            absolute: data_dir,
        }
    }

    /// The two places where the directory may be. The first, and likelier, is where it would be if
    /// it had moved with the run. The second is where it was.
    pub fn paths(&self, run_dir: &Path) -> [PathBuf; 2] {
        [
            follow(&resolve(run_dir), &self.relative),
            self.absolute.clone(),
        ]
    }

    /// The absolute path that the directory had when it was recorded.
    pub(super) fn absolute(&self) -> &Path {
        &self.absolute
    }

    /// Whether the two have the same absolute path.
    pub fn is_at(&self, other: &Self) -> bool {
        self.absolute == other.absolute
    }

    /// The MPI rank of the process that the directory belongs to, if it belongs to one.
    pub fn rank(&self) -> Option<usize> {
        mpi_rank_of(&self.absolute)
    }

    /// The error for when the directory cannot be found, and its packs are needed.
    pub fn lost(&self) -> Error {
        let advice = Advice::GiveMovedDataDir;
        let cause = match (self.rank(), &self.host) {
            (Some(rank), Some(host)) => format!(
                "the directory of rank {rank} on {host} and its packs are missing; {}, or {advice}",
                Advice::IncludeNode
            ),
            _ => format!("the directory and its packs are missing; mount it, or {advice}"),
        };
        Error::damaged(&self.absolute, cause)
    }
}

/// Stores a path as a string if it is UTF-8, and otherwise as the list of its bytes.
pub(super) mod stored_path {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use std::ffi::OsString;
    use std::os::unix::ffi::{OsStrExt, OsStringExt};
    use std::path::{Path, PathBuf};

    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Stored {
        Text(String),
        Bytes(Vec<u8>),
    }

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        match path.to_str() {
            Some(text) => text.serialize(serializer),
            None => path.as_os_str().as_bytes().serialize(serializer),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        Ok(match Stored::deserialize(deserializer)? {
            Stored::Text(text) => text.into(),
            Stored::Bytes(bytes) => OsString::from_vec(bytes).into(),
        })
    }
}

/// The run's own folder in a data directory.
pub(crate) fn folder(data_dir: &Path, manifest: &Manifest) -> PathBuf {
    let id = manifest.folder_id.unwrap_or(manifest.identity.run);
    data_dir.join(format!("{FOLDER_PREFIX}{id}"))
}

/// The subdirectory that the process with this MPI rank uses as its own data directory.
pub(crate) fn rank_dir(data_dir: &Path, rank: usize) -> PathBuf {
    data_dir.join(format!("{RANK_PREFIX}{rank}"))
}

/// Every [`rank_dir`] that exists in a data directory.
pub(crate) fn rank_dirs(storage: &dyn Storage, data_dir: &Path) -> Result<Vec<PathBuf>> {
    let names = names_in(storage, data_dir)?.unwrap_or_default();
    let paths = names.into_iter().map(|name| data_dir.join(name));
    Ok(paths.filter(|path| mpi_rank_of(path).is_some()).collect())
}

/// The MPI rank in the name of `dir`, if that is a [`rank_dir`].
fn mpi_rank_of(dir: &Path) -> Option<usize> {
    let name = dir.file_name()?.to_str()?;
    name.strip_prefix(RANK_PREFIX)?.parse().ok()
}

/// The names in `dir`, or `None` if there is no such directory.
pub(crate) fn names_in(storage: &dyn Storage, dir: &Path) -> Result<Option<Vec<String>>> {
    match storage.list(dir) {
        Ok(names) => Ok(Some(names)),
        Err(error) => match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(None),
            _ => Err(Error::from_io(error, "list", dir)),
        },
    }
}

/// Makes a path absolute. If the path exists, its symbolic links are followed too.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    path.canonicalize()
        .or_else(|_| std::path::absolute(path))
        .unwrap_or_else(|_| path.into())
}

/// The path that leads from one absolute path to another.
pub(super) fn relative_path(from: &Path, to: &Path) -> PathBuf {
    let pairs = from.components().zip(to.components());
    let common = pairs.take_while(|(a, b)| a == b).count();
    let mut path = PathBuf::new();
    for _ in from.components().skip(common) {
        path.push(Component::ParentDir);
    }
    path.extend(to.components().skip(common));
    path
}

/// The path at which `relative` ends if it starts from `start`.
///
/// Another machine may have that place without having `start`. A path that led through `start`
/// would fail there, so each `..` is applied here.
pub(super) fn follow(start: &Path, relative: &Path) -> PathBuf {
    let mut path = start.to_owned();
    for component in relative.components() {
        if component == Component::ParentDir {
            path.pop();
        } else {
            path.push(component);
        }
    }
    path
}
