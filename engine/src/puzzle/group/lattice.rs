//! The ways to turn tiles without moving any: a submodule of (Z/m)^n.

use super::element::{CELLS, Turns};
use num_bigint::BigUint;
use std::array::from_fn;

/// A lattice between mZ^n and Z^n, by a triangular basis. This needs no division modulo m, so m may be composite.
#[derive(Clone, Debug)]
pub(super) struct Lattice {
    sides: u16,
    /// Row `i` is zero before column `i`, where it holds a divisor of m. It begins as m times a unit vector.
    rows: Vec<Turns>,
}

impl Lattice {
    /// The lattice in which no tile turns.
    pub fn new(sides: u16) -> Self {
        Self {
            sides,
            rows: (0..CELLS)
                .map(|row| from_fn(|col| if col == row { sides } else { 0 }))
                .collect(),
        }
    }

    /// Adds a vector, and says whether it was new.
    pub fn insert(&mut self, mut turns: Turns) -> bool {
        let mut grew = false;
        for (col, row) in self.rows.iter_mut().enumerate() {
            // Euclid's algorithm on this column, carried out on whole rows.
            while !clear(&mut turns, row, col, self.sides) {
                std::mem::swap(&mut turns, row);
                grew = true;
            }
        }
        grew
    }

    pub fn contains(&self, mut turns: Turns) -> bool {
        self.rows
            .iter()
            .enumerate()
            .all(|(col, row)| clear(&mut turns, row, col, self.sides))
    }

    /// Vectors that span the lattice modulo m.
    pub fn basis(&self) -> Vec<Turns> {
        self.rows
            .iter()
            .enumerate()
            .filter(|(col, row)| row[*col] < self.sides)
            .map(|(_, row)| *row)
            .collect()
    }

    /// The number of vectors modulo m.
    pub fn order(&self) -> BigUint {
        self.rows
            .iter()
            .enumerate()
            .map(|(col, row)| BigUint::from(self.sides / row[col]))
            .product()
    }
}

/// Subtracts `row` from `turns` as often as column `col` allows, and says whether that left the column zero.
fn clear(turns: &mut Turns, row: &Turns, col: usize, sides: u16) -> bool {
    let times = turns[col] / row[col];
    if times > 0 {
        let minus = u32::from(sides - times);
        for (turn, &step) in turns[col..].iter_mut().zip(&row[col..]) {
            *turn = ((u32::from(*turn) + minus * u32::from(step)) % u32::from(sides)) as u16;
        }
    }
    turns[col] == 0
}
