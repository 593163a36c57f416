//! A bit for each rank of a window, for where ranks are dense.

use super::Rank;
use crate::store::{Buffer, Pool};
use std::hint::select_unpredictable;
use std::ops::Range;

/// A table is scanned and cleared by lines of the cache.
const LINE_BYTES: usize = 64;
const LINE_BITS: usize = 8 * LINE_BYTES;
/// The words whose bits are listed in one go.
const BATCH_WORDS: usize = 256;

/// A set of ranks within a window. It is moved to another window only while empty, so it never needs clearing.
pub(super) struct Table<R> {
    start: R,
    len: R,
    bytes: Buffer,
    /// Which lines may hold a rank.
    touched: Vec<bool>,
    /// No line before this one is touched.
    next: usize,
}

impl<R: Rank> Table<R> {
    pub fn new() -> Self {
        Self {
            start: R::small(0),
            len: R::small(0),
            bytes: Pool::default().take(0),
            touched: Vec::new(),
            next: 0,
        }
    }

    /// Moves the empty table to a window that fits in memory.
    pub fn place(&mut self, window: Range<R>) {
        (self.start, self.len, self.next) = (window.start, window.end - window.start, 0);
        let lines = (self.len.low() as usize).div_ceil(LINE_BITS);
        // Old bytes are as clear as fresh ones, so none need be copied if the buffer has to grow.
        self.bytes.resize(0);
        self.bytes.resize(lines * LINE_BYTES);
        self.touched.resize(lines, false);
    }

    pub fn window(&self) -> Range<R> {
        self.start..self.start + self.len
    }

    /// Inserts the ranks that lie in the window, and appends the others to `outside`.
    pub fn insert(&mut self, ranks: &[R], outside: &mut Vec<R>) {
        let (start, len, bytes, touched) = (
            self.start,
            self.len,
            &mut self.bytes[..],
            &mut self.touched[..],
        );
        for &rank in ranks {
            let offset = rank.minus(start);
            if offset < len {
                let bit = offset.low() as usize;
                bytes[bit / 8] |= 1 << (bit % 8);
                touched[bit / LINE_BITS] = true;
            } else {
                outside.push(rank);
            }
        }
        self.next = 0;
    }

    /// Removes ranks that lie in the window.
    pub fn remove(&mut self, ranks: &[R]) {
        let (start, bytes) = (self.start, &mut self.bytes[..]);
        for &rank in ranks {
            let bit = rank.minus(start).low() as usize;
            bytes[bit / 8] &= !(1 << (bit % 8));
        }
    }

    /// Moves the lowest ranks to `out`, in order, until it holds at least `count` or the table is empty.
    pub fn take(&mut self, count: usize, out: &mut Vec<R>) {
        // The words that are not zero, each with the offset of its first bit.
        let mut words = [(0, 0); BATCH_WORDS + 8];
        while out.len() < count && self.next < self.touched.len() {
            let mut held = 0;
            while held < BATCH_WORDS
                && let Some((offset, line)) = self.take_line()
            {
                for (at, &word) in (offset..).step_by(64).zip(line.as_chunks().0) {
                    words[held] = (u64::from_le_bytes(word), at);
                    held += usize::from(word != [0; 8]);
                }
            }
            // One flat loop: a branch at the end of each word would mostly be mispredicted.
            let (start, mut word, mut at) = (self.start, words[0].0, 0);
            let bits: u32 = words[..held]
                .iter()
                .map(|(word, _)| word.count_ones())
                .sum();
            out.extend((0..bits).map(|_| {
                let rank = start + R::small(words[at].1 + u64::from(word.trailing_zeros()));
                let rest = word & word.wrapping_sub(1);
                word = select_unpredictable(rest == 0, words[at + 1].0, rest);
                at += usize::from(rest == 0);
                rank
            }));
        }
    }

    /// Clears the first line that may hold a rank, and returns the offset of its first bit and what it held.
    fn take_line(&mut self) -> Option<(u64, [u8; LINE_BYTES])> {
        let skipped = self.touched[self.next..]
            .iter()
            .position(|&touched| touched);
        self.next = skipped.map_or(self.touched.len(), |skipped| self.next + skipped);
        *self.touched.get_mut(self.next)? = false;
        let line = std::mem::replace(
            &mut self.bytes.as_chunks_mut().0[self.next],
            [0; LINE_BYTES],
        );
        Some(((self.next * LINE_BITS) as u64, line))
    }
}
