//! Test code: flipping one bit at a chosen moment of a search, perhaps with a guard switched off.

use super::{Guard, Site};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// One flip, at the `nth` time that a search passes `site`.
pub(crate) struct Injection {
    site: Site,
    nth: u64,
    random: u64,
    switched_off: Option<Guard>,
    passes: AtomicU64,
}

impl Injection {
    /// `nth` counts from 0, and `random` chooses the bit.
    pub fn new(site: Site, nth: u64, random: u64, switched_off: Option<Guard>) -> Self {
        Self {
            site,
            nth,
            random,
            switched_off,
            passes: AtomicU64::new(0),
        }
    }

    /// How often the site has been passed.
    pub fn passes(&self) -> u64 {
        self.passes.load(Relaxed)
    }

    pub(super) fn leaves_on(&self, guard: Guard) -> bool {
        self.switched_off != Some(guard)
    }

    /// The random number, if this is the moment for the flip.
    pub(super) fn reach(&self, site: Site) -> Option<u64> {
        if site == self.site && self.passes.fetch_add(1, Relaxed) == self.nth {
            return Some(self.random);
        }
        None
    }
}
