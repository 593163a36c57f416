//! Defines the rank of a board, as a number whose digits each have their own radix.
//!
//! The tiles are given *labels* from 0. Those farthest from the blank's home come first, because a
//! search moves them last. The *slots* are the cells in a fixed order, without the blank's cell.
//! From the highest digit down, a rank holds:
//!
//! 1. how far each label's tile is turned, if tiles can turn;
//! 2. for each label, the number of lower labels in the slots before it;
//! 3. the blank's cell, in a whole number of bits.
//!
//! Take a 2x2 tray with multi-tile moves, whose blank belongs in cell 3. The last digit has radix
//! 4. The digit of label 2 therefore has weight 4 and, as that digit has three values, the digit of
//! label 1 has weight 12. The digit of label 0 is always zero.
//!
//! ```text
//! labels   in the slots   label 1   label 2   blank   rank
//!  0 1        0 1 2          1         2        3     1*12 + 2*4 + 3 = 23
//!  2 .
//!
//!  0 .        0 2 1          1         1        1     1*12 + 1*4 + 1 = 17
//!  2 1
//! ```
//!
//! # Folding
//!
//! The cells of a bipartite graph have two *colours*, and each single slide takes the blank from
//! one colour to the other. It also changes the parity of the board, so the blank's colour and the
//! order of all other labels determine the order of labels 0 and 1.
//!
//! The ranks of such a puzzle are *folded*. The digit of label 1 holds the blank's colour instead,
//! and the last digit counts only the cells of that colour. All boards of a layer have the same
//! colour, so its ranks are about four times as dense as they would be otherwise.
//!
//! `docs/general-engine.md` specifies the ranks, which are a part of the stored format.

use super::U192;
use crate::puzzle::{Cell, Metric, Puzzle, taxicab};
use std::cmp::Reverse;

/// The digits of one puzzle's ranks.
#[derive(Hash)]
pub(crate) struct Digits {
    /// All cells, in the order of the slots.
    slot_order: Vec<Cell>,
    /// For each label, its tile's cell on the solved board.
    pub homes: Vec<Cell>,
    /// For each colour, the cells that the values of the last digit stand for, in ascending order.
    /// If the ranks are not folded, all cells have colour 0.
    pub cells_by_colour: Vec<Vec<Cell>>,
    /// The radix of the last digit, which is a power of two.
    pub blank_radix: usize,
    /// A number above every rank.
    pub bound: U192,
}

/// How a rank records the cell of the blank.
pub(super) struct BlankDigits {
    pub colour: usize,
    pub last_digit: usize,
}

impl Digits {
    /// Returns `None` if the ranks would need more than 192 bits.
    pub fn of(puzzle: &Puzzle) -> Option<Self> {
        Self::new(puzzle, true)
    }

    /// Like [`Digits::of`], but the ranks are not folded even if they could be.
    pub fn unfolded(puzzle: &Puzzle) -> Option<Self> {
        Self::new(puzzle, false)
    }

    fn new(puzzle: &Puzzle, may_fold: bool) -> Option<Self> {
        // This comes first, so that a huge puzzle is turned down before any work is done on it.
        let mut arrangements = U192::from(1);
        for tiles in 1..puzzle.cells() {
            arrangements = arrangements.checked_mul(U192::from(tiles * puzzle.sides() as usize))?;
        }

        let cells: Vec<Cell> = (0..puzzle.cells() as u32).map(Cell).collect();
        let distances = distances_from_home(puzzle);
        let cells_by_colour = if may_fold {
            split_by_colour(puzzle, &cells, &distances)
        } else {
            vec![cells.clone()]
        };
        let most_of_one_colour = cells_by_colour.iter().map(Vec::len).max()?;
        let blank_radix = most_of_one_colour.next_power_of_two();

        let mut homes = cells.clone();
        homes.retain(|&cell| cell != puzzle.home());
        homes.sort_by_key(|cell| Reverse(distances[cell.index()]));

        // A wide grid is read by columns. A tile that slides to the next column then passes fewer
        // tiles than one that slides to the next row would otherwise, so fewer digits change.
        let mut slot_order = cells;
        if let Some(grid) = puzzle.grid()
            && grid.cols() > grid.rows()
        {
            slot_order.sort_by_key(|&cell| {
                let (_row, column) = grid.position(cell);
                column
            });
        }
        Some(Self {
            slot_order,
            homes,
            cells_by_colour,
            blank_radix,
            bound: arrangements.checked_mul(U192::from(blank_radix))?,
        })
    }

    pub fn is_folded(&self) -> bool {
        self.cells_by_colour.len() == 2
    }

    /// The label of the tile whose home is `home`.
    pub fn label_of(&self, home: Cell) -> usize {
        let label = self.homes.iter().position(|&other| other == home);
        label.expect("every tile has a label")
    }

    /// The cell of each slot, on a board whose blank is at `blank`.
    pub fn slots(&self, blank: Cell) -> impl Iterator<Item = Cell> {
        self.slot_order
            .iter()
            .copied()
            .filter(move |&cell| cell != blank)
    }

    pub(super) fn of_blank(&self, blank: Cell) -> BlankDigits {
        for (colour, cells) in self.cells_by_colour.iter().enumerate() {
            if let Ok(last_digit) = cells.binary_search(&blank) {
                return BlankDigits { colour, last_digit };
            }
        }
        unreachable!("every cell has a colour")
    }

    /// The weight of each label's digit. The digit of label 0 has only one value, so its weight is
    /// also that of the lowest turn. There is one weight even if there are no tiles.
    pub fn weights(&self) -> Vec<U192> {
        let mut weights = vec![U192::from(self.blank_radix); self.homes.len().max(1)];
        for label in (1..self.homes.len()).rev() {
            weights[label - 1] = weights[label] * U192::from(label + 1);
        }
        weights
    }
}

/// The number of slides that take the blank from its home to each cell. A cell that the blank
/// cannot reach gets `u32::MAX`.
fn distances_from_home(puzzle: &Puzzle) -> Vec<u32> {
    taxicab::distances_from(puzzle, puzzle.home())
        .into_iter()
        .map(|slides| slides.map_or(u32::MAX, |slides| slides as u32))
        .collect()
}

/// The cells of each colour if the puzzle's ranks can be folded, and otherwise one list of all
/// cells.
fn split_by_colour(puzzle: &Puzzle, cells: &[Cell], distances: &[u32]) -> Vec<Vec<Cell>> {
    let colour = |cell: Cell| distances[cell.index()] % 2;
    let every_slide_changes_colour = |&cell: &Cell| {
        let slides = puzzle.slides(cell);
        slides
            .iter()
            .all(|slide| colour(slide.from) != colour(cell))
    };
    let can_fold = puzzle.metric() == Metric::Single
        && puzzle.sides() == 1
        && cells.len() > 2
        && cells.iter().all(every_slide_changes_colour);
    if !can_fold {
        return vec![cells.to_vec()];
    }
    let (even, odd) = cells.iter().partition(|&&cell| colour(cell) == 0);
    vec![even, odd]
}
