//! Pack indexes in memory, up to a limit.

use super::{Digest, Entry};
use std::collections::HashMap;
use std::sync::Arc;

/// Drops the indexes that have gone unused for longest.
pub(super) struct IndexCache {
    held: HashMap<Digest, (u64, Arc<Vec<Entry>>)>,
    clock: u64,
    entries: usize,
    max_entries: usize,
}

impl IndexCache {
    pub fn new(bytes: u64) -> Self {
        Self {
            held: HashMap::new(),
            clock: 0,
            entries: 0,
            max_entries: bytes as usize / size_of::<Entry>(),
        }
    }

    pub fn get(&mut self, pack: Digest) -> Option<Arc<Vec<Entry>>> {
        self.clock += 1;
        let (used, index) = self.held.get_mut(&pack)?;
        *used = self.clock;
        Some(index.clone())
    }

    pub fn insert(&mut self, pack: Digest, mut index: Vec<Entry>) -> Arc<Vec<Entry>> {
        index.shrink_to_fit();
        let index = Arc::new(index);
        self.remove(pack);
        while self.entries + index.len() > self.max_entries {
            let Some((&oldest, _)) = self.held.iter().min_by_key(|(_, (used, _))| used) else {
                break;
            };
            self.remove(oldest);
        }
        self.clock += 1;
        self.entries += index.len();
        self.held.insert(pack, (self.clock, index.clone()));
        index
    }

    pub fn remove(&mut self, pack: Digest) {
        self.entries -= self.held.remove(&pack).map_or(0, |(_, index)| index.len());
    }
}
