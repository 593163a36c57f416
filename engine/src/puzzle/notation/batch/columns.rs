//! Reads the lines of a batch that has no header, where only their content tells a board from the
//! label before it and the figures after it.

use super::header::DELIMITERS;
use super::{Fault, Outcome};
use crate::puzzle::notation::board::{BoardReader, Reading};
use crate::puzzle::notation::characters::split_comment;
use crate::puzzle::notation::error::NotationError;
use crate::puzzle::notation::fields::{split_line, unquote_field};
use crate::puzzle::notation::lines::is_tile_word;
use crate::puzzle::notation::note::Note;
use crate::puzzle::notation::record::list;
use crate::puzzle::notation::rows::words;

/// The most columns after a board that only spaces set apart from it. With one more, a 4x4 board
/// that has a mistake could pass for a label, a 3x3 board and those columns.
const MAX_TRAILING: usize = 4;
/// Only a board of this many cells may have such columns. A smaller one occurs by chance.
const MIN_CELLS_BEFORE_TRAILING: usize = 9;
/// The fewest characters of a board beside other columns. A year may look like a packed 2x2 board.
const MIN_BOARD_CHARACTERS: usize = 6;

/// What the lines so far have shown of the batch's columns.
#[derive(Default)]
pub(super) struct Columns {
    /// Whether the last board had its line to itself. A line with a number too many is then a
    /// mistake, and not a board with an index.
    is_plain: bool,
    /// The number of columns after the board, if the last board had a label before it.
    trailing: Option<usize>,
    /// The index of the last line that had one.
    last_index: Option<u64>,
}

impl Columns {
    pub fn read(&mut self, reader: BoardReader, line: &str) -> Outcome {
        let (content, _) = split_comment(line);
        // Under an index column, a line such as `9 4 1 3 7 0 5 8 2 6` is a whole board only by
        // chance. So is a line that lacks the very tile that its index names.
        let mut labelled_fault = None;
        if let Some(trailing) = self.trailing
            && let Some(parts) = Parts::of(content, trailing)
        {
            let outcome = parts.read(reader);
            if outcome.is_ok() || self.is_next_index(parts.label) {
                self.remember(&parts, trailing);
                return outcome;
            }
            labelled_fault = outcome.err();
        }

        let whole = reader.read(line);
        if let Ok(reading) = &whole
            && !has_size_row(reading)
        {
            *self = Self::default();
            self.is_plain = reading.label.is_none();
            return Ok(whole?);
        }
        // Leaving out a few columns cannot bring such a line within the limit.
        if let Err(error) = &whole
            && error.cause == NotationError::TooManyCells
        {
            return Err(NotationError::TooManyCells.into());
        }
        if let Some(outcome) = read_delimited(reader, content)
            && (outcome.is_ok() || whole.is_err())
        {
            return outcome;
        }
        let error = match whole {
            Ok(reading) => return Ok(reading),
            Err(error) => error,
        };
        if error.ambiguous_cells().is_none()
            && let Some(outcome) = self.read_with_new_label(reader, content)
        {
            return outcome;
        }
        Err(labelled_fault.unwrap_or(error.into()))
    }

    /// Reads the first line that has a label, and finds how many columns follow its board.
    fn read_with_new_label(&mut self, reader: BoardReader, line: &str) -> Option<Outcome> {
        // The number of those columns stays the same, so that a tile too many is not one of them.
        let most_trailing = match self.trailing {
            Some(_) => 0,
            None => MAX_TRAILING,
        };
        for trailing in 0..=most_trailing {
            let parts = Parts::of(line, trailing)?;
            if self.is_plain && is_tile_word(parts.label) {
                return None;
            }
            let Some(cells) = reader.cells_in(parts.board) else {
                continue;
            };
            // Of two boards on one line, neither is the other's label.
            let is_board = |word: &str| word.len() >= cells && reader.cells_in(word).is_some();
            if parts.board.trim().len() < MIN_BOARD_CHARACTERS
                || (trailing > 0 && cells < MIN_CELLS_BEFORE_TRAILING)
                || words(parts.label).chain(words(parts.rest)).any(is_board)
            {
                return None;
            }
            let outcome = parts.read(reader);
            if outcome.is_ok() || trailing == 0 {
                self.remember(&parts, trailing);
            }
            // A square board with a mistake may also look like a label and a list without a shape.
            let word_count = words(line).count();
            if outcome.is_err() && (trailing > 0 || word_count.isqrt().pow(2) == word_count) {
                return None;
            }
            return Some(outcome);
        }
        None
    }

    fn is_next_index(&self, label: &str) -> bool {
        let next = self.last_index.and_then(|last| last.checked_add(1));
        next.is_some() && label.parse().ok() == next
    }

    fn remember(&mut self, parts: &Parts, trailing: usize) {
        self.last_index = parts.label.parse().ok();
        self.trailing = Some(trailing);
    }
}

/// Whether the first field was read as a size. In `3,8 6 7 2 5 4 3 0 1` it is more likely a label.
pub(super) fn has_size_row(reading: &Reading) -> bool {
    let mut notes = reading.notes.iter();
    notes.any(|note| matches!(note, Note::FirstRowIsSize { .. }))
}

/// A line cut into a label, a board and the columns after it.
struct Parts<'a> {
    label: &'a str,
    board: &'a str,
    rest: &'a str,
}

impl<'a> Parts<'a> {
    /// Takes the first word for the label, and the last `trailing` words for other columns.
    fn of(line: &'a str, trailing: usize) -> Option<Self> {
        let is_separator = |c: char| c == ' ' || DELIMITERS.contains(&c);
        let line = line.trim_start_matches(is_separator).trim_end();
        let (label, after_label) = line.split_once(is_separator)?;
        if label.contains(['[', '(', '{', '/']) && !label.starts_with(char::is_alphabetic) {
            return None;
        }
        // Where spaces separate the columns, a comma may group the digits of a count.
        let has_spaces = after_label.contains(' ');
        let ends_column = |c: char| c.is_whitespace() || (!has_spaces && is_separator(c));
        let mut board = after_label;
        for _ in 0..trailing {
            (board, _) = board
                .trim_end_matches(is_separator)
                .rsplit_once(ends_column)?;
        }
        Some(Self {
            label: label.trim_matches('"').trim_end_matches(['.', ')', ':']),
            board,
            rest: &after_label[board.len()..],
        })
    }

    fn read(&self, reader: BoardReader) -> Outcome {
        let mut outcome = read_labelled(reader, Some(self.label), self.board);
        if let Ok(reading) = &mut outcome
            && !self.rest.is_empty()
        {
            let fields = list(self.rest.trim_start_matches(DELIMITERS).split_whitespace());
            reading.notes.push(Note::UnreadFields { fields });
        }
        outcome
    }
}

fn read_labelled(reader: BoardReader, label: Option<&str>, board: &str) -> Outcome {
    let label = label.map(str::to_owned);
    match reader.read(board) {
        Ok(mut reading) => {
            if label.is_some() {
                reading.label = label;
                reading.notes.push(Note::FirstColumnIsLabel);
            }
            Ok(reading)
        }
        Err(error) => Err(Fault {
            label,
            cause: error.cause,
        }),
    }
}

/// Reads a line such as `easy,4 1 3 7 0 5 8 2 6,8`, in which one field holds the whole board. The
/// result is `None` if no field does.
fn read_delimited(reader: BoardReader, line: &str) -> Option<Outcome> {
    for delimiter in DELIMITERS {
        let mut fields = split_line(line, delimiter).unwrap_or_default();
        fields.retain(|field| !field.is_empty());
        let mut boards = Vec::new();
        for (index, field) in fields.iter().enumerate() {
            if fields.len() > 1
                && field.len() >= MIN_BOARD_CHARACTERS
                && let Some(cells) = reader.cells_in(field)
            {
                boards.push((index, cells));
            }
        }
        let (index, cells) = match boards[..] {
            [] => continue,
            [only] => only,
            _ => return Some(Err(NotationError::SeveralBoards.into())),
        };

        let board = fields.remove(index);
        // One row of a faulty 4x4 board may be a 2x2 board, but it has others like it beside it.
        let is_like_board = |field: &&str| {
            words(field).all(is_tile_word) && words(field).count().abs_diff(cells) <= 1
        };
        if fields.iter().any(is_like_board) {
            return None;
        }
        let label = (index > 0).then(|| unquote_field(fields.remove(0)));
        let mut outcome = read_labelled(reader, label.as_deref(), &unquote_field(board));
        if let Ok(reading) = &mut outcome
            && !fields.is_empty()
        {
            let fields = list(fields.into_iter());
            reading.notes.push(Note::UnreadFields { fields });
        }
        return Some(outcome);
    }
    None
}
