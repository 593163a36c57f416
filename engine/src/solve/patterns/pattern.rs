//! One pattern, and where the value of each of its placements lies in its database.
//!
//! A placement is split into the set of cells that the tiles lie on, and the [order](super::order)
//! of the tiles on those cells. A database has a *row* for each set. A row has [`WORD_BYTES`] bytes
//! for each word of the orders, and these hold a four-bit value for each bit of that word.

use super::MAX_CELLS;
use super::order::{Jump, ORDERS_PER_WORD, Orders};
use crate::puzzle::{Cell, Grid, taxicab};

/// The bytes that hold the values of one word's orders, two to a byte.
pub(super) const WORD_BYTES: usize = ORDERS_PER_WORD / 2;

/// A set of cells, with a bit for each cell.
pub(super) type CellSet = u16;

/// The cells of a set, in increasing order.
pub(super) fn cells_of(set: CellSet) -> impl Iterator<Item = u8> {
    (0..MAX_CELLS as u8).filter(move |&cell| contains(set, cell))
}

#[inline]
pub(super) fn contains(set: CellSet, cell: u8) -> bool {
    (set >> cell) & 1 == 1
}

/// The value with this index in a database. An even index has the low four bits of its byte.
#[inline]
pub(super) fn value_at(database: &[u8], index: usize) -> u8 {
    (database[index / 2] >> (index % 2 * 4)) & 0xf
}

/// Where a pattern's tiles are: their cells, and the word and bit of their order on those cells.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Placement {
    pub set: CellSet,
    pub word: u16,
    pub bit: u8,
}

/// Some of a tray's tiles, and the tables that number their placements.
pub(super) struct Pattern {
    pub grid: Grid,
    pub blank_home: u8,
    /// The tiles, each named by its home cell, in increasing order.
    pub tiles: Vec<u8>,
    pub orders: Orders,
    /// Every set with one cell for each tile, in increasing order. This is the order of the rows.
    pub sets: Vec<CellSet>,
    /// The inverse of `sets`.
    row_of_set: Box<[u16; 1 << MAX_CELLS]>,
}

impl Pattern {
    pub fn new(grid: Grid, blank_home: Cell, tiles: &[u8]) -> Self {
        let mut sets = Vec::new();
        let mut row_of_set = Box::new([0; 1 << MAX_CELLS]);
        for set in 0..1usize << grid.cells() {
            if set.count_ones() as usize == tiles.len() {
                row_of_set[set] = sets.len() as u16;
                sets.push(set as CellSet);
            }
        }
        Self {
            grid,
            blank_home: blank_home.0 as u8,
            tiles: tiles.to_vec(),
            orders: Orders::new(tiles.len()),
            sets,
            row_of_set,
        }
    }

    /// The number of the row that holds the placements on `set`.
    #[inline]
    pub fn row(&self, set: CellSet) -> usize {
        usize::from(self.row_of_set[usize::from(set)])
    }

    #[inline]
    pub fn row_bytes(&self) -> usize {
        self.orders.words.len() * WORD_BYTES
    }

    pub fn database_bytes(&self) -> usize {
        self.sets.len() * self.row_bytes()
    }

    /// The placement in which `tiles[i]` lies on `cells[i]`.
    pub fn placement(&self, cells: &[u8]) -> Placement {
        let mut set = 0;
        let mut slots = Vec::with_capacity(cells.len());
        for &cell in cells {
            set |= 1 << cell;
            let earlier_cells = cells.iter().filter(|&&other| other < cell).count();
            slots.push(earlier_cells as u8);
        }
        let (word, bit) = self.orders.word_and_bit(&slots);
        Placement { set, word, bit }
    }

    /// The placement after the pattern's tile on `from` has slid to `to`.
    #[inline]
    pub fn after_slide(&self, placement: Placement, from: u8, to: u8) -> Placement {
        let jump = Jump::of_slide(placement.set, from, to);
        let (word, bit) = self.orders.after_jump(placement.word, placement.bit, jump);
        let set = placement.set ^ (1 << from) ^ (1 << to);
        Placement { set, word, bit }
    }

    /// The index of a placement's value in the database, for [`value_at`].
    #[inline]
    pub fn index(&self, placement: Placement) -> usize {
        let row_start = self.row(placement.set) * self.row_bytes();
        let word_start = row_start + usize::from(placement.word) * WORD_BYTES;
        2 * word_start + usize::from(placement.bit)
    }

    /// The taxicab distance between two cells.
    pub fn cell_distance(&self, from: u8, to: u8) -> u8 {
        taxicab::between(self.grid, Cell(from.into()), Cell(to.into())) as u8
    }
}
