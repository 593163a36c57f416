//! Remote procedure calls: any thread may send a request to another rank and wait for the reply.
//!
//! One thread on each rank, the *dispatcher*, receives every message. It puts a request in one of
//! two [queues](Queue), and hands a reply to the thread that is waiting for it. It also sends
//! heartbeats, and notices when those of another rank stop.
//!
//! The connection closes either cleanly, when rank 0 and its followers have said goodbye to each
//! other, or because something failed. In both cases every waiting thread is woken.

use super::message::{Kind, Message, Queue, encode};
use super::transport::{Latch, Received, Transport};
use crate::error::{Error, Result};
use crate::guard::{Hardware, Mending};
use crossbeam_channel::{Receiver, Sender, bounded, select, unbounded};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::HashMap;
use std::convert::Infallible;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

/// A rank that misses more heartbeats than this is taken for dead. Silence is counted in this
/// rank's own heartbeats and not in seconds, so that a cluster survives being suspended as a whole.
const MAX_MISSED_HEARTBEATS: u32 = 30;

/// For each monitored rank that has not said goodbye, the heartbeats that it has missed in a row.
type MissedHeartbeats = HashMap<usize, u32>;

/// A request that has arrived. Its sender waits until it is given a [reply](Rpc::reply).
pub(super) struct Request {
    pub from: usize,
    id: u64,
    pub body: Vec<u8>,
}

/// The sending ends of all the channels on which threads wait. Dropping this closes the connection
/// and wakes those threads.
struct Connection {
    /// Where to send the reply to each outstanding request, by its id.
    pending: HashMap<u64, Sender<Vec<u8>>>,
    file_requests: Sender<Request>,
    work_requests: Sender<Request>,
    /// Whether this rank has said goodbye, after which it must send no heartbeat.
    said_goodbye: bool,
    /// Opens [`Rpc::closed`] when it is dropped.
    _closed: Sender<Infallible>,
}

/// One rank's connection to all the others.
pub(super) struct Rpc {
    transport: Box<dyn Transport>,
    /// This is `None` once the connection has closed.
    connection: Mutex<Option<Connection>>,
    closed: Latch,
    /// The first thing that went wrong. Setting it makes the dispatcher close the connection.
    failure: OnceLock<String>,
    file_requests: Receiver<Request>,
    work_requests: Receiver<Request>,
    next_request_id: AtomicU64,
    /// The bytes of packs read from other ranks that have not yet been added to the run's totals.
    fetched_bytes: AtomicU64,
    /// The messages that were mended, and have not yet been added to the run's totals.
    mendings: Mutex<Vec<Mending>>,
}

impl Rpc {
    /// Nothing is received until a thread calls [`Rpc::run_dispatcher`].
    pub fn new(transport: Box<dyn Transport>) -> Self {
        let (file_sender, file_requests) = unbounded();
        let (work_sender, work_requests) = unbounded();
        let (closed_sender, closed) = bounded(0);
        let connection = Connection {
            pending: HashMap::new(),
            file_requests: file_sender,
            work_requests: work_sender,
            said_goodbye: false,
            _closed: closed_sender,
        };
        Self {
            transport,
            connection: Mutex::new(Some(connection)),
            closed,
            failure: OnceLock::new(),
            file_requests,
            work_requests,
            next_request_id: AtomicU64::new(0),
            fetched_bytes: AtomicU64::new(0),
            mendings: Mutex::default(),
        }
    }

    pub fn rank(&self) -> usize {
        self.transport.rank()
    }

    pub fn ranks(&self) -> usize {
        self.transport.ranks()
    }

    /// Sends a request to one rank, and waits for the body of its reply.
    pub fn call(&self, to: usize, queue: Queue, body: Vec<u8>) -> Result<Vec<u8>> {
        let reply = self.send_request(to, queue, body)?;
        reply.recv().map_err(|_| self.closed_error())
    }

    /// Sends a request to all followers at once, and returns their replies in the order of ranks.
    pub fn call_followers<T: DeserializeOwned>(&self, request: &impl Serialize) -> Result<Vec<T>> {
        let body = encode(request);
        let mut pending = Vec::new();
        for follower in 1..self.ranks() {
            let reply = self.send_request(follower, Queue::Work, body.clone())?;
            pending.push((follower, reply));
        }
        let mut replies = Vec::new();
        for (follower, reply) in pending {
            let body = reply.recv().map_err(|_| self.closed_error())?;
            replies.push(self.decode(follower, &body)?);
        }
        Ok(replies)
    }

    /// Waits for the next request in a queue. Returns `None` once the connection has closed.
    pub fn next_request(&self, queue: Queue) -> Option<Request> {
        match queue {
            Queue::Files => self.file_requests.recv().ok(),
            Queue::Work => self.work_requests.recv().ok(),
        }
    }

    pub fn reply(&self, request: &Request, body: Vec<u8>) {
        let message = Message {
            kind: Kind::Reply,
            request_id: request.id,
            body,
        };
        self.send_and_wait(request.from, message);
    }

    /// Reads the body of a message from the rank `from`. A body that cannot be read closes the
    /// connection, because its sender might otherwise wait for ever for a reply.
    pub fn decode<T: DeserializeOwned>(&self, from: usize, body: &[u8]) -> Result<T> {
        serde_json::from_slice(body).map_err(|error| {
            self.fail(format!(
                "a message from rank {from} makes no sense ({error}); \
                 run the same build on all nodes"
            ));
            self.closed_error()
        })
    }

    pub fn add_fetched_bytes(&self, bytes: u64) {
        self.fetched_bytes.fetch_add(bytes, Relaxed);
    }

    /// The bytes of packs that were read from other ranks since this was last called.
    pub fn take_fetched_bytes(&self) -> u64 {
        self.fetched_bytes.swap(0, Relaxed)
    }

    /// The messages that were mended since this was last called.
    pub fn take_mendings(&self) -> Vec<Mending> {
        std::mem::take(&mut self.mendings())
    }

    fn mendings(&self) -> MutexGuard<'_, Vec<Mending>> {
        self.mendings
            .lock()
            .expect("the lock of the mendings guards no code that panics")
    }

    /// The error for a thread that needs the connection after it has closed.
    pub fn closed_error(&self) -> Error {
        let cause = match self.failure.get() {
            Some(cause) => cause,
            None => "the ranks have parted; start them again",
        };
        Error::Cluster(format!(
            "{cause}, and then resume the run from its last commit"
        ))
    }

    pub fn closed_cleanly(&self) -> bool {
        self.connection().is_none() && !self.has_failed()
    }

    /// Leaves the cluster. This is a clean shutdown if nothing has failed and rank 0 is the first
    /// to leave. In any other case some rank may be waiting for this one, so all are ended.
    pub fn leave(&self) {
        let may_leave = if self.rank() == 0 {
            !self.has_failed()
        } else {
            self.closed_cleanly()
        };
        if !may_leave || std::thread::panicking() {
            self.abort();
            return;
        }
        if let Some(connection) = self.connection().as_mut() {
            connection.said_goodbye = true;
        }
        for rank in self.monitored_ranks() {
            let goodbye = Message::empty(Kind::Goodbye);
            self.transport.send(rank, goodbye.into_bytes());
        }
        // The dispatcher closes the connection once each of those ranks has said goodbye too.
        let _ = self.closed.recv();
        if self.closed_cleanly() {
            self.transport.finish();
        } else {
            self.abort();
        }
    }

    /// Does `work`, and ends every rank if it panics, because others may be waiting for it.
    pub fn abort_on_panic<T>(&self, work: impl FnOnce() -> T) -> T {
        match catch_unwind(AssertUnwindSafe(work)) {
            Ok(value) => value,
            Err(panic) => {
                self.abort();
                resume_unwind(panic)
            }
        }
    }

    /// Receives messages and sends heartbeats until every monitored rank has said goodbye or
    /// something has failed. Then it closes the connection.
    pub fn run_dispatcher(&self, heartbeat_interval: Duration) {
        let mut missed: MissedHeartbeats = self.monitored_ranks().map(|rank| (rank, 0)).collect();
        let mut next_heartbeat = Instant::now() + heartbeat_interval;
        while !missed.is_empty() && !self.has_failed() {
            let timeout = next_heartbeat.saturating_duration_since(Instant::now());
            if let Some(received) = self.transport.receive(timeout) {
                self.dispatch(received, &mut missed);
            }
            if Instant::now() >= next_heartbeat {
                next_heartbeat = Instant::now() + heartbeat_interval;
                self.heartbeat(&mut missed, heartbeat_interval);
            }
        }
        *self.connection() = None;
    }

    /// Passes one message to the thread that it is for.
    fn dispatch(&self, received: Received, missed: &mut MissedHeartbeats) {
        let from = received.from;
        // Any message shows that its sender is alive.
        if let Some(count) = missed.get_mut(&from) {
            *count = 0;
        }
        let Some((message, was_mended)) = Message::from_bytes(received.bytes) else {
            self.fail(format!(
                "a message from rank {from} was garbled; test the network"
            ));
            return;
        };
        if was_mended {
            let what = format!("a bit flipped in a message from rank {from}, and has been mended");
            self.mendings().push(Mending {
                hardware: Hardware::Memory,
                what,
            });
        }
        let mut connection = self.connection();
        let connection = connection
            .as_mut()
            .expect("only the dispatcher closes the connection, as it returns");
        // A send below fails only if nobody is waiting for the message any more.
        match message.kind {
            Kind::Request(queue) => {
                let request = Request {
                    from,
                    id: message.request_id,
                    body: message.body,
                };
                let _ = match queue {
                    Queue::Files => connection.file_requests.send(request),
                    Queue::Work => connection.work_requests.send(request),
                };
            }
            Kind::Reply => {
                if let Some(caller) = connection.pending.remove(&message.request_id) {
                    let _ = caller.send(message.body);
                }
            }
            Kind::Heartbeat => {}
            Kind::Goodbye => {
                missed.remove(&from);
            }
        }
    }

    /// Sends a heartbeat to each monitored rank, and fails if one has been silent for too long.
    fn heartbeat(&self, missed: &mut MissedHeartbeats, interval: Duration) {
        // The lock is held throughout, so that no heartbeat can be sent after a goodbye.
        let connection = self.connection();
        let may_send = connection.as_ref().is_some_and(|open| !open.said_goodbye);
        for (&rank, count) in missed {
            *count += 1;
            if *count > MAX_MISSED_HEARTBEATS {
                let seconds = (interval * MAX_MISSED_HEARTBEATS).as_secs();
                self.fail(format!(
                    "rank {rank} has been silent for {seconds} s; see to its node"
                ));
            }
            if may_send {
                let heartbeat = Message::empty(Kind::Heartbeat);
                self.transport.send(rank, heartbeat.into_bytes());
            }
        }
    }

    /// The ranks with which this one exchanges heartbeats and goodbyes. Rank 0 monitors all of its
    /// followers, and each follower monitors rank 0.
    fn monitored_ranks(&self) -> Range<usize> {
        if self.rank() == 0 {
            1..self.ranks()
        } else {
            0..1
        }
    }

    /// Sends a request, and returns the channel on which the body of its reply will arrive.
    fn send_request(&self, to: usize, queue: Queue, body: Vec<u8>) -> Result<Receiver<Vec<u8>>> {
        let request_id = self.next_request_id.fetch_add(1, Relaxed);
        let (reply_sender, reply) = bounded(1);
        match self.connection().as_mut() {
            Some(connection) => connection.pending.insert(request_id, reply_sender),
            None => return Err(self.closed_error()),
        };
        let message = Message {
            kind: Kind::Request(queue),
            request_id,
            body,
        };
        self.send_and_wait(to, message);
        Ok(reply)
    }

    /// Sends a message and waits until it has left or the connection has closed. Each thread then
    /// has at most one message queued, which bounds the memory that a busy rank spends on them.
    fn send_and_wait(&self, to: usize, message: Message) {
        let sent = self.transport.send(to, message.into_bytes());
        select! {
            recv(sent) -> _ => {},
            recv(self.closed) -> _ => {},
        }
    }

    fn connection(&self) -> MutexGuard<'_, Option<Connection>> {
        self.connection
            .lock()
            .expect("the connection's lock guards no code that panics")
    }

    /// Records a failure, unless an earlier one has been recorded.
    fn fail(&self, cause: String) {
        self.failure.get_or_init(|| cause);
    }

    fn has_failed(&self) -> bool {
        self.failure.get().is_some()
    }

    fn abort(&self) {
        self.fail(format!("rank {} has given up; see its log", self.rank()));
        self.transport.abort();
    }
}
