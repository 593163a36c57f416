//! The ranks of a layer within a range, read a bounded number of bytes at a time.

use super::chunk::Codec;
use super::{Rank, key};
use crate::error::Result;
use crate::store::{Extent, Fetched, Key, KeyRange, Layer, Pack, Store};
use std::ops::Range;
use std::sync::Arc;

/// What reading from one more pack can add to a buffer, by rounding to pages.
const PACK_OVERHEAD: u64 = 8 << 10;

/// Yields chunks pack by pack: in order for a layer proper, and as overlapping runs for a spill.
pub(super) struct Reader<'a, R> {
    store: &'a Store,
    range: Range<R>,
    max_bytes: u64,
    /// The packs not yet wholly fetched, and the key from which the first is still to be.
    packs: &'a [Arc<Pack>],
    resume: Key,
    fetched: Option<Fetched<'a>>,
    decoded: usize,
}

impl<'a, R: Rank> Reader<'a, R> {
    /// Fetches the first `max_bytes` or so at once.
    pub fn new(
        store: &'a Store,
        layer: &'a Layer,
        range: Range<R>,
        max_bytes: u64,
    ) -> Result<Self> {
        let (packs, resume) = (layer.packs(), key(range.start));
        let mut reader = Self {
            store,
            range,
            max_bytes,
            packs,
            resume,
            fetched: None,
            decoded: 0,
        };
        reader.fetch()?;
        Ok(reader)
    }

    /// Ends the range earlier.
    pub fn limit(&mut self, end: R) {
        self.range.end = end;
    }

    /// The ranks of the next chunk that lie in the range. There may be none.
    pub fn next<'c>(&mut self, codec: &'c mut Codec<R>, bound: R) -> Result<Option<&'c [R]>> {
        if self
            .fetched
            .as_ref()
            .is_some_and(|fetched| self.decoded == fetched.extents().len())
        {
            self.fetch()?;
        }
        let Some(fetched) = &self.fetched else {
            return Ok(None);
        };
        let ranks = fetched.parse(self.decoded, move |entry, bytes| {
            codec.decode(entry, bytes, bound)
        })?;
        self.decoded += 1;
        let ranks = &ranks[..ranks.partition_point(|&rank| rank < self.range.end)];
        Ok(Some(
            &ranks[ranks.partition_point(|&rank| rank < self.range.start)..],
        ))
    }

    fn fetch(&mut self) -> Result<()> {
        (self.fetched, self.decoded) = (None, 0);
        let extents = self.next_extents()?;
        if !extents.is_empty() {
            self.fetched = Some(self.store.fetch(extents)?);
        }
        Ok(())
    }

    fn next_extents(&mut self) -> Result<Vec<Extent<'a>>> {
        let range = KeyRange {
            start: key(self.range.start),
            end: key(self.range.end),
        };
        let (mut extents, mut bytes) = (Vec::new(), 0);
        while let Some((pack, later)) = self.packs.split_first() {
            if range.meets(pack.first, pack.last) {
                let index = self.store.index(pack)?;
                let from = index.partition_point(|entry| entry.last < self.resume);
                for &entry in index[from..]
                    .iter()
                    .take_while(|entry| entry.key < range.end)
                {
                    if bytes >= self.max_bytes && !extents.is_empty() {
                        self.resume = entry.key;
                        return Ok(extents);
                    }
                    bytes += u64::from(entry.len) + size_of::<Extent>() as u64;
                    extents.push(Extent { pack, entry });
                }
                bytes += PACK_OVERHEAD;
            }
            (self.packs, self.resume) = (later, range.start);
        }
        Ok(extents)
    }
}
