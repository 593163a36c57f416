//! Rank 0's side of a sweep: it deals the tasks, does its share, and passes every rank's pieces to the driver.

use super::dealer::Dealer;
use super::protocol::{Briefing, Fault, Opening, Order, Report};
use super::rpc::{Desk, Post, encode};
use crate::error::{Error, Result, Stop};
use crate::run::Folder;
use crate::run::{Manifest, OpenPeers, Options, PackDirs, Peers};
use crate::store::{KeyRange, Pack, Store};
use crate::sweep::{Budget, Piece, Pipeline, Step, Sweep, Watch, feed_watch};
use crate::threads;
use crossbeam_channel::{Sender, unbounded};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

/// The threads that fetch the indexes of other ranks' new packs.
const MAX_INDEXERS: usize = 16;

/// Rank 0's link to the other ranks.
pub(super) struct Leader(pub Arc<Post>);

impl Peers for Leader {
    fn processes(&self) -> usize {
        self.0.ranks()
    }

    fn find_pack_dirs(
        &self,
        options: &Options,
        dir: &Path,
        manifest: &Manifest,
    ) -> Result<PackDirs> {
        super::places::find(&self.0, options, dir, manifest)
    }

    fn open(
        &self,
        manifest: &Manifest,
        folders: Vec<Folder>,
        claim: &Path,
    ) -> Result<Box<dyn OpenPeers>> {
        Ok(Box::new(Followers::open(
            &self.0, manifest, folders, claim,
        )?))
    }
}

/// The other ranks, ready to work on a run. They let go of it when this is dropped.
pub(crate) struct Followers {
    post: Arc<Post>,
    /// The least that any of them has for each thread.
    thread_memory: u64,
    /// The rank that keeps each disk, if one does.
    keepers: Vec<Option<usize>>,
}

impl Followers {
    /// Has the other ranks open the run, and lock the `folders` that they keep. `claim` is this rank's claim file.
    pub fn open(
        post: &Arc<Post>,
        manifest: &Manifest,
        folders: Vec<Folder>,
        claim: &Path,
    ) -> Result<Self> {
        let keepers = folders.iter().map(|folder| folder.keeper).collect();
        let mut followers = Self {
            post: post.clone(),
            thread_memory: u64::MAX,
            keepers,
        };
        let opening = Opening {
            manifest: manifest.clone(),
            folders,
            claim: super::absolute(claim),
        };
        for answer in post.ask_all::<Result<u64, Fault>>(&Order::Open(Box::new(opening)))? {
            followers.thread_memory = followers.thread_memory.min(answer?);
        }
        Ok(followers)
    }

    fn dealer(&self, Sweep { step, tasks, .. }: Sweep) -> Dealer {
        let packs = step.current.packs();
        // The keeper of the middle one of the packs that have keys of the task.
        let home = |task: usize| {
            let KeyRange { start, end } = tasks[task].range;
            let met = &packs[packs.partition_point(|pack| pack.last < start)..];
            let middle = met.get(
                met.partition_point(|pack| pack.first < end)
                    .checked_sub(1)?
                    / 2,
            )?;
            self.keepers[*middle.disk.get()?]
        };
        Dealer::new(
            tasks.iter().map(|task| task.weight).collect(),
            self.post.ranks(),
            home,
        )
    }
}

impl OpenPeers for Followers {
    fn fit(&self, budget: Budget) -> Budget {
        Budget {
            memory: budget
                .memory
                .min(self.thread_memory.saturating_mul(budget.threads as u64)),
            ..budget
        }
    }

    fn run(&self, pipeline: &Pipeline, sweep: Sweep, watch: &mut Watch) -> Result<()> {
        let store = sweep.step.store;
        let mut watch = |piece| {
            store
                .traffic
                .sent
                .fetch_add(self.post.fetched.swap(0, Relaxed), Relaxed);
            watch(piece)
        };
        if sweep.tasks.len() < 2 {
            return pipeline.run(sweep, &mut watch);
        }
        let order = Order::Sweep(brief(sweep.step, sweep.tasks.len())?);
        let dealer = Mutex::new(self.dealer(sweep));
        // Other ranks will read the new packs, so these must have files.
        let sweep = Sweep {
            resident: false,
            ..sweep
        };
        let shared = &Shared {
            post: &self.post,
            sweep,
            dealer,
            halted: false.into(),
            error: Mutex::default(),
        };
        let ((pieces_in, pieces), (packs_in, packs)) = (unbounded(), unbounded::<Arc<Pack>>());
        std::thread::scope(|scope| {
            let spawn = |name: &str, work: Box<dyn FnOnce() -> Result<()> + Send>| {
                threads::spawn_scoped(scope, name, move || self.post.guard(|| shared.note(work())))
            };
            // The next plan needs every new pack's index, and all ranks wait for that plan. An error can wait for it.
            for packs in std::iter::repeat_n(packs, sweep.step.budget.threads.min(MAX_INDEXERS)) {
                let load = move || {
                    packs.iter().for_each(|pack| _ = store.index(&pack));
                    Ok(())
                };
                shared.note(spawn("indexer", Box::new(load)));
            }
            let theirs = pieces_in.clone();
            shared.note(
                spawn(
                    "dealer",
                    Box::new(move || shared.hear(&order, &theirs, &packs_in)),
                )
                .and_then(|()| spawn("share", Box::new(move || shared.work(pipeline, &pieces_in)))),
            );
            self.post
                .guard(|| feed_watch(&pieces, &mut watch, &shared.halted));
        });
        shared.error().take().map_or(Ok(()), Err)
    }
}

impl Drop for Followers {
    fn drop(&mut self) {
        // A rank that cannot be told has lost the post, and lets go by itself.
        let _ = self.post.ask_all::<()>(&Order::Close);
    }
}

/// Describes a step to ranks that cannot see this one's memory.
fn brief(step: &Step, tasks: usize) -> Result<Briefing> {
    let mut disks = Vec::new();
    for pack in step.previous.packs().iter().chain(step.current.packs()) {
        step.store.flush(pack)?;
        disks.push(pack.disk.get().copied().unwrap_or(0));
    }
    Ok(Briefing {
        depth: step.depth,
        previous: step.previous.clone(),
        current: step.current.clone(),
        disks,
        tasks,
    })
}

/// What rank 0's threads share during one sweep.
struct Shared<'a> {
    post: &'a Post,
    sweep: Sweep<'a>,
    dealer: Mutex<Dealer>,
    halted: AtomicBool,
    error: Mutex<Option<Error>>,
}

impl Shared<'_> {
    fn error(&self) -> MutexGuard<'_, Option<Error>> {
        self.error
            .lock()
            .expect("the error's lock guards no code that panics")
    }

    /// Halts all ranks on an error. The first is kept, but a mere stop hides no failure.
    fn note(&self, outcome: Result<()>) {
        let Err(error) = outcome else { return };
        self.halted.store(true, Relaxed);
        let mut kept = self.error();
        if kept.as_ref().is_none_or(|kept| {
            matches!(kept, Error::Stopped(_)) && !matches!(error, Error::Stopped(_))
        }) {
            *kept = Some(error);
        }
    }

    fn deal(&self, rank: usize) -> Option<usize> {
        let mut dealer = self
            .dealer
            .lock()
            .expect("the dealer's lock guards no code that panics");
        dealer.next(rank).filter(|_| !self.halted.load(Relaxed))
    }

    /// Does rank 0's own share.
    fn work(&self, pipeline: &Pipeline, pieces: &Sender<Piece>) -> Result<()> {
        let feed = || Ok(self.deal(0).map(|task| &self.sweep.tasks[task]));
        pipeline.run_fed(self.sweep, &feed, &mut |piece| {
            // The receiver outlives this thread.
            let _ = piece.map(|piece| pieces.send(piece));
            if self.halted.load(Relaxed) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })
    }

    /// Sets the other ranks to work, and answers them until all are done. Commits never hold this thread up.
    fn hear(&self, order: &Order, pieces: &Sender<Piece>, packs: &Sender<Arc<Pack>>) -> Result<()> {
        let store = self.sweep.step.store;
        let mut busy = self.post.ask_all::<()>(order)?.len();
        while busy > 0 {
            let question = self
                .post
                .next(Desk::Work)
                .ok_or_else(|| self.post.failure())?;
            let answer = match self.post.decode(question.from, &question.body)? {
                Report::Hungry => encode(
                    &self
                        .deal(question.from)
                        .map(|task| (task, &self.sweep.tasks[task])),
                ),
                Report::Progress(piece, usage) => {
                    usage.charge(store);
                    if let Some((piece, disk)) = piece {
                        self.note(admit(store, &piece, disk).map(|()| {
                            let _ = piece.pack.clone().map(|pack| packs.send(pack));
                            let _ = pieces.send(piece);
                        }));
                    }
                    encode(&!self.halted.load(Relaxed))
                }
                Report::Done(outcome, usage) => {
                    usage.charge(store);
                    self.note(outcome.map_err(Error::from));
                    busy -= 1;
                    encode(&())
                }
            };
            self.post.answer(&question, answer);
        }
        Ok(())
    }
}

/// Takes another rank's pack into this one's store, or deletes it if it passes the limit on the disk in use.
fn admit(store: &Store, piece: &Piece, disk: Option<usize>) -> Result<()> {
    let Some((pack, disk)) = piece.pack.as_ref().zip(disk) else {
        return Ok(());
    };
    pack.disk.get_or_init(|| disk);
    store.adopt(pack);
    store.traffic.written.fetch_add(pack.bytes, Relaxed);
    match store
        .limits()
        .disk_bytes
        .filter(|&limit| store.traffic.held.load(Relaxed) > limit)
    {
        Some(limit) => store
            .delete(pack)
            .and(Err(Error::Stopped(Stop::DiskLimit(limit)))),
        None => Ok(()),
    }
}
