//! Rearrangements of turned tiles.

use crate::puzzle::{Board, Cell, Graph, Slide};
use std::array::from_fn;

/// Every element acts on this many cells; those that a puzzle lacks stay fixed.
pub(super) const CELLS: usize = Graph::MAX_VERTICES;

/// Turns by cell, each below the number of sides.
pub(super) type Turns = [u16; CELLS];

/// The tile on cell `c` goes to `to[c]` and gains `turns[c]`.
#[derive(Clone, Debug)]
pub(super) struct Element {
    pub to: [u8; CELLS],
    pub turns: Turns,
}

impl Element {
    pub fn identity() -> Self {
        Self {
            to: from_fn(|cell| cell as u8),
            turns: [0; CELLS],
        }
    }

    /// One slide into a blank on `blank`.
    pub fn slide(blank: Cell, slide: Slide) -> Self {
        let mut element = Self::identity();
        element.to.swap(blank.index(), slide.from.index());
        element.turns[slide.from.index()] = slide.twist as u16;
        element
    }

    /// What makes `goal` of `board`. Both have the same cells.
    pub fn between(board: &Board, goal: &Board, sides: u16) -> Self {
        let mut cell_of = [0; CELLS];
        for (cell, &tile) in goal.tiles().iter().enumerate() {
            cell_of[tile as usize] = cell;
        }
        let turn = |board: &Board, cell: usize| (board.turns()[cell] % u32::from(sides)) as u16;
        let mut element = Self::identity();
        for (cell, &tile) in board.tiles().iter().enumerate() {
            let to = cell_of[tile as usize];
            element.to[cell] = to as u8;
            element.turns[cell] = (turn(goal, to) + sides - turn(board, cell)) % sides;
        }
        element
    }

    /// This, and then `next`.
    pub fn then(&self, next: &Self, sides: u16) -> Self {
        let mut product = self.clone();
        for (to, turns) in product.to.iter_mut().zip(&mut product.turns) {
            let sum = *turns + next.turns[usize::from(*to)];
            *turns = if sum >= sides { sum - sides } else { sum };
            *to = next.to[usize::from(*to)];
        }
        product
    }

    pub fn inverse(&self, sides: u16) -> Self {
        let mut inverse = Self::identity();
        for (cell, &to) in self.to.iter().enumerate() {
            inverse.to[usize::from(to)] = cell as u8;
            inverse.turns[usize::from(to)] = (sides - self.turns[cell]) % sides;
        }
        inverse
    }

    /// `turns` with each entry taken along by its tile: conjugation, on elements that only turn tiles.
    pub fn carry(&self, turns: &Turns) -> Turns {
        let mut carried = [0; CELLS];
        for (&to, &turn) in self.to.iter().zip(turns) {
            carried[usize::from(to)] = turn;
        }
        carried
    }
}
