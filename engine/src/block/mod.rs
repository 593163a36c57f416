//! The block engine, which stores a layer as a bitmap and moves 60 states with each machine word.
//!
//! A perfect hash gives every board an address: a segment, a block of that segment, a word of that
//! block and a bit of that word. The hash is chosen so that a move takes all boards of one segment
//! to one segment, all boards of one block to one block, and all boards of one word to one word.
//! A segment of the next layer is therefore built from a few segments of the layers before it,
//! without ever looking at a single board.
//!
//! The modules are best read in this order:
//!
//! 1. [`rules`] describes a puzzle as permutations of its cells.
//! 2. [`perfect_hash`] finds a board's [`address`], and works through an example. [`layout`] makes
//!    the choices that the hash leaves open, and [`bit_sets`] has its arithmetic.
//! 3. [`levels`] tabulates what a move does to blocks, words and bits, and [`block_targets`]
//!    keeps a worker's own tables for blocks.
//! 4. [`kernel`] applies those tables to whole segments.
//! 5. [`codec`] compresses a segment for the disk.
//! 6. [`plan`] cuts a sweep into tasks, [`job`] carries out one task, and [`engine`] offers both to
//!    the rest of the crate. A job lists its work in a [`work_list`], holds its inputs as
//!    [`decoded`] entries, and keeps to the shares of [`memory`].
//! 7. [`select`] picks single states out of a stored segment.
//! 8. [`addressing`] is all that steps 6 and 7 know of addresses. [`boards`] provides it with the
//!    perfect hash, and [`pattern`] provides it for pattern spaces.

mod address;
mod addressing;
mod bit_sets;
mod block_targets;
mod boards;
mod codec;
mod decoded;
#[cfg(test)]
mod dense_tests;
mod engine;
mod item_layout;
mod job;
mod kernel;
mod layout;
mod levels;
mod memory;
mod pattern;
mod perfect_hash;
mod plan;
mod rules;
mod scratch;
mod select;
mod split_pair;
#[cfg(test)]
mod tests;
mod work_list;
mod workbench;

pub(crate) use address::{Address, Segment, SegmentGroup};
pub(crate) use bit_sets::ones;
pub(crate) use boards::StateKind;
pub(crate) use engine::BlockEngine;
pub use kernel::Kernel;
pub(crate) use kernel::{BITS, Block, Processor, WORDS};
pub(crate) use layout::{Layout, LayoutOptions};
pub(crate) use pattern::{OrderRun, PatternHash, PatternLayout};
pub(crate) use perfect_hash::PerfectHash;
pub(crate) use rules::{MAX_CELLS, Rules};
pub(crate) use workbench::SegmentBench;
