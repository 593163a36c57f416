//! Tours of the blank that cycle three tiles and leave the rest as they were.
//!
//! ```
//! use puzgraph_engine::cycles;
//! use puzgraph_engine::puzzle::Puzzle;
//! use puzgraph_engine::solve::Solver;
//!
//! let puzzle = Puzzle::tray(3, 3)?;
//! let tour = cycles::shortest(&mut Solver::new(), &puzzle, [5, 6, 8])?.expect("a tray has every 3-cycle");
//! assert_eq!(tour.path.len(), 4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod square;

use crate::puzzle::taxicab::{self, homes};
use crate::puzzle::{Board, Cell, Puzzle, Tile};
use crate::solve::{Path, SolveError, Solver};
use square::Squares;

/// The most cells of a puzzle whose tours are listed, or whose boards are solved by them.
pub const MAX_CELLS: usize = 64;
/// Up to this size every tour of a solution is a shortest one, since a small table has them all.
const SHORTEST_CELLS: usize = 12;

/// A 3-cycle, and the slides that make it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tour {
    /// The first tile takes the cell of the second, the second that of the third, and the third that of the first.
    pub tiles: [Tile; 3],
    /// From the blank's home and back.
    pub path: Path,
}

/// A solution by 3-cycles alone.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// The slides that first bring the blank home.
    pub approach: Path,
    /// The fewest 3-cycles that then solve the board.
    pub tours: Vec<Tour>,
}

impl Plan {
    /// The whole solution.
    pub fn path(&self) -> Path {
        let mut path = self.approach.clone();
        self.tours
            .iter()
            .flat_map(|tour| tour.path.moves())
            .for_each(|slides| path.push(slides));
        path
    }
}

/// Why there is no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what it is")]
pub enum CycleError {
    #[error(transparent)]
    Solve(#[from] SolveError),
    #[error("{}, {} and {} are not three tiles; name three different ones from 1 to {last}", tiles[0], tiles[1], tiles[2])]
    Tiles { tiles: [Tile; 3], last: usize },
    #[error(
        "a puzzle of {cells} cells is past the limit of {MAX_CELLS} for 3-cycles; choose a smaller one"
    )]
    TooLarge { cells: usize },
    #[error(
        "the board is solvable, but not by 3-cycles alone: {0}; look for a shortest solution instead"
    )]
    NotByCycles(&'static str),
}

/// The shortest tour from the solved board that cycles `tiles`, or `None` if the puzzle has none.
pub fn shortest(
    solver: &mut Solver,
    puzzle: &Puzzle,
    tiles: [Tile; 3],
) -> Result<Option<Tour>, CycleError> {
    let ([a, b, c], last) = (tiles, puzzle.cells() - 1);
    if a == b
        || b == c
        || c == a
        || tiles
            .iter()
            .any(|&tile| !(1..=last).contains(&(tile as usize)))
    {
        return Err(CycleError::Tiles { tiles, last });
    }
    shortest_from(solver, puzzle, &puzzle.goal(), tiles)
}

fn shortest_from(
    solver: &mut Solver,
    puzzle: &Puzzle,
    board: &Board,
    tiles: [Tile; 3],
) -> Result<Option<Tour>, CycleError> {
    let taker = |&tile: &Tile| {
        tiles
            .iter()
            .position(|&it| it == tile)
            .map_or(tile, |at| tiles[(at + 2) % 3])
    };
    let cycled = Board::new(board.tiles().iter().map(taker).collect())
        .expect("a 3-cycle permutes the tiles");
    Ok(solver.solve(puzzle, board, &cycled)?.map(|solutions| Tour {
        tiles,
        path: solutions.first(),
    }))
}

/// The shortest tour of every 3-cycle that has one, shortest first. Each is named with its lowest tile first.
pub fn census(solver: &mut Solver, puzzle: &Puzzle) -> Result<Vec<Tour>, CycleError> {
    let (end, mut tours) = (within_limit(puzzle)? as Tile, Vec::new());
    for (a, b) in (1..end).flat_map(|a| (a + 1..end).map(move |b| (a, b))) {
        for c in (a + 1..end).filter(|&c| c != b) {
            tours.extend(shortest(solver, puzzle, [a, b, c])?);
        }
    }
    tours.sort_by_key(|tour| tour.path.len());
    Ok(tours)
}

/// Solves `board` by bringing the blank home and then cycling three tiles at a time. `None` if it is unsolvable.
///
/// On up to 12 cells each tour is a shortest one. On more, it gathers its tiles on a square, goes round once, and
/// retraces its way.
pub fn solve(
    solver: &mut Solver,
    puzzle: &Puzzle,
    board: &Board,
    goal: &Board,
) -> Result<Option<Plan>, CycleError> {
    let cells = within_limit(puzzle)?;
    if !solver.is_solvable(puzzle, board, goal) {
        return Ok(None);
    }
    if puzzle.sides() > 1 {
        return Err(CycleError::NotByCycles("they do not turn tiles"));
    }
    let mut plan = Plan {
        approach: way_home(puzzle, board.blank(), goal.blank()),
        tours: Vec::new(),
    };
    let mut board = plan.approach.end(puzzle, board);
    let squares = (cells > SHORTEST_CELLS).then(|| Squares::of(puzzle));
    while board != *goal {
        let cells = next_cycle(&homes(&board, goal));
        let cells = cells.ok_or(CycleError::NotByCycles(
            "its tiles are an odd permutation of the goal's",
        ))?;
        let tiles = cells.map(|cell| board.tiles()[cell.index()]);
        let tour = match squares
            .as_ref()
            .and_then(|squares| squares.tour(board.blank(), cells))
        {
            Some(path) => Some(Tour { tiles, path }),
            None => shortest_from(solver, puzzle, &board, tiles)?,
        };
        let tour = tour.ok_or(CycleError::NotByCycles(
            "the puzzle has no tour for one of those that it needs",
        ))?;
        board = tour.path.end(puzzle, &board);
        plan.tours.push(tour);
    }
    Ok(Some(plan))
}

fn within_limit(puzzle: &Puzzle) -> Result<usize, CycleError> {
    let cells = puzzle.cells();
    if cells > MAX_CELLS {
        Err(CycleError::TooLarge { cells })
    } else {
        Ok(cells)
    }
}

/// The cells of a 3-cycle that begins a shortest product of them, given the home of each cell's tile.
///
/// Inside a cycle of three or more it places two tiles. Otherwise it makes one 3-cycle of two swaps.
fn next_cycle(homes: &[Cell]) -> Option<[Cell; 3]> {
    let home = |cell: Cell| homes[cell.index()];
    let mut astray = (0..homes.len() as u32)
        .map(Cell)
        .filter(|&cell| home(cell) != cell);
    if let Some(cell) = astray.clone().find(|&cell| home(home(cell)) != cell) {
        return Some([cell, home(cell), home(home(cell))]);
    }
    let cell = astray.next()?;
    Some([cell, home(cell), astray.find(|&other| other != home(cell))?])
}

/// The fewest slides that take the blank to a cell that it can reach.
fn way_home(puzzle: &Puzzle, blank: Cell, home: Cell) -> Path {
    let steps = taxicab::from_cell(puzzle, home);
    let nearer = |cell: &Cell| {
        let mut beside = puzzle.slides(*cell).into_iter().map(|slide| slide.from);
        beside.find(|from| steps[from.index()] < steps[cell.index()])
    };
    Path::through(std::iter::successors(Some(blank), nearer).skip(1))
}
