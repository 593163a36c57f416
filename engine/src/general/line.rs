//! The states of a tray with one row or one column.
//!
//! No tile can pass another there, so a board is determined by the cell of its blank. That cell is
//! the board's rank, which lets a line have far more cells than any other puzzle.

use super::{States, Sum};
use crate::error::{Error, Result};
use crate::guard::{Guards, fingerprint};
use crate::puzzle::{Cell, Metric, Position, Puzzle, Shape};
use crate::store::Tally;

/// The longest line that is searched. A run stores a count for every cell at every depth, and the
/// number of those grows with the square of the length.
const MAX_CELLS: usize = 2000;

pub(super) struct Line {
    puzzle: Puzzle,
}

impl Line {
    /// Returns `None` if the puzzle is not a line, and an error if it is too long a line.
    pub fn of(puzzle: &Puzzle) -> Result<Option<Self>> {
        let Shape::Tray(grid) = puzzle.shape() else {
            return Ok(None);
        };
        if grid.rows().min(grid.cols()) != 1 {
            return Ok(None);
        }
        if grid.cells() > MAX_CELLS {
            return Err(Error::Unsupported(format!(
                "a tray of {grid} is past the limit of {MAX_CELLS} cells in a line; \
                 it has one state for each cell"
            )));
        }
        Ok(Some(Self {
            puzzle: puzzle.clone(),
        }))
    }
}

impl States for Line {
    type Rank = u64;

    fn start(&self) -> u64 {
        self.puzzle.home().0.into()
    }

    fn bound(&self) -> u64 {
        self.puzzle.cells() as u64
    }

    fn bipartite(&self) -> bool {
        self.puzzle.metric() == Metric::Single
    }

    fn expand(&self, blanks: &[u64], children: &mut Vec<u64>, _: Guards) -> Result<Sum<u64>> {
        let cells = self.bound();
        let longest_move = if self.puzzle.metric() == Metric::Single {
            1
        } else {
            cells
        };
        let mut sum = Sum::zero();
        for &blank in blanks {
            // Only a flipped bit can put a blank past the end, and the caller will notice that.
            let blank = blank.min(cells);
            let before = blank.saturating_sub(longest_move)..blank;
            let after = blank + 1..cells.min(blank + longest_move + 1);
            for child in before.chain(after) {
                children.push(child);
                sum.push(child);
            }
        }
        Ok(sum)
    }

    fn fingerprint(&self) -> u64 {
        fingerprint(&self.puzzle)
    }

    fn position(&self, blank: u64) -> Position {
        // The tiles are always in order, so this is the goal of a line whose blank belongs there.
        let puzzle = self
            .puzzle
            .clone()
            .with_home(Cell(blank as u32))
            .expect("a rank is below the bound");
        Position::Board(puzzle.goal())
    }

    fn tally(&self, blanks: &[u64], tally: &mut Tally) {
        for &blank in blanks {
            tally.add(Some((blank as usize).min(MAX_CELLS)), 1);
        }
    }
}
