//! Whether a board can be solved, and its shortest solutions.
//!
//! A [`Solver`] answers both questions. It chooses a [`Method`] to suit the puzzle, and builds any
//! file that the method needs. [`Parity`] shows why a board on a tray is solvable or not.
//!
//! ```
//! use puzgraph_engine::notation::parse_board;
//! use puzgraph_engine::solve::Solver;
//!
//! let (puzzle, board) = parse_board("8 6 7/2 5 4/3 0 1", None)?;
//! let solutions = Solver::new()
//!     .solve_all(&puzzle, &board, &puzzle.goal())?
//!     .expect("the board is solvable");
//! assert_eq!(solutions.distance(), 31);
//! assert_eq!(solutions.count(), 40u8.into());
//! assert_eq!(solutions.first().end(&puzzle, &board), puzzle.goal());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Start reading at `solver`, which hands a `problem` to one of four algorithms: `table_walk`,
// `patterns`, `taxicab_search` or `bidirectional`. Their answers become `solutions`.
mod bidirectional;
mod cache;
mod error;
mod event;
mod first_moves;
mod memory;
mod parity;
mod patterns;
mod problem;
mod solutions;
mod solver;
mod table_walk;
mod taxicab_search;

pub use crate::puzzle::Path;
pub use error::SolveError;
pub use event::Event;
pub use parity::{Parity, Permutation};
pub use solutions::{Method, Solutions};
pub use solver::Solver;
pub(crate) use solver::fit_to_puzzle;
