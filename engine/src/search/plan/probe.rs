//! Builds the first layers of a search in memory, to calibrate the models of growth and cost.

use super::costs::Costs;
use crate::Depth;
use crate::error::Result;
use crate::machine;
use crate::run::manifest::Manifest;
use crate::run::options::{Options, Resources};
use crate::store::{Disk, KeySet, Layer, Limits, Placement, Store};
use crate::sweep::{Budget, Engine, Pipeline, Rebuilder};
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// A sample shows how a search grows and compresses once its next layer would be this large.
const ENOUGH_STATES: f64 = 250_000.0;
/// A space whose layers stay small is followed for no more than this many layers.
const MAX_LAYERS: usize = 2000;
/// A timed probe goes on only while this many of its newest layer would fit in memory.
const LAYERS_IN_MEMORY: u64 = 32;

/// Some finished layers, from depth 0.
#[derive(Default)]
pub(super) struct Sample {
    pub counts: Vec<u64>,
    /// The size of each layer, or zero for one that the run has deleted. The last is never zero.
    pub bytes: Vec<u64>,
    /// Whether these are all the layers of the search.
    pub complete: bool,
    /// The processor time that the last layer took, if a probe built it.
    last_layer_cpu: Duration,
}

impl Sample {
    /// The layers that a run has finished, if there are enough to calibrate the models.
    pub fn of_run(manifest: &Manifest) -> Option<Self> {
        let mut sample = Self::default();
        for (depth, tally) in manifest.counts.iter().enumerate() {
            let stored = manifest.layers.get(&Depth(depth as u32));
            sample.counts.push(tally.states);
            sample.bytes.push(stored.map_or(0, Layer::bytes));
        }
        sample.is_large_enough().then_some(sample)
    }

    /// Searches in memory until the sample is large enough. It then goes on until `time` has
    /// passed, unless the layers grow too large for the memory first.
    pub fn probe(
        engine: &dyn Engine,
        manifest: &Manifest,
        options: &Options,
        resources: Resources,
        time: Duration,
    ) -> Result<Self> {
        let store = &memory_store(manifest, options, resources);
        let budget = Budget {
            processes: 1,
            task_weight: None,
            ..resources.budget
        };
        let pipeline = &Pipeline::new(budget.threads)?;
        let rebuilder = Rebuilder {
            engine,
            store,
            pipeline,
            budget,
            cancel: &options.cancel,
            placement: Placement::MEMORY,
        };

        let mut sample = Self::default();
        let mut grandparent = Layer::default();
        let mut parent = Layer::default();
        let began = Instant::now();
        loop {
            let fits_memory = parent.bytes() < resources.memory / LAYERS_IN_MEMORY;
            if sample.is_large_enough() && (began.elapsed() >= time || !fits_memory) {
                break;
            }
            let depth = Depth(sample.counts.len() as u32);
            let cpu_before = machine::cpu_time();
            let sources = [grandparent.clone(), parent.clone()];
            let layer = rebuilder.layer(depth, sources, &KeySet::all())?;
            if layer.packs().is_empty() {
                sample.complete = true;
                break;
            }
            sample.last_layer_cpu = machine::cpu_time().saturating_sub(cpu_before);
            sample.counts.push(layer.tally().states);
            sample.bytes.push(layer.bytes());
            for pack in grandparent.packs() {
                store.delete(pack)?;
            }

            // The layers after the widest show nothing new.
            let past_widest = sample.is_large_enough() && layer.bytes() < parent.bytes();
            let past_depth_limit = options.max_depth.is_some_and(|limit| depth > limit);
            if past_widest || past_depth_limit {
                break;
            }
            grandparent = parent;
            parent = layer;
        }
        Ok(sample)
    }

    /// How many times longer this processor took for the last layer than the cost model gives.
    pub fn slowdown(&self, costs: &Costs) -> f64 {
        match self.counts.last() {
            Some(&states) if !self.complete => {
                self.last_layer_cpu.as_secs_f64() / costs.cpu_seconds(states as f64)
            }
            // The last layer of a complete search is too small to time.
            _ => 1.0,
        }
    }

    fn is_large_enough(&self) -> bool {
        if self.counts.len() >= MAX_LAYERS {
            return true;
        }
        self.counts.windows(2).any(|pair| {
            let next_at_same_growth = (pair[1] as f64).powi(2) / pair[0] as f64;
            next_at_same_growth >= ENOUGH_STATES
        })
    }
}

/// A store that holds all its packs in memory, and has no directory to write in.
fn memory_store(manifest: &Manifest, options: &Options, resources: Resources) -> Store {
    let no_disk = Disk {
        storage: options.storage.clone(),
        dir: PathBuf::new(),
        writable: false,
    };
    let limits = Limits {
        resident_bytes: u64::MAX,
        disk_bytes: None,
        ..resources.limits
    };
    Store::new(manifest.identity, vec![no_disk], limits)
}
