//! Compares the counts of a layer that has been built again with those of the run.

use crate::error::{Error, Result};
use crate::run::{Manifest, SecondOpinion, compare_tallies, difference};
use crate::store::{Edges, Tally};
use crate::{Depth, FailedCheck};

/// What came of building layers again.
pub(super) enum Comparison {
    /// All layers from `first` to `last` came out as the run has them.
    Agrees {
        first: Depth,
        last: Depth,
    },
    Differs(FailedCheck),
}

impl Comparison {
    /// The last layer that was built.
    pub fn last_built(&self) -> Depth {
        match self {
            Self::Agrees { last, .. } => *last,
            Self::Differs(failure) => failure.depth,
        }
    }

    /// The layer at `depth` is the first to differ, in the way that `mismatch` says. `built` has
    /// the counts that it came out with.
    pub fn differs(depth: Depth, mismatch: Error, built: &Tally) -> Result<Self> {
        let trusted_through = depth.back(1).unwrap_or_default();
        let mut failure = FailedCheck::new(mismatch, depth, trusted_through)?;
        failure.second_opinion = Some(SecondOpinion {
            tally: built.clone(),
            kernel: None,
        });
        Ok(Self::Differs(failure))
    }

    /// The run lists `strays` boards as farthest that its last layer does not have.
    pub fn of_farthest(manifest: &Manifest, first: Depth, strays: usize) -> Result<Self> {
        let last = manifest.next_depth().back(1).unwrap_or_default();
        if strays == 0 {
            return Ok(Self::Agrees { first, last });
        }
        let mismatch = Error::Mismatch {
            what: format!("the number of farthest boards that are not in layer {last}"),
            expected: "0".into(),
            found: strays as u64,
        };
        Self::differs(last, mismatch, &manifest.counts[last.index()])
    }
}

/// The first of the run's counts at `depth` that differs from those `built` again, if any. `edges`
/// are the moves out of the layer before, if they were counted again.
pub(super) fn compare_counts(
    manifest: &Manifest,
    depth: Depth,
    built: &Tally,
    edges: Option<Edges>,
) -> Option<Error> {
    let empty = Tally::default();
    let run = manifest.counts.get(depth.index()).unwrap_or(&empty);
    if let Some(mismatch) = compare_tallies(depth, run, built) {
        return Some(mismatch);
    }
    let recorded = (*manifest.edges.get(depth.back(1)?.index())?)?.up;
    let again = edges?.up;
    let what = "the number of moves that lead to it";
    (again != recorded).then(|| difference(what, depth, again, recorded))
}
