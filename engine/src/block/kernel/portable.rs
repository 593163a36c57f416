//! The word operations in plain integer arithmetic, without branches, for any processor.

use super::BitMove;
use super::wordwise::WordOps;

/// How to compact the bytes of a word that one byte mask names.
///
/// Each of those bytes must move down by the number of missing bytes below it. That number is below
/// eight, so three rounds are enough, in which some bytes move by one, by two and by four bytes.
#[derive(Clone, Copy, Hash)]
pub(super) struct Compaction {
    /// For each round, the bits of the bytes that move in it, where they are before it.
    moving: [u64; 3],
    /// The bits of the bytes that the mask names.
    present: u64,
}

impl Compaction {
    const NOTHING: Self = Self {
        moving: [0; 3],
        present: 0,
    };

    const fn for_mask(mask: usize) -> Self {
        let mut compaction = Self::NOTHING;
        let mut missing_below = 0;
        let mut byte = 0;
        while byte < 8 {
            if mask >> byte & 1 == 1 {
                compaction.add_byte(byte, missing_below);
            } else {
                missing_below += 1;
            }
            byte += 1;
        }
        compaction
    }

    /// Records that the byte at `position` is present, and must move down by `distance` bytes.
    const fn add_byte(&mut self, mut position: usize, distance: usize) {
        self.present |= 0xff << (8 * position);
        let mut round = 0;
        while round < 3 {
            if distance >> round & 1 == 1 {
                self.moving[round] |= 0xff << (8 * position);
                position -= 1 << round;
            }
            round += 1;
        }
    }
}

/// The compaction for each byte mask.
pub(super) static COMPACTIONS: [Compaction; 256] = {
    let mut table = [Compaction::NOTHING; 256];
    let mut mask = 0;
    while mask < 256 {
        table[mask] = Compaction::for_mask(mask);
        mask += 1;
    }
    table
};

/// The number of set bits in each byte. Not every processor has an instruction for that.
pub(super) static BIT_COUNTS: [u8; 256] = {
    let mut table = [0; 256];
    let mut mask = 0usize;
    while mask < 256 {
        table[mask] = mask.count_ones() as u8;
        mask += 1;
    }
    table
};

/// The mask of the bytes of `word` that are not zero.
#[inline(always)]
fn byte_mask_of(word: u64) -> u8 {
    const LOW_SEVEN_BITS: u64 = u64::from_ne_bytes([0x7f; 8]);
    /// Multiplying by this adds up copies of a word that are shifted by 0, 7, 14 and so on up to 49
    /// bits, which brings the top bits of its eight bytes together in the top byte.
    const GATHER_TOP_BITS: u64 = 0x0002_0408_1020_4081;
    // The sum carries into the top bit of a byte if any of its lower bits is set.
    let carried = (word & LOW_SEVEN_BITS) + LOW_SEVEN_BITS;
    let top_bits = (carried | word) & !LOW_SEVEN_BITS;
    (top_bits.wrapping_mul(GATHER_TOP_BITS) >> 56) as u8
}

pub(super) struct Portable;

impl WordOps for Portable {
    #[inline(always)]
    unsafe fn expand(compact: u64, byte_mask: u8) -> u64 {
        // The rounds of the compaction are undone in reverse order.
        let compaction = &COMPACTIONS[usize::from(byte_mask)];
        let mut word = compact;
        for round in [2, 1, 0] {
            // This takes the moving bytes from `shifted`, and leaves the others as they are.
            let shifted = word << (8 << round);
            word ^= (word ^ shifted) & compaction.moving[round];
        }
        word & compaction.present
    }

    #[inline(always)]
    unsafe fn compact(mut word: u64, byte_mask: u8) -> u64 {
        let compaction = &COMPACTIONS[usize::from(byte_mask)];
        for (round, moving) in compaction.moving.into_iter().enumerate() {
            word = (word & !moving) | (word & moving) >> (8 << round);
        }
        word
    }

    #[inline(always)]
    unsafe fn expand_and_permute(compact: u64, byte_mask: u8, bit_move: &BitMove) -> u64 {
        // SAFETY: The portable kernel needs no special instructions.
        let word = unsafe { Self::expand(compact, byte_mask) };
        let mut moved = 0;
        for (images, byte) in bit_move.byte_images().iter().zip(word.to_le_bytes()) {
            moved |= images[usize::from(byte)];
        }
        moved
    }

    #[inline(always)]
    unsafe fn byte_mask(word: u64) -> u8 {
        byte_mask_of(word)
    }

    #[inline(always)]
    unsafe fn byte_masks(line: &[u64; 8]) -> u64 {
        u64::from_le_bytes(line.map(byte_mask_of))
    }

    #[inline(always)]
    unsafe fn count(mask: u8) -> usize {
        BIT_COUNTS[usize::from(mask)].into()
    }

    /// Stable Rust has no portable way to prefetch, so this does nothing.
    #[inline(always)]
    unsafe fn prefetch(_pointer: *const u8) {}
}
