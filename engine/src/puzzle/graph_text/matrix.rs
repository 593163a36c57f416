//! Reads adjacency matrices.
//!
//! The entries of a row are separate fields, or digits that run together as in `0110`. Names may
//! stand above the columns, and before the rows as well. Without them the vertices are numbered
//! from 0.

use super::builder::{GraphBuilder, check_vertex_count};
use super::fields::{DELIMITERS, Row, is_number, plain_number};
use super::heading::note_skipped;
use super::{DIRECTED, MAX_HEADING_LINES, Result, line_error, quoted};
use crate::puzzle::Graph;
use std::collections::BTreeSet;

/// Rows of at most this many fields could be edges too.
const EDGE_FIELDS: usize = 3;

/// The most rows that are taken for a matrix. It leaves room for the error that says by how much a
/// matrix is too large.
const MAX_ROWS: usize = 16 * Graph::MAX_VERTICES;

pub(super) struct Matrix<'a> {
    /// The rows above the matrix and its names.
    title: &'a [Row<'a>],
    /// The row that ends with the names of the vertices.
    header: Option<&'a Row<'a>>,
    rows: &'a [Row<'a>],
    /// The entries of each row. Something that is not a number is NaN.
    entries: Vec<Vec<f64>>,
    /// Whether each row begins with the name of its vertex.
    has_row_names: bool,
}

impl<'a> Matrix<'a> {
    /// The matrix in `rows`, if they have the form of one. It may still have faults.
    pub fn find(rows: &'a [Row<'a>], tiles_can_turn: bool) -> Option<Self> {
        if rows.len() > MAX_ROWS || rows.iter().any(|row| row.attributes.is_some()) {
            return None;
        }
        for start in 0..rows.len().min(MAX_HEADING_LINES + 1) {
            let (title, rest) = rows.split_at(start);
            let (first, below) = rest.split_first()?;
            if let Some(matrix) = Self::with_names(title, first, below) {
                return Some(matrix);
            }
            let states_size = first.text == below.len().to_string();
            let is_words = first.ends().any(|field| entry(&field).is_nan());
            if states_size || is_words {
                continue;
            }
            let matrix = Self::new(title, None, rest, false);
            return matrix.is_plausible(tiles_can_turn).then_some(matrix);
        }
        None
    }

    /// The same, but without any title or names.
    pub fn find_bare(rows: &'a [Row<'a>], tiles_can_turn: bool) -> Option<Self> {
        let matrix = Self::of(rows);
        (rows.len() <= MAX_ROWS && matrix.is_plausible(tiles_can_turn)).then_some(matrix)
    }

    /// Takes all of `rows` for a matrix.
    pub fn of(rows: &'a [Row<'a>]) -> Self {
        Self::new(&[], None, rows, false)
    }

    fn new(
        title: &'a [Row<'a>],
        header: Option<&'a Row<'a>>,
        rows: &'a [Row<'a>],
        has_row_names: bool,
    ) -> Self {
        let mut entries = Vec::new();
        for row in rows {
            let fields = row.unpadded_fields();
            entries.push(
                match fields.get(usize::from(has_row_names)..).unwrap_or_default() {
                    [bits] if is_run_of_bits(bits) => {
                        bits.bytes().map(|bit| f64::from(bit - b'0')).collect()
                    }
                    fields => fields.iter().map(|field| entry(field)).collect(),
                },
            );
        }
        Self {
            title,
            header,
            rows,
            entries,
            has_row_names,
        }
    }

    /// The matrix in `rows`, if `header` has a name for each of them.
    fn with_names(title: &'a [Row<'a>], header: &'a Row<'a>, rows: &'a [Row<'a>]) -> Option<Self> {
        let fields = header.unpadded_fields();
        // One more field may stand in the corner, above the names of the rows.
        let (corner, names) = fields.split_at(fields.len().checked_sub(rows.len())?);
        let distinct: BTreeSet<&str> = names.iter().copied().collect();
        if corner.len() > 1
            || corner.iter().any(|field| is_number(field))
            || distinct.len() != rows.len()
            || rows.len() < 2
        {
            return None;
        }
        let has_row_names = rows.iter().all(|row| {
            row.unpadded_fields()
                .first()
                .is_some_and(|name| distinct.contains(name))
        }) && rows
            .iter()
            .any(|row| row.unpadded_fields().len() == rows.len() + 1);
        let matrix = Self::new(title, Some(header), rows, has_row_names);
        let is_sound = matrix.is_square() && matrix.is_symmetric() && matrix.has_empty_diagonal();
        let is_matrix = if !has_row_names {
            let has_entries = matrix.is_binary() || rows.len() > EDGE_FIELDS;
            corner.is_empty()
                && !is_sentence(header)
                && is_sound
                && has_entries
                && rows.len() >= EDGE_FIELDS
        } else if rows.len() >= EDGE_FIELDS {
            is_sound || matrix.is_binary()
        } else {
            // `1 2`, `1 0 1`, `2 1 0` is an edge list too, unless a gap shows the corner.
            let has_gap = header.padding() > 0 || header.untrimmed.starts_with([' ', '\t']);
            is_sound && matrix.is_binary() && (has_gap || !header.starts_with_two_numbers())
        };
        is_matrix.then_some(matrix)
    }

    /// Whether rows without names are more likely a matrix than an edge list or adjacency list.
    fn is_plausible(&self, tiles_can_turn: bool) -> bool {
        let is_sound = self.is_square() && self.is_symmetric();
        let widest = self.entries.iter().map(Vec::len).max().unwrap_or(0);
        if self.rows.len() > 1 && self.rows.iter().all(|row| is_run_of_bits(row.text)) {
            true
        } else if widest > EDGE_FIELDS {
            // The matrix may have a fault. Rows of mostly 0 and 1 are still nothing else.
            let bits = self
                .entries
                .iter()
                .flatten()
                .filter(|&&entry| is_bit(entry))
                .count();
            let total: usize = self.entries.iter().map(Vec::len).sum();
            let wide_rows = self
                .entries
                .iter()
                .filter(|row| row.len() > EDGE_FIELDS)
                .count();
            is_sound
                || (bits * 10 >= total * 9 && wide_rows * 2 >= self.rows.len() && wide_rows > 1)
        } else if widest < EDGE_FIELDS || !self.is_square() {
            false
        } else if self.is_binary() {
            // A row that begins with two equal numbers would be a loop as an edge.
            is_sound || self.entries.iter().any(|row| row[0] == row[1])
        } else {
            is_sound && self.has_empty_diagonal() && !tiles_can_turn
        }
    }

    fn is_square(&self) -> bool {
        self.entries
            .iter()
            .all(|row| row.len() == self.entries.len())
    }

    fn is_binary(&self) -> bool {
        self.entries.iter().flatten().all(|&entry| is_bit(entry))
    }

    /// The places below the diagonal, as row and column.
    fn lower_triangle(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        (0..self.entries.len()).flat_map(|row| (0..row).map(move |column| (row, column)))
    }

    /// The first place below the diagonal that differs from its mirror image. The matrix must be
    /// square.
    fn asymmetry(&self) -> Option<(usize, usize)> {
        self.lower_triangle()
            .find(|&(row, column)| self.entries[row][column] != self.entries[column][row])
    }

    fn is_symmetric(&self) -> bool {
        self.asymmetry().is_none()
    }

    fn has_empty_diagonal(&self) -> bool {
        self.entries
            .iter()
            .enumerate()
            .all(|(index, row)| row[index] == 0.0)
    }

    pub fn read(&self, builder: &mut GraphBuilder) -> Result<()> {
        self.check_rows()?;
        self.add_vertices(builder)?;
        self.check_symmetry(builder)?;
        for (from, row) in self.entries.iter().enumerate() {
            for (to, &entry) in row.iter().enumerate() {
                if entry != 0.0 {
                    builder.add_edge(self.rows[from].line, from, to, None)?;
                }
            }
        }
        note_skipped(self.title, "a heading", builder);
        if self.rows.len() <= EDGE_FIELDS {
            builder.add_note("this is read as an adjacency matrix, and not as one edge a row");
        }
        if !self.is_binary() {
            builder.add_note(
                "every entry of the matrix but 0 is read as an edge, and its value is ignored",
            );
        }
        Ok(())
    }

    /// Checks that the matrix is square, and that its entries are numbers.
    fn check_rows(&self) -> Result<()> {
        let size = self.rows.len();
        check_vertex_count(self.rows[0].line, size)?;
        // The width that most rows have is taken for the right one, so that the odd row is blamed.
        let rows_of_width = |width: &usize| {
            self.entries
                .iter()
                .filter(|row| row.len() == *width)
                .count()
        };
        let widths = self.entries.iter().map(Vec::len);
        let width = widths
            .max_by_key(|width| (rows_of_width(width), *width == size))
            .unwrap_or(0);
        for (row, entries) in self.rows.iter().zip(&self.entries) {
            if entries.len() != width {
                let problem = format!(
                    "this row of the adjacency matrix has {} entries, and another has {width}; \
                     give every row in full",
                    entries.len()
                );
                return Err(line_error(row.line, problem));
            }
            if let Some(column) = entries.iter().position(|entry| !entry.is_finite()) {
                let found = quoted(row.unpadded_fields()[column + usize::from(self.has_row_names)]);
                let problem =
                    format!("{found} is not an entry of an adjacency matrix; write 0 or 1");
                return Err(line_error(row.line, problem));
            }
        }
        if width != size {
            let problem = format!(
                "the matrix has {size} rows and {width} columns; give a square adjacency matrix, \
                 and not an incidence matrix"
            );
            return Err(line_error(self.rows[width.min(size - 1)].line, problem));
        }
        Ok(())
    }

    fn add_vertices(&self, builder: &mut GraphBuilder) -> Result<()> {
        let Some(header) = self.header else {
            return builder.add_numbered_vertices(self.rows[0].line, 0, self.rows.len());
        };
        let names = &header.fields[header.fields.len() - self.rows.len()..];
        for (name, row) in names.iter().zip(self.rows) {
            builder.declare_vertex(header.line, &plain_number(name))?;
            if self.has_row_names && row.unpadded_fields()[0] != *name {
                let problem = format!(
                    "the row of {} should be here; give the rows in the order of the columns",
                    quoted(name)
                );
                return Err(line_error(row.line, problem));
            }
        }
        if !self.has_row_names {
            builder.note_skipped_line(header.line, header.text, "the names of the vertices");
        }
        Ok(())
    }

    /// Checks that the matrix is symmetric, or else has all its edges on one side of the diagonal.
    fn check_symmetry(&self, builder: &mut GraphBuilder) -> Result<()> {
        let Some((row, column)) = self.asymmetry() else {
            return Ok(());
        };
        let is_empty_below = self
            .lower_triangle()
            .all(|(row, column)| self.entries[row][column] == 0.0);
        let is_empty_above = self
            .lower_triangle()
            .all(|(row, column)| self.entries[column][row] == 0.0);
        if is_empty_below || is_empty_above {
            builder.add_note(
                "only one triangle of the matrix is filled; its edges are read as going both ways",
            );
            return Ok(());
        }
        let problem = format!(
            "{DIRECTED}; make entry {} of this row of the matrix equal to entry {} of the row on \
             line {}",
            column + 1,
            row + 1,
            self.rows[column].line
        );
        Err(line_error(self.rows[row].line, problem))
    }
}

/// Whether a row is words with only spaces between them, and some too long to stand above a column
/// of digits. Such a row is a title, even if it happens to have a word for each column.
fn is_sentence(row: &Row) -> bool {
    !row.text.contains(DELIMITERS) && row.fields.iter().any(|word| word.chars().count() > 3)
}

/// The value of an entry, or NaN if it has none.
fn entry(field: &str) -> f64 {
    if field.eq_ignore_ascii_case("true") {
        1.0
    } else if field.eq_ignore_ascii_case("false") {
        0.0
    } else {
        field.parse().unwrap_or(f64::NAN)
    }
}

fn is_bit(entry: f64) -> bool {
    entry == 0.0 || entry == 1.0
}

/// Whether `text` is several entries that run together.
fn is_run_of_bits(text: &str) -> bool {
    text.len() > 1 && text.bytes().all(|byte| byte == b'0' || byte == b'1')
}
