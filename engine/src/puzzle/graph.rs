//! Graphs whose edges may twist the tiles that slide along them.
//!
//! A tile with `sides` sides can lie on a cell in that many ways. Its *turn* says which, and the
//! *twist* of an edge is what a slide along the edge adds to the turn, modulo `sides`.

use super::{Cell, PuzzleError, Slide};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fmt;
use unicode_normalization::UnicodeNormalization;

/// An undirected edge. A tile gains `twist` turns when it slides from `from` to `to`, and loses
/// them on the way back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Edge {
    /// One end.
    pub from: Cell,
    /// The other end.
    pub to: Cell,
    /// Turns, modulo the graph's sides.
    pub twist: u32,
}

impl Edge {
    /// The same edge, described from its other end.
    fn reversed(self, sides: u32) -> Self {
        Self {
            from: self.to,
            to: self.from,
            twist: opposite_twist(self.twist, sides),
        }
    }
}

/// The twist that undoes `twist`, which must be below `sides`.
pub(super) fn opposite_twist(twist: u32, sides: u32) -> u32 {
    (sides - twist) % sides
}

/// The form in which the names of vertices are compared: Unicode's normal form C. In it, `é` is the
/// same whether it was written as one character or as `e` and an accent.
pub(super) fn normal_name(name: &str) -> String {
    name.nfc().collect()
}

/// Named vertices and the edges between them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Graph {
    names: Vec<String>,
    edges: Vec<Edge>,
    sides: u32,
}

/// A graph's fields as they are read from a file, before they have been checked.
#[derive(Deserialize)]
struct Unchecked {
    names: Vec<String>,
    edges: Vec<Edge>,
    sides: u32,
}

impl TryFrom<Unchecked> for Graph {
    type Error = PuzzleError;

    fn try_from(fields: Unchecked) -> Result<Self, PuzzleError> {
        // A stored run may have repeated names. They play no part in its counts, so it must open.
        Self::with_any_names(fields.names, fields.edges, fields.sides)
    }
}

impl Graph {
    /// The most vertices of a graph.
    pub const MAX_VERTICES: usize = 64;
    /// The most sides of a tile.
    pub const MAX_SIDES: u32 = 360;

    /// A graph with one vertex for each name. Its tiles have `sides` sides, which is 1 if they do
    /// not turn. The names must differ, even after Unicode normalisation.
    ///
    /// Edges are put in a standard order and repeats are dropped, so equal graphs compare equal.
    pub fn new(names: Vec<String>, edges: Vec<Edge>, sides: u32) -> Result<Self, PuzzleError> {
        let graph = Self::with_any_names(names, edges, sides)?;
        let mut seen = BTreeSet::new();
        for name in &graph.names {
            if !seen.insert(normal_name(name)) {
                let name = crate::text::excerpt(name);
                return Err(PuzzleError::RepeatedName { name });
            }
        }
        Ok(graph)
    }

    /// Does all that [`Graph::new`] does, except to compare the names.
    fn with_any_names(
        names: Vec<String>,
        mut edges: Vec<Edge>,
        sides: u32,
    ) -> Result<Self, PuzzleError> {
        if !(1..=Self::MAX_VERTICES).contains(&names.len()) {
            return Err(PuzzleError::VertexCount { found: names.len() });
        }
        Self::check_sides(sides)?;
        for edge in &mut edges {
            let higher_end = edge.from.max(edge.to).index();
            if higher_end >= names.len() {
                return Err(PuzzleError::NoSuchCell {
                    cell: higher_end,
                    cells: names.len(),
                });
            }
            if edge.from == edge.to {
                return Err(PuzzleError::Loop {
                    vertex: names[higher_end].clone(),
                });
            }
            edge.twist %= sides;
            if edge.from > edge.to {
                *edge = edge.reversed(sides);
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

    /// A graph whose vertices are named by their numbers, from 0 to the highest end of any edge.
    pub(super) fn numbered(edges: Vec<Edge>, sides: u32) -> Result<Self, PuzzleError> {
        let mut highest = 0;
        for edge in &edges {
            highest = highest.max(edge.from.0).max(edge.to.0);
        }
        let names = (0..=highest).map(|vertex| vertex.to_string()).collect();
        Self::new(names, edges, sides)
    }

    /// Checks that a tile may have this many sides.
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

    /// The cell of the vertex called `name`. Names are compared after Unicode normalisation.
    pub fn cell_named(&self, name: &str) -> Option<Cell> {
        let wanted = normal_name(name);
        // An exact match comes first, because a stored graph may have both spellings of a name.
        let exact = self.names.iter().position(|known| known == name);
        let index = exact.or_else(|| {
            self.names
                .iter()
                .position(|known| normal_name(known) == wanted)
        })?;
        Some(Cell(index as u32))
    }

    /// Each edge once, from its lower cell to its higher.
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The number of ways that a tile can be turned.
    pub fn sides(&self) -> u32 {
        self.sides
    }

    /// The first edge that has the same ends as another edge, but a different twist.
    pub(crate) fn parallel_edge(&self) -> Option<Edge> {
        // The edges are sorted and distinct, so parallel ones are next to each other.
        for pair in self.edges.windows(2) {
            if pair[0].from == pair[1].from && pair[0].to == pair[1].to {
                return Some(pair[0]);
            }
        }
        None
    }

    /// The slides into a blank on `blank`: one for each edge that has an end there.
    pub(super) fn slides(&self, blank: Cell) -> Vec<Slide> {
        let mut slides = Vec::new();
        for &edge in &self.edges {
            let inward = if edge.to == blank {
                edge
            } else if edge.from == blank {
                edge.reversed(self.sides)
            } else {
                continue;
            };
            slides.push(Slide {
                from: inward.from,
                twist: inward.twist,
            });
        }
        slides
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.names.len() {
            1 => write!(f, "graph of 1 vertex")?,
            vertices => write!(f, "graph of {vertices} vertices")?,
        }
        match self.edges.len() {
            1 => write!(f, " and 1 edge")?,
            edges => write!(f, " and {edges} edges")?,
        }
        if self.sides > 1 {
            write!(f, " with {}-sided tiles", self.sides)?;
        }
        Ok(())
    }
}
