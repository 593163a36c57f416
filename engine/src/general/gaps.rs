//! Turns ascending ranks into the heads and tails of their gaps, and back. [`super::chunk`] defines
//! those terms.
//!
//! Gaps are handled in batches, and each batch takes the fastest of three loops that suits it: one
//! for *short* gaps, which have no tails, one for *narrow* gaps, whose sum fits in a `u64`, and one
//! for any gaps. No loop has a branch on the length of a gap, which cannot be predicted.

use super::{Rank, U192, wrapping_add};
use crate::puzzle::rank::Arithmetic;
use std::hint::select_unpredictable;

/// A gap below this is short. The heads from this one up stand for tails of 1 to 24 bytes.
const MIN_LONG_GAP: u8 = 232;
const BATCH_LEN: usize = 32;
/// The longest tail of a narrow gap.
const MAX_NARROW_TAIL: usize = 7;
/// The tails of a narrow batch take less than 256 bytes. In a window of this size, a word can be
/// accessed at any position that is a `u8` without a bounds check.
const WINDOW_BYTES: usize = 256 + 8;

/// Grows `buffer` as needed, and returns enough of it for this many gaps of the greatest length.
/// There is some room to spare, because whole words and windows are accessed at the last tail.
pub(super) fn room_for_gaps<R: Rank>(buffer: &mut Vec<u8>, gaps: usize) -> &mut [u8] {
    let len = gaps * (1 + R::BYTES) + WINDOW_BYTES;
    buffer.resize(buffer.len().max(len), 0);
    &mut buffer[..len]
}

/// Writes the heads and then the tails of `ranks` into `room`, which is from [`room_for_gaps`].
/// Returns the length of the tails. `least_step` is the difference that a gap of 0 stands for.
pub(super) fn write_gaps<R: Rank>(ranks: &[R], least_step: u64, room: &mut [u8]) -> usize {
    let (heads, tails) = room.split_at_mut(ranks.len() - 1);
    let mut tails_len = 0;
    for (batch, heads) in heads.chunks_mut(BATCH_LEN).enumerate() {
        // There is one more rank than there are heads.
        let ranks = &ranks[batch * BATCH_LEN..][..=heads.len()];
        let span = ranks[heads.len()].minus(ranks[0]);
        let tails = &mut tails[tails_len..];
        let may_be_short = span <= R::small(BATCH_LEN as u64 * u64::from(MIN_LONG_GAP));
        if may_be_short && try_write_short(ranks, least_step, heads) {
            continue;
        }
        tails_len += if span < R::small(1 << (8 * MAX_NARROW_TAIL)) {
            write_narrow(ranks, least_step, heads, tails)
        } else {
            write_any(ranks, least_step, heads, tails)
        };
    }
    tails_len
}

/// The low 64 bits of each gap.
#[inline]
fn low_gaps<R: Rank>(ranks: &[R], least_step: u64) -> impl Iterator<Item = u64> {
    let pairs = ranks.iter().zip(&ranks[1..]);
    pairs.map(move |(rank, next)| next.low().wrapping_sub(rank.low()).wrapping_sub(least_step))
}

/// Writes the heads of a batch whose gaps fit in 15 bits, and returns whether all were short.
#[inline]
fn try_write_short<R: Rank>(ranks: &[R], least_step: u64, heads: &mut [u8]) -> bool {
    // The maximum of 16-bit numbers is cheap to take in vectors.
    let mut longest = 0;
    for (head, gap) in heads.iter_mut().zip(low_gaps(ranks, least_step)) {
        *head = gap as u8;
        longest = longest.max(gap as i16);
    }
    longest < i16::from(MIN_LONG_GAP)
}

#[inline]
fn write_narrow<R: Rank>(
    ranks: &[R],
    least_step: u64,
    heads: &mut [u8],
    tails: &mut [u8],
) -> usize {
    let window = &mut tails[..WINDOW_BYTES];
    let mut tails_len = 0u8;
    for (head, gap) in heads.iter_mut().zip(low_gaps(ranks, least_step)) {
        let is_short = gap < u64::from(MIN_LONG_GAP);
        let bytes = narrow_len(gap);
        *head = select_unpredictable(is_short, gap as u8, MIN_LONG_GAP - 1 + bytes);
        // Every gap is written in full. The next overwrites what is not needed.
        window[tails_len.into()..][..8].copy_from_slice(&gap.to_le_bytes());
        tails_len = tails_len.wrapping_add(select_unpredictable(is_short, 0, bytes));
    }
    tails_len.into()
}

/// The number of bytes in a narrow gap, which is at least 1.
///
/// Counting leading zeros is slow on some processors, unless the build may use an instruction that
/// not all of them have. The exponent of a floating-point number gives the same count.
#[inline]
fn narrow_len(gap: u64) -> u8 {
    // The shift leaves few enough bits for the conversion to be exact.
    let float = ((gap >> 7) | 1) as i64 as f64;
    let bits_past_first_byte = (float.to_bits() >> 52) - 1023;
    ((bits_past_first_byte + 15) / 8) as u8
}

#[inline]
fn write_any<R: Rank>(ranks: &[R], least_step: u64, heads: &mut [u8], tails: &mut [u8]) -> usize {
    let mut tails_len = 0;
    for (head, pair) in heads.iter_mut().zip(ranks.windows(2)) {
        let gap = pair[1].minus(pair[0]).minus(R::small(least_step));
        let is_short = gap < R::small(MIN_LONG_GAP.into());
        let bytes = gap.bits().div_ceil(8);
        *head = select_unpredictable(is_short, gap.low() as u8, MIN_LONG_GAP - 1 + bytes as u8);
        gap.put(&mut tails[tails_len..]);
        tails_len += select_unpredictable(is_short, 0, bytes);
    }
    tails_len
}

/// The number of bytes in the tail of the gap with this head.
fn tail_len(head: u8) -> usize {
    head.saturating_sub(MIN_LONG_GAP - 1).into()
}

/// What each head stands for. The gap is `short_gap + (tail & tail_mask)`, where `tail` is a whole
/// rank's worth of bytes. One of the two terms is always zero.
pub(super) struct GapReader<R> {
    tail_masks: [R; 256],
    short_gaps: [u8; 256],
    tail_lens: [u8; 256],
}

/// How far the reading of a chunk's gaps has come. The sums wrap on overflow.
pub(super) struct Reading<R> {
    /// The last rank.
    pub rank: R,
    /// The sum of the ranks, as they were computed.
    pub total: R,
    pub tails_len: usize,
}

impl<R: Rank> GapReader<R> {
    pub fn new() -> Self {
        let tail_mask = |bytes: usize| R::narrow(!(U192::MAX << (8 * bytes)));
        let short_gap = |head: u8| if head < MIN_LONG_GAP { head } else { 0 };
        Self {
            tail_masks: std::array::from_fn(|head| tail_mask(tail_len(head as u8))),
            short_gaps: std::array::from_fn(|head| short_gap(head as u8)),
            tail_lens: std::array::from_fn(|head| tail_len(head as u8) as u8),
        }
    }

    /// Fills `ranks`, whose first is given, from the gaps in `room`. Returns `None` if a gap is too
    /// long for `R`, or makes a rank overflow.
    pub fn read(&self, room: &[u8], least_step: u64, ranks: &mut [R]) -> Option<Reading<R>> {
        let (heads, tails) = room.split_at(ranks.len() - 1);
        let mut reading = Reading {
            rank: ranks[0],
            total: ranks[0],
            tails_len: 0,
        };
        let batches = ranks[1..].chunks_mut(BATCH_LEN);
        for (ranks, heads) in batches.zip(heads.chunks(BATCH_LEN)) {
            let largest_head = heads.iter().fold(0, |largest, &head| head.max(largest));
            let tails = tails.get(reading.tails_len..)?;
            let before = reading.rank;
            match tail_len(largest_head) {
                0 => read_short(heads, least_step, ranks, &mut reading),
                1..=MAX_NARROW_TAIL => {
                    let window = tails.first_chunk()?;
                    self.read_narrow(heads, window, least_step, ranks, &mut reading);
                }
                bytes if bytes <= R::BYTES => {
                    self.read_any(heads, tails, least_step, ranks, &mut reading)?;
                }
                _ => return None,
            }
            // Short or narrow gaps sum to far less than the range of `R`. So an overflow leaves the
            // last rank below the first, and one check covers the batch.
            if reading.rank < before {
                return None;
            }
        }
        Some(reading)
    }

    #[inline]
    fn read_narrow(
        &self,
        heads: &[u8],
        window: &[u8; WINDOW_BYTES],
        least_step: u64,
        ranks: &mut [R],
        reading: &mut Reading<R>,
    ) {
        let mut tails_len = 0u8;
        for (next, &head) in ranks.iter_mut().zip(heads) {
            let head = usize::from(head);
            let tail = u64::get(&window[tails_len.into()..]);
            let gap = (tail & self.tail_masks[head].low()) + u64::from(self.short_gaps[head]);
            *next = reading.advance(R::small(gap.wrapping_add(least_step)));
            tails_len = tails_len.wrapping_add(self.tail_lens[head]);
        }
        reading.tails_len += usize::from(tails_len);
    }

    #[inline]
    fn read_any(
        &self,
        heads: &[u8],
        tails: &[u8],
        least_step: u64,
        ranks: &mut [R],
        reading: &mut Reading<R>,
    ) -> Option<()> {
        let mut tails_len = 0;
        let mut ascends = true;
        for (next, &head) in ranks.iter_mut().zip(heads) {
            let long_gap = R::get(&tails[tails_len..]) & self.tail_masks[usize::from(head)];
            let short_step = u64::from(self.short_gaps[usize::from(head)]) + least_step;
            let (step, step_overflows) = long_gap.plus(R::small(short_step));
            let before = reading.rank;
            *next = reading.advance(step);
            ascends &= !step_overflows & (before <= reading.rank);
            tails_len += tail_len(head);
        }
        reading.tails_len += tails_len;
        ascends.then_some(())
    }
}

#[inline]
fn read_short<R: Rank>(heads: &[u8], least_step: u64, ranks: &mut [R], reading: &mut Reading<R>) {
    for (next, &head) in ranks.iter_mut().zip(heads) {
        *next = reading.advance(R::small(u64::from(head) + least_step));
    }
}

impl<R: Rank> Reading<R> {
    /// Returns the rank that lies `step` above the last.
    #[inline(always)]
    fn advance(&mut self, step: R) -> R {
        self.rank = wrapping_add(self.rank, step);
        self.total = wrapping_add(self.total, self.rank);
        self.rank
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loop_for_narrow_gaps_writes_what_the_loop_for_any_gaps_does() {
        let mut gaps = vec![231, 232];
        for bits in 0..8 * MAX_NARROW_TAIL {
            gaps.extend([(1 << bits) - 1, 1 << bits, (2 << bits) - 1]);
        }
        for gap in gaps {
            let ranks = [5, 6 + gap];
            let write = |write: fn(&[u64], u64, &mut [u8], &mut [u8]) -> usize| {
                let mut head = [0];
                let mut tails = [0; WINDOW_BYTES];
                let len = write(&ranks, 1, &mut head, &mut tails);
                (head, tails[..len].to_vec())
            };
            assert_eq!(write(write_narrow), write(write_any), "{gap}");
        }
    }
}
