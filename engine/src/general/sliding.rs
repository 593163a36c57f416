//! The states of any sliding puzzle. [`super::digits`] defines their ranks and the terms used here.
//!
//! A child's rank is computed from its parent's, and never from a board. When two tiles pass each
//! other in the order of the slots, only the digit of the higher label changes, and only by one. So
//! a move adds or subtracts one weight for each pair of slots whose order it reverses.
//!
//! In the example of [`super::digits`], label 1 slides down, and the labels in the slots change
//! from `0 1 2` to `0 2 1`. Label 2 has one lower label fewer before it, which takes its weight of
//! 4 off the rank. The blank goes from cell 3 to cell 1, which takes off 2 more. So 23 becomes 17.
//!
//! Which slots a move reverses depends only on the blank's cell, and is worked out beforehand. A
//! negative change to a rank is stored as the unsigned number that has that effect when it is added
//! with wrapping.

use super::digits::Digits;
use super::sum::{Sum, flip_bit};
use super::unrank::{LatePatterns, Unranked, Unranker};
use super::{Rank, States, U192, wrapping_add};
use crate::error::Result;
use crate::guard::{Guard, Guards, Site, fingerprint};
use crate::puzzle::permutations::is_odd;
use crate::puzzle::{Board, Cell, Metric, Position, Puzzle, Slide};
use crate::store::Tally;

/// More than the cells of any puzzle whose ranks fit in 192 bits. Indexes are reduced modulo this
/// in the hot loops, which changes none of them but saves the bounds checks.
pub(super) const MAX_CELLS: usize = 64;

/// The change to a rank when one label goes from before another to after it. See [`swap_index`].
type SwapChanges<R> = [R; MAX_CELLS * MAX_CELLS];

/// The index in [`SwapChanges`] for the case that the label `first` goes behind the label `second`.
#[inline(always)]
fn swap_index(first: usize, second: usize) -> usize {
    (first * MAX_CELLS + second) % (MAX_CELLS * MAX_CELLS)
}

/// The boards of a puzzle whose ranks fit in `R`, and which has at most `8 * W` tiles.
#[derive(Hash)]
pub(crate) struct Sliding<R, const W: usize> {
    pub(super) puzzle: Puzzle,
    pub(super) digits: Digits,
    /// The result of [`Digits::weights`].
    pub(super) weights: Vec<R>,
    late_patterns: LatePatterns<W>,
    /// The weight of the blank's colour, which is the highest digit of a folded rank. If the ranks
    /// are not folded this is the bound, so that every rank has colour 0.
    colour_weight: R,
    /// The weight of each label's turn within [`Unranked::turns`].
    turn_weights: Vec<R>,
    swap_changes: Box<SwapChanges<R>>,
    /// The blank's cell, by colour and last digit. A digit that stands for no cell, which only a
    /// damaged rank can have, gives cell 0.
    blank_cells: [[u8; MAX_CELLS]; 2],
    /// The moves from each cell of the blank.
    moves: Vec<Vec<Move<R>>>,
}

/// What one move does to a rank.
#[derive(Hash)]
struct Move<R> {
    /// The change that comes from the blank's new cell.
    blank_change: R,
    swaps: Vec<Swap>,
    twists: Vec<Twist>,
}

/// Two slots of the parent whose tiles are in the opposite order in the child.
#[derive(Clone, Copy, Hash)]
struct Swap {
    earlier_slot: usize,
    later_slot: usize,
}

/// A slot of the parent, and how far a move turns the tile in it.
#[derive(Clone, Copy, Hash)]
struct Twist {
    slot: usize,
    amount: u64,
}

impl<R: Rank, const W: usize> Sliding<R, W> {
    pub fn new(puzzle: &Puzzle, digits: Digits) -> Self {
        let labels = digits.homes.len();
        let weights: Vec<R> = digits.weights().into_iter().map(R::narrow).collect();
        let colour_weight = if digits.is_folded() {
            weights[1]
        } else {
            R::narrow(digits.bound)
        };
        let sides = U192::from(puzzle.sides());
        let turn_weights = (0..labels)
            .map(|label| R::narrow(sides.pow(U192::from(labels - 1 - label))))
            .collect();
        let mut sliding = Self {
            puzzle: puzzle.clone(),
            late_patterns: LatePatterns::new(labels),
            colour_weight,
            turn_weights,
            swap_changes: swap_changes(&digits, &weights),
            blank_cells: blank_cells(&digits),
            moves: Vec::new(),
            digits,
            weights,
        };
        for blank in (0..puzzle.cells() as u32).map(Cell) {
            let moves = puzzle
                .moves(blank)
                .iter()
                .map(|slides| sliding.describe_move(blank, slides))
                .collect();
            sliding.moves.push(moves);
        }
        sliding
    }

    /// Plays a move on a board whose tiles are numbered by their slots. Tile 0 is the blank, so the
    /// tile that starts in a slot is the slot's number plus one.
    pub(super) fn numbered_slots_after(&self, blank: Cell, slides: &[Slide]) -> Board {
        let mut tiles = vec![0; self.puzzle.cells()];
        for (cell, tile) in self.digits.slots(blank).zip(1..) {
            tiles[cell.index()] = tile;
        }
        let mut board = Board::new(tiles).expect("each slot has one cell");
        for &slide in slides {
            board.slide(slide, self.puzzle.sides());
        }
        board
    }

    fn describe_move(&self, blank: Cell, slides: &[Slide]) -> Move<R> {
        let board = self.numbered_slots_after(blank, slides);
        let mut swaps = Vec::new();
        let mut twists = Vec::new();
        // The parent's slots of the tiles that have been seen so far, in the child's order.
        let mut slots_seen = Vec::new();
        for cell in self.digits.slots(board.blank()) {
            let slot = board.tiles()[cell.index()] as usize - 1;
            for &seen in &slots_seen {
                if slot < seen {
                    swaps.push(Swap {
                        earlier_slot: slot,
                        later_slot: seen,
                    });
                }
            }
            slots_seen.push(slot);
            let amount = u64::from(board.turns()[cell.index()]);
            if amount != 0 {
                twists.push(Twist { slot, amount });
            }
        }
        Move {
            blank_change: self.blank_term(board.blank()).minus(self.blank_term(blank)),
            swaps,
            twists,
        }
    }

    /// The part of a rank that comes from the blank's cell.
    pub(super) fn blank_term(&self, blank: Cell) -> R {
        let digits = self.digits.of_blank(blank);
        self.colour_weight * R::small(digits.colour as u64) + R::small(digits.last_digit as u64)
    }

    /// The blank's colour, which is 0 or 1.
    fn colour(&self, rank: R) -> usize {
        usize::from(rank >= self.colour_weight)
    }

    fn blank_cell(&self, rank: R) -> usize {
        let last_digit = rank.low() as usize & (self.digits.blank_radix - 1);
        let cell = self.blank_cells[self.colour(rank)][last_digit % MAX_CELLS];
        usize::from(cell) % MAX_CELLS
    }

    /// The number of `ranks` that have the blank at each cell.
    pub(super) fn count_by_blank(&self, ranks: &[R]) -> [usize; MAX_CELLS] {
        let mut counts = [0; MAX_CELLS];
        for &rank in ranks {
            counts[self.blank_cell(rank)] += 1;
        }
        counts
    }

    /// How far a label's tile is turned, given [`Unranked::turns`].
    fn turn(&self, turns: R, label: usize) -> u64 {
        (turns / self.turn_weights[label] % R::small(self.puzzle.sides().into())).low()
    }

    pub(super) fn board(&self, rank: R) -> Board {
        let unranked = Unranker::new(&self.weights, &self.late_patterns).unrank(rank);
        let goal = self.puzzle.goal();
        let blank = Cell(self.blank_cell(rank) as u32);

        // For each cell, the home of the tile or blank that is there, and how far it is turned.
        let mut homes = vec![goal.blank().0 as u8; self.puzzle.cells()];
        let mut turns = vec![0; self.puzzle.cells()];
        // The cells of labels 0 and 1.
        let mut lowest_cells = [0; 2];
        for (slot, cell) in self.digits.slots(blank).enumerate() {
            let label = unranked.label(slot);
            homes[cell.index()] = self.digits.homes[label].0 as u8;
            turns[cell.index()] = self.turn(unranked.turns, label) as u32;
            if label < 2 {
                lowest_cells[label] = cell.index();
            }
        }
        // In a folded rank the digit of label 1 is the colour, so labels 0 and 1 may have come out
        // in the wrong order. The right order makes the board odd exactly if the colour is 1.
        if self.digits.is_folded() && is_odd(&homes) != (self.colour(rank) == 1) {
            homes.swap(lowest_cells[0], lowest_cells[1]);
        }

        let tiles = homes
            .iter()
            .map(|&home| goal.tiles()[usize::from(home)])
            .collect();
        let board = Board::new(tiles).and_then(|board| board.with_turns(turns));
        board.expect("each label has one slot")
    }

    /// Does the work of [`States::expand`], and lets `amend` change the children. That is called
    /// with a cell of the blank, the parents that have it there, and their children, listed move by
    /// move. It returns the sum of its changes.
    ///
    /// Parents with the same cell of the blank have the same moves. They are gathered first, so
    /// that each move can be applied to all of them in a loop without branches.
    pub(super) fn expand_and(
        &self,
        ranks: &[R],
        children: &mut Vec<R>,
        guards: Guards,
        amend: impl Fn(usize, &[Unranked<R, W>], &mut [R]) -> R,
    ) -> Result<Sum<R>> {
        // The blank is on only half of the cells in one layer, and on some more often than others.
        let usual_len = 3 * ranks.len() / self.moves.len();
        let mut parents_by_blank = [const { Vec::new() }; MAX_CELLS];
        for parents in &mut parents_by_blank[..self.moves.len()] {
            parents.reserve(usual_len);
        }
        let mut unranker = Unranker::new(&self.weights, &self.late_patterns);
        // The checksums of the parents as they were made, less those that they have after use.
        let mut difference = 0u64;
        for &rank in ranks {
            let parent = unranker.unrank(rank);
            difference = difference.wrapping_add(parent.checksum());
            parents_by_blank[self.blank_cell(rank)].push(parent);
        }
        let mut sum = Sum::zero();
        for (blank, (parents, moves)) in parents_by_blank.iter_mut().zip(&self.moves).enumerate() {
            if parents.is_empty() {
                continue;
            }
            guards.expose(Site::UnrankedParents, |random| parents[0].flip_bit(random));
            let first = children.len();
            for effect in moves {
                sum += self.apply_move(effect, parents, children);
            }
            sum.total = wrapping_add(sum.total, amend(blank, parents, &mut children[first..]));
            for parent in std::hint::black_box(parents) {
                difference = difference.wrapping_sub(parent.checksum());
            }
        }
        let what = "boards that were being moved";
        guards.require(Guard::UnrankedParents, difference == 0, what)?;
        Ok(sum)
    }

    /// Appends to `children` the result of one move from each of `parents`, and returns their sum.
    fn apply_move(
        &self,
        effect: &Move<R>,
        parents: &[Unranked<R, W>],
        children: &mut Vec<R>,
    ) -> Sum<R> {
        let first = children.len();
        let mut sum = Sum::zero();
        children.extend(parents.iter().map(|parent| {
            let child = wrapping_add(parent.rank, effect.blank_change);
            sum.push(child);
            child
        }));
        let changes = self.move_tiles(effect, parents, &mut children[first..]);
        sum.total = wrapping_add(sum.total, changes);
        sum
    }

    /// Completes `children`, which are the ranks of `parents` with only the blank moved. Returns the
    /// sum of all changes.
    fn move_tiles(&self, effect: &Move<R>, parents: &[Unranked<R, W>], children: &mut [R]) -> R {
        let mut changes = R::small(0);
        for &swap in &effect.swaps {
            for (child, parent) in children.iter_mut().zip(parents) {
                let index = swap_index(
                    parent.label(swap.earlier_slot),
                    parent.label(swap.later_slot),
                );
                let change = self.swap_changes[index];
                *child = wrapping_add(*child, change);
                changes = wrapping_add(changes, change);
            }
        }
        for &twist in &effect.twists {
            for (child, parent) in children.iter_mut().zip(parents) {
                let label = parent.label(twist.slot);
                let weight = self.turn_weights[label] * self.weights[0];
                let old_turn = self.turn(parent.turns, label);
                let new_turn = (old_turn + twist.amount) % u64::from(self.puzzle.sides());
                let change = (weight * R::small(new_turn)).minus(weight * R::small(old_turn));
                *child = wrapping_add(*child, change);
                changes = wrapping_add(changes, change);
            }
        }
        changes
    }
}

fn swap_changes<R: Rank>(digits: &Digits, weights: &[R]) -> Box<SwapChanges<R>> {
    let zero = R::small(0);
    let mut changes = Box::new([zero; MAX_CELLS * MAX_CELLS]);
    // A folded rank does not record the order of labels 0 and 1, so swapping them changes nothing.
    let first_recorded = if digits.is_folded() { 2 } else { 1 };
    for (high, &weight) in weights.iter().enumerate().skip(first_recorded) {
        for low in 0..high {
            changes[swap_index(high, low)] = weight;
            changes[swap_index(low, high)] = zero.minus(weight);
        }
    }
    changes
}

fn blank_cells(digits: &Digits) -> [[u8; MAX_CELLS]; 2] {
    let mut blank_cells = [[0; MAX_CELLS]; 2];
    for (colour, cells) in digits.cells_by_colour.iter().enumerate() {
        for (last_digit, cell) in cells.iter().enumerate() {
            blank_cells[colour][last_digit] = cell.0 as u8;
        }
    }
    blank_cells
}

impl<R: Rank, const W: usize> States for Sliding<R, W> {
    type Rank = R;

    fn start(&self) -> R {
        let blank = self.puzzle.home();
        let label_at = |cell| self.digits.label_of(cell);
        let labels: Vec<usize> = self.digits.slots(blank).map(label_at).collect();
        // Every label's digit is zero if the labels are in descending order. From there, it takes
        // one swap for each pair that is in ascending order to reach the solved board.
        let mut rank = self.blank_term(blank);
        for (slot, &label) in labels.iter().enumerate() {
            for &earlier in &labels[..slot] {
                if earlier < label {
                    rank = rank + self.swap_changes[swap_index(label, earlier)];
                }
            }
        }
        rank
    }

    fn bound(&self) -> R {
        R::narrow(self.digits.bound)
    }

    fn bipartite(&self) -> bool {
        // A slide exchanges the blank with a tile, and so changes the parity of the board.
        self.puzzle.metric() == Metric::Single
    }

    /// Most moves change only low digits, except that every move changes a folded rank's colour.
    fn typical_child(&self, rank: R) -> R {
        if !self.digits.is_folded() {
            rank
        } else if self.colour(rank) == 0 {
            rank + self.colour_weight
        } else {
            rank - self.colour_weight
        }
    }

    fn expand(&self, ranks: &[R], children: &mut Vec<R>, guards: Guards) -> Result<Sum<R>> {
        self.expand_and(ranks, children, guards, |_, _, _| R::small(0))
    }

    fn fingerprint(&self) -> u64 {
        fingerprint(self)
    }

    fn flip_bit(&mut self, random: u64) {
        let labels = self.weights.len();
        let home = self.puzzle.home().index();
        let (table, random) = (random % 4, random / 4);
        match table {
            0 => flip_bit(&mut self.weights[..labels - 1], random),
            1 => {
                let row = swap_index(labels - 1, 0);
                flip_bit(&mut self.swap_changes[row..row + labels], random);
            }
            2 => {
                let change = &mut self.moves[home][0].blank_change;
                flip_bit(std::slice::from_mut(change), random);
            }
            _ => self.late_patterns.flip_bit(random),
        }
    }

    fn position(&self, rank: R) -> Position {
        Position::Board(self.board(rank))
    }

    fn tally(&self, ranks: &[R], tally: &mut Tally) {
        for (cell, states) in self.count_by_blank(ranks).into_iter().enumerate() {
            tally.add(Some(cell), states as u64);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_in_the_module_comments_is_right() {
        let tray = Puzzle::tray(2, 2).unwrap().with_home(Cell(3)).unwrap();
        let puzzle = tray.with_metric(Metric::Multi).unwrap();
        let states = Sliding::<u64, 2>::new(&puzzle, Digits::of(&puzzle).unwrap());
        assert_eq!(states.start(), 23);
        let mut children = Vec::new();
        let sum = states.expand(&[23], &mut children, Guards::default());
        assert_eq!(sum.unwrap(), Sum::of(&children));
        assert!(children.contains(&17), "{children:?}");
        let board = Board::new(vec![1, 0, 3, 2]).unwrap();
        assert_eq!(states.position(17), Position::Board(board));
    }
}
