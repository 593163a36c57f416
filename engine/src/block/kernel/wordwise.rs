//! The block operations a word at a time, for any instruction set that can shuffle a word's bytes and bits.
//!
//! Each first lists the words of a block, and then runs down the list: one loop a block, not one a line, is what the
//! branch predictor can follow.

use super::{BitMove, Block, Isa, Reader, WORDS, WordMove, Writer};
use crate::block::levels::ones;
use std::mem::MaybeUninit;

/// # Safety
/// Every function needs a processor with the set's instructions.
pub(super) trait WordOps {
    /// Spreads the first bytes of `packed`, lowest first, over the bytes that `present` names.
    unsafe fn expand(packed: u64, present: u8) -> u64;
    /// The bytes that are not zero, lowest first and followed by anything, and their mask.
    unsafe fn compress(word: u64) -> (u64, u8);
    unsafe fn permute(word: u64, bit_move: &BitMove) -> u64;
    /// Which words of a line are not zero.
    unsafe fn word_mask(line: &[u64; 8]) -> u8;
    /// The set bits of a mask.
    unsafe fn count(mask: u8) -> usize;
    /// Does as much of [`Isa::translate`] as vectors can, from the start, and says how many bytes that was.
    #[inline(always)]
    unsafe fn translate_some(_table: &[u8; 256], _from: &[u8], _to: &mut [u8]) -> usize {
        0
    }
    /// As [`Isa::prefetch`].
    unsafe fn prefetch(address: *const u8);
}

/// The positions of each mask's set bits.
static POSITIONS: [[u16; 8]; 256] = {
    let (mut table, mut mask) = ([[0; 8]; 256], 0usize);
    while mask < 256 {
        let (mut rest, mut at) = (mask, 0);
        while rest != 0 {
            table[mask][at] = rest.trailing_zeros() as u16;
            (rest, at) = (rest & (rest - 1), at + 1);
        }
        mask += 1;
    }
    table
};

/// The numbers of some words of a block.
struct WordList {
    words: [MaybeUninit<u16>; WORDS + 8],
    len: usize,
}

impl WordList {
    #[inline(always)]
    fn new() -> Self {
        Self {
            words: [MaybeUninit::uninit(); WORDS + 8],
            len: 0,
        }
    }

    /// # Safety
    /// As for `W`; and each line of a block is added at most once.
    #[inline(always)]
    unsafe fn add<W: WordOps>(&mut self, line: usize, mask: u8) {
        let mut words = POSITIONS[usize::from(mask)];
        for word in &mut words {
            *word += 8 * line as u16;
        }
        // SAFETY: the list has room for every word, and eight more.
        unsafe {
            self.words
                .as_mut_ptr()
                .add(self.len)
                .cast::<[u16; 8]>()
                .write(words);
            self.len += W::count(mask);
        }
    }

    #[inline(always)]
    fn words(&self) -> &[u16] {
        // SAFETY: the first `len` are written.
        unsafe { std::slice::from_raw_parts(self.words.as_ptr().cast(), self.len) }
    }

    /// # Safety
    /// As for `W`; and the reader's segment is alive.
    #[inline(always)]
    unsafe fn add_block<W: WordOps>(&mut self, from: Reader) {
        for (at, line) in ones(from.lines).enumerate() {
            // SAFETY: a block has a word mask for each of its lines.
            unsafe { self.add::<W>(line, *from.word_masks.add(at)) };
        }
    }
}

/// # Safety
/// As for `W`; and the reader has a word left.
#[inline(always)]
unsafe fn next_word<W: WordOps>(from: &mut Reader) -> u64 {
    // SAFETY: the cursors advance as the masks say, and the load passes them by less than the slack.
    unsafe {
        let present = *from.byte_masks;
        let word = W::expand(u64::from_le_bytes(*from.bytes.cast()), present);
        (from.byte_masks, from.bytes) = (from.byte_masks.add(1), from.bytes.add(W::count(present)));
        word
    }
}

impl<W: WordOps> Isa for W {
    #[inline(always)]
    unsafe fn count_ones(bytes: *const u8, len: usize) -> usize {
        // SAFETY: the last load ends less than eight bytes past `len`.
        let load = |at: usize| u64::from_le_bytes(unsafe { *bytes.add(at).cast() });
        let mut count = (load(len / 8 * 8) & ((1 << (8 * (len % 8))) - 1)).count_ones();
        for at in 0..len / 8 {
            count += load(8 * at).count_ones();
        }
        count as usize
    }

    #[inline(always)]
    unsafe fn blend<const REMOVE: bool>(mut from: Reader, block: &mut Block) {
        let mut list = WordList::new();
        // SAFETY: the list names the reader's words, each within a block.
        unsafe {
            list.add_block::<W>(from);
            for &at in list.words() {
                let (new, old) = (
                    next_word::<W>(&mut from),
                    block.0.get_unchecked_mut(usize::from(at)),
                );
                *old = if REMOVE { *old & !new } else { *old | new };
            }
        }
    }

    #[inline(always)]
    unsafe fn scatter(
        mut from: Reader,
        word_move: &WordMove,
        bit_moves: &[BitMove],
        block: &mut Block,
    ) -> u64 {
        let (mut list, mut touched) = (WordList::new(), 0);
        // SAFETY: as in `blend`; and a step names a word of a block and a bit move.
        unsafe {
            list.add_block::<W>(from);
            for &at in list.words() {
                let step = *word_move.steps.get_unchecked(usize::from(at));
                let (to, bit_move) = (step & 0xffff, bit_moves.get_unchecked(step as usize >> 16));
                *block.0.get_unchecked_mut(to as usize) |=
                    W::permute(next_word::<W>(&mut from), bit_move);
                touched |= 1u64.wrapping_shl(to / 8);
            }
        }
        touched
    }

    #[inline(always)]
    unsafe fn drain(block: &mut Block, lines: u64, out: &mut Writer) -> (u64, u64) {
        let (mut list, mut kept, mut states) = (WordList::new(), 0, 0);
        // SAFETY: the cursors advance by what is kept, and no store passes them by more than the slack.
        unsafe {
            for line in ones(lines) {
                let mask = W::word_mask(block.0.as_chunks().0.get_unchecked(line));
                list.add::<W>(line, mask);
                *out.word_masks = mask;
                out.word_masks = out.word_masks.add(usize::from(mask != 0));
                kept |= u64::from(mask != 0) << line;
            }
            for &at in list.words() {
                let word = std::mem::take(block.0.get_unchecked_mut(usize::from(at)));
                let (packed, present) = W::compress(word);
                *out.byte_masks = present;
                *out.bytes.cast() = packed.to_le_bytes();
                (out.byte_masks, out.bytes) =
                    (out.byte_masks.add(1), out.bytes.add(W::count(present)));
                states += u64::from(word.count_ones());
            }
        }
        (kept, states)
    }

    #[inline(always)]
    unsafe fn translate(table: &[u8; 256], from: &[u8], to: &mut [u8]) {
        // SAFETY: the caller vouches for the instructions.
        let done = unsafe { W::translate_some(table, from, to) };
        from[done..]
            .iter()
            .zip(&mut to[done..])
            .for_each(|(&byte, to)| *to = table[usize::from(byte)]);
    }

    #[inline(always)]
    unsafe fn prefetch(address: *const u8) {
        // SAFETY: the caller vouches for the instructions.
        unsafe { <W as WordOps>::prefetch(address) }
    }
}
