//! Rank 0's side of a cluster: it has the followers open a run, and shares each sweep with them.
//!
//! During a shared sweep rank 0 runs these threads:
//!
//! - One answers the followers' reports. It hands out tasks and takes in finished pieces.
//! - One runs rank 0's own share of the tasks through the ordinary pipeline.
//! - A few fetch the indexes of the followers' new packs.
//! - The calling thread passes every rank's pieces to the search, which commits them. A slow commit
//!   therefore never keeps a follower waiting for a task.

use super::message::{Queue, encode};
use super::protocol::{Command, RemoteError, Report, RunSpec, SweepSpec};
use super::rpc::Rpc;
use super::scheduler::Scheduler;
use crate::error::{Error, Result, Stop};
use crate::run::{Folder, Manifest, OpenPeers, Options, PackDirs, Peers};
use crate::store::{KeyRange, Layer, Pack, Placement, Store};
use crate::sweep::{Budget, Piece, Pipeline, Sweep, Watch, feed_watch};
use crate::threads;
use crossbeam_channel::{Receiver, Sender, unbounded};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::Scope;

/// The most threads that fetch the indexes of the followers' new packs.
const MAX_INDEX_THREADS: usize = 16;

/// Rank 0's link to its followers, before they have opened a run.
pub(super) struct Leader {
    rpc: Arc<Rpc>,
}

impl Leader {
    pub fn new(rpc: Arc<Rpc>) -> Self {
        Self { rpc }
    }
}

impl Peers for Leader {
    fn processes(&self) -> usize {
        self.rpc.ranks()
    }

    fn find_pack_dirs(
        &self,
        options: &Options,
        dir: &Path,
        manifest: &Manifest,
    ) -> Result<PackDirs> {
        super::discovery::find_pack_dirs(&self.rpc, options, dir, manifest)
    }

    fn open(
        &self,
        manifest: &Manifest,
        folders: Vec<Folder>,
        claim: &Path,
    ) -> Result<Box<dyn OpenPeers>> {
        let followers = Followers::open(&self.rpc, manifest, folders, claim)?;
        Ok(Box::new(followers))
    }
}

/// The followers, ready to work on a run. They close the run when this is dropped.
struct Followers {
    rpc: Arc<Rpc>,
    /// The least memory that any follower has for each of its threads.
    memory_per_thread: u64,
    /// The rank that owns each disk, or `None` for a disk that all ranks share.
    disk_owners: Vec<Option<usize>>,
}

impl Followers {
    /// Has the followers open the run, and lock those of the `folders` that they own. `claim` is
    /// rank 0's claim file.
    fn open(
        rpc: &Arc<Rpc>,
        manifest: &Manifest,
        folders: Vec<Folder>,
        claim: &Path,
    ) -> Result<Self> {
        // This is made first so that, if one follower fails, dropping it closes the run on the
        // rest.
        let mut followers = Self {
            rpc: rpc.clone(),
            memory_per_thread: u64::MAX,
            disk_owners: folders.iter().map(|folder| folder.owner).collect(),
        };
        let command = Command::Open(Box::new(RunSpec {
            manifest: manifest.clone(),
            folders,
            claim: super::absolute(claim),
        }));
        let replies: Vec<Result<u64, RemoteError>> = rpc.call_followers(&command)?;
        for reply in replies {
            followers.memory_per_thread = followers.memory_per_thread.min(reply?);
        }
        Ok(followers)
    }

    fn scheduler(&self, sweep: Sweep) -> Scheduler {
        let weights = sweep.tasks.iter().map(|task| task.weight).collect();
        Scheduler::new(weights, self.rpc.ranks(), |task| {
            self.owner_of_keys(&sweep.step.current, sweep.tasks[task].range)
        })
    }

    /// The rank that stores the part of `layer` within `keys`. If that part is spread over several
    /// packs, the middle one decides.
    fn owner_of_keys(&self, layer: &Layer, keys: KeyRange) -> Option<usize> {
        let packs = layer.packs();
        let first = packs.partition_point(|pack| pack.last < keys.start);
        let count = packs[first..].partition_point(|pack| pack.first < keys.end);
        if count == 0 {
            return None;
        }
        let middle = &packs[first + (count - 1) / 2];
        let disk = *middle.disk.get()?;
        self.disk_owners[disk]
    }
}

impl OpenPeers for Followers {
    fn fit(&self, budget: Budget) -> Budget {
        let most = self.memory_per_thread.saturating_mul(budget.threads as u64);
        Budget {
            memory: budget.memory.min(most),
            ..budget
        }
    }

    fn run(&self, pipeline: &Pipeline, sweep: Sweep, watch: &mut Watch) -> Result<()> {
        let store = sweep.step.store;
        // The followers report what they fetch from other ranks, and the messages that they mend.
        // Those of rank 0 are added here.
        let add_own_usage = || {
            let fetched = self.rpc.take_fetched_bytes();
            store.traffic.sent.fetch_add(fetched, Relaxed);
            store.add_mendings(self.rpc.take_mendings());
        };
        let mut watch = |piece| {
            add_own_usage();
            watch(piece)
        };
        if sweep.tasks.len() < 2 {
            return pipeline.run(sweep, &mut watch);
        }
        let command = Command::Sweep(publish(sweep)?);
        let shared = SharedSweep {
            rpc: &self.rpc,
            // Other ranks will read the new packs, so the packs must be written to files.
            sweep: Sweep {
                placement: Placement::FILE,
                ..sweep
            },
            scheduler: Mutex::new(self.scheduler(sweep)),
            stop: AtomicBool::new(false),
            error: Mutex::new(None),
        };
        let outcome = shared.run(pipeline, &command, &mut watch);
        add_own_usage();
        outcome
    }
}

impl Drop for Followers {
    fn drop(&mut self) {
        // A follower that cannot be reached has lost its connection, and closes the run by itself.
        let _ = self.rpc.call_followers::<()>(&Command::Close);
    }
}

/// Describes a sweep for the followers. They cannot see rank 0's memory, so any input pack that is
/// held only there is first written to a file.
fn publish(sweep: Sweep) -> Result<SweepSpec> {
    let step = sweep.step;
    let mut disks = Vec::new();
    for pack in step.previous.packs().iter().chain(step.current.packs()) {
        step.store.flush(pack)?;
        disks.push(pack.disk.get().copied().unwrap_or(0));
    }
    Ok(SweepSpec {
        depth: step.depth,
        previous: step.previous.clone(),
        current: step.current.clone(),
        disks,
        tasks: sweep.tasks.len(),
    })
}

/// The state that rank 0's threads have in common while all ranks work on one sweep.
struct SharedSweep<'a> {
    rpc: &'a Rpc,
    sweep: Sweep<'a>,
    scheduler: Mutex<Scheduler>,
    /// Once this is set no more tasks are handed out, and each rank is told to stop.
    stop: AtomicBool,
    error: Mutex<Option<Error>>,
}

impl SharedSweep<'_> {
    /// Runs the sweep on all ranks, and returns when all have finished or stopped.
    fn run(&self, pipeline: &Pipeline, command: &Command, watch: &mut Watch) -> Result<()> {
        let (own_pieces, pieces) = unbounded();
        let follower_pieces = own_pieces.clone();
        let (new_packs, packs_to_index) = unbounded();
        std::thread::scope(|scope| {
            for _ in 0..self.sweep.step.budget.threads.min(MAX_INDEX_THREADS) {
                let packs = packs_to_index.clone();
                self.spawn(scope, "indexer", move || {
                    self.prefetch_indexes(&packs);
                    Ok(())
                });
            }
            drop(packs_to_index);
            let serve = move || self.serve_followers(command, &follower_pieces, &new_packs);
            if self.spawn(scope, "scheduler", serve) {
                self.spawn(scope, "share", move || {
                    self.run_own_share(pipeline, &own_pieces)
                });
            } else {
                drop(own_pieces);
            }
            // This returns when both senders of pieces have been dropped.
            let feed = || feed_watch(self.sweep, &pieces, watch, &self.stop);
            self.stop_on_error(self.rpc.abort_on_panic(feed));
        });
        match self.error().take() {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    /// Starts a thread, and returns whether it started. If it does not, or if `work` fails, the
    /// sweep fails.
    fn spawn<'scope>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
        name: &str,
        work: impl FnOnce() -> Result<()> + Send + 'scope,
    ) -> bool {
        let spawned = threads::spawn_scoped(scope, name, move || {
            self.rpc.abort_on_panic(|| self.stop_on_error(work()));
        });
        let started = spawned.is_ok();
        self.stop_on_error(spawned);
        started
    }

    /// Loads the index of each new pack into the store's cache. Planning the next sweep needs all
    /// of them, and every rank would sit idle if they were fetched only then.
    fn prefetch_indexes(&self, packs: &Receiver<Arc<Pack>>) {
        for pack in packs {
            // An error is ignored here, because the planner will meet it again and report it.
            let _ = self.sweep.step.store.index(&pack);
        }
    }

    fn run_own_share(&self, pipeline: &Pipeline, pieces: &Sender<Piece>) -> Result<()> {
        let feed = || Ok(self.next_task(0).map(|task| &self.sweep.tasks[task]));
        pipeline.run_fed(self.sweep, &feed, &mut |piece| {
            if let Some(piece) = piece {
                // This cannot fail, because the receiver outlives this thread.
                let _ = pieces.send(piece);
            }
            if self.is_stopping() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })
    }

    /// Sends `command` to start the followers, and answers their reports until all are done.
    fn serve_followers(
        &self,
        command: &Command,
        pieces: &Sender<Piece>,
        new_packs: &Sender<Arc<Pack>>,
    ) -> Result<()> {
        let store = self.sweep.step.store;
        let mut working = self.rpc.call_followers::<()>(command)?.len();
        while working > 0 {
            let Some(request) = self.rpc.next_request(Queue::Work) else {
                return Err(self.rpc.closed_error());
            };
            let reply = match self.rpc.decode(request.from, &request.body)? {
                Report::RequestTask => {
                    let number = self.next_task(request.from);
                    encode(&number.map(|number| (number, &self.sweep.tasks[number])))
                }
                Report::Progress(stored, usage) => {
                    usage.add_to(store);
                    if let Some((piece, disk)) = stored {
                        self.stop_on_error(self.accept_piece(piece, disk, pieces, new_packs));
                    }
                    let go_on = !self.is_stopping();
                    encode(&go_on)
                }
                Report::Done(outcome, usage) => {
                    usage.add_to(store);
                    self.stop_on_error(outcome.map_err(Error::from));
                    working -= 1;
                    encode(&())
                }
            };
            self.rpc.reply(&request, reply);
        }
        Ok(())
    }

    /// Passes a follower's piece on to be committed, and its pack to be indexed.
    fn accept_piece(
        &self,
        piece: Piece,
        disk: Option<usize>,
        pieces: &Sender<Piece>,
        new_packs: &Sender<Arc<Pack>>,
    ) -> Result<()> {
        if let Some(pack) = &piece.pack {
            if let Some(disk) = disk {
                adopt_pack(self.sweep.step.store, pack, disk)?;
            }
            let _ = new_packs.send(pack.clone());
        }
        let _ = pieces.send(piece);
        Ok(())
    }

    fn next_task(&self, rank: usize) -> Option<usize> {
        let mut scheduler = self
            .scheduler
            .lock()
            .expect("the scheduler's lock guards no code that panics");
        if self.is_stopping() {
            return None;
        }
        scheduler.next_task(rank)
    }

    fn is_stopping(&self) -> bool {
        self.stop.load(Relaxed)
    }

    /// Stops all ranks if `outcome` is an error. The first error is the one reported, except that a
    /// real failure replaces an [`Error::Stopped`], which would otherwise hide it.
    fn stop_on_error(&self, outcome: Result<()>) {
        let Err(error) = outcome else {
            return;
        };
        self.stop.store(true, Relaxed);
        let mut recorded = self.error();
        let replaces = match *recorded {
            None => true,
            Some(Error::Stopped(_)) => !matches!(error, Error::Stopped(_)),
            Some(_) => false,
        };
        if replaces {
            *recorded = Some(error);
        }
    }

    fn error(&self) -> MutexGuard<'_, Option<Error>> {
        self.error
            .lock()
            .expect("the error's lock guards no code that panics")
    }
}

/// Adds a follower's pack to rank 0's store. Only rank 0 knows how much disk the whole run uses, so
/// the limit is enforced here: a pack that passes it is deleted again, and the search stops.
fn adopt_pack(store: &Store, pack: &Arc<Pack>, disk: usize) -> Result<()> {
    pack.disk.get_or_init(|| disk);
    store.adopt(pack);
    store.traffic.built.fetch_add(pack.bytes, Relaxed);
    store.traffic.written.fetch_add(pack.bytes, Relaxed);
    if let Some(limit) = store.limits().disk_bytes
        && store.traffic.held.load(Relaxed) > limit
    {
        store.delete(pack)?;
        return Err(Error::Stopped(Stop::DiskLimit(limit)));
    }
    Ok(())
}
