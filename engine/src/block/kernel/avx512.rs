//! A line of eight words at a time, for Ice Lake, Zen 4 and later.

use super::{BitMove, Block, Isa, Pass, Reader, WORDS, WordMove, Writer};
use crate::block::levels::ones;
use std::arch::x86_64::*;
use std::mem::MaybeUninit;

/// Each bit of the index widened to a byte.
static WIDENED: [u64; 256] = {
    let (mut table, mut mask) = ([0; 256], 1);
    while mask < 256 {
        table[mask] = table[mask & (mask - 1)] | 0xff << (8 * mask.trailing_zeros());
        mask += 1;
    }
    table
};

pub(super) fn is_available() -> bool {
    super::avx2::is_available()
        && is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512vbmi")
        && is_x86_feature_detected!("avx512vbmi2")
        && is_x86_feature_detected!("avx512bitalg")
        && is_x86_feature_detected!("avx512vpopcntdq")
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt,avx512f,avx512bw,avx512vl")]
#[target_feature(enable = "avx512vbmi,avx512vbmi2,avx512bitalg,avx512vpopcntdq")]
pub(super) fn run<P: Pass>(pass: P) -> P::Output {
    // SAFETY: this function runs only where its features are present.
    unsafe { pass.run::<Avx512>() }
}

#[inline(always)]
unsafe fn look_up([a, b, c, d]: [__m512i; 4], bytes: __m512i) -> __m512i {
    // SAFETY: the caller vouches for the instructions.
    unsafe {
        let (lower, upper) = (
            _mm512_permutex2var_epi8(a, bytes, b),
            _mm512_permutex2var_epi8(c, bytes, d),
        );
        _mm512_mask_blend_epi8(_mm512_movepi8_mask(bytes), lower, upper)
    }
}

struct Avx512;

impl Isa for Avx512 {
    #[inline(always)]
    unsafe fn count_ones(bytes: *const u8, len: usize) -> usize {
        // SAFETY: each load is masked to the bytes that are left.
        unsafe {
            let mut sums = _mm512_setzero_si512();
            for at in (0..len).step_by(64) {
                let left = _bzhi_u64(u64::MAX, (len - at).min(64) as u32);
                sums = _mm512_add_epi64(
                    sums,
                    _mm512_popcnt_epi64(_mm512_maskz_loadu_epi8(left, bytes.add(at).cast())),
                );
            }
            _mm512_reduce_add_epi64(sums) as usize
        }
    }

    #[inline(always)]
    unsafe fn blend<const REMOVE: bool>(from: Reader, block: &mut Block) {
        let Reader {
            lines,
            mut word_masks,
            mut byte_masks,
            mut bytes,
        } = from;
        // SAFETY: the cursors advance as the masks say, and no load passes them by more than the slack.
        unsafe {
            for line in ones(lines) {
                let mask = *word_masks;
                let present = _pdep_u64(
                    byte_masks.cast::<u64>().read_unaligned(),
                    WIDENED[usize::from(mask)],
                );
                let new = _mm512_maskz_expand_epi8(present, _mm512_loadu_si512(bytes.cast()));
                let old = block.0.as_mut_ptr().cast::<__m512i>().add(line);
                *old = if REMOVE {
                    _mm512_andnot_si512(new, *old)
                } else {
                    _mm512_or_si512(new, *old)
                };
                word_masks = word_masks.add(1);
                byte_masks = byte_masks.add(mask.count_ones() as usize);
                bytes = bytes.add(present.count_ones() as usize);
            }
        }
    }

    #[inline(always)]
    unsafe fn scatter(
        from: Reader,
        word_move: &WordMove,
        bit_moves: &[BitMove],
        block: &mut Block,
    ) -> u64 {
        let Reader {
            lines,
            mut word_masks,
            byte_masks,
            mut bytes,
        } = from;
        let mut steps = MaybeUninit::<[u32; WORDS + 8]>::uninit();
        let mut words = MaybeUninit::<[__m512i; WORDS / 8]>::uninit();
        let (steps, words) = (
            steps.as_mut_ptr().cast::<u32>(),
            words.as_mut_ptr().cast::<u64>(),
        );
        let (mut len, mut touched) = (0, 0);
        // SAFETY: the cursors are used as in `blend`: the byte masks past the block's last are cut off. The first `len`
        // steps and words are written before they are read, and a step names a word of a block and a bit move.
        unsafe {
            for line in ones(lines) {
                let all = *word_move.steps.as_ptr().cast::<__m256i>().add(line);
                _mm256_storeu_si256(
                    steps.add(len).cast(),
                    _mm256_maskz_compress_epi32(*word_masks, all),
                );
                len += (*word_masks).count_ones() as usize;
                word_masks = word_masks.add(1);
            }
            for at in (0..len).step_by(8) {
                let present = _bzhi_u64(
                    byte_masks.add(at).cast::<u64>().read_unaligned(),
                    8 * (len - at).min(8) as u32,
                );
                *words.add(at).cast() =
                    _mm512_maskz_expand_epi8(present, _mm512_loadu_si512(bytes.cast()));
                bytes = bytes.add(present.count_ones() as usize);
            }
            for at in 0..len {
                let (to, bit_move) = (
                    *steps.add(at).cast::<u16>(),
                    *steps.add(at).cast::<u16>().add(1),
                );
                let control = *bit_moves
                    .get_unchecked(usize::from(bit_move))
                    .from
                    .as_ptr()
                    .cast::<__m512i>();
                let moved =
                    _mm512_bitshuffle_epi64_mask(_mm512_set1_epi64(*words.add(at) as i64), control);
                *block.0.get_unchecked_mut(usize::from(to)) |= moved;
                touched |= 1u64.wrapping_shl(u32::from(to) / 8);
            }
        }
        touched
    }

    #[inline(always)]
    unsafe fn drain(block: &mut Block, lines: u64, out: &mut Writer) -> (u64, u64) {
        // SAFETY: the cursors advance by what is kept, and no store passes them by more than the slack.
        unsafe {
            let (mut kept, mut states) = (0, _mm512_setzero_si512());
            for at in ones(lines) {
                let line = block
                    .0
                    .as_mut_ptr()
                    .cast::<__m512i>()
                    .add(at)
                    .replace(_mm512_setzero_si512());
                let (mask, present) = (
                    _mm512_test_epi64_mask(line, line),
                    _mm512_test_epi8_mask(line, line),
                );
                *out.word_masks = mask;
                out.byte_masks
                    .cast::<u64>()
                    .write_unaligned(_pext_u64(present, WIDENED[usize::from(mask)]));
                _mm512_storeu_si512(out.bytes.cast(), _mm512_maskz_compress_epi8(present, line));
                out.word_masks = out.word_masks.add(usize::from(mask != 0));
                out.byte_masks = out.byte_masks.add(mask.count_ones() as usize);
                out.bytes = out.bytes.add(present.count_ones() as usize);
                kept |= u64::from(mask != 0) << at;
                states = _mm512_add_epi64(states, _mm512_popcnt_epi64(line));
            }
            (kept, _mm512_reduce_add_epi64(states) as u64)
        }
    }

    #[inline(always)]
    unsafe fn translate(table: &[u8; 256], from: &[u8], to: &mut [u8]) {
        let (len, from, to) = (from.len().min(to.len()), from.as_ptr(), to.as_mut_ptr());
        // A store that is masked, or straddles two cache lines, is slow: only the two ends get one.
        let head = to.align_offset(64).min(len);
        let tail = len - (len - head) % 64;
        // SAFETY: the table is four vectors; the ends are masked to their bytes, and whole vectors lie between them.
        unsafe {
            let table = table.as_ptr().cast::<[__m512i; 4]>().read_unaligned();
            for (start, end) in [(0, head), (tail, len)] {
                let mask = _bzhi_u64(u64::MAX, (end - start) as u32);
                let found = look_up(table, _mm512_maskz_loadu_epi8(mask, from.add(start).cast()));
                _mm512_mask_storeu_epi8(to.add(start).cast(), mask, found);
            }
            for at in (head..tail).step_by(64) {
                _mm512_storeu_si512(
                    to.add(at).cast(),
                    look_up(table, _mm512_loadu_si512(from.add(at).cast())),
                );
            }
        }
    }

    #[inline(always)]
    unsafe fn prefetch(address: *const u8) {
        // SAFETY: a prefetch cannot fault.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }
}
