//! Recognises the titles and the header above a batch, and reads a line under a header as a record.

use crate::puzzle::notation::board::BoardReader;
use crate::puzzle::notation::characters::clean;
use crate::puzzle::notation::fields::{split_line, unquote_field};
use crate::puzzle::notation::lines::{self, is_date, is_tile_word};
use crate::puzzle::notation::record::{Field, Record, Role};
use crate::puzzle::notation::rows::words;
use crate::puzzle::notation::size::find_size;
use std::ops::Range;

/// The delimiters of a table, with the one that is least likely to occur inside a field first.
pub(super) const DELIMITERS: [char; 4] = ['\t', ';', '|', ','];
/// The fewest cells of a board that has a column for each.
const MIN_CELL_COLUMNS: usize = 4;

/// Whether a line above the first board is a title. A single word is more likely a placeholder,
/// and a line with many numbers is a board with a mistake, so neither is one.
pub(super) fn is_title(line: &str) -> bool {
    let line = clean(line);
    if find_size(&line).is_some_and(|size| size.is_whole_line) {
        return true;
    }
    let undated = line.split(' ').filter(|word| !is_date(word));
    let tile_words = undated.flat_map(words).filter(|word| is_tile_word(word));
    let digits: usize = tile_words.map(|word| word.len().clamp(2, 4)).sum();
    let has_long_number = words(&line).any(|word| word.len() > 5 && word.parse::<u64>().is_ok());
    let is_phrase = line.split_whitespace().count() > 1
        || words(&line).filter(|word| word.len() > 2).count() > 1
        || line.trim_end().ends_with(':')
        || Role::of(&line) != Role::Unknown;
    lines::is_title(&line) && is_phrase && digits < 12 && !has_long_number
}

/// One field of a record. It spans several columns if it is a board with a column for each cell.
struct Column {
    name: String,
    role: Role,
    span: Range<usize>,
}

/// The names of a table's columns.
pub(super) struct Header {
    pub delimiter: char,
    columns: Vec<Column>,
    /// The number of names in the header's line.
    pub width: usize,
}

impl Header {
    /// The header in `line`, if it has only names, and some of those say what their columns hold.
    pub fn parse(line: &str) -> Option<Self> {
        let mut delimiters = DELIMITERS.into_iter().chain([' ']);
        delimiters.find_map(|delimiter| Self::parse_with(line, delimiter))
    }

    fn parse_with(line: &str, delimiter: char) -> Option<Self> {
        let fields = split_line(line, delimiter)?;
        let width = fields.iter().rposition(|field| !field.is_empty())? + 1;
        let names: Vec<String> = fields[..width].iter().map(|field| clean(field)).collect();
        let mut columns = Vec::new();
        let mut start = 0;
        while start < width {
            let column = next_column(&names, start, delimiter)?;
            start = column.span.end;
            columns.push(column);
        }
        let is_known = |column: &Column| column.role != Role::Unknown || column.span.len() > 1;
        if width < 2 || !columns.iter().any(is_known) {
            return None;
        }
        // Whatever its name, the first column is the label unless it is needed or another one is.
        let has_label = columns.iter().any(|column| column.role == Role::Label);
        let has_board = columns[1..]
            .iter()
            .any(|column| column.role == Role::Board || column.span.len() > 1);
        let first = &mut columns[0];
        let is_free = match first.role {
            Role::Unknown => first.span.len() == 1 && (has_board || first.name.is_empty()),
            Role::PerhapsBoard => has_board,
            _ => false,
        };
        if is_free && !has_label {
            first.role = Role::Label;
        }
        Some(Self {
            delimiter,
            columns,
            width,
        })
    }

    /// Whether a line must have these columns. Read without them, it could lose its goal, or have
    /// its label taken for a tile.
    pub fn has_goal_or_cell_columns(&self) -> bool {
        let is_binding = |column: &Column| {
            column.span.len() > 1 || matches!(column.role, Role::Goal | Role::PerhapsGoal)
        };
        self.columns.iter().any(is_binding)
    }

    /// The record in `line`, or `None` if the line does not have the header's columns.
    pub fn record<'a>(&'a self, line: &'a str) -> Option<Record<'a>> {
        let texts = split_line(line, self.delimiter)?;
        let (texts, extra) = texts.split_at_checked(self.width)?;
        if extra.iter().any(|text| !text.is_empty()) {
            return None;
        }
        let mut fields = Vec::new();
        for column in &self.columns {
            let text = match &texts[column.span.clone()] {
                [text] => unquote_field(text),
                cells => cells.join(",").into(),
            };
            fields.push(Field {
                name: column.name.as_str().into(),
                role: column.role,
                text,
            });
        }
        Some(Record { fields })
    }
}

/// The column that begins at `names[start]`, or `None` if that is data and not a name.
fn next_column(names: &[String], start: usize, delimiter: char) -> Option<Column> {
    let name = &names[start];
    let mut end = start + 1;
    while end < names.len() && follows(&names[end - 1], &names[end]) {
        end += 1;
    }
    let has_letter = name.contains(char::is_alphabetic);
    // Bare numbers are names only as pandas writes them, after the name of the index.
    let follows_index = start == 1 && delimiter != ' ' && Role::of(&names[0]) == Role::Label;
    if end - start >= MIN_CELL_COLUMNS && (has_letter || follows_index) {
        let role = match Role::of(&stem(name)) {
            Role::Goal | Role::PerhapsGoal => Role::Goal,
            Role::Board => Role::Board,
            _ => Role::Unknown,
        };
        return Some(Column {
            name: format!("{name} to {}", names[end - 1]),
            role,
            span: start..end,
        });
    }
    let is_data = words(name).filter(|word| is_tile_word(word)).count() > 2
        || BoardReader::default().cells_in(name).is_some();
    if is_data || (!has_letter && !name.is_empty()) {
        return None;
    }
    Some(Column {
        name: name.clone(),
        role: Role::of(name),
        span: start..start + 1,
    })
}

/// Whether `next` comes after `name` in a series such as `t0 t1`, `r1c3 r2c1`, `7 8` or `A B`.
fn follows(name: &str, next: &str) -> bool {
    if let (Ok(number), Ok(next_number)) = (name.parse::<u32>(), next.parse::<u32>()) {
        return number.checked_add(1) == Some(next_number);
    }
    if let (&[letter], &[next_letter]) = (name.as_bytes(), next.as_bytes()) {
        return letter.is_ascii_alphabetic() && letter + 1 == next_letter;
    }
    let is_numbered = |name: &str| name.contains(|c: char| c.is_ascii_digit());
    is_numbered(name) && is_numbered(next) && stem(name) == stem(next)
}

/// A name without its digits.
fn stem(name: &str) -> String {
    name.replace(|c: char| c.is_ascii_digit(), "")
}
