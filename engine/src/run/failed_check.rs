//! A check that a run has failed, which stays with the run until the layers are built again.

use crate::Depth;
use crate::error::{Advice, Error};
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
            }),
            other => Err(other),
        }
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
