//! The packs of one depth, and the ways to find entries in them.

use super::index_cache::Index;
use super::{Entry, Extent, Key, KeyRange, Pack, Store, Tally};
use crate::error::Result;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The number of indexes that a [`Finder`] keeps for itself.
const RECENT_INDEXES: usize = 16;

/// The packs of a layer or of a spill, in the order of their first keys. The packs of a layer have
/// no keys in common, but those of a spill may overlap.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Layer(Vec<Arc<Pack>>);

impl Layer {
    pub fn packs(&self) -> &[Arc<Pack>] {
        &self.0
    }

    pub fn insert(&mut self, pack: Arc<Pack>) {
        let position = self.0.partition_point(|other| other.first < pack.first);
        self.0.insert(position, pack);
    }

    /// Takes out the packs for which `unwanted` is true, and returns them.
    pub fn remove(&mut self, unwanted: impl Fn(&Pack) -> bool) -> Vec<Arc<Pack>> {
        self.0.extract_if(.., |pack| unwanted(pack)).collect()
    }

    /// The size of all its packs.
    pub fn bytes(&self) -> u64 {
        let sizes = self.0.iter().map(|pack| pack.bytes);
        sizes.fold(0, u64::saturating_add)
    }

    /// The states of all its packs.
    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        for pack in &self.0 {
            tally.merge(&pack.tally);
        }
        tally
    }

    /// Every entry whose keys meet `range`, pack by pack. Packs outside the range are not opened,
    /// so it does no harm if they have been deleted.
    pub fn extents(&self, store: &Store, range: KeyRange) -> Result<Vec<Extent<'_>>> {
        let mut extents = Vec::new();
        for pack in &self.0 {
            if !range.meets(pack.first, pack.last) {
                continue;
            }
            let index = store.index(pack)?;
            let start = index.partition_point(|entry| entry.last < range.start);
            for &entry in &index[start..] {
                if entry.key >= range.end {
                    break;
                }
                extents.push(Extent { pack, entry });
            }
        }
        Ok(extents)
    }

    /// Prepares to look up many keys. The packs must not overlap, so this is not for a spill.
    pub fn finder<'a>(&'a self, store: &'a Store) -> Finder<'a> {
        Finder {
            layer: self,
            store,
            recent: Vec::new(),
        }
    }
}

/// Looks up entries of a layer by their keys. It keeps the last few indexes that it has loaded, so
/// that it seldom has to wait for the lock on the store's cache.
pub(crate) struct Finder<'a> {
    layer: &'a Layer,
    store: &'a Store,
    /// The index that was loaded last comes last.
    recent: Vec<RecentIndex>,
}

struct RecentIndex {
    /// The position of the pack in the layer.
    position: usize,
    entries: Index,
}

impl<'a> Finder<'a> {
    /// The entry whose key is `key`, if there is one.
    pub fn find(&mut self, key: Key) -> Result<Option<Extent<'a>>> {
        let packs = self.layer.packs();
        let position = packs.partition_point(|pack| pack.last < key);
        let pack = match packs.get(position) {
            Some(pack) if pack.first <= key => pack,
            _ => return Ok(None),
        };
        let index = self.index(position)?;
        let Ok(found) = index.binary_search_by(|entry| entry.key.cmp(&key)) else {
            return Ok(None);
        };
        let entry = index[found];
        Ok(Some(Extent { pack, entry }))
    }

    /// The index of the pack at `position` in the layer.
    fn index(&mut self, position: usize) -> Result<&[Entry]> {
        let is_wanted = |index: &RecentIndex| index.position == position;
        if let Some(slot) = self.recent.iter().rposition(is_wanted) {
            return Ok(&self.recent[slot].entries);
        }
        if self.recent.len() == RECENT_INDEXES {
            self.recent.remove(0);
        }
        let entries = self.store.index(&self.layer.packs()[position])?;
        self.recent.push(RecentIndex { position, entries });
        Ok(&self.recent[self.recent.len() - 1].entries)
    }
}
