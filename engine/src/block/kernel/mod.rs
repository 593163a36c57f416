//! The inner loops, which move 60 states with each word. They know nothing of tiles or files.
//!
//! A segment is never laid out as a whole bitmap. It stays [`Sparse`], and each block of a new segment is gathered
//! from its sources into one [`Block`], which stays in the first-level cache, and packed again at once.
//!
//! The passes are written once, over [`Isa`]. They read and write through raw pointers, which is sound because a
//! `Sparse` checks its masks against its lengths when it is loaded, and [`Streams`] has room for a full segment.
#![allow(
    unsafe_code,
    reason = "vector instructions and unchecked cursors, behind safe functions"
)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod merge;
mod moves;
mod nibbles;
mod portable;
mod sparse;
mod wordwise;

pub(crate) use merge::{Merger, Source};
pub(crate) use moves::{BitMove, WordMove};
pub(crate) use nibbles::Alphabet;
pub(crate) use sparse::{Sparse, Streams};

use crate::error::{Error, Result};
use sparse::{Reader, Writer};
use std::fmt;

/// The states of a word.
pub(crate) const BITS: usize = 60;
/// The words of a block.
pub(crate) const WORDS: usize = 336;
/// The lines of a block, of eight words each.
const LINES: usize = WORDS / 8;

/// One bit for each state of a block.
#[derive(Clone)]
#[repr(C, align(64))]
pub(crate) struct Block(pub [u64; WORDS]);

impl Block {
    pub const EMPTY: Self = Self([0; WORDS]);
}

/// Which instructions the block engine uses. All give the same bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kernel {
    /// The fastest that the processor has.
    #[default]
    Auto,
    /// AVX-512 with VBMI2 and BITALG: Ice Lake, Zen 4 and later.
    Avx512,
    /// AVX2: Haswell, Zen and later.
    Avx2,
    /// Plain integers, for any processor.
    Portable,
}

impl Kernel {
    /// The kernels that this processor can run, fastest first.
    pub fn available() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        let vector = [
            (Self::Avx512, avx512::is_available()),
            (Self::Avx2, avx2::is_available()),
        ];
        #[cfg(not(target_arch = "x86_64"))]
        let vector = [];
        vector
            .into_iter()
            .chain([(Self::Portable, true)])
            .filter_map(|(kernel, has)| has.then_some(kernel))
            .collect()
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Auto => "auto",
            Self::Avx512 => "avx512",
            Self::Avx2 => "avx2",
            Self::Portable => "portable",
        })
    }
}

/// A kernel that this processor is known to have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Processor(Kernel);

impl Processor {
    pub fn new(kernel: Kernel) -> Result<Self> {
        let found = Kernel::available()
            .into_iter()
            .find(|&available| kernel == Kernel::Auto || kernel == available);
        let lacking = || {
            format!(
                "this processor cannot run the {kernel} kernel; leave the choice of kernel on auto"
            )
        };
        found.map(Self).ok_or_else(|| Error::Unsupported(lacking()))
    }

    pub fn kernel(self) -> Kernel {
        self.0
    }

    fn run<P: Pass>(self, pass: P) -> P::Output {
        // SAFETY: `new` saw that the processor has the instructions of this kernel.
        unsafe {
            match self.0 {
                #[cfg(target_arch = "x86_64")]
                Kernel::Avx512 => avx512::run(pass),
                #[cfg(target_arch = "x86_64")]
                Kernel::Avx2 => avx2::run(pass),
                _ => pass.run::<portable::Portable>(),
            }
        }
    }
}

/// A loop to be compiled once for each instruction set. `run` must be `#[inline(always)]` for that to happen.
trait Pass {
    type Output;

    /// # Safety
    /// The processor must have the instructions of `I`.
    unsafe fn run<I: Isa>(self) -> Self::Output;
}

/// The operations on one block.
///
/// # Safety
/// Every function needs a processor with the set's instructions. A mask of lines has no bit from [`LINES`] up.
trait Isa {
    /// The set bits in the `len` bytes from `bytes`, after which 64 more may be read.
    unsafe fn count_ones(bytes: *const u8, len: usize) -> usize;

    /// Adds a block's states to `block`, or with `REMOVE` takes them out.
    unsafe fn blend<const REMOVE: bool>(from: Reader, block: &mut Block);

    /// Adds a block's states to `block`, moved. Returns the lines that it touched. `bit_moves` must hold every bit
    /// move that `word_move` names.
    unsafe fn scatter(
        from: Reader,
        word_move: &WordMove,
        bit_moves: &[BitMove],
        block: &mut Block,
    ) -> u64;

    /// Moves the given lines of `block` to `out`, which must have room for a full block. Returns the lines that were
    /// not empty, and the number of states.
    unsafe fn drain(block: &mut Block, lines: u64, out: &mut Writer) -> (u64, u64);

    /// Looks up each byte of `from` in `table`, as far as `to` has room.
    unsafe fn translate(table: &[u8; 256], from: &[u8], to: &mut [u8]);

    /// Hints that the bytes at `address`, which need not be valid, will soon be read.
    #[inline(always)]
    unsafe fn prefetch(_address: *const u8) {}
}
