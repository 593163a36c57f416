//! Fills a new pack in memory, and seals it.
//!
//! A draft waits in memory for as long as its task takes, and a bit of it may flip meanwhile. The
//! parity cannot mend that, since it would be computed from the wrong bytes. So sealing computes
//! the parity first, and then compares each entry with the checksum that it got when it was new.
//! An earlier flip fails that comparison, and a later one is within the parity's reach.

use super::buffer::Buffer;
use super::edges::Edges;
use super::key::{Key, KeyRange};
use super::pack::{Entry, Identity, Pack, Stage, Tally, checksum};
use super::pack_format::{self, HEADER_BYTES, VERSION};
use super::parity::{self, Columns};
use super::resident::Residence;
use crate::Depth;
use crate::error::Result;
use crate::guard::{Checked, Guard, Guards, Site, fingerprint};
use std::sync::OnceLock;

/// What the user is told has changed, if a draft fails a check.
const A_NEW_PACK: &str = "a pack that was being filled";

/// A pack that is being filled, in memory.
pub(crate) struct Draft {
    /// Whether the pack is expected never to leave a memory that has plenty of room. Its entries
    /// are then not worth compressing.
    pub is_short_lived: bool,
    identity: Identity,
    depth: Depth,
    stage: Stage,
    guards: Guards,
    /// The header, and the entries so far.
    bytes: Buffer,
    entries: Vec<Entry>,
    /// The sum of the fingerprints of `entries`.
    entries_fingerprint: u64,
    tally: Checked<Tally>,
    edges: Checked<Edges>,
}

/// A finished pack that has yet to be added to the store.
pub(crate) struct SealedPack {
    pub(super) pack: Pack,
    pub(super) bytes: Buffer,
    pub(super) index: Checked<Vec<Entry>>,
}

impl Draft {
    pub(super) fn new(
        identity: Identity,
        depth: Depth,
        stage: Stage,
        guards: Guards,
        mut bytes: Buffer,
    ) -> Self {
        bytes.extend_from_slice(&pack_format::header(VERSION, identity, depth, stage));
        Self {
            is_short_lived: false,
            identity,
            depth,
            stage,
            guards,
            bytes,
            entries: Vec::new(),
            entries_fingerprint: 0,
            tally: Checked::default(),
            edges: Checked::default(),
        }
    }

    /// Adds an entry for the keys from `key` to `last`, which must be above those of all earlier
    /// entries. `write` appends the entry's bytes to the buffer, and returns its
    /// [`content`](Entry::content).
    pub fn push(
        &mut self,
        key: Key,
        last: Key,
        states: u64,
        write: impl FnOnce(&mut Buffer) -> Option<u64>,
    ) {
        let is_above_others = self.entries.last().is_none_or(|entry| entry.last < key);
        assert!(key <= last && is_above_others, "keys out of order");
        let offset = self.bytes.len();
        let content = write(&mut self.bytes);
        let payload = &self.bytes[offset..];
        let entry = Entry {
            key,
            last,
            states,
            offset: offset as u64,
            len: u32::try_from(payload.len()).expect("an entry is far smaller than 4 GiB"),
            checksum: checksum(payload),
            content: content.filter(|&content| content != pack_format::NO_CONTENT),
        };
        self.entries_fingerprint = self.entries_fingerprint.wrapping_add(fingerprint(&entry));
        self.entries.push(entry);
    }

    /// Lets `count` add to the states that the pack stands for. Whoever pushes an entry of a layer
    /// must do so.
    pub fn count_states(&mut self, count: impl FnOnce(&mut Tally)) {
        self.tally.update(count);
    }

    /// Adds to the moves that land on the keys of this draft's piece.
    pub fn count_edges(&mut self, edges: Edges) {
        self.edges.update(|sum| sum.add(edges));
    }

    /// The moves that have been counted.
    pub fn edges(&self) -> Checked<Edges> {
        self.edges.clone()
    }

    /// The entry that was pushed last, and its bytes as they lie in the pack.
    pub fn last_entry(&self) -> Option<(&Entry, &[u8])> {
        let entry = self.entries.last()?;
        Some((entry, self.bytes.get(entry.range())?))
    }

    /// The size of the pack so far.
    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }

    /// The number of entries so far.
    pub fn entries(&self) -> usize {
        self.entries.len()
    }

    /// Finishes the pack that came of sweeping `covers`. A draft without entries gives no pack. It
    /// fails if a bit of the draft has flipped.
    pub fn seal(mut self, covers: KeyRange) -> Result<Option<SealedPack>> {
        if self.entries.is_empty() {
            return Ok(None);
        }
        self.expose();
        let index_at = self.bytes.len() as u64;
        let index = pack_format::encode_index(covers, &self.entries);
        let checksum = pack_format::pack_checksum(&self.bytes[..HEADER_BYTES], &index);
        self.bytes.extend_from_slice(&index);
        self.bytes
            .extend_from_slice(&pack_format::trailer(index_at, checksum));
        let parity = parity::period_for(self.bytes.len());

        let mut pack = Pack {
            depth: self.depth,
            stage: self.stage,
            checksum,
            bytes: (self.bytes.len() + parity) as u64,
            index_at,
            parity: parity as u64,
            first: self.entries[0].key,
            last: self.entries[self.entries.len() - 1].last,
            covers,
            tally: (*self.tally).clone(),
            resident: Residence::default(),
            disk: OnceLock::new(),
            fingerprint: 0,
        };
        pack.fingerprint = pack.current_fingerprint();
        self.entries.shrink_to_fit();
        let index = Checked::new(std::mem::take(&mut self.entries));

        let bytes_are_intact = self.append_parity(&pack, &index);
        let intact = bytes_are_intact && self.tally.is_intact() && self.is_index_of(&pack, &index);
        self.guards.require(Guard::NewPack, intact, A_NEW_PACK)?;
        self.guards.expose_bytes(
            Site::FinishedPack,
            &mut self.bytes[HEADER_BYTES..index_at as usize],
        );
        Ok(Some(SealedPack {
            pack,
            bytes: self.bytes,
            index,
        }))
    }

    /// Appends the parity, and returns whether every entry still had its checksum once it had gone
    /// into the parity. Both read an entry in turn, so it comes from memory only once.
    fn append_parity(&mut self, pack: &Pack, entries: &[Entry]) -> bool {
        let mut columns = Columns::new(pack.parity as usize);
        let mut intact = true;
        columns.add(0, &self.bytes[..HEADER_BYTES]);
        for entry in entries {
            let Some(bytes) = self.bytes.get(entry.range()) else {
                return false;
            };
            columns.add(entry.offset as usize, bytes);
            intact &= checksum(bytes) == entry.checksum;
        }
        let index_at = pack.index_at as usize;
        columns.add(index_at, &self.bytes[index_at..]);

        let parity_at = self.bytes.len();
        self.bytes.resize(pack.bytes as usize);
        self.bytes[parity_at..].fill(0);
        columns.apply(parity_at, &mut self.bytes[parity_at..]);
        intact
    }

    /// Whether `entries` are those that were pushed, and are what the written index reads back as.
    fn is_index_of(&self, pack: &Pack, entries: &[Entry]) -> bool {
        let sum = entries.iter().map(fingerprint).fold(0, u64::wrapping_add);
        let Some(tail) = self
            .bytes
            .get(pack.index_at as usize..pack.parity_at() as usize)
        else {
            return false;
        };
        let read_back = pack.parse_index(self.identity, &self.bytes, tail);
        sum == self.entries_fingerprint && read_back.is_ok_and(|read| read == entries)
    }

    fn expose(&mut self) {
        let guards = self.guards;
        guards.expose_bytes(Site::DraftBytes, &mut self.bytes);
        guards.expose(Site::DraftIndex, |random| {
            let at = (random >> 8) as usize % self.entries.len();
            match random % 3 {
                0 => self.entries[at].states ^= 1,
                1 => self.entries[at].checksum ^= 1 << (random % 64),
                _ => self.tally.unguarded().states ^= 1,
            }
        });
    }
}
