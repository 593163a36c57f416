//! What rank 0 and the others say to each other about the work. Paths travel as `OsString`, which need not be UTF-8.

use super::rpc::Post;
use crate::Depth;
use crate::error::{Error, Stop};
use crate::machine;
use crate::run::{Folder, Manifest};
use crate::store::{Layer, Store};
use crate::sweep::Piece;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// From rank 0 to the others.
#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    /// Answered by an [`Introduction`].
    Introduce,
    /// Get ready to work on a run. Answered by the memory for each thread, or a [`Fault`].
    Open(Box<Opening>),
    /// Answered at once. The rank then sends [`Report`]s, of which [`Report::Done`] is the last.
    Sweep(Briefing),
    /// Let go of the run.
    Close,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Introduction {
    pub version: String,
    pub host: String,
    /// Those that this rank was given, absolute.
    pub data_dirs: Vec<OsString>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Opening {
    pub manifest: Manifest,
    /// The disks of rank 0's store, in order, so that a disk has one number on all ranks.
    pub folders: Vec<Folder>,
    /// Rank 0's claim, which only a rank that shares its directory can see.
    pub claim: OsString,
}

/// A [`Step`](crate::sweep::Step), less what each rank has of its own.
#[derive(Serialize, Deserialize)]
pub(super) struct Briefing {
    pub depth: Depth,
    pub previous: Layer,
    pub current: Layer,
    /// The disk of each pack of `previous`, then of `current`.
    pub disks: Vec<usize>,
    /// How many tasks there are for all ranks together.
    pub tasks: usize,
}

/// From the others to rank 0, during a sweep.
#[derive(Serialize, Deserialize)]
pub(super) enum Report {
    /// Answered by a task and its number, if any is left.
    Hungry,
    /// A piece whose pack is durable, name and all, and that pack's disk; or just a sign of life. Answered by whether
    /// to go on.
    Progress(Option<(Piece, Option<usize>)>, Usage),
    /// The rank reads and writes no more packs in this sweep.
    Done(Result<(), Fault>, Usage),
}

/// What a rank has used since it last said.
#[derive(Serialize, Deserialize)]
pub(super) struct Usage {
    read: u64,
    fetched: u64,
    cpu: Duration,
}

impl Usage {
    /// Empties a rank's meters. `clock` is its processor time when that was last done.
    pub fn take(post: &Post, store: &Store, clock: &mut Duration) -> Self {
        let before = std::mem::replace(clock, machine::cpu_time());
        let (read, fetched) = (
            store.traffic.read.swap(0, Relaxed),
            post.fetched.swap(0, Relaxed),
        );
        Self {
            read,
            fetched,
            cpu: clock.saturating_sub(before),
        }
    }

    pub fn charge(self, store: &Store) {
        store.traffic.read.fetch_add(self.read, Relaxed);
        store.traffic.sent.fetch_add(self.fetched, Relaxed);
        store
            .traffic
            .lent_micros
            .fetch_add(self.cpu.as_micros() as u64, Relaxed);
    }
}

/// An [`Error`] on its way to rank 0, which reports it. It keeps its kind, and gains the name of its rank.
#[derive(Serialize, Deserialize)]
pub(super) enum Fault {
    Cancelled,
    DiskFull(OsString),
    Unsupported(String),
    Refused(OsString, String),
    InUse(OsString, String),
    Damaged(OsString, String),
    Other(String),
}

impl Fault {
    pub fn new(rank: usize, error: Error) -> Self {
        let node = format!("rank {rank} on {}", machine::host_name());
        match error {
            Error::Stopped(Stop::Cancelled) => Self::Cancelled,
            Error::Stopped(Stop::DiskFull(path)) => Self::DiskFull(path.into()),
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

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Cancelled => Self::Stopped(Stop::Cancelled),
            Fault::DiskFull(path) => Self::Stopped(Stop::DiskFull(path.into())),
            Fault::Unsupported(cause) => Self::Unsupported(cause),
            Fault::Refused(path, cause) => Self::refused(path, cause),
            Fault::InUse(path, holder) => Self::InUse {
                path: path.into(),
                holder,
            },
            Fault::Damaged(path, cause) => Self::damaged(path, cause),
            Fault::Other(cause) => Self::Cluster(cause),
        }
    }
}
