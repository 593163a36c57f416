//! Adds new packs to a store, and gives them files on its disks.

use super::draft::{Draft, SealedPack};
use super::open_files::{self, OpenFileLimit};
use super::pack::{Pack, Stage};
use super::pack_store::{Disk, Store};
use super::parity::Columns;
use super::resident::{Placement, add_within};
use super::storage::Caching;
use super::write_speed::WriteSpeed;
use crate::error::{During, Error, Result, Stop};
use crate::guard::Site;
use crate::{Depth, threads};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, PoisonError, RwLock, RwLockWriteGuard};

/// Packs leave at least this much of a disk free, so that a run which fills it can still commit.
const MIN_FREE_BYTES: u64 = 256 << 10;
/// A flush starts one more thread for each time that it has this much to write.
const BYTES_PER_FLUSHER: u64 = 64 << 20;
/// So many threads keep one disk busy while some of them wait for a sync.
const FLUSHERS_PER_DISK: usize = 4;

/// What a store knows of its writes.
pub(super) struct Writes {
    /// For each disk, whether it has file names that are not yet durable.
    needs_sync: Vec<AtomicBool>,
    /// The size of the resident packs that have no file.
    pub unsaved_bytes: AtomicU64,
    /// The free space that new packs must leave for the next commit, on top of [`MIN_FREE_BYTES`].
    reserved_for_commit: AtomicU64,
    /// The size of the packs that are being written at this moment.
    being_written: AtomicU64,
    /// Each thread that writes a new pack shares this lock. See [`Store::pause_writes`].
    lock: RwLock<()>,
    speed: WriteSpeed,
    /// The new packs that are open at once. Any worker may have to write one.
    open_files: OpenFileLimit,
    /// The size of the newest pack. The next is likely to be much the same.
    last_pack_bytes: AtomicUsize,
}

impl Writes {
    pub fn new(disks: usize) -> Self {
        Self {
            needs_sync: (0..disks).map(|_| AtomicBool::new(false)).collect(),
            unsaved_bytes: AtomicU64::new(0),
            reserved_for_commit: AtomicU64::new(0),
            being_written: AtomicU64::new(0),
            lock: RwLock::new(()),
            speed: WriteSpeed::new(),
            open_files: OpenFileLimit::new(open_files::most_for_writing()),
            last_pack_bytes: AtomicUsize::new(0),
        }
    }
}

impl Store {
    /// Starts an empty pack.
    pub fn draft(&self, depth: Depth, stage: Stage) -> Draft {
        let expected = self.writes.last_pack_bytes.load(Relaxed);
        let buffer = self.memory.draft_buffers.take_empty(expected);
        Draft::new(self.identity, depth, stage, self.limits().guards, buffer)
    }

    /// Adds a finished pack. If it is written to a file, its bytes are synced at once. Otherwise it
    /// stays unsaved until [`Store::flush`].
    pub fn add(&self, sealed: SealedPack, placement: Placement) -> Result<Arc<Pack>> {
        let SealedPack {
            mut pack,
            bytes,
            index,
        } = sealed;
        let limits = self.limits();
        let disk_limit = limits.disk_bytes.unwrap_or(u64::MAX);
        if !add_within(&self.traffic.held, pack.bytes, disk_limit) {
            return Err(Error::Stopped(Stop::DiskLimit(disk_limit)));
        }

        self.writes.last_pack_bytes.store(bytes.len(), Relaxed);

        let unsaved = &self.writes.unsaved_bytes;
        // The unsaved packs will need their room at the next commit.
        let write = |bytes: &[u8], caching| {
            let _permit = self.writes.open_files.acquire();
            self.write(&pack, bytes, caching, unsaved.load(Relaxed))
        };
        let written = match self.memory.admit(bytes, placement) {
            Ok(resident) => {
                let stays_unsaved = add_within(unsaved, pack.bytes, placement.unsaved_limit());
                let written = if stays_unsaved {
                    Ok(())
                } else {
                    write(&resident, resident.caching(limits.caching))
                };
                pack.resident.set(resident);
                written
            }
            Err(bytes) => write(&bytes, limits.caching),
        };
        if let Err(error) = written {
            self.traffic.held.fetch_sub(pack.bytes, Relaxed);
            return Err(error);
        }

        let held = self.traffic.held.load(Relaxed);
        self.traffic.peak.fetch_max(held, Relaxed);
        self.traffic.built.fetch_add(pack.bytes, Relaxed);
        self.cache_index(&pack, index);
        limits.guards.expose(Site::PackRecord, |random| {
            pack.tally.states ^= 1 << (random % 4);
        });
        Ok(Arc::new(pack))
    }

    /// The size of the packs that are only in memory.
    pub fn unsaved_bytes(&self) -> u64 {
        self.writes.unsaved_bytes.load(Relaxed)
    }

    /// How many bytes the disks have recently taken in a second, syncs included.
    pub fn write_speed(&self) -> f64 {
        self.writes.speed.bytes_per_second()
    }

    /// Writes a resident pack to a file, unless it already has one. If a bit of it has flipped
    /// while it waited, it is mended first.
    pub fn flush(&self, pack: &Pack) -> Result<()> {
        if pack.disk.get().is_some() {
            return Ok(());
        }
        let Some(bytes) = pack.resident.get() else {
            return Ok(());
        };
        if Columns::of(&bytes, pack.parity as usize).are_zero() {
            self.write(pack, &bytes, bytes.caching(self.limits().caching), 0)?;
        } else if let Ok(sound) = self.sound_bytes(pack, self.wrong_parity(pack)) {
            self.write(pack, &sound, Caching::Cached, 0)?;
        } else {
            // The file is not at fault, since there is none yet.
            let what = "a pack that waited for a commit";
            return Err(Error::Stopped(Stop::MemoryFault(what.into())));
        }
        self.writes.unsaved_bytes.fetch_sub(pack.bytes, Relaxed);
        Ok(())
    }

    /// Flushes all of `packs`, on several threads if there is much to write. `go_on` is asked
    /// before each, and its error ends the work.
    pub fn flush_all<'a>(
        &self,
        packs: impl Iterator<Item = &'a Arc<Pack>>,
        go_on: &(dyn Fn() -> Result<()> + Sync),
    ) -> Result<()> {
        let unsaved: Vec<_> = packs.filter(|pack| pack.disk.get().is_none()).collect();
        let taken = AtomicUsize::new(0);
        let first_error = OnceLock::new();
        let flush_some = || {
            while first_error.get().is_none()
                && let Some(pack) = unsaved.get(taken.fetch_add(1, Relaxed))
            {
                if let Err(error) = go_on().and_then(|()| self.flush(pack)) {
                    first_error.get_or_init(|| error);
                }
            }
        };

        let bytes: u64 = unsaved.iter().map(|pack| pack.bytes).sum();
        let flushers = ((bytes / BYTES_PER_FLUSHER) as usize)
            .min(FLUSHERS_PER_DISK * self.disks().len())
            .min(open_files::most_for_flushing());
        std::thread::scope(|scope| {
            for _ in 1..flushers {
                // If a thread cannot start, the others do its share.
                let _ = threads::spawn_scoped(scope, "flusher", flush_some);
            }
            flush_some();
        });
        first_error.into_inner().map_or(Ok(()), Err)
    }

    /// Replaces the file of a pack by one with these bytes.
    pub(super) fn rewrite(&self, pack: &Pack, bytes: &[u8]) -> Result<()> {
        let disk = pack.disk.get().copied().unwrap_or(0);
        self.write_on(disk, pack, bytes, Caching::Cached)
    }

    /// The free bytes of each disk. A disk that takes no new packs counts as having none.
    pub fn free_space(&self) -> Result<Vec<u64>> {
        let mut free_by_disk = Vec::with_capacity(self.disks().len());
        for disk in self.disks() {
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
        self.writes.reserved_for_commit.store(bytes, Relaxed);
    }

    /// Waits for the packs that are being written, and holds back any others until the result is
    /// dropped.
    pub fn pause_writes(&self) -> RwLockWriteGuard<'_, ()> {
        let lock = self.writes.lock.write();
        lock.unwrap_or_else(PoisonError::into_inner)
    }

    /// Writes a pack's file on a disk that has room for it, and for `for_others` more bytes.
    fn write(&self, pack: &Pack, bytes: &[u8], caching: Caching, for_others: u64) -> Result<()> {
        let writes = &self.writes;
        let _writing = writes.lock.read().unwrap_or_else(PoisonError::into_inner);
        // Several writers that each saw room for their own pack could together use up the space
        // that is reserved for the commit, so each also leaves room for the others' packs.
        let for_commit = writes.reserved_for_commit.load(Relaxed);
        let for_other_writers = writes.being_written.fetch_add(pack.bytes, Relaxed);
        let leave_free = MIN_FREE_BYTES + for_commit + for_other_writers + for_others;
        let written = writes.speed.time(pack.bytes, || {
            self.write_where_it_fits(pack, bytes, caching, leave_free)
        });
        writes.being_written.fetch_sub(pack.bytes, Relaxed);
        written?;
        self.traffic.written.fetch_add(pack.bytes, Relaxed);
        Ok(())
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

        let first_writable = self.disks().iter().find(|disk| disk.writable);
        let full = first_writable.unwrap_or(&self.disks()[0]);
        Err(Error::Stopped(Stop::DiskFull(full.dir.clone())))
    }

    fn write_on(&self, disk: usize, pack: &Pack, bytes: &[u8], caching: Caching) -> Result<()> {
        let Disk { storage, dir, .. } = &self.disks()[disk];
        storage
            .put(dir, &pack.name(), bytes, caching)
            .during("write a pack in", dir)?;
        self.writes.needs_sync[disk].store(true, Relaxed);
        pack.disk.get_or_init(|| disk);
        Ok(())
    }

    /// Makes the names of all packs written so far durable.
    pub fn sync(&self) -> Result<()> {
        for (disk, needs_sync) in self.disks().iter().zip(&self.writes.needs_sync) {
            if needs_sync.swap(false, Relaxed) {
                disk.storage.sync_dir(&disk.dir).during("sync", &disk.dir)?;
            }
        }
        Ok(())
    }
}
