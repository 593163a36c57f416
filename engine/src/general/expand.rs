//! The first stage: a range of the current layer's states gives its children, as spill packs.

use super::bag::Bag;
use super::plan::Shares;
use super::rank::{Arithmetic, key};
use super::reader::Reader;
use super::{General, Rank, Scratch, States};
use crate::error::Result;
use crate::sweep::{Job, Output, Step, Task};
use std::ops::Range;
use std::time::{Duration, Instant};

/// The most parents expanded at once. Their children stay in the cache.
const MAX_BATCH: usize = 2048;
/// A table is worth its scan up to this many ranks for each parent.
const TABLE_SPARSITY: u64 = 1024;
/// Children are spilled at this age, which bounds what an interruption costs a space with slow moves.
const MAX_AGE: Duration = Duration::from_secs(15);

pub(super) struct Expand<'a, S: States> {
    engine: &'a General<S>,
    shares: Shares,
    range: Range<S::Rank>,
    /// The ranks near the parents that go in the table. All other children go in the list.
    window: Range<S::Rank>,
    parents: Reader<'a, S::Rank>,
}

impl<'a, S: States> Expand<'a, S> {
    pub fn prepare(engine: &'a General<S>, step: &'a Step, task: &Task) -> Result<Self> {
        let (shares, range) = (Shares::of::<S::Rank>(step), engine.ranks(task.range));
        let size = S::Rank::small(shares.table.min(task.weight.saturating_mul(TABLE_SPARSITY)));
        let window = window(&range, size, engine.bound);
        let parents = Reader::new(step.store, &step.current, range.clone(), shares.read)?;
        Ok(Self { engine, shares, range, window, parents })
    }

    /// Returns whether the scratch is clean.
    fn expand(&mut self, scratch: &mut Scratch<S::Rank>, output: &mut Output) -> Result<bool> {
        let Scratch { decoder, children, bag } = scratch;
        let limit = self.shares.list - self.shares.list / 8;
        bag.prepare(self.window.clone(), self.shares.list);
        let (mut spilled_to, mut made, mut began, mut batch) = (self.range.start, 0, Instant::now(), 1);
        while let Some(mut parents) = self.parents.next(decoder, self.engine.bound)? {
            while let Some(some) = parents.split_off(..batch.min(parents.len())).filter(|some| !some.is_empty()) {
                children.clear();
                self.engine.space.expand(some, children)?;
                bag.insert(children);
                made += children.len();
                // The next batch's children are to fit in the list's last eighth, however many a state has.
                batch = (some.len() * self.shares.list / (16 * children.len() + 1)).clamp(1, MAX_BATCH.min(2 * batch));
                if bag.listed() >= limit || made >= 4 * limit || began.elapsed() >= MAX_AGE {
                    self.spill(bag, output)?;
                    (spilled_to, made, began) = (some[some.len() - 1] + S::Rank::small(1), 0, Instant::now());
                    output.cut(key(spilled_to))?;
                }
                if !output.reach(key(spilled_to))? {
                    return Ok(false);
                }
            }
        }
        self.spill(bag, output)?;
        Ok(true)
    }

    fn spill(&self, bag: &mut Bag<S::Rank>, output: &mut Output) -> Result<()> {
        bag.sort();
        bag.drain(self.shares.chunk, |ranks, codec| {
            codec.push(ranks, output.draft());
            Ok(true)
        })
        .map(drop)
    }
}

impl<S: States> Job for Expand<'_, S> {
    fn build(mut self: Box<Self>, output: &mut Output) -> Result<()> {
        self.engine.with_scratch(|scratch| self.expand(scratch, output))
    }
}

/// Up to `size` ranks below `bound` with `range` in their middle, or none if they cannot hold it.
fn window<R: Rank>(range: &Range<R>, size: R, bound: R) -> Range<R> {
    let (size, span) = (size.min(bound), range.end - range.start);
    if span > size {
        return range.start..range.start;
    }
    let margin = (size - span) / R::small(2);
    let start = (range.start - margin.min(range.start)).min(bound - size);
    start..start + size
}
