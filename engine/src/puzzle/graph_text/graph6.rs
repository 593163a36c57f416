//! Reads graph6 and sparse6, the formats of nauty, which write a whole graph as one word.
//!
//! Each character, from `?` to `~`, stands for a *sextet* of six bits. The word begins with the
//! number of vertices. In graph6 the upper triangle of the adjacency matrix follows, column by
//! column. For example, in `Cx` the `C` is 4 and the `x` is 111001:
//!
//! ```text
//! pair    0-1  0-2  1-2  0-3  1-3  2-3
//! edge     1    1    1    0    0    1
//! ```
//!
//! A word of sparse6 has a colon in front, and lists the edges instead.

use super::builder::{GraphBuilder, check_vertex_count};
use super::{
    DIRECTED, GraphTextError, Line, Result, SECOND_GRAPH, content_lines, line_error, quoted,
};

/// What a file may begin with to name its format.
const HEADERS: [&str; 3] = [">>graph6<<", ">>sparse6<<", ">>digraph6<<"];

/// The first character of a graph in sparse6.
const SPARSE6_MARK: char = ':';
/// The first character of a graph that is given by its difference from the graph before it.
const INCREMENTAL_MARK: char = ';';
/// The first character of a graph in digraph6, which is recognised only to be refused.
const DIGRAPH6_MARK: char = '&';

const SEXTET_BITS: usize = 6;
/// A first sextet with this value says that the number of vertices is in the next three.
const LONG_COUNT: u8 = 63;

/// Whether every line could be a graph in graph6 or a related format.
pub(super) fn recognises(text: &str) -> bool {
    // An edge list such as `a|b` has only such characters too.
    if encoded_graphs(text).all(|line| is_edge_with_bar(line.text))
        && let Some(first) = encoded_graphs(text).next()
        && !Word::decode(first).is_ok_and(|word| word.has_length_of_graph6())
    {
        return false;
    }
    encoded_graphs(text).all(|line| {
        let marks = [SPARSE6_MARK, INCREMENTAL_MARK, DIGRAPH6_MARK];
        sextets(line.text.trim_start_matches(marks)).is_some()
    })
}

fn is_edge_with_bar(text: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    text.split_once('|')
        .is_some_and(|(from, to)| is_name(from) && is_name(to))
}

pub(super) fn read(text: &str, builder: &mut GraphBuilder) -> Result<()> {
    let mut graphs = encoded_graphs(text);
    let Some(line) = graphs.next() else {
        return Ok(());
    };
    let word = Word::decode(line)?;
    builder.add_numbered_vertices(line.number, 0, word.vertices)?;
    if line.text.starts_with(SPARSE6_MARK) {
        word.read_sparse6(builder)?;
    } else {
        word.read_graph6(builder)?;
    }
    match graphs.next() {
        Some(second) => Err(line_error(second.number, SECOND_GRAPH)),
        None => Ok(()),
    }
}

/// One graph in either format.
struct Word<'a> {
    line: Line<'a>,
    vertices: usize,
    /// The sextets after the number of vertices.
    sextets: Vec<u8>,
}

impl<'a> Word<'a> {
    fn decode(line: Line<'a>) -> Result<Self> {
        if line.text.starts_with(DIGRAPH6_MARK) {
            let problem = format!(
                "{DIRECTED}; give graph6 in place of digraph6, as nauty's `underlyingg` writes it"
            );
            return Err(line_error(line.number, problem));
        }
        if line.text.starts_with(INCREMENTAL_MARK) {
            let problem = "this is incremental sparse6, which is not read; convert its whole file \
                           with nauty's `copyg -g`";
            return Err(line_error(line.number, problem));
        }
        let unmarked = line.text.strip_prefix(SPARSE6_MARK).unwrap_or(line.text);
        let Some(mut sextets) = sextets(unmarked) else {
            return Err(malformed(line, "whose characters run from `?` to `~`"));
        };
        let count_places = match sextets[..] {
            [LONG_COUNT, _, _, _, ..] => 1..4,
            [vertices, ..] if vertices < LONG_COUNT => 0..1,
            _ => return Err(malformed(line, "which begins with the number of vertices")),
        };
        let mut vertices = 0;
        for &sextet in &sextets[count_places.clone()] {
            vertices = (vertices << SEXTET_BITS) | usize::from(sextet);
        }
        check_vertex_count(line.number, vertices)?;
        sextets.drain(..count_places.end);
        Ok(Self {
            line,
            vertices,
            sextets,
        })
    }

    /// The number that `count` bits make, from bit `start`. A sextet's highest bit comes first.
    fn bits(&self, start: usize, count: usize) -> usize {
        let mut number = 0;
        for index in start..start + count {
            let shift = SEXTET_BITS - 1 - index % SEXTET_BITS;
            number = (number << 1) | usize::from((self.sextets[index / SEXTET_BITS] >> shift) & 1);
        }
        number
    }

    fn sextets_of_graph6(&self) -> usize {
        pairs_among(self.vertices).div_ceil(SEXTET_BITS)
    }

    fn has_length_of_graph6(&self) -> bool {
        self.sextets.len() == self.sextets_of_graph6()
    }

    fn read_graph6(&self, builder: &mut GraphBuilder) -> Result<()> {
        let vertices = self.vertices;
        if !self.has_length_of_graph6() {
            let length = self.line.text.len() - self.sextets.len() + self.sextets_of_graph6();
            let rule = format!("which takes {length} characters for {vertices} vertices");
            return Err(malformed(self.line, &rule));
        }
        for to in 1..vertices {
            for from in 0..to {
                if self.bits(pairs_among(to) + from, 1) == 1 {
                    builder.add_edge(self.line.number, from, to, None)?;
                }
            }
        }
        Ok(())
    }

    /// Reads steps of one bit and one vertex each. The bit is added to the current vertex, which
    /// starts at 0. The step's vertex then becomes the current one if it is higher, and is joined
    /// to the current one if not. Fewer than six bits of padding end the word.
    fn read_sparse6(&self, builder: &mut GraphBuilder) -> Result<()> {
        let vertex_bits = self.vertices.next_power_of_two().ilog2() as usize;
        let total_bits = self.sextets.len() * SEXTET_BITS;
        let mut current = 0;
        let mut start = 0;
        while start + 1 + vertex_bits <= total_bits {
            current += self.bits(start, 1);
            let other = self.bits(start + 1, vertex_bits);
            if current.max(other) >= self.vertices {
                break;
            }
            if other > current {
                current = other;
            } else {
                builder.add_edge(self.line.number, other, current, None)?;
            }
            start += 1 + vertex_bits;
        }
        if total_bits - start >= SEXTET_BITS {
            return Err(malformed(self.line, "which ends with its last edge"));
        }
        Ok(())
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
fn sextets(text: &str) -> Option<Vec<u8>> {
    let mut sextets = Vec::new();
    for byte in text.bytes() {
        if !(b'?'..=b'~').contains(&byte) {
            return None;
        }
        sextets.push(byte - b'?');
    }
    Some(sextets)
}

/// The error for a line that breaks `rule`, which is a clause about its format.
fn malformed(line: Line, rule: &str) -> GraphTextError {
    let found = quoted(line.text);
    let format = if line.text.starts_with(SPARSE6_MARK) {
        "sparse6"
    } else {
        "graph6"
    };
    let problem = format!("{found} is not {format}, {rule}; check that it is whole");
    line_error(line.number, problem)
}
