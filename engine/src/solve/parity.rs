//! The parity argument of Johnson and Story (1879), which says whether a tray's board is solvable.
//!
//! For example, the board `2 1/3 0` differs from the goal `1 2/3 0` by one swap, and its blank is
//! zero cells from home. One number is odd and the other even, so the board is unsolvable.

use crate::puzzle::{Board, Grid, Puzzle, Shape, Tile, taxicab};

/// Why a board on a tray can or cannot reach a goal.
///
/// A slide swaps the blank with a tile, and takes the blank one step. So it changes two parities
/// at once: that of the number of swaps that would solve the board, and that of the blank's
/// distance from home. A board is solvable exactly when the two agree.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parity {
    /// The permutation from the goal to the board, with the blank as tile 0.
    pub tiles: Permutation,
    /// The blank's taxicab distance from its cell in the goal.
    pub blank_distance: usize,
    /// A second form of the argument, for trays of even width: the permutation without the blank,
    /// and with a separator after each row but the last.
    ///
    /// The first separator's number is the number of cells, and the others count up from it. A
    /// horizontal slide leaves this permutation as it is, and a vertical one applies a cycle of odd
    /// length. So a board is solvable exactly when this permutation is even.
    pub separated: Option<Permutation>,
}

/// One order of some symbols, compared with their order in the goal.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Permutation {
    /// The symbols as they stand on the board.
    pub symbols: Vec<Tile>,
    /// The cycles of two symbols or more. Each symbol is followed by the one that has taken its
    /// place.
    pub cycles: Vec<Vec<Tile>>,
}

impl Parity {
    /// The argument for `board`. It is `None` unless the puzzle is a tray of at least 2x2 cells and
    /// both boards fit it.
    pub fn of(puzzle: &Puzzle, board: &Board, goal: &Board) -> Option<Self> {
        let &Shape::Tray(grid) = puzzle.shape() else {
            return None;
        };
        if grid.rows() < 2 || grid.cols() < 2 {
            return None;
        }
        if board.tiles().len() != grid.cells() || goal.tiles().len() != grid.cells() {
            return None;
        }
        let separated = if grid.cols().is_multiple_of(2) {
            let goal_symbols = with_separators(grid, goal);
            let symbols = with_separators(grid, board);
            Some(Permutation::between(&goal_symbols, symbols))
        } else {
            None
        };
        Some(Self {
            tiles: Permutation::between(goal.tiles(), board.tiles().to_vec()),
            blank_distance: taxicab::between(grid, board.blank(), goal.blank()),
            separated,
        })
    }

    /// Whether the two parities agree.
    pub fn is_solvable(&self) -> bool {
        self.tiles.swaps() % 2 == self.blank_distance % 2
    }
}

/// The tiles of `board` in reading order, without the blank, and with a separator between rows.
fn with_separators(grid: Grid, board: &Board) -> Vec<Tile> {
    let mut symbols = Vec::new();
    for (row, tiles) in board.tiles().chunks(grid.cols()).enumerate() {
        symbols.extend(tiles.iter().filter(|&&tile| tile != 0));
        if row + 1 < grid.rows() {
            symbols.push((grid.cells() + row) as Tile);
        }
    }
    symbols
}

impl Permutation {
    /// The permutation from `goal` to `symbols`. Both hold the same numbers, which must be small
    /// enough to index a list.
    fn between(goal: &[Tile], symbols: Vec<Tile>) -> Self {
        // For each symbol that is out of place, the symbol that has taken its place.
        let largest = goal.iter().copied().max().unwrap_or(0);
        let mut replaced_by = vec![None; largest as usize + 1];
        for (&in_goal, &on_board) in goal.iter().zip(&symbols) {
            if in_goal != on_board {
                replaced_by[in_goal as usize] = Some(on_board);
            }
        }

        // Following a cycle removes its links, so each cycle is listed only once.
        let mut cycles = Vec::new();
        for &first in goal {
            let mut cycle = Vec::new();
            let mut symbol = first;
            while let Some(next) = replaced_by[symbol as usize].take() {
                cycle.push(symbol);
                symbol = next;
            }
            if !cycle.is_empty() {
                cycles.push(cycle);
            }
        }
        Self { symbols, cycles }
    }

    /// The fewest swaps that make this permutation.
    pub fn swaps(&self) -> usize {
        self.cycles.iter().map(|cycle| cycle.len() - 1).sum()
    }
}
