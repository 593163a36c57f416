//! The [`Transport`] of a real cluster, which is MPI's world communicator.
//!
//! One thread makes every MPI call, so any library with "funnelled" threading will do. Other
//! threads talk to it through channels. MPI's blocking calls spin on a core that the workers need,
//! so the thread only ever polls, and sleeps in between.

use super::transport::{Latch, Received, Transport};
use crate::error::{Error, Result};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use mpi::Threading;
use mpi::point_to_point::{Message, Status};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Equivalence, Source};
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The pause between two polls is half of the time since the last message, within these bounds. So
/// a busy rank answers quickly, and an idle one uses little processor time.
const MIN_PAUSE: Duration = Duration::from_micros(100);
const MAX_PAUSE: Duration = Duration::from_millis(3);
/// The pause is shorter during a transfer, which may advance only while both of its ends poll.
const MAX_PAUSE_IN_TRANSFER: Duration = Duration::from_micros(500);
/// The exit code that the launcher reports after an abort, which is `EX_IOERR`.
const ABORT_CODE: i32 = 74;

/// What other threads ask of the MPI thread.
enum Outgoing {
    Message {
        to: usize,
        bytes: Vec<u8>,
        /// Opens the sender's latch when it is dropped.
        _sent: Sender<Infallible>,
    },
    /// Shuts MPI down once all earlier messages have been sent.
    Finish,
}

/// This process's membership of `MPI_COMM_WORLD`.
pub(super) struct World {
    rank: usize,
    ranks: usize,
    ranks_on_host: usize,
    outgoing: Sender<Outgoing>,
    incoming: Receiver<Received>,
    abort_requested: Arc<AtomicBool>,
    /// Opens when the MPI thread has ended.
    ended: Latch,
}

impl World {
    /// Starts the MPI thread, and waits until it has initialised MPI.
    pub fn join() -> Result<Self> {
        let (outgoing, outgoing_receiver) = unbounded();
        let (incoming_sender, incoming) = unbounded();
        let (started_sender, started) = bounded(1);
        let (ended_sender, ended) = bounded(0);
        let abort_requested = Arc::new(AtomicBool::new(false));
        let abort_flag = abort_requested.clone();
        crate::threads::spawn("mpi", move || {
            // This is declared first so that it is dropped last, after `universe` has finalised
            // MPI.
            let _ended: Sender<Infallible> = ended_sender;
            let Some((universe, threading)) = mpi::initialize_with_threading(Threading::Funneled)
            else {
                return;
            };
            if threading < Threading::Funneled {
                return;
            }
            let world = universe.world();
            let ranks_on_host = world.split_shared(world.rank()).size();
            let numbers = [world.rank(), world.size(), ranks_on_host];
            let _ = started_sender.send(numbers.map(|number| number as usize));
            let mut thread = MpiThread {
                world,
                outgoing: outgoing_receiver,
                incoming: incoming_sender,
                abort_requested: abort_flag,
                last_activity: Instant::now(),
            };
            thread.run();
        })?;
        let Ok([rank, ranks, ranks_on_host]) = started.recv() else {
            let cause = "MPI has been started before in this process, or does not allow threads; \
                         use Open MPI or MPICH, once";
            return Err(Error::Unsupported(cause.into()));
        };
        Ok(Self {
            rank,
            ranks,
            ranks_on_host,
            outgoing,
            incoming,
            abort_requested,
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

    fn ranks_on_host(&self) -> usize {
        self.ranks_on_host
    }

    fn send(&self, to: usize, bytes: Vec<u8>) -> Latch {
        let (sent, latch) = bounded(0);
        // This fails only after MPI has ended, when there is nobody to send to.
        let _ = self.outgoing.send(Outgoing::Message {
            to,
            bytes,
            _sent: sent,
        });
        latch
    }

    fn receive(&self, timeout: Duration) -> Option<Received> {
        self.incoming.recv_timeout(timeout).ok()
    }

    fn finish(&self) {
        let _ = self.outgoing.send(Outgoing::Finish);
        let _ = self.ended.recv();
    }

    fn abort(&self) {
        self.abort_requested.store(true, Relaxed);
        let _ = self.ended.recv();
    }
}

/// The state of the thread that makes the MPI calls.
struct MpiThread {
    world: SimpleCommunicator,
    outgoing: Receiver<Outgoing>,
    incoming: Sender<Received>,
    abort_requested: Arc<AtomicBool>,
    /// When a message last began to be sent or received.
    last_activity: Instant,
}

impl MpiThread {
    /// Sends and receives until it is asked to finish.
    fn run(&mut self) {
        loop {
            self.receive_all();
            let Ok(first) = self.outgoing.recv_timeout(self.pause_or_abort()) else {
                continue;
            };
            let mut batch = vec![first];
            batch.extend(self.outgoing.try_iter());
            self.send_all(&batch);
            if batch.iter().any(|item| matches!(item, Outgoing::Finish)) {
                return;
            }
        }
    }

    /// Sends a batch of messages. It goes on receiving meanwhile, because two ranks that each
    /// waited for their own sends would wait for ever.
    fn send_all(&mut self, batch: &[Outgoing]) {
        self.last_activity = Instant::now();
        mpi::request::scope(|scope| {
            let mut unfinished = Vec::new();
            for item in batch {
                if let Outgoing::Message { to, bytes, .. } = item {
                    let destination = self.world.process_at_rank(*to as i32);
                    unfinished.push(destination.immediate_send(scope, &bytes[..]));
                }
            }
            loop {
                // Testing a send gives it back as the error if it has not finished.
                unfinished = unfinished
                    .into_iter()
                    .filter_map(|send| send.test().err())
                    .collect();
                if unfinished.is_empty() {
                    break;
                }
                self.receive_all();
                self.sleep_during_transfer();
            }
        });
    }

    /// Receives every message that has begun to arrive.
    fn receive_all(&mut self) {
        while let Some((message, status)) = self.probe() {
            self.last_activity = Instant::now();
            let mut bytes = vec![0u8; status.count(u8::equivalent_datatype()) as usize];
            mpi::request::scope(|scope| {
                let mut receive = message.immediate_matched_receive_into(scope, &mut bytes[..]);
                while let Err(unfinished) = receive.test() {
                    receive = unfinished;
                    self.sleep_during_transfer();
                }
            });
            let from = status.source_rank() as usize;
            let _ = self.incoming.send(Received { from, bytes });
        }
    }

    /// Looks for a message from any rank. The library checks the network only after a probe has
    /// found nothing, so it takes a second probe to get an answer that is up to date.
    fn probe(&self) -> Option<(Message, Status)> {
        let source = self.world.any_process();
        source
            .immediate_matched_probe()
            .or_else(|| source.immediate_matched_probe())
    }

    fn sleep_during_transfer(&self) {
        std::thread::sleep(self.pause_or_abort().min(MAX_PAUSE_IN_TRANSFER));
    }

    /// Returns how long to wait before the next poll, or ends all ranks if that has been requested.
    /// Every wait calls this, so none can hold up an abort.
    fn pause_or_abort(&self) -> Duration {
        if self.abort_requested.load(Relaxed) {
            self.world.abort(ABORT_CODE);
        }
        (self.last_activity.elapsed() / 2).clamp(MIN_PAUSE, MAX_PAUSE)
    }
}

impl Drop for MpiThread {
    fn drop(&mut self) {
        // `MPI_Finalize` comes next, and would wait for ever for ranks that know nothing of a
        // panic.
        if std::thread::panicking() {
            self.world.abort(ABORT_CODE);
        }
    }
}
