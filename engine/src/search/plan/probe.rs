//! The first layers of a search, built in memory, to anchor the models.

use super::costs::Costs;
use crate::Depth;
use crate::error::Result;
use crate::machine;
use crate::run::manifest::Manifest;
use crate::run::options::{Options, Resources};
use crate::store::{Disk, KeySet, Layer, Limits, Store};
use crate::sweep::Rebuilder;
use crate::sweep::{Budget, Engine, Pipeline};
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// The last layer below this many states shows how a search grows and packs.
const TELLING_STATES: f64 = 250_000.0;
/// A long, thin space is not followed to its end.
const MAX_LAYERS: usize = 2000;

/// Some finished layers, from depth 0.
#[derive(Default)]
pub(super) struct Sample {
    pub counts: Vec<u64>,
    /// The size of each layer, or zero where that is no longer known. That of the last is known.
    pub bytes: Vec<u64>,
    pub complete: bool,
    /// The processor time of the last layer, if it was built here.
    cpu: Duration,
}

impl Sample {
    /// The layers of a run, if it has come far enough to tell.
    pub fn of_run(manifest: &Manifest) -> Option<Self> {
        let counts: Vec<u64> = manifest.counts.iter().map(|layer| layer.states).collect();
        let bytes = (0..counts.len() as u32)
            .map(|depth| manifest.layers.get(&Depth(depth)).map_or(0, Layer::bytes));
        let sample = Self {
            counts,
            bytes: bytes.collect(),
            ..Self::default()
        };
        sample.is_telling().then_some(sample)
    }

    /// Searches until a layer is telling, and then until `time` has passed or the layers grow large for the memory.
    pub fn probe(
        engine: &dyn Engine,
        manifest: &Manifest,
        options: &Options,
        resources: Resources,
        time: Duration,
    ) -> Result<Self> {
        let nowhere = Disk {
            storage: options.storage.clone(),
            dir: PathBuf::new(),
            writable: false,
        };
        let limits = Limits {
            resident_bytes: u64::MAX,
            disk_bytes: None,
            ..resources.limits
        };
        let store = &Store::new(manifest.identity, vec![nowhere], limits);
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
            resident: true,
        };
        let (mut sample, mut sources, began) =
            (Self::default(), <[Layer; 2]>::default(), Instant::now());
        while !sample.is_telling()
            || began.elapsed() < time && sources[1].bytes() < resources.memory / 32
        {
            let (depth, cpu) = (Depth(sample.counts.len() as u32), machine::cpu_time());
            let layer = rebuilder.layer(depth, sources.clone(), &KeySet::all())?;
            if layer.packs().is_empty() {
                return Ok(Self {
                    complete: true,
                    ..sample
                });
            }
            sample.cpu = machine::cpu_time().saturating_sub(cpu);
            sample.counts.push(layer.tally().states);
            sample.bytes.push(layer.bytes());
            let [spent, current] = sources;
            spent
                .packs()
                .iter()
                .try_for_each(|pack| store.delete(pack))?;
            // Past the widest layer there is nothing more to learn, and past the depth limit nothing is asked.
            if sample.is_telling() && layer.bytes() < current.bytes()
                || options.max_depth.is_some_and(|last| depth > last)
            {
                break;
            }
            sources = [current, layer];
        }
        Ok(sample)
    }

    /// This processor's time over the fitted one. The last layers of a whole space are too small to tell.
    pub fn slowness(&self, costs: &Costs) -> f64 {
        let timed = self.counts.last().filter(|_| !self.complete);
        timed.map_or(1.0, |&states| {
            self.cpu.as_secs_f64() / costs.cpu_seconds(states as f64)
        })
    }

    fn is_telling(&self) -> bool {
        let next = |pair: &[u64]| (pair[1] as f64).powi(2) / pair[0] as f64;
        self.counts.len() >= MAX_LAYERS
            || self
                .counts
                .windows(2)
                .any(|pair| next(pair) >= TELLING_STATES)
    }
}
