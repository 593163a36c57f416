//! The hash of a pattern: between a state and its address. The [parent module](super) explains it.

use super::families::Family;
use super::layout::{PatternLayout, blocks_per_set};
use super::orders::{Orders, Place};
use super::outline::{HighTiles, Outline};
use crate::block::address::{Address, Segment, SegmentGroup};
use crate::puzzle::pattern::BoardMaker;
use crate::puzzle::pattern::numbering::{
    LOW_TILES, cells_below, cells_of, order_at, order_number, set_of,
};
use crate::puzzle::pattern::regions::Adjacency;
use crate::puzzle::{Board, Cell, Pattern};

/// The hash of one pattern under one layout. Cells have the layout's numbers, except where a
/// comment speaks of the puzzle's.
#[derive(Hash)]
pub(crate) struct PatternHash {
    pub(super) layout: PatternLayout,
    pub(super) cells: usize,
    pub(super) high_tiles: usize,
    pub(super) low_tiles: usize,
    pub(super) additive: bool,
    pub(super) adjacency: Adjacency,
    /// For each cell of the blank, its moves. Each lists the cells to which the blank goes in turn.
    pub(super) moves: Vec<Vec<Vec<u8>>>,
    pub(super) orders: Orders,
    pub(super) blocks_per_set: usize,
    /// One colour of the cells, if every move takes the blank to the other colour.
    pub(super) dark_cells: Option<u64>,
    /// The blank's home.
    pub(super) home: usize,
    /// The home of each tile.
    pub(super) homes: Vec<u8>,
    board_maker: BoardMaker,
}

/// What the states of one segment have in common.
#[derive(Clone, Copy, Hash)]
pub(super) struct Scope {
    pub high: HighTiles,
    pub family: Family,
    /// The blank's cell. It is `None` in an additive pattern.
    pub blank: Option<usize>,
}

/// What the states of one block have in common.
pub(super) struct BlockScope {
    pub high: HighTiles,
    /// The set of the low tiles.
    pub low: u64,
    pub region: u64,
    /// Which of the blocks of the orders it is.
    pub order_block: usize,
}

impl BlockScope {
    /// The cells of all the pattern's tiles.
    pub fn set(&self) -> u64 {
        self.high.set | self.low
    }
}

impl PatternHash {
    /// Returns `None` if the layout does not suit the pattern.
    pub fn new(pattern: &Pattern, layout: &PatternLayout) -> Option<Self> {
        if !layout.fits(pattern) {
            return None;
        }
        let puzzle = pattern.puzzle();
        // This gives the puzzle's number for a cell of the layout, and is its own inverse.
        let mut renamed: Vec<u8> = (0..puzzle.cells() as u8).collect();
        let mut homes = pattern.homes();
        if layout.reversed {
            renamed.reverse();
            homes.reverse();
        }
        let mut moves = Vec::new();
        for &blank in &renamed {
            let mut paths = Vec::new();
            for slides in puzzle.moves(Cell(blank.into())) {
                paths.push(slides.iter().map(|it| renamed[it.from.index()]).collect());
            }
            moves.push(paths);
        }
        let adjacency = Adjacency::new(pattern, &renamed);
        let low_tiles = homes.len().min(LOW_TILES);
        Some(Self {
            layout: layout.clone(),
            cells: puzzle.cells(),
            high_tiles: homes.len() - low_tiles,
            low_tiles,
            additive: pattern.is_additive(),
            dark_cells: adjacency.dark_cells().filter(|_| pattern.is_bipartite()),
            adjacency,
            moves,
            orders: Orders::new(low_tiles),
            blocks_per_set: blocks_per_set(pattern),
            home: renamed[puzzle.home().index()].into(),
            homes: homes.iter().map(|home| renamed[home.index()]).collect(),
            board_maker: BoardMaker::new(pattern),
        })
    }

    /// The address of the state with each tile on its item of `cells`, and the blank on `blank`.
    pub(super) fn address(&self, cells: &[u8], blank: usize) -> Address {
        let (high_cells, low_cells) = cells.split_at(self.high_tiles);
        let outline = Outline {
            high: HighTiles::on(high_cells, self.cells),
            low: set_of(low_cells),
            blank,
        };
        let all_sets = self.all_sets(outline.high);
        let family = all_sets.part_with(outline.low, self.layout.family_sets);
        let region = self.adjacency.region(outline.set(), blank);
        let place = self.orders.place(order_number(low_cells));
        let first_of_set = family.number(outline.low) as usize * self.blocks_per_set;
        Address {
            segment: self.segment_of(outline.high, family, blank),
            block: first_of_set + self.region_offset(outline.set(), region) + place.block,
            word: place.word,
            bit: place.bit,
        }
    }

    /// A board of the puzzle that stands for the state at `address`, if there is such a state.
    pub(super) fn board_at(&self, address: Address) -> Option<Board> {
        let block = self.block_scope(&self.scope(address.segment)?, address.block)?;
        let order = self.orders.order_at(Place {
            block: block.order_block,
            word: address.word,
            bit: address.bit,
        })?;
        let mut cells = block.high.cells(self.cells);
        cells.extend(order_at(order, block.low));
        if self.layout.reversed {
            cells.reverse();
        }
        for cell in &mut cells {
            *cell = self.puzzle_cell(usize::from(*cell)) as u8;
        }
        self.board_maker.board(&cells, self.blank_in(block.region))
    }

    /// The puzzle's number for the cell that stands for `region` in boards and counts. That is the
    /// blank's home if the region has it, and otherwise the region's lowest cell.
    pub(super) fn blank_in(&self, region: u64) -> usize {
        let cell = if region >> self.home & 1 == 1 {
            self.home
        } else if self.layout.reversed {
            region.ilog2() as usize
        } else {
            region.trailing_zeros() as usize
        };
        self.puzzle_cell(cell)
    }

    fn puzzle_cell(&self, cell: usize) -> usize {
        if self.layout.reversed {
            self.cells - 1 - cell
        } else {
            cell
        }
    }

    /// All sets that the low tiles can have beside the high ones.
    pub(super) fn all_sets(&self, high: HighTiles) -> Family {
        Family::all(self.adjacency.all_cells() & !high.set, self.low_tiles)
    }

    /// The segment of a family. The blank's cell matters only if the pattern is not additive.
    pub(super) fn segment_of(&self, high: HighTiles, family: Family, blank: usize) -> Segment {
        let group = SegmentGroup(high.number << self.cells | family.first());
        Segment::of_member(group, if self.additive { 0 } else { blank })
    }

    /// The high tiles and the family of a segment group, if there is such a group.
    pub(super) fn group_scope(&self, group: SegmentGroup) -> Option<(HighTiles, Family)> {
        let high = HighTiles::with_number(group.0 >> self.cells, self.high_tiles, self.cells)?;
        let first = group.0 & self.adjacency.all_cells();
        if first & high.set != 0 || first.count_ones() as usize != self.low_tiles {
            return None;
        }
        let family = self
            .all_sets(high)
            .part_with(first, self.layout.family_sets);
        (family.first() == first).then_some((high, family))
    }

    /// The inverse of [`PatternHash::segment_of`]. It is `None` if there is no such segment.
    pub(super) fn scope(&self, segment: Segment) -> Option<Scope> {
        let (high, family) = self.group_scope(segment.group())?;
        let member = segment.member();
        let exists = self.member_set(high, family) >> member & 1 == 1;
        exists.then_some(Scope {
            high,
            family,
            blank: (!self.additive).then_some(member),
        })
    }

    /// The numbers of the members of a segment group, as a set.
    pub(super) fn member_set(&self, high: HighTiles, family: Family) -> u64 {
        if self.additive {
            return 1;
        }
        self.adjacency.all_cells() & !(high.set | family.fixed)
    }

    /// How far the blocks of `region` come after the first block of `set`, which holds all tiles.
    #[inline(always)]
    pub(super) fn region_offset(&self, set: u64, region: u64) -> usize {
        if !self.additive {
            return 0;
        }
        cells_below(!set, region.trailing_zeros() as usize) * self.orders.blocks()
    }

    /// What the states of a block have in common. It is `None` if the segment has no such block.
    pub(super) fn block_scope(&self, scope: &Scope, block: usize) -> Option<BlockScope> {
        let number = (block / self.blocks_per_set) as u64;
        let offset = block % self.blocks_per_set;
        if number >= scope.family.len() {
            return None;
        }
        let low = scope.family.set(number);
        let set = low | scope.high.set;
        let blank = match scope.blank {
            Some(blank) => blank,
            None => cells_of(!set).nth(offset / self.orders.blocks())?,
        };
        let region = self.adjacency.region(set, blank);
        let exists = region & set == 0 && region.trailing_zeros() as usize == blank;
        exists.then_some(BlockScope {
            high: scope.high,
            low,
            region,
            order_block: offset % self.orders.blocks(),
        })
    }

    /// Whether a state might lie at `depth`, going by the cells that have a colour which every move
    /// changes. Those are the cells of the tiles if the pattern is additive, and else the blank's.
    #[inline(always)]
    pub(super) fn may_lie_at(&self, depth: usize, moving_cells: u64) -> bool {
        let Some(dark) = self.dark_cells else {
            return true;
        };
        let at_start = if self.additive {
            set_of(&self.homes)
        } else {
            1 << self.home
        };
        ((moving_cells ^ at_start) & dark).count_ones() as usize % 2 == depth % 2
    }
}
