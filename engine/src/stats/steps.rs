//! How far each cell is from each tile's home.

use crate::puzzle::taxicab;
use crate::puzzle::{Board, Cell, Puzzle};

/// The cells' distances from each other, and the blank's home.
#[derive(Clone)]
pub(super) struct Steps {
    between: Vec<Vec<usize>>,
    home: usize,
}

impl Steps {
    pub fn of(puzzle: &Puzzle) -> Self {
        let from = |cell| {
            taxicab::from_cell(puzzle, Cell(cell))
                .into_iter()
                .map(|steps| steps.unwrap_or(0))
                .collect()
        };
        Self {
            between: (0..puzzle.cells() as u32).map(from).collect(),
            home: puzzle.home().index(),
        }
    }

    /// What the tile whose home is `home` adds to the sum when it lies on `cell`. The blank adds nothing, and neither
    /// does a place that no slides lead to, such as one of the block engine's spare cells.
    pub fn tile(&self, home: usize, cell: usize) -> usize {
        let steps = self.between.get(home).and_then(|steps| steps.get(cell));
        steps.copied().filter(|_| home != self.home).unwrap_or(0)
    }

    pub fn sum(&self, board: &Board) -> usize {
        let home = |tile: usize| tile - usize::from(tile <= self.home);
        let tiles = board
            .tiles()
            .iter()
            .enumerate()
            .filter(|(_, tile)| **tile != 0);
        tiles
            .map(|(cell, &tile)| self.tile(home(tile as usize), cell))
            .sum()
    }
}
