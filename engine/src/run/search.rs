//! The builder that starts or resumes a search.

use super::checks::Expectations;
use super::directory::{self, Found};
use super::driver::Driver;
use super::events::{Event, Start};
use super::journal::Journal;
use super::machine;
use super::manifest::Manifest;
use super::meter::Meter;
use super::options::{Keep, Options, Shares};
use super::plan::disk_warning;
use super::subject::{EngineChoice, Method, Subject};
use crate::block::Processor;
use crate::error::{During, Error, Result};
use crate::puzzle::Puzzle;
use crate::store::Caching;
use crate::sweep::{Engine, Pipeline};
use crate::{Cancel, Depth, Kernel, Permutations, Summary};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// A breadth-first search, ready to be configured and [run](Search::run).
///
/// Only the puzzle, the engine and the symmetry are fixed when a run begins. All else may differ from call to call.
#[must_use = "a search does nothing until it is run"]
pub struct Search<'a> {
    /// `None`: whatever the directory holds.
    pub(crate) subject: Option<Subject>,
    pub(crate) options: Options,
    /// The engine of a user's space, which no manifest can make.
    pub(crate) own_engine: Option<Result<Box<dyn Engine + 'a>>>,
    pub(crate) on_event: Box<dyn FnMut(&Event) + 'a>,
}

impl<'a> Search<'a> {
    pub(crate) fn of(subject: Option<Subject>) -> Self {
        Self { subject, options: Options::default(), own_engine: None, on_event: Box::new(|_| {}) }
    }

    /// A search of a puzzle's boards, from the solved one.
    pub fn new(puzzle: &Puzzle) -> Self {
        Self::of(Some(Subject::Puzzle(puzzle.clone())))
    }

    /// A search of a space of arrangements, from the one with every item in its place.
    pub fn permutations(space: &Permutations) -> Self {
        Self::of(Some(Subject::Permutations(space.clone())))
    }

    /// The rest of whatever search `dir` holds.
    pub fn resume(dir: impl Into<PathBuf>) -> Self {
        Self::of(None).dir(dir)
    }

    /// The same search of a puzzle with the same listener, for work that takes more than one call.
    pub(crate) fn again(&mut self) -> Search<'_> {
        Search { options: self.options.clone(), ..Search::of(self.subject.clone()) }.on_event(&mut self.on_event)
    }

    fn with(mut self, change: impl FnOnce(&mut Options)) -> Self {
        change(&mut self.options);
        self
    }

    /// The run's directory: new, empty, or holding the same search, which is then resumed. Without one the search
    /// uses a temporary directory, and leaves nothing behind.
    pub fn dir(self, dir: impl Into<PathBuf>) -> Self {
        self.with(|options| options.dir = Some(dir.into()))
    }

    /// Adds a directory for packs, which are spread over such directories by free space. The run remembers them.
    pub fn data_dir(self, dir: impl Into<PathBuf>) -> Self {
        self.with(|options| options.data_dirs.push(dir.into()))
    }

    /// Ends this call at a depth. A later call can go deeper.
    pub fn max_depth(self, depth: impl Into<Depth>) -> Self {
        self.with(|options| options.max_depth = Some(depth.into()))
    }

    /// The number of workers; by default, as many as the machine, the cgroup and Slurm allow.
    pub fn threads(self, threads: usize) -> Self {
        self.with(|options| options.threads = Some(threads))
    }

    /// The most memory to use, in bytes; by default, half of what the machine, the cgroup and Slurm allow.
    pub fn memory(self, bytes: u64) -> Self {
        self.with(|options| options.memory = Some(bytes))
    }

    /// Commits and stops after this long.
    pub fn time_limit(self, limit: Duration) -> Self {
        self.with(|options| options.time_limit = Some(limit))
    }

    /// Commits and stops before the packs take more than this many bytes.
    pub fn max_disk(self, bytes: u64) -> Self {
        self.with(|options| options.max_disk = Some(bytes))
    }

    /// Keeps more layers than the search needs, for reading and for repairs. The run remembers this.
    pub fn keep(self, keep: Keep) -> Self {
        self.with(|options| options.keep = Some(keep))
    }

    /// Insists on an engine.
    pub fn engine(self, engine: EngineChoice) -> Self {
        self.with(|options| options.engine = engine)
    }

    /// Insists on a kernel.
    pub fn kernel(self, kernel: Kernel) -> Self {
        self.with(|options| options.kernel = kernel)
    }

    /// Whether a reflection that fixes the blank's home may halve the work. It may by default; results are the same.
    pub fn symmetry(self, allowed: bool) -> Self {
        self.with(|options| options.liberties.symmetry = allowed)
    }

    /// Whether a new run may number a grid's cells by columns, where that is faster. It may by default; results are
    /// the same.
    pub fn transpose(self, allowed: bool) -> Self {
        self.with(|options| options.liberties.transpose = allowed)
    }

    /// Whether packs go round the system's page cache, where the file system allows it. They do by default.
    pub fn direct_io(self, direct: bool) -> Self {
        self.with(|options| options.caching = if direct { Caching::Direct } else { Caching::Cached })
    }

    /// Commits and stops, within seconds, once `cancel` is raised.
    pub fn cancel(self, cancel: &Cancel) -> Self {
        self.with(|options| options.cancel = cancel.clone())
    }

    /// Calls `listener` with each [`Event`].
    pub fn on_event(self, listener: impl FnMut(&Event) + 'a) -> Self {
        Self { on_event: Box::new(listener), ..self }
    }

    /// Searches until every state is counted or the depth limit is reached.
    ///
    /// Any other end is an error. After [`Error::Stopped`] all finished work is committed.
    pub fn run(mut self) -> Result<Summary> {
        self.suit_ranks(self.options.ranks())?;
        if let Some(dir) = self.options.dir.clone() {
            return self.run_in(&dir);
        }
        let scratch = tempfile::Builder::new().prefix("puzgraph-").tempdir();
        self.run_in(scratch.during("create a directory in", &std::env::temp_dir())?.path())
    }

    fn run_in(mut self, dir: &Path) -> Result<Summary> {
        let deadline = self.options.time_limit.and_then(|limit| Instant::now().checked_add(limit));
        let options = &self.options;
        if self.subject.is_none() {
            directory::require_run(&*options.storage, dir)?;
        }
        let found = Found::look(options, dir)?;
        let fresh = match (&found, self.subject.clone()) {
            (Some(found), _) => self.agree(&found.manifest, dir).map(|()| found.manifest.clone())?,
            (None, Some(subject)) => {
                let method = Method::choose(&subject, options.engine, options.liberties, options.max_depth)?;
                Manifest::new(subject, method)
            }
            (None, None) => return Err(directory::no_run(dir)),
        };
        let engine = match (self.own_engine.take(), &fresh.subject) {
            (Some(engine), _) => engine?,
            (None, Subject::Space(space)) if !fresh.complete => return Err(space.lacks_moves()),
            (None, _) => fresh.engine(options.kernel, dir)?,
        };
        let shares = options.shares(engine.memory_per_thread())?;
        let (expectations, pipeline) = (Expectations::of(&fresh.subject), Pipeline::new(shares.budget.threads)?);
        let resumed = found.as_ref().map(|found| found.manifest.progress(&expectations));
        let mut found = found.map_or_else(|| Found::create(options, dir, fresh), Ok)?;
        let damage = found.damage.take();
        let (home, manifest) = found.occupy(options, dir, shares.limits, true)?;

        let mut driver = Driver {
            engine: &*engine,
            store: &home.store,
            pipeline: &pipeline,
            crew: home.crew.as_ref(),
            budget: home.crew.as_ref().map_or(shares.budget, |crew| crew.fit(shares.budget)),
            options,
            expectations: &expectations,
            journal: Journal::new(&home, manifest),
            emit: &mut self.on_event,
            deadline,
            meter: Meter::new(engine.stages().len() == 1),
        };
        let has_work = driver.has_work();
        if has_work {
            describe_call(&mut driver.journal.manifest, options, shares, resumed.is_some())?;
        }
        // The manifest that was read may never have become durable, so it is committed before anything is deleted.
        driver.journal.commit()?;
        home.tidy(&driver.journal.manifest)?;
        if let Some(Error::Damaged { path, cause }) = damage {
            (driver.emit)(&Event::Warning(format!("{} was restored from the other copy: {cause}", path.display())));
        }
        home.warnings.iter().for_each(|warning| (driver.emit)(&Event::Warning(warning.clone())));
        if has_work {
            let Manifest { subject, provenance, .. } = &driver.journal.manifest;
            let (title, provenance) = (subject.to_string(), provenance.clone());
            let start = Start { title, dir: dir.into(), resumed, provenance, memory_bytes: shares.memory };
            (driver.emit)(&Event::Started(Box::new(start)));
            if shares.budget.threads < shares.wanted_threads {
                let (threads, wanted) = (shares.budget.threads, shares.wanted_threads);
                (driver.emit)(&Event::Warning(format!("the memory is enough for only {threads} of {wanted} threads")));
            }
            let manifest = &driver.journal.manifest;
            if let Some(warning) = disk_warning(&*engine, manifest, &expectations, &home.store, options, shares)? {
                (driver.emit)(&Event::Warning(warning));
            }
            driver.run()?;
        }
        driver.journal.manifest.summary(&expectations, options.max_depth)
    }

    /// Refuses a run that is not the one asked for.
    pub(crate) fn agree(&self, manifest: &Manifest, dir: &Path) -> Result<()> {
        let Options { engine, liberties, .. } = self.options;
        let difference = (self.subject.as_ref().and_then(|wanted| manifest.subject.difference(wanted)))
            .or((engine != EngineChoice::Auto && engine != manifest.method.kind()).then_some("engine"))
            .or((!liberties.symmetry && manifest.method.has_symmetry()).then_some("symmetry setting"));
        let Some(field) = difference else { return Ok(()) };
        let symmetry = if manifest.method.has_symmetry() { ", with symmetry" } else { "" };
        let held = format!("{}; {} engine{symmetry}", manifest.subject, manifest.method.name());
        Err(Error::refused(
            dir,
            format_args!("it holds a run with another {field} ({held}); ask for the same, or choose another directory"),
        ))
    }
}

/// Records in the manifest how this call works on the run.
fn describe_call(manifest: &mut Manifest, options: &Options, shares: Shares, resumed: bool) -> Result<()> {
    let provenance = &mut manifest.provenance;
    provenance.version = env!("CARGO_PKG_VERSION").into();
    let kernel = Processor::new(options.kernel)?.kernel();
    provenance.kernel = (manifest.method.kind() == EngineChoice::Block).then(|| kernel.to_string());
    (provenance.threads, provenance.ranks) = (shares.budget.threads, shares.budget.ranks);
    (provenance.machine, provenance.committed_unix) = (machine::description(), machine::now_unix());
    provenance.resumes = provenance.resumes.saturating_add(resumed.into());
    manifest.pace.max_depth = options.max_depth;
    manifest.keep = options.keep.unwrap_or(manifest.keep);
    Ok(())
}
