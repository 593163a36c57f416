//! The few states of each depth that a run keeps after their layer is deleted.

use super::{Choice, Selector};
use crate::error::Result;
use crate::puzzle::Position;
use crate::sweep::Pipeline;
use crate::{Depth, Summary};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::ops::ControlFlow;

/// For each board that is wanted of a depth, the samples have an allowance of this many cells. It
/// lasts for 512 full samples of the 15-puzzle. A board with more cells than this is never kept.
const ALLOWANCE_CELLS: usize = 8192;
/// Each time that an allowance is used up, the sampled depths move this many times farther apart.
/// The size of all samples therefore grows only with the logarithm of the number of layers.
const THINNING: u32 = 4;
/// From a smaller layer, one thread draws a sample sooner than several could.
const MIN_PARALLEL_BYTES: u64 = 1 << 20;

/// Some states of one layer, drawn uniformly and without repeats.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sample {
    /// The depth of the layer.
    pub depth: Depth,
    /// The states, sorted.
    #[serde(rename = "boards")]
    pub positions: Vec<Position>,
}

/// The samples in a manifest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct KeptSamples {
    /// How many states are to be drawn from each new layer.
    pub wanted: u32,
    /// The samples so far, in the order of their depths.
    pub drawn: Vec<Sample>,
}

impl Default for KeptSamples {
    fn default() -> Self {
        Self {
            wanted: Summary::DEFAULT_SAMPLES,
            drawn: Vec::new(),
        }
    }
}

impl KeptSamples {
    /// Whether the layer at `depth` is to be sampled, if a state has so many `cells`.
    pub fn is_due(&self, depth: Depth, cells: usize) -> bool {
        if self.wanted == 0 || cells > ALLOWANCE_CELLS {
            return false;
        }
        let states: usize = self.drawn.iter().map(|sample| sample.positions.len()).sum();
        let allowances_used = states * cells / (ALLOWANCE_CELLS * self.wanted as usize);
        let stride = THINNING.saturating_pow(allowances_used as u32);
        depth.0.is_multiple_of(stride)
    }

    /// Draws the sample of the layer at `depth`. The depth is the seed, so a layer that is built
    /// again gets the same sample.
    pub fn draw(&self, depth: Depth, selector: Selector, pipeline: &Pipeline) -> Result<Sample> {
        let states = selector.layer.tally().states;
        let wanted = self.wanted.min(Summary::MAX_SAMPLES);
        let numbers: Vec<u64> = Choice::new(states, wanted.into(), depth.0.into()).collect();
        let mut positions = if selector.layer.bytes() < MIN_PARALLEL_BYTES {
            positions_at(selector, &numbers)?
        } else {
            let each_alone = numbers.par_chunks(1).map(|one| positions_at(selector, one));
            let found: Result<Vec<Vec<Position>>> = pipeline.install(|| each_alone.collect());
            found?.concat()
        };
        positions.sort_unstable();
        Ok(Sample { depth, positions })
    }
}

fn positions_at(selector: Selector, numbers: &[u64]) -> Result<Vec<Position>> {
    let mut positions = Vec::new();
    selector.select(numbers.iter().copied(), &mut |position| {
        positions.push(position);
        ControlFlow::Continue(())
    })?;
    Ok(positions)
}

impl Summary {
    /// The most states of one depth that this summary holds as a fair sample, which may be all of
    /// them. The [farthest](Summary::farthest_positions) states count only if none of them is
    /// missing, since those that are kept of a larger layer are not drawn at random.
    pub fn sampled_positions(&self, depth: impl Into<Depth>) -> Vec<Position> {
        let depth = depth.into();
        if self.complete && depth == self.depth() {
            let farthest = self.farthest_positions();
            if self.counts.last() == Some(&(farthest.len() as u64)) {
                return farthest;
            }
        }
        match self.samples.iter().find(|sample| sample.depth == depth) {
            Some(sample) => sample.positions.clone(),
            None => Vec::new(),
        }
    }

    /// Draws `count` of the [sampled states](Summary::sampled_positions) of a depth, or all of them
    /// if there are no more. The result is a uniform sample of the layer too.
    pub fn draw_positions(&self, depth: impl Into<Depth>, count: u64, seed: u64) -> Vec<Position> {
        let held = self.sampled_positions(depth);
        let numbers = Choice::new(held.len() as u64, count, seed);
        numbers
            .map(|number| held[number as usize].clone())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::puzzle::Puzzle;

    /// The depths that are sampled in a run of so many layers, each of which has enough boards.
    fn sampled_depths(layers: u32, cells: usize) -> Vec<u32> {
        let board = Position::Board(Puzzle::tray(1, 2).unwrap().goal());
        let mut kept = KeptSamples::default();
        for depth in (0..layers).map(Depth) {
            if kept.is_due(depth, cells) {
                let positions = vec![board.clone(); kept.wanted as usize];
                kept.drawn.push(Sample { depth, positions });
            }
        }
        kept.drawn.iter().map(|sample| sample.depth.0).collect()
    }

    #[test]
    fn samples_are_thinned_only_where_they_would_swell_the_manifest() {
        assert_eq!(sampled_depths(400, 20).len(), 400);
        assert_eq!(sampled_depths(400, 1_000_000), [0; 0]);
        for cells in [100, 8192] {
            let depths = sampled_depths(100_000, cells);
            assert!(depths.len() * cells < 12 * ALLOWANCE_CELLS, "{cells}");
            assert!(depths.last() > Some(&50_000), "{cells}");
        }
    }
}
