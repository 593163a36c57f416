//! When the general engine is faster than the block engine, on a puzzle that both can search.
//!
//! The block engine pays for each segment that holds a state, and the general engine for each state. The limits here
//! come from the timings in `docs/general-engine.md`.

use super::States;
use super::digits::Digits;
use super::sliding::Sliding;
use crate::Depth;
use crate::puzzle::{Metric, Puzzle, Shape};

/// Up to this many cells there are too few segments for a layer to be spread thinly over them.
const MAX_DENSE_CELLS: usize = 16;
/// A search of less than this share of all boards is sparse.
const SPARSE_SHARE: f64 = 1e-8;
/// The growth of the layers is judged from the first that is this large.
const PROBED_STATES: usize = 2000;

/// Whether a search to `depth` would leave only a few states in each segment.
pub(crate) fn is_sparse(puzzle: &Puzzle, depth: Depth) -> bool {
    // Single slides on a tray are slow to reach the far tiles, which name the segment.
    let local = matches!(puzzle.shape(), Shape::Tray(_)) && puzzle.metric() == Metric::Single;
    let boards: f64 = (1..=puzzle.cells()).map(|cells| cells as f64).product();
    !local
        && puzzle.cells() > MAX_DENSE_CELLS
        && width(puzzle, depth).is_some_and(|width| width < SPARSE_SHARE * boards)
}

/// About the number of states at `depth`, or more.
fn width(puzzle: &Puzzle, depth: Depth) -> Option<f64> {
    let states = Sliding::<u128, 5>::new(
        puzzle,
        Digits::of(puzzle).filter(|digits| digits.bound.bit_len() <= 128)?,
    );
    let (mut previous, mut current) = (Vec::new(), vec![states.start()]);
    for left in (0..depth.0.min(PROBED_STATES as u32)).map(|done| depth.0 - done - 1) {
        let mut next = Vec::new();
        states.expand(&current, &mut next).ok()?;
        next.sort_unstable();
        next.dedup();
        next.retain(|rank| {
            [&previous, &current]
                .iter()
                .all(|layer| layer.binary_search(rank).is_err())
        });
        if next.len() >= PROBED_STATES {
            // Odd and even layers may grow at different rates.
            let growth = (next.len() as f64 / previous.len().max(1) as f64).sqrt();
            return Some(next.len() as f64 * growth.powf(left.into()));
        }
        (previous, current) = (current, next);
    }
    Some(current.len() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_shallow_searches_of_large_and_quickly_stirred_puzzles_are_sparse() {
        let (torus, tray) = (Puzzle::torus(4, 5).unwrap(), Puzzle::tray(4, 5).unwrap());
        assert!(
            is_sparse(&torus, Depth(14))
                && !is_sparse(&torus, Depth(30))
                && !is_sparse(&torus, Depth(u32::MAX))
        );
        assert!(
            !is_sparse(&tray, Depth(14))
                && is_sparse(&tray.with_metric(Metric::Multi).unwrap(), Depth(11))
        );
        assert!(!is_sparse(&Puzzle::torus(4, 4).unwrap(), Depth(5)));
    }
}
