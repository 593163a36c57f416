//! Chooses the layout of a space of permutations, with a mirror if its generators have one.

use super::layout::{
    Layout, LayoutOptions, TilesByLevel, distances_by_moves, most_block_tiles, order_tiles,
    whole_levels,
};
use super::levels::LAST_TILES;
use super::rules::Rules;
use crate::puzzle::Permutations;
use crate::puzzle::permutations::mirrors::mirrors;

/// The best mirror leaves this many places alone, one for each level of three tiles. With more, more
/// segment groups are their own images and save nothing.
const BEST_AXIS_LENGTH: usize = 3;

impl Layout {
    /// Chooses the layout of a new run. `rules` must be those of `space`.
    pub fn for_items(rules: &Rules, space: &Permutations, options: LayoutOptions) -> Self {
        let plain = Self::choose(rules, None, options);
        if !options.symmetry {
            return plain;
        }
        let mut mirrors = mirrors(space.moves());
        mirrors.sort_by_key(|mirror| {
            let on_axis = (0..).zip(mirror).filter(|(place, image)| place == *image);
            on_axis.count().abs_diff(BEST_AXIS_LENGTH)
        });
        for mut mirror in mirrors {
            mirror.extend(space.places() as u8..rules.cells() as u8);
            if let Some(layout) = plain.with_mirror(rules, space, &mirror) {
                return layout;
            }
        }
        plain
    }

    /// This layout with `mirror`, if the tiles can be ordered so that it saves work.
    fn with_mirror(&self, rules: &Rules, space: &Permutations, mirror: &[u8]) -> Option<Self> {
        let moves = |&tile: &u8| {
            let mut images = space
                .moves()
                .iter()
                .filter_map(|to| to.get(usize::from(tile)));
            images.any(|&image| image != tile)
        };
        let distances = distances_by_moves(rules);
        let most = most_block_tiles(rules);
        for block_tiles in [most, most.saturating_sub(1)] {
            // With a split pair, the six tiles of the bit and word levels are three pairs.
            let with_split_pair = [LAST_TILES, 2, 2, 2, block_tiles];
            for sizes in [&whole_levels(block_tiles)[..], &with_split_pair] {
                let Some(tiles) = order_tiles(rules, mirror, &distances, sizes) else {
                    continue;
                };
                // A tile that never moves would leave most of a low level empty. A key of only
                // such tiles is always its own image.
                let levels = TilesByLevel::split(&tiles, block_tiles);
                let low_tiles = [levels.word, levels.bit, levels.last].concat();
                if low_tiles.iter().all(moves) && levels.group.iter().any(moves) {
                    return Some(Self {
                        cells: self.cells.clone(),
                        tiles,
                        block_tiles,
                        mirror: Some(mirror.to_vec()),
                    });
                }
            }
        }
        None
    }
}
