//! What rank 0 and its followers say to each other about the work.
//!
//! Rank 0 sends each [`Command`] to all followers. While a follower works on a sweep, it sends
//! [`Report`]s to rank 0. Paths are sent as `OsString`, because they need not be UTF-8.

use super::rpc::Rpc;
use crate::Depth;
use crate::error::{Error, Stop};
use crate::guard::Mending;
use crate::machine;
use crate::run::{Folder, Manifest, Options};
use crate::store::{Layer, Store};
use crate::sweep::Piece;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// A request from rank 0 to a follower.
#[derive(Serialize, Deserialize)]
pub(super) enum Command {
    /// Asks the follower for its [`RankInfo`].
    Describe,
    /// Has the follower get ready to work on a run. The reply is the memory that it has for each
    /// thread, or a [`RemoteError`].
    Open(Box<RunSpec>),
    /// Starts a sweep. The follower replies at once and then sends [`Report`]s, of which
    /// [`Report::Done`] is the last.
    Sweep(SweepSpec),
    /// Has the follower close the run and release its locks.
    Close,
}

/// What rank 0 must know of each rank before it opens a run.
#[derive(Serialize, Deserialize)]
pub(super) struct RankInfo {
    /// The version of this crate that the rank runs.
    pub version: String,
    pub host: String,
    /// The data directories that the rank was given, as absolute paths.
    pub data_dirs: Vec<OsString>,
}

impl RankInfo {
    pub fn of_this_rank(options: &Options) -> Self {
        let data_dirs = options.data_dirs.iter().map(|dir| super::absolute(dir));
        Self {
            version: env!("CARGO_PKG_VERSION").into(),
            host: machine::host_name(),
            data_dirs: data_dirs.collect(),
        }
    }
}

/// What a follower needs in order to open a run.
#[derive(Serialize, Deserialize)]
pub(super) struct RunSpec {
    pub manifest: Manifest,
    /// The disks of rank 0's store, in order, so that a disk has the same number on all ranks. The
    /// first is the run's directory.
    pub folders: Vec<Folder>,
    /// The path of rank 0's claim file. A follower that can see it shares rank 0's directory.
    pub claim: OsString,
}

/// What a follower needs in order to join a sweep. It is a [`Step`](crate::sweep::Step) without the
/// store and the budget, since each rank has its own.
#[derive(Serialize, Deserialize)]
pub(super) struct SweepSpec {
    pub depth: Depth,
    pub previous: Layer,
    pub current: Layer,
    /// The number of the disk that holds each pack of `previous`, and then each pack of `current`.
    pub disks: Vec<usize>,
    /// The number of tasks for all ranks together.
    pub tasks: usize,
}

/// A request from a follower to rank 0, during a sweep.
#[derive(Serialize, Deserialize)]
pub(super) enum Report {
    /// Asks for more work. The reply is the number of a task and the task, or `None` if there is no
    /// more for this follower.
    RequestTask,
    /// Hands in a finished piece, if there is one. The reply says whether the follower is to go on.
    Progress(Option<StoredPiece>, Usage),
    /// Says that the follower will read and write no more packs in this sweep.
    Done(Result<(), RemoteError>, Usage),
}

/// A piece and, if it has a pack, the number of the disk that holds the pack. The pack's bytes and
/// its name have both been synced, so rank 0 may commit it.
pub(super) type StoredPiece = (Piece, Option<usize>);

/// What a follower has used since its last report.
#[derive(Serialize, Deserialize)]
pub(super) struct Usage {
    /// The bytes of packs that it read.
    read: u64,
    /// The bytes of packs that other ranks sent to it.
    fetched: u64,
    cpu: Duration,
    /// The faults that it has mended.
    mendings: Vec<Mending>,
}

impl Usage {
    /// Reads this rank's counters and resets them. `reported_cpu` is the processor time that has
    /// been reported so far, and is brought up to date.
    pub fn take(rpc: &Rpc, store: &Store, reported_cpu: &mut Duration) -> Self {
        let total_cpu = machine::cpu_time();
        let cpu = total_cpu.saturating_sub(*reported_cpu);
        *reported_cpu = total_cpu;
        let mut mendings = store.take_mendings();
        mendings.extend(rpc.take_mendings());
        for mending in &mut mendings {
            mending.what = format!("{}: {}", node_name(rpc.rank()), mending.what);
        }
        Self {
            read: store.traffic.read.swap(0, Relaxed),
            fetched: rpc.take_fetched_bytes(),
            cpu,
            mendings,
        }
    }

    /// Adds this to the totals that rank 0 keeps for the whole cluster.
    pub fn add_to(self, store: &Store) {
        let traffic = &store.traffic;
        let cpu_micros = self.cpu.as_micros() as u64;
        traffic.read.fetch_add(self.read, Relaxed);
        traffic.sent.fetch_add(self.fetched, Relaxed);
        traffic.follower_cpu_micros.fetch_add(cpu_micros, Relaxed);
        store.add_mendings(self.mendings);
    }
}

/// This process in words, given its rank.
fn node_name(rank: usize) -> String {
    format!("rank {rank} on {}", machine::host_name())
}

/// A follower's [`Error`] in a form that can be sent to rank 0, which reports it. The variants are
/// those of [`Error`] and [`Stop`], with a path first and then the text.
#[derive(Serialize, Deserialize)]
pub(super) enum RemoteError {
    Cancelled,
    DiskFull(OsString),
    MemoryFault(String),
    Unsupported(String),
    Refused(OsString, String),
    InUse(OsString, String),
    Damaged(OsString, String),
    Other(String),
}

impl RemoteError {
    /// Keeps the kind of `error`, and adds the rank and its host to the text.
    pub fn new(rank: usize, error: Error) -> Self {
        let node = node_name(rank);
        match error {
            Error::Stopped(Stop::Cancelled) => Self::Cancelled,
            Error::Stopped(Stop::DiskFull(path)) => Self::DiskFull(path.into()),
            Error::Stopped(Stop::MemoryFault(what)) => {
                Self::MemoryFault(format!("{what} of {node}"))
            }
            Error::Unsupported(cause) => Self::Unsupported(format!("{node}: {cause}")),
            Error::Refused { path, cause } => {
                Self::Refused(path.into(), format!("{node}: {cause}"))
            }
            Error::InUse { path, holder } => {
                Self::InUse(path.into(), format!("{holder}, says {node}"))
            }
            Error::Damaged { path, cause } => {
                Self::Damaged(path.into(), format!("{cause}, says {node}"))
            }
            other => Self::Other(format!("{node}: {other}")),
        }
    }
}

impl From<RemoteError> for Error {
    fn from(error: RemoteError) -> Self {
        match error {
            RemoteError::Cancelled => Self::Stopped(Stop::Cancelled),
            RemoteError::DiskFull(path) => Self::Stopped(Stop::DiskFull(path.into())),
            RemoteError::MemoryFault(what) => Self::Stopped(Stop::MemoryFault(what)),
            RemoteError::Unsupported(cause) => Self::Unsupported(cause),
            RemoteError::Refused(path, cause) => Self::refused(path, cause),
            RemoteError::InUse(path, holder) => Self::InUse {
                path: path.into(),
                holder,
            },
            RemoteError::Damaged(path, cause) => Self::damaged(path, cause),
            RemoteError::Other(cause) => Self::Cluster(cause),
        }
    }
}
