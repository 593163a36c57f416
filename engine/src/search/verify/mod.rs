//! Checks a run, and repairs it.
//!
//! `survey` finds out whether the stored bytes are intact, and `recompute` whether the states in
//! them are right. `second_run` asks that of a whole run whose layers are gone. `repair` decides
//! what can be done about any damage, and does it. `verifier` leads through these steps and gathers
//! their `findings`, and `verdict` has the types in which all this is reported.

mod comparison;
mod findings;
mod recompute;
mod repair;
mod second_run;
mod survey;
mod verdict;
mod verifier;

pub use verdict::{Damage, Remedy, Scrutiny, Verdict};

use super::Request;
use crate::error::Result;
use crate::guard::{Hardware, Mending, Mendings};
use crate::run::directory::{self, LockedRun};
use crate::run::{Expectations, Manifest, Recovery};
use crate::store::Caching;
use crate::sweep::Engine;
use crate::{Depth, Event, FailedCheck, Kernel};
use comparison::Comparison;
use std::path::Path;
use verifier::Verifier;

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
        first_difference: None,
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
    /// The layer that an attempt has found to differ. That condemns the run's work, and a bit
    /// may have flipped in the check itself, so it is believed only if the next attempt agrees.
    first_difference: Option<Depth>,
}

impl Examination<'_> {
    fn repeat_until_sure(&mut self, request: &mut Request) -> Result<Verdict> {
        loop {
            match self.attempt(request) {
                Ok(Some(verdict)) => return Ok(verdict),
                Ok(None) => {}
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
        let suspect = self.first_difference;
        let mut findings = verifier.check(&manifest, &expectations, scrutiny, suspect, on_event)?;
        match (&findings.comparison, suspect) {
            (Some(Comparison::Differs(failure)), None) => {
                self.first_difference = Some(failure.depth);
                if scrutiny == Scrutiny::Full {
                    on_event(&Event::Warning(format!(
                        "the two runs differ at depth {}. The fault may lie in either, so the second \
                         is made again",
                        failure.depth
                    )));
                }
                return Ok(None);
            }
            (Some(Comparison::Agrees { .. }), Some(_)) => self.recovery.note(Mending {
                hardware: Hardware::Memory,
                what: "a flipped bit made a layer seem to differ, and the check was made again"
                    .into(),
            }),
            _ => {}
        }
        findings.mendings = self.log_mendings(&manifest, on_event);
        if self.repairing {
            // A file that is missing has more likely been deleted than lost by the disk.
            let damaged = findings.survey.damaged.values();
            let is_present =
                |damage: &&Damage| options.storage.open(&damage.path, Caching::Cached).is_ok();
            let files = findings.survey.mendable.len()
                + damaged.filter(is_present).count()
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
