//! A breadth-first search from both the board and the goal, for any puzzle.
//!
//! The search holds its boards in memory, and gives up when it has used its budget.
//!
//! The two sides grow a layer at a time until they share a board. Suppose that this happens when
//! the forward side is 3 moves deep and the backward side 4. Then the distance is 7, and every
//! shortest solution is on a shared board after 3 moves. The backward side knows how far its boards
//! are from the goal. Going back through the forward side from the shared boards adds the boards
//! that are 5, 6 and 7 moves from it, and then the solutions can be read off as from a table.

use super::problem::{GaveUp, Problem};
use super::solutions::SolutionGraph;
use crate::Cancel;
use crate::puzzle::path::board_after;
use crate::puzzle::{Board, Metric, Puzzle};
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::convert::Infallible;

/// A board is charged as at least this many cells, since even a tiny one takes memory and time.
const MIN_CELLS_CHARGED: usize = 16;

/// Finds the wanted solutions of a problem, and generates boards of at most `budget` cells in all.
pub(super) fn search(
    problem: Problem,
    mut budget: usize,
    cancel: &Cancel,
) -> Result<SolutionGraph, GaveUp> {
    let puzzle = problem.puzzle;
    let is_solved = problem.board == problem.goal;
    if !is_solved && cost_of_listing_moves(puzzle) > budget {
        return Err(GaveUp { at_least: 1 });
    }

    let mut forward = Side::starting_at(problem.board);
    let mut backward = Side::starting_at(problem.goal);
    let mut shared = forward.frontier_shared_with(&backward);
    while shared.is_empty() {
        let at_least = forward.depth + backward.depth + 1;
        // The side with the smaller frontier is the cheaper one to grow.
        let (growing, other) = if forward.frontier.len() < backward.frontier.len() {
            (&mut forward, &backward)
        } else {
            (&mut backward, &forward)
        };
        if !growing.add_layer(puzzle, &mut budget, cancel) {
            return Err(GaveUp { at_least });
        }
        shared = growing.frontier_shared_with(other);
    }

    let distance = forward.depth + backward.depth;
    let moves_left = distances_to_goal(puzzle, &forward, backward, shared);
    let is_nearer = |board: &Board, moves_made: usize| -> Result<bool, Infallible> {
        Ok(moves_left.get(board) == Some(&(distance - moves_made)))
    };
    let Ok(graph) = SolutionGraph::from_walk(problem, distance, is_nearer);
    graph.ok_or(GaveUp { at_least: distance })
}

/// About the number of slides in the list of one board's multi-tile moves. A line of `n` cells has
/// moves of up to `n` slides, so on a very long line even that list is over the budget.
fn cost_of_listing_moves(puzzle: &Puzzle) -> usize {
    let Some(grid) = puzzle.grid() else {
        return 0;
    };
    if puzzle.metric() == Metric::Single {
        return 0;
    }
    let longest_line = grid.rows().max(grid.cols());
    longest_line.saturating_mul(longest_line)
}

/// The distance to the goal of each board of the backward side, and of each board of the forward
/// side that lies on a shortest solution. `shared` holds the boards at which the sides met.
fn distances_to_goal(
    puzzle: &Puzzle,
    forward: &Side,
    backward: Side,
    shared: HashSet<Board>,
) -> HashMap<Board, usize> {
    let distance = forward.depth + backward.depth;
    let mut distances = backward.depths;
    let mut layer = shared;
    for depth in (0..forward.depth).rev() {
        layer = layer
            .iter()
            .flat_map(|board| neighbours(puzzle, board))
            .filter(|board| forward.depths.get(board) == Some(&depth))
            .collect();
        for board in &layer {
            distances.insert(board.clone(), distance - depth);
        }
    }
    distances
}

/// The breadth-first search from one of the two ends.
struct Side {
    /// Each board found so far, with its distance from this side's end.
    depths: HashMap<Board, usize>,
    /// The boards of the deepest layer.
    frontier: Vec<Board>,
    /// The depth of the frontier.
    depth: usize,
}

impl Side {
    fn starting_at(end: &Board) -> Self {
        Self {
            depths: HashMap::from([(end.clone(), 0)]),
            frontier: vec![end.clone()],
            depth: 0,
        }
    }

    /// Adds the next layer, and takes the cells of each board that it generates from `budget`.
    ///
    /// Returns `false` if the budget runs out, the work is cancelled, or there is no new board.
    fn add_layer(&mut self, puzzle: &Puzzle, budget: &mut usize, cancel: &Cancel) -> bool {
        let cost = puzzle.cells().max(MIN_CELLS_CHARGED);
        for board in std::mem::take(&mut self.frontier) {
            for child in neighbours(puzzle, &board) {
                if cost > *budget || cancel.is_cancelled() {
                    return false;
                }
                *budget -= cost;
                if let Entry::Vacant(unseen) = self.depths.entry(child) {
                    self.frontier.push(unseen.key().clone());
                    unseen.insert(self.depth + 1);
                }
            }
        }
        self.depth += 1;
        !self.frontier.is_empty()
    }

    /// The boards of this side's frontier that the other side has found too.
    fn frontier_shared_with(&self, other: &Self) -> HashSet<Board> {
        self.frontier
            .iter()
            .filter(|board| other.depths.contains_key(board))
            .cloned()
            .collect()
    }
}

fn neighbours(puzzle: &Puzzle, board: &Board) -> impl Iterator<Item = Board> {
    let moves = puzzle.moves(board.blank());
    moves
        .into_iter()
        .map(|slides| board_after(puzzle, board, &slides))
}
