//! Finding the blocks of a decoded segment by their numbers, in any order.

use super::SparseSegment;
use super::sparse::Head;

/// An index of a segment's heads.
pub(crate) struct BlockFinder<'a> {
    heads: &'a [Head],
    /// The numbers of the blocks are cut into buckets of 2 to this power.
    bucket_bits: u32,
    /// For each bucket, the number of heads before it.
    heads_before: Vec<u16>,
}

impl<'a> BlockFinder<'a> {
    /// Indexes a segment of `blocks` blocks, of which about one in `spacing` is not empty.
    #[inline(always)]
    pub fn new(segment: &'a SparseSegment, blocks: usize, spacing: usize) -> Self {
        let heads = segment.heads();
        let bucket_bits = spacing.ilog2();
        let mut heads_before = vec![0u16; (blocks >> bucket_bits) + 1];
        for head in heads {
            if let Some(next) = heads_before.get_mut((head.number >> bucket_bits) as usize + 1) {
                *next += 1;
            }
        }
        let mut sum = 0u16;
        for count in &mut heads_before {
            sum = sum.wrapping_add(*count);
            *count = sum;
        }
        Self {
            heads,
            bucket_bits,
            heads_before,
        }
    }

    /// The number of the block that the head with the given index is for. Past the last head, it is
    /// above the number of any block.
    #[inline(always)]
    pub fn number(&self, head: usize) -> usize {
        self.heads
            .get(head)
            .map_or(usize::MAX, |head| head.number as usize)
    }

    /// The index of the first head whose block has the number `block` or a higher one. It clears
    /// `intact` if a flipped bit of the index would have made it miss that head.
    #[inline(always)]
    pub fn first_from(&self, block: usize, intact: &mut bool) -> usize {
        let before = self.heads_before.get(block >> self.bucket_bits);
        let start = before.map_or(0, |&heads| usize::from(heads));
        *intact &= (start == 0) | (self.number(start.wrapping_sub(1)) < block);
        self.skip_to(start, block)
    }

    /// The same as [`BlockFinder::first_from`], given a `head` that is not after the wanted one.
    #[inline(always)]
    pub fn skip_to(&self, mut head: usize, block: usize) -> usize {
        while self.number(head) < block {
            head += 1;
        }
        head
    }

    /// Spoils the index, for a test of the guards. It spoils every item, since a flip in one that is
    /// not read does no harm and is not noticed.
    pub fn flip(&mut self) {
        for heads in &mut self.heads_before {
            *heads ^= 1 << 15;
        }
    }
}
