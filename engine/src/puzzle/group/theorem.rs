//! Which theorem explains a group.
//!
//! Wilson (1974) covers simple 2-connected graphs, and Garcia, Hanson, Jensen and Owen (arXiv:2210.16930) the same
//! graphs with twists. No count rests on this file: it only reads the graph, and the tests hold it to the counts.

use super::formula::Formula;
use super::region::gcd;
use crate::puzzle::{Cell, Puzzle, Shape};
use petgraph::algo::{articulation_points::articulation_points, connected_components};
use petgraph::graph::UnGraph;
use serde::Serialize;
use std::collections::BTreeSet;
use std::fmt;

/// A theorem that names the groups of a family of puzzles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Theorem {
    /// Wilson's theorem, for tiles that come home unturned.
    Wilson,
    /// The theorem of Garcia, Hanson, Jensen and Owen, for tiles that can come home turned.
    Twist,
}

impl fmt::Display for Theorem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Wilson => "Wilson's theorem",
            Self::Twist => "the twist theorem of Garcia, Hanson, Jensen and Owen",
        })
    }
}

/// The case of a theorem into which a graph falls, or the condition that it fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Case {
    /// One cycle.
    Cycle,
    /// Two hubs joined by paths of 2, 3 and 3 edges.
    Theta0,
    /// Theta-0, and twist bipartite.
    Theta0TwistBipartite,
    /// The twisted K(2,3).
    K23,
    /// The twisted K(2,3), whose three paths' twists all differ modulo 3.
    K23DistinctTwists,
    /// Any other bipartite graph.
    Bipartite,
    /// Any other graph on which tiles take an even number of turns, and every cycle has an even number of evenly
    /// twisted edges.
    TwistBipartite,
    /// Any other simple 2-connected graph.
    NotBipartite,
    /// No theorem applies: the graph is disconnected.
    Disconnected,
    /// No theorem applies: one vertex holds the graph together.
    CutVertex,
    /// No theorem applies: two vertices are joined with different twists.
    ParallelEdges,
    /// No theorem applies: there are fewer than three vertices.
    TooSmall,
}

/// Why a puzzle has its group.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// The theorem that applies, if one does.
    pub theorem: Option<Theorem>,
    /// Its case, or why none applies.
    pub case: Case,
    /// The group in words, such as `alternating group A8`.
    pub group: String,
    /// What is so of the graph, and what follows for its boards.
    pub reason: String,
}

impl Explanation {
    /// For a grid that is too large to examine.
    pub(super) fn of_formula(puzzle: &Puzzle, formula: Formula) -> Self {
        let case = match formula {
            Formula::Trivial => return Self::cut_vertex(puzzle, Cell(1)),
            Formula::Cyclic => Case::Cycle,
            Formula::Alternating(_) => Case::Bipartite,
            Formula::Symmetric => Case::NotBipartite,
        };
        Self::wilson(case, puzzle.cells() - 1)
    }

    pub(super) fn of_graph(puzzle: &Puzzle) -> Self {
        let mut graph = UnGraph::<(), ()>::default();
        let vertices: Vec<_> = (0..puzzle.cells()).map(|_| graph.add_node(())).collect();
        for (cell, &vertex) in (0..).map(Cell).zip(&vertices) {
            for slide in puzzle.slides(cell) {
                graph.update_edge(vertex, vertices[slide.from.index()], ());
            }
        }
        let parts = connected_components(&graph);
        if parts > 1 {
            let reason = format!(
                "the graph is disconnected, and the blank stays in one of its {parts} parts"
            );
            return Self::none(puzzle, Case::Disconnected, reason);
        }
        if let Some(vertex) = articulation_points(&graph).into_iter().min() {
            return Self::cut_vertex(puzzle, Cell(vertex.index() as u32));
        }
        if let Shape::Graph(graph) = puzzle.shape()
            && let Some(edge) = graph.parallel_edge()
        {
            let [from, to] = [edge.from, edge.to].map(|cell| puzzle.cell_name(cell));
            return Self::none(
                puzzle,
                Case::ParallelEdges,
                format!("{from} and {to} are joined by parallel edges"),
            );
        }
        if puzzle.cells() < 3 {
            return Self::none(
                puzzle,
                Case::TooSmall,
                "the graph has fewer than three vertices".to_owned(),
            );
        }
        let (cycles, tiles) = (Cycles::of(puzzle), puzzle.cells() - 1);
        let case = cycles.case(puzzle, &graph);
        let mut explanation = match cycles.turns {
            1 => Self::wilson(case, tiles),
            turns => Self::twist(case, tiles, turns),
        };
        if cycles.turns < puzzle.sides() {
            explanation.reason += &match cycles.turns {
                1 => {
                    "; the twists cancel round every cycle, so no tile comes home turned".to_owned()
                }
                turns => format!(
                    "; turns count in steps of {}, as every cycle's twist does",
                    puzzle.sides() / turns
                ),
            };
        }
        explanation
    }

    fn cut_vertex(puzzle: &Puzzle, cell: Cell) -> Self {
        let reason = format!(
            "{} is a cut vertex, so the graph is not 2-connected",
            puzzle.cell_name(cell)
        );
        Self::none(puzzle, Case::CutVertex, reason)
    }

    fn none(puzzle: &Puzzle, case: Case, reason: String) -> Self {
        let group = match (puzzle.cells() - 1, puzzle.sides()) {
            (tiles, 1) => format!("a subgroup of S{tiles}"),
            (tiles, sides) => format!("a subgroup of Z{sides} wr S{tiles}"),
        };
        Self {
            theorem: None,
            case,
            group,
            reason,
        }
    }

    fn wilson(case: Case, tiles: usize) -> Self {
        let (group, reason) = match case {
            Case::Cycle => (
                format!("cyclic group C{tiles}"),
                "the graph is a cycle, so the tiles can only go round",
            ),
            Case::Theta0 => (
                "PGL(2,5)".to_owned(),
                "the graph is theta-0, the one exception",
            ),
            Case::Bipartite => (
                format!("alternating group A{tiles}"),
                "the graph is 2-connected and bipartite, so exactly the even permutations are solvable",
            ),
            _ => (
                format!("symmetric group S{tiles}"),
                "the graph is 2-connected and not bipartite, so every permutation is solvable",
            ),
        };
        Self {
            theorem: Some(Theorem::Wilson),
            case,
            group,
            reason: reason.to_owned(),
        }
    }

    fn twist(case: Case, tiles: usize, turns: u32) -> Self {
        let wreath = |permutations: &str| format!("wreath product Z{turns} wr {permutations}");
        let within = |index: u8, permutations: &str| {
            format!("index {index} in the {}", wreath(permutations))
        };
        let (group, reason) = match case {
            Case::Cycle => (
                format!("cyclic group C{}", tiles * turns as usize),
                "the graph is a cycle, so the tiles can only go round, and each lap turns them all",
            ),
            Case::Theta0 => (
                wreath("PGL(2,5)"),
                "the graph is theta-0 and not twist bipartite, so turns are free",
            ),
            Case::Theta0TwistBipartite => (
                within(2, "PGL(2,5)"),
                "the graph is theta-0 and twist bipartite, so the sum of turns has the permutation's parity",
            ),
            Case::K23 => (
                wreath("A4"),
                "the graph is K(2,3), so the even permutations are solvable with any turns",
            ),
            Case::K23DistinctTwists => (
                within(3, "A4"),
                "the graph is K(2,3) and its paths' twists all differ modulo 3, so the permutation is even and \
                 settles the sum of turns modulo 3",
            ),
            Case::Bipartite => (
                wreath(&format!("A{tiles}")),
                "the graph is bipartite, so exactly the even permutations are solvable, with any turns",
            ),
            Case::TwistBipartite => (
                within(2, &format!("S{tiles}")),
                "the graph is twist bipartite, so a board is solvable when its sum of turns has its permutation's parity",
            ),
            _ => (
                wreath(&format!("S{tiles}")),
                "the graph is neither bipartite nor twist bipartite, so every permutation is solvable with any turns",
            ),
        };
        Self {
            theorem: Some(Theorem::Twist),
            case,
            group,
            reason: reason.to_owned(),
        }
    }
}

/// The cycles that each edge closes with a spanning tree of a connected graph. They generate all others.
struct Cycles {
    /// The number of ways in which a tile can come home turned.
    turns: u32,
    /// For each cycle: whether its length is odd, and its twist in units of the least that a tile can gain.
    basis: Vec<(bool, u32)>,
}

impl Cycles {
    fn of(puzzle: &Puzzle) -> Self {
        let sides = puzzle.sides();
        let mut paths = vec![None; puzzle.cells()];
        paths[0] = Some((false, 0));
        let (mut unexplored, mut basis) = (vec![(Cell(0), (false, 0))], Vec::new());
        while let Some((cell, (odd, twist))) = unexplored.pop() {
            for slide in puzzle.slides(cell) {
                let path = (!odd, (twist + slide.twist) % sides);
                match paths[slide.from.index()] {
                    Some((odd, twist)) => {
                        basis.push((path.0 != odd, (path.1 + sides - twist) % sides))
                    }
                    None => {
                        paths[slide.from.index()] = Some(path);
                        unexplored.push((slide.from, path));
                    }
                }
            }
        }
        let step = basis
            .iter()
            .fold(sides, |step, &(_, twist)| gcd(step, twist));
        Self {
            turns: sides / step,
            basis: basis
                .into_iter()
                .map(|(odd, twist)| (odd, twist / step))
                .collect(),
        }
    }

    /// The case of a simple 2-connected graph.
    fn case(&self, puzzle: &Puzzle, graph: &UnGraph<(), ()>) -> Case {
        let bipartite = self.basis.iter().all(|&(odd, _)| !odd);
        let twist_bipartite = self.turns.is_multiple_of(2)
            && self
                .basis
                .iter()
                .all(|&(odd, twist)| odd == (twist % 2 == 1));
        // With one edge more than vertices, the graph is two hubs joined by three paths.
        let hubs: Vec<_> = graph
            .node_indices()
            .filter(|&vertex| graph.neighbors(vertex).count() > 2)
            .collect();
        let is_theta0 = || {
            let shared = graph
                .neighbors(hubs[0])
                .filter(|&vertex| graph.contains_edge(vertex, hubs[1]));
            !graph.contains_edge(hubs[0], hubs[1]) && shared.count() == 1
        };
        match (graph.node_count(), graph.edge_count()) {
            _ if hubs.is_empty() => Case::Cycle,
            (7, 8) if is_theta0() && twist_bipartite => Case::Theta0TwistBipartite,
            (7, 8) if is_theta0() => Case::Theta0,
            (5, 6)
                if bipartite
                    && self.turns.is_multiple_of(3)
                    && self.paths_differ(puzzle, Cell(hubs[0].index() as u32)) =>
            {
                Case::K23DistinctTwists
            }
            (5, 6) if bipartite && self.turns > 1 => Case::K23,
            _ if bipartite => Case::Bipartite,
            _ if twist_bipartite => Case::TwistBipartite,
            _ => Case::NotBipartite,
        }
    }

    /// Whether the twists of the three paths from a hub of K(2,3) to the other all differ modulo 3.
    fn paths_differ(&self, puzzle: &Puzzle, hub: Cell) -> bool {
        let sides = puzzle.sides();
        let mut paths = Vec::new();
        for first in puzzle.slides(hub) {
            let onward = puzzle
                .slides(first.from)
                .into_iter()
                .filter(|second| second.from != hub);
            paths.extend(onward.map(|second| first.twist + second.twist));
        }
        let residues = paths.iter().map(|twist| twist / (sides / self.turns) % 3);
        residues.collect::<BTreeSet<_>>().len() == 3
    }
}
