//! A search of bounded size, guided by the taxicab sum, on a tray of any size.

use crate::puzzle::taxicab::homes;
use crate::puzzle::{Board, Cell, Grid, Path};

/// The first or all of the shortest single-tile solutions of a solvable board, by IDA*, in at most `budget` steps.
///
/// The error is a lower bound on the distance.
pub(super) fn search(
    grid: Grid,
    board: &Board,
    goal: &Board,
    all: bool,
    mut budget: usize,
) -> Result<Vec<Path>, usize> {
    let position: Vec<_> = (0..grid.cells() as u32)
        .map(|cell| grid.position(Cell(cell)))
        .collect();
    let mut homes: Vec<_> = homes(board, goal)
        .into_iter()
        .map(|home| position[home.index()])
        .collect();
    let steps = |cell: usize, home: (usize, usize)| {
        position[cell].0.abs_diff(home.0) + position[cell].1.abs_diff(home.1)
    };
    let start = board.blank().index();
    let sum: usize = (0..grid.cells())
        .filter(|&cell| cell != start)
        .map(|cell| steps(cell, homes[cell]))
        .sum();

    let mut paths = Vec::new();
    // A slide away from a tile's home costs two moves more than the taxicab sum: itself, and one back.
    for detours in 0.. {
        let bound = sum + 2 * detours;
        // The blank's cells so far, each with the next side to try and the detours left. Paths can be too long
        // for recursion.
        let mut stack = vec![(start, 0, detours)];
        while let Some(&(blank, side, left)) = stack.last() {
            let made = stack.len() - 1;
            budget = budget
                .checked_sub(if made == bound { bound + 1 } else { 1 })
                .ok_or(bound)?;
            if made == bound {
                paths.push(Path::through(
                    stack[1..].iter().map(|&(cell, ..)| Cell(cell as u32)),
                ));
                if !all {
                    return Ok(paths);
                }
            }
            let came_from = made.checked_sub(1).map(|before| stack[before].0);
            if side == 4 || made == bound {
                homes.swap(blank, came_from.unwrap_or(blank));
                stack.pop();
                continue;
            }
            stack[made].1 += 1;
            let (row, col) = position[blank];
            let from = match side {
                0 if row > 0 => blank - grid.cols(),
                1 if col > 0 => blank - 1,
                2 if col + 1 < grid.cols() => blank + 1,
                3 if row + 1 < grid.rows() => blank + grid.cols(),
                _ => continue,
            };
            let detour = usize::from(steps(blank, homes[from]) > steps(from, homes[from]));
            if Some(from) != came_from && detour <= left {
                homes.swap(blank, from);
                stack.push((from, 0, left - detour));
            }
        }
        if !paths.is_empty() {
            break;
        }
    }
    Ok(paths)
}
