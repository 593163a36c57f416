//! The block operations for instruction sets that work on one word at a time.
//!
//! Each operation first lists the words of a block that are in use, and then goes through the list.
//! A loop over the words of each line would be simpler, but the processor would mispredict its end
//! once for every line. With the list, that happens only once for every block.

use super::accumulator::take_lines;
use super::mask_tables::BIT_POSITIONS;
use super::{
    ALL_LINES, Accumulator, BitMove, Block, BlockOps, Drained, FULL_BLOCK_WORDS, Reader, Sums,
    WORDS, WordMove, Writer,
};
use crate::block::bit_sets::ones;
use std::mem::MaybeUninit;

/// The operations on one word, from which [`BlockOps`] follows.
///
/// # Safety
/// Every function requires that the processor has the instructions of the implementing type, and
/// requires nothing else.
pub(super) trait WordOps: Sized {
    /// Spreads the lowest bytes of `compact`, in order, over the bytes that `byte_mask` names. The
    /// other bytes of the result are zero.
    unsafe fn expand(compact: u64, byte_mask: u8) -> u64;

    /// The inverse of [`WordOps::expand`]. `byte_mask` must be that of `word`. The result starts with
    /// the bytes that it names, and the rest may hold anything.
    unsafe fn compact(word: u64, byte_mask: u8) -> u64;

    /// Does what [`WordOps::expand`] does, and then permutes the bits of the word.
    unsafe fn expand_and_permute(compact: u64, byte_mask: u8, bit_move: &BitMove) -> u64;

    /// The mask of the bytes of `word` that are not zero.
    unsafe fn byte_mask(word: u64) -> u8;

    /// The byte masks of the words of `line`, with the first lowest.
    unsafe fn byte_masks(line: &[u64; 8]) -> u64;

    /// Does the work of [`BlockOps::toggle`] for a block of a crowded segment.
    #[inline(always)]
    unsafe fn toggle_crowded(from: Reader<'_>, block: &mut Block) -> u64 {
        // SAFETY: The caller guarantees the instructions.
        unsafe { toggle_words::<Self>(from, block) }
    }

    /// Does the work of [`BlockOps::add`] for a block of a crowded segment.
    #[inline(always)]
    unsafe fn add_crowded<const LEVEL: bool>(
        from: Reader<'_>,
        to: &mut Accumulator,
        sums: &mut Sums,
    ) {
        // SAFETY: The caller guarantees the instructions.
        unsafe { add_words::<Self, LEVEL>(from, to, sums) }
    }

    /// Whether [`WordOps::land_moved`] is quick enough to be used.
    const LANDS_WHOLE_LINES: bool = false;

    /// Empties [`Accumulator::moved`], and lands each of its words where it is.
    #[inline(always)]
    unsafe fn land_moved<const LEVEL: bool>(to: &mut Accumulator, sums: &mut Sums) {
        for word in 0..WORDS {
            let states = std::mem::take(&mut to.moved.0[word]);
            sums.parity ^= states;
            // SAFETY: The word is below `WORDS`.
            unsafe { to.land::<LEVEL>(word, states, sums) };
        }
    }

    /// The number of set bits in `mask`.
    unsafe fn count(mask: u8) -> usize;

    /// The same as [`BlockOps::expand_line`].
    #[inline(always)]
    unsafe fn expand_line(from: &[u8; 64], mask: u64, line: &mut [u8; 64]) {
        let (words, _) = line.as_chunks_mut();
        let mut next = from.as_ptr();
        for (word, mask) in words.iter_mut().zip(mask.to_le_bytes()) {
            // SAFETY: The caller guarantees the instructions. Each of the eight words advances the
            // cursor by at most the eight bytes that are loaded for it.
            unsafe {
                *word = Self::expand(u64::from_le_bytes(*next.cast()), mask).to_le_bytes();
                next = next.add(Self::count(mask));
            }
        }
    }

    /// Does the first part of [`BlockOps::translate`], as far as whole vectors reach, and returns
    /// the number of bytes that it did.
    #[inline(always)]
    unsafe fn translate_prefix(_table: &[u8; 256], _from: &[u8], _to: &mut [u8]) -> usize {
        0
    }

    /// The same as [`BlockOps::prefetch`].
    unsafe fn prefetch(pointer: *const u8);
}

/// The numbers of some words of a block. The first `len` items are set, and are below [`WORDS`].
struct WordList<'a> {
    words: &'a mut MaybeUninit<[u16; WORDS + 8]>,
    len: usize,
}

impl<'a> WordList<'a> {
    /// The room is the caller's, because the compiler would fill it with zeros if it were a field
    /// beside `len`, and that takes longer than listing a sparse block.
    #[inline(always)]
    fn new(room: &'a mut MaybeUninit<[u16; WORDS + 8]>) -> Self {
        Self {
            words: room,
            len: 0,
        }
    }

    /// Adds the words of `line` that `word_mask` names. To avoid a branch, it always stores eight
    /// numbers, and then keeps as many as the mask has bits.
    ///
    /// # Safety
    /// The processor must have the instructions of `W`. `line` must be a line of a block, and must
    /// not have been added before.
    #[inline(always)]
    unsafe fn add_line<W: WordOps>(&mut self, line: usize, word_mask: u8) {
        let mut words = BIT_POSITIONS[usize::from(word_mask)];
        for word in &mut words {
            *word += 8 * line as u16;
        }
        // SAFETY: No line is added twice, so `len` is at most `WORDS`, and the array has room for
        // eight more. The caller guarantees the instructions.
        unsafe {
            let end = self.words.as_mut_ptr().cast::<u16>().add(self.len);
            end.cast::<[u16; 8]>().write(words);
            self.len += W::count(word_mask);
        }
    }

    /// Adds the words of the block that `from` reads, in the order of their byte masks.
    ///
    /// # Safety
    /// The processor must have the instructions of `W`. The list must be empty, and `from` must
    /// not have been advanced.
    #[inline(always)]
    unsafe fn add_block<W: WordOps>(&mut self, from: Reader<'_>) {
        for (index, line) in ones(from.lines).enumerate() {
            // SAFETY: A reader names only lines of a block, each once, and has a word mask for each
            // of them. The caller guarantees the instructions.
            unsafe { self.add_line::<W>(line, *from.word_masks.add(index)) };
        }
    }

    #[inline(always)]
    fn words(&self) -> &[u16] {
        // SAFETY: `add_line` has written the first `len` items.
        unsafe { std::slice::from_raw_parts(self.words.as_ptr().cast(), self.len) }
    }
}

/// Reads the stored bytes and the byte mask of the word that has the given `index` in its block, and
/// advances the reader's cursor of bytes past them.
///
/// # Safety
/// The processor must have the instructions of `W`. The block must have such a word, and this must
/// have been called once for each word before it.
#[inline(always)]
unsafe fn next_word<W: WordOps>(from: &mut Reader<'_>, index: usize) -> (u64, u8) {
    // SAFETY: The segment has a byte mask for the word, and the bytes that this mask names. The
    // load of eight bytes may pass the end of the stream, but stays within the slack.
    unsafe {
        let byte_mask = *from.byte_masks.add(index);
        let compact = u64::from_le_bytes(*from.bytes.cast());
        from.bytes = from.bytes.add(W::count(byte_mask));
        (compact, byte_mask)
    }
}

/// Reads a word as [`next_word`] does, and returns where it goes and what its bits become. `number`
/// is its number in the block.
///
/// # Safety
/// What [`next_word`] requires must hold. `number` must be below [`WORDS`], and `bit_moves` must hold
/// every bit move that `word_move` names.
#[inline(always)]
unsafe fn move_word<W: WordOps>(
    from: &mut Reader<'_>,
    index: usize,
    number: u16,
    word_move: &WordMove,
    bit_moves: &[BitMove],
) -> (usize, u64) {
    // SAFETY: The caller guarantees all that these need.
    unsafe {
        let [new_word, bit_move] = word_move.targets.get_unchecked(usize::from(number));
        let bit_move = bit_moves.get_unchecked(usize::from(*bit_move));
        let (compact, byte_mask) = next_word::<W>(from, index);
        let moved = W::expand_and_permute(compact, byte_mask, bit_move);
        (usize::from(*new_word), moved)
    }
}

/// Does the work of [`BlockOps::toggle`] one word at a time.
///
/// # Safety
/// The processor must have the instructions of `W`.
#[inline(always)]
unsafe fn toggle_words<W: WordOps>(mut from: Reader<'_>, block: &mut Block) -> u64 {
    let mut room = MaybeUninit::uninit();
    let mut list = WordList::new(&mut room);
    let mut parity = 0;
    // SAFETY: The caller guarantees the instructions. The list has one item for each word of
    // the reader, so `next_word` never runs out, and each item is below `WORDS`.
    unsafe {
        list.add_block::<W>(from);
        for (index, &number) in list.words().iter().enumerate() {
            let (compact, byte_mask) = next_word::<W>(&mut from, index);
            let states = W::expand(compact, byte_mask);
            *block.0.get_unchecked_mut(usize::from(number)) ^= states;
            parity ^= states;
        }
    }
    parity
}

/// Does the work of [`BlockOps::add`] one word at a time.
///
/// # Safety
/// The processor must have the instructions of `W`.
#[inline(always)]
unsafe fn add_words<W: WordOps, const LEVEL: bool>(
    mut from: Reader<'_>,
    to: &mut Accumulator,
    sums: &mut Sums,
) {
    let mut room = MaybeUninit::uninit();
    let mut list = WordList::new(&mut room);
    // SAFETY: The list and the reader are used as in `toggle_words`.
    unsafe {
        list.add_block::<W>(from);
        for (index, &number) in list.words().iter().enumerate() {
            let (compact, byte_mask) = next_word::<W>(&mut from, index);
            to.land::<LEVEL>(number.into(), W::expand(compact, byte_mask), sums);
        }
    }
}

impl<W: WordOps> BlockOps for W {
    #[inline(always)]
    unsafe fn count_ones(bytes: *const u8, len: usize) -> usize {
        // SAFETY: No offset below is above `len`, so a load ends at most eight bytes past the
        // counted ones, and the caller guarantees that 64 can be read there.
        let load = |offset: usize| u64::from_le_bytes(unsafe { *bytes.add(offset).cast() });
        let whole_words = len / 8;
        let tail_mask = (1 << (8 * (len % 8))) - 1;
        let mut count = (load(8 * whole_words) & tail_mask).count_ones();
        for word in 0..whole_words {
            count += load(8 * word).count_ones();
        }
        count as usize
    }

    #[inline(always)]
    unsafe fn toggle(from: Reader<'_>, block: &mut Block) -> u64 {
        // SAFETY: The caller guarantees the instructions.
        unsafe {
            if from.is_crowded {
                W::toggle_crowded(from, block)
            } else {
                toggle_words::<W>(from, block)
            }
        }
    }

    #[inline(always)]
    unsafe fn add<const LEVEL: bool>(from: Reader<'_>, to: &mut Accumulator, sums: &mut Sums) {
        // SAFETY: The caller guarantees the instructions.
        unsafe {
            if from.is_crowded {
                W::add_crowded::<LEVEL>(from, to, sums);
            } else {
                add_words::<W, LEVEL>(from, to, sums);
            }
        }
    }

    #[inline(always)]
    unsafe fn add_moved<const LEVEL: bool>(
        mut from: Reader<'_>,
        _upcoming: Reader<'_>,
        word_move: &WordMove,
        bit_moves: &[BitMove],
        to: &mut Accumulator,
        sums: &mut Sums,
    ) -> u64 {
        let mut room = MaybeUninit::uninit();
        let mut list = WordList::new(&mut room);
        let mut written_lines = 0;
        // SAFETY: The list and the reader are used as in `toggle_words`. `WordMove::new` checked that
        // each new word is below `WORDS`, and the caller guarantees that each bit move is there.
        unsafe {
            list.add_block::<W>(from);
            let words = list.words().iter().enumerate();
            if W::LANDS_WHOLE_LINES && list.len >= FULL_BLOCK_WORDS {
                for (index, &number) in words {
                    let (new_word, moved) =
                        move_word::<W>(&mut from, index, number, word_move, bit_moves);
                    to.put_moved(new_word, moved);
                    sums.parity ^= moved;
                }
                W::land_moved::<LEVEL>(to, sums);
                return ALL_LINES;
            }
            for (index, &number) in words {
                let (new_word, moved) =
                    move_word::<W>(&mut from, index, number, word_move, bit_moves);
                to.land::<LEVEL>(new_word, moved, sums);
                written_lines |= 1u64.wrapping_shl(new_word as u32 / 8);
            }
        }
        written_lines
    }

    #[inline(always)]
    unsafe fn drain(block: &mut Block, lines: u64, out: &mut Writer) -> Drained {
        let mut room = MaybeUninit::uninit();
        let mut list = WordList::new(&mut room);
        let mut kept_lines = 0;
        let mut states = 0;
        let byte_masks = out.byte_masks;
        // SAFETY: The caller guarantees the instructions, that `lines` names only lines of a block,
        // and that `out` has room for a full block and the slack. The cursors advance by no more
        // than a full block's bytes, and no store reaches more than eight bytes past a cursor.
        unsafe {
            // All masks come first, so that the loop over the words need not wait for them.
            for line in ones(lines) {
                let (all_lines, _) = block.0.as_chunks();
                let line_masks = W::byte_masks(all_lines.get_unchecked(line));
                let word_mask = W::byte_mask(line_masks);
                *byte_masks.add(list.len).cast() = W::compact(line_masks, word_mask).to_le_bytes();
                list.add_line::<W>(line, word_mask);
                // To avoid a branch, the mask of an empty line is stored too, but is not kept.
                let is_kept = word_mask != 0;
                *out.word_masks = word_mask;
                out.word_masks = out.word_masks.add(usize::from(is_kept));
                kept_lines |= u64::from(is_kept) << line;
            }
            for (index, &number) in list.words().iter().enumerate() {
                let word = *block.0.get_unchecked(usize::from(number));
                let byte_mask = *byte_masks.add(index);
                *out.bytes.cast() = W::compact(word, byte_mask).to_le_bytes();
                out.bytes = out.bytes.add(W::count(byte_mask));
                states += u64::from(word.count_ones());
            }
            out.byte_masks = byte_masks.add(list.len);
        }
        let parity = take_lines(block, kept_lines);
        Drained {
            lines: kept_lines,
            states,
            parity,
        }
    }

    #[inline(always)]
    unsafe fn compact_line(line: &[u8; 64], to: &mut [u8; 64]) -> u64 {
        let (words, _) = line.as_chunks();
        let words = std::array::from_fn(|index| u64::from_le_bytes(words[index]));
        let mut end = to.as_mut_ptr();
        // SAFETY: The caller guarantees the instructions. Each of the eight words advances the
        // cursor by at most the eight bytes that are stored for it.
        unsafe {
            let masks = W::byte_masks(&words);
            for (word, mask) in words.into_iter().zip(masks.to_le_bytes()) {
                *end.cast() = W::compact(word, mask).to_le_bytes();
                end = end.add(W::count(mask));
            }
            masks
        }
    }

    #[inline(always)]
    unsafe fn expand_line(from: &[u8; 64], mask: u64, line: &mut [u8; 64]) {
        // SAFETY: The caller guarantees the instructions.
        unsafe { <W as WordOps>::expand_line(from, mask, line) }
    }

    #[inline(always)]
    unsafe fn translate(table: &[u8; 256], from: &[u8], to: &mut [u8]) {
        // SAFETY: The caller guarantees the instructions.
        let done = unsafe { W::translate_prefix(table, from, to) };
        for (&byte, translated) in from[done..].iter().zip(&mut to[done..]) {
            *translated = table[usize::from(byte)];
        }
    }

    #[inline(always)]
    unsafe fn prefetch(pointer: *const u8) {
        // SAFETY: The caller guarantees the instructions.
        unsafe { <W as WordOps>::prefetch(pointer) }
    }
}
