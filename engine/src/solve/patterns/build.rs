//! Builds a pattern's database by a breadth-first search that moves 120 placements at a time.
//!
//! Slides of the other tiles are free, so the blank's exact cell does not matter. What matters is
//! its *region*: the connected part of the cells outside the pattern in which it lies. Here the
//! tiles A, B and C leave two regions:
//!
//! ```text
//! 1 A 2
//! B C 2
//! 2 2 2
//! ```
//!
//! A state of the search is a set of cells, one of its regions, and an order of the tiles. Each
//! region has a bitmap of the orders that have been reached with the blank in it. A slide makes the
//! same [`Jump`] whichever tile is in which slot, so it can be applied to a whole bitmap, a word at
//! a time. A placement's distance is the depth at which the first of its regions reaches it.
//!
//! Each slide moves one tile between the two colours of a chessboard, so the sets of cells fall
//! into those at an even and those at an odd distance. Each depth reads the one kind and writes
//! the other, and the threads need no locks.

use super::excess::{Row, Word};
use super::order::{Jump, ORDERS_PER_WORD};
use super::pattern::{CellSet, Pattern, Placement, cells_of, contains};
use crate::Cancel;
use rayon::prelude::*;
use std::ops::Range;

/// Computes some rows of the database of `pattern`, or returns `None` if the work is cancelled.
///
/// `on_progress` is given the share of the placements that have been found.
pub(super) fn rows(
    pattern: &Pattern,
    kept_rows: Range<usize>,
    cancel: &Cancel,
    on_progress: &dyn Fn(f64),
) -> Option<Vec<u8>> {
    // These are three large blocks, which the allocator gives back to the system when they are
    // dropped. It might keep thousands of small ones, and leave no room to map the finished file.
    let graph = SetGraph::new(pattern);
    let words = pattern.orders.words.len();
    let mut database = vec![0; kept_rows.len() * pattern.row_bytes()];
    let mut fifth_bits = vec![0; kept_rows.len() * words];
    let mut bitmaps = vec![0; graph.regions() * words];

    let [mut even_sets, mut odd_sets] =
        graph.initial_states(kept_rows, &mut database, &mut fifth_bits, &mut bitmaps);
    let permuter = BitPermuter::new(pattern);
    let placements = pattern.sets.len() * pattern.orders.words.len() * pattern.orders.bits.len();

    let mut placements_found = 1;
    for distance in 1usize.. {
        let (targets, sources) = if distance.is_multiple_of(2) {
            (&mut even_sets, &odd_sets)
        } else {
            (&mut odd_sets, &even_sets)
        };
        let advance = |set: &mut SetState| {
            if cancel.is_cancelled() {
                return None;
            }
            Some(set.advance(pattern, &permuter, sources, distance))
        };
        placements_found += targets.par_iter_mut().map(advance).sum::<Option<usize>>()?;
        on_progress(placements_found as f64 / placements as f64);
        if !targets.iter().any(SetState::grew) {
            break;
        }
    }

    let all_sets = even_sets.into_par_iter().chain(odd_sets);
    all_sets
        .filter_map(|set| set.row)
        .for_each(|row| row.subtract_taxicab_sums(pattern));
    Some(database)
}

/// The number of regions that all of a pattern's sets have together.
pub(super) fn count_regions(pattern: &Pattern) -> usize {
    SetGraph::new(pattern).regions()
}

/// The search's state for one set of cells.
struct SetState<'a> {
    regions: Vec<Region<'a>>,
    /// The set's row of the database, if that is one of those to be kept.
    row: Option<Row<'a>>,
}

struct Region<'a> {
    /// The slides that end with the blank in this region.
    slides_in: Vec<SlideIn>,
    /// The orders that have been reached, by word.
    reached: &'a mut [Word],
    /// Whether `reached` grew the last time that this region was written. If it did not, its
    /// neighbours have already taken in all that it holds.
    grew: bool,
}

/// A slide into a region, described by where it comes from.
struct SlideIn {
    /// The index of the set before the slide, among the sets of its parity.
    source_set: usize,
    /// The index of the blank's region before the slide, among those of that set.
    source_region: usize,
    jump: Jump,
}

impl SetState<'_> {
    fn grew(&self) -> bool {
        self.regions.iter().any(|region| region.grew)
    }

    /// Adds all that one slide reaches from `sources`, the sets of the other parity. Records
    /// `distance` for the placements that no region had reached, and returns their number.
    fn advance(
        &mut self,
        pattern: &Pattern,
        permuter: &BitPermuter,
        sources: &[SetState],
        distance: usize,
    ) -> usize {
        let source_of = |slide: &SlideIn| &sources[slide.source_set].regions[slide.source_region];
        let mut placements_found = 0;
        let mut reached = vec![0; pattern.orders.words.len()];
        for index in 0..self.regions.len() {
            let region = &mut self.regions[index];
            region.grew = false;
            if !region.slides_in.iter().any(|slide| source_of(slide).grew) {
                continue;
            }
            reached.copy_from_slice(region.reached);
            for slide in &region.slides_in {
                let source = source_of(slide);
                if source.grew {
                    add_after_jump(pattern, permuter, slide.jump, source.reached, &mut reached);
                }
            }
            placements_found += self.update_region(index, &reached, distance);
        }
        placements_found
    }

    /// Replaces a region's bitmap by `reached`, which includes it. Records `distance` for the
    /// placements that no region had reached, and returns their number.
    fn update_region(&mut self, index: usize, reached: &[Word], distance: usize) -> usize {
        let mut placements_found = 0;
        for (word, &orders) in reached.iter().enumerate() {
            if orders == self.regions[index].reached[word] {
                continue;
            }
            let mut new_orders = orders;
            for region in &self.regions {
                new_orders &= !region.reached[word];
            }
            if let Some(row) = &mut self.row {
                row.record(word, new_orders, distance);
            }
            placements_found += new_orders.count_ones() as usize;
            self.regions[index].reached[word] = orders;
            self.regions[index].grew = true;
        }
        placements_found
    }
}

/// Adds to the bitmap `target` what `jump` makes of each order in the bitmap `source`.
fn add_after_jump(
    pattern: &Pattern,
    permuter: &BitPermuter,
    jump: Jump,
    source: &[Word],
    target: &mut [Word],
) {
    if jump == Jump::NONE {
        for (target_word, source_word) in target.iter_mut().zip(source) {
            *target_word |= source_word;
        }
        return;
    }
    let full_word = Word::MAX >> (Word::BITS as usize - pattern.orders.bits.len());
    for (&source_word, transition) in source.iter().zip(pattern.orders.words.transitions(jump)) {
        let target_word = &mut target[usize::from(transition.to)];
        // Permuting the bits is the costly step, so it is skipped wherever it can change nothing.
        if transition.remaining == Jump::NONE || source_word == full_word {
            *target_word |= source_word;
        } else if source_word != 0 && *target_word != full_word {
            *target_word |= permuter.apply(transition.remaining, source_word);
        }
    }
}

/// Applies a jump among the last five tiles to all orders of a word, which permutes its bits.
struct BitPermuter {
    /// By jump, by byte of the word, and by value of that byte: where the byte's bits go.
    images: Vec<[[Word; 256]; ORDERS_PER_WORD / 8]>,
}

impl BitPermuter {
    fn new(pattern: &Pattern) -> Self {
        let mut images = Vec::new();
        for jump in Jump::all() {
            let mut by_byte = [[0; 256]; ORDERS_PER_WORD / 8];
            for (bit, transition) in pattern.orders.bits.transitions(jump).iter().enumerate() {
                for (value, image) in by_byte[bit / 8].iter_mut().enumerate() {
                    if (value >> (bit % 8)) & 1 == 1 {
                        *image |= 1 << transition.to;
                    }
                }
            }
            images.push(by_byte);
        }
        Self { images }
    }

    #[inline]
    fn apply(&self, jump: Jump, word: Word) -> Word {
        let mut permuted = 0;
        for (by_value, byte) in self.images[jump.index()].iter().zip(word.to_le_bytes()) {
            permuted |= by_value[usize::from(byte)];
        }
        permuted
    }
}

/// The sets of cells with their regions, from which the slides between them are worked out.
struct SetGraph<'a> {
    pattern: &'a Pattern,
    solved: Placement,
    /// The cells beside each cell.
    neighbours: Vec<CellSet>,
    /// One for each row of the database.
    sets: Vec<SetInfo>,
}

struct SetInfo {
    cells: CellSet,
    /// 0 if the set's placements are at an even distance, and 1 if they are at an odd one.
    parity: usize,
    /// The set's index among those of the same parity.
    index: usize,
    regions: Vec<CellSet>,
}

impl<'a> SetGraph<'a> {
    fn new(pattern: &'a Pattern) -> Self {
        let solved = pattern.placement(&pattern.tiles);
        let neighbours = neighbours(pattern);
        let mut sets = Vec::with_capacity(pattern.sets.len());
        let mut sets_by_parity = [0; 2];
        for &cells in &pattern.sets {
            // A cell's colour on a chessboard is the parity of its distance from the corner.
            let dark_cells_changed = cells_of(cells ^ solved.set)
                .filter(|&cell| pattern.cell_distance(cell, 0) % 2 == 1)
                .count();
            let parity = dark_cells_changed % 2;
            sets.push(SetInfo {
                cells,
                parity,
                index: sets_by_parity[parity],
                regions: regions_outside(cells, &neighbours),
            });
            sets_by_parity[parity] += 1;
        }
        Self {
            pattern,
            solved,
            neighbours,
            sets,
        }
    }

    fn regions(&self) -> usize {
        self.sets.iter().map(|set| set.regions.len()).sum()
    }

    /// The states of the even sets and of the odd sets, in which only the solved placement has been
    /// reached. Those in `kept_rows` share out `database` and `fifth_bits`, and all regions share
    /// out `bitmaps`.
    fn initial_states<'d>(
        self,
        kept_rows: Range<usize>,
        database: &'d mut [u8],
        fifth_bits: &'d mut [Word],
        bitmaps: &'d mut [Word],
    ) -> [Vec<SetState<'d>>; 2] {
        let words = self.pattern.orders.words.len();
        let mut rows = database
            .chunks_mut(self.pattern.row_bytes())
            .zip(fifth_bits.chunks_mut(words));
        let mut bitmaps = bitmaps.chunks_mut(words);

        let mut states = [Vec::new(), Vec::new()];
        for (number, set) in self.sets.iter().enumerate() {
            let mut regions = Vec::with_capacity(set.regions.len());
            for (&region, reached) in set.regions.iter().zip(&mut bitmaps) {
                regions.push(self.initial_region(set.cells, region, reached));
            }
            let mut row = None;
            if kept_rows.contains(&number) {
                let (bytes, fifth_bits) = rows.next().expect("there is room for each kept row");
                row = Some(Row::new(set.cells, bytes, fifth_bits));
            }
            states[set.parity].push(SetState { regions, row });
        }
        states
    }

    fn initial_region<'d>(
        &self,
        set: CellSet,
        region: CellSet,
        reached: &'d mut [Word],
    ) -> Region<'d> {
        let is_solved = set == self.solved.set && contains(region, self.pattern.blank_home);
        if is_solved {
            reached[usize::from(self.solved.word)] = 1 << self.solved.bit;
        }
        Region {
            slides_in: self.slides_into(set, region),
            reached,
            grew: is_solved,
        }
    }

    /// The slides that leave the tiles on `set` and the blank in `region`.
    fn slides_into(&self, set: CellSet, region: CellSet) -> Vec<SlideIn> {
        let mut slides = Vec::new();
        // A tile that slides from `from` to `to` takes the blank from `to` to `from`.
        for from in cells_of(region) {
            for to in cells_of(self.neighbours[usize::from(from)] & set) {
                let set_before = set ^ (1 << from) ^ (1 << to);
                let source = &self.sets[self.pattern.row(set_before)];
                let source_region = source
                    .regions
                    .iter()
                    .position(|&region| contains(region, to))
                    .expect("every cell outside a set is in one of its regions");
                slides.push(SlideIn {
                    source_set: source.index,
                    source_region,
                    jump: Jump::of_slide(set_before, from, to),
                });
            }
        }
        slides
    }
}

/// The cells beside each cell of the pattern's tray.
fn neighbours(pattern: &Pattern) -> Vec<CellSet> {
    let cells = pattern.grid.cells() as u8;
    let mut neighbours = vec![0; cells.into()];
    for cell in 0..cells {
        for other in 0..cells {
            if pattern.cell_distance(cell, other) == 1 {
                neighbours[usize::from(cell)] |= 1 << other;
            }
        }
    }
    neighbours
}

/// The connected parts of the cells outside `set`.
fn regions_outside(set: CellSet, neighbours: &[CellSet]) -> Vec<CellSet> {
    let mut regions: Vec<CellSet> = Vec::new();
    for (cell, &beside) in neighbours.iter().enumerate() {
        if contains(set, cell as u8) {
            continue;
        }
        // The cell joins all regions so far that it touches into one.
        let mut joined = 1 << cell;
        for touched in regions.extract_if(.., |region| *region & beside != 0) {
            joined |= touched;
        }
        regions.push(joined);
    }
    regions
}
