//! A connected part of a puzzle's graph, and the group of the tours that the blank can make in it.

use super::chain::Chain;
use super::element::Element;
use super::gcd;
use crate::puzzle::{Board, Cell, Puzzle, Slide};
use num_bigint::BigUint;

/// The cells that the blank can reach from one cell, which is called the root.
#[derive(Clone, Debug)]
pub(super) struct Region {
    sides: u16,
    /// For each cell of the region, what happens to the tiles when the blank goes there from the
    /// root along a spanning tree. Cells outside the region have `None`.
    tree_paths: Vec<Option<Element>>,
    /// The group of the tours that begin and end at the root.
    tours: Chain,
}

impl Region {
    /// Every region of a puzzle of at most 64 cells. The first has the blank's home as its root.
    pub fn all(puzzle: &Puzzle) -> Vec<Self> {
        let mut regions = vec![Self::with_root(puzzle, puzzle.home())];
        for cell in puzzle.all_cells() {
            if !regions.iter().any(|region| region.contains(cell)) {
                regions.push(Self::with_root(puzzle, cell));
            }
        }
        regions
    }

    /// Grows a spanning tree from `root`. A slide to a cell that is already in the tree closes a
    /// tour, and those tours generate all others.
    fn with_root(puzzle: &Puzzle, root: Cell) -> Self {
        let sides = puzzle.sides() as u16;
        let mut tree_paths = vec![None; puzzle.cells()];
        tree_paths[root.index()] = Some(Element::identity());
        let mut unexplored = vec![(root, Element::identity())];
        let mut generators = Vec::new();
        while let Some((blank, path)) = unexplored.pop() {
            for slide in essential_slides(puzzle, blank) {
                let longer = path.then(&Element::slide(blank, slide), sides);
                if let Some(tree_path) = &tree_paths[slide.from.index()] {
                    let back_to_root = tree_path.inverse(sides);
                    generators.push(longer.then(&back_to_root, sides));
                } else {
                    tree_paths[slide.from.index()] = Some(longer.clone());
                    unexplored.push((slide.from, longer));
                }
            }
        }
        Self {
            sides,
            tree_paths,
            tours: Chain::generated_by(generators, sides),
        }
    }

    fn contains(&self, cell: Cell) -> bool {
        self.tree_paths[cell.index()].is_some()
    }

    /// The number of cells in the region.
    pub fn cells(&self) -> usize {
        self.tree_paths.iter().flatten().count()
    }

    /// The order of the region's group.
    pub fn order(&self) -> BigUint {
        self.tours.order()
    }

    /// The number of ways in which tours can place the tiles that start on `cells`.
    pub fn placements_of(&self, cells: &[Cell]) -> BigUint {
        self.tours.placements_of(cells)
    }

    /// Whether both blanks lie in this region, and slides lead from `board` to `goal`.
    pub fn connects(&self, board: &Board, goal: &Board) -> bool {
        let Some(root_to_board) = &self.tree_paths[board.blank().index()] else {
            return false;
        };
        let Some(root_to_goal) = &self.tree_paths[goal.blank().index()] else {
            return false;
        };
        // Take the blank from the root to its cell on the board, change the board into the goal,
        // and take the blank back. Slides can make the change exactly if a tour can do all that.
        let sides = self.sides;
        let round_trip = root_to_board
            .then(&Element::between(board, goal, sides), sides)
            .then(&root_to_goal.inverse(sides), sides);
        self.tours.contains(&round_trip)
    }
}

/// The slides into `blank`, without those along parallel edges that add nothing to the group.
///
/// Going out by one edge and back by a parallel one turns a tile by the difference of their twists,
/// and only the greatest common divisor of those differences and the number of sides matters. For
/// example, with 12 sides and the twists 0, 4, 6 and 8, the second edge allows turns in steps of 4
/// and the third in steps of 2. The fourth allows nothing new, so it is left out.
fn essential_slides(puzzle: &Puzzle, blank: Cell) -> Vec<Slide> {
    let mut essential = Vec::new();
    // The slides are sorted, so parallel ones are together, with the smallest twist first.
    for parallel in puzzle.slides(blank).chunk_by(|a, b| a.from == b.from) {
        let first = parallel[0];
        essential.push(first);
        let mut step = puzzle.sides();
        for &slide in &parallel[1..] {
            let smaller_step = gcd(step, slide.twist - first.twist);
            if smaller_step < step {
                essential.push(slide);
                step = smaller_step;
            }
        }
    }
    essential
}
