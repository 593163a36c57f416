//! The second stage: a bucket of the spilled children, less duplicates and old states, is a part of the next layer.

use super::chunk::MAX_RANKS;
use super::key;
use super::plan::Shares;
use super::reader::Reader;
use super::{General, Rank, Scratch};
use crate::error::Result;
use crate::sweep::{Job, Output, Step, Task};
use std::ops::Range;

/// A table beats sorting up to this many ranks for each child.
const TABLE_SPARSITY: u64 = 512;

pub(super) struct Merge<'a, R> {
    engine: &'a General<'a, R>,
    step: &'a Step<'a>,
    shares: Shares,
    /// The ranks still to be done.
    range: Range<R>,
    dense: bool,
    children: Reader<'a, R>,
    /// The layers in which a child may already be.
    old: Vec<Reader<'a, R>>,
}

impl<'a, R: Rank> Merge<'a, R> {
    pub fn prepare(engine: &'a General<R>, step: &'a Step, task: &Task) -> Result<Self> {
        let (shares, range) = (Shares::of::<R>(step), engine.ranks(task.range, &step.spill));
        let size = R::small(shares.table.min(task.weight.saturating_mul(TABLE_SPARSITY)));
        Self::new(engine, step, shares, range.end - range.start <= size, range)
    }

    fn new(
        engine: &'a General<R>,
        step: &'a Step,
        shares: Shares,
        dense: bool,
        range: Range<R>,
    ) -> Result<Self> {
        let reader = |layer| Reader::new(step.store, layer, range.clone(), shares.read);
        let old = [
            Some(&step.previous),
            Some(&step.current).filter(|_| !engine.states.bipartite()),
        ];
        let (children, old) = (
            reader(&step.spill)?,
            old.into_iter()
                .flatten()
                .map(reader)
                .collect::<Result<_>>()?,
        );
        Ok(Self {
            engine,
            step,
            shares,
            range,
            dense,
            children,
            old,
        })
    }

    /// Does as much of the range as fits in memory, and returns where that ends, or `None` if told to stop.
    fn round(self, scratch: &mut Scratch<R>, output: &mut Output) -> Result<Option<R>> {
        let Self {
            engine,
            shares,
            range: Range { start, mut end },
            dense,
            mut children,
            old,
            ..
        } = self;
        let Scratch { decoder, bag, .. } = scratch;
        bag.prepare(
            start..if dense { end } else { start },
            shares.list + MAX_RANKS,
        );
        while let Some(ranks) = children.next(decoder, engine.bound)? {
            bag.insert(ranks);
            if bag.listed() >= shares.list
                && let Some(&middle) = bag.merge().get(shares.list / 2)
            {
                // The bucket overflows, so its upper part is left to the next round.
                bag.truncate(shares.list / 2);
                end = middle;
                children.limit(end);
            }
            if !output.checkpoint(key(start))? {
                return Ok(None);
            }
        }
        drop(children);
        bag.merge();
        for mut layer in old {
            layer.limit(end);
            let mut sieve = bag.sieve();
            while let Some(ranks) = layer.next(decoder, engine.bound)? {
                sieve.remove(ranks);
                if !output.checkpoint(key(start))? {
                    return Ok(None);
                }
            }
        }
        let whole = bag.drain(shares.chunk, |ranks, codec| {
            codec.push(ranks, output.draft());
            engine.states.tally(ranks, &mut output.draft().tally);
            output.checkpoint(key(ranks[ranks.len() - 1] + R::small(1)))
        })?;
        Ok((whole && output.checkpoint(key(end))?).then_some(end))
    }
}

impl<R: Rank> Job for Merge<'_, R> {
    fn build(self: Box<Self>, output: &mut Output) -> Result<()> {
        let Self {
            engine,
            step,
            shares,
            dense,
            range: Range { end, .. },
            ..
        } = *self;
        engine.with_scratch(|scratch| {
            let mut merge = *self;
            loop {
                match merge.round(scratch, output)? {
                    Some(done) if done < end => {
                        merge = Self::new(engine, step, shares, dense, done..end)?
                    }
                    done => return Ok(done.is_some()),
                }
            }
        })
    }
}
