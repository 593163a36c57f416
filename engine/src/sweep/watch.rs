//! Hands the finished pieces of a sweep to its caller, once they can be trusted.
//!
//! A job checks its own memory, but all jobs share the engine's tables, the indexes and the records
//! of packs. Those are too large to be checked for each job. So a finished piece is held back until
//! the next *audit* of the shared memory. A bit that had flipped when the piece was built is still
//! flipped then, and the piece is never recorded.

use super::{Piece, Sweep};
use crate::error::Result;
use crate::guard::Guard;
use crate::machine;
use crossbeam_channel::{Receiver, RecvTimeoutError};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The caller's `watch` is called at least this often, even when no piece arrives.
const WATCH_INTERVAL: Duration = Duration::from_millis(100);
/// The time between two audits is this many times what one takes, so that they cost a hundredth of
/// one processor.
const AUDIT_SPACING: u32 = 100;
/// However long an audit takes, a piece waits no longer than this for the next, since a kill loses
/// the pieces that wait.
const MAX_AUDIT_PAUSE: Duration = Duration::from_secs(5);
/// The time before the first audit, whose cost is not yet known.
const FIRST_AUDIT_AFTER: Duration = Duration::from_millis(20);

/// The caller's part in a sweep. It gets each finished piece, or `None` when none has come for a
/// moment, and says whether the sweep should go on.
pub(crate) type Watch<'a> = dyn FnMut(Option<Piece>) -> ControlFlow<()> + 'a;

/// Passes each piece that arrives on `finished` to `watch`, until the last sender is gone. It
/// raises `stop` if `watch` breaks.
///
/// If an audit fails, it raises `stop` too, and drops all pieces that it has not yet passed on.
/// Their files are listed nowhere, so the next call deletes them.
pub(crate) fn feed_watch(
    sweep: Sweep,
    finished: &Receiver<Piece>,
    watch: &mut Watch,
    stop: &AtomicBool,
) -> Result<()> {
    let mut call_watch = |piece| {
        if watch(piece).is_break() {
            stop.store(true, Relaxed);
        }
    };
    let mut held = Vec::new();
    let mut next_audit = Instant::now() + FIRST_AUDIT_AFTER;
    let mut next_watch = Instant::now() + WATCH_INTERVAL;
    let mut is_over = false;
    while !is_over {
        let wake_at = if held.is_empty() {
            next_watch
        } else {
            next_watch.min(next_audit)
        };
        match finished.recv_deadline(wake_at) {
            Ok(piece) => held.push(piece),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => is_over = true,
        }
        if !held.is_empty() && (is_over || Instant::now() >= next_audit) {
            // More pieces may have come while `watch` was busy, and one audit serves them all.
            held.extend(finished.try_iter());
            let cpu_before = machine::thread_cpu_time();
            if let Err(error) = audit(sweep, &held) {
                stop.store(true, Relaxed);
                return Err(error);
            }
            let cost = machine::thread_cpu_time().saturating_sub(cpu_before);
            next_audit = Instant::now() + (cost * AUDIT_SPACING).min(MAX_AUDIT_PAUSE);
            for piece in held.drain(..) {
                call_watch(Some(piece));
            }
            next_watch = Instant::now() + WATCH_INTERVAL;
        } else if Instant::now() >= next_watch {
            call_watch(None);
            next_watch = Instant::now() + WATCH_INTERVAL;
        }
    }
    Ok(())
}

/// Checks all the memory that the jobs of a sweep share, and the pieces that have waited for that.
fn audit(sweep: Sweep, pieces: &[Piece]) -> Result<()> {
    let step = sweep.step;
    let guards = step.guards();
    sweep.engine.audit(guards)?;
    step.store.audit()?;

    let read_packs = [&step.previous, &step.current, &step.spill]
        .into_iter()
        .flat_map(|layer| layer.packs());
    let new_packs = pieces.iter().filter_map(|piece| piece.pack.as_ref());
    let records_are_intact = read_packs.chain(new_packs).all(|pack| pack.is_intact());
    guards.require(Guard::Manifest, records_are_intact, "the record of a pack")?;
    let edges_are_intact = pieces.iter().all(|piece| piece.edges.is_intact());
    guards.require(Guard::Manifest, edges_are_intact, "a count of moves")
}
