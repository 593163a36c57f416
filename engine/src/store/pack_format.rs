//! Writes and parses the bytes of a pack.
//!
//! A pack is a header, the entries one after another, an index of the entries, a trailer and
//! the parity. `docs/file-format.md` describes each field.

use super::key::{Key, KeyRange};
use super::pack::{Digest, Entry, Identity, Pack, Stage, checksum};
use super::varint;
use crate::Depth;
use crate::error::Malformed;
use std::ops::Range;
use twox_hash::XxHash3_64;

const MAGIC: &[u8; 8] = b"puzgpack";
/// The version that is written. Version 1 had no parity, and no checksums of decoded content.
pub(super) const VERSION: u32 = 2;
pub(super) const HEADER_BYTES: usize = 40;
/// The trailer holds the offset of the index and the pack's checksum.
const TRAILER_BYTES: usize = 16;

/// This stands in the index for an entry whose engine gave no checksum of its content.
pub(super) const NO_CONTENT: u64 = 0;

const IMPOSSIBLE_ENTRY: Malformed = Malformed("its index has an impossible entry");

pub(super) fn header(version: u32, identity: Identity, depth: Depth, stage: Stage) -> Vec<u8> {
    let mut header = Vec::with_capacity(HEADER_BYTES);
    header.extend(MAGIC); // 0..8
    header.extend(version.to_le_bytes()); // 8..12
    header.extend(depth.0.to_le_bytes()); // 12..16
    header.extend((stage as u32).to_le_bytes()); // 16..20
    header.extend(0u32.to_le_bytes()); // 20..24
    header.extend(identity.run.0.to_le_bytes()); // 24..32
    header.extend(identity.subject.0.to_le_bytes()); // 32..40
    header
}

pub(super) fn encode_index(covers: KeyRange, entries: &[Entry]) -> Vec<u8> {
    let mut index = Vec::new();
    // Two packs of a spill may hold the same children. With the range that each came of in its
    // index, they still get different checksums, and so different names.
    varint::put_wide(&mut index, covers.start.0);
    varint::put_wide(&mut index, covers.end.0);
    // Each key is stored as its distance from the key before it, which takes fewer bytes.
    let mut previous_last = Key::MIN;
    for entry in entries {
        varint::put_wide(&mut index, entry.key.0 - previous_last.0);
        varint::put_wide(&mut index, entry.last.0 - entry.key.0);
        varint::put(&mut index, entry.states);
        varint::put(&mut index, entry.len.into());
        index.extend(entry.checksum.to_le_bytes());
        index.extend(entry.content.unwrap_or(NO_CONTENT).to_le_bytes());
        previous_last = entry.last;
    }
    index
}

pub(super) fn trailer(index_at: u64, checksum: Digest) -> [u8; TRAILER_BYTES] {
    let mut trailer = [0; TRAILER_BYTES];
    trailer[..8].copy_from_slice(&index_at.to_le_bytes());
    trailer[8..].copy_from_slice(&checksum.0.to_le_bytes());
    trailer
}

pub(super) fn pack_checksum(header: &[u8], index: &[u8]) -> Digest {
    Digest(XxHash3_64::oneshot_with_seed(checksum(header), index))
}

impl Pack {
    fn version(&self) -> u32 {
        if self.parity == 0 { 1 } else { VERSION }
    }

    /// The header that the pack's file must have.
    pub(super) fn header(&self, identity: Identity) -> Vec<u8> {
        header(self.version(), identity, self.depth, self.stage)
    }

    /// Parses the pack's index, and checks it and the header against this record. `head` is the
    /// start of the file, and `tail` is the file from its index to its parity.
    pub(super) fn parse_index(
        &self,
        identity: Identity,
        head: &[u8],
        tail: &[u8],
    ) -> Result<Vec<Entry>, Malformed> {
        let expected_header = self.header(identity);
        check_header(head, &expected_header)?;
        let Some((mut index, found_trailer)) = tail.split_last_chunk::<TRAILER_BYTES>() else {
            return Err(Malformed("it has no index"));
        };
        if *found_trailer != trailer(self.index_at, self.checksum)
            || pack_checksum(&expected_header, index) != self.checksum
        {
            return Err(Malformed(
                "its index is not the one that the manifest lists",
            ));
        }

        let covers = KeyRange {
            start: Key(varint::take_wide(&mut index)?),
            end: Key(varint::take_wide(&mut index)?),
        };
        let mut entries = Vec::new();
        let mut previous_last = None;
        let mut offset = HEADER_BYTES as u64;
        while !index.is_empty() {
            let entry = take_entry(&mut index, self.version(), previous_last, offset)?;
            previous_last = Some(entry.last);
            offset += u64::from(entry.len);
            entries.push(entry);
        }

        let keys_agree = entries.first().is_some_and(|entry| entry.key == self.first)
            && entries.last().is_some_and(|entry| entry.last == self.last);
        if offset != self.index_at || covers != self.covers || !keys_agree {
            return Err(Malformed("its index does not describe it"));
        }
        Ok(entries)
    }
}

/// Compares a header field by field, so that the error can say what kind of stray file this is.
fn check_header(found: &[u8], expected: &[u8]) -> Result<(), Malformed> {
    let check = |field: Range<usize>, cause| {
        if found.get(field.clone()) == expected.get(field) {
            Ok(())
        } else {
            Err(Malformed(cause))
        }
    };
    check(0..8, "it is not a pack")?;
    check(8..12, "it has another format version")?;
    check(12..20, "it belongs to another depth")?;
    check(24..32, "it belongs to another run")?;
    check(20..HEADER_BYTES, "it belongs to another puzzle")
}

/// Takes one entry off the front of `index`. `previous_last` is the last key of the entry before
/// it, if there is one, and `offset` is where that entry's bytes end.
fn take_entry(
    index: &mut &[u8],
    version: u32,
    previous_last: Option<Key>,
    offset: u64,
) -> Result<Entry, Malformed> {
    let key = take_key_after(index, previous_last.unwrap_or(Key::MIN))?;
    let last = take_key_after(index, key)?;
    let states = varint::take(index)?;
    let len = u32::try_from(varint::take(index)?).map_err(|_| IMPOSSIBLE_ENTRY)?;
    let checksum = take_checksum(index)?;
    let content = match version {
        1 => NO_CONTENT,
        _ => take_checksum(index)?,
    };
    if previous_last == Some(key) {
        return Err(IMPOSSIBLE_ENTRY);
    }
    Ok(Entry {
        key,
        last,
        states,
        offset,
        len,
        checksum,
        content: (content != NO_CONTENT).then_some(content),
    })
}

fn take_checksum(index: &mut &[u8]) -> Result<u64, Malformed> {
    let (bytes, rest) = index.split_first_chunk().ok_or(IMPOSSIBLE_ENTRY)?;
    *index = rest;
    Ok(u64::from_le_bytes(*bytes))
}

/// Takes a key that is stored as its distance from `base`.
fn take_key_after(index: &mut &[u8], base: Key) -> Result<Key, Malformed> {
    let distance = varint::take_wide(index)?;
    let key = base.0.checked_add(distance).ok_or(IMPOSSIBLE_ENTRY)?;
    Ok(Key(key))
}
