//! The word operations with AVX2, for Haswell, Zen and later.
//!
//! They are built on the byte shuffle, which fills each byte of its result with the byte that a
//! control vector names, or with zero if the control byte has its top bit set. PDEP and PEXT could
//! expand and compact a word too, but they are slow on AMD's processors before Zen 3.

use super::mask_tables::SHUFFLES;
use super::wordwise::WordOps;
use super::{Accumulator, BitMove, Block, Pass, Reader, Sums, avx2_lines};
use std::arch::x86_64::*;

/// Whether the processor has every feature that [`run`] enables.
pub(super) fn is_available() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
}

/// Runs `pass`, which is inlined here and so compiled with these features.
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn run<P: Pass>(pass: P) -> P::Output {
    // SAFETY: This function may be called only where its features are present, and `Avx2` uses no
    // others.
    unsafe { pass.run::<Avx2>() }
}

struct Avx2;

/// Shuffles the bytes of one word.
///
/// # Safety
/// The processor must have AVX2.
#[inline(always)]
pub(super) unsafe fn shuffle(word: u64, control: [u8; 8]) -> u64 {
    // SAFETY: The caller guarantees the instructions, and they touch no memory.
    unsafe {
        let word = _mm_cvtsi64_si128(word as i64);
        let control = _mm_cvtsi64_si128(i64::from_le_bytes(control));
        _mm_cvtsi128_si64(_mm_shuffle_epi8(word, control)) as u64
    }
}

impl WordOps for Avx2 {
    #[inline(always)]
    unsafe fn expand(compact: u64, byte_mask: u8) -> u64 {
        // SAFETY: The caller guarantees the instructions.
        unsafe { shuffle(compact, SHUFFLES.expand[usize::from(byte_mask)]) }
    }

    #[inline(always)]
    unsafe fn compact(word: u64, byte_mask: u8) -> u64 {
        // SAFETY: The caller guarantees the instructions.
        unsafe { shuffle(word, SHUFFLES.compact[usize::from(byte_mask)]) }
    }

    /// Each bit of the result gets a byte of a vector, 32 at a time. A shuffle fetches the byte
    /// that holds its source bit, a mask picks out that bit, and an addition carries it to the top
    /// of the byte, from where the bits are collected.
    #[inline(always)]
    unsafe fn expand_and_permute(compact: u64, byte_mask: u8, bit_move: &BitMove) -> u64 {
        let mut moved = 0;
        // SAFETY: The caller guarantees the instructions. Each of the two arrays is two vectors
        // long, and `BitMove` aligns it to 64 bytes.
        unsafe {
            let expansion = i64::from_le_bytes(SHUFFLES.expand[usize::from(byte_mask)]);
            let word = _mm256_shuffle_epi8(
                _mm256_set1_epi64x(compact as i64),
                _mm256_set1_epi64x(expansion),
            );
            for half in 0..2 {
                let control = *bit_move.source_byte.as_ptr().cast::<__m256i>().add(half);
                let masks = *bit_move.source_mask.as_ptr().cast::<__m256i>().add(half);
                let bits = _mm256_and_si256(_mm256_shuffle_epi8(word, control), masks);
                let at_top = _mm256_add_epi8(bits, _mm256_set1_epi8(0x7f));
                moved |= u64::from(_mm256_movemask_epi8(at_top) as u32) << (32 * half);
            }
        }
        moved
    }

    #[inline(always)]
    unsafe fn byte_mask(word: u64) -> u8 {
        // SAFETY: The caller guarantees the instructions, and they touch no memory.
        unsafe {
            let zero_bytes = _mm_cmpeq_epi8(_mm_cvtsi64_si128(word as i64), _mm_setzero_si128());
            !_mm_movemask_epi8(zero_bytes) as u8
        }
    }

    #[inline(always)]
    unsafe fn byte_masks(line: &[u64; 8]) -> u64 {
        let mut zero_bytes = 0;
        // SAFETY: The caller guarantees the instructions. A line is two vectors long, and the loads
        // need no alignment.
        unsafe {
            for half in 0..2 {
                let words = _mm256_loadu_si256(line.as_ptr().cast::<__m256i>().add(half));
                let is_zero = _mm256_cmpeq_epi8(words, _mm256_setzero_si256());
                zero_bytes |= u64::from(_mm256_movemask_epi8(is_zero) as u32) << (32 * half);
            }
        }
        !zero_bytes
    }

    #[inline(always)]
    unsafe fn toggle_crowded(from: Reader<'_>, block: &mut Block) -> u64 {
        // SAFETY: The caller guarantees the instructions.
        unsafe { avx2_lines::toggle(from, block) }
    }

    #[inline(always)]
    unsafe fn add_crowded<const LEVEL: bool>(
        from: Reader<'_>,
        to: &mut Accumulator,
        sums: &mut Sums,
    ) {
        // SAFETY: The caller guarantees the instructions.
        unsafe { avx2_lines::add::<LEVEL>(from, to, sums) }
    }

    const LANDS_WHOLE_LINES: bool = true;

    #[inline(always)]
    unsafe fn land_moved<const LEVEL: bool>(to: &mut Accumulator, sums: &mut Sums) {
        // SAFETY: The caller guarantees the instructions.
        unsafe { avx2_lines::land_moved::<LEVEL>(to, sums) }
    }

    #[inline(always)]
    unsafe fn expand_line(from: &[u8; 64], mask: u64, line: &mut [u8; 64]) {
        // SAFETY: The caller guarantees the instructions. The load for the last two words starts
        // after at most 48 bytes, and so ends within `from`. A line is two vectors long.
        unsafe {
            let expanded = avx2_lines::expand_eight(mask, from.as_ptr());
            line.as_mut_ptr()
                .cast::<[__m256i; 2]>()
                .write_unaligned(expanded);
        }
    }

    #[inline(always)]
    unsafe fn count(mask: u8) -> usize {
        mask.count_ones() as usize
    }

    /// A shuffle can look up only 16 entries, so the table is cut into 16 rows. The lower eight
    /// rows and the upper eight are searched side by side, and a byte's top bit picks between them.
    ///
    /// Within each eight, a row is replaced by its XOR with the row before. The index falls by 16
    /// from one row to the next, and the shuffle gives zero once it is negative. So the XOR of all
    /// the look-ups covers just the rows up to the byte's own, of which all but its own cancel.
    #[inline(always)]
    unsafe fn translate_prefix(table: &[u8; 256], from: &[u8], to: &mut [u8]) -> usize {
        let len = from.len().min(to.len()) / 32 * 32;
        // SAFETY: The caller guarantees the instructions. The table has 16 rows of 16 bytes, and
        // both slices have at least `len` bytes, which is a whole number of vectors.
        unsafe {
            let mut rows = [_mm256_setzero_si256(); 16];
            for (number, row) in rows.iter_mut().enumerate() {
                let entries = _mm_loadu_si128(table.as_ptr().add(16 * number).cast());
                *row = _mm256_broadcastsi128_si256(entries);
            }
            for row in (0..16).rev().filter(|row| row % 8 != 0) {
                rows[row] = _mm256_xor_si256(rows[row], rows[row - 1]);
            }
            for offset in (0..len).step_by(32) {
                let bytes = _mm256_loadu_si256(from.as_ptr().add(offset).cast());
                let mut index = _mm256_and_si256(bytes, _mm256_set1_epi8(0x7f));
                let mut lower = _mm256_setzero_si256();
                let mut upper = _mm256_setzero_si256();
                for row in 0..8 {
                    lower = _mm256_xor_si256(lower, _mm256_shuffle_epi8(rows[row], index));
                    upper = _mm256_xor_si256(upper, _mm256_shuffle_epi8(rows[row + 8], index));
                    index = _mm256_sub_epi8(index, _mm256_set1_epi8(16));
                }
                let translated = _mm256_blendv_epi8(lower, upper, bytes);
                _mm256_storeu_si256(to.as_mut_ptr().add(offset).cast(), translated);
            }
        }
        len
    }

    #[inline(always)]
    unsafe fn prefetch(pointer: *const u8) {
        // SAFETY: A prefetch cannot fault, whatever the pointer.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(pointer.cast()) }
    }
}
