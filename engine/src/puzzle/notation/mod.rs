//! Reads boards, goals and moves in the forms in which people and programs write them.
//!
//! [`parse_board`] reads a board, [`Goal`] names the board to solve for, and [`parse_moves`] and
//! [`write_moves`] convert between moves and text. [`BoardReader`] also says how it read a board,
//! and [`BatchReader`] reads lists of boards.
//!
//! ```
//! use puzgraph_engine::notation::{Letters, parse_board, parse_moves};
//! use puzgraph_engine::puzzle::Puzzle;
//!
//! let (puzzle, board) = parse_board("1 2 3/4 _ 5/7 8 6", None)?;
//! assert_eq!(puzzle, Puzzle::tray(3, 3)?);
//! assert_eq!(parse_board("123405786", None)?.1, board);
//!
//! let path = parse_moves("L U", Letters::Tile, &puzzle, &board)?;
//! assert_eq!(path.end(&puzzle, &board), puzzle.goal());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Start reading at `board`, which recognises a text's notation. `record` reads named fields,
// `text_board` reads rows of tiles, and `foreign` names the forms that are not read.
mod aside;
mod batch;
mod board;
mod characters;
mod error;
mod fields;
mod foreign;
mod gap;
mod goal;
mod lines;
mod moves;
mod note;
mod prints;
mod record;
mod rows;
mod shape;
mod size;
mod text_board;
mod written_tile;

pub use batch::{BatchItem, BatchReader};
pub use board::{BoardReader, Reading, parse_board};
pub use characters::is_filler;
pub use error::{Illegal, NotationError, ReadError};
pub use goal::Goal;
pub use moves::{Letters, MAX_SLIDES, parse_moves, write_moves};
pub use note::Note;
