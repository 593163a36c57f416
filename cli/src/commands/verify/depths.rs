//! Solves the boards that an export lists, to confirm that each lies at the depth that it claims.

use super::Args;
use crate::boards::{ProgressDisplay, SolverArgs};
use crate::formats::Flaw;
use crate::formats::words::{self, counted, grouped};
use anyhow::{Result, bail};
use puzgraph_engine::puzzle::{Board, Puzzle};
use puzgraph_engine::solve::{SolveError, Solver};
use puzgraph_engine::{Depth, Position, Summary};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// This is enough to build the 15-puzzle's pattern databases, and then to solve its samples.
pub const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(30);

/// Solves the sampled and the farthest boards, nearest first, until the time is up or no board of
/// some depth is within the solver's reach. Returns how many were solved, in words.
pub fn confirm(summary: &Summary, puzzle: &Puzzle, args: &Args) -> Result<String> {
    let boards = listed_boards(summary);
    if boards.is_empty() {
        return Ok("none to solve, as the export lists none".into());
    }
    let time_limit = args.time_limit.unwrap_or(DEFAULT_TIME_LIMIT);
    let started = Instant::now();
    let display = ProgressDisplay::default();
    let mut solver = SolverArgs::within(time_limit, &args.machine).solver(&display)?;

    // Solvability needs no search, so it is checked even of the boards that are out of reach.
    let goal = puzzle.goal();
    for &(depth, board) in &boards {
        if !solver.is_solvable(puzzle, board, &goal) {
            bail!(wrong_depth(puzzle, board, depth, "cannot be solved"));
        }
    }

    let mut solved = 0;
    let mut deepest = Depth(0);
    for layer in boards.chunk_by(|a, b| a.0 == b.0) {
        let solved_before = solved;
        for &(depth, board) in layer {
            if started.elapsed() < time_limit && has_depth(&mut solver, puzzle, board, depth)? {
                solved += 1;
                deepest = depth;
            }
        }
        if solved == solved_before {
            break;
        }
    }
    display.clear();

    let listed = boards.len() as u64;
    let mut text = format!("{} of {} within reach", grouped(solved), grouped(listed));
    if solved > 0 {
        text += &format!(", to depth {deepest}, and each is solved at its depth");
    }
    if solved < listed && started.elapsed() >= time_limit {
        text += "; a longer --time-limit may reach more";
    }
    Ok(text)
}

/// Each board that the summary lists, with its depth, in the order of the depths.
pub fn listed_boards(summary: &Summary) -> Vec<(Depth, &Board)> {
    let mut boards = BTreeSet::new();
    for sample in &summary.samples {
        let sampled = sample.positions.iter().filter_map(Position::board);
        boards.extend(sampled.map(|board| (sample.depth, board)));
    }
    let radius = summary.depth();
    boards.extend(summary.farthest.iter().map(|board| (radius, board)));
    boards.into_iter().collect()
}

/// Returns whether the solver confirms that `board` lies at `depth`. It is `false` if the board is
/// out of reach, and an error if the solver proves another depth.
fn has_depth(solver: &mut Solver, puzzle: &Puzzle, board: &Board, depth: Depth) -> Result<bool> {
    let finding = match solver.solve(puzzle, board, &puzzle.goal()) {
        Ok(Some(solutions)) if solutions.distance() == depth.index() => return Ok(true),
        Ok(Some(solutions)) => format!("needs {}", counted(solutions.distance() as u64, "move")),
        Ok(None) => "cannot be solved".into(),
        Err(SolveError::OutOfReach { at_least, .. } | SolveError::Cancelled { at_least }) => {
            if at_least <= depth.index() {
                return Ok(false);
            }
            format!("needs at least {}", counted(at_least as u64, "move"))
        }
        Err(error) => return Err(error.into()),
    };
    bail!(wrong_depth(puzzle, board, depth, &finding))
}

pub fn wrong_depth(puzzle: &Puzzle, board: &Board, depth: Depth, finding: &str) -> Flaw {
    let board = words::board(puzzle, board);
    Flaw::FailsCheck(format!(
        "the board {board} is listed at depth {depth}, but {finding}"
    ))
}
