//! The operations with AVX2 that take a whole line of eight words at a time.
//!
//! They do the same work for an empty word as for any other, so they pay only in a crowded segment.

use super::avx2::shuffle;
use super::mask_tables::SHUFFLES;
use super::{Accumulator, Block, LINES, Reader, Sums};
use crate::block::bit_sets::ones;
use std::arch::x86_64::*;

/// The lower four words of a line, and the upper four.
type Line = [__m256i; 2];

/// A vector whose four words are these.
#[inline(always)]
fn vector(words: [u64; 4]) -> __m256i {
    // SAFETY: Both types have 32 bytes, and any bits are valid for either.
    unsafe { std::mem::transmute(words) }
}

#[inline(always)]
fn words(vector: __m256i) -> [u64; 4] {
    // SAFETY: Both types have 32 bytes, and any bits are valid for either.
    unsafe { std::mem::transmute(vector) }
}

/// A word that has `byte` eight times.
const fn repeated(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

/// Expands four words. Each word of `masks` has all eight byte masks of the line, of which these
/// words' are those from `first` on. `lower` and `upper` point to the stored bytes of the first
/// pair of words and of the second.
///
/// A shuffle works within each half of a vector, which is a pair of words. A byte that is present
/// comes from the place that the present bytes before it give, so the shuffle's control is a
/// running sum of the masks' bits.
///
/// # Safety
/// The processor must have AVX2, and 16 bytes must be readable at both pointers.
#[inline(always)]
unsafe fn expand_four(masks: __m256i, first: u8, lower: *const u8, upper: *const u8) -> __m256i {
    const NONE: u64 = repeated(0x80);
    // These controls copy the sum at the end of each 4 bytes to the next 4, and then that at the
    // end of each 8 to the next 8.
    const FOURS: [u64; 2] = [0x0303_0303_8080_8080, 0x0b0b_0b0b_8080_8080];
    const EIGHTS: [u64; 2] = [NONE, repeated(7)];
    let in_both_halves = |[a, b]: [u64; 2]| vector([a, b, a, b]);
    let own_mask = vector([0, 1, 2, 3].map(|word| repeated(first + word)));
    let own_bit = vector([0x8040_2010_0804_0201; 4]);

    // SAFETY: The caller guarantees the instructions and the two loads.
    unsafe {
        let bits = _mm256_and_si256(_mm256_shuffle_epi8(masks, own_mask), own_bit);
        let is_present = _mm256_min_epu8(bits, _mm256_set1_epi8(1));
        let mut sums = _mm256_mullo_epi32(is_present, _mm256_set1_epi8(1));
        sums = _mm256_add_epi8(sums, _mm256_shuffle_epi8(sums, in_both_halves(FOURS)));
        sums = _mm256_add_epi8(sums, _mm256_shuffle_epi8(sums, in_both_halves(EIGHTS)));
        // An absent byte gets the control -1, for which the shuffle gives zero.
        let control = _mm256_add_epi8(_mm256_sign_epi8(sums, is_present), _mm256_set1_epi8(-1));
        _mm256_shuffle_epi8(_mm256_loadu2_m128i(upper.cast(), lower.cast()), control)
    }
}

/// Expands a line from the eight byte `masks` of its words, and their stored `bytes`.
///
/// # Safety
/// The processor must have AVX2. The stored bytes of the first six words must be readable, and 16
/// bytes after those.
#[inline(always)]
pub(super) unsafe fn expand_eight(masks: u64, bytes: *const u8) -> Line {
    // SAFETY: The caller guarantees the instructions and the loads.
    unsafe {
        let after_words = |words: u32| bytes.add((masks << (64 - 8 * words)).count_ones() as usize);
        let masks = _mm256_set1_epi64x(masks as i64);
        [
            expand_four(masks, 0, bytes, after_words(2)),
            expand_four(masks, 4, after_words(4), after_words(6)),
        ]
    }
}

/// Reads the next line of a block, and advances the reader past it.
///
/// # Safety
/// The processor must have AVX2, and the block must have a line left.
#[inline(always)]
unsafe fn next_line(from: &mut Reader<'_>) -> Line {
    // SAFETY: The caller guarantees the instructions. The cursors advance as the masks say, so they
    // stay within their streams. A load reaches at most 16 bytes past the line's last, which is
    // within the slack.
    unsafe {
        let word_mask = *from.word_masks;
        let stored_masks = from.byte_masks.cast::<u64>().read_unaligned();
        let masks = shuffle(stored_masks, SHUFFLES.expand[usize::from(word_mask)]);
        let line = expand_eight(masks, from.bytes);
        from.word_masks = from.word_masks.add(1);
        from.byte_masks = from.byte_masks.add(word_mask.count_ones() as usize);
        from.bytes = from.bytes.add(masks.count_ones() as usize);
        line
    }
}

/// A pointer to a line of `block`, which is aligned to whole vectors.
#[inline(always)]
fn line_of(block: &mut Block, number: usize) -> *mut Line {
    block.0.as_mut_ptr().cast::<Line>().wrapping_add(number)
}

/// Counts the bits that are set both in `a` and in `b`. The count is the sum of the result's words.
///
/// # Safety
/// The processor must have AVX2.
#[inline(always)]
unsafe fn count_common(a: Line, b: Line) -> __m256i {
    /// The number of set bits of each value of half a byte.
    const COUNTS: [u64; 2] = [0x0302_0201_0201_0100, 0x0403_0302_0302_0201];
    let counts = vector([COUNTS[0], COUNTS[1], COUNTS[0], COUNTS[1]]);
    // SAFETY: The caller guarantees the instructions, and they touch no memory.
    unsafe {
        let mut by_byte = _mm256_setzero_si256();
        for half in 0..2 {
            let common = _mm256_and_si256(a[half], b[half]);
            for shifted in [common, _mm256_srli_epi16::<4>(common)] {
                let nibbles = _mm256_and_si256(shifted, _mm256_set1_epi8(0x0f));
                by_byte = _mm256_add_epi8(by_byte, _mm256_shuffle_epi8(counts, nibbles));
            }
        }
        _mm256_sad_epu8(by_byte, _mm256_setzero_si256())
    }
}

#[inline(always)]
fn xor_of_words(vector: __m256i) -> u64 {
    words(vector).into_iter().fold(0, |all, word| all ^ word)
}

/// Does the work of [`BlockOps::toggle`](super::BlockOps::toggle).
///
/// # Safety
/// The processor must have AVX2.
#[inline(always)]
pub(super) unsafe fn toggle(mut from: Reader<'_>, block: &mut Block) -> u64 {
    // SAFETY: The caller guarantees the instructions. A reader names only lines of a block, and
    // `next_line` is called once for each of them.
    unsafe {
        let mut parity = _mm256_setzero_si256();
        for number in ones(from.lines) {
            let states = next_line(&mut from);
            let line = &mut *line_of(block, number);
            for half in 0..2 {
                line[half] = _mm256_xor_si256(line[half], states[half]);
                parity = _mm256_xor_si256(parity, states[half]);
            }
        }
        xor_of_words(parity)
    }
}

/// The counterpart of [`Sums`] for whole lines. Each of the four words of a vector has a part.
struct LineSums {
    down: __m256i,
    level: __m256i,
    parity: __m256i,
}

impl LineSums {
    #[inline(always)]
    fn new() -> Self {
        let zero = vector([0; 4]);
        Self {
            down: zero,
            level: zero,
            parity: zero,
        }
    }

    /// Does what [`Accumulator::land`] does, for the eight words of the line `number`.
    ///
    /// # Safety
    /// The processor must have AVX2, and `number` must be below [`LINES`].
    #[inline(always)]
    unsafe fn land<const LEVEL: bool>(
        &mut self,
        to: &mut Accumulator,
        number: usize,
        states: Line,
    ) {
        // SAFETY: The caller guarantees the instructions, and that the line is in a block.
        unsafe {
            let previous = *line_of(&mut to.previous, number);
            let current = *line_of(&mut to.current, number);
            self.down = _mm256_add_epi64(self.down, count_common(states, previous));
            if LEVEL {
                self.level = _mm256_add_epi64(self.level, count_common(states, current));
            }
            let next = &mut *line_of(&mut to.next, number);
            for half in 0..2 {
                let mut seen = _mm256_or_si256(next[half], previous[half]);
                if LEVEL {
                    seen = _mm256_or_si256(seen, current[half]);
                }
                let new = _mm256_andnot_si256(seen, states[half]);
                next[half] = _mm256_or_si256(next[half], new);
                self.parity = _mm256_xor_si256(self.parity, new);
            }
        }
    }

    #[inline(always)]
    fn add_to(self, sums: &mut Sums) {
        sums.down += words(self.down).into_iter().sum::<u64>();
        sums.level += words(self.level).into_iter().sum::<u64>();
        sums.parity ^= xor_of_words(self.parity);
    }
}

/// Does the work of [`BlockOps::add`](super::BlockOps::add).
///
/// # Safety
/// The processor must have AVX2.
#[inline(always)]
pub(super) unsafe fn add<const LEVEL: bool>(
    mut from: Reader<'_>,
    to: &mut Accumulator,
    sums: &mut Sums,
) {
    let mut line_sums = LineSums::new();
    for number in ones(from.lines) {
        // SAFETY: The reader is used as in `toggle`.
        unsafe { line_sums.land::<LEVEL>(to, number, next_line(&mut from)) };
    }
    line_sums.add_to(sums);
}

/// Does the work of [`WordOps::land_moved`](super::wordwise::WordOps::land_moved).
///
/// # Safety
/// The processor must have AVX2.
#[inline(always)]
pub(super) unsafe fn land_moved<const LEVEL: bool>(to: &mut Accumulator, sums: &mut Sums) {
    let mut line_sums = LineSums::new();
    for number in 0..LINES {
        // SAFETY: The caller guarantees the instructions, and the line is in a block.
        unsafe {
            let states = line_of(&mut to.moved, number).replace([vector([0; 4]); 2]);
            let taken = _mm256_xor_si256(states[0], states[1]);
            line_sums.parity = _mm256_xor_si256(line_sums.parity, taken);
            line_sums.land::<LEVEL>(to, number, states);
        }
    }
    line_sums.add_to(sums);
}
