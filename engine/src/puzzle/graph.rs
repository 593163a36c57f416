//! Graphs whose edges may twist the tiles that slide along them.

use super::{Cell, PuzzleError, Slide};
use serde::{Deserialize, Serialize};
use std::fmt;

/// An undirected edge. A tile gains `twist` turns from `from` to `to`, and loses them on the way back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Edge {
    /// One end.
    pub from: Cell,
    /// The other end.
    pub to: Cell,
    /// Turns, modulo the graph's sides.
    pub twist: u32,
}

/// Named vertices and the edges between them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Graph {
    names: Vec<String>,
    edges: Vec<Edge>,
    sides: u32,
}

#[derive(Deserialize)]
struct Unchecked {
    names: Vec<String>,
    edges: Vec<Edge>,
    sides: u32,
}

impl TryFrom<Unchecked> for Graph {
    type Error = PuzzleError;

    fn try_from(
        Unchecked {
            names,
            edges,
            sides,
        }: Unchecked,
    ) -> Result<Self, PuzzleError> {
        Self::new(names, edges, sides)
    }
}

impl Graph {
    /// The most vertices of a graph.
    pub const MAX_VERTICES: usize = 64;
    /// The most sides of a tile.
    pub const MAX_SIDES: u32 = 360;

    /// A graph on `names`, whose tiles have `sides` sides (1: they do not turn).
    ///
    /// Edges are put in a standard order and repeats are dropped, so equal graphs compare equal.
    pub fn new(names: Vec<String>, mut edges: Vec<Edge>, sides: u32) -> Result<Self, PuzzleError> {
        if !(1..=Self::MAX_VERTICES).contains(&names.len()) {
            return Err(PuzzleError::VertexCount { found: names.len() });
        }
        Self::check_sides(sides)?;
        for edge in &mut edges {
            let cell = edge.from.max(edge.to).index();
            if cell >= names.len() {
                return Err(PuzzleError::NoSuchCell {
                    cell,
                    cells: names.len(),
                });
            }
            if edge.from == edge.to {
                return Err(PuzzleError::Loop {
                    vertex: names[cell].clone(),
                });
            }
            edge.twist %= sides;
            if edge.from > edge.to {
                *edge = Edge {
                    from: edge.to,
                    to: edge.from,
                    twist: (sides - edge.twist) % sides,
                };
            }
        }
        edges.sort_unstable();
        edges.dedup();
        Ok(Self {
            names,
            edges,
            sides,
        })
    }

    /// A graph whose vertices are named by their cells, from 0 to the highest that an edge has.
    pub(super) fn numbered(edges: Vec<Edge>, sides: u32) -> Result<Self, PuzzleError> {
        let last = edges
            .iter()
            .map(|edge| edge.from.max(edge.to).0)
            .max()
            .unwrap_or(0);
        Self::new(
            (0..=last).map(|vertex| vertex.to_string()).collect(),
            edges,
            sides,
        )
    }

    pub(super) fn check_sides(sides: u32) -> Result<(), PuzzleError> {
        if (1..=Self::MAX_SIDES).contains(&sides) {
            Ok(())
        } else {
            Err(PuzzleError::Sides { found: sides })
        }
    }

    /// The vertices' names, by cell.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Each edge once, from its lower cell to its higher.
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The number of ways that a tile can be turned.
    pub fn sides(&self) -> u32 {
        self.sides
    }

    /// An edge that has the same ends as another, and another twist.
    pub(crate) fn parallel_edge(&self) -> Option<Edge> {
        self.edges
            .windows(2)
            .find(|pair| (pair[0].from, pair[0].to) == (pair[1].from, pair[1].to))
            .map(|pair| pair[0])
    }

    pub(super) fn slides(&self, blank: Cell) -> impl Iterator<Item = Slide> {
        self.edges
            .iter()
            .filter_map(move |&Edge { from, to, twist }| match blank {
                _ if blank == to => Some(Slide { from, twist }),
                _ if blank == from => Some(Slide {
                    from: to,
                    twist: (self.sides - twist) % self.sides,
                }),
                _ => None,
            })
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (vertices, edges) = (self.names.len(), self.edges.len());
        write!(
            f,
            "graph of {vertices} {}",
            if vertices == 1 { "vertex" } else { "vertices" }
        )?;
        write!(
            f,
            " and {edges} {}",
            if edges == 1 { "edge" } else { "edges" }
        )?;
        if self.sides > 1 {
            write!(f, " with {}-sided tiles", self.sides)?;
        }
        Ok(())
    }
}
