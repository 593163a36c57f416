//! A follower's side of a cluster: it runs the ordinary pipeline on tasks that rank 0 hands out.
//!
//! A follower writes packs, but never lists or deletes any unless it is asked to. So a follower
//! that outlives rank 0 can do no more harm than to leave files that no manifest names.

use super::message::{Queue, encode};
use super::protocol::{Command, RankInfo, RemoteError, Report, RunSpec, SweepSpec, Usage};
use super::remote;
use super::rpc::Rpc;
use crate::error::{Advice, Error, Result, Stop};
use crate::guard::Checked;
use crate::machine;
use crate::run::{Lock, Options, Subject, make_writable};
use crate::store::{Caching, Layer, Limits, Placement, Stage, Storage, Store};
use crate::sweep::{Budget, Engine, Piece, Pipeline, Step, Sweep, Task};
use serde::de::DeserializeOwned;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// Carries out rank 0's commands until rank 0 leaves.
///
/// An error in the work is sent to rank 0, which reports it. This function itself fails only if the
/// connection does.
pub(super) fn follow(subject: Option<&Subject>, options: &Options, rpc: &Arc<Rpc>) -> Result<()> {
    let mut open_run = None;
    let mut reported_cpu = machine::cpu_time();
    while let Some(request) = rpc.next_request(Queue::Work) {
        match rpc.decode(0, &request.body)? {
            Command::Describe => rpc.reply(&request, encode(&RankInfo::of_this_rank(options))),
            Command::Open(spec) => {
                let reply = match FollowerRun::open(subject, options, rpc, *spec) {
                    Ok(run) => {
                        let memory_per_thread = run.budget.memory / run.budget.threads as u64;
                        open_run = Some(run);
                        Ok(memory_per_thread)
                    }
                    Err(error) => Err(RemoteError::new(rpc.rank(), error)),
                };
                rpc.reply(&request, encode(&reply));
            }
            Command::Sweep(spec) => {
                rpc.reply(&request, encode(&()));
                let run = open_run
                    .as_ref()
                    .expect("rank 0 has a run opened before it starts a sweep");
                let outcome = run
                    .sweep(spec, &mut reported_cpu)
                    .map_err(|error| RemoteError::new(rpc.rank(), error));
                let usage = Usage::take(rpc, &run.store, &mut reported_cpu);
                call_leader::<()>(rpc, &Report::Done(outcome, usage))?;
            }
            Command::Close => {
                open_run = None;
                rpc.reply(&request, encode(&()));
            }
        }
    }
    if rpc.closed_cleanly() {
        Ok(())
    } else {
        Err(rpc.closed_error())
    }
}

/// Sends a report to rank 0, and waits for the reply.
fn call_leader<T: DeserializeOwned>(rpc: &Rpc, report: &Report) -> Result<T> {
    let reply = rpc.call(0, Queue::Work, encode(report))?;
    rpc.decode(0, &reply)
}

/// A run that is open on a follower.
struct FollowerRun<'a> {
    rpc: &'a Rpc,
    options: &'a Options,
    engine: Box<dyn Engine>,
    store: Store,
    pipeline: Pipeline,
    budget: Budget,
    /// The locks on the folders that this rank owns.
    _locks: Vec<Lock>,
}

impl<'a> FollowerRun<'a> {
    fn open(
        subject: Option<&Subject>,
        options: &'a Options,
        rpc: &'a Arc<Rpc>,
        spec: RunSpec,
    ) -> Result<Self> {
        let run_dir = Path::new(&spec.folders[0].dir);
        spec.manifest.check_matches(subject, options, run_dir)?;
        let engine = spec.manifest.engine(options.kernel, run_dir)?;
        let resources = options.resources(engine.memory_need())?;
        let locks = open_folders(&*options.storage, &spec, rpc.rank())?;
        let disks = spec
            .folders
            .iter()
            .map(|folder| remote::disk_of(folder, rpc, &options.storage))
            .collect();
        // Only rank 0 knows how much disk the whole run uses, so it enforces that limit.
        let limits = Limits {
            disk_bytes: None,
            ..resources.limits
        };
        let store = Store::new(spec.manifest.identity, disks, limits);
        store.allow_rewrites();
        Ok(Self {
            rpc,
            options,
            engine,
            store,
            pipeline: Pipeline::new(resources.budget.threads)?,
            budget: resources.budget,
            _locks: locks,
        })
    }

    /// Asks rank 0 for tasks and does them, until none is left or the sweep is stopped.
    fn sweep(&self, spec: SweepSpec, reported_cpu: &mut Duration) -> Result<()> {
        let input_packs = spec.previous.packs().iter().chain(spec.current.packs());
        for (pack, &disk) in input_packs.zip(&spec.disks) {
            pack.disk.get_or_init(|| disk);
        }
        let step = Step {
            store: &self.store,
            depth: spec.depth,
            stage: Stage::Layer,
            previous: spec.previous,
            current: spec.current,
            spill: Layer::default(),
            budget: self.budget,
        };
        let sweep = Sweep {
            engine: &*self.engine,
            step: &step,
            tasks: &[],
            placement: Placement::FILE,
        };

        // A job borrows its task, so each task that arrives is put where it outlives the pipeline.
        let tasks: Vec<OnceLock<Checked<Task>>> =
            (0..spec.tasks).map(|_| OnceLock::new()).collect();
        let feed = || {
            let next: Option<(usize, Checked<Task>)> = call_leader(self.rpc, &Report::RequestTask)?;
            Ok(next.map(|(number, task)| tasks[number].get_or_init(|| task)))
        };

        let mut may_go_on = Ok(true);
        let mut cancelled = false;
        let outcome = self.pipeline.run_fed(sweep, &feed, &mut |piece| {
            // Once a sync has failed, a later one may succeed although data has been lost. So after
            // an error no piece is reported as durable.
            if may_go_on.is_ok() {
                may_go_on = self.report_progress(piece, reported_cpu);
            }
            cancelled = self.options.cancel.is_cancelled();
            if matches!(may_go_on, Ok(true)) && !cancelled {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        may_go_on?;
        outcome?;
        if cancelled {
            return Err(Error::Stopped(Stop::Cancelled));
        }
        Ok(())
    }

    /// Makes `piece` durable and hands it to rank 0. Returns whether rank 0 wants more work done.
    fn report_progress(&self, piece: Option<Piece>, reported_cpu: &mut Duration) -> Result<bool> {
        self.store.sync()?;
        let stored = piece.map(|piece| {
            let disk = piece
                .pack
                .as_ref()
                .and_then(|pack| pack.disk.get().copied());
            (piece, disk)
        });
        let usage = Usage::take(self.rpc, &self.store, reported_cpu);
        call_leader(self.rpc, &Report::Progress(stored, usage))
    }
}

/// Locks the folders that `rank` owns, and checks that it can see those that all ranks share.
fn open_folders(storage: &dyn Storage, spec: &RunSpec, rank: usize) -> Result<Vec<Lock>> {
    // A directory with the right path may still be on a disk of this node alone. Rank 0's claim
    // file shows that it is the same directory.
    let run_folder = &spec.folders[0];
    let claim = Path::new(&spec.claim);
    if run_folder.owner.is_none() && storage.open(claim, Caching::Cached).is_err() {
        return Err(not_shared(Path::new(&run_folder.dir)));
    }
    let mut locks = Vec::new();
    for folder in &spec.folders {
        let dir = Path::new(&folder.dir);
        if folder.owner == Some(rank) {
            if folder.writable {
                make_writable(storage, dir)?;
            }
            locks.push(Lock::take(storage, dir)?);
        } else if folder.owner.is_none() && storage.free_space(dir).is_err() {
            return Err(not_shared(dir));
        }
    }
    Ok(locks)
}

fn not_shared(dir: &Path) -> Error {
    let cause = format!(
        "this is not rank 0's directory here; choose one that all nodes share, or {}",
        Advice::GiveDataDirs
    );
    Error::refused(dir, cause)
}
