//! The set in which a job collects ranks, in order to sort them and remove old states.
//!
//! A job chooses a *window*, a range in which it expects ranks to be dense. Ranks inside the window
//! go into a [`Bitmap`], which sorts them for free. All others go into a list that is sorted later.
//!
//! Each rank that is inserted stands for one move, and moves are counted. So a rank is held as often
//! as it was inserted, and each occurrence after the first is a *repeat*. The repeats of the bitmap
//! go into the list too.
//!
//! The set keeps the [`Sum`] of all that went in, less all that came out. That must be zero when it
//! has been drained, which shows that no bit has flipped in any of its buffers meanwhile.

use super::Rank;
use super::bitmap::Bitmap;
use super::sort::sort;
use super::sum::{Sum, flip_bit};
use crate::error::Result;
use crate::guard::{Guard, Guards, Site};
use std::ops::Range;

/// What the user is told has changed, if a set fails a check.
const A_SET: &str = "a set of states";

pub(super) struct RankSet<R> {
    bitmap: Bitmap<R>,
    /// The ranks outside the window, and the repeats of those inside it.
    list: Vec<R>,
    /// Ranks that have been taken out of the bitmap, and are waiting to fill a chunk.
    pending: Vec<R>,
    sort_scratch: Vec<u64>,
    /// What the set should hold.
    held: Sum<R>,
    guards: Guards,
}

impl<R: Rank> RankSet<R> {
    pub fn new() -> Self {
        Self {
            bitmap: Bitmap::new(),
            list: Vec::new(),
            pending: Vec::new(),
            sort_scratch: Vec::new(),
            held: Sum::zero(),
            guards: Guards::default(),
        }
    }

    /// Gives an empty set its window, which may itself be empty. The list's memory is reserved at
    /// once, because growing it later would need the old and the new allocation together.
    pub fn prepare(&mut self, window: Range<R>, list_capacity: usize, guards: Guards) {
        self.bitmap.set_window(window);
        self.list.reserve_exact(list_capacity);
        self.guards = guards;
        self.bitmap.expose(Site::IdleBitmap, guards);
    }

    /// Inserts `ranks`. `sum` is the sum that they had when they were made.
    pub fn insert(&mut self, ranks: &[R], sum: Sum<R>) {
        self.held += sum;
        if self.bitmap.has_window() {
            self.bitmap.insert(ranks, &mut self.list);
            self.bitmap.expose(Site::Bitmap, self.guards);
        } else {
            self.list.extend_from_slice(ranks);
        }
        self.guards
            .expose(Site::RankList, |random| flip_bit(&mut self.list, random));
    }

    pub fn list(&self) -> &[R] {
        &self.list
    }

    /// Sorts a list that is about to be drained. Its order needs no check here, because a chunk
    /// that is out of order does not read back.
    pub fn sort_list(&mut self) {
        sort(&mut self.list, &mut self.sort_scratch);
    }

    /// Sorts a list that consists of a few sorted sequences. The standard library's stable sort
    /// finds these and merges them.
    pub fn merge_list(&mut self) -> Result<()> {
        // This sort takes memory of its own, in the place of the other one's.
        self.sort_scratch = Vec::new();
        self.list.sort();
        self.require_sorted_list()
    }

    /// A sort compares copies of ranks, such as its pivot. A flip in one of those spoils the order
    /// and leaves the sum as it was.
    fn require_sorted_list(&self) -> Result<()> {
        let is_sorted = std::hint::black_box(&self.list).is_sorted();
        self.guards.require(Guard::RankSets, is_sorted, A_SET)
    }

    /// Drops the ranks from `end` up from the sorted list.
    pub fn truncate_list(&mut self, end: R) {
        let len = self.list.partition_point(|&rank| rank < end);
        self.held -= Sum::of(&self.list[len..]);
        self.list.truncate(len);
    }

    /// Begins to remove ranks in ascending order. If the set has a window, all of those ranks must
    /// lie in it. If it has none, the list must be sorted.
    pub fn remover(&mut self) -> Remover<'_, R> {
        Remover {
            set: self,
            examined: 0,
            kept: 0,
            removed: Sum::zero(),
        }
    }

    /// Drops the repeats of the ranks in `range`, which must lie in the window. Returns how many
    /// there were.
    pub fn drop_repeats_in(&mut self, range: Range<R>) -> u64 {
        let len = range.end.minus(range.start);
        let dropped = take_from(&mut self.list, |rank| rank.minus(range.start) < len);
        self.held -= dropped;
        dropped.count
    }

    /// Drops all repeats from a set that has no window and a sorted list. Returns how many there
    /// were.
    pub fn drop_repeats_from_list(&mut self) -> u64 {
        let mut before = None;
        let dropped = take_from(&mut self.list, |rank| before.replace(rank) == Some(rank));
        self.held -= dropped;
        dropped.count
    }

    /// Empties a set whose list is sorted. It passes the ranks to `emit` in ascending order,
    /// `chunk_len` at a time. The repeats of a chunk's last rank go with it, even past that length.
    /// `emit` returns the sum of the ranks as it used them.
    ///
    /// This fails if `emit` does, or if a bit of the set has flipped since it was last empty. The
    /// set must then not be used again, and nothing that was emitted can be trusted.
    pub fn drain(
        &mut self,
        chunk_len: usize,
        mut emit: impl FnMut(&[R]) -> Result<Sum<R>>,
    ) -> Result<()> {
        if self.bitmap.has_window() {
            self.bitmap.expose_flags(self.guards);
        }
        let window = self.bitmap.window();
        let split_at = |ranks: &[R], at: R| ranks.partition_point(|&rank| rank < at);
        let (below_window, rest) = self.list.split_at(split_at(&self.list, window.start));
        let (mut repeats, above_window) = rest.split_at(split_at(rest, window.end));

        self.held -= emit_all(below_window, chunk_len, &mut emit)?;
        loop {
            self.bitmap.take_lowest(chunk_len, &mut self.pending);
            let Some(&highest) = self.pending.last() else {
                break;
            };
            let (due, later) = repeats.split_at(repeats.partition_point(|&rank| rank <= highest));
            repeats = later;
            if !due.is_empty() {
                self.pending.extend_from_slice(due);
                self.pending.sort();
            }
            self.guards.expose(Site::DrainedRanks, |random| {
                flip_bit(&mut self.pending, random);
            });
            let len = first_chunk_len(&self.pending, chunk_len);
            self.held -= emit(&self.pending[..len])?;
            self.pending.drain(..len);
        }
        self.held -= emit_all(above_window, chunk_len, &mut emit)?;
        self.list.clear();
        let left_over = std::mem::replace(&mut self.held, Sum::zero());
        self.guards
            .require(Guard::RankSets, left_over == Sum::zero(), A_SET)
    }
}

/// Passes sorted `ranks` to `emit` in chunks, and adds up what it returns.
fn emit_all<R: Rank>(
    mut ranks: &[R],
    chunk_len: usize,
    emit: &mut impl FnMut(&[R]) -> Result<Sum<R>>,
) -> Result<Sum<R>> {
    let mut emitted = Sum::zero();
    while !ranks.is_empty() {
        let (chunk, rest) = ranks.split_at(first_chunk_len(ranks, chunk_len));
        emitted += emit(chunk)?;
        ranks = rest;
    }
    Ok(emitted)
}

/// How many of the sorted `ranks` make the next chunk. Two chunks of a pack cannot share a rank.
fn first_chunk_len<R: Rank>(ranks: &[R], chunk_len: usize) -> usize {
    let mut len = chunk_len.min(ranks.len());
    while len < ranks.len() && ranks[len] == ranks[len - 1] {
        len += 1;
    }
    len
}

/// Takes the ranks that are `unwanted` out of `list`, and returns their sum. The loop has no branch
/// on the answer, which cannot be predicted.
#[inline]
fn take_from<R: Rank>(list: &mut Vec<R>, mut unwanted: impl FnMut(R) -> bool) -> Sum<R> {
    let ranks = &mut list[..];
    let mut taken = Sum::zero();
    let mut kept = 0;
    for examined in 0..ranks.len() {
        let rank = ranks[examined];
        let is_taken = unwanted(rank);
        ranks[kept] = rank;
        kept += usize::from(!is_taken);
        taken.push_if(is_taken, rank);
    }
    list.truncate(kept);
    taken
}

/// Removes ranks from a set, together with their repeats. The set is whole again only after
/// [`Remover::finish`].
///
/// Without a window this is one pass over the list. The ranks that stay are moved towards its
/// front, which leaves a hole from `kept` to `examined`.
pub(super) struct Remover<'a, R> {
    set: &'a mut RankSet<R>,
    examined: usize,
    kept: usize,
    removed: Sum<R>,
}

impl<R: Rank> Remover<'_, R> {
    /// Removes `unwanted`, which are in ascending order and above the ranks of all earlier calls.
    pub fn remove(&mut self, unwanted: &[R]) {
        if self.set.bitmap.has_window() {
            self.removed += self.set.bitmap.remove(unwanted);
            return;
        }
        let list = &mut self.set.list[..];
        let mut examined = self.examined;
        let mut kept = self.kept;
        let mut removed = self.removed;
        let mut next_unwanted = 0;
        // Which of the two ranks is lower cannot be predicted, so the loop has no branch on it. It
        // always copies the rank, and counts the copy only if the rank is to stay.
        while examined < list.len() && next_unwanted < unwanted.len() {
            let rank = list[examined];
            let other = unwanted[next_unwanted];
            list[kept] = rank;
            removed.push_if(rank == other, rank);
            kept += usize::from(rank < other);
            examined += usize::from(rank <= other);
            next_unwanted += usize::from(rank > other);
        }
        self.examined = examined;
        self.kept = kept;
        self.removed = removed;
    }

    /// Returns the number of ranks that were removed, repeats included.
    pub fn finish(mut self) -> u64 {
        let set = self.set;
        set.list.drain(self.kept..self.examined);
        if set.bitmap.has_window() && self.removed.count > 0 {
            // A repeat whose bit is clear is that of a rank that has just been removed. Finding
            // them so saves sorting them.
            self.removed += take_from(&mut set.list, set.bitmap.lacks());
        }
        set.held -= self.removed;
        self.removed.count
    }
}
