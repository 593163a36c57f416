//! A run: one search in one directory, over any number of calls.
//!
//! `directory` and `claim` give one process the right to write a run. `driver` then builds layer after layer, and
//! `journal` commits each step to the `manifest`. `reader` opens a run without changing it.

pub(crate) mod checks;
pub(crate) mod claim;
mod data_dir;
pub(crate) mod directory;
mod driver;
mod events;
pub(crate) mod journal;
pub(crate) mod manifest;
mod meter;
pub(crate) mod options;
mod peers;
pub(crate) mod published;
mod reader;
pub(crate) mod subject;
mod summary;
mod workbench;

pub(crate) use checks::Expectations;
pub(crate) use claim::Lock;
pub(crate) use data_dir::{DataDir, Folder, PackDirs, folder, names_in, rank_dir, rank_dirs};
pub(crate) use directory::make_writable;
pub(crate) use driver::Driver;
pub(crate) use journal::Journal;
pub(crate) use manifest::Manifest;
pub(crate) use meter::Meter;
pub(crate) use options::{Options, Resources};
pub(crate) use peers::{OpenPeers, Peers};
pub(crate) use subject::{Method, Subject};

pub use events::{Event, Progress, Start};
pub use options::Keep;
pub use reader::Run;
pub use subject::EngineChoice;
pub use summary::{Check, Checks, Provenance, State, Summary};
pub use workbench::Workbench;
