//! All that the block engine knows of a puzzle: for each cell that the blank can be in, a list of
//! moves, each of which is a permutation of the cells.

use crate::puzzle::permutations::{Permutations, inverse, is_odd};
use crate::puzzle::{Cell, Puzzle, Slide};

/// The most cells that the engine takes. A segment's key has room for the cells of eleven tiles,
/// and eight more tiles and the blank can be placed without it.
pub(crate) const MAX_CELLS: usize = 20;
/// A block always arranges eight tiles, and the blank needs a cell too. A smaller puzzle is filled
/// up with *spare* cells, whose tiles never move.
const MIN_CELLS: usize = 9;

/// One move, as a permutation of the cells.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Move {
    /// Where the content of each cell goes, the blank included.
    pub to: Vec<u8>,
    /// Whether `to` is an odd permutation.
    pub odd: bool,
}

impl Move {
    fn new(to: Vec<u8>) -> Self {
        let odd = is_odd(&to);
        Self { to, odd }
    }

    /// The move that makes `slides` one after another, with the blank starting in `blank`.
    fn of_slides(cells: usize, mut blank: usize, slides: &[Slide]) -> Self {
        // For each cell, the cell in which its content started.
        let mut origin: Vec<u8> = (0..cells as u8).collect();
        for slide in slides {
            origin.swap(blank, slide.from.index());
            blank = slide.from.index();
        }
        Self::new(inverse(&origin))
    }

    /// The same move with each cell `c` renamed to `new_name[c]`.
    fn renamed(&self, new_name: &[u8]) -> Self {
        let mut to = vec![0; self.to.len()];
        for (cell, &target) in self.to.iter().enumerate() {
            to[usize::from(new_name[cell])] = new_name[usize::from(target)];
        }
        Self::new(to)
    }
}

/// The moves of a puzzle. Each has an inverse among the moves of the cell where it leaves the
/// blank.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Rules {
    /// The blank's home.
    pub(super) home: u8,
    /// The moves that can be made, by the blank's cell.
    pub(super) moves: Vec<Vec<Move>>,
}

impl Rules {
    /// Returns `None` if the puzzle is too large, or if its tiles turn.
    pub fn of_puzzle(puzzle: &Puzzle) -> Option<Self> {
        if puzzle.cells() > MAX_CELLS || puzzle.sides() > 1 {
            return None;
        }
        let cells = puzzle.cells().max(MIN_CELLS);
        let mut moves = vec![Vec::new(); cells];
        for (blank, list) in moves.iter_mut().enumerate().take(puzzle.cells()) {
            for slides in puzzle.moves(Cell(blank as u32)) {
                list.push(Move::of_slides(cells, blank, &slides));
            }
        }
        let home = puzzle.home().0 as u8;
        Some(Self { home, moves })
    }

    /// The rules of a space of permutations. Such a space has no blank, so it is given one in a
    /// cell after its own places, which the blank never leaves.
    ///
    /// Returns `None` if there are too many places, or if some items are equal.
    pub fn of_permutations(space: &Permutations) -> Option<Self> {
        if space.places() >= MAX_CELLS || space.has_equal_items() {
            return None;
        }
        let home = space.places() as u8;
        let cells = (space.places() + 1).max(MIN_CELLS);
        let mut moves = vec![Vec::new(); cells];
        for permutation in space.moves() {
            let mut to = permutation.clone();
            to.extend(home..cells as u8);
            // A move that is given twice is one edge, and must be counted once.
            let step = Move::new(to);
            let list = &mut moves[usize::from(home)];
            if !list.contains(&step) {
                list.push(step);
            }
        }
        Some(Self { home, moves })
    }

    /// The number of cells, spare ones included.
    pub(super) fn cells(&self) -> usize {
        self.moves.len()
    }

    /// The same rules with each cell `c` renamed to `new_name[c]`.
    pub(super) fn renamed(&self, new_name: &[u8]) -> Self {
        let mut moves = vec![Vec::new(); self.cells()];
        for (blank, list) in self.moves.iter().enumerate() {
            let renamed = list.iter().map(|step| step.renamed(new_name));
            moves[usize::from(new_name[blank])] = renamed.collect();
        }
        let home = new_name[usize::from(self.home)];
        Self { home, moves }
    }

    /// Whether `mirror` is its own inverse, and renaming the cells by it leaves the rules the same.
    pub(super) fn is_symmetry(&self, mirror: &[u8]) -> bool {
        let image = self.renamed(mirror);
        let mut lists = image.moves.iter().zip(&self.moves);
        let same_moves = lists.all(|(new, old)| new.iter().all(|step| old.contains(step)));
        inverse(mirror) == mirror && image.home == self.home && same_moves
    }

    /// Follows all moves from the solved board, heeding only the blank and the board's sign.
    pub(super) fn reachability(&self) -> Reachability {
        let mut reached = vec![[[false; 2]; 2]; self.cells()];
        let mut pending = vec![(usize::from(self.home), false, 0)];
        while let Some((blank, odd, depth_parity)) = pending.pop() {
            let seen = &mut reached[blank][usize::from(odd)][depth_parity];
            if *seen {
                continue;
            }
            *seen = true;
            for step in &self.moves[blank] {
                pending.push((step.to[blank].into(), odd ^ step.odd, 1 - depth_parity));
            }
        }
        Reachability { reached }
    }
}

/// Which cells of the blank go with which signs of the board, at even depths and at odd depths.
#[derive(Hash)]
pub(super) struct Reachability {
    /// It is indexed by the blank's cell, then by whether the board is odd, then by `depth % 2`.
    reached: Vec<[[bool; 2]; 2]>,
}

impl Reachability {
    /// Whether a board with this cell for the blank and this sign might lie at `depth`.
    pub fn allows(&self, depth: usize, blank: usize, odd: bool) -> bool {
        self.reached[blank][usize::from(odd)][depth % 2]
    }

    /// Whether the blank's cell and the sign always tell if a board's depth is even or odd.
    pub fn is_bipartite(&self) -> bool {
        let mut cases = self.reached.iter().flatten();
        !cases.any(|&[at_even_depth, at_odd_depth]| at_even_depth && at_odd_depth)
    }
}
