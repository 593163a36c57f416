//! The steps of one attempt at a check: reading, building again, recording and repairing.

use super::comparison::Comparison;
use super::findings::Findings;
use super::recompute::Recomputation;
use super::second_run::SecondRun;
use super::survey::{self, Survey};
use super::{Scrutiny, second_run};
use crate::error::{Error, Result};
use crate::machine;
use crate::run::data_dir::{folder, names_in};
use crate::run::directory::{LockedRun, OpenRun};
use crate::run::{Expectations, Journal, Manifest, Options, PackDirs, Resources, free_leftovers};
use crate::store::{Disk, FileSystem, Limits, Placement, Store};
use crate::sweep::{Engine, Pipeline, Rebuilder};
use crate::temp_dir::temp_dir;
use crate::{Depth, EngineChoice, Event, FailedCheck, Kernel, Rebuilt};
use std::path::Path;
use std::sync::Arc;

/// The engine, threads and settings that every part of a check works with.
pub(super) struct Verifier<'a> {
    engine: &'a dyn Engine,
    /// The same engine, if it is that of a library user's space.
    own_engine: Option<&'a dyn Engine>,
    kernel: Kernel,
    pipeline: Pipeline,
    resources: Resources,
    options: &'a Options,
    dir: &'a Path,
}

impl<'a> Verifier<'a> {
    pub fn new(
        engine: &'a dyn Engine,
        own_engine: Option<&'a dyn Engine>,
        kernel: Kernel,
        options: &'a Options,
        dir: &'a Path,
    ) -> Result<Self> {
        let resources = options.resources(engine.memory_need())?;
        Ok(Self {
            engine,
            own_engine,
            kernel,
            pipeline: Pipeline::new(resources.budget.threads)?,
            resources,
            options,
            dir,
        })
    }

    fn rebuilder<'s>(&'s self, store: &'s Store) -> Rebuilder<'s> {
        Rebuilder {
            engine: self.engine,
            store,
            pipeline: &self.pipeline,
            budget: self.resources.budget,
            cancel: &self.options.cancel,
            placement: Placement::FILE,
        }
    }

    /// The kernel that the check uses, if the run's engine has kernels.
    pub fn kernel_of(&self, manifest: &Manifest) -> Option<Kernel> {
        (manifest.method.kind() == EngineChoice::Block).then_some(self.kernel)
    }

    /// Reads every pack. If the run is not already known to be damaged, it then builds layers again
    /// as `scrutiny` asks. `suspect` is the layer that an earlier check has found to differ.
    pub fn check(
        &self,
        manifest: &Manifest,
        expectations: &Expectations,
        scrutiny: Scrutiny,
        suspect: Option<Depth>,
        on_event: &mut dyn FnMut(&Event),
    ) -> Result<Findings> {
        let failed_check = manifest.find_failed_check(expectations);
        // A run that cannot be checked deeply is refused before hours go into reading its packs.
        let recomputation = match (scrutiny, &failed_check) {
            (Scrutiny::Deep, None) => Recomputation::plan(manifest, self.dir)?,
            _ => None,
        };
        let PackDirs {
            disks,
            borrowed_from,
            ..
        } = PackDirs::of(self.options, self.dir, manifest)?;
        let store = Store::new(manifest.identity, disks, self.resources.limits);
        let damaged = survey::find_damaged_packs(&self.rebuilder(&store), manifest, on_event)?;
        let (latest, _) = Manifest::read(&*self.options.storage, self.dir)?;
        let survey = Survey::new(manifest, &store, damaged, &latest);

        let comparison = if failed_check.is_some() || !survey.damaged.is_empty() {
            None
        } else if scrutiny == Scrutiny::Full {
            let second_run = SecondRun {
                manifest,
                dir: self.dir,
                options: self.options,
                own_engine: self.own_engine,
                kernel: self.kernel,
            };
            second_run.compare(suspect, on_event)?
        } else if let Some(recomputation) = recomputation {
            Some(self.recompute(recomputation, &store, manifest, on_event)?)
        } else {
            None
        };
        let mut findings = Findings {
            survey,
            borrowed_from,
            comparison,
            rebuilt: None,
            failed_check,
            mendings: manifest.provenance.mendings,
        };
        let kernel = self.kernel_of(manifest).map(|kernel| kernel.to_string());
        match &findings.comparison {
            Some(Comparison::Differs(failure)) => {
                let mut failure = failure.clone();
                if let Some(opinion) = &mut failure.second_opinion {
                    opinion.kernel = kernel;
                }
                findings.failed_check = Some(failure);
            }
            Some(Comparison::Agrees { first, last }) => {
                findings.rebuilt = Some(Rebuilt {
                    first: *first,
                    last: *last,
                    kernel,
                    other_layout: scrutiny == Scrutiny::Full
                        && second_run::has_other_layout(manifest),
                    checked_unix: machine::now_unix(),
                });
            }
            None => {}
        }
        Ok(findings)
    }

    /// Builds layers again, and compares them with the run's.
    fn recompute(
        &self,
        recomputation: Recomputation,
        run_store: &Store,
        manifest: &Manifest,
        on_event: &mut dyn FnMut(&Event),
    ) -> Result<Comparison> {
        // A pack that is built again may get the name of the run's own, and is deleted afterwards.
        // So new packs go to a temporary directory, and the run's directories are only read.
        let temporary = temp_dir()?;
        let mut disks = run_store.disks().to_vec();
        for disk in &mut disks {
            disk.writable = false;
        }
        disks.push(Disk {
            storage: Arc::new(FileSystem),
            dir: temporary.path().into(),
            writable: true,
        });
        let limits = Limits {
            disk_bytes: None,
            ..self.resources.limits
        };
        let store = Store::new(manifest.identity, disks, limits);
        let rebuilder = Rebuilder {
            placement: Placement::MEMORY,
            ..self.rebuilder(&store)
        };
        recomputation.compare(&rebuilder, manifest, on_event)
    }

    /// Commits what a deep check has found. A run that may only be read, such as one in an archive,
    /// can still be checked, so there this gives a warning in place of an error.
    pub fn record(
        &self,
        locked: LockedRun,
        findings: &Findings,
        on_event: &mut dyn FnMut(&Event),
    ) -> Result<()> {
        // A data directory that was given only for the check's own packs is not the run's.
        let mut options = self.options.clone();
        options.data_dirs.retain(|dir| {
            let folder = folder(dir, &locked.manifest);
            !matches!(names_in(&*self.options.storage, &folder), Ok(None))
        });
        match locked.claim(&options, self.dir, self.resources.limits, false) {
            Ok((run, mut manifest)) => {
                pass_on_warnings(&run, on_event);
                findings.write_into(&mut manifest);
                manifest.provenance.mendings = findings.mendings;
                Journal::new(&run, manifest).commit()
            }
            Err(refusal @ Error::Refused { .. }) => {
                on_event(&Event::Warning(format!(
                    "this check is not recorded in the run: {refusal}"
                )));
                Ok(())
            }
            Err(error) => Err(error),
        }
    }

    /// Repairs the run's files. If a pack comes out with other counts than it had, the run has
    /// failed a check.
    pub fn repair(
        &self,
        locked: LockedRun,
        findings: &mut Findings,
        on_event: &mut dyn FnMut(&Event),
    ) -> Result<()> {
        let outcome = self.repair_files(locked, findings, on_event);
        if outcome.as_ref().is_err_and(Error::is_disk_full) {
            // That may give the next call the room that this one lacked.
            free_leftovers(self.options, self.dir)?;
        }
        let Some(failure) = outcome? else {
            return Ok(());
        };
        let error = failure.to_error();
        findings.failed_check = Some(failure);
        if let Some(locked) = LockedRun::open(self.options, self.dir)? {
            self.record(locked, findings, on_event)?;
        }
        Err(error)
    }

    fn repair_files(
        &self,
        locked: LockedRun,
        findings: &Findings,
        on_event: &mut dyn FnMut(&Event),
    ) -> Result<Option<FailedCheck>> {
        let (run, mut manifest) =
            locked.claim(self.options, self.dir, self.resources.limits, false)?;
        pass_on_warnings(&run, on_event);
        findings.write_into(&mut manifest);
        manifest.provenance.mendings = findings.mendings;
        let repair = findings.plan_repair(&manifest);
        let mut journal = Journal::new(&run, manifest);
        let failure = repair.carry_out(&self.rebuilder(&run.store), &mut journal)?;
        if failure.is_none() {
            run.delete_leftovers(&journal.manifest)?;
        }
        Ok(failure)
    }
}

fn pass_on_warnings(run: &OpenRun, on_event: &mut dyn FnMut(&Event)) {
    for warning in &run.warnings {
        on_event(&Event::Warning(warning.clone()));
    }
}
