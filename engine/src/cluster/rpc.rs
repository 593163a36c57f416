//! Questions and answers between ranks, from any thread, and the heartbeat that finds a rank dead.
//!
//! A letter is its body, the number of its question, its [`Kind`], and a checksum of all that: tasks and tallies
//! deserve the same care on a wire as on a disk.

use super::transport::{Latch, Transport};
use crate::error::{Error, Result};
use crate::store::checksum;
use crossbeam_channel::{Receiver, Sender, bounded, select, unbounded};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::HashMap;
use std::convert::Infallible;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

/// A rank that misses this many heartbeats is dead. They are counted, not timed, so a suspended job survives.
const MAX_MISSED_BEATS: u32 = 30;
/// The bytes that [`seal`] adds.
pub(super) const ENVELOPE_BYTES: usize = 17;

/// Who at a rank takes a question.
#[derive(Clone, Copy)]
pub(super) enum Desk {
    /// The threads that serve its directories.
    Files = 0,
    /// Whoever leads or follows.
    Work = 1,
}

#[derive(Clone, Copy)]
enum Kind {
    Question(Desk),
    Answer,
    Beat,
    /// The last letter from rank 0 to another, and the last one back.
    Farewell,
}

impl Kind {
    const ALL: [Self; 5] = [
        Self::Question(Desk::Files),
        Self::Question(Desk::Work),
        Self::Answer,
        Self::Beat,
        Self::Farewell,
    ];

    fn code(self) -> u8 {
        match self {
            Self::Question(desk) => desk as u8,
            Self::Answer => 2,
            Self::Beat => 3,
            Self::Farewell => 4,
        }
    }
}

fn seal(mut body: Vec<u8>, number: u64, kind: Kind) -> Vec<u8> {
    body.extend(number.to_le_bytes());
    body.push(kind.code());
    body.extend(checksum(&body).to_le_bytes());
    body
}

fn unseal(mut letter: Vec<u8>) -> Option<(Vec<u8>, u64, Kind)> {
    let (sealed, _) = letter
        .split_last_chunk()
        .filter(|(sealed, sum)| checksum(sealed).to_le_bytes() == **sum)?;
    let (code, rest) = sealed.split_last()?;
    let (number, kind) = (
        u64::from_le_bytes(*rest.last_chunk()?),
        *Kind::ALL.get(usize::from(*code))?,
    );
    letter.truncate(letter.len() - ENVELOPE_BYTES);
    Some((letter, number, kind))
}

pub(super) fn encode(message: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(message).expect("messages are plain data")
}

/// A question that has arrived, and is owed an answer.
pub(super) struct Question {
    pub from: usize,
    number: u64,
    pub body: Vec<u8>,
}

/// All that others wait on. Dropping it releases them.
struct Open {
    awaited: HashMap<u64, Sender<Vec<u8>>>,
    desks: [Sender<Question>; 2],
    /// Whether this rank has sent its farewell.
    parting: bool,
    _closing: Sender<Infallible>,
}

pub(crate) struct Post {
    transport: Box<dyn Transport>,
    open: Mutex<Option<Open>>,
    closed: Latch,
    /// Why the post closed, unless it did so in good order.
    fault: OnceLock<String>,
    desks: [Receiver<Question>; 2],
    questions: AtomicU64,
    /// Bytes of packs that came from other ranks, and have yet to be accounted for.
    pub(super) fetched: AtomicU64,
}

impl Post {
    /// Nothing arrives until a thread calls [`Post::sort`].
    pub(super) fn new(transport: Box<dyn Transport>) -> Self {
        let ((files_in, files), (work_in, work), (closing, closed)) =
            (unbounded(), unbounded(), bounded(0));
        let open = Open {
            awaited: HashMap::new(),
            desks: [files_in, work_in],
            parting: false,
            _closing: closing,
        };
        let (fault, questions, fetched) = Default::default();
        Self {
            transport,
            open: Mutex::new(Some(open)),
            closed,
            fault,
            desks: [files, work],
            questions,
            fetched,
        }
    }

    pub fn rank(&self) -> usize {
        self.transport.rank()
    }

    pub fn ranks(&self) -> usize {
        self.transport.ranks()
    }

    /// Rank 0 watches the others, and they watch it.
    fn watched(&self) -> std::ops::Range<usize> {
        if self.rank() == 0 {
            1..self.ranks()
        } else {
            0..1
        }
    }

    fn open(&self) -> MutexGuard<'_, Option<Open>> {
        self.open
            .lock()
            .expect("the post's lock guards no code that panics")
    }

    /// The error of whoever needs the post after it has closed.
    pub(super) fn failure(&self) -> Error {
        let cause = self
            .fault
            .get()
            .map_or("the ranks have parted; start them again", String::as_str);
        Error::Cluster(format!(
            "{cause}, and then resume the run from its last commit"
        ))
    }

    /// Hands on the letters that arrive, and beats every `pulse`, until the post closes.
    pub(super) fn sort(&self, pulse: Duration) {
        let mut missed: HashMap<usize, u32> = self.watched().map(|rank| (rank, 0)).collect();
        let mut next_beat = Instant::now() + pulse;
        while !missed.is_empty() && self.fault.get().is_none() {
            if let Some((from, letter)) = self
                .transport
                .receive(next_beat.saturating_duration_since(Instant::now()))
            {
                missed.entry(from).and_modify(|missed| *missed = 0);
                match (unseal(letter), self.open().as_mut()) {
                    (None, _) => self.fail(format!(
                        "a letter from rank {from} was garbled; test the network"
                    )),
                    (Some((_, _, Kind::Farewell)), _) => _ = missed.remove(&from),
                    (Some((body, number, Kind::Question(desk))), Some(open)) => {
                        let _ = open.desks[desk as usize].send(Question { from, number, body });
                    }
                    (Some((body, number, Kind::Answer)), Some(open)) => {
                        let _ = open.awaited.remove(&number).map(|asker| asker.send(body));
                    }
                    (Some(_), _) => {}
                }
            }
            if Instant::now() >= next_beat {
                next_beat = Instant::now() + pulse;
                self.beat(&mut missed, pulse);
            }
        }
        self.open().take();
    }

    fn beat(&self, missed: &mut HashMap<usize, u32>, pulse: Duration) {
        let open = self.open();
        for (&rank, missed) in missed {
            *missed += 1;
            if *missed > MAX_MISSED_BEATS {
                let seconds = (pulse * MAX_MISSED_BEATS).as_secs();
                self.fail(format!(
                    "rank {rank} has been silent for {seconds} s; see to its node"
                ));
            }
            if open.as_ref().is_some_and(|open| !open.parting) {
                self.transport.send(rank, seal(Vec::new(), 0, Kind::Beat));
            }
        }
    }

    fn fail(&self, cause: String) {
        self.fault.get_or_init(|| cause);
    }

    /// Waiting for each letter to leave bounds the memory that a busy rank spends on them.
    fn send(&self, to: usize, letter: Vec<u8>) {
        let sent = self.transport.send(to, letter);
        select! { recv(sent) -> _ => {}, recv(self.closed) -> _ => {} }
    }

    fn pose(&self, to: usize, desk: Desk, body: Vec<u8>) -> Result<Receiver<Vec<u8>>> {
        let (number, (asker, answer)) = (self.questions.fetch_add(1, Relaxed), bounded(1));
        self.open()
            .as_mut()
            .ok_or_else(|| self.failure())?
            .awaited
            .insert(number, asker);
        self.send(to, seal(body, number, Kind::Question(desk)));
        Ok(answer)
    }

    /// A letter that makes no sense closes the post, as its sender may wait for ever for an answer.
    pub(super) fn decode<T: DeserializeOwned>(&self, from: usize, body: &[u8]) -> Result<T> {
        serde_json::from_slice(body).map_err(|error| {
            self.fail(format!("a letter from rank {from} makes no sense ({error}); run the same build on all nodes"));
            self.failure()
        })
    }

    /// Asks one rank, and waits for the bytes of its answer.
    pub(super) fn ask(&self, to: usize, desk: Desk, question: &impl Serialize) -> Result<Vec<u8>> {
        self.pose(to, desk, encode(question))?
            .recv()
            .map_err(|_| self.failure())
    }

    /// Asks the work desks of all ranks but 0 at once, and waits for their answers, in order.
    pub(super) fn ask_all<A: DeserializeOwned>(&self, question: &impl Serialize) -> Result<Vec<A>> {
        let body = encode(question);
        let posed = (1..self.ranks())
            .map(|to| self.pose(to, Desk::Work, body.clone()))
            .collect::<Result<Vec<_>>>()?;
        (1..)
            .zip(posed)
            .map(|(from, answer)| self.decode(from, &answer.recv().map_err(|_| self.failure())?))
            .collect()
    }

    /// The next question for a desk; `None` once the post has closed.
    pub(super) fn next(&self, desk: Desk) -> Option<Question> {
        self.desks[desk as usize].recv().ok()
    }

    pub(super) fn answer(&self, question: &Question, body: Vec<u8>) {
        self.send(question.from, seal(body, question.number, Kind::Answer));
    }

    /// Whether the post has closed in good order.
    pub(super) fn has_parted(&self) -> bool {
        self.open().is_none() && self.fault.get().is_none()
    }

    /// Leaves in good order if rank 0 is the first to go and all is well. Anything else ends every rank.
    pub(super) fn leave(&self) {
        let expected = if self.rank() == 0 {
            self.fault.get().is_none()
        } else {
            self.has_parted()
        };
        if !expected || std::thread::panicking() {
            return self.abort();
        }
        self.open().iter_mut().for_each(|open| open.parting = true);
        for rank in self.watched() {
            self.transport
                .send(rank, seal(Vec::new(), 0, Kind::Farewell));
        }
        let _ = self.closed.recv();
        if self.has_parted() {
            self.transport.finish()
        } else {
            self.abort()
        }
    }

    /// Does `work`, and ends every rank if it panics: others may be waiting for it.
    pub(super) fn guard<T>(&self, work: impl FnOnce() -> T) -> T {
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            self.abort();
            resume_unwind(panic)
        })
    }

    fn abort(&self) {
        self.fail(format!("rank {} has given up; see its log", self.rank()));
        self.transport.abort();
    }
}
