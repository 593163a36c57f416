//! The lower bound that some databases give on the distance to one goal.
//!
//! A reflection that keeps the blank's home in place takes a board to one that is just as far from
//! the goal. Each way to lay the board on the databases' puzzle is a *view*, and the bound is the
//! largest total of any view. A view's total has a *term* for each database, and the taxicab
//! distance of each tile whose slides no term counts.
//!
//! Throughout, a tile is named by its cell in the goal.

use super::order::{Jump, Orders};
use super::released::EXCESS_BITS;
use super::{Databases, MAX_CELLS, Source};
use crate::puzzle::cell_map::CellMap;
use crate::puzzle::pattern::numbering::{LOW_TILES, set_of};
use crate::puzzle::{Metric, Puzzle, Reflection, taxicab};
use crate::table::{Coding, Row, Rows, TableError};

/// There is a view for each reflection, and one may have nothing but taxicab distances.
pub(super) const MAX_VIEWS: usize = Reflection::ALL.len() + 1;
/// Stands for a tile that has no term in a view, and for one that is not in a term's pattern.
pub(super) const NONE: u16 = u16::MAX;

/// What a board keeps for each term.
#[derive(Clone, Copy, Default)]
pub(super) struct Placement {
    /// The cells of the term's tiles, and the word and the bit of their [order](super::order) on
    /// those cells. They are kept up only for an [incremental](Term::is_incremental) term.
    set: u64,
    word: u16,
    bit: u8,
    pub value: u16,
}

/// One database, as one view reads it.
pub(super) struct Term<'a> {
    source: &'a Source,
    rows: &'a Rows,
    values: &'a [u8],
    row_bytes: u32,
    /// How the values give distances. It is `None` if they are [excesses](super::released).
    coding: Option<Coding>,
    bits: usize,
    orders: &'static Orders,
    /// The cell of the database's puzzle that each cell stands for.
    image: [u8; MAX_CELLS],
    /// For each tile, its index among the database's tiles.
    index_of: [u16; MAX_CELLS],
    tiles: usize,
    is_additive: bool,
}

/// Where a value lies. Finding that out reads nothing that is likely to miss the caches.
#[derive(Clone, Copy)]
pub(super) struct Location<'a> {
    row: Row<'a>,
    /// The database from the byte that the value would have in the first row.
    values: &'a [u8],
    row_bytes: u32,
    /// The number of the value's lowest bit in its byte.
    shift: u8,
}

impl Location<'_> {
    /// Stands in where there is no value to read.
    pub const NOWHERE: Self = Location {
        row: Row::FIRST,
        values: &[0],
        row_bytes: 0,
        shift: 0,
    };

    /// A byte whose low bits are those of the value.
    #[inline(always)]
    pub fn read(&self) -> u8 {
        self.values[self.row.number() * self.row_bytes as usize] >> self.shift
    }
}

impl<'a> Term<'a> {
    fn new(source: &'a Source, cell_images: impl Iterator<Item = u8>) -> Self {
        let homes = source.homes();
        let mut image = [0; MAX_CELLS];
        let mut index_of = [NONE; MAX_CELLS];
        for (cell, cell_image) in cell_images.enumerate() {
            image[cell] = cell_image;
            if let Ok(index) = homes.binary_search(&cell_image) {
                index_of[cell] = index as u16;
            }
        }
        let (rows, values, coding, is_additive) = match source {
            Source::Distances(it) => {
                let is_additive = it.pattern().is_additive();
                (it.rows(), it.payload(), Some(it.coding()), is_additive)
            }
            Source::Excesses(it) => (&it.rows, it.values(), None, true),
        };
        Self {
            source,
            rows,
            values,
            row_bytes: (values.len() / rows.count()) as u32,
            coding,
            bits: coding.map_or(EXCESS_BITS, Coding::bits),
            orders: Orders::of(homes.len().min(LOW_TILES)),
            image,
            index_of,
            tiles: homes.len(),
            is_additive,
        }
    }

    /// The term's tiles, as a set.
    fn tile_set(&self) -> u64 {
        let tiles = (0..MAX_CELLS).filter(|&tile| self.index_of[tile] != NONE);
        tiles.map(|tile| 1 << tile).sum()
    }

    /// Whether [`Term::slide`] may be used. Other terms need [`Term::locate`] for every board.
    #[inline]
    pub fn is_incremental(&self) -> bool {
        self.is_additive && self.tiles <= LOW_TILES
    }

    /// The database's cell of each of its tiles, on the board with these `tiles`. Only the first
    /// items of the result are used.
    fn cells(&self, tiles: &[u8]) -> [u8; MAX_CELLS] {
        let mut cells = [0; MAX_CELLS];
        for (&tile, &cell_image) in tiles.iter().zip(&self.image) {
            if let Some(cell) = cells.get_mut(usize::from(self.index_of[usize::from(tile)])) {
                *cell = cell_image;
            }
        }
        cells
    }

    /// Finds the value of any board.
    ///
    /// A call would return the location through memory. The search's loop would then pass those of
    /// [`Term::slide`] that way too, and wait each time for the writes to finish.
    #[inline(always)]
    pub fn locate(&self, tiles: &[u8], blank: u8) -> Location<'a> {
        let cells = &self.cells(tiles)[..self.tiles];
        let blank = self.image[usize::from(blank)];
        let (row, order) = self.rows.locate(cells, blank.into());
        self.location(row, order)
    }

    /// Slides the term's tile on `from` to `to`, and finds the value of the new placement.
    #[inline(always)]
    pub fn slide(&self, placement: &mut Placement, from: u8, to: u8) -> Location<'a> {
        let (from, to) = (self.image[usize::from(from)], self.image[usize::from(to)]);
        let jump = Jump::of_slide(placement.set, from, to);
        (placement.word, placement.bit) =
            self.orders.after_jump(placement.word, placement.bit, jump);
        placement.set ^= (1 << from) | (1 << to);
        let row = self.rows.row_of_set(placement.set, from.into());
        self.location(row, Orders::number(placement.word, placement.bit))
    }

    #[inline(always)]
    fn location(&self, row: Row<'a>, order: usize) -> Location<'a> {
        let bit = order * self.bits;
        Location {
            row,
            values: &self.values[bit / 8..],
            row_bytes: self.row_bytes,
            shift: (bit % 8) as u8,
        }
    }

    /// The value of a placement that is one move from a placement with the value `before`. The low
    /// bits of `stored` are those at its location.
    #[inline(always)]
    pub fn value(&self, before: u16, stored: u8) -> u16 {
        match self.coding {
            Some(Coding::SecondBit) => Coding::SecondBit.neighbour_distance(before, stored & 1),
            Some(Coding::ModThree) => Coding::ModThree.neighbour_distance(before, stored & 3),
            None => 2 * u16::from(stored & 0xf),
        }
    }

    /// The placement of a solvable board whose neighbours' values are not known.
    pub fn placement(&self, tiles: &[u8], blank: u8) -> Result<Placement, TableError> {
        let cells = &self.cells(tiles)[..self.tiles];
        let blank_image = self.image[usize::from(blank)];
        let value = match self.source {
            Source::Distances(database) => match database.distance_of(cells, blank_image)? {
                Some(distance) => distance as u16,
                None => return Err(database.damaged_error("its distances do not lead to the goal")),
            },
            Source::Excesses(_) => self.value(0, self.locate(tiles, blank).read()),
        };
        let (_, order) = self.rows.locate(cells, blank_image.into());
        let (word, bit) = Orders::word_and_bit(order);
        Ok(Placement {
            set: set_of(cells),
            word,
            bit,
            value,
        })
    }
}

/// One way to lay the board on the databases' puzzle.
pub(super) struct View {
    /// For each tile, the index of the term whose value changes when that tile slides.
    pub term_of: [u16; MAX_CELLS],
    /// What each tile on each cell adds to the total, beside the terms.
    pub costs: [[u8; MAX_CELLS]; MAX_CELLS],
    /// The indices of the view's terms.
    pub terms: std::ops::Range<usize>,
}

/// The views of one puzzle, and the terms of them all.
pub(super) struct Estimate<'a> {
    pub views: Vec<View>,
    pub terms: Vec<Term<'a>>,
}

impl<'a> Estimate<'a> {
    /// `puzzle` must be the puzzle of the databases, or a mirror image of it.
    pub fn new(databases: &'a Databases, puzzle: &Puzzle) -> Self {
        let distances = taxicab_distances(puzzle);
        let mut estimate = Self {
            views: Vec::new(),
            terms: Vec::new(),
        };
        let mut partitions = Vec::new();
        for map in CellMap::all(puzzle, &databases.puzzle) {
            let mut terms = Vec::new();
            for part in &databases.parts {
                let cells = puzzle.all_cells();
                let images = cells.map(|cell| part.image[map.cell(cell).index()]);
                terms.push(Term::new(&databases.sources[part.source], images));
            }
            // Two views that divide the tiles in the same way give the same totals.
            let mut partition: Vec<u64> = terms.iter().map(Term::tile_set).collect();
            partition.sort_unstable();
            if !partitions.contains(&partition) {
                partitions.push(partition);
                estimate.add_view(terms, &distances);
            }
        }
        // A database that counts every move cannot be added to anything, but may be beaten.
        if !estimate.terms.iter().all(|term| term.is_additive) {
            estimate.add_view(Vec::new(), &distances);
        }
        estimate
    }

    fn add_view(&mut self, terms: Vec<Term<'a>>, distances: &[[u8; MAX_CELLS]; MAX_CELLS]) {
        let mut view = View {
            term_of: [NONE; MAX_CELLS],
            costs: *distances,
            terms: self.terms.len()..self.terms.len() + terms.len(),
        };
        for term in terms {
            for tile in 0..MAX_CELLS {
                if term.index_of[tile] == NONE && term.is_additive {
                    continue;
                }
                view.term_of[tile] = self.terms.len() as u16;
                // An excess comes on top of the taxicab distances, while a distance includes them.
                if term.coding.is_some() {
                    view.costs[tile] = [0; MAX_CELLS];
                }
            }
            self.terms.push(term);
        }
        self.views.push(view);
    }
}

/// By tile and then by cell, the fewest moves that the tile needs from there on an empty puzzle.
/// They are all 0 for the blank, and in the multi-tile metric, where they would not add up.
fn taxicab_distances(puzzle: &Puzzle) -> [[u8; MAX_CELLS]; MAX_CELLS] {
    let mut distances = [[0; MAX_CELLS]; MAX_CELLS];
    if puzzle.metric() == Metric::Multi {
        return distances;
    }
    for tile in puzzle.all_cells() {
        if tile == puzzle.home() {
            continue;
        }
        // On a solvable board, no tile lies where no path leads to its home.
        let from_home = taxicab::distances_from(puzzle, tile);
        for (cell, distance) in from_home.into_iter().enumerate() {
            distances[tile.index()][cell] = distance.unwrap_or(0) as u8;
        }
    }
    distances
}
