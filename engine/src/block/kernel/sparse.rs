//! A decoded segment, which is checked once so that the kernels can read it without further checks.

use super::streams::{HEAD_BYTES, MAX_BYTES_PER_BLOCK, SLACK, Streams, read_head};
use super::{ALL_LINES, Block, BlockOps, LINES, Pass, Processor, valgrind};
use crate::error::Malformed;
use crate::guard::{Guards, Site};
use std::marker::PhantomData;
use std::ops::Range;

/// A segment is *crowded* if the lines that it uses have at least this many words on average.
const CROWDED_WORDS_PER_LINE: usize = 3;

/// A block that is not empty, and where its part of each stream starts in the segment's data.
#[derive(Clone, Copy)]
pub(super) struct Head {
    /// The block's number within the segment.
    pub number: u32,
    word_masks_start: u32,
    byte_masks_start: u32,
    bytes_start: u32,
    lines: u64,
}

impl Head {
    /// A number that changes when any one bit of the head does.
    #[inline(always)]
    fn digest(&self) -> u64 {
        let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        pair(self.number, self.word_masks_start)
            ^ pair(self.byte_masks_start, self.bytes_start)
            ^ self.lines
    }
}

/// A segment that is ready to be read.
///
/// The kernels rely on this invariant: from the starts of each head, `data` holds all the masks and
/// bytes that the block's masks call for, and at least [`SLACK`] bytes after them. Also, no head
/// names a line outside [`ALL_LINES`].
#[derive(Default)]
pub(crate) struct SparseSegment {
    heads: Vec<Head>,
    /// The sum of the digests that the heads had when they were listed.
    heads_digest: u64,
    /// The four streams, one after another.
    data: Vec<u8>,
    /// Where the streams are in `data`.
    ranges: Streams<Range<usize>>,
    is_crowded: bool,
}

/// Cursors to the start of one block's part of each stream.
///
/// Only [`SparseSegment::reader`] makes one, so that type's invariant holds for it. It borrows the
/// segment, which therefore cannot be dropped or loaded again while the reader exists.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    /// The mask of the block's lines that are not empty.
    pub lines: u64,
    pub word_masks: *const u8,
    pub byte_masks: *const u8,
    pub bytes: *const u8,
    /// Whether the segment is [crowded](CROWDED_WORDS_PER_LINE), so that it pays to take whole lines.
    pub is_crowded: bool,
    segment: PhantomData<&'a SparseSegment>,
}

impl SparseSegment {
    /// Replaces the content by streams of the lengths `lens`, which `fill` writes. It then checks
    /// that they form a segment of at most `blocks` blocks. After an error the segment is empty.
    pub fn load(
        &mut self,
        cpu: Processor,
        blocks: usize,
        lens: Streams<usize>,
        fill: impl FnOnce(Streams<&mut [u8]>) -> Result<(), Malformed>,
    ) -> Result<(), Malformed> {
        self.heads.clear();
        self.ranges = Streams::default();
        let limits = MAX_BYTES_PER_BLOCK.into_array();
        for (len, per_block) in lens.into_array().into_iter().zip(limits) {
            if len > blocks * per_block {
                return Err(Malformed("a stream is longer than a full segment's"));
            }
        }

        let ranges = self.make_room(lens);
        let buffers = self.data.get_disjoint_mut(ranges.clone().into_array());
        let buffers = buffers.expect("the streams lie one after another within the data");
        fill(Streams::from_array(buffers))?;
        self.ranges = ranges.clone();
        self.is_crowded = lens.byte_masks >= CROWDED_WORDS_PER_LINE * lens.word_masks;

        let is_consistent = cpu.run(FindBlocks {
            segment: self,
            blocks,
            ranges,
        });
        if !is_consistent {
            self.heads.clear();
            return Err(Malformed("its masks do not agree with its streams"));
        }
        Ok(())
    }

    /// The segment that has `block` as its only block.
    #[cfg(test)]
    pub(super) fn of_block(cpu: Processor, block: &Block) -> Self {
        let mut builder = super::SegmentBuilder::new(1);
        builder.push(cpu, 0, block);
        let streams = builder.streams();
        let mut segment = Self::default();
        let loaded = segment.load(cpu, 1, streams.map(<[u8]>::len), |out| {
            for (out, stream) in out.into_array().into_iter().zip(streams.into_array()) {
                out.copy_from_slice(stream);
            }
            Ok(())
        });
        loaded.unwrap();
        segment
    }

    /// Makes `data` long enough for streams of the given lengths and the slack after them, and
    /// returns where each stream goes.
    fn make_room(&mut self, lens: Streams<usize>) -> Streams<Range<usize>> {
        let gap = valgrind::gap_between_streams();
        let after = |start: usize, len: usize| start..start + len;
        let heads = after(0, lens.heads);
        let word_masks = after(heads.end + gap, lens.word_masks);
        let byte_masks = after(word_masks.end + gap, lens.byte_masks);
        let bytes = after(byte_masks.end + gap, lens.bytes);

        let needed = bytes.end + SLACK;
        if self.data.len() < needed {
            // The old content is not needed, so a new buffer is cheaper than growing the old one.
            // The extra quarter makes it likely that the next segment fits as well.
            self.data = vec![0; needed + needed / 4];
        }
        let ranges = [heads, word_masks, byte_masks, bytes];
        valgrind::allow_only(&self.data, &ranges);
        Streams::from_array(ranges)
    }

    /// Whether streams of `len` bytes in all can be loaded without more memory.
    pub fn has_room_for(&self, len: usize) -> bool {
        len.saturating_add(SLACK) <= self.data.len()
    }

    /// The checksum of the streams as they are at this moment.
    pub fn content(&self) -> u64 {
        let streams = self.ranges.clone().map(|range| &self.data[range]);
        streams.checksum()
    }

    /// Whether no bit has flipped in the list of heads.
    pub fn heads_are_intact(&self) -> bool {
        let digests = self.heads.iter().map(Head::digest);
        digests.fold(0, u64::wrapping_add) == self.heads_digest
    }

    /// Lets a test flip a bit of the streams or of a head. None of these flips takes a reader
    /// farther than the slack reaches.
    #[inline(always)]
    pub fn expose(&mut self, guards: Guards) {
        let streams = self.ranges.word_masks.start..self.ranges.bytes.end;
        guards.expose_bytes(Site::DecodedStreams, &mut self.data[streams]);
        guards.expose(Site::DecodedHeads, |random| {
            let at = (random >> 16) as usize % self.heads.len();
            let head = &mut self.heads[at];
            match random % 3 {
                0 => head.number ^= 1 << (random >> 8 & 3),
                1 => head.bytes_start ^= 1,
                _ => head.lines &= head.lines - 1,
            }
        });
    }

    /// The bytes of memory that the segment holds.
    pub fn memory(&self) -> usize {
        self.data.len() + self.heads.capacity() * size_of::<Head>()
    }

    /// Calls `visit` with the number and the bitmap of each block that is not empty.
    pub fn for_each_block(&self, cpu: Processor, visit: &mut dyn FnMut(usize, &Block)) {
        cpu.run(VisitBlocks {
            segment: self,
            visit,
        });
    }

    /// The blocks that are not empty, in order.
    #[inline(always)]
    pub(super) fn heads(&self) -> &[Head] {
        &self.heads
    }

    /// The start and the length of a block's part of the last stream. At least [`SLACK`] bytes
    /// after it can be read. The block is given as for [`SparseSegment::reader`].
    #[inline(always)]
    pub(super) fn bytes_of(&self, index: usize) -> Option<(*const u8, usize)> {
        let start = self.heads.get(index)?.bytes_start as usize;
        let end = match self.heads.get(index + 1) {
            Some(next) => next.bytes_start as usize,
            None => self.ranges.bytes.end,
        };
        let with_slack = self.data.get(start..end + SLACK)?;
        Some((with_slack.as_ptr(), end.checked_sub(start)?))
    }

    /// A reader for the block that has the given index in [`SparseSegment::heads`], if any has.
    #[inline(always)]
    pub(super) fn reader(&self, index: usize) -> Option<Reader<'_>> {
        let head = self.heads.get(index)?;
        let data = self.data.as_ptr();
        Some(Reader {
            lines: head.lines,
            word_masks: data.wrapping_add(head.word_masks_start as usize),
            byte_masks: data.wrapping_add(head.byte_masks_start as usize),
            bytes: data.wrapping_add(head.bytes_start as usize),
            is_crowded: self.is_crowded,
            segment: PhantomData,
        })
    }
}

/// The pass that lists a segment's heads, by counting mask bits to find where each block starts.
///
/// It returns whether the masks call for exactly the streams that are there. If they do, the
/// invariant of [`SparseSegment`] holds. If they do not, the heads must be thrown away.
struct FindBlocks<'a> {
    segment: &'a mut SparseSegment,
    blocks: usize,
    /// Where the streams are in the segment's data, which has [`SLACK`] bytes after the last.
    ranges: Streams<Range<usize>>,
}

impl Pass for FindBlocks<'_> {
    type Output = bool;

    #[inline(always)]
    unsafe fn run<Ops: BlockOps>(self) -> bool {
        let SparseSegment {
            heads,
            heads_digest,
            data,
            ..
        } = self.segment;
        let data = data.as_slice();
        // The start of each range advances past the part that the blocks so far account for.
        let mut rest = self.ranges;
        if !rest.heads.len().is_multiple_of(HEAD_BYTES) {
            return false;
        }
        let mut next_number = 0;
        let mut digest = 0u64;
        for offset in rest.heads.step_by(HEAD_BYTES) {
            let Some(head) = read_head(&data[offset..]) else {
                return false;
            };
            let lines = head & ALL_LINES;
            let number = next_number + (head >> LINES) as usize;
            next_number = number + 1;
            let head = Head {
                number: number as u32,
                word_masks_start: rest.word_masks.start as u32,
                byte_masks_start: rest.byte_masks.start as u32,
                bytes_start: rest.bytes.start as u32,
                lines,
            };
            digest = digest.wrapping_add(head.digest());
            heads.push(head);

            let line_count = lines.count_ones() as usize;
            let Some(start) = take_front(&mut rest.word_masks, line_count) else {
                return false;
            };
            // SAFETY: The caller guarantees the instructions. `take_front` checked that these masks
            // lie within their stream, and `data` has at least `SLACK` bytes after every stream.
            let word_count = unsafe { Ops::count_ones(data.as_ptr().add(start), line_count) };
            let Some(start) = take_front(&mut rest.byte_masks, word_count) else {
                return false;
            };
            // SAFETY: The same holds for the byte masks as for the word masks above.
            let byte_count = unsafe { Ops::count_ones(data.as_ptr().add(start), word_count) };
            // The bytes are not read here, so it is enough to check their total at the end.
            rest.bytes.start += byte_count;
        }
        *heads_digest = digest;
        next_number <= self.blocks
            && rest.word_masks.start == rest.word_masks.end
            && rest.byte_masks.start == rest.byte_masks.end
            && rest.bytes.start == rest.bytes.end
    }
}

/// Removes the first `len` offsets from `range`, and returns the first of them. Returns `None` if
/// the range is shorter than that.
#[inline(always)]
fn take_front(range: &mut Range<usize>, len: usize) -> Option<usize> {
    let start = range.start;
    if start + len > range.end {
        return None;
    }
    range.start += len;
    Some(start)
}

/// The pass behind [`SparseSegment::for_each_block`].
struct VisitBlocks<'a> {
    segment: &'a SparseSegment,
    visit: &'a mut dyn FnMut(usize, &Block),
}

impl Pass for VisitBlocks<'_> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<Ops: BlockOps>(self) {
        for (index, head) in self.segment.heads.iter().enumerate() {
            let mut block = Block::EMPTY;
            let from = self.segment.reader(index).expect("the head is there");
            // SAFETY: The caller guarantees the instructions, and `toggle` requires nothing else.
            unsafe { Ops::toggle(from, &mut block) };
            (self.visit)(head.number as usize, &block);
        }
    }
}
