//! The perfect hash: a board's segment, block, word and bit, and how moves lead from segment to segment.
//!
//! Here cells are numbered in the layout's order, and a tile is named by its home cell.

use super::layout::Layout;
use super::levels::{self, Shuffle};
use super::rules::{MAX_CELLS, Move, Rules};
use crate::puzzle::permutations::{inverse, is_odd};
use crate::store::Key;

const CELL_BITS: usize = 5;
const CELL_MASK: u64 = (1 << CELL_BITS) - 1;
/// The blank's cell and the sign.
const MEMBER_BITS: usize = CELL_BITS + 1;

/// The cells of the segment level's tiles, five bits each, the first tile highest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SegmentGroup(pub u64);

impl SegmentGroup {
    /// The lowest key of the group's segments.
    pub fn start(self) -> Key {
        (self.0 << MEMBER_BITS).into()
    }

    /// The lowest key of any later group.
    pub fn end(self) -> Key {
        Self(self.0 + 1).start()
    }
}

/// A group, a cell for the blank, and whether the boards are odd permutations of the solved one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Segment(u64);

impl Segment {
    pub fn new(group: SegmentGroup, blank: usize, odd: bool) -> Self {
        Self(group.0 << MEMBER_BITS | (blank as u64) << 1 | u64::from(odd))
    }

    pub fn group(self) -> SegmentGroup {
        SegmentGroup(self.0 >> MEMBER_BITS)
    }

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

/// Where a board is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Address {
    pub segment: Segment,
    pub block: usize,
    pub word: usize,
    pub bit: usize,
}

/// A way into a segment: every board of `source`, shuffled, is one move from a board of that segment.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub source: Segment,
    pub shuffle: Shuffle,
}

pub(crate) struct PerfectHash {
    rules: Rules,
    /// The puzzle's number for each cell, and the reverse.
    outer: Vec<u8>,
    inner: Vec<u8>,
    /// The tiles of the segment, block, word and bit levels, and the last two.
    levels: [Vec<u8>; 5],
    mirror: Option<Vec<u8>>,
    possible: [Vec<[bool; 2]>; 2],
}

impl PerfectHash {
    /// `None` if the layout does not suit the rules.
    pub fn new(rules: &Rules, layout: &Layout) -> Option<Self> {
        layout.fits(rules).then_some(())?;
        let (outer, inner) = (layout.cells.clone(), inverse(&layout.cells));
        let rename = |cells: &[u8]| {
            cells
                .iter()
                .map(|&cell| inner[usize::from(cell)])
                .collect::<Vec<u8>>()
        };
        let mirror = layout
            .mirror
            .as_ref()
            .map(|image| outer.iter().map(|&c| image[usize::from(c)]).collect());
        let (levels, mirror) = (
            layout.levels().map(rename),
            mirror.map(|mirror: Vec<u8>| rename(&mirror)),
        );
        let rules = rules.renamed(&inner);
        Some(Self {
            possible: rules.possible(),
            rules,
            outer,
            inner,
            levels,
            mirror,
        })
    }

    /// The number of cells, spare ones included.
    pub fn cells(&self) -> usize {
        self.rules.cells()
    }

    pub fn block_tiles(&self) -> usize {
        self.levels[1].len()
    }

    /// The tiles of the word and bit levels and the last two, in the puzzle's numbers.
    pub fn low_tiles(&self) -> [u8; levels::LOW_TILES] {
        let tiles = self.levels[2..].concat();
        std::array::from_fn(|at| self.outer[usize::from(tiles[at])])
    }

    /// Whether no move joins two boards of one layer.
    pub fn is_bipartite(&self) -> bool {
        let [even, odd] = self
            .possible
            .each_ref()
            .map(|possible| possible.as_flattened());
        even.iter().zip(odd).all(|(even, odd)| !(even & odd))
    }

    /// For the block, word and bit levels, the place of each tile's mirror image among the level's tiles.
    pub(super) fn relabelling(&self) -> Option<[Vec<u8>; 3]> {
        let mirror = self.mirror.as_ref()?;
        Some([1, 2, 3].map(|level| {
            self.levels[level]
                .iter()
                .map(|&t| self.image_at(mirror, level, t) as u8)
                .collect()
        }))
    }

    fn image_at(&self, mirror: &[u8], level: usize, tile: u8) -> usize {
        let image = mirror[usize::from(tile)];
        self.levels[level]
            .iter()
            .position(|&held| held == image)
            .expect("each level holds its tiles' images")
    }

    /// The cells of the segment level's tiles, in the level's order.
    fn held_cells(&self, group: SegmentGroup) -> impl Iterator<Item = usize> + use<> {
        (0..self.levels[0].len())
            .rev()
            .map(move |at| (group.0 >> (CELL_BITS * at) & CELL_MASK) as usize)
    }

    fn group_of(cells: impl Iterator<Item = u8>) -> SegmentGroup {
        SegmentGroup(cells.fold(0, |group, cell| group << CELL_BITS | u64::from(cell)))
    }

    /// The cells that hold neither the blank nor a tile of the segment level: one for each slot.
    fn free_cells(&self, segment: Segment) -> u32 {
        let all = (1 << self.cells()) - 1;
        self.held_cells(segment.group())
            .fold(all & !(1 << segment.blank()), |free, cell| {
                free & !(1 << cell)
            })
    }

    /// The segment that a key from a file names, if it is one that this perfect_hash stores.
    pub fn segment(&self, key: Key) -> Option<Segment> {
        let (segment, held) = (Segment(key.low()), self.levels[0].len());
        let sound = segment.key() == key
            && segment.group().0 >> (CELL_BITS * held) == 0
            && self.free_cells(segment).count_ones() as usize == self.cells() - held - 1;
        (sound && self.stored(segment).0 == segment).then_some(segment)
    }

    /// The segments of `group` that can hold boards at `depth`, in order.
    pub fn members(&self, group: SegmentGroup, depth: usize) -> impl Iterator<Item = Segment> {
        let held = self
            .held_cells(group)
            .fold(0u32, |held, cell| held | 1 << cell);
        let all = (0..self.cells())
            .filter(move |blank| held >> blank & 1 == 0)
            .flat_map(|b| [(b, false), (b, true)]);
        let possible =
            all.filter(move |&(blank, odd)| self.possible[depth % 2][blank][usize::from(odd)]);
        possible.map(move |(blank, odd)| Segment::new(group, blank, odd))
    }

    /// The segment of the mirror images of a segment's boards, if it lies in another group.
    pub fn image(&self, segment: Segment) -> Option<Segment> {
        let mirror = self.mirror.as_ref()?;
        let mut cell_of = [0; MAX_CELLS];
        for (&tile, cell) in self.levels[0].iter().zip(self.held_cells(segment.group())) {
            cell_of[usize::from(mirror[usize::from(tile)])] = mirror[cell];
        }
        let group = Self::group_of(
            self.levels[0]
                .iter()
                .map(|&tile| cell_of[usize::from(tile)]),
        );
        (group != segment.group())
            .then(|| Segment::new(group, mirror[segment.blank()].into(), segment.is_odd()))
    }

    /// Which of a segment and its image is stored, and whether that is the image. The first tiles decide, so few
    /// moves lead from the stored half into the other.
    pub fn stored(&self, segment: Segment) -> (Segment, bool) {
        self.image(segment)
            .filter(|&image| image < segment)
            .map_or((segment, false), |image| (image, true))
    }

    fn after(&self, segment: Segment, m: &Move) -> Segment {
        let group = Self::group_of(self.held_cells(segment.group()).map(|cell| m.to[cell]));
        Segment::new(
            group,
            m.to[segment.blank()].into(),
            segment.is_odd() ^ m.odd,
        )
    }

    /// The stored segments that hold the boards one move from those of `segment`, once for each move.
    pub fn neighbours(&self, segment: Segment) -> impl Iterator<Item = Segment> {
        self.rules.moves[segment.blank()]
            .iter()
            .map(move |m| self.stored(self.after(segment, m)).0)
    }

    /// The ways into `target`, one for each move.
    pub(super) fn links(&self, target: Segment) -> impl Iterator<Item = Link> {
        let free = self.free_cells(target);
        self.rules.moves[target.blank()].iter().map(move |m| {
            let (source, mirrored) = self.stored(self.after(target, m));
            let (mirror, source_free) = (
                self.mirror.as_ref().filter(|_| mirrored),
                self.free_cells(source),
            );
            let mut shuffle = Shuffle {
                to: Default::default(),
                mirrored,
            };
            for (slot, cell) in (0..).zip(levels::ones(free.into())) {
                let from = mirror.map_or(m.to[cell], |mirror| mirror[usize::from(m.to[cell])]);
                shuffle.to[levels::below(source_free, from)] = slot;
            }
            Link { source, shuffle }
        })
    }

    /// The puzzle's number for the blank's cell.
    pub fn blank_cell(&self, segment: Segment) -> usize {
        self.outer[segment.blank()].into()
    }

    /// Ranks the board on which the tile whose home is `h` lies on `cell_of[h]`, both in the puzzle's numbers. The
    /// blank counts as a tile, and spare cells may be left out. The segment need not be a stored one.
    pub fn address(&self, cell_of: &[u8]) -> Address {
        let place = |&home: &u8| {
            self.inner[usize::from(cell_of.get(usize::from(home)).copied().unwrap_or(home))]
        };
        let cell_of: Vec<u8> = self.outer.iter().map(place).collect();
        let group = Self::group_of(
            self.levels[0]
                .iter()
                .map(|&tile| cell_of[usize::from(tile)]),
        );
        let segment = Segment::new(
            group,
            cell_of[usize::from(self.rules.home)].into(),
            is_odd(&cell_of),
        );
        let mut free = self.free_cells(segment);
        let [block, word, bit] = [1, 2, 3].map(|level| {
            levels::rank_among(
                &mut free,
                self.levels[level]
                    .iter()
                    .map(|&tile| cell_of[usize::from(tile)]),
            )
        });
        Address {
            segment,
            block,
            word,
            bit,
        }
    }

    /// The inverse of [`PerfectHash::address`], spare cells included.
    pub fn board_at(&self, rank: Address) -> Vec<u8> {
        let mut free = self.free_cells(rank.segment);
        let mut cells: Vec<u8> = self
            .held_cells(rank.segment.group())
            .map(|cell| cell as u8)
            .collect();
        for (level, digit) in [(1, rank.block), (2, rank.word), (3, rank.bit), (4, 0)] {
            cells.extend(levels::unrank_among(
                &mut free,
                self.levels[level].len(),
                digit,
            ));
        }
        let mut cell_of = vec![rank.segment.blank() as u8; self.cells()];
        self.levels
            .iter()
            .flatten()
            .zip(cells)
            .for_each(|(&tile, cell)| cell_of[usize::from(tile)] = cell);
        if is_odd(&cell_of) != rank.segment.is_odd() {
            cell_of.swap(self.levels[4][0].into(), self.levels[4][1].into());
        }
        self.inner
            .iter()
            .map(|&tile| self.outer[usize::from(cell_of[usize::from(tile)])])
            .collect()
    }

    /// The mirror image of a board in the form that [`PerfectHash::board_at`] gives; the board itself without a mirror.
    pub fn reflect(&self, cell_of: &[u8]) -> Vec<u8> {
        let Some(mirror) = &self.mirror else {
            return cell_of.to_vec();
        };
        let image =
            |cell: u8| self.outer[usize::from(mirror[usize::from(self.inner[usize::from(cell)])])];
        (0..cell_of.len() as u8)
            .map(|tile| image(cell_of[usize::from(image(tile))]))
            .collect()
    }
}
