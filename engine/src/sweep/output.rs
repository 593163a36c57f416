//! Where a job puts its entries.

use super::Step;
use crate::error::Result;
use crate::store::{Draft, Key, KeyRange, Pack, SealedPack};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A pack is cut at this age, which bounds the work that an interruption can cost.
const MAX_AGE: Duration = Duration::from_secs(15);
/// A pack is cut at this many entries, which keeps its index quick to load.
const MAX_ENTRIES: usize = 1 << 14;

/// A range of a sweep that is done, and the pack that came of it, if any.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Piece<P = Arc<Pack>> {
    pub covers: KeyRange,
    pub pack: Option<P>,
}

/// Gathers a job's entries into packs, and passes these on.
pub(crate) struct Output<'a> {
    step: &'a Step<'a>,
    draft: Draft,
    /// The part of the task that no piece covers yet.
    open: KeyRange,
    began: Instant,
    stop: &'a AtomicBool,
    stopped: bool,
    send: &'a dyn Fn(Piece<SealedPack>) -> Result<()>,
}

impl<'a> Output<'a> {
    pub(super) fn new(
        step: &'a Step<'a>,
        range: KeyRange,
        stop: &'a AtomicBool,
        send: &'a dyn Fn(Piece<SealedPack>) -> Result<()>,
    ) -> Self {
        let draft = step.store.draft(step.depth, step.stage);
        Self {
            step,
            draft,
            open: range,
            began: Instant::now(),
            stop,
            stopped: false,
            send,
        }
    }

    /// The pack being filled.
    pub fn draft(&mut self) -> &mut Draft {
        &mut self.draft
    }

    /// Declares that all that comes of the task's keys below `key`, and nothing else, has been pushed. The pack may
    /// be cut here. On `false` the job must return at once.
    pub fn checkpoint(&mut self, key: Key) -> Result<bool> {
        self.stopped = self.stop.load(Relaxed);
        let budget = self.step.budget;
        let full = self.draft.bytes() as u64 >= budget.memory / (8 * budget.threads as u64);
        if self.stopped
            || full
            || self.draft.entries() >= MAX_ENTRIES
            || self.began.elapsed() >= MAX_AGE
        {
            self.cut(key)?;
        }
        Ok(!self.stopped)
    }

    /// Like [`Output::checkpoint`], but always cuts the pack, so that the next entry may have any key.
    pub fn cut(&mut self, key: Key) -> Result<()> {
        let covers = KeyRange {
            start: self.open.start,
            end: key.clamp(self.open.start, self.open.end),
        };
        if covers.start == covers.end {
            assert!(
                self.draft.entries() == 0,
                "entries that come of no key would be made twice after a resume"
            );
            return Ok(());
        }
        let draft = std::mem::replace(
            &mut self.draft,
            self.step.store.draft(self.step.depth, self.step.stage),
        );
        (self.open.start, self.began) = (covers.end, Instant::now());
        (self.send)(Piece {
            covers,
            pack: draft.seal(covers),
        })
    }

    pub(super) fn finish(mut self) -> Result<()> {
        if self.stopped {
            Ok(())
        } else {
            self.cut(self.open.end)
        }
    }
}
