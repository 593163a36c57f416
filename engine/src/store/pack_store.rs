//! The store, which writes, opens and deletes the packs of one run.
//!
//! A pack is usually a file in one of the store's directories. A pack of a small layer may instead
//! be *resident*: it stays in memory, and gets a file only if it is still needed at the next
//! commit. A search with thousands of tiny layers would otherwise spend its time on syncs.

use super::buffer::Pool;
use super::draft::{Draft, SealedPack};
use super::index_cache::{Index, IndexCache};
use super::mend::Mender;
use super::open_files::OpenFileLimit;
use super::pack::{Entry, Identity, Pack, Stage};
use super::pack_format::HEADER_BYTES;
use super::parity::Columns;
use super::storage::{Caching, Source, Storage};
use crate::Depth;
use crate::error::{During, Error, Result, Stop};
use crate::guard::{Checked, Guard, Guards, Site};
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockWriteGuard};

/// Packs leave at least this much of a disk free, so that a run which fills it can still commit.
const MIN_FREE_BYTES: u64 = 256 << 10;
/// The most packs that are open for reading at once, whatever the number of threads.
const MAX_OPEN_FILES: usize = 24;

/// A directory of packs, and the file system that it is on.
#[derive(Clone)]
pub(crate) struct Disk {
    pub storage: Arc<dyn Storage>,
    pub dir: PathBuf,
    /// Whether new packs may go here.
    pub writable: bool,
}

/// How much of the machine a store may use.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The memory for cached indexes.
    pub index_bytes: u64,
    /// The memory for resident packs.
    pub resident_bytes: u64,
    /// The size that all packs together may reach.
    pub disk_bytes: Option<u64>,
    pub caching: Caching,
    pub guards: Guards,
}

/// What a store has used since it was opened. Sizes are in bytes of packs.
#[derive(Default)]
pub(crate) struct Traffic {
    pub read: AtomicU64,
    pub written: AtomicU64,
    /// The size of the packs that exist, whether they are resident or have a file.
    pub held: AtomicU64,
    /// The highest value that `held` has had.
    pub peak: AtomicU64,
    /// What one process of a cluster has sent to another.
    pub sent: AtomicU64,
    /// The processor time of a cluster's other processes, in microseconds.
    pub follower_cpu_micros: AtomicU64,
}

/// The packs of one run. All of a search's threads share one store.
pub(crate) struct Store {
    pub(super) identity: Identity,
    disks: Vec<Disk>,
    /// For each disk, whether it has file names that are not yet durable.
    needs_sync: Vec<AtomicBool>,
    limits: Limits,
    /// The size of the resident packs.
    resident_bytes: AtomicU64,
    /// The free space that new packs must leave for the next commit, on top of [`MIN_FREE_BYTES`].
    reserved_for_commit: AtomicU64,
    /// The size of the packs that are being written at this moment.
    being_written: AtomicU64,
    /// Each thread that writes a new pack shares this lock. See [`Store::pause_writes`].
    writing: RwLock<()>,
    indexes: Mutex<IndexCache>,
    pub(super) read_buffers: Pool,
    draft_buffers: Pool,
    pub(super) open_files: OpenFileLimit,
    pub(super) mender: Mutex<Mender>,
    pub traffic: Traffic,
}

impl Store {
    pub fn new(identity: Identity, disks: Vec<Disk>, limits: Limits) -> Self {
        Self {
            identity,
            needs_sync: disks.iter().map(|_| AtomicBool::new(false)).collect(),
            disks,
            limits,
            resident_bytes: AtomicU64::new(0),
            reserved_for_commit: AtomicU64::new(0),
            being_written: AtomicU64::new(0),
            writing: RwLock::new(()),
            indexes: Mutex::new(IndexCache::new(limits.index_bytes)),
            read_buffers: Pool::default(),
            draft_buffers: Pool::default(),
            open_files: OpenFileLimit::new(MAX_OPEN_FILES),
            mender: Mutex::default(),
            traffic: Traffic::default(),
        }
    }

    pub fn disks(&self) -> &[Disk] {
        &self.disks
    }

    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// The path of a pack's file. For a pack without a file, it is a path on the first disk.
    pub fn path(&self, pack: &Pack) -> PathBuf {
        self.disk_of(pack).dir.join(pack.name())
    }

    pub(super) fn disk_of(&self, pack: &Pack) -> &Disk {
        &self.disks[pack.disk.get().copied().unwrap_or(0)]
    }

    fn indexes(&self) -> MutexGuard<'_, IndexCache> {
        self.indexes
            .lock()
            .expect("the cache's lock guards no code that panics")
    }

    /// Opens a pack's file, checks that it has the size that the manifest gives, and calls `read`.
    pub(super) fn with_file<T>(
        &self,
        pack: &Pack,
        caching: Caching,
        read: impl FnOnce(&dyn Source) -> io::Result<T>,
    ) -> Result<T> {
        let path = self.path(pack);
        let explain = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => {
                Error::damaged(&path, "the manifest lists it, but it is missing")
            }
            _ => Error::from_io(error, "read", &path),
        };

        let _permit = self.open_files.acquire();
        let storage = &self.disk_of(pack).storage;
        let file = storage.open(&path, caching).map_err(explain)?;
        let len = file.len().map_err(explain)?;
        if len != pack.bytes {
            let cause = format!("it has {len} bytes, not {}", pack.bytes);
            return Err(Error::damaged(&path, cause));
        }
        read(&*file).map_err(explain)
    }

    /// Checks that a pack has a file of the right size, or one that can be mended.
    pub fn check_present(&self, pack: &Pack) -> Result<()> {
        if let Err(symptom) = self.with_file(pack, Caching::Cached, |_| Ok(())) {
            self.sound_bytes(pack, symptom)?;
        }
        Ok(())
    }

    /// Reads some bytes of a pack, unchecked. A range that ends before it starts, as a damaged
    /// manifest may give, counts as empty.
    pub(super) fn read_part(&self, pack: &Pack, range: Range<u64>) -> Result<Vec<u8>> {
        if let Some(bytes) = &pack.resident {
            return Ok(bytes[range.start as usize..range.end as usize].to_vec());
        }
        self.with_file(pack, Caching::Cached, |file| read_range(file, range))
    }

    /// A pack's entries, in the order of their keys.
    pub fn index(&self, pack: &Pack) -> Result<Index> {
        if let Some(index) = self.indexes().get(pack.checksum) {
            return Ok(index);
        }
        let tail = pack.index_at..pack.parity_at();
        let parse = |head: &[u8], tail: &[u8]| {
            let parsed = pack.parse_index(self.identity, head, tail);
            parsed.map_err(|cause| Error::damaged(self.path(pack), cause))
        };
        let read = || match &pack.resident {
            Some(bytes) => parse(bytes, &bytes[tail.start as usize..tail.end as usize]),
            None => self.with_file(pack, Caching::Cached, |file| {
                let head = read_range(file, 0..pack.bytes.min(HEADER_BYTES as u64))?;
                Ok(parse(&head, &read_range(file, tail.clone())?))
            })?,
        };
        let mut entries = match read() {
            Ok(entries) => entries,
            Err(symptom) => {
                let bytes = self.sound_bytes(pack, symptom)?;
                parse(&bytes, &bytes[tail.start as usize..tail.end as usize])?
            }
        };
        entries.shrink_to_fit();
        Ok(self.cache_index(pack, Checked::new(entries)))
    }

    fn cache_index(&self, pack: &Pack, mut index: Checked<Vec<Entry>>) -> Index {
        self.limits.guards.expose(Site::Index, |random| {
            let entries = index.unguarded();
            let at = (random >> 8) as usize % entries.len();
            entries[at].key.0 ^= super::Key::from(1 << (random % 8)).0;
        });
        self.indexes().insert(pack.checksum, index)
    }

    /// Fails if a bit has flipped in any index that the store has handed out.
    pub fn audit(&self) -> Result<()> {
        let indexes = self.indexes().indexes_to_audit();
        let intact = indexes.is_some_and(|all| all.iter().all(|index| index.is_intact()));
        self.limits
            .guards
            .require(Guard::Indexes, intact, "the index of a pack")
    }

    /// Starts an empty pack.
    pub fn draft(&self, depth: Depth, stage: Stage) -> Draft {
        Draft::new(
            self.identity,
            depth,
            stage,
            self.limits.guards,
            self.draft_buffers.take(0),
        )
    }

    /// Adds a finished pack. If `resident` is set and there is room, the pack stays in memory until
    /// [`Store::flush`]. Otherwise it is written to a file, whose bytes are synced at once.
    pub fn add(&self, sealed: SealedPack, resident: bool) -> Result<Arc<Pack>> {
        let SealedPack {
            mut pack,
            bytes,
            index,
        } = sealed;
        let held = self.hold_within_limit(pack.bytes)?;
        if resident && self.resident_room() >= pack.bytes {
            self.resident_bytes.fetch_add(pack.bytes, Relaxed);
            pack.resident = Some(bytes.to_vec());
        } else if let Err(error) = self.write(&pack, &bytes, self.limits.caching) {
            self.traffic.held.fetch_sub(pack.bytes, Relaxed);
            return Err(error);
        }
        self.traffic.peak.fetch_max(held, Relaxed);
        self.traffic.written.fetch_add(pack.bytes, Relaxed);
        self.cache_index(&pack, index);
        self.limits.guards.expose(Site::PackRecord, |random| {
            pack.tally.states ^= 1 << (random % 4);
        });
        Ok(Arc::new(pack))
    }

    /// Adds `bytes` to the size of the packs held, and returns the new size. It fails, and adds
    /// nothing, if that would pass the disk limit.
    fn hold_within_limit(&self, bytes: u64) -> Result<u64> {
        let limit = self.limits.disk_bytes.unwrap_or(u64::MAX);
        let add = |held: u64| held.checked_add(bytes).filter(|&sum| sum <= limit);
        match self.traffic.held.fetch_update(Relaxed, Relaxed, add) {
            Ok(held_before) => Ok(held_before + bytes),
            Err(_) => Err(Error::Stopped(Stop::DiskLimit(limit))),
        }
    }

    /// The memory that is left for resident packs.
    pub fn resident_room(&self) -> u64 {
        let used = self.resident_bytes.load(Relaxed);
        self.limits.resident_bytes.saturating_sub(used)
    }

    /// Counts a pack that was written by an earlier call, or by another process, as held.
    pub fn adopt(&self, pack: &Pack) {
        let held_before = self.traffic.held.fetch_add(pack.bytes, Relaxed);
        let held = held_before.saturating_add(pack.bytes);
        self.traffic.peak.fetch_max(held, Relaxed);
    }

    /// Writes a resident pack to a file, unless it already has one. If a bit of it has flipped
    /// while it waited, it is mended first.
    pub fn flush(&self, pack: &Pack) -> Result<()> {
        let Some(bytes) = &pack.resident else {
            return Ok(());
        };
        if pack.disk.get().is_some() {
            return Ok(());
        }
        if Columns::of(bytes, pack.parity as usize).are_zero() {
            return self.write(pack, bytes, Caching::Cached);
        }
        // The file is not at fault if this fails, since there is none yet.
        let lost = Error::Stopped(Stop::MemoryFault("a pack that waited for a commit".into()));
        let Ok(sound) = self.sound_bytes(pack, self.wrong_parity(pack)) else {
            return Err(lost);
        };
        self.write(pack, &sound, Caching::Cached)
    }

    /// Replaces the file of a pack by one with these bytes.
    pub(super) fn rewrite(&self, pack: &Pack, bytes: &[u8]) -> Result<()> {
        let disk = pack.disk.get().copied().unwrap_or(0);
        self.write_on(disk, pack, bytes, Caching::Cached)
    }

    /// The free bytes of each disk. A disk that takes no new packs counts as having none.
    pub fn free_space(&self) -> Result<Vec<u64>> {
        let mut free_by_disk = Vec::with_capacity(self.disks.len());
        for disk in &self.disks {
            if disk.writable {
                let free = disk.storage.free_space(&disk.dir);
                free_by_disk.push(free.during("measure the free space of", &disk.dir)?);
            } else {
                free_by_disk.push(0);
            }
        }
        Ok(free_by_disk)
    }

    /// Makes new packs leave `bytes` of their disk free, for the next commit to use.
    pub fn reserve_for_commit(&self, bytes: u64) {
        self.reserved_for_commit.store(bytes, Relaxed);
    }

    /// Waits for the packs that are being written, and holds back any others until the result is
    /// dropped.
    pub fn pause_writes(&self) -> RwLockWriteGuard<'_, ()> {
        self.writing.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Writes a pack's file on one of the disks that have room for it.
    fn write(&self, pack: &Pack, bytes: &[u8], caching: Caching) -> Result<()> {
        let _writing = self.writing.read().unwrap_or_else(PoisonError::into_inner);
        // Several writers that each saw room for their own pack could together use up the space
        // that is reserved for the commit, so each also leaves room for the others' packs.
        let for_commit = self.reserved_for_commit.load(Relaxed);
        let for_other_writers = self.being_written.fetch_add(pack.bytes, Relaxed);
        let leave_free = MIN_FREE_BYTES + for_commit + for_other_writers;
        let written = self.write_where_it_fits(pack, bytes, caching, leave_free);
        self.being_written.fetch_sub(pack.bytes, Relaxed);
        written
    }

    /// Tries one disk after another, since a quota may fill a disk that reports free space.
    fn write_where_it_fits(
        &self,
        pack: &Pack,
        bytes: &[u8],
        caching: Caching,
        leave_free: u64,
    ) -> Result<()> {
        let mut free_by_disk = self.free_space()?;
        loop {
            let disk = self.choose_disk(pack, &free_by_disk, leave_free)?;
            match self.write_on(disk, pack, bytes, caching) {
                Err(error) if error.is_disk_full() => free_by_disk[disk] = 0,
                written => return written,
            }
        }
    }

    /// Picks a disk on which more than `leave_free` bytes would remain after writing `pack`.
    ///
    /// Each disk's chance is proportional to its room, so the disks fill up together and all of
    /// them are kept busy. The pack's checksum serves as the random number.
    fn choose_disk(&self, pack: &Pack, free_by_disk: &[u64], leave_free: u64) -> Result<usize> {
        let room_by_disk: Vec<u128> = free_by_disk
            .iter()
            .map(|free| u128::from(free.saturating_sub(leave_free + pack.bytes)))
            .collect();
        let total_room: u128 = room_by_disk.iter().sum();
        let random = pack.checksum.0 as u32;
        let mut point = (total_room * u128::from(random)) >> u32::BITS;
        for (disk, &room) in room_by_disk.iter().enumerate() {
            if point < room {
                return Ok(disk);
            }
            point -= room;
        }

        let first_writable = self.disks.iter().find(|disk| disk.writable);
        let full = first_writable.unwrap_or(&self.disks[0]);
        Err(Error::Stopped(Stop::DiskFull(full.dir.clone())))
    }

    fn write_on(&self, disk: usize, pack: &Pack, bytes: &[u8], caching: Caching) -> Result<()> {
        let Disk { storage, dir, .. } = &self.disks[disk];
        storage
            .put(dir, &pack.name(), bytes, caching)
            .during("write a pack in", dir)?;
        self.needs_sync[disk].store(true, Relaxed);
        pack.disk.get_or_init(|| disk);
        Ok(())
    }

    /// Makes the names of all packs written so far durable.
    pub fn sync(&self) -> Result<()> {
        for (disk, needs_sync) in self.disks.iter().zip(&self.needs_sync) {
            if needs_sync.swap(false, Relaxed) {
                disk.storage.sync_dir(&disk.dir).during("sync", &disk.dir)?;
            }
        }
        Ok(())
    }

    /// Deletes a pack. The caller must be sure that no committed manifest needs it.
    pub fn delete(&self, pack: &Pack) -> Result<()> {
        if pack.disk.get().is_some() {
            let path = self.path(pack);
            let storage = &self.disk_of(pack).storage;
            storage.discard(&path).during("delete", &path)?;
        }
        self.indexes().remove(pack.checksum);
        self.forget_mended(pack);
        if pack.resident.is_some() {
            self.resident_bytes.fetch_sub(pack.bytes, Relaxed);
        }
        self.traffic.held.fetch_sub(pack.bytes, Relaxed);
        Ok(())
    }

    /// Deletes each of `packs`, as [`Store::delete`] does.
    pub fn delete_all(&self, packs: &[Arc<Pack>]) -> Result<()> {
        for pack in packs {
            self.delete(pack)?;
        }
        Ok(())
    }
}

/// Reads a range of a file. A range that ends before it starts, as a damaged manifest may give,
/// counts as empty.
fn read_range(file: &dyn Source, range: Range<u64>) -> io::Result<Vec<u8>> {
    let len = range.end.saturating_sub(range.start) as usize;
    let mut bytes = vec![0; len];
    file.fill_at(range.start, &mut bytes, len)?;
    Ok(bytes)
}
