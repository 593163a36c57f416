//! Plain searches and random puzzles, to test the clever code against.

use fastrand::Rng;
use puzgraph_engine::puzzle::{Board, Cell, Edge, Graph, Puzzle, Shape};
use std::collections::HashSet;

/// The boards at each distance from `start` up to `max_depth`, each layer in order.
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

/// The puzzle on edges given as (from, to, twist).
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

/// A puzzle on any graph: it may be disconnected, or have cut vertices or parallel edges.
pub fn random_graph(rng: &mut Rng, vertices: u32, sides: u32) -> Puzzle {
    let edges: Vec<_> = (0..rng.u32(vertices..=2 * vertices + 2))
        .map(|_| {
            (
                rng.u32(..vertices),
                rng.u32(..vertices),
                if rng.bool() { rng.u32(..sides) } else { 0 },
            )
        })
        .filter(|(from, to, _)| from != to)
        .collect();
    graph(vertices, edges, sides)
        .with_home(Cell(rng.u32(..vertices)))
        .unwrap()
}
