//! Cuts the text of a board into rows, and its rows into one word for each cell.

use super::error::NotationError;
use super::written_tile::WrittenTile;
use crate::text::excerpt;

const OPENING_BRACKETS: [char; 3] = ['[', '(', '{'];
const CLOSING_BRACKETS: [char; 3] = [']', ')', '}'];

/// Characters that usually separate cells. On a board of one line they can separate the rows
/// instead, as the semicolon does in `1,2;3,0`. The one that is most likely to do so comes first.
const DELIMITERS: [char; 4] = [';', '|', '\t', ','];

/// The words of one row. An empty word is an empty cell of a spreadsheet.
pub(super) type Row<'a> = Vec<&'a str>;

fn is_bracket(c: char) -> bool {
    OPENING_BRACKETS.contains(&c) || CLOSING_BRACKETS.contains(&c)
}

fn is_separator(c: char) -> bool {
    c == ' ' || c == '/' || DELIMITERS.contains(&c) || is_bracket(c)
}

/// The words of one line, whatever separates them. None of them is empty.
pub(super) fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(is_separator).filter(|word| !word.is_empty())
}

/// The number of characters in `text` that belong to words.
fn word_characters(text: &str) -> usize {
    text.chars()
        .filter(|&c| !is_separator(c) && c != '\n')
        .count()
}

/// Cuts a board's text into rows. Brackets mark the rows if they can. Otherwise line ends and
/// slashes do, and if those leave a single row, a delimiter may.
pub(super) fn split(text: &str) -> Vec<Row<'_>> {
    if let Some(rows) = bracketed_rows(text) {
        return rows.into_iter().map(split_row).collect();
    }
    let mut rows = non_empty_parts(text, &['\n', '/']);
    if let [line] = rows[..]
        && let Some(delimiter) = row_delimiter(line)
    {
        rows = non_empty_parts(line, &[delimiter]);
    }
    rows.into_iter().map(split_row).collect()
}

/// The parts of `text` between `separators` that hold at least one word.
fn non_empty_parts<'a>(text: &'a str, separators: &[char]) -> Vec<&'a str> {
    text.split(separators)
        .filter(|part| word_characters(part) > 0)
        .collect()
}

/// The contents of the innermost brackets of a text such as `[[1, 2], [3, 0]]`.
///
/// They count as rows only if there are several and no word lies outside them, since such a word
/// would be lost.
fn bracketed_rows(text: &str) -> Option<Vec<&str>> {
    let mut rows = Vec::new();
    let mut characters_inside = 0;
    for part in text.split(OPENING_BRACKETS) {
        if let Some((inside, _)) = part.split_once(CLOSING_BRACKETS) {
            rows.push(inside);
            characters_inside += word_characters(inside);
        }
    }
    if rows.len() < 2 || characters_inside != word_characters(text) {
        return None;
    }
    Some(rows)
}

/// The delimiter that separates the rows of a board that is written on one line.
///
/// The comma in `1 2, 3 0` does, because there are several words between commas. The comma in
/// `1, 2, 3, 0` does not.
fn row_delimiter(line: &str) -> Option<char> {
    let delimiter = DELIMITERS
        .into_iter()
        .find(|&delimiter| line.contains(delimiter))?;
    let separates_rows = line.split(delimiter).any(|part| words(part).count() > 1);
    if separates_rows {
        Some(delimiter)
    } else {
        None
    }
}

/// Cuts one row into words. A field between two delimiters that holds nothing gives an empty word.
fn split_row(row: &str) -> Row<'_> {
    let is_space = |c: char| c == ' ' || c == '\n' || is_bracket(c);
    let mut words = Vec::new();
    for field in row.split(DELIMITERS) {
        if field.chars().all(is_space) {
            words.push("");
        } else {
            words.extend(field.split(is_space).filter(|word| !word.is_empty()));
        }
    }
    words
}

/// The words of all `rows` that are not empty.
pub(super) fn filled_words<'a>(rows: &[Row<'a>]) -> Vec<&'a str> {
    rows.iter()
        .flatten()
        .copied()
        .filter(|word| !word.is_empty())
        .collect()
}

/// Drops the empty cells that only pad a table. An empty cell that remains stands for the blank.
///
/// If the blank is spelled out, every empty cell is padding. Otherwise only the empty columns on
/// the left and right are: the rows `,1,2,` and `,3,,` become `1,2` and `3,`.
pub(super) fn drop_padding(rows: &mut [Row]) {
    let blank_is_spelled_out = filled_words(rows)
        .into_iter()
        .any(|word| WrittenTile::parse(word) == Some(WrittenTile::BLANK));
    if blank_is_spelled_out {
        for row in rows {
            row.retain(|word| !word.is_empty());
        }
        return;
    }

    let is_filled = |word: &&str| !word.is_empty();
    let row_starts = rows.iter().filter_map(|row| row.iter().position(is_filled));
    let row_ends = rows
        .iter()
        .filter_map(|row| row.iter().rposition(is_filled));
    let mut first_column = row_starts.min().unwrap_or(0);
    let mut last_column = row_ends.max().unwrap_or(0);

    // With several rows, a column that is wholly empty cannot be part of the board. A single row
    // may begin or end with its blank, though, so if it has no gap it keeps a cell on each side.
    if let [row] = &*rows {
        let inner = row.get(first_column..=last_column).unwrap_or_default();
        if !inner.contains(&"") {
            first_column = first_column.saturating_sub(1);
            last_column += 1;
        }
    }
    for row in rows {
        row.truncate(last_column + 1);
        row.drain(..first_column.min(row.len()));
    }
}

/// Reads each word as one cell.
pub(super) fn read_plain(rows: &[Row]) -> Result<Vec<Vec<WrittenTile>>, NotationError> {
    let mut tile_rows = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let mut tiles = Vec::new();
        for word in row {
            let Some(tile) = WrittenTile::parse(word) else {
                return Err(NotationError::NotATile {
                    found: excerpt(word.trim()),
                    row: index + 1,
                });
            };
            tiles.push(tile);
        }
        tile_rows.push(tiles);
    }
    Ok(tile_rows)
}

/// Reads each word as a whole row with one character for each cell, as in `123405786`,
/// `123/405/786` or `123 405 786`. The result is `None` if the board is not written like that.
pub(super) fn read_packed(rows: &[Row]) -> Option<Vec<Vec<WrittenTile>>> {
    let words = filled_words(rows);
    let words_can_be_rows = rows.len() == 1 || rows.len() == words.len();
    if words.is_empty() || !words_can_be_rows {
        return None;
    }
    let mut tile_rows = Vec::new();
    for word in words {
        let tiles = WrittenTile::parse_packed(word)?;
        if tiles.len() < 2 {
            return None;
        }
        tile_rows.push(tiles);
    }
    Some(tile_rows)
}
