//! The boards of any puzzle as ranks, whose [digits](super::digits) a move changes in place.
//!
//! When two tiles pass each other in the order of the slots, only the higher label's digit changes, by one. So a move
//! adds one weight for each pair of slots that it reverses, and no child is ranked from scratch.

use super::digits::Digits;
use super::odometer::{Endings, Odometer, Reading};
use super::{Rank, States, U192};
use crate::error::Result;
use crate::puzzle::Position;
use crate::puzzle::permutations::is_odd;
use crate::puzzle::{Board, Cell, Metric, Puzzle, Slide};
use crate::store::Tally;

/// More than the cells of any puzzle whose ranks fit in 192 bits.
const MAX_CELLS: usize = 64;

pub(crate) struct Sliding<R, const W: usize> {
    puzzle: Puzzle,
    digits: Digits,
    /// See [`Digits::weights`].
    weights: Vec<R>,
    endings: Endings<W>,
    /// The weight of the blank's colour; the bound if the puzzle is not folded.
    colour_weight: R,
    /// By label, the weight of its turn, in units of the first of `weights`.
    turn_weights: Vec<R>,
    /// What a rank gains, wrapping, when label `a` goes from before label `b` to after it, at `a * MAX_CELLS + b`.
    passes: Box<[R; MAX_CELLS * MAX_CELLS]>,
    /// By colour and last digit. A damaged rank that names no cell is given cell 0.
    blanks: [[u8; MAX_CELLS]; 2],
    /// By the blank's cell.
    moves: Vec<Vec<Move<R>>>,
}

struct Move<R> {
    /// What a rank gains, wrapping, from the blank's new cell.
    shift: R,
    /// The pairs of slots, lower first, whose tiles change their order.
    reversed: Vec<(usize, usize)>,
    /// The slots whose tiles turn, and how far.
    twists: Vec<(usize, u64)>,
}

impl<R: Rank, const W: usize> Sliding<R, W> {
    /// The boards of a puzzle whose bound fits in `R`, and whose tiles fit in `W` words.
    pub fn new(puzzle: &Puzzle, digits: Digits) -> Self {
        let (labels, sides) = (digits.homes.len(), U192::from(puzzle.sides()));
        let turn_weights = (0..labels)
            .rev()
            .map(|lower| R::narrow(sides.pow(U192::from(lower))))
            .collect();
        let weights: Vec<R> = digits.weights().into_iter().map(R::narrow).collect();
        let (colour_weight, first_ranked) = if digits.is_folded() {
            (weights[1], 2)
        } else {
            (R::narrow(digits.bound), 1)
        };
        let mut passes = Box::new([R::small(0); MAX_CELLS * MAX_CELLS]);
        for (high, low) in
            (first_ranked..labels).flat_map(|high| (0..high).map(move |low| (high, low)))
        {
            passes[high * MAX_CELLS + low] = weights[high];
            passes[low * MAX_CELLS + high] = R::small(0).minus(weights[high]);
        }
        let mut blanks = [[0; MAX_CELLS]; 2];
        for (table, cells) in blanks.iter_mut().zip(&digits.blanks) {
            table
                .iter_mut()
                .zip(cells)
                .for_each(|(entry, cell)| *entry = cell.0 as u8);
        }
        let (endings, moves) = (Endings::new(labels), Vec::new());
        let mut sliding = Self {
            puzzle: puzzle.clone(),
            digits,
            weights,
            endings,
            colour_weight,
            turn_weights,
            passes,
            blanks,
            moves,
        };
        let moves = |blank| {
            puzzle
                .moves(blank)
                .iter()
                .map(|slides| sliding.describe(blank, slides))
                .collect()
        };
        sliding.moves = (0..puzzle.cells() as u32).map(Cell).map(moves).collect();
        sliding
    }

    /// Plays a move on a board whose tiles are numbered by their slots, from 1.
    fn describe(&self, blank: Cell, slides: &[Slide]) -> Move<R> {
        let mut tiles = vec![0; self.puzzle.cells()];
        self.digits
            .slots(blank)
            .zip(1..)
            .for_each(|(cell, tile)| tiles[cell.index()] = tile);
        let mut board = Board::new(tiles).expect("each slot has one cell");
        for &slide in slides {
            board.slide(slide, self.puzzle.sides());
        }
        let content = |cell: Cell| {
            (
                board.tiles()[cell.index()] as usize - 1,
                board.turns()[cell.index()].into(),
            )
        };
        let after: Vec<(usize, u64)> = self.digits.slots(board.blank()).map(content).collect();
        let pairs = after
            .iter()
            .enumerate()
            .flat_map(|(at, late)| after[..at].iter().map(|early| (late.0, early.0)));
        Move {
            shift: self
                .blank_share(board.blank())
                .minus(self.blank_share(blank)),
            reversed: pairs.filter(|(lower, higher)| lower < higher).collect(),
            twists: after
                .iter()
                .copied()
                .filter(|&(_, turn)| turn != 0)
                .collect(),
        }
    }

    /// What the blank's cell adds to a rank.
    fn blank_share(&self, blank: Cell) -> R {
        let (colour, digit) = self.digits.of_blank(blank);
        self.colour_weight * R::small(colour as u64) + R::small(digit as u64)
    }

    fn blank(&self, rank: R) -> usize {
        let digit = rank.low() as usize & (self.digits.blank_radix - 1);
        usize::from(self.blanks[usize::from(rank >= self.colour_weight)][digit % MAX_CELLS])
            % MAX_CELLS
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
    fn apply(&self, step: &Move<R>, parents: &[Reading<R, W>], children: &mut [R]) {
        for &(lower, higher) in &step.reversed {
            for (child, parent) in children.iter_mut().zip(parents) {
                let pass =
                    (parent.label(lower) * MAX_CELLS + parent.label(higher)) % self.passes.len();
                *child = child.plus(self.passes[pass]).0;
            }
        }
        for &(slot, twist) in &step.twists {
            for (child, parent) in children.iter_mut().zip(parents) {
                let label = parent.label(slot);
                let (turn, weight) = (
                    self.turn(parent.turns, label),
                    self.turn_weights[label] * self.weights[0],
                );
                let turned = (turn + twist) % u64::from(self.puzzle.sides());
                *child = *child - weight * R::small(turn) + weight * R::small(turned);
            }
        }
    }
}

impl<R: Rank, const W: usize> States for Sliding<R, W> {
    type Rank = R;

    fn start(&self) -> R {
        let (homes, home) = (&self.digits.homes, self.puzzle.home());
        let label = |cell| {
            homes
                .iter()
                .position(|&home| home == cell)
                .expect("every tile has a label")
        };
        let labels: Vec<usize> = self.digits.slots(home).map(label).collect();
        // Every digit is zero when the labels fall, so each pair that rises has passed once.
        let pairs = labels
            .iter()
            .enumerate()
            .flat_map(|(at, &late)| labels[..at].iter().map(move |&early| (early, late)));
        let passes = pairs
            .filter(|(early, late)| early < late)
            .map(|(low, high)| self.passes[high * MAX_CELLS + low]);
        passes.fold(self.blank_share(home), |rank, weight| rank + weight)
    }

    fn bound(&self) -> R {
        R::narrow(self.digits.bound)
    }

    fn bipartite(&self) -> bool {
        // A slide swaps the blank with a tile, and so changes a board's parity.
        self.puzzle.metric() == Metric::Single
    }

    fn among_children(&self, rank: R) -> R {
        match self.digits.is_folded() {
            true if rank < self.colour_weight => rank + self.colour_weight,
            true => rank - self.colour_weight,
            false => rank,
        }
    }

    /// Groups the parents by the blank's cell, so that each move is a loop without a branch.
    fn expand(&self, ranks: &[R], children: &mut Vec<R>) -> Result<()> {
        let mut groups = self.count_blanks(ranks).map(Vec::with_capacity);
        let mut odometer = Odometer::new(&self.weights, &self.endings);
        for &rank in ranks {
            groups[self.blank(rank)].push(odometer.read(rank));
        }
        for (parents, moves) in groups
            .iter()
            .zip(&self.moves)
            .filter(|(parents, _)| !parents.is_empty())
        {
            for step in moves {
                let first = children.len();
                children.extend(parents.iter().map(|parent| parent.rank.plus(step.shift).0));
                self.apply(step, parents, &mut children[first..]);
            }
        }
        Ok(())
    }

    fn position(&self, rank: R) -> Position {
        let reading = Odometer::new(&self.weights, &self.endings).read(rank);
        let (goal, homes) = (self.puzzle.goal(), &self.digits.homes);
        // By cell: the home of what lies there, and its turn.
        let (mut origins, mut turns) = (
            vec![goal.blank().0 as u8; self.puzzle.cells()],
            vec![0; self.puzzle.cells()],
        );
        for (slot, cell) in self.digits.slots(Cell(self.blank(rank) as u32)).enumerate() {
            let label = reading.label(slot);
            (origins[cell.index()], turns[cell.index()]) =
                (homes[label].0 as u8, self.turn(reading.turns, label) as u32);
        }
        if self.digits.is_folded() && is_odd(&origins) != (rank >= self.colour_weight) {
            let [first, second] = [0, 1].map(|label| {
                origins
                    .iter()
                    .position(|&home| home == homes[label].0 as u8)
            });
            first
                .zip(second)
                .into_iter()
                .for_each(|(first, second)| origins.swap(first, second));
        }
        let tiles = origins
            .iter()
            .map(|&home| goal.tiles()[usize::from(home)])
            .collect();
        Position::Board(
            Board::new(tiles)
                .and_then(|board| board.with_turns(turns))
                .expect("each label has one slot"),
        )
    }

    fn tally(&self, ranks: &[R], tally: &mut Tally) {
        for (cell, states) in self.count_blanks(ranks).into_iter().enumerate() {
            tally.add(Some(cell), states as u64);
        }
    }
}
