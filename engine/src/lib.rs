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
pub mod group;
pub mod notation;
pub mod puzzle;
pub mod solve;
pub mod stats;
pub mod table;
pub mod text;

mod block;
mod cancel;
mod cluster;
mod error;
mod general;
mod permutations;
mod run;
mod store;
mod summary;
mod sweep;

pub use block::Kernel;
#[doc(hidden)]
pub use block::Workbench;
pub use cancel::Cancel;
pub use cluster::{Cluster, NodePlan};
pub use error::{Error, Result, Stop};
pub use general::{Rank, Space, U192};
pub use permutations::Permutations;
pub use run::{Damage, DiskSpeed, Plan, PlannedLayer, Remedy, Scrutiny, Verdict};
pub use run::{EngineChoice, Event, Keep, Progress, Run, Search, Start};
pub use summary::{Check, Checks, Depth, Provenance, State, Summary};
pub use sweep::Position;

#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct Manual;
