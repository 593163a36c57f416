//! The eight symmetries of a square, applied to grids: four reflections, and the four rotations
//! that pairs of them make. Here all eight are called reflections.

use super::{Cell, Grid};

/// A way to map the cells of one grid onto those of another, so that neighbours stay neighbours.
///
/// The grid is transposed first, and the order of its rows or columns is reversed afterwards. For
/// example, a quarter turn to the left is a transposition followed by a reversal of the rows:
///
/// ```text
/// a b c      a d      c f
/// d e f  ->  b e  ->  b e
///            c f      a d
/// ```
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

    /// For each cell of `from`, the cell of `onto` to which this reflection takes it. The result is
    /// `None` if the reflected grid does not have the rows and columns of `onto`.
    pub fn cells(self, from: Grid, onto: Grid) -> Option<Vec<Cell>> {
        let reflected = if self.transposes {
            from.transposed()
        } else {
            from
        };
        if reflected != onto {
            return None;
        }
        let mut images = Vec::with_capacity(from.cells());
        for cell in (0..from.cells() as u32).map(Cell) {
            let (mut row, mut col) = from.position(cell);
            if self.transposes {
                std::mem::swap(&mut row, &mut col);
            }
            if self.reverses_rows {
                row = onto.rows() - 1 - row;
            }
            if self.reverses_cols {
                col = onto.cols() - 1 - col;
            }
            images.push(onto.cell_at(row, col));
        }
        Some(images)
    }
}
