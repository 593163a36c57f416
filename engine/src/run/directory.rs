//! Opens a run's directory for writing.
//!
//! That takes two steps, so that a request which is refused leaves the directory as it was. A
//! [`LockedRun`] has been locked and read, but not changed. Once the caller is sure that it wants
//! this run, it claims it and gets an [`OpenRun`].

use super::claim::{CLAIM_PREFIX, Claim, Lock};
use super::data_dir::{FOLDER_PREFIX, resolve};
use super::manifest::{MAIN_COPY, Manifest, SPARE_COPY};
use super::options::Options;
use super::ownership::Ownership;
use super::ownership::mark::Marker;
use super::pack_dirs::PackDirs;
use super::peers::OpenPeers;
use super::room::delete_unlisted;
use crate::error::{Advice, Error, Result};
use crate::store::{Caching, Digest, Disk, Limits, Pack, Storage, Store, TEMP_PREFIX};
use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// A run's directory that has been locked and read, but not yet changed.
pub(crate) struct LockedRun {
    lock: Lock,
    pub manifest: Manifest,
    /// What is wrong with one of the manifest's two copies, if anything.
    pub damage: Option<Error>,
}

impl LockedRun {
    /// Locks and reads the run in `dir`. Returns `None` if the directory is free for a new run.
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

    /// Makes and locks the directory of a new run. The manifest is written by the first commit.
    pub fn create(options: &Options, dir: &Path, manifest: Manifest) -> Result<Self> {
        let storage = &*options.storage;
        for data_dir in &options.data_dirs {
            make_writable(storage, data_dir)?;
        }
        create_dir(storage, dir)?;
        let lock = Lock::take(storage, dir)?;
        Ok(Self {
            lock,
            manifest,
            damage: None,
        })
    }

    /// Finds the run's packs and claims the run.
    ///
    /// With `require_packs`, it is an error if a pack is missing or has the wrong size. Only a
    /// repair does without that.
    pub fn claim(
        self,
        options: &Options,
        dir: &Path,
        limits: Limits,
        require_packs: bool,
    ) -> Result<(OpenRun, Manifest)> {
        let mut manifest = self.manifest;
        let storage = &*options.storage;
        let mut found = FoundPacks::of(options, dir, &manifest, limits, require_packs)?;

        make_writable(storage, dir)?;
        let claim = Claim::take(&options.storage, dir, self.lock)?;
        // On a file system without locks, another writer may have come and gone since we read the
        // manifest.
        if commits_on_disk(options, dir)? != manifest.sequence {
            return Err(Error::InUse {
                path: dir.into(),
                holder: "a process that began at the same moment".into(),
            });
        }

        let mut warnings = std::mem::take(&mut found.pack_dirs.warnings);
        if !found.ownership.owns_all() {
            warnings.extend(found.ownership.separate(&found.pack_dirs, &mut manifest)?);
            // A pack is assigned to a disk only once, so the second look needs new records of them.
            manifest = Manifest::from_bytes(&manifest.to_bytes(), dir)?;
            found = FoundPacks::of(options, dir, &manifest, limits, require_packs)?;
        }
        let FoundPacks {
            pack_dirs,
            ownership,
            store,
        } = found;

        let followers = match &options.peers {
            Some(peers) => Some(peers.open(&manifest, pack_dirs.folders, claim.path())?),
            None => None,
        };
        let folder_locks = lock_folders(storage, &store.disks()[1..])?;
        store.allow_rewrites();
        manifest.data_dirs = pack_dirs.data_dirs;
        let run = OpenRun {
            marker: ownership.into_marker()?,
            store,
            followers,
            warnings,
            claim,
            _folder_locks: folder_locks,
        };
        Ok((run, manifest))
    }
}

/// Where a run's packs are, and whose directories those are.
struct FoundPacks {
    pack_dirs: PackDirs,
    ownership: Ownership,
    store: Store,
}

impl FoundPacks {
    /// Looks for the packs of `manifest`, and fails if the run cannot be written with what is
    /// found. It changes nothing.
    fn of(
        options: &Options,
        dir: &Path,
        manifest: &Manifest,
        limits: Limits,
        require_packs: bool,
    ) -> Result<Self> {
        let pack_dirs = PackDirs::of(options, dir, manifest)?;
        let ownership = Ownership::of(&*options.storage, dir, manifest, &pack_dirs)?;
        ownership.refuse_foreign_folders(&pack_dirs)?;
        let store = Store::new(manifest.identity, pack_dirs.disks.clone(), limits);
        for pack in manifest.packs() {
            store.adopt(pack);
            if require_packs {
                store.check_present(pack)?;
            }
        }
        Ok(Self {
            pack_dirs,
            ownership,
            store,
        })
    }
}

/// The number of commits that the run in `dir` has had, which is zero if there is no run yet.
fn commits_on_disk(options: &Options, dir: &Path) -> Result<u64> {
    if !holds_run(&*options.storage, dir, &options.data_dirs)? {
        return Ok(0);
    }
    let (manifest, _) = Manifest::read(&*options.storage, dir)?;
    Ok(manifest.sequence)
}

/// Locks the run's folders in its data directories, after making those that will take new packs.
///
/// The claim on the run's directory is not enough for them, because a copy of that directory
/// remembers the same data directories.
fn lock_folders(storage: &dyn Storage, folders: &[Disk]) -> Result<Vec<Lock>> {
    let mut locks = Vec::new();
    for folder in folders {
        if folder.writable {
            make_writable(storage, &folder.dir)?;
        }
        locks.push(Lock::take(&*folder.storage, &folder.dir)?);
    }
    Ok(locks)
}

/// A run that this process has claimed, and may write.
pub(crate) struct OpenRun {
    pub store: Store,
    /// The other processes of a cluster, if there are any. Fields are dropped in order, so these
    /// close the run before the claim is given up.
    pub followers: Option<Box<dyn OpenPeers>>,
    /// What the user should know about the directories.
    pub warnings: Vec<String>,
    pub marker: Marker,
    pub claim: Claim,
    _folder_locks: Vec<Lock>,
}

impl OpenRun {
    /// Deletes what an interrupted call has left behind: temporary files, and packs that `manifest`
    /// does not list. The manifest must be durable, or a crash could bring back one that does.
    pub fn delete_leftovers(&self, manifest: &Manifest) -> Result<()> {
        let listed: HashSet<String> = manifest.packs().map(|pack| pack.name()).collect();
        for disk in self.store.disks() {
            delete_unlisted(disk, &listed)?;
        }
        Ok(())
    }
}

/// Whether `dir` holds a run, as opposed to being free for a new one.
///
/// A directory that has no run but has other files is neither, and is refused. It may however
/// contain any of `data_dirs`.
fn holds_run(storage: &dyn Storage, dir: &Path, data_dirs: &[PathBuf]) -> Result<bool> {
    let mut names = match storage.list(dir) {
        Ok(names) => names,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
        Err(error) => return Err(directory_error(error, "read", dir)),
    };
    names.sort_unstable();

    if names
        .iter()
        .any(|name| name == SPARE_COPY || Pack::is_name(name))
    {
        return Ok(true);
    }
    // Other programs have a manifest.json too. So without any other sign of a run, one that we
    // cannot parse is taken for somebody else's file, and not for a damaged run.
    if names.iter().any(|name| name == MAIN_COPY) {
        match Manifest::read_copy(storage, &dir.join(MAIN_COPY)) {
            Ok(_) => return Ok(true),
            Err(Error::Damaged { .. }) => {}
            Err(error) => return Err(error),
        }
    }

    for name in &names {
        let is_allowed = is_left_from_failed_start(name)
            || name == "lost+found"
            || contains_any(dir, name, data_dirs);
        if !is_allowed {
            let cause = format!("it holds {name} and no run; choose an empty or new directory");
            return Err(Error::refused(dir, cause));
        }
    }
    Ok(false)
}

/// Whether a writer that died before its first commit may have left a file of this name.
fn is_left_from_failed_start(name: &str) -> bool {
    let is_id_after = |prefix| name.strip_prefix(prefix).is_some_and(Digest::is_text);
    is_id_after(CLAIM_PREFIX) || is_id_after(FOLDER_PREFIX) || name.starts_with(TEMP_PREFIX)
}

/// Whether any of `paths` is the entry `name` of `dir`, or lies somewhere inside it.
fn contains_any(dir: &Path, name: &str, paths: &[PathBuf]) -> bool {
    // A listing replaces the bytes of a name that are not UTF-8, so the paths get the same
    // treatment.
    let as_listed = |path: PathBuf| PathBuf::from(&*path.to_string_lossy());
    let entry = as_listed(resolve(&resolve(dir).join(name)));
    paths
        .iter()
        .any(|path| as_listed(resolve(path)).starts_with(&entry))
}

/// Fails unless `dir` holds a run.
pub(crate) fn require_run(storage: &dyn Storage, dir: &Path) -> Result<()> {
    match holds_run(storage, dir, &[]) {
        Ok(true) => Ok(()),
        Ok(false) => Err(no_run(dir)),
        // Such a refusal advises choosing a new directory, which is no help to this caller.
        Err(Error::Refused { path, .. }) if path == dir => Err(no_run(dir)),
        Err(error) => Err(error),
    }
}

/// The error for a directory that should hold a run, and does not.
pub(crate) fn no_run(dir: &Path) -> Error {
    Error::refused(dir, format!("there is no run here; {}", Advice::GiveRunDir))
}

/// Makes a directory if it is missing, and checks that files can be created in it.
pub(crate) fn make_writable(storage: &dyn Storage, dir: &Path) -> Result<()> {
    create_dir(storage, dir)?;
    // The temporary file is removed again when it is dropped.
    match storage.create_temp(dir, Caching::Cached) {
        Ok(_) => Ok(()),
        // A run can go on beside a full directory if it has others.
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::StorageFull | ErrorKind::QuotaExceeded
            ) =>
        {
            Ok(())
        }
        Err(error) => Err(directory_error(error, "write in", dir)),
    }
}

fn create_dir(storage: &dyn Storage, dir: &Path) -> Result<()> {
    storage
        .create_dirs(dir)
        .map_err(|error| directory_error(error, "create", dir))
}

/// The error for a failed call on a directory. It tells a directory that the user should not have
/// chosen, which is refused, from a disk that is failing.
fn directory_error(error: io::Error, action: &'static str, dir: &Path) -> Error {
    match error.kind() {
        ErrorKind::InvalidFilename
        | ErrorKind::InvalidInput
        | ErrorKind::NotADirectory
        | ErrorKind::NotFound
        | ErrorKind::PermissionDenied
        | ErrorKind::ReadOnlyFilesystem => {
            let cause = format!("cannot {action} this directory ({error}); choose another");
            Error::refused(dir, cause)
        }
        _ => Error::from_io(error, action, dir),
    }
}
