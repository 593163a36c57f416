//! Fetches the states of a layer that have given numbers.
//!
//! The manifest counts the states of each pack, and a pack's index those of each entry. So a number
//! leads to one entry without reading any other, and only the entries that are hit get decoded.

use crate::error::{Error, Result};
use crate::guard::Guard;
use crate::store::{Entry, Extent, Layer, Pack, Store};
use crate::sweep::{Engine, Visitor};
use std::iter::Peekable;
use std::ops::ControlFlow;

/// A batch is fetched once its entries take this many bytes.
const BATCH_BYTES: u64 = 4 << 20;
/// It is also fetched once it has this many numbers. An entry with more is decoded several times.
const BATCH_NUMBERS: usize = 1 << 16;

/// What is needed to read the states of one layer.
#[derive(Clone, Copy)]
pub(crate) struct Selector<'a> {
    pub engine: &'a dyn Engine,
    pub store: &'a Store,
    pub layer: &'a Layer,
}

/// Some entries of one pack that are read together.
#[derive(Default)]
struct Batch<'a> {
    extents: Vec<Extent<'a>>,
    /// For each extent, the numbers of the wanted states within it.
    numbers: Vec<Vec<u64>>,
    bytes: u64,
    states: usize,
}

impl<'a> Selector<'a> {
    /// Visits the states that have these ascending `numbers`, until `visit` breaks.
    pub fn select(self, numbers: impl Iterator<Item = u64>, visit: Visitor) -> Result<()> {
        let mut numbers = numbers.peekable();
        let mut start: u64 = 0;
        for pack in self.layer.packs() {
            let end = start.saturating_add(pack.tally.states);
            if numbers.peek().is_some_and(|&number| number < end) {
                let flow = self.select_in_pack(pack, start, &mut numbers, visit)?;
                if flow.is_break() {
                    break;
                }
            }
            start = end;
        }
        Ok(())
    }

    /// Takes the numbers that lie in `pack`, whose first state has the number `start`.
    fn select_in_pack(
        self,
        pack: &'a Pack,
        mut start: u64,
        numbers: &mut Peekable<impl Iterator<Item = u64>>,
        visit: Visitor,
    ) -> Result<ControlFlow<()>> {
        let index = self.store.index(pack)?;
        let guards = self.store.limits().guards;
        guards.require(Guard::Indexes, index.is_intact(), "the index of a pack")?;
        guards.require(Guard::Manifest, pack.is_intact(), "the manifest")?;
        let sizes = self.entry_sizes(pack, &index)?;

        let mut batch = Batch::default();
        for (&entry, size) in index.iter().zip(sizes) {
            let end = start.saturating_add(size);
            while numbers.peek().is_some_and(|&number| number < end) {
                let mut in_entry = Vec::new();
                while batch.states < BATCH_NUMBERS
                    && let Some(number) = numbers.next_if(|&number| number < end)
                {
                    in_entry.push(number - start);
                    batch.states += 1;
                }
                batch.extents.push(Extent { pack, entry });
                batch.numbers.push(in_entry);
                batch.bytes += u64::from(entry.len);
                let is_full = batch.states == BATCH_NUMBERS || batch.bytes >= BATCH_BYTES;
                if is_full && self.decode(std::mem::take(&mut batch), visit)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            start = end;
        }
        self.decode(batch, visit)
    }

    /// The number of states that each entry of `pack` stands for.
    fn entry_sizes(self, pack: &Pack, index: &[Entry]) -> Result<Vec<u64>> {
        let sizes: Vec<u64> = index.iter().map(|it| self.engine.states_in(it)).collect();
        if sizes.iter().copied().try_fold(0, u64::checked_add) != Some(pack.tally.states) {
            let cause = "its index lists another number of states than the manifest does";
            return Err(Error::damaged(self.store.path(pack), cause));
        }
        Ok(sizes)
    }

    fn decode(self, batch: Batch<'a>, visit: Visitor) -> Result<ControlFlow<()>> {
        let mut flow = ControlFlow::Continue(());
        let fetched = self.store.fetch(batch.extents)?;
        for (i, numbers) in batch.numbers.iter().enumerate() {
            fetched.parse(i, |entry, bytes| {
                self.engine.select(entry, bytes, numbers, &mut |position| {
                    flow = visit(position);
                    flow
                })
            })?;
            if flow.is_break() {
                break;
            }
        }
        Ok(flow)
    }
}
