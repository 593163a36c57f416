//! The ways in which a group can turn tiles without moving any.
//!
//! Each way is a vector with a number of turns for every cell, and the sum of two such vectors is
//! another. With `m` sides to a tile, they form a lattice that contains `m` times each unit vector.
//! It is kept as a triangular basis, which can be built without dividing modulo `m`, so `m` need
//! not be prime. For example, with 4 sides and two cells:
//!
//! ```text
//! at first    with (2, 1) added
//!   4 0             2 1
//!   0 4             0 2
//! ```
//!
//! The row (0, 2) is twice (2, 1), modulo 4. A row whose diagonal entry is `d` can be taken 0 to
//! `m / d - 1` times, so this lattice has 2 x 2 vectors: (0, 0), (2, 1), (0, 2) and (2, 3).

use super::element::{CELLS, Turns};
use num_bigint::BigUint;

/// A set of vectors of turns that is closed under addition.
#[derive(Clone, Debug)]
pub(super) struct Lattice {
    sides: u16,
    /// Row `i` is zero before column `i`, and in that column it holds a divisor of `sides`.
    rows: Vec<Turns>,
}

impl Lattice {
    /// The lattice in which a tile can only make full circles, which leave it as it was.
    pub fn new(sides: u16) -> Self {
        let mut rows = vec![[0; CELLS]; CELLS];
        for (col, row) in rows.iter_mut().enumerate() {
            row[col] = sides;
        }
        Self { sides, rows }
    }

    /// Adds a vector, and says whether it was new.
    pub fn insert(&mut self, mut turns: Turns) -> bool {
        let mut is_new = false;
        for (col, row) in self.rows.iter_mut().enumerate() {
            // This is Euclid's algorithm on one column, carried out on whole rows. It leaves the
            // greatest common divisor in `row`, and zero in `turns`.
            reduce(&mut turns, row, col, self.sides);
            while turns[col] != 0 {
                is_new = true;
                std::mem::swap(&mut turns, row);
                reduce(&mut turns, row, col, self.sides);
            }
        }
        is_new
    }

    pub fn contains(&self, mut turns: Turns) -> bool {
        for (col, row) in self.rows.iter().enumerate() {
            reduce(&mut turns, row, col, self.sides);
            if turns[col] != 0 {
                return false;
            }
        }
        true
    }

    /// Vectors that span the lattice modulo the number of sides.
    pub fn basis(&self) -> Vec<Turns> {
        let mut basis = Vec::new();
        for (col, row) in self.rows.iter().enumerate() {
            // A row with `sides` on the diagonal has never changed, and stands for no turn at all.
            if row[col] < self.sides {
                basis.push(*row);
            }
        }
        basis
    }

    /// The number of vectors that differ modulo the number of sides.
    pub fn order(&self) -> BigUint {
        let mut order = BigUint::from(1u8);
        for (col, row) in self.rows.iter().enumerate() {
            order *= self.sides / row[col];
        }
        order
    }
}

/// Subtracts `row` from `turns`, modulo `sides`, until `turns[col]` is less than `row[col]`. Both
/// must be zero before column `col`.
fn reduce(turns: &mut Turns, row: &Turns, col: usize, sides: u16) {
    let times = turns[col] / row[col];
    if times == 0 {
        return;
    }
    // Adding the row `sides - times` times comes to the same, and needs no negative numbers.
    let factor = u32::from(sides - times);
    for (turn, &entry) in turns[col..].iter_mut().zip(&row[col..]) {
        let sum = u32::from(*turn) + factor * u32::from(entry);
        *turn = (sum % u32::from(sides)) as u16;
    }
}
