//! What a layer costs in bytes, files and processor time. The constants are fitted to measured runs.

use super::probe::Sample;
use crate::EngineChoice;
use crate::puzzle::Metric;
use crate::run::manifest::Manifest;
use crate::sweep::Budget;

/// The habits of an engine. A layer's *sparsity* is the binary logarithm of all states over its own.
struct Habits {
    /// The bits a stored state in a wide layer: this many, and so many more for each unit of sparsity.
    wide_bits: (f64, f64),
    /// A thin layer takes more, or less. That excess fades with this power of the sparsity.
    fading: f64,
    /// The spill from which a layer is built: so many times the layer before it, and so many times itself.
    spill: [f64; 2],
    /// Bytes read over bytes written.
    reads: f64,
    /// Processor seconds for a stored state, over this power of its bits.
    seconds: (f64, i32),
    /// Memory that the work can use, over the bytes of the layer.
    appetite: f64,
}

const BLOCK: Habits = Habits {
    wide_bits: (3.1, 0.17),
    fading: 3.6,
    spill: [0.0; 2],
    reads: 2.3,
    seconds: (0.11e-9, 2),
    appetite: 6.0,
};
const GENERAL: Habits = Habits {
    wide_bits: (1.6, 1.0),
    fading: 1.6,
    spill: [1.15, 0.6],
    reads: 1.5,
    seconds: (60e-9, 0),
    appetite: 80.0,
};
/// Multi-tile moves scatter a layer more widely, and reach each state more often: factors for its bits and its spill.
const MULTI_TILE: (f64, f64) = (1.2, 1.5);

pub(super) struct Costs {
    habits: Habits,
    total: f64,
    /// The share of the states that is stored.
    stored: f64,
    /// The sparsity of the sample's last layer, and its excess in bits a state.
    anchor: (f64, f64),
}

impl Costs {
    /// For a space of `total` states.
    pub fn new(manifest: &Manifest, total: f64, sample: &Sample) -> Self {
        let mut habits = if manifest.method.kind() == EngineChoice::Block {
            BLOCK
        } else {
            GENERAL
        };
        if manifest
            .subject
            .puzzle()
            .is_none_or(|puzzle| puzzle.metric() == Metric::Multi)
        {
            habits.wide_bits.0 *= MULTI_TILE.0;
            habits.spill = habits.spill.map(|times| times * MULTI_TILE.1);
        }
        let stored = if manifest.method.has_symmetry() {
            0.5
        } else {
            1.0
        };
        let mut costs = Self {
            habits,
            total,
            stored,
            anchor: (1.0, 0.0),
        };
        if let Some((&states, &bytes)) = sample.counts.last().zip(sample.bytes.last()) {
            let excess = 8.0 * bytes as f64 / (stored * states as f64) - costs.bits(states as f64);
            costs.anchor = (costs.sparsity(states as f64), excess);
        }
        costs
    }

    fn sparsity(&self, states: f64) -> f64 {
        (self.total / states).log2().max(1.0)
    }

    fn bits(&self, states: f64) -> f64 {
        let (
            Habits {
                wide_bits: (least, slope),
                fading,
                ..
            },
            (anchor, excess),
        ) = (&self.habits, self.anchor);
        let sparsity = self.sparsity(states);
        (least + slope * sparsity + excess * (sparsity / anchor).min(1.0).powf(*fading)).max(1.0)
    }

    pub fn bytes(&self, states: f64) -> f64 {
        self.stored * states * self.bits(states) / 8.0
    }

    /// The spill between two layers of so many bytes.
    pub fn spill(&self, from: f64, to: f64) -> f64 {
        self.habits.spill[0] * from + self.habits.spill[1] * to
    }

    pub fn bytes_read(&self, written: f64) -> f64 {
        self.habits.reads * written
    }

    pub fn cpu_seconds(&self, states: f64) -> f64 {
        let (seconds, power) = self.habits.seconds;
        self.stored * states * seconds * self.bits(states).powi(power)
    }

    pub fn memory(&self, bytes: f64) -> f64 {
        self.habits.appetite * bytes
    }
}

/// The packs that so many bytes are cut into: a few dozen for each worker, unless they would be tiny or huge.
pub(super) fn packs(bytes: f64, budget: Budget) -> f64 {
    let threads = budget.threads as f64;
    let largest = (budget.memory as f64 / (20.0 * threads)).min(150e6);
    (bytes / 40e3)
        .min(32.0 * threads * budget.processes as f64)
        .max(bytes / largest)
        .ceil()
}
