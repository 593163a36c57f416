//! The packs of one depth, and the ways to find entries in them.

use super::index_cache::Index;
use super::{Entry, Extent, Key, KeyRange, Pack, Stage, Store, Tally};
use crate::error::Result;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

/// The number of indexes that a [`Finder`] keeps for itself.
const RECENT_INDEXES: usize = 16;

/// The packs of a layer or of a spill, in the order of their first keys. The packs of a layer have
/// no keys in common, but those of a spill may overlap.
///
/// A sweep adds packs near the end of one layer and removes them near the start of another, and a
/// double-ended queue does both without moving the rest. It is always kept in one piece.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Arc<Pack>>")]
pub(crate) struct Layer(VecDeque<Arc<Pack>>);

impl From<Vec<Arc<Pack>>> for Layer {
    fn from(packs: Vec<Arc<Pack>>) -> Self {
        Self(packs.into())
    }
}

impl Layer {
    pub fn packs(&self) -> &[Arc<Pack>] {
        let (packs, wrapped) = self.0.as_slices();
        assert!(wrapped.is_empty(), "the queue is kept in one piece");
        packs
    }

    pub fn insert(&mut self, pack: Arc<Pack>) {
        let position = self.0.partition_point(|other| other.first < pack.first);
        // Spare room lets the queue be put in one piece again by a single copy.
        self.0.reserve(self.0.len());
        self.0.insert(position, pack);
        self.0.make_contiguous();
    }

    /// Takes out the packs for which `unwanted` is true, and returns them in any order.
    pub fn remove(&mut self, unwanted: impl Fn(&Pack) -> bool) -> Vec<Arc<Pack>> {
        self.remove_among(0..self.0.len(), unwanted)
    }

    /// Takes out the packs whose keys all lie in `range`, and returns them in any order.
    pub fn remove_within(&mut self, range: KeyRange) -> Vec<Arc<Pack>> {
        let start = self.0.partition_point(|pack| pack.first < range.start);
        let end = self.0.partition_point(|pack| pack.first < range.end);
        self.remove_among(start..end, |pack| pack.last < range.end)
    }

    fn remove_among(
        &mut self,
        positions: Range<usize>,
        unwanted: impl Fn(&Pack) -> bool,
    ) -> Vec<Arc<Pack>> {
        // The packs that stay are moved to the front of the positions, in their order.
        let mut kept_end = positions.start;
        for position in positions.clone() {
            if !unwanted(&self.0[position]) {
                self.0.swap(kept_end, position);
                kept_end += 1;
            }
        }
        let removed = self.0.drain(kept_end..positions.end).collect();
        self.0.make_contiguous();
        removed
    }

    /// Whether every pack is resident.
    pub fn is_in_memory(&self) -> bool {
        self.0.iter().all(|pack| pack.resident.is_occupied())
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
        for pack in self.packs_near(range) {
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

    /// Some packs in a row, among which are all that meet `range`.
    fn packs_near(&self, range: KeyRange) -> &[Arc<Pack>] {
        let packs = self.packs();
        let packs = &packs[..packs.partition_point(|pack| pack.first < range.end)];
        match packs.first() {
            Some(pack) if pack.stage == Stage::Layer => {
                &packs[packs.partition_point(|pack| pack.last < range.start)..]
            }
            // A pack of a spill may reach any key above its first.
            _ => packs,
        }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Depth;

    fn range(start: u64, end: u64) -> KeyRange {
        let (start, end) = (start.into(), end.into());
        KeyRange { start, end }
    }

    fn firsts(packs: &[Arc<Pack>]) -> Vec<Key> {
        packs.iter().map(|pack| pack.first).collect()
    }

    #[test]
    fn a_layer_agrees_with_a_plain_list() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut layer = Layer::default();
        let mut plain: Vec<Arc<Pack>> = Vec::new();
        for _ in 0..3000 {
            let start = 10 * rng.u64(..60);
            let covers = range(start, start + rng.u64(1..=10));
            if plain.iter().all(|pack| pack.first != covers.start) {
                let pack = Arc::new(Pack::stand_in(Depth(1), covers, 1, Tally::default()));
                layer.insert(pack.clone());
                plain.push(pack);
                plain.sort_by_key(|pack| pack.first);
            }

            let start = rng.u64(..600);
            let keys = range(start, start + rng.u64(1..40));
            let mut meeting = plain.clone();
            meeting.retain(|pack| keys.meets(pack.first, pack.last));
            assert_eq!(firsts(layer.packs_near(keys)), firsts(&meeting));

            let is_within =
                |pack: &mut Arc<Pack>| keys.contains(pack.first) && keys.contains(pack.last);
            let within: Vec<_> = plain.extract_if(.., is_within).collect();
            let mut removed = firsts(&layer.remove_within(keys));
            removed.sort();
            assert_eq!(removed, firsts(&within));
            assert_eq!(firsts(layer.packs()), firsts(&plain));
        }
    }
}
