//! Layers as checksummed packs of keyed entries, spread over directories. Nothing here knows of tiles.

mod buffer;
mod fetch;
mod file_system;
mod index_cache;
mod key;
mod layer;
mod pack;
mod storage;
mod unsynced;
pub(crate) mod varint;

pub(crate) use buffer::{Buffer, Pool};
pub(crate) use fetch::{Extent, Fetched};
pub(crate) use file_system::FileSystem;
pub(crate) use key::{Key, KeyRange, KeySet};
pub(crate) use layer::{Finder, Layer};
pub(crate) use pack::{Digest, Draft, Entry, Identity, Pack, SealedPack, Stage, Tally, checksum};
pub(crate) use storage::{Caching, Locking, PAGE, Sink, Source, Storage, TEMP_PREFIX};
pub(crate) use unsynced::Unsynced;

use crate::Depth;
use crate::error::{During, Error, Result, Stop};
use crossbeam_channel::{Receiver, Sender};
use index_cache::IndexCache;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

/// Packs leave this much of a disk free, so that a run which fills it can still commit.
const RESERVE_BYTES: u64 = 256 << 10;
/// The most packs open for reading at once, whatever the number of threads.
const MAX_OPEN_FILES: usize = 24;

/// A directory of packs.
#[derive(Clone)]
pub(crate) struct Disk {
    pub storage: Arc<dyn Storage>,
    pub dir: PathBuf,
    /// Whether new packs may go here.
    pub writable: bool,
}

/// How a store may use the machine.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub index_bytes: u64,
    /// For the packs that are kept in memory.
    pub resident_bytes: u64,
    pub disk_bytes: Option<u64>,
    pub caching: Caching,
}

/// Bytes of packs, counted since the store was opened.
#[derive(Default)]
pub(crate) struct Traffic {
    pub read: AtomicU64,
    pub written: AtomicU64,
    /// Taken by packs now, whether they are resident or have a file.
    pub held: AtomicU64,
    pub peak: AtomicU64,
    /// From one rank to another.
    pub sent: AtomicU64,
    /// Not bytes, but the processor time of the other ranks.
    pub lent_micros: AtomicU64,
}

pub(crate) struct Store {
    identity: Identity,
    disks: Vec<Disk>,
    /// For each disk, whether it has names that are not yet durable.
    unsynced: Vec<AtomicBool>,
    limits: Limits,
    resident: AtomicU64,
    /// Free space that new packs must leave, beside [`RESERVE_BYTES`]: for a commit, and for packs being written.
    reserved: [AtomicU64; 2],
    indexes: Mutex<IndexCache>,
    inputs: Pool,
    outputs: Pool,
    /// Holds a token for each open file.
    open_files: (Sender<()>, Receiver<()>),
    pub traffic: Traffic,
}

/// A token for one open file. Even a panic gives it back, or the other readers would wait for ever.
struct Turn<'a>(&'a Receiver<()>);

impl<'a> Turn<'a> {
    /// With both ends of the channel at hand, neither call can fail.
    fn wait((take, give_back): &'a (Sender<()>, Receiver<()>)) -> Self {
        let _ = take.send(());
        Self(give_back)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let _ = self.0.recv();
    }
}

impl Store {
    pub fn new(identity: Identity, disks: Vec<Disk>, limits: Limits) -> Self {
        Self {
            identity,
            unsynced: disks.iter().map(|_| AtomicBool::new(false)).collect(),
            disks,
            limits,
            resident: AtomicU64::new(0),
            reserved: Default::default(),
            indexes: Mutex::new(IndexCache::new(limits.index_bytes)),
            inputs: Pool::default(),
            outputs: Pool::default(),
            open_files: crossbeam_channel::bounded(MAX_OPEN_FILES),
            traffic: Traffic::default(),
        }
    }

    pub fn disks(&self) -> &[Disk] {
        &self.disks
    }

    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// Where a pack's file is. A pack without one is put down to the first disk.
    pub fn path(&self, pack: &Pack) -> PathBuf {
        self.disk_of(pack).dir.join(pack.name())
    }

    fn disk_of(&self, pack: &Pack) -> &Disk {
        &self.disks[pack.disk.get().copied().unwrap_or(0)]
    }

    fn indexes(&self) -> MutexGuard<'_, IndexCache> {
        self.indexes
            .lock()
            .expect("the cache's lock guards no code that panics")
    }

    /// Calls `read` on a pack's file, once that is known to have the size that the manifest gives.
    fn with_file<T>(
        &self,
        pack: &Pack,
        caching: Caching,
        read: impl FnOnce(&dyn Source) -> io::Result<T>,
    ) -> Result<T> {
        let path = self.path(pack);
        let turn = Turn::wait(&self.open_files);
        let outcome = self
            .disk_of(pack)
            .storage
            .open(&path, caching)
            .and_then(|file| {
                let len = file.len()?;
                Ok(if len == pack.bytes {
                    Ok(read(&*file)?)
                } else {
                    Err(len)
                })
            });
        drop(turn);
        if outcome
            .as_ref()
            .is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
        {
            return Err(Error::damaged(
                path,
                "the manifest lists it, but it is missing",
            ));
        }
        let wrong_size = |len| {
            Error::damaged(
                &path,
                format_args!("it has {len} bytes, not {}", pack.bytes),
            )
        };
        outcome.during("read", &path)?.map_err(wrong_size)
    }

    /// Checks that a pack has a file of the right size, without reading it.
    pub fn check_present(&self, pack: &Pack) -> Result<()> {
        self.with_file(pack, Caching::Cached, |_| Ok(()))
    }

    /// A pack's entries, in order.
    pub fn index(&self, pack: &Pack) -> Result<Arc<Vec<Entry>>> {
        if let Some(index) = self.indexes().get(pack.checksum) {
            return Ok(index);
        }
        let parsed = match &pack.resident {
            Some(bytes) => pack.parse_index(self.identity, bytes, &bytes[pack.index_at as usize..]),
            None => self.with_file(pack, Caching::Cached, |file| {
                let read = |offset: u64, end: u64| {
                    let len = end.min(pack.bytes).saturating_sub(offset) as usize;
                    let mut bytes = vec![0; len];
                    file.fill_at(offset, &mut bytes, len).map(|()| bytes)
                };
                let (head, tail) = (
                    read(0, pack::HEADER_BYTES as u64)?,
                    read(pack.index_at, pack.bytes)?,
                );
                Ok(pack.parse_index(self.identity, &head, &tail))
            })?,
        };
        let index = parsed.map_err(|cause| Error::damaged(self.path(pack), cause))?;
        Ok(self.indexes().insert(pack.checksum, index))
    }

    /// An empty pack.
    pub fn draft(&self, depth: Depth, stage: Stage) -> Draft {
        Draft::new(self.identity, depth, stage, self.outputs.take(0))
    }

    /// Takes in a pack: as a synced file, or, if `resident`, in memory until [`Store::flush`].
    pub fn add(&self, sealed: SealedPack, resident: bool) -> Result<Arc<Pack>> {
        let SealedPack {
            mut pack,
            bytes,
            index,
        } = sealed;
        let limit = self.limits.disk_bytes.unwrap_or(u64::MAX);
        let fits = |held: u64| held.checked_add(pack.bytes).filter(|&held| held <= limit);
        let held = self.traffic.held.fetch_update(Relaxed, Relaxed, fits);
        let held = held.map_err(|_| Error::Stopped(Stop::DiskLimit(limit)))?;
        if resident && self.resident_room() >= pack.bytes {
            self.resident.fetch_add(pack.bytes, Relaxed);
            pack.resident = Some(bytes.to_vec());
        } else if let Err(error) = self.write(&pack, &bytes, self.limits.caching) {
            self.traffic.held.fetch_sub(pack.bytes, Relaxed);
            return Err(error);
        }
        self.traffic.peak.fetch_max(held + pack.bytes, Relaxed);
        self.traffic.written.fetch_add(pack.bytes, Relaxed);
        self.indexes().insert(pack.checksum, index);
        Ok(Arc::new(pack))
    }

    /// The bytes of packs that may yet be kept in memory.
    pub fn resident_room(&self) -> u64 {
        self.limits
            .resident_bytes
            .saturating_sub(self.resident.load(Relaxed))
    }

    /// Counts a pack that was made earlier, or by another process, as held.
    pub fn adopt(&self, pack: &Pack) {
        let held = self.traffic.held.fetch_add(pack.bytes, Relaxed);
        self.traffic
            .peak
            .fetch_max(held.saturating_add(pack.bytes), Relaxed);
    }

    /// Gives a resident pack a synced file, unless it has one.
    pub fn flush(&self, pack: &Pack) -> Result<()> {
        match &pack.resident {
            Some(bytes) if pack.disk.get().is_none() => self.write(pack, bytes, Caching::Cached),
            _ => Ok(()),
        }
    }

    /// The free bytes of each disk; none for a disk that takes no new packs.
    pub fn free_space(&self) -> Result<Vec<u64>> {
        let free = |disk: &Disk| match disk.writable {
            true => disk
                .storage
                .free_space(&disk.dir)
                .during("measure the free space of", &disk.dir),
            false => Ok(0),
        };
        self.disks.iter().map(free).collect()
    }

    /// Keeps so many bytes free for the next commit.
    pub fn reserve(&self, bytes: u64) {
        self.reserved[0].store(bytes, Relaxed);
    }

    fn write(&self, pack: &Pack, bytes: &[u8], caching: Caching) -> Result<()> {
        // Writers that each saw room for their own pack could together take the reserve.
        let [for_commit, for_others] = &self.reserved;
        let reserve =
            RESERVE_BYTES + for_commit.load(Relaxed) + for_others.fetch_add(pack.bytes, Relaxed);
        let written = self.write_leaving(reserve, pack, bytes, caching);
        for_others.fetch_sub(pack.bytes, Relaxed);
        written
    }

    fn write_leaving(
        &self,
        reserve: u64,
        pack: &Pack,
        bytes: &[u8],
        caching: Caching,
    ) -> Result<()> {
        // A draw weighted by free space fills the disks together, and keeps all of them busy.
        let room = |free: u64| u128::from(free.saturating_sub(reserve + pack.bytes));
        let rooms: Vec<u128> = self.free_space()?.into_iter().map(room).collect();
        let mut draw = (rooms.iter().sum::<u128>() * u128::from(pack.checksum.0 as u32)) >> 32;
        let Some(at) = rooms
            .iter()
            .position(|&room| draw.checked_sub(room).map(|rest| draw = rest).is_none())
        else {
            let disk = self
                .disks
                .iter()
                .find(|disk| disk.writable)
                .unwrap_or(&self.disks[0]);
            return Err(Error::Stopped(Stop::DiskFull(disk.dir.clone())));
        };
        let Disk { storage, dir, .. } = &self.disks[at];
        storage
            .put(dir, &pack.name(), bytes, caching)
            .during("write a pack in", dir)?;
        self.unsynced[at].store(true, Relaxed);
        pack.disk.get_or_init(|| at);
        Ok(())
    }

    /// Makes the names of all packs written so far durable.
    pub fn sync(&self) -> Result<()> {
        let unsynced = self
            .disks
            .iter()
            .zip(&self.unsynced)
            .filter(|(_, unsynced)| unsynced.swap(false, Relaxed));
        unsynced
            .into_iter()
            .try_for_each(|(disk, _)| disk.storage.sync_dir(&disk.dir).during("sync", &disk.dir))
    }

    /// Lets go of a pack that no committed manifest lists.
    pub fn delete(&self, pack: &Pack) -> Result<()> {
        if pack.disk.get().is_some() {
            let path = self.path(pack);
            self.disk_of(pack)
                .storage
                .discard(&path)
                .during("delete", &path)?;
        }
        self.indexes().remove(pack.checksum);
        self.resident
            .fetch_sub(pack.resident.as_ref().map_or(0, |_| pack.bytes), Relaxed);
        self.traffic.held.fetch_sub(pack.bytes, Relaxed);
        Ok(())
    }
}
