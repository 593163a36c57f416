//! Keeps room on the disk for a commit, and frees the room that unfinished work has taken.
//!
//! The store stops writing packs while the disk still has room for a commit. But it goes by the
//! free space that the file system reports, which leaves out most kinds of quota. Under those, the
//! first sign of a full disk is a write that fails.

use super::claim::Lock;
use super::directory::LockedRun;
use super::manifest::{COPIES, Manifest};
use super::options::Options;
use super::ownership::Ownership;
use super::pack_dirs::PackDirs;
use crate::error::{During, Error, Result};
use crate::store::{Caching, Disk, Pack, Sink, TEMP_PREFIX};
use std::collections::HashSet;
use std::io;
use std::path::Path;

/// A temporary file in the run's directory that takes up room, so that a commit which finds the
/// disk full can have that room.
pub(super) struct Reserve {
    run_dir: Disk,
    /// The room to keep beyond what the next commit is expected to need.
    margin: u64,
    file: Option<Box<dyn Sink>>,
    bytes: u64,
}

impl Reserve {
    /// A reserve that holds no room yet.
    pub fn new(run_dir: Disk, margin: u64) -> Self {
        Self {
            run_dir,
            margin,
            file: None,
            bytes: 0,
        }
    }

    /// Takes room for a commit that needs `bytes`, or as much of that as there is.
    pub fn fill(&mut self, bytes: u64) {
        if self.is_too_small_for(bytes) {
            // A search can do without a reserve. If the disk is full or failing, its next write
            // will say so.
            let _ = self.grow_to(self.size_for(bytes));
        }
    }

    /// Whether [`Reserve::fill`] would have to take more room.
    pub fn is_too_small_for(&self, bytes: u64) -> bool {
        self.size_for(bytes) > self.bytes
    }

    fn size_for(&self, bytes: u64) -> u64 {
        // Rounding up saves most commits from growing the file.
        (bytes + self.margin).next_multiple_of(self.margin)
    }

    fn grow_to(&mut self, wanted: u64) -> io::Result<()> {
        let Disk { storage, dir, .. } = &self.run_dir;
        // The claim and the commits need room as well.
        let half_of_room = storage.free_space(dir)?.saturating_add(self.bytes) / 2;
        let missing = wanted.min(half_of_room).saturating_sub(self.bytes);
        // A file system that compresses would store zeros in no room at all.
        let mut filler = vec![0; missing as usize];
        fastrand::Rng::new().fill(&mut filler);

        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(storage.create_temp(dir, Caching::Cached)?),
        };
        let mut rest = &filler[..];
        while !rest.is_empty() {
            let written = file.write(rest)?;
            if written == 0 {
                break;
            }
            self.bytes += written as u64;
            rest = &rest[written..];
        }
        // A network file system counts the bytes only when they reach its server.
        file.sync()
    }

    /// Frees the room.
    pub fn release(&mut self) {
        self.file = None;
        self.bytes = 0;
    }
}

/// Deletes temporary files from `disk`, and the packs that are not `listed`.
pub(super) fn delete_unlisted(disk: &Disk, listed: &HashSet<String>) -> Result<()> {
    for name in disk.storage.list(&disk.dir).during("list", &disk.dir)? {
        let is_unlisted_pack = Pack::is_name(&name) && !listed.contains(&name);
        if is_unlisted_pack || name.starts_with(TEMP_PREFIX) {
            let path = disk.dir.join(name);
            disk.storage.discard(&path).during("delete", &path)?;
        }
    }
    Ok(())
}

/// Deletes what unfinished work has left of the run in `dir`, on a disk that is too full for the
/// claim and the commit which would otherwise come first.
pub(crate) fn free_leftovers(options: &Options, dir: &Path) -> Result<()> {
    let storage = &*options.storage;
    let Some(locked) = LockedRun::open(options, dir)? else {
        return Ok(());
    };
    let pack_dirs = PackDirs::of(options, dir, &locked.manifest)?;
    let ownership = Ownership::of(storage, dir, &locked.manifest, &pack_dirs)?;

    // After this sync a crash cannot bring back a manifest other than the two copies that are
    // there. They differ if a commit was cut off between them, and then the packs of both must
    // stay.
    storage.sync_dir(dir).during("sync", dir)?;
    let mut listed = HashSet::new();
    for name in COPIES {
        match Manifest::read_copy(storage, &dir.join(name)) {
            Ok(copy) => listed.extend(copy.packs().map(|pack| pack.name())),
            Err(Error::Damaged { .. }) => {}
            Err(error) => return Err(error),
        }
    }

    delete_unlisted(&pack_dirs.disks[0], &listed)?;
    for folder in ownership.own_folders() {
        if super::names_in(&*folder.storage, &folder.dir)?.is_some() {
            let _lock = Lock::take(&*folder.storage, &folder.dir)?;
            delete_unlisted(&folder, &listed)?;
        }
    }
    Ok(())
}
