//! Disk-backed, resumable breadth-first search for sliding-tile puzzles and other large state spaces.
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
//! Give a [`Search`] a [directory](Search::dir) and it survives kills and power cuts; [`Run`] reads such a directory.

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
pub use puzzle::{Permutations, Position, Rank, U192, group, notation};
#[doc(hidden)]
pub use run::Workbench;
pub use run::{
    Check, Checks, EngineChoice, Event, Keep, Progress, Provenance, Run, Start, State, Summary,
};
pub use search::{Damage, DiskSpeed, Plan, PlannedLayer, Remedy, Scrutiny, Verdict};

#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct Manual;
