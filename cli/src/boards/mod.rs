//! What the commands about boards share: reading them, answering a batch, and setting up a solver.

mod explain;
mod input;
mod meter;
mod question;
mod solving;
mod work;

pub use explain::explain;
pub use input::{BoardArgs, Place, read_text};
pub use meter::Meter;
pub use question::{Question, ShapeArgs};
pub use solving::SolverArgs;
pub use work::WorkArgs;

use crate::formats::words;
use puzgraph_engine::notation::Letters;
use puzgraph_engine::puzzle::{Board, Puzzle};
use serde_json::Value;

/// The option `--moves`.
#[derive(clap::ValueEnum, Clone, Copy, Debug, Default)]
pub enum Mover {
    /// U is a tile that slides up
    #[default]
    Tile,
    /// U is the blank going up
    Blank,
}

impl Mover {
    pub fn letters(self) -> Letters {
        match self {
            Self::Tile => Letters::Tile,
            Self::Blank => Letters::Blank,
        }
    }

    /// What written moves name on `puzzle`: `tile` or `blank` for a direction, `number` for a tile.
    pub fn key(self, puzzle: &Puzzle) -> &'static str {
        match (puzzle.grid(), self) {
            (None, _) => "number",
            (_, Self::Tile) => "tile",
            (_, Self::Blank) => "blank",
        }
    }

    /// The same in words.
    pub fn legend(self, puzzle: &Puzzle) -> String {
        match puzzle.grid() {
            Some(_) => format!("direction of the {}", self.key(puzzle)),
            None => "tiles that slide".into(),
        }
    }
}

/// A board on several lines with aligned columns, each line indented.
pub fn draw(puzzle: &Puzzle, board: &Board) -> String {
    let line = words::board(puzzle, board);
    let width = line.split([' ', '/']).map(str::len).max().unwrap_or(0);
    let cell = |cell: &str| format!(" {:>width$}", if cell == "0" { "_" } else { cell });
    line.split('/')
        .map(|row| format!(" {}\n", row.split(' ').map(cell).collect::<String>()))
        .collect()
}

/// Numbers with spaces between them.
pub fn spaced<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(" ")
}

/// The fields of two JSON objects in one.
pub fn joined(mut object: Value, more: Value) -> Value {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}
