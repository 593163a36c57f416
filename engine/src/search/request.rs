//! What a caller has asked for, and the steps by which a call starts or resumes the search.

use super::plan::disk_warning;
use crate::block::Processor;
use crate::error::{Error, Result};
use crate::guard::{Hardware, Mending};
use crate::machine;
use crate::puzzle::Puzzle;
use crate::run::directory::{self, LockedRun, OpenRun};
use crate::run::options::least_memory;
use crate::run::{
    Driver, EngineChoice, Event, Expectations, Journal, Manifest, Meter, Method, Options, Progress,
    Recovery, Resources, Saving, Start, Subject, Summary, free_leftovers,
};
use crate::sweep::{Engine, Pipeline};
use crate::temp_dir::temp_dir;
use std::path::Path;
use std::time::Instant;

/// All that a [`Search`](crate::Search) has been told.
pub(crate) struct Request<'a> {
    /// What to search. `None` stands for whatever the run's directory holds.
    pub subject: Option<Subject>,
    pub options: Options,
    /// The engine for a library user's space, or the reason why the space has none. The moves of
    /// such a space are code, so its engine cannot be made from a manifest.
    pub own_engine: Option<Result<Box<dyn Engine + 'a>>>,
    pub on_event: Box<dyn FnMut(&Event) + 'a>,
}

impl<'a> Request<'a> {
    /// A request with the default options, and no listener.
    pub fn new(subject: Option<Subject>) -> Self {
        Self {
            subject,
            options: Options::default(),
            own_engine: None,
            on_event: Box::new(|_| {}),
        }
    }

    /// A copy of this request that works in `dir` and reports to the same listener. It is for work
    /// that takes more than one call, and that has no use for sampled boards.
    pub fn again_in(&mut self, dir: &Path) -> Request<'_> {
        Request {
            subject: self.subject.clone(),
            options: Options {
                dir: Some(dir.into()),
                samples: Some(0),
                ..self.options.clone()
            },
            own_engine: None,
            on_event: Box::new(&mut self.on_event),
        }
    }

    /// The puzzle, for work that makes no sense without one.
    pub fn puzzle(&self) -> Result<&Puzzle> {
        match &self.subject {
            Some(Subject::Puzzle(puzzle)) => Ok(puzzle),
            _ => Err(Error::Unsupported(
                "this takes a sliding puzzle; begin with `Search::new`".into(),
            )),
        }
    }

    /// Searches until every state is counted or the depth limit is reached. Without a directory of
    /// its own, the search uses a temporary one.
    pub fn run(mut self) -> Result<Summary> {
        self.options.fit_to_processes(self.options.processes())?;
        if let Some(dir) = self.options.dir.clone() {
            return self.run_in(&dir);
        }
        let temporary = temp_dir()?;
        self.run_in(temporary.path())
    }

    fn run_in(mut self, dir: &Path) -> Result<Summary> {
        let own_engine = self.own_engine.take().transpose()?;
        self.run_with(dir, own_engine.as_deref())
    }

    /// Searches in `dir`, with an engine for a library user's space that the caller keeps.
    pub fn run_with(&mut self, dir: &Path, own_engine: Option<&dyn Engine>) -> Result<Summary> {
        // A limit that is too far off for the clock is the same as none.
        let time_limit = self.options.time_limit;
        let deadline = time_limit.and_then(|limit| Instant::now().checked_add(limit));

        let mut recovery = Recovery::default();
        let mut has_made_room = false;
        loop {
            recovery.has_ended_in_commit = false;
            match self.attempt(dir, own_engine, deadline, &mut recovery) {
                Err(error) if error.is_disk_full() && !recovery.has_ended_in_commit => {
                    // The disk was too full even for a commit. It may be full of the packs of work
                    // that was never committed, or too full for those that waited in memory.
                    free_leftovers(&self.options, dir)?;
                    if has_made_room {
                        return Err(error);
                    }
                    has_made_room = true;
                    self.options.max_resident_bytes = 0;
                }
                Err(error) if recovery.allows_retry(&error) => {}
                outcome => return outcome,
            }
        }
    }

    /// Opens the run and searches. Nothing but `own_engine` and `recovery` is carried over from an
    /// earlier attempt, so a bit that flipped during that one does no harm to this.
    fn attempt(
        &mut self,
        dir: &Path,
        own_engine: Option<&dyn Engine>,
        deadline: Option<Instant>,
        recovery: &mut Recovery,
    ) -> Result<Summary> {
        // Whatever can be wrong with the request is found before anything is changed on disk.
        if self.subject.is_none() {
            directory::require_run(&*self.options.storage, dir)?;
        }
        let existing = LockedRun::open(&self.options, dir)?;
        let manifest = self.starting_manifest(existing.as_ref(), dir)?;
        let described_engine;
        let engine = match own_engine {
            Some(engine) => engine,
            None => {
                described_engine = self.described_engine(&manifest, dir)?;
                &*described_engine
            }
        };
        let options = &self.options;
        let resources = options.resources(engine.memory_need())?;
        let expectations = Expectations::of(&manifest.subject);
        // A failure that is on record matters more than any pack that it has cost.
        if let Some(failure) = &manifest.failed_check
            && failure.rebuild_through.is_none()
        {
            return Err(failure.to_error());
        }
        let pipeline = Pipeline::new(resources.budget.threads)?;

        let resumed = existing.is_some().then(|| manifest.progress(&expectations));
        let mut locked = match existing {
            Some(existing) => {
                // This clone would keep the records of retired packs in memory for the whole call.
                drop(manifest);
                existing
            }
            None => LockedRun::create(options, dir, manifest)?,
        };
        let damaged_copy = locked.damage.take();
        let (run, manifest) = locked.claim(options, dir, resources.limits, true)?;

        let budget = match &run.followers {
            Some(followers) => followers.fit(resources.budget),
            None => resources.budget,
        };
        let driver = Driver {
            engine,
            store: &run.store,
            pipeline: &pipeline,
            followers: run.followers.as_deref(),
            budget,
            options,
            expectations: &expectations,
            journal: Journal::new(&run, manifest),
            on_event: &mut self.on_event,
            deadline,
            meter: Meter::new(engine.stages().len() == 1),
            saving: Saving::new(options),
            recovery,
        };
        let call = Call {
            driver,
            run: &run,
            dir,
            resources,
            resumed,
            damaged_copy,
        };
        call.carry_out()
    }

    /// The manifest of the `existing` run, provided that it is the run asked for. If there is no
    /// run, it is the manifest of a new one.
    fn starting_manifest(&self, existing: Option<&LockedRun>, dir: &Path) -> Result<Manifest> {
        let options = &self.options;
        if let Some(LockedRun { manifest, .. }) = existing {
            manifest.check_matches(self.subject.as_ref(), options, dir)?;
            return Ok(manifest.clone());
        }
        let Some(subject) = &self.subject else {
            return Err(directory::no_run(dir));
        };
        if let Some(method) = &options.method {
            return Ok(Manifest::new(subject.clone(), method.clone()));
        }
        let method = Method::choose(
            subject,
            options.engine,
            options.layout_options,
            options.max_depth,
        )?;
        Ok(Manifest::new(subject.clone(), method))
    }

    /// The engine that `manifest` describes.
    fn described_engine(&self, manifest: &Manifest, dir: &Path) -> Result<Box<dyn Engine>> {
        if let Subject::Space(space) = &manifest.subject
            && !manifest.complete
        {
            return Err(space.lacks_moves());
        }
        let mut engine = manifest.engine(self.options.kernel, dir)?;
        engine.expose_tables(self.options.guards);
        Ok(engine)
    }
}

/// A call that has claimed its run, and is ready to search.
struct Call<'a> {
    driver: Driver<'a>,
    run: &'a OpenRun,
    dir: &'a Path,
    resources: Resources,
    /// Where an earlier call left off, if there was one.
    resumed: Option<Progress>,
    /// What was wrong with one copy of the manifest, if anything.
    damaged_copy: Option<Error>,
}

impl Call<'_> {
    fn carry_out(mut self) -> Result<Summary> {
        self.refuse_failed_run()?;
        let has_work = self.driver.has_work();
        if has_work {
            self.record_settings()?;
        }
        if let Some(Error::Damaged { path, cause }) = &self.damaged_copy {
            self.driver.recovery.note(Mending {
                hardware: Hardware::Disk,
                what: format!(
                    "{} was restored from the other copy: {cause}",
                    path.display()
                ),
            });
        }
        // The last writer may have died before the manifest that we read became durable. So it is
        // committed again before anything is deleted on its word. That also restores a damaged
        // copy.
        self.driver.commit_with_mendings()?;
        self.run.delete_leftovers(&self.driver.journal.manifest)?;

        if !self.driver.recovery.has_started {
            let has_symmetry = self.driver.journal.manifest.method.has_symmetry();
            if has_symmetry && !self.driver.options.layout_options.symmetry {
                self.warn("this run began with symmetry and keeps it; one without needs another directory".into());
            }
            for warning in &self.run.warnings {
                self.warn(warning.clone());
            }
            if has_work {
                self.announce_start();
                self.warn_about_resources()?;
                self.driver.recovery.has_started = true;
            }
        }
        if has_work {
            self.driver.run()?;
        }
        let driver = &self.driver;
        let manifest = &driver.journal.manifest;
        let summary = manifest.summary(driver.expectations, driver.options.max_depth)?;
        driver.journal.audit()?;
        Ok(summary)
    }

    /// Fails if the run has failed a check, unless this call is the one that mends that. A failure
    /// that the manifest does not yet name is written into it.
    fn refuse_failed_run(&mut self) -> Result<()> {
        let manifest = &self.driver.journal.manifest;
        let Some(failure) = manifest.find_failed_check(self.driver.expectations) else {
            return Ok(());
        };
        if failure.rebuild_through.is_some() && self.driver.options.rebuilds_after_failure {
            return Ok(());
        }
        let error = failure.to_error();
        if manifest.failed_check.as_ref() != Some(&failure) {
            self.driver
                .journal
                .amend(|manifest| manifest.failed_check = Some(failure))?;
            self.driver.commit_with_mendings()?;
        }
        Err(error)
    }

    /// Records in the manifest how this call works on the run.
    fn record_settings(&mut self) -> Result<()> {
        let options = self.driver.options;
        let has_started = self.driver.recovery.has_started;
        let kernel = Processor::new(options.kernel)?.kernel();
        let manifest = &mut self.driver.journal.manifest;
        let has_kernel = manifest.method.kind() == EngineChoice::Block;

        let provenance = &mut manifest.provenance;
        provenance.version = env!("CARGO_PKG_VERSION").into();
        provenance.kernel = has_kernel.then(|| kernel.to_string());
        provenance.threads = self.resources.budget.threads;
        provenance.ranks = self.resources.budget.processes;
        provenance.machine = machine::description();
        provenance.committed_unix = machine::now_unix();
        if self.resumed.is_some() && !has_started {
            provenance.resumes = provenance.resumes.saturating_add(1);
        }
        manifest.pace.max_depth = options.max_depth;
        if let Some(samples) = options.samples {
            manifest.samples.wanted = samples;
        }
        if let Some(keep) = options.keep {
            self.driver.journal.amend(|manifest| manifest.keep = keep)?;
        }
        Ok(())
    }

    fn announce_start(&mut self) {
        let manifest = &self.driver.journal.manifest;
        let start = Start {
            title: manifest.subject.to_string(),
            dir: self.dir.into(),
            resumed: self.resumed,
            provenance: manifest.provenance.clone(),
            memory_bytes: self.resources.memory,
        };
        self.driver.emit(Event::Started(Box::new(start)));
    }

    /// Warns if the memory is too small for the threads, or the disk looks too small for the run.
    fn warn_about_resources(&mut self) -> Result<()> {
        let memory = self.resources.memory;
        if self.driver.options.memory.is_some_and(|set| memory < set) {
            self.warn(format!(
                "the limit on address space leaves only {}MiB of memory",
                memory >> 20
            ));
        }
        let safe = least_memory(self.driver.engine.memory_per_thread());
        if memory < safe {
            self.warn(format!(
                "with so many moves, a crowded layer may take more memory than is allowed; {}MiB is \
                 enough for any",
                safe.div_ceil(1 << 20)
            ));
        }
        let threads = self.resources.budget.threads;
        let wanted = self.resources.wanted_threads;
        if threads < wanted {
            self.warn(format!(
                "the memory is enough for only {threads} of {wanted} threads"
            ));
        }
        let driver = &self.driver;
        let warning = disk_warning(
            driver.engine,
            &driver.journal.manifest,
            driver.expectations,
            driver.store,
            driver.options,
            self.resources,
        )?;
        if let Some(warning) = warning {
            self.warn(warning);
        }
        Ok(())
    }

    fn warn(&mut self, warning: String) {
        self.driver.emit(Event::Warning(warning));
    }
}
