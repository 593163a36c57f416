//! The inner loops, which move 60 states with each word. They know nothing of tiles or files.
//!
//! A segment is never laid out as a whole bitmap, because most of that would be zero. It stays in
//! the sparse form that [`streams`] describes. Only one [`Block`] of the new segment exists as a
//! bitmap at a time, and that is small enough to stay in the first-level cache:
//!
//! ```text
//! for each block of each source:
//!     look up its target block and its word move
//! sort those blocks by target
//! for each target block:
//!     previous = that block of the previous layer, and current = that of the current layer
//!     bitmap = 0
//!     for each source block that goes to it:
//!         for each word w of the source block that is not zero:
//!             (new w, bit move) = word move[w]
//!             moved = the bits of source[w], permuted by the bit move
//!             count the bits of moved & previous[new w], and of moved & current[new w]
//!             bitmap[new w] |= moved & !previous[new w] & !current[new w]
//!     append the bytes of the bitmap that are not zero to the new segment
//! ```
//!
//! Take the worked board of [`perfect_hash`](super::perfect_hash), which is bit 18 of word 129 of
//! block 1. For the slide of tile 9, the tables send block 1 to block 1 with some word move. That
//! word move sends word 129 to word 130 with some bit move, and that bit move sends bit 18 to bit
//! 15. The same few instructions move the other 59 boards of the word too. For the slide of tile 8
//! the word move changes nothing, and the words are added where they are.
//!
//! [`transfers`] sorts the blocks, [`accumulator`] has the bitmaps, and [`merge`] holds the loop
//! over the target blocks. Like every [`Pass`], it is written once over the trait [`BlockOps`], and
//! compiled for each instruction set. AVX-512 implements that trait directly. AVX2, NEON and the
//! portable kernel share the implementation in [`wordwise`].
//!
//! [`tiers`] compresses a finished stream, with an [`alphabet`] that puts its commonest bytes first.
//! [`nibbles`] reads the form that version 0.1.0 used in its place.
//!
//! # Soundness
//!
//! The loops read and write through raw pointers without checking bounds. Three things make that
//! sound, even if a segment comes from a damaged file:
//!
//! - A [`SparseSegment`] checks its masks against the lengths of its streams when it is loaded.
//! - A [`SegmentBuilder`] makes room for a full block before it takes one.
//! - A [`Processor`] exists only for instructions that this processor has.
#![allow(
    unsafe_code,
    reason = "vector instructions and unchecked cursors, behind safe functions"
)]

mod accumulator;
mod alphabet;
#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx2_lines;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod builder;
#[cfg(all(test, target_arch = "x86_64"))]
mod emulation;
mod finder;
mod mask_tables;
mod merge;
mod moves;
#[cfg(target_arch = "aarch64")]
mod neon;
mod nibbles;
mod portable;
mod processor;
mod select;
mod sparse;
mod streams;
mod tiers;
mod transfers;
mod valgrind;
mod wordwise;

pub(super) use builder::{BlockCount, MAX_BLOCKS, SegmentBuilder};
pub(super) use finder::BlockFinder;
pub(super) use merge::{MergeInputs, Merger};
pub(super) use moves::{BitMove, WordMove, WordTarget};
pub(super) use nibbles::join_halves;
pub use processor::Kernel;
pub(crate) use processor::Processor;
pub(super) use sparse::SparseSegment;
pub(super) use streams::Streams;
pub(super) use tiers::TierCoder;
pub(super) use transfers::{Listing, Routes, Transfers};

use crate::guard::fingerprint;
use accumulator::{Accumulator, FULL_BLOCK_WORDS, Sums};
use builder::Writer;
use sparse::Reader;
// The AVX-512 kernel takes its instructions from here, so that a test can replace them.
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64 as intrinsics;

/// The number of states in a word. Its top four bits are unused.
pub(crate) const BITS: usize = 60;
/// The number of words in a block.
pub(crate) const WORDS: usize = 336;
/// The number of lines in a block. A line is eight words, which is a cache line.
const LINES: usize = WORDS / 8;
/// The mask of lines that names every line of a block.
const ALL_LINES: u64 = (1 << LINES) - 1;

/// A bitmap with one bit for each state of a block.
#[derive(Clone)]
#[repr(C, align(64))]
pub(crate) struct Block(pub [u64; WORDS]);

impl Block {
    pub const EMPTY: Self = Self([0; WORDS]);
}

/// The fingerprint of the constant tables of all kernels. They are part of the program, but lie in
/// the same memory as everything else.
pub(super) fn fingerprint_constants() -> u64 {
    fingerprint(&(
        mask_tables::BIT_POSITIONS.as_flattened(),
        &alphabet::USUAL_ORDER,
        &portable::COMPACTIONS,
        &portable::BIT_COUNTS,
        &mask_tables::SHUFFLES,
        #[cfg(target_arch = "x86_64")]
        &avx512::BITS_TO_BYTES,
    ))
}

/// A loop that is compiled once for each instruction set, and started by [`Processor::run`].
///
/// `run` and all that it calls in its loops must be `#[inline(always)]`. Only code that is inlined
/// into an instruction set's entry function is compiled with those instructions.
trait Pass {
    type Output;

    /// # Safety
    /// The processor must have the instructions that `Ops` uses.
    unsafe fn run<Ops: BlockOps>(self) -> Self::Output;
}

/// What [`BlockOps::drain`] found in a block.
struct Drained {
    /// The mask of the lines that were not empty.
    lines: u64,
    states: u64,
    /// The XOR of the words.
    parity: u64,
}

/// The operations on one block, which each instruction set provides.
///
/// # Safety
/// Every function requires that the processor has the instructions of the implementing type.
trait BlockOps {
    /// Counts the set bits in the `len` bytes that start at `bytes`.
    ///
    /// # Safety
    /// Those bytes and the 64 after them must be readable.
    unsafe fn count_ones(bytes: *const u8, len: usize) -> usize;

    /// Flips the bits of `block` that are states of `from`, and returns the XOR of its words.
    unsafe fn toggle(from: Reader<'_>, block: &mut Block) -> u64;

    /// Does what [`Accumulator::land`] does with each word of `from`, without moving it.
    unsafe fn add<const LEVEL: bool>(from: Reader<'_>, to: &mut Accumulator, sums: &mut Sums);

    /// Like [`BlockOps::add`], but first moves the states by `word_move`. Returns a mask of lines
    /// that has all those that it wrote to. `upcoming` is the block that will be read next, which
    /// a kernel may prefetch in the meantime.
    ///
    /// # Safety
    /// `bit_moves` must hold every bit move that `word_move` names.
    unsafe fn add_moved<const LEVEL: bool>(
        from: Reader<'_>,
        upcoming: Reader<'_>,
        word_move: &WordMove,
        bit_moves: &[BitMove],
        to: &mut Accumulator,
        sums: &mut Sums,
    ) -> u64;

    /// Appends the given lines of `block` to `out`, and sets them to zero.
    ///
    /// # Safety
    /// `lines` must have no bit outside [`ALL_LINES`]. Each cursor of `out` must have room for its
    /// part of a full block, and for [`SLACK`](streams::SLACK) more bytes.
    unsafe fn drain(block: &mut Block, lines: u64, out: &mut Writer) -> Drained;

    /// Copies the bytes of `line` that are not zero to the start of `to`, and returns their mask.
    /// The rest of `to` may then hold anything.
    unsafe fn compact_line(line: &[u8; 64], to: &mut [u8; 64]) -> u64;

    /// The inverse of [`BlockOps::compact_line`]. It spreads the first bytes of `from` over those of
    /// `line` that `mask` names, and sets the others to zero.
    unsafe fn expand_line(from: &[u8; 64], mask: u64, line: &mut [u8; 64]);

    /// Sets `to[i]` to `table[from[i]]`, up to the end of the shorter slice.
    unsafe fn translate(table: &[u8; 256], from: &[u8], to: &mut [u8]);

    /// Hints that the bytes at `pointer` will soon be read. The pointer need not be valid.
    unsafe fn prefetch(pointer: *const u8);
}
