//! A segment as four streams: its blocks' heads, which words of a line are not zero, which bytes of a word, and those
//! bytes.

use super::{Block, Isa, LINES, Pass, Processor, WORDS};
use crate::error::Malformed;

/// A head is a block's mask of lines and, above it, the number of empty blocks before it.
const HEAD_BYTES: usize = 7;
/// Vector loads and stores may run this far past the end of a stream.
const SLACK: usize = 128;
/// The most bytes that one block adds to each stream.
const MOST_PER_BLOCK: [usize; 4] = [HEAD_BYTES, LINES, WORDS, 8 * WORDS];

/// A block that is not empty, and where its part of each stream starts.
#[derive(Clone, Copy)]
pub(super) struct Head {
    pub number: u32,
    starts: [u32; 3],
    lines: u64,
}

/// A segment ready to be read. Invariant: from each head's starts, `data` holds all that its masks call for, and
/// [`SLACK`] more.
#[derive(Default)]
pub(crate) struct Sparse {
    heads: Vec<Head>,
    data: Vec<u8>,
}

/// Cursors into the streams of one block of a [`Sparse`], which must outlive them.
#[derive(Clone, Copy)]
pub(super) struct Reader {
    pub lines: u64,
    pub word_masks: *const u8,
    pub byte_masks: *const u8,
    pub bytes: *const u8,
}

impl Sparse {
    /// Replaces the content by streams of the given `sizes`, each written by `fill`, and checks that they agree.
    pub fn load(
        &mut self,
        cpu: Processor,
        blocks: usize,
        sizes: [usize; 4],
        mut fill: impl FnMut(usize, &mut [u8]) -> Result<(), Malformed>,
    ) -> Result<(), Malformed> {
        self.heads.clear();
        if sizes
            .iter()
            .zip(MOST_PER_BLOCK)
            .any(|(&size, most)| size > blocks * most)
        {
            return Err(Malformed("a stream is longer than a full segment's"));
        }
        let mut ends = [0; 4];
        let room = sizes.iter().sum::<usize>() + SLACK;
        if self.data.len() < room {
            // The old content is dead, so it is not carried over; a little extra spares the next growth.
            self.data = vec![0; room + room / 4];
        }
        for (at, size) in sizes.into_iter().enumerate() {
            let start = if at == 0 { 0 } else { ends[at - 1] };
            ends[at] = start + size;
            fill(at, &mut self.data[start..ends[at]])?;
        }
        let indexed = cpu.run(Index {
            sparse: self,
            blocks,
            ends,
        });
        indexed
            .ok_or(Malformed("its masks do not agree with its streams"))
            .inspect_err(|_| self.heads.clear())
    }

    /// The memory that it holds.
    pub fn footprint(&self) -> usize {
        self.data.len() + self.heads.capacity() * size_of::<Head>()
    }

    /// Calls `visit` with the number and the bitmap of each block that is not empty.
    pub fn for_each_block(&self, cpu: Processor, visit: &mut dyn FnMut(usize, &Block)) {
        cpu.run(Unpack {
            sparse: self,
            visit,
        });
    }

    #[inline(always)]
    pub(super) fn heads(&self) -> &[Head] {
        &self.heads
    }

    /// Cursors for the `at`th of [`Sparse::heads`].
    #[inline(always)]
    pub(super) fn reader(&self, at: usize) -> Reader {
        let Head { lines, starts, .. } = self.heads[at];
        let start = |stream: usize| self.data.as_ptr().wrapping_add(starts[stream] as usize);
        Reader {
            lines,
            word_masks: start(0),
            byte_masks: start(1),
            bytes: start(2),
        }
    }
}

/// Finds where each block starts, and so establishes the invariant of [`Sparse`].
struct Index<'a> {
    sparse: &'a mut Sparse,
    blocks: usize,
    /// Where each stream ends in `data`, which is at least [`SLACK`] longer than the last.
    ends: [usize; 4],
}

impl Pass for Index<'_> {
    type Output = Option<()>;

    #[inline(always)]
    unsafe fn run<I: Isa>(self) -> Option<()> {
        let (Sparse { heads, data }, ends) = (self.sparse, self.ends);
        let (mut at, mut next_number) = ([ends[0], ends[1], ends[2]], 0);
        for offset in (0..ends[0]).step_by(HEAD_BYTES) {
            let head =
                u64::from_le_bytes(*data[offset..].first_chunk()?) & ((1 << (8 * HEAD_BYTES)) - 1);
            let (lines, number) = (
                head & ((1 << LINES) - 1),
                next_number + (head >> LINES) as usize,
            );
            heads.push(Head {
                number: number as u32,
                starts: [at[0] as u32, at[1] as u32, at[2] as u32],
                lines,
            });
            next_number = number + 1;
            let mut len = lines.count_ones() as usize;
            for stream in 0..2 {
                let masks = data[..ends[stream + 1]].get(at[stream]..at[stream] + len)?;
                at[stream] += len;
                // SAFETY: the masks lie before the end of the last stream, and the slack follows that.
                len = unsafe {
                    I::count_ones(data.as_ptr().add(at[stream] - masks.len()), masks.len())
                };
            }
            at[2] += len;
        }
        (ends[0] % HEAD_BYTES == 0 && next_number <= self.blocks && at == ends[1..]).then_some(())
    }
}

struct Unpack<'a> {
    sparse: &'a Sparse,
    visit: &'a mut dyn FnMut(usize, &Block),
}

impl Pass for Unpack<'_> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<I: Isa>(self) {
        for (at, head) in self.sparse.heads.iter().enumerate() {
            let mut block = Block::EMPTY;
            // SAFETY: the reader comes from a live `Sparse`.
            unsafe { I::blend::<false>(self.sparse.reader(at), &mut block) };
            (self.visit)(head.number as usize, &block);
        }
    }
}

/// A segment being written, block after block.
pub(crate) struct Streams {
    data: [Vec<u8>; 4],
    lens: [usize; 4],
    blocks: usize,
    next_number: usize,
    states: u64,
}

/// Cursors to the ends of the last three streams.
pub(super) struct Writer {
    pub word_masks: *mut u8,
    pub byte_masks: *mut u8,
    pub bytes: *mut u8,
}

impl Streams {
    /// Room for a full segment of `blocks` blocks.
    pub fn new(blocks: usize) -> Self {
        assert!(blocks <= 1 << (8 * HEAD_BYTES - LINES));
        let data = MOST_PER_BLOCK.map(|most| vec![0; blocks * most + SLACK]);
        Self {
            data,
            lens: [0; 4],
            blocks,
            next_number: 0,
            states: 0,
        }
    }

    pub fn clear(&mut self) {
        (self.lens, self.next_number, self.states) = ([0; 4], 0, 0);
    }

    pub fn parts(&self) -> [&[u8]; 4] {
        std::array::from_fn(|at| &self.data[at][..self.lens[at]])
    }

    pub fn states(&self) -> u64 {
        self.states
    }

    /// Appends a block, above all earlier ones.
    pub fn push(&mut self, cpu: Processor, number: usize, block: &Block) {
        cpu.run(Push {
            streams: self,
            number,
            block: block.clone(),
        });
    }

    /// Appends the given lines of a block, and empties them.
    ///
    /// # Safety
    /// As for [`Isa`].
    #[inline(always)]
    pub(super) unsafe fn drain<I: Isa>(&mut self, number: usize, block: &mut Block, lines: u64) {
        assert!(
            (self.next_number..self.blocks).contains(&number),
            "blocks out of order"
        );
        let [heads, word_masks, byte_masks, bytes] = &mut self.data;
        let starts = [
            word_masks.as_mut_ptr(),
            byte_masks.as_mut_ptr(),
            bytes.as_mut_ptr(),
        ];
        // SAFETY: at most `number` blocks are written, so each stream has room for one more, and the slack.
        let (lines, states) = unsafe {
            let end = |stream: usize| starts[stream].add(self.lens[stream + 1]);
            let mut out = Writer {
                word_masks: end(0),
                byte_masks: end(1),
                bytes: end(2),
            };
            let drained = I::drain(block, lines, &mut out);
            self.lens[1] = out.word_masks.offset_from_unsigned(starts[0]);
            self.lens[2] = out.byte_masks.offset_from_unsigned(starts[1]);
            self.lens[3] = out.bytes.offset_from_unsigned(starts[2]);
            drained
        };
        let head = ((number - self.next_number) as u64) << LINES | lines;
        heads[self.lens[0]..][..8].copy_from_slice(&head.to_le_bytes());
        if lines != 0 {
            (self.lens[0], self.next_number) = (self.lens[0] + HEAD_BYTES, number + 1);
        }
        self.states += states;
    }
}

struct Push<'a> {
    streams: &'a mut Streams,
    number: usize,
    block: Block,
}

impl Pass for Push<'_> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<I: Isa>(mut self) {
        // SAFETY: the mask names exactly the lines of a block.
        unsafe {
            self.streams
                .drain::<I>(self.number, &mut self.block, (1 << LINES) - 1)
        };
    }
}
