//! Projects the disk, memory and time that a search will need, before it is run.
//!
//! A plan is made in these steps, which `projection` puts together:
//!
//! 1. `probe` builds the first layers in memory, and measures their sizes.
//! 2. A published table gives the deeper counts. Where there is none, `growth` estimates them.
//! 3. `costs` turns each count into bytes and processor time.
//! 4. `forecast` adds up what is on disk at once while each layer is built.
//! 5. `traffic` works out how much of that stays in memory, and how much reaches the disk.
//! 6. `disks` measures the user's disks, and `timing` gives a range for the wall time.
//!
//! `warning` makes the same forecast when a search starts, to say whether the disk will run out.

mod costs;
mod disks;
mod forecast;
mod growth;
mod pools;
mod probe;
mod projection;
mod timing;
mod traffic;
mod warning;

pub use disks::DiskSpeed;
pub(crate) use disks::Disks;
pub(crate) use projection::project;
pub(super) use warning::disk_warning;

use crate::cluster::NodePlan;
use crate::{Depth, Keep};
use std::ops::RangeInclusive;

/// One layer of a [`Plan`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlannedLayer {
    /// Its depth.
    pub depth: Depth,
    /// Its number of states.
    pub states: f64,
    /// Its size on disk.
    pub bytes: f64,
    /// The disk that the run needs while it is built, with a margin.
    pub disk_bytes: f64,
    /// The number of pack files on disk while it is built.
    pub files: f64,
}

/// A projection of what a search will need.
///
/// Sizes are floating-point numbers, since those of a large puzzle do not fit in 64 bits.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// What is searched, in words.
    pub title: String,
    /// The engine that will run the search: `block` or `general`.
    pub engine: String,
    /// Whether only one of each pair of mirrored segments is stored.
    pub symmetry: bool,
    /// The number of worker threads.
    pub threads: usize,
    /// The layers from depth 0 to the depth limit, or to the last that fits the disk limit.
    pub layers: Vec<PlannedLayer>,
    /// Whether `layers` goes on to the last layer.
    pub complete: bool,
    /// The counts up to this depth are published or were counted for the plan. Deeper ones come
    /// from a model.
    pub known_through: Depth,
    /// Who published the counts, if anyone has.
    pub published_by: Option<String>,
    /// The most disk in use at once, with a margin.
    pub peak_disk_bytes: f64,
    /// The disk with which the search can still be done, with a margin. It is less than the peak if
    /// the run would use spare room to commit less often, and so to write less.
    pub least_disk_bytes: f64,
    /// The disk limit, or else the free space where the packs would go.
    pub room_bytes: u64,
    /// The first layer up to the depth limit that does not fit that room.
    pub first_misfit: Option<PlannedLayer>,
    /// The most memory in use.
    pub memory_bytes: u64,
    /// The most files at once.
    pub files: f64,
    /// The size of all packs, including those that never leave memory.
    pub bytes_built: f64,
    /// All bytes written, which is what wears a flash disk.
    pub bytes_written: f64,
    /// All bytes read.
    pub bytes_read: f64,
    /// The wall time, from the best case to the worst.
    pub seconds: RangeInclusive<f64>,
    /// What a [trial](crate::Search::plan_with_trial) measured of the disks.
    pub disk_speed: Option<DiskSpeed>,
    /// A setting that keeps more layers, so that damage can be repaired, and the peak disk with
    /// that setting. It is given only if there is room for it.
    pub advised_keep: Option<(Keep, f64)>,
    /// What each process needs in a plan for [several MPI ranks](crate::Search::planned_ranks).
    /// `threads` and `memory_bytes` are then also those of one process.
    pub nodes: Option<NodePlan>,
}
