//! Counts what the engine's readers do, for the tests that show its work to be linear.

#[cfg(test)]
use std::sync::{Arc, Mutex};

/// What all readers have done so far.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Work {
    /// The ranks that were decoded, and those of them that lay in the reader's range.
    pub decoded_ranks: u64,
    pub useful_ranks: u64,
    /// How often a reader searched the index of a pack.
    pub index_searches: u64,
}

/// Outside tests this holds nothing, and counts nothing.
#[derive(Clone, Default)]
pub(crate) struct WorkCounter {
    #[cfg(test)]
    pub work: Arc<Mutex<Work>>,
}

impl WorkCounter {
    #[inline(always)]
    pub(super) fn count(&self, add: impl FnOnce(&mut Work)) {
        #[cfg(test)]
        add(&mut self.work.lock().unwrap());
        #[cfg(not(test))]
        let _ = add;
    }
}
