//! The cells that one blank can visit, and the group of its tours.

use super::chain::Chain;
use super::element::Element;
use crate::puzzle::{Board, Cell, Puzzle, Slide};
use num_bigint::BigUint;

/// A connected part of a puzzle's graph.
#[derive(Clone, Debug)]
pub(super) struct Region {
    sides: u16,
    /// For each cell of the region, what the blank does on its way there from the root, along a spanning tree.
    paths: Vec<Option<Element>>,
    /// What the blank can do on a tour from the root.
    pub chain: Chain,
}

impl Region {
    /// Every region of a puzzle of at most 64 cells, the one with the blank's home first.
    pub fn all(puzzle: &Puzzle) -> Vec<Self> {
        let mut regions = vec![Self::around(puzzle, puzzle.home())];
        for cell in (0..puzzle.cells() as u32).map(Cell) {
            if !regions
                .iter()
                .any(|region| region.paths[cell.index()].is_some())
            {
                regions.push(Self::around(puzzle, cell));
            }
        }
        regions
    }

    fn around(puzzle: &Puzzle, root: Cell) -> Self {
        let sides = puzzle.sides() as u16;
        let mut paths = vec![None; puzzle.cells()];
        paths[root.index()] = Some(Element::identity());
        let mut unexplored = vec![(root, Element::identity())];
        let mut loops = Vec::new();
        while let Some((blank, path)) = unexplored.pop() {
            for slide in essential_slides(puzzle, blank) {
                let longer = path.then(&Element::slide(blank, slide), sides);
                match &paths[slide.from.index()] {
                    Some(known) => loops.push(longer.then(&known.inverse(sides), sides)),
                    None => {
                        paths[slide.from.index()] = Some(longer.clone());
                        unexplored.push((slide.from, longer));
                    }
                }
            }
        }
        Self {
            sides,
            paths,
            chain: Chain::generated_by(loops, sides),
        }
    }

    pub fn cells(&self) -> usize {
        self.paths.iter().flatten().count()
    }

    pub fn order(&self) -> BigUint {
        self.chain.arrangements() * self.chain.turnings()
    }

    /// Whether both blanks lie in this region, and slides lead from `board` to `goal`.
    pub fn connects(&self, board: &Board, goal: &Board) -> bool {
        let (Some(there), Some(back)) = (
            &self.paths[board.blank().index()],
            &self.paths[goal.blank().index()],
        ) else {
            return false;
        };
        let sides = self.sides;
        self.chain.contains(
            &there
                .then(&Element::between(board, goal, sides), sides)
                .then(&back.inverse(sides), sides),
        )
    }
}

/// The slides into `blank`, less those along parallel edges that add nothing to the group.
///
/// Going out by one edge and back by another turns a tile by the difference of their twists, and only the greatest
/// common divisor of those differences matters.
fn essential_slides(puzzle: &Puzzle, blank: Cell) -> Vec<Slide> {
    let mut essential = Vec::new();
    for parallel in puzzle.slides(blank).chunk_by(|a, b| a.from == b.from) {
        essential.push(parallel[0]);
        let mut step = puzzle.sides();
        for &slide in parallel {
            let finer = gcd(step, slide.twist - parallel[0].twist);
            if finer < step {
                essential.push(slide);
                step = finer;
            }
        }
    }
    essential
}

pub(super) fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}
