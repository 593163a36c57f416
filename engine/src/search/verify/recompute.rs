//! Builds a run's newest layer again, to find out whether its states are right.
//!
//! Checksums cannot show that. A bit that flipped in memory before a pack was sealed, or a fault in
//! a kernel, leaves wrong states under a correct checksum.

use crate::Depth;
use crate::error::{Advice, Error, Result};
use crate::run::Manifest;
use crate::store::{Entry, Extent, KeyRange, KeySet, Layer, Tally};
use crate::sweep::{Rebuilder, Sources};
use rayon::prelude::*;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

/// A run that has not kept the two layers before its newest is searched again from the start,
/// provided that it has no more states than this.
const MAX_STATES_TO_SEARCH_AGAIN: u64 = 1_000_000_000;

/// A layer to build again, and the place to begin.
pub(super) struct Recomputation {
    /// The layer to compare.
    pub depth: Depth,
    /// The first layer to build on the way there.
    first_depth: Depth,
    /// The two layers before `first_depth`.
    sources: Sources,
}

impl Recomputation {
    /// Plans to build the newest finished layer again, if the run has one.
    pub fn of_newest_layer(manifest: &Manifest, dir: &Path) -> Result<Option<Self>> {
        let Some(depth) = manifest.next_depth().back(1) else {
            return Ok(None);
        };
        if let Some(sources) = manifest.sources(depth) {
            return Ok(Some(Self {
                depth,
                first_depth: depth,
                sources,
            }));
        }
        let states: u64 = manifest.counts.iter().map(|layer| layer.states).sum();
        if states > MAX_STATES_TO_SEARCH_AGAIN {
            let cause = format!(
                "layer {depth} cannot be built again, as the two before it were not kept; {}",
                Advice::KeepThreeLayers
            );
            return Err(Error::refused(dir, cause));
        }
        Ok(Some(Self {
            depth,
            first_depth: Depth(0),
            sources: Sources::default(),
        }))
    }

    /// Builds the layer, and returns whether it has the manifest's counts. If the layer is whole on
    /// disk, it must also have the stored states.
    pub fn agrees(self, rebuilder: &Rebuilder, manifest: &Manifest) -> Result<bool> {
        let all_keys = KeySet::all();
        let mut sources = self.sources;
        for depth in self.first_depth.0..self.depth.0 {
            let next = rebuilder.layer(Depth(depth), sources.clone(), &all_keys)?;
            let [previous, current] = sources;
            rebuilder.store.delete_all(previous.packs())?;
            sources = [current, next];
        }

        // Each piece is compared and deleted as soon as it is built, so the layer needs no room.
        let stored = manifest.whole_layer(self.depth);
        let mut tally = Tally::default();
        let mut difference = 0;
        rebuilder.pieces(self.depth, sources, &all_keys, &mut |piece| {
            let mut built = Layer::default();
            if let Some(pack) = piece.pack {
                built.insert(pack);
            }
            tally.merge(&built.tally());
            if let Some(stored) = stored {
                difference ^= hash_of_difference(rebuilder, stored, &built, piece.covers)?;
            }
            rebuilder.store.delete_all(built.packs())
        })?;
        Ok(difference == 0 && tally == manifest.counts[self.depth.index()])
    }
}

/// The XOR of the hashes of all states in the entries of `stored` and `built` that start in
/// `range`.
///
/// A state that is in both layers cancels out, so over all ranges together the result is zero if
/// the layers are equal. It need not be zero for one range, because the same states may be divided
/// into entries at other keys.
fn hash_of_difference(
    rebuilder: &Rebuilder,
    stored: &Layer,
    built: &Layer,
    range: KeyRange,
) -> Result<u64> {
    let mut old = stored.extents(rebuilder.store, range)?;
    old.retain(|extent| range.contains(extent.entry.key));
    let new = built.extents(rebuilder.store, range)?;
    Ok(hash_unmatched(rebuilder, &old, &new)? ^ hash_unmatched(rebuilder, &new, &old)?)
}

/// The XOR of the hashes of the states of `extents`. An entry that has an identical one among
/// `others` would cancel out anyway, so it is skipped without being read.
fn hash_unmatched(rebuilder: &Rebuilder, extents: &[Extent], others: &[Extent]) -> Result<u64> {
    // This uses rayon's global pool, because the workers' pool is busy until the sweep ends.
    extents
        .par_iter()
        .filter(|extent| !has_identical(&extent.entry, others))
        .map(|&extent| hash_states(rebuilder, extent))
        .try_reduce(|| 0, |a, b| Ok(a ^ b))
}

/// Whether one of `others`, which are sorted by key, differs from `entry` only in its offset.
fn has_identical(entry: &Entry, others: &[Extent]) -> bool {
    let Ok(found) = others.binary_search_by_key(&entry.key, |other| other.entry.key) else {
        return false;
    };
    let at_same_offset = Entry {
        offset: entry.offset,
        ..others[found].entry
    };
    at_same_offset == *entry
}

/// The XOR of the hashes of one entry's states.
fn hash_states(rebuilder: &Rebuilder, extent: Extent) -> Result<u64> {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let mut hash = 0;
    let mut add_state = |state| hash ^= hasher.hash_one(state);
    let fetched = rebuilder.store.fetch(vec![extent])?;
    fetched.parse(0, |entry, bytes| {
        rebuilder.engine.visit(entry, bytes, &mut add_state)
    })?;
    Ok(hash)
}
