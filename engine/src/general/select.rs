//! Picks states out of a stored chunk by their numbers, which follow the order of their ranks.
//! A mirror image comes right after the state that is stored for it.

use super::{General, Rank, key};
use crate::error::Malformed;
use crate::store::Entry;
use crate::sweep::{TOO_FEW_STATES, Visitor};

impl<R: Rank> General<'_, R> {
    /// The number of states that each rank of a layer's chunk stands for.
    pub(super) fn states_per_rank(&self, entry: &Entry) -> u64 {
        if entry.key < key(self.states.pairs_end()) {
            2
        } else {
            1
        }
    }

    /// Does the work of [`Engine::select`](crate::sweep::Engine::select).
    pub(super) fn select_states(
        &self,
        entry: &Entry,
        bytes: &[u8],
        numbers: &[u64],
        visit: Visitor,
    ) -> Result<(), Malformed> {
        let states_per_rank = self.states_per_rank(entry);
        let mut outcome = Ok(());
        self.read_chunk(entry, bytes, |ranks| {
            for &number in numbers {
                let Some(&rank) = ranks.get((number / states_per_rank) as usize) else {
                    outcome = Err(TOO_FEW_STATES);
                    break;
                };
                let position = if number.is_multiple_of(states_per_rank) {
                    self.states.position(rank)
                } else {
                    self.states.image_position(rank)
                };
                if visit(position).is_break() {
                    break;
                }
            }
        })?;
        outcome
    }
}
