//! A check that a run has failed, which stays with the run until the layers are built again.

use crate::Depth;
use crate::error::{Advice, Error};
use crate::store::Tally;
use serde::{Deserialize, Serialize};

/// A count of a run that contradicts a check.
///
/// A run with such a failure cannot be resumed or summarised. A [repair](crate::Search::repair)
/// builds the doubtful layers again, and only then takes the failure away.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FailedCheck {
    /// The layer at which the check failed.
    pub depth: Depth,
    /// The counts up to this depth can still be trusted. The start, at depth 0, always can.
    pub trusted_through: Depth,
    /// Which count is wrong, and where the expected value comes from.
    pub what: String,
    /// The expected value, in decimal.
    pub expected: String,
    /// The computed value.
    pub found: u64,
    /// Once a repair has dropped the doubtful layers, the last one that it must build again.
    pub(crate) rebuild_through: Option<Depth>,
    /// How the layer came out when a deep check built it, if that is how the check failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) second_opinion: Option<SecondOpinion>,
}

/// What a deep check made of a layer. If the program is at fault and not the machine, building the
/// layer in the same way again would repeat the mistake. So a repair uses the check's kernel, and
/// must come to the check's counts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SecondOpinion {
    pub tally: Tally,
    /// The name of the kernel, if the engine has kernels.
    pub kernel: Option<String>,
}

/// The first of a run's counts at `depth` that differs from those that were `built` again, if any.
pub(crate) fn compare_tallies(depth: Depth, run: &Tally, built: &Tally) -> Option<Error> {
    if run.states != built.states {
        return Some(difference("the count", depth, built.states, run.states));
    }
    for cell in 0..run.by_blank.len().max(built.by_blank.len()) {
        let on_cell = |tally: &Tally| tally.by_blank.get(cell).copied().unwrap_or(0);
        if on_cell(run) != on_cell(built) {
            let what = format!("the count with the blank on cell {cell}");
            return Some(difference(&what, depth, on_cell(built), on_cell(run)));
        }
    }
    let what = "the number of its moves";
    (run.moves != built.moves).then(|| difference(what, depth, built.moves, run.moves))
}

/// The error for a number that the run has `found`, and that is `again` when a layer is built again.
pub(crate) fn difference(what: &str, depth: Depth, again: u64, found: u64) -> Error {
    Error::Mismatch {
        what: format!("{what}, which differs when layer {depth} is built again,"),
        expected: again.to_string(),
        found,
    }
}

impl FailedCheck {
    /// The value of `rebuild_through` for a run that must be built again until it is complete.
    pub(crate) const TO_THE_END: Depth = Depth(u32::MAX);

    /// The failure that an [`Error::Mismatch`] reports. Any other error is passed on.
    pub(crate) fn new(error: Error, depth: Depth, trusted_through: Depth) -> Result<Self, Error> {
        match error {
            Error::Mismatch {
                what,
                expected,
                found,
            } => Ok(Self {
                depth,
                trusted_through,
                what,
                expected,
                found,
                rebuild_through: None,
                second_opinion: None,
            }),
            other => Err(other),
        }
    }

    /// The failure that stands if a repair's layer at `depth` contradicts the second opinion too.
    pub(crate) fn repeated_by(&self, depth: Depth, layer: &Tally) -> Result<Option<Self>, Error> {
        let Some(opinion) = self.second_opinion.as_ref().filter(|_| depth == self.depth) else {
            return Ok(None);
        };
        let Some(mismatch) = compare_tallies(depth, layer, &opinion.tally) else {
            return Ok(None);
        };
        Ok(Some(Self {
            second_opinion: Some(opinion.clone()),
            ..Self::new(mismatch, depth, self.trusted_through)?
        }))
    }

    /// What is wrong, and which depths can still be trusted.
    pub(crate) fn cause(&self) -> String {
        format!(
            "{} is {}, but should be {}, so {}",
            self.what,
            self.found,
            self.expected,
            self.trust()
        )
    }

    fn trust(&self) -> String {
        match self.trusted_through {
            Depth(0) => "only depth 0 can be trusted".into(),
            depth => format!("only depths 0 to {depth} can be trusted"),
        }
    }

    /// The error that every use of the run gives.
    pub(crate) fn to_error(&self) -> Error {
        Error::Mismatch {
            what: format!(
                "{} {}, because {}",
                self.trust(),
                Advice::RebuildLayers,
                self.what
            ),
            expected: self.expected.clone(),
            found: self.found,
        }
    }
}
