//! Compares the counts of a layer that has been built again with those of the run.

use crate::error::{Error, Result};
use crate::run::Manifest;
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

    /// The layer at `depth` is the first to differ, in the way that `mismatch` says.
    pub fn differs(depth: Depth, mismatch: Error) -> Result<Self> {
        let trusted_through = depth.back(1).unwrap_or_default();
        FailedCheck::new(mismatch, depth, trusted_through).map(Self::Differs)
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
    let mismatch = |what: &str, again: u64, found: u64| {
        (again != found).then(|| Error::Mismatch {
            what: format!("{what}, which differs when layer {depth} is built again,"),
            expected: again.to_string(),
            found,
        })
    };
    if run.states != built.states {
        return mismatch("the count", built.states, run.states);
    }
    for cell in 0..run.by_blank.len().max(built.by_blank.len()) {
        let on_cell = |tally: &Tally| tally.by_blank.get(cell).copied().unwrap_or(0);
        if on_cell(run) != on_cell(built) {
            let what = format!("the count with the blank on cell {cell}");
            return mismatch(&what, on_cell(built), on_cell(run));
        }
    }
    let recorded = (*manifest.edges.get(depth.back(1)?.index())?)?;
    mismatch(
        "the number of moves that lead to it",
        edges?.up,
        recorded.up,
    )
}
