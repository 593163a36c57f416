//! What a run needs of the other processes of a cluster. The module `cluster` implements these traits.

use super::data_dir::{Folder, PackDirs};
use super::manifest::Manifest;
use super::options::Options;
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

    /// Has the other processes open the run, and lock the `folders` that they keep. `claim` is this process's claim
    /// file, which shows them whether they share its directory.
    fn open(
        &self,
        manifest: &Manifest,
        folders: Vec<Folder>,
        claim: &Path,
    ) -> Result<Box<dyn OpenPeers>>;
}

/// The other processes, ready to work on a run. They let go of it when this is dropped.
pub(crate) trait OpenPeers {
    /// This process's budget, cut down so that the tasks planned with it fit every process.
    fn fit(&self, budget: Budget) -> Budget;

    /// Does what [`Pipeline::run`] does, on all processes. Unless one is lost, none is still reading or writing when
    /// this returns.
    fn run(&self, pipeline: &Pipeline, sweep: Sweep, watch: &mut Watch) -> Result<()>;
}
