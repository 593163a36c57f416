//! Predicts when the general engine will beat the block engine, on a puzzle that both can search.
//!
//! The block engine's time grows with the number of segments that hold a state, and the general
//! engine's with the number of states. So the general engine wins a *sparse* search, one that
//! leaves only a few states in each segment. The thresholds here come from the timings in
//! `docs/general-engine.md`.

use super::States;
use super::digits::Digits;
use super::sliding::Sliding;
use crate::Depth;
use crate::guard::Guards;
use crate::puzzle::{Metric, Puzzle, Shape};

/// With up to this many cells there are too few segments for a layer to be spread thinly over them.
const MAX_DENSE_CELLS: usize = 16;
/// A search is sparse if its last layer has less than this fraction of all boards.
const SPARSE_FRACTION: f64 = 1e-8;
/// The trial search stops at the first layer of this many states, or after this many layers.
const TRIAL_LIMIT: usize = 2000;

/// Whether a search to `depth` would leave only a few states in each segment.
pub(crate) fn is_sparse(puzzle: &Puzzle, depth: Depth) -> bool {
    // A segment is determined by the tiles farthest from the blank's home. Single slides on a tray
    // take long to reach those, so the states of a shallow search crowd into few segments.
    if matches!(puzzle.shape(), Shape::Tray(_)) && puzzle.metric() == Metric::Single {
        return false;
    }
    if puzzle.cells() <= MAX_DENSE_CELLS {
        return false;
    }
    let Some(states) = estimate_layer_size(puzzle, depth) else {
        return false;
    };
    let boards: f64 = (1..=puzzle.cells()).map(|cells| cells as f64).product();
    states < SPARSE_FRACTION * boards
}

/// Searches the first few layers in memory, and projects their growth to `depth`. Growth slows down
/// in later layers, so the estimate errs on the high side.
fn estimate_layer_size(puzzle: &Puzzle, depth: Depth) -> Option<f64> {
    let digits = Digits::of(puzzle)?;
    if digits.bound.bit_len() > 128 {
        return None;
    }
    let states = Sliding::<u128, 5>::new(puzzle, digits);
    let mut previous = Vec::new();
    let mut current = vec![states.start()];
    for next_depth in 1..=depth.0.min(TRIAL_LIMIT as u32) {
        let mut next = Vec::new();
        states.expand(&current, &mut next, Guards::default()).ok()?;
        next.sort_unstable();
        next.dedup();
        next.retain(|rank| {
            previous.binary_search(rank).is_err() && current.binary_search(rank).is_err()
        });
        if next.len() >= TRIAL_LIMIT {
            // Odd and even layers may grow at different rates, so this averages over two layers.
            let growth = (next.len() as f64 / previous.len().max(1) as f64).sqrt();
            let layers_left = depth.0 - next_depth;
            return Some(next.len() as f64 * growth.powf(layers_left.into()));
        }
        previous = current;
        current = next;
    }
    Some(current.len() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_shallow_searches_of_large_puzzles_whose_tiles_mix_quickly_are_sparse() {
        let torus = Puzzle::torus(4, 5).unwrap();
        assert!(is_sparse(&torus, Depth(14)));
        assert!(!is_sparse(&torus, Depth(30)));
        assert!(!is_sparse(&torus, Depth(u32::MAX)));

        let tray = Puzzle::tray(4, 5).unwrap();
        assert!(!is_sparse(&tray, Depth(14)));
        let multi_tile_tray = tray.with_metric(Metric::Multi).unwrap();
        assert!(is_sparse(&multi_tile_tray, Depth(11)));

        let small_torus = Puzzle::torus(4, 4).unwrap();
        assert!(!is_sparse(&small_torus, Depth(5)));
    }
}
