//! Builds a run's layers again, to find out whether their states are right.
//!
//! Checksums cannot show that. A bit that flipped in memory before a pack was sealed, or a fault in
//! a kernel, leaves wrong states under a correct checksum.

use super::comparison::{Comparison, compare_counts};
use super::second_run;
use crate::error::{Advice, Error, Result};
use crate::puzzle::Position;
use crate::run::Manifest;
use crate::store::{Edges, Entry, Extent, KeyRange, KeySet, Layer, Tally};
use crate::sweep::{Rebuilder, Sources};
use crate::{Depth, Event, Progress};
use rayon::prelude::*;
use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::time::Instant;

/// A run with no more states than this is searched again from the start, whatever it has kept.
const MAX_STATES_TO_SEARCH_AGAIN: u64 = 1_000_000_000;

/// The layers to build again: all from `first` to the run's newest.
pub(super) struct Recomputation {
    first: Depth,
    /// The two layers before `first`.
    sources: Sources,
}

/// A layer that has been built again.
struct Built {
    /// Its packs, unless they were not wanted.
    layer: Layer,
    tally: Tally,
    /// The moves out of the layer before it.
    edges: Edges,
    /// A hash of the states that are either here or in the stored layer, but not in both.
    difference: u64,
}

impl Recomputation {
    /// Plans to build as many of a run's layers again as a check may. It is `None` for a run with
    /// no layer yet, and an error if the run is large and has kept too little.
    pub fn plan(manifest: &Manifest, dir: &Path) -> Result<Option<Self>> {
        let Some(newest) = manifest.next_depth().back(1) else {
            return Ok(None);
        };
        let states: u64 = manifest.counts.iter().map(|layer| layer.states).sum();
        let candidates =
            if states <= MAX_STATES_TO_SEARCH_AGAIN || manifest.whole_layer(Depth(0)).is_some() {
                0..=newest.0
            } else {
                2..=newest.0
            };
        for first in candidates.map(Depth) {
            if let Some(sources) = manifest.sources(first) {
                return Ok(Some(Self { first, sources }));
            }
        }
        let mut cause = format!(
            "no layer can be built again, as too few were kept. {}; {}",
            second_run::describe_cost(manifest),
            Advice::RunAgain
        );
        if !manifest.complete {
            cause += &format!(". Or {}", Advice::KeepThreeLayers);
        }
        Err(Error::refused(dir, cause))
    }

    /// Builds the layers, and compares each with what the run has of it: its counts, the edges that
    /// lead to it and, if it is whole on disk, its states.
    pub fn compare(
        self,
        rebuilder: &Rebuilder,
        manifest: &Manifest,
        on_event: &mut dyn FnMut(&Event),
    ) -> Result<Comparison> {
        let newest = Depth(manifest.next_depth().0 - 1);
        // A complete run also claims that the layer after its newest is empty.
        let last = if manifest.complete {
            newest.next()
        } else {
            newest
        };
        let mut meter = ProgressMeter::new(manifest, self.first);
        let [mut previous, mut current] = self.sources;
        for depth in (self.first.0..=last.0).map(Depth) {
            on_event(&Event::Progress(meter.before(depth)));
            // The run's own copy of a layer serves as well as the new one, once the two agree. So
            // the packs of such a layer, and of the last, are deleted as soon as they are compared.
            let stored = manifest.whole_layer(depth);
            let is_needed = stored.is_none() && depth < last;
            let sources = [previous.clone(), current.clone()];
            let built = build(rebuilder, depth, sources, stored, is_needed)?;
            if let Some(mismatch) = compare_counts(manifest, depth, &built.tally, Some(built.edges))
            {
                return Comparison::differs(depth, mismatch, &built.tally);
            }
            if built.difference != 0 {
                let mismatch = Error::Mismatch {
                    what: format!(
                        "a hash of the difference between layer {depth} and the same layer built \
                         again"
                    ),
                    expected: "0".into(),
                    found: built.difference,
                };
                return Comparison::differs(depth, mismatch, &built.tally);
            }
            let is_the_runs = |depth| manifest.whole_layer(depth).is_some();
            if !depth.back(2).is_some_and(is_the_runs) {
                rebuilder.store.delete_all(previous.packs())?;
            }
            previous = current;
            current = stored.cloned().unwrap_or(built.layer);
        }
        // Only a complete run lists farthest boards, and then `previous` is its last layer.
        let strays = count_strays(rebuilder, &manifest.farthest, &previous)?;
        Comparison::of_farthest(manifest, self.first, strays)
    }
}

/// How many of `states` are not in `layer`.
fn count_strays(rebuilder: &Rebuilder, states: &[Position], layer: &Layer) -> Result<usize> {
    let mut missing: HashSet<&Position> = states.iter().collect();
    for pack in layer.packs() {
        if missing.is_empty() {
            break;
        }
        rebuilder.store.scan(pack, |entry, bytes| {
            rebuilder.engine.visit(entry, bytes, &mut |position| {
                missing.remove(&position);
            })
        })?;
    }
    Ok(missing.len())
}

/// Builds one layer, and compares it piece by piece with the `stored` one, if there is one.
fn build(
    rebuilder: &Rebuilder,
    depth: Depth,
    sources: Sources,
    stored: Option<&Layer>,
    keeps_packs: bool,
) -> Result<Built> {
    let mut layer = Layer::default();
    let mut tally = Tally::default();
    let mut difference = 0;
    let edges = rebuilder.pieces(depth, sources, &KeySet::all(), &mut |piece| {
        let mut part = Layer::default();
        if let Some(pack) = piece.pack {
            tally.merge(&pack.tally);
            if keeps_packs {
                layer.insert(pack);
                return Ok(());
            }
            part.insert(pack);
        }
        if let Some(stored) = stored {
            difference ^= hash_of_difference(rebuilder, stored, &part, piece.covers)?;
        }
        rebuilder.store.delete_all(part.packs())
    })?;
    Ok(Built {
        layer,
        tally,
        edges,
        difference,
    })
}

/// Tells how far a recomputation has come, by the counts that the run expects of it.
struct ProgressMeter<'a> {
    manifest: &'a Manifest,
    began: Instant,
    done: u64,
    total: u64,
}

impl<'a> ProgressMeter<'a> {
    fn new(manifest: &'a Manifest, first: Depth) -> Self {
        let counts = manifest.counts[first.index()..]
            .iter()
            .map(|layer| layer.states);
        Self {
            manifest,
            began: Instant::now(),
            done: 0,
            total: counts.sum(),
        }
    }

    /// The progress as the layer at `depth` is begun. Each layer must be announced once.
    fn before(&mut self, depth: Depth) -> Progress {
        let progress = Progress {
            depth,
            layer_share: 0.0,
            states: self.done,
            expected_states: Some(self.total),
            states_per_second: self.done as f64 / self.began.elapsed().as_secs_f64().max(1e-9),
            disk_bytes: self.manifest.disk_bytes(),
        };
        self.done += self
            .manifest
            .counts
            .get(depth.index())
            .map_or(0, |layer| layer.states);
        progress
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

/// Whether one of `others`, which are sorted by key, has the same bytes as `entry`, or decodes to
/// the same. Only one of the two may have been compressed.
fn has_identical(entry: &Entry, others: &[Extent]) -> bool {
    let Ok(found) = others.binary_search_by_key(&entry.key, |other| other.entry.key) else {
        return false;
    };
    let other = others[found].entry;
    // The content of a chunk with many keys is only a sum of its ranks, which says too little.
    if entry.key == entry.last && entry.content.is_some() && entry.content == other.content {
        return (entry.last, entry.states) == (other.last, other.states);
    }
    let at_same_offset = Entry {
        offset: entry.offset,
        // The content follows from the bytes, but a pack of format 1 has no checksum of it.
        content: entry.content,
        ..other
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
