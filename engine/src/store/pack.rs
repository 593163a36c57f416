//! What the manifest and the index say about a pack, which is an immutable file that holds some of
//! a layer's entries. The bytes of the file are written and parsed in `pack_format`.

use super::key::{Key, KeyRange};
use super::resident::Residence;
use crate::Depth;
use crate::guard::fingerprint;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;
use twox_hash::XxHash3_64;

const EXTENSION: &str = ".pack";
/// This follows the depth in the name of a spill's pack.
const SPILL_SUFFIX: &str = "-spill";

/// The checksum that guards entries, indexes and manifests.
pub(crate) fn checksum(bytes: &[u8]) -> u64 {
    XxHash3_64::oneshot(bytes)
}

/// A checksum or an identifier. It is written as 16 hexadecimal digits, since many readers of JSON
/// would round a number of 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Digest(pub u64);

impl Digest {
    /// The length of a digest's text.
    pub const DIGITS: usize = 16;

    /// Whether `text` has the form in which a digest is written.
    pub fn is_text(text: &str) -> bool {
        text.len() == Self::DIGITS && u64::from_str_radix(text, 16).is_ok()
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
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

/// Ties a pack to its run and its puzzle, so that a file from elsewhere is never taken for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Identity {
    /// A number that was drawn at random when the run began.
    pub run: Digest,
    /// A checksum of what is searched, and by which method.
    pub subject: Digest,
}

/// What a pack's entries hold. The numbers are stored in the pack's header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stage {
    /// The children of a layer's states, before duplicates are removed. Only the general engine
    /// writes these.
    Spill = 1,
    /// A layer's states.
    Layer = 0,
}

/// A number of states. For a puzzle, it is also split by the cell that the blank is on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub states: u64,
    /// The states with the blank on each cell. The list never ends in a zero, so equal counts have
    /// equal lists.
    pub by_blank: Vec<u64>,
    /// The moves that the states have, modulo 2^64. They are counted only for an additive pattern,
    /// where they do not follow from the blank's cell.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub moves: u64,
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}

impl Tally {
    /// Counts some more states, whose blank, if they have one, is on the cell `blank`.
    pub fn add(&mut self, blank: Option<usize>, states: u64) {
        self.states = self.states.saturating_add(states);
        if let Some(cell) = blank {
            self.add_to_cell(cell, states);
        }
    }

    /// Adds all that `other` has counted.
    pub fn merge(&mut self, other: &Self) {
        self.states = self.states.saturating_add(other.states);
        self.moves = self.moves.wrapping_add(other.moves);
        for (cell, &states) in other.by_blank.iter().enumerate() {
            self.add_to_cell(cell, states);
        }
    }

    fn add_to_cell(&mut self, cell: usize, states: u64) {
        if states == 0 {
            return;
        }
        if self.by_blank.len() <= cell {
            self.by_blank.resize(cell + 1, 0);
        }
        self.by_blank[cell] = self.by_blank[cell].saturating_add(states);
    }
}

/// One pack, as the manifest lists it.
#[derive(Debug, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub(crate) struct Pack {
    pub depth: Depth,
    pub stage: Stage,
    /// The checksum of the header and the index. The index in turn has the checksum of each entry.
    pub checksum: Digest,
    /// The size of the file.
    pub bytes: u64,
    /// The offset of the index in the file.
    pub index_at: u64,
    /// The length of the parity that ends the file. A pack of format 1 has none.
    #[serde(default)]
    pub parity: u64,
    /// The lowest key of its entries.
    pub first: Key,
    /// The highest key that its entries hold.
    pub last: Key,
    /// The part of a sweep that made the pack. Sweeping that range again makes its entries again.
    pub covers: KeyRange,
    /// The states that it stands for, mirror images included. For a spill this is zero.
    pub tally: Tally,
    /// The bytes of the file, if the pack is kept in memory.
    #[serde(skip)]
    pub resident: Residence,
    /// Which of the store's disks has the file, once there is one.
    #[serde(skip)]
    pub disk: OnceLock<usize>,
    /// The fingerprint that this record had when it was made or read.
    #[serde(skip)]
    pub(super) fingerprint: u64,
}

impl Serialize for Pack {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Pack {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut pack = Self::deserialize(deserializer)?;
        pack.fingerprint = pack.current_fingerprint();
        Ok(pack)
    }
}

/// What a pack's index says about one entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    pub key: Key,
    /// The highest key that the entry holds. For a segment of the block engine it equals `key`. For
    /// a chunk of the general engine it is the rank of the last state.
    pub last: Key,
    /// The number of states that are stored in it.
    pub states: u64,
    /// Where its bytes start in the pack.
    pub offset: u64,
    pub len: u32,
    /// The checksum of its bytes.
    pub checksum: u64,
    /// A checksum of what the bytes decode to, which the engine defines. With it a job can tell
    /// that nothing went wrong between the encoding and the last use. Format 1 has none.
    pub content: Option<u64>,
}

impl Entry {
    /// Where its bytes lie in the pack.
    pub(super) fn range(&self) -> Range<usize> {
        let start = self.offset as usize;
        start..start.saturating_add(self.len as usize)
    }
}

impl Pack {
    /// The record of a pack that does not exist, for a benchmark of the bookkeeping.
    pub fn stand_in(depth: Depth, covers: KeyRange, bytes: u64, tally: Tally) -> Self {
        let mut pack = Self {
            depth,
            stage: Stage::Layer,
            checksum: Digest(fingerprint(&(depth, covers))),
            bytes,
            index_at: bytes,
            parity: 0,
            first: covers.start,
            last: Key::from(covers.end.low() - 1),
            covers,
            tally,
            resident: Residence::default(),
            disk: OnceLock::from(0),
            fingerprint: 0,
        };
        pack.fingerprint = pack.current_fingerprint();
        pack
    }

    pub(super) fn current_fingerprint(&self) -> u64 {
        let file = (self.checksum, self.bytes, self.index_at, self.parity);
        let keys = (self.first, self.last, self.covers);
        fingerprint(&(self.depth, self.stage, file, keys, &self.tally))
    }

    /// Whether no bit of this record has flipped in memory.
    pub fn is_intact(&self) -> bool {
        self.current_fingerprint() == self.fingerprint
    }

    /// The offset at which the trailer ends and the parity, if there is any, begins.
    pub(super) fn parity_at(&self) -> u64 {
        self.bytes.saturating_sub(self.parity)
    }

    /// Whether the parity has the length that a pack of this size gets, or is absent.
    pub fn has_valid_parity(&self) -> bool {
        let expected = super::parity::period_for(self.parity_at() as usize);
        self.parity == 0 || self.parity == expected as u64
    }

    /// The name of the pack's file, such as `0012-5f0c83d1a29b47e6.pack`. The checksum makes it
    /// unique, so threads and processes need not agree on a numbering.
    pub fn name(&self) -> String {
        let stage = match self.stage {
            Stage::Spill => SPILL_SUFFIX,
            Stage::Layer => "",
        };
        format!("{:04}{stage}-{}{EXTENSION}", self.depth.0, self.checksum)
    }

    /// Whether `name` has the form that [`Pack::name`] gives.
    pub fn is_name(name: &str) -> bool {
        let Some(stem) = name.strip_suffix(EXTENSION) else {
            return false;
        };
        let Some((prefix, digest)) = stem.rsplit_once('-') else {
            return false;
        };
        let depth = prefix.strip_suffix(SPILL_SUFFIX).unwrap_or(prefix);
        depth.parse::<u32>().is_ok() && Digest::is_text(digest)
    }
}
