//! A search's layers from its start to its end, and the disk that they take on the way.

use super::costs::{self, Costs};
use super::probe::Sample;
use super::{PlannedLayer, growth};
use crate::run::checks::Expectations;
use crate::run::manifest::Manifest;
use crate::run::subject::Subject;
use crate::sweep::Budget;
use crate::{Depth, Keep};

/// What a peak is raised by, so that it covers the error of the model: with known counts, and with modelled ones.
pub(super) const MARGINS: (f64, f64) = (1.18, 1.4);
/// Packs that have served wait for a commit: up to this many bytes, or this share of a layer.
const LINGERING: (f64, f64) = (32e6, 0.08);
/// The bytes of a manifest: for itself, for each layer and for each pack. Three are on disk during a commit.
const MANIFEST_BYTES: [f64; 3] = [2000.0, 120.0, 280.0];

pub(super) struct Forecast {
    /// Every layer's states and bytes.
    layers: Vec<(f64, f64)>,
    /// How many of the counts are known, not modelled.
    pub known: usize,
    pub costs: Costs,
    budget: Budget,
}

/// The states of a search, or more.
pub(super) fn most_states(subject: &Subject, expectations: &Expectations) -> f64 {
    let number = |digits: String| digits.parse().unwrap_or(f64::MAX);
    match subject {
        Subject::Puzzle(_) => expectations
            .total
            .as_ref()
            .map_or(f64::MAX, |total| number(total.to_string())),
        Subject::Space(space) => number(space.bound.0.to_string()),
        Subject::Permutations(space) => (1..=space.places()).map(|factor| factor as f64).product(),
    }
}

impl Forecast {
    pub fn new(
        manifest: &Manifest,
        expectations: &Expectations,
        sample: &Sample,
        budget: Budget,
    ) -> Self {
        let published = expectations
            .published
            .as_ref()
            .filter(|table| table.counts.len() > sample.counts.len());
        let (counts, complete) = published.map_or((&sample.counts, sample.complete), |it| {
            (&it.counts, it.complete)
        });
        let mut counts: Vec<f64> = counts.iter().map(|&count| count as f64).collect();
        let known = counts.len();
        if !complete {
            counts.extend(growth::beyond(
                &counts,
                most_states(&manifest.subject, expectations),
            ));
        }
        let costs = Costs::new(manifest, counts.iter().sum(), sample);
        let measured = |depth: usize| {
            sample
                .bytes
                .get(depth)
                .filter(|&&bytes| bytes > 0)
                .map(|&bytes| bytes as f64)
        };
        let layer = |(depth, states)| {
            (
                states,
                measured(depth).unwrap_or_else(|| costs.bytes(states).ceil()),
            )
        };
        Self {
            layers: counts.into_iter().enumerate().map(layer).collect(),
            known,
            costs,
            budget,
        }
    }

    /// Every layer, in a run that keeps so many.
    pub fn layers(&self, keep: Keep) -> Vec<PlannedLayer> {
        let bytes = |depth: Option<usize>| depth.map_or(0.0, |depth| self.layers[depth].1);
        let packs = |bytes| costs::packs(bytes, self.budget);
        let (mut kept, mut kept_packs, mut gone) = (0.0, 0.0, 0.0);
        let layer = |(depth, &(states, own)): (usize, &(f64, f64))| {
            let (current, previous) = (bytes(depth.checked_sub(1)), bytes(depth.checked_sub(2)));
            // The layer that has just ceased to be kept. If it is `previous`, it goes pack by pack as this one grows.
            let age = if let Keep::Newest(layers @ 2..) = keep {
                layers as usize + 1
            } else {
                2
            };
            let left = depth
                .checked_sub(age)
                .filter(|&old| !keep.keeps(Depth(old as u32), Depth(depth as u32)));
            let (leaving, serves) = (bytes(left), left.is_some() && age == 2);
            kept = f64::max(kept + current - leaving, current);
            kept_packs = f64::max(kept_packs + packs(current) - packs(leaving), 0.0);
            // A spill pack may span all keys, and so stay until the layer is done.
            let spill = self.costs.spill(current, own);
            let passing = if serves { previous } else { 0.0 };
            gone += leaving;
            let lingering = (LINGERING.1 * passing).max(LINGERING.0).min(gone);
            let changing =
                (passing.max(own) + lingering).min(passing + own + leaving.min(LINGERING.0));
            let files = kept_packs + packs(spill) + packs(own).max(packs(passing));
            let manifests = 3.0
                * (MANIFEST_BYTES[0]
                    + MANIFEST_BYTES[1] * depth as f64
                    + MANIFEST_BYTES[2] * files);
            let margin = if depth < self.known {
                MARGINS.0
            } else {
                MARGINS.1
            };
            PlannedLayer {
                depth: Depth(depth as u32),
                states,
                bytes: own,
                disk_bytes: (margin * (kept + spill + changing.max(leaving)) + manifests).ceil(),
                files,
            }
        };
        self.layers.iter().enumerate().map(layer).collect()
    }
}

/// The first of `layers` that needs more than `room`.
pub(super) fn first_misfit(layers: &[PlannedLayer], room: u64) -> Option<&PlannedLayer> {
    layers.iter().find(|layer| layer.disk_bytes > room as f64)
}

pub(super) fn peak(layers: &[PlannedLayer]) -> f64 {
    layers
        .iter()
        .map(|layer| layer.disk_bytes)
        .fold(0.0, f64::max)
}
