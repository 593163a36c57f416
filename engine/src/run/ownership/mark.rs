//! The *mark*, which is a small file in each of a run's folders that says which copy of the run
//! owns the folder.
//!
//! A mark names the owner's directory and one of its commits. It is written only after that commit
//! is durable, so no crash can leave a mark that is ahead of its owner's manifest.

use crate::error::{During, Error, Result};
use crate::run::data_dir::{resolve, stored_path};
use crate::run::manifest::{Manifest, is_bad_sector};
use crate::store::{Caching, Digest, DirId, Disk, Storage, checksum};
use serde::{Deserialize, Serialize};
use std::cell::Cell;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// The name of a mark's file.
pub(crate) const MARK_NAME: &str = "owner";
/// A larger file cannot be a mark.
const MAX_MARK_BYTES: u64 = 1 << 16;
/// A commit renews at most this many marks, so that it stays quick on a large cluster. Folders
/// beyond that number take turns.
const MARKS_PER_COMMIT: usize = 8;

/// A commit, told apart from that of the same number in another copy of the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CommitId {
    /// A number that the call which made the commit has drawn at random.
    call: Digest,
    sequence: u64,
}

impl CommitId {
    /// Whether `manifest` is that of this commit, or descends from it.
    pub(super) fn is_in_history_of(self, manifest: &Manifest) -> bool {
        let mut last_commits = manifest.history.iter();
        last_commits.any(|last| last.call == self.call && last.sequence >= self.sequence)
    }
}

/// A directory, and where it was when it was looked at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Place {
    #[serde(with = "stored_path")]
    pub path: PathBuf,
    pub id: DirId,
}

impl Place {
    pub fn of(storage: &dyn Storage, dir: &Path) -> Result<Self> {
        Ok(Self {
            path: resolve(dir),
            id: storage.dir_id(dir).during("examine", dir)?,
        })
    }

    /// Like [`Place::of`], but it is no error if there is no such directory that we may see.
    pub fn if_present(storage: &dyn Storage, dir: &Path) -> Result<Option<Self>> {
        use ErrorKind::{NotADirectory, NotFound, PermissionDenied};
        match Self::of(storage, dir) {
            Err(Error::Io { cause, .. })
                if matches!(cause.kind(), NotFound | NotADirectory | PermissionDenied) =>
            {
                Ok(None)
            }
            place => place.map(Some),
        }
    }

    /// Whether this is the very directory that was at `earlier`, and not a copy of it.
    ///
    /// A restart or another machine may change the device's number, and a rename changes the path.
    /// If both differ, this may be a snapshot, whose directories keep their inodes.
    pub fn was(&self, earlier: &Self) -> bool {
        let is_as_old = match (self.id.born, earlier.id.born) {
            (Some(now), Some(then)) => now == then,
            _ => true,
        };
        let has_stayed = self.id.device == earlier.id.device || self.path == earlier.path;
        self.id.inode == earlier.id.inode && is_as_old && has_stayed
    }
}

/// The content of a mark.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Mark {
    /// The directory of the run that owns the folder.
    pub owner: Place,
    /// The folder itself. By this a mark shows whether it has been copied with its folder.
    pub folder: Place,
    /// A recent commit of the owner.
    pub commit: CommitId,
}

/// What a folder has in the place of its mark.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Marking {
    Missing,
    Damaged,
    Sound(Mark),
}

impl Marking {
    pub fn of(folder: &Disk) -> Result<Self> {
        let path = folder.dir.join(MARK_NAME);
        match folder.storage.read(&path, MAX_MARK_BYTES) {
            Ok(bytes) => Ok(Mark::parse(&bytes).map_or(Self::Damaged, Self::Sound)),
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(Self::Missing),
                ErrorKind::FileTooLarge => Ok(Self::Damaged),
                _ if is_bad_sector(&error) => Ok(Self::Damaged),
                _ => Err(Error::from_io(error, "read", &path)),
            },
        }
    }
}

impl Mark {
    /// A line of JSON, and then a line with its checksum.
    fn to_text(&self) -> String {
        let json = serde_json::to_string(self).expect("a mark is plain data");
        format!("{json}\n{}\n", Digest(checksum(json.as_bytes())))
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let (json, stated_digest) = str::from_utf8(bytes).ok()?.split_once('\n')?;
        if stated_digest.trim_end() != Digest(checksum(json.as_bytes())).to_string() {
            return None;
        }
        serde_json::from_str(json).ok()
    }
}

/// Keeps the marks of a claimed run up to date.
pub(crate) struct Marker {
    call: Digest,
    owner: Place,
    folders: Vec<MarkedFolder>,
}

struct MarkedFolder {
    disk: Disk,
    place: Place,
    /// Whether this call has written the folder's mark.
    is_marked: Cell<bool>,
}

impl Marker {
    /// Prepares to mark `folders`, which must exist, as those of the run in `owner`.
    pub(super) fn new(owner: Place, folders: &[Disk]) -> Result<Self> {
        let mut marked_folders = Vec::new();
        for disk in folders {
            marked_folders.push(MarkedFolder {
                disk: disk.clone(),
                place: Place::of(&*disk.storage, &disk.dir)?,
                is_marked: Cell::new(false),
            });
        }
        Ok(Self {
            call: Digest(fastrand::Rng::new().u64(..)),
            owner,
            folders: marked_folders,
        })
    }

    fn commit_id(&self, manifest: &Manifest) -> CommitId {
        CommitId {
            call: self.call,
            sequence: manifest.sequence,
        }
    }

    /// Adds the commit that is about to be made to the history in its own manifest.
    pub fn add_to_history(&self, manifest: &mut Manifest) {
        if !self.folders.is_empty() {
            let commit = self.commit_id(manifest);
            manifest.history.pop_if(|last| last.call == self.call);
            manifest.history.push(commit);
        }
    }

    /// Writes the commit of `manifest`, which must be durable, into the marks.
    pub fn mark_folders(&self, manifest: &Manifest) -> Result<()> {
        let turns = self.folders.len().div_ceil(MARKS_PER_COMMIT) as u64;
        for (index, folder) in self.folders.iter().enumerate() {
            let has_turn = index as u64 % turns == manifest.sequence % turns;
            if folder.is_marked.get() && !has_turn {
                continue;
            }
            match self.mark(folder, self.commit_id(manifest)) {
                // A full disk must not keep the run from going on with its other disks, or from
                // emptying this one. The folder stays as it was until a later commit finds room.
                Err(error) if error.is_disk_full() => {}
                marked => marked?,
            }
        }
        Ok(())
    }

    fn mark(&self, folder: &MarkedFolder, commit: CommitId) -> Result<()> {
        let Disk { storage, dir, .. } = &folder.disk;
        // Where there are no locks, two copies of a run may have found the folder free at the same
        // moment. The one whose mark was replaced leaves. A mark that cannot be read is replaced.
        if folder.is_marked.get()
            && let Ok(Marking::Sound(found)) = Marking::of(&folder.disk)
            && found.commit.call != self.call
        {
            return Err(Error::InUse {
                path: dir.clone(),
                holder: format!("the copy of this run in {}", found.owner.path.display()),
            });
        }
        let mark = Mark {
            owner: self.owner.clone(),
            folder: folder.place.clone(),
            commit,
        };
        storage
            .put(dir, MARK_NAME, mark.to_text().as_bytes(), Caching::Cached)
            .during("write in", dir)?;
        // If a power cut undoes a mere renewal, the mark still names the right owner.
        if !folder.is_marked.replace(true) {
            storage.sync_dir(dir).during("sync", dir)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn a_directory_is_known_after_a_rename_or_a_restart_but_not_in_a_copy() {
        let place = |path: &str, device, inode, born: Option<u64>| Place {
            path: path.into(),
            id: DirId {
                device,
                inode,
                born: born.map(Duration::from_secs),
            },
        };
        let earlier = place("/run", 1, 7, Some(100));
        for (case, now, is_same) in [
            ("renamed", place("/other", 1, 7, Some(100)), true),
            ("restarted", place("/run", 2, 7, Some(100)), true),
            ("seen over a network", place("/run", 2, 7, None), true),
            ("copied", place("/run", 1, 8, Some(100)), false),
            ("inode used again", place("/run", 1, 7, Some(200)), false),
            ("snapshot", place("/other", 2, 7, Some(100)), false),
        ] {
            assert_eq!(now.was(&earlier), is_same, "{case}");
        }
    }
}
