//! Permutations of a block's words and of a word's bits, in the forms that the kernels read.

use super::{BITS, WORDS};
use std::sync::OnceLock;

/// For each word of a block, where it goes (low half) and the number of its bit move (high half).
#[repr(C, align(64))]
pub(crate) struct WordMove {
    pub(super) steps: [u32; WORDS],
    /// One more than the highest bit move named.
    pub(super) bit_moves: usize,
}

impl WordMove {
    /// From each word's target and bit move.
    pub fn new(steps: [(usize, usize); WORDS]) -> Self {
        assert!(
            steps
                .iter()
                .all(|&(word, bit_move)| word < WORDS && bit_move <= u16::MAX.into())
        );
        let bit_moves = steps.iter().fold(0, |most, step| most.max(step.1 + 1));
        Self {
            steps: steps.map(|(word, bit_move)| (bit_move << 16 | word) as u32),
            bit_moves,
        }
    }
}

/// A permutation of the bits of a word.
#[repr(C, align(64))]
#[cfg_attr(
    not(target_arch = "x86_64"),
    allow(dead_code, reason = "only vector kernels read `byte` and `mask`")
)]
pub(crate) struct BitMove {
    /// For each bit of the result, the bit that it comes from, the byte that holds that bit, and its mask there.
    pub(super) from: [u8; 64],
    pub(super) byte: [u8; 64],
    pub(super) mask: [u8; 64],
    images: OnceLock<Box<[[u64; 256]; 8]>>,
}

impl BitMove {
    /// From where each bit goes. The four bits that hold no state stay.
    pub fn new(to: [u8; BITS]) -> Self {
        let mut from: [u8; 64] = std::array::from_fn(|bit| bit as u8);
        (0..)
            .zip(to)
            .for_each(|(bit, to)| from[usize::from(to)] = bit);
        Self {
            from,
            byte: from.map(|bit| bit / 8),
            mask: from.map(|bit| 1 << (bit % 8)),
            images: OnceLock::new(),
        }
    }

    /// The image of each value of each byte.
    #[inline(always)]
    pub(super) fn images(&self) -> &[[u64; 256]; 8] {
        self.images.get_or_init(|| {
            let mut images = Box::new([[0; 256]; 8]);
            for (to, &from) in self.from.iter().enumerate() {
                let values = images[usize::from(from / 8)].iter_mut().enumerate();
                values.for_each(|(value, image)| *image |= (value as u64 >> (from % 8) & 1) << to);
            }
            images
        })
    }
}
