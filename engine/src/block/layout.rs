//! The choices that the perfect hash leaves open: the order of the cells, the tiles of each level,
//! and a mirror.
//!
//! Every valid layout gives the same counts, but the choice affects speed and the use of disk. A
//! run records its layout in its manifest, because its packs mean nothing without it.

use super::levels::{BIT_TILES, LAST_TILES, LOW_TILES, MAX_BLOCK_TILES, WORD_TILES};
use super::rules::Rules;
use crate::puzzle::permutations::is_permutation;
use crate::puzzle::{Cell, Grid, Metric, Puzzle, Reflection};
use serde::{Deserialize, Serialize};

/// The group level keeps this many tiles if it can, so that even a small puzzle has enough segment
/// groups for many threads.
const MIN_GROUP_TILES: usize = 2;

/// A layout for the perfect hash. Cells have the puzzle's own numbers, and a tile is named by its
/// home cell. The names of the fields are part of the manifest's format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Layout {
    /// The cells, in the order in which the perfect hash numbers them.
    pub(super) cells: Vec<u8>,
    /// The tiles of the group, block, word and bit levels in that order, and then the last two.
    pub(super) tiles: Vec<u8>,
    /// The number of tiles in the block level.
    pub(super) block_tiles: usize,
    /// The mirror image of each cell, if only one of two mirrored segment groups is stored.
    pub(super) mirror: Option<Vec<u8>>,
}

/// What a new layout may make use of.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LayoutOptions {
    /// Whether it may have a mirror.
    pub symmetry: bool,
    /// Whether it may number the cells of a grid column by column.
    pub transpose: bool,
}

/// The tiles of each level of the perfect hash.
#[derive(Hash)]
pub(super) struct TilesByLevel {
    pub group: Vec<u8>,
    pub block: Vec<u8>,
    pub word: Vec<u8>,
    pub bit: Vec<u8>,
    pub last: Vec<u8>,
}

impl TilesByLevel {
    /// Cuts up a list that is ordered like [`Layout::tiles`].
    pub fn split(tiles: &[u8], block_tiles: usize) -> Self {
        let (group, rest) = tiles.split_at(tiles.len() - LOW_TILES - block_tiles);
        let (block, rest) = rest.split_at(block_tiles);
        let (word, rest) = rest.split_at(WORD_TILES);
        let (bit, last) = rest.split_at(BIT_TILES);
        Self {
            group: group.to_vec(),
            block: block.to_vec(),
            word: word.to_vec(),
            bit: bit.to_vec(),
            last: last.to_vec(),
        }
    }

    /// Whether `mirror` exchanges the word level's last tile with the bit level's first. These two
    /// are then called the [split pair](super::split_pair).
    pub fn has_split_pair(&self, mirror: &[u8]) -> bool {
        mirror[usize::from(self.word[WORD_TILES - 1])] == self.bit[0]
    }

    /// Whether the mirror image of every tile is in the same level as the tile, but for a split pair.
    fn is_closed_under(&self, mirror: &[u8]) -> bool {
        let holds_images = |level: &Vec<u8>| {
            let mut images = level.iter().map(|&tile| mirror[usize::from(tile)]);
            images.all(|image| level.contains(&image))
        };
        let mut word = self.word.clone();
        let mut bit = self.bit.clone();
        if self.has_split_pair(mirror) {
            word.pop();
            bit.remove(0);
        }
        let levels = [&self.group, &self.block, &word, &bit, &self.last];
        levels.into_iter().all(holds_images)
    }
}

impl Layout {
    /// A layout that is as good as this one, but under which all boards have other addresses and
    /// all moves other tables. A second run uses it, so that it cannot repeat a mistake of the first.
    ///
    /// The cells are numbered backwards, and so are the tiles within each level below the key. The
    /// tiles of a split pair must keep their positions, so they change places with each other.
    pub fn reversed(&self) -> Self {
        let levels = TilesByLevel::split(&self.tiles, self.block_tiles);
        let mirror = self.mirror.as_deref();
        let low = [&levels.word[..], &levels.bit].concat();
        let parts = if mirror.is_some_and(|mirror| levels.has_split_pair(mirror)) {
            low.chunks(2)
        } else {
            low.chunks(WORD_TILES)
        };
        let mut tiles = levels.group;
        tiles.extend(levels.block.iter().rev());
        tiles.extend(parts.flat_map(|part| part.iter().rev()));
        tiles.extend(levels.last.iter().rev());
        Self {
            cells: self.cells.iter().rev().copied().collect(),
            tiles,
            ..self.clone()
        }
    }

    /// Chooses the layout of a new run. If there is a `puzzle`, then `rules` must be its rules.
    pub fn choose(rules: &Rules, puzzle: Option<&Puzzle>, options: LayoutOptions) -> Self {
        let identity: Vec<u8> = (0..rules.cells() as u8).collect();
        let grid = puzzle.and_then(Puzzle::grid);

        let mut cells = identity.clone();
        if options.transpose
            && let (Some(puzzle), Some(grid)) = (puzzle, grid)
            && is_faster_by_columns(grid, puzzle.metric())
        {
            cells[..grid.cells()].sort_by_key(|&cell| usize::from(cell) % grid.cols());
        }

        let distances = match grid {
            Some(grid) => distances_on_grid(rules, grid),
            None => distances_by_moves(rules),
        };
        let high_tiles = rules.cells() - 1 - LOW_TILES;
        let most_block_tiles = most_block_tiles(rules);

        let mirrors = match grid {
            Some(grid) if options.symmetry => reflections(grid, rules.cells()),
            _ => Vec::new(),
        };
        for mirror in mirrors {
            if mirror == identity || !rules.is_symmetry(&mirror) {
                continue;
            }
            // A block level that is one tile smaller is a fair price for storing half the states.
            for block_tiles in [most_block_tiles, most_block_tiles.saturating_sub(1)] {
                // With an empty group level, the only segment group would be its own mirror image,
                // and nothing would be saved.
                if block_tiles == high_tiles {
                    continue;
                }
                if let Some(tiles) =
                    order_tiles(rules, &mirror, &distances, &whole_levels(block_tiles))
                {
                    return Self {
                        cells,
                        tiles,
                        block_tiles,
                        mirror: Some(mirror),
                    };
                }
            }
        }

        let tiles = order_tiles(
            rules,
            &identity,
            &distances,
            &whole_levels(most_block_tiles),
        )
        .expect("without a mirror any tiles can fill a level");
        Self {
            cells,
            tiles,
            block_tiles: most_block_tiles,
            mirror: None,
        }
    }

    pub fn has_mirror(&self) -> bool {
        self.mirror.is_some()
    }

    /// Whether the layout suits `rules`. It may come from a file, so nothing about it is assumed.
    pub(super) fn fits(&self, rules: &Rules) -> bool {
        let lists_each_cell = |list: &[u8]| list.len() == rules.cells() && is_permutation(list);
        let tiles_and_blank = [&self.tiles[..], &[rules.home]].concat();
        if !lists_each_cell(&self.cells) || !lists_each_cell(&tiles_and_blank) {
            return false;
        }
        if self.block_tiles > MAX_BLOCK_TILES.min(self.tiles.len() - LOW_TILES) {
            return false;
        }
        let Some(mirror) = &self.mirror else {
            return true;
        };
        lists_each_cell(mirror)
            && rules.is_symmetry(mirror)
            && TilesByLevel::split(&self.tiles, self.block_tiles).is_closed_under(mirror)
    }
}

/// The most tiles that the block level of a new layout takes.
pub(super) fn most_block_tiles(rules: &Rules) -> usize {
    let high_tiles = rules.cells() - 1 - LOW_TILES;
    high_tiles
        .saturating_sub(MIN_GROUP_TILES)
        .min(MAX_BLOCK_TILES)
}

/// The sizes of the levels below the group level, from the lowest up.
pub(super) fn whole_levels(block_tiles: usize) -> [usize; 4] {
    [LAST_TILES, BIT_TILES, WORD_TILES, block_tiles]
}

/// Whether the cells of a grid are better numbered column by column than row by row.
///
/// When they are numbered by rows, a slide along a row is the cheapest move, since it leaves the
/// order of the tiles alone. A slide to another row passes over the tiles in between. With single
/// slides it should pass over few, so rows are best short. Multi-tile moves are most numerous along
/// the long side, so with them rows are best long.
fn is_faster_by_columns(grid: Grid, metric: Metric) -> bool {
    if metric == Metric::Single {
        grid.cols() > grid.rows()
    } else {
        grid.rows() > grid.cols()
    }
}

/// The distance that stands for a cell whose tile never moves.
fn spare_distance(rules: &Rules) -> usize {
    rules.cells().pow(2)
}

/// The square of each cell's straight-line distance from the blank's home. A search first moves the
/// tile of a distant cell at a greater depth than that of a near one.
fn distances_on_grid(rules: &Rules, grid: Grid) -> Vec<usize> {
    let (home_row, home_col) = grid.position(Cell(rules.home.into()));
    let mut distances = Vec::new();
    for cell in 0..grid.cells() as u32 {
        let (row, col) = grid.position(Cell(cell));
        distances.push(row.abs_diff(home_row).pow(2) + col.abs_diff(home_col).pow(2));
    }
    distances.resize(rules.cells(), spare_distance(rules));
    distances
}

/// The counterpart of [`distances_on_grid`] for other puzzles. A cell's distance is the cost of the
/// cheapest series of moves that changes it, where a move costs as much as it changes cells.
pub(super) fn distances_by_moves(rules: &Rules) -> Vec<usize> {
    let cells = rules.cells();
    let mut distances = vec![spare_distance(rules); cells];
    distances[usize::from(rules.home)] = 0;
    // This is the Bellman-Ford algorithm, for which as many rounds as there are cells are enough.
    for _ in 0..cells {
        for (blank, moves) in rules.moves.iter().enumerate() {
            for step in moves {
                let changed = (0..cells).filter(|&cell| usize::from(step.to[cell]) != cell);
                let cost = distances[blank] + changed.clone().count();
                for cell in changed {
                    distances[cell] = distances[cell].min(cost);
                }
            }
        }
    }
    distances
}

/// The grid's reflections and its half turn, as permutations of `cells` cells. The cells beyond the
/// grid's own are spare, and stay where they are.
fn reflections(grid: Grid, cells: usize) -> Vec<Vec<u8>> {
    // A layout takes the first of these that suits it, so their order is part of what a new run
    // chooses.
    let candidates = [
        Reflection::DIAGONAL,
        Reflection::ANTIDIAGONAL,
        Reflection::TOP_TO_BOTTOM,
        Reflection::LEFT_TO_RIGHT,
        Reflection::HALF_TURN,
    ];
    let mut mirrors = Vec::new();
    for reflection in candidates {
        if let Some(images) = reflection.cells(grid, grid) {
            let mut mirror: Vec<u8> = images.iter().map(|cell| cell.0 as u8).collect();
            mirror.extend(grid.cells() as u8..cells as u8);
            mirrors.push(mirror);
        }
    }
    mirrors
}

/// Orders the tiles for [`Layout::tiles`], so that each level holds the mirror images of its tiles.
/// `sizes` are those of the levels below the group level, from the lowest up, or of their parts.
/// Returns `None` if that cannot be done, which happens when too few tiles are their own images.
///
/// The tiles nearest to the blank's home go into the lowest levels. The boards of the early layers
/// differ mostly in those tiles, so they then share words, and few words have to be moved.
pub(super) fn order_tiles(
    rules: &Rules,
    mirror: &[u8],
    distances: &[usize],
    sizes: &[usize],
) -> Option<Vec<u8>> {
    // Of two tiles at the same distance, the higher comes first, because the sort is stable.
    let mut nearest_first: Vec<u8> = (0..rules.cells() as u8).rev().collect();
    nearest_first.retain(|&tile| tile != rules.home);
    nearest_first.sort_by_key(|&tile| distances[usize::from(tile)]);

    let mut on_axis = Vec::new();
    let mut paired = Vec::new();
    for tile in nearest_first {
        let image = mirror[usize::from(tile)];
        if image == tile {
            on_axis.push(tile);
        } else if image < tile {
            paired.extend([tile, image]);
        }
    }

    // Each of the lower levels takes from none to three of the tiles on the axis. All the
    // combinations are tried, as numbers in base four with a digit for each level.
    let levels = sizes.len() as u32;
    let fill = |combination: usize| {
        let axis_counts = (0..levels).map(|level| combination / 4usize.pow(level) % 4);
        fill_levels(&on_axis, &paired, sizes, axis_counts)
    };
    // A distant tile costs the more, the later it comes in the order, and so the lower its level.
    let cost = |order: &Vec<u8>| -> usize {
        let tiles = order.iter().enumerate();
        tiles
            .map(|(position, &tile)| position * distances[usize::from(tile)])
            .sum()
    };
    (0..4usize.pow(levels)).filter_map(fill).min_by_key(cost)
}

/// Fills the levels from the lowest up, and returns their tiles from the highest level down.
///
/// `on_axis` lists the tiles that are their own mirror images, and `paired` lists the others, each
/// next to its image. The `i`th level from the bottom has `sizes[i]` tiles, and the `i`th of
/// `axis_counts` says how many are on the axis. The group level gets the tiles that remain. The result is
/// `None` if a level would split a pair, or if either list runs out.
fn fill_levels(
    mut on_axis: &[u8],
    mut paired: &[u8],
    sizes: &[usize],
    axis_counts: impl Iterator<Item = usize>,
) -> Option<Vec<u8>> {
    let mut order = Vec::new();
    for (size, axis_count) in sizes.iter().zip(axis_counts) {
        let paired_count = size.checked_sub(axis_count)?;
        if paired_count % 2 != 0 {
            return None;
        }
        order.extend_from_slice(on_axis.split_off(..axis_count)?);
        order.extend_from_slice(paired.split_off(..paired_count)?);
    }
    order.extend_from_slice(paired);
    order.extend_from_slice(on_axis);
    order.reverse();
    Some(order)
}
