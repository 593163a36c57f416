//! Rows and columns.

use super::{Cell, PuzzleError};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The size of a tray or torus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "[usize; 2]", into = "[usize; 2]")]
pub struct Grid {
    rows: usize,
    cols: usize,
}

impl Grid {
    /// The most cells of any grid. Searches stop far earlier.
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

    /// The cell in a row and column, both from 0.
    pub fn cell(self, row: usize, col: usize) -> Result<Cell, PuzzleError> {
        if row >= self.rows || col >= self.cols {
            return Err(PuzzleError::OffGrid {
                row,
                col,
                grid: self,
            });
        }
        Ok(Cell((row * self.cols + col) as u32))
    }

    /// A cell's row and column.
    pub fn position(self, cell: Cell) -> (usize, usize) {
        (cell.index() / self.cols, cell.index() % self.cols)
    }

    /// The cells met by repeating `step` from `start`, up to the edge or, with `wrap`, until just before `start`.
    pub(super) fn ray(
        self,
        start: Cell,
        step: (isize, isize),
        wrap: bool,
    ) -> impl Iterator<Item = Cell> {
        let advance = move |at: usize, by: isize, size: usize| match wrap {
            true => Some((at + size).wrapping_add_signed(by) % size),
            false => at.checked_add_signed(by),
        };
        let next = move |&cell: &Cell| {
            let (row, col) = self.position(cell);
            let next = self
                .cell(
                    advance(row, step.0, self.rows)?,
                    advance(col, step.1, self.cols)?,
                )
                .ok()?;
            (next != start).then_some(next)
        };
        std::iter::successors(Some(start), next).skip(1)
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
        let plural = |n: usize| if n == 1 { "" } else { "s" };
        write!(
            f,
            "{} row{} x {} column{}",
            self.rows,
            plural(self.rows),
            self.cols,
            plural(self.cols)
        )
    }
}
