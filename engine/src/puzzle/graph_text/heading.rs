//! Recognises the lines above the first edge of an edge list: a title, a header row that names the
//! columns, or a line with the size of the graph.
//!
//! Any two words can name an edge, so a line is skipped only when the rest of the list suggests
//! that it is not one. A skipped line gets a note unless it is a header row with known names.

use super::builder::GraphBuilder;
use super::fields::{Row, is_number};
use super::quoted;
use std::collections::BTreeSet;

/// The most lines that a title and a header row are expected to take.
const MAX_HEADING_ROWS: usize = 5;

/// What header rows call the two ends of an edge, in lower case and without spaces.
const END_NAMES: [[&str; 2]; 16] = [
    ["source", "target"],
    ["source", "destination"],
    ["source", "dest"],
    ["src", "dst"],
    ["src", "dest"],
    ["from", "to"],
    ["start", "end"],
    ["tail", "head"],
    ["u", "v"],
    ["v1", "v2"],
    ["node1", "node2"],
    ["nodea", "nodeb"],
    ["vertex1", "vertex2"],
    ["cell1", "cell2"],
    ["fromnode", "tonode"],
    ["fromnodeid", "tonodeid"],
];

/// What header rows call the twist. Any name that begins with `twist` is accepted too.
const TWIST_NAMES: [&str; 4] = ["t", "turn", "turns", "rotation"];

/// The rows at the top of an edge list that are not edges.
pub(super) struct Heading {
    /// The number of such rows, which may be 0.
    pub rows: usize,
    /// The columns, if the last of the rows names them.
    pub columns: Option<Columns>,
}

/// Which column holds which part of an edge, according to a header row.
pub(super) struct Columns {
    pub from: usize,
    pub to: usize,
    pub twist: Option<usize>,
    /// The number of columns, including those that are ignored.
    pub count: usize,
}

impl Heading {
    /// Finds the heading of `rows`, and adds a note to `builder` for each row that is skipped.
    pub fn find(rows: &[Row], builder: &mut GraphBuilder) -> Self {
        for (index, row) in rows.iter().enumerate().take(MAX_HEADING_ROWS) {
            if let Some(columns) = Columns::from_header(row)
                && can_be_heading(rows, index + 1)
            {
                note_skipped(&rows[..index], "a title", builder);
                return Self {
                    rows: index + 1,
                    columns: Some(columns),
                };
            }
        }
        let mut skipped = 0;
        if let Some(count) = words_above_numbers(rows) {
            skipped = count;
            note_skipped(&rows[..skipped], "a heading", builder);
        } else if starts_with_size(rows) {
            skipped = 1;
            note_skipped(&rows[..skipped], "the graph's size", builder);
        }
        Self {
            rows: skipped,
            columns: None,
        }
    }
}

impl Columns {
    /// The columns that `row` names, if it has known names for both ends of an edge.
    fn from_header(row: &Row) -> Option<Self> {
        let names: Vec<String> = row
            .fields
            .iter()
            .map(|name| name.to_lowercase().replace([' ', '_', '-'], ""))
            .collect();
        let column_named = |wanted: &str| names.iter().position(|name| name == wanted);
        let twist = names
            .iter()
            .position(|name| name.starts_with("twist") || TWIST_NAMES.contains(&name.as_str()));
        for [from_name, to_name] in END_NAMES {
            if let Some(from) = column_named(from_name)
                && let Some(to) = column_named(to_name)
            {
                return Some(Self {
                    from,
                    to,
                    twist,
                    count: names.len(),
                });
            }
        }
        None
    }
}

/// Whether the first `count` rows can be a heading. They cannot if any of them begins with a number
/// or with a vertex of the rows below, as `u v` does above `v w`.
fn can_be_heading(rows: &[Row], count: usize) -> bool {
    let (heading, below) = rows.split_at(count);
    let vertices_below = vertex_names(below);
    vertex_names(heading)
        .into_iter()
        .all(|name| !is_number(name) && !vertices_below.contains(name))
}

/// The number of rows of words at the top, if there are a few and all other rows are of numbers.
fn words_above_numbers(rows: &[Row]) -> Option<usize> {
    let count = rows.iter().position(Row::starts_with_two_numbers)?;
    let is_heading = (1..=MAX_HEADING_ROWS).contains(&count)
        && can_be_heading(rows, count)
        && rows[count..].iter().all(Row::starts_with_two_numbers);
    if is_heading { Some(count) } else { None }
}

/// Whether the first row is the number of vertices below it, perhaps with the number of edges.
fn starts_with_size(rows: &[Row]) -> bool {
    let Some((first, below)) = rows.split_first() else {
        return false;
    };
    let vertices = vertex_names(below).len();
    let edges = below.len();
    match first.unpadded_fields() {
        [stated_vertices] => *stated_vertices == vertices.to_string(),
        // With fewer edges than vertices, the row is more likely an edge that happens to match, as
        // it is in the path `3 2`, `2 1`, `1 0`.
        [stated_vertices, stated_edges] => {
            *stated_vertices == vertices.to_string()
                && *stated_edges == edges.to_string()
                && edges >= vertices
        }
        _ => false,
    }
}

/// The vertices that `rows` would name if they were edges: the first two fields of each.
fn vertex_names<'a>(rows: &'a [Row]) -> BTreeSet<&'a String> {
    rows.iter()
        .flat_map(|row| row.unpadded_fields().iter().take(2))
        .collect()
}

fn note_skipped(rows: &[Row], read_as: &str, builder: &mut GraphBuilder) {
    for row in rows {
        let text = quoted(row.text);
        builder.add_note(format!("line {} is read as {read_as}: {text}", row.line));
    }
}
