//! Reads a board that is written as rows or as a list of tiles.
//!
//! `lines` picks out the lines that hold tiles, `rows` cuts those into rows of words, `shape`
//! makes a board of them, and `aside` checks that the other lines hide no row. This module leads
//! through those stages, and chooses among the readings that the rows may have.

use super::board::{BoardReader, Reading};
use super::characters::{self, clean, split_comment};
use super::error::{NotationError, ReadError};
use super::lines::{BoardLines, is_tile_word};
use super::note::Note;
use super::rows::{self, Rows, words};
use super::shape::{ShapeReader, Shaped};
use super::size::parse_grid;
use super::{gap, prints};
use crate::puzzle::{Grid, PuzzleError};
use crate::text::excerpt;

pub(super) fn read(reader: BoardReader, text: &str) -> Result<Reading, ReadError> {
    let mut found = None;
    for index in possible_blanks(text) {
        let with_blank = [&text[..index], "_", &text[index + 1..]].concat();
        match read_lines(reader, &with_blank) {
            // Either of two lines completes the board, and nothing says which is the comment.
            Ok(_) if found.is_some() => {
                let comment = characters::lines(&text[index..]).next();
                let found = excerpt(comment.unwrap_or_default());
                return Err(NotationError::RowInComment { found }.into());
            }
            Ok(reading) => found = Some(reading),
            Err(error) if error.ambiguous_cells().is_some() => return Err(error),
            Err(_) => {}
        }
    }
    let Some(mut reading) = found else {
        return read_lines(reader, text);
    };
    reading.notes.push(Note::HashIsBlank);
    Ok(reading)
}

/// The indices of the first few `#` signs that only tiles follow on their lines. Such a sign is the
/// blank if a whole board results, and begins a comment otherwise.
fn possible_blanks(text: &str) -> Vec<usize> {
    const MAX_TRIED: usize = 4;
    let mut indices = Vec::new();
    if !text.contains('#') {
        return indices;
    }
    // Among several lines, a comment is never made into the whole board.
    let mut has_other_tiles = characters::lines(text.trim()).nth(1).is_none();
    for line in characters::lines(text) {
        let (content, comment) = split_comment(line);
        let before = clean(content);
        let is_after_words = words(&before).next().is_some();
        has_other_tiles |= is_after_words && words(&before).all(is_tile_word);
        if indices.len() < MAX_TRIED
            && let Some(after) = comment.strip_prefix('#').map(clean)
            && (is_after_words || words(&after).next().is_some())
            && words(&after).all(is_tile_word)
        {
            indices.push(rows::offset_in(text, comment));
        }
    }
    if !has_other_tiles {
        indices.clear();
    }
    indices
}

fn read_lines(reader: BoardReader, text: &str) -> Result<Reading, ReadError> {
    let mut lines = BoardLines::of(text)?;
    rows::replace_separating_hyphens(&mut lines.tiles);
    // Cells between hyphens have been counted as one word so far.
    if words(&lines.tiles).nth(rows::MAX_WORDS).is_some() {
        return Err(NotationError::TooManyCells.into());
    }
    rows::replace_separating_slashes(&mut lines.tiles);
    if prints::is_wrapped_list(&lines.tiles) {
        lines.tiles = lines.tiles.replace('\n', " ");
    }
    lines.mentioned_sizes.extend(reader.mentioned_size);
    let shape_reader = ShapeReader {
        puzzle: reader.puzzle,
        fallback: reader.fallback,
        stated_size: reader.stated_size.or(lines.stated_size),
        mentioned_sizes: &lines.mentioned_sizes,
        has_slashes: lines.tiles.contains('/'),
    };

    let rows = rows::split(&lines.tiles)?;
    let outcome = if rows.len() == 0 {
        let found = excerpt(text.trim());
        Err(NotationError::NoTiles { found }.into())
    } else {
        read_rows(shape_reader, &lines, &rows)
    };
    let shaped = match outcome {
        Err(error) if lacks_tiles(&error.cause) => Err(lines.asides.blame().unwrap_or(error)),
        other => other,
    }?;
    if shaped.extent.cells == 1 && !shaped.extent.is_certain && words(&lines.tiles).ne(["0"]) {
        let found = excerpt(lines.tiles.trim());
        return Err(NotationError::Placeholder { found }.into());
    }

    let mut notes = lines.asides.check(shaped.extent)?;
    notes.append(&mut lines.notes);
    notes.extend(shaped.notes);
    // Where several lines have labels, those name the rows and not the board.
    let label = match lines.label.split_once([':', '=']) {
        Some((label, _)) if lines.line_numbers.len() == 1 => Some(label.trim().to_owned()),
        _ => None,
    };
    Ok(Reading {
        puzzle: shaped.puzzle,
        board: shaped.board,
        goal: None,
        label,
        notes,
    })
}

/// Whether a row that was set aside could be the cause of `error`.
fn lacks_tiles(error: &NotationError) -> bool {
    matches!(
        error,
        NotationError::NoTiles { .. }
            | NotationError::StrayTile { .. }
            | NotationError::CellCount { .. }
            | NotationError::Board(PuzzleError::NoSuchTile { .. })
    )
}

/// Reads every word as a tile or, failing that, tries the other readings that rows can have.
///
/// At most one of the readings can be valid. Each of the others leaves out some words or adds a
/// blank, and a valid board has no tile to spare and no room for a second blank.
fn read_rows(
    reader: ShapeReader,
    lines: &BoardLines,
    rows: &Rows<&str>,
) -> Result<Shaped, ReadError> {
    let error = match reader.read(rows) {
        Ok(shaped) => return Ok(shaped),
        Err(cause) => locate(cause, rows, lines),
    };
    if rows.len() == 1 {
        return Err(error);
    }
    if let Some(shaped) = read_with_gap(reader, &lines.tiles) {
        return Ok(shaped);
    }
    if let Some(inner) = rows::without_numbered_margins(rows)
        && let Ok(mut shaped) = reader.read(&inner)
    {
        shaped.notes.push(Note::NumberedMargins);
        return Ok(shaped);
    }

    // In a list that has one number on each line, the first is a tile like the others.
    if lines.tiles.trim_start().starts_with("[\n") && lines.tiles.matches('[').count() == 1 {
        return Err(error);
    }
    let other_rows = rows.without_first();
    let Some(grid) = size_in_first_row(rows, &other_rows) else {
        return Err(error);
    };
    let reader = ShapeReader {
        stated_size: Some(grid),
        ..reader
    };
    let outcome = reader.read(&other_rows).or_else(|cause| {
        let (_, other_lines) = lines.tiles.split_once('\n').unwrap_or_default();
        read_with_gap(reader, other_lines).ok_or(cause)
    });
    match outcome {
        Ok(mut shaped) => {
            shaped.notes.push(Note::FirstRowIsSize { grid });
            Ok(shaped)
        }
        // A tile that is too high for that size shows that the first row was a short row of tiles.
        Err(NotationError::StrayTile { .. }) if grid.rows() != grid.cols() => Err(error),
        Err(NotationError::OtherShape { expected, .. }) if expected == grid => Err(error),
        Err(cause) => Err(locate(cause, &other_rows, lines)),
    }
}

fn read_with_gap(reader: ShapeReader, text: &str) -> Option<Shaped> {
    let (rows, gap) = gap::fill(text)?;
    let mut shaped = reader.read(&rows).ok()?;
    // If the blank is written too, the gap was dropped as padding, and is no part of the board.
    if shaped.extent.cells != rows.items().len() {
        return None;
    }
    shaped.notes.push(Note::GapIsBlank {
        row: gap.row + 1,
        column: gap.column + 1,
    });
    Some(shaped)
}

/// The size in a first row such as `3`, `3 4` or `3 x 4`, if the other rows have that many cells,
/// or have that shape but for a mistake.
fn size_in_first_row(rows: &Rows<&str>, other_rows: &Rows<&str>) -> Option<Grid> {
    let first_row = rows::filled_words(rows.iter().next()?);
    let grid = match first_row[..] {
        [side] => parse_grid(side, side)?,
        [height, width] | [height, "x" | "X" | "*", width] => parse_grid(height, width)?,
        _ => return None,
    };
    let other_rows = rows::without_padding(other_rows);
    let cells = match rows::read_packed(&other_rows) {
        Some(packed) => packed.items().len(),
        None => other_rows.items().len(),
    };
    // `1 2/1 0` is more likely a square with a mistake in it than the size and the tiles of a tray
    // of two cells.
    if cells <= 2 {
        return None;
    }
    let fitting_rows = other_rows.iter().filter(|row| row.len() == grid.cols());
    let has_that_shape = other_rows.len() == grid.rows()
        && first_row.len() != grid.cols()
        && 2 * fitting_rows.count() >= grid.rows();
    (cells == grid.cells() || has_that_shape).then_some(grid)
}

/// Adds the line of the row that `cause` blames, if it blames one.
fn locate(cause: NotationError, rows: &Rows<&str>, lines: &BoardLines) -> ReadError {
    let (NotationError::Ragged { row, .. } | NotationError::NotATile { row, .. }) = cause else {
        return cause.into();
    };
    let words = rows.iter().nth(row - 1).unwrap_or_default();
    let Some(word) = words.iter().find(|word| !word.is_empty()) else {
        return cause.into();
    };
    let above = &lines.tiles[..rows::offset_in(&lines.tiles, word)];
    ReadError::on_line(lines.line_numbers[above.matches('\n').count()], cause)
}
