//! One search on many machines.
//!
//! Rank 0 is an ordinary search: it holds the run's lock and manifest, plans, commits and deletes. Only its sweeps
//! differ, whose tasks `leader` and `dealer` share with the other ranks; each is a `follower`, which runs the ordinary
//! pipeline. Packs lie in a directory that all share, or else `places` finds who has which, and `remote` reads them.
//! Beneath all that, `post` carries the `protocol` over a `transport`, which `world` makes of MPI. `network` says
//! beforehand what all this will cost.

mod dealer;
mod follower;
mod leader;
mod network;
mod places;
mod protocol;
mod remote;
mod rpc;
pub(crate) mod transport;
#[cfg(feature = "mpi")]
mod world;

pub use network::NodePlan;

pub(crate) use network::Partition;

use crate::error::{Advice, Error, Result};
use crate::run::{Options, Peers, Subject};
use crate::store::{FileSystem, Storage};
use crate::threads::spawn;
use rpc::Post;
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use transport::Transport;

/// The time between heartbeats.
const PULSE: Duration = Duration::from_secs(1);
/// The reads that a rank does for others at once.
const SERVERS: usize = 4;

/// This process's place among those that an MPI launcher started together.
///
/// Rank 0 [leads](crate::Search::cluster) and the others [follow](crate::Search::follow), until rank 0 drops its `Cluster`. If any
/// other rank drops its own before that, or one panics or falls silent for 30 s, all of them are ended at once.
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
    post: Arc<Post>,
}

impl Cluster {
    /// Starts MPI, which a process can do only once, and needs the crate's feature `mpi` for.
    ///
    /// Rank 0 refuses a world that has not `ranks` processes; the others then find that there is nothing to follow.
    pub fn join(ranks: usize) -> Result<Self> {
        Self::over(connect()?, ranks, Arc::new(FileSystem), PULSE)
    }

    /// `storage` is what the other ranks are served from.
    pub(crate) fn over(
        transport: Box<dyn Transport>,
        ranks: usize,
        storage: Arc<dyn Storage>,
        pulse: Duration,
    ) -> Result<Self> {
        let post = Arc::new(Post::new(transport));
        let sorter = post.clone();
        spawn("post", move || sorter.guard(|| sorter.sort(pulse)))?;
        let cluster = Self { post };
        for (post, storage) in std::iter::repeat_n((cluster.post.clone(), storage), SERVERS) {
            spawn("server", move || {
                post.guard(|| remote::serve(&post, &*storage))
            })?;
        }
        let found = cluster.post.ranks();
        if cluster.rank() == 0 && found != ranks {
            let hint = if found == 1 {
                "; another MPI's launcher starts each process alone"
            } else {
                ""
            };
            return Err(Error::Unsupported(format!(
                "{ranks} ranks were asked for, but MPI's world has {found}; {}{hint}",
                Advice::MatchRanks
            )));
        }
        Ok(cluster)
    }

    /// This process's number, from 0.
    pub fn rank(&self) -> usize {
        self.post.rank()
    }

    /// The way in which a run shares its work with the other ranks, if there are any.
    pub(crate) fn peers(&self) -> Option<Arc<dyn Peers>> {
        if self.post.ranks() == 1 {
            return None;
        }
        Some(Arc::new(leader::Leader(self.post.clone())))
    }

    /// Works for rank 0 until that leaves the cluster. With a `subject`, a run of anything else is refused.
    pub(crate) fn follow(&self, subject: Option<&Subject>, options: &Options) -> Result<()> {
        if self.rank() == 0 {
            return Err(Error::Unsupported(
                "rank 0 has nobody to follow; it must run the search".into(),
            ));
        }
        follower::follow(subject, options, &self.post)
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.post.leave();
    }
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

/// A path as other ranks, which may have other working directories, must be told it.
fn absolute(path: &Path) -> OsString {
    std::path::absolute(path)
        .unwrap_or_else(|_| path.into())
        .into()
}
