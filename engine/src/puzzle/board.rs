//! A board: one arrangement of the tiles of a puzzle, and how a slide changes it.

use super::{Cell, PuzzleError, Slide};
use serde::{Deserialize, Serialize};

/// A tile's number. The blank is 0.
pub type Tile = u32;

/// Which tile lies on each cell, and how far it is turned.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Board {
    tiles: Vec<Tile>,
    turns: Vec<u32>,
    blank: Cell,
}

/// A board as files hold it. The blank's cell follows from the tiles, and the turns are left out
/// when no tile is turned.
#[derive(Serialize, Deserialize)]
struct Stored {
    tiles: Vec<Tile>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    turns: Option<Vec<u32>>,
}

impl TryFrom<Stored> for Board {
    type Error = PuzzleError;

    fn try_from(stored: Stored) -> Result<Self, PuzzleError> {
        let board = Self::new(stored.tiles)?;
        match stored.turns {
            Some(turns) => board.with_turns(turns),
            None => Ok(board),
        }
    }
}

impl From<Board> for Stored {
    fn from(board: Board) -> Self {
        let turns = if board.is_turned() {
            Some(board.turns)
        } else {
            None
        };
        Self {
            tiles: board.tiles,
            turns,
        }
    }
}

impl Board {
    /// A board on which no tile is turned. `tiles` gives the tile on each cell, and must hold every
    /// number below its length exactly once.
    pub fn new(tiles: Vec<Tile>) -> Result<Self, PuzzleError> {
        check_each_tile_once(&tiles)?;
        let Some(blank) = tiles.iter().position(|&tile| tile == 0) else {
            return Err(PuzzleError::EmptyBoard);
        };
        Ok(Self {
            turns: vec![0; tiles.len()],
            tiles,
            blank: Cell(blank as u32),
        })
    }

    /// The board with the blank on `home`, and the tiles in order on the other cells.
    pub(super) fn solved(cells: usize, home: Cell) -> Self {
        let mut tiles: Vec<Tile> = (1..cells as Tile).collect();
        tiles.insert(home.index(), 0);
        Self {
            tiles,
            turns: vec![0; cells],
            blank: home,
        }
    }

    /// The same tiles, with the one on cell `c` turned by `turns[c]`. The blank cannot be turned,
    /// so the value for its cell is ignored.
    pub fn with_turns(self, mut turns: Vec<u32>) -> Result<Self, PuzzleError> {
        if turns.len() != self.tiles.len() {
            return Err(PuzzleError::TurnCount {
                found: turns.len(),
                cells: self.tiles.len(),
            });
        }
        turns[self.blank.index()] = 0;
        Ok(Self { turns, ..self })
    }

    /// The tile on each cell.
    pub fn tiles(&self) -> &[Tile] {
        &self.tiles
    }

    /// How far the tile on each cell is turned.
    pub fn turns(&self) -> &[u32] {
        &self.turns
    }

    /// Whether any tile is turned.
    pub fn is_turned(&self) -> bool {
        self.turns.iter().any(|&turn| turn != 0)
    }

    /// The blank's cell.
    pub fn blank(&self) -> Cell {
        self.blank
    }

    /// Makes a slide, and returns the tile that slid.
    ///
    /// `slide` must be one of [`Puzzle::slides`](super::Puzzle::slides) for the blank's cell, and
    /// `sides` must be [`Puzzle::sides`](super::Puzzle::sides).
    pub fn slide(&mut self, slide: Slide, sides: u32) -> Tile {
        let from = slide.from.index();
        let to = self.blank.index();
        let turn = (self.turns[from] + slide.twist) % sides;
        self.tiles.swap(from, to);
        self.turns[from] = 0;
        self.turns[to] = turn;
        self.blank = slide.from;
        self.tiles[to]
    }
}

/// Checks that `tiles` holds every number below its length exactly once.
fn check_each_tile_once(tiles: &[Tile]) -> Result<(), PuzzleError> {
    let cells = tiles.len();
    let mut seen = vec![false; cells];
    let mut first_repeated = None;
    for &tile in tiles {
        if tile as usize >= cells {
            return Err(PuzzleError::NoSuchTile { tile, cells });
        }
        if seen[tile as usize] && first_repeated.is_none() {
            first_repeated = Some(tile);
        }
        seen[tile as usize] = true;
    }
    // All the tiles are in range, so one is missing exactly when another is repeated.
    if let Some(repeated) = first_repeated
        && let Some(missing) = seen.iter().position(|seen| !seen)
    {
        return Err(PuzzleError::RepeatedTile {
            repeated,
            missing: missing as Tile,
        });
    }
    Ok(())
}
