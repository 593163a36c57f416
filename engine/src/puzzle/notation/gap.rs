//! Finds a blank that is written as a gap in aligned rows:
//!
//! ```text
//! 4 1 3
//! 7   5
//! 8 2 6
//! ```

use super::rows::{self, Rows};
use std::ops::Range;

/// The place of a gap among the rows of a board, from 0.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    pub row: usize,
    pub column: usize,
}

/// The rows of `text` with an empty word in their gap.
///
/// Exactly one row must lack one cell, and every cell must stand in line with the others of its
/// column, so that the gap can be in only one place.
pub(super) fn fill(text: &str) -> Option<(Rows<&str>, Gap)> {
    if !text.is_ascii() || text.contains(['/', ',', ';', '\t']) {
        return None;
    }
    let is_packed = text.lines().any(is_one_long_word);
    if is_packed && text.split_whitespace().count() > 2 * rows::MAX_PACKED_WORDS {
        return None;
    }
    let lines = text.lines().filter(|line| rows::words(line).count() > 0);
    // Only one row has a gap, so one of the first two shows all the columns.
    let first_rows = lines.clone().take(2).map(|line| spans(line, is_packed));
    let columns = first_rows.max_by_key(Vec::len)?;
    let by_starts = fill_aligned(lines.clone(), &columns, is_packed, |span| span.start);
    by_starts.or_else(|| fill_aligned(lines, &columns, is_packed, |span| span.end))
}

fn is_one_long_word(line: &str) -> bool {
    let mut words = rows::words(line);
    words.next().is_some_and(|word| word.len() > 2) && words.next().is_none()
}

/// Does the work of [`fill`] for cells that are in line at the side that `edge` gives.
fn fill_aligned<'a>(
    lines: impl Iterator<Item = &'a str>,
    columns: &[Range<usize>],
    is_packed: bool,
    edge: fn(&Range<usize>) -> usize,
) -> Option<(Rows<&'a str>, Gap)> {
    let mut rows = Rows::default();
    let mut gap = None;
    for (row, line) in lines.enumerate() {
        let mut cells = spans(line, is_packed).into_iter().peekable();
        for (column, column_span) in columns.iter().enumerate() {
            if let Some(span) = cells.next_if(|span| edge(span) == edge(column_span)) {
                rows.push(&line[span]);
            } else if gap.is_none() {
                gap = Some(Gap { row, column });
                rows.push("");
            } else {
                return None;
            }
        }
        if cells.next().is_some() {
            return None;
        }
        rows.end_row();
    }
    Some((rows, gap?))
}

/// Where each cell of a line lies. In a packed line each character is a cell.
fn spans(line: &str, is_packed: bool) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for word in rows::words(line) {
        let start = rows::offset_in(line, word);
        if is_packed && word.len() <= rows::MAX_PACKED_WORDS {
            spans.extend((start..start + word.len()).map(|index| index..index + 1));
        } else {
            spans.push(start..start + word.len());
        }
    }
    spans
}
