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
use super::solutions::{Effort, SolutionGraph};
use super::{Method, Solutions};
use crate::Cancel;
use crate::puzzle::path::board_after;
use crate::puzzle::{Board, Metric, Puzzle};
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::convert::Infallible;

/// A board is charged as at least this many cells, since even a tiny one takes memory and time.
const MIN_CELLS_CHARGED: usize = 16;

/// Finds the wanted solutions of a problem, and generates boards of at most `budget` cells in all.
/// Those that it keeps take at most `memory` bytes. If the search `is_patient`, it goes on past the
/// budget for as long as that memory lasts.
pub(super) fn search(
    problem: Problem,
    budget: usize,
    is_patient: bool,
    memory: u64,
    cancel: &Cancel,
) -> Result<Solutions, GaveUp> {
    let puzzle = problem.puzzle;
    let is_solved = problem.board == problem.goal;
    if !is_solved && cost_of_listing_moves(puzzle) > budget {
        return Err(GaveUp::at(1));
    }

    let most_boards = (budget / puzzle.cells().max(MIN_CELLS_CHARGED)) as u64;
    let allowed = Allowance {
        to_generate: if is_patient { u64::MAX } else { most_boards },
        to_keep: memory / bytes_per_board(puzzle),
    };
    let mut left = allowed;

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
        if !growing.add_layer(puzzle, &mut left, cancel) {
            let lacks_memory = left.to_keep == 0 && left.to_generate > 0;
            // Nothing tells how many boards a search without a budget would come to keep.
            let boards_wanted = if is_patient {
                most_boards.max(2 * allowed.to_keep)
            } else {
                most_boards
            };
            return Err(GaveUp {
                at_least,
                needs_bytes: lacks_memory.then(|| boards_wanted * bytes_per_board(puzzle)),
            });
        }
        shared = growing.frontier_shared_with(other);
    }

    let distance = forward.depth + backward.depth;
    let moves_left = distances_to_goal(puzzle, &forward, backward, shared);
    let is_nearer = |board: &Board, moves_made: usize| -> Result<bool, Infallible> {
        Ok(moves_left.get(board) == Some(&(distance - moves_made)))
    };
    let Ok(graph) = SolutionGraph::from_walk(problem, distance, is_nearer);
    let graph = graph.ok_or(GaveUp::at(distance))?;
    let effort = Effort {
        lower_bound: 0,
        nodes: allowed.to_generate - left.to_generate,
    };
    Ok(Solutions::from_search(graph, Method::Search, effort))
}

/// The numbers of boards that the search may still generate, and still keep.
#[derive(Clone, Copy)]
struct Allowance {
    to_generate: u64,
    to_keep: u64,
}

/// The most memory that a board takes while it is kept, both in a side's map and in its frontier.
fn bytes_per_board(puzzle: &Puzzle) -> u64 {
    /// What the allocator adds to each block.
    const BLOCK_OVERHEAD: usize = 16;
    let tiles_and_turns = 2 * (puzzle.cells() * size_of::<u32>() + BLOCK_OVERHEAD);
    // A map that is 7/8 full moves to one of twice the size, and for a moment both exist. Each slot
    // has one more byte, which says whether it is in use.
    let in_map = (size_of::<(Board, usize)>() + 1) * 3 * 8 / 7;
    let in_frontier = 2 * size_of::<Board>();
    (in_map + in_frontier + 2 * tiles_and_turns) as u64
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

    /// Adds the next layer, and takes its boards from what is `left`.
    ///
    /// Returns `false` if that runs out, the work is cancelled, or there is no new board.
    fn add_layer(&mut self, puzzle: &Puzzle, left: &mut Allowance, cancel: &Cancel) -> bool {
        for board in std::mem::take(&mut self.frontier) {
            for child in neighbours(puzzle, &board) {
                if left.to_generate == 0 || left.to_keep == 0 || cancel.is_cancelled() {
                    return false;
                }
                left.to_generate -= 1;
                if let Entry::Vacant(unseen) = self.depths.entry(child) {
                    left.to_keep -= 1;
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::notation::parse_board;
    use crate::solve::problem::Wanted;

    #[test]
    fn a_search_that_gives_up_says_whether_memory_was_the_cause() {
        const BUDGET_BOARDS: u64 = 100;
        let (puzzle, board) = parse_board("8 6 7/2 5 4/3 0 1", None).unwrap();
        let problem = Problem {
            puzzle: &puzzle,
            board: &board,
            goal: &puzzle.goal(),
            wanted: Wanted::First,
        };
        let budget = BUDGET_BOARDS as usize * MIN_CELLS_CHARGED;
        let per_board = bytes_per_board(&puzzle);
        let boards_needed = |is_patient, boards| {
            let outcome = search(
                problem,
                budget,
                is_patient,
                boards * per_board,
                &Cancel::new(),
            );
            outcome.unwrap_err().needs_bytes.map(|it| it / per_board)
        };
        assert_eq!(boards_needed(false, 10), Some(BUDGET_BOARDS));
        assert_eq!(boards_needed(false, BUDGET_BOARDS), None);
        assert_eq!(boards_needed(true, 10), Some(BUDGET_BOARDS));
        assert_eq!(boards_needed(true, 500), Some(1000));
    }
}
