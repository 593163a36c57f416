//! The store, which opens and deletes the packs of one run. `writing` adds new ones to it.
//!
//! A pack is a file in one of the store's directories, or is [resident](super::resident) in memory,
//! or both.

use super::buffer::Pool;
use super::index_cache::{Index, IndexCache};
use super::mend::Mender;
use super::open_files::{self, OpenFileLimit};
use super::pack::{Entry, Identity, Pack};
use super::pack_format::HEADER_BYTES;
use super::resident::PackMemory;
use super::storage::{Caching, Source, Storage};
use super::writing::Writes;
use crate::error::{During, Error, Result};
use crate::guard::{Checked, Guard, Guards, Site};
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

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
    /// What has been read from files.
    pub read: AtomicU64,
    /// What has been written to files.
    pub written: AtomicU64,
    /// The size of all new packs, whether or not they ever got a file.
    pub built: AtomicU64,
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
    limits: Limits,
    pub(super) memory: PackMemory,
    pub(super) writes: Writes,
    indexes: Mutex<IndexCache>,
    pub(super) read_buffers: Pool,
    pub(super) open_files: OpenFileLimit,
    pub(super) mender: Mutex<Mender>,
    pub traffic: Traffic,
}

impl Store {
    pub fn new(identity: Identity, disks: Vec<Disk>, limits: Limits) -> Self {
        Self {
            identity,
            memory: PackMemory::new(limits.resident_bytes),
            writes: Writes::new(disks.len()),
            disks,
            limits,
            indexes: Mutex::new(IndexCache::new(limits.index_bytes)),
            read_buffers: Pool::default(),
            open_files: OpenFileLimit::new(open_files::most_for_reading()),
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
        if let Some(bytes) = pack.resident.get() {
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
        let read = || match pack.resident.get() {
            Some(bytes) => parse(&bytes, &bytes[tail.start as usize..tail.end as usize]),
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

    pub(super) fn cache_index(&self, pack: &Pack, mut index: Checked<Vec<Entry>>) -> Index {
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

    /// Counts a pack that was written by an earlier call, or by another process, as held.
    pub fn adopt(&self, pack: &Pack) {
        let held_before = self.traffic.held.fetch_add(pack.bytes, Relaxed);
        let held = held_before.saturating_add(pack.bytes);
        self.traffic.peak.fetch_max(held, Relaxed);
    }

    /// Frees the memory of a pack that the search will not read again, if it has a file.
    pub fn release_memory(&self, pack: &Pack) {
        if pack.disk.get().is_some() {
            pack.resident.take();
        }
    }

    /// Deletes a pack. The caller must be sure that no committed manifest needs it.
    pub fn delete(&self, pack: &Pack) -> Result<()> {
        let was_resident = pack.resident.take().is_some();
        if pack.disk.get().is_some() {
            let path = self.path(pack);
            let storage = &self.disk_of(pack).storage;
            storage.discard(&path).during("delete", &path)?;
        } else if was_resident {
            self.writes.unsaved_bytes.fetch_sub(pack.bytes, Relaxed);
        }
        self.indexes().remove(pack.checksum);
        self.forget_mended(pack);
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
