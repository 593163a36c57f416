//! Packs: immutable files that hold a run of a layer's entries and their index. `docs/file-format.md` has the bytes.

use super::buffer::Buffer;
use super::key::{Key, KeyRange};
use super::varint;
use crate::Depth;
use crate::error::Malformed;
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;
use twox_hash::XxHash3_64;

const MAGIC: &[u8; 8] = b"puzgpack";
const VERSION: u32 = 1;
pub(super) const HEADER_BYTES: usize = 40;
/// The index's offset and the pack's checksum.
const TRAILER_BYTES: usize = 16;
const EXTENSION: &str = ".pack";

pub(crate) fn checksum(bytes: &[u8]) -> u64 {
    XxHash3_64::oneshot(bytes)
}

/// 64 bits that JSON carries as 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Digest(pub u64);

impl std::fmt::Display for Digest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}

impl TryFrom<String> for Digest {
    type Error = std::num::ParseIntError;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(&hex, 16).map(Self)
    }
}

/// Ties a pack to its run and puzzle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Identity {
    /// Drawn at random when the run began.
    pub run: Digest,
    /// A checksum of what is searched, and how.
    pub subject: Digest,
}

/// What a pack's entries are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stage {
    /// Children on their way to a layer, duplicates and all.
    Spill = 1,
    /// A layer's states.
    Layer = 0,
}

/// A number of states, and its split by the blank's cell where there is a blank.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub states: u64,
    /// Ends at the last cell that has any states.
    pub by_blank: Vec<u64>,
}

impl Tally {
    pub fn add(&mut self, blank: Option<usize>, states: u64) {
        self.states = self.states.saturating_add(states);
        if let Some(cell) = blank.filter(|_| states > 0) {
            self.by_blank.resize(self.by_blank.len().max(cell + 1), 0);
            self.by_blank[cell] = self.by_blank[cell].saturating_add(states);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        let states = self.states.saturating_add(other.states);
        other
            .by_blank
            .iter()
            .enumerate()
            .for_each(|(cell, &states)| self.add(Some(cell), states));
        self.states = states;
    }
}

/// One pack, as the manifest lists it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Pack {
    pub depth: Depth,
    pub stage: Stage,
    /// Covers the header and the index, which holds the checksum of each entry.
    pub checksum: Digest,
    pub bytes: u64,
    pub index_at: u64,
    /// The lowest and highest key of its entries.
    pub first: Key,
    pub last: Key,
    /// The part of its sweep that made it: sweeping that range again makes its entries again.
    pub covers: KeyRange,
    /// The states that it stands for, mirror images included. Zero for a spill.
    pub tally: Tally,
    /// The file's bytes, for a pack of a small layer: it gets a file only if it lives to see a commit.
    #[serde(skip)]
    pub resident: Option<Vec<u8>>,
    /// Which of the store's disks has the file, once there is one.
    #[serde(skip)]
    pub disk: OnceLock<usize>,
}

/// One line of a pack's index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub key: Key,
    /// The highest key that the entry speaks for: `key` itself for a segment, the last rank for a chunk.
    pub last: Key,
    /// The states stored in it.
    pub states: u64,
    pub offset: u64,
    pub len: u32,
    pub checksum: u64,
}

impl Pack {
    /// The checksum makes the name unique, so writers need not agree on numbers.
    pub fn name(&self) -> String {
        let stage = if self.stage == Stage::Spill {
            "-spill"
        } else {
            ""
        };
        format!("{:04}{stage}-{}{EXTENSION}", self.depth.0, self.checksum)
    }

    /// Whether [`Pack::name`] could have made `name`.
    pub fn is_name(name: &str) -> bool {
        let parts = name
            .strip_suffix(EXTENSION)
            .and_then(|stem| stem.rsplit_once('-'));
        parts.is_some_and(|(depth, digest)| {
            let depth = depth.strip_suffix("-spill").unwrap_or(depth);
            depth.parse::<u32>().is_ok()
                && digest.len() == 16
                && u64::from_str_radix(digest, 16).is_ok()
        })
    }

    /// Checks a pack's first bytes and its `tail`, from the index on, against this record, and reads the index.
    pub(super) fn parse_index(
        &self,
        identity: Identity,
        head: &[u8],
        tail: &[u8],
    ) -> Result<Vec<Entry>, Malformed> {
        let expected = header(identity, self.depth, self.stage);
        let fields = [
            (0..8, "it is not a pack"),
            (8..12, "it has another format version"),
            (12..20, "it belongs to another depth"),
            (24..32, "it belongs to another run"),
            (20..40, "it belongs to another puzzle"),
        ];
        if let Some((_, cause)) = fields
            .into_iter()
            .find(|(at, _)| head.get(at.clone()) != expected.get(at.clone()))
        {
            return Err(Malformed(cause));
        }
        let (mut index, end) = tail
            .split_last_chunk::<TRAILER_BYTES>()
            .ok_or(Malformed("it has no index"))?;
        if *end != trailer(self.index_at, self.checksum) || seal(&expected, index) != self.checksum
        {
            return Err(Malformed(
                "its index is not the one that the manifest lists",
            ));
        }
        let covers = KeyRange {
            start: Key(varint::take_wide(&mut index)?),
            end: Key(varint::take_wide(&mut index)?),
        };
        let (mut entries, mut offset) = (Vec::<Entry>::new(), HEADER_BYTES as u64);
        while !index.is_empty() {
            let entry = parse_entry(&mut index, entries.last().map(|entry| entry.last), offset)?;
            offset += u64::from(entry.len);
            entries.push(entry);
        }
        let keys = entries
            .first()
            .zip(entries.last())
            .map(|(first, last)| (first.key, last.last));
        if offset != self.index_at || covers != self.covers || keys != Some((self.first, self.last))
        {
            return Err(Malformed("its index does not describe it"));
        }
        Ok(entries)
    }
}

fn parse_entry(index: &mut &[u8], before: Option<Key>, offset: u64) -> Result<Entry, Malformed> {
    const BAD: Malformed = Malformed("its index has an impossible entry");
    let mut after = |key: Key| {
        key.0
            .checked_add(varint::take_wide(index)?)
            .map(Key)
            .ok_or(BAD)
    };
    let key = after(before.unwrap_or_default())?;
    let last = after(key)?;
    let (states, len) = (
        varint::take(index)?,
        varint::take(index)?.try_into().map_err(|_| BAD)?,
    );
    let (checksum, rest) = index
        .split_first_chunk()
        .filter(|_| before != Some(key))
        .ok_or(BAD)?;
    *index = rest;
    Ok(Entry {
        key,
        last,
        states,
        offset,
        len,
        checksum: u64::from_le_bytes(*checksum),
    })
}

fn header(identity: Identity, depth: Depth, stage: Stage) -> Vec<u8> {
    let narrow = [VERSION, depth.0, stage as u32, 0].map(u32::to_le_bytes);
    let wide = [identity.run.0, identity.subject.0].map(u64::to_le_bytes);
    [MAGIC, narrow.as_flattened(), wide.as_flattened()].concat()
}

fn trailer(index_at: u64, checksum: Digest) -> [u8; TRAILER_BYTES] {
    (u128::from(checksum.0) << 64 | u128::from(index_at)).to_le_bytes()
}

fn seal(header: &[u8], index: &[u8]) -> Digest {
    Digest(XxHash3_64::oneshot_with_seed(checksum(header), index))
}

/// A pack being filled, in memory.
pub(crate) struct Draft {
    depth: Depth,
    stage: Stage,
    bytes: Buffer,
    entries: Vec<Entry>,
    pub tally: Tally,
}

/// A finished pack that has yet to be handed to the store.
pub(crate) struct SealedPack {
    pub(super) pack: Pack,
    pub(super) bytes: Buffer,
    pub(super) index: Vec<Entry>,
}

impl Draft {
    pub(super) fn new(identity: Identity, depth: Depth, stage: Stage, mut bytes: Buffer) -> Self {
        bytes.extend_from_slice(&header(identity, depth, stage));
        Self {
            depth,
            stage,
            bytes,
            entries: Vec::new(),
            tally: Tally::default(),
        }
    }

    /// Adds an entry, above all earlier ones, whose bytes `write` appends to the buffer.
    pub fn push(&mut self, key: Key, last: Key, states: u64, write: impl FnOnce(&mut Buffer)) {
        assert!(
            key <= last && self.entries.last().is_none_or(|entry| entry.last < key),
            "keys out of order"
        );
        let offset = self.bytes.len();
        write(&mut self.bytes);
        let payload = &self.bytes[offset..];
        let len = payload
            .len()
            .try_into()
            .expect("an entry is far smaller than 4 GiB");
        self.entries.push(Entry {
            key,
            last,
            states,
            offset: offset as u64,
            len,
            checksum: checksum(payload),
        });
    }

    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }

    pub fn entries(&self) -> usize {
        self.entries.len()
    }

    /// Finishes the pack. Without entries there is none.
    pub fn seal(self, covers: KeyRange) -> Option<SealedPack> {
        let Self {
            depth,
            stage,
            mut bytes,
            entries,
            tally,
        } = self;
        let (first, last) = (entries.first()?.key, entries.last()?.last);
        let (mut index, mut before) = (Vec::new(), Key::MIN);
        // Two spills may hold the same children; the range that they came of tells their checksums apart.
        varint::put_wide(&mut index, covers.start.0);
        varint::put_wide(&mut index, covers.end.0);
        for entry in &entries {
            varint::put_wide(&mut index, entry.key.0 - before.0);
            varint::put_wide(&mut index, entry.last.0 - entry.key.0);
            varint::put(&mut index, entry.states);
            varint::put(&mut index, entry.len.into());
            index.extend(entry.checksum.to_le_bytes());
            before = entry.last;
        }
        let (index_at, checksum) = (bytes.len() as u64, seal(&bytes[..HEADER_BYTES], &index));
        bytes.extend_from_slice(&index);
        bytes.extend_from_slice(&trailer(index_at, checksum));
        let (size, resident, disk) = (bytes.len() as u64, None, OnceLock::new());
        let pack = Pack {
            depth,
            stage,
            checksum,
            bytes: size,
            index_at,
            first,
            last,
            covers,
            tally,
            resident,
            disk,
        };
        Some(SealedPack {
            pack,
            bytes,
            index: entries,
        })
    }
}
