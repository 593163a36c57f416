//! Reads a board from text, and works out the shape of its puzzle.
//!
//! There are three stages. `lines` picks out the lines that hold tiles, `rows` cuts those into rows
//! of words, and this module settles the shape and checks the tiles against it.

use super::error::NotationError;
use super::lines::BoardLines;
use super::rows::{self, Row};
use super::size::parse_grid;
use super::written_tile::WrittenTile;
use crate::puzzle::{Board, Grid, Puzzle, PuzzleError, Shape, Tile};
use crate::text::excerpt;

/// Reads one board, and returns it with its puzzle. That is `puzzle` if one is given, and otherwise
/// the tray that the text shows.
///
/// Rows are separated by line ends, slashes or brackets, and cells by spaces, commas, semicolons or
/// tabs. Comments, titles and a line with the size may surround them. The blank is `0`, `-`, `_`,
/// `*`, `.`, `x`, an empty cell or the number of cells. On a graph the cells follow the order of
/// the vertices, and `5:1` is tile 5, turned once.
///
/// A flat list is taken for a square tray if it can be one. No other shape is ever guessed.
pub fn parse_board(text: &str, puzzle: Option<&Puzzle>) -> Result<(Puzzle, Board), NotationError> {
    if text.trim().is_empty() {
        return Err(PuzzleError::EmptyBoard.into());
    }
    let lines = BoardLines::of(text);
    let tile_text = lines.tile_lines.join("\n");
    let rows = rows::split(&tile_text);
    if rows.is_empty() {
        return Err(NotationError::NoTiles {
            found: excerpt(text.trim()),
        });
    }
    let mut reader = BoardReader {
        puzzle,
        stated_size: lines.stated_size,
        mentioned_sizes: &lines.mentioned_sizes,
        has_slashes: tile_text.contains('/'),
    };
    let error = match reader.read(&rows) {
        Ok(parsed) => return Ok(parsed),
        Err(error) => error,
    };

    // The first row may be the size instead of tiles. Both readings cannot be valid: if the row
    // held tiles of a valid board, the other rows would lack those tiles.
    let Some(size) = size_in_first_row(&rows) else {
        return Err(error);
    };
    reader.stated_size = Some(size);
    match reader.read(&rows[1..]) {
        // A tile that is too high for that size shows that the first row was a short row of tiles.
        Err(NotationError::StrayTile { .. }) => Err(error),
        result => result,
    }
}

/// The size in a first row such as `3`, `3 4` or `3 x 4`, if the other rows have that many cells.
fn size_in_first_row(rows: &[Row]) -> Option<Grid> {
    let grid = match rows::filled_words(&rows[..1])[..] {
        [side] => parse_grid(side, side)?,
        [height, width] | [height, "x" | "X" | "*", width] => parse_grid(height, width)?,
        _ => return None,
    };
    let mut other_rows = rows[1..].to_vec();
    rows::drop_padding(&mut other_rows);
    let cells: usize = match rows::read_packed(&other_rows) {
        Some(packed) => packed.iter().map(Vec::len).sum(),
        None => other_rows.iter().map(Vec::len).sum(),
    };
    // `1 2/1 0` is more likely a square with a mistake in it than the size and the tiles of a tray
    // of two cells.
    if cells <= 2 || cells != grid.cells() {
        return None;
    }
    Some(grid)
}

/// Reads rows of words, given what the caller and the rest of the text say of the board's shape.
struct BoardReader<'a> {
    /// The puzzle that the caller gave.
    puzzle: Option<&'a Puzzle>,
    /// A size that the board must have.
    stated_size: Option<Grid>,
    /// Sizes that are used only if nothing else gives the shape.
    mentioned_sizes: &'a [Grid],
    /// Whether slashes separate the rows. If they do not, rows of one cell each are a flat list
    /// with a cell on each line, and not a tray of one column.
    has_slashes: bool,
}

impl BoardReader<'_> {
    /// Reads the words as single cells or, failing that, as packed rows.
    fn read(&self, rows: &[Row]) -> Result<(Puzzle, Board), NotationError> {
        let Some(packed) = rows::read_packed(rows) else {
            return self.read_plain(rows);
        };
        // Several words such as `01 02 03 00` look packed too, so the plain reading goes first.
        if packed.len() > 1
            && let Ok(parsed) = self.read_plain(rows)
        {
            return Ok(parsed);
        }
        self.make_board(&packed)
    }

    fn read_plain(&self, rows: &[Row]) -> Result<(Puzzle, Board), NotationError> {
        let mut rows = rows.to_vec();
        rows::drop_padding(&mut rows);
        self.make_board(&rows::read_plain(&rows)?)
    }

    fn make_board(&self, rows: &[Vec<WrittenTile>]) -> Result<(Puzzle, Board), NotationError> {
        let written = rows.concat();
        let puzzle = self.choose_puzzle(self.grid_of_rows(rows)?, &written)?;
        let board = Board::new(tile_numbers(&written)?)?;
        let turns = tile_turns(&written, puzzle.sides())?;
        Ok((puzzle, board.with_turns(turns)?))
    }

    /// The grid that the rows show. They show none if they are a flat list, or if the puzzle is on
    /// a graph, where rows mean nothing.
    fn grid_of_rows(&self, rows: &[Vec<WrittenTile>]) -> Result<Option<Grid>, NotationError> {
        if self.puzzle.is_some_and(|puzzle| puzzle.grid().is_none()) {
            return Ok(None);
        }
        let width = common_width(rows)?;
        let is_flat_list = rows.len() == 1 || (width == 1 && !self.has_slashes);
        if is_flat_list {
            return Ok(None);
        }
        Ok(Some(Grid::new(rows.len(), width)?))
    }

    /// Chooses the puzzle, and checks that the tiles and their rows fit it.
    fn choose_puzzle(
        &self,
        grid_of_rows: Option<Grid>,
        written: &[WrittenTile],
    ) -> Result<Puzzle, NotationError> {
        // Some programs state the width first, so rows that show the shape overrule the order of
        // the two numbers in a stated size.
        let mut stated_size = self.stated_size;
        if stated_size.map(Grid::transposed) == grid_of_rows {
            stated_size = None;
        }
        let puzzle = if let Some(puzzle) = self.puzzle {
            puzzle.clone()
        } else if let Some(grid) = stated_size.or(grid_of_rows) {
            Puzzle::new(Shape::Tray(grid))
        } else {
            Puzzle::new(Shape::Tray(self.grid_of_flat_list(written)?))
        };

        if puzzle.cells() != written.len() {
            return Err(NotationError::CellCount {
                found: written.len(),
                expected: puzzle.cells(),
                shape: Box::new(puzzle.shape().clone()),
            });
        }
        if let Some(found) = grid_of_rows.or(stated_size)
            && let Some(expected) = puzzle.grid()
            && found != expected
        {
            return Err(NotationError::OtherShape { found, expected });
        }
        Ok(puzzle)
    }

    /// The grid of a flat list whose size is not stated: a size from a title, or else a square.
    fn grid_of_flat_list(&self, written: &[WrittenTile]) -> Result<Grid, NotationError> {
        let cells = written.len();
        if let Some(&grid) = self
            .mentioned_sizes
            .iter()
            .find(|grid| grid.cells() == cells)
        {
            return Ok(grid);
        }
        let side = cells.isqrt();
        if side * side == cells {
            return Ok(Grid::new(side, side)?);
        }
        // The list may be a square that lacks a tile. If so, that is the more useful error.
        Board::new(tile_numbers(written)?)?;
        Err(NotationError::AmbiguousShape { cells })
    }
}

/// The number of cells in each row, which must be the same for all.
fn common_width(rows: &[Vec<WrittenTile>]) -> Result<usize, NotationError> {
    // The rows are compared with the first, unless the next two agree that the first is wrong.
    let first_is_wrong =
        rows.len() > 2 && rows[0].len() != rows[1].len() && rows[1].len() == rows[2].len();
    let reference = if first_is_wrong { 1 } else { 0 };
    let width = rows[reference].len();
    for (index, row) in rows.iter().enumerate() {
        if row.len() != width {
            return Err(NotationError::Ragged {
                row: index + 1,
                found: row.len(),
                other: reference + 1,
                expected: width,
            });
        }
    }
    Ok(width)
}

/// The tile on each cell, checked to be in range. If no cell holds 0, a tile whose number is the
/// number of cells stands for the blank, as 16 may in the 15-puzzle.
fn tile_numbers(written: &[WrittenTile]) -> Result<Vec<Tile>, NotationError> {
    let cells = written.len();
    let mut tiles: Vec<Tile> = written.iter().map(|written| written.tile).collect();
    if !tiles.contains(&0) {
        for tile in &mut tiles {
            if *tile as usize == cells {
                *tile = 0;
            }
        }
    }
    let Some(&tile) = tiles.iter().find(|&&tile| tile as usize >= cells) else {
        return Ok(tiles);
    };
    match first_missing_tile(&tiles) {
        Some(missing) => Err(NotationError::StrayTile {
            tile,
            missing,
            cells,
        }),
        None => Err(PuzzleError::NoSuchTile { tile, cells }.into()),
    }
}

/// The lowest tile, other than the blank, that a board of this many cells needs and `tiles` lacks.
fn first_missing_tile(tiles: &[Tile]) -> Option<Tile> {
    let mut seen = vec![false; tiles.len()];
    for &tile in tiles {
        if let Some(seen) = seen.get_mut(tile as usize) {
            *seen = true;
        }
    }
    (1..tiles.len() as Tile).find(|&tile| !seen[tile as usize])
}

/// The turn on each cell, modulo `sides`.
fn tile_turns(written: &[WrittenTile], sides: u32) -> Result<Vec<u32>, NotationError> {
    let mut turns = Vec::with_capacity(written.len());
    for &WrittenTile { tile, turn } in written {
        if turn != 0 && sides == 1 {
            return Err(NotationError::Turned { tile });
        }
        turns.push(turn.rem_euclid(i64::from(sides)) as u32);
    }
    Ok(turns)
}
