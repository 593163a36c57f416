//! A run: one search in one directory, over any number of calls.
//!
//! `search` takes the request, `directory` and `claim` take charge of the directory, `driver` sweeps layer after
//! layer, and `journal` commits the `manifest`. `reader` looks on.

mod checks;
mod claim;
mod data_dir;
mod directory;
mod driver;
mod events;
mod journal;
mod machine;
mod manifest;
mod options;
mod published;
mod reader;
mod search;
mod subject;

pub use events::{Event, Progress, Start};
pub use options::Keep;
pub use reader::Run;
pub use search::Search;
pub use subject::EngineChoice;

pub(crate) use options::Options;
pub(crate) use subject::{Method, Subject};
