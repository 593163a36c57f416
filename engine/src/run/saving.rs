//! Applies the [`Schedule`] to a running search, by giving it the time and the state of the store.

use super::options::{Keep, Options};
use super::schedule::{Holdings, Outlook, Schedule};
use crate::error::{Error, Result, Stop};
use crate::store::{Placement, Stage, Store, usable_part};
use crate::sweep::Step;
use crate::{Cancel, Depth};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// When one call saves its work.
pub(crate) struct Saving {
    schedule: Schedule,
    call_began: Instant,
    layer_began: Instant,
    /// How long the newest layer took, if this call has built it.
    layer_time: Option<Duration>,
    max_depth: Option<Depth>,
    cancel: Cancel,
    /// When the request to stop was first seen.
    cancelled_at: OnceLock<Instant>,
    stop_grace: Duration,
}

impl Saving {
    pub fn new(options: &Options) -> Self {
        Self {
            schedule: Schedule::new(options),
            call_began: Instant::now(),
            layer_began: Instant::now(),
            layer_time: None,
            max_depth: options.max_depth,
            cancel: options.cancel.clone(),
            cancelled_at: OnceLock::new(),
            stop_grace: options.stop_grace,
        }
    }

    /// Where the packs of a sweep that is about to begin should go.
    pub fn begin_sweep(&mut self, step: &Step, keep: Keep) -> Result<Placement> {
        let store = step.store;
        let limits = store.limits();
        let free = store.free_space()?.into_iter().max().unwrap_or(0);
        let held = store.traffic.held.load(Relaxed);
        let below_limit = limits.disk_bytes.unwrap_or(u64::MAX).saturating_sub(held);
        let outlook = Outlook {
            layer_bytes: step.current.bytes(),
            layer_time: self.layer_time,
            keep,
            later_layers: self
                .max_depth
                .map(|last| last.0.saturating_sub(step.depth.0)),
            memory_bytes: usable_part(limits.resident_bytes),
            disk_room: free.min(below_limit),
            write_speed: store.write_speed(),
        };
        let now = self.call_began.elapsed();
        let mut placement = self.schedule.begin_sweep(now, outlook);
        // The next sweep reads a spill, even if it is that of the call's last layer.
        placement.stays_in_memory |= step.stage == Stage::Spill;
        Ok(placement)
    }

    /// Takes note that a layer has just been finished.
    pub fn finish_layer(&mut self) {
        self.layer_time = Some(self.layer_began.elapsed());
        self.layer_began = Instant::now();
    }

    pub fn commit_is_due(&self, store: &Store, retired_bytes: u64) -> bool {
        let holdings = Holdings {
            all: store.traffic.held.load(Relaxed),
            unsaved: store.unsaved_bytes(),
            retired: retired_bytes,
        };
        self.schedule
            .commit_is_due(self.call_began.elapsed(), holdings)
    }

    /// Takes note of a commit that began at `began` and has just ended. Its manifest took
    /// `commit_time`.
    pub fn note_commit(&mut self, began: Instant, commit_time: Duration) {
        let (began, ended) = (began - self.call_began, self.call_began.elapsed());
        self.schedule.note_commit(began, ended, commit_time);
    }

    /// When the call was first seen to have been asked to stop, if it has been.
    pub fn cancelled_at(&self) -> Option<Instant> {
        let is_cancelled = self.cancel.is_cancelled();
        is_cancelled.then(|| *self.cancelled_at.get_or_init(Instant::now))
    }

    /// Fails if a stop has waited too long for the disk. The last commit then stands.
    pub fn check_grace(&self) -> Result<()> {
        match self.cancelled_at() {
            Some(time) if time.elapsed() >= self.stop_grace => Err(Error::Stopped(Stop::Cancelled)),
            _ => Ok(()),
        }
    }
}
