//! The settings of one call, and the way in which its threads and memory are divided up.

use super::peers::Peers;
use super::subject::{EngineChoice, Method};
use crate::block::LayoutOptions;
use crate::error::{Error, Result};
use crate::guard::Guards;
use crate::machine;
use crate::store::{Caching, FileSystem, Limits, Storage};
use crate::sweep::{Budget, MemoryNeed, OVERLAP_MEMORY_FACTOR};
use crate::{Cancel, Depth, Kernel, address_space};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// The memory that is set aside for the program, its stacks and its constant tables.
const FIXED_BYTES: u64 = 12 << 20;
/// The sweep gets at most this many eighths of the rest of the memory. One more eighth is for cached
/// indexes, a sixteenth is a margin, and resident packs get all that is left.
const MAX_SWEEP_EIGHTHS: u64 = 6;
const MIN_SWEEP_EIGHTHS: u64 = 2;
/// A thread gains little from more than this many times the least memory that it needs,
const AMPLE_MEMORY_FACTOR: u64 = 5;
/// or from more than this many bytes, whichever is more.
const AMPLE_BYTES_PER_THREAD: u64 = 128 << 20;
/// Beyond these bytes, packs make better use of the memory than many threads do.
const LARGE_SWEEP_BYTES: u64 = 3 << 30;
/// So a sweep gets more only within so many eighths, or if it needs more to overlap I/O with its work.
const SHARED_SWEEP_EIGHTHS: u64 = 4;
/// The processes of a cluster read each other's packs from files. So only the small layers that one
/// process builds by itself stay in memory, and this much is enough for them.
const CLUSTER_RESIDENT_BYTES: u64 = 96 << 20;
const MAX_PROCESSES: usize = 1 << 16;
const MAX_THREADS: usize = 1024;

/// How many finished layers stay whole on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Keep {
    /// So many of the newest layers. With 1, which is the default, each file of the layer before is
    /// deleted as soon as the search has no more use for it.
    Newest(u32),
    /// Every layer.
    All,
    /// The newest layer, and each one whose depth is not a multiple of 3. That is all that [a
    /// table](crate::Search::table) is made from.
    ForTable,
    /// The newest layer, and each one whose depth is 2 or 3 modulo 4. That is all that [a pattern
    /// database](crate::Search::database) of one bit a state is made from.
    ForOneBitTable,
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
            Self::ForOneBitTable => depth.0 % 4 >= 2 || depth.next() == building,
        }
    }
}

/// The settings of one call. Most are set, and documented, by the methods of
/// [`Search`](crate::Search).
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
    pub samples: Option<u32>,
    pub engine: EngineChoice,
    pub kernel: Kernel,
    pub layout_options: LayoutOptions,
    pub caching: Caching,
    pub cancel: Cancel,
    /// The longest that finished work waits for a commit, if that has little to write.
    pub commit_interval: Duration,
    /// How long a call that has been asked to stop goes on writing its unsaved packs. Batch systems
    /// kill a job about 30 seconds after their signal.
    pub stop_grace: Duration,
    /// A layer is *small* if the one before it takes no more than this. Its writes are always put
    /// off, as a search with thousands of such layers would otherwise spend its time on syncs.
    pub small_layer_bytes: u64,
    /// The bytes that are reserved for a commit beyond those that the last one needed.
    pub commit_margin: u64,
    pub storage: Arc<dyn Storage>,
    /// The number of a cluster's processes that share this machine's memory, this one included.
    pub processes_on_host: usize,
    /// The most bytes of packs that stay in memory, however much memory there is.
    pub max_resident_bytes: u64,
    /// See [`Budget::task_weight`].
    pub task_weight: Option<u64>,
    /// The other processes of a cluster, if there are any.
    pub peers: Option<Arc<dyn Peers>>,
    /// The number of processes that a plan is made for.
    pub planned_processes: usize,
    pub guards: Guards,
    /// Whether this call builds the layers again that a failed check has put in doubt. Any other
    /// call refuses such a run.
    pub rebuilds_after_failure: bool,
    /// The method for a new run, in place of the one that would be chosen.
    pub method: Option<Method>,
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
            samples: None,
            engine: EngineChoice::Auto,
            kernel: Kernel::Auto,
            layout_options: LayoutOptions {
                symmetry: true,
                transpose: true,
            },
            caching: Caching::Direct,
            cancel: Cancel::new(),
            commit_interval: Duration::from_secs(5),
            stop_grace: Duration::from_secs(20),
            small_layer_bytes: 8 << 20,
            commit_margin: 256 << 10,
            storage: Arc::new(FileSystem),
            processes_on_host: 1,
            max_resident_bytes: u64::MAX,
            task_weight: None,
            peers: None,
            planned_processes: 1,
            guards: Guards::default(),
            rebuilds_after_failure: false,
            method: None,
        }
    }
}

/// The threads and memory of a call, divided between its sweeps and its store.
#[derive(Clone, Copy)]
pub(crate) struct Resources {
    /// All the memory that the call may use.
    pub memory: u64,
    /// The sweeps' part.
    pub budget: Budget,
    /// The store's part.
    pub limits: Limits,
    /// The number of threads that was wanted. The budget has fewer if the memory is too small.
    pub wanted_threads: usize,
}

/// The least memory for a call whose threads need `sweep_bytes` between them.
pub(crate) fn least_memory(sweep_bytes: u64) -> u64 {
    // The sweep gets three quarters of what is not fixed: see `MAX_SWEEP_EIGHTHS`.
    FIXED_BYTES + sweep_bytes.div_ceil(3) * 4
}

/// The memory that a sweep on so many `threads` should get, if each needs `memory_per_thread`. The
/// memory that is being divided has eight times `eighth` bytes.
fn wanted_for_sweep(threads: u64, memory_per_thread: u64, eighth: u64) -> u64 {
    let ample = (AMPLE_MEMORY_FACTOR * memory_per_thread).max(AMPLE_BYTES_PER_THREAD);
    let for_overlap = threads * OVERLAP_MEMORY_FACTOR * memory_per_thread;
    let most = (SHARED_SWEEP_EIGHTHS * eighth)
        .max(LARGE_SWEEP_BYTES)
        .max(for_overlap);
    let wanted = most.min(threads * ample);
    wanted.clamp(MIN_SWEEP_EIGHTHS * eighth, MAX_SWEEP_EIGHTHS * eighth)
}

impl Options {
    /// The number of processes that take part in this call.
    pub fn processes(&self) -> usize {
        self.peers.as_ref().map_or(1, |peers| peers.processes())
    }

    /// Checks that so many processes can do what is asked. If there are several, it selects the
    /// block engine, since only that one can share its sweeps.
    pub fn fit_to_processes(&mut self, processes: usize) -> Result<()> {
        if !(1..=MAX_PROCESSES).contains(&processes) {
            return Err(Error::Unsupported(format!(
                "a search cannot use {processes} ranks; give 1 to {MAX_PROCESSES}"
            )));
        }
        if processes == 1 {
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

    /// Divides up the machine for an engine that has this `need` for each thread.
    pub fn resources(&self, need: impl Into<MemoryNeed>) -> Result<Resources> {
        let need: MemoryNeed = need.into();
        let memory_per_thread = need.safe;
        let wanted_threads = self.wanted_threads()?;
        let threads = address_space::threads_that_fit(wanted_threads);
        let least = least_memory(need.least);
        let allowed = self.allowed_memory(least)?;
        let memory = allowed.min(address_space::memory_for_search(threads, least)?);

        let eighth = (memory - FIXED_BYTES) / 8;
        let most_for_sweep = MAX_SWEEP_EIGHTHS * eighth;
        let ample_for_sweep = wanted_for_sweep(threads as u64, memory_per_thread, eighth);
        let sixteenth = eighth / 2;
        let mut resident_bytes = most_for_sweep - ample_for_sweep + sixteenth;
        resident_bytes = resident_bytes.min(self.max_resident_bytes);
        if self.processes().max(self.planned_processes) > 1 {
            resident_bytes = resident_bytes.min(sixteenth).min(CLUSTER_RESIDENT_BYTES);
        }
        let sweep_bytes = most_for_sweep - resident_bytes.saturating_sub(sixteenth);
        let threads_that_fit = (sweep_bytes / memory_per_thread).max(1) as usize;
        Ok(Resources {
            memory,
            budget: Budget {
                threads: threads.min(threads_that_fit),
                memory: sweep_bytes,
                processes: self.processes(),
                task_weight: self.task_weight,
            },
            limits: Limits {
                index_bytes: eighth,
                resident_bytes,
                disk_bytes: self.max_disk,
                caching: self.caching,
                guards: self.guards,
            },
            wanted_threads,
        })
    }

    fn wanted_threads(&self) -> Result<usize> {
        let threads = self.threads.unwrap_or_else(machine::threads);
        if !(1..=MAX_THREADS).contains(&threads) {
            return Err(Error::Unsupported(format!(
                "a search cannot use {threads} threads; give 1 to {MAX_THREADS}"
            )));
        }
        Ok(threads)
    }

    /// The memory that the call may use. It is an error if that was set to less than `least`.
    fn allowed_memory(&self, least: u64) -> Result<u64> {
        let Some(memory) = self.memory else {
            // Half is left to the system, whose page cache also counts against a cgroup's limit.
            return Ok((machine::memory(self.processes_on_host) / 2).max(least));
        };
        if memory < least {
            let mebibytes = least.div_ceil(1 << 20);
            return Err(Error::Unsupported(format!(
                "{memory} bytes of memory is too little; allow {mebibytes}MiB or more"
            )));
        }
        Ok(memory)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    #[test]
    fn many_threads_leave_a_part_of_a_large_memory_to_the_packs() {
        let eighths = |threads, eighth| wanted_for_sweep(threads, 32 * MIB, eighth) / eighth;
        assert_eq!(eighths(2, 2048 * MIB), MIN_SWEEP_EIGHTHS);
        assert_eq!(eighths(64, 2048 * MIB), SHARED_SWEEP_EIGHTHS);
        // The threads come first if they need the memory, or if it is too small to hold much else.
        assert_eq!(eighths(128, 2048 * MIB), MAX_SWEEP_EIGHTHS);
        assert_eq!(eighths(2, 50 * MIB), MAX_SWEEP_EIGHTHS);
    }
}
