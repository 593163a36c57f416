//! A breadth-first search that is too simple to be wrong, for other tests to compare with, and
//! puzzles on arbitrary graphs for them to search.

use fastrand::Rng;
use puzgraph_engine::puzzle::{Board, Cell, Edge, Graph, Puzzle, Shape};
use std::collections::HashSet;

/// The boards at each distance from `start`, up to `max_depth`. Each layer is sorted.
pub fn layers(puzzle: &Puzzle, start: &Board, max_depth: usize) -> Vec<Vec<Board>> {
    let moves: Vec<_> = (0..puzzle.cells() as u32)
        .map(|cell| puzzle.moves(Cell(cell)))
        .collect();
    let mut seen = HashSet::from([start.clone()]);
    let mut layers = vec![vec![start.clone()]];
    while layers.len() <= max_depth {
        let mut next = Vec::new();
        for board in &layers[layers.len() - 1] {
            for slides in &moves[board.blank().index()] {
                let mut child = board.clone();
                for &slide in slides {
                    child.slide(slide, puzzle.sides());
                }
                if seen.insert(child.clone()) {
                    next.push(child);
                }
            }
        }
        if next.is_empty() {
            break;
        }
        next.sort();
        layers.push(next);
    }
    layers
}

/// The puzzle on a graph whose edges are given as `(from, to, twist)`, with tiles of `sides` sides.
pub fn graph(
    vertices: u32,
    edges: impl IntoIterator<Item = (u32, u32, u32)>,
    sides: u32,
) -> Puzzle {
    let names = (0..vertices).map(|vertex| vertex.to_string()).collect();
    let edges = edges
        .into_iter()
        .map(|(from, to, twist)| Edge {
            from: Cell(from),
            to: Cell(to),
            twist,
        })
        .collect();
    Puzzle::new(Shape::Graph(Graph::new(names, edges, sides).unwrap()))
}

/// A puzzle on a random graph, with a random home for the blank. The graph may be disconnected, and
/// may have cut vertices and parallel edges.
pub fn random_graph(rng: &mut Rng, vertices: u32, sides: u32) -> Puzzle {
    let attempts = rng.u32(vertices..=2 * vertices + 2);
    let mut edges = Vec::new();
    for _ in 0..attempts {
        let from = rng.u32(..vertices);
        let to = rng.u32(..vertices);
        let twist = if rng.bool() { rng.u32(..sides) } else { 0 };
        if from != to {
            edges.push((from, to, twist));
        }
    }
    let home = Cell(rng.u32(..vertices));
    graph(vertices, edges, sides).with_home(home).unwrap()
}
