//! The block operations with AVX-512, for Ice Lake, Zen 4 and later.
//!
//! A vector holds a whole line of eight words. The line's eight byte masks together form one mask
//! of 64 bits, with which a single instruction expands or compacts all of its bytes. Another single
//! instruction permutes the bits of a word.

use super::intrinsics::*;
use super::{
    ALL_LINES, Accumulator, BitMove, Block, BlockOps, Drained, FULL_BLOCK_WORDS, LINES, Pass,
    Reader, Sums, WORDS, WordMove, Writer,
};
use crate::block::bit_sets::ones;
use std::mem::MaybeUninit;

/// For each word mask, a word that has the byte `0xff` for each set bit. With it, PDEP spreads the
/// stored byte masks of a line over the words that they belong to, and PEXT gathers them again.
pub(super) static BITS_TO_BYTES: [u64; 256] = {
    let (mut table, mut mask) = ([0; 256], 1);
    while mask < 256 {
        table[mask] = table[mask & (mask - 1)] | 0xff << (8 * mask.trailing_zeros());
        mask += 1;
    }
    table
};

/// Whether the processor has every feature that [`run`] enables.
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

/// Runs `pass`, which is inlined here and so compiled with these features.
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt,avx512f,avx512bw,avx512vl")]
#[target_feature(enable = "avx512vbmi,avx512vbmi2,avx512bitalg,avx512vpopcntdq")]
pub(super) fn run<P: Pass>(pass: P) -> P::Output {
    // SAFETY: This function may be called only where its features are present, and `Avx512` uses no
    // others.
    unsafe { pass.run::<Avx512>() }
}

/// Looks up each of `bytes` in a table of 256 bytes. One instruction searches half of the table, so
/// both halves are searched, and the top bit of each byte picks between them.
///
/// # Safety
/// The processor must have the features that [`run`] enables.
#[inline(always)]
unsafe fn look_up([a, b, c, d]: [__m512i; 4], bytes: __m512i) -> __m512i {
    // SAFETY: The caller guarantees the instructions, and they touch no memory.
    unsafe {
        let (lower, upper) = (
            _mm512_permutex2var_epi8(a, bytes, b),
            _mm512_permutex2var_epi8(c, bytes, d),
        );
        _mm512_mask_blend_epi8(_mm512_movepi8_mask(bytes), lower, upper)
    }
}

/// Reads the next line of a block, and advances the reader past it.
///
/// # Safety
/// The processor must have the features that [`run`] enables, and the block must have a line left.
#[inline(always)]
unsafe fn next_line(from: &mut Reader<'_>) -> __m512i {
    // SAFETY: The caller guarantees the instructions. The cursors advance as the masks say, so they
    // stay within their streams. A load reaches at most 64 bytes past a cursor, which is within the
    // slack.
    unsafe {
        let word_mask = *from.word_masks;
        let used_bytes = _pdep_u64(
            from.byte_masks.cast::<u64>().read_unaligned(),
            BITS_TO_BYTES[usize::from(word_mask)],
        );
        let states = _mm512_maskz_expand_epi8(used_bytes, _mm512_loadu_si512(from.bytes.cast()));
        from.word_masks = from.word_masks.add(1);
        from.byte_masks = from.byte_masks.add(word_mask.count_ones() as usize);
        from.bytes = from.bytes.add(used_bytes.count_ones() as usize);
        states
    }
}

/// A pointer to a line of `block`, which is aligned to whole vectors.
#[inline(always)]
fn line_of(block: &mut Block, number: usize) -> *mut __m512i {
    block.0.as_mut_ptr().cast::<__m512i>().wrapping_add(number)
}

/// The XOR of the eight words of `line`.
#[inline(always)]
fn xor_of_words(line: __m512i) -> u64 {
    // SAFETY: Both types have 64 bytes, and any bits are valid for either.
    let words: [u64; 8] = unsafe { std::mem::transmute(line) };
    words.into_iter().fold(0, |all, word| all ^ word)
}

/// The counterpart of [`Sums`] for whole lines. Each of the eight words of a vector has a part.
///
/// # Safety
/// Every function requires that the processor has the features that [`run`] enables.
struct LineSums {
    down: __m512i,
    level: __m512i,
    parity: __m512i,
}

impl LineSums {
    #[inline(always)]
    unsafe fn new() -> Self {
        // SAFETY: The caller guarantees the instructions.
        let zero = unsafe { _mm512_setzero_si512() };
        Self {
            down: zero,
            level: zero,
            parity: zero,
        }
    }

    /// Does what [`Accumulator::land`] does, for the eight words of the line `number`, which must be
    /// below [`LINES`].
    #[inline(always)]
    unsafe fn land<const LEVEL: bool>(
        &mut self,
        to: &mut Accumulator,
        number: usize,
        states: __m512i,
    ) {
        // SAFETY: The caller guarantees the instructions, and that the line is in a block.
        unsafe {
            let next = line_of(&mut to.next, number);
            let previous = *line_of(&mut to.previous, number);
            let mut seen = _mm512_or_si512(*next, previous);
            let landed = _mm512_popcnt_epi64(_mm512_and_si512(states, previous));
            self.down = _mm512_add_epi64(self.down, landed);
            if LEVEL {
                let current = *line_of(&mut to.current, number);
                seen = _mm512_or_si512(seen, current);
                let landed = _mm512_popcnt_epi64(_mm512_and_si512(states, current));
                self.level = _mm512_add_epi64(self.level, landed);
            }
            let new = _mm512_andnot_si512(seen, states);
            *next = _mm512_or_si512(*next, new);
            self.parity = _mm512_xor_si512(self.parity, new);
        }
    }

    #[inline(always)]
    unsafe fn add_to(self, sums: &mut Sums) {
        // SAFETY: The caller guarantees the instructions.
        unsafe {
            sums.down += _mm512_reduce_add_epi64(self.down) as u64;
            sums.level += _mm512_reduce_add_epi64(self.level) as u64;
        }
        sums.parity ^= xor_of_words(self.parity);
    }
}

pub(super) struct Avx512;

impl BlockOps for Avx512 {
    #[inline(always)]
    unsafe fn count_ones(bytes: *const u8, len: usize) -> usize {
        // SAFETY: The caller guarantees the instructions. Each load is masked to those of the `len`
        // bytes that are left.
        unsafe {
            let mut sums = _mm512_setzero_si512();
            for offset in (0..len).step_by(64) {
                let load_mask = _bzhi_u64(u64::MAX, (len - offset).min(64) as u32);
                sums = _mm512_add_epi64(
                    sums,
                    _mm512_popcnt_epi64(_mm512_maskz_loadu_epi8(
                        load_mask,
                        bytes.add(offset).cast(),
                    )),
                );
            }
            _mm512_reduce_add_epi64(sums) as usize
        }
    }

    #[inline(always)]
    unsafe fn toggle(mut from: Reader<'_>, block: &mut Block) -> u64 {
        // SAFETY: The caller guarantees the instructions. A reader names only lines of a block, and
        // `next_line` is called once for each of them.
        unsafe {
            let mut parity = _mm512_setzero_si512();
            for number in ones(from.lines) {
                let states = next_line(&mut from);
                let line = line_of(block, number);
                *line = _mm512_xor_si512(states, *line);
                parity = _mm512_xor_si512(parity, states);
            }
            xor_of_words(parity)
        }
    }

    #[inline(always)]
    unsafe fn add<const LEVEL: bool>(mut from: Reader<'_>, to: &mut Accumulator, sums: &mut Sums) {
        // SAFETY: The reader is used as in `toggle`.
        unsafe {
            let mut line_sums = LineSums::new();
            for number in ones(from.lines) {
                line_sums.land::<LEVEL>(to, number, next_line(&mut from));
            }
            line_sums.add_to(sums);
        }
    }

    #[inline(always)]
    unsafe fn add_moved<const LEVEL: bool>(
        from: Reader<'_>,
        word_move: &WordMove,
        bit_moves: &[BitMove],
        to: &mut Accumulator,
        sums: &mut Sums,
    ) -> u64 {
        let Reader {
            lines,
            mut word_masks,
            byte_masks,
            mut bytes,
            ..
        } = from;
        let mut targets = MaybeUninit::<[u32; WORDS + 8]>::uninit();
        let mut words = MaybeUninit::<[__m512i; WORDS / 8]>::uninit();
        let (targets, words) = (
            targets.as_mut_ptr().cast::<u32>(),
            words.as_mut_ptr().cast::<u64>(),
        );
        let (mut len, mut written_lines) = (0, 0);
        // SAFETY: The caller guarantees the instructions. The cursors move as in `next_line`, and
        // the byte masks beyond the block's last are cut off before they are used. Both arrays have
        // room for a full block, and their first `len` items are written before they are read.
        // `WordMove::new` checked that each new word is below `WORDS`, and the caller guarantees
        // that each bit move is there. `WordMove` and `BitMove` are aligned to whole vectors.
        unsafe {
            // The first loop lists the targets of the words that are in use.
            for line in ones(lines) {
                let line_targets = *word_move.targets.as_ptr().cast::<__m256i>().add(line);
                _mm256_storeu_si256(
                    targets.add(len).cast(),
                    _mm256_maskz_compress_epi32(*word_masks, line_targets),
                );
                len += (*word_masks).count_ones() as usize;
                word_masks = word_masks.add(1);
            }
            // The second expands those words, eight at a time.
            for index in (0..len).step_by(8) {
                let used_bytes = _bzhi_u64(
                    byte_masks.add(index).cast::<u64>().read_unaligned(),
                    8 * (len - index).min(8) as u32,
                );
                *words.add(index).cast() =
                    _mm512_maskz_expand_epi8(used_bytes, _mm512_loadu_si512(bytes.cast()));
                bytes = bytes.add(used_bytes.count_ones() as usize);
            }
            // The third permutes the bits of each word, and adds it to the block.
            let is_full = len >= FULL_BLOCK_WORDS;
            for index in 0..len {
                let new_word = *targets.add(index).cast::<u16>();
                let bit_move = *targets.add(index).cast::<u16>().add(1);
                let control = *bit_moves
                    .get_unchecked(usize::from(bit_move))
                    .source_bit
                    .as_ptr()
                    .cast::<__m512i>();
                let moved = _mm512_bitshuffle_epi64_mask(
                    _mm512_set1_epi64(*words.add(index) as i64),
                    control,
                );
                if is_full {
                    to.put_moved(new_word.into(), moved, sums);
                } else {
                    to.land::<LEVEL>(new_word.into(), moved, sums);
                    written_lines |= 1u64.wrapping_shl(u32::from(new_word) / 8);
                }
            }
            if is_full {
                let mut line_sums = LineSums::new();
                for number in 0..LINES {
                    let states = line_of(&mut to.moved, number).replace(_mm512_setzero_si512());
                    line_sums.parity = _mm512_xor_si512(line_sums.parity, states);
                    line_sums.land::<LEVEL>(to, number, states);
                }
                line_sums.add_to(sums);
                written_lines = ALL_LINES;
            }
        }
        written_lines
    }

    #[inline(always)]
    unsafe fn drain(block: &mut Block, lines: u64, out: &mut Writer) -> Drained {
        // SAFETY: The caller guarantees the instructions, that `lines` names only lines of a block,
        // and that `out` has room for a full block and the slack. The cursors advance by no more
        // than a full block's bytes, and no store reaches more than 64 bytes past a cursor.
        unsafe {
            let (mut kept_lines, mut states) = (0, _mm512_setzero_si512());
            let mut parity = _mm512_setzero_si512();
            for number in ones(lines) {
                let line = line_of(block, number).replace(_mm512_setzero_si512());
                let (word_mask, used_bytes) = (
                    _mm512_test_epi64_mask(line, line),
                    _mm512_test_epi8_mask(line, line),
                );
                // To avoid a branch, the mask of an empty line is stored too, but is not kept.
                *out.word_masks = word_mask;
                out.byte_masks
                    .cast::<u64>()
                    .write_unaligned(_pext_u64(used_bytes, BITS_TO_BYTES[usize::from(word_mask)]));
                _mm512_storeu_si512(
                    out.bytes.cast(),
                    _mm512_maskz_compress_epi8(used_bytes, line),
                );
                out.word_masks = out.word_masks.add(usize::from(word_mask != 0));
                out.byte_masks = out.byte_masks.add(word_mask.count_ones() as usize);
                out.bytes = out.bytes.add(used_bytes.count_ones() as usize);
                kept_lines |= u64::from(word_mask != 0) << number;
                states = _mm512_add_epi64(states, _mm512_popcnt_epi64(line));
                parity = _mm512_xor_si512(parity, line);
            }
            Drained {
                lines: kept_lines,
                states: _mm512_reduce_add_epi64(states) as u64,
                parity: xor_of_words(parity),
            }
        }
    }

    #[inline(always)]
    unsafe fn compact_line(line: &[u8; 64], to: &mut [u8; 64]) -> u64 {
        // SAFETY: The caller guarantees the instructions, and each array is one vector long.
        unsafe {
            let line = _mm512_loadu_si512(line.as_ptr().cast());
            let mask = _mm512_test_epi8_mask(line, line);
            _mm512_storeu_si512(
                to.as_mut_ptr().cast(),
                _mm512_maskz_compress_epi8(mask, line),
            );
            mask
        }
    }

    #[inline(always)]
    unsafe fn expand_line(from: &[u8; 64], mask: u64, line: &mut [u8; 64]) {
        // SAFETY: The caller guarantees the instructions, and each array is one vector long.
        unsafe {
            let expanded = _mm512_maskz_expand_epi8(mask, _mm512_loadu_si512(from.as_ptr().cast()));
            _mm512_storeu_si512(line.as_mut_ptr().cast(), expanded);
        }
    }

    #[inline(always)]
    unsafe fn translate(table: &[u8; 256], from: &[u8], to: &mut [u8]) {
        let (len, from, to) = (from.len().min(to.len()), from.as_ptr(), to.as_mut_ptr());
        // A store is slow if it is masked or if it straddles two cache lines. So the middle of the
        // output is written in aligned vectors, and only its two ends get masked stores.
        let aligned_start = to.align_offset(64).min(len);
        let aligned_end = len - (len - aligned_start) % 64;
        // SAFETY: The caller guarantees the instructions. The table is four vectors long. Both
        // slices have `len` bytes: the loads and stores at the two ends are masked to stay within
        // them, and only whole vectors lie between the ends.
        unsafe {
            let table = table.as_ptr().cast::<[__m512i; 4]>().read_unaligned();
            for (start, end) in [(0, aligned_start), (aligned_end, len)] {
                let mask = _bzhi_u64(u64::MAX, (end - start) as u32);
                let translated =
                    look_up(table, _mm512_maskz_loadu_epi8(mask, from.add(start).cast()));
                _mm512_mask_storeu_epi8(to.add(start).cast(), mask, translated);
            }
            for offset in (aligned_start..aligned_end).step_by(64) {
                _mm512_storeu_si512(
                    to.add(offset).cast(),
                    look_up(table, _mm512_loadu_si512(from.add(offset).cast())),
                );
            }
        }
    }

    #[inline(always)]
    unsafe fn prefetch(pointer: *const u8) {
        // SAFETY: A prefetch cannot fault, whatever the pointer.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(pointer.cast()) }
    }
}
