//! Makes sure that only one process writes a run at a time.
//!
//! Between the processes of one machine, a lock on the run's directory settles that. But some file
//! systems have no locks, or only locks that other machines cannot see. So a writer also leaves a
//! *claim*: a small file that says who it is, and that it renews every few seconds while it lives.

use crate::error::{During, Error, Result};
use crate::machine;
use crate::store::{Caching, Locking, Storage};
use crate::threads;
use crossbeam_channel::{RecvTimeoutError, Sender};
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use serde::{Deserialize, Serialize};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

/// The name of a claim file is this and 16 random hexadecimal digits.
pub(crate) const CLAIM_PREFIX: &str = "claim-";
/// A larger file cannot be a claim.
const MAX_CLAIM_BYTES: u64 = 4096;
const RENEWAL_INTERVAL: Duration = Duration::from_secs(10);
/// The holder of a claim that has not been renewed for this many seconds is taken to be dead.
const EXPIRY_SECONDS: u64 = 60;
/// A process that only looks at a run holds its lock for a moment, so a busy lock is tried again
/// after each of these pauses.
const LOCK_RETRY_MILLIS: [u64; 4] = [2, 10, 40, 150];

/// The content of a claim file, which says who holds the claim.
#[derive(Serialize, Deserialize)]
pub(crate) struct Holder {
    pub host: String,
    /// See [`machine::boot_id`].
    pub boot: String,
    pub pid: u32,
    /// When the claim was last renewed, in seconds since 1970.
    pub renewed_unix: u64,
}

impl Holder {
    pub fn this_process() -> Self {
        Self {
            host: machine::host_name(),
            boot: machine::boot_id(),
            pid: std::process::id(),
            renewed_unix: machine::now_unix(),
        }
    }

    /// Whether the holder may still be running, given what came of our trying the directory's lock.
    fn is_alive(&self, lock: LockState) -> bool {
        if machine::now_unix().abs_diff(self.renewed_unix) >= EXPIRY_SECONDS {
            return false;
        }
        if self.boot != machine::boot_id() {
            // A process on another machine must be believed. But if the claim names this host, the
            // machine has been restarted since, and none of its old processes is left.
            return self.host != machine::host_name();
        }
        // A live holder on this machine would have kept us from getting the lock.
        lock != LockState::Acquired && process_exists(self.pid)
    }

    /// Names the holder for the user.
    fn describe(&self) -> String {
        let Self { host, pid, .. } = self;
        if self.boot == machine::boot_id() {
            format!("process {pid}")
        } else {
            format!("process {pid} on {host}, whose claim lapses {EXPIRY_SECONDS} s after it dies")
        }
    }

    /// Writes the claim file `name` in `dir`. It needs no sync, since closing the file shows it to
    /// other machines, and after a power cut it is of no use.
    fn write(&self, storage: &dyn Storage, dir: &Path, name: &str) -> io::Result<()> {
        let mut file = storage.create_temp(dir, Caching::Cached)?;
        file.write_all(&serde_json::to_vec(self)?)?;
        file.rename(&dir.join(name))
    }
}

fn process_exists(pid: u32) -> bool {
    let Some(pid) = i32::try_from(pid).ok().and_then(Pid::from_raw) else {
        return false;
    };
    // This sends no signal. Any other error means that the process is there, but is not ours.
    test_kill_process(pid) != Err(Errno::SRCH)
}

/// What came of trying a directory's lock. Unlike [`Locking`], this does not keep the lock held.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LockState {
    Acquired,
    Busy,
    Unsupported,
}

impl LockState {
    fn of(locking: &Locking) -> Self {
        match locking {
            Locking::Held(_) => Self::Acquired,
            Locking::Busy => Self::Busy,
            Locking::Unsupported => Self::Unsupported,
        }
    }
}

fn try_lock(storage: &dyn Storage, dir: &Path) -> Result<Locking> {
    let mut locking = storage.lock(dir).during("lock", dir)?;
    for millis in LOCK_RETRY_MILLIS {
        if !matches!(locking, Locking::Busy) {
            break;
        }
        std::thread::sleep(Duration::from_millis(millis));
        locking = storage.lock(dir).during("lock", dir)?;
    }
    Ok(locking)
}

struct ClaimFile {
    path: PathBuf,
    /// This is `None` if the file has just been removed, or holds something other than a claim.
    holder: Option<Holder>,
}

/// Reads the claim files in `dir`, except for the one named `own_claim`.
fn other_claims(
    storage: &dyn Storage,
    dir: &Path,
    own_claim: Option<&str>,
) -> Result<Vec<ClaimFile>> {
    let mut claims = Vec::new();
    for name in storage.list(dir).during("list", dir)? {
        if !name.starts_with(CLAIM_PREFIX) || own_claim == Some(&name) {
            continue;
        }
        let path = dir.join(name);
        let holder = match storage.read(&path, MAX_CLAIM_BYTES) {
            Ok(bytes) => serde_json::from_slice(&bytes).ok(),
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::FileTooLarge => None,
                _ => return Err(Error::from_io(error, "read", &path)),
            },
        };
        claims.push(ClaimFile { path, holder });
    }
    Ok(claims)
}

/// Describes the other process that is writing the run, if there is one.
fn other_writer(
    storage: &dyn Storage,
    dir: &Path,
    lock: LockState,
    own_claim: Option<&str>,
) -> Result<Option<String>> {
    for claim in other_claims(storage, dir, own_claim)? {
        if let Some(holder) = claim.holder
            && holder.is_alive(lock)
        {
            return Ok(Some(holder.describe()));
        }
    }
    if lock == LockState::Busy {
        return Ok(Some("another process".into()));
    }
    Ok(None)
}

/// Describes the process that is writing the run, if there is one. It changes nothing.
pub(crate) fn writer(storage: &dyn Storage, dir: &Path) -> Result<Option<String>> {
    if other_claims(storage, dir, None)?.is_empty() {
        return Ok(None);
    }
    // If we get the lock, it is released again at the end of this statement.
    let lock = LockState::of(&try_lock(storage, dir)?);
    other_writer(storage, dir, lock, None)
}

/// Shows that a directory had no other writer when we looked, and keeps it locked if the file
/// system can do that. Taking it changes nothing in the directory.
pub(crate) struct Lock(Locking);

impl Lock {
    pub fn take(storage: &dyn Storage, dir: &Path) -> Result<Self> {
        let lock = Self(try_lock(storage, dir)?);
        lock.require_no_other_writer(storage, dir, None)?;
        Ok(lock)
    }

    fn require_no_other_writer(
        &self,
        storage: &dyn Storage,
        dir: &Path,
        own_claim: Option<&str>,
    ) -> Result<()> {
        match other_writer(storage, dir, LockState::of(&self.0), own_claim)? {
            Some(holder) => Err(Error::InUse {
                path: dir.into(),
                holder,
            }),
            None => Ok(()),
        }
    }
}

/// The right to write a run. Dropping it removes the claim file, and then releases the lock.
pub(crate) struct Claim {
    storage: Arc<dyn Storage>,
    path: PathBuf,
    renewer: Option<Renewer>,
    lock: Lock,
}

impl Claim {
    /// Claims the run in `dir`, and removes the claims of dead writers.
    ///
    /// A process writes its own claim before it looks for others. If two start at the same moment,
    /// both may therefore give up, but they can never both succeed.
    pub fn take(storage: &Arc<dyn Storage>, dir: &Path, lock: Lock) -> Result<Self> {
        let name = format!("{CLAIM_PREFIX}{:016x}", fastrand::Rng::new().u64(..));
        Holder::this_process()
            .write(&**storage, dir, &name)
            .during("write in", dir)?;
        // From here on, a failure drops `claim`, which removes the file again.
        let mut claim = Self {
            storage: storage.clone(),
            path: dir.join(&name),
            renewer: None,
            lock,
        };
        claim
            .lock
            .require_no_other_writer(&**storage, dir, Some(&name))?;
        for dead in other_claims(&**storage, dir, Some(&name))? {
            storage.discard(&dead.path).during("delete", &dead.path)?;
        }
        claim.renewer = Some(Renewer::start(storage.clone(), dir.into(), name)?);
        Ok(claim)
    }

    /// The path of the claim file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fails if the claim file is gone. That happens when another writer has taken this process for
    /// dead, for instance because it was suspended, and has taken over the run.
    pub fn check(&self) -> Result<()> {
        match self.storage.read(&self.path, MAX_CLAIM_BYTES) {
            Ok(_) => Ok(()),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(Error::InUse {
                path: self.path.parent().unwrap_or(&self.path).into(),
                holder: "whoever removed this process's claim".into(),
            }),
            Err(error) => Err(Error::from_io(error, "read", &self.path)),
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some(renewer) = self.renewer.take() {
            renewer.stop();
        }
        // If the file cannot be removed, the claim expires like that of a writer that was killed.
        let _ = self.storage.remove(&self.path);
    }
}

/// The thread that renews a claim.
struct Renewer {
    /// Nothing is ever sent. Dropping this wakes the thread and ends it.
    keep_running: Sender<()>,
    thread: JoinHandle<()>,
}

impl Renewer {
    fn start(storage: Arc<dyn Storage>, dir: PathBuf, name: String) -> Result<Self> {
        let (keep_running, receiver) = crossbeam_channel::bounded(0);
        let thread = threads::spawn("claim", move || {
            while receiver.recv_timeout(RENEWAL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                // A claim that another writer has removed must not be brought back. A renewal that
                // fails is ignored: at worst the claim expires and is removed. Either way,
                // `Claim::check` notices before the next commit.
                if storage.read(&dir.join(&name), MAX_CLAIM_BYTES).is_ok() {
                    let _ = Holder::this_process().write(&*storage, &dir, &name);
                }
            }
        })?;
        Ok(Self {
            keep_running,
            thread,
        })
    }

    fn stop(self) {
        drop(self.keep_running);
        let _ = self.thread.join();
    }
}
