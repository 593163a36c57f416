//! Reads the DIMACS format, in which vertices are numbered from 1:
//!
//! ```text
//! c This comment is followed by the numbers of vertices and edges.
//! p edge 3 2
//! e 1 2
//! e 2 3
//! ```
//!
//! A third number after an edge is read as its twist or weight, as in an edge list.

use super::builder::{GraphBuilder, Vertex, check_vertex_count};
use super::fields::is_weight;
use super::{DIRECTED, Line, Result, content_lines, line_error, quoted};
use std::collections::BTreeSet;

/// The `p` line, which declares the size of the graph.
struct Header {
    line: usize,
    vertices: usize,
    edges: usize,
}

pub(super) fn recognises(text: &str) -> bool {
    header(text).is_some()
}

pub(super) fn read(text: &str, builder: &mut GraphBuilder) -> Result<()> {
    let Some(header) = header(text) else {
        return Ok(());
    };
    check_vertex_count(header.line, header.vertices)?;
    let third_numbers = records(text).skip(1).filter_map(|line| {
        let third = line.text.strip_prefix('e')?.split_whitespace().nth(2)?;
        Some((line.number, third))
    });
    let has_weights = builder.takes_for_weights(third_numbers);

    let mut listed = 0;
    let mut distinct = BTreeSet::new();
    for line in records(text).skip(1) {
        let words: Vec<&str> = line.text.split_whitespace().collect();
        let (from, to, twist) = match words[..] {
            ["e", from, to, weight] if has_weights && is_weight(weight) => (from, to, None),
            ["e", from, to, twist] => (from, to, Some(twist)),
            ["e", from, to] => (from, to, None),
            ["n", ..] => {
                builder.add_note("the `n` lines give weights to vertices, and are ignored");
                continue;
            }
            ["a", ..] => {
                let problem = format!("{DIRECTED}; write edges (`e`) in place of arcs (`a`)");
                return Err(line_error(line.number, problem));
            }
            [from, to] if from != "e" => (from, to, None),
            _ => {
                let found = quoted(&words.join(" "));
                let problem = format!("{found} is not an edge; write `e U V`");
                return Err(line_error(line.number, problem));
            }
        };
        let from = vertex(builder, &header, line.number, from)?;
        let to = vertex(builder, &header, line.number, to)?;
        builder.add_edge(line.number, from, to, twist)?;
        listed += 1;
        distinct.insert((from.min(to), from.max(to)));
    }

    // Some files list each edge in both directions. They differ on whether it counts once or twice.
    let declared = header.edges;
    if declared != listed && declared != distinct.len() {
        let problem = format!(
            "{declared} edges are declared but {listed} follow; mend the number or the list"
        );
        return Err(line_error(header.line, problem));
    }
    // A declared vertex belongs to the graph even if it has no edge.
    builder.add_numbered_vertices(header.line, 1, header.vertices)
}

/// The lines that are not comments.
fn records(text: &str) -> impl Iterator<Item = Line<'_>> {
    content_lines(text).filter(|line| !line.text.starts_with('c'))
}

/// The header, if the first record is one.
fn header(text: &str) -> Option<Header> {
    let line = records(text).next()?;
    let words: Vec<&str> = line.text.split_whitespace().collect();
    let ["p", _format, vertices, edges] = words[..] else {
        return None;
    };
    Some(Header {
        line: line.number,
        vertices: vertices.parse().ok()?,
        edges: edges.parse().ok()?,
    })
}

/// The vertex whose number is `word`, which must be one of those that the header declares.
fn vertex(builder: &mut GraphBuilder, header: &Header, line: usize, word: &str) -> Result<Vertex> {
    if let Ok(number) = word.parse::<usize>()
        && (1..=header.vertices).contains(&number)
    {
        return builder.vertex(line, &number.to_string());
    }
    let problem = format!(
        "there is no vertex {}; number them from 1 to {}",
        quoted(word),
        header.vertices
    );
    Err(line_error(line, problem))
}
