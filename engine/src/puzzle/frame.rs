//! Mirror images and relabellings, through which one file serves many goals.

use super::taxicab::homes;
use crate::puzzle::{Board, Cell, Grid, Puzzle, Reflection, Shape, Tile};

/// A map from one puzzle's cells to another's that keeps every move and takes home to home.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Frame(Vec<Cell>);

impl Frame {
    /// The frames from `puzzle` onto `onto`. A graph is compared only with itself, vertex for vertex.
    pub fn all(puzzle: &Puzzle, onto: &Puzzle) -> Vec<Self> {
        let cells = || (0..puzzle.cells() as u32).map(Cell);
        let mut frames = match (puzzle.shape(), onto.shape()) {
            _ if puzzle.metric() != onto.metric() => Vec::new(),
            (&Shape::Tray(from), &Shape::Tray(to)) => mirrors(from, to),
            (&Shape::Torus(from), &Shape::Torus(to)) => mirrors(from, to)
                .into_iter()
                .map(|frame| frame.shifted(to, puzzle.home(), onto.home()))
                .collect(),
            (Shape::Graph(from), Shape::Graph(to))
                if (from.edges(), from.sides(), puzzle.cells())
                    == (to.edges(), to.sides(), onto.cells()) =>
            {
                vec![Self(cells().collect())]
            }
            _ => Vec::new(),
        };
        frames.retain(|frame| frame.cell(puzzle.home()) == onto.home());
        frames
    }

    pub fn cell(&self, cell: Cell) -> Cell {
        self.0[cell.index()]
    }

    /// The board of `onto` that stands to its solved board as `board` stands to `goal`.
    pub fn board(&self, onto: &Puzzle, board: &Board, goal: &Board) -> Board {
        let (solved, sides) = (onto.goal(), onto.sides());
        let (mut tiles, mut turns): (Vec<Tile>, _) = (vec![0; self.0.len()], vec![0; self.0.len()]);
        for ((to, home), turn) in self.0.iter().zip(homes(board, goal)).zip(board.turns()) {
            tiles[to.index()] = solved.tiles()[self.cell(home).index()];
            turns[to.index()] = (turn + sides - goal.turns()[home.index()]) % sides;
        }
        Board::new(tiles)
            .and_then(|board| board.with_turns(turns))
            .expect("a frame permutes the cells")
    }

    /// This frame, and then the shift of a torus that brings the image of `home` to `target`.
    fn shifted(self, grid: Grid, home: Cell, target: Cell) -> Self {
        let (from, to) = (grid.position(self.cell(home)), grid.position(target));
        let shift = |&cell: &Cell| {
            let (row, col) = grid.position(cell);
            let row = (row + grid.rows() + to.0 - from.0) % grid.rows();
            Cell((row * grid.cols() + (col + grid.cols() + to.1 - from.1) % grid.cols()) as u32)
        };
        Self(self.0.iter().map(shift).collect())
    }
}

/// The reflections and turns that lay one grid on another.
fn mirrors(from: Grid, to: Grid) -> Vec<Frame> {
    Reflection::ALL
        .into_iter()
        .filter_map(|reflection| reflection.cells(from, to))
        .map(Frame)
        .collect()
}

/// The one puzzle that stands for all mirror images of `puzzle`: tall, with the last home that a frame can give it.
pub(crate) fn standard(puzzle: &Puzzle) -> Puzzle {
    let Some(grid) = puzzle.grid() else {
        return puzzle.clone();
    };
    let tall =
        Grid::new(grid.rows().max(grid.cols()), grid.rows().min(grid.cols())).unwrap_or(grid);
    let standard = match puzzle.shape() {
        Shape::Torus(_) => Ok(Puzzle::new(Shape::Torus(tall))),
        _ => {
            let home = mirrors(grid, tall)
                .iter()
                .map(|frame| frame.cell(puzzle.home()))
                .max();
            Puzzle::new(Shape::Tray(tall)).with_home(home.unwrap_or(puzzle.home()))
        }
    };
    standard
        .and_then(|standard| standard.with_metric(puzzle.metric()))
        .expect("a mirror image has the same cells")
}
