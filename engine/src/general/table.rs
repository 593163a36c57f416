//! A bit for each rank of a window, for where ranks are dense.

use super::Rank;
use std::ops::Range;

/// One cache line of bits.
type Line = [u64; 8];
const LINE_BITS: usize = 512;

/// A set of ranks within a window. It is moved to another window only while empty, so it never needs clearing.
pub(super) struct Table<R> {
    start: R,
    len: R,
    lines: Vec<Line>,
    /// Which lines may hold a rank.
    touched: Vec<bool>,
    /// No line before this one is touched.
    next: usize,
}

impl<R: Rank> Table<R> {
    pub fn new() -> Self {
        Self { start: R::small(0), len: R::small(0), lines: Vec::new(), touched: Vec::new(), next: 0 }
    }

    /// Moves the empty table to a window that fits in memory.
    pub fn place(&mut self, window: Range<R>) {
        (self.start, self.len, self.next) = (window.start, window.end - window.start, 0);
        let lines = (self.len.low() as usize).div_ceil(LINE_BITS);
        if lines > self.lines.len() {
            // Fresh zeroed pages take no memory until they are touched, so the old ones go first.
            self.lines = Vec::new();
            self.lines = vec![Line::default(); lines.next_power_of_two()];
        }
        self.touched.resize(lines, false);
    }

    pub fn start(&self) -> R {
        self.start
    }

    /// Whether the window is empty.
    pub fn is_closed(&self) -> bool {
        self.len == R::small(0)
    }

    /// Inserts the ranks that lie in the window, and passes on the others.
    pub fn insert(&mut self, ranks: &[R], mut outside: impl FnMut(R)) {
        let (start, len, words, touched) = (self.start, self.len, self.lines.as_flattened_mut(), &mut self.touched[..]);
        for &rank in ranks {
            let offset = rank.minus(start);
            if offset < len {
                let bit = offset.low() as usize;
                words[bit / 64] |= 1 << (bit % 64);
                touched[bit / LINE_BITS] = true;
            } else {
                outside(rank);
            }
        }
        self.next = 0;
    }

    /// Removes ranks that lie in the window.
    pub fn remove(&mut self, ranks: &[R]) {
        let (start, words) = (self.start, self.lines.as_flattened_mut());
        for &rank in ranks {
            let bit = rank.minus(start).low() as usize;
            words[bit / 64] &= !(1 << (bit % 64));
        }
    }

    /// Moves the lowest ranks to `out`, in order, until it holds at least `count` or the table is empty.
    pub fn take(&mut self, count: usize, out: &mut Vec<R>) {
        let mut bits = [0u16; LINE_BITS + 8];
        while out.len() < count {
            let Some(skipped) = self.touched[self.next..].iter().position(|&touched| touched) else {
                self.next = self.touched.len();
                return;
            };
            self.next += skipped;
            self.touched[self.next] = false;
            let found = set_bits(std::mem::take(&mut self.lines[self.next]), &mut bits);
            let base = self.start + R::small((self.next * LINE_BITS) as u64);
            out.extend(bits[..found].iter().map(|&bit| base + R::small(bit.into())));
        }
    }
}

/// Lists a line's set bits, and returns their number.
fn set_bits(line: Line, bits: &mut [u16; LINE_BITS + 8]) -> usize {
    let mut found = 0;
    for (index, mut word) in line.into_iter().enumerate() {
        // A branch for each bit would mostly be mispredicted. Writing too many costs less.
        let mut at = found;
        found += word.count_ones() as usize;
        loop {
            for bit in &mut bits[at..at + 4] {
                *bit = (64 * index) as u16 + word.trailing_zeros() as u16;
                word &= word.wrapping_sub(1);
            }
            if word == 0 {
                break;
            }
            at += 4;
        }
    }
    found
}
