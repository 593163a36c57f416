//! The boards of a square tray or torus, of which only one of each pair of mirror images is stored.
//!
//! If the blank's home lies on a diagonal, that diagonal is a *mirror*. The *image* of a board is
//! made by reflecting it, and then replacing each tile with the one whose home is the reflection of
//! its own. The solved board is its own image, so a board and its image have the same depth.
//!
//! ```text
//! 1 2 3     reflected    1 4 7     tiles replaced    1 2 3
//! 4 5 6        -->       2 5 .          -->          4 5 .
//! 7 . 8                  3 6 8                       7 8 6
//! ```
//!
//! # Which of the two is stored
//!
//! The *score* of a board is the sum, over its tiles, of the tile's cell times a factor. The factor
//! is 1 for the highest label, and three times as large for each lower one. The board with the
//! lower score is stored, or if the scores are equal, the one with the lower rank.
//!
//! Comparing the ranks alone would be simpler, but it would take the rank of every child's image,
//! which has to be computed from the whole board. A board's *lead*, which is its score less that of
//! its image, changes by one value from a table for each tile that slides. And as the lead depends
//! mostly on tiles that seldom move, few children have to be replaced by their images.
//!
//! # Boards that are their own image
//!
//! These few boards count once, and all others twice. To tell them apart without unranking, their
//! ranks are raised by the bound of [`Digits`], which puts them after all others.
//!
//! No move is its own image, since a diagonal exchanges rows with columns. So the moves come in
//! pairs too, and each child stands for two.

use super::digits::Digits;
use super::sliding::{MAX_CELLS, Sliding};
use super::sum::{Sum, flip_bit};
use super::unrank::Unranked;
use super::{Rank, States, U192, wrapping_add};
use crate::error::Result;
use crate::guard::{Guard, Guards, fingerprint};
use crate::puzzle::{Board, Cell, Position, Puzzle, Reflection, Slide};
use crate::store::Tally;
use std::array::from_fn;

/// On a smaller torus, two different moves can slide the same tile.
const MIN_SIDE: usize = 3;
/// The ranks of a larger square do not fit in 192 bits, nor its scores in 64.
const MAX_SIDE: usize = 6;

/// A number for each label.
type ByLabel = [i64; MAX_CELLS];

/// The reflection in the diagonal on which a puzzle's blank has its home.
#[derive(Hash)]
pub(crate) struct Mirror {
    /// The image of each cell.
    cells: Vec<Cell>,
}

impl Mirror {
    /// Returns `None` if the puzzle has no such diagonal. Of two, it takes the one through cell 0.
    pub fn of(puzzle: &Puzzle) -> Option<Self> {
        let grid = puzzle.grid()?;
        if !(MIN_SIDE..=MAX_SIDE).contains(&grid.rows()) {
            return None;
        }
        let home = puzzle.home();
        [Reflection::DIAGONAL, Reflection::ANTIDIAGONAL]
            .into_iter()
            .filter_map(|reflection| reflection.cells(grid, grid))
            .find(|cells| cells[home.index()] == home)
            .map(|cells| Self { cells })
    }

    fn image_of(&self, cell: Cell) -> Cell {
        self.cells[cell.index()]
    }
}

/// The stored boards of a puzzle with a mirror. The parameters are those of [`Sliding`].
#[derive(Hash)]
pub(crate) struct Mirrored<R, const W: usize> {
    boards: Sliding<R, W>,
    mirror: Mirror,
    /// The bound of `boards`, which is added to the rank of a board that is its own image.
    own_images_from: R,
    /// Indexed by a label.
    label_images: Vec<LabelImage<R, W>>,
    /// For each cell, what each label adds to the lead by lying there.
    lead_terms: Vec<ByLabel>,
    /// The moves from each cell of the blank, in the order of [`Puzzle::moves`].
    moves: Vec<Vec<MirroredMove<R>>>,
}

/// What it takes to rank the label that replaces some label in an image.
#[derive(Hash)]
struct LabelImage<R, const W: usize> {
    /// What each value of its digit adds to the rank.
    rank_terms: [R; MAX_CELLS],
    /// A byte for each label, which is 1 if the image of that label is higher than this image.
    digit_steps: [u64; W],
}

/// What one move does to the lead, and how to find the image of the child.
#[derive(Hash)]
struct MirroredMove<R> {
    slides: Vec<LeadChange>,
    /// For each slot of the child's image, the parent's slot that its tile comes from.
    image_slots: Vec<u8>,
    /// The part of that image's rank that comes from the blank's cell.
    image_blank_term: R,
}

/// A slot of the parent whose tile slides, and the change to the lead for each label in it.
#[derive(Hash)]
struct LeadChange {
    slot: usize,
    by_label: ByLabel,
}

impl<R: Rank, const W: usize> Mirrored<R, W> {
    pub fn new(puzzle: &Puzzle, mirror: Mirror) -> Self {
        // A folded rank leaves out the order of two labels, which the lead depends on.
        let digits = Digits::unfolded(puzzle).expect("a square with a mirror is small enough");
        assert!(digits.bound * U192::from(2) <= R::narrow(U192::MAX).wide());
        let image_of_home = |&home: &Cell| digits.label_of(mirror.image_of(home));
        let images: Vec<usize> = digits.homes.iter().map(image_of_home).collect();
        let mut mirrored = Self {
            own_images_from: R::narrow(digits.bound),
            lead_terms: lead_terms(&mirror, &images),
            label_images: label_images(&digits, &images),
            boards: Sliding::new(puzzle, digits),
            mirror,
            moves: Vec::new(),
        };
        for blank in (0..puzzle.cells() as u32).map(Cell) {
            let moves = puzzle
                .moves(blank)
                .iter()
                .map(|slides| mirrored.describe_move(blank, slides))
                .collect();
            mirrored.moves.push(moves);
        }
        mirrored
    }

    fn describe_move(&self, blank: Cell, slides: &[Slide]) -> MirroredMove<R> {
        let board = self.boards.numbered_slots_after(blank, slides);
        let parent_slot_at = |cell: Cell| board.tiles()[cell.index()] as usize - 1;
        let mut changes = Vec::new();
        let mut to = blank;
        for slide in slides {
            let old_terms = &self.lead_terms[slide.from.index()];
            let new_terms = &self.lead_terms[to.index()];
            changes.push(LeadChange {
                slot: parent_slot_at(to),
                by_label: from_fn(|label| new_terms[label] - old_terms[label]),
            });
            to = slide.from;
        }
        let image_blank = self.mirror.image_of(board.blank());
        let image_cells = self.boards.digits.slots(image_blank);
        MirroredMove {
            slides: changes,
            image_slots: image_cells
                .map(|cell| parent_slot_at(self.mirror.image_of(cell)) as u8)
                .collect(),
            image_blank_term: self.boards.blank_term(image_blank),
        }
    }

    /// The rank of the image of the child that `effect` leads to. `label_in` reads the parent's slots.
    fn rank_of_image(&self, label_in: impl Fn(usize) -> usize, effect: &MirroredMove<R>) -> R {
        let mut rank = effect.image_blank_term;
        // For each label, the digit that its image would have if it were in the next slot.
        let mut digits = [[0u8; 8]; W];
        for &slot in &effect.image_slots {
            // Only a flipped bit gives a higher label, and the parent's checksum will show that.
            let label = label_in(slot.into()).min(self.label_images.len() - 1);
            let digit = digits.as_flattened()[label];
            let image = &self.label_images[label];
            rank = wrapping_add(rank, image.rank_terms[usize::from(digit) % MAX_CELLS]);
            for (word, steps) in digits.iter_mut().zip(image.digit_steps) {
                *word = u64::from_le_bytes(*word).wrapping_add(steps).to_le_bytes();
            }
        }
        rank
    }

    /// Replaces each of `children` with the rank under which it is stored, and returns the sum of
    /// the changes. The arguments are those that [`Sliding::expand_and`] gives.
    fn choose_images(&self, blank: usize, parents: &[Unranked<R, W>], children: &mut [R]) -> R {
        let mut changes = R::small(0);
        // The slots of a square are its cells in their own order, without the blank's.
        let terms_by_slot: [[&ByLabel; 8]; W] = from_fn(|word| {
            from_fn(|byte| {
                let slot = 8 * word + byte;
                let cell = slot + usize::from(slot >= blank);
                self.lead_terms.get(cell).unwrap_or(&[0; MAX_CELLS])
            })
        });
        for (number, parent) in parents.iter().enumerate() {
            let label_in = parent.labels();
            let add_term = |lead: i64, terms: &ByLabel, slot: usize| {
                lead.wrapping_add(terms[label_in(slot) % MAX_CELLS])
            };
            let mut parent_lead = 0;
            for (slot, terms) in terms_by_slot.as_flattened().iter().enumerate() {
                parent_lead = add_term(parent_lead, terms, slot);
            }
            for (move_number, effect) in self.moves[blank].iter().enumerate() {
                let mut lead = parent_lead;
                for slide in &effect.slides {
                    lead = add_term(lead, &slide.by_label, slide.slot);
                }
                if lead < 0 {
                    continue;
                }
                let child = &mut children[move_number * parents.len() + number];
                let rank = *child;
                let image = self.rank_of_image(&label_in, effect);
                let stored = if lead > 0 {
                    image
                } else if image == rank {
                    wrapping_add(rank, self.own_images_from)
                } else {
                    rank.min(image)
                };
                *child = stored;
                changes = wrapping_add(changes, stored.minus(rank));
            }
        }
        changes
    }

    /// Makes every move from boards whose `ranks` have not been raised.
    fn expand_boards(&self, ranks: &[R], children: &mut Vec<R>, guards: Guards) -> Result<Sum<R>> {
        self.boards
            .expand_and(ranks, children, guards, |blank, parents, children| {
                self.choose_images(blank, parents, children)
            })
    }

    /// Expands a board that is its own image. The two moves of each pair start from that same
    /// board, and are stored as the same child, so only one of them is kept.
    fn expand_own_image(&self, rank: R, children: &mut Vec<R>, guards: Guards) -> Result<Sum<R>> {
        let mut all = Vec::new();
        let board = rank.minus(self.own_images_from);
        let mut left_over = self.expand_boards(&[board], &mut all, guards)?;
        all.sort_unstable();
        let mut kept = Sum::zero();
        for &child in all.iter().step_by(2) {
            children.push(child);
            kept.push(child);
        }
        left_over -= kept;
        let what = "the neighbours of some states";
        guards.require(Guard::RankSets, left_over == kept, what)?;
        Ok(kept)
    }

    /// The rank that `boards` has for a stored state.
    fn board_rank(&self, rank: R) -> R {
        if rank < self.own_images_from {
            rank
        } else {
            rank - self.own_images_from
        }
    }
}

/// `images` has the label that replaces each label.
fn label_images<R: Rank, const W: usize>(
    digits: &Digits,
    images: &[usize],
) -> Vec<LabelImage<R, W>> {
    let weights = digits.weights();
    let describe = |&image: &usize| {
        let mut steps = [[0; 8]; W];
        for (step, &other) in steps.as_flattened_mut().iter_mut().zip(images) {
            *step = u8::from(other > image);
        }
        LabelImage {
            rank_terms: from_fn(|digit| R::narrow(weights[image] * U192::from(digit))),
            digit_steps: steps.map(u64::from_le_bytes),
        }
    };
    images.iter().map(describe).collect()
}

fn lead_terms(mirror: &Mirror, label_images: &[usize]) -> Vec<ByLabel> {
    let highest_label = label_images.len() - 1;
    let score = |cell: usize, label: usize| cell as i64 * 3i64.pow((highest_label - label) as u32);
    let mut terms = vec![[0; MAX_CELLS]; mirror.cells.len()];
    for (cell, cell_image) in mirror.cells.iter().enumerate() {
        for (label, &label_image) in label_images.iter().enumerate() {
            terms[cell][label] = score(cell, label) - score(cell_image.index(), label_image);
        }
    }
    terms
}

impl<R: Rank, const W: usize> States for Mirrored<R, W> {
    type Rank = R;

    fn start(&self) -> R {
        self.boards.start() + self.own_images_from
    }

    fn bound(&self) -> R {
        self.own_images_from + self.own_images_from
    }

    fn bipartite(&self) -> bool {
        self.boards.bipartite()
    }

    fn pairs_end(&self) -> R {
        self.own_images_from
    }

    fn expand(&self, ranks: &[R], children: &mut Vec<R>, guards: Guards) -> Result<Sum<R>> {
        let (pairs, own_images) = self.split_pairs(ranks);
        let mut sum = self.expand_boards(pairs, children, guards)?;
        for &rank in own_images {
            sum += self.expand_own_image(rank, children, guards)?;
        }
        Ok(sum)
    }

    fn fingerprint(&self) -> u64 {
        fingerprint(self)
    }

    fn flip_bit(&mut self, random: u64) {
        let home = self.boards.puzzle.home().index();
        let effect = &mut self.moves[home][0];
        let highest_label = self.boards.weights.len() - 1;
        let (table, random) = (random % 4, random / 4);
        match table {
            0 => self.lead_terms[home][highest_label] ^= 1 << (random % 64),
            1 => self.label_images[highest_label].digit_steps[0] ^= 1 << (random % 64),
            2 => flip_bit(std::slice::from_mut(&mut effect.image_blank_term), random),
            _ => self.boards.flip_bit(random),
        }
    }

    fn position(&self, rank: R) -> Position {
        self.boards.position(self.board_rank(rank))
    }

    fn image_position(&self, rank: R) -> Position {
        let board = self.boards.board(rank);
        let goal = self.boards.puzzle.goal();
        let mut tile_images = vec![0; goal.tiles().len()];
        for (&tile, home_image) in goal.tiles().iter().zip(&self.mirror.cells) {
            tile_images[tile as usize] = goal.tiles()[home_image.index()];
        }
        let cell_images = self.mirror.cells.iter();
        let tiles = cell_images.map(|cell| tile_images[board.tiles()[cell.index()] as usize]);
        Position::Board(Board::new(tiles.collect()).expect("each tile has one image"))
    }

    fn tally(&self, ranks: &[R], tally: &mut Tally) {
        let (pairs, own_images) = self.split_pairs(ranks);
        let counts = self.boards.count_by_blank(pairs);
        for (cell, image) in self.mirror.cells.iter().enumerate() {
            tally.add(Some(cell), (counts[cell] + counts[image.index()]) as u64);
        }
        for &rank in own_images {
            self.boards.tally(&[self.board_rank(rank)], tally);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_in_the_module_comment_is_right() {
        let tray = Puzzle::tray(3, 3).unwrap();
        let states = Mirrored::<u64, 2>::new(&tray, Mirror::of(&tray).unwrap());
        let mut children = Vec::new();
        let sum = states.expand(&[states.start()], &mut children, Guards::default());
        assert_eq!(sum.unwrap(), Sum::of(&children));
        let [child] = children[..] else {
            panic!("the two moves are not one pair: {children:?}");
        };
        let board = |tiles: [_; 9]| Position::Board(Board::new(tiles.to_vec()).unwrap());
        assert_eq!(states.position(child), board([1, 2, 3, 4, 5, 6, 7, 0, 8]));
        let image = states.image_position(child);
        assert_eq!(image, board([1, 2, 3, 4, 5, 0, 7, 8, 6]));
    }
}
