//! The settings of one call, and how they share out the machine.

use super::peers::Peers;
use super::subject::EngineChoice;
use crate::block::LayoutOptions;
use crate::error::{Error, Result};
use crate::machine;
use crate::store::{Caching, FileSystem, Limits, Storage};
use crate::sweep::Budget;
use crate::{Cancel, Depth, Kernel};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// The program, its stacks and its tables.
const FIXED_BYTES: u64 = 12 << 20;
/// Layers larger than this gain little by staying in memory.
const MAX_RESIDENT_BYTES: u64 = 96 << 20;
const MAX_RANKS: usize = 1 << 16;
const MAX_THREADS: usize = 1024;

/// How many finished layers stay whole on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Keep {
    /// The newest so many. With 1, the default, each pack of the layer before goes as soon as it has served.
    Newest(u32),
    /// Every layer.
    All,
    /// The newest, and each whose depth is no multiple of 3: all that [a table](crate::Search::table) is made from.
    ForTable,
}

impl Default for Keep {
    fn default() -> Self {
        Self::Newest(1)
    }
}

impl Keep {
    /// Whether the layer at `depth` stays whole while the one at `building` is built.
    pub(crate) fn keeps(self, depth: Depth, building: Depth) -> bool {
        match self {
            Self::Newest(layers) => building.0 - depth.0 <= layers.max(1),
            Self::All => true,
            Self::ForTable => !depth.0.is_multiple_of(3) || depth.next() == building,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Options {
    pub dir: Option<PathBuf>,
    pub data_dirs: Vec<PathBuf>,
    pub max_depth: Option<Depth>,
    pub threads: Option<usize>,
    pub memory: Option<u64>,
    pub time_limit: Option<Duration>,
    pub max_disk: Option<u64>,
    pub keep: Option<Keep>,
    pub engine: EngineChoice,
    pub kernel: Kernel,
    pub layout_options: LayoutOptions,
    pub caching: Caching,
    pub cancel: Cancel,
    /// The longest that finished work waits for a commit.
    pub commit_interval: Duration,
    pub storage: Arc<dyn Storage>,
    /// Whether small layers may stay in memory between commits.
    pub resident: bool,
    /// See [`Budget::task_weight`].
    pub task_weight: Option<u64>,
    /// The way to the other ranks, if there are any.
    pub peers: Option<Arc<dyn Peers>>,
    pub planned_ranks: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            dir: None,
            data_dirs: Vec::new(),
            max_depth: None,
            threads: None,
            memory: None,
            time_limit: None,
            max_disk: None,
            keep: None,
            engine: EngineChoice::Auto,
            kernel: Kernel::Auto,
            layout_options: LayoutOptions {
                symmetry: true,
                transpose: true,
            },
            caching: Caching::Direct,
            cancel: Cancel::new(),
            commit_interval: Duration::from_secs(5),
            storage: Arc::new(FileSystem),
            resident: true,
            task_weight: None,
            peers: None,
            planned_ranks: 1,
        }
    }
}

/// The machine, shared out.
#[derive(Clone, Copy)]
pub(crate) struct Resources {
    /// All the memory that the call may use.
    pub memory: u64,
    pub budget: Budget,
    pub limits: Limits,
    /// The threads that were wanted, which the memory may not allow.
    pub wanted_threads: usize,
}

/// The memory for a call whose threads need `working` bytes between them.
pub(crate) fn least_memory(working: u64) -> u64 {
    FIXED_BYTES + working.div_ceil(3) * 4
}

impl Options {
    /// The processes that take part in this call.
    pub fn processes(&self) -> usize {
        self.peers.as_ref().map_or(1, |peers| peers.processes())
    }

    /// Refuses what so many processes cannot do, and chooses the engine for them.
    pub fn fit_to_processes(&mut self, ranks: usize) -> Result<()> {
        if !(1..=MAX_RANKS).contains(&ranks) {
            return Err(Error::Unsupported(format!(
                "{ranks} ranks cannot be; give 1 to {MAX_RANKS}"
            )));
        }
        if ranks == 1 {
            return Ok(());
        }
        if self.engine == EngineChoice::General {
            return Err(Error::Unsupported(
                "only the block engine runs on several ranks; choose that one".into(),
            ));
        }
        self.engine = EngineChoice::Block;
        Ok(())
    }

    /// Resources out the machine for an engine that needs `per_thread` bytes for each thread.
    pub fn resources(&self, per_thread: u64) -> Result<Resources> {
        let wanted_threads = self.threads.unwrap_or_else(machine::threads);
        if !(1..=MAX_THREADS).contains(&wanted_threads) {
            return Err(Error::Unsupported(format!(
                "{wanted_threads} threads cannot be; give 1 to {MAX_THREADS}"
            )));
        }
        // The other half is for the system, whose cache counts against a cgroup's limit too.
        let least = least_memory(per_thread);
        let memory = self
            .memory
            .unwrap_or_else(|| (machine::memory() / 2).max(least));
        if memory < least {
            let needed = least.div_ceil(1 << 20);
            return Err(Error::Unsupported(format!(
                "{memory} bytes of memory is too little; allow {needed}MiB or more"
            )));
        }
        let eighth = (memory - FIXED_BYTES) / 8;
        let threads = wanted_threads.min((6 * eighth / per_thread).max(1) as usize);
        let resident_bytes = if self.resident {
            (eighth / 2).min(MAX_RESIDENT_BYTES)
        } else {
            0
        };
        Ok(Resources {
            memory,
            budget: Budget {
                threads,
                memory: 6 * eighth,
                processes: self.processes(),
                task_weight: self.task_weight,
            },
            limits: Limits {
                index_bytes: eighth,
                resident_bytes,
                disk_bytes: self.max_disk,
                caching: self.caching,
            },
            wanted_threads,
        })
    }
}
