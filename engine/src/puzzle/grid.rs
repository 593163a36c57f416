//! The rows and columns of a tray or torus, and the four directions that lead from cell to cell.

use super::{Cell, PuzzleError};
use serde::{Deserialize, Serialize};
use std::fmt;

/// A direction on a grid, whose row 0 is at the top and whose column 0 is on the left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Direction {
    Up,
    Down,
    Left,
    Right,
}

impl Direction {
    pub const ALL: [Self; 4] = [Self::Up, Self::Down, Self::Left, Self::Right];

    pub fn opposite(self) -> Self {
        match self {
            Self::Up => Self::Down,
            Self::Down => Self::Up,
            Self::Left => Self::Right,
            Self::Right => Self::Left,
        }
    }

    /// The direction after a quarter turn clockwise.
    pub fn clockwise(self) -> Self {
        match self {
            Self::Up => Self::Right,
            Self::Right => Self::Down,
            Self::Down => Self::Left,
            Self::Left => Self::Up,
        }
    }
}

/// The size of a tray or torus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "[usize; 2]", into = "[usize; 2]")]
pub struct Grid {
    rows: usize,
    cols: usize,
}

impl Grid {
    /// The most cells that a grid can have. The limits of a search are far lower.
    pub const MAX_CELLS: usize = 1_000_000;

    /// A grid of at least one cell and at most [`Grid::MAX_CELLS`].
    pub fn new(rows: usize, cols: usize) -> Result<Self, PuzzleError> {
        match rows.saturating_mul(cols) {
            0 => Err(PuzzleError::EmptyGrid { rows, cols }),
            1..=Self::MAX_CELLS => Ok(Self { rows, cols }),
            _ => Err(PuzzleError::GridTooLarge { rows, cols }),
        }
    }

    /// The height.
    pub fn rows(self) -> usize {
        self.rows
    }

    /// The width.
    pub fn cols(self) -> usize {
        self.cols
    }

    /// Rows times columns.
    pub fn cells(self) -> usize {
        self.rows * self.cols
    }

    /// The grid with rows and columns exchanged.
    pub(super) fn transposed(self) -> Self {
        Self {
            rows: self.cols,
            cols: self.rows,
        }
    }

    /// The cell in a row and a column, both counted from 0.
    pub fn cell(self, row: usize, col: usize) -> Result<Cell, PuzzleError> {
        if row >= self.rows || col >= self.cols {
            return Err(PuzzleError::OffGrid {
                row,
                col,
                grid: self,
            });
        }
        Ok(self.cell_at(row, col))
    }

    /// Like [`Grid::cell`], for a row and a column that are known to be on the grid.
    pub(super) fn cell_at(self, row: usize, col: usize) -> Cell {
        Cell((row * self.cols + col) as u32)
    }

    /// A cell's row and column.
    pub fn position(self, cell: Cell) -> (usize, usize) {
        (cell.index() / self.cols, cell.index() % self.cols)
    }

    /// The cell next to `cell` in `direction` on a tray, or `None` at the tray's edge.
    pub(super) fn neighbour(self, cell: Cell, direction: Direction) -> Option<Cell> {
        let (mut row, mut col) = self.position(cell);
        match direction {
            Direction::Up => row = row.checked_sub(1)?,
            Direction::Down => row += 1,
            Direction::Left => col = col.checked_sub(1)?,
            Direction::Right => col += 1,
        }
        self.cell(row, col).ok()
    }

    /// The cell next to `cell` in `direction` on a torus. A cell is never its own neighbour, so a
    /// torus of one row has none above or below, and a torus of one column none to either side.
    pub(super) fn wrapping_neighbour(self, cell: Cell, direction: Direction) -> Option<Cell> {
        let (mut row, mut col) = self.position(cell);
        match direction {
            Direction::Up => row += self.rows - 1,
            Direction::Down => row += 1,
            Direction::Left => col += self.cols - 1,
            Direction::Right => col += 1,
        }
        let neighbour = self.cell_at(row % self.rows, col % self.cols);
        if neighbour == cell {
            None
        } else {
            Some(neighbour)
        }
    }
}

impl TryFrom<[usize; 2]> for Grid {
    type Error = PuzzleError;

    fn try_from([rows, cols]: [usize; 2]) -> Result<Self, PuzzleError> {
        Self::new(rows, cols)
    }
}

impl From<Grid> for [usize; 2] {
    fn from(grid: Grid) -> Self {
        [grid.rows, grid.cols]
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = if self.rows == 1 { "row" } else { "rows" };
        let columns = if self.cols == 1 { "column" } else { "columns" };
        write!(f, "{} {rows} x {} {columns}", self.rows, self.cols)
    }
}
