//! Finds the directories that hold a run's packs, and chooses those that take new ones.
//!
//! The manifest does not say which directory has which pack. Packs are found by their names, so a
//! user may move them between the directories of a stopped run.

use super::data_dir::{DataDir, folder, names_in, rank_dirs};
use super::manifest::Manifest;
use super::options::Options;
use crate::error::Result;
use crate::store::{Disk, Pack, Storage};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A directory of packs, as the processes of a cluster describe it to each other.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Folder {
    pub dir: OsString,
    /// The MPI rank of the one process that opens its files, and sends their bytes to the others.
    /// If there is none, all processes open the files themselves.
    pub owner: Option<usize>,
    /// Whether the processes that open its files also put new packs there.
    pub writable: bool,
}

/// The directories that hold a run's packs, or will.
#[derive(Default)]
pub(crate) struct PackDirs {
    /// The run's own directory, and then its folders in data directories.
    pub disks: Vec<Disk>,
    /// Those data directories, for the manifest to remember.
    pub data_dirs: Vec<DataDir>,
    /// In a cluster, a description of each of `disks` for the other processes.
    pub folders: Vec<Folder>,
    /// The folders that the run was copied from, and that have packs which its own copies lack.
    pub borrowed_from: Vec<PathBuf>,
    /// What the user should know about the directories.
    pub warnings: Vec<String>,
}

impl PackDirs {
    /// Does what [`PackDirs::find`] does, on all the machines that take part in this call.
    pub fn of(options: &Options, dir: &Path, manifest: &Manifest) -> Result<Self> {
        match &options.peers {
            Some(peers) => peers.find_pack_dirs(options, dir, manifest),
            None => Self::find(&options.storage, dir, &options.data_dirs, manifest),
        }
    }

    /// Looks for the packs of `manifest`, and sets [`Pack::disk`] for each one that it finds.
    ///
    /// New packs will go to the `given` data directories. If there are none, they go to those that
    /// the manifest remembers, and if there are none of those either, to the run's directory `dir`.
    ///
    /// When directories are given, a remembered one is used only for packs that are nowhere else.
    /// A folder that is found here may belong to another copy of the run, which is for
    /// [`Ownership`](super::ownership::Ownership) to find out.
    pub fn find(
        storage: &Arc<dyn Storage>,
        dir: &Path,
        given: &[PathBuf],
        manifest: &Manifest,
    ) -> Result<Self> {
        let mut locator = Locator::new(storage, dir, manifest);
        locator.visit_run_dir()?;
        for data_dir in given {
            locator.visit_given(data_dir, true)?;
        }
        for data_dir in given {
            // What a cluster has left there is read, but not added to.
            for rank_dir in rank_dirs(&**storage, data_dir)? {
                locator.visit_given(&rank_dir, false)?;
            }
        }
        let missing = locator.visit_remembered(given.is_empty())?;

        // Each moved directory may be one of the missing ones in its new place. If more are missing
        // than that explains, and packs are missing too, a directory is to blame. Otherwise a
        // missing pack is reported later, by its own name.
        if !locator.unlocated.is_empty()
            && let Some(unexplained) = missing.get(locator.moved_dirs)
        {
            return Err(unexplained.lost());
        }

        let mut pack_dirs = locator.pack_dirs;
        if given.is_empty() {
            for data_dir in missing {
                let path = data_dir.absolute().display();
                let warning = format!("the data directory {path} is missing; it held no packs");
                pack_dirs.warnings.push(warning);
            }
        }
        let has_writable_folder = pack_dirs.disks[1..].iter().any(|disk| disk.writable);
        pack_dirs.disks[0].writable = !has_writable_folder;
        Ok(pack_dirs)
    }

    /// Whether this process, or another of its cluster, puts new packs on the disk of this number.
    pub fn takes_new_packs(&self, disk: usize) -> bool {
        match self.folders.get(disk) {
            Some(folder) => folder.writable,
            None => self.disks[disk].writable,
        }
    }

    /// The folders that take the new packs of the process which opens the files of this disk.
    pub fn writable_beside(&self, disk: usize) -> Vec<&Disk> {
        let rank_of = |disk| self.folders.get(disk).map(|folder: &Folder| folder.owner);
        (1..self.disks.len())
            .filter(|&other| self.takes_new_packs(other) && rank_of(other) == rank_of(disk))
            .map(|other| &self.disks[other])
            .collect()
    }
}

/// The state of [`PackDirs::find`] as it goes from one directory to the next.
struct Locator<'a> {
    storage: &'a Arc<dyn Storage>,
    run_dir: &'a Path,
    manifest: &'a Manifest,
    /// The packs that have yet to be found, by their names.
    unlocated: HashMap<String, &'a Pack>,
    /// The number of given directories that have a folder of this run, although the manifest does
    /// not remember them at that path.
    moved_dirs: usize,
    pack_dirs: PackDirs,
}

impl<'a> Locator<'a> {
    fn new(storage: &'a Arc<dyn Storage>, run_dir: &'a Path, manifest: &'a Manifest) -> Self {
        Self {
            storage,
            run_dir,
            manifest,
            unlocated: manifest
                .packs()
                .map(|pack| (pack.name(), &**pack))
                .collect(),
            moved_dirs: 0,
            pack_dirs: PackDirs::default(),
        }
    }

    fn visit_run_dir(&mut self) -> Result<()> {
        let names = names_in(&**self.storage, self.run_dir)?.unwrap_or_default();
        self.add_disk(self.run_dir.into(), &names, true);
        Ok(())
    }

    /// Visits a data directory that this call was given.
    fn visit_given(&mut self, data_dir: &Path, writable: bool) -> Result<()> {
        let path = folder(data_dir, self.manifest);
        let record = DataDir::new(self.run_dir, data_dir);
        let names = names_in(&**self.storage, &path)?;
        let is_remembered = self.manifest.data_dirs.iter().any(|old| old.is_at(&record));
        if names.is_some() && !is_remembered {
            self.moved_dirs += 1;
        }
        self.add_folder(path, record, &names.unwrap_or_default(), writable);
        Ok(())
    }

    /// Visits both places where each remembered data directory may be. Returns the directories that
    /// are in neither.
    fn visit_remembered(&mut self, writable: bool) -> Result<Vec<&'a DataDir>> {
        let mut missing = Vec::new();
        let mut fallbacks = Vec::new();
        for remembered in &self.manifest.data_dirs {
            let [moved, unmoved] = remembered.paths(self.run_dir);
            if self.visit_if_present(&moved, writable)? {
                fallbacks.push(unmoved);
            } else if !self.visit_if_present(&unmoved, writable)? {
                missing.push(remembered);
            }
        }
        // If both places have the folder, the second serves only for packs that are nowhere else.
        for data_dir in fallbacks {
            let unlocated_before = self.unlocated.len();
            self.visit_if_present(&data_dir, false)?;
            if self.unlocated.len() < unlocated_before {
                self.pack_dirs
                    .borrowed_from
                    .push(folder(&data_dir, self.manifest));
            }
        }
        Ok(missing)
    }

    /// Visits a data directory if it has the run's folder, and returns whether it does.
    fn visit_if_present(&mut self, data_dir: &Path, writable: bool) -> Result<bool> {
        let path = folder(data_dir, self.manifest);
        let Some(names) = names_in(&**self.storage, &path)? else {
            return Ok(false);
        };
        self.add_folder(path, DataDir::new(self.run_dir, data_dir), &names, writable);
        Ok(true)
    }

    /// Adds the run's folder in a data directory, if that is of use and has not been added before.
    fn add_folder(&mut self, path: PathBuf, data_dir: DataDir, names: &[String], writable: bool) {
        let is_useful = writable || names.iter().any(|name| self.unlocated.contains_key(name));
        if is_useful && !self.pack_dirs.data_dirs.contains(&data_dir) {
            self.add_disk(path, names, writable);
            self.pack_dirs.data_dirs.push(data_dir);
        }
    }

    /// Adds a directory with the files `names`, and assigns to it the packs that it is the first to
    /// have.
    fn add_disk(&mut self, dir: PathBuf, names: &[String], writable: bool) {
        let disk = self.pack_dirs.disks.len();
        for name in names {
            if let Some(pack) = self.unlocated.remove(name) {
                pack.disk.get_or_init(|| disk);
            }
        }
        self.pack_dirs.disks.push(Disk {
            storage: self.storage.clone(),
            dir,
            writable,
        });
    }
}
