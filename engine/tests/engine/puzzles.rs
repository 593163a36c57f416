//! Short ways to name the puzzles that tests use.

use puzgraph_engine::puzzle::{Metric, Puzzle};

pub fn tray(rows: usize, cols: usize) -> Puzzle {
    Puzzle::tray(rows, cols).unwrap()
}

pub fn torus(rows: usize, cols: usize) -> Puzzle {
    Puzzle::torus(rows, cols).unwrap()
}

pub fn multi_tile(puzzle: Puzzle) -> Puzzle {
    puzzle.with_metric(Metric::Multi).unwrap()
}
