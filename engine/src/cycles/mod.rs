//! Tours of the blank that cycle three tiles and leave the rest as they were.
//!
//! A *tour* is a path that ends with the blank where it began. The simplest one takes the blank
//! round a 2x2 square, and moves each of the square's three tiles to the cell of the next. Such a
//! permutation is a *3-cycle*. Every even permutation is a product of 3-cycles, so tours alone can
//! solve any solvable board of a tray once its blank is home.
//!
//! ```
//! use puzgraph_engine::cycles;
//! use puzgraph_engine::puzzle::Puzzle;
//! use puzgraph_engine::solve::Solver;
//!
//! let puzzle = Puzzle::tray(3, 3)?;
//! let tour = cycles::shortest(&mut Solver::new(), &puzzle, [5, 6, 8])?
//!     .expect("a tray has every 3-cycle");
//! assert_eq!(tour.path.len(), 4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod square;

use crate::puzzle::taxicab::{self, goal_cells};
use crate::puzzle::{Board, Cell, Puzzle, Tile};
use crate::solve::{Path, SolveError, Solver, fit_to_puzzle};
use square::SquareTours;

/// The most cells of a puzzle whose tours are listed, or whose boards are solved by tours.
pub const MAX_CELLS: usize = 64;
/// Up to this many cells, [`solve`] uses shortest tours, since a small table gives them quickly.
const MAX_CELLS_FOR_SHORTEST_TOURS: usize = 12;

/// A 3-cycle, and the slides that make it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tour {
    /// The first tile takes the cell of the second, the second that of the third, and the third
    /// that of the first.
    pub tiles: [Tile; 3],
    /// The slides, which begin and end with the blank at its home.
    pub path: Path,
}

/// A solution that brings the blank home, and then uses 3-cycles alone.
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
        for tour in &self.tours {
            for slides in tour.path.moves() {
                path.push(slides);
            }
        }
        path
    }
}

/// Why a question about 3-cycles has no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CycleError {
    /// The solver could not find a shortest tour.
    #[error(transparent)]
    Solve(#[from] SolveError),
    /// The numbers are not those of three different tiles of the puzzle.
    #[error(
        "{}, {} and {} are not three tiles; name three different ones from 1 to {last}",
        tiles[0],
        tiles[1],
        tiles[2]
    )]
    Tiles {
        /// The numbers that were given.
        tiles: [Tile; 3],
        /// The puzzle's highest tile.
        last: usize,
    },
    /// The puzzle has more than [`MAX_CELLS`] cells.
    #[error(
        "a puzzle of {cells} cells is past the limit of {MAX_CELLS} for 3-cycles; choose a smaller \
         one"
    )]
    TooLarge {
        /// The puzzle's number of cells.
        cells: usize,
    },
    /// Slides can solve the board but 3-cycles cannot, for the reason given.
    #[error(
        "the board is solvable, but not by 3-cycles alone: {0}; look for a shortest solution \
         instead"
    )]
    NotByCycles(&'static str),
}

/// The shortest tour from the solved board that cycles `tiles`, or `None` if the puzzle has none.
pub fn shortest(
    solver: &mut Solver,
    puzzle: &Puzzle,
    tiles: [Tile; 3],
) -> Result<Option<Tour>, CycleError> {
    let [a, b, c] = tiles;
    let last = puzzle.cells() - 1;
    let are_different = a != b && b != c && c != a;
    let are_tiles = tiles.iter().all(|&tile| tile != 0 && tile as usize <= last);
    if !are_different || !are_tiles {
        return Err(CycleError::Tiles { tiles, last });
    }
    shortest_from(solver, puzzle, &puzzle.goal(), tiles)
}

/// The shortest tour from `board` that cycles `tiles`. It is a shortest solution of `board`, with
/// the cycled board as the goal.
fn shortest_from(
    solver: &mut Solver,
    puzzle: &Puzzle,
    board: &Board,
    tiles: [Tile; 3],
) -> Result<Option<Tour>, CycleError> {
    let Some(solutions) = solver.solve(puzzle, board, &cycled(board, tiles))? else {
        return Ok(None);
    };
    let path = solutions.first();
    Ok(Some(Tour { tiles, path }))
}

/// `board` with `a` on the cell of `b`, `b` on the cell of `c`, and `c` on the cell of `a`.
fn cycled(board: &Board, [a, b, c]: [Tile; 3]) -> Board {
    let mut tiles = board.tiles().to_vec();
    for tile in &mut tiles {
        if *tile == b {
            *tile = a;
        } else if *tile == c {
            *tile = b;
        } else if *tile == a {
            *tile = c;
        }
    }
    Board::new(tiles).expect("a 3-cycle permutes the tiles")
}

/// The shortest tour of every 3-cycle that has one, with the shortest tours first. Each 3-cycle is
/// named with its lowest tile first.
pub fn census(solver: &mut Solver, puzzle: &Puzzle) -> Result<Vec<Tour>, CycleError> {
    census_with_progress(solver, puzzle, |_| {})
}

/// Does what [`census`] does, and before each 3-cycle calls `report` with the share of them that
/// have been tried, from 0 to 1.
pub fn census_with_progress(
    solver: &mut Solver,
    puzzle: &Puzzle,
    mut report: impl FnMut(f64),
) -> Result<Vec<Tour>, CycleError> {
    check_size(puzzle)?;
    let cells = puzzle.cells() as Tile;
    // Any three tiles can be cycled in two directions.
    let tiles = f64::from(cells - 1);
    let all_cycles = tiles * (tiles - 1.0) * (tiles - 2.0) / 3.0;
    let mut tried = 0.0;
    let mut tours = Vec::new();
    for a in 1..cells {
        for b in a + 1..cells {
            for c in a + 1..cells {
                if b == c {
                    continue;
                }
                report(tried / all_cycles);
                tried += 1.0;
                if let Some(tour) = shortest(solver, puzzle, [a, b, c])? {
                    tours.push(tour);
                }
            }
        }
    }
    tours.sort_by_key(|tour| tour.path.len());
    Ok(tours)
}

/// Solves `board` by bringing the blank home and then cycling three tiles at a time. The result is
/// `None` if the board is unsolvable.
///
/// On up to 12 cells, each tour is a shortest one. On more cells, a tour gathers its three tiles on
/// a square, takes the blank round the square once, and then undoes the gathering.
pub fn solve(
    solver: &mut Solver,
    puzzle: &Puzzle,
    board: &Board,
    goal: &Board,
) -> Result<Option<Plan>, CycleError> {
    check_size(puzzle)?;
    let board = &fit_to_puzzle(puzzle, board)?;
    let goal = &fit_to_puzzle(puzzle, goal)?;
    if !solver.is_solvable(puzzle, board, goal) {
        return Ok(None);
    }
    if puzzle.sides() > 1 {
        return Err(CycleError::NotByCycles("they do not turn tiles"));
    }
    let square_tours = if puzzle.cells() > MAX_CELLS_FOR_SHORTEST_TOURS {
        Some(SquareTours::of(puzzle))
    } else {
        None
    };

    let approach = shortest_blank_path(puzzle, board.blank(), goal.blank());
    let mut board = approach.end(puzzle, board);
    let mut tours = Vec::new();
    while board != *goal {
        let Some(cells) = next_cycle(&goal_cells(&board, goal)) else {
            return Err(CycleError::NotByCycles(
                "its tiles are an odd permutation of the goal's",
            ));
        };
        let tour = find_tour(solver, puzzle, square_tours.as_ref(), &board, cells)?;
        board = tour.path.end(puzzle, &board);
        tours.push(tour);
    }
    Ok(Some(Plan { approach, tours }))
}

/// A tour from `board` that takes the tile on each of `cells` to the next. It goes by way of a
/// square if `square_tours` is given and has such a tour, and is a shortest one otherwise.
fn find_tour(
    solver: &mut Solver,
    puzzle: &Puzzle,
    square_tours: Option<&SquareTours>,
    board: &Board,
    cells: [Cell; 3],
) -> Result<Tour, CycleError> {
    let tiles = cells.map(|cell| board.tiles()[cell.index()]);
    if let Some(square_tours) = square_tours
        && let Some(path) = square_tours.tour(board.blank(), cells)
    {
        return Ok(Tour { tiles, path });
    }
    shortest_from(solver, puzzle, board, tiles)?.ok_or(CycleError::NotByCycles(
        "the puzzle has no tour for one of those that it needs",
    ))
}

fn check_size(puzzle: &Puzzle) -> Result<(), CycleError> {
    let cells = puzzle.cells();
    if cells > MAX_CELLS {
        return Err(CycleError::TooLarge { cells });
    }
    Ok(())
}

/// The cells of the first of the fewest 3-cycles that solve a board, given the home of the tile on
/// each cell. It is `None` if only a single swap is left, which no 3-cycles can make.
///
/// For example, the tiles `2 3 4 5 1` form one cycle of five. Sending the 2 home, and the 3 that it
/// displaces, gives `4 2 3 5 1`, which one more 3-cycle solves. The tiles `2 1 4 3` form two swaps.
/// There a 3-cycle can send only one tile home, as in `4 2 1 3`, but it leaves a cycle of three.
fn next_cycle(homes: &[Cell]) -> Option<[Cell; 3]> {
    let home = |cell: Cell| homes[cell.index()];
    let misplaced: Vec<Cell> = (0..homes.len() as u32)
        .map(Cell)
        .filter(|&cell| home(cell) != cell)
        .collect();

    for &first in &misplaced {
        let second = home(first);
        let third = home(second);
        if third != first {
            return Some([first, second, third]);
        }
    }

    // Only swaps are left, so the third cell has to come from a second swap.
    let (&first, others) = misplaced.split_first()?;
    let second = home(first);
    let &third = others.iter().find(|&&cell| cell != second)?;
    Some([first, second, third])
}

/// The fewest slides that take the blank from `start` to `end`, which it must be able to reach.
fn shortest_blank_path(puzzle: &Puzzle, start: Cell, end: Cell) -> Path {
    let distances = taxicab::distances_from(puzzle, end);
    let mut cells = Vec::new();
    let mut blank = start;
    while blank != end {
        blank = puzzle
            .slides(blank)
            .into_iter()
            .map(|slide| slide.from)
            .find(|next| distances[next.index()] < distances[blank.index()])
            .expect("a cell that is connected to the end has a neighbour nearer to it");
        cells.push(blank);
    }
    Path::through(cells.into_iter())
}
