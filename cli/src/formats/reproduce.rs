//! Gives a reader what is needed to repeat a run: its command line, and the edges of its graph.

use super::words::shell_word;
use crate::cayley_args;
use crate::pattern_args::tile_list;
use puzgraph_engine::puzzle::{Builtin, Graph, Metric, Puzzle, Shape};
use puzgraph_engine::{Permutations, Summary};
use serde::{Deserialize, Serialize};

/// An edge of a graph, with its ends given by their names.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct NamedEdge {
    pub from: String,
    pub to: String,
    /// The turns that a tile gains when it slides from `from` to `to`.
    pub twist: u32,
}

/// Returns the edges of the run's graph, or `None` if it did not search a graph.
pub fn edges(summary: &Summary) -> Option<Vec<NamedEdge>> {
    let Shape::Graph(graph) = summary.puzzle_of_boards()?.shape() else {
        return None;
    };
    let names = graph.names();
    let named = graph.edges().iter().map(|edge| NamedEdge {
        from: names[edge.from.index()].clone(),
        to: names[edge.to.index()].clone(),
        twist: edge.twist,
    });
    Some(named.collect())
}

/// Returns one line of POSIX shell that counts the run's layers again. There is none for a library
/// user's own `Space`, or for a run that has no layer yet.
///
/// The line needs no file, so a graph is written into it. Its vertices are then numbered from 0 in
/// the order of the cells, which changes no count and no board. Options that cannot change a
/// count, such as the engine and the threads, are left out.
pub fn command(summary: &Summary) -> Option<String> {
    if summary.counts.is_empty() {
        return None;
    }
    let mut line = match &summary.permutations {
        Some(space) => permutations_command(space),
        None => puzzle_command(summary.puzzle_of_boards()?)?,
    };
    if let Some(pattern) = &summary.pattern {
        line += &format!(" --tiles {}", tile_list(pattern));
        if pattern.is_additive() {
            line += " --additive";
        }
    }
    if !summary.complete {
        line += &format!(" --max-depth {}", summary.depth());
    }
    Some(line)
}

fn permutations_command(space: &Permutations) -> String {
    let mut line = format!("puzgraph run {}", shell_word(&cayley_args::spec_of(space)));
    if !space.has_default_start() {
        let items: Vec<String> = space.start().iter().map(u8::to_string).collect();
        line += &format!(" --start {}", items.join(","));
    }
    line
}

fn puzzle_command(puzzle: &Puzzle) -> Option<String> {
    let mut line = match puzzle.shape() {
        Shape::Tray(grid) => format!("puzgraph run {}x{}", grid.rows(), grid.cols()),
        Shape::Torus(grid) => format!("puzgraph run torus:{}x{}", grid.rows(), grid.cols()),
        Shape::Graph(graph) => graph_command(puzzle, graph),
        _ => return None,
    };
    let home = puzzle.home();
    if home != Puzzle::new(puzzle.shape().clone()).home() {
        let cell = match puzzle.grid() {
            Some(_) => puzzle.cell_name(home),
            None => home.0.to_string(),
        };
        line += &format!(" --blank {cell}");
    }
    if puzzle.metric() == Metric::Multi {
        line += " --metric multi";
    }
    Some(line)
}

/// Returns the command for a graph, with the blank's home on its first vertex.
fn graph_command(puzzle: &Puzzle, graph: &Graph) -> String {
    for builtin in Builtin::ALL {
        if builtin.puzzle().shape() == puzzle.shape() {
            return format!("puzgraph run {}", builtin.name());
        }
    }
    if graph.sides() == 1 {
        let argument = format!("graph6:{}", graph6(graph));
        return format!("puzgraph run {}", shell_word(&argument));
    }
    // graph6 cannot hold twists, and no other notation fits into the argument itself.
    format!(
        "echo '{}' | puzgraph run graph:/dev/stdin --sides {}",
        dot(graph),
        graph.sides()
    )
}

/// Writes a graph in Brendan McKay's graph6 notation. That is the number of vertices and then the
/// upper triangle of the adjacency matrix, column by column, with six bits in each character.
fn graph6(graph: &Graph) -> String {
    const BITS: usize = 6;
    /// The character that stands for six zeros.
    const ZERO: u8 = b'?';
    /// This value announces a number of vertices that takes three characters.
    const LONG_SIZE: u8 = 63;

    let vertices = graph.names().len();
    let mut values = if vertices < usize::from(LONG_SIZE) {
        vec![vertices as u8]
    } else {
        vec![LONG_SIZE, 0, (vertices / 64) as u8, (vertices % 64) as u8]
    };
    let pairs_among = |vertices: usize| vertices * (vertices - 1) / 2;
    let mut matrix = vec![0; pairs_among(vertices).div_ceil(BITS)];
    for edge in graph.edges() {
        let bit = pairs_among(edge.to.index()) + edge.from.index();
        matrix[bit / BITS] |= 1 << (BITS - 1 - bit % BITS);
    }
    values.extend(matrix);
    let characters = values.into_iter().map(|value| char::from(ZERO + value));
    characters.collect()
}

/// Writes a graph on one line of Graphviz's DOT language. The vertices come first, so that one
/// without an edge is not lost and vertex 0 is the blank's home.
fn dot(graph: &Graph) -> String {
    let mut statements: Vec<String> = (0..graph.names().len())
        .map(|vertex| vertex.to_string())
        .collect();
    for edge in graph.edges() {
        let mut statement = format!("{} -- {}", edge.from.0, edge.to.0);
        if edge.twist != 0 {
            statement += &format!(" [twist={}]", edge.twist);
        }
        statements.push(statement);
    }
    format!("graph {{ {} }}", statements.join("; "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use puzgraph_engine::puzzle::{Cell, Edge, GraphText};

    fn random_graph(rng: &mut fastrand::Rng, vertices: u32, sides: u32) -> Graph {
        let mut edges = Vec::new();
        for _ in 0..2 * vertices {
            let from = Cell(rng.u32(..vertices));
            let to = Cell(rng.u32(..vertices));
            let twist = rng.u32(..sides);
            if from != to {
                edges.push(Edge { from, to, twist });
            }
        }
        let names = (0..vertices).map(|vertex| vertex.to_string()).collect();
        Graph::new(names, edges, sides).unwrap()
    }

    #[test]
    fn graphs_of_every_size_are_read_back_as_they_were_written() {
        let mut rng = fastrand::Rng::with_seed(1);
        for vertices in 1..=Graph::MAX_VERTICES as u32 {
            let plain = random_graph(&mut rng, vertices, 1);
            let read = GraphText::parse_graph6(&graph6(&plain), None).unwrap();
            assert_eq!(read.puzzle, Puzzle::new(Shape::Graph(plain)));

            let twisted = random_graph(&mut rng, vertices, 5);
            let read = GraphText::parse(&dot(&twisted), Some(5)).unwrap();
            assert_eq!(read.puzzle, Puzzle::new(Shape::Graph(twisted)));
        }
    }
}
