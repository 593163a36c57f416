//! Reads edge lists, which have `U V` or `U V TWIST` on each line.

use super::builder::GraphBuilder;
use super::fields::{Row, is_nothing, is_weight, plain_number};
use super::heading::{Columns, Heading};
use super::{GraphTextError, Result, adjacency, doubts, line_error, quoted};

pub(super) fn read(rows: &[Row], heading: &Heading, builder: &mut GraphBuilder) -> Result<()> {
    heading.add_notes(rows, builder);
    let edge_rows = &rows[heading.rows()..];
    match &heading.columns {
        Some(columns) => read_columns(&rows[heading.title_rows], edge_rows, columns, builder),
        None => read_without_header(edge_rows, builder),
    }
}

fn read_without_header(rows: &[Row], builder: &mut GraphBuilder) -> Result<()> {
    // The form of every row is checked first. A row that is no edge casts doubt on the others, so
    // it is a better thing to report than a twist in an earlier row.
    let padding = rows.iter().map(Row::padding).min().unwrap_or(0);
    for row in rows {
        // A row with more empty cells on its left than the others has lost a vertex.
        if !row.has_form_of_edge() || row.has_broken_attributes() || row.padding() > padding {
            return Err(adjacency::explain_near_miss(rows).unwrap_or_else(|| not_an_edge(row)));
        }
    }
    let third_fields = rows
        .iter()
        .filter_map(|row| Some((row.line, *row.unpadded_fields().get(2)?)));
    let has_weights = builder.takes_for_weights(third_fields);
    for row in rows {
        let fields = row.unpadded_fields();
        let twist = if has_weights {
            None
        } else {
            fields.get(2).copied()
        };
        add_edge(row, fields[0], fields[1], twist, builder)?;
    }
    doubts::note_other_readings(rows, builder);
    Ok(())
}

fn read_columns(
    header: &Row,
    rows: &[Row],
    columns: &Columns,
    builder: &mut GraphBuilder,
) -> Result<()> {
    let count = columns.names.len();
    for row in rows {
        if row.fields == header.fields {
            builder.add_note("the header row comes again, and is skipped each time");
            continue;
        }
        let mut fields = row.cells_between_tabs();
        if row.fields.len() >= count || fields.len() != count || row.attributes.is_some() {
            fields.clone_from(&row.fields);
        }
        let filled = |column: usize| {
            fields
                .get(column)
                .copied()
                .filter(|field| !field.is_empty())
        };
        let (Some(from), Some(to)) = (filled(columns.from), filled(columns.to)) else {
            return Err(does_not_fit_header(row, header));
        };
        if fields.len() > count || row.has_broken_attributes() {
            return Err(does_not_fit_header(row, header));
        }
        if is_marked_directed(&fields, columns) {
            builder.add_note("some edges are marked as directed, but are read as going both ways");
        }
        add_edge(row, from, to, columns.twist.and_then(filled), builder)?;
    }
    Ok(())
}

/// Adds the edge of `row`. `twist_column` is the field in the place of a twist, if there is one.
fn add_edge(
    row: &Row,
    from: &str,
    to: &str,
    twist_column: Option<&str>,
    builder: &mut GraphBuilder,
) -> Result<()> {
    let from = builder.vertex(row.line, &plain_number(from))?;
    let to = builder.vertex(row.line, &plain_number(to))?;
    if row.twist_attribute().is_some() && twist_column.is_some() {
        builder.add_note("where an edge has a `twist` attribute, the number before it is ignored");
    }
    let twist = row
        .twist_attribute()
        .or(twist_column)
        .filter(|twist| !is_nothing(twist));
    builder.add_edge(row.line, from, to, twist)
}

/// Whether a row says that its edge has a direction, as Gephi does in the column `Type`.
fn is_marked_directed(fields: &[&str], columns: &Columns) -> bool {
    for (column, (field, name)) in fields.iter().zip(&columns.names).enumerate() {
        let field = field.to_lowercase();
        let says_yes =
            name.eq_ignore_ascii_case("directed") && ["true", "yes", "1"].contains(&field.as_str());
        if column != columns.from && column != columns.to && (says_yes || field == "directed") {
            return true;
        }
    }
    false
}

fn not_an_edge(row: &Row) -> GraphTextError {
    let found = quoted(row.text);
    let problem = if doubts::is_cycle_notation(row.text) {
        format!(
            "{found} is not an edge, and {}; write one edge a line",
            doubts::GENERATORS
        )
    } else if let [_, to, third] = row.unpadded_fields()
        && !to.is_empty()
        && !is_weight(third)
    {
        format!(
            "{} is not a twist; give a whole number of turns, or write `U: V W` for an adjacency \
             list, or put `#` before a title",
            quoted(third)
        )
    } else {
        format!(
            "{found} is not an edge; write `U V` or `U V TWIST`, one edge a line, or `U: V W` for \
             an adjacency list, or put `#` before a title"
        )
    };
    line_error(row.line, problem)
}

fn does_not_fit_header(row: &Row, header: &Row) -> GraphTextError {
    let problem = format!(
        "{} is not an edge; give it the columns that line {} names",
        quoted(row.text),
        header.line
    );
    line_error(row.line, problem)
}
