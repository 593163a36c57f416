//! How far each cell is from each tile's home, from which taxicab sums are added up.

use crate::puzzle::{Board, Cell, Puzzle, taxicab};

/// The distances between all cells of a tray, torus or graph.
#[derive(Clone)]
pub(super) struct CellDistances {
    /// The distance between each two cells, or 0 if no slides lead from one to the other.
    between: Vec<Vec<usize>>,
    blank_home: usize,
}

impl CellDistances {
    pub fn of(puzzle: &Puzzle) -> Self {
        let mut between = Vec::new();
        for cell in 0..puzzle.cells() as u32 {
            let distances = taxicab::distances_from(puzzle, Cell(cell));
            let row = distances.iter().map(|distance| distance.unwrap_or(0));
            between.push(row.collect());
        }
        Self {
            between,
            blank_home: puzzle.home().index(),
        }
    }

    /// What the tile whose home is `home` adds to the taxicab sum when it lies on `cell`.
    ///
    /// The blank adds nothing. Neither do the block engine's spare cells, which are numbered after
    /// the puzzle's own.
    pub fn tile_distance(&self, home: usize, cell: usize) -> usize {
        let cells = self.between.len();
        if home == self.blank_home || home >= cells || cell >= cells {
            return 0;
        }
        self.between[home][cell]
    }

    pub fn taxicab_sum(&self, board: &Board) -> usize {
        let mut sum = 0;
        for (cell, &tile) in board.tiles().iter().enumerate() {
            if tile != 0 {
                sum += self.tile_distance(self.home_of(tile as usize), cell);
            }
        }
        sum
    }

    /// The solved board has the tiles in order from 1, and skips the blank's home.
    fn home_of(&self, tile: usize) -> usize {
        if tile <= self.blank_home {
            tile - 1
        } else {
            tile
        }
    }
}
