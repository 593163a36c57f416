//! Tells apart the notations that are rows of fields, and passes the rows to the right reader.
//!
//! `fields` cuts the lines, and `heading` finds a title or a header row. The rows are then, in this
//! order:
//!
//! 1. an `edge_list`, if a header row names the columns;
//! 2. a `matrix`, if they have the form of one;
//! 3. an `adjacency` list or the pairs that `nauty` prints, if they cannot all be edges;
//! 4. an `edge_list`, with notes from `doubts` on any other reading.

use super::builder::GraphBuilder;
use super::fields::Row;
use super::heading::{Heading, note_skipped};
use super::matrix::Matrix;
use super::{DIRECTED, Line, MAX_HEADING_LINES, Result, all_lines, content_lines, line_error};
use super::{adjacency, colon_list, doubts, edge_list, nauty};
use crate::text::SPREADSHEET_ERRORS;
use std::collections::BTreeSet;

/// The length of the longest line, which is ample for a vertex with all its neighbours.
const MAX_LINE_KIB: usize = 64;

pub(super) fn read(text: &str, builder: &mut GraphBuilder) -> Result<()> {
    let lines = checked_lines(text)?;
    doubts::note_comments_like_data(text, builder);
    for start in 0..lines.len().min(MAX_HEADING_LINES) {
        let below = &lines[start + 1..];
        if let Some(title) = nauty::Title::of(&lines[start])
            && !title.is_above_plain_edges(below)
        {
            for line in &lines[..start] {
                builder.note_skipped_line(line.number, line.text, "a title");
            }
            return title.read_graph(below, builder);
        }
        if lines[start].text.starts_with(|c: char| c.is_ascii_digit()) {
            break;
        }
    }
    if colon_list::recognises(&lines) {
        return colon_list::read(&lines, builder);
    }
    let rows = cut_into_rows(lines)?;
    let heading = Heading::find(&rows);
    if heading.columns.is_none() {
        if let Some(matrix) = Matrix::find(&rows, builder.tiles_can_turn()) {
            return matrix.read(builder);
        }
        let (title, body) = rows.split_at(heading.title_rows);
        if read_unless_edges(body, has_networkx_banner(text), builder)? {
            note_skipped(title, "a heading", builder);
            return Ok(());
        }
    }
    edge_list::read(&rows, &heading, builder)
}

/// See [`GraphText::could_be_adjacency_list`](super::GraphText::could_be_adjacency_list).
pub(super) fn could_be_adjacency_list(text: &str) -> bool {
    let Ok(rows) = checked_lines(text).and_then(cut_into_rows) else {
        return false;
    };
    let heading = Heading::find(&rows);
    heading.columns.is_none() && adjacency::could_explain_third_column(&rows[heading.rows()..])
}

/// Reads `rows` if they are something other than one edge each, and says whether they were.
fn read_unless_edges(rows: &[Row], has_banner: bool, builder: &mut GraphBuilder) -> Result<bool> {
    if let Some(row) = rows
        .iter()
        .find(|row| row.attributes.is_some() && row.fields.len() == 1)
        && rows[0].fields.len() == 2
        && rows[0].attributes.is_none()
        && row.line == rows[1].line
    {
        let problem = "this is a multiline adjacency list, which is not read; convert it with \
                       networkx's `read_multiline_adjlist` and `write_edgelist`";
        return Err(line_error(row.line, problem));
    }
    if adjacency::has_bracketed_lists(rows) {
        adjacency::read_bracketed_lists(rows, builder)?;
        return Ok(true);
    }
    let all_edges = rows.iter().all(Row::has_form_of_edge);
    if !all_edges
        && adjacency::is_whole_list(rows)
        && (has_banner || !adjacency::may_be_something_else(rows, builder.tiles_can_turn()))
    {
        adjacency::read(rows, builder)?;
        return Ok(true);
    }
    // Rows of pairs are always edges, and so are rows of three if the caller expects twists.
    let all_pairs = rows.iter().all(|row| row.unpadded_fields().len() == 2);
    let stay_edges = all_pairs || (all_edges && builder.has_sides());
    if !stay_edges && let Some(lists) = adjacency::ListsByPosition::find(rows) {
        lists.read(builder)?;
        return Ok(true);
    }
    if nauty::has_several_edges_a_line(rows) {
        nauty::read_edges(rows, builder)?;
        return Ok(true);
    }
    Ok(false)
}

/// Whether the text has the comment with which networkx dates an adjacency list.
fn has_networkx_banner(text: &str) -> bool {
    let mut comments = all_lines(text).take_while(Line::is_comment);
    comments.any(|line| line.text.starts_with("# GMT "))
}

/// The lines that are not comments, once the text has passed the checks that need no fields.
fn checked_lines(text: &str) -> Result<Vec<Line<'_>>> {
    for line in all_lines(text) {
        if line.text.len() > MAX_LINE_KIB << 10 && !line.is_comment() {
            let problem =
                format!("the line is past the limit of {MAX_LINE_KIB} KiB; write one edge a line");
            return Err(line_error(line.number, problem));
        }
        // These begin with `#`, so they would otherwise pass for comments.
        if let Some(error) = SPREADSHEET_ERRORS
            .iter()
            .find(|error| line.text.contains(**error))
        {
            let problem = format!("`{error}` is a spreadsheet's error; mend that cell");
            return Err(line_error(line.number, problem));
        }
    }
    // A spreadsheet may name its delimiter in a line such as `sep=;`.
    let names_delimiter = |line: &Line| {
        line.text
            .strip_prefix("sep=")
            .is_some_and(|rest| rest == "\\t" || !rest.contains(char::is_alphanumeric))
    };
    Ok(content_lines(text)
        .filter(|line| !names_delimiter(line))
        .collect())
}

/// The rows that are not empty. An arrow in one of them is refused.
pub(super) fn cut_into_rows(lines: Vec<Line<'_>>) -> Result<Vec<Row<'_>>> {
    let mut rows = Vec::new();
    for line in lines {
        let row = Row::new(line);
        if row.fields.is_empty() && row.attributes.is_none() {
            continue;
        }
        refuse_arrow(row.line, row.text)?;
        rows.push(row);
    }
    keep_lone_tuples_whole(&mut rows);
    // A lone `a-b` is an edge, unless another row shows that it is the name of a vertex.
    let mut names = BTreeSet::new();
    for row in &rows {
        if row.fields.len() > 1 {
            names.extend(
                row.fields
                    .iter()
                    .copied()
                    .filter(|field| field.contains('-')),
            );
        }
    }
    for row in &mut rows {
        if !matches!(row.fields[..], [name] if names.contains(name)) {
            row.split_hyphenated_edge();
        }
    }
    Ok(rows)
}

/// A lone `(0, 1)` is an edge, unless other rows show that the vertices are named by tuples.
fn keep_lone_tuples_whole(rows: &mut [Row]) {
    let has_tuples = |row: &Row| row.fields.iter().any(|field| field.starts_with('('));
    if !rows
        .iter()
        .any(|row| row.fields.len() > 1 && has_tuples(row))
    {
        return;
    }
    for row in rows {
        if row.text.starts_with('(') && !has_tuples(row) && row.attributes.is_none() {
            row.fields = vec![row.text.trim_end_matches(',')];
        }
    }
}

/// Refuses a line with an arrow, which shows a directed graph.
pub(super) fn refuse_arrow(line: usize, text: &str) -> Result<()> {
    if text.replace("<->", "").contains("->") || text.contains(" \u{2192} ") {
        return Err(line_error(
            line,
            format!("{DIRECTED}; write each edge as `U V`"),
        ));
    }
    Ok(())
}
