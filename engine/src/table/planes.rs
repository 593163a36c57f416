//! Makes the blocks of a table's segment out of the layers' blocks.
//!
//! The layers and the table use the same perfect hash, so merging is a bitwise OR of whole words:
//! the layers at depths 1, 4, 7 and so on go into the first plane, and those at depths 2, 5, 8 and
//! so on into the second. The other layers are not needed.

use super::{BLOCK_BYTES, PLANE_BYTES};
use crate::block::{BITS, Block};

/// The blocks of one segment, while the layers are being merged into them.
pub(super) struct PlaneMaker {
    /// The two planes of each block.
    blocks: Vec<[Block; 2]>,
}

impl PlaneMaker {
    pub fn new(blocks: usize) -> Self {
        Self {
            blocks: vec![[Block::EMPTY; 2]; blocks],
        }
    }

    /// Marks `boards` in one plane of the block with this `number`.
    pub fn add(&mut self, plane: usize, number: usize, boards: &Block) {
        for (marks, word) in self.blocks[number][plane].0.iter_mut().zip(&boards.0) {
            *marks |= word;
        }
    }

    /// Appends the blocks as the file holds them, and leaves them empty for the next segment.
    pub fn finish(&mut self, output: &mut Vec<u8>) {
        for plane in self.blocks.as_flattened_mut() {
            append_plane(plane, output);
            *plane = Block::EMPTY;
        }
    }
}

/// The number of boards that have exactly one mark in these blocks of a table.
pub(super) fn marked_boards(blocks: &[u8]) -> u64 {
    const { assert!(PLANE_BYTES.is_multiple_of(size_of::<u64>())) };
    let mut boards = 0;
    for block in blocks.chunks_exact(BLOCK_BYTES) {
        let (first, second) = block.split_at(PLANE_BYTES);
        let (first_words, _) = first.as_chunks();
        let (second_words, _) = second.as_chunks();
        for (&first_word, &second_word) in first_words.iter().zip(second_words) {
            let one_mark = u64::from_le_bytes(first_word) ^ u64::from_le_bytes(second_word);
            boards += u64::from(one_mark.count_ones());
        }
    }
    boards
}

/// Appends a plane without the unused bits of its words. A word uses 60 of its 64 bits, so each
/// pair of words makes 15 whole bytes.
fn append_plane(plane: &Block, output: &mut Vec<u8>) {
    const PAIR_BYTES: usize = 2 * BITS / 8;
    let mut packed = [0; PLANE_BYTES];
    let (packed_pairs, _) = packed.as_chunks_mut::<PAIR_BYTES>();
    let (word_pairs, _) = plane.0.as_chunks::<2>();
    for (bytes, &[low, high]) in packed_pairs.iter_mut().zip(word_pairs) {
        let pair = u128::from(low) | (u128::from(high) << BITS);
        bytes.copy_from_slice(&pair.to_le_bytes()[..PAIR_BYTES]);
    }
    output.extend_from_slice(&packed);
}
