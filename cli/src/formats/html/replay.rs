//! A shortest solution of one farthest board, a move at a time.

use super::drawing;
use puzgraph_engine::Summary;
use puzgraph_engine::puzzle::{Board, Puzzle};
use std::fmt::{self, Write};

pub fn section(page: &mut String, summary: &Summary, puzzle: &Puzzle) -> fmt::Result {
    writeln!(page, "<h2>A shortest solution</h2>")?;
    let Some(boards) = summary.farthest.first().and_then(|board| shortest(puzzle, board)) else {
        return writeln!(page, "<p>None is shown, since finding one would take a search of its own.</p>");
    };
    let moves = boards.len() - 1;
    writeln!(page, "<p>From the first farthest board. Use the buttons, or pick a step and use the arrow keys.</p>")?;
    writeln!(page, r#"<input type="checkbox" id="all-steps"><label for="all-steps">Show every step at once</label>"#)?;
    writeln!(page, r#"<section class="replay">"#)?;
    for (step, board) in boards.iter().enumerate() {
        let checked = if step == 0 { " checked" } else { "" };
        write!(page, r#"<input type="radio" name="step" id="step-{step}" aria-label="Step {step}"{checked}><figure>"#)?;
        let before = step.checked_sub(1).map(|step| &boards[step]);
        drawing::board(page, puzzle, board, before)?;
        match before {
            None => write!(page, "<figcaption>Start</figcaption><nav>")?,
            Some(_) => write!(page, "<figcaption>Move {step} of {moves}</figcaption><nav>")?,
        }
        for (name, to) in
            [("Start", 0), ("Back", step.saturating_sub(1)), ("Next", moves.min(step + 1)), ("End", moves)]
        {
            match to == step {
                true => write!(page, "<span>{name}</span>")?,
                false => write!(page, r#"<label for="step-{to}">{name}</label>"#)?,
            }
        }
        writeln!(page, "</nav></figure>")?;
    }
    writeln!(page, "</section>")
}

fn shortest(_puzzle: &Puzzle, _board: &Board) -> Option<Vec<Board>> {
    None
}
