//! Pattern spaces: puzzles in which only some of the tiles are told apart.
//!
//! A state of such a space has three parts, and [`numbering`] gives numbers to two of them.
//!
//! - Its *set* is the set of the cells on which the pattern's tiles lie. It is held as a bit mask.
//! - Its *region* is the set of the cells on which the blank may be. That is a single cell, unless
//!   the pattern is additive. [`regions`] finds them.
//! - Its *order* says which of the tiles lies on which cell of the set.
//!
//! [`total`] counts the states without a search.

pub(crate) mod numbering;
pub(crate) mod regions;
mod total;

use super::permutations::is_odd;
use super::{Board, Cell, Metric, Puzzle, PuzzleError, Tile};
use numbering::{cells_of, set_of};
use regions::Adjacency;
use serde::{Deserialize, Serialize};
use std::fmt;

/// A puzzle in which only some tiles are told apart. The distances of its states make a pattern
/// database.
///
/// A state is the cells of those tiles and the cell of the blank. In an *additive* pattern only the
/// slides of those tiles count as moves. The blank then wanders freely among the other cells, so a
/// state is the cells of the tiles and the region of other cells that the blank is in.
///
/// ```
/// use puzgraph_engine::puzzle::{Pattern, Puzzle};
///
/// let pattern = Pattern::new(&Puzzle::tray(3, 3)?, &[1, 2, 3], false)?;
/// assert_eq!(pattern.reachable(), Some(9 * 8 * 7 * 6));
/// # Ok::<(), puzgraph_engine::puzzle::PuzzleError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Pattern {
    puzzle: Puzzle,
    tiles: Vec<Tile>,
    additive: bool,
}

/// A pattern's fields as they are read from a file, before [`Pattern::new`] has checked them.
#[derive(Deserialize)]
struct Unchecked {
    puzzle: Puzzle,
    tiles: Vec<Tile>,
    additive: bool,
}

impl TryFrom<Unchecked> for Pattern {
    type Error = PuzzleError;

    fn try_from(fields: Unchecked) -> Result<Self, PuzzleError> {
        Self::new(&fields.puzzle, &fields.tiles, fields.additive)
    }
}

impl Pattern {
    /// The most cells that a pattern's puzzle can have.
    pub const MAX_CELLS: usize = 36;
    /// The most ways that there may be to put a pattern's tiles and the blank on the cells.
    pub const MAX_PLACEMENTS: u64 = 1_000_000_000_000_000;

    /// The pattern of `tiles`, which have the numbers that they have in [`Puzzle::goal`]. Their
    /// order does not matter.
    ///
    /// The puzzle's tiles must not turn, and an additive pattern needs the single-tile metric.
    pub fn new(puzzle: &Puzzle, tiles: &[Tile], additive: bool) -> Result<Self, PuzzleError> {
        let cells = puzzle.cells();
        if cells > Self::MAX_CELLS {
            return Err(PuzzleError::PatternCells { cells });
        }
        if puzzle.sides() > 1 {
            return Err(PuzzleError::PatternOfTurningTiles);
        }
        if additive && puzzle.metric() == Metric::Multi {
            return Err(PuzzleError::AdditiveMulti);
        }
        if tiles.is_empty() {
            return Err(PuzzleError::EmptyPattern);
        }
        for (index, &tile) in tiles.iter().enumerate() {
            if tile == 0 {
                return Err(PuzzleError::BlankInPattern);
            }
            if tile as usize >= cells {
                return Err(PuzzleError::PatternTileOffBoard { tile, cells });
            }
            if tiles[..index].contains(&tile) {
                return Err(PuzzleError::RepeatedPatternTile { tile });
            }
        }
        let most = most_tiles(cells);
        if tiles.len() > most {
            let tiles = tiles.len();
            return Err(PuzzleError::PatternTooLarge { tiles, cells, most });
        }
        let mut tiles = tiles.to_vec();
        tiles.sort_unstable();
        Ok(Self {
            puzzle: puzzle.clone(),
            tiles,
            additive,
        })
    }

    /// The puzzle that the pattern is a part of.
    pub fn puzzle(&self) -> &Puzzle {
        &self.puzzle
    }

    /// The tiles that are told apart, in ascending order.
    pub fn tiles(&self) -> &[Tile] {
        &self.tiles
    }

    /// Whether only the slides of the pattern's tiles count as moves.
    pub fn is_additive(&self) -> bool {
        self.additive
    }

    /// The home of each of the [tiles](Pattern::tiles). These ascend too.
    pub fn homes(&self) -> Vec<Cell> {
        let goal = self.cells_on(&self.puzzle.goal());
        goal.into_iter().map(|cell| Cell(cell.into())).collect()
    }

    /// The number of ways to put the tiles and the blank on the cells. The space has no more states
    /// than this.
    pub fn placements(&self) -> u64 {
        let cells = self.puzzle.cells() as u64;
        (cells - self.tiles.len() as u64..=cells).product()
    }

    /// Whether it is certain that no move joins two states of one layer.
    pub fn is_bipartite(&self) -> bool {
        self.puzzle.metric() == Metric::Single && self.adjacency().dark_cells().is_some()
    }

    /// Whether two boards of the puzzle are the same state of the pattern.
    pub fn is_same_state(&self, one: &Board, other: &Board) -> bool {
        let cells = self.cells_on(one);
        let region = self.adjacency().region(set_of(&cells), one.blank().index());
        cells == self.cells_on(other) && region >> other.blank().index() & 1 == 1
    }

    /// Which cells adjoin, and so which regions the blank can be in.
    pub(crate) fn adjacency(&self) -> Adjacency {
        let cells: Vec<u8> = (0..self.puzzle.cells() as u8).collect();
        Adjacency::new(self, &cells)
    }

    /// The cell of each of the pattern's tiles on `board`, which must be a board of the puzzle.
    pub(crate) fn cells_on(&self, board: &Board) -> Vec<u8> {
        let mut cells = vec![0; self.tiles.len()];
        for (cell, tile) in board.tiles().iter().enumerate() {
            if let Ok(index) = self.tiles.binary_search(tile) {
                cells[index] = cell as u8;
            }
        }
        cells
    }
}

/// Makes whole boards that stand for the states of a pattern.
#[derive(Hash)]
pub(crate) struct BoardMaker {
    pattern: Pattern,
    /// The tiles that are not in the pattern, in ascending order.
    other_tiles: Vec<Tile>,
    /// One colour of the cells, if they can be coloured like a chessboard.
    dark_cells: Option<u64>,
}

impl BoardMaker {
    pub fn new(pattern: &Pattern) -> Self {
        let mut other_tiles: Vec<Tile> = (1..pattern.puzzle.cells() as Tile).collect();
        other_tiles.retain(|tile| !pattern.tiles.contains(tile));
        Self {
            pattern: pattern.clone(),
            other_tiles,
            dark_cells: pattern.adjacency().dark_cells(),
        }
    }

    /// The board with the pattern's tiles on `cells` and the blank on `blank`. It is `None` if two
    /// of those are the same cell.
    ///
    /// The other tiles fill the other cells in ascending order. The last two of them are swapped if
    /// the board would otherwise have the sign of one that cannot be solved.
    pub fn board(&self, cells: &[u8], blank: usize) -> Option<Board> {
        let puzzle = &self.pattern.puzzle;
        let mut tiles = vec![0; puzzle.cells()];
        for (&cell, &tile) in cells.iter().zip(&self.pattern.tiles) {
            tiles[usize::from(cell)] = tile;
        }
        let other_set = !(set_of(cells) | 1 << blank) & ((1 << puzzle.cells()) - 1);
        let other_cells: Vec<usize> = cells_of(other_set).collect();
        if other_cells.len() != self.other_tiles.len() {
            return None;
        }
        for (&cell, &tile) in other_cells.iter().zip(&self.other_tiles) {
            tiles[cell] = tile;
        }
        if let [.., last_but_one, last] = other_cells[..]
            && self.has_wrong_sign(&tiles, blank)
        {
            tiles.swap(last_but_one, last);
        }
        Board::new(tiles).ok()
    }

    /// Each slide changes both a board's sign and the colour of the blank's cell, so a board cannot
    /// be solved if it differs from the goal in only one of those.
    fn has_wrong_sign(&self, tiles: &[Tile], blank: usize) -> bool {
        let Some(dark) = self.dark_cells else {
            return false;
        };
        let home = self.pattern.puzzle.home().index();
        let colour_differs = (dark >> blank ^ dark >> home) & 1 == 1;
        // On the goal, the blank comes after as many tiles as its home has cells before it.
        let goal_is_odd = home % 2 == 1;
        let tiles: Vec<u8> = tiles.iter().map(|&tile| tile as u8).collect();
        (is_odd(&tiles) != goal_is_odd) != colour_differs
    }
}

/// The most tiles that a pattern on so many `cells` can have.
fn most_tiles(cells: usize) -> usize {
    let mut placements = cells as u64;
    for tiles in 1..cells {
        placements *= (cells - tiles) as u64;
        if placements > Pattern::MAX_PLACEMENTS {
            return tiles - 1;
        }
    }
    cells - 1
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tiles: Vec<String> = self.tiles.iter().map(Tile::to_string).collect();
        let kind = if self.additive { "additive " } else { "" };
        let noun = if tiles.len() == 1 { "tile" } else { "tiles" };
        let tiles = tiles.join(",");
        write!(f, "{}, {kind}pattern of {noun} {tiles}", self.puzzle)
    }
}
