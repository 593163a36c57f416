//! The parity argument of Johnson and Story (1879), for one board.

use crate::puzzle::{Board, Puzzle, Shape, Tile};

/// Why a board on a tray can or cannot reach a goal.
///
/// A slide swaps the blank with a tile, and takes the blank one step. So it changes the parity both of the swaps
/// that are needed and of the blank's distance from home, and a board is solvable exactly when the two agree.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parity {
    /// From the goal to the board, with the blank as tile 0.
    pub tiles: Permutation,
    /// The blank's taxicab distance from its cell in the goal.
    pub blank_distance: usize,
    /// On an even width, the same without the blank, and with a separator after each row but the last.
    ///
    /// The separators are numbered from the number of cells. A horizontal slide changes nothing here and a vertical
    /// one is a cycle of odd length, so a board is solvable exactly when this permutation is even.
    pub separated: Option<Permutation>,
}

/// One order of some symbols, compared with another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Permutation {
    /// The symbols as they stand on the board.
    pub symbols: Vec<Tile>,
    /// The cycles of two symbols or more. Each symbol is followed by the one that has taken its place.
    pub cycles: Vec<Vec<Tile>>,
}

impl Parity {
    /// The argument for `board`, if the puzzle is a tray of at least 2x2 cells and both boards fit it.
    pub fn of(puzzle: &Puzzle, board: &Board, goal: &Board) -> Option<Self> {
        let &Shape::Tray(grid) = puzzle.shape() else {
            return None;
        };
        if grid.rows().min(grid.cols()) < 2
            || [board, goal]
                .iter()
                .any(|it| it.tiles().len() != grid.cells())
        {
            return None;
        }
        let separate = |board: &Board| {
            let rows = board
                .tiles()
                .chunks(grid.cols())
                .zip(grid.cells() as Tile..);
            let symbols = rows.flat_map(|(row, separator)| row.iter().copied().chain([separator]));
            symbols
                .filter(|&symbol| symbol != 0)
                .take(grid.cells() + grid.rows() - 2)
                .collect::<Vec<_>>()
        };
        Some(Self {
            tiles: Permutation::between(goal.tiles(), board.tiles().to_vec()),
            blank_distance: crate::puzzle::taxicab::between(grid, board.blank(), goal.blank()),
            separated: (grid.cols() % 2 == 0)
                .then(|| Permutation::between(&separate(goal), separate(board))),
        })
    }

    /// Whether the two parities agree.
    pub fn is_solvable(&self) -> bool {
        self.tiles.swaps() % 2 == self.blank_distance % 2
    }
}

impl Permutation {
    /// From `goal` to `symbols`, which hold the same small numbers.
    pub(crate) fn between(goal: &[Tile], symbols: Vec<Tile>) -> Self {
        let mut successor = vec![None; goal.iter().max().map_or(0, |&most| most as usize + 1)];
        for (&was, &now) in goal.iter().zip(&symbols).filter(|(was, now)| was != now) {
            successor[was as usize] = Some(now);
        }
        let cycle_from = |&first: &Tile| {
            let mut cycle: Vec<Tile> =
                std::iter::successors(Some(first), |&at| successor[at as usize].take()).collect();
            cycle.pop();
            (!cycle.is_empty()).then_some(cycle)
        };
        Self {
            cycles: goal.iter().filter_map(cycle_from).collect(),
            symbols,
        }
    }

    /// The fewest swaps that make this permutation.
    pub fn swaps(&self) -> usize {
        self.cycles.iter().map(|cycle| cycle.len() - 1).sum()
    }
}
