//! Checks a run, and repairs it.
//!
//! `survey` finds out whether the stored bytes are intact, and `recompute` whether the states in
//! them are right. `repair` decides what can be done about any damage, and does it. `verdict` has
//! the types in which all this is reported.

mod recompute;
mod repair;
mod survey;
mod verdict;

pub use verdict::{Damage, Remedy, Scrutiny, Verdict};

use super::Request;
use crate::error::{Error, Result};
use crate::run::directory::{self, LockedRun};
use crate::run::{Expectations, Journal, Manifest, Options, PackDirs, Resources};
use crate::store::{Disk, FileSystem, KeySet, Limits, Store};
use crate::sweep::{Engine, Pipeline, Rebuilder};
use crate::temp_dir::temp_dir;
use crate::{Depth, EngineChoice, Event, Kernel};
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
    let options = &request.options;
    let Some(dir) = &options.dir else {
        return Err(directory::no_run(Path::new("")));
    };
    directory::require_run(&*options.storage, dir)?;
    // A plain check can run beside a writer. A repair or a deep check needs the run to stand still.
    let locked = if repairing || scrutiny == Scrutiny::Deep {
        LockedRun::open(options, dir)?
    } else {
        None
    };

    // The check reads a manifest of its own even if `locked` has one. A pack can be assigned to a
    // disk only once, and a repair has to do that again for its own store.
    let (manifest, damaged_copy) = Manifest::read(&*options.storage, dir)?;
    manifest.check_matches(request.subject.as_ref(), options, dir)?;
    let expectations = Expectations::of(&manifest.subject);
    let summary = manifest.summary(&expectations, None)?;
    let recomputation = match scrutiny {
        Scrutiny::Deep => Recomputation::of_newest_layer(&manifest, dir)?,
        Scrutiny::Stored => None,
    };
    let kernel = choose_kernel(options.kernel, &manifest, scrutiny);
    let engine = match request.own_engine.take() {
        Some(engine) => engine?,
        None => manifest.engine(kernel, dir)?,
    };

    let verifier = Verifier::new(&*engine, options, dir)?;
    let findings = verifier.check(
        &manifest,
        &expectations,
        recomputation,
        &mut request.on_event,
    )?;
    let damage = findings.list_damage(damaged_copy, dir)?;
    let remedy = if damage.is_empty() {
        None
    } else {
        Some(findings.plan_repair(&manifest).remedy)
    };

    let can_repair = matches!(
        remedy,
        Some(Remedy::Rebuild { .. } | Remedy::StepBack { .. })
    );
    if repairing
        && can_repair
        && let Some(locked) = locked
    {
        verifier.repair(locked, &findings)?;
    }
    let has_kernel = manifest.method.kind() == EngineChoice::Block;
    Ok(Verdict {
        summary,
        packs: findings.survey.packs,
        bytes: findings.survey.bytes,
        recomputed: findings.recomputed,
        kernel: has_kernel.then_some(kernel),
        damage,
        remedy,
    })
}

/// The kernel that was asked for, or else the fastest. A deep check avoids the kernel that the run
/// last used, since a fault in that kernel would only be repeated.
fn choose_kernel(asked: Kernel, manifest: &Manifest, scrutiny: Scrutiny) -> Kernel {
    if asked != Kernel::Auto {
        return asked;
    }
    for kernel in Kernel::available() {
        let was_used = manifest.provenance.kernel == Some(kernel.to_string());
        if scrutiny != Scrutiny::Deep || !was_used {
            return kernel;
        }
    }
    Kernel::Portable
}

/// What a check has found out about a run's packs and layers.
struct Findings {
    survey: Survey,
    /// The layer that was built again, if any.
    recomputed: Option<Depth>,
    wrong_layer: Option<WrongLayer>,
}

/// A layer whose files may be intact, but whose states are wrong.
struct WrongLayer {
    depth: Depth,
    cause: String,
}

impl Findings {
    /// All that is wrong with the run in `dir`, in the order of the paths. `damaged_copy` is what
    /// is wrong with a copy of its manifest.
    fn list_damage(&self, damaged_copy: Option<Error>, dir: &Path) -> Result<Vec<Damage>> {
        let mut damage: Vec<Damage> = self.survey.damaged.values().cloned().collect();
        if let Some(error) = damaged_copy {
            damage.push(Damage::from_error(error)?);
        }
        if let Some(layer) = &self.wrong_layer {
            damage.push(Damage {
                path: dir.into(),
                cause: layer.cause.clone(),
            });
        }
        damage.sort_unstable();
        Ok(damage)
    }

    fn plan_repair(&self, manifest: &Manifest) -> Repair<'_> {
        let wrong_depth = self.wrong_layer.as_ref().map(|layer| layer.depth);
        Repair::plan(manifest, &self.survey.damaged, wrong_depth)
    }
}

/// The engine, threads and settings that every part of a check works with.
struct Verifier<'a> {
    engine: &'a dyn Engine,
    pipeline: Pipeline,
    resources: Resources,
    options: &'a Options,
    dir: &'a Path,
}

impl<'a> Verifier<'a> {
    fn new(engine: &'a dyn Engine, options: &'a Options, dir: &'a Path) -> Result<Self> {
        let resources = options.resources(engine.memory_per_thread())?;
        Ok(Self {
            engine,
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

    /// Reads every pack. If they are all intact, it then carries out `recomputation`.
    fn check(
        &self,
        manifest: &Manifest,
        expectations: &Expectations,
        recomputation: Option<Recomputation>,
        on_event: &mut dyn FnMut(&Event),
    ) -> Result<Findings> {
        let disks = PackDirs::of(self.options, self.dir, manifest)?.disks;
        let store = Store::new(manifest.identity, disks, self.resources.limits);
        let damaged = survey::find_damaged_packs(&self.rebuilder(&store), manifest, on_event)?;
        let (latest, _) = Manifest::read(&*self.options.storage, self.dir)?;
        let survey = Survey::new(manifest, damaged, &latest);

        let mut recomputed = None;
        let mut wrong_layer = None;
        if let Some(recomputation) = recomputation
            && survey.damaged.is_empty()
        {
            let depth = recomputation.depth;
            recomputed = Some(depth);
            if !self.recompute(recomputation, &store, manifest)? {
                let cause = format!("layer {depth} differs when built again");
                wrong_layer = Some(WrongLayer { depth, cause });
            }
        }
        Ok(Findings {
            survey,
            recomputed,
            wrong_layer: wrong_layer.or_else(|| rejected_layer(manifest, expectations)),
        })
    }

    /// Builds a layer again, and returns whether it agrees with the stored one.
    fn recompute(
        &self,
        recomputation: Recomputation,
        run_store: &Store,
        manifest: &Manifest,
    ) -> Result<bool> {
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
        recomputation.agrees(&rebuilder, manifest)
    }

    fn repair(&self, locked: LockedRun, findings: &Findings) -> Result<()> {
        let (run, manifest) = locked.claim(self.options, self.dir, self.resources.limits, false)?;
        let repair = findings.plan_repair(&manifest);
        let mut journal = Journal::new(&run, manifest);
        repair.carry_out(&self.rebuilder(&run.store), &mut journal)?;
        run.delete_leftovers(&journal.manifest)
    }
}

/// The layer on which a search stopped because its count failed a check, if that happened. Such a
/// layer is fully built but was never accepted, and a resumed search would stop on it again.
fn rejected_layer(manifest: &Manifest, expectations: &Expectations) -> Option<WrongLayer> {
    let building = &manifest.building;
    if building.done != KeySet::all() {
        return None;
    }
    match expectations.check_next(&manifest.counts, building.layer.tally()) {
        Err(Error::Mismatch {
            what,
            expected,
            found,
        }) => Some(WrongLayer {
            depth: manifest.next_depth(),
            cause: format!("{what} is {found}, but should be {expected}"),
        }),
        _ => None,
    }
}
