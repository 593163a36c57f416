//! A tray of one row or column. No tile passes another, so a board's rank is the blank's cell.

use super::States;
use crate::error::{Error, Result};
use crate::puzzle::Position;
use crate::puzzle::{Cell, Metric, Puzzle, Shape};
use crate::store::Tally;

/// A run keeps a count for every cell at every depth, which grows with the square of the length.
const MAX_CELLS: usize = 2000;

pub(super) struct Line(Puzzle);

impl Line {
    /// The line, if the puzzle is one.
    pub fn of(puzzle: &Puzzle) -> Result<Option<Self>> {
        match puzzle.shape() {
            Shape::Tray(grid) if grid.rows().min(grid.cols()) == 1 && grid.cells() <= MAX_CELLS => {
                Ok(Some(Self(puzzle.clone())))
            }
            Shape::Tray(grid) if grid.rows().min(grid.cols()) == 1 => {
                Err(Error::Unsupported(format!(
                    "a tray of {grid} is past the limit of {MAX_CELLS} cells in a line; it has one state for each cell"
                )))
            }
            _ => Ok(None),
        }
    }
}

impl States for Line {
    type Rank = u64;

    fn start(&self) -> u64 {
        self.0.home().0.into()
    }

    fn bound(&self) -> u64 {
        self.0.cells() as u64
    }

    fn bipartite(&self) -> bool {
        self.0.metric() == Metric::Single
    }

    fn expand(&self, blanks: &[u64], children: &mut Vec<u64>) -> Result<()> {
        let reach = if self.0.metric() == Metric::Single {
            1
        } else {
            self.bound()
        };
        for &blank in blanks {
            children.extend(
                (blank.saturating_sub(reach)..blank)
                    .chain(blank + 1..self.bound().min(blank + reach + 1)),
            );
        }
        Ok(())
    }

    fn position(&self, blank: u64) -> Position {
        Position::Board(
            self.0
                .clone()
                .with_home(Cell(blank as u32))
                .expect("a rank is below the bound")
                .goal(),
        )
    }

    fn tally(&self, ranks: &[u64], tally: &mut Tally) {
        ranks
            .iter()
            .for_each(|&blank| tally.add(Some(blank as usize), 1));
    }
}
