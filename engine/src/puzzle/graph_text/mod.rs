//! Reads graphs from text: edge lists, DOT, DIMACS and graph6.
//!
//! Each format has a module whose `read` function passes vertices and edges to a `GraphBuilder`.
//! All but the edge list also have a `recognises` function. Text that none of them recognises is
//! read as an edge list.

mod builder;
mod dimacs;
mod dot;
mod dot_tokens;
mod edge_list;
mod fields;
mod graph6;
mod heading;

use super::{Puzzle, PuzzleError};
use builder::GraphBuilder;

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
    /// Reads a graph in any of the formats, which it tells apart by their content. `sides` is the
    /// number of sides of a tile, and is needed if any edge has a twist.
    ///
    /// [`text::decode`](crate::text::decode) makes such text from a file's bytes.
    pub fn parse(text: &str, sides: Option<u32>) -> Result<Self, GraphTextError> {
        let mut builder = GraphBuilder::new(sides)?;
        if dot::recognises(text) {
            dot::read(text, &mut builder)?;
        } else if dimacs::recognises(text) {
            dimacs::read(text, &mut builder)?;
        } else if graph6::recognises(text) {
            graph6::read(text, &mut builder)?;
        } else {
            edge_list::read(text, &mut builder)?;
        }
        builder.finish()
    }

    /// Reads graph6 and nothing else. Its vertices are numbered from 0.
    pub fn parse_graph6(text: &str, sides: Option<u32>) -> Result<Self, GraphTextError> {
        let mut builder = GraphBuilder::new(sides)?;
        graph6::read(text, &mut builder)?;
        builder.finish()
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

/// The lines that are neither empty nor comments.
fn content_lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    text.lines()
        .enumerate()
        .map(|(index, text)| Line {
            number: index + 1,
            text: text.trim(),
        })
        .filter(|line| !line.text.is_empty() && !line.is_comment())
}

/// An excerpt of the input, between backticks.
fn quoted(text: &str) -> String {
    format!("`{}`", crate::text::excerpt(text))
}
