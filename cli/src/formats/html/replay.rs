//! The report's section that shows a shortest solution of one farthest board, a move at a time.

use super::drawing::Painter;
use super::solution::Solution;
use crate::formats::words;
use puzgraph_engine::notation::{Letters, write_moves};
use puzgraph_engine::puzzle::{Board, Path};
use std::fmt::{self, Write};

/// A solution whose steps have more cells than this in all is written out but not drawn.
const MAX_CELLS_DRAWN: usize = 20_000;

/// Writes the section for `start`, which is one of the run's farthest boards.
pub fn write_section(
    page: &mut String,
    painter: &Painter,
    start: &Board,
    solution: &Solution,
) -> fmt::Result {
    let puzzle = painter.puzzle;
    writeln!(page, "<h2>A shortest solution</h2>")?;
    let written = words::board(puzzle, start);
    let path = match solution {
        Solution::Found(path) => path,
        Solution::Missing(reason) => {
            return writeln!(
                page,
                "<p>None is shown, since {reason}. The first farthest board is \
                 <code>{written}</code>.</p>"
            );
        }
    };
    let label = if puzzle.grid().is_some() {
        "Moves, by the tile's direction"
    } else {
        "Tiles to slide"
    };
    let moves = if path.is_empty() {
        "none".into()
    } else {
        write_moves(path, Letters::Tile, puzzle, start)
    };
    writeln!(page, "<dl>\n<dt>Board</dt><dd><code>{written}</code></dd>")?;
    writeln!(page, "<dt>{label}</dt><dd><code>{moves}</code></dd>\n</dl>")?;
    if !path.is_empty() && path.len() * puzzle.cells() <= MAX_CELLS_DRAWN {
        write_steps(page, painter, start, path)?;
    }
    Ok(())
}

/// Draws the start and the board after each move. Each has a radio button that shows it.
fn write_steps(page: &mut String, painter: &Painter, start: &Board, path: &Path) -> fmt::Result {
    let moves = path.len();
    let mut boards = vec![start.clone()];
    boards.extend(path.boards(painter.puzzle, start));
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
            painter.write_board(page, board, None)?;
            write!(page, "<figcaption>Start</figcaption>")?;
        } else {
            painter.write_board(page, board, Some(&boards[step - 1]))?;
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
