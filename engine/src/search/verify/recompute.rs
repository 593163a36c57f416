//! Building the newest layer again: are the values right? Checksums cannot see a bit that flipped before it was written.

use crate::Depth;
use crate::error::{Advice, Error, Result};
use crate::run::manifest::Manifest;
use crate::store::{Extent, KeySet, Layer, Tally};
use crate::sweep::Piece;
use crate::sweep::{Rebuilder, Sources};
use rayon::prelude::*;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

/// A run of up to this many states is searched again from its start, if it has not kept the layers to begin from.
const MAX_REPLAYED: u64 = 1_000_000_000;

/// A layer to build again, and where to begin.
pub(super) struct Route {
    pub depth: Depth,
    /// The first depth to build, which follows `sources`.
    first: Depth,
    sources: Sources,
}

impl Route {
    /// To the newest finished layer, if there is one.
    pub fn to_newest(manifest: &Manifest, dir: &Path) -> Result<Option<Self>> {
        let Some(depth) = manifest.next_depth().back(1) else {
            return Ok(None);
        };
        let small = manifest
            .counts
            .iter()
            .map(|layer| layer.states)
            .sum::<u64>()
            <= MAX_REPLAYED;
        match manifest.sources(depth) {
            Some(sources) => Ok(Some(Self {
                depth,
                first: depth,
                sources,
            })),
            None if small => Ok(Some(Self {
                depth,
                first: Depth(0),
                sources: Sources::default(),
            })),
            None => Err(Error::refused(
                dir,
                format_args!(
                    "layer {depth} cannot be built again, as the two before it were not kept; {}",
                    Advice::KeepThreeLayers
                ),
            )),
        }
    }

    /// Whether the layer, built again, has the manifest's counts and the stored states.
    pub fn agrees(self, tools: &Rebuilder, manifest: &Manifest) -> Result<bool> {
        let (mut sources, all) = (self.sources, KeySet::all());
        for depth in (self.first.0..self.depth.0).map(Depth) {
            let layer = tools.layer(depth, sources.clone(), &all)?;
            let [spent, current] = sources;
            spent
                .packs()
                .iter()
                .try_for_each(|pack| tools.store.delete(pack))?;
            sources = [current, layer];
        }
        let stored = manifest.whole_layer(self.depth);
        let (mut tally, mut balance) = (Tally::default(), 0);
        tools.pieces(self.depth, sources, &all, &mut |Piece { covers, pack }| {
            let mut built = Layer::default();
            pack.into_iter().for_each(|pack| built.insert(pack));
            tally.merge(&built.tally());
            if let Some(stored) = stored {
                let mut old = stored.extents(tools.store, covers)?;
                old.retain(|extent| covers.contains(extent.entry.key));
                let new = built.extents(tools.store, covers)?;
                balance ^= fingerprint(tools, &old, &new)? ^ fingerprint(tools, &new, &old)?;
            }
            built
                .packs()
                .iter()
                .try_for_each(|pack| tools.store.delete(pack))
        })?;
        Ok(balance == 0 && tally == manifest.counts[self.depth.index()])
    }
}

/// A hash of the set of states in those of `extents` that have no twin among `others`.
///
/// Entries with the same bytes cancel without being read. Others may still hold the same states, cut elsewhere or
/// compressed otherwise.
fn fingerprint(tools: &Rebuilder, extents: &[Extent], others: &[Extent]) -> Result<u64> {
    let has_twin = |extent: &Extent| {
        let (own, at) = (
            extent.entry,
            others.binary_search_by_key(&extent.entry.key, |other| other.entry.key),
        );
        at.is_ok_and(|at| {
            crate::store::Entry {
                offset: own.offset,
                ..others[at].entry
            } == own
        })
    };
    let hash = |extent: &Extent| {
        let (hasher, mut hash) = (BuildHasherDefault::<DefaultHasher>::default(), 0);
        let fetched = tools.store.fetch(vec![*extent])?;
        fetched.parse(0, |entry, bytes| {
            tools
                .engine
                .visit(entry, bytes, &mut |state| hash ^= hasher.hash_one(state))
        })?;
        Ok(hash)
    };
    // Not in the workers' pool, which is busy until the sweep ends.
    extents
        .par_iter()
        .filter(|extent| !has_twin(extent))
        .map(hash)
        .try_reduce(|| 0, |a, b| Ok(a ^ b))
}
