//! Checking a run, and repairing it.
//!
//! `survey` asks whether the bytes are intact, `recompute` whether the values are right, and `repair` what can be done.

mod recompute;
mod repair;
mod survey;

use super::Request;
use crate::error::{Error, Result};
use crate::run::directory::{self, LockedRun};
use crate::run::{Expectations, Journal, Manifest, Options, PackDirs, Resources};
use crate::store::{Disk, FileSystem, Limits, Store};
use crate::sweep::Rebuilder;
use crate::sweep::{Engine, Pipeline};
use crate::temp_dir::temp_dir;
use crate::{Depth, EngineChoice, Kernel, Summary};
use recompute::Route;
use repair::Repair;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use survey::DamagedPacks;

/// How closely a run is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scrutiny {
    /// Every checksum, the states of every pack against the manifest, and the counts against all that is known.
    Stored,
    /// That, and the newest layer is built again, with another kernel unless one is [given](crate::Search::kernel). A large
    /// run must have [kept](crate::Search::keep) three layers. What does not fit in memory goes to the temporary directory.
    Deep,
}

/// A file that is missing, or is not what it should be.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Damage {
    /// The file, or for a layer with wrong states the run's directory.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: String,
}

impl Damage {
    /// Tells damage from a failure to look.
    fn from_error(error: Error) -> Result<Self> {
        if let Error::Damaged { path, cause } = error {
            Ok(Self { path, cause })
        } else {
            Err(error)
        }
    }
}

/// What a repair does for a damaged run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// The damaged files are made again, and no count is lost.
    #[non_exhaustive]
    Rebuild {
        /// Layers that cannot be made whole, and that the search no longer needs. Their damaged packs are dropped.
        dropped: Vec<Depth>,
    },
    /// The run returns to its newest sound pair of layers, and can be resumed from there.
    #[non_exhaustive]
    StepBack {
        /// The newer of the two.
        to: Depth,
    },
    /// Nothing can be done, and nothing is changed. The counts stand, but the search cannot go on.
    #[non_exhaustive]
    Lost {
        /// The first layer that it needs, and that cannot be made whole.
        depth: Depth,
    },
}

/// What a check of a run found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// The run as it was checked, before any repair.
    pub summary: Summary,
    /// The packs that were checked.
    pub packs: usize,
    /// Their size.
    pub bytes: u64,
    /// The layer that was built again. It is not tried among damaged packs.
    pub recomputed: Option<Depth>,
    /// The kernel that was used, if the engine has kernels.
    pub kernel: Option<Kernel>,
    /// All that is wrong, in the order of the paths.
    pub damage: Vec<Damage>,
    /// What a repair does, or has done. `None` for a sound run.
    pub remedy: Option<Remedy>,
}

/// Checks the run in the request's directory and, if `repairing`, carries out the remedy.
pub(crate) fn examine(
    mut request: Request,
    scrutiny: Scrutiny,
    repairing: bool,
) -> Result<Verdict> {
    let dir = &request
        .options
        .dir
        .clone()
        .ok_or_else(|| directory::no_run("".as_ref()))?;
    let storage = request.options.storage.clone();
    directory::require_run(&*storage, dir)?;
    let found = if repairing || scrutiny == Scrutiny::Deep {
        LockedRun::open(&request.options, dir)?
    } else {
        None
    };
    // Read afresh, so that its packs have no place yet, whatever becomes of `found`.
    let (manifest, bad_copy) = Manifest::read(&*storage, dir)?;
    manifest.check_matches(request.subject.as_ref(), &request.options, dir)?;
    let expectations = Expectations::of(&manifest.subject);
    let summary = manifest.summary(&expectations, None)?;
    let route = if scrutiny == Scrutiny::Deep {
        Route::to_newest(&manifest, dir)?
    } else {
        None
    };
    let kernel = kernel(request.options.kernel, &manifest, scrutiny);
    let engine = request
        .own_engine
        .take()
        .unwrap_or_else(|| manifest.engine(kernel, dir))?;
    let options = &request.options;
    let resources = options.resources(engine.memory_per_thread())?;
    let verifier = Verifier {
        engine: &*engine,
        pipeline: Pipeline::new(resources.budget.threads)?,
        resources,
        options,
    };

    let disks = PackDirs::of(options, dir, &manifest)?.disks;
    let store = Store::new(manifest.identity, disks, resources.limits);
    let mut hurt = survey::packs(
        &verifier.tools(&store, false),
        &manifest,
        &mut request.on_event,
    )?;
    let mut damage = Vec::from_iter(bad_copy.map(Damage::from_error).transpose()?);
    // A writer deletes a pack only after committing a manifest without it.
    let listed: HashSet<_> = Manifest::read(&*storage, dir)?
        .0
        .packs()
        .map(|pack| pack.checksum)
        .collect();
    let retired = hurt
        .extract_if(|pack, _| !listed.contains(pack))
        .map(|(pack, _)| pack)
        .collect::<HashSet<_>>();
    let checked = manifest
        .packs()
        .filter(|pack| !retired.contains(&pack.checksum));
    let (packs, bytes) = checked.fold((0, 0), |(packs, bytes), pack| {
        (packs + 1, pack.bytes.saturating_add(bytes))
    });

    let route = route.filter(|_| hurt.is_empty());
    let recomputed = route.as_ref().map(|route| route.depth);
    let agrees = route.map_or(Ok(true), |route| {
        verifier.recompute(route, &store, &manifest)
    })?;
    let differs = recomputed
        .filter(|_| !agrees)
        .map(|at| (at, format!("layer {at} differs when built again")));
    let (doubted, cause) = differs
        .or_else(|| survey::rejected_layer(&manifest, &expectations))
        .unzip();
    damage.extend(hurt.values().cloned().chain(cause.map(|cause| Damage {
        path: dir.clone(),
        cause,
    })));
    damage.sort_unstable();

    let remedy = (!damage.is_empty()).then(|| Repair::new(&manifest, &hurt, doubted).remedy);
    if let Some(found) =
        found.filter(|_| repairing && !matches!(remedy, None | Some(Remedy::Lost { .. })))
    {
        verifier.repair(found, dir, &hurt, doubted)?;
    }
    let kernel = (manifest.method.kind() == EngineChoice::Block).then_some(kernel);
    Ok(Verdict {
        summary,
        packs,
        bytes,
        recomputed,
        kernel,
        damage,
        remedy,
    })
}

/// The kernel asked for, or else the fastest; for a deep check, the fastest that the run did not last use.
fn kernel(asked: Kernel, manifest: &Manifest, scrutiny: Scrutiny) -> Kernel {
    let used = manifest
        .provenance
        .kernel
        .as_deref()
        .filter(|_| scrutiny == Scrutiny::Deep);
    let other = Kernel::available()
        .into_iter()
        .find(|kernel| Some(&*kernel.to_string()) != used);
    if asked == Kernel::Auto {
        other.unwrap_or(Kernel::Portable)
    } else {
        asked
    }
}

/// What every part of a check works with.
struct Verifier<'a> {
    engine: &'a dyn Engine,
    pipeline: Pipeline,
    resources: Resources,
    options: &'a Options,
}

impl Verifier<'_> {
    fn tools<'a>(&'a self, store: &'a Store, resident: bool) -> Rebuilder<'a> {
        let Self {
            engine,
            pipeline,
            resources,
            options,
        } = self;
        Rebuilder {
            engine: *engine,
            store,
            pipeline,
            budget: resources.budget,
            cancel: &options.cancel,
            resident,
        }
    }

    /// New packs may have the names of the run's own, so they are kept away from its directories.
    fn recompute(&self, route: Route, run: &Store, manifest: &Manifest) -> Result<bool> {
        let scratch = temp_dir()?;
        let read_only = run.disks().iter().map(|disk| Disk {
            writable: false,
            ..disk.clone()
        });
        let disks = read_only.chain([Disk {
            storage: Arc::new(FileSystem),
            dir: scratch.path().into(),
            writable: true,
        }]);
        let store = Store::new(
            manifest.identity,
            disks.collect(),
            Limits {
                disk_bytes: None,
                ..self.resources.limits
            },
        );
        route.agrees(&self.tools(&store, true), manifest)
    }

    fn repair(
        &self,
        found: LockedRun,
        dir: &Path,
        hurt: &DamagedPacks,
        doubted: Option<Depth>,
    ) -> Result<()> {
        let (home, manifest) = found.claim(self.options, dir, self.resources.limits, false)?;
        let (repair, mut journal) = (
            Repair::new(&manifest, hurt, doubted),
            Journal::new(&home, manifest),
        );
        repair.carry_out(&self.tools(&home.store, false), &mut journal)?;
        home.tidy(&journal.manifest)
    }
}
