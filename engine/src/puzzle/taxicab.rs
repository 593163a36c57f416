//! Distances between cells. A board's taxicab sum (or Manhattan distance) adds up, over all of its
//! tiles, the distance from the tile's cell to its cell in the goal.

use super::{Board, Cell, Grid, Puzzle};
use std::collections::VecDeque;

/// The number of rows plus the number of columns by which two cells of a tray differ.
pub(crate) fn between(grid: Grid, a: Cell, b: Cell) -> usize {
    let (a_row, a_col) = grid.position(a);
    let (b_row, b_col) = grid.position(b);
    a_row.abs_diff(b_row) + a_col.abs_diff(b_col)
}

/// For each cell, the fewest slides that take the blank there from `start`, or `None` if the blank
/// cannot get there. This is a breadth-first search, so it works on a puzzle of any shape.
pub(crate) fn distances_from(puzzle: &Puzzle, start: Cell) -> Vec<Option<usize>> {
    let mut distances = vec![None; puzzle.cells()];
    let mut queue = VecDeque::from([(start, 0)]);
    while let Some((cell, distance)) = queue.pop_front() {
        if distances[cell.index()].is_some() {
            continue;
        }
        distances[cell.index()] = Some(distance);
        for slide in puzzle.slides(cell) {
            queue.push_back((slide.from, distance + 1));
        }
    }
    distances
}

/// For each cell of `board`, the cell that its tile has in `goal`.
pub(crate) fn goal_cells(board: &Board, goal: &Board) -> Vec<Cell> {
    let mut home_of_tile = vec![Cell(0); goal.tiles().len()];
    for (cell, &tile) in goal.tiles().iter().enumerate() {
        home_of_tile[tile as usize] = Cell(cell as u32);
    }
    board
        .tiles()
        .iter()
        .map(|&tile| home_of_tile[tile as usize])
        .collect()
}
