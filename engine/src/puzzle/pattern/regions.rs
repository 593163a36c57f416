//! Which cells of a pattern's puzzle adjoin, and the regions that a set of cells leaves between
//! them. All sets of cells are bit masks.
//!
//! In an additive pattern, the set of the cells 1, 3 and 4 of a 3x3 tray leaves two regions:
//!
//! ```text
//! a # b
//! # # b
//! b b b
//! ```
//!
//! In any other pattern each cell outside the set is a region by itself.

use super::Pattern;
use super::numbering::cells_of;
use crate::puzzle::Cell;
use crate::puzzle::permutations::inverse;

/// The neighbours of a set are looked up for this many cells at a time.
const PART_CELLS: usize = 9;
const PARTS: usize = Pattern::MAX_CELLS.div_ceil(PART_CELLS);

/// Which cells adjoin.
#[derive(Clone, Hash)]
pub(crate) struct Adjacency {
    all_cells: u64,
    additive: bool,
    /// For each part of the cells and each subset of that part, the cells that adjoin the subset.
    neighbours: Box<[[u64; 1 << PART_CELLS]; PARTS]>,
}

impl Adjacency {
    /// The adjacency of a pattern's puzzle, whose cell `cells[c]` gets the number `c`.
    pub fn new(pattern: &Pattern, cells: &[u8]) -> Self {
        let new_number = inverse(cells);
        let mut neighbours = Box::new([[0; 1 << PART_CELLS]; PARTS]);
        for (number, &cell) in cells.iter().enumerate() {
            let mut adjoining = 0;
            for slide in pattern.puzzle().slides(Cell(cell.into())) {
                adjoining |= 1 << new_number[slide.from.index()];
            }
            let part = &mut neighbours[number / PART_CELLS];
            let bit = 1 << (number % PART_CELLS);
            for subset in 0..bit {
                part[bit | subset] = part[subset] | adjoining;
            }
        }
        Self {
            all_cells: (1 << cells.len()) - 1,
            additive: pattern.is_additive(),
            neighbours,
        }
    }

    /// The set of all cells.
    #[inline(always)]
    pub fn all_cells(&self) -> u64 {
        self.all_cells
    }

    /// The cells that adjoin `cell`.
    #[inline(always)]
    pub fn neighbours(&self, cell: usize) -> u64 {
        self.neighbours[cell / PART_CELLS][1 << (cell % PART_CELLS)]
    }

    /// The cells that adjoin any of `cells`.
    #[inline(always)]
    pub fn neighbours_of_any(&self, cells: u64) -> u64 {
        let mut neighbours = 0;
        for (index, part) in self.neighbours.iter().enumerate() {
            neighbours |= part[(cells >> (index * PART_CELLS)) as usize % part.len()];
        }
        neighbours
    }

    /// The region that holds `blank`, if the pattern's tiles lie on `set`.
    #[inline(always)]
    pub fn region(&self, set: u64, blank: usize) -> u64 {
        if self.additive {
            self.connected_cells(set, blank)
        } else {
            1 << blank
        }
    }

    /// All the regions that `set` leaves, in the order of their lowest cells.
    #[inline(always)]
    pub fn regions(&self, set: u64) -> impl Iterator<Item = u64> {
        let mut rest = self.all_cells & !set;
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let region = self.region(set, cells_of(rest).next()?);
                rest &= !region;
                Some(region)
            },
        )
    }

    /// The cells to which a path leads from `start` without entering `walls`.
    #[inline(always)]
    pub fn connected_cells(&self, walls: u64, start: usize) -> u64 {
        let mut reached = 1 << start;
        loop {
            let grown = reached | self.neighbours_of_any(reached) & !walls;
            if grown == reached {
                return reached;
            }
            reached = grown;
        }
    }

    /// The number of edges that join a cell of `set` to one of `others`. For the set and the region
    /// of an additive pattern's state, that is the number of its moves.
    pub fn edges_between(&self, set: u64, others: u64) -> u64 {
        let edges = cells_of(set).map(|cell| (self.neighbours(cell) & others).count_ones());
        edges.map(u64::from).sum()
    }

    /// The cells of one colour, if two colours can be given out so that no neighbours share one.
    pub fn dark_cells(&self) -> Option<u64> {
        let mut dark = 0;
        let mut light = 0;
        while let Some(uncoloured) = cells_of(self.all_cells & !(dark | light)).next() {
            dark |= 1 << uncoloured;
            loop {
                light = self.neighbours_of_any(dark);
                let grown = dark | self.neighbours_of_any(light);
                if grown == dark {
                    break;
                }
                dark = grown;
            }
        }
        (dark & light == 0).then_some(dark)
    }
}
