//! The word operations with NEON, for 64-bit Arm processors such as Apple's and Graviton.
//!
//! They are built on the table look-up, which fills each byte of its result with the byte of a table
//! that a control vector names, or with zero if the control byte lies beyond the table. The table
//! can be as long as a line, so a crowded line is expanded as a whole.

use super::mask_tables::SHUFFLES;
use super::portable::BIT_COUNTS;
use super::wordwise::WordOps;
use super::{Accumulator, BitMove, Block, Pass, Reader, Sums};
use crate::block::bit_sets::ones;
use std::arch::aarch64::*;

/// In each byte of a word, the bit that has the number of that byte.
const OWN_BITS: u64 = 0x8040_2010_0804_0201;
/// In each byte of a word, the bits below that one.
const LOWER_BITS: u64 = 0x7f3f_1f0f_0703_0100;
const ONE_IN_EACH_BYTE: u64 = u64::from_ne_bytes([1; 8]);

/// Eight words, two in each vector.
type Line = [uint8x16_t; 4];

pub(super) fn is_available() -> bool {
    cfg!(target_endian = "little") && std::arch::is_aarch64_feature_detected!("neon")
}

/// Runs `pass`, which is inlined here and so compiled with NEON.
#[target_feature(enable = "neon")]
pub(super) fn run<P: Pass>(pass: P) -> P::Output {
    // SAFETY: This function may be called only where NEON is present, and `Neon` uses nothing else.
    unsafe { pass.run::<Neon>() }
}

struct Neon;

#[inline(always)]
fn vector(words: [u64; 2]) -> uint8x16_t {
    // SAFETY: Both types have 16 bytes, and any bits are valid for either.
    unsafe { std::mem::transmute(words) }
}

#[inline(always)]
fn xor_of_words(vector: uint8x16_t) -> u64 {
    // SAFETY: Both types have 16 bytes, and any bits are valid for either.
    let [low, high]: [u64; 2] = unsafe { std::mem::transmute(vector) };
    low ^ high
}

/// A pointer to a line of `block`, which is aligned to whole vectors.
#[inline(always)]
fn line_of(block: &mut Block, number: usize) -> *mut Line {
    block.0.as_mut_ptr().cast::<Line>().wrapping_add(number)
}

/// Shuffles the bytes of one word.
///
/// # Safety
/// The processor must have NEON.
#[inline(always)]
unsafe fn shuffle(word: u64, control: &[u8; 8]) -> u64 {
    // SAFETY: The caller guarantees the instructions, and the control has the eight bytes that are
    // loaded.
    unsafe {
        let shuffled = vqtbl1_u8(vector([word; 2]), vld1_u8(control.as_ptr()));
        vget_lane_u64::<0>(vreinterpret_u64_u8(shuffled))
    }
}

/// Makes a word of 64 flags, each of which is a byte that is all zeros or all ones. Bit `4 * i + k`
/// of the word is byte `i` of vector `k`.
///
/// # Safety
/// The processor must have NEON.
#[inline(always)]
unsafe fn collect_flags([first, second, third, fourth]: Line) -> u64 {
    // SAFETY: The caller guarantees the instructions, and they touch no memory.
    unsafe {
        // Each byte gets its four flags twice over, in its low half and in its high half.
        let mut flags = vbslq_u8(vdupq_n_u8(0x44), third, fourth);
        flags = vbslq_u8(vdupq_n_u8(0x22), second, flags);
        flags = vbslq_u8(vdupq_n_u8(0x11), first, flags);
        // The middle eight bits of two bytes then have the flags of both.
        let narrowed = vshrn_n_u16::<4>(vreinterpretq_u16_u8(flags));
        vget_lane_u64::<0>(vreinterpret_u64_u8(narrowed))
    }
}

/// Reads the next line of a block, and advances the reader past it.
///
/// A byte that is present comes from the place that the present bytes before it give. Those are the
/// bytes of all earlier words, and the lower bits of its own word's mask.
///
/// # Safety
/// The processor must have NEON, and the block must have a line left.
#[inline(always)]
unsafe fn next_line(from: &mut Reader<'_>) -> Line {
    // SAFETY: The caller guarantees the instructions. The cursors advance as the masks say, so they
    // stay within their streams. A load reaches at most 64 bytes past a cursor, which is within the
    // slack.
    unsafe {
        let word_mask = *from.word_masks;
        let stored_masks = from.byte_masks.cast::<u64>().read_unaligned();
        let masks = vector([shuffle(stored_masks, &SHUFFLES.expand[usize::from(word_mask)]); 2]);
        let counts = vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vcntq_u8(masks)));
        // Each byte of the product adds up the counts as far as its own.
        let ends = counts.wrapping_mul(ONE_IN_EACH_BYTE);
        let starts = vector([ends << 8; 2]);
        let stored = vld1q_u8_x4(from.bytes);
        from.word_masks = from.word_masks.add(1);
        from.byte_masks = from.byte_masks.add(Neon::count(word_mask));
        from.bytes = from.bytes.add((ends >> 56) as usize);

        let mut line = [vdupq_n_u8(0); 4];
        for (pair, words) in (0..).zip(&mut line) {
            let own_word = vector([2 * pair, 2 * pair + 1].map(|word| word * ONE_IN_EACH_BYTE));
            let mask = vqtbl1q_u8(masks, own_word);
            let within_word = vcntq_u8(vandq_u8(mask, vector([LOWER_BITS; 2])));
            let places = vaddq_u8(vqtbl1q_u8(starts, own_word), within_word);
            let is_present = vtstq_u8(mask, vector([OWN_BITS; 2]));
            *words = vandq_u8(vqtbl4q_u8(stored, places), is_present);
        }
        line
    }
}

/// Adds the number of bits that are set both in `a` and in `b` to `sums`. The lines of a block cannot
/// make any of those overflow.
///
/// # Safety
/// The processor must have NEON.
#[inline(always)]
unsafe fn count_common(sums: uint16x8_t, a: Line, b: Line) -> uint16x8_t {
    // SAFETY: The caller guarantees the instructions, and they touch no memory.
    unsafe {
        let mut by_byte = vdupq_n_u8(0);
        for pair in 0..4 {
            by_byte = vaddq_u8(by_byte, vcntq_u8(vandq_u8(a[pair], b[pair])));
        }
        vpadalq_u8(sums, by_byte)
    }
}

impl WordOps for Neon {
    #[inline(always)]
    unsafe fn expand(compact: u64, byte_mask: u8) -> u64 {
        // SAFETY: The caller guarantees the instructions.
        unsafe { shuffle(compact, &SHUFFLES.expand[usize::from(byte_mask)]) }
    }

    #[inline(always)]
    unsafe fn compact(word: u64, byte_mask: u8) -> u64 {
        // SAFETY: The caller guarantees the instructions.
        unsafe { shuffle(word, &SHUFFLES.compact[usize::from(byte_mask)]) }
    }

    /// Each bit of the result gets a byte of a vector. A look-up fetches the byte that holds its
    /// source bit, a test picks out that bit, and the outcomes are collected as bits.
    #[inline(always)]
    unsafe fn expand_and_permute(compact: u64, byte_mask: u8, bit_move: &BitMove) -> u64 {
        // SAFETY: The caller guarantees the instructions. Each of the two arrays is a line long, and
        // `BitMove` aligns it to 64 bytes.
        unsafe {
            let word = vector([Self::expand(compact, byte_mask); 2]);
            let mut flags = *bit_move.source_byte.as_ptr().cast::<Line>();
            let masks = *bit_move.source_mask.as_ptr().cast::<Line>();
            for (flag, mask) in flags.iter_mut().zip(masks) {
                *flag = vtstq_u8(vqtbl1q_u8(word, *flag), mask);
            }
            collect_flags(flags)
        }
    }

    #[inline(always)]
    unsafe fn byte_mask(word: u64) -> u8 {
        // SAFETY: The caller guarantees the instructions, and they touch no memory.
        unsafe {
            let bytes = vcreate_u8(word);
            vaddv_u8(vand_u8(vtst_u8(bytes, bytes), vcreate_u8(OWN_BITS)))
        }
    }

    #[inline(always)]
    unsafe fn byte_masks(line: &[u64; 8]) -> u64 {
        // SAFETY: The caller guarantees the instructions, and a line has the 64 bytes that are loaded.
        unsafe {
            // This load deals the bytes out to the four vectors in turn.
            let uint8x16x4_t(a, b, c, d) = vld4q_u8(line.as_ptr().cast());
            collect_flags([
                vtstq_u8(a, a),
                vtstq_u8(b, b),
                vtstq_u8(c, c),
                vtstq_u8(d, d),
            ])
        }
    }

    #[inline(always)]
    unsafe fn toggle_crowded(mut from: Reader<'_>, block: &mut Block) -> u64 {
        // SAFETY: The caller guarantees the instructions. A reader names only lines of a block, and
        // `next_line` is called once for each of them.
        unsafe {
            let mut parity = vdupq_n_u8(0);
            for number in ones(from.lines) {
                let states = next_line(&mut from);
                let line = &mut *line_of(block, number);
                for pair in 0..4 {
                    line[pair] = veorq_u8(line[pair], states[pair]);
                    parity = veorq_u8(parity, states[pair]);
                }
            }
            xor_of_words(parity)
        }
    }

    #[inline(always)]
    unsafe fn add_crowded<const LEVEL: bool>(
        mut from: Reader<'_>,
        to: &mut Accumulator,
        sums: &mut Sums,
    ) {
        // SAFETY: The reader is used as in `toggle_crowded`.
        unsafe {
            let mut down = vdupq_n_u16(0);
            let mut level = vdupq_n_u16(0);
            let mut parity = vdupq_n_u8(0);
            // This is `Accumulator::land` for eight words at once.
            for number in ones(from.lines) {
                let states = next_line(&mut from);
                let previous = *line_of(&mut to.previous, number);
                let current = *line_of(&mut to.current, number);
                down = count_common(down, states, previous);
                if LEVEL {
                    level = count_common(level, states, current);
                }
                let next = &mut *line_of(&mut to.next, number);
                for pair in 0..4 {
                    let mut seen = vorrq_u8(next[pair], previous[pair]);
                    if LEVEL {
                        seen = vorrq_u8(seen, current[pair]);
                    }
                    let new = vbicq_u8(states[pair], seen);
                    next[pair] = vorrq_u8(next[pair], new);
                    parity = veorq_u8(parity, new);
                }
            }
            sums.down += u64::from(vaddlvq_u16(down));
            sums.level += u64::from(vaddlvq_u16(level));
            sums.parity ^= xor_of_words(parity);
        }
    }

    /// Counting the bits of an integer takes a trip to a vector register and back, so a table is
    /// quicker.
    #[inline(always)]
    unsafe fn count(mask: u8) -> usize {
        BIT_COUNTS[usize::from(mask)].into()
    }

    /// One look-up covers a quarter of the table. Each of the later ones leaves a byte alone unless
    /// it lies in that quarter.
    #[inline(always)]
    unsafe fn translate_prefix(table: &[u8; 256], from: &[u8], to: &mut [u8]) -> usize {
        let len = from.len().min(to.len()) / 16 * 16;
        // SAFETY: The caller guarantees the instructions. The table has four quarters of 64 bytes,
        // and both slices have at least `len` bytes, which is a whole number of vectors.
        unsafe {
            let quarter = |number: usize| vld1q_u8_x4(table.as_ptr().add(64 * number));
            let (first, later) = (quarter(0), [quarter(1), quarter(2), quarter(3)]);
            for offset in (0..len).step_by(16) {
                let mut index = vld1q_u8(from.as_ptr().add(offset));
                let mut translated = vqtbl4q_u8(first, index);
                for quarter in later {
                    index = vsubq_u8(index, vdupq_n_u8(64));
                    translated = vqtbx4q_u8(translated, quarter, index);
                }
                vst1q_u8(to.as_mut_ptr().add(offset), translated);
            }
        }
        len
    }

    #[inline(always)]
    unsafe fn prefetch(pointer: *const u8) {
        // SAFETY: A prefetch cannot fault, whatever the pointer.
        unsafe {
            std::arch::asm!(
                "prfm pldl1keep, [{}]",
                in(reg) pointer,
                options(nostack, readonly, preserves_flags),
            );
        }
    }
}
