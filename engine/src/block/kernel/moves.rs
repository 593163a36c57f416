//! Permutations of a block's words and of a word's bits, in the forms that the kernels read.

use super::{BITS, WORDS};
use crate::guard::Checked;
use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

/// Where one word of a block goes, and the id of the bit move to apply to it on the way.
#[derive(Clone, Copy)]
pub(crate) struct WordTarget {
    pub word: usize,
    pub bit_move: usize,
}

/// A permutation of the words of a block, with a bit move for each word.
#[repr(C, align(64))]
pub(crate) struct WordMove {
    /// The [`WordTarget`] of each word: the new word, which is always below [`WORDS`], and the id of
    /// the bit move.
    pub(super) targets: [[u16; 2]; WORDS],
    /// One more than the highest id of a bit move in `targets`.
    pub(super) bit_moves_needed: usize,
}

/// The targets are taken as one list of numbers, which is quicker than pair by pair.
impl Hash for WordMove {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.targets.as_flattened(), self.bit_moves_needed).hash(state);
    }
}

impl WordMove {
    pub fn new(targets: [WordTarget; WORDS]) -> Self {
        let mut bit_moves_needed = 0;
        for target in &targets {
            // The kernels use both numbers as indexes without checking them.
            assert!(target.word < WORDS && target.bit_move <= u16::MAX.into());
            bit_moves_needed = bit_moves_needed.max(target.bit_move + 1);
        }
        Self {
            targets: targets.map(|target| [target.word as u16, target.bit_move as u16]),
            bit_moves_needed,
        }
    }

    /// Flips a bit that keeps the target within its block, for a test of the guards.
    pub fn flip(&mut self, random: u64) {
        self.targets[(random >> 8) as usize % WORDS][0] ^= 1 << (random % 4);
    }
}

/// For each of a word's eight bytes and each value of that byte, the word that its bits become.
type ByteImages = [[u64; 256]; 8];

/// A permutation of the bits of a word, in a form for each kernel. The three arrays have an item
/// for each bit of the result, and are aligned so that they can be loaded as vectors.
#[repr(C, align(64))]
#[cfg_attr(
    not(any(target_arch = "x86_64", target_arch = "aarch64")),
    allow(dead_code, reason = "only vector kernels read the bytes and masks")
)]
pub(crate) struct BitMove {
    /// The bit that each bit comes from. The AVX-512 kernel reads this.
    pub(super) source_bit: [u8; 64],
    /// The byte that holds that bit. The AVX2 and NEON kernels read this and the next, both of
    /// which are in the order of [`bit_at`].
    pub(super) source_byte: [u8; 64],
    /// The mask of that bit within its byte.
    pub(super) source_mask: [u8; 64],
    /// The portable kernel's tables take 16 KiB, so they are built only if they are used.
    byte_images: OnceLock<Box<Checked<ByteImages>>>,
}

/// The bit of the result that has the given place in a bit move's bytes and masks. NEON collects
/// four neighbouring bits from the same place of four vectors.
fn bit_at(place: usize) -> usize {
    if cfg!(target_arch = "aarch64") {
        place % 16 * 4 + place / 16
    } else {
        place
    }
}

/// The byte images are left out, since they come later and have a fingerprint of their own.
impl Hash for BitMove {
    fn hash<H: Hasher>(&self, state: &mut H) {
        [self.source_bit, self.source_byte, self.source_mask].hash(state);
    }
}

impl BitMove {
    /// Makes the move that takes each bit `b` to `targets[b]`. The four unused bits stay in place.
    pub fn new(targets: [u8; BITS]) -> Self {
        let mut source_bit: [u8; 64] = std::array::from_fn(|bit| bit as u8);
        for (bit, target) in (0..).zip(targets) {
            source_bit[usize::from(target)] = bit;
        }
        let reordered: [u8; 64] = std::array::from_fn(|place| source_bit[bit_at(place)]);
        Self {
            source_bit,
            source_byte: reordered.map(|bit| bit / 8),
            source_mask: reordered.map(|bit| 1 << (bit % 8)),
            byte_images: OnceLock::new(),
        }
    }

    #[inline(always)]
    pub(super) fn byte_images(&self) -> &ByteImages {
        self.byte_images.get_or_init(|| self.build_byte_images())
    }

    /// Whether no bit has flipped in the portable kernel's tables, if they have been built.
    pub fn byte_images_are_intact(&self) -> bool {
        self.byte_images
            .get()
            .is_none_or(|images| images.is_intact())
    }

    /// Flips a bit of one of the three arrays, for a test of the guards.
    pub fn flip(&mut self, random: u64) {
        let array = match random % 3 {
            0 => &mut self.source_bit,
            1 => &mut self.source_byte,
            _ => &mut self.source_mask,
        };
        array[(random >> 8) as usize % BITS] ^= 1;
    }

    #[cold]
    fn build_byte_images(&self) -> Box<Checked<ByteImages>> {
        let mut images = [[0; 256]; 8];
        for (target, &source) in self.source_bit.iter().enumerate() {
            let images_of_byte = &mut images[usize::from(source / 8)];
            for (value, image) in images_of_byte.iter_mut().enumerate() {
                let bit = value as u64 >> (source % 8) & 1;
                *image |= bit << target;
            }
        }
        Box::new(Checked::new(images))
    }
}
