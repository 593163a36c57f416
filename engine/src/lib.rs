//! Breadth-first search for sliding-tile puzzles such as the 15-puzzle, and for other large state
//! spaces. A search keeps its data on disk, and can be resumed after a kill or a power cut.
//!
//! A *tray* is a rectangle of sliding tiles, and a *layer* is the set of boards at one distance
//! from the solved board. This example prints the size of each layer of the tray with 3 rows and 3
//! columns, which is the 8-puzzle.
//!
//! ```
//! use puzgraph_engine::puzzle::Puzzle;
//! use puzgraph_engine::{Event, Search};
//!
//! let summary = Search::new(&Puzzle::tray(3, 3)?)
//!     .on_event(|event| {
//!         if let Event::Layer { depth, count, .. } = event {
//!             println!("{depth} {count}");
//!         }
//!     })
//!     .run()?;
//! assert_eq!(summary.total(), 181_440);
//! assert_eq!(summary.farthest.len(), 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Where to start
//!
//! - [`Search`] runs, plans, verifies and repairs a search. Give it a [directory](Search::dir), and
//!   its work is kept there to be resumed. [`Run`] reads such a directory without changing it.
//! - [`puzzle`] describes trays, tori and graphs, and [`notation`] reads boards and moves.
//! - [`solve`] finds the shortest solutions of one board, and [`table`] holds the distances of all.
//! - [`group`] counts the solvable boards without a search.
//! - [`Permutations`] and [`Space`] describe spaces that are not sliding puzzles.
//!
//! The crate prints nothing and installs no signal handler. It reports through [`Event`]s, and a
//! [`Cancel`] stops it.
//!
//! # Types from other crates
//!
//! [`U192`] comes from `ruint`, and [`group::BigUint`] from `num-bigint`. Both are part of this
//! crate's API, and are re-exported so that you need not depend on those crates.

pub mod address_space;
pub mod cycles;
pub mod puzzle;
pub mod solve;
pub mod stats;
pub mod table;
pub mod text;

mod block;
mod builder;
mod cancel;
mod cluster;
mod depth;
mod error;
mod general;
mod guard;
mod machine;
mod run;
mod search;
mod store;
mod sweep;
mod temp_dir;
#[cfg(test)]
mod testing;
mod threads;

pub use block::Kernel;
pub use builder::Search;
pub use cancel::Cancel;
pub use cluster::{Cluster, NodePlan};
pub use depth::Depth;
pub use error::{Advice, Error, Result, Stop};
pub use general::Space;
pub use guard::Mendings;
pub use puzzle::{Permutations, Position, Rank, U192, group, notation};
#[doc(hidden)]
pub use run::{Bookkeeping, Workbench};
pub use run::{
    Check, Checks, EngineChoice, Event, Keep, Progress, Provenance, Run, Start, State, Summary,
};
pub use run::{FailedCheck, Rebuilt, Sample};
pub use search::{Damage, DiskSpeed, Plan, PlannedLayer, Remedy, Scrutiny, Verdict};
pub use store::Edges;

// The examples of the manual's page on the library run as doctests. The path is a symbolic link to
// `docs/library.md`, because a packaged crate holds only the files under its own directory.
#[cfg(doctest)]
#[doc = include_str!("../tests/library.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
