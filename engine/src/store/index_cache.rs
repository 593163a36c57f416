//! Keeps the parsed indexes of packs in memory, up to a limit.

use super::{Digest, Entry};
use crate::guard::Checked;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// The entries of a pack, in the order of their keys.
pub(crate) type Index = Arc<Checked<Vec<Entry>>>;

/// Indexes, by the checksums of their packs. To make room, it drops the least recently used.
pub(super) struct IndexCache {
    indexes: HashMap<Digest, CachedIndex>,
    /// The same packs, by when their indexes were last used.
    by_last_use: BTreeMap<u64, Digest>,
    /// Goes up by one at each use of the cache.
    clock: u64,
    /// The number of entries in all the indexes together.
    entries: usize,
    max_entries: usize,
    /// Whether an index had changed by the time that it left the cache.
    dropped_a_changed_index: bool,
}

struct CachedIndex {
    entries: Index,
    /// The cache's clock when this index was last used.
    last_used: u64,
}

impl IndexCache {
    /// An empty cache that will take about `bytes` of memory when it is full.
    pub fn new(bytes: u64) -> Self {
        Self {
            indexes: HashMap::new(),
            by_last_use: BTreeMap::new(),
            clock: 0,
            entries: 0,
            max_entries: bytes as usize / size_of::<Entry>(),
            dropped_a_changed_index: false,
        }
    }

    pub fn get(&mut self, pack: Digest) -> Option<Index> {
        self.clock += 1;
        let cached = self.indexes.get_mut(&pack)?;
        self.by_last_use.remove(&cached.last_used);
        self.by_last_use.insert(self.clock, pack);
        cached.last_used = self.clock;
        Some(cached.entries.clone())
    }

    /// Adds an index and returns it. It is added even if it alone is larger than the limit.
    pub fn insert(&mut self, pack: Digest, index: Checked<Vec<Entry>>) -> Index {
        let index = Arc::new(index);
        self.remove(pack);
        while self.entries + index.len() > self.max_entries {
            let Some((_, oldest)) = self.by_last_use.pop_first() else {
                break;
            };
            self.remove(oldest);
        }
        self.clock += 1;
        self.entries += index.len();
        let cached = CachedIndex {
            entries: index.clone(),
            last_used: self.clock,
        };
        self.indexes.insert(pack, cached);
        self.by_last_use.insert(self.clock, pack);
        index
    }

    pub fn remove(&mut self, pack: Digest) {
        if let Some(removed) = self.indexes.remove(&pack) {
            self.by_last_use.remove(&removed.last_used);
            self.entries -= removed.entries.len();
            self.dropped_a_changed_index |= !removed.entries.is_intact();
        }
    }

    /// All the indexes, so that they can be checked without the cache's lock. It is `None` if one
    /// that has been dropped is already known to have changed.
    pub fn indexes_to_audit(&self) -> Option<Vec<Index>> {
        if self.dropped_a_changed_index {
            return None;
        }
        Some(
            self.indexes
                .values()
                .map(|cached| cached.entries.clone())
                .collect(),
        )
    }
}
