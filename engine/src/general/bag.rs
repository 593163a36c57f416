//! A set of ranks being gathered: a table for those of a dense window, and a list to be sorted for the rest.

use super::Rank;
use super::chunk::Codec;
use super::table::Table;
use crate::error::Result;
use std::ops::Range;

pub(super) struct Bag<R> {
    table: Table<R>,
    /// No rank here lies in the table's window.
    list: Vec<R>,
    /// Ranks on their way from the table to a chunk.
    taken: Vec<R>,
    encoder: Codec<R>,
}

impl<R: Rank> Bag<R> {
    pub fn new() -> Self {
        Self {
            table: Table::new(),
            list: Vec::new(),
            taken: Vec::new(),
            encoder: Codec::new(),
        }
    }

    /// Gives the empty bag its window, which may be empty, and room for a list that need never be moved.
    pub fn prepare(&mut self, window: Range<R>, listed: usize) {
        self.table.place(window);
        self.list.reserve_exact(listed);
    }

    pub fn insert(&mut self, ranks: &[R]) {
        if self.table.window().is_empty() {
            return self.list.extend_from_slice(ranks);
        }
        self.table.insert(ranks, &mut self.list);
    }

    pub fn listed(&self) -> usize {
        self.list.len()
    }

    /// Sorts the list and drops its repeats.
    pub fn sort(&mut self) {
        self.list.sort_unstable();
        self.list.dedup();
    }

    /// Like [`Bag::sort`], but faster for a list that is made of a few rising runs.
    pub fn merge(&mut self) -> &[R] {
        self.list.sort();
        self.list.dedup();
        &self.list
    }

    /// Keeps the first ranks of the list.
    pub fn truncate(&mut self, len: usize) {
        self.list.truncate(len);
    }

    /// Begins to remove rising ranks from a bag that has either a sorted list or a window that holds them all.
    pub fn sieve(&mut self) -> Sieve<'_, R> {
        Sieve {
            bag: self,
            read: 0,
            kept: 0,
        }
    }

    /// Empties a bag whose list is sorted, handing out its ranks in order, up to `chunk` at a time. Gives up, and
    /// returns `false`, as soon as `emit` does.
    pub fn drain(
        &mut self,
        chunk: usize,
        mut emit: impl FnMut(&[R], &mut Codec<R>) -> Result<bool>,
    ) -> Result<bool> {
        let mut emit_all = |ranks: &[R]| {
            ranks
                .chunks(chunk)
                .map(|ranks| emit(ranks, &mut self.encoder))
                .find(|more| !matches!(more, Ok(true)))
        };
        let (below, above) = self.list.split_at(
            self.list
                .partition_point(|&rank| rank < self.table.window().start),
        );
        let mut ended = emit_all(below);
        while ended.is_none() {
            self.table.take(chunk, &mut self.taken);
            if self.taken.is_empty() {
                break;
            }
            let count = chunk.min(self.taken.len());
            ended = emit_all(&self.taken[..count]);
            self.taken.drain(..count);
        }
        let outcome = ended.or_else(|| emit_all(above)).unwrap_or(Ok(true));
        self.list.clear();
        outcome
    }
}

/// One pass of removals. The list is whole again when this is dropped.
pub(super) struct Sieve<'a, R> {
    bag: &'a mut Bag<R>,
    read: usize,
    kept: usize,
}

impl<R: Rank> Sieve<'_, R> {
    /// Removes ranks that are above all those removed before.
    pub fn remove(&mut self, old: &[R]) {
        let list = &mut self.bag.list[..];
        if !self.bag.table.window().is_empty() {
            return self.bag.table.remove(old);
        }
        let (mut read, mut kept, mut at) = (self.read, self.kept, 0);
        while read < list.len() && at < old.len() {
            let (rank, unwanted) = (list[read], old[at]);
            list[kept] = rank;
            kept += usize::from(rank < unwanted);
            read += usize::from(rank <= unwanted);
            at += usize::from(rank >= unwanted);
        }
        (self.read, self.kept) = (read, kept);
    }
}

impl<R> Drop for Sieve<'_, R> {
    fn drop(&mut self) {
        self.bag.list.drain(self.kept..self.read);
    }
}
