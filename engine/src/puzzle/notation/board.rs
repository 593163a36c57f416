//! Reads one board: recognises the notation of a text, and hands the text to that notation's
//! reader.

use super::error::{NotationError, ReadError};
use super::goal::Goal;
use super::note::Note;
use super::record::Record;
use super::{characters, foreign, text_board};
use crate::puzzle::{Board, Grid, Puzzle, PuzzleError};

/// Reads one board, and returns it with its puzzle. That is `puzzle` if one is given, and otherwise
/// the tray that the text shows.
///
/// Rows are separated by line ends, slashes or brackets, and cells by spaces, commas, semicolons or
/// tabs. Comments, titles and a line with the size may surround them. The blank is `0`, `-`, `_`,
/// `*`, `.`, `x`, an empty cell or the number of cells. On a graph the cells follow the order of
/// the vertices, and `5:1` is tile 5, turned once.
///
/// A flat list is taken for a square tray if it can be one. No other shape is ever guessed.
///
/// [`BoardReader`] reads the same texts. It also returns a record's own goal, the notes on how the
/// text was read, and the line of an error, so use that for text from users.
pub fn parse_board(text: &str, puzzle: Option<&Puzzle>) -> Result<(Puzzle, Board), NotationError> {
    match BoardReader::new(puzzle).read(text) {
        Ok(reading) => Ok((reading.puzzle, reading.board)),
        Err(error) => Err(error.cause),
    }
}

/// A board as it was read, with all else that its text says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reading {
    /// The puzzle that the reader was given, or else the tray that the text shows.
    pub puzzle: Puzzle,
    /// The board.
    pub board: Board,
    /// The goal that the board's record gives.
    pub goal: Option<Goal>,
    /// The name or the number that the text gives to the board.
    pub label: Option<String>,
    /// The choices that were made where the text could be read in more than one way.
    pub notes: Vec<Note>,
}

/// Reads boards from text, and says how it read them.
///
/// ```
/// use puzgraph_engine::notation::{BoardReader, Note};
///
/// let reading = BoardReader::new(None).read("4 1 3\n7   5\n8 2 6")?;
/// assert_eq!(reading.board.tiles(), [4, 1, 3, 7, 0, 5, 8, 2, 6]);
/// assert_eq!(reading.notes, [Note::GapIsBlank { row: 2, column: 2 }]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct BoardReader<'a> {
    pub(super) puzzle: Option<&'a Puzzle>,
    pub(super) fallback: Option<&'a Puzzle>,
    /// The size that the board's record gives.
    pub(super) stated_size: Option<Grid>,
    /// The size in the title of the board's batch.
    pub(super) mentioned_size: Option<Grid>,
    /// The number of records that enclose the text.
    pub(super) depth: usize,
}

impl<'a> BoardReader<'a> {
    /// A reader of the boards of `puzzle` or, without one, of whatever tray each text shows.
    pub fn new(puzzle: Option<&'a Puzzle>) -> Self {
        Self {
            puzzle,
            ..Self::default()
        }
    }

    /// Sets the puzzle of a flat list whose shape would otherwise be ambiguous.
    pub fn fallback(self, fallback: Option<&'a Puzzle>) -> Self {
        Self { fallback, ..self }
    }

    /// Reads the one board in `text`, in any of the forms of [`parse_board`].
    pub fn read(self, text: &str) -> Result<Reading, ReadError> {
        let mut outcome = self.read_by_notation(text);
        // A line's number is of no help in a text of one line.
        if let Err(error) = &mut outcome
            && characters::lines(text.trim_end()).nth(1).is_none()
        {
            error.line = None;
        }
        outcome
    }

    fn read_by_notation(self, text: &str) -> Result<Reading, ReadError> {
        if text.trim().is_empty() {
            return Err(NotationError::from(PuzzleError::EmptyBoard).into());
        }
        if let Some(error) = foreign::by_signature(text) {
            return Err(error.into());
        }
        if let Some(record) = Record::of_json(text)? {
            return match record.read(self) {
                // Each row may have a key of its own, as in `{"a": [1, 2], "b": [3, 0]}`.
                Err(error @ NotationError::NoBoardField { .. }) => {
                    let mut reading = text_board::read(self, text).or(Err(error))?;
                    // What stands before the first colon is a key, and does not name the board.
                    reading.label = None;
                    Ok(reading)
                }
                outcome => Ok(outcome?),
            };
        }
        text_board::read(self, text).map_err(|error| match foreign::by_marks(text) {
            Some(better) => better.into(),
            None => error,
        })
    }

    /// The number of cells of the board in `text`, whatever its shape. It is `None` if the text is
    /// not a board, or has so few cells that any small number would pass for one.
    pub(super) fn cells_in(self, text: &str) -> Option<usize> {
        let any_shape = Self {
            depth: self.depth,
            ..Self::default()
        };
        let cells = match any_shape.read(text) {
            Ok(reading) => reading.puzzle.cells(),
            Err(error) => match error.ambiguous_cells() {
                Some(cells) => cells,
                // Tiles that turn can be read only on their own puzzle.
                None if self.puzzle?.sides() > 1 => self.read(text).ok()?.puzzle.cells(),
                None => return None,
            },
        };
        (cells >= 4).then_some(cells)
    }
}
