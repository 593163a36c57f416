//! Distances between cells, from which the taxicab sum (or Manhattan distance) of a board is made.

use super::{Board, Cell, Grid, Puzzle, Slide};
use std::collections::VecDeque;

/// The rows and columns between two cells.
pub(crate) fn between(grid: Grid, a: Cell, b: Cell) -> usize {
    let (a, b) = (grid.position(a), grid.position(b));
    a.0.abs_diff(b.0) + a.1.abs_diff(b.1)
}

/// The fewest slides that take the blank from `start` to each cell, on any puzzle.
pub(crate) fn from_cell(puzzle: &Puzzle, start: Cell) -> Vec<Option<usize>> {
    let (mut steps, mut queue) = (vec![None; puzzle.cells()], VecDeque::from([(start, 0)]));
    while let Some((cell, made)) = queue.pop_front() {
        if steps[cell.index()].is_none() {
            steps[cell.index()] = Some(made);
            queue.extend(
                puzzle
                    .slides(cell)
                    .into_iter()
                    .map(|Slide { from, .. }| (from, made + 1)),
            );
        }
    }
    steps
}

/// For each cell of `board`, the cell that its tile has in `goal`.
pub(crate) fn homes(board: &Board, goal: &Board) -> Vec<Cell> {
    let mut home = vec![Cell(0); goal.tiles().len()];
    (0..)
        .zip(goal.tiles())
        .for_each(|(cell, &tile)| home[tile as usize] = Cell(cell));
    board
        .tiles()
        .iter()
        .map(|&tile| home[tile as usize])
        .collect()
}
