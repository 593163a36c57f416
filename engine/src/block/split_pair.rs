//! Exchanges the two tiles of a *split pair* in every board of a segment.
//!
//! A mirrored move renames each tile to its image. The [level tables](super::levels) can do that
//! within a level, but the word and bit levels have three tiles each, so each needs a tile that is its
//! own image. The reflection of a ring or a row has at most two such tiles, and often none.
//!
//! A layout may therefore give the word level's last tile the bit level's first as its image. Such a
//! pair is exchanged in a copy of the source, and the tables then rename the other tiles.
//!
//! The exchange changes only two digits of an address. Six slots are left for these tiles, so the
//! first one's digit picks one of six neighbouring words, and the second one's picks one of five
//! *fields* of twelve bits in that word. The fields therefore move whole, as in a transposed matrix:
//!
//! ```text
//!                      slot of the second tile
//!                      0   1   2   3   4   5
//! slot of the    0     .   a   b   c   d   e       word 0 has the fields a to e
//! first tile     1     A   .   f   g   h   i       word 1 has the fields A and f to i
//!                2     B   F   .   j   k   l
//!                ...                               a and A change places, as do b and B
//! ```
//!
//! The last two tiles have no digit, so it does not matter here that the exchange changes the sign.

use super::kernel::{BITS, Block, Processor, SegmentBuilder, SparseSegment};
use crate::error::Result;
use crate::guard::{Guard, Guards};

/// The slots in which the two tiles can lie, once the word level's other tiles have theirs.
const SLOTS: usize = 6;
const FIELD_BITS: usize = BITS / (SLOTS - 1);
/// What the user is told has changed, if a copy fails a check.
const A_COPY: &str = "the mirror image of a segment";

/// A copy of a source with its split pair exchanged, and the guard of that memory.
pub(super) struct Exchanged {
    pub segment: SparseSegment,
    /// The checksum that the segment's streams must have.
    content: u64,
}

impl Exchanged {
    /// Makes the copy of `source`, which has so many `states`, in `buffer`. A bit that flips on the
    /// way changes the number of states, and so is noticed.
    pub fn new(
        cpu: Processor,
        source: &SparseSegment,
        states: u64,
        builder: &mut SegmentBuilder,
        mut buffer: SparseSegment,
        guards: Guards,
    ) -> Result<Self> {
        builder.clear();
        let mut blocks = 0;
        let mut exchanged = Block::EMPTY;
        source.for_each_block(cpu, &mut |number, block| {
            exchange(block, &mut exchanged);
            builder.push(cpu, number, &exchanged);
            blocks = number + 1;
        });
        let streams = builder.streams();
        let content = streams.checksum();
        let lens = builder.streams().map(<[u8]>::len);
        let loaded = buffer.load(cpu, blocks, lens, |buffers| {
            for (buffer, stream) in buffers.into_array().into_iter().zip(streams.into_array()) {
                buffer.copy_from_slice(stream);
            }
            Ok(())
        });
        let intact = loaded.is_ok() && builder.states() == states && builder.is_consistent(cpu);
        guards.require(Guard::DecodedSegments, intact, A_COPY)?;
        buffer.expose(guards);
        Ok(Self {
            segment: buffer,
            content,
        })
    }

    /// Returns the buffer, unless a bit has flipped in it.
    pub fn release(self, guards: Guards) -> Result<SparseSegment> {
        let intact = self.segment.content() == self.content && self.segment.heads_are_intact();
        guards.require(Guard::DecodedSegments, intact, A_COPY)?;
        Ok(self.segment)
    }
}

/// Overwrites `exchanged` with the boards of `block`, each with its split pair exchanged.
fn exchange(block: &Block, exchanged: &mut Block) {
    let (old_sixes, _) = block.0.as_chunks::<SLOTS>();
    let (new_sixes, _) = exchanged.0.as_chunks_mut::<SLOTS>();
    // The field of a slot, once the other tile's slot is struck from the list.
    let field = |slot: usize, other: usize| FIELD_BITS * (slot - usize::from(slot > other));
    for (old, new) in old_sixes.iter().zip(new_sixes) {
        *new = [0; SLOTS];
        for (first, old_word) in old.iter().enumerate() {
            for (second, new_word) in new.iter_mut().enumerate() {
                if first != second {
                    let bits = old_word >> field(second, first) & ((1 << FIELD_BITS) - 1);
                    *new_word |= bits << field(first, second);
                }
            }
        }
    }
}
