//! Reads what nauty's `listg` and `showg` print. With `-e` that is:
//!
//! ```text
//! Graph 1, order 4.
//! 4 3
//! 0 1  1 2  2 3
//! ```
//!
//! The second line has the numbers of vertices and edges. With other options, an adjacency list or
//! matrix follows the title instead. `-q` leaves the title out.

use super::builder::{GraphBuilder, check_vertex_count};
use super::fields::Row;
use super::matrix::Matrix;
use super::rows::cut_into_rows;
use super::{Line, Result, SECOND_GRAPH, colon_list, line_error, quoted};

/// A line such as `Graph 1, order 4.`
pub(super) struct Title {
    line: usize,
    vertices: usize,
}

impl Title {
    pub fn of(line: &Line) -> Option<Self> {
        let (_, order) = line.text.strip_prefix("Graph ")?.split_once(", order ")?;
        Some(Self {
            line: line.number,
            vertices: order.strip_suffix('.')?.parse().ok()?,
        })
    }

    /// Whether the lines below the title have one edge each, and no size. nauty does not print
    /// that, so it is an ordinary edge list with a title.
    pub fn is_above_plain_edges(&self, lines: &[Line]) -> bool {
        let rows: Vec<Row> = lines.iter().copied().map(Row::new).collect();
        rows.iter().all(|row| {
            row.whole_numbers()
                .is_some_and(|numbers| numbers.len() == 2)
        }) && stated_size(&rows).is_some_and(|(first, _)| first != self.vertices)
    }

    /// Reads the graph in the lines below the title.
    pub fn read_graph(&self, lines: &[Line], builder: &mut GraphBuilder) -> Result<()> {
        check_vertex_count(self.line, self.vertices)?;
        if let Some(second) = lines.iter().find_map(Self::of) {
            return Err(line_error(second.line, SECOND_GRAPH));
        }
        if colon_list::recognises(lines) {
            colon_list::read(lines, builder)?;
        } else {
            let rows = cut_into_rows(lines.to_vec())?;
            if stated_size(&rows).is_some_and(|(vertices, _)| vertices == self.vertices) {
                read_edges(&rows, builder)?;
            } else if !rows.is_empty() {
                Matrix::of(&rows).read(builder)?;
            }
        }
        if builder.vertex_count() != self.vertices {
            let problem = format!(
                "{} vertices are declared but {} follow; check that the file is whole",
                self.vertices,
                builder.vertex_count()
            );
            return Err(line_error(self.line, problem));
        }
        Ok(())
    }
}

/// The numbers of vertices and edges, if the first row has just two numbers.
fn stated_size(rows: &[Row]) -> Option<(usize, usize)> {
    match rows.first()?.whole_numbers()?[..] {
        [vertices, edges] => Some((vertices, edges)),
        _ => None,
    }
}

/// Whether `rows` are a size and then edges, with several on some line.
pub(super) fn has_several_edges_a_line(rows: &[Row]) -> bool {
    let Some((_, edges)) = stated_size(rows) else {
        return false;
    };
    let below = &rows[1..];
    let numbers: usize = below.iter().map(|row| row.fields.len()).sum();
    let has_even_rows = below
        .iter()
        .all(|row| row.fields.len().is_multiple_of(2) && row.whole_numbers().is_some());
    // Two spaces between the pairs show the notation even if the count is wrong.
    let is_spaced_in_pairs = |row: &Row| {
        row.text
            .split("  ")
            .all(|pair| pair.split(' ').count() == 2)
    };
    let is_wide = |row: &Row| row.fields.len() >= 4;
    below
        .iter()
        .any(|row| is_wide(row) && is_spaced_in_pairs(row))
        || (has_even_rows && numbers / 2 == edges && below.iter().any(is_wide))
}

/// Reads a row with the size of the graph, and then rows of pairs.
pub(super) fn read_edges(rows: &[Row], builder: &mut GraphBuilder) -> Result<()> {
    let Some((vertices, declared_edges)) = stated_size(rows) else {
        return Ok(());
    };
    let size_line = rows[0].line;
    check_vertex_count(size_line, vertices)?;
    let mut edges = Vec::new();
    for row in &rows[1..] {
        let numbers = row.whole_numbers().unwrap_or_default();
        if numbers.is_empty() || !numbers.len().is_multiple_of(2) || row.attributes.is_some() {
            let problem = format!(
                "{} is not a row of edges; give two numbers for each",
                quoted(row.text)
            );
            return Err(line_error(row.line, problem));
        }
        for pair in numbers.chunks(2) {
            edges.push((row.line, pair[0], pair[1]));
        }
    }
    if edges.len() != declared_edges {
        let problem = format!(
            "{declared_edges} edges are declared but {} follow; give one whole graph",
            edges.len()
        );
        return Err(line_error(size_line, problem));
    }

    // nauty counts from 0 unless it is asked to count from 1.
    let is_named = |vertex| {
        edges
            .iter()
            .any(|&(_, from, to)| from == vertex || to == vertex)
    };
    let first = usize::from(!is_named(0) && is_named(vertices));
    if !is_named(0) && !is_named(vertices) {
        builder.add_note("the vertices are read as numbered from 0, so vertex 0 has no edge");
    }
    builder.add_numbered_vertices(size_line, first, vertices)?;
    for (line, from, to) in edges {
        let from = builder.declared_vertex(line, &from.to_string())?;
        let to = builder.declared_vertex(line, &to.to_string())?;
        builder.add_edge(line, from, to, None)?;
    }
    Ok(())
}
