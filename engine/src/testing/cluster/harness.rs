//! A cluster inside one process. Each rank is a thread with a model file system, and the network is
//! a set of channels that can be made to fail.

use crate::cluster::Cluster;
use crate::cluster::transport::{Latch, Received, Transport};
use crate::store::Pack;
use crate::testing::image::Image;
use crate::testing::model::{Model, Quirks};
use crate::testing::scenario::Scenario;
use crate::{Event, Keep, Result, Search, Summary};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// Where the ranks keep their packs.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// All ranks see one disk, and write to the run's directory.
    Shared,
    /// Each rank sees only its own disk, and is given the data directory `/node`.
    Local,
}

/// A failure at the message with a given number. The messages of all ranks are counted from 1.
#[derive(Clone, Copy, PartialEq)]
pub enum NetworkFault {
    /// Every rank is killed as this message is sent.
    KillAt(usize),
    /// Neither this message nor any later one arrives.
    SilenceFrom(usize),
    /// This message arrives with one bit flipped.
    Flip(usize),
    /// This message arrives with all its bits flipped.
    Garble(usize),
}

/// What has happened on the network.
#[derive(Default)]
struct Log {
    messages: usize,
    aborted: bool,
    images_at_kill: Option<Vec<Image>>,
}

pub struct TestCluster {
    /// The file system of each rank.
    pub disks: Vec<Model>,
    layout: Layout,
    pub network_fault: Option<NetworkFault>,
    log: Arc<Mutex<Log>>,
}

impl TestCluster {
    /// A cluster with one rank for each image. If the layout is shared, all see the first image.
    pub fn new(layout: Layout, images: &[Image]) -> Self {
        let model = |image| Model::new(image, Quirks::default());
        let disks = match layout {
            Layout::Shared => vec![model(&images[0]); images.len()],
            Layout::Local => images.iter().map(model).collect(),
        };
        Self {
            disks,
            layout,
            network_fault: None,
            log: Arc::default(),
        }
    }

    pub fn local(images: &[Image]) -> Self {
        Self::new(Layout::Local, images)
    }

    pub fn shared(image: &Image, ranks: usize) -> Self {
        Self::new(Layout::Shared, &vec![image.clone(); ranks])
    }

    /// What each rank's disk holds.
    pub fn images(&self) -> Vec<Image> {
        self.disks.iter().map(Model::image).collect()
    }

    /// What each rank's disk held when [`NetworkFault::KillAt`] struck, if it did.
    pub fn images_at_kill(&self) -> Option<Vec<Image>> {
        self.log.lock().unwrap().images_at_kill.clone()
    }

    /// Whether any rank asked for all ranks to be ended.
    pub fn aborted(&self) -> bool {
        self.log.lock().unwrap().aborted
    }

    /// Runs the scenario's search on all ranks.
    pub fn run(&self, scenario: &Scenario) -> Result<Summary> {
        self.run_with(scenario, |_, search| search)
    }

    /// Runs the scenario's search, after `configure` has changed it for each rank.
    pub fn run_with(
        &self,
        scenario: &Scenario,
        configure: impl Fn(usize, Search<'static>) -> Search<'static> + Sync,
    ) -> Result<Summary> {
        self.lead_with(scenario, configure, |search| search.run())
    }

    /// Calls `lead` on rank 0 with the scenario's search, while the other ranks follow.
    pub fn lead<T: Send>(
        &self,
        scenario: &Scenario,
        lead: impl Fn(Search) -> Result<T> + Sync,
    ) -> Result<T> {
        self.lead_with(scenario, |_, search| search, lead)
    }

    /// Runs the search as [`TestCluster::run_with`] does, and also returns rank 0's warnings.
    pub fn run_with_warnings(
        &self,
        scenario: &Scenario,
        configure: impl Fn(usize, Search<'static>) -> Search<'static> + Sync,
    ) -> Result<(Summary, Vec<String>)> {
        let warnings = Arc::new(Mutex::new(Vec::new()));
        let summary = self.run_with(scenario, |rank, search| {
            let warnings = warnings.clone();
            configure(rank, search).on_event(move |event| {
                if let Event::Warning(warning) = event {
                    warnings.lock().unwrap().push(warning.clone());
                }
            })
        })?;
        let warnings = warnings.lock().unwrap().clone();
        Ok((summary, warnings))
    }

    fn lead_with<T: Send>(
        &self,
        scenario: &Scenario,
        configure: impl Fn(usize, Search<'static>) -> Search<'static> + Sync,
        lead: impl Fn(Search) -> Result<T> + Sync,
    ) -> Result<T> {
        let mut outcomes = self.launch(self.disks.len(), |rank, cluster| {
            let cluster = cluster.unwrap();
            let mut search = scenario.slow(&self.disks[rank]);
            if self.layout == Layout::Local {
                search = search.data_dir("/node");
            }
            let search = configure(rank, search);
            if rank == 0 {
                return Some(lead(search.cluster(&cluster)));
            }
            let followed = search.follow(&cluster);
            assert!(
                followed.is_ok() || self.network_fault.is_some(),
                "{followed:?}"
            );
            None
        });
        outcomes.remove(0).unwrap()
    }

    /// Starts a thread for each rank, which joins a cluster of `expected_ranks` and calls `work`.
    /// Returns the results in the order of ranks.
    pub fn launch<T: Send>(
        &self,
        expected_ranks: usize,
        work: impl Fn(usize, Result<Cluster>) -> T + Sync,
    ) -> Vec<T> {
        // A test of silence has to wait for many missed heartbeats, so it gets quick ones.
        let heartbeat_interval = match self.network_fault {
            Some(NetworkFault::SilenceFrom(_)) => Duration::from_millis(2),
            _ => Duration::from_secs(1),
        };
        let (senders, inboxes): (Vec<_>, Vec<_>) = self.disks.iter().map(|_| unbounded()).unzip();
        let work = &work;
        std::thread::scope(|scope| {
            let mut threads = Vec::new();
            for (rank, inbox) in inboxes.into_iter().enumerate() {
                let transport = Box::new(ChannelTransport {
                    rank,
                    inbox,
                    senders: senders.clone(),
                    disks: self.disks.clone(),
                    fault: self.network_fault,
                    log: self.log.clone(),
                });
                let storage = Arc::new(self.disks[rank].clone());
                threads.push(scope.spawn(move || {
                    let cluster = Cluster::with_transport(
                        transport,
                        expected_ranks,
                        storage,
                        heartbeat_interval,
                    );
                    work(rank, cluster)
                }));
            }
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap())
                .collect()
        })
    }
}

struct ChannelTransport {
    rank: usize,
    inbox: Receiver<Received>,
    /// The way into each rank's inbox.
    senders: Vec<Sender<Received>>,
    disks: Vec<Model>,
    fault: Option<NetworkFault>,
    log: Arc<Mutex<Log>>,
}

impl ChannelTransport {
    fn deliver(&self, to: usize, bytes: Vec<u8>) {
        let from = self.rank;
        // This fails only if that rank has already ended.
        let _ = self.senders[to].send(Received { from, bytes });
    }

    /// A thread cannot be killed, but an empty message is invalid and makes a rank give up at once.
    fn end_all_ranks(&self) {
        for rank in 0..self.ranks() {
            self.deliver(rank, Vec::new());
        }
    }
}

impl Transport for ChannelTransport {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.senders.len()
    }

    fn ranks_on_host(&self) -> usize {
        self.ranks()
    }

    fn send(&self, to: usize, mut bytes: Vec<u8>) -> Latch {
        let mut log = self.log.lock().unwrap();
        log.messages += 1;
        match self.fault {
            Some(NetworkFault::Flip(at)) if at == log.messages => {
                bytes[0] ^= 1;
                self.deliver(to, bytes);
            }
            Some(NetworkFault::Garble(at)) if at == log.messages => {
                bytes.iter_mut().for_each(|byte| *byte = !*byte);
                self.deliver(to, bytes);
            }
            Some(NetworkFault::KillAt(at)) if at == log.messages => {
                log.images_at_kill = Some(self.disks.iter().map(Model::image).collect());
                self.end_all_ranks();
            }
            Some(NetworkFault::KillAt(at) | NetworkFault::SilenceFrom(at))
                if at <= log.messages =>
            {
                // The message is lost.
            }
            _ => self.deliver(to, bytes),
        }
        // The latch's sender is dropped at once, so the latch is already open.
        let (_, latch) = bounded(0);
        latch
    }

    fn receive(&self, timeout: Duration) -> Option<Received> {
        self.inbox.recv_timeout(timeout).ok()
    }

    fn finish(&self) {}

    fn abort(&self) {
        self.log.lock().unwrap().aborted = true;
        // On a silent network each rank has to notice the silence for itself.
        if !matches!(self.fault, Some(NetworkFault::SilenceFrom(_))) {
            self.end_all_ranks();
        }
    }
}

pub fn empty_disks(ranks: usize) -> Vec<Image> {
    vec![Image::default(); ranks]
}

/// The disks of ranks that each hold some packs of an unfinished run.
pub fn disks_of_unfinished_run(ranks: usize, keep: Keep) -> Vec<Image> {
    let cluster = TestCluster::local(&empty_disks(ranks));
    cluster.run(&Scenario::block(8).keeping(keep)).unwrap();
    let images = cluster.images();
    for image in &images {
        assert!(!pack_paths(image).is_empty());
    }
    images
}

pub fn pack_paths(image: &Image) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for (path, _) in image.files() {
        if let Some(name) = path.file_name()
            && Pack::is_name(&name.to_string_lossy())
        {
            paths.push(path.to_owned());
        }
    }
    paths
}
