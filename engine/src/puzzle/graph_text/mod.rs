//! Reads graphs from text.
//!
//! The notation is recognised first, and the text is then read strictly in that notation alone.
//! Whatever is skipped and could be data gets a note, and so does a choice between two readings.
//! Every reader passes vertices and edges to a `GraphBuilder`.
//!
//! | Notations | Modules |
//! |---|---|
//! | Those that are refused by name | `refused` |
//! | DOT | `dot`, `dot_tokens`, `dot_edges` |
//! | DIMACS, GraphML | `dimacs`, `graphml` |
//! | graph6 and sparse6 | `graph6` |
//! | What Python, Sage and Mathematica print, and JSON | `printed`, `node_link`, `literal` |
//! | Lines such as `a: b c` | `colon_list` |
//! | Plain rows of fields, which is any other text | `rows`, which lists its own modules |

mod adjacency;
mod builder;
mod colon_list;
mod dimacs;
mod dot;
mod dot_edges;
mod dot_tokens;
mod doubts;
mod edge_list;
mod fields;
mod graph6;
mod graphml;
mod heading;
mod literal;
mod matrix;
mod nauty;
mod node_link;
mod printed;
mod refused;
mod rows;

use super::{Puzzle, PuzzleError};
use builder::GraphBuilder;
use std::borrow::Cow;

/// The puzzle on a graph that was given as text.
///
/// If every vertex is named by a number, the cells follow the order of the numbers. Otherwise they
/// follow the order in which the text names the vertices. The blank's home is the vertex that is
/// named first.
///
/// ```
/// use puzgraph_engine::puzzle::GraphText;
///
/// let puzzle = GraphText::parse("a b\nb c\nc a 1\n", Some(4))?.puzzle;
/// assert_eq!((puzzle.cells(), puzzle.sides()), (3, 4));
/// # Ok::<(), puzgraph_engine::puzzle::GraphTextError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GraphText {
    /// The puzzle, in the single-tile metric.
    pub puzzle: Puzzle,
    /// Remarks to show to the user. Each says how something with two possible readings was read.
    pub notes: Vec<String>,
}

impl GraphText {
    /// Reads a graph, and tells its notation by the content: an edge list, an adjacency list or
    /// matrix, any of those as Python, Sage, Mathematica or nauty prints it, node-link JSON,
    /// GraphML, DOT, DIMACS, graph6 or sparse6. `sides` is the number of sides of a tile, and is
    /// needed if any edge has a twist.
    ///
    /// [`text::decode`](crate::text::decode) makes such text from a file's bytes.
    pub fn parse(text: &str, sides: Option<u32>) -> Result<Self, GraphTextError> {
        let mut builder = GraphBuilder::new(sides)?;
        read_any_notation(&without_fence(text), &mut builder)?;
        builder.finish()
    }

    /// Reads graph6 or sparse6, and nothing else. The vertices are numbered from 0.
    pub fn parse_graph6(text: &str, sides: Option<u32>) -> Result<Self, GraphTextError> {
        let mut builder = GraphBuilder::new(sides)?;
        graph6::read(text, &mut builder)?;
        builder.finish()
    }

    /// Whether a list of edges with twists could also be an adjacency list, in which `0 1 5` joins
    /// 0 to 1 and to 5. After [`GraphTextError::SidesNeeded`], this tells whether the number of
    /// sides is the only thing to ask for.
    pub fn could_be_adjacency_list(text: &str) -> bool {
        rows::could_be_adjacency_list(&without_fence(text))
    }
}

/// Removes a Markdown code fence that encloses the whole text. The lines keep their numbers.
fn without_fence(text: &str) -> Cow<'_, str> {
    const FENCE: &str = "```";
    let fenced = text.trim_start();
    if let Some(opened) = fenced.strip_prefix(FENCE)
        && let Some((language, rest)) = opened.split_once('\n')
        && language.trim().chars().all(char::is_alphanumeric)
        && let Some(inside) = rest.trim_end().strip_suffix(FENCE)
        && inside.trim_end_matches(' ').ends_with('\n')
    {
        let above = &text[..text.len() - fenced.len()];
        return Cow::Owned(format!("{above}\n{inside}"));
    }
    Cow::Borrowed(text)
}

/// Tries the notations with the clearest signs first. The refusals come after DOT and DIMACS, in
/// which a line may look like the start of something else.
fn read_any_notation(text: &str, builder: &mut GraphBuilder) -> Result<()> {
    if dot::recognises(text) {
        return dot::read(text, builder);
    }
    if dimacs::recognises(text) {
        return dimacs::read(text, builder);
    }
    refused::check(text)?;
    if graphml::recognises(text) {
        graphml::read(text, builder)
    } else if graph6::recognises(text) {
        graph6::read(text, builder)
    } else if let Some(printed) = printed::recognise(text) {
        printed.read(builder)
    } else {
        rows::read(text, builder)
    }
}

/// Why a text could not be read as a graph.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GraphTextError {
    /// One line is at fault.
    #[error("line {line}: {problem}")]
    Line {
        /// The line, from 1.
        line: usize,
        /// The cause and the remedy.
        problem: String,
    },
    /// The text twists its tiles, but their number of sides was not given.
    #[error("line {line}: the edge has a twist of {twist}, which needs the tiles' number of sides")]
    SidesNeeded {
        /// The first line with a twist, from 1.
        line: usize,
        /// That twist.
        twist: i64,
    },
    /// The text names no vertex.
    #[error("there is no graph in it; give one edge a line, as in `0 1`, or DOT, DIMACS or graph6")]
    Empty,
    /// The graph or the number of sides is not valid for a puzzle.
    #[error(transparent)]
    Puzzle(#[from] PuzzleError),
}

type Result<T, E = GraphTextError> = std::result::Result<T, E>;

/// How the message begins when any format describes a directed graph.
const DIRECTED: &str = "the graph is directed, but tiles slide both ways";

/// The problem with a text that goes on to another graph.
const SECOND_GRAPH: &str = "a second graph begins here; give one graph a file";

/// The deepest that subgraphs, brackets or XML elements may nest. The limit keeps the recursive
/// parsers from overflowing the stack.
const MAX_NESTING: usize = 32;

/// The most lines that a title and a header row are expected to take.
const MAX_HEADING_LINES: usize = 5;

/// The error for a problem on one line, counted from 1.
fn line_error(line: usize, problem: impl ToString) -> GraphTextError {
    GraphTextError::Line {
        line,
        problem: problem.to_string(),
    }
}

/// One line of the text, without the white space at its ends.
#[derive(Clone, Copy)]
struct Line<'a> {
    /// The number of the line, from 1.
    number: usize,
    text: &'a str,
    /// The line with that white space, which may stand for empty columns.
    untrimmed: &'a str,
}

impl Line<'_> {
    fn is_comment(&self) -> bool {
        // The second is a comment that a spreadsheet has put in quotation marks.
        const COMMENT_STARTS: [&str; 4] = ["#", "\"#", "%", "//"];
        COMMENT_STARTS
            .iter()
            .any(|start| self.text.starts_with(start))
    }
}

fn all_lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    text.lines().enumerate().map(|(index, untrimmed)| Line {
        number: index + 1,
        text: untrimmed.trim(),
        untrimmed,
    })
}

/// The lines that are neither empty nor comments.
fn content_lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    all_lines(text).filter(|line| !line.text.is_empty() && !line.is_comment())
}

/// An excerpt of the input, between backticks.
fn quoted(text: &str) -> String {
    format!("`{}`", crate::text::excerpt(text))
}
