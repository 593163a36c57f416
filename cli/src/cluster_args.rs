//! The option `--ranks`, which runs one command as many MPI processes. The first process leads the
//! search and does all the printing.

use crate::exit::{self, Exit};
use crate::signals;
use anyhow::Result;
use puzgraph_engine::{Cancel, Cluster, Search};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Machine")]
pub struct ClusterArgs {
    /// Work as N processes, one a node, that mpirun or srun started; needs a build with the feature
    /// `mpi`. With --data-dir each node keeps its own packs, and without it all must share the
    /// run's directory
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub ranks: Option<u32>,
}

impl ClusterArgs {
    /// Calls `lead` with `search`, which signals can stop, and with the flag that they raise. In a
    /// cluster only the first process does so, and the others work for it until it ends.
    pub fn lead_or_follow(
        &self,
        search: Search,
        lead: impl FnOnce(Search, &Cancel) -> Result<Exit>,
    ) -> Result<Exit> {
        let Some(ranks) = self.ranks else {
            let cancel = signals::watch()?;
            return lead(search.cancel(&cancel), &cancel);
        };
        let (cancel, cluster) = signals::watch_around(|| Ok(Cluster::join(ranks as usize)?))?;
        let search = search.cancel(&cancel);
        let outcome = if cluster.rank() == 0 {
            lead(search.cluster(&cluster), &cancel)
        } else {
            follow(search, &cluster)
        };
        // Dropping a cluster that has failed ends the process, so the error is printed here.
        Ok(outcome.unwrap_or_else(|error| exit::report(&error)))
    }
}

fn follow(search: Search, cluster: &Cluster) -> Result<Exit> {
    search.follow(cluster)?;
    // A follower exits with 0 whatever the leader's code is. On any other code the launcher would
    // kill the leader, perhaps before it has printed its result.
    Ok(Exit::Done)
}
