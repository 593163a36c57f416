//! Picks states out of a stored segment by their numbers.
//!
//! The states of an entry are numbered in the order of their addresses. If the segment also stands
//! for its mirror image, each state is followed by its own image. The nth state is found by counting
//! set bits: first of whole blocks, then of the words of one block, and then within one word.

use super::address::{Address, Segment};
use super::addressing::Addressing;
use super::bit_sets::ones;
use super::engine::BlockEngine;
use super::kernel::{BITS, Block, Processor, SparseSegment};
use crate::error::Malformed;
use crate::store::Entry;
use crate::sweep::{TOO_FEW_STATES, Visitor};

impl<A: Addressing> BlockEngine<A> {
    /// The number of states that each bit of an entry stands for.
    pub(super) fn states_per_bit(&self, entry: &Entry) -> u64 {
        match self.addressing().segment(entry.key) {
            Some(segment) if self.addressing().has_image(segment) => 2,
            _ => 1,
        }
    }

    /// Does the work of [`Engine::select`](crate::sweep::Engine::select).
    pub(super) fn select_states(
        &self,
        entry: &Entry,
        bytes: &[u8],
        numbers: &[u64],
        visit: Visitor,
    ) -> Result<(), Malformed> {
        let states_per_bit = self.states_per_bit(entry);
        self.with_decoded(entry, bytes, |segment, decoded| {
            let mut finder = BitFinder::new(self.cpu, segment, decoded);
            for &number in numbers {
                let address = finder.find(number / states_per_bit)?;
                let mirrored = number % states_per_bit == 1;
                if visit(self.addressing().position(address, mirrored)?).is_break() {
                    break;
                }
            }
            Ok(())
        })?
    }
}

/// Finds the set bits of a segment by their numbers, which must not descend.
struct BitFinder<'a> {
    cpu: Processor,
    segment: Segment,
    decoded: &'a SparseSegment,
    bits_before_blocks: Vec<u64>,
    /// Where the last search ended.
    cursor: Option<Cursor>,
}

/// A word of an unpacked block.
struct Cursor {
    /// The block's position among those that are not empty.
    index: usize,
    block: usize,
    bitmap: Block,
    word: usize,
    /// The set bits of the whole segment that come before the word.
    bits_before: u64,
}

impl<'a> BitFinder<'a> {
    fn new(cpu: Processor, segment: Segment, decoded: &'a SparseSegment) -> Self {
        Self {
            cpu,
            segment,
            decoded,
            bits_before_blocks: decoded.states_before_blocks(cpu),
            cursor: None,
        }
    }

    fn find(&mut self, number: u64) -> Result<Address, Malformed> {
        let segment = self.segment;
        let cursor = self.cursor_in_block_of(number)?;
        loop {
            let bits = *cursor.bitmap.0.get(cursor.word).ok_or(TOO_FEW_STATES)?;
            let bits_through = cursor.bits_before + u64::from(bits.count_ones());
            if number < bits_through {
                let bit = ones(bits).nth((number - cursor.bits_before) as usize);
                // The top four bits of a word stand for no board. Only damage can have set them.
                let bit = bit.filter(|&bit| bit < BITS);
                return Ok(Address {
                    segment,
                    block: cursor.block,
                    word: cursor.word,
                    bit: bit.ok_or(Malformed("it has a bit that stands for no state"))?,
                });
            }
            cursor.bits_before = bits_through;
            cursor.word += 1;
        }
    }

    /// Returns the cursor, after moving it to the block that has the bit `number` if it is not there.
    fn cursor_in_block_of(&mut self, number: u64) -> Result<&mut Cursor, Malformed> {
        let before = &self.bits_before_blocks;
        let blocks_begun = before.partition_point(|&bits| bits <= number);
        let index = blocks_begun.checked_sub(1).ok_or(TOO_FEW_STATES)?;
        self.cursor.take_if(|cursor| cursor.index != index);
        Ok(self.cursor.get_or_insert_with(|| {
            let (block, bitmap) = self.decoded.unpack_block(self.cpu, index);
            Cursor {
                index,
                block,
                bitmap,
                word: 0,
                bits_before: before[index],
            }
        }))
    }
}
