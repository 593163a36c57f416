//! Decides, as Graphviz does, whether a DOT statement makes a new edge or changes an earlier one.
//!
//! A `strict` graph has at most one edge between two vertices, and any other graph has at most one
//! for each `key`. Such an edge keeps its first direction and its last twist, so it is held back
//! until the graph ends.

use super::builder::{GraphBuilder, Vertex};
use super::{Result, line_error};
use std::collections::BTreeMap;
use std::rc::Rc;

/// The most edges that the statements may describe, repeats included. A short statement that joins
/// two subgraphs describes many, so the size of the text does not bound the work.
const MAX_WRITTEN_EDGES: usize = 400_000;

/// The attributes of a statement that bear on its edges.
#[derive(Default)]
pub(super) struct EdgeAttributes {
    pub twist: Option<Rc<str>>,
    pub key: Option<Rc<str>>,
    /// The twist of a new edge if the statement gives none. It does not change an earlier edge.
    pub default_twist: Option<Rc<str>>,
}

/// What makes two statements speak of the same edge.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct EdgeId {
    lower_end: Vertex,
    higher_end: Vertex,
    /// This is `None` in a strict graph.
    key: Option<Rc<str>>,
}

struct HeldEdge {
    /// The line that gave the edge its twist, or else the first that named the edge.
    line: usize,
    from: Vertex,
    to: Vertex,
    twist: Option<Rc<str>>,
    key: Option<Rc<str>>,
}

pub(super) struct Edges {
    is_strict: bool,
    held: BTreeMap<EdgeId, HeldEdge>,
    written: usize,
}

impl Edges {
    pub fn new(is_strict: bool) -> Self {
        Self {
            is_strict,
            held: BTreeMap::new(),
            written: 0,
        }
    }

    pub fn add(
        &mut self,
        line: usize,
        from: Vertex,
        to: Vertex,
        attributes: &EdgeAttributes,
        builder: &mut GraphBuilder,
    ) -> Result<()> {
        self.written += 1;
        if self.written > MAX_WRITTEN_EDGES {
            let problem =
                format!("more than {MAX_WRITTEN_EDGES} edges are written; give each once");
            return Err(line_error(line, problem));
        }
        let key = attributes.key.clone();
        let twist = attributes
            .twist
            .clone()
            .or(attributes.default_twist.clone());
        if !self.is_strict && key.is_none() {
            return builder.add_edge(line, from, to, twist.as_deref());
        }
        let id = EdgeId {
            lower_end: from.min(to),
            higher_end: from.max(to),
            key: if self.is_strict { None } else { key.clone() },
        };
        let Some(earlier) = self.held.get_mut(&id) else {
            self.held.insert(
                id,
                HeldEdge {
                    line,
                    from,
                    to,
                    twist,
                    key,
                },
            );
            return Ok(());
        };
        // Graphviz drops such a statement or makes a second edge, depending on the subgraphs.
        let has_twist = twist.is_some() || earlier.twist.is_some();
        if has_twist && key.is_some() && key != earlier.key {
            let problem = format!(
                "a strict graph has the edge of line {} again with another key; drop `strict` or \
                 the key",
                earlier.line
            );
            return Err(line_error(line, problem));
        }
        if attributes.twist.is_none() {
            return Ok(());
        }
        if earlier.twist != twist || earlier.from != from {
            builder.add_note(
                "an edge is given again with a twist; as in Graphviz, it is one edge, with its \
                 first direction and its last twist",
            );
        }
        earlier.twist = twist;
        earlier.line = line;
        Ok(())
    }

    /// Passes the edges that were held back to `builder`, in the order of their lines.
    pub fn finish(self, builder: &mut GraphBuilder) -> Result<()> {
        let mut edges: Vec<&HeldEdge> = self.held.values().collect();
        edges.sort_by_key(|edge| edge.line);
        for edge in edges {
            builder.add_edge(edge.line, edge.from, edge.to, edge.twist.as_deref())?;
        }
        Ok(())
    }
}
