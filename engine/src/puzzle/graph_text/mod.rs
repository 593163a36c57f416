//! Graphs written as text: edge lists, DOT, DIMACS and graph6.

mod dimacs;
mod dot;
mod draft;
mod edge_list;
mod fields;
mod graph6;

use super::{Puzzle, PuzzleError};
use draft::Draft;

/// The puzzle on a graph that was given as text.
///
/// Vertices that are all numbers take cells in numeric order, and others in the order in which they are named.
/// The blank's home is the first vertex named.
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
    /// How anything open to two readings was read, for the user's eyes.
    pub notes: Vec<String>,
}

impl GraphText {
    /// Reads any of the notations, telling them apart by content. Twists need the tiles' number of `sides`.
    ///
    /// [`text::decode`](crate::text::decode) makes the text of a file's bytes.
    pub fn parse(text: &str, sides: Option<u32>) -> Result<Self, GraphTextError> {
        let read = match text {
            _ if dot::recognises(text) => dot::read,
            _ if dimacs::recognises(text) => dimacs::read,
            _ if graph6::recognises(text) => graph6::read,
            _ => edge_list::read,
        };
        Draft::fill(text, sides, read)
    }

    /// Reads graph6 and nothing else. Its vertices are numbered from 0.
    pub fn parse_graph6(text: &str, sides: Option<u32>) -> Result<Self, GraphTextError> {
        Draft::fill(text, sides, graph6::read)
    }
}

/// Why a text is no graph.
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
    /// The graph makes no puzzle.
    #[error(transparent)]
    Puzzle(#[from] PuzzleError),
}

type Result<T, E = GraphTextError> = std::result::Result<T, E>;

const DIRECTED: &str = "the graph is directed, but tiles slide both ways";

fn fault(line: usize, problem: impl ToString) -> GraphTextError {
    GraphTextError::Line {
        line,
        problem: problem.to_string(),
    }
}

/// The trimmed lines that are neither empty nor comments, with their numbers.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_comment = |line: &str| {
        ["#", "\"#", "%", "//"]
            .iter()
            .any(|mark| line.starts_with(mark))
    };
    (1..)
        .zip(text.lines().map(str::trim))
        .filter(move |(_, line)| !line.is_empty() && !is_comment(line))
}

/// An excerpt of the input, between backticks.
fn quoted(text: &str) -> String {
    format!("`{}`", crate::text::excerpt(text))
}
