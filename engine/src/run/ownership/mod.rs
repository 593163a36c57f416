//! Keeps the copies of a run from harming each other.
//!
//! A copy of a run's directory remembers the same data directories as the original, and looks for
//! the same folder in each. A writer deletes packs from its folders, so it may use only those that
//! it *owns*.
//!
//! - `mark` is the file by which a folder names its owner.
//! - `judge` decides, from that and from what it finds on disk, how a run stands to one folder.
//! - This file acts on the answers. A run that would put new packs in another's folder is refused.
//!   From any other folder that it does not own, it takes duplicates of its packs, and then leaves
//!   the folder alone for good.

mod judge;
pub(crate) mod mark;

use super::data_dir::{folder, names_in};
use super::directory::make_writable;
use super::manifest::Manifest;
use super::pack_dirs::PackDirs;
use crate::error::{Advice, During, Error, Result};
use crate::store::{Digest, Disk, Storage, checksum};
use judge::{Judge, Standing};
use mark::{MARK_NAME, Marker, Marking, Place};
use std::path::{Path, PathBuf};

/// How a run stands to each of the directories in which its packs were found.
pub(crate) struct Ownership {
    run_dir: Place,
    /// One for each of [`PackDirs::disks`], of which the first is the run's own directory.
    disks: Vec<JudgedDisk>,
}

struct JudgedDisk {
    disk: Disk,
    marking: Marking,
    standing: Standing,
}

impl Ownership {
    /// Judges the directories of the run in `dir`. It changes nothing.
    pub fn of(
        storage: &dyn Storage,
        dir: &Path,
        manifest: &Manifest,
        pack_dirs: &PackDirs,
    ) -> Result<Self> {
        let judge = Judge {
            storage,
            run_dir: Place::of(storage, dir)?,
            manifest,
            pack_dirs,
        };
        let mut disks = vec![JudgedDisk {
            disk: pack_dirs.disks[0].clone(),
            marking: Marking::Missing,
            standing: Standing::Own,
        }];
        for (disk, data_dir) in pack_dirs.disks[1..].iter().zip(&pack_dirs.data_dirs) {
            let marking = Marking::of(disk)?;
            disks.push(JudgedDisk {
                disk: disk.clone(),
                standing: judge.standing(disk, data_dir, &marking)?,
                marking,
            });
        }
        Ok(Self {
            run_dir: judge.run_dir,
            disks,
        })
    }

    /// Fails if any process would put new packs in a folder that belongs to another copy.
    pub fn refuse_foreign_folders(&self, pack_dirs: &PackDirs) -> Result<()> {
        for (index, judged) in self.disks.iter().enumerate() {
            if let Standing::Foreign(whose) = &judged.standing
                && pack_dirs.takes_new_packs(index)
            {
                let dir = &judged.disk.dir;
                let obstacle = match judged.marking {
                    Marking::Sound(_) => dir.join(MARK_NAME),
                    _ => dir.clone(),
                };
                let cause = format!(
                    "it belongs to {whose}; go on with that copy, or {}. If that copy is gone for \
                     good, delete {}",
                    Advice::GiveOwnDataDir,
                    obstacle.display()
                );
                return Err(Error::refused(dir, cause));
            }
        }
        Ok(())
    }

    pub fn owns_all(&self) -> bool {
        let mut disks = self.disks.iter();
        disks.all(|judged| judged.standing == Standing::Own)
    }

    /// Whether some folder may or may not be another copy's. That casts doubt on the other folders
    /// too, since a copy that needs one of them is likely to need them all.
    fn is_in_doubt(&self) -> bool {
        let mut disks = self.disks.iter();
        disks.any(|judged| judged.standing == Standing::Unproven)
    }

    /// The folders from which the run may delete files.
    pub fn own_folders(&self) -> Vec<Disk> {
        if self.is_in_doubt() {
            return Vec::new();
        }
        self.disks[1..]
            .iter()
            .filter(|judged| judged.standing == Standing::Own)
            .map(|judged| judged.disk.clone())
            .collect()
    }

    /// Puts duplicates of the run's packs in folders that it owns, and changes `manifest` so that
    /// it will find them there. Returns what the user should know about that.
    ///
    /// Nothing is deleted, and until `manifest` is committed the run is as it was. So after a crash
    /// the next call comes here again, and adds the duplicates that are still missing.
    pub fn separate(&self, pack_dirs: &PackDirs, manifest: &mut Manifest) -> Result<Vec<String>> {
        let is_in_doubt = self.is_in_doubt();
        if is_in_doubt {
            manifest.folder_id = Some(self.new_folder_id(manifest));
        }
        manifest.has_folders_of_format_1 = false;
        manifest.data_dirs.clear();
        let mut warnings = Vec::new();
        for (index, data_dir) in (1..).zip(&pack_dirs.data_dirs) {
            let JudgedDisk { disk, standing, .. } = &self.disks[index];
            let old = disk.dir.display();
            if let Standing::Foreign(whose) = standing {
                duplicate_packs(manifest, index, disk, &pack_dirs.writable_beside(index))?;
                warnings.push(format!(
                    "{old} belongs to {whose}, so this run has taken copies of the packs that it \
                     needs from there"
                ));
                continue;
            }
            manifest.data_dirs.push(data_dir.clone());
            if is_in_doubt && names_in(&*disk.storage, &disk.dir)?.is_some() {
                duplicate_packs(manifest, index, disk, &[disk])?;
                warnings.push(format!(
                    "{old} may belong to another copy of this run, so this one goes on in a new \
                     folder beside it. Unless there is such a copy, delete the old folder to free \
                     its room"
                ));
            }
        }
        Ok(warnings)
    }

    /// The number for a run's new folders. It differs between copies, but not between the attempts
    /// of one copy.
    fn new_folder_id(&self, manifest: &Manifest) -> Digest {
        let Place { path, id } = &self.run_dir;
        let old_name = folder(Path::new(""), manifest);
        let seed = format!("{old_name:?} {path:?} {} {:?}", id.inode, id.born);
        Digest(checksum(seed.as_bytes()))
    }

    /// Makes the marker for a run that has locked its folders. It fails unless the run owns them
    /// all, and no other copy has marked any since they were judged.
    pub fn into_marker(self) -> Result<Marker> {
        let mut folders = Vec::new();
        for judged in self.disks.into_iter().skip(1) {
            if judged.standing != Standing::Own || Marking::of(&judged.disk)? != judged.marking {
                return Err(Error::InUse {
                    path: judged.disk.dir,
                    holder: "another copy of this run".into(),
                });
            }
            folders.push(judged.disk);
        }
        Marker::new(self.run_dir, &folders)
    }
}

/// Duplicates the packs that were found on `source`, which is the disk numbered `index`.
///
/// They go to the folders that `manifest` names in the data directories of `targets`, which must be
/// on the machine of `source`. Each goes where there is most room.
fn duplicate_packs(
    manifest: &Manifest,
    index: usize,
    source: &Disk,
    targets: &[&Disk],
) -> Result<()> {
    let storage = &*source.storage;
    let mut folders = Vec::new();
    let mut present = Vec::new();
    for target in targets {
        let dir = folder(target.dir.parent().unwrap_or(&target.dir), manifest);
        make_writable(storage, &dir)?;
        present.extend(storage.list(&dir).during("list", &dir)?);
        folders.push(dir);
    }
    present.sort_unstable();

    for pack in manifest.packs() {
        let name = pack.name();
        if pack.disk.get() != Some(&index) || present.binary_search(&name).is_ok() {
            continue;
        }
        // The free space of another machine is not known, and its folders then take turns.
        folders.rotate_left(1);
        let room = |dir: &&PathBuf| storage.free_space(dir).unwrap_or(0);
        let dir = folders
            .iter()
            .max_by_key(room)
            .expect("a process that reads a folder has one to write to");
        storage
            .duplicate(&source.dir.join(&name), &dir.join(&name))
            .during("copy a pack to", dir)?;
    }
    for dir in &folders {
        storage.sync_dir(dir).during("sync", dir)?;
    }
    Ok(())
}
