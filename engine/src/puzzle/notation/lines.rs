//! Sorts the lines of a board's text into those that hold tiles, those that state its size, and
//! those that are set aside, such as titles and comments.

use super::aside::{AsideKind, Asides};
use super::characters::{self, clean, is_empty_or_border, is_filler, split_comment};
use super::error::NotationError;
use super::note::Note;
use super::prints;
use super::rows::{self, words};
use super::size::find_size;
use super::written_tile::WrittenTile;
use crate::puzzle::Grid;

/// The most sizes in titles and labels that are kept.
const MAX_MENTIONED_SIZES: usize = 100;

/// The part of a text that holds a board, and what the rest of the text says.
#[derive(Default)]
pub(super) struct BoardLines {
    /// The lines with tiles, without their comments, and with spaces in place of their labels.
    pub tiles: String,
    /// For each line of `tiles`, its number in the whole text, from 1.
    pub line_numbers: Vec<usize>,
    /// The label before the first line of tiles, such as `12:`.
    pub label: String,
    /// A size that has a line to itself or belongs to the notation. The board must have this size.
    pub stated_size: Option<Grid>,
    /// Sizes in titles and labels. These are only hints, since they may be about something else.
    pub mentioned_sizes: Vec<Grid>,
    pub asides: Asides,
    pub notes: Vec<Note>,
    /// The first line of prose since the last line of tiles, with its number.
    prose_below: Option<(usize, String)>,
    word_count: usize,
}

impl BoardLines {
    pub fn of(text: &str) -> Result<Self, NotationError> {
        let mut found = Self::default();
        for (index, line) in characters::lines(text).enumerate() {
            found.add(index + 1, prints::without_game_link(line))?;
        }
        Ok(found)
    }

    fn add(&mut self, number: usize, written: &str) -> Result<(), NotationError> {
        let (_, comment) = split_comment(written);
        if comment.contains(|c: char| c.is_ascii_digit()) {
            self.asides.add(number, AsideKind::Comment, comment)?;
        }
        let mut line = clean(written);
        // In a list with one item on each line, an empty string is a cell and not an empty line.
        let item = written.trim().trim_end_matches(',');
        if ["\"\"", "\" \"", "''", "' '"].contains(&item) && self.tiles.starts_with('[') {
            line.insert(0, '_');
        }
        if let Some(shape) = prints::unwrap(&mut line) {
            self.state_size(shape)?;
        }
        if is_empty_or_border(&line) {
            return Ok(());
        }
        if let Some(size) = find_size(&line)
            && size.is_whole_line
        {
            return self.state_size(size.grid);
        }

        let (label, rest) = split_label(&line);
        if let Some((grid, tiles)) = prints::game_id(rest) {
            self.state_size(grid)?;
            self.note(Note::GameId);
            return self.add_tiles(number, label, tiles);
        }
        if let Some(cells) = prints::hexadecimal_cells(rest) {
            self.note(Note::Hexadecimal);
            return self.add_tiles(number, label, &cells);
        }
        if !is_title(rest) && !is_labelled_value(label, rest) {
            return self.add_tiles(number, label, rest);
        }

        self.note_size_in(&line);
        if !is_filler(written) {
            self.asides.add(number, AsideKind::Prose, &line)?;
        }
        if !self.tiles.is_empty() && self.prose_below.is_none() {
            self.prose_below = Some((number, line));
        }
        Ok(())
    }

    fn add_tiles(&mut self, number: usize, label: &str, tiles: &str) -> Result<(), NotationError> {
        // Prose between two rows may be a mistyped row, so it is kept, to be refused as one.
        if let Some((prose_number, prose)) = self.prose_below.take() {
            self.add_tiles(prose_number, "", &prose)?;
        }
        self.word_count += words(tiles).count().max(1);
        if self.word_count > rows::MAX_WORDS {
            return Err(NotationError::TooManyCells);
        }

        self.note_size_in(label);
        if words(label).filter(|word| is_tile_word(word)).count() > 1 {
            self.asides.add(number, AsideKind::Prose, label)?;
        }
        if self.line_numbers.is_empty() {
            self.label = label.to_owned();
        } else {
            self.tiles.push('\n');
        }
        // The spaces keep the columns of this row above those of the next.
        self.tiles.extend(label.chars().map(|_| ' '));
        self.tiles.push_str(tiles);
        self.line_numbers.push(number);
        Ok(())
    }

    fn state_size(&mut self, grid: Grid) -> Result<(), NotationError> {
        match self.stated_size.replace(grid) {
            Some(first) if first != grid && first != grid.transposed() => {
                Err(NotationError::TwoSizes {
                    first,
                    second: grid,
                })
            }
            _ => Ok(()),
        }
    }

    fn note(&mut self, note: Note) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn note_size_in(&mut self, text: &str) {
        if self.mentioned_sizes.len() < MAX_MENTIONED_SIZES
            && let Some(size) = find_size(text)
        {
            self.mentioned_sizes.push(size.grid);
        }
    }
}

/// Splits a line into a label, which may be empty, and the rest. The labels of `start: 1 2 3`,
/// `b = 1 2 3` and `array([1, 2, 3])` are `start:`, `b =` and `array`.
fn split_label(line: &str) -> (&str, &str) {
    let mut label_end = 0;
    for (index, sign) in line.match_indices([':', '=']) {
        if sign == "=" || !is_turn_colon(line, index) {
            label_end = index + 1;
            break;
        }
    }
    let rest = &line[label_end..];
    if let Some(bracket) = rest.find(['[', '('])
        && is_function_name(rest[..bracket].trim())
    {
        label_end += bracket;
    }
    line.split_at(label_end)
}

/// Whether the colon at `index` stands between a tile and its turn, as in `5:1` or `5:-1`.
fn is_turn_colon(line: &str, index: usize) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let after = &line[index + 1..];
    let unsigned = after.strip_prefix('-').unwrap_or(after);
    line[..index].ends_with(is_digit) && unsigned.starts_with(is_digit)
}

/// Whether `text` is a name such as `np.array` or `vec!`. A single character may be the blank.
fn is_function_name(text: &str) -> bool {
    text.len() > 1 && text.chars().all(|c| c.is_alphabetic() || "._!".contains(c))
}

/// Whether a line such as `Puzzle: 7` has too little after its label to be a board. The shortest
/// board that is expected there is a packed one of 2x2.
fn is_labelled_value(label: &str, rest: &str) -> bool {
    const SHORTEST_PACKED_BOARD: usize = 4;
    !label.is_empty() && words(rest).count() < 2 && rest.trim().len() < SHORTEST_PACKED_BOARD
}

/// Whether a line is prose or the header of a table, and not a row of tiles.
///
/// A row with a mistake in it, such as `six 7 8` or `1 2.5 3`, must still count as a row, so that
/// the mistake is reported.
pub(super) fn is_title(line: &str) -> bool {
    /// A word with at least this many letters is taken for a word of prose.
    const PROSE_LETTERS: usize = 3;
    // The comment has been dropped, so this sign belongs to a spreadsheet's error in a row.
    if line.contains('#') {
        return false;
    }
    if is_iso_date(line.trim()) {
        return true;
    }
    let mut tile_words = 0;
    let mut other_words = 0;
    let mut prose_words = 0;
    let mut has_letters = false;
    for word in words(line) {
        if is_tile_word(word) {
            tile_words += 1;
            continue;
        }
        other_words += 1;
        let letters = word.chars().filter(|c| c.is_alphabetic()).count();
        if letters > 0 {
            has_letters = true;
        }
        if letters >= PROSE_LETTERS {
            prose_words += 1;
        }
    }
    match prose_words {
        // A header such as `A B C` has letters and no tiles.
        0 => has_letters && tile_words == 0,
        1 => tile_words <= other_words || line.split(' ').any(is_date),
        _ => true,
    }
}

/// Whether a word is a tile, or several that are packed or joined by hyphens.
pub(super) fn is_tile_word(word: &str) -> bool {
    let is_tile = |part: &str| WrittenTile::parse(part).is_some();
    is_tile(word) || WrittenTile::parse_packed(word).is_some() || word.split('-').all(is_tile)
}

/// Whether a word is a date such as `1/2/2026` or `2026-02-01`, whose parts would otherwise pass
/// for tiles.
pub(super) fn is_date(word: &str) -> bool {
    let parts: Vec<&str> = word.splitn(4, '/').collect();
    (parts.len() == 3 && !parts.contains(&"")) || is_iso_date(word)
}

fn is_iso_date(word: &str) -> bool {
    let word = word.trim_end_matches([',', ';', ':']);
    word.split('-').map(str::len).eq([4, 2, 2]) && word.starts_with(['1', '2'])
}
