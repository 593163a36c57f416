//! Picks states out of a stored chunk by their numbers, which follow the order of their ranks.

use super::{General, Rank};
use crate::error::Malformed;
use crate::store::Entry;
use crate::sweep::{TOO_FEW_STATES, Visitor};

impl<R: Rank> General<'_, R> {
    /// Does the work of [`Engine::select`](crate::sweep::Engine::select).
    pub(super) fn select_states(
        &self,
        entry: &Entry,
        bytes: &[u8],
        numbers: &[u64],
        visit: Visitor,
    ) -> Result<(), Malformed> {
        let mut outcome = Ok(());
        self.read_chunk(entry, bytes, |ranks| {
            for &number in numbers {
                let Some(&rank) = ranks.get(number as usize) else {
                    outcome = Err(TOO_FEW_STATES);
                    break;
                };
                if visit(self.states.position(rank)).is_break() {
                    break;
                }
            }
        })?;
        outcome
    }
}
