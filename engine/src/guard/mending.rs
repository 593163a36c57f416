//! The record of faults that a run has mended.

use serde::{Deserialize, Serialize};

/// From this many faults of one part on, the user is told that the part is failing.
const REPEATED: u64 = 2;

/// The part of the machine that a fault points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Hardware {
    Memory,
    Disk,
}

/// One fault that was mended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Mending {
    pub hardware: Hardware,
    /// What was wrong and what was done about it, in words for the user.
    pub what: String,
}

/// How many faults of the machine a run has noticed and mended. None of them has touched a count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mendings {
    /// Bits that flipped in memory.
    pub memory: u64,
    /// Files that did not read back as they were written.
    pub disk: u64,
}

impl Mendings {
    /// The number of faults of either kind.
    pub fn total(self) -> u64 {
        self.memory.saturating_add(self.disk)
    }

    /// What to tell the user if faults have been repeated. A sound machine may meet one in years.
    pub fn warning(self) -> Option<String> {
        let mut warnings = Vec::new();
        if self.memory >= REPEATED {
            warnings.push(format!(
                "this machine's memory is failing: {} of its faults have been mended, so test it \
                 or move the run to another machine",
                self.memory
            ));
        }
        if self.disk >= REPEATED {
            warnings.push(format!(
                "this machine's disk is failing: {} of its faults have been mended, so move the \
                 run to another disk",
                self.disk
            ));
        }
        if warnings.is_empty() {
            return None;
        }
        Some(warnings.join("; "))
    }

    /// Counts `mending`, and returns the line that reports it.
    pub(crate) fn count(&mut self, mending: &Mending) -> String {
        let count = match mending.hardware {
            Hardware::Memory => &mut self.memory,
            Hardware::Disk => &mut self.disk,
        };
        *count = count.saturating_add(1);
        match self.warning() {
            Some(warning) => format!("{}; {warning}", mending.what),
            None => mending.what.clone(),
        }
    }
}
