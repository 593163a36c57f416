//! Whether a board can be solved, and its shortest solutions.
//!
//! ```
//! use puzgraph_engine::notation::parse_board;
//! use puzgraph_engine::solve::Solver;
//!
//! let (puzzle, board) = parse_board("8 6 7/2 5 4/3 0 1", None)?;
//! let solutions = Solver::new().solve_all(&puzzle, &board, &puzzle.goal())?.expect("the board is solvable");
//! assert_eq!((solutions.distance(), solutions.count()), (31, 40u8.into()));
//! assert_eq!(solutions.first().end(&puzzle, &board), puzzle.goal());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cache;
mod error;
mod meet;
mod parity;
mod patterns;
mod solutions;
mod solver;
mod taxicab_search;

pub use crate::puzzle::Path;
pub use error::SolveError;
pub use parity::{Parity, Permutation};
pub use solutions::{Method, Solutions};
pub use solver::{Event, Solver};
