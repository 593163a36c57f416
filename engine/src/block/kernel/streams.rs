//! The sparse form of a segment: four streams of bytes that leave out all that is zero.
//!
//! A block has 42 lines, a line has 8 words, and a word has 8 bytes. At each of these steps a mask
//! says which parts are not zero, and the next stream describes only those parts.
//!
//! For example, take a segment whose only states are bits 18 and 40 of word 129 of block 1. That
//! word is word 1 of line 16. Bit 18 is bit 2 of its byte 2, and bit 40 is bit 0 of its byte 5.
//!
//! ```text
//! heads        1 << 42 | 1 << 16          one empty block comes first; line 16 is in use
//! word masks   0b0000_0010                word 1 of that line is in use
//! byte masks   0b0010_0100                bytes 2 and 5 of that word are in use
//! bytes        0b0000_0100, 0b0000_0001   the values of those two bytes
//! ```

use super::{LINES, WORDS};
use crate::store::checksum;

/// The length of a head. It is a little-endian number, whose low [`LINES`] bits are a block's mask
/// of lines. Its other bits count the empty blocks between that block and the one before.
pub(super) const HEAD_BYTES: usize = 7;

/// A buffer extends this many bytes past the end of its last stream, so that the kernels can load
/// and store whole vectors without minding the end.
pub(super) const SLACK: usize = 128;

/// The most bytes that one block adds to each stream.
pub(super) const MAX_BYTES_PER_BLOCK: Streams<usize> = Streams {
    heads: HEAD_BYTES,
    word_masks: LINES,
    byte_masks: WORDS,
    bytes: 8 * WORDS,
};

/// The head at the start of `bytes`, which must have a byte to spare after it.
#[inline(always)]
pub(super) fn read_head(bytes: &[u8]) -> Option<u64> {
    // Eight bytes are quicker to load than seven. The eighth is masked off.
    let loaded = u64::from_le_bytes(*bytes.first_chunk()?);
    Some(loaded & ((1 << (8 * HEAD_BYTES)) - 1))
}

/// One value for each of the four streams, such as its content or its length.
#[derive(Clone, Copy, Default)]
pub(crate) struct Streams<T> {
    /// This stream has a head for each block that is not empty.
    pub heads: T,
    /// This stream has a byte for each line that a head names. It says which words are not zero.
    pub word_masks: T,
    /// This stream has a byte for each word that a word mask names. It says which bytes are not
    /// zero.
    pub byte_masks: T,
    /// This stream has the bytes that the byte masks name.
    pub bytes: T,
}

impl<T> Streams<T> {
    /// Takes the values in the order in which the streams are stored.
    pub fn from_array([heads, word_masks, byte_masks, bytes]: [T; 4]) -> Self {
        Self {
            heads,
            word_masks,
            byte_masks,
            bytes,
        }
    }

    /// Returns the values in the order in which the streams are stored.
    pub fn into_array(self) -> [T; 4] {
        [self.heads, self.word_masks, self.byte_masks, self.bytes]
    }

    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Streams<U> {
        Streams::from_array(self.into_array().map(convert))
    }
}

impl Streams<&[u8]> {
    /// The checksum of the four streams' own checksums. It is stored as an entry's `content`, so it
    /// is part of the format.
    pub fn checksum(self) -> u64 {
        let parts = self.map(|stream| checksum(stream).to_le_bytes());
        checksum(parts.into_array().as_flattened())
    }
}

#[cfg(test)]
mod tests {
    use crate::block::kernel::{Block, Processor, SegmentBuilder};

    #[test]
    fn every_kernel_writes_the_example_as_the_comment_shows() {
        let mut block = Block::EMPTY;
        block.0[129] = 1 << 18 | 1 << 40;
        for cpu in Processor::all() {
            let mut builder = SegmentBuilder::new(9);
            builder.push(cpu, 1, &block);
            let streams = builder.streams();
            assert_eq!(streams.heads, &u64::to_le_bytes(1 << 42 | 1 << 16)[..7]);
            assert_eq!(streams.word_masks, [0b0000_0010]);
            assert_eq!(streams.byte_masks, [0b0010_0100]);
            assert_eq!(streams.bytes, [0b0000_0100, 0b0000_0001]);
        }
    }
}
