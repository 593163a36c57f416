//! Reads the ranks that a layer or a spill has within a range, a bounded number of bytes at a time.

use super::chunk::Codec;
use super::pack_list::PackList;
use super::sum::Sum;
use super::work::WorkCounter;
use super::{General, Rank, key, keys};
use crate::error::Result;
use crate::guard::{Checked, Guard, Guards, Site, fingerprint};
use crate::store::{Extent, Fetched, Key, Store};
use std::ops::Range;

/// Reads are rounded to whole pages, so each pack can add this many bytes to a fetch.
const PACK_OVERHEAD_BYTES: u64 = 8 << 10;

/// Yields the chunks of one pack after another. The ranks of a layer therefore come in ascending
/// order. Those of a spill, whose packs overlap, come as one ascending sequence for each pack.
pub(super) struct Reader<'a, R> {
    store: &'a Store,
    packs: PackList<'a>,
    work: &'a WorkCounter,
    /// About how many bytes to fetch at a time.
    max_bytes: u64,
    /// The chunks of the last fetch, or `None` once all chunks have been read.
    fetched: Option<Fetched<'a>>,
    /// The fingerprint that each of those had when it was chosen.
    fingerprints: Vec<u64>,
    cursor: Checked<Cursor<R>>,
}

/// What a reader is to read, and how far it has come.
#[derive(Hash)]
struct Cursor<R> {
    range: Range<R>,
    /// A number above every rank.
    bound: R,
    /// The first pack that has not been fetched in full, and the key at which to go on in it.
    next_pack: usize,
    next_key: Key,
    /// The chunks of the last fetch that have yet to be decoded.
    waiting: Range<usize>,
}

/// Some ranks that have just been decoded.
pub(super) struct Chunk<'a, R> {
    pub ranks: &'a [R],
    /// The sum that they had in the decoder.
    pub sum: Sum<R>,
}

impl<R: Rank> Chunk<'_, R> {
    /// Fails if a bit of the ranks has flipped. Whoever uses them calls this afterwards, unless it
    /// passes `sum` on with them.
    pub fn check(&self, guards: Guards) -> Result<()> {
        let intact = Sum::of(self.ranks) == self.sum;
        guards.require(Guard::DecodedRanks, intact, "states that had been decoded")
    }
}

impl<'a, R: Rank> Reader<'a, R> {
    /// Makes a reader, and fetches its first chunks at once.
    pub fn new(
        engine: &'a General<R>,
        store: &'a Store,
        packs: PackList<'a>,
        range: Range<R>,
        max_bytes: u64,
    ) -> Result<Self> {
        let mut reader = Self {
            store,
            packs,
            work: &engine.work,
            max_bytes,
            fetched: None,
            fingerprints: Vec::new(),
            cursor: Checked::new(Cursor {
                next_pack: 0,
                next_key: key(range.start),
                range,
                bound: engine.states.bound(),
                waiting: 0..0,
            }),
        };
        reader.fetch()?;
        Ok(reader)
    }

    /// Moves the end of the range down to `end`.
    pub fn end_at(&mut self, end: R) {
        self.cursor.update(|cursor| cursor.range.end = end);
    }

    /// Decodes the next chunk, and returns those of its ranks that lie in the range. There may be
    /// none even though more chunks follow. After the last chunk it returns `None`.
    pub fn next_chunk<'c>(&mut self, codec: &'c mut Codec<R>) -> Result<Option<Chunk<'c, R>>> {
        let guards = self.store.limits().guards;
        self.expose(guards);
        self.require(self.cursor.is_intact())?;
        if self.cursor.waiting.is_empty() {
            self.fetch()?;
        }
        let next = self.cursor.update(|cursor| cursor.waiting.next());
        let (Some(number), Some(fetched)) = (next, &self.fetched) else {
            self.require(next.is_none() && self.cursor.is_intact())?;
            return Ok(None);
        };
        let extent = fetched.extents().get(number).map(fingerprint_of);
        self.require(extent.as_ref() == self.fingerprints.get(number))?;

        let bound = self.cursor.bound;
        let decode = |codec: &mut Codec<R>| {
            fetched.parse(number, |entry, bytes| {
                codec.decode(entry, bytes, bound, guards)
            })
        };
        let mut sum = decode(codec).or_else(|error| {
            // If a new decoder can read the chunk, the fault was not in the pack.
            let is_sound = decode(&mut Codec::new()).is_ok();
            guards.require(Guard::DecodedRanks, !is_sound, "a decoder of states")?;
            Err(error)
        })?;
        codec.expose_ranks(guards);

        let ranks = codec.ranks();
        let range = &self.cursor.range;
        let (ranks, above) = ranks.split_at(ranks.partition_point(|&rank| rank < range.end));
        let (below, ranks) = ranks.split_at(ranks.partition_point(|&rank| rank < range.start));
        self.work.count(|work| {
            work.decoded_ranks += sum.count;
            work.useful_ranks += ranks.len() as u64;
        });
        sum -= Sum::of(below);
        sum -= Sum::of(above);
        Ok(Some(Chunk { ranks, sum }))
    }

    fn require(&self, intact: bool) -> Result<()> {
        let guards = self.store.limits().guards;
        guards.require(Guard::JobRanges, intact, "the list of what a task reads")
    }

    fn expose(&mut self, guards: Guards) {
        guards.expose(Site::ReaderCursor, |random| {
            let cursor = self.cursor.unguarded();
            match random % 3 {
                0 => cursor.waiting.start ^= 1,
                1 => cursor.waiting.end ^= 1,
                _ => cursor.next_pack ^= 1,
            }
        });
    }

    fn fetch(&mut self) -> Result<()> {
        // The old bytes are released first, so that two fetches are never in memory together.
        self.fetched = None;
        self.fingerprints.clear();
        let mut extents = self.next_extents()?;
        self.cursor
            .update(|cursor| cursor.waiting = 0..self.fingerprints.len());
        if let Some(extent) = extents.last_mut() {
            self.store
                .limits()
                .guards
                .expose(Site::ReaderExtents, |random| {
                    extent.entry.states ^= 1 << (random % 4);
                });
            self.fetched = Some(self.store.fetch(extents)?);
        }
        Ok(())
    }

    /// Chooses the chunks of the next fetch. There is at least one unless none is left.
    fn next_extents(&mut self) -> Result<Vec<Extent<'a>>> {
        let keys = keys(&self.cursor.range);
        let packs = self.packs;
        let mut next_key = self.cursor.next_key;
        let mut extents = Vec::new();
        let mut bytes = 0;
        for number in self.cursor.next_pack..packs.len() {
            let pack = packs.get(number, self.store.limits().guards)?;
            if keys.meets(pack.first, pack.last) {
                self.work.count(|work| work.index_searches += 1);
                let index = self.store.index(pack)?;
                let first = index.partition_point(|entry| entry.last < next_key);
                for &entry in &index[first..] {
                    if entry.key >= keys.end {
                        break;
                    }
                    if bytes >= self.max_bytes && !extents.is_empty() {
                        self.go_on_at(number, entry.key);
                        return Ok(extents);
                    }
                    bytes += u64::from(entry.len) + size_of::<Extent>() as u64;
                    let extent = Extent { pack, entry };
                    self.fingerprints.push(fingerprint_of(&extent));
                    extents.push(extent);
                }
                bytes += PACK_OVERHEAD_BYTES;
            }
            next_key = keys.start;
        }
        self.go_on_at(packs.len(), keys.start);
        Ok(extents)
    }

    fn go_on_at(&mut self, pack: usize, key: Key) {
        self.cursor.update(|cursor| {
            cursor.next_pack = pack;
            cursor.next_key = key;
        });
    }
}

fn fingerprint_of(extent: &Extent) -> u64 {
    fingerprint(&(std::ptr::from_ref(extent.pack), extent.entry))
}
