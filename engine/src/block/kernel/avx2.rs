//! Word operations by byte shuffles, for Haswell, Zen and later. PDEP and PEXT are shunned, being slow before Zen 3.

use super::wordwise::WordOps;
use super::{BitMove, Pass};
use std::arch::x86_64::*;

/// For each mask, the shuffle that spreads packed bytes over its set bits, and the one that packs them again.
static SHUFFLES: [[[u8; 8]; 256]; 2] = {
    let (mut tables, mut mask) = ([[[0x80; 8]; 256]; 2], 0usize);
    while mask < 256 {
        let (mut rest, mut packed) = (mask, 0);
        while rest != 0 {
            let spread = rest.trailing_zeros() as usize;
            (tables[0][mask][spread], tables[1][mask][packed]) = (packed as u8, spread as u8);
            (rest, packed) = (rest & (rest - 1), packed + 1);
        }
        mask += 1;
    }
    tables
};

pub(super) fn is_available() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn run<P: Pass>(pass: P) -> P::Output {
    // SAFETY: this function runs only where its features are present.
    unsafe { pass.run::<Avx2>() }
}

struct Avx2;

#[inline(always)]
unsafe fn shuffle(word: u64, control: [u8; 8]) -> u64 {
    // SAFETY: the caller vouches for the instructions.
    unsafe {
        let control = _mm_cvtsi64_si128(i64::from_le_bytes(control));
        _mm_cvtsi128_si64(_mm_shuffle_epi8(_mm_cvtsi64_si128(word as i64), control)) as u64
    }
}

impl WordOps for Avx2 {
    #[inline(always)]
    unsafe fn expand(packed: u64, present: u8) -> u64 {
        // SAFETY: the caller vouches for the instructions.
        unsafe { shuffle(packed, SHUFFLES[0][usize::from(present)]) }
    }

    #[inline(always)]
    unsafe fn compress(word: u64) -> (u64, u8) {
        // SAFETY: the caller vouches for the instructions.
        unsafe {
            let present = !_mm_movemask_epi8(_mm_cmpeq_epi8(
                _mm_cvtsi64_si128(word as i64),
                _mm_setzero_si128(),
            )) as u8;
            (shuffle(word, SHUFFLES[1][usize::from(present)]), present)
        }
    }

    #[inline(always)]
    unsafe fn permute(word: u64, bit_move: &BitMove) -> u64 {
        let mut moved = 0;
        // SAFETY: the caller vouches for the instructions, and each table is two aligned vectors.
        unsafe {
            let word = _mm256_set1_epi64x(word as i64);
            for half in 0..2 {
                let byte = *bit_move.byte.as_ptr().cast::<__m256i>().add(half);
                let mask = *bit_move.mask.as_ptr().cast::<__m256i>().add(half);
                let set = _mm256_cmpeq_epi8(
                    _mm256_and_si256(_mm256_shuffle_epi8(word, byte), mask),
                    mask,
                );
                moved |= u64::from(_mm256_movemask_epi8(set) as u32) << (32 * half);
            }
        }
        moved
    }

    #[inline(always)]
    unsafe fn word_mask(line: &[u64; 8]) -> u8 {
        let mut zero = 0;
        // SAFETY: the caller vouches for the instructions, and a line is two vectors.
        unsafe {
            for half in 0..2 {
                let words = _mm256_loadu_si256(line.as_ptr().cast::<__m256i>().add(half));
                let zeros = _mm256_castsi256_pd(_mm256_cmpeq_epi64(words, _mm256_setzero_si256()));
                zero |= _mm256_movemask_pd(zeros) << (4 * half);
            }
        }
        !zero as u8
    }

    #[inline(always)]
    unsafe fn count(mask: u8) -> usize {
        mask.count_ones() as usize
    }

    /// A shuffle looks up 16 entries, and gives zero for a negative index. So each row of 16 is stored as its
    /// difference from the row before, and the index falls by 16 from row to row: the rows up to a byte's own add up.
    #[inline(always)]
    unsafe fn translate_some(table: &[u8; 256], from: &[u8], to: &mut [u8]) -> usize {
        let len = from.len().min(to.len()) / 32 * 32;
        // SAFETY: the caller vouches for the instructions, the table is 16 rows, and both slices have `len` bytes.
        unsafe {
            let mut rows = [_mm256_setzero_si256(); 16];
            for (at, row) in rows.iter_mut().enumerate() {
                *row = _mm256_broadcastsi128_si256(_mm_loadu_si128(
                    table.as_ptr().add(16 * at).cast(),
                ));
            }
            for at in (0..16).rev().filter(|at| at % 8 != 0) {
                rows[at] = _mm256_xor_si256(rows[at], rows[at - 1]);
            }
            for at in (0..len).step_by(32) {
                let bytes = _mm256_loadu_si256(from.as_ptr().add(at).cast());
                let mut index = _mm256_and_si256(bytes, _mm256_set1_epi8(0x7f));
                let [mut lower, mut upper] = [_mm256_setzero_si256(); 2];
                for row in 0..8 {
                    lower = _mm256_xor_si256(lower, _mm256_shuffle_epi8(rows[row], index));
                    upper = _mm256_xor_si256(upper, _mm256_shuffle_epi8(rows[row + 8], index));
                    index = _mm256_sub_epi8(index, _mm256_set1_epi8(16));
                }
                _mm256_storeu_si256(
                    to.as_mut_ptr().add(at).cast(),
                    _mm256_blendv_epi8(lower, upper, bytes),
                );
            }
        }
        len
    }

    #[inline(always)]
    unsafe fn prefetch(address: *const u8) {
        // SAFETY: a prefetch cannot fault.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }
}
