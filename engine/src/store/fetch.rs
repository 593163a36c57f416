//! Reads many entries with few system calls.
//!
//! Entries that lie close together in a file are read with one call, along with whatever lies
//! between them. Each read starts on a page boundary, both in the file and in memory, because
//! direct I/O demands that.

use super::buffer::Buffer;
use super::resident::ResidentBytes;
use super::storage::PAGE;
use super::{Entry, Pack, Store, checksum};
use crate::error::{Error, Malformed, Result};
use crate::guard::Site;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// Reading through a gap of up to this size costs less than making another call.
const MAX_GAP_BYTES: u64 = 64 << 10;
/// [`Store::scan`] reads about this much at a time.
const SCAN_BYTES: u64 = 4 << 20;

/// An entry, and the pack that holds it.
#[derive(Clone, Copy)]
pub(crate) struct Extent<'a> {
    pub pack: &'a Pack,
    pub entry: Entry,
}

/// The bytes of some entries. They are checked only when they are [parsed](Fetched::parse).
pub(crate) struct Fetched<'a> {
    store: &'a Store,
    extents: Vec<Extent<'a>>,
    /// For each extent, where its bytes are.
    places: Vec<Place>,
    buffer: Buffer,
}

enum Place {
    /// The entry starts at this offset of the buffer.
    Buffer(usize),
    /// The entry is read from its resident pack.
    Memory(Arc<ResidentBytes>),
}

impl Store {
    /// Reads the entries of `extents`, going through each file in order. They take at most about
    /// one and a half times their size in memory.
    pub fn fetch<'a>(&'a self, extents: Vec<Extent<'a>>) -> Result<Fetched<'a>> {
        let plan = ReadPlan::new(&extents);
        let mut buffer = self.read_buffers.take(plan.buffer_len());
        for reads in plan.reads.chunk_by(|a, b| ptr::eq(a.pack, b.pack)) {
            let pack = reads[0].pack;
            let outcome = self.with_file(pack, self.limits().caching, |file| {
                for read in reads {
                    let target = &mut buffer[read.buffer_start..read.buffer_end()];
                    file.fill_at(read.file_start, target, read.len)?;
                }
                Ok(())
            });
            if let Err(symptom) = outcome {
                let sound = self.sound_bytes(pack, symptom)?;
                for read in reads {
                    let bytes = &sound[read.file_start as usize..][..read.len];
                    buffer[read.buffer_start..][..read.len].copy_from_slice(bytes);
                }
            }
        }
        if let Some(read) = plan.reads.first() {
            let bytes = &mut buffer[read.buffer_start..][..read.len];
            self.limits().guards.expose_bytes(Site::FetchedBytes, bytes);
        }
        let bytes_read = plan.reads.iter().map(|read| read.len as u64).sum();
        self.traffic.read.fetch_add(bytes_read, Relaxed);
        Ok(Fetched {
            store: self,
            extents,
            places: plan.places,
            buffer,
        })
    }

    /// Checks each entry of a pack and passes it to `parse`, in the order of the keys. Only a few
    /// megabytes of the pack are in memory at a time.
    pub fn scan(
        &self,
        pack: &Pack,
        mut parse: impl FnMut(&Entry, &[u8]) -> Result<(), Malformed>,
    ) -> Result<()> {
        let index = self.index(pack)?;
        for batch in index.chunk_by(|a, b| a.offset / SCAN_BYTES == b.offset / SCAN_BYTES) {
            let extents = batch.iter().map(|&entry| Extent { pack, entry }).collect();
            let fetched = self.fetch(extents)?;
            for i in 0..batch.len() {
                fetched.parse(i, &mut parse)?;
            }
        }
        Ok(())
    }
}

impl<'a> Fetched<'a> {
    /// The extents that were fetched, in the order in which they were asked for.
    pub fn extents(&self) -> &[Extent<'a>] {
        &self.extents
    }

    /// Checks the bytes of the `i`th extent, mends them if need be, and passes them to `parse`.
    /// An error names the file.
    pub fn parse<T>(
        &self,
        i: usize,
        parse: impl FnOnce(&Entry, &[u8]) -> Result<T, Malformed>,
    ) -> Result<T> {
        let Extent { pack, entry } = &self.extents[i];
        let from_start = match &self.places[i] {
            Place::Memory(bytes) => &bytes[entry.offset as usize..],
            Place::Buffer(start) => &self.buffer[*start..],
        };
        let bytes = &from_start[..entry.len as usize];
        let damaged = |cause: Malformed| {
            let cause = format!("in the entry at byte {}, {cause}", entry.offset);
            Error::damaged(self.store.path(pack), cause)
        };
        if checksum(bytes) == entry.checksum {
            return parse(entry, bytes).map_err(damaged);
        }
        let wrong_checksum = || damaged(Malformed("its checksum is wrong"));
        let sound = self.store.sound_bytes(pack, wrong_checksum())?;
        match sound.get(entry.range()) {
            Some(bytes) if checksum(bytes) == entry.checksum => {
                parse(entry, bytes).map_err(damaged)
            }
            _ => Err(wrong_checksum()),
        }
    }
}

/// One read from a pack's file into the buffer. Both of its starts are multiples of a page.
struct Read<'a> {
    pack: &'a Pack,
    file_start: u64,
    buffer_start: usize,
    /// The number of bytes that are needed. Direct I/O goes on to the end of their last page.
    len: usize,
}

impl Read<'_> {
    fn file_end(&self) -> u64 {
        self.file_start + self.len.next_multiple_of(PAGE) as u64
    }

    fn buffer_end(&self) -> usize {
        self.buffer_start + self.len.next_multiple_of(PAGE)
    }
}

/// The reads that bring some extents into one buffer.
struct ReadPlan<'a> {
    /// The reads of each pack are next to each other, in the order of its file.
    reads: Vec<Read<'a>>,
    /// For each extent, where its bytes will be.
    places: Vec<Place>,
    /// How many more bytes of gaps may be read. This bounds the size of the buffer.
    gap_allowance: u64,
}

impl<'a> ReadPlan<'a> {
    fn new(extents: &[Extent<'a>]) -> Self {
        let mut places = Vec::with_capacity(extents.len());
        let mut on_disk = Vec::new();
        for (i, extent) in extents.iter().enumerate() {
            match extent.pack.resident.get() {
                Some(bytes) => places.push(Place::Memory(bytes)),
                None => {
                    // The true offset is filled in below.
                    places.push(Place::Buffer(0));
                    on_disk.push(i);
                }
            }
        }
        on_disk
            .sort_unstable_by_key(|&i| (ptr::from_ref(extents[i].pack), extents[i].entry.offset));
        let needed_bytes: u64 = on_disk
            .iter()
            .map(|&i| u64::from(extents[i].entry.len))
            .sum();

        let mut plan = Self {
            reads: Vec::new(),
            places,
            gap_allowance: needed_bytes / 2,
        };
        for i in on_disk {
            plan.places[i] = Place::Buffer(plan.add(extents[i]));
        }
        plan
    }

    /// Lengthens the last read to take in `extent`, or starts a new read for it. Returns where the
    /// extent will start in the buffer.
    fn add(&mut self, Extent { pack, entry }: Extent<'a>) -> usize {
        let page_start = entry.offset - entry.offset % PAGE as u64;
        match self.gap_before(pack, page_start) {
            Some(gap) if gap <= MAX_GAP_BYTES.min(self.gap_allowance) => self.gap_allowance -= gap,
            _ => self.reads.push(Read {
                pack,
                file_start: page_start,
                buffer_start: self.buffer_len(),
                len: 0,
            }),
        }
        let read = self
            .reads
            .last_mut()
            .expect("there was a read to lengthen, or one has just been added");
        let start_in_read = (entry.offset - read.file_start) as usize;
        read.len = read.len.max(start_in_read + entry.len as usize);
        read.buffer_start + start_in_read
    }

    /// The distance from the end of the last read to `offset`, if that read is of the same pack.
    fn gap_before(&self, pack: &Pack, offset: u64) -> Option<u64> {
        let last = self.reads.last()?;
        if !ptr::eq(last.pack, pack) {
            return None;
        }
        Some(offset.saturating_sub(last.file_end()))
    }

    fn buffer_len(&self) -> usize {
        self.reads.last().map_or(0, Read::buffer_end)
    }
}
