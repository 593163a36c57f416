//! A way to stop long work from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A flag that asks long work to stop. Clones share the flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    flag: Arc<AtomicBool>,
    /// This flag also counts as raised once any of these is.
    others: Vec<Cancel>,
}

impl Cancel {
    /// A flag that is not yet raised.
    pub fn new() -> Self {
        Self::default()
    }

    /// Raises the flag. It cannot be lowered again.
    pub fn cancel(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    /// Whether the flag has been raised.
    pub fn is_cancelled(&self) -> bool {
        self.flag.load(Ordering::Relaxed) || self.others.iter().any(Self::is_cancelled)
    }

    /// A flag that is raised once either this one or `other` is.
    pub(crate) fn or(&self, other: &Self) -> Self {
        Self {
            flag: Arc::default(),
            others: vec![self.clone(), other.clone()],
        }
    }
}

/// Adopts a flag that something else raises, such as a signal handler.
impl From<Arc<AtomicBool>> for Cancel {
    fn from(flag: Arc<AtomicBool>) -> Self {
        Self {
            flag,
            others: Vec::new(),
        }
    }
}
