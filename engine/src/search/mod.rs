//! The things that can be asked of a search: to run it, to plan it, and to verify or repair its
//! directory.
//!
//! Each starts from a [`Request`], which callers fill in through [`Search`](crate::Search). That
//! type is defined in `builder.rs` and not here, because it also offers tables and statistics, and
//! those are built on this module.

mod plan;
mod request;
mod verify;

pub use plan::{DiskSpeed, Plan, PlannedLayer};
pub(crate) use plan::{Disks, project};
pub(crate) use request::Request;
pub(crate) use verify::examine;
pub use verify::{Damage, Remedy, Scrutiny, Verdict};
