//! The eight ways to lay a grid on another: its reflections, and the turns that they combine to.

use super::{Cell, Grid};

/// A way to lay one grid on another. Rows and columns are exchanged first, and reversed afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reflection {
    transposes: bool,
    reverses_rows: bool,
    reverses_cols: bool,
}

impl Reflection {
    const IDENTITY: Self = Self {
        transposes: false,
        reverses_rows: false,
        reverses_cols: false,
    };
    pub const TOP_TO_BOTTOM: Self = Self {
        reverses_rows: true,
        ..Self::IDENTITY
    };
    pub const LEFT_TO_RIGHT: Self = Self {
        reverses_cols: true,
        ..Self::IDENTITY
    };
    pub const HALF_TURN: Self = Self {
        reverses_rows: true,
        reverses_cols: true,
        ..Self::IDENTITY
    };
    pub const DIAGONAL: Self = Self {
        transposes: true,
        ..Self::IDENTITY
    };
    const LEFT_TURN: Self = Self {
        transposes: true,
        ..Self::TOP_TO_BOTTOM
    };
    const RIGHT_TURN: Self = Self {
        transposes: true,
        ..Self::LEFT_TO_RIGHT
    };
    pub const ANTIDIAGONAL: Self = Self {
        transposes: true,
        ..Self::HALF_TURN
    };

    pub const ALL: [Self; 8] = [
        Self::IDENTITY,
        Self::TOP_TO_BOTTOM,
        Self::LEFT_TO_RIGHT,
        Self::HALF_TURN,
        Self::DIAGONAL,
        Self::LEFT_TURN,
        Self::RIGHT_TURN,
        Self::ANTIDIAGONAL,
    ];

    /// For each cell of `from`, the cell of `onto` that it lands on. `None` if the grids then differ in shape.
    pub fn cells(self, from: Grid, onto: Grid) -> Option<Vec<Cell>> {
        let oriented = |(row, col)| {
            if self.transposes {
                (col, row)
            } else {
                (row, col)
            }
        };
        if oriented((from.rows(), from.cols())) != (onto.rows(), onto.cols()) {
            return None;
        }
        let image = |cell| {
            let (mut row, mut col) = oriented(from.position(Cell(cell)));
            if self.reverses_rows {
                row = onto.rows() - 1 - row;
            }
            if self.reverses_cols {
                col = onto.cols() - 1 - col;
            }
            Cell((row * onto.cols() + col) as u32)
        };
        Some((0..from.cells() as u32).map(image).collect())
    }
}
