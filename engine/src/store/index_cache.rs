//! Keeps the parsed indexes of packs in memory, up to a limit.

use super::{Digest, Entry};
use std::collections::HashMap;
use std::sync::Arc;

/// Indexes, by the checksums of their packs. To make room, it drops the least recently used.
pub(super) struct IndexCache {
    indexes: HashMap<Digest, CachedIndex>,
    /// Goes up by one at each use of the cache.
    clock: u64,
    /// The number of entries in all the indexes together.
    entries: usize,
    max_entries: usize,
}

struct CachedIndex {
    entries: Arc<Vec<Entry>>,
    /// The cache's clock when this index was last used.
    last_used: u64,
}

impl IndexCache {
    /// An empty cache that will take about `bytes` of memory when it is full.
    pub fn new(bytes: u64) -> Self {
        Self {
            indexes: HashMap::new(),
            clock: 0,
            entries: 0,
            max_entries: bytes as usize / size_of::<Entry>(),
        }
    }

    pub fn get(&mut self, pack: Digest) -> Option<Arc<Vec<Entry>>> {
        self.clock += 1;
        let cached = self.indexes.get_mut(&pack)?;
        cached.last_used = self.clock;
        Some(cached.entries.clone())
    }

    /// Adds an index and returns it. It is added even if it alone is larger than the limit.
    pub fn insert(&mut self, pack: Digest, mut index: Vec<Entry>) -> Arc<Vec<Entry>> {
        index.shrink_to_fit();
        let index = Arc::new(index);
        self.remove(pack);
        while self.entries + index.len() > self.max_entries {
            let Some(oldest) = self.least_recently_used() else {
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
        index
    }

    pub fn remove(&mut self, pack: Digest) {
        if let Some(removed) = self.indexes.remove(&pack) {
            self.entries -= removed.entries.len();
        }
    }

    fn least_recently_used(&self) -> Option<Digest> {
        let indexes = self.indexes.iter();
        let (&pack, _) = indexes.min_by_key(|(_, cached)| cached.last_used)?;
        Some(pack)
    }
}
