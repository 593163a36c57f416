//! [`Search`], the one type from which all work on a search starts.

use crate::block::Kernel;
use crate::cluster::Cluster;
use crate::error::Result;
use crate::general::{self, Space, SpaceRecord};
use crate::puzzle::{Permutations, Puzzle};
use crate::run::{EngineChoice, Event, Keep, Subject, Summary};
use crate::search::{self, Plan, Request, Scrutiny, Verdict};
use crate::stats::{self, Stats};
use crate::store::Caching;
use crate::table::{self, Table, TableError};
use crate::{Cancel, Depth};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A breadth-first search, ready to be configured and [run](Search::run).
///
/// Only the puzzle, the engine and the symmetry are fixed when a run begins. All else may differ from call to call.
#[must_use = "a search does nothing until it is run"]
pub struct Search<'a> {
    pub(crate) request: Request<'a>,
}

impl<'a> Search<'a> {
    fn of(subject: Option<Subject>) -> Self {
        Self {
            request: Request::new(subject),
        }
    }

    /// A search of a puzzle's boards, from the solved one.
    pub fn new(puzzle: &Puzzle) -> Self {
        Self::of(Some(Subject::Puzzle(puzzle.clone())))
    }

    /// A search of a space of arrangements, from the one with every item in its place.
    pub fn permutations(space: &Permutations) -> Self {
        Self::of(Some(Subject::Permutations(space.clone())))
    }

    /// A search of your own space, on the general engine.
    ///
    /// The same call on the same [directory](Search::dir) resumes it. [`Search::resume`] cannot, as it lacks the moves.
    pub fn space(space: impl Space + 'a) -> Self {
        let mut search = Self::of(Some(Subject::Space(SpaceRecord::of(&space))));
        search.request.own_engine = Some(general::for_space(space));
        search
    }

    /// The rest of whatever search `dir` holds.
    pub fn resume(dir: impl Into<PathBuf>) -> Self {
        Self::of(None).dir(dir)
    }

    /// The run's directory: new, empty, or holding the same search, which is then resumed. Without one the search
    /// uses a temporary directory, and leaves nothing behind.
    pub fn dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.request.options.dir = Some(dir.into());
        self
    }

    /// Adds a directory for packs, which are spread over such directories by free space. The run remembers them.
    pub fn data_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.request.options.data_dirs.push(dir.into());
        self
    }

    /// Ends this call at a depth. A later call can go deeper.
    pub fn max_depth(mut self, depth: impl Into<Depth>) -> Self {
        self.request.options.max_depth = Some(depth.into());
        self
    }

    /// The number of workers; by default, as many as the machine, the cgroup and Slurm allow.
    pub fn threads(mut self, threads: usize) -> Self {
        self.request.options.threads = Some(threads);
        self
    }

    /// The most memory to use, in bytes; by default, half of what the machine, the cgroup and Slurm allow.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.request.options.memory = Some(bytes);
        self
    }

    /// Commits and stops after this long.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.request.options.time_limit = Some(limit);
        self
    }

    /// Commits and stops before the packs take more than this many bytes.
    pub fn max_disk(mut self, bytes: u64) -> Self {
        self.request.options.max_disk = Some(bytes);
        self
    }

    /// Keeps more layers than the search needs, for reading and for repairs. The run remembers this.
    pub fn keep(mut self, keep: Keep) -> Self {
        self.request.options.keep = Some(keep);
        self
    }

    /// Insists on an engine.
    pub fn engine(mut self, engine: EngineChoice) -> Self {
        self.request.options.engine = engine;
        self
    }

    /// Insists on a kernel.
    pub fn kernel(mut self, kernel: Kernel) -> Self {
        self.request.options.kernel = kernel;
        self
    }

    /// Whether a reflection that fixes the blank's home may halve the work. It may by default; results are the same.
    pub fn symmetry(mut self, allowed: bool) -> Self {
        self.request.options.layout_options.symmetry = allowed;
        self
    }

    /// Whether a new run may number a grid's cells by columns, where that is faster. It may by default; results are
    /// the same.
    pub fn transpose(mut self, allowed: bool) -> Self {
        self.request.options.layout_options.transpose = allowed;
        self
    }

    /// Whether packs go round the system's page cache, where the file system allows it. They do by default.
    pub fn direct_io(mut self, direct: bool) -> Self {
        self.request.options.caching = if direct {
            Caching::Direct
        } else {
            Caching::Cached
        };
        self
    }

    /// Commits and stops, within seconds, once `cancel` is raised.
    pub fn cancel(mut self, cancel: &Cancel) -> Self {
        self.request.options.cancel = cancel.clone();
        self
    }

    /// Calls `listener` with each [`Event`].
    pub fn on_event(mut self, listener: impl FnMut(&Event) + 'a) -> Self {
        self.request.on_event = Box::new(listener);
        self
    }

    /// Shares the work with the other ranks of a cluster, of which this must be rank 0. Needs the block engine.
    ///
    /// If the ranks have [data directories](Search::data_dir), each keeps its own packs and sends the others what they
    /// need. If not, all must see the [run's directory](Search::dir) under the same name.
    pub fn cluster(mut self, cluster: &'a Cluster) -> Self {
        self.request.options.peers = cluster.peers();
        self
    }

    /// Makes a [plan](Search::plan) one for so many ranks, each with this search's threads and memory. Needs no MPI.
    pub fn planned_ranks(mut self, ranks: usize) -> Self {
        self.request.options.planned_ranks = ranks;
        self
    }

    /// Searches until every state is counted or the depth limit is reached.
    ///
    /// Any other end is an error. After [`Error::Stopped`](crate::Error::Stopped) all finished work is committed.
    pub fn run(self) -> Result<Summary> {
        self.request.run()
    }

    /// Works for rank 0 until that leaves the cluster. Of this search's settings, the threads, memory, kernel, data
    /// directories and cancellation apply; the limits are rank 0's, and so are the events, results and errors.
    ///
    /// This fails only if rank 0 is lost.
    pub fn follow(self, cluster: &Cluster) -> Result<()> {
        cluster.follow(self.request.subject.as_ref(), &self.request.options)
    }

    /// Projects what this search will need from its start. Its first layers are built in memory; nothing is written.
    ///
    /// ```
    /// # use puzgraph_engine::{Search, puzzle::Puzzle};
    /// let plan = Search::new(&Puzzle::tray(4, 4)?).max_disk(100_000_000_000).plan()?;
    /// assert!(!plan.complete && plan.peak_disk_bytes <= 100e9);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn plan(self) -> Result<Plan> {
        search::project(self.request, None)
    }

    /// Like [`Search::plan`], but narrows the time by searching for about `time`, and by writing and reading temporary
    /// files for as long on each disk that the packs would go to.
    pub fn plan_with_trial(self, time: Duration) -> Result<Plan> {
        search::project(self.request, Some(time))
    }

    /// Checks the run in this search's directory, and changes nothing. Damage is reported in the verdict; it is an
    /// error only if the manifest cannot be read at all, or its counts contradict a check.
    ///
    /// [`Scrutiny::Stored`] is sound beside a live writer, and skips the packs that it retires meanwhile.
    ///
    /// ```
    /// # use puzgraph_engine::{Scrutiny, Search, puzzle::Puzzle};
    /// # let dir = tempfile::tempdir()?;
    /// Search::new(&Puzzle::tray(3, 3)?).dir(dir.path()).max_depth(20).run()?;
    /// assert!(Search::resume(dir.path()).verify(Scrutiny::Deep)?.damage.is_empty());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn verify(self, scrutiny: Scrutiny) -> Result<Verdict> {
        search::examine(self.request, scrutiny, false)
    }

    /// Like [`Search::verify`], and then carries out the verdict's remedy.
    pub fn repair(self, scrutiny: Scrutiny) -> Result<Verdict> {
        search::examine(self.request, scrutiny, true)
    }

    /// Searches a puzzle to the end with the block engine, and writes the [`Table`] of its distances to `path`.
    ///
    /// The file appears whole or not at all. Until then the work lies in a directory beside it, whose name ends in
    /// `.building`, and a long search that was stopped is resumed from there. The settings for the directory, the depth,
    /// the engine and the layers to keep play no part.
    pub fn table(self, path: impl AsRef<Path>) -> Result<Table, TableError> {
        table::build(self.request, path.as_ref())
    }

    /// Searches a puzzle, and counts the boards of each layer by their taxicab sum.
    ///
    /// The layers lie in a temporary directory, inside the [given one](Search::dir) if there is one. Nothing is left
    /// to resume.
    pub fn stats(self) -> Result<Stats> {
        stats::count(self.request)
    }
}
