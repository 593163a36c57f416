//! The set in which a job collects ranks, in order to sort them and remove duplicates.
//!
//! A job chooses a *window*, a range in which it expects ranks to be dense. Ranks inside the window
//! go into a [`Bitmap`], which does both for free. All others go into a list that is sorted later.

use super::Rank;
use super::bitmap::Bitmap;
use super::chunk::Codec;
use crate::error::Result;
use std::ops::Range;

pub(super) struct RankSet<R> {
    bitmap: Bitmap<R>,
    /// The ranks outside the window. Until it is sorted, it may hold duplicates.
    list: Vec<R>,
    /// Ranks that have been taken out of the bitmap, and are waiting to fill a chunk.
    pending: Vec<R>,
    encoder: Codec<R>,
}

impl<R: Rank> RankSet<R> {
    pub fn new() -> Self {
        Self {
            bitmap: Bitmap::new(),
            list: Vec::new(),
            pending: Vec::new(),
            encoder: Codec::new(),
        }
    }

    /// Gives an empty set its window, which may itself be empty. The list's memory is reserved at
    /// once, because growing it later would need the old and the new allocation together.
    pub fn prepare(&mut self, window: Range<R>, list_capacity: usize) {
        self.bitmap.set_window(window);
        self.list.reserve_exact(list_capacity);
    }

    pub fn insert(&mut self, ranks: &[R]) {
        if self.bitmap.window().is_empty() {
            self.list.extend_from_slice(ranks);
        } else {
            self.bitmap.insert(ranks, &mut self.list);
        }
    }

    pub fn list(&self) -> &[R] {
        &self.list
    }

    /// Sorts the list and removes its duplicates.
    pub fn sort_list(&mut self) {
        self.list.sort_unstable();
        self.list.dedup();
    }

    /// Does the same as [`RankSet::sort_list`], but is faster if the list consists of a few sorted
    /// sequences. The standard library's stable sort finds these and merges them.
    pub fn merge_list(&mut self) {
        self.list.sort();
        self.list.dedup();
    }

    pub fn truncate_list(&mut self, len: usize) {
        self.list.truncate(len);
    }

    /// Begins to remove ranks in ascending order. If the set has a window, all of those ranks must
    /// lie in it. If it has none, the list must be sorted.
    pub fn remover(&mut self) -> Remover<'_, R> {
        Remover {
            set: self,
            examined: 0,
            kept: 0,
        }
    }

    /// Empties a set whose list is sorted. It passes the ranks to `emit` in ascending order, up to
    /// `chunk_len` at a time, together with a codec with which to write them.
    ///
    /// If `emit` fails or returns `false`, so does this, and the set must not be used again.
    pub fn drain(
        &mut self,
        chunk_len: usize,
        mut emit: impl FnMut(&[R], &mut Codec<R>) -> Result<bool>,
    ) -> Result<bool> {
        let window_start = self.bitmap.window().start;
        let split = self.list.partition_point(|&rank| rank < window_start);
        let (below_window, above_window) = self.list.split_at(split);

        for chunk in below_window.chunks(chunk_len) {
            if !emit(chunk, &mut self.encoder)? {
                return Ok(false);
            }
        }
        loop {
            self.bitmap.take_lowest(chunk_len, &mut self.pending);
            if self.pending.is_empty() {
                break;
            }
            let len = chunk_len.min(self.pending.len());
            if !emit(&self.pending[..len], &mut self.encoder)? {
                return Ok(false);
            }
            self.pending.drain(..len);
        }
        for chunk in above_window.chunks(chunk_len) {
            if !emit(chunk, &mut self.encoder)? {
                return Ok(false);
            }
        }
        self.list.clear();
        Ok(true)
    }
}

/// Removes ranks from a set in one pass over its list.
///
/// The ranks that stay are moved towards the front of the list, which leaves a hole from `kept` to
/// `examined`. The hole is closed when this is dropped.
pub(super) struct Remover<'a, R> {
    set: &'a mut RankSet<R>,
    examined: usize,
    kept: usize,
}

impl<R: Rank> Remover<'_, R> {
    /// Removes `unwanted`, which are in ascending order and above the ranks of all earlier calls.
    pub fn remove(&mut self, unwanted: &[R]) {
        if !self.set.bitmap.window().is_empty() {
            self.set.bitmap.remove(unwanted);
            return;
        }
        let list = &mut self.set.list[..];
        let mut examined = self.examined;
        let mut kept = self.kept;
        let mut next_unwanted = 0;
        // Which of the two ranks is lower cannot be predicted, so the loop has no branch on it. It
        // always copies the rank, and counts the copy only if the rank is to stay.
        while examined < list.len() && next_unwanted < unwanted.len() {
            let rank = list[examined];
            let other = unwanted[next_unwanted];
            list[kept] = rank;
            kept += usize::from(rank < other);
            examined += usize::from(rank <= other);
            next_unwanted += usize::from(rank >= other);
        }
        self.examined = examined;
        self.kept = kept;
    }
}

impl<R> Drop for Remover<'_, R> {
    fn drop(&mut self) {
        self.set.list.drain(self.kept..self.examined);
    }
}
