//! The elements of a puzzle's group: rearrangements that move tiles between cells and turn them.

use crate::puzzle::{Board, Cell, Graph, Slide};
use std::array::from_fn;

/// The number of cells on which every element acts. Cells that a puzzle lacks are left as they are.
pub(super) const CELLS: usize = Graph::MAX_VERTICES;

/// A number of turns for each cell. Each is below the number of sides that a tile has.
pub(super) type Turns = [u16; CELLS];

/// A rearrangement in which the tile on cell `c` goes to cell `to[c]` and gains `turns[c]` turns.
/// The blank is treated as one more tile, which never turns.
#[derive(Clone, Debug)]
pub(super) struct Element {
    pub to: [u8; CELLS],
    pub turns: Turns,
}

impl Element {
    /// The element that changes nothing.
    pub fn identity() -> Self {
        Self {
            to: from_fn(|cell| cell as u8),
            turns: [0; CELLS],
        }
    }

    /// What one slide into a blank on `blank` does.
    pub fn slide(blank: Cell, slide: Slide) -> Self {
        let mut element = Self::identity();
        element.to.swap(blank.index(), slide.from.index());
        element.turns[slide.from.index()] = slide.twist as u16;
        element
    }

    /// The element that changes `board` into `goal`. Both must have the same number of cells.
    pub fn between(board: &Board, goal: &Board, sides: u16) -> Self {
        let mut goal_cell_of_tile = [0; CELLS];
        for (cell, &tile) in goal.tiles().iter().enumerate() {
            goal_cell_of_tile[tile as usize] = cell;
        }
        let mut element = Self::identity();
        for (cell, &tile) in board.tiles().iter().enumerate() {
            let to = goal_cell_of_tile[tile as usize];
            element.to[cell] = to as u8;
            let turn_before = (board.turns()[cell] % u32::from(sides)) as u16;
            let turn_after = (goal.turns()[to] % u32::from(sides)) as u16;
            element.turns[cell] = (turn_after + sides - turn_before) % sides;
        }
        element
    }

    /// The product that applies this element first and `next` afterwards.
    pub fn then(&self, next: &Self, sides: u16) -> Self {
        let mut product = self.clone();
        for (to, turns) in product.to.iter_mut().zip(&mut product.turns) {
            let sum = *turns + next.turns[usize::from(*to)];
            // Both terms are below `sides`, so a subtraction does the work of a slower division.
            *turns = if sum >= sides { sum - sides } else { sum };
            *to = next.to[usize::from(*to)];
        }
        product
    }

    /// The element that undoes this one.
    pub fn inverse(&self, sides: u16) -> Self {
        let mut inverse = Self::identity();
        for (cell, &to) in self.to.iter().enumerate() {
            inverse.to[usize::from(to)] = cell as u8;
            inverse.turns[usize::from(to)] = (sides - self.turns[cell]) % sides;
        }
        inverse
    }

    /// Moves each of `turns` to the cell to which this element takes its tile.
    ///
    /// If `t` is the element that moves no tile and adds `turns`, the result describes its
    /// conjugate: the inverse of this element, then `t`, then this element.
    pub fn conjugate(&self, turns: &Turns) -> Turns {
        let mut moved = [0; CELLS];
        for (&to, &turn) in self.to.iter().zip(turns) {
            moved[usize::from(to)] = turn;
        }
        moved
    }
}
