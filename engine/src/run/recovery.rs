//! Decides whether a call should start again from its last commit, after something went wrong.
//!
//! Starting again throws away every table, index and buffer, so it cures a flipped bit wherever
//! that lies. A guard that has seen such a bit asks for it. But a flipped bit can also make a sound
//! file look damaged, or a right count look wrong. So those errors are believed only when a fresh
//! start meets them again.

use crate::Depth;
use crate::error::{Error, Stop};
use crate::guard::{Hardware, Mending, Mendings};

/// After so many faults without getting any further, the call gives up.
const MAX_FAULTS_IN_A_ROW: u32 = 3;

/// What a call remembers from one attempt to the next.
#[derive(Default)]
pub(crate) struct Recovery {
    /// Whether an attempt has begun to search. An error before that is not worth another.
    pub has_started: bool,
    /// Whether the latest attempt has committed all the work that it finished.
    pub has_ended_in_commit: bool,
    /// The deepest layer that the caller has been told of. Another attempt may build it again.
    announced: Option<Depth>,
    /// Whether this attempt has recorded a piece. That is progress only once it is committed.
    has_new_piece: bool,
    faults_in_a_row: u32,
    /// An error that may have come of a flipped bit, while a second attempt has yet to tell.
    suspect: Option<String>,
    /// The mendings that no commit has counted yet, and how many of them have been logged.
    uncommitted: Vec<Mending>,
    logged: usize,
}

impl Recovery {
    /// Whether to make another attempt after `error`.
    pub fn allows_retry(&mut self, error: &Error) -> bool {
        match error {
            Error::Stopped(Stop::MemoryFault(what)) => {
                self.has_new_piece = false;
                self.faults_in_a_row += 1;
                self.note(Mending {
                    hardware: Hardware::Memory,
                    what: format!("a bit flipped in {what}, and the work is being done again"),
                });
                self.faults_in_a_row < MAX_FAULTS_IN_A_ROW
            }
            Error::Damaged { cause: what, .. } | Error::Mismatch { what, .. }
                if self.has_started && self.suspect.is_none() =>
            {
                self.suspect = Some(what.clone());
                true
            }
            _ => false,
        }
    }

    pub fn count_piece(&mut self) {
        self.has_new_piece = true;
    }

    /// Takes note that an attempt has got past the point at which the one before it failed.
    pub fn clear_suspicion(&mut self) {
        if let Some(what) = self.suspect.take() {
            self.note(Mending {
                hardware: Hardware::Memory,
                what: format!(
                    "a flipped bit caused an error that was gone when the work was done again \
                     ({what})"
                ),
            });
        }
    }

    /// Whether the layer at `depth` is news to the caller. From now on it is not.
    pub fn announce(&mut self, depth: Depth) -> bool {
        let is_news = self.announced < Some(depth);
        self.announced = self.announced.max(Some(depth));
        is_news
    }

    pub fn note(&mut self, mending: Mending) {
        self.uncommitted.push(mending);
    }

    /// Adds the mendings that no commit has counted to those that `committed` has. Returns the sum,
    /// and a line for each mending that has not been logged before.
    pub fn count_mendings(&mut self, mut committed: Mendings) -> (Mendings, Vec<String>) {
        let mut lines: Vec<String> = self
            .uncommitted
            .iter()
            .map(|mending| committed.count(mending))
            .collect();
        let new_lines = lines.split_off(self.logged);
        self.logged = self.uncommitted.len();
        (committed, new_lines)
    }

    /// Takes note that a commit has saved all pieces, and counted all mendings.
    pub fn note_commit(&mut self) {
        if std::mem::take(&mut self.has_new_piece) {
            self.faults_in_a_row = 0;
        }
        self.uncommitted.clear();
        self.logged = 0;
    }
}
