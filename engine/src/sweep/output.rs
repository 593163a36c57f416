//! Gathers the entries that a job makes into packs.
//!
//! To *cut* a pack is to finish it at some key and start the next. Only finished packs can be
//! committed, so a long job cuts several.

use super::Step;
use crate::error::Result;
use crate::guard::Checked;
use crate::store::{Draft, Edges, Key, KeyRange, Pack, Placement, SealedPack, Store};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A pack is cut at this age, which bounds the work that a crash can cost.
const MAX_AGE: Duration = Duration::from_secs(15);
/// A pack is cut at this many entries, which keeps its index quick to load.
const MAX_ENTRIES: usize = 1 << 14;
/// A pack is cut when this many of its size would fill one thread's share of the memory.
const PACKS_PER_THREAD: u64 = 8;

/// A finished range of a sweep, and the pack that came of it. A range without states has no pack.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Piece<P = Arc<Pack>> {
    pub covers: KeyRange,
    pub pack: Option<P>,
    /// The moves out of the current layer that this part of the sweep has counted.
    pub edges: Checked<Edges>,
}

impl Piece<SealedPack> {
    /// Finishes a draft that holds all that came of sweeping `covers`.
    pub(super) fn seal(draft: Draft, covers: KeyRange) -> Result<Self> {
        let edges = draft.edges();
        let pack = draft.seal(covers)?;
        Ok(Self {
            covers,
            pack,
            edges,
        })
    }

    /// Adds the pack, if there is one, to `store`.
    pub(super) fn add_to(self, store: &Store, placement: Placement) -> Result<Piece> {
        let pack = match self.pack {
            Some(sealed) => Some(store.add(sealed, placement)?),
            None => None,
        };
        Ok(Piece {
            covers: self.covers,
            pack,
            edges: self.edges,
        })
    }
}

/// Where a job puts its entries.
pub(crate) struct Output<'a> {
    step: &'a Step<'a>,
    draft: Draft,
    draft_began: Instant,
    /// The part of the task that no piece covers yet.
    remaining: KeyRange,
    /// This is raised when the sweep should end early.
    stop: &'a AtomicBool,
    /// Whether the job has been told to stop.
    stopped: bool,
    /// Takes each finished piece.
    send: &'a dyn Fn(Piece<SealedPack>) -> Result<()>,
}

impl<'a> Output<'a> {
    pub(super) fn new(
        step: &'a Step<'a>,
        range: KeyRange,
        placement: Placement,
        stop: &'a AtomicBool,
        send: &'a dyn Fn(Piece<SealedPack>) -> Result<()>,
    ) -> Self {
        let mut draft = step.store.draft(step.depth, step.stage);
        draft.is_short_lived = placement.is_short_lived;
        Self {
            step,
            draft,
            draft_began: Instant::now(),
            remaining: range,
            stop,
            stopped: false,
            send,
        }
    }

    /// The pack that is being filled.
    pub fn draft(&mut self) -> &mut Draft {
        &mut self.draft
    }

    /// Declares that the job has pushed every entry that comes of the task's keys below `key`, and
    /// no other. The pack may be cut here.
    ///
    /// Returns whether to go on. On `false` the job must return at once.
    pub fn checkpoint(&mut self, key: Key) -> Result<bool> {
        self.checkpoint_after(key, || Ok(()))
    }

    /// Like [`Output::checkpoint`], but calls `audit` before a pack is cut. That suits a check of
    /// the job's memory which is too slow to be made at every checkpoint.
    pub fn checkpoint_after(
        &mut self,
        key: Key,
        audit: impl FnOnce() -> Result<()>,
    ) -> Result<bool> {
        self.stopped = self.stop.load(Relaxed);
        if self.stopped || self.cut_is_due() {
            audit()?;
            self.cut(key)?;
        }
        Ok(!self.stopped)
    }

    fn cut_is_due(&self) -> bool {
        let budget = self.step.budget;
        let max_bytes = budget.memory / (PACKS_PER_THREAD * budget.threads as u64);
        self.draft.bytes() as u64 >= max_bytes
            || self.draft.entries() >= MAX_ENTRIES
            || self.draft_began.elapsed() >= MAX_AGE
    }

    /// Declares the same as [`Output::checkpoint`], but always cuts the pack. Keys must ascend only
    /// within a pack, so the next entry may have any key.
    pub fn cut(&mut self, key: Key) -> Result<()> {
        let covers = KeyRange {
            start: self.remaining.start,
            end: key.clamp(self.remaining.start, self.remaining.end),
        };
        if covers.start == covers.end {
            assert!(
                self.draft.entries() == 0,
                "entries that come of no key would be made twice after a resume"
            );
            return Ok(());
        }
        let mut next_draft = self.step.store.draft(self.step.depth, self.step.stage);
        next_draft.is_short_lived = self.draft.is_short_lived;
        let finished = std::mem::replace(&mut self.draft, next_draft);
        self.draft_began = Instant::now();
        self.remaining.start = covers.end;
        (self.send)(Piece::seal(finished, covers)?)
    }

    /// Sends the last piece, once the job has returned. A job that was told to stop has not done
    /// the rest of its range, and has already sent what it did.
    pub(super) fn finish(mut self) -> Result<()> {
        if self.stopped {
            return Ok(());
        }
        self.cut(self.remaining.end)
    }
}
