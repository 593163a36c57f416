//! The parts of a board's address, and how a segment is written as a key in the store.
//!
//! From its highest bits down, a segment's key holds these fields:
//!
//! ```text
//! | cell of each tile of the group level | cell of the blank | sign  |
//! | 5 bits a tile                        | 5 bits            | 1 bit |
//! ```
//!
//! The first field is the segment group, so the segments of one group have neighbouring keys. A
//! [pattern](super::pattern) has other fields, but there too the last six bits tell the segments of
//! one group apart.

use crate::store::Key;

/// The bits that name one cell.
const CELL_BITS: usize = 5;
const CELL_MASK: u64 = (1 << CELL_BITS) - 1;
/// The bits that tell the segments of one group apart: the blank's cell and the sign.
const MEMBER_BITS: usize = CELL_BITS + 1;

/// The segments whose boards agree on the cells of the group level's tiles. The value lists those
/// cells, with the first tile's in the highest bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SegmentGroup(pub u64);

impl SegmentGroup {
    /// The segment group whose tiles lie in `cells`.
    pub(super) fn from_cells(cells: impl Iterator<Item = u8>) -> Self {
        let mut bits = 0;
        for cell in cells {
            bits = bits << CELL_BITS | u64::from(cell);
        }
        Self(bits)
    }

    /// The inverse of [`SegmentGroup::from_cells`], for a group level of `tiles` tiles.
    pub(super) fn cells(self, tiles: usize) -> impl Iterator<Item = usize> {
        (0..tiles)
            .rev()
            .map(move |field| (self.0 >> (CELL_BITS * field) & CELL_MASK) as usize)
    }

    /// Whether the value has no bits beyond the cells of `tiles` tiles.
    pub(super) fn fits(self, tiles: usize) -> bool {
        self.0 >> (CELL_BITS * tiles) == 0
    }

    /// The lowest key of the group's segments.
    pub fn start(self) -> Key {
        (self.0 << MEMBER_BITS).into()
    }

    /// The lowest key of any later segment group.
    pub fn end(self) -> Key {
        Self(self.0 + 1).start()
    }
}

/// The boards of a segment group that have the blank in one cell, and that are all even or all odd
/// permutations of the solved board. A segment is what is built, compressed and stored at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Segment(u64);

impl Segment {
    pub fn new(group: SegmentGroup, blank: usize, odd: bool) -> Self {
        Self(group.0 << MEMBER_BITS | (blank as u64) << 1 | u64::from(odd))
    }

    /// The segment that has the number `member`, which is below 64, in its group.
    pub(super) fn of_member(group: SegmentGroup, member: usize) -> Self {
        Self(group.0 << MEMBER_BITS | member as u64)
    }

    /// The inverse of [`Segment::of_member`].
    pub(super) fn member(self) -> usize {
        (self.0 % (1 << MEMBER_BITS)) as usize
    }

    /// The inverse of [`Segment::key`]. It is `None` if the key is too wide. The fields are not
    /// checked, since only the perfect hash knows which values they can have.
    pub(super) fn from_key(key: Key) -> Option<Self> {
        let segment = Self(key.low());
        (segment.key() == key).then_some(segment)
    }

    pub fn group(self) -> SegmentGroup {
        SegmentGroup(self.0 >> MEMBER_BITS)
    }

    /// The blank's cell, as the layout numbers it.
    pub fn blank(self) -> usize {
        (self.0 >> 1 & CELL_MASK) as usize
    }

    pub fn is_odd(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn key(self) -> Key {
        self.0.into()
    }
}

/// Where a board's bit is in the bitmap of a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Address {
    pub segment: Segment,
    pub block: usize,
    pub word: usize,
    pub bit: usize,
}
