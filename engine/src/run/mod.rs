//! A *run* is one search in one directory. It may take any number of *calls*, each of which goes on
//! where the last one stopped.
//!
//! All that a run has achieved is recorded in its `manifest`. To *commit* is to replace the
//! manifest on disk, in such a way that a crash at any moment leaves either the old or the new one,
//! with all the packs that it lists.
//!
//! A call goes through these modules in order:
//!
//! - `options` holds its settings, and `subject` says what is searched and by which engine.
//! - `directory` opens the run. It uses `claim` to shut out other writers, and `pack_dirs` and
//!   `data_dir` to find the packs. `ownership` keeps it away from those of the run's copies, and
//!   `room` makes sure that a full disk leaves room for a commit.
//! - `driver` builds one layer after another. It has `checks` compare each count with what is
//!   known, and `journal` record and commit the work. `fingerprints` guards the manifest meanwhile.
//! - `events` and `summary` define what the caller is told during the call and after it.
//!
//! `reader` opens a run without changing it, and `sampling` gets states out of its layers.

mod balance;
mod bookkeeping_bench;
pub(crate) mod checks;
pub(crate) mod claim;
pub(crate) mod data_dir;
pub(crate) mod directory;
mod driver;
mod events;
mod failed_check;
mod fingerprints;
pub(crate) mod journal;
pub(crate) mod manifest;
mod meter;
pub(crate) mod options;
pub(crate) mod ownership;
mod pack_dirs;
mod peers;
pub(crate) mod published;
mod reader;
mod recovery;
mod room;
mod sampling;
mod saving;
pub(crate) mod schedule;
pub(crate) mod subject;
mod summary;
mod summary_checks;
mod workbench;

pub(crate) use checks::{Counts, Expectations, Judgement};
pub(crate) use claim::Lock;
pub(crate) use data_dir::{DataDir, folder, names_in, rank_dir, rank_dirs};
pub(crate) use directory::make_writable;
pub(crate) use driver::Driver;
pub(crate) use journal::Journal;
pub(crate) use manifest::Manifest;
pub(crate) use meter::Meter;
pub(crate) use options::{Options, Resources};
pub(crate) use pack_dirs::{Folder, PackDirs};
pub(crate) use peers::{OpenPeers, Peers};
pub(crate) use room::free_leftovers;
pub(crate) use subject::{Method, Subject};

pub use bookkeeping_bench::Bookkeeping;
pub use events::{Event, Progress, Start};
pub use failed_check::FailedCheck;
pub(crate) use failed_check::{SecondOpinion, compare_tallies, difference};
pub use options::Keep;
pub use reader::Run;
pub(crate) use recovery::Recovery;
pub use sampling::Sample;
pub(crate) use saving::Saving;
pub use subject::EngineChoice;
pub use summary::{Check, Checks, Provenance, Rebuilt, State, Summary};
pub use workbench::Workbench;
