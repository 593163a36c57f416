//! One search on many machines.
//!
//! The processes of a cluster are numbered from 0, and as in MPI each is called a *rank*. Rank 0
//! runs an ordinary search: it holds the run's lock and manifest, plans the sweeps, commits, and
//! deletes old packs. The one difference is that it shares the tasks of each sweep with the other
//! ranks, its *followers*.
//!
//! The packs lie either in a directory that all ranks share, or in directories that each belong to
//! one rank. That rank is the directory's *owner*, and reads from it on behalf of the others.
//!
//! A good order in which to read the files is from the network upwards:
//!
//! - [`transport`] says what a network must do, and `world` does it with MPI.
//! - [`message`] and [`rpc`] build requests, replies and heartbeats on a transport.
//! - [`remote`] lets a rank read another's files, and [`discovery`] finds which rank has each pack.
//! - [`protocol`] lists what [`leader`] and [`follower`] say to each other about the work.
//! - [`scheduler`] decides which rank does each task.
//! - [`node_plan`] estimates the disk and traffic of each rank before a search starts.

mod discovery;
mod follower;
mod leader;
mod message;
mod node_plan;
mod protocol;
mod remote;
mod rpc;
mod scheduler;
pub(crate) mod transport;
#[cfg(feature = "mpi")]
mod world;

pub use node_plan::NodePlan;

pub(crate) use node_plan::Partition;

use crate::error::{Advice, Error, Result};
use crate::run::{Options, Peers, Subject};
use crate::store::{FileSystem, Storage};
use crate::threads::spawn;
use leader::Leader;
use rpc::Rpc;
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use transport::Transport;

const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);
/// The number of threads on each rank that read its files for other ranks.
const FILE_SERVER_THREADS: usize = 4;

/// This process's membership of a group of processes that an MPI launcher started together.
///
/// Rank 0 [leads](crate::Search::cluster) and the others [follow](crate::Search::follow), until
/// rank 0 drops its `Cluster`. All ranks are ended at once if another rank drops its `Cluster`
/// before that, or if any rank panics or is silent for 30 s.
///
/// ```no_run
/// use puzgraph_engine::{Cluster, Search, puzzle::Puzzle};
///
/// let cluster = Cluster::join(4)?;
/// let search = Search::new(&Puzzle::tray(4, 4)?).dir("/shared/fifteen");
/// if cluster.rank() == 0 {
///     println!("{:?}", search.cluster(&cluster).run()?.counts);
/// } else {
///     search.follow(&cluster)?;
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Cluster {
    rpc: Arc<Rpc>,
    ranks_on_host: usize,
}

impl Cluster {
    /// Starts MPI, which a process can do only once. This needs the crate's feature `mpi`.
    ///
    /// Rank 0 gets an error unless MPI started exactly `ranks` processes. The other ranks then find
    /// that there is no search to follow, and return.
    pub fn join(ranks: usize) -> Result<Self> {
        Self::with_transport(connect()?, ranks, Arc::new(FileSystem), HEARTBEAT_INTERVAL)
    }

    /// Joins a cluster over any transport, and serves the files of `storage` to the other ranks.
    pub(crate) fn with_transport(
        transport: Box<dyn Transport>,
        expected_ranks: usize,
        storage: Arc<dyn Storage>,
        heartbeat_interval: Duration,
    ) -> Result<Self> {
        let ranks_on_host = transport.ranks_on_host();
        let rpc = Arc::new(Rpc::new(transport));
        let dispatcher = rpc.clone();
        spawn("rpc", move || {
            dispatcher.abort_on_panic(|| dispatcher.run_dispatcher(heartbeat_interval));
        })?;
        // From here on an early return drops the cluster, which tells the other ranks.
        let cluster = Self { rpc, ranks_on_host };
        for _ in 0..FILE_SERVER_THREADS {
            let rpc = cluster.rpc.clone();
            let storage = storage.clone();
            spawn("server", move || {
                rpc.abort_on_panic(|| remote::serve_files(&rpc, &*storage));
            })?;
        }
        if cluster.rank() == 0 {
            check_rank_count(expected_ranks, cluster.rpc.ranks())?;
        }
        Ok(cluster)
    }

    /// This process's number, counted from 0.
    pub fn rank(&self) -> usize {
        self.rpc.rank()
    }

    /// The number of ranks that share this one's machine, itself included.
    pub(crate) fn ranks_on_host(&self) -> usize {
        self.ranks_on_host
    }

    /// The interface through which a run shares its work, or `None` if this is the only rank.
    pub(crate) fn peers(&self) -> Option<Arc<dyn Peers>> {
        if self.rpc.ranks() == 1 {
            return None;
        }
        Some(Arc::new(Leader::new(self.rpc.clone())))
    }

    /// Works for rank 0 until rank 0 leaves the cluster. If a `subject` is given, this rank refuses
    /// to work on a run of anything else.
    pub(crate) fn follow(&self, subject: Option<&Subject>, options: &Options) -> Result<()> {
        if self.rank() == 0 {
            return Err(Error::Unsupported(
                "rank 0 has nobody to follow; it must run the search".into(),
            ));
        }
        let options = Options {
            processes_on_host: self.ranks_on_host,
            ..options.clone()
        };
        follower::follow(subject, &options, &self.rpc)
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.rpc.leave();
    }
}

fn check_rank_count(expected: usize, found: usize) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    let hint = if found == 1 {
        "; another MPI's launcher starts each process alone"
    } else {
        ""
    };
    Err(Error::Unsupported(format!(
        "{expected} ranks were asked for, but MPI's world has {found}; {}{hint}",
        Advice::MatchRanks
    )))
}

#[cfg(feature = "mpi")]
fn connect() -> Result<Box<dyn Transport>> {
    Ok(Box::new(world::World::join()?))
}

#[cfg(not(feature = "mpi"))]
fn connect() -> Result<Box<dyn Transport>> {
    Err(Error::Unsupported(format!(
        "this build has no MPI; {}",
        Advice::BuildWithMpi
    )))
}

/// Makes a path absolute so that it can be sent to ranks that have other working directories.
fn absolute(path: &Path) -> OsString {
    match std::path::absolute(path) {
        Ok(absolute) => absolute.into(),
        Err(_) => path.into(),
    }
}
