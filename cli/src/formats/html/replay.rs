//! A shortest solution of one farthest board, a move at a time.

use super::drawing;
use crate::formats::words;
use anyhow::{Context, Result};
use puzgraph_engine::notation::{Letters, write_moves};
use puzgraph_engine::puzzle::{Board, Puzzle};
use puzgraph_engine::solve::{Path, Solver};
use puzgraph_engine::table::Table;
use puzgraph_engine::{Cancel, Summary};
use std::fmt::{self, Write};
use std::time::Duration;

/// Up to so many boards, which covers every puzzle of 12 cells, a solver needs seconds and 128 MB of scratch.
const QUICK_BOARDS: u64 = 500_000_000;
/// How long a slow machine may take over it.
const PATIENCE: Duration = Duration::from_secs(20);
/// The most cells that are drawn, over all steps.
const MOST_DRAWN: usize = 20_000;

/// The section on `start`, which is one of the run's farthest boards.
pub fn section(
    page: &mut String,
    summary: &Summary,
    puzzle: &Puzzle,
    start: &Board,
    table: Option<Table>,
) -> Result<()> {
    writeln!(page, "<h2>A shortest solution</h2>")?;
    let written = words::board(puzzle, start);
    let Some(path) = shortest(summary, puzzle, start, table)? else {
        return Ok(writeln!(
            page,
            "<p>None is shown, since finding one would take a long search. <code>puzgraph export --table FILE</code> \
             replays one from a file made by <code>puzgraph table</code>. The first farthest board is \
             <code>{written}</code>.</p>"
        )?);
    };
    let label = if puzzle.grid().is_some() {
        "Moves, by the tile's direction"
    } else {
        "Tiles to slide"
    };
    let moves = if path.is_empty() {
        "none".into()
    } else {
        write_moves(&path, Letters::Tile, puzzle, start)
    };
    writeln!(page, "<dl>\n<dt>Board</dt><dd><code>{written}</code></dd>")?;
    writeln!(page, "<dt>{label}</dt><dd><code>{moves}</code></dd>\n</dl>")?;
    if !path.is_empty() && path.len() * puzzle.cells() <= MOST_DRAWN {
        steps(page, puzzle, start, &path)?;
    }
    Ok(())
}

/// A solution, if `table` is given or one is quickly found. No file is kept.
fn shortest(
    summary: &Summary,
    puzzle: &Puzzle,
    start: &Board,
    table: Option<Table>,
) -> Result<Option<Path>> {
    let solve = |mut solver: Solver| solver.solve(puzzle, start, &puzzle.goal());
    let solutions = match table {
        Some(table) => solve(Solver::new().table(table))?,
        None if summary.total() > QUICK_BOARDS => return Ok(None),
        None => {
            let cancel = Cancel::new();
            let solver = Solver::new().without_patterns().cancel(cancel.clone());
            std::thread::spawn(move || {
                std::thread::sleep(PATIENCE);
                cancel.cancel();
            });
            // Whatever keeps the solver from an answer, the counts are still worth a report.
            let Ok(solutions) = solve(solver) else {
                return Ok(None);
            };
            solutions
        }
    };
    let radius = summary.depth();
    let path = solutions
        .map(|solutions| solutions.first())
        .filter(|path| path.len() == radius.index());
    let doubt = || {
        format!(
            "the first farthest board is not {radius} moves from the goal; verify the run, and export it again"
        )
    };
    path.with_context(doubt).map(Some)
}

fn steps(page: &mut String, puzzle: &Puzzle, start: &Board, path: &Path) -> fmt::Result {
    let moves = path.len();
    let boards: Vec<Board> = std::iter::once(start.clone())
        .chain(path.boards(puzzle, start))
        .collect();
    writeln!(
        page,
        r#"<input type="checkbox" id="all-steps"><label for="all-steps">Show every step at once</label>"#
    )?;
    writeln!(page, r#"<section class="replay">"#)?;
    for (step, board) in boards.iter().enumerate() {
        let checked = if step == 0 { " checked" } else { "" };
        write!(
            page,
            r#"<input type="radio" name="step" id="step-{step}" aria-label="Step {step}"{checked}><figure>"#
        )?;
        let before = step.checked_sub(1).map(|step| &boards[step]);
        drawing::board(page, puzzle, board, before)?;
        match before {
            None => write!(page, "<figcaption>Start</figcaption><nav>")?,
            Some(_) => write!(page, "<figcaption>Move {step} of {moves}</figcaption><nav>")?,
        }
        for (name, to) in [
            ("Start", 0),
            ("Back", step.saturating_sub(1)),
            ("Next", moves.min(step + 1)),
            ("End", moves),
        ] {
            match to == step {
                true => write!(page, "<span>{name}</span>")?,
                false => write!(page, r#"<label for="step-{to}">{name}</label>"#)?,
            }
        }
        writeln!(page, "</nav></figure>")?;
    }
    writeln!(page, "</section>")
}
