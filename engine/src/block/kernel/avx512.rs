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
use std::marker::PhantomData;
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

/// The words of a source block that are in use, and where a move takes each of them.
///
/// # Safety
/// Every function requires that the processor has the features that [`run`] enables.
struct UsedWords<'a> {
    /// The new word and the id of the bit move, as in [`WordMove::targets`].
    targets: *const [u16; 2],
    words: *const u64,
    /// So many items of both arrays have been written.
    len: usize,
    /// The number of bytes that the words take in their stream.
    stored_bytes: usize,
    arrays: PhantomData<&'a ()>,
}

impl<'a> UsedWords<'a> {
    /// Lists the words of `from` in the two arrays.
    #[inline(always)]
    unsafe fn list(
        from: Reader<'_>,
        word_move: &WordMove,
        targets: &'a mut MaybeUninit<[[u16; 2]; WORDS + 8]>,
        words: &'a mut MaybeUninit<[__m512i; LINES]>,
    ) -> Self {
        let targets = targets.as_mut_ptr().cast::<[u16; 2]>();
        let words = words.as_mut_ptr().cast::<u64>();
        let (mut len, mut stored_bytes) = (0, 0);
        // SAFETY: The caller guarantees the instructions. The streams are read as in `next_line`,
        // and the byte masks beyond the block's last are cut off before they are used. Both arrays
        // have room for a full block. `WordMove` is aligned to whole vectors.
        unsafe {
            for (index, line) in ones(from.lines).enumerate() {
                let word_mask = *from.word_masks.add(index);
                let line_targets = *word_move.targets.as_ptr().cast::<__m256i>().add(line);
                _mm256_storeu_si256(
                    targets.add(len).cast(),
                    _mm256_maskz_compress_epi32(word_mask, line_targets),
                );
                len += word_mask.count_ones() as usize;
            }
            for index in (0..len).step_by(8) {
                let used_bytes = _bzhi_u64(
                    from.byte_masks.add(index).cast::<u64>().read_unaligned(),
                    8 * (len - index).min(8) as u32,
                );
                let bytes = _mm512_loadu_si512(from.bytes.add(stored_bytes).cast());
                *words.add(index).cast() = _mm512_maskz_expand_epi8(used_bytes, bytes);
                stored_bytes += used_bytes.count_ones() as usize;
            }
        }
        Self {
            targets,
            words,
            len,
            stored_bytes,
            arrays: PhantomData,
        }
    }

    /// The new place of a word of the list, and its states after the move. `index` must be below
    /// the list's length, and `bit_moves` must hold the word's bit move.
    #[inline(always)]
    unsafe fn move_word(&self, index: usize, bit_moves: &[BitMove]) -> (usize, u64) {
        // SAFETY: The caller guarantees the instructions and both indexes. `BitMove` is aligned to
        // whole vectors.
        unsafe {
            let [new_word, id] = &*self.targets.add(index);
            let bit_move = bit_moves.get_unchecked(usize::from(*id));
            let source_bits = *bit_move.source_bit.as_ptr().cast::<__m512i>();
            let word = _mm512_set1_epi64(*self.words.add(index) as i64);
            let states = _mm512_bitshuffle_epi64_mask(word, source_bits);
            (usize::from(*new_word), states)
        }
    }

    /// Puts all the words in their new places, and then lands them a line at a time. The list must
    /// not be empty, and `bit_moves` must hold all of its bit moves.
    #[inline(always)]
    unsafe fn land_by_lines<const LEVEL: bool>(
        &self,
        upcoming: Reader<'_>,
        bit_moves: &[BitMove],
        to: &mut Accumulator,
        sums: &mut Sums,
    ) {
        let bytes_per_word = self.stored_bytes.div_ceil(self.len);
        let rest = self.len - self.len % 8;
        // SAFETY: The caller guarantees the instructions and the bit moves. Every index is below
        // the list's length, and `WordMove::new` checked that each new word is below `WORDS`.
        // `Avx512::count_ones` masks its loads, so it needs no slack.
        unsafe {
            // The next source is probably in main memory, and about as large as this one. A little
            // more of it is prefetched with each eight words. The last few words go without.
            for first in (0..rest).step_by(8) {
                Avx512::prefetch(upcoming.byte_masks.wrapping_add(first));
                Avx512::prefetch(upcoming.bytes.wrapping_add(first * bytes_per_word));
                for index in first..first + 8 {
                    let (new_word, moved) = self.move_word(index, bit_moves);
                    to.put_moved(new_word, moved);
                }
            }
            for index in rest..self.len {
                let (new_word, moved) = self.move_word(index, bit_moves);
                to.put_moved(new_word, moved);
            }

            let mut line_sums = LineSums::new();
            let mut states_out = _mm512_setzero_si512();
            for number in 0..LINES {
                let states = line_of(&mut to.moved, number).replace(_mm512_setzero_si512());
                states_out = _mm512_add_epi64(states_out, _mm512_popcnt_epi64(states));
                line_sums.land::<LEVEL>(to, number, states);
            }
            line_sums.add_to(sums);

            // One flipped bit among the moved words changes their number of states, though two may
            // cancel. Counting by vectors is cheaper than adding each word to the parity.
            let states_in = Avx512::count_ones(self.words.cast(), 8 * self.len);
            sums.is_miscounted |= states_in as i64 != _mm512_reduce_add_epi64(states_out);
        }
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
        upcoming: Reader<'_>,
        word_move: &WordMove,
        bit_moves: &[BitMove],
        to: &mut Accumulator,
        sums: &mut Sums,
    ) -> u64 {
        let mut targets = MaybeUninit::uninit();
        let mut words = MaybeUninit::uninit();
        // SAFETY: The caller guarantees the instructions, and that each bit move is there.
        // `WordMove::new` checked that each new word is below `WORDS`.
        unsafe {
            let list = UsedWords::list(from, word_move, &mut targets, &mut words);
            if list.len >= FULL_BLOCK_WORDS {
                list.land_by_lines::<LEVEL>(upcoming, bit_moves, to, sums);
                return ALL_LINES;
            }
            let mut written_lines = 0;
            for index in 0..list.len {
                let (new_word, moved) = list.move_word(index, bit_moves);
                to.land::<LEVEL>(new_word, moved, sums);
                written_lines |= 1u64.wrapping_shl(new_word as u32 / 8);
            }
            written_lines
        }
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
