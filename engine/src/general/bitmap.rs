//! A set with one bit for each rank in a window, for use where ranks are dense.
//!
//! The bitmap remembers which of its cache lines have been written, and reads only those when it is
//! emptied. Reading a line also clears it, so the whole bitmap never has to be cleared.

use super::sum::Sum;
use super::{Rank, wrapping_add};
use crate::guard::{Guards, Site};
use crate::store::{Buffer, Pool};
use std::hint::select_unpredictable;
use std::ops::Range;

const LINE_BYTES: usize = 64;
const LINE_BITS: usize = 8 * LINE_BYTES;
const LINE_WORDS: usize = LINE_BYTES / 8;
/// About this many words are collected before their bits are turned into ranks.
const BATCH_WORDS: usize = 256;
/// Words are *crowded* if they have this many bits set on average.
const CROWDED_BITS: usize = 3;
/// The bits of a crowded word are taken this many at a time.
const BITS_AT_ONCE: usize = 8;

/// A batch can overshoot by all but one word of a line, and one word past its end is read.
type Batch = [Word; BATCH_WORDS + LINE_WORDS];

/// 64 bits of the bitmap.
#[derive(Clone, Copy)]
struct Word {
    bits: u64,
    /// The distance from the start of the window to the rank of the lowest bit.
    offset: u64,
}

pub(super) struct Bitmap<R> {
    /// The first rank of the window.
    start: R,
    /// The number of ranks in the window.
    len: R,
    bytes: Buffer,
    /// For each line, zero if it has no bit set. These are not `bool`s, because a flipped bit would
    /// make a `bool` invalid.
    dirty: Vec<u8>,
    /// No line before this one is dirty.
    next_line: usize,
}

impl<R: Rank> Bitmap<R> {
    pub fn new() -> Self {
        Self {
            start: R::small(0),
            len: R::small(0),
            bytes: Pool::default().take(0),
            dirty: Vec::new(),
            next_line: 0,
        }
    }

    /// Moves the bitmap, which must be empty, to a window that is small enough to fit in memory.
    pub fn set_window(&mut self, window: Range<R>) {
        self.start = window.start;
        self.len = window.end - window.start;
        self.next_line = 0;
        let lines = (self.len.low() as usize).div_ceil(LINE_BITS);
        // The old bytes are all zero, just as new ones are. Shrinking the buffer first saves
        // copying them if it has to grow.
        self.bytes.resize(0);
        self.bytes.resize(lines * LINE_BYTES);
        self.dirty.resize(lines, 0);
    }

    pub fn window(&self) -> Range<R> {
        self.start..self.start + self.len
    }

    pub fn has_window(&self) -> bool {
        self.len != R::small(0)
    }

    /// Inserts the ranks that lie in the window. It appends the others to `rest`, and also those
    /// whose bit was already set.
    pub fn insert(&mut self, ranks: &[R], rest: &mut Vec<R>) {
        // Local copies of the fields can stay in registers during the loop.
        let start = self.start;
        let len = self.len;
        let bytes = &mut self.bytes[..];
        let dirty = &mut self.dirty[..];
        // Whether a bit is set cannot be predicted, and takes a slow load to find out. So the
        // answers for 64 ranks are only noted at first, which lets their loads overlap.
        for batch in ranks.chunks(64) {
            let mut for_rest = 0u64;
            for (i, &rank) in batch.iter().enumerate() {
                // A rank below the window wraps round to a large offset, so one test covers both
                // ends.
                let offset = rank.minus(start);
                if offset < len {
                    let bit = offset.low() as usize;
                    let byte = bytes[bit / 8];
                    bytes[bit / 8] = byte | 1 << (bit % 8);
                    dirty[bit / LINE_BITS] = 1;
                    for_rest |= u64::from(byte >> (bit % 8) & 1) << i;
                } else {
                    for_rest |= 1 << i;
                }
            }
            while for_rest != 0 {
                rest.push(batch[for_rest.trailing_zeros() as usize]);
                for_rest &= for_rest - 1;
            }
        }
        self.next_line = 0;
    }

    /// Removes ranks, and returns the sum of those that were there.
    pub fn remove(&mut self, ranks: &[R]) -> Sum<R> {
        let start = self.start;
        let bytes = &mut self.bytes[..];
        let mut removed = Sum::zero();
        for &rank in ranks {
            let bit = rank.minus(start).low() as usize;
            if let Some(byte) = bytes.get_mut(bit / 8) {
                removed.push_if(*byte >> (bit % 8) & 1 == 1, rank);
                *byte &= !(1 << (bit % 8));
            }
        }
        removed
    }

    /// A test of whether a rank lies in the window and has its bit clear.
    pub fn lacks(&self) -> impl Fn(R) -> bool {
        let start = self.start;
        let len = self.len;
        let bytes = &self.bytes[..];
        move |rank| {
            let offset = rank.minus(start);
            let is_inside = offset < len;
            let bit = select_unpredictable(is_inside, offset.low() as usize, 0);
            is_inside & (bytes[bit / 8] >> (bit % 8) & 1 == 0)
        }
    }

    /// Lets a test flip any bit of the window.
    pub fn expose(&mut self, site: Site, guards: Guards) {
        guards.expose_bytes(site, &mut self.bytes);
    }

    /// Lets a test clear the flag of a dirty line.
    pub fn expose_flags(&mut self, guards: Guards) {
        guards.expose(Site::BitmapFlags, |_| {
            if let Some(flag) = self.dirty.iter_mut().find(|flag| **flag != 0) {
                *flag ^= 1;
            }
        });
    }

    /// Moves the lowest ranks to the end of `out`, in ascending order, until `out` holds at least
    /// `count` ranks or the bitmap is empty.
    pub fn take_lowest(&mut self, count: usize, out: &mut Vec<R>) {
        let mut batch: Batch = [Word { bits: 0, offset: 0 }; _];
        while out.len() < count && self.next_line < self.dirty.len() {
            let words = self.take_words(&mut batch);
            append_ranks(self.start, &batch, words, out);
        }
    }

    /// Moves the lowest words that are not zero into `batch`, and returns how many there are.
    #[inline]
    fn take_words(&mut self, batch: &mut Batch) -> usize {
        let mut words = 0;
        while words < BATCH_WORDS {
            let Some(line) = self.next_dirty_line() else {
                break;
            };
            self.dirty[line] = 0;
            let (lines, _) = self.bytes.as_chunks_mut::<LINE_BYTES>();
            let line_bytes = std::mem::replace(&mut lines[line], [0; LINE_BYTES]);
            let (line_words, _) = line_bytes.as_chunks::<8>();
            let mut offset = (line * LINE_BITS) as u64;
            for &word_bytes in line_words {
                // To avoid a branch, every word is stored, and the next one overwrites a zero.
                let bits = u64::from_le_bytes(word_bytes);
                batch[words] = Word { bits, offset };
                words += usize::from(bits != 0);
                offset += 64;
            }
        }
        words
    }

    /// Advances `next_line` to the first dirty line and returns it, if there is one.
    #[inline]
    fn next_dirty_line(&mut self) -> Option<usize> {
        let rest = &self.dirty[self.next_line..];
        let Some(clean_lines) = rest.iter().position(|&dirty| dirty != 0) else {
            self.next_line = self.dirty.len();
            return None;
        };
        self.next_line += clean_lines;
        Some(self.next_line)
    }
}

/// Appends to `out` the rank of each bit that is set in the first `words` words of `batch`.
///
/// The plain way is a loop over the bits inside a loop over the words, but the end of the inner
/// loop would mostly be mispredicted. So this counts the bits first and makes one loop over all of
/// them, which steps to the next word without a branch.
#[inline]
fn append_ranks<R: Rank>(window_start: R, batch: &Batch, words: usize, out: &mut Vec<R>) {
    let count: u32 = batch[..words]
        .iter()
        .map(|word| word.bits.count_ones())
        .sum();
    if count as usize >= CROWDED_BITS * words {
        return append_crowded_ranks(window_start, &batch[..words], count as usize, out);
    }
    let mut index = 0;
    let mut bits = batch[0].bits;
    // `extend` checks the capacity once, where `push` would check it for every rank.
    out.extend((0..count).map(|_| {
        let offset = batch[index].offset + u64::from(bits.trailing_zeros());
        let higher_bits = bits & bits.wrapping_sub(1);
        let word_is_done = higher_bits == 0;
        bits = select_unpredictable(word_is_done, batch[index + 1].bits, higher_bits);
        index += usize::from(word_is_done);
        wrapping_add(window_start, R::small(offset))
    }));
}

/// Does the work of [`append_ranks`] for crowded `words`, which have `count` bits set.
///
/// It takes several bits of a word without a look at whether there are that many, and the next word
/// overwrites the ranks that were too many. The work on one word need then not wait for the last.
#[inline]
fn append_crowded_ranks<R: Rank>(window_start: R, words: &[Word], count: usize, out: &mut Vec<R>) {
    let mut end = out.len();
    out.resize(end + count + BITS_AT_ONCE, window_start);
    for word in words {
        let word_start = wrapping_add(window_start, R::small(word.offset));
        let mut bits = word.bits;
        let mut next = end;
        end += bits.count_ones() as usize;
        while next < end {
            for rank in &mut out[next..][..BITS_AT_ONCE] {
                // The highest bit is added to keep the number from being 0, which is slower.
                let lowest_bit = (bits | 1 << 63).trailing_zeros();
                *rank = wrapping_add(word_start, R::small(lowest_bit.into()));
                bits &= bits.wrapping_sub(1);
            }
            next += BITS_AT_ONCE;
        }
    }
    out.truncate(end);
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn a_bitmap_of_any_density_agrees_with_a_plain_set() {
        let mut rng = fastrand::Rng::with_seed(10);
        let mut bitmap = Bitmap::<u64>::new();
        let window = 1000..21_000;
        for count in [0, 1, 300, 1000, 4000, 100_000] {
            let ranks: Vec<u64> = (0..count).map(|_| rng.u64(..22_000)).collect();
            let mut plain = BTreeSet::new();
            let mut expected_rest = ranks.clone();
            expected_rest.retain(|rank| !(window.contains(rank) && plain.insert(*rank)));

            bitmap.set_window(window.clone());
            let mut rest = Vec::new();
            bitmap.insert(&ranks, &mut rest);
            assert_eq!(rest, expected_rest);
            let mut taken = Vec::new();
            bitmap.take_lowest(usize::MAX, &mut taken);
            assert_eq!(taken, Vec::from_iter(plain));
        }
    }
}
