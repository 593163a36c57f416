//! Estimates what a layer costs in bytes, files, memory and processor time, from its count.
//!
//! The estimates depend on a layer's *sparsity*: the binary logarithm of all states divided by the
//! layer's own. The states of a sparse layer lie far apart, so each takes more bits to store. The
//! constants are fitted to measured runs.

use super::probe::Sample;
use crate::EngineChoice;
use crate::puzzle::pattern::numbering::{LOW_TILES, order_count};
use crate::puzzle::{Metric, Pattern};
use crate::run::manifest::Manifest;
use crate::run::subject::Subject;
use crate::sweep::Budget;

/// The fitted constants of one engine.
struct CostModel {
    /// A stored state of a wide layer takes `base_bits + bits_per_sparsity * sparsity` bits.
    base_bits: f64,
    bits_per_sparsity: f64,
    /// Sparse layers depart from that line, by an amount that the sample measures. Towards the
    /// wide layers, the departure shrinks with this power of the sparsity.
    correction_power: f64,
    /// The spill from which a layer is built has this many bytes for each byte of the layer before,
    /// plus `spill_per_child_byte` for each byte of the layer itself.
    spill_per_parent_byte: f64,
    spill_per_child_byte: f64,
    /// The bytes that are read for each byte that is written.
    read_factor: f64,
    /// A stored state of `bits` bits takes `base_seconds + seconds_factor * bits.powi(seconds_power)`
    /// seconds of processor time.
    base_seconds: f64,
    seconds_factor: f64,
    seconds_power: i32,
    /// The bytes of memory that a sweep can make use of, for each byte of the layer.
    memory_factor: f64,
    /// The disk for a layer is multiplied by this if the layer's count is itself an estimate.
    estimated_count_margin: f64,
}

const BLOCK_ENGINE: CostModel = CostModel {
    base_bits: 3.1,
    bits_per_sparsity: 0.17,
    correction_power: 3.6,
    spill_per_parent_byte: 0.0,
    spill_per_child_byte: 0.0,
    read_factor: 2.3,
    base_seconds: 0.0,
    seconds_factor: 0.11e-9,
    seconds_power: 2,
    memory_factor: 6.0,
    estimated_count_margin: 1.4,
};

const GENERAL_ENGINE: CostModel = CostModel {
    base_bits: 1.6,
    bits_per_sparsity: 1.0,
    correction_power: 1.6,
    spill_per_parent_byte: 1.15,
    spill_per_child_byte: 0.6,
    read_factor: 1.5,
    base_seconds: 35e-9,
    seconds_factor: 5.5e-9,
    seconds_power: 1,
    memory_factor: 80.0,
    estimated_count_margin: 1.4,
};

/// Multi-tile moves scatter a layer more widely, so each state takes more bits.
const MULTI_TILE_BITS_FACTOR: f64 = 1.2;
/// They also reach each state more often, so the spill is larger.
const MULTI_TILE_SPILL_FACTOR: f64 = 1.5;
/// The times were fitted on states with up to this many moves. More take longer in proportion.
const FITTED_MOVES: f64 = 4.0;
/// The model of growth fits Cayley graphs less well than puzzles, so they get a wider margin.
const CAYLEY_COUNT_MARGIN: f64 = 1.8;

/// The seconds that a state of a pattern takes for moving its word.
const PATTERN_WORD_SECONDS: f64 = 3e-9;
/// The further seconds for finding its block. They are divided by the square root of the number of
/// orders, since a block of more orders serves more states, but has states in more layers.
const PATTERN_BLOCK_SECONDS: f64 = 250e-9;
/// A segment of an additive pattern is a source of so many others that it is read more often.
const ADDITIVE_READ_FACTOR: f64 = 6.0;

impl CostModel {
    fn for_pattern(pattern: &Pattern) -> Self {
        let orders = order_count(pattern.tiles().len().min(LOW_TILES)) as f64;
        let mut model = BLOCK_ENGINE;
        model.base_bits *= MULTI_TILE_BITS_FACTOR;
        model.base_seconds = PATTERN_WORD_SECONDS + PATTERN_BLOCK_SECONDS / orders.sqrt();
        model.seconds_factor = 0.0;
        if pattern.is_additive() {
            model.read_factor = ADDITIVE_READ_FACTOR;
        }
        model
    }

    fn for_search(manifest: &Manifest) -> Self {
        if let Subject::Pattern(pattern) = &manifest.subject {
            return Self::for_pattern(pattern);
        }
        let mut model = if manifest.method.kind() == EngineChoice::Block {
            BLOCK_ENGINE
        } else {
            GENERAL_ENGINE
        };
        // A space that is not a puzzle is costed like a puzzle with multi-tile moves.
        let puzzle = manifest.subject.puzzle();
        if puzzle.is_none_or(|puzzle| puzzle.metric() == Metric::Multi) {
            model.base_bits *= MULTI_TILE_BITS_FACTOR;
            model.spill_per_parent_byte *= MULTI_TILE_SPILL_FACTOR;
            model.spill_per_child_byte *= MULTI_TILE_SPILL_FACTOR;
        }
        if let Subject::Permutations(space) = &manifest.subject {
            let slowdown = (space.moves().len() as f64 / FITTED_MOVES).max(1.0);
            model.base_seconds *= slowdown;
            model.seconds_factor *= slowdown;
            model.estimated_count_margin = CAYLEY_COUNT_MARGIN;
        }
        model
    }
}

/// An engine's cost model, calibrated for one search.
pub(super) struct Costs {
    model: CostModel,
    total_states: f64,
    /// The share of the states that is stored: a half with symmetry, and otherwise all.
    stored_share: f64,
    /// The sparsity of the sample's last layer.
    sample_sparsity: f64,
    /// How many more bits a state of that layer took than the model gives. It may be negative.
    sample_excess_bits: f64,
}

impl Costs {
    /// Calibrates the model so that it gives the measured size of the sample's last layer.
    pub fn new(manifest: &Manifest, total_states: f64, sample: &Sample) -> Self {
        let has_symmetry = manifest.method.has_symmetry();
        let mut costs = Self {
            model: CostModel::for_search(manifest),
            total_states,
            stored_share: if has_symmetry { 0.5 } else { 1.0 },
            sample_sparsity: 1.0,
            sample_excess_bits: 0.0,
        };
        if let Some(&states) = sample.counts.last()
            && let Some(&bytes) = sample.bytes.last()
        {
            let states = states as f64;
            let measured_bits = 8.0 * bytes as f64 / (costs.stored_share * states);
            costs.sample_excess_bits = measured_bits - costs.bits_per_state(states);
            costs.sample_sparsity = costs.sparsity(states);
        }
        costs
    }

    fn sparsity(&self, states: f64) -> f64 {
        (self.total_states / states).log2().max(1.0)
    }

    /// The bits for each stored state of a layer that has `states` states.
    fn bits_per_state(&self, states: f64) -> f64 {
        let model = &self.model;
        let sparsity = self.sparsity(states);
        let fitted = model.base_bits + model.bits_per_sparsity * sparsity;
        let relative_sparsity = (sparsity / self.sample_sparsity).min(1.0);
        let correction = self.sample_excess_bits * relative_sparsity.powf(model.correction_power);
        (fitted + correction).max(1.0)
    }

    /// The size on disk of a layer that has `states` states.
    pub fn layer_bytes(&self, states: f64) -> f64 {
        self.stored_share * states * self.bits_per_state(states) / 8.0
    }

    /// The size of the spill between a layer and the next, given the sizes of the two.
    pub fn spill_bytes(&self, parent_bytes: f64, child_bytes: f64) -> f64 {
        self.model.spill_per_parent_byte * parent_bytes
            + self.model.spill_per_child_byte * child_bytes
    }

    pub fn bytes_read(&self, bytes_written: f64) -> f64 {
        self.model.read_factor * bytes_written
    }

    /// The time to build a layer, on the processor that the constants were fitted on.
    pub fn cpu_seconds(&self, states: f64) -> f64 {
        let model = &self.model;
        let bits_factor = self.bits_per_state(states).powi(model.seconds_power);
        self.stored_share * states * (model.base_seconds + model.seconds_factor * bits_factor)
    }

    /// What the disk for a layer is multiplied by, if the layer's count is itself an estimate.
    pub fn estimated_count_margin(&self) -> f64 {
        self.model.estimated_count_margin
    }

    /// The memory that the search can make use of while it builds a layer of this size.
    pub fn memory_bytes(&self, layer_bytes: f64) -> f64 {
        self.model.memory_factor * layer_bytes
    }
}

const PACKS_PER_WORKER: f64 = 32.0;
const SMALLEST_PACK_BYTES: f64 = 40e3;
const LARGEST_PACK_BYTES: f64 = 150e6;
/// A pack is also small enough for this many to fit in one worker's share of the memory.
const PACKS_IN_WORKER_MEMORY: f64 = 20.0;

/// How many packs hold `bytes`: a few dozen for each worker, unless those would be tiny or huge.
pub(super) fn pack_count(bytes: f64, budget: Budget) -> f64 {
    let threads = budget.threads as f64;
    let fits_memory = budget.memory as f64 / (PACKS_IN_WORKER_MEMORY * threads);
    let fewest = bytes / fits_memory.min(LARGEST_PACK_BYTES);
    let most = bytes / SMALLEST_PACK_BYTES;
    let preferred = PACKS_PER_WORKER * threads * budget.processes as f64;
    preferred.min(most).max(fewest).ceil()
}
