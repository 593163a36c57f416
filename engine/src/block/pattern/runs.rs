//! Reading a stored layer of a pattern as runs of orders, from which a database file is made.

use super::families::SetBounds;
use super::hash::PatternHash;
use super::outline::HighTiles;
use super::{NO_STATE, NOT_A_SEGMENT};
use crate::block::addressing::Addressing;
use crate::block::engine::BlockEngine;
use crate::error::Malformed;
use crate::puzzle::pattern::numbering::{order_at, order_number};
use crate::store::{Entry, KeyRange};

/// The states that have one set, one region, and orders with consecutive numbers.
pub(crate) struct OrderRun<'a> {
    pub set: u64,
    pub region: u64,
    pub first_order: u64,
    /// Bit `b` of word `w` stands for the order `first_order + 60 * w + b`.
    pub words: &'a [u64],
}

impl BlockEngine<PatternHash> {
    /// Decodes an entry, and visits runs that hold all its states.
    pub fn for_each_order_run(
        &self,
        entry: &Entry,
        bytes: &[u8],
        visit: &mut dyn FnMut(OrderRun),
    ) -> Result<(), Malformed> {
        let hash = self.addressing();
        if hash.layout.reversed {
            return Err(Malformed("its cells are numbered backwards"));
        }
        let scope = hash.segment(entry.key).and_then(|it| hash.scope(it));
        let scope = scope.ok_or(NOT_A_SEGMENT)?;
        let mut outcome = Ok(());
        self.for_each_block(entry, bytes, &mut |_, number, bitmap| {
            let Some(block) = hash.block_scope(&scope, number) else {
                outcome = Err(NO_STATE);
                return;
            };
            let mut first_of_low_tiles = 0;
            if hash.high_tiles > 0 {
                let mut cells = block.high.cells(hash.cells);
                cells.extend(order_at(0, block.low));
                first_of_low_tiles = order_number(&cells);
            }
            for (first, words) in hash.orders.runs(block.order_block, bitmap) {
                visit(OrderRun {
                    set: block.set(),
                    region: block.region,
                    first_order: first_of_low_tiles + first,
                    words,
                });
            }
        })?;
        outcome
    }

    /// The keys of every segment group in order, each with its number of sets of the low tiles.
    ///
    /// The groups ascend with the cells of the high tiles, the first tile's first, and then with the
    /// sets of the low tiles.
    pub fn pattern_groups(&self) -> impl Iterator<Item = (KeyRange, u64)> {
        let hash = self.addressing();
        let numbers = 0..(hash.cells as u64).pow(hash.high_tiles as u32);
        let with_number = |number| HighTiles::with_number(number, hash.high_tiles, hash.cells);
        numbers.filter_map(with_number).flat_map(|high| {
            let any_set = SetBounds {
                sure: 0,
                possible: u64::MAX,
            };
            let mut groups = Vec::new();
            let all_sets = hash.all_sets(high);
            all_sets.for_each_part(any_set, hash.layout.family_sets, &mut |family| {
                let group = hash.segment_of(high, family, 0).group();
                let (start, end) = (group.start(), group.end());
                groups.push((KeyRange { start, end }, family.len()));
            });
            groups
        })
    }
}
