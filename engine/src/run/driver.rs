//! The loop of a search: plan, sweep, record, commit, layer after layer.

use super::checks::Expectations;
use super::events::Event;
use super::journal::Journal;
use super::meter::Meter;
use super::options::Options;
use super::peers::OpenPeers;
use crate::error::{Error, Result, Stop};
use crate::puzzle::Position;
use crate::store::{KeyRange, Stage, Store};
use crate::sweep::{Budget, Engine, Piece, Pipeline, Step, Sweep};
use crate::{Depth, Summary};
use std::ops::ControlFlow;
use std::time::Instant;

pub(crate) struct Driver<'a> {
    pub engine: &'a dyn Engine,
    pub store: &'a Store,
    pub pipeline: &'a Pipeline,
    /// The other ranks, if there are any.
    pub followers: Option<&'a dyn OpenPeers>,
    pub budget: Budget,
    pub options: &'a Options,
    pub expectations: &'a Expectations,
    pub journal: Journal<'a>,
    pub emit: &'a mut dyn FnMut(&Event),
    pub deadline: Option<Instant>,
    pub meter: Meter,
}

impl Driver<'_> {
    /// Whether the run has yet to reach the depth asked for.
    pub fn has_work(&self) -> bool {
        let manifest = &self.journal.manifest;
        let found: u64 = manifest.counts.iter().map(|layer| layer.states).sum();
        // With every state found, one more sweep, which must find none, completes the run.
        let wanted = self
            .options
            .max_depth
            .is_none_or(|depth| manifest.next_depth() <= depth);
        !manifest.complete && (wanted || self.expectations.states_through(None) == Some(found))
    }

    /// Searches, and commits what was finished however that ends.
    pub fn run(&mut self) -> Result<()> {
        let mut outcome = Ok(());
        while outcome.is_ok() && self.has_work() {
            outcome = self.build_layer();
        }
        if !self.journal.is_broken() {
            let committed = self.commit();
            // A stop promises a commit, so a failed commit outranks it; any other error is the first cause.
            if matches!(outcome, Ok(()) | Err(Error::Stopped(_))) {
                committed?;
            }
        }
        outcome
    }

    fn commit(&mut self) -> Result<()> {
        self.journal.account();
        self.journal.commit()
    }

    fn build_layer(&mut self) -> Result<()> {
        let depth = self.journal.manifest.next_depth();
        if depth > Depth(0) {
            self.engine
                .stages()
                .iter()
                .try_for_each(|&stage| self.build_stage(stage))?;
        } else if self.journal.manifest.building.layer.packs().is_empty() {
            let mut draft = self.store.draft(depth, Stage::Layer);
            self.engine.seed(&mut draft);
            let pack = draft
                .seal(KeyRange::ALL)
                .map(|pack| self.store.add(pack, true))
                .transpose()?;
            self.journal.record(
                Stage::Layer,
                Piece {
                    covers: KeyRange::ALL,
                    pack,
                },
            )?;
        }
        // A count that fails a check never becomes a finished layer.
        let tally = self.journal.manifest.building.layer.tally();
        let count = tally.states;
        let published = self
            .expectations
            .check_next(&self.journal.manifest.counts, tally)?;
        if count == 0 {
            self.keep_farthest()?;
        }
        self.journal.finish_layer()?;
        if count > 0 {
            (self.emit)(&Event::Layer {
                depth,
                count,
                published,
            });
        }
        Ok(())
    }

    fn build_stage(&mut self, stage: Stage) -> Result<()> {
        loop {
            let manifest = &mut self.journal.manifest;
            let open = manifest.building.stage(stage).0.complement();
            if open.ranges().is_empty() {
                return Ok(());
            }
            let step = Step {
                store: self.store,
                depth: manifest.next_depth(),
                stage,
                previous: manifest.layer_back(2),
                current: manifest.layer_back(1),
                spill: manifest.building.spill.clone(),
                budget: self.budget,
            };
            self.poll()?;
            let (pipeline, followers, sequence) = (
                self.pipeline,
                self.followers,
                self.journal.manifest.sequence,
            );
            let tasks = pipeline.plan(self.engine, &step, &open)?;
            let sweep = Sweep {
                engine: self.engine,
                step: &step,
                tasks: &tasks,
                resident: self.stays_resident(&step)?,
            };
            let mut verdict = Ok(());
            let mut watch = |piece: Option<Piece>| {
                let recorded = piece.map_or(Ok(()), |piece| self.journal.record(stage, piece));
                if verdict.is_ok() {
                    verdict = recorded.and_then(|()| self.poll());
                }
                if verdict.is_ok() {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            };
            let swept = match followers {
                Some(followers) => followers.run(pipeline, sweep, &mut watch),
                None => pipeline.run(sweep, &mut watch),
            };
            let manifest = &mut self.journal.manifest;
            let freed = manifest.sequence != sequence
                && manifest.building.stage(stage).0.complement() != open;
            match (swept, verdict) {
                // Retired packs take up room until a commit, so the disk may not be full after all.
                (Err(Error::Stopped(Stop::DiskFull(_) | Stop::DiskLimit(_))), Ok(()))
                    if freed || self.journal.garbage_bytes() > 0 =>
                {
                    self.commit()?;
                }
                (swept, Err(Error::Stopped(stop))) => return swept.and(Err(Error::Stopped(stop))),
                (swept, verdict) => verdict.and(swept)?,
            }
        }
    }

    /// Whether the layer will be small enough to stay in memory, and the disk sure to take it at a commit.
    fn stays_resident(&self, step: &Step) -> Result<bool> {
        let (room, size) = (self.store.resident_room(), step.current.bytes());
        let free = self.store.free_space()?.into_iter().max().unwrap_or(0);
        Ok(size.saturating_mul(4) < room && free / 4 > room)
    }

    /// What must be done every so often: report, commit, and see whether to stop.
    fn poll(&mut self) -> Result<()> {
        if self.options.cancel.is_cancelled() {
            return Err(Error::Stopped(Stop::Cancelled));
        }
        let now = Instant::now();
        if self.deadline.is_some_and(|deadline| now >= deadline) {
            return Err(Error::Stopped(Stop::TimeLimit));
        }
        if self.meter.is_due(now) {
            let mut progress = self.journal.manifest.progress(self.expectations);
            if let Some(rate) = self.meter.read(now, progress.depth, progress.states) {
                (
                    progress.states_per_second,
                    self.journal.manifest.pace.states_per_second,
                ) = (rate, rate);
            }
            (self.emit)(&Event::Progress(progress));
        }
        if self.journal.is_due(self.options.commit_interval) {
            self.commit()
        } else {
            Ok(())
        }
    }

    fn keep_farthest(&mut self) -> Result<()> {
        let manifest = &mut self.journal.manifest;
        let mut boards = Vec::new();
        for pack in manifest
            .layer_back(1)
            .packs()
            .iter()
            .filter(|_| manifest.subject.puzzle().is_some())
        {
            self.store.scan(pack, |entry, bytes| {
                if boards.len() >= Summary::MAX_FARTHEST {
                    return Ok(());
                }
                self.engine
                    .visit(entry, bytes, &mut |position| match position {
                        Position::Board(board) if boards.len() < Summary::MAX_FARTHEST => {
                            boards.push(board)
                        }
                        _ => {}
                    })
            })?;
        }
        boards.sort_unstable();
        manifest.farthest = boards;
        Ok(())
    }
}
