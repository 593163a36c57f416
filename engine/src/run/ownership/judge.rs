//! Decides whether a folder in a data directory belongs to a run, or to another copy of that run.
//!
//! That cannot always be known. A directory that was moved to another file system looks just like a
//! copy whose original is out of sight, so there is a third answer.

use super::mark::{Mark, Marking, Place};
use crate::error::Result;
use crate::run::data_dir::{DataDir, folder, follow, names_in, relative_path};
use crate::run::{Manifest, PackDirs};
use crate::store::{Disk, Pack, Storage};
use std::collections::HashSet;
use std::path::PathBuf;

/// How a run stands to a folder.
#[derive(Debug, PartialEq)]
pub(super) enum Standing {
    /// The folder is the run's own, or nobody's.
    Own,
    /// The folder may be the run's, or that of a copy which cannot be found.
    Unproven,
    /// The folder belongs to the copy that the text describes.
    Foreign(String),
}

/// What is known of the run whose folders are judged.
pub(super) struct Judge<'a> {
    /// The file system of the run's directory. A folder may be on that of another machine.
    pub storage: &'a dyn Storage,
    pub run_dir: Place,
    pub manifest: &'a Manifest,
    pub pack_dirs: &'a PackDirs,
}

impl Judge<'_> {
    /// Judges `disk`, which is the run's folder in `data_dir`.
    pub fn standing(&self, disk: &Disk, data_dir: &DataDir, marking: &Marking) -> Result<Standing> {
        match marking {
            Marking::Sound(mark) => self.by_mark(disk, data_dir, mark),
            Marking::Damaged => Ok(Standing::Unproven),
            Marking::Missing => self.by_packs(disk, data_dir),
        }
    }

    fn by_mark(&self, disk: &Disk, data_dir: &DataDir, mark: &Mark) -> Result<Standing> {
        let here = Place::of(&*disk.storage, &disk.dir)?;
        let is_same_run_dir = self.run_dir.was(&mark.owner);
        let is_same_folder = here.was(&mark.folder);
        let is_up_to_date = mark.commit.is_in_history_of(self.manifest);
        if is_same_run_dir && is_same_folder && is_up_to_date {
            return Ok(Standing::Own);
        }

        // The owner is where it would be if it had come along with the folder, or where it was.
        let to_owner = relative_path(&mark.folder.path, &mark.owner.path);
        let came_along = follow(&here.path, &to_owner);
        for dir in [&came_along, &mark.owner.path] {
            if let Some(other) = Place::if_present(self.storage, dir)?
                && other.id != self.run_dir.id
                && self.is_needed_by(&other, disk, &here, data_dir)?
            {
                let whose = format!("the copy of this run in {}", other.path.display());
                return Ok(Standing::Foreign(whose));
            }
        }
        if !is_up_to_date {
            return Ok(Standing::Foreign(format!(
                "a copy of this run that has done work which this one lacks, and was last in {}",
                mark.owner.path.display()
            )));
        }

        if is_same_folder {
            // The run's directory is a copy, and the one that it was copied from may still exist.
            return Ok(Standing::Unproven);
        }
        // The folder is a copy too. It is ours if we made the mark, if we were copied with it, or
        // if the owner still has the folder that it marked.
        let marked = Place::if_present(&*disk.storage, &mark.folder.path)?;
        let owner_has_its_own = marked.is_some_and(|folder| folder.was(&mark.folder));
        if is_same_run_dir || came_along == self.run_dir.path || owner_has_its_own {
            return Ok(Standing::Own);
        }
        Ok(Standing::Unproven)
    }

    /// Whether the directory `other` holds a copy of the run that relies on the folder `disk`,
    /// which is at `here` in `data_dir`.
    fn is_needed_by(
        &self,
        other: &Place,
        disk: &Disk,
        here: &Place,
        data_dir: &DataDir,
    ) -> Result<bool> {
        // A directory whose manifest cannot be read counts as an owner that is out of sight.
        let Ok((copy, _)) = Manifest::read(self.storage, &other.path) else {
            return Ok(false);
        };
        if copy.identity != self.manifest.identity || copy.folder_id != self.manifest.folder_id {
            return Ok(false);
        }
        for remembered in &copy.data_dirs {
            if remembered.rank() != data_dir.rank() {
                continue;
            }
            let folders = remembered.paths(&other.path).map(|dir| folder(&dir, &copy));
            // If the copy's folder is nowhere, it may have been moved to this one's place.
            let found = first_present(&*disk.storage, &folders)?;
            if found.is_none_or(|folder| folder.id == here.id) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Judges a folder that has no mark, because it is new or was written in format 1.
    fn by_packs(&self, disk: &Disk, data_dir: &DataDir) -> Result<Standing> {
        let mut packs = names_in(&*disk.storage, &disk.dir)?.unwrap_or_default();
        packs.retain(|name| Pack::is_name(name));
        let listed: HashSet<String> = self.manifest.packs().map(|pack| pack.name()).collect();
        let listed_here = packs.iter().filter(|name| listed.contains(*name)).count();

        let is_stranger = !packs.is_empty() && listed_here == 0 && !self.remembers(data_dir);
        if is_stranger || self.has_copy_elsewhere(data_dir)? {
            return Ok(Standing::Foreign("another copy of this run".into()));
        }
        if listed_here < packs.len() {
            // These were left by a call that was killed, or are the work of a copy that went on.
            return Ok(Standing::Unproven);
        }
        if self.manifest.has_folders_of_format_1 && !packs.is_empty() && self.remembers(data_dir) {
            // Nothing tells the original from a copy of its directory, and both need these packs.
            return Ok(Standing::Unproven);
        }
        Ok(Standing::Own)
    }

    /// Whether the manifest records `data_dir` at its present path.
    fn remembers(&self, data_dir: &DataDir) -> bool {
        let mut remembered = self.manifest.data_dirs.iter();
        remembered.any(|old| old.is_at(data_dir))
    }

    /// Whether the run only reads from `data_dir`, while it has a folder in a new place that may
    /// have been copied from there.
    fn has_copy_elsewhere(&self, data_dir: &DataDir) -> Result<bool> {
        if !self.remembers(data_dir) {
            return Ok(false);
        }
        let mut has_new_place = false;
        for (index, other) in (1..).zip(&self.pack_dirs.data_dirs) {
            let disk = &self.pack_dirs.disks[index];
            if other == data_dir && self.pack_dirs.takes_new_packs(index) {
                return Ok(false);
            }
            if !self.remembers(other) && names_in(&*disk.storage, &disk.dir)?.is_some() {
                has_new_place = true;
            }
        }
        Ok(has_new_place)
    }
}

fn first_present(storage: &dyn Storage, dirs: &[PathBuf]) -> Result<Option<Place>> {
    for dir in dirs {
        if let Some(place) = Place::if_present(storage, dir)? {
            return Ok(Some(place));
        }
    }
    Ok(None)
}
