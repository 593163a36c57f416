//! A cluster inside one process: a thread and a model file system for each rank, and channels between them.

use crate::cluster::Cluster;
use crate::cluster::transport::{Latch, Transport};
use crate::testing::image::Image;
use crate::testing::model::{Model, Quirks};
use crate::testing::scene::Scene;
use crate::{Result, Search, Summary};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use std::sync::{Arc, Mutex};
use std::time::Duration;

type Letter = (usize, Vec<u8>);

/// What becomes of the network.
#[derive(Clone, Copy, PartialEq)]
pub enum Mishap {
    None,
    /// Every rank is killed as the letter of this number is sent.
    KillAt(usize),
    /// From the letter of this number on, none arrives.
    SilenceFrom(usize),
    /// The letter of this number arrives with one bit flipped.
    Garble(usize),
}

#[derive(Default)]
pub struct Log {
    pub letters: usize,
    pub aborted: bool,
    /// Each rank's disk at the moment of a kill.
    pub killed: Option<Vec<Image>>,
}

pub struct Lab {
    pub disks: Vec<Model>,
    /// Whether each rank has a data directory.
    local: bool,
    pub mishap: Mishap,
    pub log: Arc<Mutex<Log>>,
}

impl Lab {
    /// Ranks that each see only their own disk.
    pub fn local(images: &[Image]) -> Self {
        let disks = images
            .iter()
            .map(|image| Model::new(image, Quirks::default()))
            .collect();
        Self {
            disks,
            local: true,
            mishap: Mishap::None,
            log: Arc::default(),
        }
    }

    /// Ranks that all see one disk.
    pub fn shared(image: &Image, ranks: usize) -> Self {
        Self {
            disks: vec![Model::new(image, Quirks::default()); ranks],
            local: false,
            ..Self::local(&[])
        }
    }

    pub fn new(local: bool, images: &[Image]) -> Self {
        if local {
            Self::local(images)
        } else {
            Self::shared(&images[0], images.len())
        }
    }

    pub fn images(&self) -> Vec<Image> {
        self.disks.iter().map(Model::image).collect()
    }

    /// Calls `work` on a thread for each rank, and returns what each came to.
    pub fn launch<T: Send>(
        &self,
        ranks: usize,
        work: impl Fn(usize, Result<Cluster>) -> T + Sync,
    ) -> Vec<T> {
        let (inboxes, outlets): (Vec<_>, Vec<_>) = self.disks.iter().map(|_| unbounded()).unzip();
        let pulse = Duration::from_millis(if matches!(self.mishap, Mishap::SilenceFrom(_)) {
            2
        } else {
            1000
        });
        std::thread::scope(|scope| {
            let start = |(rank, inbox)| {
                let (peers, disks, log) = (inboxes.clone(), self.disks.clone(), self.log.clone());
                let wire = Box::new(Wire {
                    rank,
                    inbox,
                    peers,
                    disks,
                    mishap: self.mishap,
                    log,
                });
                let (storage, work) = (Arc::new(self.disks[rank].clone()), &work);
                scope.spawn(move || work(rank, Cluster::over(wire, ranks, storage, pulse)))
            };
            let threads: Vec<_> = outlets.into_iter().enumerate().map(start).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap())
                .collect()
        })
    }

    /// Has rank 0 `lead` the scene's search, which `adjust` may change for each rank.
    pub fn conduct<T: Send>(
        &self,
        scene: &Scene,
        adjust: impl Fn(usize, Search<'static>) -> Search<'static> + Sync,
        lead: impl Fn(Search) -> Result<T> + Sync,
    ) -> Result<T> {
        let outcomes = self.launch(self.disks.len(), |rank, cluster| {
            let (search, cluster) = (scene.slow(&self.disks[rank]), cluster.unwrap());
            let search = adjust(
                rank,
                if self.local {
                    search.data_dir("/node")
                } else {
                    search
                },
            );
            if rank == 0 {
                return Some(lead(search.cluster(&cluster)));
            }
            let followed = search.follow(&cluster);
            assert!(
                followed.is_ok() || self.mishap != Mishap::None,
                "{followed:?}"
            );
            None
        });
        outcomes.into_iter().flatten().next().unwrap()
    }

    pub fn run(&self, scene: &Scene) -> Result<Summary> {
        self.conduct(scene, |_, search| search, |search| search.run())
    }
}

struct Wire {
    rank: usize,
    inbox: Receiver<Letter>,
    peers: Vec<Sender<Letter>>,
    disks: Vec<Model>,
    mishap: Mishap,
    log: Arc<Mutex<Log>>,
}

impl Wire {
    /// Threads cannot be killed, but an empty letter makes a rank give up at once.
    fn end_all(&self) {
        self.peers
            .iter()
            .for_each(|peer| _ = peer.send((self.rank, Vec::new())));
    }
}

impl Transport for Wire {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.peers.len()
    }

    fn send(&self, to: usize, mut letter: Vec<u8>) -> Latch {
        let mut log = self.log.lock().unwrap();
        log.letters += 1;
        if self.mishap == Mishap::Garble(log.letters) {
            letter[0] ^= 1;
        }
        match self.mishap {
            Mishap::KillAt(at) if at == log.letters => {
                log.killed = Some(self.disks.iter().map(Model::image).collect());
                self.end_all();
            }
            Mishap::KillAt(at) | Mishap::SilenceFrom(at) if at <= log.letters => {}
            _ => _ = self.peers[to].send((self.rank, letter)),
        }
        bounded(0).1
    }

    fn receive(&self, patience: Duration) -> Option<Letter> {
        self.inbox.recv_timeout(patience).ok()
    }

    fn finish(&self) {}

    fn abort(&self) {
        self.log.lock().unwrap().aborted = true;
        if !matches!(self.mishap, Mishap::SilenceFrom(_)) {
            self.end_all();
        }
    }
}
