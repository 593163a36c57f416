//! All that the block engine knows of a puzzle: for each cell of the blank, some permutations of the cells.

use crate::puzzle::permutations::{Permutations, inverse, is_odd};
use crate::puzzle::{Cell, Puzzle, Slide};

/// Five bits name a cell, and a segment's key has room for the cells of eleven tiles.
pub(crate) const MAX_CELLS: usize = 20;
/// The word and bit levels take eight tiles, so a smaller puzzle gets spare tiles that never move.
const MIN_CELLS: usize = 9;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Move {
    /// Where the content of each cell goes, the blank included.
    pub to: Vec<u8>,
    pub odd: bool,
}

impl Move {
    fn new(to: Vec<u8>) -> Self {
        Self {
            odd: is_odd(&to),
            to,
        }
    }
}

/// Every move has an inverse among the moves of the cell where it leaves the blank.
#[derive(Clone, Debug)]
pub(crate) struct Rules {
    pub(super) home: u8,
    /// By the blank's cell.
    pub(super) moves: Vec<Vec<Move>>,
}

impl Rules {
    /// `None` if the puzzle is too large, or turns its tiles.
    pub fn of_puzzle(puzzle: &Puzzle) -> Option<Self> {
        if puzzle.cells() > MAX_CELLS || puzzle.sides() > 1 {
            return None;
        }
        let cells = puzzle.cells().max(MIN_CELLS) as u8;
        let moves_of = |blank: u8| {
            let play = |slides: Vec<Slide>| {
                let (mut from, mut gap): (Vec<u8>, _) = ((0..cells).collect(), usize::from(blank));
                for slide in slides {
                    from.swap(gap, slide.from.index());
                    gap = slide.from.index();
                }
                Move::new(inverse(&from))
            };
            let real = usize::from(blank) < puzzle.cells();
            if real {
                puzzle
                    .moves(Cell(blank.into()))
                    .into_iter()
                    .map(play)
                    .collect()
            } else {
                Vec::new()
            }
        };
        Some(Self {
            home: puzzle.home().0 as u8,
            moves: (0..cells).map(moves_of).collect(),
        })
    }

    /// The blank gets a cell of its own, after the places, and never leaves it.
    pub fn of_permutations(space: &Permutations) -> Self {
        let (home, cells) = (space.places() as u8, (space.places() + 1).max(MIN_CELLS));
        let extend =
            |to: &Vec<u8>| Move::new(to.iter().copied().chain(home..cells as u8).collect());
        let mut moves = vec![Vec::new(); cells];
        moves[usize::from(home)] = space.moves().iter().map(extend).collect();
        Self { home, moves }
    }

    pub(super) fn cells(&self) -> usize {
        self.moves.len()
    }

    /// The same rules with cell `c` renamed `name[c]`.
    pub(super) fn renamed(&self, name: &[u8]) -> Self {
        let old = inverse(name);
        let rename = |m: &Move| {
            Move::new(
                old.iter()
                    .map(|&c| name[usize::from(m.to[usize::from(c)])])
                    .collect(),
            )
        };
        let moves = old
            .iter()
            .map(|&blank| self.moves[usize::from(blank)].iter().map(rename).collect())
            .collect();
        Self {
            home: name[usize::from(self.home)],
            moves,
        }
    }

    /// Whether renaming the cells by `mirror` changes nothing, and doing so twice renames nothing.
    pub(super) fn is_symmetry(&self, mirror: &[u8]) -> bool {
        let image = self.renamed(mirror);
        let same_moves = image
            .moves
            .iter()
            .zip(&self.moves)
            .all(|(new, old)| new.iter().all(|m| old.contains(m)));
        inverse(mirror) == mirror && image.home == self.home && same_moves
    }

    /// `[depth % 2][blank][sign]`: whether any walk of such a length ends on such a board.
    pub(super) fn possible(&self) -> [Vec<[bool; 2]>; 2] {
        let mut possible = [
            vec![[false; 2]; self.cells()],
            vec![[false; 2]; self.cells()],
        ];
        let mut pending = vec![(0, usize::from(self.home), false)];
        while let Some((parity, blank, odd)) = pending.pop() {
            if !std::mem::replace(&mut possible[parity][blank][usize::from(odd)], true) {
                pending.extend(
                    self.moves[blank]
                        .iter()
                        .map(|m| (1 - parity, usize::from(m.to[blank]), odd ^ m.odd)),
                );
            }
        }
        possible
    }
}
