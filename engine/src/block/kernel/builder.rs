//! Writing the streams of a new segment, one block after another.

use super::streams::{HEAD_BYTES, MAX_BYTES_PER_BLOCK, SLACK, Streams, read_head};
use super::{ALL_LINES, Block, BlockOps, LINES, Pass, Processor};

/// The most blocks that a segment can have. A head must be able to count the empty blocks before
/// the last block.
pub(crate) const MAX_BLOCKS: usize = 1 << (8 * HEAD_BYTES - LINES);
/// A builder starts with room for at most this many blocks, which is enough for a whole puzzle. A
/// pattern's segments have more, but most of those are always empty.
const FIRST_CAPACITY: usize = 1024;

/// The number of states in a block that is not empty.
#[derive(Clone, Copy)]
pub(crate) struct BlockCount {
    pub block: u16,
    pub states: u16,
}

/// A segment that is being written.
pub(crate) struct SegmentBuilder {
    /// Each buffer has room for its stream of `capacity` full blocks, and [`SLACK`] more bytes.
    buffers: Streams<Vec<u8>>,
    capacity: usize,
    /// There is one of these for each block that has been written.
    block_counts: Vec<BlockCount>,
    /// How much of each buffer is in use.
    lens: Streams<usize>,
    /// The number of blocks in a full segment.
    blocks: usize,
    /// The number of the block after the last one that was written.
    next_number: usize,
    states: u64,
}

/// Cursors to the ends of the three streams that a kernel appends to.
pub(super) struct Writer {
    pub word_masks: *mut u8,
    pub byte_masks: *mut u8,
    pub bytes: *mut u8,
}

impl SegmentBuilder {
    /// Makes an empty segment whose blocks have numbers below `blocks`.
    pub fn new(blocks: usize) -> Self {
        assert!(blocks <= MAX_BLOCKS);
        let capacity = blocks.min(FIRST_CAPACITY);
        Self {
            buffers: MAX_BYTES_PER_BLOCK.map(|per_block| vec![0; capacity * per_block + SLACK]),
            capacity,
            block_counts: Vec::new(),
            lens: Streams::default(),
            blocks,
            next_number: 0,
            states: 0,
        }
    }

    pub fn clear(&mut self) {
        self.lens = Streams::default();
        self.block_counts.clear();
        self.next_number = 0;
        self.states = 0;
    }

    /// The streams that have been written so far.
    pub fn streams(&self) -> Streams<&[u8]> {
        let Self { buffers, lens, .. } = self;
        Streams {
            heads: &buffers.heads[..lens.heads],
            word_masks: &buffers.word_masks[..lens.word_masks],
            byte_masks: &buffers.byte_masks[..lens.byte_masks],
            bytes: &buffers.bytes[..lens.bytes],
        }
    }

    /// The number of states that have been written so far.
    pub fn states(&self) -> u64 {
        self.states
    }

    /// The same number, split by block.
    pub fn block_counts(&self) -> &[BlockCount] {
        &self.block_counts
    }

    /// Makes room for more blocks. The new buffers take memory only as far as they are written to.
    #[cold]
    fn grow(&mut self) {
        self.capacity = (2 * self.capacity).min(self.blocks);
        let mut buffers = MAX_BYTES_PER_BLOCK
            .map(|per_block| vec![0; self.capacity * per_block + SLACK])
            .into_array();
        for (buffer, written) in buffers.iter_mut().zip(self.streams().into_array()) {
            buffer[..written.len()].copy_from_slice(written);
        }
        self.buffers = Streams::from_array(buffers);
    }

    /// Whether the block `number` may be appended.
    #[inline(always)]
    pub(super) fn can_take(&self, number: usize) -> bool {
        (self.next_number..self.blocks).contains(&number)
    }

    /// Whether the streams agree with each other and with the number of states. Each stream has a
    /// byte for each set bit of the one before, so any one flipped bit makes this false.
    pub fn is_consistent(&self, cpu: Processor) -> bool {
        cpu.run(CheckStreams(self))
    }

    /// Flips a bit of a stream or of the number of states, for a test of the guards.
    pub fn flip(&mut self, random: u64) {
        let Self { buffers, lens, .. } = self;
        let stream = match random % 5 {
            0 => &mut buffers.heads[..lens.heads],
            1 => &mut buffers.word_masks[..lens.word_masks],
            2 => &mut buffers.byte_masks[..lens.byte_masks],
            3 => &mut buffers.bytes[..lens.bytes],
            _ => &mut [],
        };
        match stream.len() {
            0 => self.states ^= 1,
            len => stream[(random >> 16) as usize % len] ^= 1 << (random >> 8 & 7),
        }
    }

    /// Appends a block, whose number must be higher than those of all earlier ones.
    pub fn push(&mut self, cpu: Processor, number: usize, block: &Block) {
        cpu.run(PushBlock {
            builder: self,
            number,
            block: block.clone(),
        });
    }

    /// Appends the given lines of `block` as the block `number`, and sets them to zero. Returns the
    /// XOR of their words.
    ///
    /// # Safety
    /// The processor must have the instructions that `Ops` uses, and `lines` must have no bit
    /// outside [`ALL_LINES`].
    #[inline(always)]
    pub(super) unsafe fn drain<Ops: BlockOps>(
        &mut self,
        number: usize,
        block: &mut Block,
        lines: u64,
    ) -> u64 {
        assert!(self.can_take(number), "blocks out of order");
        if self.block_counts.len() == self.capacity {
            self.grow();
        }
        let Self { buffers, lens, .. } = self;
        let word_masks = buffers.word_masks.as_mut_ptr();
        let byte_masks = buffers.byte_masks.as_mut_ptr();
        let bytes = buffers.bytes.as_mut_ptr();
        // SAFETY: By the assertion, fewer than `self.blocks` blocks have been written, and so fewer
        // than `self.capacity`. Each buffer therefore has room for a full block and the slack. The
        // cursors only move forwards within their buffers. The caller guarantees the instructions
        // and the mask of lines.
        let drained = unsafe {
            let mut out = Writer {
                word_masks: word_masks.add(lens.word_masks),
                byte_masks: byte_masks.add(lens.byte_masks),
                bytes: bytes.add(lens.bytes),
            };
            let drained = Ops::drain(block, lines, &mut out);
            lens.word_masks = out.word_masks.offset_from_unsigned(word_masks);
            lens.byte_masks = out.byte_masks.offset_from_unsigned(byte_masks);
            lens.bytes = out.bytes.offset_from_unsigned(bytes);
            drained
        };

        // The head is always stored, as eight bytes, but it is kept only if the block has states.
        let empty_blocks_before = (number - self.next_number) as u64;
        let head = empty_blocks_before << LINES | drained.lines;
        buffers.heads[lens.heads..][..8].copy_from_slice(&head.to_le_bytes());
        if drained.lines != 0 {
            lens.heads += HEAD_BYTES;
            self.next_number = number + 1;
            self.block_counts.push(BlockCount {
                block: number as u16,
                states: drained.states as u16,
            });
        }
        self.states += drained.states;
        drained.parity
    }
}

/// The pass behind [`SegmentBuilder::is_consistent`].
struct CheckStreams<'a>(&'a SegmentBuilder);

impl Pass for CheckStreams<'_> {
    type Output = bool;

    #[inline(always)]
    unsafe fn run<Ops: BlockOps>(self) -> bool {
        let SegmentBuilder { buffers, lens, .. } = self.0;
        let mut lines = 0;
        let mut blocks = 0;
        let mut states = 0;
        let mut agrees = lens.heads == self.0.block_counts.len() * HEAD_BYTES;
        let offsets = (0..lens.heads).step_by(HEAD_BYTES);
        for (offset, count) in offsets.zip(&self.0.block_counts) {
            let Some(head) = read_head(&buffers.heads[offset..]) else {
                return false;
            };
            lines += (head & ALL_LINES).count_ones() as usize;
            blocks += (head >> LINES) as usize + 1;
            agrees &= usize::from(count.block) + 1 == blocks;
            states += u64::from(count.states);
        }
        agrees &= blocks == self.0.next_number && lines == lens.word_masks;
        agrees &= states == self.0.states;
        for (buffer, len, expected) in [
            (&buffers.word_masks, lens.word_masks, lens.byte_masks),
            (&buffers.byte_masks, lens.byte_masks, lens.bytes),
            (&buffers.bytes, lens.bytes, self.0.states as usize),
        ] {
            let with_slack = &buffer[..len + SLACK];
            // SAFETY: The caller guarantees the instructions, and the slack follows the stream.
            agrees &= unsafe { Ops::count_ones(with_slack.as_ptr(), len) } == expected;
        }
        agrees
    }
}

/// The pass behind [`SegmentBuilder::push`].
struct PushBlock<'a> {
    builder: &'a mut SegmentBuilder,
    number: usize,
    block: Block,
}

impl Pass for PushBlock<'_> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<Ops: BlockOps>(mut self) {
        let block = &mut self.block;
        // SAFETY: The caller guarantees the instructions, and the mask is `ALL_LINES` itself.
        unsafe { self.builder.drain::<Ops>(self.number, block, ALL_LINES) };
    }
}
