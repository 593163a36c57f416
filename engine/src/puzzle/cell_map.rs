//! Maps between puzzles that differ only by a symmetry, so that one table or pattern file can serve
//! many goals.
//!
//! The distance from a board to a goal stays the same if both are reflected alike, or if their
//! tiles are renumbered alike. Suppose that a table holds the distances to `1 2/3 0`, and that we
//! want the distance from `1 0/2 3` to `0 1/2 3`:
//!
//! ```text
//!          given    half turn    renumbered
//! goal      0 1        3 2          1 2
//!           2 3        1 0          3 0
//!
//! board     1 0        3 2          1 2
//!           2 3        0 1          0 3
//! ```
//!
//! The half turn takes the goal's blank to the table's home, and renumbering the tiles then makes
//! the goal the table's solved board. The answer is the table's entry for `1 2/0 3`.

use super::taxicab::goal_cells;
use crate::puzzle::{Board, Cell, Grid, Puzzle, Reflection, Shape, Tile};

/// A map from the cells of one puzzle to those of another, which takes every move to a move and the
/// blank's home to the blank's home.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CellMap {
    /// For each cell of the first puzzle, the cell of the second.
    images: Vec<Cell>,
}

impl CellMap {
    /// The maps from `puzzle` onto `onto`, of which there may be none.
    ///
    /// The symmetries of graphs are not looked for. A graph maps only onto one with the same edges,
    /// and then each vertex keeps its number.
    pub fn all(puzzle: &Puzzle, onto: &Puzzle) -> Vec<Self> {
        if puzzle.metric() != onto.metric() {
            return Vec::new();
        }
        let mut maps = Vec::new();
        match (puzzle.shape(), onto.shape()) {
            (&Shape::Tray(from), &Shape::Tray(to)) => maps = reflections(from, to),
            (&Shape::Torus(from), &Shape::Torus(to)) => {
                for map in reflections(from, to) {
                    maps.push(map.shifted(to, puzzle.home(), onto.home()));
                }
            }
            (Shape::Graph(from), Shape::Graph(to)) => {
                let same_graph = from.edges() == to.edges()
                    && from.sides() == to.sides()
                    && puzzle.cells() == onto.cells();
                if same_graph {
                    let images = puzzle.all_cells().collect();
                    maps.push(Self { images });
                }
            }
            _ => {}
        }
        maps.retain(|map| map.cell(puzzle.home()) == onto.home());
        maps
    }

    /// The cell to which this map takes `cell`.
    pub fn cell(&self, cell: Cell) -> Cell {
        self.images[cell.index()]
    }

    /// Maps `board` onto the puzzle `onto`, and renumbers and turns its tiles in the way that would
    /// make `goal` the solved board of `onto`.
    pub fn board(&self, onto: &Puzzle, board: &Board, goal: &Board) -> Board {
        let solved = onto.goal();
        let sides = onto.sides();
        let goal_cells = goal_cells(board, goal);
        let mut tiles: Vec<Tile> = vec![0; self.images.len()];
        let mut turns = vec![0; self.images.len()];
        for (cell, image) in self.images.iter().enumerate() {
            let goal_cell = goal_cells[cell];
            let goal_turn = goal.turns()[goal_cell.index()];
            tiles[image.index()] = solved.tiles()[self.cell(goal_cell).index()];
            turns[image.index()] = (board.turns()[cell] + sides - goal_turn) % sides;
        }
        Board::new(tiles)
            .and_then(|board| board.with_turns(turns))
            .expect("a map permutes the cells")
    }

    /// This map, followed by the shift round the torus `grid` that brings the image of `home` to
    /// `target`.
    fn shifted(mut self, grid: Grid, home: Cell, target: Cell) -> Self {
        let (home_row, home_col) = grid.position(self.cell(home));
        let (target_row, target_col) = grid.position(target);
        let down = grid.rows() + target_row - home_row;
        let right = grid.cols() + target_col - home_col;
        for image in &mut self.images {
            let (row, col) = grid.position(*image);
            *image = grid.cell_at((row + down) % grid.rows(), (col + right) % grid.cols());
        }
        self
    }
}

/// The reflections and rotations that map one grid onto another, wherever they take the home.
fn reflections(from: Grid, to: Grid) -> Vec<CellMap> {
    Reflection::ALL
        .into_iter()
        .filter_map(|reflection| reflection.cells(from, to))
        .map(|images| CellMap { images })
        .collect()
}

/// The one puzzle that is chosen to stand for `puzzle` and all of its mirror images.
///
/// It has at least as many rows as columns, and its home is the highest cell to which a map can
/// take the home of `puzzle`. A graph stands for itself.
pub(crate) fn canonical_puzzle(puzzle: &Puzzle) -> Puzzle {
    let Some(grid) = puzzle.grid() else {
        return puzzle.clone();
    };
    let tall = if grid.rows() < grid.cols() {
        grid.transposed()
    } else {
        grid
    };
    let standard = if matches!(puzzle.shape(), Shape::Torus(_)) {
        // A shift can take the home anywhere, so it goes to the last cell, which is the default.
        Puzzle::new(Shape::Torus(tall))
    } else {
        let mut home = Cell(0);
        for map in reflections(grid, tall) {
            home = home.max(map.cell(puzzle.home()));
        }
        Puzzle::new(Shape::Tray(tall))
            .with_home(home)
            .expect("a mirror image has the same cells")
    };
    standard
        .with_metric(puzzle.metric())
        .expect("a grid allows both metrics")
}
