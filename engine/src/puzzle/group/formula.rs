//! Formulas for the groups of trays and tori, used when there are too many cells to compute them.

use crate::puzzle::{Board, Grid, Tile};
use num_bigint::BigUint;

/// The group of a tray or torus, by Wilson's theorem.
#[derive(Clone, Copy, Debug)]
pub(super) enum Formula {
    /// The cells form a line, so no tile can pass another.
    Trivial,
    /// The cells form a ring, so the tiles keep their cyclic order.
    Cyclic,
    /// The cells can be coloured like a chessboard, so only even permutations are solvable.
    Alternating(Grid),
    /// The grid is a torus with a side of odd length, so every permutation is solvable.
    Symmetric,
}

impl Formula {
    /// The formula for a tray or a torus of the size `grid`.
    pub fn of(grid: Grid, is_torus: bool) -> Self {
        let is_one_cell_wide = grid.rows() == 1 || grid.cols() == 1;
        let has_odd_side = grid.rows() % 2 == 1 || grid.cols() % 2 == 1;
        if is_one_cell_wide && is_torus && grid.cells() > 2 {
            Self::Cyclic
        } else if is_one_cell_wide {
            Self::Trivial
        } else if is_torus && has_odd_side {
            Self::Symmetric
        } else {
            Self::Alternating(grid)
        }
    }

    /// The number of solvable boards with the blank at home.
    pub fn order(self, tiles: usize) -> BigUint {
        match self {
            Self::Trivial => 1u8.into(),
            Self::Cyclic => tiles.into(),
            Self::Alternating(_) => factorial(tiles) / 2u8,
            Self::Symmetric => factorial(tiles),
        }
    }

    /// The number of classes of boards that slides connect, which is `tiles!` over the order.
    pub fn components(self, tiles: usize) -> BigUint {
        match self {
            Self::Trivial => factorial(tiles),
            Self::Cyclic => factorial(tiles - 1),
            Self::Alternating(_) => 2u8.into(),
            Self::Symmetric => 1u8.into(),
        }
    }

    /// Whether slides lead from `board` to `goal`.
    pub fn connects(self, board: &Board, goal: &Board) -> bool {
        match self {
            Self::Trivial => tiles_without_blank(board) == tiles_without_blank(goal),
            Self::Cyclic => {
                let mut ring = tiles_without_blank(board);
                let goal_ring = tiles_without_blank(goal);
                if let Some(start) = ring.iter().position(|&tile| tile == goal_ring[0]) {
                    ring.rotate_left(start);
                }
                ring == goal_ring
            }
            Self::Alternating(grid) => parity(grid, board) == parity(grid, goal),
            Self::Symmetric => true,
        }
    }
}

fn tiles_without_blank(board: &Board) -> Vec<Tile> {
    let mut tiles = board.tiles().to_vec();
    tiles.remove(board.blank().index());
    tiles
}

/// A number, 0 or 1, that no slide changes on a grid that can be coloured like a chessboard.
///
/// A slide swaps the blank with a tile, which changes the parity of the permutation. It also takes
/// the blank to a cell of the other colour. The sum of the two parities therefore stays the same.
fn parity(grid: Grid, board: &Board) -> usize {
    let (row, col) = grid.position(board.blank());
    (row + col + swaps_to_sort(board.tiles())) % 2
}

/// The fewest swaps that sort a permutation.
fn swaps_to_sort(tiles: &[Tile]) -> usize {
    let mut tiles = tiles.to_vec();
    let mut swaps = 0;
    for cell in 0..tiles.len() {
        while tiles[cell] as usize != cell {
            let sorted_cell = tiles[cell] as usize;
            tiles.swap(cell, sorted_cell);
            swaps += 1;
        }
    }
    swaps
}

pub(super) fn factorial(n: usize) -> BigUint {
    product_of_range(0, n)
}

/// The product of the numbers above `low`, up to and including `high`.
///
/// A long range is split in half, because big numbers multiply fastest when they are of like size.
fn product_of_range(low: usize, high: usize) -> BigUint {
    const SHORT_RANGE: usize = 16;
    if high - low < SHORT_RANGE {
        return (low + 1..=high).map(BigUint::from).product();
    }
    let middle = low.midpoint(high);
    product_of_range(low, middle) * product_of_range(middle, high)
}
