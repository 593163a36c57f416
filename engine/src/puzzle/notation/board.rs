//! From rows of cells to a board and its shape.

use super::error::NotationError;
use super::lines::Lines;
use super::rows::{self, Entry};
use crate::puzzle::{Board, Grid, Puzzle, PuzzleError, Shape, Tile};
use crate::text::excerpt;

/// Reads one board, and returns it with its puzzle: the one given, or else the tray that the text shows.
///
/// Rows are parted by line ends, slashes or brackets, and cells by spaces, commas, semicolons or tabs. Comments,
/// titles and a line with the size may surround them. The blank is `0`, `-`, `_`, `*`, `.`, `x`, an empty cell or the
/// number of cells. On a graph the cells follow the order of the vertices, and `5:1` is tile 5, turned once.
///
/// A flat list is taken for a square tray if it can be one. No other shape is ever guessed.
pub fn parse_board(text: &str, puzzle: Option<&Puzzle>) -> Result<(Puzzle, Board), NotationError> {
    let lines = Lines::of(text);
    let body = lines.body.join("\n");
    let rows = rows::split(&body);
    if rows.is_empty() {
        return Err(match text.trim() {
            "" => PuzzleError::EmptyBoard.into(),
            _ => NotationError::NoTiles {
                found: excerpt(text),
            },
        });
    }
    let reader = Reader {
        puzzle,
        stated: lines.stated,
        mentioned: &lines.mentioned,
        listed: !body.contains('/'),
    };
    // A first row of bare numbers may be the size. It cannot also be tiles: the rest would then lack them.
    reader.read(rows.clone()).or_else(|error| {
        match leading_size(&rows).map(|size| {
            Reader {
                stated: Some(size),
                ..reader
            }
            .read(rows[1..].to_vec())
        }) {
            // A tile that is too high for that size shows that the row was a short one, and no size.
            None | Some(Err(NotationError::StrayTile { .. })) => Err(error),
            Some(sized) => sized,
        }
    })
}

/// The size in a first row such as `3`, `3 4` or `3 x 4`, if the other rows have that many cells.
///
/// `1 2/1 0` is likelier a square with one slip than the size and tiles of a tray of two cells.
fn leading_size(rows: &[Vec<&str>]) -> Option<Grid> {
    let (first, rest) = rows.split_first()?;
    let words: Vec<&str> = first
        .iter()
        .copied()
        .filter(|word| !word.is_empty())
        .collect();
    let mut rest = rest.to_vec();
    rows::drop_padding(&mut rest);
    let cells =
        rows::packed(&rest).map_or(rest.iter().map(Vec::len).sum(), |rows| rows.concat().len());
    let (height, width) = match words[..] {
        [side] => (side, side),
        [height, width] | [height, "x" | "X" | "*", width] => (height, width),
        _ => return None,
    };
    Grid::new(height.parse().ok()?, width.parse().ok()?)
        .ok()
        .filter(|grid| grid.cells() == cells && cells > 2)
}

/// What is known of a board's shape before its rows are read.
#[derive(Clone, Copy)]
struct Reader<'a> {
    puzzle: Option<&'a Puzzle>,
    stated: Option<Grid>,
    mentioned: &'a [Grid],
    /// Whether a single column is a flat list, one cell a line.
    listed: bool,
}

impl Reader<'_> {
    fn read(self, mut words: Vec<Vec<&str>>) -> Result<(Puzzle, Board), NotationError> {
        let packed = rows::packed(&words);
        rows::drop_padding(&mut words);
        let plain = rows::entries(&words).and_then(|rows| self.board(&rows));
        match packed {
            // Tiles with leading zeros look packed too, so the plain reading goes first.
            Some(rows) if plain.is_err() || rows.len() == 1 => self.board(&rows),
            _ => plain,
        }
    }

    fn board(self, rows: &[Vec<Entry>]) -> Result<(Puzzle, Board), NotationError> {
        let entries = rows.concat();
        let on_graph = self.puzzle.is_some_and(|puzzle| puzzle.grid().is_none());
        let written = if on_graph {
            None
        } else {
            self.written_grid(rows)?
        };
        let puzzle = self.puzzle_for(written, &entries)?;
        let board = Board::new(tiles(&entries)?)?;
        let sides = i64::from(puzzle.sides());
        if let Some(entry) = entries.iter().find(|entry| entry.turn != 0 && sides == 1) {
            return Err(NotationError::Turned { tile: entry.tile });
        }
        Ok((
            puzzle,
            board.with_turns(
                entries
                    .iter()
                    .map(|entry| entry.turn.rem_euclid(sides) as u32)
                    .collect(),
            )?,
        ))
    }

    /// The grid that the rows show, unless they are a flat list.
    fn written_grid(self, rows: &[Vec<Entry>]) -> Result<Option<Grid>, NotationError> {
        // Of three rows, the two that agree are taken to be right.
        let model = usize::from(
            rows.len() > 2 && rows[0].len() != rows[1].len() && rows[1].len() == rows[2].len(),
        );
        let expected = rows[model].len();
        if let Some(row) = rows.iter().position(|row| row.len() != expected) {
            return Err(NotationError::Ragged {
                row: row + 1,
                found: rows[row].len(),
                other: model + 1,
                expected,
            });
        }
        let flat = rows.len() == 1 || expected == 1 && self.listed;
        Ok(if flat {
            None
        } else {
            Some(Grid::new(rows.len(), expected)?)
        })
    }

    fn puzzle_for(self, written: Option<Grid>, entries: &[Entry]) -> Result<Puzzle, NotationError> {
        let cells = entries.len();
        let tray = |grid| Puzzle::new(Shape::Tray(grid));
        // Other tools state the width first, so rows that show the shape overrule the order of a stated size.
        let agrees = |stated: Grid| {
            written.is_some_and(|grid| grid.rows() == stated.cols() && grid.cells() == cells)
        };
        let stated = self
            .stated
            .filter(|&stated| !(stated.cells() == cells && agrees(stated)));
        let mentioned = self
            .mentioned
            .iter()
            .copied()
            .find(|grid| grid.cells() == cells);
        let puzzle = match (self.puzzle, stated.or(written).or(mentioned)) {
            (Some(puzzle), _) => puzzle.clone(),
            (None, Some(grid)) => tray(grid),
            (None, None) if cells.isqrt().pow(2) == cells => {
                tray(Grid::new(cells.isqrt(), cells.isqrt())?)
            }
            (None, None) => {
                // A lost tile is the likelier fault, and the more useful one to name.
                Board::new(tiles(entries)?)?;
                return Err(NotationError::AmbiguousShape { cells });
            }
        };
        if puzzle.cells() != cells {
            let shape = Box::new(puzzle.shape().clone());
            return Err(NotationError::CellCount {
                found: cells,
                expected: puzzle.cells(),
                shape,
            });
        }
        match (written.or(stated), puzzle.grid()) {
            (Some(found), Some(expected)) if found != expected => {
                Err(NotationError::OtherShape { found, expected })
            }
            _ => Ok(puzzle),
        }
    }
}

/// The tiles, with 0 for a blank that is written as the number of cells.
fn tiles(entries: &[Entry]) -> Result<Vec<Tile>, NotationError> {
    let cells = entries.len();
    let has_zero = entries.iter().any(|entry| entry.tile == 0);
    let renamed = |entry: &Entry| {
        if !has_zero && entry.tile as usize == cells {
            0
        } else {
            entry.tile
        }
    };
    let tiles: Vec<Tile> = entries.iter().map(renamed).collect();
    let Some(&tile) = tiles.iter().find(|&&tile| tile as usize >= cells) else {
        return Ok(tiles);
    };
    let mut seen = vec![false; cells];
    tiles
        .iter()
        .filter(|&&tile| (tile as usize) < cells)
        .for_each(|&tile| seen[tile as usize] = true);
    Err(match (1..cells).find(|&tile| !seen[tile]) {
        Some(missing) => NotationError::StrayTile {
            tile,
            missing: missing as Tile,
            cells,
        },
        None => PuzzleError::NoSuchTile { tile, cells }.into(),
    })
}
