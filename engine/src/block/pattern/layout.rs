//! The choices that the hash of a pattern leaves open. A run records them in its manifest.

use super::orders::Orders;
use crate::block::kernel::MAX_BLOCKS;
use crate::puzzle::Pattern;
use crate::puzzle::pattern::numbering::{LOW_TILES, set_count};
use serde::{Deserialize, Serialize};

/// The orders of a segment's sets should take at most this many words, for each region of a set.
/// A full segment is then about as large as one of a whole puzzle.
const MAX_WORDS: u64 = 330_000;
/// A family has at most this share of the sets, so that there are enough for many threads.
const MIN_FAMILIES: u64 = 32;
/// A smaller family than this would cost more to fetch than to move.
const MIN_FAMILY_SETS: u64 = 32;

/// A layout for the hash of a pattern. The names of the fields are part of the manifest's format.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct PatternLayout {
    /// The most sets in a family.
    pub(super) family_sets: u64,
    /// Whether the cells and the tiles are numbered backwards.
    pub(super) reversed: bool,
}

impl PatternLayout {
    /// Chooses the layout of a new run.
    pub fn choose(pattern: &Pattern) -> Self {
        let tiles = pattern.tiles().len();
        let low_tiles = tiles.min(LOW_TILES);
        let cells = pattern.puzzle().cells();
        let mut for_threads = set_count(cells, low_tiles) / MIN_FAMILIES;
        if tiles > low_tiles {
            // The cells of the other tiles make enough segment groups.
            for_threads = u64::MAX;
        }
        let for_memory = MAX_WORDS / Orders::new(low_tiles).words() as u64;
        let wanted = for_threads.max(MIN_FAMILY_SETS).min(for_memory);
        Self {
            family_sets: wanted.min(most_family_sets(pattern)),
            reversed: false,
        }
    }

    /// A layout under which all states have other addresses. A second run uses it, so that it
    /// cannot repeat a mistake of the first.
    pub fn reversed(&self) -> Self {
        Self {
            reversed: !self.reversed,
            ..*self
        }
    }

    /// Whether the layout suits `pattern`. It may come from a file, so nothing about it is assumed.
    pub(super) fn fits(&self, pattern: &Pattern) -> bool {
        (1..=most_family_sets(pattern)).contains(&self.family_sets)
    }
}

/// How many block numbers each set has in a segment. In an additive pattern there are numbers for
/// every cell outside the set, since each of those might be the lowest of a region.
pub(super) fn blocks_per_set(pattern: &Pattern) -> usize {
    let tiles = pattern.tiles().len();
    let per_region = Orders::new(tiles.min(LOW_TILES)).blocks();
    if pattern.is_additive() {
        per_region * (pattern.puzzle().cells() - tiles)
    } else {
        per_region
    }
}

/// The most sets for which a segment has block numbers.
fn most_family_sets(pattern: &Pattern) -> u64 {
    (MAX_BLOCKS / blocks_per_set(pattern)) as u64
}
