//! Tests the AVX-512 kernel on a processor that may lack those instructions.
//!
//! The kernel's source is compiled a second time here, against plain functions that do what Intel's
//! manual says of each instruction. That shows its logic to be right. Whether the real instructions
//! agree is shown by the other tests of the kernels, wherever the processor has them.

use super::portable::Portable;
use super::*;
use fastrand::Rng;

#[allow(
    dead_code,
    unused_unsafe,
    clippy::duplicate_mod,
    reason = "only the block operations are emulated"
)]
#[path = "avx512.rs"]
mod emulated;

/// The instructions that the kernel uses, under their own names.
mod intrinsics {
    use crate::block::bit_sets::ones;
    pub use std::arch::x86_64::{__m256i, __m512i, _MM_HINT_T0, _mm_prefetch};
    use std::array::from_fn;

    /// Reads the bits of a vector as an array of integers, or the other way round.
    fn cast<Old: Copy, New: Copy>(value: Old) -> New {
        assert_eq!(size_of::<Old>(), size_of::<New>());
        // SAFETY: The sizes agree, and any bits are valid for the types that this module casts.
        unsafe { std::mem::transmute_copy(&value) }
    }

    fn bytes(vector: __m512i) -> [u8; 64] {
        cast(vector)
    }

    fn words(vector: __m512i) -> [u64; 8] {
        cast(vector)
    }

    fn each_word(a: __m512i, b: __m512i, combine: fn(u64, u64) -> u64) -> __m512i {
        cast::<[u64; 8], _>(from_fn(|i| combine(words(a)[i], words(b)[i])))
    }

    fn each_byte(byte_at: impl FnMut(usize) -> u8) -> __m512i {
        cast::<[u8; 64], _>(from_fn(byte_at))
    }

    fn mask_of(len: usize, is_set: impl Fn(usize) -> bool) -> u64 {
        (0..len).map(|i| u64::from(is_set(i)) << i).sum()
    }

    fn has(mask: u64, bit: usize) -> bool {
        mask >> bit & 1 == 1
    }

    fn compress<T: Copy + Default, const N: usize>(mask: u64, items: [T; N]) -> [T; N] {
        let mut kept = ones(mask);
        from_fn(|_| kept.next().map_or(T::default(), |i| items[i]))
    }

    pub fn _bzhi_u64(word: u64, bits: u32) -> u64 {
        mask_of(64, |i| i < bits as usize && has(word, i))
    }

    pub fn _pdep_u64(word: u64, mask: u64) -> u64 {
        let places = ones(mask).enumerate();
        places.map(|(from, to)| (word >> from & 1) << to).sum()
    }

    pub fn _pext_u64(word: u64, mask: u64) -> u64 {
        let places = ones(mask).enumerate();
        places.map(|(to, from)| (word >> from & 1) << to).sum()
    }

    pub fn _mm512_setzero_si512() -> __m512i {
        _mm512_set1_epi64(0)
    }

    pub fn _mm512_set1_epi64(word: i64) -> __m512i {
        cast([word; 8])
    }

    pub fn _mm512_add_epi64(a: __m512i, b: __m512i) -> __m512i {
        each_word(a, b, u64::wrapping_add)
    }

    pub fn _mm512_and_si512(a: __m512i, b: __m512i) -> __m512i {
        each_word(a, b, |a, b| a & b)
    }

    pub fn _mm512_andnot_si512(a: __m512i, b: __m512i) -> __m512i {
        each_word(a, b, |a, b| !a & b)
    }

    pub fn _mm512_or_si512(a: __m512i, b: __m512i) -> __m512i {
        each_word(a, b, |a, b| a | b)
    }

    pub fn _mm512_xor_si512(a: __m512i, b: __m512i) -> __m512i {
        each_word(a, b, |a, b| a ^ b)
    }

    pub fn _mm512_popcnt_epi64(a: __m512i) -> __m512i {
        cast(words(a).map(|word| u64::from(word.count_ones())))
    }

    pub fn _mm512_reduce_add_epi64(a: __m512i) -> i64 {
        words(a).into_iter().fold(0, u64::wrapping_add) as i64
    }

    pub fn _mm512_test_epi64_mask(a: __m512i, b: __m512i) -> u8 {
        mask_of(8, |i| words(a)[i] & words(b)[i] != 0) as u8
    }

    pub fn _mm512_test_epi8_mask(a: __m512i, b: __m512i) -> u64 {
        mask_of(64, |i| bytes(a)[i] & bytes(b)[i] != 0)
    }

    pub fn _mm512_movepi8_mask(a: __m512i) -> u64 {
        mask_of(64, |i| bytes(a)[i] >= 0x80)
    }

    pub fn _mm512_bitshuffle_epi64_mask(a: __m512i, control: __m512i) -> u64 {
        mask_of(64, |i| {
            has(words(a)[i / 8], usize::from(bytes(control)[i] % 64))
        })
    }

    pub fn _mm512_mask_blend_epi8(mask: u64, a: __m512i, b: __m512i) -> __m512i {
        each_byte(|i| bytes(if has(mask, i) { b } else { a })[i])
    }

    pub fn _mm512_permutex2var_epi8(a: __m512i, indexes: __m512i, b: __m512i) -> __m512i {
        let both: [u8; 128] = cast([a, b]);
        each_byte(|i| both[usize::from(bytes(indexes)[i] % 128)])
    }

    pub fn _mm512_maskz_expand_epi8(mask: u64, a: __m512i) -> __m512i {
        let mut expanded = [0; 64];
        for (from, to) in ones(mask).enumerate() {
            expanded[to] = bytes(a)[from];
        }
        cast(expanded)
    }

    pub fn _mm512_maskz_compress_epi8(mask: u64, a: __m512i) -> __m512i {
        cast(compress(mask, bytes(a)))
    }

    pub fn _mm256_maskz_compress_epi32(mask: u8, a: __m256i) -> __m256i {
        cast(compress::<u32, 8>(mask.into(), cast(a)))
    }

    pub unsafe fn _mm512_loadu_si512(from: *const __m512i) -> __m512i {
        // SAFETY: The caller guarantees that a vector can be read there.
        unsafe { from.read_unaligned() }
    }

    pub unsafe fn _mm512_storeu_si512(to: *mut __m512i, a: __m512i) {
        // SAFETY: The caller guarantees that a vector can be written there.
        unsafe { to.write_unaligned(a) }
    }

    pub unsafe fn _mm256_storeu_si256(to: *mut __m256i, a: __m256i) {
        // SAFETY: The caller guarantees that a vector can be written there.
        unsafe { to.write_unaligned(a) }
    }

    pub unsafe fn _mm512_maskz_loadu_epi8(mask: u64, from: *const u8) -> __m512i {
        let mut loaded = [0u8; 64];
        for i in ones(mask) {
            // SAFETY: The caller guarantees that the bytes which the mask names can be read.
            loaded[i] = unsafe { *from.add(i) };
        }
        cast(loaded)
    }

    pub unsafe fn _mm512_mask_storeu_epi8(to: *mut u8, mask: u64, a: __m512i) {
        for i in ones(mask) {
            // SAFETY: The caller guarantees that the bytes which the mask names can be written.
            unsafe { *to.add(i) = bytes(a)[i] };
        }
    }
}

/// A segment of one random block, which may be anything from nearly empty to nearly full.
fn random_segment(rng: &mut Rng) -> SparseSegment {
    let mut block = Block::EMPTY;
    for _ in 0..1 << rng.u32(..16) {
        block.0[rng.usize(..WORDS)] |= 1 << rng.usize(..BITS);
    }
    SparseSegment::of_block(Processor::new(Kernel::Portable).unwrap(), &block)
}

/// Builds a block from random inputs, and returns every number and every byte that came of it.
/// `Ops` must need no special instructions.
fn build_block<Ops: BlockOps, const LEVEL: bool>(seed: u64) -> (Vec<u64>, Vec<Vec<u8>>) {
    let mut rng = Rng::with_seed(seed);
    let segments: [_; 4] = std::array::from_fn(|_| random_segment(&mut rng));
    let [previous, current, unmoved, moved] = segments.each_ref().map(|it| it.reader(0).unwrap());
    let bit_moves: [_; 3] = std::array::from_fn(|_| {
        let mut targets = std::array::from_fn(|bit| bit as u8);
        rng.shuffle(&mut targets);
        BitMove::new(targets)
    });
    let mut targets = std::array::from_fn(|word| {
        let bit_move = word % bit_moves.len();
        WordTarget { word, bit_move }
    });
    rng.shuffle(&mut targets);
    let word_move = WordMove::new(targets);
    let table = std::array::from_fn(|_| rng.u8(..));

    let mut to = Accumulator::default();
    let mut sums = Sums::default();
    let mut builder = SegmentBuilder::new(1);
    // SAFETY: `Ops` needs no special instructions. The word move names only bit moves that are
    // there, the masks of lines come from a reader and from `add_moved`, and a builder's streams
    // are followed by its slack.
    unsafe {
        let mut numbers = vec![
            Ops::toggle(previous, &mut to.previous),
            Ops::toggle(current, &mut to.current),
        ];
        let lines =
            Ops::add_moved::<LEVEL>(moved, moved, &word_move, &bit_moves, &mut to, &mut sums);
        Ops::add::<LEVEL>(unmoved, &mut to, &mut sums);
        let parity = builder.drain::<Ops>(0, &mut to.next, lines | unmoved.lines);
        assert_eq!(parity, sums.parity);
        assert!(!sums.is_miscounted);
        numbers.extend([parity, sums.down, sums.level, builder.states()]);
        numbers.extend([to.next.0, to.previous.0, to.current.0, to.moved.0].as_flattened());

        let mut streams = Vec::new();
        for stream in builder.streams().into_array() {
            numbers.push(Ops::count_ones(stream.as_ptr(), stream.len()) as u64);
            let mut translated = vec![0; stream.len()];
            Ops::translate(&table, stream, &mut translated);
            streams.extend([stream.to_vec(), translated]);
        }

        let line = std::array::from_fn(|_| rng.u8(..) * rng.u8(..2));
        let [mut compacted, mut expanded] = [[1; 64]; 2];
        let mask = Ops::compact_line(&line, &mut compacted);
        Ops::expand_line(&compacted, mask, &mut expanded);
        assert_eq!(expanded, line);
        numbers.push(mask);
        streams.push(compacted[..mask.count_ones() as usize].to_vec());
        (numbers, streams)
    }
}

#[test]
fn the_emulated_avx512_kernel_does_what_the_portable_one_does() {
    use emulated::Avx512;
    for seed in 0..30 {
        assert!(
            build_block::<Avx512, false>(seed) == build_block::<Portable, false>(seed),
            "{seed}"
        );
        assert!(
            build_block::<Avx512, true>(seed) == build_block::<Portable, true>(seed),
            "{seed}"
        );
    }
}

#[test]
fn the_emulated_avx512_kernel_notices_a_stray_bit_among_the_moved_words() {
    const USED_WORDS: usize = 203;
    let mut block = Block::EMPTY;
    block.0[..USED_WORDS].fill(5);
    let source = SparseSegment::of_block(Processor::new(Kernel::Portable).unwrap(), &block);
    let from = source.reader(0).unwrap();
    let bit_moves = [BitMove::new(std::array::from_fn(|bit| bit as u8))];
    let word_move = WordMove::new(std::array::from_fn(|word| WordTarget { word, bit_move: 0 }));
    for stray in [0, 1 << 33] {
        let mut to = Accumulator::default();
        to.moved.0[USED_WORDS] = stray;
        let mut sums = Sums::default();
        // SAFETY: The emulation needs no special instructions, and the only bit move is there.
        unsafe {
            emulated::Avx512::add_moved::<false>(
                from, from, &word_move, &bit_moves, &mut to, &mut sums,
            );
        }
        assert_eq!(sums.is_miscounted, stray != 0);
    }
}
