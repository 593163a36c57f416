//! Sliding puzzles: their cells, their moves and their boards.
//!
//! A [`Puzzle`] gives the rules. Its [`Shape`] says which cells adjoin: it is a *tray* (a plain
//! rectangle, as in the 15-puzzle), a torus or any graph. A [`Board`] puts one tile on every cell
//! but one, which holds the *blank*. A [`Slide`] takes a neighbouring tile into the blank's cell,
//! and the [`Metric`] says whether several slides in a line count as one move. The blank's cell on
//! the solved board is its *home*.
//!
//! [`notation`] reads boards and moves from text, [`GraphText`] reads graphs, and [`group`] says
//! which boards can be solved. Nothing in this module depends on searches or runs.

mod board;
mod builtin;
pub(crate) mod cell_map;
mod error;
mod graph;
mod graph_text;
mod grid;
pub mod group;
pub mod notation;
pub(crate) mod path;
pub(crate) mod pattern;
pub(crate) mod permutations;
mod position;
pub(crate) mod rank;
mod reflection;
pub(crate) mod taxicab;

pub use board::{Board, Tile};
pub use builtin::Builtin;
pub use error::PuzzleError;
pub use graph::{Edge, Graph};
pub use graph_text::{GraphText, GraphTextError};
pub use grid::Grid;
pub use path::Path;
pub use pattern::Pattern;
pub use permutations::{Family, GeneratorText, Permutations};
pub use position::Position;
pub use rank::Rank;
pub(crate) use reflection::Reflection;
pub use ruint::aliases::U192;

use grid::Direction;
use serde::{Deserialize, Serialize};
use std::fmt;

/// A place for one tile. Cells are numbered from 0: in reading order on a grid, and in the order of
/// the vertices on a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Cell(pub u32);

impl Cell {
    /// The position of this cell in a list of cells.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What counts as one move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Metric {
    /// One tile slides.
    #[default]
    Single,
    /// Any number of tiles in the blank's row or column slide together.
    Multi,
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Single => "single-tile",
            Self::Multi => "multi-tile",
        })
    }
}

/// The cells of a puzzle and how they adjoin.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Shape {
    /// A rectangle.
    Tray(Grid),
    /// A rectangle whose edges wrap.
    Torus(Grid),
    /// Any graph, perhaps one that twists its tiles.
    Graph(Graph),
}

/// One step of one tile: the tile on `from` goes to the blank's cell, and the blank goes to `from`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slide {
    /// The cell that the tile leaves.
    pub from: Cell,
    /// The turns that the tile gains, below [`Puzzle::sides`].
    pub twist: u32,
}

/// The rules of a sliding puzzle: a shape, the blank's home on it, and a metric.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Puzzle {
    shape: Shape,
    home: Cell,
    metric: Metric,
}

/// A puzzle's fields as they are read from a file, before the constructors have checked them.
#[derive(Deserialize)]
struct Unchecked {
    shape: Shape,
    home: Cell,
    metric: Metric,
}

impl TryFrom<Unchecked> for Puzzle {
    type Error = PuzzleError;

    fn try_from(fields: Unchecked) -> Result<Self, PuzzleError> {
        Self::new(fields.shape)
            .with_home(fields.home)?
            .with_metric(fields.metric)
    }
}

impl Puzzle {
    /// The puzzle on `shape`, in the single-tile metric. The blank's home is the bottom-right cell
    /// of a grid, or the first vertex of a graph.
    pub fn new(shape: Shape) -> Self {
        let home = match &shape {
            Shape::Tray(grid) | Shape::Torus(grid) => Cell(grid.cells() as u32 - 1),
            Shape::Graph(_) => Cell(0),
        };
        Self {
            shape,
            home,
            metric: Metric::Single,
        }
    }

    /// A tray with the blank's home bottom-right.
    pub fn tray(rows: usize, cols: usize) -> Result<Self, PuzzleError> {
        Ok(Self::new(Shape::Tray(Grid::new(rows, cols)?)))
    }

    /// A torus with the blank's home bottom-right.
    pub fn torus(rows: usize, cols: usize) -> Result<Self, PuzzleError> {
        Ok(Self::new(Shape::Torus(Grid::new(rows, cols)?)))
    }

    /// The same puzzle with another home for the blank.
    pub fn with_home(self, home: Cell) -> Result<Self, PuzzleError> {
        if home.index() >= self.cells() {
            return Err(PuzzleError::NoSuchCell {
                cell: home.index(),
                cells: self.cells(),
            });
        }
        Ok(Self { home, ..self })
    }

    /// The same puzzle in another metric.
    pub fn with_metric(self, metric: Metric) -> Result<Self, PuzzleError> {
        if metric == Metric::Multi && self.grid().is_none() {
            return Err(PuzzleError::MultiOnGraph);
        }
        Ok(Self { metric, ..self })
    }

    /// The cells and how they adjoin.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The rows and columns of a tray or torus.
    pub fn grid(&self) -> Option<Grid> {
        match self.shape {
            Shape::Tray(grid) | Shape::Torus(grid) => Some(grid),
            Shape::Graph(_) => None,
        }
    }

    /// The blank's cell on the solved board.
    pub fn home(&self) -> Cell {
        self.home
    }

    /// What counts as one move.
    pub fn metric(&self) -> Metric {
        self.metric
    }

    /// The number of cells, the blank's included.
    pub fn cells(&self) -> usize {
        match &self.shape {
            Shape::Tray(grid) | Shape::Torus(grid) => grid.cells(),
            Shape::Graph(graph) => graph.names().len(),
        }
    }

    /// The number of ways that a tile can be turned: 1 unless the puzzle twists its tiles.
    pub fn sides(&self) -> u32 {
        match &self.shape {
            Shape::Graph(graph) => graph.sides(),
            _ => 1,
        }
    }

    /// The solved board: tiles from 1 in the order of the cells, skipping the blank's home.
    pub fn goal(&self) -> Board {
        Board::solved(self.cells(), self.home)
    }

    /// The distinct single slides into a blank on `blank`, in ascending order. The metric makes no
    /// difference to them.
    pub fn slides(&self, blank: Cell) -> Vec<Slide> {
        let mut slides = Vec::new();
        if let Shape::Graph(graph) = &self.shape {
            slides = graph.slides(blank);
        } else {
            for direction in Direction::ALL {
                if let Some(from) = self.neighbour(blank, direction) {
                    slides.push(Slide { from, twist: 0 });
                }
            }
        }
        // On a torus that is two cells wide, left and right lead to the same neighbour.
        slides.sort_unstable();
        slides.dedup();
        slides
    }

    /// The distinct moves from a board whose blank is on `blank`, each as its slides in order.
    pub fn moves(&self, blank: Cell) -> Vec<Vec<Slide>> {
        match self.metric {
            Metric::Single => {
                let slides = self.slides(blank);
                slides.into_iter().map(|slide| vec![slide]).collect()
            }
            Metric::Multi => self.multi_tile_moves(blank),
        }
    }

    /// The number of [moves](Puzzle::moves) from a board whose blank is on `blank`. Multi-tile moves
    /// are not listed for this, since a long row has very many slides among them.
    pub(crate) fn move_count(&self, blank: Cell) -> usize {
        // On a torus the blank can go either way round, and with two cells that is the same move.
        let round_trips = |cells: usize| if cells == 2 { 1 } else { 2 * (cells - 1) };
        match (self.metric, &self.shape) {
            (Metric::Multi, Shape::Tray(grid)) => grid.rows() - 1 + grid.cols() - 1,
            (Metric::Multi, Shape::Torus(grid)) => {
                round_trips(grid.rows()) + round_trips(grid.cols())
            }
            _ => self.slides(blank).len(),
        }
    }

    /// The moves that take the blank one or more cells in a straight line. On a torus the blank
    /// stops before it is back where it began.
    fn multi_tile_moves(&self, blank: Cell) -> Vec<Vec<Slide>> {
        let mut moves = Vec::new();
        for direction in Direction::ALL {
            let mut slides = Vec::new();
            let mut cell = blank;
            while let Some(from) = self.neighbour(cell, direction) {
                if from == blank {
                    break;
                }
                slides.push(Slide { from, twist: 0 });
                moves.push(slides.clone());
                cell = from;
            }
        }
        moves.sort_unstable();
        moves.dedup();
        moves
    }

    /// The cell next to `cell` in `direction`, if there is one. A graph has no directions.
    fn neighbour(&self, cell: Cell, direction: Direction) -> Option<Cell> {
        match self.shape {
            Shape::Tray(grid) => grid.neighbour(cell, direction),
            Shape::Torus(grid) => grid.wrapping_neighbour(cell, direction),
            Shape::Graph(_) => None,
        }
    }

    /// Every cell, in order.
    pub(crate) fn all_cells(&self) -> impl Iterator<Item = Cell> + use<> {
        (0..self.cells() as u32).map(Cell)
    }

    /// A cell as users name it: `row,column` on a grid, the vertex's name on a graph.
    pub fn cell_name(&self, cell: Cell) -> String {
        match &self.shape {
            Shape::Tray(grid) | Shape::Torus(grid) => {
                let (row, col) = grid.position(cell);
                format!("{row},{col}")
            }
            Shape::Graph(graph) => graph.names()[cell.index()].clone(),
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tray(grid) => write!(f, "tray of {grid}"),
            Self::Torus(grid) => write!(f, "torus of {grid}"),
            Self::Graph(graph) => graph.fmt(f),
        }
    }
}

impl fmt::Display for Puzzle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}, blank at {}, {} moves",
            self.shape,
            self.cell_name(self.home),
            self.metric
        )
    }
}
