//! Explains a puzzle's group in words, by the theorem that covers its graph.
//!
//! Wilson (1974) covers simple 2-connected graphs: those without parallel edges that stay connected
//! when any one vertex is removed. Garcia, Hanson, Jensen and Owen (arXiv:2210.16930) cover the
//! same graphs with twists. No count depends on this file. It only examines the graph, and the
//! tests check that what it says agrees with the computed group.

use super::case::{Case, Cycles, SimpleGraph, simple_graph};
use super::formula::Formula;
use crate::puzzle::{Cell, Puzzle, Shape};
use petgraph::algo::{articulation_points::articulation_points, connected_components};
use serde::Serialize;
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
    /// What is true of the graph, and what follows for its boards.
    pub reason: String,
}

impl Explanation {
    /// The explanation for a grid that is too large to examine.
    pub(super) fn of_formula(puzzle: &Puzzle, formula: Formula) -> Self {
        let case = match formula {
            // The cells form a line, which removing the second cell would cut in two.
            Formula::Trivial => return Self::cut_vertex(puzzle, Cell(1)),
            Formula::Cyclic => Case::Cycle,
            Formula::Alternating(_) => Case::Bipartite,
            Formula::Symmetric => Case::NotBipartite,
        };
        Self::wilson(case, puzzle.cells() - 1)
    }

    /// The explanation that follows from examining the puzzle's graph.
    pub(super) fn of_graph(puzzle: &Puzzle) -> Self {
        let graph = simple_graph(puzzle);
        if let Some(explanation) = Self::failed_condition(puzzle, &graph) {
            return explanation;
        }
        let cycles = Cycles::of(puzzle);
        let case = Case::of(puzzle, &graph, &cycles);
        let tiles = puzzle.cells() - 1;
        let turns = cycles.possible_turns();
        let mut explanation = if turns == 1 {
            Self::wilson(case, tiles)
        } else {
            Self::twist(case, tiles, turns)
        };
        if turns == 1 && puzzle.sides() > 1 {
            explanation.reason +=
                "; the twists cancel round every cycle, so no tile comes home turned";
        } else if turns < puzzle.sides() {
            let step = puzzle.sides() / turns;
            explanation.reason +=
                &format!("; turns count in steps of {step}, as every cycle's twist does");
        }
        explanation
    }

    /// The explanation for a graph that fails a condition of the theorems, or `None` if it meets
    /// them all.
    fn failed_condition(puzzle: &Puzzle, graph: &SimpleGraph) -> Option<Self> {
        let parts = connected_components(graph);
        if parts > 1 {
            let reason = format!(
                "the graph is disconnected, and the blank stays in one of its {parts} parts"
            );
            return Some(Self::no_theorem(puzzle, Case::Disconnected, reason));
        }
        if let Some(vertex) = articulation_points(graph).into_iter().min() {
            return Some(Self::cut_vertex(puzzle, Cell(vertex.index() as u32)));
        }
        if let Shape::Graph(graph) = puzzle.shape()
            && let Some(edge) = graph.parallel_edge()
        {
            let from = puzzle.cell_name(edge.from);
            let to = puzzle.cell_name(edge.to);
            let reason = format!("{from} and {to} are joined by parallel edges");
            return Some(Self::no_theorem(puzzle, Case::ParallelEdges, reason));
        }
        if puzzle.cells() < 3 {
            let reason = "the graph has fewer than three vertices".to_owned();
            return Some(Self::no_theorem(puzzle, Case::TooSmall, reason));
        }
        None
    }

    /// The explanation for a graph that removing `cell` would disconnect.
    fn cut_vertex(puzzle: &Puzzle, cell: Cell) -> Self {
        let reason = format!(
            "{} is a cut vertex, so the graph is not 2-connected",
            puzzle.cell_name(cell)
        );
        Self::no_theorem(puzzle, Case::CutVertex, reason)
    }

    /// Without a theorem, all that can be said is that the group is a subgroup of the group of all
    /// rearrangements.
    fn no_theorem(puzzle: &Puzzle, case: Case, reason: String) -> Self {
        let tiles = puzzle.cells() - 1;
        let group = match puzzle.sides() {
            1 => format!("a subgroup of S{tiles}"),
            sides => format!("a subgroup of Z{sides} wr S{tiles}"),
        };
        Self {
            theorem: None,
            case,
            group,
            reason,
        }
    }

    /// What Wilson's theorem says in `case`.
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
                "the graph is 2-connected and bipartite, so exactly the even permutations are \
                 solvable",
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

    /// What the twist theorem says in `case`, when a tile can come home turned in `turns` ways.
    fn twist(case: Case, tiles: usize, turns: u32) -> Self {
        let wreath = |permutations: &str| format!("wreath product Z{turns} wr {permutations}");
        let subgroup = |index: u8, permutations: &str| {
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
                subgroup(2, "PGL(2,5)"),
                "the graph is theta-0 and twist bipartite, so the sum of turns has the \
                 permutation's parity",
            ),
            Case::K23 => (
                wreath("A4"),
                "the graph is K(2,3), so the even permutations are solvable with any turns",
            ),
            Case::K23DistinctTwists => (
                subgroup(3, "A4"),
                "the graph is K(2,3) and its paths' twists all differ modulo 3, so the \
                 permutation is even and settles the sum of turns modulo 3",
            ),
            Case::Bipartite => (
                wreath(&format!("A{tiles}")),
                "the graph is bipartite, so exactly the even permutations are solvable, with any \
                 turns",
            ),
            Case::TwistBipartite => (
                subgroup(2, &format!("S{tiles}")),
                "the graph is twist bipartite, so a board is solvable when its sum of turns has \
                 its permutation's parity",
            ),
            _ => (
                wreath(&format!("S{tiles}")),
                "the graph is neither bipartite nor twist bipartite, so every permutation is \
                 solvable with any turns",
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
