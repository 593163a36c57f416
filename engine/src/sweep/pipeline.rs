//! The threads of a sweep: readers run ahead, workers build, writers follow, and the caller commits.

use super::{Engine, Job, Output, Piece, Step, Task};
use crate::error::{Error, Result};
use crate::store::{KeySet, SealedPack};
use crate::threads;
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded, unbounded};
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// How long the caller's thread goes without a turn when no piece arrives.
const TICK: Duration = Duration::from_millis(100);
/// With the store's own bound on files being read, this keeps a run within `ulimit -n 64`.
const MAX_WRITERS: usize = 12;

/// Tasks to be done.
#[derive(Clone, Copy)]
pub(crate) struct Sweep<'a> {
    pub engine: &'a dyn Engine,
    pub step: &'a Step<'a>,
    pub tasks: &'a [Task],
    /// Whether the new packs stay in memory.
    pub resident: bool,
}

impl Sweep<'_> {
    /// Whether there is I/O to overlap, and memory for the jobs and packs that would wait. If not, the workers do
    /// everything.
    fn overlaps(&self) -> bool {
        let budget = self.step.budget;
        !self.resident
            && budget.memory / budget.threads as u64 >= 3 * self.engine.memory_per_thread()
    }
}

/// The workers, kept from sweep to sweep.
pub(crate) struct Pipeline {
    pool: rayon::ThreadPool,
}

/// What the threads of one sweep share.
struct Shared<'a> {
    sweep: Sweep<'a>,
    feed: &'a Feed<'a>,
    stop: AtomicBool,
    error: OnceLock<Error>,
}

/// Hands out each task once.
type Feed<'a> = dyn Fn() -> Result<Option<&'a Task>> + Sync + 'a;
type Prepared<'a> = (&'a Task, Box<dyn Job + 'a>);

impl Pipeline {
    pub fn new(threads: usize) -> Result<Self> {
        let builder = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|i| format!("worker-{i}"));
        Ok(Self {
            pool: builder
                .build()
                .map_err(|error| Error::Thread(error.to_string()))?,
        })
    }

    /// Runs `work` in the workers' pool.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        catching(|| self.pool.install(work))
    }

    /// The engine's next tasks for the keys of `open`.
    pub fn plan(&self, engine: &dyn Engine, step: &Step, open: &KeySet) -> Result<Vec<Task>> {
        self.install(|| engine.plan(step, open))
    }

    /// Does the tasks. `watch` gets each piece on the calling thread, and `None` when there is a lull.
    ///
    /// Once `watch` breaks or anything fails, the jobs end at their next key, and `watch` still gets what they finished.
    pub fn run(&self, sweep: Sweep, watch: &mut Watch) -> Result<()> {
        let next = AtomicUsize::new(0);
        self.run_fed(
            sweep,
            &|| Ok(sweep.tasks.get(next.fetch_add(1, Relaxed))),
            watch,
        )
    }

    /// Like [`Pipeline::run`], but does whichever tasks `feed` hands out, as when processes share a sweep.
    pub fn run_fed<'a>(
        &self,
        sweep: Sweep<'a>,
        feed: &'a Feed<'a>,
        watch: &mut Watch,
    ) -> Result<()> {
        let shared = Shared {
            sweep,
            feed,
            stop: false.into(),
            error: OnceLock::new(),
        };
        let threads = self.pool.current_num_threads();
        let disks = sweep
            .step
            .store
            .disks()
            .iter()
            .filter(|disk| disk.writable)
            .count();
        let assistants = if sweep.overlaps() {
            threads.div_ceil(2).max(2).max(disks)
        } else {
            0
        };
        // Every thread owns its ends of the channels, so when one side is gone the other cannot block on it.
        let (job_in, job_out) = bounded::<Prepared>(0);
        let (pack_in, pack_out) = bounded::<Piece<SealedPack>>(0);
        let (done_in, done_out) = unbounded::<Piece>();
        std::thread::scope(|scope| {
            let shared = &shared;
            let spawn = |name: &str, work: Box<dyn FnOnce() -> Result<()> + Send>| {
                if let Err(error) = threads::spawn_scoped(scope, name, move || shared.guard(work)) {
                    shared.fail(error);
                }
            };
            for jobs in std::iter::repeat_n(job_in, assistants) {
                spawn("reader", Box::new(move || shared.read(&jobs)));
            }
            for packs in std::iter::repeat_n(pack_out, assistants.min(MAX_WRITERS)) {
                let done = done_in.clone();
                spawn(
                    "writer",
                    Box::new(move || {
                        packs
                            .iter()
                            .try_for_each(|piece| shared.store(piece, &done))
                    }),
                );
            }
            self.pool.in_place_scope(|pool| {
                for (jobs, packs, done) in std::iter::repeat_n((job_out, pack_in, done_in), threads)
                {
                    pool.spawn(move |_| {
                        shared.guard(|| shared.work(&mut jobs.iter(), &packs, &done))
                    });
                }
                // Should `watch` panic, the scopes wait for the workers, which must then not carry on for hours.
                let _stop = StopOnDrop(&shared.stop);
                feed_watch(&done_out, watch, &shared.stop);
            });
        });
        shared.error.into_inner().map_or(Ok(()), Err)
    }
}

/// The caller's part in a sweep. It gets each finished range, or `None` when none has come for a moment, and says
/// whether the sweep should go on.
pub(crate) type Watch<'a> = dyn FnMut(Option<Piece>) -> ControlFlow<()> + 'a;

/// Passes all that arrives on `finished` to `watch`, until the last sender is gone. Raises `stop` if `watch` breaks.
pub(crate) fn feed_watch(finished: &Receiver<Piece>, watch: &mut Watch, stop: &AtomicBool) {
    loop {
        let piece = match finished.recv_timeout(TICK) {
            Ok(piece) => Some(piece),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => return,
        };
        if watch(piece).is_break() {
            stop.store(true, Relaxed);
        }
    }
}

struct StopOnDrop<'a>(&'a AtomicBool);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

impl<'a> Shared<'a> {
    fn fail(&self, error: Error) {
        self.error.get_or_init(|| error);
        self.stop.store(true, Relaxed);
    }

    fn guard(&self, work: impl FnOnce() -> Result<()>) {
        if let Err(error) = catching(work) {
            self.fail(error);
        }
    }

    fn prepare_next(&self) -> Result<Option<Prepared<'a>>> {
        let Sweep { engine, step, .. } = self.sweep;
        let task = (self.feed)()?.filter(|_| !self.stop.load(Relaxed));
        task.map(|task| Ok((task, engine.prepare(step, task)?)))
            .transpose()
    }

    fn read(&self, jobs: &Sender<Prepared<'a>>) -> Result<()> {
        while let Some(job) = self.prepare_next()? {
            if jobs.send(job).is_err() {
                break;
            }
        }
        Ok(())
    }

    fn work(
        &self,
        jobs: &mut dyn Iterator<Item = Prepared<'a>>,
        packs: &Sender<Piece<SealedPack>>,
        done: &Sender<Piece>,
    ) -> Result<()> {
        let alone = !self.sweep.overlaps();
        let send = |piece| {
            if alone {
                return self.store(piece, done);
            }
            // The writers go early only after recording an error, so a piece that finds none is rightly dropped.
            let _ = packs.send(piece);
            Ok(())
        };
        while let Some((task, job)) = if alone {
            self.prepare_next()?
        } else {
            jobs.next()
        } {
            let mut output = Output::new(self.sweep.step, task.range, &self.stop, &send);
            if output.checkpoint(task.range.start)? {
                job.build(&mut output)?;
            }
            output.finish()?;
        }
        Ok(())
    }

    fn store(&self, Piece { covers, pack }: Piece<SealedPack>, done: &Sender<Piece>) -> Result<()> {
        let pack = pack
            .map(|pack| self.sweep.step.store.add(pack, self.sweep.resident))
            .transpose()?;
        // The receiver outlives every sender unless the caller has panicked.
        let _ = done.send(Piece { covers, pack });
        Ok(())
    }
}

/// Turns a panic into an error. Nothing that the work leaves half done is ever committed.
fn catching<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(Error::Thread(format!(
            "it panicked: {}",
            text.unwrap_or("no message")
        )))
    })
}
