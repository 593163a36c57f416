//! The perfect hash, which gives each board an [`Address`] and tells where moves lead.
//!
//! In this file a tile is named by its home cell, and the blank counts as a tile. Cells are
//! numbered in the order of the [`Layout`], except where a comment speaks of the puzzle's numbers.
//!
//! The layout divides the tiles among *levels*, and each level gives one part of the address.
//!
//! - The cells of the *group* level's tiles give the segment group. With the blank's cell and the
//!   sign of the board as a permutation, they give the segment.
//! - The cells that remain are called *slots*, and are numbered in order. The slots of the *block*
//!   level's tiles, of which there are up to three, give the block.
//! - The three tiles of the *word* level lie in three of the eight slots that are left, which gives
//!   one of 8 * 7 * 6 = 336 words.
//! - The three tiles of the *bit* level lie in three of the five slots that are left then, which
//!   gives one of 5 * 4 * 3 = 60 bits.
//! - The *last two* tiles need no number, because only one of their two orders has the right sign.
//!
//! # A worked board
//!
//! The tray of four rows and three columns has the tiles 0 and 1 in its group level, 2 in its block
//! level, 3, 4 and 6 in its word level, and 5, 9 and 7 in its bit level. The last two are 8 and 10.
//!
//! ```text
//!    cells        board       slots
//!   0  1  2      1  4  2     .  0  1
//!   3  4  5      0  7  5     .  2  3
//!   6  7  8      3  _  8     4  .  5
//!   9 10 11      6  9 10     6  7  8
//! ```
//!
//! Tiles 0 and 1 lie in cells 3 and 0, so the segment group is 3 * 32 + 0 = 96. The blank is in
//! cell 7 and the board is even, so the segment's key is 96 * 64 + 7 * 2 + 0 = 6158. The other
//! tiles are listed by slot. Each in turn gives its position in the list as a digit, and leaves the
//! list:
//!
//! ```text
//!   level   list                  tiles    digits                   result
//!   block   4 2 7 5 3 8 6 9 10    2        1 of 9                   1
//!   word    4 7 5 3 8 6 9 10      3 4 6    3 of 8, 0 of 7, 3 of 6   (3 * 7 + 0) * 6 + 3 = 129
//!   bit     7 5 8 9 10            5 9 7    1 of 5, 2 of 4, 0 of 3   (1 * 4 + 2) * 3 + 0 = 18
//! ```
//!
//! If tile 8 slides left, the segment changes but the list does not, so the board keeps block 1,
//! word 129 and bit 18. If tile 9 slides up, it goes from slot 7 to slot 5, ahead of tiles 8 and 6,
//! and the board gets block 1, word 130 and bit 15. That move permutes the slots of every board of
//! the segment in the same way, which is why a whole segment can be moved at once.
//!
//! # Mirrors
//!
//! A layout may have a *mirror*, which is a symmetry of the puzzle that fixes the blank's home. A
//! board and its mirror image lie at the same depth. Of two segment groups that are each other's
//! images, only the one with the lower keys is therefore built and stored.

use super::address::{Address, Segment, SegmentGroup};
use super::bit_sets::{choice_at, choice_index, count_below, full_set, ones};
use super::layout::{Layout, TilesByLevel};
use super::levels::{LOW_TILES, Relabelling, SlotMove};
use super::rules::{MAX_CELLS, Move, Reachability, Rules};
use crate::puzzle::permutations::{inverse, is_odd};
use crate::store::Key;

/// One way into a segment. If `slot_move` is applied to a board of the stored segment `source`, the
/// result is a board of that segment which is one move from the first, or from its mirror image.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub source: Segment,
    pub slot_move: SlotMove,
}

/// The perfect hash of one puzzle under one layout.
#[derive(Hash)]
pub(crate) struct PerfectHash {
    rules: Rules,
    /// The puzzle's number for each cell of the layout.
    puzzle_cell: Vec<u8>,
    /// The layout's number for each cell of the puzzle.
    layout_cell: Vec<u8>,
    tiles: TilesByLevel,
    /// The image of each cell, which is also the image of the tile whose home it is.
    mirror: Option<Vec<u8>>,
    reachability: Reachability,
}

impl PerfectHash {
    /// Returns `None` if the layout does not suit the rules.
    pub fn new(rules: &Rules, layout: &Layout) -> Option<Self> {
        if !layout.fits(rules) {
            return None;
        }
        let puzzle_cell = layout.cells.clone();
        let layout_cell = inverse(&puzzle_cell);
        let tiles = look_up_all(&layout_cell, &layout.tiles);
        let mirror = layout.mirror.as_ref().map(|mirror| {
            let images = look_up_all(mirror, &puzzle_cell);
            look_up_all(&layout_cell, &images)
        });
        let rules = rules.renamed(&layout_cell);
        Some(Self {
            reachability: rules.reachability(),
            rules,
            puzzle_cell,
            layout_cell,
            tiles: TilesByLevel::split(&tiles, layout.block_tiles),
            mirror,
        })
    }

    /// The number of cells, spare ones included.
    pub fn cells(&self) -> usize {
        self.rules.cells()
    }

    /// The most moves that any state has.
    pub fn most_moves(&self) -> usize {
        self.rules.moves.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// The number of tiles in the block level.
    pub fn block_tiles(&self) -> usize {
        self.tiles.block.len()
    }

    /// The tiles of the word level, those of the bit level and the last two, in the puzzle's
    /// numbers. The boards of one block differ only in these.
    pub fn low_tiles(&self) -> [u8; LOW_TILES] {
        let tiles = [&self.tiles.word[..], &self.tiles.bit, &self.tiles.last].concat();
        std::array::from_fn(|index| self.puzzle_cell[usize::from(tiles[index])])
    }

    /// Whether it is certain that no move joins two boards of one layer.
    pub fn is_bipartite(&self) -> bool {
        self.reachability.is_bipartite()
    }

    /// The puzzle's number for the blank's cell.
    pub fn blank_cell(&self, segment: Segment) -> usize {
        self.puzzle_cell[segment.blank()].into()
    }

    /// The address of the board on which the tile with home `h` lies in `cell_of[h]`, both in the
    /// puzzle's numbers. Tiles beyond the end of the list are at home, so spare tiles may be left
    /// out. The address may be in a segment that is not stored: see [`PerfectHash::stored`].
    pub fn address(&self, cell_of: &[u8]) -> Address {
        let mut board = Vec::with_capacity(self.cells());
        for &home in &self.puzzle_cell {
            let cell = cell_of.get(usize::from(home)).copied().unwrap_or(home);
            board.push(self.layout_cell[usize::from(cell)]);
        }
        let cell = |tile: &u8| board[usize::from(*tile)];

        let group = SegmentGroup::from_cells(self.tiles.group.iter().map(cell));
        let segment = Segment::new(group, cell(&self.rules.home).into(), is_odd(&board));
        let mut free = self.slot_cells(segment);
        let block = choice_index(&mut free, self.tiles.block.iter().map(cell));
        let word = choice_index(&mut free, self.tiles.word.iter().map(cell));
        let bit = choice_index(&mut free, self.tiles.bit.iter().map(cell));
        Address {
            segment,
            block,
            word,
            bit,
        }
    }

    /// The inverse of [`PerfectHash::address`]. The result includes the spare tiles.
    pub fn board_at(&self, address: Address) -> Vec<u8> {
        let segment = address.segment;
        let tiles = &self.tiles;
        // Every entry but the blank's is overwritten below.
        let mut board = vec![segment.blank() as u8; self.cells()];
        for (&tile, cell) in tiles.group.iter().zip(self.group_cells(segment.group())) {
            board[usize::from(tile)] = cell as u8;
        }

        let mut free = self.slot_cells(segment);
        let mut place_level = |level: &[u8], index: usize| {
            for (&tile, cell) in level.iter().zip(choice_at(&mut free, level.len(), index)) {
                board[usize::from(tile)] = cell;
            }
        };
        place_level(&tiles.block, address.block);
        place_level(&tiles.word, address.word);
        place_level(&tiles.bit, address.bit);
        place_level(&tiles.last, 0);
        if is_odd(&board) != segment.is_odd() {
            board.swap(tiles.last[0].into(), tiles.last[1].into());
        }

        let in_puzzle_numbers = |&tile: &u8| {
            let cell = board[usize::from(tile)];
            self.puzzle_cell[usize::from(cell)]
        };
        self.layout_cell.iter().map(in_puzzle_numbers).collect()
    }

    /// The segment that a key from a file names. It is `None` unless this hash stores that segment.
    pub fn segment(&self, key: Key) -> Option<Segment> {
        let segment = Segment::from_key(key)?;
        let group_tiles = self.tiles.group.len();
        if !segment.group().fits(group_tiles) {
            return None;
        }
        // A cell that is named twice, or that is off the board, leaves too many slots.
        let slots = self.slot_cells(segment).count_ones() as usize;
        if slots != self.cells() - group_tiles - 1 {
            return None;
        }
        let (_, image_is_stored) = self.stored(segment);
        if image_is_stored { None } else { Some(segment) }
    }

    /// The segments of `group` that can hold boards at `depth`, in the order of their keys.
    pub fn members(&self, group: SegmentGroup, depth: usize) -> impl Iterator<Item = Segment> {
        let taken = self.taken_cells(group);
        (0..self.cells())
            .filter(move |blank| taken >> blank & 1 == 0)
            .flat_map(move |blank| [false, true].map(|odd| Segment::new(group, blank, odd)))
            .filter(move |it| self.reachability.allows(depth, it.blank(), it.is_odd()))
    }

    /// The stored segments that hold the boards one move from those of `segment`. There is one item
    /// for each move, so a segment can come more than once.
    pub fn neighbours(&self, segment: Segment) -> impl Iterator<Item = Segment> {
        self.rules.moves[segment.blank()].iter().map(move |step| {
            let (neighbour, _) = self.stored(self.after(segment, step));
            neighbour
        })
    }

    /// The ways into `target`. Since every move has an inverse, they are found by making each move
    /// out of `target` and reading it backwards.
    pub(super) fn links(&self, target: Segment) -> impl Iterator<Item = Link> {
        let target_slots = self.slot_cells(target);
        self.rules.moves[target.blank()].iter().map(move |step| {
            let (source, mirrored) = self.stored(self.after(target, step));
            let source_slots = self.slot_cells(source);
            let mut slot_move = SlotMove {
                to: Default::default(),
                mirrored,
            };
            for (target_slot, target_cell) in (0..).zip(ones(target_slots.into())) {
                let mut source_cell = step.to[target_cell];
                if mirrored && let Some(mirror) = &self.mirror {
                    source_cell = mirror[usize::from(source_cell)];
                }
                slot_move.to[count_below(source_slots, source_cell)] = target_slot;
            }
            Link { source, slot_move }
        })
    }

    /// The segment that holds the mirror images of a segment's boards. It is `None` if there is no
    /// mirror, or if the images lie in the same segment group and so are stored in their own right.
    pub fn image(&self, segment: Segment) -> Option<Segment> {
        let mirror = self.mirror.as_ref()?;
        let tiles = &self.tiles.group;
        let mut image_board = [0; MAX_CELLS];
        for (&tile, cell) in tiles.iter().zip(self.group_cells(segment.group())) {
            let image_tile = mirror[usize::from(tile)];
            image_board[usize::from(image_tile)] = mirror[cell];
        }
        let cells = tiles.iter().map(|&tile| image_board[usize::from(tile)]);
        let group = SegmentGroup::from_cells(cells);
        if group == segment.group() {
            return None;
        }
        let blank = mirror[segment.blank()];
        Some(Segment::new(group, blank.into(), segment.is_odd()))
    }

    /// Returns whichever of a segment and its image is stored, and whether that is the image.
    ///
    /// The lower key is stored. The first tiles of the group level mostly decide which that is, and
    /// few moves touch them, so few moves lead from the stored half of a layer into the other half.
    pub fn stored(&self, segment: Segment) -> (Segment, bool) {
        match self.image(segment) {
            Some(image) if image < segment => (image, true),
            _ => (segment, false),
        }
    }

    /// The mirror image of a board that is in the form of [`PerfectHash::board_at`]. Without a
    /// mirror it is the board itself.
    pub fn reflect(&self, cell_of: &[u8]) -> Vec<u8> {
        let Some(mirror) = &self.mirror else {
            return cell_of.to_vec();
        };
        let image = |cell: u8| {
            let in_layout = self.layout_cell[usize::from(cell)];
            self.puzzle_cell[usize::from(mirror[usize::from(in_layout)])]
        };
        (0..cell_of.len() as u8)
            .map(|tile| image(cell_of[usize::from(image(tile))]))
            .collect()
    }

    /// Whether the source of a mirrored link needs its [split pair](super::split_pair) exchanged.
    pub(super) fn has_split_pair(&self) -> bool {
        let mirror = self.mirror.as_deref();
        mirror.is_some_and(|mirror| self.tiles.has_split_pair(mirror))
    }

    /// How the mirror exchanges the tiles within each level, if there is a mirror.
    pub(super) fn relabelling(&self) -> Option<Relabelling> {
        let mirror = self.mirror.as_ref()?;
        let image_positions = |level: &[u8]| {
            let mut positions = Vec::new();
            for (own, image) in look_up_all(mirror, level).into_iter().enumerate() {
                // Only a tile of a split pair has its image in another level.
                let position = level.iter().position(|&tile| tile == image);
                positions.push(position.unwrap_or(own) as u8);
            }
            positions
        };
        Some(Relabelling {
            block: image_positions(&self.tiles.block),
            word: image_positions(&self.tiles.word),
            bit: image_positions(&self.tiles.bit),
        })
    }

    /// Flips a bit of a move or of the cells' numbers, for a test of the guards.
    pub(super) fn flip(&mut self, random: u64) {
        let cell = (random >> 8) as usize % self.cells();
        let step = &mut self.rules.moves[usize::from(self.rules.home)][0];
        match random % 3 {
            0 => step.to[cell] ^= 1,
            1 => step.odd ^= true,
            _ => self.puzzle_cell[cell] ^= 1,
        }
    }

    /// The segment to which `step` takes the boards of `segment`.
    fn after(&self, segment: Segment, step: &Move) -> Segment {
        let cells = self.group_cells(segment.group()).map(|cell| step.to[cell]);
        let group = SegmentGroup::from_cells(cells);
        let blank = step.to[segment.blank()];
        Segment::new(group, blank.into(), segment.is_odd() ^ step.odd)
    }

    /// The cells of the group level's tiles, in the level's order.
    fn group_cells(&self, group: SegmentGroup) -> impl Iterator<Item = usize> + use<> {
        group.cells(self.tiles.group.len())
    }

    /// The set of the cells that hold the group level's tiles.
    fn taken_cells(&self, group: SegmentGroup) -> u32 {
        let mut taken = 0;
        for cell in self.group_cells(group) {
            taken |= 1 << cell;
        }
        taken
    }

    /// The set of the cells that are slots: they hold neither the blank nor a group level's tile.
    fn slot_cells(&self, segment: Segment) -> u32 {
        let taken = self.taken_cells(segment.group()) | 1 << segment.blank();
        full_set(self.cells()) & !taken
    }
}

/// Replaces each of `indexes` by its entry in `table`.
fn look_up_all(table: &[u8], indexes: &[u8]) -> Vec<u8> {
    indexes
        .iter()
        .map(|&index| table[usize::from(index)])
        .collect()
}
