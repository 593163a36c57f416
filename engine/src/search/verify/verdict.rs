//! The public types of a check: how closely to look, and what was found.

use crate::error::{Error, Result};
use crate::{Depth, FailedCheck, Kernel, Rebuilt, Summary};
use std::path::PathBuf;

/// How closely a run is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scrutiny {
    /// Checks every checksum, recounts the states of every file, and compares the counts with all
    /// that is known.
    Stored,
    /// Does the same, and also builds layers again and compares each with the run's. That uses
    /// another kernel than the run did, unless one is [given](crate::Search::kernel). What it has
    /// covered is [recorded](crate::Checks::rebuilt) in the run, and so is a difference.
    ///
    /// A run of up to a billion states is built again from its start. A larger one is built again
    /// from the oldest two layers in a row that it has [kept](crate::Search::keep), and is refused
    /// if it has no such pair. What does not fit in memory goes to the temporary directory.
    Deep,
    /// Like `Deep`, but makes a whole second run, in which the boards also have other addresses.
    /// That takes about as much time and disk as the first did. It lies in the directory
    /// `second-run` inside the run's, from where it is resumed if it was stopped.
    Full,
}

/// A file that is missing, or is not what it should be.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Damage {
    /// The file. For a layer that has the wrong states, it is the run's directory.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: String,
}

impl Damage {
    /// The damage that `error` reports. Any other error means that the check itself has failed, and
    /// is passed on.
    pub(super) fn from_error(error: Error) -> Result<Self> {
        match error {
            Error::Damaged { path, cause } => Ok(Self { path, cause }),
            other => Err(other),
        }
    }
}

/// What a repair does for a damaged run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// The damaged files are made again, and no count is lost.
    #[non_exhaustive]
    Rebuild {
        /// The layers that cannot be made whole, but that the search does not need in order to go
        /// on. Their damaged files are dropped.
        dropped: Vec<Depth>,
    },
    /// The run returns to its newest sound pair of layers, and can be resumed from there.
    #[non_exhaustive]
    StepBack {
        /// The newer of the two.
        to: Depth,
    },
    /// A check has failed. The layers that it puts in doubt are dropped and built again, and the
    /// repair takes as long as that does.
    #[non_exhaustive]
    BuildAgain {
        /// The first layer that is built. It is depth 0 unless the run has kept two sound layers.
        from: Depth,
    },
    /// Nothing can be done, and nothing is changed. The counts stand, but the search cannot go on.
    #[non_exhaustive]
    Lost {
        /// The first layer that it needs, and that cannot be made whole.
        depth: Depth,
    },
}

/// What a check of a run found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// The run as it was checked, before any repair. If a check has failed, this has only the
    /// layers that can still be trusted.
    pub summary: Summary,
    /// The number of packs that were checked. Packs are the files that hold the layers.
    pub packs: usize,
    /// Their size in bytes.
    pub bytes: u64,
    /// The layers that were built again and came out the same, if any.
    pub rebuilt: Option<Rebuilt>,
    /// The check that the run has failed, now or earlier.
    pub failed_check: Option<FailedCheck>,
    /// The last layer that was built again, if any. That is not attempted when a pack is damaged.
    pub recomputed: Option<Depth>,
    /// The kernel that was used, if the engine has kernels.
    pub kernel: Option<Kernel>,
    /// All that is wrong, in the order of the paths.
    pub damage: Vec<Damage>,
    /// What a repair does, or has done. `None` for a sound run.
    pub remedy: Option<Remedy>,
}
