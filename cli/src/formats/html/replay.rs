//! The report's section that shows a shortest solution of one farthest board, a move at a time.

use super::drawing;
use crate::formats::words;
use crate::timer;
use anyhow::{Result, bail};
use puzgraph_engine::Summary;
use puzgraph_engine::notation::{Letters, write_moves};
use puzgraph_engine::puzzle::{Board, Puzzle};
use puzgraph_engine::solve::{Path, Solver};
use puzgraph_engine::table::Table;
use std::fmt::{self, Write};
use std::time::Duration;

/// Without a table, a solution is sought only in a puzzle of at most this many boards. That covers
/// every puzzle of 12 cells, for which the solver needs seconds and 128 MB of temporary files.
const MAX_BOARDS_WITHOUT_TABLE: u64 = 500_000_000;
/// After this long a slow machine gives up, and the report shows no solution.
const TIME_LIMIT: Duration = Duration::from_secs(20);
/// A solution whose steps have more cells than this in all is written out but not drawn.
const MAX_CELLS_DRAWN: usize = 20_000;

/// Writes the section for `start`, which is one of the run's farthest boards.
pub fn write_section(
    page: &mut String,
    summary: &Summary,
    puzzle: &Puzzle,
    start: &Board,
    table: Option<Table>,
) -> Result<()> {
    writeln!(page, "<h2>A shortest solution</h2>")?;
    let written = words::board(puzzle, start);
    let Some(path) = find_solution(summary, puzzle, start, table)? else {
        writeln!(
            page,
            "<p>None is shown, since finding one would take a long search. <code>puzgraph export \
             --table FILE</code> replays one from a file made by <code>puzgraph table</code>. The \
             first farthest board is <code>{written}</code>.</p>"
        )?;
        return Ok(());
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
    if !path.is_empty() && path.len() * puzzle.cells() <= MAX_CELLS_DRAWN {
        write_steps(page, puzzle, start, &path)?;
    }
    Ok(())
}

/// Returns a shortest solution if `table` is given or one is found quickly. Nothing is cached.
///
/// It is an error if the board turns out not to be as far from the goal as the summary says.
fn find_solution(
    summary: &Summary,
    puzzle: &Puzzle,
    start: &Board,
    table: Option<Table>,
) -> Result<Option<Path>> {
    let goal = puzzle.goal();
    let solutions = if let Some(table) = table {
        Solver::new().table(table).solve(puzzle, start, &goal)?
    } else {
        if summary.total() > MAX_BOARDS_WITHOUT_TABLE {
            return Ok(None);
        }
        // Whatever keeps the solver from an answer, the counts are still worth a report.
        let Ok(cancel) = timer::cancel_after(TIME_LIMIT) else {
            return Ok(None);
        };
        let mut solver = Solver::new().without_patterns().cancel(cancel);
        let Ok(solutions) = solver.solve(puzzle, start, &goal) else {
            return Ok(None);
        };
        solutions
    };
    let radius = summary.depth();
    match solutions.map(|solutions| solutions.first()) {
        Some(path) if path.len() == radius.index() => Ok(Some(path)),
        _ => bail!(
            "the first farthest board is not {radius} moves from the goal; verify the run, and \
             export it again"
        ),
    }
}

/// Draws the start and the board after each move. Each has a radio button that shows it.
fn write_steps(page: &mut String, puzzle: &Puzzle, start: &Board, path: &Path) -> fmt::Result {
    let moves = path.len();
    let mut boards = vec![start.clone()];
    boards.extend(path.boards(puzzle, start));
    write!(page, r#"<input type="checkbox" id="all-steps">"#)?;
    writeln!(
        page,
        r#"<label for="all-steps">Show every step at once</label>"#
    )?;
    writeln!(page, r#"<section class="replay">"#)?;
    for (step, board) in boards.iter().enumerate() {
        let checked = if step == 0 { " checked" } else { "" };
        write!(
            page,
            r#"<input type="radio" name="step" id="step-{step}" aria-label="Step {step}"{checked}>"#
        )?;
        write!(page, "<figure>")?;
        if step == 0 {
            drawing::write_board(page, puzzle, board, None)?;
            write!(page, "<figcaption>Start</figcaption>")?;
        } else {
            drawing::write_board(page, puzzle, board, Some(&boards[step - 1]))?;
            write!(page, "<figcaption>Move {step} of {moves}</figcaption>")?;
        }
        write_navigation(page, step, moves)?;
        writeln!(page, "</figure>")?;
    }
    writeln!(page, "</section>")
}

/// Writes the buttons under a step. Each is a label for the radio button of the step that it leads
/// to, or plain text if that is this step.
fn write_navigation(page: &mut String, step: usize, last_step: usize) -> fmt::Result {
    write!(page, "<nav>")?;
    for (name, target) in [
        ("Start", 0),
        ("Back", step.saturating_sub(1)),
        ("Next", last_step.min(step + 1)),
        ("End", last_step),
    ] {
        if target == step {
            write!(page, "<span>{name}</span>")?;
        } else {
            write!(page, r#"<label for="step-{target}">{name}</label>"#)?;
        }
    }
    write!(page, "</nav>")
}
