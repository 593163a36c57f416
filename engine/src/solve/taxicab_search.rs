//! IDA* with the taxicab sum (or Manhattan distance), for single-tile trays of any size.
//!
//! The search needs no file, and gives up when it has used a budget of steps.
//!
//! Each slide takes one tile a cell nearer to its home or a cell farther from it. A slide of the
//! second kind is called a *detour*, and makes a solution two moves longer than the taxicab sum:
//! one move for the detour, and one to take the tile back. For example, a board whose sum is 10
//! has a solution of 14 moves exactly when it has one with two detours. So the search tries all
//! paths without a detour, then all with up to one, and so on. A path that reaches the length of
//! the sum plus twice the allowed detours has brought the sum down to zero, and is a solution.

use super::problem::{GaveUp, Problem, Wanted};
use super::solutions::{Effort, SolutionGraph};
use super::{Method, Solutions};
use crate::Cancel;
use crate::puzzle::taxicab::goal_cells;
use crate::puzzle::{Cell, Grid, Path};

// The directions in which the blank can move. They are tried in this order, which is that of the
// cells that they lead to, so the solutions are found in order.
const UP: usize = 0;
const LEFT: usize = 1;
const RIGHT: usize = 2;
const DOWN: usize = 3;
const DIRECTIONS: usize = 4;

/// The search looks at its [`Cancel`] flag after this many steps, which take under a millisecond.
const STEPS_BETWEEN_CHECKS: usize = 1 << 16;
/// The most memory that one move of a solution takes, in its path and in the graph of solutions.
const BYTES_PER_MOVE: u64 = 256;

/// What a search may use.
#[derive(Clone, Copy)]
pub(super) struct Budget<'a> {
    pub steps: usize,
    /// The memory for the solutions. The search itself takes next to none.
    pub bytes: u64,
    pub cancel: &'a Cancel,
}

/// Finds the wanted solutions of a problem on `grid`. `on_bound` is told each length that is
/// tried.
pub(super) fn search(
    problem: Problem,
    grid: Grid,
    budget: Budget,
    on_bound: impl Fn(usize),
) -> Result<Solutions, GaveUp> {
    let mut search = TaxicabSearch::new(problem, grid, budget);
    let mut detours = 0;
    loop {
        on_bound(search.taxicab_sum + 2 * detours);
        let paths = search.solutions(detours)?;
        if !paths.is_empty() {
            let effort = Effort {
                lower_bound: search.taxicab_sum,
                nodes: search.nodes,
            };
            let graph = SolutionGraph::from_paths(&paths);
            return Ok(Solutions::from_search(graph, Method::Search, effort));
        }
        detours += 1;
    }
}

#[derive(Clone, Copy)]
struct Coordinates {
    row: usize,
    col: usize,
}

impl Coordinates {
    #[inline]
    fn distance(self, other: Self) -> usize {
        self.row.abs_diff(other.row) + self.col.abs_diff(other.col)
    }
}

/// One board of the path that is being tried.
#[derive(Clone, Copy)]
struct StackEntry {
    blank: usize,
    next_direction: usize,
    detours_left: usize,
}

struct TaxicabSearch<'a> {
    grid: Grid,
    wanted: Wanted,
    /// The row and column of each cell, which spare the inner loop a division.
    coordinates: Vec<Coordinates>,
    /// The current board, as the home of the tile on each cell.
    homes: Vec<Coordinates>,
    /// The blank's cell on the problem's board.
    first_blank: usize,
    /// The taxicab sum of the problem's board.
    taxicab_sum: usize,
    budget: Budget<'a>,
    steps_taken: usize,
    /// The number of boards generated, including those that had no detour left to be made.
    nodes: u64,
    /// The number of steps after which the budget is next looked at.
    next_check: usize,
}

impl<'a> TaxicabSearch<'a> {
    fn new(problem: Problem, grid: Grid, budget: Budget<'a>) -> Self {
        let mut coordinates = Vec::with_capacity(grid.cells());
        for row in 0..grid.rows() {
            for col in 0..grid.cols() {
                coordinates.push(Coordinates { row, col });
            }
        }
        let homes: Vec<Coordinates> = goal_cells(problem.board, problem.goal)
            .iter()
            .map(|home| coordinates[home.index()])
            .collect();
        let first_blank = problem.board.blank().index();
        let taxicab_sum = (0..grid.cells())
            .filter(|&cell| cell != first_blank)
            .map(|cell| coordinates[cell].distance(homes[cell]))
            .sum();
        Self {
            grid,
            wanted: problem.wanted,
            coordinates,
            homes,
            first_blank,
            taxicab_sum,
            budget,
            steps_taken: 0,
            nodes: 0,
            next_check: STEPS_BETWEEN_CHECKS.min(budget.steps),
        }
    }

    /// Counts some steps, and says whether the search may take them.
    #[inline]
    fn take_steps(&mut self, steps: usize) -> bool {
        self.steps_taken += steps;
        if self.steps_taken <= self.next_check {
            return true;
        }
        self.next_check = (self.steps_taken + STEPS_BETWEEN_CHECKS).min(self.budget.steps);
        self.steps_taken <= self.budget.steps && !self.budget.cancel.is_cancelled()
    }

    /// The wanted solutions with this many detours, given that there is none with fewer.
    ///
    /// If there is no such solution, the board is left as it was found.
    fn solutions(&mut self, detours: usize) -> Result<Vec<Path>, GaveUp> {
        let length = self.taxicab_sum + 2 * detours;
        let mut paths = Vec::new();
        let mut solution_bytes = 0;
        // On a large tray a path can be too long for recursion, so the stack is explicit.
        let mut stack = vec![StackEntry {
            blank: self.first_blank,
            next_direction: UP,
            detours_left: detours,
        }];
        while let Some(&top) = stack.last() {
            let moves_made = stack.len() - 1;
            let is_solved = moves_made == length;

            // A solution is charged by its length, since writing it down takes that long.
            let cost = if is_solved { length + 1 } else { 1 };
            let is_finished = is_solved && self.wanted == Wanted::First;
            if !is_finished && !self.take_steps(cost) {
                return Err(GaveUp::at(length));
            }

            if is_solved {
                // Solutions that do not fit are still counted, to tell how much memory would do.
                solution_bytes += length as u64 * BYTES_PER_MOVE;
                if solution_bytes <= self.budget.bytes {
                    let cells = stack[1..].iter().map(|entry| Cell(entry.blank as u32));
                    paths.push(Path::through(cells));
                }
                if is_finished {
                    break;
                }
            }
            if is_solved || top.next_direction == DIRECTIONS {
                stack.pop();
                if let Some(parent) = stack.last() {
                    self.homes.swap(top.blank, parent.blank);
                }
                continue;
            }

            stack[moves_made].next_direction += 1;
            let Some(from) = self.neighbour(top.blank, top.next_direction) else {
                continue;
            };
            let undoes_last_slide = moves_made > 0 && stack[moves_made - 1].blank == from;
            let detours_needed = usize::from(self.is_detour(from, top.blank));
            self.nodes += u64::from(!undoes_last_slide);
            if !undoes_last_slide && detours_needed <= top.detours_left {
                self.homes.swap(top.blank, from);
                stack.push(StackEntry {
                    blank: from,
                    next_direction: UP,
                    detours_left: top.detours_left - detours_needed,
                });
            }
        }
        if solution_bytes > self.budget.bytes {
            return Err(GaveUp {
                at_least: length,
                needs_bytes: Some(solution_bytes),
            });
        }
        Ok(paths)
    }

    /// The cell beside `cell` in a direction, unless the edge of the tray is there.
    #[inline]
    fn neighbour(&self, cell: usize, direction: usize) -> Option<usize> {
        let Coordinates { row, col } = self.coordinates[cell];
        match direction {
            UP if row > 0 => Some(cell - self.grid.cols()),
            LEFT if col > 0 => Some(cell - 1),
            RIGHT if col + 1 < self.grid.cols() => Some(cell + 1),
            DOWN if row + 1 < self.grid.rows() => Some(cell + self.grid.cols()),
            _ => None,
        }
    }

    /// Whether sliding the tile on `from` to `to` takes it farther from its home.
    #[inline]
    fn is_detour(&self, from: usize, to: usize) -> bool {
        let home = self.homes[from];
        self.coordinates[to].distance(home) > self.coordinates[from].distance(home)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::notation::parse_board;

    /// Looks for all solutions of a board, with no limit on the steps.
    fn search_all(text: &str, bytes: u64, cancel: &Cancel) -> Result<Solutions, GaveUp> {
        let (puzzle, board) = parse_board(text, None).unwrap();
        let problem = Problem {
            puzzle: &puzzle,
            board: &board,
            goal: &puzzle.goal(),
            wanted: Wanted::All,
        };
        let budget = Budget {
            steps: usize::MAX,
            bytes,
            cancel,
        };
        search(problem, puzzle.grid().unwrap(), budget, |_| {})
    }

    #[test]
    fn a_cancelled_search_stops_with_steps_left() {
        let cancel = Cancel::new();
        cancel.cancel();
        let gave_up = search_all("8 6 7/2 5 4/3 0 1", u64::MAX, &cancel).unwrap_err();
        assert!(gave_up.at_least < 31);
    }

    #[test]
    fn a_solution_that_is_reached_with_the_last_step_is_kept() {
        let (puzzle, board) = parse_board("1 2 3/4 5 0/7 8 6", None).unwrap();
        let problem = Problem {
            puzzle: &puzzle,
            board: &board,
            goal: &puzzle.goal(),
            wanted: Wanted::First,
        };
        // Each direction takes a step, and the last one solves the board.
        let budget = Budget {
            steps: DIRECTIONS,
            bytes: u64::MAX,
            cancel: &Cancel::new(),
        };
        let found = search(problem, puzzle.grid().unwrap(), budget, |_| {});
        assert_eq!(found.ok().map(|it| it.distance()), Some(1));
    }

    #[test]
    fn solutions_that_do_not_fit_tell_the_memory_that_they_need() {
        // The board has 40 solutions of 31 moves.
        let search = |bytes| search_all("8 6 7/2 5 4/3 0 1", bytes, &Cancel::new());
        let needed = 40 * 31 * BYTES_PER_MOVE;
        assert_eq!(search(needed - 1).unwrap_err().needs_bytes, Some(needed));
        assert!(search(needed).is_ok());
    }
}
