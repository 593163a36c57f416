//! Keeps packs in memory.
//!
//! A pack whose bytes are in memory is *resident*, and is read from there. It may have a file as
//! well. If it has none, it is *unsaved*: it gets a file only if it is still needed at the next
//! commit, so a layer that is built and used up between two commits never reaches the disk.

use super::buffer::{Buffer, Pool};
use super::storage::Caching;
use std::fmt;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A pack stays in the buffer that it was made in, unless that takes more than this many quarters
/// of its size. It is then copied.
const MAX_QUARTERS: u64 = 5;
/// The same while less than half of the memory is in use. Fresh pages are slow to get, so it then
/// pays to keep every page that a buffer has.
const MAX_QUARTERS_WITH_ROOM: u64 = 16;
/// One part in this many of the limit is left for buffers that wait to be used again, and for the
/// packs that [end a sweep](Placement::ends_sweep).
const SLACK_DIVISOR: u64 = 8;

/// Where a new pack should go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Placement {
    /// Whether it stays in memory, if there is room.
    pub stays_in_memory: bool,
    /// It is written at once, unless it is resident and the unsaved packs stay within this size.
    pub max_unsaved_bytes: u64,
    /// The same for a pack that ends its sweep, if this is more.
    pub max_unsaved_bytes_at_end: u64,
    /// See [`Draft::is_short_lived`](super::Draft::is_short_lived).
    pub is_short_lived: bool,
    /// Whether the workers have run out of tasks, and would all wait while this pack is written.
    pub ends_sweep: bool,
}

impl Placement {
    /// The pack is written at once, and is read from its file.
    pub const FILE: Self = Self {
        stays_in_memory: false,
        max_unsaved_bytes: 0,
        max_unsaved_bytes_at_end: 0,
        is_short_lived: false,
        ends_sweep: false,
    };
    /// The pack is written only if the memory is full.
    pub const MEMORY: Self = Self::unsaved_up_to(u64::MAX);

    /// The pack stays in memory if it can, and is written if the unsaved packs would pass `bytes`.
    pub const fn unsaved_up_to(bytes: u64) -> Self {
        Self {
            stays_in_memory: true,
            max_unsaved_bytes: bytes,
            max_unsaved_bytes_at_end: bytes,
            is_short_lived: false,
            ends_sweep: false,
        }
    }

    /// The size within which the unsaved packs must stay, if this one is to be among them.
    pub(super) fn unsaved_limit(self) -> u64 {
        if self.ends_sweep {
            self.max_unsaved_bytes.max(self.max_unsaved_bytes_at_end)
        } else {
            self.max_unsaved_bytes
        }
    }
}

/// The bytes of a resident pack. They count against their store's memory until they are dropped.
pub(crate) struct ResidentBytes {
    bytes: Bytes,
    footprint: u64,
    used: Arc<AtomicU64>,
}

enum Bytes {
    InBuffer(Buffer),
    Copied(Vec<u8>),
}

impl ResidentBytes {
    /// The way to write these bytes. Direct I/O takes only those that start on a page boundary.
    pub fn caching(&self, wanted: Caching) -> Caching {
        match self.bytes {
            Bytes::InBuffer(_) => wanted,
            Bytes::Copied(_) => Caching::Cached,
        }
    }
}

impl Deref for ResidentBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.bytes {
            Bytes::InBuffer(buffer) => buffer,
            Bytes::Copied(copy) => copy,
        }
    }
}

impl Drop for ResidentBytes {
    fn drop(&mut self) {
        self.used.fetch_sub(self.footprint, Relaxed);
    }
}

/// The place in a pack's record for its bytes. A sweep holds the records of all its inputs to its
/// end, so the bytes must be able to leave a record that is still shared.
#[derive(Default)]
pub(crate) struct Residence(Mutex<Option<Arc<ResidentBytes>>>);

impl Residence {
    /// The bytes, if the pack is resident. They stay valid for as long as the result is held.
    pub fn get(&self) -> Option<Arc<ResidentBytes>> {
        self.lock().clone()
    }

    pub fn is_occupied(&self) -> bool {
        self.lock().is_some()
    }

    pub(super) fn set(&self, bytes: ResidentBytes) {
        *self.lock() = Some(Arc::new(bytes));
    }

    pub(super) fn take(&self) -> Option<Arc<ResidentBytes>> {
        self.lock().take()
    }

    fn lock(&self) -> MutexGuard<'_, Option<Arc<ResidentBytes>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Residence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.is_occupied())
    }
}

/// A store's memory for resident packs, and the buffers in which its new packs are made.
pub(super) struct PackMemory {
    limit: u64,
    used: Arc<AtomicU64>,
    pub draft_buffers: Pool,
}

impl PackMemory {
    pub fn new(limit: u64) -> Self {
        Self {
            limit,
            used: Arc::default(),
            draft_buffers: Pool::default(),
        }
    }

    /// Takes in the bytes of a new pack, or gives them back if there is no room.
    pub fn admit(&self, mut buffer: Buffer, placement: Placement) -> Result<ResidentBytes, Buffer> {
        let limit = if placement.ends_sweep {
            self.limit
        } else {
            usable_part(self.limit)
        };
        let len = buffer.len() as u64;
        let used = self.used.load(Relaxed);
        if !placement.stays_in_memory || used + len > limit {
            return Err(buffer);
        }
        let quarters = if used < limit / 2 {
            MAX_QUARTERS_WITH_ROOM
        } else {
            MAX_QUARTERS
        };
        let most = len * quarters / 4;
        if buffer.footprint() > most && buffer.needed_bytes() as u64 <= most {
            buffer.drop_spare_pages();
        }
        let keeps_buffer = buffer.footprint() <= most;
        let footprint = if keeps_buffer {
            buffer.footprint()
        } else {
            len
        };
        if !add_within(&self.used, footprint, limit) {
            return Err(buffer);
        }

        // The buffers of earlier packs wait in the pool, and share the limit with this one.
        let room = self.limit.saturating_sub(self.used.load(Relaxed));
        self.draft_buffers.shrink_to(room);
        let bytes = if keeps_buffer {
            Bytes::InBuffer(buffer)
        } else {
            Bytes::Copied(buffer.to_vec())
        };
        Ok(ResidentBytes {
            bytes,
            footprint,
            used: self.used.clone(),
        })
    }
}

/// How many bytes of packs a limit on resident packs is sure to hold.
pub(crate) fn usable_part(limit: u64) -> u64 {
    limit - limit / SLACK_DIVISOR
}

/// Adds `bytes` to `total` unless that would take it past `limit`, and says whether it did.
pub(super) fn add_within(total: &AtomicU64, bytes: u64, limit: u64) -> bool {
    let add = |sum: u64| sum.checked_add(bytes).filter(|&sum| sum <= limit);
    total.fetch_update(Relaxed, Relaxed, add).is_ok()
}
