//! Predicts when the general engine will beat the block engine, on a puzzle that both can search.
//!
//! The block engine's time grows with the number of segments that hold a state, and the general
//! engine's with the number of states. So the general engine wins a *sparse* search, one that
//! leaves only a few states in each segment. The thresholds here come from the timings in
//! `docs/general-engine.md`.

use super::States;
use super::arrangements::Arrangements;
use super::digits::Digits;
use super::sliding::Sliding;
use crate::Depth;
use crate::guard::Guards;
use crate::puzzle::group::PermutationGroup;
use crate::puzzle::{Metric, Permutations, Puzzle, Shape};

/// With up to this many cells there are too few segments for a layer to be spread thinly over them.
const MAX_DENSE_CELLS: usize = 16;
/// A search is sparse if its last layer has less than this fraction of all boards.
const SPARSE_FRACTION: f64 = 1e-8;
/// A group is sparse if it has less than this fraction of all permutations. A segment has room for
/// twenty million, so it then holds fewer than twenty, and those are spread over all layers.
const SPARSE_GROUP_FRACTION: f64 = 1e-6;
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
    let Some(digits) = Digits::of(puzzle).filter(|digits| digits.bound.bit_len() <= 128) else {
        return false;
    };
    let states = Sliding::<u128, 5>::new(puzzle, digits);
    is_sparse_layer(&states, depth, puzzle.cells())
}

/// Whether a search of `space` would leave only a few states in each segment, because its group is
/// small or because it ends at `max_depth`.
pub(crate) fn has_sparse_arrangements(space: &Permutations, max_depth: Option<Depth>) -> bool {
    let orbits = space.orbits();
    let moved_places = space.places() - orbits.iter().filter(|it| it.len() == 1).count();
    let order = u64::try_from(PermutationGroup::of(space).order()).unwrap_or(u64::MAX);
    if (order as f64) < SPARSE_GROUP_FRACTION * arrangements_of(moved_places) {
        return true;
    }
    // A puzzle has a cell for the blank besides those of its tiles.
    match (max_depth, Arrangements::<u128>::of(space)) {
        (Some(depth), Some(states)) if moved_places + 1 > MAX_DENSE_CELLS => {
            is_sparse_layer(&states, depth, moved_places)
        }
        _ => false,
    }
}

/// Whether the layer at `depth` is a tiny part of the arrangements of so many `things`.
fn is_sparse_layer(states: &impl States, depth: Depth, things: usize) -> bool {
    let limit = SPARSE_FRACTION * arrangements_of(things);
    estimate_layer_size(states, depth).is_some_and(|size| size < limit)
}

fn arrangements_of(things: usize) -> f64 {
    (1..=things).map(|factor| factor as f64).product()
}

/// Searches the first few layers in memory, and projects their growth to `depth`. Growth slows down
/// in later layers, so the estimate errs on the high side.
fn estimate_layer_size(states: &impl States, depth: Depth) -> Option<f64> {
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
