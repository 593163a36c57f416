//! The shortest solutions of one board.
//!
//! A board can have far more shortest solutions than could be listed, so they are held as a graph
//! in which solutions share their common parts.

use super::problem::{Problem, Wanted};
use crate::puzzle::path::{Path, board_after};
use crate::puzzle::{Board, Slide};
use num_bigint::BigUint;
use std::collections::HashMap;

/// How a board was solved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// By following a table of distances to the goal.
    Table,
    /// By IDA* with pattern databases.
    Patterns,
    /// By a search that needs no file.
    Search,
}

/// Shortest solutions of a board: the first one or all of them, whichever was asked for.
///
/// Solutions are ordered move by move, and moves by the cells that the blank visits. The first
/// solution is therefore the same whichever [`Method`] found it.
#[derive(Clone, Debug)]
pub struct Solutions {
    graph: SolutionGraph,
    method: Method,
    /// The puzzle's number of boards at each distance, if the solutions came from a table.
    counts: Option<Vec<u64>>,
    /// What the search knew and did, if the solutions came from one.
    effort: Option<Effort>,
}

/// What a search knew at its start, and how much it had to do.
#[derive(Clone, Copy, Debug)]
pub(super) struct Effort {
    pub lower_bound: usize,
    pub nodes: u64,
}

impl Solutions {
    pub(super) fn from_search(graph: SolutionGraph, method: Method, effort: Effort) -> Self {
        Self {
            graph,
            method,
            counts: None,
            effort: Some(effort),
        }
    }

    pub(super) fn from_table(graph: SolutionGraph, counts: &[u64]) -> Self {
        Self {
            graph,
            method: Method::Table,
            counts: Some(counts.to_vec()),
            effort: None,
        }
    }

    /// The number of moves in each solution.
    pub fn distance(&self) -> usize {
        let mut distance = 0;
        let mut node = START;
        while let Some(edge) = self.graph.edges[node].first() {
            distance += 1;
            node = edge.to;
        }
        distance
    }

    /// The first solution.
    pub fn first(&self) -> Path {
        self.iter().next().unwrap_or_default()
    }

    /// The number of solutions held, which is found without listing them.
    pub fn count(&self) -> BigUint {
        // The goal has one path to itself, and any other node has those of its successors. Edges
        // lead to higher numbers, so going backwards counts the successors first.
        let mut paths_from = vec![BigUint::from(1u8); self.graph.edges.len()];
        for (node, edges) in self.graph.edges.iter().enumerate().rev() {
            if !edges.is_empty() {
                paths_from[node] = edges.iter().map(|edge| &paths_from[edge.to]).sum();
            }
        }
        paths_from.swap_remove(START)
    }

    /// The solutions held, in order.
    pub fn iter(&self) -> impl Iterator<Item = Path> {
        Paths {
            graph: &self.graph,
            choices: Vec::new(),
            finished: false,
        }
    }

    /// How the solutions were found.
    pub fn method(&self) -> Method {
        self.method
    }

    /// The method's estimate of the distance before it made any move. A table's is exact, and a
    /// search from both ends, which makes no estimate, gives 0.
    pub fn lower_bound(&self) -> usize {
        match self.effort {
            Some(effort) => effort.lower_bound,
            None => self.distance(),
        }
    }

    /// The number of boards that the search generated, or `None` if a table gave the solutions.
    /// On several threads it may differ a little from one time to the next.
    pub fn nodes(&self) -> Option<u64> {
        self.effort.map(|effort| effort.nodes)
    }

    /// How many solvable boards lie farther from the goal, and how many there are in all. This is
    /// known only if the board was solved from a table.
    pub fn harder(&self) -> Option<(u64, u64)> {
        let counts = self.counts.as_ref()?;
        let farther = counts.iter().skip(self.distance() + 1).sum();
        let total = counts.iter().sum();
        Some((farther, total))
    }
}

/// The node of the board that is being solved.
const START: usize = 0;

/// A directed graph whose paths from [`START`] to a node without edges are the solutions.
///
/// A node stands for a board on a solution, and an edge for a move that leads nearer to the goal.
/// Every edge leads to a node with a higher number.
#[derive(Clone, Debug)]
pub(super) struct SolutionGraph {
    /// The edges that leave each node, in the order of their moves.
    edges: Vec<Vec<Edge>>,
}

#[derive(Clone, Debug)]
struct Edge {
    slides: Vec<Slide>,
    to: usize,
}

impl SolutionGraph {
    fn with_start_only() -> Self {
        Self {
            edges: vec![Vec::new()],
        }
    }

    fn add_node(&mut self) -> usize {
        self.edges.push(Vec::new());
        self.edges.len() - 1
    }

    /// Joins sorted paths of one length into a tree.
    pub fn from_paths(paths: &[Path]) -> Self {
        let mut graph = Self::with_start_only();
        for path in paths {
            let mut node = START;
            for slides in path.moves() {
                // The paths are sorted, so only a node's newest edge can have the same move.
                node = match graph.edges[node].last() {
                    Some(edge) if edge.slides == slides => edge.to,
                    _ => {
                        let to = graph.add_node();
                        let slides = slides.to_vec();
                        graph.edges[node].push(Edge { slides, to });
                        to
                    }
                };
            }
        }
        graph
    }

    /// Walks from the problem's board to its goal, a layer of boards at a time.
    ///
    /// `is_nearer(board, moves_made)` says whether a board that is reached by that many moves is
    /// nearer to the goal than the board before it. The result is `None` if some board has no
    /// nearer neighbour, or if the walk has not ended at the goal after `max_moves` moves.
    pub fn from_walk<E>(
        problem: Problem,
        max_moves: usize,
        mut is_nearer: impl FnMut(&Board, usize) -> Result<bool, E>,
    ) -> Result<Option<Self>, E> {
        let mut graph = Self::with_start_only();
        // The boards that the walk has reached, each with its node.
        let mut layer = HashMap::from([(problem.board.clone(), START)]);
        for moves_made in 1..=max_moves {
            if layer.contains_key(problem.goal) {
                break;
            }
            let mut next_layer = HashMap::new();
            for (board, node) in layer {
                for slides in problem.puzzle.moves(board.blank()) {
                    let child = board_after(problem.puzzle, &board, &slides);
                    if !is_nearer(&child, moves_made)? {
                        continue;
                    }
                    let to = *next_layer.entry(child).or_insert_with(|| graph.add_node());
                    graph.edges[node].push(Edge { slides, to });
                    if problem.wanted == Wanted::First {
                        break;
                    }
                }
                if graph.edges[node].is_empty() {
                    return Ok(None);
                }
            }
            layer = next_layer;
        }
        if layer.len() == 1 && layer.contains_key(problem.goal) {
            Ok(Some(graph))
        } else {
            Ok(None)
        }
    }
}

/// Lists the paths of a [`SolutionGraph`] in order, by a depth-first search.
struct Paths<'a> {
    graph: &'a SolutionGraph,
    /// For each of the first moves of the next path, the edges that are still to be tried there.
    /// The path takes the first edge of each.
    choices: Vec<&'a [Edge]>,
    finished: bool,
}

impl Paths<'_> {
    /// Extends the choices to the goal, by the first edge of each node.
    fn extend_to_goal(&mut self) {
        let mut node = match self.choices.last() {
            Some(edges) => edges[0].to,
            None => START,
        };
        while let Some(edge) = self.graph.edges[node].first() {
            self.choices.push(&self.graph.edges[node]);
            node = edge.to;
        }
    }

    /// Goes back to the last move that has another edge to try, and chooses that edge.
    fn backtrack(&mut self) {
        while let Some(edges) = self.choices.pop() {
            if edges.len() > 1 {
                self.choices.push(&edges[1..]);
                return;
            }
        }
        self.finished = true;
    }
}

impl Iterator for Paths<'_> {
    type Item = Path;

    fn next(&mut self) -> Option<Path> {
        if self.finished {
            return None;
        }
        self.extend_to_goal();
        let mut path = Path::default();
        for edges in &self.choices {
            path.push(&edges[0].slides);
        }
        self.backtrack();
        Some(path)
    }
}
