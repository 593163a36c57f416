//! Cuts a board's lines into rows, and its rows into cells.

use super::error::NotationError;
use crate::puzzle::Tile;
use crate::text::excerpt;

const OPENING: [char; 3] = ['[', '(', '{'];
const CLOSING: [char; 3] = [']', ')', '}'];
/// Marks that part rows where other marks part the cells, and otherwise part the cells. The strongest comes first.
const MARKS: [char; 4] = [';', '|', '\t', ','];

pub(super) fn is_separator(c: char) -> bool {
    c == ' ' || c == '/' || MARKS.contains(&c) || OPENING.contains(&c) || CLOSING.contains(&c)
}

/// What is written in one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    pub tile: Tile,
    pub turn: i64,
}

impl Entry {
    const BLANK: Self = Self { tile: 0, turn: 0 };

    /// Reads `5`, `5.0`, `5E+00`, a turned `5:1` or any spelling of the blank.
    pub fn parse(word: &str) -> Option<Self> {
        const BLANKS: [&str; 14] = [
            "", "-", "--", "_", "__", "*", ".", "x", "-1", "nan", "na", "null", "none", "blank",
        ];
        if let Ok(tile) = word.parse() {
            return Some(Self { tile, turn: 0 });
        }
        if BLANKS.iter().any(|blank| word.eq_ignore_ascii_case(blank)) {
            return Some(Self::BLANK);
        }
        if let Some((tile, turn)) = word.split_once([':', '^']) {
            return Some(Self {
                tile: tile.parse().ok()?,
                turn: turn.parse().ok()?,
            });
        }
        let number: f64 = word.parse().ok()?;
        let tile = number as Tile;
        (f64::from(tile) == number && word.contains(['.', '+'])).then_some(Self { tile, turn: 0 })
    }

    /// Reads cells of one character each, as in `1234-5786`. Tiles from 10 are letters, up to `f`.
    pub fn unpack(word: &str) -> Option<Vec<Self>> {
        let entry = |c: char| match c.to_digit(16) {
            Some(tile) => Some(Self { tile, turn: 0 }),
            None => Self::parse(c.encode_utf8(&mut [0; 4])),
        };
        word.contains(|c: char| c.is_ascii_digit())
            .then(|| word.chars().map(entry).collect())?
    }
}

/// The words of each row. An empty word is an empty cell of a spreadsheet.
pub(super) fn split(body: &str) -> Vec<Vec<&str>> {
    let is_padding = |c: char| is_separator(c) || c == '\n';
    let innermost = body
        .split(OPENING)
        .filter_map(|part| Some(part.split_once(CLOSING)?.0));
    let bracketed: Vec<&str> = innermost.collect();
    let count = |text: &str| text.chars().filter(|&c| !is_padding(c)).count();
    // Brackets make the rows only if nothing lies outside them, which would be lost.
    if bracketed.len() > 1 && bracketed.iter().map(|row| count(row)).sum::<usize>() == count(body) {
        return bracketed.into_iter().map(cells).collect();
    }
    let mut rows: Vec<&str> = body
        .split(['\n', '/'])
        .filter(|row| count(row) > 0)
        .collect();
    if let [line] = rows[..] {
        let has_cells = |part: &str| {
            part.split(is_separator)
                .filter(|word| !word.is_empty())
                .count()
                > 1
        };
        if let Some(mark) = MARKS.into_iter().find(|&mark| line.contains(mark))
            && line.split(mark).any(has_cells)
        {
            rows = line.split(mark).filter(|row| count(row) > 0).collect();
        }
    }
    rows.into_iter().map(cells).collect()
}

fn cells(row: &str) -> Vec<&str> {
    let is_space = |c: char| c == ' ' || c == '\n' || OPENING.contains(&c) || CLOSING.contains(&c);
    let mut words = Vec::new();
    for field in row.split(MARKS) {
        let before = words.len();
        words.extend(field.split(is_space).filter(|word| !word.is_empty()));
        if words.len() == before {
            words.push("");
        }
    }
    words
}

/// Drops the empty cells that only pad a table. One that is left stands for the blank.
pub(super) fn drop_padding(rows: &mut [Vec<&str>]) {
    let filled = || rows.iter().flatten().filter(|word| !word.is_empty());
    if filled().any(|word| Entry::parse(word) == Some(Entry::BLANK)) {
        return rows
            .iter_mut()
            .for_each(|row| row.retain(|word| !word.is_empty()));
    }
    let first = rows
        .iter()
        .filter_map(|row| row.iter().position(|word| !word.is_empty()))
        .min()
        .unwrap_or(0);
    let last = rows
        .iter()
        .filter_map(|row| row.iter().rposition(|word| !word.is_empty()))
        .max()
        .unwrap_or(0);
    // A single row may begin or end with its blank. Several rows cannot: no column is all blank.
    let spare = usize::from(
        rows.len() == 1 && !rows[0].get(first..=last).unwrap_or_default().contains(&""),
    );
    for row in rows {
        row.truncate(last + 1 + spare);
        row.drain(..first.saturating_sub(spare).min(row.len()));
    }
}

/// Reads each word as one cell.
pub(super) fn entries(rows: &[Vec<&str>]) -> Result<Vec<Vec<Entry>>, NotationError> {
    let entry = |word, row| {
        Entry::parse(word).ok_or_else(|| NotationError::NotATile {
            found: excerpt(word),
            row,
        })
    };
    rows.iter()
        .zip(1..)
        .map(|(words, row)| words.iter().map(|word| entry(word, row)).collect())
        .collect()
}

/// Reads each word as a row of cells, if the board is written as `123405786`, `123/405/786` or `123 405 786`.
pub(super) fn packed(rows: &[Vec<&str>]) -> Option<Vec<Vec<Entry>>> {
    let words: Vec<&str> = rows
        .iter()
        .flatten()
        .copied()
        .filter(|word| !word.is_empty())
        .collect();
    let one_word_a_row = rows.len() == 1 || rows.len() == words.len();
    let unpack = |word: &&str| Entry::unpack(word).filter(|row| row.len() > 1 && one_word_a_row);
    words
        .iter()
        .map(unpack)
        .collect::<Option<Vec<_>>>()
        .filter(|rows| !rows.is_empty())
}
