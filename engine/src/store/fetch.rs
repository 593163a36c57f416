//! Reading many entries with few calls.

use super::buffer::Buffer;
use super::storage::PAGE;
use super::{Entry, Pack, Store, checksum};
use crate::error::{Error, Malformed, Result};
use std::sync::atomic::Ordering::Relaxed;

/// Reading through a gap of this size costs less than another call.
const MAX_GAP: u64 = 64 << 10;
const SCAN_BYTES: u64 = 4 << 20;

/// An entry, and the pack that holds it.
#[derive(Clone, Copy)]
pub(crate) struct Extent<'a> {
    pub pack: &'a Pack,
    pub entry: Entry,
}

/// One call: `len` bytes from `offset`, which is on a page, to `at` in the buffer.
struct Read<'a> {
    pack: &'a Pack,
    offset: u64,
    len: usize,
    at: usize,
}

/// The bytes of some entries.
pub(crate) struct Fetched<'a> {
    store: &'a Store,
    extents: Vec<Extent<'a>>,
    /// Where each entry of a pack that is not resident lies in `buffer`.
    places: Vec<usize>,
    buffer: Buffer,
}

impl Store {
    /// Reads `extents`, in the order of the files, into at most about one and a half times their size.
    pub fn fetch<'a>(&'a self, extents: Vec<Extent<'a>>) -> Result<Fetched<'a>> {
        let (reads, places) = coalesce(&extents);
        let mut buffer = self.inputs.take(
            reads
                .last()
                .map_or(0, |read| read.at + read.len.next_multiple_of(PAGE)),
        );
        for reads in reads.chunk_by(|a, b| std::ptr::eq(a.pack, b.pack)) {
            self.with_file(reads[0].pack, self.limits.caching, |file| {
                reads.iter().try_for_each(
                    |&Read {
                         offset, len, at, ..
                     }| {
                        file.fill_at(
                            offset,
                            &mut buffer[at..at + len.next_multiple_of(PAGE)],
                            len,
                        )
                    },
                )
            })?;
        }
        self.traffic
            .read
            .fetch_add(reads.iter().map(|read| read.len as u64).sum(), Relaxed);
        Ok(Fetched {
            store: self,
            extents,
            places,
            buffer,
        })
    }

    /// Hands each entry of a pack to `parse`, checked and in order, reading a few megabytes at a time.
    pub fn scan(
        &self,
        pack: &Pack,
        mut parse: impl FnMut(&Entry, &[u8]) -> Result<(), Malformed>,
    ) -> Result<()> {
        for batch in self
            .index(pack)?
            .chunk_by(|a, b| a.offset / SCAN_BYTES == b.offset / SCAN_BYTES)
        {
            let fetched =
                self.fetch(batch.iter().map(|&entry| Extent { pack, entry }).collect())?;
            (0..batch.len()).try_for_each(|i| fetched.parse(i, &mut parse))?;
        }
        Ok(())
    }
}

fn coalesce<'a>(extents: &[Extent<'a>]) -> (Vec<Read<'a>>, Vec<usize>) {
    let mut order: Vec<usize> = (0..extents.len())
        .filter(|&i| extents[i].pack.resident.is_none())
        .collect();
    order.sort_unstable_by_key(|&i| (std::ptr::from_ref(extents[i].pack), extents[i].entry.offset));
    let mut spare: u64 = order
        .iter()
        .map(|&i| u64::from(extents[i].entry.len))
        .sum::<u64>()
        / 2;
    let (mut reads, mut places) = (Vec::<Read>::new(), vec![0; extents.len()]);
    for i in order {
        let Extent { pack, entry } = extents[i];
        let offset = entry.offset / PAGE as u64 * PAGE as u64;
        let open = reads.last().filter(|read| std::ptr::eq(read.pack, pack));
        let gap = open.map(|read| {
            offset.saturating_sub(read.offset + read.len.next_multiple_of(PAGE) as u64)
        });
        match gap.filter(|&gap| gap <= MAX_GAP.min(spare)) {
            Some(gap) => spare -= gap,
            None => {
                let at = reads
                    .last()
                    .map_or(0, |read| read.at + read.len.next_multiple_of(PAGE));
                reads.push(Read {
                    pack,
                    offset,
                    len: 0,
                    at,
                });
            }
        }
        let read = reads
            .last_mut()
            .expect("a read was open, or has just been added");
        let start = (entry.offset - read.offset) as usize;
        read.len = read.len.max(start + entry.len as usize);
        places[i] = read.at + start;
    }
    (reads, places)
}

impl<'a> Fetched<'a> {
    /// What was asked for, in the order of asking.
    pub fn extents(&self) -> &[Extent<'a>] {
        &self.extents
    }

    /// Checks the bytes of the `i`th extent and hands them to `parse`. A failure names the file.
    pub fn parse<T>(
        &self,
        i: usize,
        parse: impl FnOnce(&Entry, &[u8]) -> Result<T, Malformed>,
    ) -> Result<T> {
        let Extent { pack, entry } = &self.extents[i];
        let bytes = match &pack.resident {
            Some(bytes) => &bytes[entry.offset as usize..],
            None => &self.buffer[self.places[i]..],
        };
        let bytes = &bytes[..entry.len as usize];
        let sound = checksum(bytes) == entry.checksum;
        let parsed = if sound {
            parse(entry, bytes)
        } else {
            Err(Malformed("its checksum is wrong"))
        };
        parsed.map_err(|cause| {
            Error::damaged(
                self.store.path(pack),
                format_args!("in the entry at byte {}, {cause}", entry.offset),
            )
        })
    }
}
