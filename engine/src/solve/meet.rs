//! A breadth-first search from both ends, of bounded size, for any puzzle.

use super::solutions::Ways;
use crate::Cancel;
use crate::puzzle::path::after;
use crate::puzzle::{Board, Puzzle};
use std::collections::{HashMap, HashSet};
use std::convert::Infallible;

/// The boards within some distance of one end.
struct Ball {
    distance: HashMap<Board, usize>,
    rim: Vec<Board>,
    radius: usize,
}

impl Ball {
    fn around(centre: &Board) -> Self {
        Self {
            distance: HashMap::from([(centre.clone(), 0)]),
            rim: vec![centre.clone()],
            radius: 0,
        }
    }

    /// Adds a layer, and pays for each board met by its size. Returns `None` if the budget does not last.
    fn grow(&mut self, puzzle: &Puzzle, budget: &mut usize, cancel: &Cancel) -> Option<()> {
        for board in std::mem::take(&mut self.rim) {
            for child in neighbours(puzzle, &board) {
                *budget = budget
                    .checked_sub(puzzle.cells().max(16))
                    .filter(|_| !cancel.is_cancelled())?;
                self.distance.entry(child).or_insert_with_key(|child| {
                    self.rim.push(child.clone());
                    self.radius + 1
                });
            }
        }
        self.radius += 1;
        (!self.rim.is_empty()).then_some(())
    }
}

fn neighbours(puzzle: &Puzzle, board: &Board) -> impl Iterator<Item = Board> {
    puzzle
        .moves(board.blank())
        .into_iter()
        .map(|slides| after(puzzle, board, &slides))
}

/// The first or all of the shortest solutions of a solvable board, meeting boards of at most `budget` cells in all.
///
/// The error is a lower bound on the distance.
pub(super) fn search(
    puzzle: &Puzzle,
    (board, goal): (&Board, &Board),
    all: bool,
    mut budget: usize,
    cancel: &Cancel,
) -> Result<Ways, usize> {
    // The multi-tile moves along one line alone take the square of its length to list.
    let longest_line = puzzle.grid().map_or(0, |grid| grid.rows().max(grid.cols()));
    if board != goal && longest_line.saturating_mul(longest_line) > budget {
        return Err(1);
    }
    let (mut near, mut far) = (Ball::around(board), Ball::around(goal));
    let mut met: HashSet<Board> = HashSet::from_iter((board == goal).then(|| goal.clone()));
    while met.is_empty() {
        let bound = near.radius + far.radius + 1;
        let (small, other) = if near.rim.len() < far.rim.len() {
            (&mut near, &far)
        } else {
            (&mut far, &near)
        };
        small.grow(puzzle, &mut budget, cancel).ok_or(bound)?;
        met = small
            .rim
            .iter()
            .filter(|board| other.distance.contains_key(board))
            .cloned()
            .collect();
    }

    // The near ball learns the distances to the goal of those of its boards that lie on a solution.
    let distance = near.radius + far.radius;
    let mut left = far.distance;
    for made in (0..near.radius).rev() {
        let before = met.iter().flat_map(|board| neighbours(puzzle, board));
        met = before
            .filter(|board| near.distance.get(board) == Some(&made))
            .collect();
        left.extend(met.iter().map(|board| (board.clone(), distance - made)));
    }
    let is_nearer =
        |board: &Board, made| Ok::<_, Infallible>(left.get(board) == Some(&(distance - made)));
    let Ok(ways) = Ways::downhill(puzzle, (board, goal), (all, distance), is_nearer);
    ways.ok_or(distance)
}
