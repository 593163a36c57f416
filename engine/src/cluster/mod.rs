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
mod post;
mod protocol;
mod remote;
#[cfg(test)]
mod tests;
mod transport;
#[cfg(feature = "mpi")]
mod world;

pub use network::NodePlan;

pub(crate) use leader::Crew;
pub(crate) use network::Partition;
pub(crate) use places::find as find_places;
pub(crate) use post::Post;
pub(crate) use protocol::Folder;

use crate::error::{Error, Result};
use crate::store::{FileSystem, Storage};
use crate::{EngineChoice, Search};
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use transport::Transport;

/// The time between heartbeats.
const PULSE: Duration = Duration::from_secs(1);
/// The reads that a rank does for others at once.
const SERVERS: usize = 4;
const MAX_RANKS: usize = 1 << 16;

/// This process's place among those that an MPI launcher started together.
///
/// Rank 0 [leads](Search::cluster) and the others [follow](Search::follow), until rank 0 drops its `Cluster`. If any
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
    fn over(transport: Box<dyn Transport>, ranks: usize, storage: Arc<dyn Storage>, pulse: Duration) -> Result<Self> {
        let post = Arc::new(Post::new(transport));
        let sorter = post.clone();
        spawn("post", move || sorter.guard(|| sorter.sort(pulse)))?;
        let cluster = Self { post };
        for (post, storage) in std::iter::repeat_n((cluster.post.clone(), storage), SERVERS) {
            spawn("server", move || post.guard(|| remote::serve(&post, &*storage)))?;
        }
        let found = cluster.post.ranks();
        if cluster.rank() == 0 && found != ranks {
            let hint = if found == 1 { "; another MPI's launcher starts each process alone" } else { "" };
            return Err(Error::Unsupported(format!(
                "--ranks is {ranks}, but MPI's world has {found}; start {ranks} with the mpirun or srun of the MPI \
                 that puzgraph was built with{hint}"
            )));
        }
        Ok(cluster)
    }

    /// This process's number, from 0.
    pub fn rank(&self) -> usize {
        self.post.rank()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.post.leave();
    }
}

impl<'a> Search<'a> {
    /// Shares the work with the other ranks of a cluster, of which this must be rank 0. Needs the block engine.
    ///
    /// If the ranks have [data directories](Search::data_dir), each keeps its own packs and sends the others what they
    /// need. If not, all must see the [run's directory](Search::dir) under the same name.
    pub fn cluster(mut self, cluster: &'a Cluster) -> Self {
        self.options.post = Some(cluster.post.clone()).filter(|post| post.ranks() > 1);
        self
    }

    /// Works for rank 0 until that leaves the cluster. Of this search's settings, the threads, memory, kernel, data
    /// directories and cancellation apply; the limits are rank 0's, and so are the events, results and errors.
    ///
    /// This fails only if rank 0 is lost.
    pub fn follow(self, cluster: &Cluster) -> Result<()> {
        if cluster.rank() == 0 {
            return Err(Error::Unsupported("rank 0 has nobody to follow; it must run the search".into()));
        }
        follower::follow(&self, &cluster.post)
    }

    /// Makes a [plan](Search::plan) one for so many ranks, each with this search's threads and memory. Needs no MPI.
    pub fn planned_ranks(mut self, ranks: usize) -> Self {
        self.options.planned_ranks = ranks;
        self
    }

    /// Refuses what so many ranks cannot do, and chooses the engine for them.
    pub(crate) fn suit_ranks(&mut self, ranks: usize) -> Result<()> {
        if !(1..=MAX_RANKS).contains(&ranks) {
            return Err(Error::Unsupported(format!("{ranks} ranks cannot be; give 1 to {MAX_RANKS}")));
        }
        if ranks > 1 && std::mem::replace(&mut self.options.engine, EngineChoice::Block) == EngineChoice::General {
            return Err(Error::Unsupported("only the block engine runs on several ranks; choose that one".into()));
        }
        Ok(())
    }
}

#[cfg(feature = "mpi")]
fn connect() -> Result<Box<dyn Transport>> {
    Ok(Box::new(world::World::join()?))
}

#[cfg(not(feature = "mpi"))]
fn connect() -> Result<Box<dyn Transport>> {
    Err(Error::Unsupported("this build has no MPI; build puzgraph with `--features mpi`, or leave out --ranks".into()))
}

/// Starts a thread that ends by itself when the cluster does.
fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    let thread = std::thread::Builder::new().name(name.into()).spawn(work);
    thread.map(drop).map_err(|error| Error::Thread(error.to_string()))
}

/// A path as other ranks, which may have other working directories, must be told it.
fn absolute(path: &Path) -> OsString {
    std::path::absolute(path).unwrap_or_else(|_| path.into()).into()
}
