//! One position of a puzzle.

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

#[derive(Serialize, Deserialize)]
struct Stored {
    tiles: Vec<Tile>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    turns: Option<Vec<u32>>,
}

impl TryFrom<Stored> for Board {
    type Error = PuzzleError;

    fn try_from(Stored { tiles, turns }: Stored) -> Result<Self, PuzzleError> {
        let board = Self::new(tiles)?;
        match turns {
            Some(turns) => board.with_turns(turns),
            None => Ok(board),
        }
    }
}

impl From<Board> for Stored {
    fn from(board: Board) -> Self {
        Self {
            turns: board.is_turned().then_some(board.turns),
            tiles: board.tiles,
        }
    }
}

impl Board {
    /// A board of unturned tiles. `tiles` holds each of 0 to its length less one exactly once.
    pub fn new(tiles: Vec<Tile>) -> Result<Self, PuzzleError> {
        let cells = tiles.len();
        let mut seen = vec![false; cells];
        let mut repeated = None;
        for &tile in &tiles {
            let seen = seen
                .get_mut(tile as usize)
                .ok_or(PuzzleError::NoSuchTile { tile, cells })?;
            if std::mem::replace(seen, true) {
                repeated.get_or_insert(tile);
            }
        }
        if let (Some(repeated), Some(missing)) = (repeated, seen.iter().position(|seen| !seen)) {
            return Err(PuzzleError::RepeatedTile {
                repeated,
                missing: missing as Tile,
            });
        }
        let blank = tiles
            .iter()
            .position(|&tile| tile == 0)
            .ok_or(PuzzleError::EmptyBoard)?;
        Ok(Self {
            tiles,
            turns: vec![0; cells],
            blank: Cell(blank as u32),
        })
    }

    pub(super) fn solved(cells: usize, home: Cell) -> Self {
        let mut tiles: Vec<Tile> = (1..cells as Tile).collect();
        tiles.insert(home.index(), 0);
        Self {
            tiles,
            turns: vec![0; cells],
            blank: home,
        }
    }

    /// The same tiles, turned by `turns`, which is listed by cell. The blank has no turn.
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

    /// Makes one of [`Puzzle::slides`](super::Puzzle::slides), and returns the tile that slid.
    pub fn slide(&mut self, slide: Slide, sides: u32) -> Tile {
        let (from, to) = (slide.from.index(), self.blank.index());
        self.tiles.swap(from, to);
        self.turns[to] = (std::mem::take(&mut self.turns[from]) + slide.twist) % sides;
        self.blank = slide.from;
        self.tiles[to]
    }
}
