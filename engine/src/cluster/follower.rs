//! The other ranks' side: the ordinary pipeline, fed by rank 0. A follower writes packs, but lists and deletes none of
//! its own accord, so one that outlives rank 0 can leave nothing worse than litter.

use super::protocol::{Briefing, Fault, Opening, Order, Report, Usage};
use super::rpc::{Desk, Post, encode};
use crate::error::{Advice, Error, Result, Stop};
use crate::machine;
use crate::run::Folder;
use crate::run::{Lock, Options, Subject, make_writable};
use crate::store::{Caching, Layer, Limits, Stage, Store};
use crate::sweep::{Budget, Engine, Piece, Pipeline, Step, Sweep, Task};
use serde::de::DeserializeOwned;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// Obeys rank 0 until it leaves. Whatever goes wrong with the work is rank 0's to report.
pub(super) fn follow(subject: Option<&Subject>, options: &Options, post: &Arc<Post>) -> Result<()> {
    let (mut station, mut clock) = (None, machine::cpu_time());
    let fault = |error| Fault::new(post.rank(), error);
    while let Some(question) = post.next(Desk::Work) {
        match post.decode(0, &question.body)? {
            Order::Introduce => post.answer(&question, encode(&super::places::introduce(options))),
            Order::Open(opening) => {
                let opened = Station::open(subject, options, post, *opening)
                    .map(|opened| station.insert(opened).budget);
                let thread_memory = opened.map(|budget| budget.memory / budget.threads as u64);
                post.answer(&question, encode(&thread_memory.map_err(fault)));
            }
            Order::Sweep(briefing) => {
                post.answer(&question, encode(&()));
                let station = station
                    .as_ref()
                    .expect("rank 0 has a run opened before it is swept");
                let outcome = station.sweep(briefing, &mut clock).map_err(fault);
                tell::<()>(
                    post,
                    &Report::Done(outcome, Usage::take(post, &station.store, &mut clock)),
                )?;
            }
            Order::Close => {
                station = None;
                post.answer(&question, encode(&()));
            }
        }
    }
    if post.has_parted() {
        Ok(())
    } else {
        Err(post.failure())
    }
}

fn tell<A: DeserializeOwned>(post: &Post, report: &Report) -> Result<A> {
    post.decode(0, &post.ask(0, Desk::Work, report)?)
}

/// A run, opened on this rank.
struct Station<'a> {
    post: &'a Post,
    options: &'a Options,
    engine: Box<dyn Engine>,
    store: Store,
    pipeline: Pipeline,
    budget: Budget,
    _locks: Vec<Lock>,
}

impl<'a> Station<'a> {
    fn open(
        subject: Option<&Subject>,
        options: &'a Options,
        post: &'a Arc<Post>,
        Opening {
            manifest,
            folders,
            claim,
        }: Opening,
    ) -> Result<Self> {
        let dir = Path::new(&folders[0].dir);
        manifest.check_matches(subject, options, dir)?;
        let engine = manifest.engine(options.kernel, dir)?;
        let resources = options.resources(engine.memory_per_thread())?;
        let storage = &*options.storage;
        let unshared = |dir: &Path| {
            let cause = format!(
                "this is not rank 0's directory here; choose one that all nodes share, or {}",
                Advice::GiveDataDirs
            );
            Error::refused(dir, cause)
        };
        if folders[0].keeper.is_none() && storage.open(claim.as_ref(), Caching::Cached).is_err() {
            return Err(unshared(dir));
        }
        let mut locks = Vec::new();
        for Folder {
            dir,
            keeper,
            writable,
        } in &folders
        {
            let dir = Path::new(dir);
            if *keeper == Some(post.rank()) {
                writable.then(|| make_writable(storage, dir)).transpose()?;
                locks.push(Lock::take(storage, dir)?);
            } else if keeper.is_none() && storage.free_space(dir).is_err() {
                return Err(unshared(dir));
            }
        }
        let disks = folders
            .iter()
            .map(|folder| super::remote::disk_of(folder, post, &options.storage))
            .collect();
        // Only rank 0 knows how much disk is in use.
        let store = Store::new(
            manifest.identity,
            disks,
            Limits {
                disk_bytes: None,
                ..resources.limits
            },
        );
        let pipeline = Pipeline::new(resources.budget.threads)?;
        Ok(Self {
            post,
            options,
            engine,
            store,
            pipeline,
            budget: resources.budget,
            _locks: locks,
        })
    }

    fn sweep(
        &self,
        Briefing {
            depth,
            previous,
            current,
            disks,
            tasks,
        }: Briefing,
        clock: &mut Duration,
    ) -> Result<()> {
        for (pack, disk) in previous.packs().iter().chain(current.packs()).zip(disks) {
            pack.disk.get_or_init(|| disk);
        }
        let (store, budget) = (&self.store, self.budget);
        let step = Step {
            store,
            depth,
            stage: Stage::Layer,
            previous,
            current,
            spill: Layer::default(),
            budget,
        };
        // A job borrows its task, so each one that arrives needs a place that outlasts the sweep.
        let dealt: Vec<OnceLock<Task>> = (0..tasks).map(|_| OnceLock::new()).collect();
        let feed = || {
            let next: Option<(usize, Task)> = tell(self.post, &Report::Hungry)?;
            Ok(next.map(|(number, task)| dealt[number].get_or_init(|| task)))
        };
        let sweep = Sweep {
            engine: &*self.engine,
            step: &step,
            tasks: &[],
            resident: false,
        };
        let (mut reported, mut cancelled) = (Ok(true), false);
        let swept = self.pipeline.run_fed(sweep, &feed, &mut |piece| {
            // After a failed sync nothing more can be promised.
            if reported.is_ok() {
                reported = self.report(piece, clock);
            }
            cancelled = self.options.cancel.is_cancelled();
            if matches!(reported, Ok(true)) && !cancelled {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        reported.and(swept)?;
        if cancelled {
            Err(Error::Stopped(Stop::Cancelled))
        } else {
            Ok(())
        }
    }

    /// Hands in a piece, and learns whether to go on.
    fn report(&self, piece: Option<Piece>, clock: &mut Duration) -> Result<bool> {
        self.store.sync()?;
        let disk = piece
            .as_ref()
            .and_then(|piece| piece.pack.as_ref()?.disk.get().copied());
        tell(
            self.post,
            &Report::Progress(
                piece.map(|piece| (piece, disk)),
                Usage::take(self.post, &self.store, clock),
            ),
        )
    }
}
