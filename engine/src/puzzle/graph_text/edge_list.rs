//! Reads edge lists, which have `U V` or `U V TWIST` on each line.
//!
//! `fields` cuts each line into fields, and `heading` finds the lines above the first edge.

use super::builder::GraphBuilder;
use super::fields::{Row, is_number};
use super::heading::{Columns, Heading};
use super::{DIRECTED, Result, content_lines, line_error, quoted};
use crate::text::SPREADSHEET_ERRORS;

pub(super) fn read(text: &str, builder: &mut GraphBuilder) -> Result<()> {
    refuse_spreadsheet_errors(text)?;
    let rows = read_rows(text)?;
    let heading = Heading::find(&rows, builder);
    let edge_rows = &rows[heading.rows..];

    // Many programs write a weight in the third column. If no header names that column and the
    // tiles cannot turn, a decimal point is taken as the sign of weights.
    let has_weights = heading.columns.is_none()
        && !builder.tiles_can_turn()
        && edge_rows.iter().any(looks_weighted);
    if has_weights {
        builder.add_note(
            "the third column has decimal points, so it is read as weights, which are ignored",
        );
    }

    for row in edge_rows {
        let Some(edge) = WrittenEdge::of(row, heading.columns.as_ref()) else {
            let problem = format!(
                "{} is not an edge; write `U V` or `U V TWIST`, one edge a line",
                quoted(row.text)
            );
            return Err(line_error(row.line, problem));
        };
        let from = builder.vertex(row.line, edge.from)?;
        let to = builder.vertex(row.line, edge.to)?;
        let twist_column = if has_weights { None } else { edge.twist };
        builder.add_edge(row.line, from, to, row.twist_attribute.or(twist_column))?;
    }
    Ok(())
}

/// Refuses a text in which a spreadsheet has saved an error. The errors begin with `#`, so they
/// would otherwise pass for comments, and an edge or a twist would be lost.
fn refuse_spreadsheet_errors(text: &str) -> Result<()> {
    for (index, line) in text.lines().enumerate() {
        for error in SPREADSHEET_ERRORS {
            if line.contains(error) {
                let problem = format!("`{error}` is a spreadsheet's error; mend that cell");
                return Err(line_error(index + 1, problem));
            }
        }
    }
    Ok(())
}

/// The rows that have any fields. An arrow in one of them is refused.
fn read_rows(text: &str) -> Result<Vec<Row<'_>>> {
    let mut rows = Vec::new();
    for line in content_lines(text) {
        // A spreadsheet may name its delimiter in a line such as `sep=;`.
        if line.text.starts_with("sep=") {
            continue;
        }
        let row = Row::new(line);
        if row.fields.is_empty() {
            continue;
        }
        if row.text.replace("<->", "").contains("->") {
            let problem = format!("{DIRECTED}; write each edge as `U V`");
            return Err(line_error(row.line, problem));
        }
        rows.push(row);
    }
    Ok(rows)
}

/// Whether a row has a number as its third field, and a decimal point.
fn looks_weighted(row: &Row) -> bool {
    match row.unpadded_fields() {
        // The point is looked for in the text, because a field such as `1.0` has become `1`.
        [_, _, third] => is_number(third) && row.text.contains('.'),
        _ => false,
    }
}

/// The fields of a row that describe its edge.
struct WrittenEdge<'a> {
    from: &'a str,
    to: &'a str,
    /// The field in the place of a twist, which may turn out to be a weight.
    twist: Option<&'a str>,
}

impl<'a> WrittenEdge<'a> {
    /// The edge in `row`, or `None` if the row does not have the form of one.
    fn of(row: &'a Row, columns: Option<&Columns>) -> Option<Self> {
        if row.has_unclosed_attributes {
            return None;
        }
        if let Some(columns) = columns {
            return Self::in_columns(row, columns);
        }
        match row.unpadded_fields() {
            [from, to] => Some(Self {
                from,
                to,
                twist: None,
            }),
            [from, to, twist] if !to.is_empty() => Some(Self {
                from,
                to,
                twist: Some(twist),
            }),
            _ => None,
        }
    }

    fn in_columns(row: &'a Row, columns: &Columns) -> Option<Self> {
        if row.fields.len() > columns.count {
            return None;
        }
        let filled_field = |column: usize| match row.fields.get(column) {
            Some(field) if !field.is_empty() => Some(field.as_str()),
            _ => None,
        };
        Some(Self {
            from: filled_field(columns.from)?,
            to: filled_field(columns.to)?,
            twist: columns.twist.and_then(filled_field),
        })
    }
}
