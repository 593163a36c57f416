//! Recognises the lines above the first edge of an edge list: a title, a header row that names the
//! columns, or a line with the size of the graph.
//!
//! Any two words can name an edge, so a line is skipped only when the rest of the list suggests
//! that it is not one. A skipped line gets a note unless it can only be a header row.

use super::builder::GraphBuilder;
use super::fields::{Row, is_number, plain_number};
use super::{MAX_HEADING_LINES, quoted};
use std::borrow::Cow;
use std::collections::BTreeSet;

/// What header rows call the two ends of an edge, in lower case and without spaces.
pub(super) const END_NAMES: [[&str; 2]; 16] = [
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

/// The rows at the top of an edge list that are not edges, in their order.
pub(super) struct Heading {
    /// The number of rows of words, which may be 0.
    pub title_rows: usize,
    /// The columns, if the next row names them.
    pub columns: Option<Columns>,
    /// Whether the next row gives the size of the graph instead.
    has_size: bool,
}

/// Which column holds which part of an edge, according to a header row.
pub(super) struct Columns {
    pub from: usize,
    pub to: usize,
    pub twist: Option<usize>,
    /// The name of each column, including those that are ignored.
    pub names: Vec<String>,
}

impl Heading {
    pub fn find(rows: &[Row]) -> Self {
        for index in 0..rows.len().min(MAX_HEADING_LINES) {
            if let Some(columns) = Columns::from_header(&rows[index], &rows[index + 1..])
                && can_be_heading(rows, index + 1)
            {
                return Self {
                    title_rows: index,
                    columns: Some(columns),
                    has_size: false,
                };
            }
        }
        let title_rows = words_above_numbers(rows).unwrap_or(0);
        let body = &rows[title_rows..];
        Self {
            title_rows,
            columns: None,
            // Below a title a size is less expected, so a row that makes sense as an edge is one.
            has_size: starts_with_size(body) && (title_rows == 0 || !joins_the_rest(body)),
        }
    }

    /// The number of rows above the first edge.
    pub fn rows(&self) -> usize {
        self.title_rows + usize::from(self.columns.is_some() || self.has_size)
    }

    /// Says what the heading of `rows` leaves unread.
    pub fn add_notes(&self, rows: &[Row], builder: &mut GraphBuilder) {
        let (title, rest) = rows.split_at(self.title_rows);
        let read_as = if self.columns.is_some() {
            "a title"
        } else {
            "a heading"
        };
        note_skipped(title, read_as, builder);
        if self.has_size {
            note_skipped(&rest[..1], "the graph's size", builder);
        }
        let Some(columns) = &self.columns else {
            return;
        };
        if columns.resemble_vertices_of(&rest[1..]) {
            note_skipped(&rest[..1], "the names of the columns", builder);
        }
        let ignored: Vec<String> = columns.ignored_names().map(quoted).collect();
        if !ignored.is_empty() {
            builder.add_note(format!("these columns are ignored: {}", ignored.join(", ")));
        }
    }
}

impl Columns {
    /// The columns that `header` names, if it has known names for both ends of an edge.
    fn from_header(header: &Row, below: &[Row]) -> Option<Self> {
        let mut names: Vec<String> = header.fields.iter().map(|name| name.to_string()).collect();
        if leaves_room_for_index(header, below) {
            names.insert(0, String::new());
        }
        let simplified: Vec<String> = names
            .iter()
            .map(|name| name.to_lowercase().replace([' ', '_', '-'], ""))
            .collect();
        let column_named = |wanted: &str| simplified.iter().position(|name| name == wanted);
        let twist = simplified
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
                    names,
                });
            }
        }
        None
    }

    /// The names of the columns that hold neither an end nor the twist.
    fn ignored_names(&self) -> impl Iterator<Item = &str> {
        let read = [Some(self.from), Some(self.to), self.twist];
        (0..self.names.len())
            .filter(move |&column| !read.contains(&Some(column)))
            .map(|column| self.names[column].as_str())
            .filter(|name| !name.is_empty())
    }

    /// Whether the header row could be an edge, as `u v` could above `x y`, or `v1 v2` above
    /// `v3 v4`.
    fn resemble_vertices_of(&self, rows: &[Row]) -> bool {
        let name = &self.names[self.from];
        let is_letter = |name: &str| name.len() == 1 && !is_number(name);
        vertex_names(rows).iter().any(|vertex| {
            let same_stem = vertex.trim_end_matches(char::is_numeric)
                == name.trim_end_matches(char::is_numeric);
            same_stem || (is_letter(vertex) && is_letter(name))
        })
    }
}

/// Whether `header` begins with a gap above a column that numbers the rows, as pandas prints it.
fn leaves_room_for_index(header: &Row, below: &[Row]) -> bool {
    let indent = |row: &Row| row.untrimmed.len() - row.untrimmed.trim_start().len();
    below.iter().enumerate().all(|(index, row)| {
        indent(row) < indent(header)
            && row.fields.len() == header.fields.len() + 1
            && row.fields[0] == index.to_string()
    }) && !below.is_empty()
}

/// Whether the first `count` rows can be a heading. They cannot if any of them begins with a number
/// or with a vertex of the rows below, as `u v` does above `v w`.
fn can_be_heading(rows: &[Row], count: usize) -> bool {
    let (heading, below) = rows.split_at(count);
    let header = &heading[count - 1];
    if heading[..count - 1]
        .iter()
        .any(|row| row.fields == header.fields)
    {
        return false;
    }
    // A header row comes again where two files were joined.
    let mut vertices_below = vertex_names(below.iter().filter(|row| row.fields != header.fields));
    if vertices_below.is_empty() {
        vertices_below = vertex_names(below);
    }
    heading.iter().all(|row| {
        // In a sentence such as `Graph 7 of the census`, only the first word could be a vertex.
        let names = if row.unpadded_fields().len() > 3 {
            1
        } else {
            2
        };
        row.ends()
            .take(names)
            .all(|name| !is_number(&name) && !vertices_below.contains(&name))
    })
}

/// The number of rows of words at the top, if there are a few and the other rows are of numbers.
fn words_above_numbers(rows: &[Row]) -> Option<usize> {
    let starts_with_number = |row: &Row| row.ends().next().is_some_and(|name| is_number(&name));
    let count = rows.iter().position(starts_with_number)?;
    if !(1..=MAX_HEADING_LINES).contains(&count) || !can_be_heading(rows, count) {
        return None;
    }
    // A row that is no edge does not count against the title, so that the error is blamed on it.
    let (title, below) = rows.split_at(count);
    let is_numeric = |row: &Row| row.starts_with_two_numbers() || !row.has_form_of_edge();
    let is_heading = below.iter().any(Row::starts_with_two_numbers)
        && (below.iter().all(is_numeric) || !title.iter().any(Row::has_form_of_edge));
    is_heading.then_some(count)
}

/// Whether the first row is the number of vertices below it, perhaps with the number of edges.
fn starts_with_size(rows: &[Row]) -> bool {
    let Some((first, below)) = rows.split_first() else {
        return false;
    };
    let vertices = vertex_names(below).len();
    let edges = below.len();
    let states = |field: &str, count: usize| plain_number(field) == count.to_string();
    match first.unpadded_fields() {
        [stated_vertices] => states(stated_vertices, vertices),
        // With fewer edges than vertices, the row is more likely an edge that happens to match, as
        // it is in the path `3 2`, `2 1`, `1 0`.
        [stated_vertices, stated_edges] => {
            states(stated_vertices, vertices) && states(stated_edges, edges) && edges >= vertices
        }
        _ => false,
    }
}

/// Whether the first row is an edge that touches one of the others.
fn joins_the_rest(rows: &[Row]) -> bool {
    let ends = vertex_names(&rows[..1]);
    ends.len() == 2 && !ends.is_disjoint(&vertex_names(&rows[1..]))
}

/// The vertices that `rows` would name if they were edges.
pub(super) fn vertex_names<'a, 'b: 'a>(
    rows: impl IntoIterator<Item = &'a Row<'b>>,
) -> BTreeSet<Cow<'b, str>> {
    let mut names = BTreeSet::new();
    for row in rows {
        names.extend(row.ends());
    }
    names
}

pub(super) fn note_skipped(rows: &[Row], read_as: &str, builder: &mut GraphBuilder) {
    for row in rows {
        builder.note_skipped_line(row.line, row.text, read_as);
    }
}
