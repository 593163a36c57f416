//! Decides which case of the theorems a graph falls under, from its shape and its cycles.

use super::gcd;
use crate::puzzle::{Cell, Puzzle};
use petgraph::graph::{NodeIndex, UnGraph};
use serde::Serialize;
use std::collections::BTreeSet;

/// The case of a theorem into which a graph falls, or the condition that it fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Case {
    /// The graph is a single cycle.
    Cycle,
    /// Theta-0, which is two hubs joined by paths of 2, 3 and 3 edges.
    Theta0,
    /// Theta-0 with twists that make it twist bipartite. See [`Case::TwistBipartite`].
    Theta0TwistBipartite,
    /// K(2,3), which is two hubs joined by three paths of 2 edges, with twists.
    K23,
    /// The twisted K(2,3), whose three paths' twists all differ modulo 3.
    K23DistinctTwists,
    /// Any other bipartite graph.
    Bipartite,
    /// Any other graph that is *twist bipartite*: a tile can come home turned in an even number of
    /// ways, and every cycle has an even number of evenly twisted edges.
    TwistBipartite,
    /// Any other simple 2-connected graph.
    NotBipartite,
    /// No theorem applies: the graph is disconnected.
    Disconnected,
    /// No theorem applies: removing one vertex would disconnect the graph.
    CutVertex,
    /// No theorem applies: two vertices are joined with different twists.
    ParallelEdges,
    /// No theorem applies: there are fewer than three vertices.
    TooSmall,
}

impl Case {
    /// The case of a puzzle whose graph is simple and 2-connected.
    pub(super) fn of(puzzle: &Puzzle, graph: &SimpleGraph, cycles: &Cycles) -> Self {
        // A hub is a vertex with more than two neighbours.
        let hubs: Vec<NodeIndex> = graph
            .node_indices()
            .filter(|&vertex| graph.neighbors(vertex).count() > 2)
            .collect();
        if hubs.is_empty() {
            return Self::Cycle;
        }
        if is_theta0(graph, &hubs) {
            if cycles.is_twist_bipartite() {
                return Self::Theta0TwistBipartite;
            }
            return Self::Theta0;
        }
        let is_k23 = graph.node_count() == 5 && graph.edge_count() == 6 && cycles.is_bipartite();
        if is_k23 && cycles.possible_turns() > 1 {
            let hub = Cell(hubs[0].index() as u32);
            if k23_twists_are_distinct(puzzle, hub, cycles) {
                return Self::K23DistinctTwists;
            }
            return Self::K23;
        }
        if cycles.is_bipartite() {
            Self::Bipartite
        } else if cycles.is_twist_bipartite() {
            Self::TwistBipartite
        } else {
            Self::NotBipartite
        }
    }
}

/// A puzzle's graph without its twists and parallel edges. Vertex `i` is cell `i`.
pub(super) type SimpleGraph = UnGraph<(), ()>;

pub(super) fn simple_graph(puzzle: &Puzzle) -> SimpleGraph {
    let mut graph = SimpleGraph::default();
    let vertices: Vec<NodeIndex> = puzzle.all_cells().map(|_| graph.add_node(())).collect();
    for cell in puzzle.all_cells() {
        for slide in puzzle.slides(cell) {
            graph.update_edge(vertices[cell.index()], vertices[slide.from.index()], ());
        }
    }
    graph
}

/// Whether a 2-connected graph is two hubs joined by paths of 2, 3 and 3 edges.
fn is_theta0(graph: &SimpleGraph, hubs: &[NodeIndex]) -> bool {
    if graph.node_count() != 7 || graph.edge_count() != 8 {
        return false;
    }
    // With one more edge than vertices, the graph is two hubs joined by three paths. If none of the
    // paths has one edge and exactly one has two, the other two must have three each.
    let common_neighbours = graph
        .neighbors(hubs[0])
        .filter(|&vertex| graph.contains_edge(vertex, hubs[1]))
        .count();
    !graph.contains_edge(hubs[0], hubs[1]) && common_neighbours == 1
}

/// Whether the twists of the three paths from one hub of K(2,3) to the other all differ modulo 3,
/// when they are counted in steps of the smallest turn that a tile can gain.
fn k23_twists_are_distinct(puzzle: &Puzzle, hub: Cell, cycles: &Cycles) -> bool {
    if !cycles.possible_turns().is_multiple_of(3) {
        return false;
    }
    let mut residues = BTreeSet::new();
    for first in puzzle.slides(hub) {
        for second in puzzle.slides(first.from) {
            if second.from != hub {
                let steps = (first.twist + second.twist) / cycles.step;
                residues.insert(steps % 3);
            }
        }
    }
    residues.len() == 3
}

/// What the theorems need to know of a walk along edges.
#[derive(Clone, Copy)]
struct Walk {
    has_odd_length: bool,
    /// The sum of the twists along the walk, modulo the number of sides.
    twist: u32,
}

/// The cycles that the edges of a connected graph close with a spanning tree.
///
/// Every other cycle is a combination of these, and both the parity of the length and the twist add
/// up when cycles are combined. It is therefore enough to examine these.
pub(super) struct Cycles {
    cycles: Vec<Walk>,
    sides: u32,
    /// The smallest turn that a tile can gain by going round cycles. It divides `sides` and the
    /// twist of every cycle, and it equals `sides` if no tile can come home turned.
    step: u32,
}

impl Cycles {
    pub fn of(puzzle: &Puzzle) -> Self {
        let sides = puzzle.sides();
        let empty = Walk {
            has_odd_length: false,
            twist: 0,
        };
        // For each cell that has been reached, the walk to it from cell 0 along the spanning tree.
        let mut tree_walks = vec![None; puzzle.cells()];
        tree_walks[0] = Some(empty);
        let mut unexplored = vec![(Cell(0), empty)];
        let mut cycles = Vec::new();
        while let Some((cell, walk)) = unexplored.pop() {
            for slide in puzzle.slides(cell) {
                let longer = Walk {
                    has_odd_length: !walk.has_odd_length,
                    twist: (walk.twist + slide.twist) % sides,
                };
                if let Some(tree_walk) = tree_walks[slide.from.index()] {
                    // Going out by the one walk and back by the other is a cycle.
                    cycles.push(Walk {
                        has_odd_length: longer.has_odd_length != tree_walk.has_odd_length,
                        twist: (longer.twist + sides - tree_walk.twist) % sides,
                    });
                } else {
                    tree_walks[slide.from.index()] = Some(longer);
                    unexplored.push((slide.from, longer));
                }
            }
        }
        let mut step = sides;
        for cycle in &cycles {
            step = gcd(step, cycle.twist);
        }
        Self {
            cycles,
            sides,
            step,
        }
    }

    /// The number of ways in which a tile can be turned when it comes home, counting unturned as
    /// one of them.
    pub fn possible_turns(&self) -> u32 {
        self.sides / self.step
    }

    /// Whether every cycle has an even length.
    fn is_bipartite(&self) -> bool {
        self.cycles.iter().all(|cycle| !cycle.has_odd_length)
    }

    /// Whether the cycles of odd length are exactly those that turn a tile by an odd number of
    /// steps. That number has a parity only if the number of possible turns is even.
    fn is_twist_bipartite(&self) -> bool {
        self.possible_turns().is_multiple_of(2)
            && self.cycles.iter().all(|cycle| {
                let has_odd_twist = (cycle.twist / self.step) % 2 == 1;
                cycle.has_odd_length == has_odd_twist
            })
    }
}
