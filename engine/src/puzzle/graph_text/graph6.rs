//! Reads graph6, the format of nauty, which writes a whole graph as one word.
//!
//! Each character, from `?` to `~`, stands for a *sextet* of six bits. The word begins with the
//! number of vertices. The upper triangle of the adjacency matrix follows, column by column. For
//! example, in `Cx` the `C` is 4 and the `x` is 111001:
//!
//! ```text
//! pair    0-1  0-2  1-2  0-3  1-3  2-3
//! edge     1    1    1    0    0    1
//! ```

use super::builder::GraphBuilder;
use super::{DIRECTED, GraphTextError, Line, Result, content_lines, line_error, quoted};
use crate::puzzle::{Graph, PuzzleError};

/// What a file may begin with to name its format.
const HEADERS: [&str; 3] = [">>graph6<<", ">>sparse6<<", ">>digraph6<<"];

/// The first character of a graph in sparse6. That format is recognised only to be refused.
const SPARSE6_MARK: char = ':';
/// The first character of a graph in digraph6, which is refused too.
const DIGRAPH6_MARK: char = '&';

const SEXTET_BITS: usize = 6;
/// A first sextet with this value says that the number of vertices is in the next three.
const LONG_COUNT: usize = 63;

/// Whether every line could be a graph in graph6 or a related format.
pub(super) fn recognises(text: &str) -> bool {
    encoded_graphs(text).all(|line| {
        let unmarked = line.text.trim_start_matches([SPARSE6_MARK, DIGRAPH6_MARK]);
        sextets(unmarked).is_some()
    })
}

pub(super) fn read(text: &str, builder: &mut GraphBuilder) -> Result<()> {
    let mut graphs = encoded_graphs(text);
    let Some(line) = graphs.next() else {
        return Ok(());
    };
    let matrix = Matrix::decode(line)?;
    if let Some(second) = graphs.next() {
        let problem = "a second graph begins here; give one graph a file";
        return Err(line_error(second.number, problem));
    }

    // The vertices are added in order, so the builder gives each its own number.
    for vertex in 0..matrix.vertices {
        builder.vertex(line.number, &vertex.to_string())?;
    }
    for to in 0..matrix.vertices {
        for from in 0..to {
            if matrix.has_edge(from, to) {
                builder.add_edge(line.number, from, to, None)?;
            }
        }
    }
    Ok(())
}

/// The upper triangle of an adjacency matrix.
struct Matrix {
    vertices: usize,
    sextets: Vec<usize>,
}

impl Matrix {
    fn decode(line: Line) -> Result<Self> {
        if line.text.starts_with(DIGRAPH6_MARK) {
            let problem = format!("{DIRECTED}; give graph6 in place of digraph6");
            return Err(line_error(line.number, problem));
        }
        if line.text.starts_with(SPARSE6_MARK) {
            let problem = "this is sparse6; convert it to graph6, as `copyg -g` does";
            return Err(line_error(line.number, problem));
        }
        let Some(mut sextets) = sextets(line.text) else {
            return Err(not_graph6(line, "whose characters run from `?` to `~`"));
        };
        let (vertices, count_length) = match sextets[..] {
            [LONG_COUNT, high, middle, low, ..] => (
                (high << (2 * SEXTET_BITS)) | (middle << SEXTET_BITS) | low,
                4,
            ),
            [vertices, ..] if vertices < LONG_COUNT => (vertices, 1),
            _ => return Err(not_graph6(line, "which begins with the number of vertices")),
        };
        if !(1..=Graph::MAX_VERTICES).contains(&vertices) {
            let problem = PuzzleError::VertexCount { found: vertices };
            return Err(line_error(line.number, problem));
        }
        let length = count_length + pairs_among(vertices).div_ceil(SEXTET_BITS);
        if sextets.len() != length {
            let rule = format!("which takes {length} characters for {vertices} vertices");
            return Err(not_graph6(line, &rule));
        }
        sextets.drain(..count_length);
        Ok(Self { vertices, sextets })
    }

    /// Whether there is an edge between `from` and `to`, which must be the greater.
    fn has_edge(&self, from: usize, to: usize) -> bool {
        let index = pairs_among(to) + from;
        // The highest bit of a sextet comes first.
        let shift = SEXTET_BITS - 1 - index % SEXTET_BITS;
        (self.sextets[index / SEXTET_BITS] >> shift) & 1 == 1
    }
}

/// The number of pairs that can be chosen from `vertices` vertices, which must be at least one.
fn pairs_among(vertices: usize) -> usize {
    vertices * (vertices - 1) / 2
}

/// The lines that hold a graph, without any header.
fn encoded_graphs(text: &str) -> impl Iterator<Item = Line<'_>> {
    content_lines(text)
        .map(strip_header)
        .filter(|line| !line.text.is_empty())
}

fn strip_header(line: Line<'_>) -> Line<'_> {
    for header in HEADERS {
        if let Some(text) = line.text.strip_prefix(header) {
            return Line { text, ..line };
        }
    }
    line
}

/// The value of each character, or `None` if any is out of range.
fn sextets(text: &str) -> Option<Vec<usize>> {
    let mut sextets = Vec::new();
    for byte in text.bytes() {
        if !(b'?'..=b'~').contains(&byte) {
            return None;
        }
        sextets.push(usize::from(byte - b'?'));
    }
    Some(sextets)
}

/// The error for a line that breaks `rule`, which is a clause about graph6.
fn not_graph6(line: Line, rule: &str) -> GraphTextError {
    let found = quoted(line.text);
    let problem = format!("{found} is not graph6, {rule}; check that it is whole");
    line_error(line.number, problem)
}
