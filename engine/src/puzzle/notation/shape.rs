//! Settles the shape of a board from its rows and from what else is known, and checks the tiles
//! against that shape.

use super::aside::Extent;
use super::error::NotationError;
use super::note::Note;
use super::rows::{self, Rows};
use super::written_tile::WrittenTile;
use crate::puzzle::{Board, Grid, Puzzle, PuzzleError, Shape, Tile};
use std::collections::HashMap;

/// A board that fits its puzzle.
pub(super) struct Shaped {
    pub puzzle: Puzzle,
    pub board: Board,
    pub extent: Extent,
    pub notes: Vec<Note>,
}

/// Reads rows of words, given what the caller and the rest of the text say of the board's shape.
#[derive(Clone, Copy)]
pub(super) struct ShapeReader<'a> {
    /// The puzzle that the caller gave.
    pub puzzle: Option<&'a Puzzle>,
    /// The puzzle of a flat list that has no other shape.
    pub fallback: Option<&'a Puzzle>,
    /// A size that the board must have.
    pub stated_size: Option<Grid>,
    /// Sizes that are used only if nothing above gives the shape.
    pub mentioned_sizes: &'a [Grid],
    /// Whether slashes separate the rows. If they do not, rows of one cell each are a flat list
    /// with a cell on each line, and not a tray of one column.
    pub has_slashes: bool,
}

impl ShapeReader<'_> {
    /// Reads the words as single cells or, failing that, as packed rows.
    pub fn read(&self, rows: &Rows<&str>) -> Result<Shaped, NotationError> {
        let Some(packed) = rows::read_packed(rows) else {
            return self.read_plain(rows);
        };
        // Several words such as `01 02 03 00` look packed too, so the plain reading goes first.
        if packed.len() > 1
            && let Ok(shaped) = self.read_plain(rows)
        {
            return Ok(shaped);
        }
        self.make_board(&packed)
    }

    fn read_plain(&self, rows: &Rows<&str>) -> Result<Shaped, NotationError> {
        self.make_board(&rows::read_plain(&rows::without_padding(rows))?)
    }

    fn make_board(&self, rows: &Rows<WrittenTile>) -> Result<Shaped, NotationError> {
        let written = rows.items();
        let mut notes = Vec::new();
        let grid_of_rows = self.grid_of_rows(rows, &mut notes)?;
        let puzzle = self.choose_puzzle(grid_of_rows, written, &mut notes)?;
        let board = Board::new(tile_numbers(written)?)?;
        let turns = tile_turns(written, puzzle.sides())?;

        let tile = written[board.blank().index()].tile;
        if tile != 0 {
            notes.push(Note::HighestTileIsBlank { tile });
        }
        let is_sized_by_title =
            grid_of_rows.is_none() && self.mentioned_size(written.len()).is_some();
        let extent = Extent {
            cells: written.len(),
            width: grid_of_rows.map(Grid::cols),
            is_certain: self.puzzle.is_some() || self.stated_size.is_some() || is_sized_by_title,
            lacks_blank: tile != 0,
        };
        Ok(Shaped {
            puzzle,
            board: board.with_turns(turns)?,
            extent,
            notes,
        })
    }

    /// The grid that the rows show. They show none if they are a flat list, or if the puzzle is on
    /// a graph, where rows mean nothing.
    fn grid_of_rows(
        &self,
        rows: &Rows<WrittenTile>,
        notes: &mut Vec<Note>,
    ) -> Result<Option<Grid>, NotationError> {
        if self.puzzle.is_some_and(|puzzle| puzzle.grid().is_none()) {
            return Ok(None);
        }
        let width = common_width(rows)?;
        let is_flat_list =
            rows.len() == 1 || (width == 1 && !self.is_one_column(rows.items(), notes));
        if is_flat_list {
            return Ok(None);
        }
        Ok(Some(Grid::new(rows.len(), width)?))
    }

    /// Whether rows of one cell each are a tray of one column, and not a flat list.
    fn is_one_column(&self, written: &[WrittenTile], notes: &mut Vec<Note>) -> bool {
        if !self.has_slashes || self.puzzle.is_some() {
            return false;
        }
        let cells = written.len();
        if let Some(stated) = self.stated_size {
            return stated.rows() == 1 || stated.cols() == 1;
        }
        // Tiles in one column keep their order. Four cells are often in order by chance, but it is
        // the way in which a column of four is written, so that reading stands.
        let tiles = written.iter().filter(|written| written.tile != 0);
        let is_short_column = cells == 4 && tiles.is_sorted_by_key(|written| written.tile);
        let has_other_shape = (cells.isqrt().pow(2) == cells && !is_short_column)
            || self.mentioned_size(cells).is_some()
            || self.fallback.is_some_and(|puzzle| puzzle.cells() == cells);
        if has_other_shape {
            notes.push(Note::SlashesBetweenCells);
        } else {
            notes.push(Note::SlashesBetweenRows);
        }
        !has_other_shape
    }

    /// Chooses the puzzle, and checks that the tiles and their rows fit it.
    fn choose_puzzle(
        &self,
        grid_of_rows: Option<Grid>,
        written: &[WrittenTile],
        notes: &mut Vec<Note>,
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
            self.puzzle_of_flat_list(written, notes)?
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
        if let (Some(stated), Some(read)) = (self.stated_size, grid_of_rows)
            && stated != read
        {
            notes.push(Note::SizeOverruled { stated, read });
        }
        Ok(puzzle)
    }

    fn mentioned_size(&self, cells: usize) -> Option<Grid> {
        let mut sizes = self.mentioned_sizes.iter().copied();
        sizes.find(|grid| grid.cells() == cells)
    }

    /// The puzzle of a flat list whose size is not stated: a tray of a size from a title, or else a
    /// square one, or else the fallback.
    fn puzzle_of_flat_list(
        &self,
        written: &[WrittenTile],
        notes: &mut Vec<Note>,
    ) -> Result<Puzzle, NotationError> {
        let cells = written.len();
        if let Some(grid) = self.mentioned_size(cells) {
            if grid.rows() != grid.cols() {
                notes.push(Note::SizeFromTitle { grid });
            }
            return Ok(Puzzle::new(Shape::Tray(grid)));
        }
        let side = cells.isqrt();
        if side * side == cells {
            return Ok(Puzzle::tray(side, side)?);
        }
        // The list may be a square that lacks a tile. If so, that is the more useful error.
        Board::new(tile_numbers(written)?)?;
        let fallback = self.fallback.cloned();
        fallback.ok_or(NotationError::AmbiguousShape { cells })
    }
}

/// The number of cells in each row, which must be the same for all. If it is not, the error blames
/// the first row that differs from most.
fn common_width(rows: &Rows<WrittenTile>) -> Result<usize, NotationError> {
    let widths = || rows.iter().map(<[WrittenTile]>::len);
    let first_width = widths().next().unwrap_or(0);
    if widths().all(|width| width == first_width) {
        return Ok(first_width);
    }

    let mut rows_of_width: HashMap<usize, usize> = HashMap::new();
    for width in widths() {
        *rows_of_width.entry(width).or_default() += 1;
    }
    let mut reference = 0;
    let mut expected = first_width;
    for (index, width) in widths().enumerate() {
        if rows_of_width[&width] > rows_of_width[&expected] {
            reference = index;
            expected = width;
        }
    }
    let (index, found) = widths()
        .enumerate()
        .find(|&(_, width)| width != expected)
        .expect("the widths differ");
    Err(NotationError::Ragged {
        row: index + 1,
        found,
        other: reference + 1,
        expected,
    })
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
