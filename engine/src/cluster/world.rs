//! MPI as a transport.
//!
//! One thread makes every MPI call, so any library with "funnelled" threading will do. MPI's own waits spin on a
//! core, which the workers need; so that thread only ever tests, and sleeps in between.

use super::transport::{Latch, Transport};
use crate::error::{Error, Result};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use mpi::Threading;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Equivalence, Source};
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The pause between two looks is half of the time since anything happened, within these bounds.
const MIN_PAUSE: Duration = Duration::from_micros(100);
const MAX_PAUSE: Duration = Duration::from_millis(3);
/// A letter under way may move only while both ends are looking.
const MAX_PAUSE_IN_TRANSIT: Duration = Duration::from_micros(500);
/// What the launcher reports after an abort: `EX_IOERR`.
const ABORT_CODE: i32 = 74;

struct Outgoing {
    to: usize,
    letter: Vec<u8>,
    _sent: Sender<Infallible>,
}

/// This process's place in `MPI_COMM_WORLD`.
pub(super) struct World {
    rank: usize,
    ranks: usize,
    /// `None` is the last thing sent.
    outbox: Sender<Option<Outgoing>>,
    inbox: Receiver<(usize, Vec<u8>)>,
    aborted: Arc<AtomicBool>,
    ended: Latch,
}

impl World {
    pub fn join() -> Result<Self> {
        let ((outbox, outgoing), (incoming, inbox)) = (unbounded(), unbounded());
        let ((placed, place), (running, ended)) = (bounded(1), bounded(0));
        let aborted = Arc::new(AtomicBool::new(false));
        let flag = aborted.clone();
        crate::threads::spawn("mpi", move || {
            let _running: Sender<Infallible> = running;
            let Some((universe, threading)) = mpi::initialize_with_threading(Threading::Funneled)
            else {
                return;
            };
            if threading >= Threading::Funneled {
                let mut pump = Pump {
                    world: universe.world(),
                    outgoing,
                    incoming,
                    aborted: flag,
                    stirred: Instant::now(),
                };
                let _ = placed.send((pump.world.rank() as usize, pump.world.size() as usize));
                pump.run();
            }
        })?;
        let unfit = "MPI has been started before in this process, or does not allow threads; use Open MPI or MPICH, once";
        let (rank, ranks) = place.recv().map_err(|_| Error::Unsupported(unfit.into()))?;
        Ok(Self {
            rank,
            ranks,
            outbox,
            inbox,
            aborted,
            ended,
        })
    }
}

impl Transport for World {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.ranks
    }

    fn send(&self, to: usize, letter: Vec<u8>) -> Latch {
        let (sent, latch) = bounded(0);
        // Once MPI has ended there is nobody to send to.
        let _ = self.outbox.send(Some(Outgoing {
            to,
            letter,
            _sent: sent,
        }));
        latch
    }

    fn receive(&self, patience: Duration) -> Option<(usize, Vec<u8>)> {
        self.inbox.recv_timeout(patience).ok()
    }

    fn finish(&self) {
        let _ = self.outbox.send(None);
        let _ = self.ended.recv();
    }

    fn abort(&self) {
        self.aborted.store(true, Relaxed);
        let _ = self.ended.recv();
    }
}

/// The MPI thread's side of the channels.
struct Pump {
    world: SimpleCommunicator,
    outgoing: Receiver<Option<Outgoing>>,
    incoming: Sender<(usize, Vec<u8>)>,
    aborted: Arc<AtomicBool>,
    stirred: Instant,
}

impl Pump {
    fn run(&mut self) {
        loop {
            self.collect();
            let Ok(first) = self.outgoing.recv_timeout(self.pause()) else {
                continue;
            };
            let batch: Vec<_> = [first]
                .into_iter()
                .chain(self.outgoing.try_iter())
                .collect();
            self.deliver(&batch);
            if batch.iter().any(Option::is_none) {
                return;
            }
        }
    }

    /// How long to sleep before the next look. Every wait passes through here, so none outlasts an abort.
    fn pause(&self) -> Duration {
        if self.aborted.load(Relaxed) {
            self.world.abort(ABORT_CODE);
        }
        (self.stirred.elapsed() / 2).clamp(MIN_PAUSE, MAX_PAUSE)
    }

    /// Sends a batch, and receives meanwhile: the other side may be waiting to send as well.
    fn deliver(&mut self, batch: &[Option<Outgoing>]) {
        self.stirred = Instant::now();
        mpi::request::scope(|scope| {
            let letters = batch.iter().flatten();
            let mut sends: Vec<_> = letters
                .map(|out| {
                    self.world
                        .process_at_rank(out.to as i32)
                        .immediate_send(scope, &out.letter[..])
                })
                .collect();
            loop {
                sends = sends
                    .into_iter()
                    .filter_map(|send| send.test().err())
                    .collect();
                if sends.is_empty() {
                    break;
                }
                self.collect();
                std::thread::sleep(self.pause().min(MAX_PAUSE_IN_TRANSIT));
            }
        });
    }

    /// Receives whatever is on its way.
    fn collect(&mut self) {
        // A probe that finds nothing makes the library look at the network, so only a second one is up to date.
        let probe = |world: &SimpleCommunicator| world.any_process().immediate_matched_probe();
        while let Some((message, status)) = probe(&self.world).or_else(|| probe(&self.world)) {
            self.stirred = Instant::now();
            let mut letter = vec![0u8; status.count(u8::equivalent_datatype()) as usize];
            mpi::request::scope(|scope| {
                let mut receive = message.immediate_matched_receive_into(scope, &mut letter[..]);
                while let Err(unfinished) = receive.test() {
                    receive = unfinished;
                    std::thread::sleep(self.pause().min(MAX_PAUSE_IN_TRANSIT));
                }
            });
            let _ = self.incoming.send((status.source_rank() as usize, letter));
        }
    }
}

impl Drop for Pump {
    fn drop(&mut self) {
        // Next comes `MPI_Finalize`, which would wait for ever for ranks that know nothing of the panic.
        if std::thread::panicking() {
            self.world.abort(ABORT_CODE);
        }
    }
}
