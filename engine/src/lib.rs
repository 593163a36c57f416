//! Disk-backed breadth-first search for sliding-tile puzzles.

pub mod group;
pub mod puzzle;
pub mod text;

mod cancel;
mod summary;

pub use cancel::Cancel;
pub use summary::{Check, Checks, Depth, Provenance, State, Summary};
