//! Reads the ranks that a layer or a spill has within a range, a bounded number of bytes at a time.

use super::chunk::Codec;
use super::{Rank, key};
use crate::error::Result;
use crate::store::{Extent, Fetched, Key, KeyRange, Layer, Pack, Store};
use std::ops::Range;
use std::sync::Arc;

/// Reads are rounded to whole pages, so each pack can add this many bytes to a fetch.
const PACK_OVERHEAD_BYTES: u64 = 8 << 10;

/// Yields the chunks of one pack after another. The ranks of a layer therefore come in ascending
/// order. Those of a spill, whose packs overlap, come as one ascending sequence for each pack.
pub(super) struct Reader<'a, R> {
    store: &'a Store,
    range: Range<R>,
    /// About how many bytes to fetch at a time.
    max_bytes: u64,
    /// The packs that have not been fetched in full.
    packs: &'a [Arc<Pack>],
    /// The key at which the next fetch starts, in the first of `packs`.
    next_key: Key,
    /// The chunks of the last fetch, or `None` once all chunks have been read.
    fetched: Option<Fetched<'a>>,
    /// How many of those chunks have been decoded.
    decoded: usize,
}

impl<'a, R: Rank> Reader<'a, R> {
    /// Makes a reader, and fetches its first chunks at once.
    pub fn new(
        store: &'a Store,
        layer: &'a Layer,
        range: Range<R>,
        max_bytes: u64,
    ) -> Result<Self> {
        let mut reader = Self {
            store,
            next_key: key(range.start),
            range,
            max_bytes,
            packs: layer.packs(),
            fetched: None,
            decoded: 0,
        };
        reader.fetch()?;
        Ok(reader)
    }

    /// Moves the end of the range down to `end`.
    pub fn end_at(&mut self, end: R) {
        self.range.end = end;
    }

    /// Decodes the next chunk, and returns those of its ranks that lie in the range. There may be
    /// none even though more chunks follow. After the last chunk it returns `None`.
    pub fn next_chunk<'c>(&mut self, codec: &'c mut Codec<R>, bound: R) -> Result<Option<&'c [R]>> {
        if let Some(fetched) = &self.fetched
            && self.decoded == fetched.extents().len()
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
        let end = ranks.partition_point(|&rank| rank < self.range.end);
        let start = ranks[..end].partition_point(|&rank| rank < self.range.start);
        Ok(Some(&ranks[start..end]))
    }

    fn fetch(&mut self) -> Result<()> {
        // The old bytes are released first, so that two fetches are never in memory together.
        self.fetched = None;
        self.decoded = 0;
        let extents = self.next_extents()?;
        if !extents.is_empty() {
            self.fetched = Some(self.store.fetch(extents)?);
        }
        Ok(())
    }

    /// Chooses the chunks of the next fetch. There is at least one unless none is left.
    fn next_extents(&mut self) -> Result<Vec<Extent<'a>>> {
        let keys = KeyRange {
            start: key(self.range.start),
            end: key(self.range.end),
        };
        let mut extents = Vec::new();
        let mut bytes = 0;
        while let Some((pack, later_packs)) = self.packs.split_first() {
            if keys.meets(pack.first, pack.last) {
                let index = self.store.index(pack)?;
                let first = index.partition_point(|entry| entry.last < self.next_key);
                for &entry in &index[first..] {
                    if entry.key >= keys.end {
                        break;
                    }
                    if bytes >= self.max_bytes && !extents.is_empty() {
                        self.next_key = entry.key;
                        return Ok(extents);
                    }
                    bytes += u64::from(entry.len) + size_of::<Extent>() as u64;
                    extents.push(Extent { pack, entry });
                }
                bytes += PACK_OVERHEAD_BYTES;
            }
            self.packs = later_packs;
            self.next_key = keys.start;
        }
        Ok(extents)
    }
}
