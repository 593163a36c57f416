//! Choosing the order of the cells, the tiles of each level, and a mirror. A run records the choice.

use super::levels::{LOW_TILES, MAX_BLOCK_TILES};
use super::rules::Rules;
use crate::puzzle::permutations::is_permutation;
use crate::puzzle::{Cell, Grid, Metric, Puzzle, Reflection};
use serde::{Deserialize, Serialize};

/// Cells have the puzzle's own numbers, and a tile is named by its home cell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Layout {
    /// The cells in the order of the slots.
    pub(super) cells: Vec<u8>,
    /// The tiles of the segment, block, word and bit levels, and the last two.
    pub(super) tiles: Vec<u8>,
    pub(super) block_tiles: usize,
    /// Each cell's mirror image, if only one of each pair of mirrored groups is stored.
    pub(super) mirror: Option<Vec<u8>>,
}

/// What a layout may make use of.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LayoutOptions {
    pub symmetry: bool,
    pub transpose: bool,
}

impl Layout {
    /// `rules` are those of `puzzle`, if there is one.
    pub fn choose(rules: &Rules, puzzle: Option<&Puzzle>, layout_options: LayoutOptions) -> Self {
        let identity: Vec<u8> = (0..rules.cells() as u8).collect();
        let grid = puzzle.and_then(Puzzle::grid);
        let mut cells = identity.clone();
        if let Some((grid, puzzle)) = grid.zip(puzzle).filter(|_| layout_options.transpose) {
            // A slide along a row leaves the slots alone. A single slide across the rows should jump few tiles, so
            // rows are best short; multi-tile moves are most numerous along the long side, so there they are best long.
            let (tall, wide) = (grid.rows() > grid.cols(), grid.rows() < grid.cols());
            if if puzzle.metric() == Metric::Single {
                wide
            } else {
                tall
            } {
                cells[..grid.cells()].sort_by_key(|&cell| usize::from(cell) % grid.cols());
            }
        }
        let distance = distances(rules, grid);
        // Two tiles or more stay in the key, so that even a small puzzle has groups for many threads.
        let most = (rules.cells() - 1 - LOW_TILES)
            .saturating_sub(2)
            .min(MAX_BLOCK_TILES);
        let mirrors = grid
            .filter(|_| layout_options.symmetry)
            .map_or(Vec::new(), |grid| reflections(grid, &identity));
        let mirrors = mirrors
            .into_iter()
            .filter(|mirror| *mirror != identity && rules.is_symmetry(mirror));
        // A level one tile smaller is a fair price for half the states.
        let sizes = [most, most.saturating_sub(1)];
        let candidates = mirrors.flat_map(|mirror| sizes.map(|size| (Some(mirror.clone()), size)));
        let fill = |(mirror, block_tiles): (Option<Vec<u8>>, usize)| {
            let tiles = fill_levels(
                rules,
                mirror.as_ref().unwrap_or(&identity),
                &distance,
                block_tiles,
            )?;
            // With no tile in the key, the only group is its own mirror image, and nothing would be saved.
            let useful = mirror.is_none() || tiles.len() > LOW_TILES + block_tiles;
            useful.then(|| Self {
                cells: cells.clone(),
                tiles,
                block_tiles,
                mirror,
            })
        };
        candidates
            .chain([(None, most)])
            .find_map(fill)
            .expect("without a mirror any tiles can fill a level")
    }

    pub fn has_mirror(&self) -> bool {
        self.mirror.is_some()
    }

    /// Whether the layout, which may come from a file, suits `rules`.
    pub(super) fn fits(&self, rules: &Rules) -> bool {
        let orders_all = |list: &[u8]| list.len() == rules.cells() && is_permutation(list);
        let closed = |mirror: &Vec<u8>| {
            let holds_images = |level: &[u8]| {
                level
                    .iter()
                    .all(|&tile| level.contains(&mirror[usize::from(tile)]))
            };
            orders_all(mirror)
                && rules.is_symmetry(mirror)
                && self.levels().into_iter().all(holds_images)
        };
        orders_all(&self.cells)
            && orders_all(&[&self.tiles[..], &[rules.home]].concat())
            && self.block_tiles <= MAX_BLOCK_TILES.min(self.tiles.len() - LOW_TILES)
            && self.mirror.as_ref().is_none_or(closed)
    }

    /// The tiles of the segment, block, word and bit levels, and the last two.
    pub(super) fn levels(&self) -> [&[u8]; 5] {
        let mut rest = &self.tiles[..];
        let sizes = [
            self.tiles.len() - LOW_TILES - self.block_tiles,
            self.block_tiles,
            3,
            3,
            2,
        ];
        sizes.map(|size| {
            rest.split_off(..size)
                .expect("the sizes add up to the number of tiles")
        })
    }
}

/// How late each cell's tile is first stirred. Only the order matters.
fn distances(rules: &Rules, grid: Option<Grid>) -> Vec<usize> {
    let mut distance = vec![rules.cells().pow(2); rules.cells()];
    let home = usize::from(rules.home);
    if let Some(grid) = grid {
        let (home_row, home_col) = grid.position(Cell(home as u32));
        for (cell, distance) in (0..).zip(&mut distance[..grid.cells()]) {
            let (row, col) = grid.position(Cell(cell));
            *distance = row.abs_diff(home_row).pow(2) + col.abs_diff(home_col).pow(2);
        }
        return distance;
    }
    // The blank's walk from home, a move weighing as much as the cells that it stirs.
    distance[home] = 0;
    for blank in (0..rules.cells()).cycle().take(rules.cells().pow(2)) {
        for m in &rules.moves[blank] {
            let stirred = || (0..rules.cells()).filter(|&cell| usize::from(m.to[cell]) != cell);
            let reached = distance[blank] + stirred().count();
            stirred().for_each(|cell| distance[cell] = distance[cell].min(reached));
        }
    }
    distance
}

/// The grid's reflections and half turn, as permutations of `cells`, whose spare cells they leave alone.
fn reflections(grid: Grid, cells: &[u8]) -> Vec<Vec<u8>> {
    // A layout takes the first of these that suits it, so their order is part of what a new run chooses.
    let candidates = [
        Reflection::DIAGONAL,
        Reflection::ANTIDIAGONAL,
        Reflection::TOP_TO_BOTTOM,
        Reflection::LEFT_TO_RIGHT,
        Reflection::HALF_TURN,
    ];
    let mut mirrors = Vec::new();
    for images in candidates
        .into_iter()
        .filter_map(|reflection| reflection.cells(grid, grid))
    {
        let mut mirror: Vec<u8> = images.iter().map(|cell| cell.0 as u8).collect();
        mirror.extend_from_slice(&cells[grid.cells()..]);
        mirrors.push(mirror);
    }
    mirrors
}

/// Deals the tiles to the levels so that each level holds its tiles' mirror images. The tiles that are stirred first
/// go lowest, where they share a word. `None` if too few tiles are their own images.
fn fill_levels(
    rules: &Rules,
    mirror: &[u8],
    distance: &[usize],
    block_tiles: usize,
) -> Option<Vec<u8>> {
    let mut tiles: Vec<u8> = (0..rules.cells() as u8)
        .rev()
        .filter(|&tile| tile != rules.home)
        .collect();
    tiles.sort_by_key(|&tile| distance[usize::from(tile)]);
    let image = |tile: u8| mirror[usize::from(tile)];
    let sizes = [2, 3, 3, block_tiles, tiles.len() - LOW_TILES - block_tiles];
    // `choice` says in base four how many tiles on the axis each of the lower levels takes.
    let deal = |choice: usize| {
        let mut on_axis = tiles.iter().filter(|&&tile| image(tile) == tile).copied();
        let mut paired = tiles
            .iter()
            .filter(|&&tile| image(tile) < tile)
            .flat_map(|&tile| [tile, image(tile)]);
        let mut dealt = Vec::new();
        for (level, size) in sizes[..4].iter().enumerate() {
            let single = choice >> (2 * level) & 3;
            let pairs = size.checked_sub(single).filter(|rest| rest % 2 == 0)?;
            dealt.extend(
                on_axis
                    .by_ref()
                    .take(single)
                    .chain(paired.by_ref().take(pairs)),
            );
            (dealt.len() == sizes[..=level].iter().sum::<usize>()).then_some(())?;
        }
        dealt.extend(paired.chain(on_axis));
        dealt.reverse();
        Some(dealt)
    };
    let cost = |dealt: &Vec<u8>| {
        (0..)
            .zip(dealt)
            .map(|(low, &tile)| low * distance[usize::from(tile)])
            .sum::<usize>()
    };
    (0..256).filter_map(deal).min_by_key(cost)
}
