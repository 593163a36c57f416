//! The numbers of the rows of a pattern database, and of the orders within a row.
//!
//! The last eight tiles of a pattern, or all if it has fewer, are its *low* tiles, and any others
//! are its *leading* tiles. A *layout* gives the cell of each leading tile, and the set of the cells
//! of the low tiles. A database has a *row* for each layout and each region in which the blank can
//! then be. The row holds a code for each order of the low tiles on their cells.
//!
//! Layouts are numbered by the cells of the leading tiles, and then by the set as a bit mask. The
//! rows of one layout are in the order of their regions' lowest cells.

use crate::puzzle::Pattern;
use crate::puzzle::pattern::numbering::{
    LOW_TILES, cells_below, cells_of, order_count, set_at, set_count, set_number, set_of,
};

/// A record starts with the number of its layout's first row.
const FIRST_ROW_BYTES: usize = size_of::<u32>();

/// The two items of a record that add up to the number of a row. They are read only when that
/// number is asked for, so that a search can wait for many such reads at once.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    first: &'a [u8; FIRST_ROW_BYTES],
    later: &'a u8,
}

impl Row<'_> {
    pub const FIRST: Self = Row {
        first: &[0; FIRST_ROW_BYTES],
        later: &0,
    };

    #[inline]
    pub fn number(self) -> usize {
        u32::from_le_bytes(*self.first) as usize + usize::from(*self.later)
    }
}

/// The tables that give the row of any state of one pattern.
#[derive(Hash)]
pub(crate) struct Rows {
    cells: usize,
    leading_tiles: usize,
    low_tiles: usize,
    count: usize,
    /// A record for each layout. After the first row it has a byte for each cell, which says how
    /// many rows later the row with the blank on that cell comes.
    records: Vec<u8>,
    /// The number of a set is the sum of an item for its lower half and one for its upper half.
    lower_numbers: Vec<u32>,
    upper_numbers: Vec<u32>,
}

impl Rows {
    /// The number of layouts of `pattern`. Each has at least one row.
    pub fn layouts(pattern: &Pattern) -> u64 {
        count_layouts(pattern.puzzle().cells(), pattern.tiles().len())
    }

    /// The memory that [`Rows::new`] takes.
    pub fn bytes(pattern: &Pattern) -> u64 {
        let cells = pattern.puzzle().cells();
        let halves: usize = (1 << (cells / 2)) + (1 << cells.div_ceil(2));
        let records = Self::layouts(pattern) * (FIRST_ROW_BYTES + cells) as u64;
        records + (halves * size_of::<u32>()) as u64
    }

    /// Whether the rows of `pattern` are sure to have numbers of 32 bits.
    pub fn can_number(pattern: &Pattern) -> bool {
        let free_cells = pattern.puzzle().cells() - pattern.tiles().len();
        Self::layouts(pattern) * free_cells as u64 <= u32::MAX.into()
    }

    /// The rows of a pattern that has passed [`Rows::can_number`].
    pub fn new(pattern: &Pattern) -> Self {
        let adjacency = pattern.adjacency();
        let (cells, tiles) = (pattern.puzzle().cells(), pattern.tiles().len());
        Self::with_regions(cells, tiles, |taken| adjacency.regions(taken))
    }

    /// The number of rows that [`Rows::new`] would give, found without the memory for them.
    pub fn count_of(pattern: &Pattern) -> usize {
        let (cells, tiles) = (pattern.puzzle().cells(), pattern.tiles().len());
        let adjacency = pattern.adjacency();
        let count_regions = |taken| adjacency.regions(taken).count();
        let regions: usize = all_sets(cells, tiles).map(count_regions).sum();
        // Each set of taken cells belongs to as many layouts as any other.
        regions * (Self::layouts(pattern) / set_count(cells, tiles)) as usize
    }

    /// The rows of a database in which the blank's cell plays no part.
    pub fn without_blank(cells: usize, tiles: usize) -> Self {
        Self::with_regions(cells, tiles, |_| std::iter::once(0))
    }

    /// `regions` is given the cells of all tiles, and lists the regions between them.
    fn with_regions<R>(cells: usize, tiles: usize, regions: impl Fn(u64) -> R) -> Self
    where
        R: Iterator<Item = u64>,
    {
        let low_tiles = tiles.min(LOW_TILES);
        let (lower_numbers, upper_numbers) = numbers_of_halves(cells, low_tiles);
        let mut rows = Self {
            cells,
            leading_tiles: tiles - low_tiles,
            low_tiles,
            count: 0,
            records: Vec::new(),
            lower_numbers,
            upper_numbers,
        };
        let record_bytes = rows.record_bytes();
        let mut records = vec![0; count_layouts(cells, tiles) as usize * record_bytes];
        let mut sets = all_sets(cells, tiles);
        for (layout, record) in records.chunks_exact_mut(record_bytes).enumerate() {
            let (first_row, by_cell) = record.split_at_mut(FIRST_ROW_BYTES);
            first_row.copy_from_slice(&(rows.count as u32).to_le_bytes());
            // Without leading tiles the layouts are the sets, which are much quicker to list.
            let taken = match sets.next() {
                Some(set) if rows.leading_tiles == 0 => set,
                _ => rows.taken_cells(layout as u64),
            };
            for (index, region) in regions(taken).enumerate() {
                for cell in cells_of(region) {
                    by_cell[cell] = index as u8;
                }
                rows.count += 1;
            }
        }
        rows.records = records;
        rows
    }

    /// The number of rows.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The number of orders in a row.
    pub fn orders(&self) -> usize {
        order_count(self.low_tiles) as usize
    }

    /// The first row of a layout. For the layout after the last, it is the number of rows.
    pub fn first_row(&self, layout: usize) -> usize {
        match self.records[layout * self.record_bytes()..].first_chunk() {
            Some(&bytes) => u32::from_le_bytes(bytes) as usize,
            None => self.count,
        }
    }

    /// The row and the order of the state that has each tile on its item of `cells`.
    #[inline]
    pub fn locate(&self, cells: &[u8], blank: usize) -> (Row<'_>, usize) {
        let (layout, order) = self.layout_and_order(cells);
        (self.row_in(layout, blank), order)
    }

    fn layout_and_order(&self, cells: &[u8]) -> (usize, usize) {
        let (leading, low) = cells.split_at(self.leading_tiles);
        let mut free = self.all_cells();
        let mut layout = 0;
        for (earlier, &cell) in leading.iter().enumerate() {
            layout = layout * (self.cells - earlier) + cells_below(free, cell.into());
            free ^= 1 << cell;
        }
        let layout = layout as u64 * self.low_sets() + set_number(set_of(low), free);
        (layout as usize, lexicographic_rank(low))
    }

    /// The row in which the tiles lie on `set`, for a pattern without leading tiles.
    #[inline]
    pub fn row_of_set(&self, set: u64, blank: usize) -> Row<'_> {
        let lower = self.lower_numbers[set as usize & (self.lower_numbers.len() - 1)];
        let upper = self.upper_numbers[(set >> (self.cells / 2)) as usize];
        self.row_in((lower + upper) as usize, blank)
    }

    #[inline]
    fn row_in(&self, layout: usize, blank: usize) -> Row<'_> {
        let record = &self.records[layout * self.record_bytes()..];
        let (first_row, by_cell) = record.split_first_chunk().expect("a layout has a record");
        Row {
            first: first_row,
            later: &by_cell[blank],
        }
    }

    #[inline]
    fn record_bytes(&self) -> usize {
        FIRST_ROW_BYTES + self.cells
    }

    fn all_cells(&self) -> u64 {
        (1 << self.cells) - 1
    }

    /// The number of sets that the low tiles can lie on, once the leading tiles have their cells.
    fn low_sets(&self) -> u64 {
        set_count(self.cells - self.leading_tiles, self.low_tiles)
    }

    /// The cells that hold a tile in a layout.
    fn taken_cells(&self, layout: u64) -> u64 {
        let mut leading_number = layout / self.low_sets();
        let mut digits = vec![0; self.leading_tiles];
        for (earlier, digit) in digits.iter_mut().enumerate().rev() {
            let radix = (self.cells - earlier) as u64;
            *digit = (leading_number % radix) as usize;
            leading_number /= radix;
        }
        let mut free = self.all_cells();
        for digit in digits {
            free ^= 1
                << cells_of(free)
                    .nth(digit)
                    .expect("a digit is below its radix");
        }
        (self.all_cells() ^ free) | set_at(layout % self.low_sets(), self.low_tiles, free)
    }
}

/// The sets of `size` cells among `cells`, as their masks ascend. `size` must not be 0.
fn all_sets(cells: usize, size: usize) -> impl Iterator<Item = u64> {
    let next = |&set: &u64| {
        // The lowest run of cells loses its highest to the next cell up, and the rest drop to 0.
        let carried = set + (1 << set.trailing_zeros());
        Some(carried | (set ^ carried) >> (set.trailing_zeros() + 2))
    };
    std::iter::successors(Some((1 << size) - 1), next).take(set_count(cells, size) as usize)
}

fn count_layouts(cells: usize, tiles: usize) -> u64 {
    let leading = tiles.saturating_sub(LOW_TILES);
    let leading_placements: u64 = (0..leading)
        .map(|earlier| (cells - earlier) as u64)
        .product();
    leading_placements * set_count(cells - leading, tiles - leading)
}

/// For each subset of the lower half of the cells and for each of the upper half, what it adds to
/// the number of a set of `size` cells.
fn numbers_of_halves(cells: usize, size: usize) -> (Vec<u32>, Vec<u32>) {
    let number = |part: u64, cells_before: usize| {
        let terms = cells_of(part).zip(cells_before + 1..);
        terms.map(|(cell, nth)| set_count(cell, nth)).sum::<u64>() as u32
    };
    let lower_cells = cells / 2;
    let lower = (0..1 << lower_cells).map(|half| number(half, 0));
    // The cells of the set that are not in the upper half come before it.
    let upper = (0..1u64 << (cells - lower_cells)).map(|half| {
        let cells_before = size.saturating_sub(half.count_ones() as usize);
        number(half << lower_cells, cells_before)
    });
    (lower.collect(), upper.collect())
}

/// How many orders of the same `cells` come before this one in a dictionary.
fn lexicographic_rank(cells: &[u8]) -> usize {
    let mut rank = 0;
    for (index, cell) in cells.iter().enumerate() {
        let lower_later = cells[index..].iter().filter(|&later| later < cell).count();
        rank = rank * (cells.len() - index) + lower_later;
    }
    rank
}
