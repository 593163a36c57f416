//! Writes the argument for why a board is solvable or not, for `solvable --explain`.

use super::Problem;
use crate::formats::words::{counted, spaced};
use puzgraph_engine::group::Group;
use puzgraph_engine::puzzle::{Grid, Shape, Tile};
use puzgraph_engine::solve::{Parity, Permutation};

/// A list of more symbols than this is left out.
const MAX_SYMBOLS_SHOWN: usize = 150;
/// The first separators between rows are named `a` to `z`.
const LETTERS: usize = 26;

/// Returns the argument as lines of text.
pub fn explain(problem: &Problem, solvable: bool) -> Vec<String> {
    if let Some(parity) = Parity::of(&problem.puzzle, &problem.board, &problem.goal) {
        by_parity(problem, &parity)
    } else if let Shape::Tray(_) = problem.puzzle.shape() {
        // The only trays that parity does not settle are single rows and columns.
        by_order(solvable)
    } else {
        by_group(problem, solvable)
    }
}

fn by_order(solvable: bool) -> Vec<String> {
    let verdict = if solvable { "they are" } else { "they are not" };
    vec![format!(
        "In a single line no tile passes another. The tiles must be in the goal's order, and \
         {verdict}."
    )]
}

fn by_group(problem: &Problem, solvable: bool) -> Vec<String> {
    // The group that matters is that of the cell where the goal has its blank.
    let rehomed = problem.puzzle.clone().with_home(problem.goal.blank());
    let explanation = Group::of(rehomed.as_ref().unwrap_or(&problem.puzzle)).explanation();
    let verdict = if solvable { "is" } else { "is not" };
    vec![
        format!(
            "The tours of the blank from its home rearrange the tiles by a group: {}.",
            explanation.group
        ),
        explanation.reason,
        format!(
            "The board {verdict} one of those rearrangements of the goal, up to the blank's way \
             home."
        ),
    ]
}

fn by_parity(problem: &Problem, parity: &Parity) -> Vec<String> {
    let puzzle = &problem.puzzle;
    let steps = parity.blank_distance;
    let verdict = if parity.tiles.swaps() % 2 == steps % 2 {
        "Here they agree, and every such board can be solved (Johnson and Story, 1879)."
    } else {
        "Here they differ, so they always will: no slides lead to the goal."
    };
    let mut lines = vec![
        format!(
            "With the blank as tile 0, the board differs from the goal by {}.",
            describe_permutation(&parity.tiles, |tile| tile.to_string())
        ),
        format!(
            "The blank is at {} and belongs at {}, a taxicab distance of {steps}, which is {}.",
            puzzle.cell_name(problem.board.blank()),
            puzzle.cell_name(problem.goal.blank()),
            even_or_odd(steps)
        ),
        "Each slide is one swap and one step of the blank, so it changes both parities; at the \
         goal both are even."
            .into(),
        verdict.into(),
    ];
    if let Some(separated) = &parity.separated
        && let Some(grid) = puzzle.grid()
    {
        lines.extend(by_separators(separated, &grid));
    }
    lines
}

/// Gives a second argument for a tray of even width. It lists the tiles without the blank, and
/// with an extra symbol between each two rows.
fn by_separators(separated: &Permutation, grid: &Grid) -> [String; 3] {
    let name = |symbol| symbol_name(symbol, grid);
    let listing = if separated.symbols.len() <= MAX_SYMBOLS_SHOWN {
        format!(": {}", spaced(separated.symbols.iter().copied().map(name)))
    } else {
        String::new()
    };
    let verdict = if separated.swaps().is_multiple_of(2) {
        "solvable"
    } else {
        "unsolvable"
    };
    [
        format!(
            "On an even width the blank can be left out, with a separator between the \
             rows{listing}."
        ),
        format!(
            "A horizontal slide leaves this list alone, and a vertical one is a {}-cycle, which is \
             even.",
            grid.cols() + 1
        ),
        format!(
            "The list differs from the goal's by {}: {verdict}.",
            describe_permutation(separated, name)
        ),
    ]
}

/// Names a tile by its number, and a separator as `a` to `z` and then `s27`, `s28` and so on. The
/// separators are numbered after the last tile.
fn symbol_name(symbol: Tile, grid: &Grid) -> String {
    match (symbol as usize).checked_sub(grid.cells()) {
        None => symbol.to_string(),
        Some(row) if row < LETTERS => char::from(b'a' + row as u8).to_string(),
        Some(row) => format!("s{}", row + 1),
    }
}

/// Gives a permutation's cycles, its number of swaps and its parity.
fn describe_permutation(permutation: &Permutation, name: impl Fn(Tile) -> String) -> String {
    let swaps = permutation.swaps();
    // A cycle of n symbols takes n - 1 swaps.
    let moved_symbols = swaps + permutation.cycles.len();
    let mut cycles = String::new();
    if moved_symbols == 0 {
        cycles += "nothing";
    } else if moved_symbols > MAX_SYMBOLS_SHOWN {
        cycles += &counted(permutation.cycles.len() as u64, "cycle");
    } else {
        for cycle in &permutation.cycles {
            cycles += &format!("({})", spaced(cycle.iter().copied().map(&name)));
        }
    }
    format!(
        "{cycles}, or {}, which is {}",
        counted(swaps as u64, "swap"),
        even_or_odd(swaps)
    )
}

fn even_or_odd(number: usize) -> &'static str {
    if number.is_multiple_of(2) {
        "even"
    } else {
        "odd"
    }
}
