//! Puzzles on graphs that have names.

use super::{Cell, Edge, Graph, Puzzle, Shape};
use std::collections::BTreeMap;

/// A well-known puzzle on a graph. Vertices are numbered from 0, and the blank's home is vertex 0.
///
/// The three twisted puzzles are Henry Segerman's. Their graphs are derived here from their geometry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Builtin {
    /// Wilson's exception: two hubs joined by paths of 2, 3 and 3 edges. The blank's home is a hub.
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

    /// The name on the command line.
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
                "this graph is derived from the geometry of Henry Segerman's puzzle, whose numbering and home for \
                 the blank may differ",
            ),
            Self::Hyperbolic29 => Some(
                "this graph is derived from the geometry of Henry Segerman's puzzle, and its outline is inferred; the \
                 real numbering and home for the blank may differ",
            ),
        }
    }

    /// The puzzle, in the single-tile metric.
    pub fn puzzle(self) -> Puzzle {
        // The twisted puzzles have fivefold symmetry: a face in the middle, and two more for each fifth.
        let fivefold = |middle: [u32; 5], fifth: fn(u32, u32) -> [Vec<u32>; 2]| {
            let (inner, outer): (Vec<_>, Vec<_>) =
                (0..5).map(|k| fifth(k, (k + 1) % 5).into()).unzip();
            [vec![middle.to_vec()], inner, outer].concat()
        };
        let (sides, faces) = match self {
            Self::Theta0 => (1, vec![vec![0, 2, 1, 4, 3], vec![1, 2, 0, 5, 6]]),
            // Block k has its outer corner at 4k, and touches the cone point with 4k + 3.
            Self::FifteenPlusFour => (
                4,
                fivefold([3, 7, 11, 15, 19], |k, next| {
                    let (block, next) = (4 * k, 4 * next);
                    [
                        vec![next + 3, block + 3, block + 1, next + 2],
                        vec![block + 1, block + 3, block + 2, block],
                    ]
                }),
            ),
            // Cells 0 to 4 meet at the centre, and 5 to 29 are the rim of those that touch them.
            Self::Hyperbolic29 => (
                4,
                fivefold([0, 1, 2, 3, 4], |k, next| {
                    let rim = 5 + 5 * k;
                    [
                        vec![next, k, rim + 3, rim + 4, 5 + 5 * next],
                        vec![k, rim, rim + 1, rim + 2, rim + 3],
                    ]
                }),
            ),
            // A dodecahedron in four rings of five. Its twelfth face follows from the others.
            Self::ContinentalDrift => (
                6,
                fivefold([0, 1, 2, 3, 4], |k, next| {
                    [
                        vec![next, k, 5 + k, 10 + k, 5 + next],
                        vec![5 + next, 10 + k, 15 + k, 15 + next, 10 + next],
                    ]
                }),
            ),
        };
        let graph = Graph::numbered(surface(&faces, sides), sides)
            .expect("the faces make a small simple graph");
        Puzzle::new(Shape::Graph(graph))
    }
}

/// The edges of a surface whose faces, the shortest tours of cells, are all listed in the same sense.
///
/// A tile that goes round a face leaves each cell by the side next to the one by which it entered, so it comes back
/// turned by the face's length. Each face must bring a new edge, which takes whatever twist that calls for.
fn surface(faces: &[Vec<u32>], sides: u32) -> Vec<Edge> {
    let mut twists = BTreeMap::new();
    for face in faces {
        let steps = || {
            face.iter()
                .copied()
                .zip(face.iter().copied().cycle().skip(1))
        };
        let known: u32 = steps().filter_map(|step| twists.get(&step)).sum();
        let mut owed = (face.len() as u32 + known * (sides - 1)) % sides;
        for (from, to) in steps() {
            if !twists.contains_key(&(from, to)) {
                let twist = std::mem::take(&mut owed);
                twists.extend([((from, to), twist), ((to, from), sides - twist)]);
            }
        }
    }
    twists
        .into_iter()
        .map(|((from, to), twist)| Edge {
            from: Cell(from),
            to: Cell(to),
            twist,
        })
        .collect()
}
