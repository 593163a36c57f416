//! What a run needs from the other processes of a cluster.
//!
//! The module `cluster` implements these traits. They are defined here so that `run` does not
//! depend on it.

use super::manifest::Manifest;
use super::options::Options;
use super::pack_dirs::{Folder, PackDirs};
use crate::error::Result;
use crate::sweep::{Budget, Pipeline, Sweep, Watch};
use std::path::Path;

/// The processes of a cluster, before they have opened a run.
pub(crate) trait Peers: Send + Sync {
    /// The number of processes, this one included.
    fn processes(&self) -> usize;

    /// Finds the packs of `manifest` on all of the cluster's machines. It changes nothing.
    fn find_pack_dirs(
        &self,
        options: &Options,
        dir: &Path,
        manifest: &Manifest,
    ) -> Result<PackDirs>;

    /// Makes the other processes open the run and lock the `folders` that they keep.
    ///
    /// `claim` is the path of this process's claim file. By looking for it, the others can tell
    /// whether they see the same directory.
    fn open(
        &self,
        manifest: &Manifest,
        folders: Vec<Folder>,
        claim: &Path,
    ) -> Result<Box<dyn OpenPeers>>;
}

/// The other processes, ready to work on a run. They close the run when this is dropped.
pub(crate) trait OpenPeers {
    /// Reduces this process's budget so that the tasks planned with it fit every process.
    fn fit(&self, budget: Budget) -> Budget;

    /// Does what [`Pipeline::run`] does, on all processes. When this returns, none of them is still
    /// reading or writing, unless contact with it has been lost.
    fn run(&self, pipeline: &Pipeline, sweep: Sweep, watch: &mut Watch) -> Result<()>;
}
