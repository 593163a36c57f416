//! A code that gives common bytes few bits, and that vector instructions can write and read.
//!
//! Each byte of a stream is replaced by its *rank*, which is its place in an [`Alphabet`]. The ranks
//! then pass through four *tiers*, each of which has a width in bits. A tier stores that many low
//! bits of each number that it gets, and a flag that says whether any higher bit is set. Where one
//! is, those higher bits, less one, are a number for the next tier. The last tier is wide enough for
//! all that is left, and so needs no flags.
//!
//! With the widths 3, 1 and 1, the ranks 5, 9, 2 and 30 are stored like this:
//!
//! ```text
//!          numbers      low bits     flags
//! tier 1   5 9 2 30     5 1 2 6      0 1 0 1
//! tier 2     0    2       0   0        0   1
//! tier 3          0           0            0
//! ```
//!
//! So a rank below 8 takes four bits, and one below 24 takes six. That is within a few percent of a
//! Huffman code, but there is no table to build, and no byte has to wait for the one before it.
//! `docs/file-format.md` gives the order of the bits.

use super::alphabet::{Alphabet, Sample};
use super::{BlockOps, Pass, Processor};
use std::ops::Range;

/// A stream is coded in batches of this many bytes, which stay in the cache from tier to tier.
const BATCH: usize = 16_384;
/// The bytes that the kernels compact or expand at a time.
const LINE_BYTES: usize = 64;
/// The number of tiers that have flags.
const FLAGGED_TIERS: usize = 3;
/// The widths that are tried for each of those tiers.
const TRIED_WIDTHS: [Range<u8>; FLAGGED_TIERS] = [0..6, 0..5, 0..3];
/// A code that takes more bits than this for each byte saves too little to be worth its time.
const MAX_BITS_PER_BYTE: u32 = 7;

/// The widths of the tiers that have flags. Each is below 8.
#[derive(Clone, Copy, Debug)]
struct Widths([u8; FLAGGED_TIERS]);

impl Widths {
    /// The width of the last tier, which follows from the highest rank.
    fn last(self) -> u8 {
        let mut highest = u8::MAX;
        for width in self.0 {
            highest = (highest >> width).saturating_sub(1);
        }
        (u8::BITS - highest.leading_zeros()) as u8
    }

    /// The widths that store `sample` in the fewest bits.
    fn best_for(sample: &Sample) -> Self {
        let mut best = (u32::MAX, Self([0; FLAGGED_TIERS]));
        let [firsts, seconds, thirds] = TRIED_WIDTHS;
        for first in firsts {
            for second in seconds.clone() {
                for third in thirds.clone() {
                    let widths = Self([first, second, third]);
                    let bits = widths.bits_for(sample);
                    if bits < best.0 {
                        best = (bits, widths);
                    }
                }
            }
        }
        best.1
    }

    fn bits_for(self, sample: &Sample) -> u32 {
        let mut bits = 0;
        let mut low_bits = 0;
        // The ranks from this one on reach the tier.
        let mut first_rank = 0;
        for width in self.0 {
            bits += sample.count_from(first_rank) * (u32::from(width) + 1);
            low_bits += width;
            first_rank += 1 << low_bits;
        }
        bits + sample.count_from(first_rank) * u32::from(self.last())
    }
}

/// Room for the numbers of one tier, and for a line beyond them.
#[repr(align(64))]
struct Numbers([u8; BATCH + LINE_BYTES]);

/// Codes and decodes streams. It holds one worker's buffers.
pub(crate) struct TierCoder {
    cpu: Processor,
    buffers: Box<[Numbers; 2]>,
}

impl TierCoder {
    pub fn new(cpu: Processor) -> Self {
        let buffers = Box::new([const { Numbers([0; BATCH + LINE_BYTES]) }; 2]);
        Self { cpu, buffers }
    }

    /// Writes the code of `stream` to the start of `room`, and returns its length. Returns `None` if
    /// a code would save little, or if there is not enough room.
    pub fn encode(&mut self, stream: &[u8], room: &mut [u8]) -> Option<usize> {
        let sample = Sample::of(stream);
        let widths = Widths::best_for(&sample);
        if widths.bits_for(&sample) > MAX_BITS_PER_BYTE * sample.count_from(0) {
            return None;
        }
        let room_len = room.len();
        let mut rest = room;
        let listed = sample.listed();
        for part in [&widths.0[..], &[listed.len() as u8], listed] {
            rest.split_off_mut(..part.len())?.copy_from_slice(part);
        }
        let unused = self.cpu.run(Encode {
            buffers: &mut self.buffers,
            rank_of_byte: &sample.alphabet().ranks(),
            widths,
            stream,
            room: rest,
        })?;
        Some(room_len - unused)
    }

    /// Fills `stream` from its `code`. Returns `None` unless that is a code of just so many bytes.
    pub fn decode(&mut self, code: &[u8], stream: &mut [u8]) -> Option<()> {
        let (&widths, rest) = code.split_first_chunk()?;
        let (&listed_len, rest) = rest.split_first()?;
        let (listed, batches) = rest.split_at_checked(listed_len.into())?;
        if widths.iter().any(|&width| width >= 8) {
            return None;
        }
        self.cpu.run(Decode {
            buffers: &mut self.buffers,
            byte_of_rank: &Alphabet::starting_with(listed)?.0,
            widths: Widths(widths),
            batches,
            stream,
        })
    }
}

/// The pass behind [`TierCoder::encode`]. It returns how much of the room it has left unused.
struct Encode<'a> {
    buffers: &'a mut [Numbers; 2],
    rank_of_byte: &'a [u8; 256],
    widths: Widths,
    stream: &'a [u8],
    room: &'a mut [u8],
}

impl Pass for Encode<'_> {
    type Output = Option<usize>;

    #[inline(always)]
    unsafe fn run<Ops: BlockOps>(mut self) -> Option<usize> {
        let [Numbers(numbers), Numbers(higher)] = self.buffers;
        for bytes in self.stream.chunks(BATCH) {
            // SAFETY: The caller guarantees the instructions.
            unsafe { Ops::translate(self.rank_of_byte, bytes, numbers) };
            let mut len = bytes.len();
            for width in self.widths.0 {
                write_low_bits(&numbers[..len], width, &mut self.room)?;
                for (high, &number) in higher[..len].iter_mut().zip(&*numbers) {
                    *high = number >> (width % 8);
                }
                higher[len..][..LINE_BYTES].fill(0);

                // The flags are stored as whole words, of which the last may be cut short.
                let (flag_words, _) = self.room.as_chunks_mut::<8>();
                let flag_words = flag_words.get_mut(..len.div_ceil(LINE_BYTES))?;
                let mut passed_on = 0;
                for (flags, line) in flag_words.iter_mut().zip(higher.as_chunks().0) {
                    let to = numbers[passed_on..].first_chunk_mut()?;
                    // SAFETY: The caller guarantees the instructions.
                    let mask = unsafe { Ops::compact_line(line, to) };
                    *flags = mask.to_le_bytes();
                    passed_on += mask.count_ones() as usize;
                }
                self.room.split_off_mut(..len.div_ceil(8))?;
                len = passed_on;
                for number in &mut numbers[..len] {
                    *number = number.wrapping_sub(1);
                }
            }
            write_low_bits(&numbers[..len], self.widths.last(), &mut self.room)?;
        }
        Some(self.room.len())
    }
}

/// The pass behind [`TierCoder::decode`].
struct Decode<'a> {
    buffers: &'a mut [Numbers; 2],
    byte_of_rank: &'a [u8; 256],
    widths: Widths,
    batches: &'a [u8],
    stream: &'a mut [u8],
}

/// One tier of a batch, as it is stored.
#[derive(Clone, Copy, Default)]
struct StoredTier<'a> {
    /// How many numbers it has.
    len: usize,
    width: u8,
    low_bits: &'a [u8],
    flags: &'a [u8],
}

impl Pass for Decode<'_> {
    type Output = Option<()>;

    #[inline(always)]
    unsafe fn run<Ops: BlockOps>(mut self) -> Option<()> {
        let [Numbers(numbers), Numbers(higher)] = self.buffers;
        for bytes in self.stream.chunks_mut(BATCH) {
            // The length of a tier follows from the flags of the one before.
            let mut tiers = [StoredTier::default(); FLAGGED_TIERS];
            let mut len = bytes.len();
            for (tier, width) in tiers.iter_mut().zip(self.widths.0) {
                *tier = StoredTier {
                    len,
                    width,
                    low_bits: self.batches.split_off(..low_bits_len(len, width))?,
                    flags: self.batches.split_off(..len.div_ceil(8))?,
                };
                len = count_flags(tier.flags);
                if len > tier.len {
                    return None;
                }
            }

            // The numbers are put together from the last tier to the first.
            let width = self.widths.last();
            let low_bits = self.batches.split_off(..low_bits_len(len, width))?;
            numbers[..len].fill(0);
            add_low_bits(low_bits, width, &mut numbers[..len]);
            for tier in tiers.iter().rev() {
                for (high, &number) in higher[..len].iter_mut().zip(&*numbers) {
                    *high = number.wrapping_add(1) << (tier.width % 8);
                }
                let (whole_words, last_word) = flag_words(tier.flags);
                let masks = whole_words.iter().chain([&last_word]);
                let mut taken = 0;
                for (&mask, line) in masks.zip(numbers.as_chunks_mut().0) {
                    let mask = u64::from_le_bytes(mask);
                    // SAFETY: The caller guarantees the instructions.
                    unsafe { Ops::expand_line(higher[taken..].first_chunk()?, mask, line) };
                    taken += mask.count_ones() as usize;
                }
                len = tier.len;
                add_low_bits(tier.low_bits, tier.width, &mut numbers[..len]);
            }
            // SAFETY: The caller guarantees the instructions.
            unsafe { Ops::translate(self.byte_of_rank, numbers, bytes) };
        }
        self.batches.is_empty().then_some(())
    }
}

/// Cuts `flags` into whole words and one more, which is filled up with zeros.
#[inline(always)]
fn flag_words(flags: &[u8]) -> (&[[u8; 8]], [u8; 8]) {
    let (whole_words, rest) = flags.as_chunks();
    let mut last_word = [0; 8];
    last_word[..rest.len()].copy_from_slice(rest);
    (whole_words, last_word)
}

#[inline(always)]
fn count_flags(flags: &[u8]) -> usize {
    let (whole_words, last_word) = flag_words(flags);
    let mut count = u64::from_le_bytes(last_word).count_ones() as usize;
    for &word in whole_words {
        count += u64::from_le_bytes(word).count_ones() as usize;
    }
    count
}

/// The *planes* in which the low bits of a tier are stored, as pairs of a first bit and a number of
/// bits. That number is a power of two, so that a plane fills its bytes.
#[inline(always)]
fn planes(width: u8) -> impl Iterator<Item = (u8, u8)> {
    let sizes = [1, 2, 4, 8].into_iter();
    sizes
        .filter(move |bits| width & bits != 0)
        .map(move |bits| (width & (bits - 1), bits))
}

/// The bytes of a plane that has so many `bits` of each of `len` numbers.
#[inline(always)]
fn plane_len(len: usize, bits: u8) -> usize {
    (len * usize::from(bits)).div_ceil(8)
}

#[inline(always)]
fn low_bits_len(len: usize, width: u8) -> usize {
    planes(width).map(|(_, bits)| plane_len(len, bits)).sum()
}

/// Writes the lowest `width` bits of each number to the start of `room`, and takes that off it.
///
/// For a plane of `n` bytes, the numbers are cut into rows of `n`. The first row goes into the lowest
/// bits of the bytes, and the next row above it. No bit then changes its lane of a vector.
#[inline(always)]
fn write_low_bits(numbers: &[u8], width: u8, room: &mut &mut [u8]) -> Option<()> {
    for (first_bit, bits) in planes(width) {
        let plane = room.split_off_mut(..plane_len(numbers.len(), bits))?;
        plane.fill(0);
        for (row, numbers) in (0..).zip(numbers.chunks(plane.len().max(1))) {
            copy_bits(bits, numbers, first_bit, plane, row * bits);
        }
    }
    Some(())
}

/// Sets the bits in `numbers` that [`write_low_bits`] has stored in `low_bits`.
#[inline(always)]
fn add_low_bits(mut low_bits: &[u8], width: u8, numbers: &mut [u8]) {
    for (first_bit, bits) in planes(width) {
        let (plane, rest) = low_bits.split_at(plane_len(numbers.len(), bits));
        low_bits = rest;
        for (row, numbers) in (0..).zip(numbers.chunks_mut(plane.len().max(1))) {
            copy_bits(bits, plane, row * bits, numbers, first_bit);
        }
    }
}

/// Takes so many `bits` of each byte of `from`, starting at `from_bit`, and sets them in the same
/// byte of `to`, starting at `to_bit`. It stops at the end of the shorter slice.
#[inline(always)]
fn copy_bits(bits: u8, from: &[u8], from_bit: u8, to: &mut [u8], to_bit: u8) {
    let mask = u8::MAX >> (8 - bits) << to_bit;
    // Each direction has its own loop, so that a vector is shifted only once.
    if from_bit > to_bit {
        for (to, from) in to.iter_mut().zip(from) {
            *to |= from >> ((from_bit - to_bit) % 8) & mask;
        }
    } else {
        for (to, from) in to.iter_mut().zip(from) {
            *to |= from << ((to_bit - from_bit) % 8) & mask;
        }
    }
}

#[cfg(test)]
mod tests;
