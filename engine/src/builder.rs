//! [`Search`], the one type from which all work on a search starts.

use crate::block::Kernel;
use crate::cluster::Cluster;
use crate::error::Result;
use crate::general::{self, Space, SpaceRecord};
use crate::puzzle::{Pattern, Permutations, Puzzle};
use crate::run::{EngineChoice, Event, Keep, Run, Subject, Summary};
use crate::search::{self, Plan, Request, Scrutiny, Verdict};
use crate::stats::{self, Stats};
use crate::store::Caching;
use crate::table::{self, PatternDatabase, Table, TableError};
use crate::{Cancel, Depth};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A breadth-first search, with its options.
///
/// Make one with [`Search::new`], [`Search::pattern`], [`Search::permutations`],
/// [`Search::space`] or [`Search::resume`], set its options, and then call a method that does the
/// work, such as [`Search::run`].
///
/// A *run* is one search in one directory, and it may take many *calls*. It stores each *layer*,
/// which is the set of states at one depth, in files called *packs*. A *commit* saves its progress
/// so that a later call can resume from there.
///
/// The first call fixes what is searched, the engine, the symmetry and the order of the cells. All
/// other options may differ from call to call.
///
/// # Which options each method heeds
///
/// A method ignores each option that is marked "no", without an error. The column for
/// [`plan`](Search::plan) also holds for [`plan_with_trial`](Search::plan_with_trial).
///
/// | Option          | `run` | `plan` | `verify` | `repair` | `table` | `stats` | `follow` |
/// |-----------------|-------|--------|----------|----------|---------|---------|----------|
/// | `dir`           | yes   | disks  | yes      | yes      | no      | parent  | no       |
/// | `data_dir`      | yes   | disks  | yes      | yes      | yes     | no      | yes      |
/// | `max_depth`     | yes   | yes    | no       | no       | no      | yes     | no       |
/// | `threads`       | yes   | yes    | yes      | yes      | yes     | yes     | yes      |
/// | `memory`        | yes   | yes    | yes      | yes      | yes     | yes     | yes      |
/// | `time_limit`    | yes   | no     | no       | no       | yes     | search  | no       |
/// | `max_disk`      | yes   | yes    | no       | yes      | search  | yes     | no       |
/// | `keep`          | yes   | yes    | no       | no       | no      | no      | no       |
/// | `samples`       | yes   | no     | no       | no       | no      | no      | no       |
/// | `engine`        | yes   | yes    | match    | match    | no      | yes     | match    |
/// | `kernel`        | yes   | yes    | yes      | yes      | yes     | yes     | yes      |
/// | `symmetry`      | yes   | yes    | match    | match    | yes     | yes     | match    |
/// | `transpose`     | yes   | yes    | no       | no       | yes     | yes     | no       |
/// | `direct_io`     | yes   | trial  | yes      | yes      | large   | no      | yes      |
/// | `cancel`        | yes   | yes    | yes      | yes      | yes     | yes     | yes      |
/// | `on_event`      | yes   | no     | yes      | yes      | yes     | yes     | no       |
/// | `cluster`       | yes   | no     | yes      | yes      | search  | search  | no       |
/// | `planned_ranks` | no    | yes    | no       | no       | no      | no      | no       |
///
/// The other words in the table mean the following.
///
/// - **disks**: The directories only choose the disks whose free space is measured, and which a
///   trial times. A run that they hold is not read.
/// - **parent**: The work lies in a temporary directory inside the given one.
/// - **search**: The option applies while the puzzle is searched, but not while the table is
///   written or the boards are counted by their taxicab sum.
/// - **match**: The run's own setting applies. The method refuses a run that has another engine
///   than the one chosen, or that uses symmetry although it is forbidden.
/// - **trial**: The option applies only to the files with which a trial times the disks.
/// - **large**: The option applies only to the packs of a table that is larger than 128 MiB.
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

    /// Makes a search of a puzzle's boards, which starts from the solved board.
    pub fn new(puzzle: &Puzzle) -> Self {
        Self::of(Some(Subject::Puzzle(puzzle.clone())))
    }

    /// Makes a search of a pattern space, which starts with the pattern's tiles and the blank at
    /// home. It runs on the block engine, and uses neither symmetry nor another order of the cells.
    ///
    /// ```
    /// # use puzgraph_engine::{Search, puzzle::{Pattern, Puzzle}};
    /// let pattern = Pattern::new(&Puzzle::tray(2, 2)?, &[1], true)?;
    /// assert_eq!(Search::pattern(&pattern).run()?.counts, [1, 2, 1]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn pattern(pattern: &Pattern) -> Self {
        Self::of(Some(Subject::Pattern(pattern.clone())))
    }

    /// Makes a search of a space of arrangements, from its [start](Permutations::start).
    pub fn permutations(space: &Permutations) -> Self {
        Self::of(Some(Subject::Permutations(space.clone())))
    }

    /// Makes a search of your own space, on the general engine.
    ///
    /// To resume it, make the same search with the same [directory](Search::dir).
    /// [`Search::resume`] cannot take it further, since the directory does not hold the space's
    /// moves.
    pub fn space(space: impl Space + 'a) -> Self {
        let mut search = Self::of(Some(Subject::Space(SpaceRecord::of(&space))));
        search.request.own_engine = Some(general::for_space(space));
        search
    }

    /// Makes a search that continues whatever run `dir` holds.
    ///
    /// Such a search can be run, verified or repaired. [`Search::plan`], [`Search::table`] and
    /// [`Search::stats`] refuse it, since they need to be told what to search.
    pub fn resume(dir: impl Into<PathBuf>) -> Self {
        Self::of(None).dir(dir)
    }

    /// Sets the run's directory. It must be new or empty, or hold the same search, which is then
    /// resumed. Without a directory the search uses a temporary one, and leaves nothing behind.
    pub fn dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.request.options.dir = Some(dir.into());
        self
    }

    /// Adds a directory for packs. The run spreads its packs over all such directories by their
    /// free space, and remembers them for later calls.
    pub fn data_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.request.options.data_dirs.push(dir.into());
        self
    }

    /// Ends this call once the layer at `depth` is finished. A later call can go deeper.
    pub fn max_depth(mut self, depth: impl Into<Depth>) -> Self {
        self.request.options.max_depth = Some(depth.into());
        self
    }

    /// Sets the number of worker threads. The default is as many as the machine, the cgroup and
    /// Slurm allow.
    pub fn threads(mut self, threads: usize) -> Self {
        self.request.options.threads = Some(threads);
        self
    }

    /// Sets the most memory to use, in bytes. The default is half of what the machine, the cgroup
    /// and Slurm allow, which the processes of a cluster divide if they share a machine.
    /// A limit on [address space](crate::address_space) may lower either.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.request.options.memory = Some(bytes);
        self
    }

    /// Makes the search commit and stop after this long.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.request.options.time_limit = Some(limit);
        self
    }

    /// Makes the search commit and stop before its packs take more than this many bytes.
    pub fn max_disk(mut self, bytes: u64) -> Self {
        self.request.options.max_disk = Some(bytes);
        self
    }

    /// Keeps more layers on disk than the search needs, so that they can be read or used for
    /// repairs. The run remembers this for later calls.
    pub fn keep(mut self, keep: Keep) -> Self {
        self.request.options.keep = Some(keep);
        self
    }

    /// Sets how many boards of each new layer the run draws at random and keeps, for
    /// [`Summary::samples`]. The default is [`Summary::DEFAULT_SAMPLES`], and a number above
    /// [`Summary::MAX_SAMPLES`] counts as that. The run remembers this for later calls.
    ///
    /// To keep the manifest small, a run with many hundreds of layers samples fewer and fewer of its
    /// depths, and a puzzle of more than 8,192 cells is not sampled.
    pub fn samples(mut self, boards: u32) -> Self {
        self.request.options.samples = Some(boards.min(Summary::MAX_SAMPLES));
        self
    }

    /// Chooses the engine. By default a resumed run keeps its own, and a new run takes the one that
    /// is likely to be faster.
    pub fn engine(mut self, engine: EngineChoice) -> Self {
        self.request.options.engine = engine;
        self
    }

    /// Chooses the instruction set of the block engine's inner loops. The default is the fastest
    /// that the processor has.
    pub fn kernel(mut self, kernel: Kernel) -> Self {
        self.request.options.kernel = kernel;
        self
    }

    /// Says whether a new run may halve its work by storing only one of each pair of mirror images.
    /// That needs a reflection which keeps the blank's home in place, or which keeps the set of
    /// generators. It is allowed by default, and
    /// the results are the same either way.
    pub fn symmetry(mut self, allowed: bool) -> Self {
        self.request.options.layout_options.symmetry = allowed;
        self
    }

    /// Says whether a new run may number the cells of a tray or torus by columns, where that is
    /// faster. It is allowed by default, and the results are the same either way.
    pub fn transpose(mut self, allowed: bool) -> Self {
        self.request.options.layout_options.transpose = allowed;
        self
    }

    /// Says whether packs bypass the operating system's page cache, where the file system allows
    /// that. They do by default.
    pub fn direct_io(mut self, direct: bool) -> Self {
        self.request.options.caching = if direct {
            Caching::Direct
        } else {
            Caching::Cached
        };
        self
    }

    /// Makes the search commit and stop within seconds of a call to [`Cancel::cancel`].
    pub fn cancel(mut self, cancel: &Cancel) -> Self {
        self.request.options.cancel = cancel.clone();
        self
    }

    /// Calls `listener` with each [`Event`], on the thread that started the work.
    pub fn on_event(mut self, listener: impl FnMut(&Event) + 'a) -> Self {
        self.request.on_event = Box::new(listener);
        self
    }

    /// Shares the work with the other processes of a cluster, which must call [`Search::follow`].
    /// This process must be MPI rank 0, and the search must suit the block engine.
    ///
    /// If the processes have [data directories](Search::data_dir), each keeps its own packs and
    /// sends the others what they need. If not, all must see the [run's directory](Search::dir)
    /// under the same name.
    pub fn cluster(mut self, cluster: &'a Cluster) -> Self {
        self.request.options.peers = cluster.peers();
        self.request.options.processes_on_host = cluster.ranks_on_host();
        self
    }

    /// Makes [`Search::plan`] plan for a cluster of this many processes, each with this search's
    /// threads and memory. This needs no MPI.
    pub fn planned_ranks(mut self, ranks: usize) -> Self {
        self.request.options.planned_processes = ranks;
        self
    }

    /// Searches until every state is counted or the depth limit is reached.
    ///
    /// Any other end is an error. After [`Error::Stopped`](crate::Error::Stopped), all finished
    /// work is committed.
    pub fn run(self) -> Result<Summary> {
        self.request.run()
    }

    /// Opens the run in this search's directory for reading. Unlike [`Run::open`], it heeds the
    /// options `data_dir`, `memory`, `kernel` and `direct_io` when it reads a layer.
    pub fn open(self) -> Result<Run> {
        let options = self.request.options;
        Run::open_with(&options.dir.clone().unwrap_or_default(), options)
    }

    /// Works for MPI rank 0 until that process leaves the cluster. The limits of rank 0 apply, and
    /// it gets all the events, results and errors of the search.
    ///
    /// This fails only if rank 0 is lost, or if this process is rank 0 itself.
    pub fn follow(self, cluster: &Cluster) -> Result<()> {
        cluster.follow(self.request.subject.as_ref(), &self.request.options)
    }

    /// Projects the disk, memory and time that this search will need from its start. It builds the
    /// first layers in memory, and writes nothing.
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

    /// Does what [`Search::plan`] does, and narrows the projected time by a trial. The trial
    /// searches for about `time`. For as long again, it writes and reads temporary files on each
    /// disk that the packs would go to.
    pub fn plan_with_trial(self, time: Duration) -> Result<Plan> {
        search::project(self.request, Some(time))
    }

    /// Checks the run in this search's directory. It changes nothing, except that a deep check
    /// records its outcome. Damage is reported in the
    /// verdict. It is an error only if the run's manifest cannot be read at all, or if the counts
    /// in it fail a check.
    ///
    /// [`Scrutiny::Stored`] is safe while another process is writing the run. It skips the packs
    /// that the writer deletes meanwhile.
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

    /// Does what [`Search::verify`] does, and then carries out the remedy that the verdict names.
    pub fn repair(self, scrutiny: Scrutiny) -> Result<Verdict> {
        search::examine(self.request, scrutiny, true)
    }

    /// Searches a puzzle to the end with the block engine, and writes the [`Table`] of its
    /// distances to `path`.
    ///
    /// The file appears whole or not at all. Until then the work lies in a directory beside it,
    /// whose name ends in `.building`. A call that was stopped at any point is resumed from there.
    pub fn table(self, path: impl AsRef<Path>) -> Result<Table, TableError> {
        table::build_table(self.request, path.as_ref())
    }

    /// Searches a [pattern](Search::pattern) to the end, and writes its database to `path`. The
    /// work is kept, resumed and guarded like that on a [table](Search::table).
    pub fn database(self, path: impl AsRef<Path>) -> Result<PatternDatabase, TableError> {
        table::build_database(self.request, path.as_ref())
    }

    /// Searches a puzzle, and counts the boards of each layer by their taxicab sum (Manhattan
    /// distance).
    ///
    /// The layers lie in a temporary directory, which is inside the [given one](Search::dir) if
    /// there is one. Nothing is left to resume.
    pub fn stats(self) -> Result<Stats> {
        stats::count(self.request)
    }
}
