//! The boards that a solution may lead to.

use super::{NotationError, parse_board};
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
    /// The goal that `text` names, or else spells out.
    pub fn new(text: &str) -> Self {
        let name = text.trim().to_lowercase().replace(['_', ' '], "-");
        let mut named = [Self::BlankLast, Self::BlankFirst, Self::Snail].into_iter();
        named
            .find(|goal| goal.name() == Some(&name))
            .unwrap_or_else(|| Self::Written(text.to_owned()))
    }

    /// `blank-last`, `blank-first` or `snail`.
    pub fn name(&self) -> Option<&'static str> {
        match self {
            Self::BlankLast => Some("blank-last"),
            Self::BlankFirst => Some("blank-first"),
            Self::Snail => Some("snail"),
            Self::Written(_) => None,
        }
    }

    /// This goal on `puzzle`.
    pub fn board(&self, puzzle: &Puzzle) -> Result<Board, NotationError> {
        let blank_on = |cell: usize| Ok(puzzle.clone().with_home(Cell(cell as u32))?.goal());
        match self {
            Self::BlankLast => blank_on(puzzle.cells() - 1),
            Self::BlankFirst => blank_on(0),
            Self::Snail => Ok(Board::new(snail(
                puzzle.grid().ok_or(NotationError::SnailOnGraph)?,
            ))?),
            Self::Written(text) => Ok(parse_board(text, Some(puzzle))?.1),
        }
    }
}

fn snail(grid: Grid) -> Vec<Tile> {
    let mut tiles = vec![0; grid.cells()];
    let (mut at, mut step) = ((0, 0), (0, 1));
    for tile in 1..grid.cells() as Tile {
        tiles[at.0 * grid.cols() + at.1] = tile;
        let ahead = |step: (isize, isize)| {
            (
                at.0.wrapping_add_signed(step.0),
                at.1.wrapping_add_signed(step.1),
            )
        };
        let (row, col) = ahead(step);
        if !grid
            .cell(row, col)
            .is_ok_and(|cell| tiles[cell.index()] == 0)
        {
            step = (step.1, -step.0);
        }
        at = ahead(step);
    }
    tiles
}
