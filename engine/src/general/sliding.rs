//! The boards of any puzzle as ranks.
//!
//! Tiles are *labelled* from 0, those farthest from the blank's home first, since they are stirred last. From its
//! highest digit down, a rank holds each label's turn, then for each label the number of lower labels in the slots
//! before it, and last the blank's cell in a whole number of bits.
//!
//! When two tiles pass each other in the order of the slots, only the higher label's digit changes, by one. So a move
//! adds one weight for each pair of slots that it reverses, and no child is ranked from scratch.

use super::odometer::{Odometer, Slots};
use super::{Rank, States, U192};
use crate::error::Result;
use crate::puzzle::{Board, Cell, Metric, Puzzle, Slide, Tile};
use crate::store::Tally;
use crate::sweep::Position;

/// More than the cells of any puzzle whose ranks fit in 192 bits.
const MAX_CELLS: usize = 64;

/// The number above all ranks of a puzzle, if it fits.
pub(super) fn bound(puzzle: &Puzzle) -> Option<U192> {
    let mut radixes = (1..puzzle.cells()).map(|labels| U192::from(labels * puzzle.sides() as usize));
    radixes.try_fold(U192::from(puzzle.cells().next_power_of_two()), U192::checked_mul)
}

pub(super) struct Sliding<R, const W: usize> {
    puzzle: Puzzle,
    blank_mask: usize,
    /// The tile with each label.
    tiles: Vec<Tile>,
    /// By label, the weight of its place among the lower labels.
    weights: Vec<R>,
    /// By label, the weight of its turn, in units of the first of `weights`.
    turn_weights: Vec<R>,
    /// What a rank gains, wrapping, when label `a` goes from before label `b` to after it, at `a * MAX_CELLS + b`.
    passes: Box<[R; MAX_CELLS * MAX_CELLS]>,
    /// By the blank's cell.
    moves: Vec<Vec<Move>>,
}

struct Move {
    blank: Cell,
    /// The pairs of slots, lower first, whose tiles change their order.
    reversed: Vec<(usize, usize)>,
    /// The slots whose tiles turn, and how far.
    twists: Vec<(usize, u64)>,
}

impl Move {
    fn new(puzzle: &Puzzle, blank: Cell, slides: &[Slide]) -> Self {
        // On this board each tile's number is its slot plus one.
        let mut board = puzzle.clone().with_home(blank).expect("the cell is the puzzle's").goal();
        for &slide in slides {
            board.slide(slide, puzzle.sides());
        }
        let tiles = board.tiles().iter().zip(board.turns()).filter(|(tile, _)| **tile != 0);
        let after: Vec<(usize, u64)> = tiles.map(|(&tile, &turn)| (tile as usize - 1, turn.into())).collect();
        let pairs = after.iter().enumerate().flat_map(|(at, late)| after[..at].iter().map(|early| (late.0, early.0)));
        let reversed = pairs.filter(|(lower, higher)| lower < higher).collect();
        Self { blank: board.blank(), reversed, twists: after.into_iter().filter(|&(_, turn)| turn != 0).collect() }
    }
}

/// A board taken apart.
#[derive(Clone, Copy)]
struct Parent<R, const W: usize> {
    rank: R,
    slots: Slots<W>,
    turns: R,
}

impl<R: Rank, const W: usize> Sliding<R, W> {
    /// The space of a puzzle whose [`bound`] fits in `R`, and whose tiles fit in `W` words.
    pub fn new(puzzle: &Puzzle) -> Self {
        let (goal, distances) = (puzzle.goal(), distances(puzzle));
        let mut homes: Vec<usize> = (0..puzzle.cells()).filter(|&cell| cell != puzzle.home().index()).collect();
        homes.sort_by_key(|&cell| std::cmp::Reverse(distances[cell]));
        let mut weights = vec![U192::from(puzzle.cells().next_power_of_two()); homes.len().max(1)];
        for label in (1..homes.len()).rev() {
            weights[label - 1] = weights[label] * U192::from(label + 1);
        }
        let sides = U192::from(puzzle.sides());
        let turn_weights = (0..homes.len()).rev().map(|lower| R::narrow(sides.pow(U192::from(lower)))).collect();
        let weights: Vec<R> = weights.into_iter().map(R::narrow).collect();
        let mut passes = Box::new([R::small(0); MAX_CELLS * MAX_CELLS]);
        for (high, low) in (0..homes.len()).flat_map(|high| (0..high).map(move |low| (high, low))) {
            passes[high * MAX_CELLS + low] = weights[high];
            passes[low * MAX_CELLS + high] = R::small(0).minus(weights[high]);
        }
        let moves = |blank| puzzle.moves(blank).iter().map(|slides| Move::new(puzzle, blank, slides)).collect();
        Self {
            puzzle: puzzle.clone(),
            blank_mask: puzzle.cells().next_power_of_two() - 1,
            tiles: homes.iter().map(|&cell| goal.tiles()[cell]).collect(),
            weights,
            turn_weights,
            passes,
            moves: (0..puzzle.cells() as u32).map(Cell).map(moves).collect(),
        }
    }

    fn blank(&self, rank: R) -> usize {
        rank.low() as usize & self.blank_mask & (MAX_CELLS - 1)
    }

    fn count_blanks(&self, ranks: &[R]) -> [usize; MAX_CELLS] {
        let mut counts = [0; MAX_CELLS];
        ranks.iter().for_each(|&rank| counts[self.blank(rank)] += 1);
        counts
    }

    /// A label's turn, from the digits above the order of the labels.
    fn turn(&self, turns: R, label: usize) -> u64 {
        (turns / self.turn_weights[label] % R::small(self.puzzle.sides().into())).low()
    }

    /// Turns `children`, which begin as the ranks of `parents` with the blank moved, into those that `step` makes.
    fn apply(&self, step: &Move, parents: &[Parent<R, W>], children: &mut [R]) {
        for &(lower, higher) in &step.reversed {
            for (child, Parent { slots, .. }) in children.iter_mut().zip(parents) {
                let pass = (slots.label(lower) * MAX_CELLS + slots.label(higher)) % self.passes.len();
                *child = child.plus(self.passes[pass]).0;
            }
        }
        for &(slot, twist) in &step.twists {
            for (child, parent) in children.iter_mut().zip(parents) {
                let label = parent.slots.label(slot);
                let (turn, weight) = (self.turn(parent.turns, label), self.turn_weights[label] * self.weights[0]);
                let turned = (turn + twist) % u64::from(self.puzzle.sides());
                *child = *child - weight * R::small(turn) + weight * R::small(turned);
            }
        }
    }
}

impl<R: Rank, const W: usize> States for Sliding<R, W> {
    type Rank = R;

    fn start(&self) -> R {
        // On the solved board the tiles lie in the order of their numbers.
        let digits = self.tiles.iter().enumerate().map(|(label, tile)| {
            let before = self.tiles[..label].iter().filter(|&lower| lower < tile).count();
            self.weights[label] * R::small(before as u64)
        });
        digits.fold(R::small(self.puzzle.home().0.into()), |rank, digit| rank + digit)
    }

    fn bound(&self) -> R {
        R::narrow(bound(&self.puzzle).expect("the rank's width was chosen by the bound"))
    }

    fn bipartite(&self) -> bool {
        // A slide swaps the blank with a tile, and so changes a board's parity.
        self.puzzle.metric() == Metric::Single
    }

    /// Groups the parents by the blank's cell, so that each move is a loop without a branch.
    fn expand(&self, ranks: &[R], children: &mut Vec<R>) -> Result<()> {
        let mut groups = self.count_blanks(ranks).map(Vec::with_capacity);
        let mut odometer = Odometer::new(&self.weights);
        for &rank in ranks {
            let (slots, turns) = odometer.read(rank);
            groups[self.blank(rank)].push(Parent { rank, slots, turns });
        }
        for (blank, (parents, moves)) in groups.iter().zip(&self.moves).enumerate() {
            for step in moves.iter().filter(|_| !parents.is_empty()) {
                let (first, shift) = (children.len(), R::small(step.blank.0.into()).minus(R::small(blank as u64)));
                children.extend(parents.iter().map(|parent| parent.rank.plus(shift).0));
                self.apply(step, parents, &mut children[first..]);
            }
        }
        Ok(())
    }

    fn position(&self, rank: R) -> Position {
        let (slots, turns) = Odometer::<R, W>::new(&self.weights).read(rank);
        let labels = (0..self.tiles.len()).map(|slot| slots.label(slot));
        let mut cells: Vec<_> = labels.map(|label| (self.tiles[label], self.turn(turns, label) as u32)).collect();
        cells.insert(self.blank(rank).min(cells.len()), (0, 0));
        let (tiles, turns) = cells.into_iter().unzip();
        Position::Board(Board::new(tiles).and_then(|board| board.with_turns(turns)).expect("each label has one slot"))
    }

    fn tally(&self, ranks: &[R], tally: &mut Tally) {
        self.count_blanks(ranks)
            .into_iter()
            .enumerate()
            .for_each(|(cell, states)| tally.add(Some(cell), states as u64));
    }
}

/// The slides that the blank needs from its home to each cell, and the greatest number for those out of its reach.
fn distances(puzzle: &Puzzle) -> Vec<u32> {
    let mut distances = vec![u32::MAX; puzzle.cells()];
    let mut queue = std::collections::VecDeque::from([(puzzle.home(), 0)]);
    while let Some((cell, distance)) = queue.pop_front() {
        if distance < distances[cell.index()] {
            distances[cell.index()] = distance;
            queue.extend(puzzle.slides(cell).into_iter().map(|slide| (slide.from, distance + 1)));
        }
    }
    distances
}
