//! One writer a run.
//!
//! A lock on the directory settles it between processes of one machine. Some file systems have no locks, or only ones
//! that other machines cannot see, so a writer also leaves a claim file, and renews it while it lives.

use crate::error::{During, Error, Result};
use crate::machine;
use crate::store::{Locking, Storage};
use crate::threads;
use crossbeam_channel::{RecvTimeoutError, Sender};
use serde::{Deserialize, Serialize};
use std::any::Any;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

pub(crate) const CLAIM_PREFIX: &str = "claim-";
const RENEWAL: Duration = Duration::from_secs(10);
/// A claim that has not been renewed for this many seconds is dead.
const EXPIRY_SECONDS: u64 = 60;
/// Whoever only looks at a run holds its lock for a moment, so a busy lock is tried a few times.
const LOCK_PAUSES: [u64; 4] = [2, 10, 40, 150];

/// The content of a claim file.
#[derive(Serialize, Deserialize)]
pub(crate) struct Holder {
    pub host: String,
    pub boot: String,
    pub pid: u32,
    pub renewed_unix: u64,
}

impl Holder {
    pub fn this_process() -> Self {
        let (host, boot) = (machine::host_name(), machine::boot_id());
        Self {
            host,
            boot,
            pid: std::process::id(),
            renewed_unix: machine::now_unix(),
        }
    }

    /// `locked`: whether we hold the directory's lock, which a live holder on this machine would hold instead.
    fn is_alive(&self, locked: bool) -> bool {
        let fresh = machine::now_unix().abs_diff(self.renewed_unix) < EXPIRY_SECONDS;
        if self.boot != machine::boot_id() {
            // The same host after a restart has none of its old processes.
            return fresh && self.host != machine::host_name();
        }
        let pid = i32::try_from(self.pid)
            .ok()
            .and_then(rustix::process::Pid::from_raw);
        !locked
            && fresh
            && pid.is_some_and(|pid| {
                rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH)
            })
    }

    fn write(&self, storage: &dyn Storage, dir: &Path, name: &str) -> io::Result<()> {
        // Closing the file shows it to other machines, and after a power cut it has no use: it needs no sync.
        let mut file = storage.create_temp(dir, crate::store::Caching::Cached)?;
        file.write_all(&serde_json::to_vec(self)?)?;
        file.rename(&dir.join(name))
    }
}

/// The claim files in a directory, other than `own`, with their holders where those can be read.
fn claims(storage: &dyn Storage, dir: &Path, own: &str) -> Result<Vec<(PathBuf, Option<Holder>)>> {
    let names = storage.list(dir).during("list", dir)?;
    let read = |name: String| {
        let path = dir.join(name);
        let holder = match storage.read(&path, 4096) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::FileTooLarge) => {
                None
            }
            bytes => serde_json::from_slice(&bytes.during("read", &path)?).ok(),
        };
        Ok((path, holder))
    };
    names
        .into_iter()
        .filter(|name| name.starts_with(CLAIM_PREFIX) && name != own)
        .map(read)
        .collect()
}

/// Who else is writing the run, given what came of trying its lock.
fn rival(
    storage: &dyn Storage,
    dir: &Path,
    locking: &Locking,
    own: &str,
) -> Result<Option<String>> {
    let mut holders = claims(storage, dir, own)?
        .into_iter()
        .filter_map(|(_, holder)| holder);
    let alive = holders.find(|holder| holder.is_alive(matches!(locking, Locking::Held(_))));
    let named = alive.map(
        |Holder {
             host, boot, pid, ..
         }| match boot == machine::boot_id() {
            true => format!("process {pid}"),
            false => format!(
                "process {pid} on {host}, whose claim lapses {EXPIRY_SECONDS} s after it dies"
            ),
        },
    );
    Ok(named.or_else(|| matches!(locking, Locking::Busy).then(|| "another process".into())))
}

/// Who is writing the run, if anyone. Changes nothing.
pub(crate) fn writer(storage: &dyn Storage, dir: &Path) -> Result<Option<String>> {
    if claims(storage, dir, "")?.is_empty() {
        return Ok(None);
    }
    // Only the kind of answer matters, so the lock is let go at once.
    let locking = match try_lock(storage, dir)? {
        Locking::Held(_) => Locking::Held(Box::new(())),
        other => other,
    };
    rival(storage, dir, &locking, "")
}

fn try_lock(storage: &dyn Storage, dir: &Path) -> Result<Locking> {
    let mut locking = storage.lock(dir).during("lock", dir)?;
    for pause in LOCK_PAUSES {
        if matches!(locking, Locking::Busy) {
            std::thread::sleep(Duration::from_millis(pause));
            locking = storage.lock(dir).during("lock", dir)?;
        }
    }
    Ok(locking)
}

/// A directory that no other writer had when we looked. Nothing in it has been changed.
pub(crate) struct Lock(Locking);

impl Lock {
    pub fn take(storage: &dyn Storage, dir: &Path) -> Result<Self> {
        let lock = Self(try_lock(storage, dir)?);
        lock.check_alone(storage, dir, "").map(|()| lock)
    }

    fn check_alone(&self, storage: &dyn Storage, dir: &Path, own: &str) -> Result<()> {
        rival(storage, dir, &self.0, own)?.map_or(Ok(()), |holder| {
            Err(Error::InUse {
                path: dir.into(),
                holder,
            })
        })
    }
}

/// The right to write a run, until dropped.
pub(crate) struct Claim {
    storage: Arc<dyn Storage>,
    path: PathBuf,
    /// Dropping the sender ends the thread.
    renewer: Option<(Sender<()>, JoinHandle<()>)>,
    _lock: Box<dyn Any + Send>,
}

impl Claim {
    /// Each contender writes its own file before it looks for others, so two can both give up, but never both win.
    pub fn stake(storage: &Arc<dyn Storage>, dir: &Path, lock: Lock) -> Result<Self> {
        let name = format!("{CLAIM_PREFIX}{:016x}", fastrand::Rng::new().u64(..));
        Holder::this_process()
            .write(&**storage, dir, &name)
            .during("write in", dir)?;
        let mut claim = Self {
            storage: storage.clone(),
            path: dir.join(&name),
            renewer: None,
            _lock: Box::new(()),
        };
        lock.check_alone(&**storage, dir, &name)?;
        claim._lock = Box::new(lock);
        for (dead, _) in claims(&**storage, dir, &name)? {
            storage.discard(&dead).during("delete", &dead)?;
        }
        let (storage, dir, (alive, gone)) = (
            storage.clone(),
            dir.to_owned(),
            crossbeam_channel::bounded(0),
        );
        let renew = move || {
            while gone.recv_timeout(RENEWAL) == Err(RecvTimeoutError::Timeout) {
                // A claim that was taken over must stay lost. One that cannot be renewed lapses; `check` covers both.
                if storage.read(&dir.join(&name), 4096).is_ok() {
                    let _ = Holder::this_process().write(&*storage, &dir, &name);
                }
            }
        };
        claim.renewer = Some((alive, threads::spawn("claim", renew)?));
        Ok(claim)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fails if another writer took this process for dead, and took over.
    pub fn check(&self) -> Result<()> {
        match self.storage.read(&self.path, 4096) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let path = self.path.parent().unwrap_or(&self.path).into();
                Err(Error::InUse {
                    path,
                    holder: "whoever removed this process's claim".into(),
                })
            }
            read => read.map(drop).during("read", &self.path),
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some((alive, thread)) = self.renewer.take() {
            drop(alive);
            let _ = thread.join();
        }
        // A claim that cannot be removed lapses like that of a killed writer.
        let _ = self.storage.remove(&self.path);
    }
}
