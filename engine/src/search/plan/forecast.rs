//! Forecasts every layer of a search, and the disk that is in use while each one is built.

use super::costs::{Costs, pack_count};
use super::probe::Sample;
use super::{PlannedLayer, growth};
use crate::puzzle::group::PermutationGroup;
use crate::run::checks::Expectations;
use crate::run::manifest::Manifest;
use crate::run::subject::Subject;
use crate::sweep::Budget;
use crate::{Depth, Keep};

/// The disk in use is multiplied by this, to cover the error of the cost model.
pub(super) const KNOWN_COUNT_MARGIN: f64 = 1.18;

/// A pack that the search has finished with stays on disk until the next commit. Such packs take
/// up to this many bytes, or this share of their layer if that is more.
const AWAITING_COMMIT_BYTES: f64 = 32e6;
const AWAITING_COMMIT_SHARE: f64 = 0.08;

const MANIFEST_BASE_BYTES: f64 = 2000.0;
const MANIFEST_BYTES_PER_LAYER: f64 = 120.0;
const MANIFEST_BYTES_PER_PACK: f64 = 280.0;
/// During a commit, the disk has both copies of the manifest and a new one.
const MANIFESTS_ON_DISK: f64 = 3.0;

#[derive(Clone, Copy)]
struct LayerSize {
    states: f64,
    bytes: f64,
}

/// The sizes of all layers of a search, from depth 0 to the last.
pub(super) struct Forecast {
    sizes: Vec<LayerSize>,
    /// The counts of this many layers are published or were counted. The rest are estimates.
    pub known_layers: usize,
    pub costs: Costs,
    budget: Budget,
}

/// An upper bound on the number of states that a search can reach.
pub(super) fn max_states(subject: &Subject, expectations: &Expectations) -> f64 {
    match subject {
        Subject::Puzzle(_) => expectations.total.as_ref().map_or(f64::MAX, to_float),
        Subject::Pattern(pattern) => match &expectations.total {
            Some(total) => to_float(total),
            None => pattern.placements() as f64,
        },
        Subject::Space(space) => to_float(&space.bound.0),
        Subject::Permutations(space) => match &expectations.total {
            Some(total) => to_float(total),
            None => to_float(&PermutationGroup::of(space).order()),
        },
    }
}

/// Converts an integer of any width, by way of its decimal digits.
fn to_float(integer: &impl ToString) -> f64 {
    integer.to_string().parse().unwrap_or(f64::MAX)
}

impl Forecast {
    pub fn new(
        manifest: &Manifest,
        expectations: &Expectations,
        sample: &Sample,
        budget: Budget,
    ) -> Self {
        let (known, complete) = match &expectations.published {
            Some(table) if table.counts.len() > sample.counts.len() => {
                (&table.counts, table.complete)
            }
            _ => (&sample.counts, sample.complete),
        };
        let mut counts: Vec<f64> = known.iter().map(|&count| count as f64).collect();
        if !complete {
            let total = max_states(&manifest.subject, expectations);
            counts.extend(growth::extrapolate(&counts, total));
        }

        let costs = Costs::new(manifest, counts.iter().sum(), sample);
        let mut sizes = Vec::new();
        for (depth, states) in counts.into_iter().enumerate() {
            let bytes = match sample.bytes.get(depth) {
                Some(&measured) if measured > 0 => measured as f64,
                _ => costs.layer_bytes(states).ceil(),
            };
            sizes.push(LayerSize { states, bytes });
        }
        Self {
            sizes,
            known_layers: known.len(),
            costs,
            budget,
        }
    }

    /// Every layer, with the disk that building it takes in a run that keeps the layers in `keep`.
    pub fn layers(&self, keep: Keep) -> Vec<PlannedLayer> {
        let packs = |bytes| pack_count(bytes, self.budget);
        // These two describe the earlier layers that stay whole while a layer is built.
        let mut kept_bytes = 0.0;
        let mut kept_packs = 0.0;
        let mut expired_so_far = 0.0;

        let mut layers = Vec::new();
        for (depth, &LayerSize { states, bytes }) in self.sizes.iter().enumerate() {
            let parent_bytes = self.bytes_before(depth, 1);
            let expired = self.expired_layer(depth, keep);
            kept_bytes = f64::max(kept_bytes + parent_bytes - expired.bytes, parent_bytes);
            kept_packs = f64::max(kept_packs + packs(parent_bytes) - packs(expired.bytes), 0.0);
            expired_so_far += expired.bytes;

            // A pack of the spill may span all keys, so all of it may stay until the layer is done.
            let spill_bytes = self.costs.spill_bytes(parent_bytes, bytes);
            let pack_bytes = kept_bytes + spill_bytes + expired.peak_with(bytes, expired_so_far);
            let files =
                kept_packs + packs(spill_bytes) + packs(bytes).max(packs(expired.input_bytes));
            let margin = if depth < self.known_layers {
                KNOWN_COUNT_MARGIN
            } else {
                self.costs.estimated_count_margin()
            };
            layers.push(PlannedLayer {
                depth: Depth(depth as u32),
                states,
                bytes,
                disk_bytes: (margin * pack_bytes + manifest_bytes(depth, files)).ceil(),
                files,
            });
        }
        layers
    }

    /// The size of the layer that is `steps` before `depth`, or zero if there is no such layer.
    fn bytes_before(&self, depth: usize, steps: usize) -> f64 {
        match depth.checked_sub(steps) {
            Some(earlier) => self.sizes[earlier].bytes,
            None => 0.0,
        }
    }

    /// The layer that stops being kept when the one at `depth` is begun.
    fn expired_layer(&self, depth: usize, keep: Keep) -> ExpiredLayer {
        // `Newest(n)` keeps n finished layers besides the one being built. With n = 1 the layer two
        // back goes too, but only pack by pack.
        let age = match keep {
            Keep::Newest(layers) if layers >= 2 => layers as usize + 1,
            _ => 2,
        };
        if depth < age || keep.keeps(Depth((depth - age) as u32), Depth(depth as u32)) {
            return ExpiredLayer::default();
        }
        let bytes = self.bytes_before(depth, age);
        ExpiredLayer {
            bytes,
            input_bytes: if age == 2 { bytes } else { 0.0 },
        }
    }
}

/// A layer that is deleted while a new one is built. Its sizes are zero if no layer is.
#[derive(Default)]
struct ExpiredLayer {
    bytes: f64,
    /// The part of it that the new layer is built from, which is all of it or nothing. A layer is
    /// built from the two before it. The older of those is deleted pack by pack as the new layer
    /// grows, whereas any earlier layer can be deleted at once.
    input_bytes: f64,
}

impl ExpiredLayer {
    /// The most disk that this layer and a new one of `new_bytes` take together. No more can be
    /// waiting for a commit than `expired_so_far`, the bytes of all layers that have expired.
    fn peak_with(&self, new_bytes: f64, expired_so_far: f64) -> f64 {
        let awaiting_commit = (AWAITING_COMMIT_SHARE * self.input_bytes)
            .max(AWAITING_COMMIT_BYTES)
            .min(expired_so_far);
        let one_replacing_the_other = self.input_bytes.max(new_bytes) + awaiting_commit;
        let both_whole = self.input_bytes + new_bytes + self.bytes.min(AWAITING_COMMIT_BYTES);
        one_replacing_the_other.min(both_whole).max(self.bytes)
    }
}

/// The disk that the manifests take during a commit at `depth`.
fn manifest_bytes(depth: usize, packs: f64) -> f64 {
    let each = MANIFEST_BASE_BYTES
        + MANIFEST_BYTES_PER_LAYER * depth as f64
        + MANIFEST_BYTES_PER_PACK * packs;
    MANIFESTS_ON_DISK * each
}

/// The first of `layers` that needs more than `room` bytes of disk.
pub(super) fn first_misfit(layers: &[PlannedLayer], room: u64) -> Option<&PlannedLayer> {
    layers.iter().find(|layer| layer.disk_bytes > room as f64)
}

/// The most disk that any of `layers` needs.
pub(super) fn peak_disk_bytes(layers: &[PlannedLayer]) -> f64 {
    layers
        .iter()
        .map(|layer| layer.disk_bytes)
        .fold(0.0, f64::max)
}
