//! Reads a *batch*, which is a list of boards, as benchmark sets are kept: one board a line, a
//! table with other columns, or JSON records.
//!
//! The reader never looks ahead, so that each board can be answered before the next is written.
//! What it knows of the batch's layout comes from the lines before.

mod columns;
mod header;
mod json;
mod records;

use super::board::{BoardReader, Reading};
use super::characters::{clean, is_filler};
use super::error::{NotationError, ReadError};
use super::fields::split_line;
use super::foreign;
use super::note::Note;
use super::record::Record;
use super::size::find_size;
use crate::text::{MAX_LINE_BYTES, excerpt};
use columns::{Columns, has_size_row};
use header::Header;

/// What a batch holds at some line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BatchItem {
    /// A board.
    Board(Reading),
    /// Something that should have been a board.
    Bad {
        /// Its label, if that could be told.
        label: Option<String>,
        /// What is wrong with it.
        cause: NotationError,
    },
    /// Something that was not read as a board, such as a title.
    Skipped(Note),
}

/// Why a line is not a board, with its label if that could be told.
struct Fault {
    label: Option<String>,
    cause: NotationError,
}

impl From<NotationError> for Fault {
    fn from(cause: NotationError) -> Self {
        Self { label: None, cause }
    }
}

impl From<ReadError> for Fault {
    fn from(error: ReadError) -> Self {
        error.cause.into()
    }
}

type Outcome = Result<Reading, Fault>;

/// Takes each item with the number of the line on which it begins. An error stops the reading.
type Receiver<'a, E> = &'a mut dyn FnMut(usize, BatchItem) -> Result<(), E>;

/// Reads a batch, one line at a time.
///
/// ```
/// use puzgraph_engine::notation::{BatchItem, BatchReader, BoardReader};
///
/// let mut batch = BatchReader::new(BoardReader::new(None));
/// let mut labels = Vec::new();
/// let mut receive = |_line, item| {
///     if let BatchItem::Board(reading) = item {
///         labels.extend(reading.label);
///     }
///     Ok::<(), std::io::Error>(())
/// };
/// for (index, line) in ["id,board", "easy,1 2 3 4 0 5 7 8 6"].into_iter().enumerate() {
///     batch.read_line(index + 1, line, &mut receive)?;
/// }
/// batch.finish(&mut receive)?;
/// assert_eq!(labels, ["easy"]);
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct BatchReader<'a> {
    reader: BoardReader<'a>,
    /// Whether a board or a bad line has been met. Titles and headers stand only before that.
    has_begun: bool,
    /// Whether the batch is in a form that is not read, and has been refused as a whole.
    is_refused: bool,
    header: Option<Header>,
    header_line: String,
    /// Whether a board has been read by the header, which shows that it is not a mere title.
    header_is_proven: bool,
    columns: Columns,
    json: json::Splitter,
    /// The lines so far of a table's row with a line end in a quoted field, and the first's number.
    open_row: Option<(usize, String)>,
}

impl<'a> BatchReader<'a> {
    /// A reader at the start of a batch, which reads each board with `reader`.
    pub fn new(reader: BoardReader<'a>) -> Self {
        Self {
            reader,
            has_begun: false,
            is_refused: false,
            header: None,
            header_line: String::new(),
            header_is_proven: false,
            columns: Columns::default(),
            json: json::Splitter::default(),
            open_row: None,
        }
    }

    /// Reads the line with this `number`, and passes each item that it completes to `receive`,
    /// with the number of the item's first line.
    pub fn read_line<E>(
        &mut self,
        number: usize,
        line: &str,
        receive: Receiver<E>,
    ) -> Result<(), E> {
        if self.is_refused {
            return Ok(());
        }
        if let Some((first, mut row)) = self.open_row.take() {
            row.push('\n');
            row.push_str(line);
            if line.matches('"').count().is_multiple_of(2) && row.len() <= MAX_LINE_BYTES {
                self.open_row = Some((first, row));
                return Ok(());
            }
            return self.read_row(first, &row, receive);
        }
        // Two dashes and an empty field in quotes are placeholders. A border has more dashes.
        if is_filler(line) && !["--", "\"\""].contains(&line.trim()) {
            if self.is_board_behind_hash(line) {
                return receive(number, BatchItem::Skipped(Note::CommentLikeBoard));
            }
            // Inside JSON, a line such as `"",` is a cell or an item.
            if !self.json.is_open() {
                return Ok(());
            }
        }
        if self.json.is_open() || json::opens(line) {
            return self.read_json_line(number, line, receive);
        }
        if !self.has_begun
            && let Some(cause) = foreign::by_signature(line)
        {
            self.is_refused = true;
            return self.pass_on(number, Err(cause.into()), receive);
        }
        if self.ends_inside_quoted_field(line) {
            self.open_row = Some((number, line.to_owned()));
            return Ok(());
        }
        self.read_row(number, line, receive)
    }

    /// Ends the batch, and reports any record or list that was cut short.
    pub fn finish<E>(mut self, receive: Receiver<E>) -> Result<(), E> {
        let open_value = self.json.take_value().map(|value| value.line);
        let open_row = self.open_row.as_ref().map(|(first, _)| *first);
        match open_value.or(open_row).or(self.json.unclosed_list()) {
            Some(line) => self.pass_on(line, Err(NotationError::Unclosed.into()), receive),
            None => Ok(()),
        }
    }

    fn pass_on<E>(&mut self, line: usize, outcome: Outcome, receive: Receiver<E>) -> Result<(), E> {
        self.has_begun = true;
        let item = match outcome {
            Ok(reading) if reading.puzzle.cells() == 1 && self.reader.puzzle.is_none() => {
                BatchItem::Bad {
                    label: reading.label,
                    cause: NotationError::Placeholder { found: "0".into() },
                }
            }
            Ok(reading) => BatchItem::Board(reading),
            Err(Fault { label, cause }) => BatchItem::Bad { label, cause },
        };
        receive(line, item)
    }

    /// Whether a comment would be a board if its `#` were the blank or began a label such as `#7`.
    fn is_board_behind_hash(&self, line: &str) -> bool {
        let Some(rest) = line.trim_start().strip_prefix('#') else {
            return false;
        };
        let is_board = |text: &str| self.reader.cells_in(text).is_some();
        let after_label = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        is_board(&format!("_{rest}")) || (after_label.len() < rest.len() && is_board(after_label))
    }

    fn ends_inside_quoted_field(&self, line: &str) -> bool {
        let Some(header) = &self.header else {
            return false;
        };
        let (before, _) = line.rsplit_once('"').unwrap_or_default();
        header.delimiter != ' '
            && !line.matches('"').count().is_multiple_of(2)
            && (before.is_empty() || before.ends_with(header.delimiter))
    }

    /// Reads a line that is not part of a longer piece of JSON.
    fn read_row<E>(&mut self, number: usize, line: &str, receive: Receiver<E>) -> Result<(), E> {
        // Files that were joined together repeat their header.
        let repeats_header = self.header.is_some() && line == self.header_line;
        if repeats_header || self.take_as_header(line) {
            let text = excerpt(line.trim());
            return receive(number, BatchItem::Skipped(Note::Header { text }));
        }
        let outcome = self.read_board(line);
        if outcome.is_err() && self.is_list_of_boards(line) {
            return self.read_list(line, number, &[], receive);
        }
        if outcome.is_err() && self.may_be_heading(line) && header::is_title(line) {
            self.note_size_in(line);
            let text = excerpt(line.trim());
            return receive(number, BatchItem::Skipped(Note::Title { text }));
        }
        self.pass_on(number, outcome, receive)
    }

    /// Whether `line` stands above the first board, and is short enough for a title or a header.
    fn may_be_heading(&self, line: &str) -> bool {
        const MAX_HEADING_BYTES: usize = 1 << 20;
        !self.has_begun && line.len() <= MAX_HEADING_BYTES
    }

    /// Makes `line` the header if it can be one, and returns whether it was.
    fn take_as_header(&mut self, line: &str) -> bool {
        if !self.may_be_heading(line) || self.reader.cells_in(line).is_some() {
            return false;
        }
        let Some(header) = Header::parse(line) else {
            return false;
        };
        // A sentence is not a header only because it has a word such as `puzzle` in it, and so it
        // does not replace a real one.
        if header.delimiter == ' ' && self.header.as_ref().is_some_and(|old| old.delimiter != ' ') {
            return false;
        }
        self.note_size_in(line);
        self.header = Some(header);
        self.header_line = line.to_owned();
        true
    }

    fn note_size_in(&mut self, title: &str) {
        if let Some(size) = find_size(&clean(title)) {
            self.reader.mentioned_size = Some(size.grid);
        }
    }

    /// Reads a line by the header if there is one that fits, and otherwise by its content.
    fn read_board(&mut self, line: &str) -> Outcome {
        let reader = self.reader;
        let Some(header) = &self.header else {
            return self.columns.read(reader, line);
        };
        let is_strict = header.delimiter != ' ' && header.has_goal_or_cell_columns();
        let Some(record) = header.record(line) else {
            let found = split_line(line, header.delimiter).map_or(1, |fields| fields.len());
            if is_strict && found > 1 {
                let expected = header.width;
                return Err(NotationError::FieldCount { found, expected }.into());
            }
            return self.columns.read(reader, line);
        };

        // A title may have as many words as a board has rows.
        if !self.header_is_proven
            && !is_strict
            && let Ok(reading) = reader.read(line)
            && !has_size_row(&reading)
        {
            return Ok(reading);
        }
        match read_record(reader, &record) {
            Ok(reading) => {
                self.header_is_proven = true;
                Ok(reading)
            }
            Err(fault) if self.header_is_proven || is_strict => Err(fault),
            Err(_) if header.delimiter == ' ' => self.columns.read(reader, line),
            Err(fault) => self.columns.read(reader, line).or(Err(fault)),
        }
    }
}

fn read_record(reader: BoardReader, record: &Record) -> Outcome {
    record.read(reader).map_err(|cause| Fault {
        label: record.label(),
        cause,
    })
}
