//! What the digits of a board's rank mean. `docs/general-engine.md` has them as a table.
//!
//! Tiles are *labelled* from 0, those farthest from the blank's home first, since they are stirred last. From its
//! highest digit down, a rank holds each label's turn, then for each label the number of lower labels in the slots
//! before it, and last the blank's cell in a whole number of bits.
//!
//! On a bipartite graph single slides take the blank from one *colour* of cells to the other, and the colour settles
//! the board's parity. Such a puzzle is *folded*: the order of labels 0 and 1 is left out, the colour takes its place,
//! and the last digit counts only the cells of that colour. A layer's ranks are then four times as dense.

use super::U192;
use crate::puzzle::taxicab;
use crate::puzzle::{Cell, Metric, Puzzle};

pub(crate) struct Digits {
    /// All cells, in the order that gives the slots.
    pub order: Vec<Cell>,
    /// By label, the tile's cell on the solved board.
    pub homes: Vec<Cell>,
    /// The cells that the last digit names: one list, or one for each colour if the puzzle is folded.
    pub blanks: Vec<Vec<Cell>>,
    /// The radix of the last digit, a power of two.
    pub blank_radix: usize,
    /// A number above every rank.
    pub bound: U192,
}

impl Digits {
    /// `None` if the ranks would pass 192 bits.
    pub fn of(puzzle: &Puzzle) -> Option<Self> {
        let mut radixes =
            (1..puzzle.cells()).map(|labels| U192::from(labels * puzzle.sides() as usize));
        let boards = radixes.try_fold(U192::from(1), U192::checked_mul)?;
        let cells: Vec<Cell> = (0..puzzle.cells() as u32).map(Cell).collect();
        let distances = distances(puzzle);
        let colour = |cell: Cell| distances[cell.index()] % 2;
        let alternates = |&cell: &Cell| {
            puzzle
                .slides(cell)
                .iter()
                .all(|slide| colour(slide.from) != colour(cell))
        };
        let folded = puzzle.metric() == Metric::Single
            && puzzle.sides() == 1
            && cells.len() > 2
            && cells.iter().all(alternates);
        let (even, odd) = cells.iter().partition(|&&cell| colour(cell) == 0);
        let blanks: Vec<Vec<Cell>> = if folded {
            vec![even, odd]
        } else {
            vec![cells.clone()]
        };
        let blank_radix = blanks.iter().map(Vec::len).max()?.next_power_of_two();

        let mut homes: Vec<Cell> = cells
            .iter()
            .copied()
            .filter(|&cell| cell != puzzle.home())
            .collect();
        homes.sort_by_key(|cell| std::cmp::Reverse(distances[cell.index()]));
        let mut order = cells;
        // Across the shorter side, a sliding tile passes fewer others.
        if let Some(grid) = puzzle.grid().filter(|grid| grid.cols() > grid.rows()) {
            order.sort_by_key(|&cell| grid.position(cell).1);
        }
        Some(Self {
            order,
            homes,
            blanks,
            blank_radix,
            bound: boards.checked_mul(U192::from(blank_radix))?,
        })
    }

    pub fn is_folded(&self) -> bool {
        self.blanks.len() == 2
    }

    /// The cell of each slot.
    pub fn slots(&self, blank: Cell) -> impl Iterator<Item = Cell> {
        self.order
            .iter()
            .copied()
            .filter(move |&cell| cell != blank)
    }

    /// The colour and the last digit of a board whose blank is on `blank`.
    pub fn of_blank(&self, blank: Cell) -> (usize, usize) {
        let within = |(colour, cells): (usize, &Vec<Cell>)| {
            Some((colour, cells.binary_search(&blank).ok()?))
        };
        self.blanks
            .iter()
            .enumerate()
            .find_map(within)
            .expect("every cell has a colour")
    }

    /// By label, the weight of its place among the lower labels. Label 0 has but one place, and is given the weight
    /// of the turns above it.
    pub fn weights(&self) -> Vec<U192> {
        let mut weights = vec![U192::from(self.blank_radix); self.homes.len().max(1)];
        for label in (1..self.homes.len()).rev() {
            weights[label - 1] = weights[label] * U192::from(label + 1);
        }
        weights
    }
}

/// The slides that the blank needs from its home to each cell, and the greatest number for those out of its reach.
fn distances(puzzle: &Puzzle) -> Vec<u32> {
    let steps = taxicab::from_cell(puzzle, puzzle.home());
    steps
        .into_iter()
        .map(|steps| steps.map_or(u32::MAX, |steps| steps as u32))
        .collect()
}
