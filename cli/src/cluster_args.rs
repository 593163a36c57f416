//! `--ranks`: one command as many processes, of which only the first has anything to say.

use crate::exit::{self, Exit};
use anyhow::Result;
use puzgraph_engine::{Cluster, Search};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Machine")]
pub struct ClusterArgs {
    /// Work as N processes, one a node, that mpirun or srun started; needs a build with the feature `mpi`. With
    /// --data-dir each node keeps its own packs, and without it all must share the run's directory
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub ranks: Option<u32>,
}

impl ClusterArgs {
    /// Calls `lead` with `search`: in a cluster on rank 0 alone, while the other ranks work for it in silence.
    pub fn share(&self, search: Search, lead: impl FnOnce(Search) -> Result<Exit>) -> Result<Exit> {
        let Some(ranks) = self.ranks else {
            return lead(search);
        };
        let cluster = Cluster::join(ranks as usize)?;
        let outcome = match cluster.rank() {
            0 => lead(search.cluster(&cluster)),
            // A launcher would answer any other code by killing rank 0, perhaps before it has printed.
            _ => search
                .follow(&cluster)
                .map(|()| Exit::Done)
                .map_err(Into::into),
        };
        // Leaving a cluster that has failed ends the process, so the cause must be told first.
        Ok(outcome.unwrap_or_else(|error| exit::report(&error)))
    }
}
