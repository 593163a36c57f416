//! Checks the place that a table is to be written to, and locks the directory for the work on it.

use super::checked_file::parent_dir;
use crate::error::{During, Error, Result};
use crate::store::{FileSystem, Locking, Storage};
use std::path::{Path, PathBuf};

/// The file that writing to `path` should replace. A symbolic link is followed, and anything but a
/// plain file is refused.
pub(super) fn resolve_destination(path: &Path) -> Result<PathBuf> {
    let not_a_file = || {
        Error::refused(
            path,
            "it is not a plain file; give the name of a file to write",
        )
    };
    if let Ok(existing) = path.metadata() {
        if !existing.is_file() {
            return Err(not_a_file());
        }
        if path.is_symlink() {
            return path.canonicalize().during("follow", path);
        }
        return Ok(path.into());
    }
    if !parent_dir(path).is_dir() {
        return Err(Error::refused(
            path,
            "its directory does not exist; make it first",
        ));
    }
    if !ends_in_file_name(path) {
        return Err(not_a_file());
    }
    Ok(path.into())
}

/// Whether the text of `path` ends in a name. [`Path::file_name`] alone would accept `folder/`.
fn ends_in_file_name(path: &Path) -> bool {
    let Some(name) = path.file_name() else {
        return false;
    };
    path.to_string_lossy().ends_with(&*name.to_string_lossy())
}

/// Makes the work directory of the table at `path`, and locks it until the result is dropped.
pub(super) fn create_and_lock(work_dir: &Path, path: &Path) -> Result<Locking> {
    let storage: &dyn Storage = &FileSystem;
    if let Err(error) = storage.create_dirs(work_dir) {
        let cause = format!("cannot write beside it ({error}); choose another");
        return Err(Error::refused(path, cause));
    }
    match storage.lock(work_dir).during("lock", work_dir)? {
        Locking::Busy => Err(Error::InUse {
            path: work_dir.into(),
            holder: "another process that builds this table".into(),
        }),
        lock => Ok(lock),
    }
}
