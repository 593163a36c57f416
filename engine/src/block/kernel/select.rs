//! Finds the block that holds a segment's nth state, without unpacking the blocks before it.

use super::{Block, BlockOps, Pass, Processor, Reader, SparseSegment};

impl SparseSegment {
    /// For each block that is not empty, the number of states in the blocks before it.
    pub fn states_before_blocks(&self, cpu: Processor) -> Vec<u64> {
        cpu.run(CountStates { segment: self })
    }

    /// The number and the bitmap of a block. `index` counts only the blocks that are not empty.
    pub fn unpack_block(&self, cpu: Processor, index: usize) -> (usize, Block) {
        let bitmap = cpu.run(UnpackBlock {
            segment: self,
            index,
        });
        (self.heads()[index].number as usize, bitmap)
    }

    #[inline(always)]
    fn block_reader(&self, index: usize) -> Reader<'_> {
        self.reader(index).expect("the index is that of a head")
    }
}

/// The pass behind [`SparseSegment::states_before_blocks`]. The last of a segment's streams has
/// every byte of the bitmap that is not zero, so its set bits are the states.
struct CountStates<'a> {
    segment: &'a SparseSegment,
}

impl Pass for CountStates<'_> {
    type Output = Vec<u64>;

    #[inline(always)]
    unsafe fn run<Ops: BlockOps>(self) -> Vec<u64> {
        let mut states_before = vec![0; self.segment.heads().len()];
        for index in 1..states_before.len() {
            let start = self.segment.block_reader(index - 1).bytes;
            let len = self.segment.block_reader(index).bytes.addr() - start.addr();
            // SAFETY: The caller guarantees the instructions. These are the bytes of one block, and
            // the segment's invariant says that they and the slack after them can be read.
            let states = unsafe { Ops::count_ones(start, len) };
            states_before[index] = states_before[index - 1] + states as u64;
        }
        states_before
    }
}

/// The pass behind [`SparseSegment::unpack_block`].
struct UnpackBlock<'a> {
    segment: &'a SparseSegment,
    index: usize,
}

impl Pass for UnpackBlock<'_> {
    type Output = Block;

    #[inline(always)]
    unsafe fn run<Ops: BlockOps>(self) -> Block {
        let mut block = Block::EMPTY;
        // SAFETY: The caller guarantees the instructions, and `toggle` requires nothing else.
        unsafe { Ops::toggle(self.segment.block_reader(self.index), &mut block) };
        block
    }
}
