//! What a caller has asked for, and the call that starts or resumes the search.

use super::plan::disk_warning;
use crate::block::Processor;
use crate::error::{Error, Result};
use crate::machine;
use crate::puzzle::Puzzle;
use crate::run::directory::{self, LockedRun};
use crate::run::{
    Driver, EngineChoice, Event, Expectations, Journal, Manifest, Meter, Method, Options,
    Resources, Start, Subject, Summary,
};
use crate::sweep::{Engine, Pipeline};
use crate::temp_dir::temp_dir;
use std::path::Path;
use std::time::Instant;

/// All that a [`Search`](crate::Search) has been told.
pub(crate) struct Request<'a> {
    /// What to search. `None` stands for whatever the directory holds.
    pub subject: Option<Subject>,
    pub options: Options,
    /// The engine of a user's space, which no manifest can make.
    pub own_engine: Option<Result<Box<dyn Engine + 'a>>>,
    pub on_event: Box<dyn FnMut(&Event) + 'a>,
}

impl Request<'_> {
    /// A request with the default options, and no listener.
    pub fn new(subject: Option<Subject>) -> Self {
        Self {
            subject,
            options: Options::default(),
            own_engine: None,
            on_event: Box::new(|_| {}),
        }
    }

    /// The same request in `dir`, with the same listener, for work that takes more than one call.
    pub fn again_in(&mut self, dir: &Path) -> Request<'_> {
        Request {
            subject: self.subject.clone(),
            options: Options {
                dir: Some(dir.into()),
                ..self.options.clone()
            },
            own_engine: None,
            on_event: Box::new(&mut self.on_event),
        }
    }

    /// The puzzle, for work that makes no sense without one.
    pub fn puzzle(&self) -> Result<&Puzzle> {
        let missing =
            || Error::Unsupported("this takes a sliding puzzle; begin with `Search::new`".into());
        self.subject
            .as_ref()
            .and_then(Subject::puzzle)
            .ok_or_else(missing)
    }

    /// Searches until every state is counted or the depth limit is reached.
    pub fn run(mut self) -> Result<Summary> {
        self.options.fit_to_processes(self.options.processes())?;
        match self.options.dir.clone() {
            Some(dir) => self.run_in(&dir),
            None => self.run_in(temp_dir()?.path()),
        }
    }

    fn run_in(mut self, dir: &Path) -> Result<Summary> {
        let deadline = self
            .options
            .time_limit
            .and_then(|limit| Instant::now().checked_add(limit));
        let options = &self.options;
        if self.subject.is_none() {
            directory::require_run(&*options.storage, dir)?;
        }
        let found = LockedRun::open(options, dir)?;
        let fresh = match (&found, self.subject.clone()) {
            (Some(found), _) => found
                .manifest
                .check_matches(self.subject.as_ref(), &self.options, dir)
                .map(|()| found.manifest.clone())?,
            (None, Some(subject)) => {
                let method = Method::choose(
                    &subject,
                    options.engine,
                    options.layout_options,
                    options.max_depth,
                )?;
                Manifest::new(subject, method)
            }
            (None, None) => return Err(directory::no_run(dir)),
        };
        let engine = match (self.own_engine.take(), &fresh.subject) {
            (Some(engine), _) => engine?,
            (None, Subject::Space(space)) if !fresh.complete => return Err(space.lacks_moves()),
            (None, _) => fresh.engine(options.kernel, dir)?,
        };
        let resources = options.resources(engine.memory_per_thread())?;
        let (expectations, pipeline) = (
            Expectations::of(&fresh.subject),
            Pipeline::new(resources.budget.threads)?,
        );
        let resumed = found
            .as_ref()
            .map(|found| found.manifest.progress(&expectations));
        let mut found = found.map_or_else(|| LockedRun::create(options, dir, fresh), Ok)?;
        let damage = found.damage.take();
        let (home, manifest) = found.claim(options, dir, resources.limits, true)?;

        let mut driver = Driver {
            engine: &*engine,
            store: &home.store,
            pipeline: &pipeline,
            followers: home.followers.as_deref(),
            budget: home
                .followers
                .as_ref()
                .map_or(resources.budget, |followers| {
                    followers.fit(resources.budget)
                }),
            options,
            expectations: &expectations,
            journal: Journal::new(&home, manifest),
            emit: &mut self.on_event,
            deadline,
            meter: Meter::new(engine.stages().len() == 1),
        };
        let has_work = driver.has_work();
        if has_work {
            describe_call(
                &mut driver.journal.manifest,
                options,
                resources,
                resumed.is_some(),
            )?;
        }
        // The manifest that was read may never have become durable, so it is committed before anything is deleted.
        driver.journal.commit()?;
        home.tidy(&driver.journal.manifest)?;
        if let Some(Error::Damaged { path, cause }) = damage {
            (driver.emit)(&Event::Warning(format!(
                "{} was restored from the other copy: {cause}",
                path.display()
            )));
        }
        home.warnings
            .iter()
            .for_each(|warning| (driver.emit)(&Event::Warning(warning.clone())));
        if has_work {
            let Manifest {
                subject,
                provenance,
                ..
            } = &driver.journal.manifest;
            let (title, provenance) = (subject.to_string(), provenance.clone());
            let start = Start {
                title,
                dir: dir.into(),
                resumed,
                provenance,
                memory_bytes: resources.memory,
            };
            (driver.emit)(&Event::Started(Box::new(start)));
            if resources.budget.threads < resources.wanted_threads {
                let (threads, wanted) = (resources.budget.threads, resources.wanted_threads);
                (driver.emit)(&Event::Warning(format!(
                    "the memory is enough for only {threads} of {wanted} threads"
                )));
            }
            let manifest = &driver.journal.manifest;
            if let Some(warning) = disk_warning(
                &*engine,
                manifest,
                &expectations,
                &home.store,
                options,
                resources,
            )? {
                (driver.emit)(&Event::Warning(warning));
            }
            driver.run()?;
        }
        driver
            .journal
            .manifest
            .summary(&expectations, options.max_depth)
    }
}

/// Records in the manifest how this call works on the run.
fn describe_call(
    manifest: &mut Manifest,
    options: &Options,
    resources: Resources,
    resumed: bool,
) -> Result<()> {
    let provenance = &mut manifest.provenance;
    provenance.version = env!("CARGO_PKG_VERSION").into();
    let kernel = Processor::new(options.kernel)?.kernel();
    provenance.kernel = (manifest.method.kind() == EngineChoice::Block).then(|| kernel.to_string());
    (provenance.threads, provenance.ranks) = (resources.budget.threads, resources.budget.processes);
    (provenance.machine, provenance.committed_unix) = (machine::description(), machine::now_unix());
    provenance.resumes = provenance.resumes.saturating_add(resumed.into());
    manifest.pace.max_depth = options.max_depth;
    manifest.keep = options.keep.unwrap_or(manifest.keep);
    Ok(())
}
