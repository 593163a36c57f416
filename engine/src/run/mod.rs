//! A run: one search in one directory, over any number of calls.
//!
//! `search` takes the request, `directory` and `claim` take charge of the directory, `driver` sweeps layer after
//! layer, and `journal` commits the `manifest`. `reader` looks on, `plan` looks ahead, and `verify` looks back.

mod checks;
mod claim;
mod data_dir;
mod directory;
mod driver;
mod events;
#[cfg(test)]
pub(crate) mod faults;
mod journal;
pub(crate) mod machine;
mod manifest;
mod meter;
mod options;
mod plan;
mod published;
mod reader;
mod rebuild;
mod search;
mod subject;
mod verify;

pub(crate) use claim::Lock;
pub(crate) use data_dir::{DataDir, Places, folder, names_in, rank_dir, rank_dirs};
pub(crate) use directory::make_writable;
pub(crate) use manifest::Manifest;
pub(crate) use options::Options;

pub use events::{Event, Progress, Start};
pub use options::Keep;
pub use plan::{DiskSpeed, Plan, PlannedLayer};
pub use reader::Run;
pub use search::Search;
pub use subject::EngineChoice;
pub use verify::{Damage, Remedy, Scrutiny, Verdict};

pub(crate) use subject::{Method, Subject};
