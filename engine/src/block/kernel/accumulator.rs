//! The bitmaps in which one block of a new segment is gathered, and the sums that go with them.
//!
//! The same block of the older layers is laid out first. Each word that a move brings is then
//! compared with those bitmaps, which both keeps old states out and counts the moves that land on
//! them.
//!
//! The bitmaps check themselves. Every bit that is set in one of them is also XORed into a word of
//! parity, and so is every bit that is taken out again. Once all is taken out, that word is zero,
//! unless a bit has flipped in between. The AVX-512 kernel checks [`Accumulator::moved`] by counting
//! instead: as many states must come out as went in.

use super::{ALL_LINES, Block, BlockOps, Reader};
use crate::block::bit_sets::ones;

/// A source block is *full* if it has this many words or more. Its moved words then reach nearly
/// every line, so a vector kernel first puts them all in their places, and lands them line by line.
pub(super) const FULL_BLOCK_WORDS: usize = 128;

/// One block of three layers, and one of a source. All are empty between one block and the next.
pub(super) struct Accumulator {
    /// The new states so far.
    pub next: Block,
    pub previous: Block,
    /// This stays empty unless a move can join two states of one layer.
    pub current: Block,
    /// The words of a [full](FULL_BLOCK_WORDS) source block wait here once they have been moved.
    pub moved: Block,
}

/// What is added up while a segment is built. It is apart from the bitmaps, so that the compiler
/// can keep it in registers.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    /// The moves that have landed on the previous layer.
    pub down: u64,
    /// The moves that have landed on the current layer.
    pub level: u64,
    /// The XOR of all words that have been put into a bitmap or taken out of one.
    pub parity: u64,
    /// Whether a bitmap that is checked by counting has given out more or fewer states than it got.
    pub is_miscounted: bool,
}

impl Default for Accumulator {
    fn default() -> Self {
        Self {
            next: Block::EMPTY,
            previous: Block::EMPTY,
            current: Block::EMPTY,
            moved: Block::EMPTY,
        }
    }
}

impl Accumulator {
    /// Takes in the `states` that moves have brought to one word. The current layer is looked at
    /// only with `LEVEL`.
    ///
    /// # Safety
    /// `word` must be below [`WORDS`](super::WORDS).
    #[inline(always)]
    pub unsafe fn land<const LEVEL: bool>(&mut self, word: usize, states: u64, sums: &mut Sums) {
        // SAFETY: The caller guarantees that the word is in a block.
        let (next, previous, current) = unsafe {
            (
                self.next.0.get_unchecked_mut(word),
                *self.previous.0.get_unchecked(word),
                *self.current.0.get_unchecked(word),
            )
        };
        let mut seen = *next | previous;
        sums.down += u64::from((states & previous).count_ones());
        if LEVEL {
            seen |= current;
            sums.level += u64::from((states & current).count_ones());
        }
        let new = states & !seen;
        *next |= new;
        sums.parity ^= new;
    }

    /// Puts `states` into a word of [`Accumulator::moved`], which must be empty. The caller
    /// must check that they come out again unchanged.
    ///
    /// # Safety
    /// `word` must be below [`WORDS`](super::WORDS).
    #[inline(always)]
    pub unsafe fn put_moved(&mut self, word: usize, states: u64) {
        // SAFETY: The caller guarantees that the word is in a block.
        unsafe { *self.moved.0.get_unchecked_mut(word) = states };
    }

    /// Empties the bitmaps of the older layers altogether, and returns the XOR of their words. That
    /// finds a flipped bit in a line that no block has used since.
    #[inline(always)]
    pub fn take_strays(&mut self) -> u64 {
        take_lines(&mut self.previous, ALL_LINES) ^ take_lines(&mut self.current, ALL_LINES)
    }
}

/// Lays out the block that `from` reads, if there is one, in the empty `bitmap`. Returns the mask
/// of its lines.
///
/// # Safety
/// The processor must have the instructions that `Ops` uses.
#[inline(always)]
pub(super) unsafe fn lay_out<Ops: BlockOps>(
    from: Option<Reader<'_>>,
    bitmap: &mut Block,
    sums: &mut Sums,
) -> u64 {
    let Some(from) = from else {
        return 0;
    };
    // SAFETY: The caller guarantees the instructions.
    sums.parity ^= unsafe { Ops::toggle(from, bitmap) };
    from.lines
}

/// Sets the given lines of `bitmap` to zero, and returns the XOR of the words that they held.
#[inline(always)]
pub(super) fn take_lines(bitmap: &mut Block, lines: u64) -> u64 {
    let (all_lines, _) = bitmap.0.as_chunks_mut::<8>();
    // Each word of a line has a parity of its own, so that the compiler vectorises the loop.
    let mut parities = [0; 8];
    for line in ones(lines) {
        for (parity, word) in parities.iter_mut().zip(&mut all_lines[line]) {
            *parity ^= std::mem::take(word);
        }
    }
    parities.into_iter().fold(0, |all, parity| all ^ parity)
}
