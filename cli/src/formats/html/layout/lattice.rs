//! Puts a graph on the square lattice, with every edge one step long, if it fits there.
//!
//! Deciding that is hard in general, so this is a backtracking search with a budget. A layout by
//! springs says which direction to try first, and with that a grid seldom needs a step back.

use super::Point;

/// The search gives up after trying this many places.
const MAX_TRIES: u32 = 50_000;
const STEPS: [Point; 4] = [
    Point { x: 1.0, y: 0.0 },
    Point { x: 0.0, y: 1.0 },
    Point { x: -1.0, y: 0.0 },
    Point { x: 0.0, y: -1.0 },
];

/// Returns a place with whole coordinates for each vertex, in about the shape of `guide`.
///
/// Only a connected graph with a square in it is placed. Paths, trees and rings would fit too, but
/// they look better as the springs leave them.
pub fn fit(neighbours: &[Vec<usize>], guide: &[Point]) -> Option<Vec<Point>> {
    let distances = super::distances_from(0, neighbours);
    if distances.contains(&None) || !has_square(neighbours) {
        return None;
    }
    // In this order, each vertex but the first has a neighbour that is placed before it.
    let mut order: Vec<usize> = (0..neighbours.len()).collect();
    order.sort_by_key(|&vertex| distances[vertex]);

    let mut search = Search {
        neighbours,
        guide,
        places: vec![None; neighbours.len()],
        tries: 0,
    };
    search.places[0] = Some(Point::default());
    if !search.place_all(&order[1..]) {
        return None;
    }
    search.places.into_iter().collect()
}

/// Whether any two vertices share two neighbours.
fn has_square(neighbours: &[Vec<usize>]) -> bool {
    for (vertex, own) in neighbours.iter().enumerate() {
        for others in &neighbours[..vertex] {
            if own.iter().filter(|shared| others.contains(shared)).count() >= 2 {
                return true;
            }
        }
    }
    false
}

struct Search<'a> {
    neighbours: &'a [Vec<usize>],
    guide: &'a [Point],
    places: Vec<Option<Point>>,
    tries: u32,
}

impl Search<'_> {
    /// Places `vertices` in order. If that fails, it leaves them all without a place.
    fn place_all(&mut self, vertices: &[usize]) -> bool {
        let Some((&vertex, rest)) = vertices.split_first() else {
            return true;
        };
        for place in self.candidates(vertex) {
            if self.tries == MAX_TRIES {
                break;
            }
            self.tries += 1;
            self.places[vertex] = Some(place);
            if self.place_all(rest) {
                return true;
            }
        }
        self.places[vertex] = None;
        false
    }

    /// Returns the free places that adjoin every placed neighbour of `vertex`, the likeliest first.
    fn candidates(&self, vertex: usize) -> Vec<Point> {
        let mut anchors = Vec::new();
        let mut heading = Point::default();
        for &neighbour in &self.neighbours[vertex] {
            if let Some(place) = self.places[neighbour] {
                anchors.push(place);
                heading = heading + (self.guide[vertex] - self.guide[neighbour]);
            }
        }
        let mut steps = STEPS;
        steps.sort_by(|a, b| b.dot(heading).total_cmp(&a.dot(heading)));
        let mut candidates = steps.map(|step| anchors[0] + step).to_vec();
        // Whole numbers are exact in floating point, so they can be compared for equality.
        candidates.retain(|&place| {
            let adjoins_all = anchors
                .iter()
                .all(|&anchor| (place - anchor).length() == 1.0);
            adjoins_all && !self.places.contains(&Some(place))
        });
        candidates
    }
}
