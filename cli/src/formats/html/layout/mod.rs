//! Chooses where the vertices of a graph are drawn, so that a grid looks like a grid.
//!
//! [`springs`] gives any graph its natural shape, and [`lattice`] straightens one that is a part of
//! a grid. A dense graph has no natural shape in which tiles and edges stay apart, so its vertices
//! go on a circle. Lengths are in units of about one edge.

mod lattice;
mod point;
mod springs;

pub use point::Point;

use puzgraph_engine::puzzle::Graph;
use std::collections::VecDeque;
use std::f64::consts::TAU;

/// The least distance between two vertices, which keeps their tiles apart.
const VERTEX_CLEARANCE: f64 = 0.75;
/// The least distance between a vertex and an edge that does not end there.
const EDGE_CLEARANCE: f64 = 0.3;
/// A layout that would have to be enlarged by more than this to have those distances is not used.
const MAX_ENLARGEMENT: f64 = 1.8;

/// Returns the place of each vertex. The least `x` and the least `y` are 0.
pub fn of(graph: &Graph) -> Vec<Point> {
    let mut neighbours = vec![Vec::new(); graph.names().len()];
    for edge in graph.edges() {
        let (from, to) = (edge.from.index(), edge.to.index());
        if !neighbours[from].contains(&to) {
            neighbours[from].push(to);
            neighbours[to].push(from);
        }
    }
    let places = match natural_shape(&neighbours) {
        Some(places) => in_reading_order(places, &order_of_names(graph)),
        None => circle(neighbours.len()),
    };
    let corner = Point {
        x: places.iter().map(|place| place.x).fold(f64::MAX, f64::min),
        y: places.iter().map(|place| place.y).fold(f64::MAX, f64::min),
    };
    places.into_iter().map(|place| place - corner).collect()
}

/// Returns the best layout in which no tile touches another tile or another tile's edge.
fn natural_shape(neighbours: &[Vec<usize>]) -> Option<Vec<Point>> {
    let layouts: Vec<_> = springs::layouts(neighbours)
        .into_iter()
        .map(|places| levelled(places, neighbours))
        .collect();
    if let Some(places) = lattice::fit(neighbours, &layouts[0]) {
        return Some(places);
    }
    for places in layouts {
        let enlargement = needed_enlargement(&places, neighbours);
        if enlargement <= MAX_ENLARGEMENT {
            return Some(places.iter().map(|&place| place * enlargement).collect());
        }
    }
    None
}

/// Returns the number of edges from `start` to each vertex that can be reached from it.
fn distances_from(start: usize, neighbours: &[Vec<usize>]) -> Vec<Option<u32>> {
    let mut distances = vec![None; neighbours.len()];
    let mut queue = VecDeque::from([(start, 0)]);
    while let Some((vertex, distance)) = queue.pop_front() {
        if distances[vertex].is_none() {
            distances[vertex] = Some(distance);
            queue.extend(neighbours[vertex].iter().map(|&next| (next, distance + 1)));
        }
    }
    distances
}

/// Turns a layout so that its edges are as nearly level or upright as they can be.
fn levelled(places: Vec<Point>, neighbours: &[Vec<usize>]) -> Vec<Point> {
    // Four times an angle is the same for two edges at right angles, so those can be averaged.
    let mut sum = Point::default();
    for (vertex, others) in neighbours.iter().enumerate() {
        for &other in others {
            let edge = places[other] - places[vertex];
            sum = sum + Point::at_angle(4.0 * edge.y.atan2(edge.x));
        }
    }
    let right = Point::at_angle(sum.y.atan2(sum.x) / 4.0);
    places.iter().map(|place| place.seen_along(right)).collect()
}

/// Returns the factor, of at least 1, by which a layout must grow to keep its tiles clear.
fn needed_enlargement(places: &[Point], neighbours: &[Vec<usize>]) -> f64 {
    let mut factor: f64 = 1.0;
    for (vertex, &place) in places.iter().enumerate() {
        for (from, &start) in places.iter().enumerate() {
            if from == vertex {
                continue;
            }
            factor = factor.max(VERTEX_CLEARANCE / (place - start).length());
            for &to in &neighbours[from] {
                if to != vertex {
                    factor = factor.max(EDGE_CLEARANCE / place.distance_to_line(start, places[to]));
                }
            }
        }
    }
    factor
}

/// Returns the vertices sorted by the numbers in their names, and then alphabetically. For names
/// such as `(0, 9)`, `(0, 10)` and `(1, 0)`, that is the order in which a grid is read.
fn order_of_names(graph: &Graph) -> Vec<usize> {
    let mut order: Vec<usize> = (0..graph.names().len()).collect();
    order.sort_by_cached_key(|&vertex| {
        let name = &graph.names()[vertex];
        let parts = name.split(|c: char| !c.is_ascii_digit());
        let numbers: Vec<u64> = parts.filter_map(|digits| digits.parse().ok()).collect();
        (numbers, name)
    });
    order
}

/// Turns and mirrors a layout so that reading it by rows meets the vertices as nearly as possible
/// in `order`.
fn in_reading_order(mut places: Vec<Point>, order: &[usize]) -> Vec<Point> {
    let mut best = places.clone();
    for _ in 0..4 {
        places = places.iter().map(|place| place.quarter_turned()).collect();
        let mirrored = places.iter().map(|&Point { x, y }| Point { x: -x, y });
        for candidate in [places.clone(), mirrored.collect()] {
            if pairs_in_reading_order(&candidate, order) > pairs_in_reading_order(&best, order) {
                best = candidate;
            }
        }
    }
    best
}

/// Counts the pairs of vertices of which the later is in a lower row, or to the right in the same.
fn pairs_in_reading_order(places: &[Point], order: &[usize]) -> usize {
    const HALF_ROW: f64 = 0.5;
    let mut pairs = 0;
    for (index, &later) in order.iter().enumerate() {
        for &earlier in &order[..index] {
            let step = places[later] - places[earlier];
            if step.y > HALF_ROW || (step.y > -HALF_ROW && step.x > 0.0) {
                pairs += 1;
            }
        }
    }
    pairs
}

/// Spreads the vertices evenly round a circle, clockwise from the top and one unit apart.
fn circle(vertices: usize) -> Vec<Point> {
    let angle = TAU / vertices as f64;
    let radius = (0.5 / (angle / 2.0).sin()).max(1.0);
    (0..vertices)
        .map(|vertex| Point::at_angle(vertex as f64 * angle - TAU / 4.0) * radius)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use puzgraph_engine::puzzle::{Builtin, Cell, Edge, Shape};

    fn graph(vertices: usize, mut are_joined: impl FnMut(usize, usize) -> bool) -> Graph {
        let mut edges = Vec::new();
        for to in 0..vertices {
            for from in (0..to).filter(|&from| are_joined(from, to)) {
                edges.push(Edge {
                    from: Cell(from as u32),
                    to: Cell(to as u32),
                    twist: 0,
                });
            }
        }
        let names = (0..vertices).map(|vertex| vertex.to_string()).collect();
        Graph::new(names, edges, 1).unwrap()
    }

    /// Returns the cells of a picture in reading order. Its rows have `/` between them.
    fn cells(picture: &str) -> Vec<Point> {
        let mut cells = Vec::new();
        for (y, row) in picture.split('/').enumerate() {
            for (x, _) in row.match_indices('#') {
                cells.push(Point {
                    x: x as f64,
                    y: y as f64,
                });
            }
        }
        cells
    }

    fn graph_of_cells(cells: &[Point]) -> Graph {
        graph(cells.len(), |a, b| (cells[a] - cells[b]).length() == 1.0)
    }

    const PICTURES: [&str; 9] = [
        "##/##",
        "####/####/####",
        "##/##/##/##/##",
        "################/################",
        "##../##../####/####",
        "##.##/##.##/#####/#####",
        "#####/#####/##.##/#####/#####",
        ".##./####/####/.##.",
        "######/######/######/######/######/######",
    ];

    #[test]
    fn a_grid_that_is_numbered_by_rows_is_drawn_as_it_is_written() {
        for picture in PICTURES {
            let cells = cells(picture);
            assert_eq!(of(&graph_of_cells(&cells)), cells, "{picture}");
        }
    }

    #[test]
    fn a_grid_keeps_its_shape_however_it_is_numbered() {
        let mut rng = fastrand::Rng::with_seed(1);
        for picture in PICTURES {
            let mut cells = cells(picture);
            rng.shuffle(&mut cells);
            let places = of(&graph_of_cells(&cells));
            for a in 0..cells.len() {
                for b in 0..a {
                    let drawn = (places[a] - places[b]).length();
                    assert_eq!(drawn, (cells[a] - cells[b]).length(), "{picture}");
                }
            }
        }
    }

    #[test]
    fn a_grid_whose_names_are_coordinates_is_drawn_by_them() {
        let mut cells = cells("####/####/####");
        fastrand::Rng::with_seed(3).shuffle(&mut cells);
        let names = cells.iter().map(|cell| format!("({}, {})", cell.y, cell.x));
        let edges = graph_of_cells(&cells).edges().to_vec();
        assert_eq!(of(&Graph::new(names.collect(), edges, 1).unwrap()), cells);
    }

    #[test]
    fn no_two_tiles_of_any_graph_touch() {
        let mut rng = fastrand::Rng::with_seed(2);
        let mut graphs = Vec::new();
        for vertices in [1, 2, 3, 5, 8, 13, 20] {
            for density in [0.0, 0.15, 0.3, 0.6, 1.0] {
                graphs.push(graph(vertices, |_, _| rng.f64() < density));
            }
        }
        for builtin in Builtin::ALL {
            if let Shape::Graph(graph) = builtin.puzzle().shape() {
                graphs.push(graph.clone());
            }
        }
        for graph in graphs {
            let places = of(&graph);
            assert_eq!(places.len(), graph.names().len());
            for (vertex, &place) in places.iter().enumerate() {
                assert!(place.x >= 0.0 && place.y >= 0.0, "{graph:?}");
                for &other in &places[..vertex] {
                    assert!(
                        (place - other).length() > 0.99 * VERTEX_CLEARANCE,
                        "{graph:?}"
                    );
                }
            }
        }
    }
}
