//! The first stage: a range of the current layer's states gives its children, as spill packs.

use super::chunk::Codec;
use super::key;
use super::plan::Shares;
use super::reader::Reader;
use super::{General, Rank, Scratch};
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

pub(super) struct Expand<'a, R> {
    engine: &'a General<'a, R>,
    step: &'a Step<'a>,
    shares: Shares,
    range: Range<R>,
    /// The ranks that go in the table. All other children go in the list.
    window: Range<R>,
    parents: Reader<'a, R>,
}

impl<'a, R: Rank> Expand<'a, R> {
    pub fn prepare(engine: &'a General<R>, step: &'a Step, task: &Task) -> Result<Self> {
        let (shares, range) = (
            Shares::of::<R>(step),
            engine.ranks(task.range, &step.current),
        );
        let size = R::small(shares.table.min(task.weight.saturating_mul(TABLE_SPARSITY)));
        let window = window(
            engine.states.among_children(range.start),
            range.end - range.start,
            size,
            engine.bound,
        );
        let parents = Reader::new(step.store, &step.current, range.clone(), shares.read)?;
        Ok(Self {
            engine,
            step,
            shares,
            range,
            window,
            parents,
        })
    }

    /// Returns whether the bag is left empty.
    fn expand(&mut self, scratch: &mut Scratch<R>, output: &mut Output) -> Result<bool> {
        let limit = self.shares.list - self.shares.list / 8;
        scratch.bag.prepare(self.window.clone(), self.shares.list);
        let (mut parents, mut spilled_to) = (Vec::new(), self.range.start);
        let (mut made, mut began, mut batch) = (0, Instant::now(), 1);
        while let Some(chunk) = self.parents.next(&mut scratch.decoder, self.engine.bound)? {
            chunk.clone_into(&mut parents);
            let mut rest = &parents[..];
            while let Some(some @ [.., last]) = rest.split_off(..batch.min(rest.len())) {
                let Scratch { children, bag, .. } = scratch;
                children.clear();
                self.engine.states.expand(some, children)?;
                bag.insert(children);
                made += children.len();
                // The next batch's children are to fit in the list's last eighth, however many a state has.
                batch = (some.len() * self.shares.list / (16 * children.len() + 1))
                    .clamp(1, MAX_BATCH.min(2 * batch));
                if bag.listed() >= limit || made >= 4 * limit || began.elapsed() >= MAX_AGE {
                    self.spill(spilled_to..*last + R::small(1), scratch, output)?;
                    (spilled_to, made, began) = (*last + R::small(1), 0, Instant::now());
                    output.cut(key(spilled_to))?;
                }
                if !output.checkpoint(key(spilled_to))? {
                    return Ok(false);
                }
            }
        }
        self.spill(spilled_to..self.range.end, scratch, output)?;
        Ok(true)
    }

    /// Empties the bag, which holds the children of `parents`, into the pack.
    fn spill(
        &self,
        parents: Range<R>,
        Scratch { decoder, bag, .. }: &mut Scratch<R>,
        output: &mut Output,
    ) -> Result<()> {
        bag.sort();
        // Up to half of the children are of the previous layer. The next stage would drop them all, but those in the
        // thick of the table cost less to drop than to spill.
        let start = self
            .engine
            .states
            .among_children(parents.start)
            .clamp(self.window.start, self.window.end);
        let thick = start..start + (parents.end - parents.start).min(self.window.end - start);
        if !thick.is_empty() {
            let mut previous = Reader::new(
                self.step.store,
                &self.step.previous,
                thick,
                self.shares.read,
            )?;
            while let Some(ranks) = previous.next(decoder, self.engine.bound)? {
                bag.sieve().remove(ranks);
            }
        }
        let push = |ranks: &[R], codec: &mut Codec<R>| {
            codec.push(ranks, output.draft());
            Ok(true)
        };
        bag.drain(self.shares.chunk, push).map(drop)
    }
}

impl<R: Rank> Job for Expand<'_, R> {
    fn build(mut self: Box<Self>, output: &mut Output) -> Result<()> {
        self.engine
            .with_scratch(|scratch| self.expand(scratch, output))
    }
}

/// Up to `size` ranks below `bound`, with the `span` from `first` in their middle; or none if they cannot hold that.
fn window<R: Rank>(first: R, span: R, size: R, bound: R) -> Range<R> {
    let size = size.min(bound);
    if span > size {
        return first..first;
    }
    let margin = (size - span) / R::small(2);
    let start = (first - margin.min(first)).min(bound - size);
    start..start + size
}
