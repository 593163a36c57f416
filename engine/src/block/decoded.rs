//! The fetched entries that a job holds in decoded form, and the guard of that memory.
//!
//! An entry's [`content`](Entry::content) is a checksum of its streams from before they were
//! encoded. A decoded entry is compared with it when it is let go, so that one comparison covers
//! the encoder, the decoder and all the time for which the entry was in use.

use super::codec::{Codec, decoded_len};
use super::kernel::SparseSegment;
use super::scratch::Scratch;
use crate::error::{Malformed, Result};
use crate::guard::{Guard, Guards, Site};
use crate::store::{Entry, Fetched};

/// Decodes an entry into `segment`, and compares that with the entry's checksum of its content.
pub(super) fn decode_and_check(
    codec: &mut Codec,
    entry: &Entry,
    bytes: &[u8],
    blocks: usize,
    segment: &mut SparseSegment,
) -> Result<(), Malformed> {
    codec.decode(bytes, blocks, segment)?;
    match entry.content {
        Some(content) if content != segment.content() => {
            Err(Malformed("it decodes to other states than were encoded"))
        }
        _ => Ok(()),
    }
}

/// The fetched entries that are decoded at the moment. They are few of all that were fetched, so
/// they are kept in a short list that is quick to go through.
pub(super) struct DecodedEntries<'a> {
    /// The number of blocks in a segment.
    blocks: usize,
    fetched: &'a Fetched<'a>,
    guards: Guards,
    list: Vec<DecodedEntry>,
    /// For each fetched entry, its position in `list`.
    positions: Vec<Option<usize>>,
    /// The bytes that the segments of `list` take.
    memory: usize,
    /// The most bytes that they and the free buffers should take together.
    max_memory: usize,
}

struct DecodedEntry {
    /// Its index among the fetched entries.
    entry: usize,
    segment: SparseSegment,
    /// The checksum that the segment's streams must have.
    content: u64,
}

impl<'a> DecodedEntries<'a> {
    pub fn new(blocks: usize, fetched: &'a Fetched<'a>, guards: Guards, max_memory: usize) -> Self {
        Self {
            blocks,
            fetched,
            guards,
            list: Vec::new(),
            positions: vec![None; fetched.extents().len()],
            memory: 0,
            max_memory,
        }
    }

    /// The segment of a fetched entry. It fails if that is not decoded, since a job asks only for
    /// what it has had decoded, and so a bit must have flipped.
    pub fn get(&self, entry: usize) -> Result<&SparseSegment> {
        match self.position(entry) {
            Some(position) => Ok(&self.list[position].segment),
            None => Err(Guards::fault("a list of decoded segments")),
        }
    }

    /// Where `entry` is in the list. The list itself must agree, so that a flipped bit cannot make
    /// one entry stand in for another.
    fn position(&self, entry: usize) -> Option<usize> {
        let position = (*self.positions.get(entry)?)?;
        (self.list.get(position)?.entry == entry).then_some(position)
    }

    /// Decodes a fetched entry, unless it is decoded already.
    pub fn decode(&mut self, entry: usize, scratch: &mut Scratch) -> Result<()> {
        if self.position(entry).is_some() {
            return Ok(());
        }
        let mut has_grown = false;
        let (mut segment, stored_content) = self.fetched.parse(entry, |entry, bytes| {
            let mut segment = scratch.take_buffer(decoded_len(bytes)?);
            let memory_before = segment.memory();
            scratch.codec.decode(bytes, self.blocks, &mut segment)?;
            has_grown = segment.memory() > memory_before;
            Ok((segment, entry.content))
        })?;
        // An entry of format 1 has no checksum of its content, so it is guarded from here on.
        let content = stored_content.unwrap_or_else(|| segment.content());
        self.memory += segment.memory();
        if has_grown {
            scratch.trim_free_buffers(self.max_memory.saturating_sub(self.memory));
        }
        segment.expose(self.guards);
        self.positions[entry] = Some(self.list.len());
        self.list.push(DecodedEntry {
            entry,
            segment,
            content,
        });
        self.guards.expose(Site::DecodedList, |random| {
            self.positions[entry] = Some((self.list.len() - 1) ^ 1 << (random % 2));
        });
        Ok(())
    }

    /// Lets go of an entry if it is decoded. It fails if the entry is not what it should have been.
    pub fn release(&mut self, entry: usize, scratch: &mut Scratch) -> Result<()> {
        match self.position(entry) {
            Some(position) => self.release_at(position, scratch),
            None => Ok(()),
        }
    }

    /// Lets go of every entry, as [`DecodedEntries::release`] does.
    pub fn release_all(&mut self, scratch: &mut Scratch) -> Result<()> {
        while let Some(last) = self.list.len().checked_sub(1) {
            self.release_at(last, scratch)?;
        }
        Ok(())
    }

    /// Lets go of entries until the rest fit into `max_bytes`. Those with the highest `last_use` go
    /// first, and are decoded again when they are needed.
    pub fn evict(
        &mut self,
        max_bytes: usize,
        last_use: &[usize],
        scratch: &mut Scratch,
    ) -> Result<()> {
        while self.memory > max_bytes
            && let Some(farthest) =
                (0..self.list.len()).max_by_key(|&at| last_use.get(self.list[at].entry))
        {
            self.release_at(farthest, scratch)?;
        }
        Ok(())
    }

    /// Fails if any entry that is held is not what it should be.
    pub fn audit(&self, scratch: &mut Scratch) -> Result<()> {
        for decoded in &self.list {
            self.check(decoded, scratch)?;
        }
        Ok(())
    }

    fn release_at(&mut self, position: usize, scratch: &mut Scratch) -> Result<()> {
        let removed = self.list.swap_remove(position);
        self.memory = self.memory.saturating_sub(removed.segment.memory());
        if let Some(listed) = self.positions.get_mut(removed.entry) {
            *listed = None;
        }
        if let Some(moved) = self.list.get(position)
            && let Some(listed) = self.positions.get_mut(moved.entry)
        {
            *listed = Some(position);
        }
        self.check(&removed, scratch)?;
        scratch.free_buffers.push(removed.segment);
        Ok(())
    }

    /// Fails unless `decoded` is intact. The pack is blamed if a fresh decoding is wrong too, and
    /// otherwise the memory.
    fn check(&self, decoded: &DecodedEntry, scratch: &mut Scratch) -> Result<()> {
        let segment = &decoded.segment;
        let intact = segment.content() == decoded.content && segment.heads_are_intact();
        if !intact {
            self.fetched.parse(decoded.entry, |entry, bytes| {
                let mut again = SparseSegment::default();
                decode_and_check(&mut scratch.codec, entry, bytes, self.blocks, &mut again)
            })?;
        }
        self.guards
            .require(Guard::DecodedSegments, intact, "a decoded segment")
    }
}
