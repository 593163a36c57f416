//! The groups of trays and tori in closed form, for those with too many cells to compute.

use crate::puzzle::{Board, Grid, Tile};
use num_bigint::BigUint;

/// The group of a tray or torus, by Wilson's theorem.
#[derive(Clone, Copy, Debug)]
pub(super) enum Formula {
    /// A line: no tile passes another.
    Trivial,
    /// A ring: the tiles keep their cyclic order.
    Cyclic,
    /// A bipartite grid.
    Alternating(Grid),
    /// A torus with an odd side.
    Symmetric,
}

impl Formula {
    pub fn of(grid: Grid, wraps: bool) -> Self {
        match grid.rows().min(grid.cols()) {
            1 if wraps && grid.cells() > 2 => Self::Cyclic,
            1 => Self::Trivial,
            _ if wraps && (grid.rows() % 2 == 1 || grid.cols() % 2 == 1) => Self::Symmetric,
            _ => Self::Alternating(grid),
        }
    }

    pub fn order(self, tiles: usize) -> BigUint {
        match self {
            Self::Trivial => 1u8.into(),
            Self::Cyclic => tiles.into(),
            Self::Alternating(_) => factorial(tiles) / 2u8,
            Self::Symmetric => factorial(tiles),
        }
    }

    pub fn components(self, tiles: usize) -> BigUint {
        match self {
            Self::Trivial => factorial(tiles),
            Self::Cyclic => factorial(tiles - 1),
            Self::Alternating(_) => 2u8.into(),
            Self::Symmetric => 1u8.into(),
        }
    }

    pub fn connects(self, board: &Board, goal: &Board) -> bool {
        let slots = |board: &Board| {
            board
                .tiles()
                .iter()
                .copied()
                .filter(|&tile| tile != 0)
                .collect::<Vec<Tile>>()
        };
        match self {
            Self::Trivial => slots(board) == slots(goal),
            Self::Cyclic => {
                let (mut ring, goal) = (slots(board), slots(goal));
                let start = ring.iter().position(|&tile| tile == goal[0]).unwrap_or(0);
                ring.rotate_left(start);
                ring == goal
            }
            Self::Alternating(grid) => {
                // A slide changes both the permutation's parity and the colour of the blank's cell.
                let invariant = |board: &Board| {
                    let (row, col) = grid.position(board.blank());
                    (row + col + swaps(board.tiles())) % 2
                };
                invariant(board) == invariant(goal)
            }
            Self::Symmetric => true,
        }
    }
}

/// The fewest swaps that sort a permutation.
fn swaps(tiles: &[Tile]) -> usize {
    let mut tiles = tiles.to_vec();
    let mut swaps = 0;
    for cell in 0..tiles.len() {
        while tiles[cell] as usize != cell {
            let place = tiles[cell] as usize;
            tiles.swap(cell, place);
            swaps += 1;
        }
    }
    swaps
}

pub(super) fn factorial(n: usize) -> BigUint {
    /// Halving keeps the factors of like size, where long multiplication is fastest.
    fn product(low: usize, high: usize) -> BigUint {
        if high - low < 16 {
            return (low + 1..=high).map(BigUint::from).product();
        }
        let middle = low.midpoint(high);
        product(low, middle) * product(middle, high)
    }
    product(0, n)
}
