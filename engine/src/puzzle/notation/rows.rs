//! Cuts the text of a board into rows, and its rows into one word for each cell.

use super::error::NotationError;
use super::written_tile::WrittenTile;
use crate::puzzle::Grid;
use crate::text::excerpt;

const OPENING_BRACKETS: [char; 3] = ['[', '(', '{'];
const CLOSING_BRACKETS: [char; 3] = [']', ')', '}'];

/// Characters that usually separate cells. On a board of one line they can separate the rows
/// instead, as the semicolon does in `1,2;3,0`. The one that is most likely to do so comes first.
const DELIMITERS: [char; 4] = [';', '|', '\t', ','];

/// The most words in a board's text: those of the largest board, with its size and its margins.
pub(super) const MAX_WORDS: usize = Grid::MAX_CELLS + Grid::MAX_CELLS / 10;
/// The most delimiters and opening brackets. Each may add an empty word, which takes memory too.
const MAX_MARKS: usize = 3 * MAX_WORDS;
/// A packed board has at most 16 cells, so no more words than this are read as packed rows.
pub(super) const MAX_PACKED_WORDS: usize = 32;

/// Rows of words or of tiles. They share one list, so that a million short rows take little memory.
/// An empty word is an empty cell of a spreadsheet.
pub(super) struct Rows<T> {
    items: Vec<T>,
    /// For each row, the index in `items` just past its last item.
    ends: Vec<usize>,
}

impl<T> Default for Rows<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            ends: Vec::new(),
        }
    }
}

impl<T: Copy> Rows<T> {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// The items of all rows, in order.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn iter(&self) -> impl Iterator<Item = &[T]> {
        (0..self.len()).map(|index| {
            let start = if index == 0 { 0 } else { self.ends[index - 1] };
            &self.items[start..self.ends[index]]
        })
    }

    /// Adds an item to the row that has not yet been ended.
    pub fn push(&mut self, item: T) {
        self.items.push(item);
    }

    pub fn end_row(&mut self) {
        self.ends.push(self.items.len());
    }

    fn push_row(&mut self, row: impl IntoIterator<Item = T>) {
        self.items.extend(row);
        self.end_row();
    }

    pub fn without_first(&self) -> Self {
        let mut rest = Self::default();
        for row in self.iter().skip(1) {
            rest.push_row(row.iter().copied());
        }
        rest
    }
}

/// The index in `text` at which `part`, a slice of it, begins.
pub(super) fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr().wrapping_sub(text.as_ptr().addr())
}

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

/// Puts spaces for the hyphens of a board such as `4-1-3/7-0-5/8-2-6` or `1 - 2 - 3 - 0`.
///
/// A board has one blank, so two hyphens that each stand between cells cannot both be blanks.
pub(super) fn replace_separating_hyphens(text: &mut String) {
    let is_in_cell = |c: char| c.is_ascii_alphanumeric() || "_*.".contains(c);
    let separates = |index: usize| {
        let (before, after) = (&text[..index], &text[index + 1..]);
        match (before.strip_suffix(' '), after.strip_prefix(' ')) {
            (Some(before), Some(after)) => {
                before.ends_with(is_in_cell)
                    && after.trim_start_matches(' ').starts_with(is_in_cell)
            }
            _ => before.ends_with(is_in_cell) && after.starts_with(is_in_cell),
        }
    };
    let hyphens = text.match_indices('-');
    if hyphens.filter(|&(index, _)| separates(index)).count() < 2 {
        return;
    }
    let mut replaced = String::with_capacity(text.len());
    for (index, c) in text.char_indices() {
        replaced.push(if c == '-' && separates(index) { ' ' } else { c });
    }
    *text = replaced;
}

/// Puts spaces for the slashes of a board that has a row on each line and a slash between each two
/// cells.
pub(super) fn replace_separating_slashes(text: &mut String) {
    if !text.contains('\n') || !text.lines().all(|line| line.contains('/')) {
        return;
    }
    let parts = text.split(['/', '\n']);
    let cells = parts.clone().count();
    let mut tiles = parts.map(|part| WrittenTile::parse(part.trim()));
    // A number that is too high for a tile is a packed row, and an empty part ends a line.
    let are_tiles = tiles.all(|tile| tile.is_some_and(|written| written.tile as usize <= cells));
    if are_tiles && !text.lines().any(|line| line.trim_end().ends_with('/')) {
        *text = text.replace('/', " ");
    }
}

/// Cuts a board's text into rows. Brackets mark the rows if they can. Otherwise line ends and
/// slashes do, and if those leave a single row, a delimiter may.
pub(super) fn split(text: &str) -> Result<Rows<&str>, NotationError> {
    let is_mark = |c: char| DELIMITERS.contains(&c) || OPENING_BRACKETS.contains(&c);
    if text.len() > MAX_MARKS && text.matches(is_mark).count() > MAX_MARKS {
        return Err(NotationError::TooManyCells);
    }
    let mut rows = Rows::default();
    for row in row_texts(text) {
        split_row(row, &mut rows);
    }
    Ok(rows)
}

fn row_texts(text: &str) -> Vec<&str> {
    if let Some(rows) = bracketed_rows(text) {
        return rows;
    }
    let rows = non_empty_parts(text, &['\n', '/']);
    if let [line] = rows[..]
        && let Some(delimiter) = row_delimiter(line)
    {
        return non_empty_parts(line, &[delimiter]);
    }
    rows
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

/// Cuts one row into words, and adds it to `rows`. A field between two delimiters that holds
/// nothing gives an empty word.
fn split_row<'a>(row: &'a str, rows: &mut Rows<&'a str>) {
    let is_space = |c: char| c == ' ' || c == '\n' || is_bracket(c);
    for field in row.split(DELIMITERS) {
        if field.chars().all(is_space) {
            rows.push("");
        } else {
            let words = field.split(is_space).filter(|word| !word.is_empty());
            rows.items.extend(words);
        }
    }
    rows.end_row();
}

/// Those of `words` that are not empty.
pub(super) fn filled_words<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let words = words.iter().copied();
    words.filter(|word| !word.is_empty()).collect()
}

/// `rows` without the empty cells that only pad a table. An empty cell that remains stands for the
/// blank.
///
/// If the blank is spelled out, every empty cell is padding. Otherwise only the empty columns on
/// the left and right are: the rows `,1,2,` and `,3,,` become `1,2` and `3,`.
pub(super) fn without_padding<'a>(rows: &Rows<&'a str>) -> Rows<&'a str> {
    let is_filled = |word: &&str| !word.is_empty();
    let is_blank = |word: &&str| WrittenTile::parse(word) == Some(WrittenTile::BLANK);
    let mut trimmed = Rows::default();
    let mut words = rows.items.iter();
    if words.any(|word| is_filled(word) && is_blank(word)) {
        for row in rows.iter() {
            trimmed.push_row(row.iter().copied().filter(is_filled));
        }
        return trimmed;
    }

    let row_starts = rows.iter().filter_map(|row| row.iter().position(is_filled));
    let row_ends = rows
        .iter()
        .filter_map(|row| row.iter().rposition(is_filled));
    let mut first_column = row_starts.min().unwrap_or(0);
    let mut last_column = row_ends.max().unwrap_or(0);

    // With several rows, a column that is wholly empty cannot be part of the board. A single row
    // may begin or end with its blank, though, so if it has no gap it keeps a cell on each side.
    if rows.len() == 1 {
        let inner = rows.items.get(first_column..=last_column);
        if !inner.unwrap_or_default().contains(&"") {
            first_column = first_column.saturating_sub(1);
            last_column += 1;
        }
    }
    for row in rows.iter() {
        trimmed.push_row(row.iter().copied().take(last_column + 1).skip(first_column));
    }
    trimmed
}

/// The cells of a table whose first row numbers the columns and whose first column numbers the
/// rows, as pandas and R print one. Both count from 0, or both from 1.
pub(super) fn without_numbered_margins<'a>(rows: &Rows<&'a str>) -> Option<Rows<&'a str>> {
    let header = filled_words(rows.iter().next()?);
    let first: usize = header.first()?.parse().ok()?;
    let is_number = |word: &str, index: usize| word.parse() == Ok(first + index);
    let mut names = header.iter().enumerate();
    if first > 1 || header.len() < 2 || !names.all(|(index, word)| is_number(word, index)) {
        return None;
    }
    let mut inner = Rows::default();
    for (index, row) in rows.iter().skip(1).enumerate() {
        let row = filled_words(row);
        if row.len() != header.len() + 1 || !is_number(row[0], index) {
            return None;
        }
        inner.push_row(row[1..].iter().copied());
    }
    (inner.len() > 1).then_some(inner)
}

/// Reads each word as one cell.
pub(super) fn read_plain(rows: &Rows<&str>) -> Result<Rows<WrittenTile>, NotationError> {
    if rows.items.len() > MAX_WORDS {
        return Err(NotationError::TooManyCells);
    }
    let mut tiles = Rows::default();
    for (index, row) in rows.iter().enumerate() {
        for word in row {
            let Some(tile) = WrittenTile::parse(word) else {
                return Err(NotationError::NotATile {
                    found: excerpt(word.trim()),
                    row: index + 1,
                });
            };
            tiles.push(tile);
        }
        tiles.end_row();
    }
    Ok(tiles)
}

/// Reads each word as a whole row with one character for each cell, as in `123405786`,
/// `123/405/786` or `123 405 786`. The result is `None` if the board is not written like that.
pub(super) fn read_packed(rows: &Rows<&str>) -> Option<Rows<WrittenTile>> {
    let mut tile_rows = Rows::default();
    for word in rows.items.iter().filter(|word| !word.is_empty()) {
        if word.len() < 2 || tile_rows.len() == MAX_PACKED_WORDS {
            return None;
        }
        tile_rows.push_row(WrittenTile::parse_packed(word)?);
    }
    let words_can_be_rows = rows.len() == 1 || rows.len() == tile_rows.len();
    (tile_rows.len() > 0 && words_can_be_rows).then_some(tile_rows)
}
