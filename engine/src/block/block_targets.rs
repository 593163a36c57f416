//! One worker's tables of where each block goes, for the slot moves that it has met.
//!
//! Such a table lives for a whole search, and only a few of its items may be read at a time. So
//! each item has a check field of its own, which is compared whenever the item is read.

use super::levels::{BlockTarget, LevelTables, SlotMove};
use crate::guard::{Guards, Site, fingerprint};
use std::collections::HashMap;

/// The cache may always hold this many tables, which is enough for the slides of a tray.
const MIN_TABLES: usize = 64;
/// The cache never holds more tables than this.
const MAX_TABLES: usize = 1024;
/// The bits of [`Item::target`] that hold the block. A segment has at most 990 blocks.
const BLOCK_BITS: u32 = 10;

#[derive(Clone, Copy)]
struct Item {
    /// A [`BlockTarget`], with the block in the low bits and the word move above it.
    target: u32,
    /// The XOR of `target`, the item's index and its table's tag. An item therefore also fails its
    /// check if it is read in place of another.
    check: u32,
}

/// The target of each block under one slot move.
pub(super) struct Table<'a> {
    items: &'a [Item],
    tag: u32,
}

impl Table<'_> {
    /// The target of `block`. It clears `intact` if a bit of that has flipped.
    #[inline(always)]
    pub fn look_up(&self, block: usize, intact: &mut bool) -> BlockTarget {
        let Item { target, check } = self.items[block];
        *intact &= target ^ block as u32 ^ self.tag == check;
        BlockTarget {
            block: (target & ((1 << BLOCK_BITS) - 1)) as u16,
            word_move: target >> BLOCK_BITS,
        }
    }
}

/// The tables that one worker has built. It is emptied whenever it is full.
#[derive(Default)]
pub(super) struct BlockTargetCache {
    tables: HashMap<SlotMove, Vec<Item>>,
    /// The memory that the tables should stay within.
    pub max_bytes: usize,
}

impl BlockTargetCache {
    /// The table of `slot_move`. It is `None` for a mirrored slot move: there are many of those and
    /// each is rare, so a table would cost more to build than it saves.
    #[inline(always)]
    pub fn get(
        &mut self,
        levels: &LevelTables,
        slot_move: &SlotMove,
        guards: Guards,
    ) -> Option<Table<'_>> {
        if slot_move.mirrored {
            return None;
        }
        let tables_that_fit = self.max_bytes / (levels.blocks() * size_of::<Item>());
        if self.tables.len() >= tables_that_fit.clamp(MIN_TABLES, MAX_TABLES) {
            self.tables.clear();
        }
        let tag = (fingerprint(slot_move) >> 32) as u32;
        let items = self.tables.entry(*slot_move).or_insert_with(|| {
            let item = |block| {
                let moved = levels.block_target(slot_move, block);
                let target = moved.word_move << BLOCK_BITS | u32::from(moved.block);
                let check = target ^ block as u32 ^ tag;
                Item { target, check }
            };
            (0..levels.blocks()).map(item).collect()
        });
        guards.expose(Site::BlockTargets, |random| {
            let at = (random >> 8) as usize % items.len();
            items[at].target ^= 1 << (random % 32);
        });
        Some(Table { items, tag })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_stays_within_its_memory_however_many_moves_it_meets() {
        let levels = LevelTables::new(2, None);
        let table_bytes = levels.blocks() * size_of::<Item>();
        let mut cache = BlockTargetCache {
            max_bytes: 100 * table_bytes,
            ..Default::default()
        };
        let mut rng = fastrand::Rng::with_seed(1);
        let mut most_tables = 0;
        for _ in 0..300 {
            let mut to = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0];
            rng.shuffle(&mut to[..10]);
            let mirrored = false;
            cache.get(&levels, &SlotMove { to, mirrored }, Guards::default());
            most_tables = most_tables.max(cache.tables.len());
        }
        assert_eq!(most_tables, 100);
    }
}
