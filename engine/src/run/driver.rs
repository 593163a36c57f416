//! The main loop of a search, which builds one layer after another.
//!
//! For each stage of a layer, the driver asks the engine for tasks and has the pipeline do them.
//! Meanwhile it records the finished pieces in the journal, reports progress, and commits from time
//! to time. When a layer is whole, its count is checked before the layer is accepted.

use super::checks::{Expectations, Judgement};
use super::events::Event;
use super::journal::Journal;
use super::meter::Meter;
use super::options::Options;
use super::peers::OpenPeers;
use super::recovery::Recovery;
use super::sampling::Selector;
use super::saving::Saving;
use crate::error::{Error, Result, Stop};
use crate::guard::{Guard, Mendings, Site};
use crate::puzzle::Position;
use crate::store::{KeySet, Placement, Stage, Store};
use crate::sweep::{Budget, Engine, Piece, Pipeline, Step, Sweep, catch_panic, seed_layer};
use crate::{Depth, Summary, machine};
use std::ops::ControlFlow;
use std::time::Instant;

/// A file system that trims can take milliseconds to delete a file. So obsolete packs go only this
/// many at a time, and the next sweep need not wait until all those of a commit are gone.
const DELETIONS_PER_POLL: usize = 4;

/// All that one call needs in order to search.
pub(crate) struct Driver<'a> {
    pub engine: &'a dyn Engine,
    pub store: &'a Store,
    pub pipeline: &'a Pipeline,
    /// The other processes of a cluster, if there are any.
    pub followers: Option<&'a dyn OpenPeers>,
    pub budget: Budget,
    pub options: &'a Options,
    pub expectations: &'a Expectations,
    pub journal: Journal<'a>,
    pub on_event: &'a mut dyn FnMut(&Event),
    /// When the call's time limit passes, if it has one.
    pub deadline: Option<Instant>,
    pub meter: Meter,
    pub saving: Saving,
    pub recovery: &'a mut Recovery,
}

/// How a sweep ended. Its threads and the driver that watches them can fail independently.
struct SweepOutcome {
    threads: Result<()>,
    watch: Result<()>,
}

impl SweepOutcome {
    /// Whether the sweep ended for lack of disk space, and for no other reason.
    fn ran_out_of_disk(&self) -> bool {
        let is_full = matches!(
            self.threads,
            Err(Error::Stopped(Stop::DiskFull(_) | Stop::DiskLimit(_)))
        );
        is_full && self.watch.is_ok()
    }

    /// The error that matters most. The driver's comes first, unless it is merely a stop.
    fn into_result(self) -> Result<()> {
        match self.watch {
            Err(Error::Stopped(_)) => self.threads.and(self.watch),
            _ => self.watch.and(self.threads),
        }
    }
}

impl<'a> Driver<'a> {
    /// Whether there is another layer for this call to build.
    pub fn has_work(&self) -> bool {
        let manifest = &self.journal.manifest;
        if manifest.complete {
            return false;
        }
        let max_depth = self.options.max_depth;
        if max_depth.is_none_or(|depth| manifest.next_depth() <= depth) {
            return true;
        }
        // The depth limit is reached. But if every state has been found, one more sweep will find
        // an empty layer, and the run can then be reported as complete.
        let found: u64 = manifest.counts.iter().map(|layer| layer.states).sum();
        self.expectations.states_through(None) == Some(found)
    }

    /// Searches, and commits the finished work however the search ends.
    pub fn run(&mut self) -> Result<()> {
        self.journal.keep_reserve(self.options.commit_margin);
        let outcome = self.build_layers();
        if self.journal.commit_has_failed() {
            self.log_mendings();
            return outcome;
        }
        let committed = self.commit();
        self.recovery.has_ended_in_commit = committed.is_ok();
        match outcome {
            // Success and a stop both tell the caller that the work is saved, so a failed commit
            // must be reported in their place.
            Ok(()) | Err(Error::Stopped(_)) => committed.and(outcome),
            // Any other error came first, and is likely to be why the commit failed too.
            Err(_) => outcome,
        }
    }

    pub fn emit(&mut self, event: Event) {
        (self.on_event)(&event);
    }

    /// Commits, with the time, the traffic and the mendings brought up to date.
    fn commit(&mut self) -> Result<()> {
        self.commit_after(Journal::update_provenance)?;
        self.journal.delete_obsolete(usize::MAX)
    }

    /// Commits, and counts the mendings that no commit has counted yet.
    pub fn commit_with_mendings(&mut self) -> Result<()> {
        self.commit_after(|_| {})?;
        self.journal.delete_obsolete(usize::MAX)
    }

    /// Makes a commit, but leaves the obsolete packs to be deleted later.
    fn commit_after(&mut self, update: impl FnOnce(&mut Journal<'a>)) -> Result<()> {
        let began = Instant::now();
        // The commit may need the room of the obsolete packs. But a stop has little time, and an
        // unsaved pack was given its room when it was made.
        if self.saving.cancelled_at().is_none() {
            self.journal.delete_obsolete(usize::MAX)?;
        }
        // A commit writes the packs that wait in memory, and may have to mend them. Doing that
        // first lets the same commit count that traffic and those mendings.
        self.journal.flush_packs(&|| self.saving.check_grace())?;
        update(&mut self.journal);
        self.journal.manifest.provenance.mendings = self.log_mendings();

        let cpu_before = machine::thread_cpu_time();
        self.journal.commit_without_deleting()?;
        let cpu_time = machine::thread_cpu_time().saturating_sub(cpu_before);
        self.saving.note_commit(began, cpu_time);
        self.recovery.note_commit();
        Ok(())
    }

    /// Logs the mendings that are new, and returns the run's totals.
    fn log_mendings(&mut self) -> Mendings {
        for mending in self.store.take_mendings() {
            self.recovery.note(mending);
        }
        let committed = self.journal.committed_mendings();
        let (totals, lines) = self.recovery.count_mendings(committed);
        for line in lines {
            self.emit(Event::Warning(line));
        }
        totals
    }

    fn build_layers(&mut self) -> Result<()> {
        // This call may keep fewer layers than the last one did.
        self.journal.retire_old_layers()?;
        while self.has_work() {
            self.build_layer()?;
            self.accept_layer()?;
            self.saving.finish_layer();
        }
        Ok(())
    }

    /// Builds whatever is missing of the next layer.
    fn build_layer(&mut self) -> Result<()> {
        let manifest = &self.journal.manifest;
        if manifest.next_depth() > Depth(0) {
            for &stage in self.engine.stages() {
                self.build_stage(stage)?;
            }
        } else if manifest.building.layer.packs().is_empty() {
            let piece = seed_layer(self.engine, self.store, Placement::MEMORY)?;
            self.journal.record(Stage::Layer, piece)?;
        }
        Ok(())
    }

    /// Checks the count of the layer that has just been built, and only then makes it a finished
    /// layer. An empty layer completes the run.
    fn accept_layer(&mut self) -> Result<()> {
        let manifest = &self.journal.manifest;
        let depth = manifest.next_depth();
        let count = manifest.building.layer.tally().states;
        let published = match manifest.judge_next(self.expectations)? {
            Judgement::Passed { is_published } => is_published,
            Judgement::Failed(failure) => return Err(failure.to_error()),
        };
        if count == 0 {
            self.keep_farthest_boards()?;
        } else {
            self.sample_new_layer()?;
        }
        self.journal.finish_layer()?;
        self.recovery.clear_suspicion();
        // A failed check stands until a repair has built all layers again that it dropped.
        if let Some(failure) = &self.journal.manifest.failed_check
            && (failure.rebuild_through.is_some_and(|last| depth >= last) || count == 0)
        {
            self.journal
                .amend(|manifest| manifest.failed_check = None)?;
        }
        if count > 0 && self.recovery.announce(depth) {
            self.emit(Event::Layer {
                depth,
                count,
                published,
            });
        }
        Ok(())
    }

    /// Keeps a few states of the layer that has just been built.
    fn sample_new_layer(&mut self) -> Result<()> {
        let manifest = &self.journal.manifest;
        let depth = manifest.next_depth();
        if manifest
            .samples
            .is_due(depth, manifest.subject.state_size())
        {
            let selector = Selector {
                engine: self.engine,
                store: self.store,
                layer: &manifest.building.layer,
            };
            let sample =
                self.read_boards(|| manifest.samples.draw(depth, selector, self.pipeline))?;
            self.journal.keep_sample(sample);
        }
        Ok(())
    }

    /// Sweeps until no key of `stage` is left. That may take several rounds, because the engine
    /// need not plan all keys at once, and because a round may run out of disk.
    fn build_stage(&mut self, stage: Stage) -> Result<()> {
        loop {
            let open = self.open_keys(stage);
            if open.ranges().is_empty() {
                return Ok(());
            }
            let step = self.step(stage);
            self.poll()?;
            let had_obsolete_packs = self.journal.has_obsolete_packs();
            let commits_before = self.journal.manifest.sequence;
            let outcome = self.sweep(&step, &open)?;

            // Packs that are retired keep their room until a commit, so a full disk need not end
            // the search. It is worth another round if a commit would free some room, or if one
            // during this round may have done so. In the second case the round must also have
            // finished some keys, or the loop might never end. Another round is also worth it if
            // obsolete packs took room during this one. They cannot keep the loop going, because
            // the commit below deletes them all.
            let has_committed = self.journal.manifest.sequence != commits_before;
            let may_have_freed_room =
                had_obsolete_packs || has_committed && self.open_keys(stage) != open;
            let can_free_room =
                self.journal.retired_bytes() > 0 || self.journal.has_obsolete_packs();
            if outcome.ran_out_of_disk() && (may_have_freed_room || can_free_room) {
                self.commit()?;
            } else {
                outcome.into_result()?;
            }
        }
    }

    /// The keys that `stage` has yet to sweep.
    fn open_keys(&self, stage: Stage) -> KeySet {
        self.journal.manifest.building.swept(stage).complement()
    }

    fn step(&self, stage: Stage) -> Step<'a> {
        let manifest = &self.journal.manifest;
        Step {
            store: self.store,
            depth: manifest.next_depth(),
            stage,
            previous: manifest.layer_back(2),
            current: manifest.layer_back(1),
            spill: manifest.building.spill.clone(),
            budget: self.budget,
        }
    }

    /// Plans tasks for some or all keys of `open`, and does them. An error means that the sweep
    /// could not begin.
    fn sweep(&mut self, step: &Step, open: &KeySet) -> Result<SweepOutcome> {
        let pipeline = self.pipeline;
        let followers = self.followers;
        let tasks = pipeline.plan(self.engine, step, open)?;
        let sweep = Sweep {
            engine: self.engine,
            step,
            tasks: &tasks,
            placement: self.saving.begin_sweep(step, self.journal.manifest.keep)?,
        };

        let mut watch_result = Ok(());
        let mut watch = |piece: Option<Piece>| {
            // Pieces are recorded even after a stop, so that the last commit includes them.
            let recorded = match piece {
                Some(piece) => {
                    self.recovery.count_piece();
                    self.journal.record(step.stage, piece)
                }
                None => Ok(()),
            };
            if watch_result.is_ok() {
                watch_result = recorded.and_then(|()| self.poll());
            }
            match watch_result {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            }
        };
        let threads_result = match followers {
            Some(followers) => followers.run(pipeline, sweep, &mut watch),
            None => pipeline.run(sweep, &mut watch),
        };
        Ok(SweepOutcome {
            threads: threads_result,
            watch: watch_result,
        })
    }

    /// Does what must be done every so often. It fails with a stop if the call should end, and
    /// otherwise reports progress, commits and deletes, each if it is due.
    fn poll(&mut self) -> Result<()> {
        if self.saving.cancelled_at().is_some() {
            return Err(Error::Stopped(Stop::Cancelled));
        }
        let now = Instant::now();
        if self.deadline.is_some_and(|deadline| now >= deadline) {
            return Err(Error::Stopped(Stop::TimeLimit));
        }
        if self.meter.is_due(now) {
            self.log_mendings();
            self.report_progress(now);
            self.meter.pause_after(now.elapsed());
        }
        if self
            .saving
            .commit_is_due(self.store, self.journal.retired_bytes())
        {
            self.commit_after(Journal::update_provenance)?;
        }
        self.journal.delete_obsolete(DELETIONS_PER_POLL)
    }

    fn report_progress(&mut self, now: Instant) {
        let manifest = &mut self.journal.manifest;
        let mut progress = manifest.progress(self.expectations);
        if let Some(rate) = self.meter.measure(now, progress.depth, progress.states) {
            progress.states_per_second = rate;
            manifest.pace.states_per_second = rate;
        }
        self.emit(Event::Progress(progress));
    }

    /// Lists the farthest boards in the manifest. No later check would notice a wrong one, so they
    /// are read twice.
    fn keep_farthest_boards(&mut self) -> Result<()> {
        let guards = self.store.limits().guards;
        let mut boards = self.read_boards(|| self.farthest_boards())?;
        guards.expose(Site::Farthest, |_| boards.clear());
        let are_same = boards == self.read_boards(|| self.farthest_boards())?;
        guards.require(Guard::Manifest, are_same, "the farthest boards")?;
        self.journal.amend(|manifest| manifest.farthest = boards)
    }

    /// Lets `read` get boards out of a layer, and then audits the tables and indexes that it used.
    /// A bit that has flipped in those is the likelier cause of any error or panic.
    fn read_boards<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let outcome = catch_panic(read);
        self.engine.audit(self.store.limits().guards)?;
        self.store.audit()?;
        outcome
    }

    /// Up to [`Summary::MAX_FARTHEST`] states of the newest finished layer, sorted.
    fn farthest_boards(&self) -> Result<Vec<Position>> {
        let manifest = &self.journal.manifest;
        let mut boards = Vec::new();
        for pack in manifest.layer_back(1).packs() {
            self.store.scan(pack, |entry, bytes| {
                if boards.len() >= Summary::MAX_FARTHEST {
                    return Ok(());
                }
                self.engine.visit(entry, bytes, &mut |position| {
                    if boards.len() < Summary::MAX_FARTHEST {
                        boards.push(position);
                    }
                })
            })?;
        }
        boards.sort_unstable();
        Ok(boards)
    }
}
