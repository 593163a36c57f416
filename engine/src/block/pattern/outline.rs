//! What is left of a pattern's state if the order of its low tiles is ignored, and how a slide
//! changes that.

use crate::puzzle::pattern::numbering::cells_below;

/// The cells of the tiles that come before the low ones. There are none in a pattern of up to eight
/// tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct HighTiles {
    /// The cells, as the digits of a number whose base is the puzzle's number of cells. The first
    /// tile has the highest digit.
    pub number: u64,
    pub set: u64,
}

impl HighTiles {
    /// The tiles that lie on `cells`, in a puzzle of `base` cells.
    pub fn on(cells: &[u8], base: usize) -> Self {
        let mut high = Self { number: 0, set: 0 };
        for &cell in cells {
            high.number = high.number * base as u64 + u64::from(cell);
            high.set |= 1 << cell;
        }
        high
    }

    /// The `count` tiles that have the given number, if they lie on as many different cells.
    pub fn with_number(number: u64, count: usize, base: usize) -> Option<Self> {
        let mut set = 0u64;
        let mut rest = number;
        for _ in 0..count {
            set |= 1 << (rest % base as u64);
            rest /= base as u64;
        }
        (rest == 0 && set.count_ones() as usize == count).then_some(Self { number, set })
    }

    /// The inverse of [`HighTiles::on`].
    pub fn cells(self, base: usize) -> Vec<u8> {
        let mut cells = vec![0; self.set.count_ones() as usize];
        let mut rest = self.number;
        for cell in cells.iter_mut().rev() {
            *cell = (rest % base as u64) as u8;
            rest /= base as u64;
        }
        cells
    }

    /// Takes the tile on `from` to `to`.
    fn move_tile(&mut self, from: usize, to: usize, base: usize) {
        let mut unit = 1;
        for _ in 0..self.set.count_ones() {
            if self.number / unit % base as u64 == from as u64 {
                self.number = self.number - from as u64 * unit + to as u64 * unit;
                break;
            }
            unit *= base as u64;
        }
        self.set ^= 1 << from | 1 << to;
    }
}

/// The cells of the high tiles, the set of the low tiles, and the cell of the blank.
#[derive(Clone, Copy)]
pub(super) struct Outline {
    pub high: HighTiles,
    pub low: u64,
    pub blank: usize,
}

impl Outline {
    /// The cells of all the pattern's tiles.
    #[inline(always)]
    pub fn set(&self) -> u64 {
        self.high.set | self.low
    }

    /// Slides whatever lies on `from` to the blank's cell, in a puzzle of `base` cells.
    ///
    /// Returns the slots of a low tile before and after the slide. They are both 0 if no low tile
    /// has slid, since the order of the low tiles is then the same as before.
    #[inline(always)]
    pub fn slide(&mut self, from: usize, base: usize) -> (usize, usize) {
        let to = std::mem::replace(&mut self.blank, from);
        if self.low >> from & 1 == 1 {
            let before = cells_below(self.low, from);
            self.low ^= 1 << from | 1 << to;
            return (before, cells_below(self.low, to));
        }
        if self.high.set >> from & 1 == 1 {
            self.high.move_tile(from, to, base);
        }
        (0, 0)
    }
}
