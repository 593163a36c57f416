//! Why a board is solvable or not, in words.

use super::{Question, spaced};
use crate::formats::words::counted;
use puzgraph_engine::group::Group;
use puzgraph_engine::puzzle::{Shape, Tile};
use puzgraph_engine::solve::{Parity, Permutation};

/// A list of more symbols than this is left out.
const SYMBOLS_SHOWN: usize = 150;

/// The argument, a sentence a line.
pub fn explain(question: &Question, solvable: bool) -> Vec<String> {
    let Question {
        puzzle,
        board,
        goal,
    } = question;
    if let Some(parity) = Parity::of(puzzle, board, goal) {
        return by_parity(&parity, question);
    }
    if let Shape::Tray(_) = puzzle.shape() {
        let verdict = if solvable { "they are" } else { "they are not" };
        return vec![format!(
            "In a single line no tile passes another. The tiles must be in the goal's order, and {verdict}."
        )];
    }
    let home = puzzle
        .clone()
        .with_home(goal.blank())
        .unwrap_or_else(|_| puzzle.clone());
    let explanation = Group::of(&home).explanation();
    let verdict = if solvable { "is" } else { "is not" };
    vec![
        format!(
            "The tours of the blank from its home rearrange the tiles by a group: {}.",
            explanation.group
        ),
        explanation.reason,
        format!(
            "The board {verdict} one of those rearrangements of the goal, up to the blank's way home."
        ),
    ]
}

fn by_parity(
    parity: &Parity,
    Question {
        puzzle,
        board,
        goal,
    }: &Question,
) -> Vec<String> {
    let (swaps, steps) = (parity.tiles.swaps(), parity.blank_distance);
    let mut lines = vec![
        format!(
            "With the blank as tile 0, the board differs from the goal by {}.",
            cycles(&parity.tiles, &|tile| tile.to_string())
        ),
        format!(
            "The blank is at {} and belongs at {}, a taxicab distance of {steps}, which is {}.",
            puzzle.cell_name(board.blank()),
            puzzle.cell_name(goal.blank()),
            parity_of(steps)
        ),
        "Each slide is one swap and one step of the blank, so it changes both parities; at the goal both are even."
            .into(),
        match swaps % 2 == steps % 2 {
            true => "Here they agree, and every such board can be solved (Johnson and Story, 1879).".into(),
            false => "Here they differ, so they always will: no slides lead to the goal.".into(),
        },
    ];
    if let (Some(separated), Some(grid)) = (&parity.separated, puzzle.grid()) {
        let symbol = |symbol: Tile| match (symbol as usize).checked_sub(grid.cells()) {
            None => symbol.to_string(),
            Some(row @ ..26) => char::from(b'a' + row as u8).to_string(),
            Some(row) => format!("s{}", row + 1),
        };
        let listing = match separated.symbols.len() {
            ..=SYMBOLS_SHOWN => format!(
                ": {}",
                spaced(separated.symbols.iter().copied().map(symbol))
            ),
            _ => String::new(),
        };
        let verdict = if separated.swaps() % 2 == 0 {
            "solvable"
        } else {
            "unsolvable"
        };
        lines.extend([
            format!("On an even width the blank can be left out, with a separator between the rows{listing}."),
            format!(
                "A horizontal slide leaves this list alone, and a vertical one is a {}-cycle, which is even.",
                grid.cols() + 1
            ),
            format!("The list differs from the goal's by {}: {verdict}.", cycles(separated, &symbol)),
        ]);
    }
    lines
}

/// A permutation's cycles, swaps and parity.
fn cycles(permutation: &Permutation, symbol: &dyn Fn(Tile) -> String) -> String {
    let cycle = |cycle: &Vec<Tile>| format!("({})", spaced(cycle.iter().copied().map(symbol)));
    let swaps = permutation.swaps();
    let cycles = match swaps + permutation.cycles.len() {
        0 => "nothing".into(),
        1..=SYMBOLS_SHOWN => permutation.cycles.iter().map(cycle).collect(),
        _ => counted(permutation.cycles.len() as u64, "cycle"),
    };
    format!(
        "{cycles}, or {}, which is {}",
        counted(swaps as u64, "swap"),
        parity_of(swaps)
    )
}

fn parity_of(number: usize) -> &'static str {
    if number.is_multiple_of(2) {
        "even"
    } else {
        "odd"
    }
}
