//! What the commands about single boards and their distances share: reading boards, answering a
//! batch of them, setting up a solver and showing its progress.

mod batch;
mod explain;
mod inner_search_args;
mod input;
mod problem;
mod progress;
mod solver_args;
mod source;

pub use explain::explain;
pub use inner_search_args::InnerSearchArgs;
pub use input::{BatchLine, BoardArgs};
pub use problem::{Problem, ShapeArgs, note_goal_of_search};
pub use progress::ProgressDisplay;
pub use solver_args::{SolverArgs, Workload};
pub use source::argument_or_stdin;

use crate::formats::words;
use puzgraph_engine::notation::Letters;
use puzgraph_engine::puzzle::{Board, Puzzle};
use serde_json::Value;

/// The values of `--moves`, which says whose direction the letters U, D, L and R name.
#[derive(clap::ValueEnum, Clone, Copy, Debug, Default)]
pub enum MoveNotation {
    /// U is a tile that slides up
    #[default]
    Tile,
    /// U is the blank going up
    Blank,
}

impl MoveNotation {
    pub fn letters(self) -> Letters {
        match self {
            Self::Tile => Letters::Tile,
            Self::Blank => Letters::Blank,
        }
    }

    /// The value of the JSON field `moves_name`. A graph has no directions, so its moves are always
    /// written as the numbers of the tiles.
    pub fn json_name(self, puzzle: &Puzzle) -> &'static str {
        if puzzle.grid().is_none() {
            return "number";
        }
        match self {
            Self::Tile => "tile",
            Self::Blank => "blank",
        }
    }

    /// Tells a person how to read the moves that are written for `puzzle`.
    pub fn legend(self, puzzle: &Puzzle) -> String {
        if puzzle.grid().is_none() {
            return "tiles that slide".into();
        }
        format!("direction of the {}", self.json_name(puzzle))
    }
}

/// Draws a board as indented lines with aligned columns, and `_` for the blank.
pub fn draw(puzzle: &Puzzle, board: &Board) -> String {
    let written = words::board(puzzle, board);
    let width = written.split([' ', '/']).map(str::len).max().unwrap_or(0);
    let mut drawing = String::new();
    for row in written.split('/') {
        drawing.push(' ');
        for tile in row.split(' ') {
            let shown = if tile == "0" { "_" } else { tile };
            drawing += &format!(" {shown:>width$}");
        }
        drawing.push('\n');
    }
    drawing
}

/// Adds the fields of the JSON object `more` to the JSON object `object`.
pub fn add_fields(object: &mut Value, more: Value) {
    if let (Value::Object(fields), Value::Object(more_fields)) = (object, more) {
        fields.extend(more_fields);
    }
}
