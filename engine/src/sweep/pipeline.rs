//! The threads of a sweep.
//!
//! ```text
//! tasks --> readers --jobs--> workers --sealed packs--> writers --pieces--> the caller's `watch`
//! ```
//!
//! The readers and writers let I/O overlap with the workers' computing. The channels on both sides
//! of the workers have no capacity, so each thread holds at most one job or pack that is waiting,
//! and the memory stays bounded. Where overlapping would not pay, there are no readers or writers,
//! and each worker does its own I/O.

use super::{Engine, Job, Output, Piece, Step, Task, Watch, feed_watch};
use crate::error::{Error, Result};
use crate::guard::{Checked, Guard, Site};
use crate::store::{KeySet, SealedPack};
use crate::threads;
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread::Scope;

const MIN_READERS: usize = 2;
/// Together with the store's limit on files open for reading, this keeps a run within
/// `ulimit -n 64`.
const MAX_WRITERS: usize = 12;
/// I/O is overlapped only if each worker has this many times the least memory that it needs, since
/// a waiting job and a waiting pack need room beside the job that is being built.
const OVERLAP_MEMORY_FACTOR: u64 = 3;

/// Some tasks, and all that is needed to do them.
#[derive(Clone, Copy)]
pub(crate) struct Sweep<'a> {
    pub engine: &'a dyn Engine,
    pub step: &'a Step<'a>,
    pub tasks: &'a [Checked<Task>],
    /// Whether the new packs stay in memory while the store has room for them.
    pub resident: bool,
}

impl Sweep<'_> {
    /// Whether to use readers and writers. That takes I/O to overlap, and enough memory.
    fn overlaps_io(&self) -> bool {
        let budget = self.step.budget;
        let memory_per_worker = budget.memory / budget.threads as u64;
        !self.resident
            && memory_per_worker >= OVERLAP_MEMORY_FACTOR * self.engine.memory_per_thread()
    }

    /// The number of reader threads to start beside so many workers.
    fn readers(&self, workers: usize) -> usize {
        if !self.overlaps_io() {
            return 0;
        }
        let disks = self.step.store.disks();
        let writable_disks = disks.iter().filter(|disk| disk.writable).count();
        workers.div_ceil(2).max(MIN_READERS).max(writable_disks)
    }
}

/// Gives the next task to whichever thread calls it, and `None` when there are no more.
type TaskSource<'a> = dyn Fn() -> Result<Option<&'a Checked<Task>>> + Sync + 'a;

/// The worker threads, which are kept from one sweep to the next.
pub(crate) struct Pipeline {
    pool: rayon::ThreadPool,
}

impl Pipeline {
    pub fn new(threads: usize) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|i| format!("worker-{i}"))
            .build()
            .map_err(|error| Error::Thread(error.to_string()))?;
        Ok(Self { pool })
    }

    /// Runs `work` in the workers' pool, so that its parallel iterators use those threads.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        catch_panic(|| self.pool.install(work))
    }

    /// Asks the engine for its next tasks among the keys of `open`.
    pub fn plan(
        &self,
        engine: &dyn Engine,
        step: &Step,
        open: &KeySet,
    ) -> Result<Vec<Checked<Task>>> {
        let planned = self.install(|| engine.plan(step, open));
        let tasks = planned.map_err(|error| blame_tables(engine, step, error))?;
        let mut tasks: Vec<_> = tasks.into_iter().map(Checked::new).collect();
        for task in &mut tasks {
            step.guards().expose(Site::Task, |random| {
                let task = task.unguarded();
                match task.groups.last_mut() {
                    Some(group) => *group ^= 1 << (random % 4),
                    None => task.weight ^= 1 << (random % 4),
                }
            });
        }
        Ok(tasks)
    }

    /// Does the sweep's tasks, and calls `watch` on the calling thread.
    ///
    /// Once `watch` breaks or anything fails, the jobs end at their next checkpoint. `watch` still
    /// gets the pieces that they finished.
    pub fn run(&self, sweep: Sweep, watch: &mut Watch) -> Result<()> {
        let tasks_taken = AtomicUsize::new(0);
        let next_task = || Ok(sweep.tasks.get(tasks_taken.fetch_add(1, Relaxed)));
        self.run_fed(sweep, &next_task, watch)
    }

    /// Like [`Pipeline::run`], but does only the tasks that `next_task` gives. This is how several
    /// processes share a sweep.
    pub fn run_fed<'a>(
        &self,
        sweep: Sweep<'a>,
        next_task: &'a TaskSource<'a>,
        watch: &mut Watch,
    ) -> Result<()> {
        let shared = Shared {
            sweep,
            next_task,
            stop: AtomicBool::new(false),
            first_error: OnceLock::new(),
        };
        std::thread::scope(|scope| self.run_threads(scope, &shared, watch));
        match shared.first_error.into_inner() {
            Some(error) => Err(blame_tables(sweep.engine, sweep.step, error)),
            None => Ok(()),
        }
    }

    /// Starts the readers, writers and workers, and calls `watch` until they have no more pieces.
    ///
    /// Each thread owns its ends of the channels, and this function drops the originals. So when
    /// all threads of one kind have ended, for whatever reason, no other thread waits for them.
    fn run_threads<'scope>(
        &self,
        scope: &'scope Scope<'scope, '_>,
        shared: &'scope Shared,
        watch: &mut Watch,
    ) {
        let workers = self.pool.current_num_threads();
        let readers = shared.sweep.readers(workers);
        let writers = readers.min(MAX_WRITERS);
        let (job_sender, job_receiver) = bounded(0);
        let (pack_sender, pack_receiver) = bounded(0);
        let (piece_sender, piece_receiver) = unbounded();

        for _ in 0..readers {
            let jobs = job_sender.clone();
            shared.spawn(scope, "reader", move || shared.run_reader(&jobs));
        }
        drop(job_sender);

        for _ in 0..writers {
            let packs = pack_receiver.clone();
            let pieces = piece_sender.clone();
            shared.spawn(scope, "writer", move || shared.run_writer(&packs, &pieces));
        }
        drop(pack_receiver);

        self.pool.in_place_scope(|pool| {
            let channels = WorkerChannels {
                jobs: job_receiver,
                packs: pack_sender,
                pieces: piece_sender,
            };
            for _ in 0..workers {
                let channels = channels.clone();
                pool.spawn(move |_| shared.record_failure(|| shared.run_worker(&channels)));
            }
            drop(channels);

            // If `watch` panics, the scopes wait for the workers, which must not go on for hours.
            let _stop_on_panic = StopOnDrop(&shared.stop);
            if let Err(error) = feed_watch(shared.sweep, &piece_receiver, watch, &shared.stop) {
                shared.fail(error);
            }
        });
    }
}

/// Raises a flag when it is dropped.
struct StopOnDrop<'a>(&'a AtomicBool);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// A job, and the task that it was prepared for.
struct PreparedTask<'a> {
    task: &'a Checked<Task>,
    job: Box<dyn Job + 'a>,
}

/// A worker's ends of the channels. It uses `jobs` and `packs` when there are readers and writers,
/// and `pieces` when there are none.
#[derive(Clone)]
struct WorkerChannels<'a> {
    jobs: Receiver<PreparedTask<'a>>,
    packs: Sender<Piece<SealedPack>>,
    pieces: Sender<Piece>,
}

/// What the threads of one sweep share.
struct Shared<'a> {
    sweep: Sweep<'a>,
    next_task: &'a TaskSource<'a>,
    /// This is raised when the sweep should end early.
    stop: AtomicBool,
    first_error: OnceLock<Error>,
}

impl<'a> Shared<'a> {
    /// Starts a thread. The sweep fails if the thread cannot start, or if `work` fails.
    fn spawn<'scope>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
        name: &str,
        work: impl FnOnce() -> Result<()> + Send + 'scope,
    ) {
        if let Err(error) = threads::spawn_scoped(scope, name, move || self.record_failure(work)) {
            self.fail(error);
        }
    }

    /// Runs `work`, and fails the sweep if that returns an error or panics.
    fn record_failure(&self, work: impl FnOnce() -> Result<()>) {
        if let Err(error) = catch_panic(work) {
            self.fail(error);
        }
    }

    fn fail(&self, error: Error) {
        self.first_error.get_or_init(|| error);
        self.stop.store(true, Relaxed);
    }

    fn run_reader(&self, jobs: &Sender<PreparedTask<'a>>) -> Result<()> {
        while let Some(prepared) = self.prepare_next()? {
            if jobs.send(prepared).is_err() {
                // Every worker has ended.
                break;
            }
        }
        Ok(())
    }

    fn run_worker(&self, channels: &WorkerChannels<'a>) -> Result<()> {
        if self.sweep.overlaps_io() {
            let send_to_writer = |piece| {
                // This fails only if every writer has ended early. They do that only after
                // recording an error, so the sweep has failed and the piece can be dropped.
                let _ = channels.packs.send(piece);
                Ok(())
            };
            for prepared in &channels.jobs {
                self.build(prepared, &send_to_writer)?;
            }
        } else {
            let write_here = |piece| self.write(piece, &channels.pieces);
            while let Some(prepared) = self.prepare_next()? {
                self.build(prepared, &write_here)?;
            }
        }
        Ok(())
    }

    fn run_writer(
        &self,
        packs: &Receiver<Piece<SealedPack>>,
        pieces: &Sender<Piece>,
    ) -> Result<()> {
        for piece in packs {
            self.write(piece, pieces)?;
        }
        Ok(())
    }

    /// Takes the next task and reads its inputs, unless there is none or the sweep is stopping.
    fn prepare_next(&self) -> Result<Option<PreparedTask<'a>>> {
        let Some(task) = (self.next_task)()? else {
            return Ok(None);
        };
        if self.stop.load(Relaxed) {
            return Ok(None);
        }
        let job = self.sweep.engine.prepare(self.sweep.step, task)?;
        Ok(Some(PreparedTask { task, job }))
    }

    /// Does a job, and passes each of its pieces to `send`.
    fn build(
        &self,
        PreparedTask { task, job }: PreparedTask<'a>,
        send: &dyn Fn(Piece<SealedPack>) -> Result<()>,
    ) -> Result<()> {
        let mut output = Output::new(self.sweep.step, task.range, &self.stop, send);
        // The job and the output have taken all that they need from the task by now.
        let guards = self.sweep.step.guards();
        guards.require(Guard::Tasks, task.is_intact(), "a task that waited")?;
        if output.checkpoint(task.range.start)? {
            job.build(&mut output)?;
        }
        output.finish()
    }

    /// Adds a piece's pack to the store, and sends the piece on to the caller's `watch`.
    fn write(&self, piece: Piece<SealedPack>, pieces: &Sender<Piece>) -> Result<()> {
        let stored = piece.add_to(self.sweep.step.store, self.sweep.resident)?;
        // This fails only if the caller has panicked, since it receives until all senders are gone.
        let _ = pieces.send(stored);
        Ok(())
    }
}

/// A flipped bit in the engine's tables can cause any error, even a panic, before an audit has seen
/// it. This returns the audit's error if there is one, and otherwise `error`.
fn blame_tables(engine: &dyn Engine, step: &Step, error: Error) -> Error {
    engine.audit(step.guards()).err().unwrap_or(error)
}

/// Turns a panic into an error. That is safe because nothing half done is ever committed.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result,
        Err(payload) => {
            let message = panic_message(&*payload);
            Err(Error::Thread(format!("it panicked: {message}")))
        }
    }
}

fn panic_message(payload: &(dyn Any + Send)) -> &str {
    if let Some(message) = payload.downcast_ref::<String>() {
        message
    } else if let Some(message) = payload.downcast_ref::<&str>() {
        message
    } else {
        "no message"
    }
}
