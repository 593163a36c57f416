//! Reads boards, goals and moves in the forms in which people and programs write them.
//!
//! [`parse_board`] reads a board, [`Goal`] names the board to solve for, and [`parse_moves`] and
//! [`write_moves`] convert between moves and text.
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

mod board;
mod error;
mod goal;
mod lines;
mod moves;
mod rows;
mod size;
mod written_tile;

pub use board::parse_board;
pub use error::{Illegal, NotationError};
pub use goal::Goal;
pub use lines::is_filler;
pub use moves::{Letters, MAX_SLIDES, parse_moves, write_moves};
