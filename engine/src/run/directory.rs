//! Taking charge of a run's directory. Whatever is refused is refused before anything is changed.

use super::claim::{CLAIM_PREFIX, Claim, Lock};
use super::data_dir::{FOLDER_PREFIX, PackDirs, resolve};
use super::manifest::{COPIES, Manifest};
use super::options::Options;
use super::peers::OpenPeers;
use crate::error::{Advice, During, Error, Result};
use crate::store::{Caching, Limits, Pack, Storage, Store, TEMP_PREFIX};
use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Whether `dir` holds a run. If it holds anything else but `data_dirs`, that is an error.
pub(crate) fn holds_run(storage: &dyn Storage, dir: &Path, data_dirs: &[PathBuf]) -> Result<bool> {
    let mut names = match storage.list(dir) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
        names => usable(names, "read", dir)?,
    };
    names.sort_unstable();
    // Another program's manifest.json, alone or among its other files, is not a damaged run.
    let ours = |name: &String| name == COPIES[1] || Pack::is_name(name);
    let sound = || Manifest::read_copy(storage, &dir.join(COPIES[0]));
    if names.iter().any(ours) || names.iter().any(|name| name == COPIES[0]) && !is_damage(sound())?
    {
        return Ok(true);
    }
    let leads_to_data = |name: &str| {
        data_dirs
            .iter()
            .any(|data| resolve(data).starts_with(resolve(&dir.join(name))))
    };
    match names
        .iter()
        .find(|name| !is_litter(name) && *name != "lost+found" && !leads_to_data(name))
    {
        Some(name) => Err(Error::refused(
            dir,
            format_args!("it holds {name} and no run; choose an empty or new directory"),
        )),
        None => Ok(false),
    }
}

fn is_damage<T>(result: Result<T>) -> Result<bool> {
    match result {
        Err(Error::Damaged { .. }) => Ok(true),
        other => other.map(|_| false),
    }
}

/// The error for a directory that should hold a run, and does not.
pub(crate) fn require_run(storage: &dyn Storage, dir: &Path) -> Result<()> {
    match holds_run(storage, dir, &[]) {
        Ok(true) => Ok(()),
        Err(Error::Refused { path, .. }) if path == dir => Err(no_run(dir)),
        other => other.and(Err(no_run(dir))),
    }
}

pub(crate) fn no_run(dir: &Path) -> Error {
    Error::refused(
        dir,
        format_args!("there is no run here; {}", Advice::GiveRunDir),
    )
}

/// What a writer that died before its first commit may have left.
fn is_litter(name: &str) -> bool {
    let is_id = |id: &str| id.len() == 16 && u64::from_str_radix(id, 16).is_ok();
    [CLAIM_PREFIX, FOLDER_PREFIX]
        .into_iter()
        .any(|prefix| name.strip_prefix(prefix).is_some_and(is_id))
        || name.starts_with(TEMP_PREFIX)
}

/// Tells a directory that the user should not have chosen from a failing disk.
fn usable<T>(result: io::Result<T>, action: &'static str, dir: &Path) -> Result<T> {
    use ErrorKind::{
        InvalidFilename, InvalidInput, NotADirectory, NotFound, PermissionDenied,
        ReadOnlyFilesystem,
    };
    match result.as_ref().map_err(|error| (error.kind(), error)) {
        Err((
            InvalidFilename | InvalidInput | NotADirectory | NotFound | PermissionDenied
            | ReadOnlyFilesystem,
            error,
        )) => Err(Error::refused(
            dir,
            format_args!("cannot {action} this directory ({error}); choose another"),
        )),
        _ => result.during(action, dir),
    }
}

/// Makes a directory, if need be, and tries writing in it.
pub(crate) fn make_writable(storage: &dyn Storage, dir: &Path) -> Result<()> {
    usable(storage.create_dirs(dir), "create", dir)?;
    usable(
        storage.create_temp(dir, Caching::Cached).map(drop),
        "write in",
        dir,
    )
}

/// A run's directory that is locked and read, but not yet changed.
pub(crate) struct LockedRun {
    lock: Lock,
    pub manifest: Manifest,
    /// What is wrong with the manifest, if one of its copies is damaged.
    pub damage: Option<Error>,
}

impl LockedRun {
    pub fn open(options: &Options, dir: &Path) -> Result<Option<Self>> {
        let storage = &*options.storage;
        if !holds_run(storage, dir, &options.data_dirs)? {
            return Ok(None);
        }
        let lock = Lock::take(storage, dir)?;
        let (manifest, damage) = Manifest::read(storage, dir)?;
        Ok(Some(Self {
            lock,
            manifest,
            damage,
        }))
    }

    /// Makes the directory of a new run.
    pub fn create(options: &Options, dir: &Path, manifest: Manifest) -> Result<Self> {
        let storage = &*options.storage;
        options
            .data_dirs
            .iter()
            .try_for_each(|data_dir| make_writable(storage, data_dir))?;
        usable(storage.create_dirs(dir), "create", dir)?;
        let lock = Lock::take(storage, dir)?;
        Ok(Self {
            lock,
            manifest,
            damage: None,
        })
    }

    /// Claims the run and finds its packs. With `strict`, a pack that is missing or has the wrong size is an error.
    pub fn claim(
        self,
        options: &Options,
        dir: &Path,
        limits: Limits,
        strict: bool,
    ) -> Result<(OpenRun, Manifest)> {
        let Self {
            lock, mut manifest, ..
        } = self;
        let storage = &options.storage;
        let places = PackDirs::of(options, dir, &manifest)?;
        let store = Store::new(manifest.identity, places.disks, limits);
        for pack in manifest.packs() {
            store.adopt(pack);
            if strict {
                store.check_present(pack)?;
            }
        }
        make_writable(&**storage, dir)?;
        let claim = Claim::stake(storage, dir, lock)?;
        // Without locks, another writer may have come and gone since the directory was read.
        let latest = holds_run(&**storage, dir, &options.data_dirs)?
            .then(|| Manifest::read(&**storage, dir));
        if latest.transpose()?.map_or(0, |(latest, _)| latest.sequence) != manifest.sequence {
            return Err(Error::InUse {
                path: dir.into(),
                holder: "a process that began at the same moment".into(),
            });
        }
        let followers = match &options.peers {
            Some(peers) => Some(peers.open(&manifest, places.folders, claim.path())?),
            None => None,
        };
        let mut locks = Vec::new();
        for disk in &store.disks()[1..] {
            if disk.writable {
                make_writable(&**storage, &disk.dir)?;
            }
            // A copy of the run's directory remembers the same data directories.
            locks.push(Lock::take(&*disk.storage, &disk.dir)?);
        }
        manifest.data_dirs = places.data_dirs;
        Ok((
            OpenRun {
                store,
                followers,
                warnings: places.warnings,
                claim,
                _locks: locks,
            },
            manifest,
        ))
    }
}

/// A run's directories, claimed.
pub(crate) struct OpenRun {
    pub store: Store,
    /// The other ranks, if there are any. They let go of the run before the claim does.
    pub followers: Option<Box<dyn OpenPeers>>,
    /// What the user should know of the directories.
    pub warnings: Vec<String>,
    pub claim: Claim,
    _locks: Vec<Lock>,
}

impl OpenRun {
    /// Deletes the temporary files and the packs that `manifest`, which must be durable, does not list.
    pub fn tidy(&self, manifest: &Manifest) -> Result<()> {
        let listed: HashSet<String> = manifest.packs().map(|pack| pack.name()).collect();
        for disk in self.store.disks() {
            for name in disk.storage.list(&disk.dir).during("list", &disk.dir)? {
                if name.starts_with(TEMP_PREFIX) || Pack::is_name(&name) && !listed.contains(&name)
                {
                    let path = disk.dir.join(name);
                    disk.storage.discard(&path).during("delete", &path)?;
                }
            }
        }
        Ok(())
    }
}
