//! Lays out any graph as if each pair of vertices were joined by a spring, whose natural length is
//! the number of edges between them.
//!
//! The method is stress majorization, from Gansner, Koren and North, "Graph Drawing by Stress
//! Majorization" (2004). It can settle in a tangle, so it is started from several places.

use super::Point;

const STARTS: u32 = 8;
const MAX_ROUNDS: usize = 200;
/// A layout has settled when no vertex moves as far as this in a round.
const SETTLED: f64 = 0.0005;
/// Multiples of this angle, in radians, spread evenly round a circle and never repeat.
const GOLDEN_ANGLE: f64 = 2.399_963;

/// Returns several layouts, the one with the least strained springs first.
pub fn layouts(neighbours: &[Vec<usize>]) -> Vec<Vec<Point>> {
    let lengths = spring_lengths(neighbours);
    let mut layouts = Vec::new();
    for start in 1..=STARTS {
        // Each start scatters the vertices along another spiral, so no random numbers are needed.
        let turn = f64::from(start) * GOLDEN_ANGLE;
        let mut places: Vec<Point> = (1..=neighbours.len())
            .map(|step| Point::at_angle(step as f64 * turn) * (step as f64).sqrt())
            .collect();
        settle(&mut places, &lengths);
        layouts.push(places);
    }
    layouts.sort_by(|a, b| stress(a, &lengths).total_cmp(&stress(b, &lengths)));
    layouts
}

/// Returns the number of edges between each two vertices. Two that no path joins are held a little
/// farther apart than any others.
fn spring_lengths(neighbours: &[Vec<usize>]) -> Vec<Vec<f64>> {
    let distances: Vec<_> = (0..neighbours.len())
        .map(|vertex| super::distances_from(vertex, neighbours))
        .collect();
    let apart = distances.iter().flatten().flatten().max().unwrap_or(&0) + 1;
    let mut lengths = Vec::new();
    for row in distances {
        let row = row.iter().map(|distance| distance.unwrap_or(apart));
        lengths.push(row.map(f64::from).collect());
    }
    lengths
}

/// A long spring is weak, so that it matters most that neighbours lie well.
fn stiffness(length: f64) -> f64 {
    1.0 / (length * length)
}

/// Moves one vertex after another to the mean of the places at which its springs would rest.
fn settle(places: &mut [Point], lengths: &[Vec<f64>]) {
    if places.len() < 2 {
        return;
    }
    for _ in 0..MAX_ROUNDS {
        let mut longest_move: f64 = 0.0;
        for (vertex, lengths) in lengths.iter().enumerate() {
            let place = places[vertex];
            let mut sum = Point::default();
            let mut total_stiffness = 0.0;
            for (other, &length) in lengths.iter().enumerate() {
                if other != vertex {
                    let rest = places[other] + (place - places[other]).direction() * length;
                    sum = sum + rest * stiffness(length);
                    total_stiffness += stiffness(length);
                }
            }
            places[vertex] = sum * (1.0 / total_stiffness);
            longest_move = longest_move.max((places[vertex] - place).length());
        }
        if longest_move < SETTLED {
            return;
        }
    }
}

/// Returns the energy in all the springs.
fn stress(places: &[Point], lengths: &[Vec<f64>]) -> f64 {
    let mut energy = 0.0;
    for (vertex, lengths) in lengths.iter().enumerate() {
        for (other, &length) in lengths[..vertex].iter().enumerate() {
            let stretch = (places[vertex] - places[other]).length() - length;
            energy += stiffness(length) * stretch * stretch;
        }
    }
    energy
}
