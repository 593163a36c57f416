//! Checks a run, and repairs it.
//!
//! `survey` finds out whether the stored bytes are intact, and `recompute` whether the states in
//! them are right. `second_run` asks that of a whole run whose layers are gone. `repair`
//! decides what can be done about any damage, and does it. `verdict` has
//! the types in which all this is reported.

mod comparison;
mod recompute;
mod repair;
mod second_run;
mod survey;
mod verdict;

pub use verdict::{Damage, Remedy, Scrutiny, Verdict};

use super::Request;
use crate::error::{Error, Result};
use crate::guard::{Hardware, Mending, Mendings};
use crate::machine;
use crate::run::directory::{self, LockedRun, OpenRun};
use crate::run::{
    Expectations, Journal, Manifest, Options, PackDirs, Recovery, Resources, free_leftovers,
};
use crate::store::{Disk, FileSystem, Limits, Store};
use crate::sweep::{Engine, Pipeline, Rebuilder};
use crate::temp_dir::temp_dir;
use crate::{EngineChoice, Event, FailedCheck, Kernel, Rebuilt};
use comparison::Comparison;
use recompute::Recomputation;
use repair::Repair;
use std::path::Path;
use std::sync::Arc;
use survey::Survey;

/// Checks the run in the request's directory and, if `repairing`, carries out the remedy.
pub(crate) fn examine(
    mut request: Request,
    scrutiny: Scrutiny,
    repairing: bool,
) -> Result<Verdict> {
    let Some(dir) = request.options.dir.clone() else {
        return Err(directory::no_run(Path::new("")));
    };
    directory::require_run(&*request.options.storage, &dir)?;
    let own_engine = request.own_engine.take().transpose()?;
    let own_engine = own_engine.as_deref();
    let mut examination = Examination {
        dir: &dir,
        own_engine,
        scrutiny,
        repairing,
        recovery: Recovery::default(),
        has_seen_difference: false,
    };
    let verdict = examination.repeat_until_sure(&mut request)?;
    if repairing && matches!(verdict.remedy, Some(Remedy::BuildAgain { .. })) {
        build_dropped_layers(&mut request, &dir, own_engine)?;
    }
    Ok(verdict)
}

/// One call's check of a run's files, which may take several attempts.
struct Examination<'a> {
    dir: &'a Path,
    own_engine: Option<&'a dyn Engine>,
    scrutiny: Scrutiny,
    repairing: bool,
    recovery: Recovery,
    /// Whether an attempt has found that a layer differs. That condemns the run's work, and a bit
    /// may have flipped in the check itself, so it is believed only if the next attempt agrees.
    has_seen_difference: bool,
}

impl Examination<'_> {
    fn repeat_until_sure(&mut self, request: &mut Request) -> Result<Verdict> {
        loop {
            match self.attempt(request) {
                Ok(Some(verdict)) => return Ok(verdict),
                Ok(None) => self.has_seen_difference = true,
                Err(error) if self.recovery.allows_retry(&error) => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Checks the run, records what a deep check has found and, if `repairing`, repairs its files.
    /// It returns `None`, and changes nothing, when a layer is first seen to differ.
    fn attempt(&mut self, request: &mut Request) -> Result<Option<Verdict>> {
        let (dir, scrutiny) = (self.dir, self.scrutiny);
        let options = &request.options;
        let on_event = &mut request.on_event;
        // A plain check can run beside a writer. A repair or a deep check needs the run to stand
        // still.
        let locked = if self.repairing || scrutiny != Scrutiny::Stored {
            LockedRun::open(options, dir)?
        } else {
            None
        };

        // The check reads a manifest of its own even if `locked` has one. A pack can be assigned to
        // a disk only once, and a repair has to do that again for its own store.
        let (mut manifest, damaged_copy) = Manifest::read(&*options.storage, dir)?;
        manifest.check_matches(request.subject.as_ref(), options, dir)?;
        let expectations = Expectations::of(&manifest.subject);
        manifest.trusted_summary(&expectations)?;
        let kernel = choose_kernel(options.kernel, &manifest, scrutiny);
        let described_engine;
        let engine = match self.own_engine {
            Some(engine) => engine,
            None => {
                described_engine = manifest.engine(kernel, dir)?;
                &*described_engine
            }
        };
        let verifier = Verifier::new(engine, self.own_engine, kernel, options, dir)?;
        let mut findings = verifier.check(&manifest, &expectations, scrutiny, on_event)?;
        match (&findings.comparison, self.has_seen_difference) {
            (Some(Comparison::Differs(_)), false) => return Ok(None),
            (Some(Comparison::Agrees { .. }), true) => self.recovery.note(Mending {
                hardware: Hardware::Memory,
                what: "a flipped bit made a layer seem to differ, and the check was made again"
                    .into(),
            }),
            _ => {}
        }
        findings.mendings = self.log_mendings(&manifest, on_event);
        if self.repairing {
            let files = findings.survey.mendable.len()
                + findings.survey.damaged.len()
                + usize::from(damaged_copy.is_some());
            findings.mendings.disk = findings.mendings.disk.saturating_add(files as u64);
        }

        let damage = findings.list_damage(damaged_copy, dir)?;
        let remedy = (!damage.is_empty()).then(|| findings.plan_repair(&manifest).remedy);
        if let Some(locked) = locked {
            if self.repairing && !matches!(remedy, None | Some(Remedy::Lost { .. })) {
                verifier.repair(locked, &mut findings, on_event)?;
            } else if findings.comparison.is_some() {
                verifier.record(locked, &findings, on_event)?;
            }
            if scrutiny == Scrutiny::Full && findings.comparison.is_some() {
                second_run::delete(dir, options.clone())?;
            }
        }

        findings.write_into(&mut manifest);
        Ok(Some(Verdict {
            summary: manifest.trusted_summary(&expectations)?,
            packs: findings.survey.packs,
            bytes: findings.survey.bytes,
            recomputed: findings.comparison.as_ref().map(Comparison::last_built),
            kernel: verifier.kernel_of(&manifest),
            rebuilt: findings.rebuilt,
            failed_check: findings.failed_check,
            damage,
            remedy,
        }))
    }

    /// Logs the faults of memory that the attempts have met, and adds them to those of the run.
    fn log_mendings(&mut self, manifest: &Manifest, on_event: &mut dyn FnMut(&Event)) -> Mendings {
        let (totals, lines) = self.recovery.count_mendings(manifest.provenance.mendings);
        for line in lines {
            on_event(&Event::Warning(line));
        }
        totals
    }
}

/// Searches until the layers that a repair has dropped are back, which clears the failed check.
fn build_dropped_layers(
    request: &mut Request,
    dir: &Path,
    own_engine: Option<&dyn Engine>,
) -> Result<()> {
    let (manifest, _) = Manifest::read(&*request.options.storage, dir)?;
    let Some(failure) = manifest.failed_check else {
        return Ok(());
    };
    let last = failure.rebuild_through;
    request.options.max_depth = last.filter(|&last| last != FailedCheck::TO_THE_END);
    let checking_kernel = failure.second_opinion.and_then(|opinion| opinion.kernel);
    for kernel in Kernel::available() {
        if request.options.kernel == Kernel::Auto && checking_kernel == Some(kernel.to_string()) {
            request.options.kernel = kernel;
        }
    }
    request.options.rebuilds_after_failure = true;
    request.run_with(dir, own_engine)?;
    Ok(())
}

/// The kernel that was asked for, or else the fastest. A deep check avoids the kernel that the run
/// last used, since a fault in that kernel would only be repeated.
fn choose_kernel(asked: Kernel, manifest: &Manifest, scrutiny: Scrutiny) -> Kernel {
    if asked != Kernel::Auto {
        return asked;
    }
    for kernel in Kernel::available() {
        let was_used = manifest.provenance.kernel == Some(kernel.to_string());
        if scrutiny == Scrutiny::Stored || !was_used {
            return kernel;
        }
    }
    Kernel::Portable
}

/// What a check has found out about a run's packs and layers.
struct Findings {
    survey: Survey,
    /// What came of building layers again, if any were.
    comparison: Option<Comparison>,
    /// The record of those layers, if they all came out the same.
    rebuilt: Option<Rebuilt>,
    /// The check that the run has failed, now or earlier.
    failed_check: Option<FailedCheck>,
    /// The run's mendings, with those of this check.
    mendings: Mendings,
}

impl Findings {
    /// All that is wrong with the run in `dir`, in the order of the paths. `damaged_copy` is what
    /// is wrong with a copy of its manifest.
    fn list_damage(&self, damaged_copy: Option<Error>, dir: &Path) -> Result<Vec<Damage>> {
        let mut damage: Vec<Damage> = self.survey.damaged.values().cloned().collect();
        damage.extend(self.survey.mendable.values().cloned());
        if let Some(error) = damaged_copy {
            damage.push(Damage::from_error(error)?);
        }
        if let Some(failure) = &self.failed_check {
            damage.push(Damage {
                path: dir.into(),
                cause: failure.cause(),
            });
        }
        damage.sort_unstable();
        Ok(damage)
    }

    fn plan_repair(&self, manifest: &Manifest) -> Repair<'_> {
        Repair::plan(manifest, &self.survey, self.failed_check.as_ref())
    }

    /// Writes down in a manifest which layers were built again, or which check has failed.
    fn write_into(&self, manifest: &mut Manifest) {
        manifest.failed_check = self.failed_check.clone();
        if let Some(new) = &self.rebuilt
            && !manifest.rebuilt.iter().any(|old| old.includes(new))
        {
            manifest.rebuilt.retain(|old| !new.includes(old));
            manifest.rebuilt.push(new.clone());
        }
    }
}

/// The engine, threads and settings that every part of a check works with.
struct Verifier<'a> {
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
    fn new(
        engine: &'a dyn Engine,
        own_engine: Option<&'a dyn Engine>,
        kernel: Kernel,
        options: &'a Options,
        dir: &'a Path,
    ) -> Result<Self> {
        let resources = options.resources(engine.memory_per_thread())?;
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
            resident: false,
        }
    }

    /// The kernel that the check uses, if the run's engine has kernels.
    fn kernel_of(&self, manifest: &Manifest) -> Option<Kernel> {
        (manifest.method.kind() == EngineChoice::Block).then_some(self.kernel)
    }

    /// Reads every pack. If the run is not already known to be damaged, it then builds layers again
    /// as `scrutiny` asks.
    fn check(
        &self,
        manifest: &Manifest,
        expectations: &Expectations,
        scrutiny: Scrutiny,
        on_event: &mut dyn FnMut(&Event),
    ) -> Result<Findings> {
        let failed_check = manifest.find_failed_check(expectations);
        // A run that cannot be checked deeply is refused before hours go into reading its packs.
        let recomputation = match (scrutiny, &failed_check) {
            (Scrutiny::Deep, None) => Recomputation::plan(manifest, self.dir)?,
            _ => None,
        };
        let disks = PackDirs::of(self.options, self.dir, manifest)?.disks;
        let store = Store::new(manifest.identity, disks, self.resources.limits);
        let damaged = survey::find_damaged_packs(&self.rebuilder(&store), manifest, on_event)?;
        let (latest, _) = Manifest::read(&*self.options.storage, self.dir)?;
        let survey = Survey::new(manifest, &store, damaged, &latest);

        let comparison = if failed_check.is_some() || !survey.damaged.is_empty() {
            None
        } else if scrutiny == Scrutiny::Full {
            let options = self.options.clone();
            second_run::compare(
                manifest,
                self.dir,
                options,
                self.own_engine,
                self.kernel,
                on_event,
            )?
        } else if let Some(recomputation) = recomputation {
            Some(self.recompute(recomputation, &store, manifest, on_event)?)
        } else {
            None
        };
        let mut findings = Findings {
            survey,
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
            resident: true,
            ..self.rebuilder(&store)
        };
        recomputation.compare(&rebuilder, manifest, on_event)
    }

    /// Commits what a deep check has found. A run that may only be read, such as one in an archive,
    /// can still be checked, so there this gives a warning in place of an error.
    fn record(
        &self,
        locked: LockedRun,
        findings: &Findings,
        on_event: &mut dyn FnMut(&Event),
    ) -> Result<()> {
        match locked.claim(self.options, self.dir, self.resources.limits, false) {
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
    fn repair(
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
