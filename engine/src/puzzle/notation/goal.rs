//! Goals: the boards that a solution may lead to, given by name or written out.

use super::{NotationError, parse_board};
use crate::puzzle::grid::Direction;
use crate::puzzle::{Board, Cell, Grid, Puzzle, Tile};

/// A goal, which takes its size from the puzzle that it is used on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Goal {
    /// The tiles in order, then the blank.
    BlankLast,
    /// The blank, then the tiles in order.
    BlankFirst,
    /// The tiles in a clockwise spiral from the top-left cell, with the blank at its end.
    Snail,
    /// A board, in any form that [`parse_board`] reads.
    Written(String),
}

impl Goal {
    /// The goal that `text` names. Any other text is taken for a written board, which is not read
    /// until [`Goal::board`] is called.
    pub fn new(text: &str) -> Self {
        let name = text.trim().to_lowercase().replace(['_', ' '], "-");
        for goal in [Self::BlankLast, Self::BlankFirst, Self::Snail] {
            if goal.name() == Some(&name) {
                return goal;
            }
        }
        Self::Written(text.to_owned())
    }

    /// `blank-last`, `blank-first` or `snail`. A written goal has no name.
    pub fn name(&self) -> Option<&'static str> {
        match self {
            Self::BlankLast => Some("blank-last"),
            Self::BlankFirst => Some("blank-first"),
            Self::Snail => Some("snail"),
            Self::Written(_) => None,
        }
    }

    /// The board that this goal stands for on `puzzle`.
    pub fn board(&self, puzzle: &Puzzle) -> Result<Board, NotationError> {
        let cells = puzzle.cells();
        match self {
            Self::BlankLast => Ok(Board::solved(cells, Cell(cells as u32 - 1))),
            Self::BlankFirst => Ok(Board::solved(cells, Cell(0))),
            Self::Snail => {
                let grid = puzzle.grid().ok_or(NotationError::SnailOnGraph)?;
                Ok(Board::new(snail_tiles(grid))?)
            }
            Self::Written(text) => {
                let (_, board) = parse_board(text, Some(puzzle))?;
                Ok(board)
            }
        }
    }
}

/// Lays the tiles in a spiral, by going straight on until an edge or a tile is in the way and then
/// turning clockwise. On 3x3 the result is `1 2 3/8 0 4/7 6 5`.
fn snail_tiles(grid: Grid) -> Vec<Tile> {
    let mut tiles = vec![0; grid.cells()];
    let mut cell = Cell(0);
    let mut direction = Direction::Right;
    for tile in 1..grid.cells() as Tile {
        tiles[cell.index()] = tile;
        let ahead = grid.neighbour(cell, direction);
        let ahead_is_free = ahead.is_some_and(|ahead| tiles[ahead.index()] == 0);
        if !ahead_is_free {
            direction = direction.clockwise();
        }
        cell = grid
            .neighbour(cell, direction)
            .expect("the spiral goes on while a cell is free");
    }
    tiles
}
