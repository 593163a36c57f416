//! The well-known puzzles on graphs, which a user can ask for by name.
//!
//! Each graph is drawn on a surface, and is described here by its *faces*: the shortest closed
//! walks from cell to cell. The edges and their twists follow from the faces.

use super::graph::opposite_twist;
use super::{Cell, Edge, Graph, Puzzle, Shape};
use std::collections::BTreeMap;

/// A well-known puzzle on a graph. Vertices are numbered from 0, and the blank's home is vertex 0.
///
/// The three twisted puzzles are Henry Segerman's. Their graphs are derived here from their
/// geometry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Builtin {
    /// The exception to Wilson's theorem: two hubs joined by paths of 2, 3 and 3 edges. The blank's
    /// home is a hub.
    Theta0,
    /// Five blocks of 2x2 square cells round a cone point. The blank's home is an outer corner.
    FifteenPlusFour,
    /// Thirty squares of the tiling with five at each corner. The blank's home touches the centre.
    Hyperbolic29,
    /// The twenty hexagons of a truncated icosahedron.
    ContinentalDrift,
}

impl Builtin {
    /// Every built-in puzzle.
    pub const ALL: &[Self] = &[
        Self::Theta0,
        Self::FifteenPlusFour,
        Self::Hyperbolic29,
        Self::ContinentalDrift,
    ];

    /// The short name by which users choose the puzzle.
    pub fn name(self) -> &'static str {
        match self {
            Self::Theta0 => "theta0",
            Self::FifteenPlusFour => "15+4",
            Self::Hyperbolic29 => "hyperbolic29",
            Self::ContinentalDrift => "continental-drift",
        }
    }

    /// Where this graph may differ from the puzzle that it models.
    pub fn caveat(self) -> Option<&'static str> {
        match self {
            Self::Theta0 => None,
            Self::FifteenPlusFour | Self::ContinentalDrift => Some(
                "this graph is derived from the geometry of Henry Segerman's puzzle, whose \
                 numbering and home for the blank may differ",
            ),
            Self::Hyperbolic29 => Some(
                "this graph is derived from the geometry of Henry Segerman's puzzle, and its \
                 outline is inferred; the real numbering and home for the blank may differ",
            ),
        }
    }

    /// The puzzle, in the single-tile metric.
    pub fn puzzle(self) -> Puzzle {
        let (sides, faces) = match self {
            Self::Theta0 => (1, vec![vec![0, 2, 1, 4, 3], vec![1, 2, 0, 5, 6]]),
            Self::FifteenPlusFour => (4, fifteen_plus_four_faces()),
            Self::Hyperbolic29 => (4, hyperbolic29_faces()),
            Self::ContinentalDrift => (6, continental_drift_faces()),
        };
        let graph = Graph::numbered(edges_of_faces(&faces, sides), sides)
            .expect("the faces make a small simple graph");
        Puzzle::new(Shape::Graph(graph))
    }
}

/// The cells round one face, in order. All the faces of a puzzle go round in the same sense.
type Face = Vec<u32>;

/// Block `k` has the cells from `4k`, which is its outer corner, to `4k + 3`, which touches the
/// cone point.
fn fifteen_plus_four_faces() -> Vec<Face> {
    fivefold_faces(vec![3, 7, 11, 15, 19], |k, next| {
        let block = 4 * k;
        let next_block = 4 * next;
        Sector {
            inner: vec![next_block + 3, block + 3, block + 1, next_block + 2],
            outer: vec![block + 1, block + 3, block + 2, block],
        }
    })
}

/// Cells 0 to 4 meet at the centre. Cells 5 to 29 form a rim round them, with five in each sector.
fn hyperbolic29_faces() -> Vec<Face> {
    fivefold_faces(vec![0, 1, 2, 3, 4], |k, next| {
        let rim = 5 + 5 * k;
        let next_rim = 5 + 5 * next;
        Sector {
            inner: vec![next, k, rim + 3, rim + 4, next_rim],
            outer: vec![k, rim, rim + 1, rim + 2, rim + 3],
        }
    })
}

/// The cells are the vertices of a dodecahedron, in four rings of five. The twelfth face is left
/// out, because the other eleven already have all of its edges.
fn continental_drift_faces() -> Vec<Face> {
    fivefold_faces(vec![0, 1, 2, 3, 4], |k, next| Sector {
        inner: vec![next, k, 5 + k, 10 + k, 5 + next],
        outer: vec![5 + next, 10 + k, 15 + k, 15 + next, 10 + next],
    })
}

/// The two faces in one fifth of a puzzle that has fivefold symmetry.
struct Sector {
    inner: Face,
    outer: Face,
}

/// The faces of a puzzle with fivefold symmetry, from the centre outwards. `sector` is given the
/// number of a sector, from 0 to 4, and the number of the next one.
fn fivefold_faces(centre: Face, sector: fn(u32, u32) -> Sector) -> Vec<Face> {
    let mut faces = vec![centre];
    let mut outer_faces = Vec::new();
    for k in 0..5 {
        let Sector { inner, outer } = sector(k, (k + 1) % 5);
        faces.push(inner);
        outer_faces.push(outer);
    }
    faces.append(&mut outer_faces);
    faces
}

/// The edges of `faces`, with the twists that their geometry calls for.
///
/// A tile that goes round a face leaves each cell by the side next to the one by which it entered,
/// so it comes back turned once for each cell of the face. For example, a square tile comes back
/// unturned from a face of four cells, and with a quarter turn from a face of five. The twists
/// round each face must therefore add up to its length, modulo `sides`.
///
/// Every face must have an edge that no earlier face has. The first such edge gets the twist that
/// makes the sum right, and any other new edge gets none.
fn edges_of_faces(faces: &[Face], sides: u32) -> Vec<Edge> {
    // The twist from one cell to another. Each edge is entered in both directions.
    let mut twists: BTreeMap<(u32, u32), u32> = BTreeMap::new();
    for face in faces {
        let mut missing_twist = face.len() as u32 % sides;
        let mut new_edges = Vec::new();
        for (index, &from) in face.iter().enumerate() {
            let to = face[(index + 1) % face.len()];
            match twists.get(&(from, to)) {
                Some(twist) => missing_twist = (missing_twist + sides - twist) % sides,
                None => new_edges.push((from, to)),
            }
        }
        for (index, (from, to)) in new_edges.into_iter().enumerate() {
            let twist = if index == 0 { missing_twist } else { 0 };
            twists.insert((from, to), twist);
            twists.insert((to, from), opposite_twist(twist, sides));
        }
    }
    let mut edges = Vec::new();
    for ((from, to), twist) in twists {
        edges.push(Edge {
            from: Cell(from),
            to: Cell(to),
            twist,
        });
    }
    edges
}
