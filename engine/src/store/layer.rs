//! The packs of one depth, and finding entries in them.

use super::{Entry, Extent, Key, KeyRange, Pack, Store, Tally};
use crate::error::Result;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Packs in the order of their first keys. Those of a layer proper do not overlap; those of a spill do.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Layer(Vec<Arc<Pack>>);

impl Layer {
    pub fn packs(&self) -> &[Arc<Pack>] {
        &self.0
    }

    pub fn insert(&mut self, pack: Arc<Pack>) {
        self.0
            .insert(self.0.partition_point(|held| held.first < pack.first), pack);
    }

    /// Takes out the packs that `unwanted` picks.
    pub fn remove(&mut self, unwanted: impl Fn(&Pack) -> bool) -> Vec<Arc<Pack>> {
        self.0.extract_if(.., |pack| unwanted(pack)).collect()
    }

    pub fn bytes(&self) -> u64 {
        self.0
            .iter()
            .fold(0, |sum, pack| sum.saturating_add(pack.bytes))
    }

    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        self.0.iter().for_each(|pack| tally.merge(&pack.tally));
        tally
    }

    /// Every entry that holds a key of `range`, pack by pack. No other pack is touched, so others may be gone.
    pub fn extents(&self, store: &Store, range: KeyRange) -> Result<Vec<Extent<'_>>> {
        let mut extents = Vec::new();
        for pack in self
            .0
            .iter()
            .filter(|pack| range.meets(pack.first, pack.last))
        {
            let index = store.index(pack)?;
            let from = index.partition_point(|entry| entry.last < range.start);
            let entries = index[from..]
                .iter()
                .take_while(|entry| entry.key < range.end);
            extents.extend(entries.map(|&entry| Extent { pack, entry }));
        }
        Ok(extents)
    }

    /// For looking up many keys in a layer proper.
    pub fn finder<'a>(&'a self, store: &'a Store) -> Finder<'a> {
        Finder {
            layer: self,
            store,
            recent: Vec::new(),
        }
    }
}

/// Keeps the last few indexes at hand, so that look-ups seldom meet the store's lock.
pub(crate) struct Finder<'a> {
    layer: &'a Layer,
    store: &'a Store,
    recent: Vec<(usize, Arc<Vec<Entry>>)>,
}

impl<'a> Finder<'a> {
    const RECENT: usize = 16;

    /// The entry whose key is `key`.
    pub fn find(&mut self, key: Key) -> Result<Option<Extent<'a>>> {
        let at = self.layer.0.partition_point(|pack| pack.last < key);
        let Some(pack) = self.layer.0.get(at).filter(|pack| pack.first <= key) else {
            return Ok(None);
        };
        let held = self.recent.iter().rposition(|held| held.0 == at);
        if held.is_none() {
            if self.recent.len() == Self::RECENT {
                self.recent.remove(0);
            }
            self.recent.push((at, self.store.index(pack)?));
        }
        let index = &self.recent[held.unwrap_or(self.recent.len() - 1)].1;
        let found = index.binary_search_by(|entry| entry.key.cmp(&key));
        Ok(found.ok().map(|found| Extent {
            pack,
            entry: index[found],
        }))
    }
}
