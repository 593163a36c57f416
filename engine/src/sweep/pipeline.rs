//! The threads of a sweep.
//!
//! ```text
//! tasks --> readers --jobs--> workers --sealed packs--> writers --pieces--> the caller's `watch`
//! ```
//!
//! The readers and writers let I/O overlap with the workers' computing. The channels on both sides
//! of the workers have no capacity, so each thread holds at most one job or pack that is waiting,
//! and the memory stays bounded. There are no readers if all inputs are in memory, and no writers
//! if all new packs should stay there. With little memory there are neither, and each worker does
//! its own I/O.

use super::{Engine, Job, Output, Piece, Step, Task, Watch, feed_watch};
use crate::error::{Error, Result};
use crate::guard::{Checked, Guard, Site};
use crate::store::{KeySet, Placement, SealedPack, most_for_writing, usable_part};
use crate::threads;
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread::Scope;
use std::time::{Duration, Instant};

/// Each disk gets at least this many readers and writers, so that it has work while one of them is
/// busy with something else.
const IO_THREADS_PER_DISK: usize = 2;
/// The packs of a sweep are expected to take at most this many times as much as the current layer.
const GROWTH_MARGIN: u64 = 4;
/// Once the caller has asked a sweep to stop, no write begins after this long. Many workers on a slow
/// disk could otherwise keep the stop waiting for minutes.
const WRITES_AFTER_STOP: Duration = Duration::from_secs(5);
/// I/O is overlapped only if each worker has this many times the least memory that it needs, since
/// a waiting job and a waiting pack need room beside the job that is being built.
pub(crate) const OVERLAP_MEMORY_FACTOR: u64 = 3;

/// Some tasks, and all that is needed to do them.
#[derive(Clone, Copy)]
pub(crate) struct Sweep<'a> {
    pub engine: &'a dyn Engine,
    pub step: &'a Step<'a>,
    pub tasks: &'a [Checked<Task>],
    pub placement: Placement,
}

/// The threads that work beside the workers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct IoThreads {
    readers: usize,
    writers: usize,
}

impl Sweep<'_> {
    fn io_threads(&self, workers: usize) -> IoThreads {
        let step = self.step;
        let memory_per_worker = step.budget.memory / step.budget.threads as u64;
        if memory_per_worker < OVERLAP_MEMORY_FACTOR * self.engine.memory_per_thread() {
            return IoThreads::default();
        }
        let disks = step.store.disks().iter().filter(|disk| disk.writable);
        let wanted = workers
            .div_ceil(2)
            .max(IO_THREADS_PER_DISK * disks.count().max(1));

        let inputs = [&step.previous, &step.current, &step.spill];
        let must_read = !inputs.iter().all(|layer| layer.is_in_memory());
        let memory = usable_part(step.store.limits().resident_bytes);
        let unsaved_room = memory.min(self.placement.max_unsaved_bytes);
        let must_write = unsaved_room / GROWTH_MARGIN <= step.current.bytes();
        IoThreads {
            readers: if must_read { wanted } else { 0 },
            writers: if must_write {
                wanted.min(most_for_writing())
            } else {
                0
            },
        }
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
    /// gets the pieces that they finished, as far as the disk takes those within a few seconds.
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
            io_threads: sweep.io_threads(self.pool.current_num_threads()),
            next_task,
            has_run_out: AtomicBool::new(false),
            stop: AtomicBool::new(false),
            asked_to_stop_at: OnceLock::new(),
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
        let IoThreads { readers, writers } = shared.io_threads;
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
            let watch = &mut |piece| {
                let answer = watch(piece);
                if answer.is_break() {
                    shared.asked_to_stop_at.get_or_init(Instant::now);
                }
                answer
            };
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

/// A worker's ends of the channels. It uses `jobs` if there are readers, `packs` if there are
/// writers, and `pieces` if there are no writers.
#[derive(Clone)]
struct WorkerChannels<'a> {
    jobs: Receiver<PreparedTask<'a>>,
    packs: Sender<Piece<SealedPack>>,
    pieces: Sender<Piece>,
}

/// What the threads of one sweep share.
struct Shared<'a> {
    sweep: Sweep<'a>,
    io_threads: IoThreads,
    next_task: &'a TaskSource<'a>,
    /// This is raised once a worker has found no more work.
    has_run_out: AtomicBool,
    /// This is raised when the sweep should end early.
    stop: AtomicBool,
    asked_to_stop_at: OnceLock<Instant>,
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
        let send = |piece| {
            if self.io_threads.writers == 0 {
                return self.write(piece, &channels.pieces);
            }
            // This fails only if every writer has ended early. They do that only after recording an
            // error, so the sweep has failed and the piece can be dropped.
            let _ = channels.packs.send(piece);
            Ok(())
        };
        if self.io_threads.readers > 0 {
            for prepared in &channels.jobs {
                self.build(prepared, &send)?;
            }
        } else {
            while let Some(prepared) = self.prepare_next()? {
                self.build(prepared, &send)?;
            }
        }
        self.has_run_out.store(true, Relaxed);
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
        let mut output = Output::new(
            self.sweep.step,
            task.range,
            self.sweep.placement,
            &self.stop,
            send,
        );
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
        let stop_time = self.asked_to_stop_at.get();
        if stop_time.is_some_and(|time| time.elapsed() > WRITES_AFTER_STOP) {
            return Ok(());
        }
        let mut placement = self.sweep.placement;
        placement.ends_sweep = self.has_run_out.load(Relaxed);
        let stored = piece.add_to(self.sweep.step.store, placement)?;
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
