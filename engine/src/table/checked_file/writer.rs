//! Makes the header and the checksums of a file.

use super::{
    CHECKSUM_BYTES, Checksum, FileKind, PART_BYTES, VERSION, chunk_checksum, header_bytes,
};
use serde::Serialize;
use twox_hash::XxHash3_64;

/// The header of a file that is to be written.
pub(in crate::table) struct NewHeader {
    pub bytes: Vec<u8>,
    pub checksum: u64,
    pub payload_bytes: u64,
}

impl NewHeader {
    pub fn new(kind: FileKind, description: &impl Serialize, payload_bytes: u64) -> Self {
        let description = serde_json::to_vec(description).expect("a description is plain data");
        let mut bytes = kind.magic().to_vec();
        bytes.extend(VERSION.to_le_bytes());
        bytes.extend((description.len() as u32).to_le_bytes());
        bytes.extend(payload_bytes.to_le_bytes());
        bytes.extend(&description);
        bytes.resize(header_bytes(description.len()) - CHECKSUM_BYTES, 0);
        let checksum = XxHash3_64::oneshot(&bytes);
        bytes.extend(checksum.to_le_bytes());
        Self {
            bytes,
            checksum,
            payload_bytes,
        }
    }
}

/// Computes the checksums of a payload's parts, as the payload goes by.
pub(in crate::table) struct Checksummer {
    header_checksum: u64,
    /// The number of the current part.
    part: usize,
    /// A copy of what has been given of the current part.
    tail: Vec<u8>,
    /// The checksums of the parts before it, except for those that have been taken.
    checksums: Vec<Checksum>,
}

impl Checksummer {
    pub fn new(header: &NewHeader) -> Self {
        Self::for_header_checksum(header.checksum)
    }

    /// A new one for the same file.
    pub fn restarted(&self) -> Self {
        Self::for_header_checksum(self.header_checksum)
    }

    fn for_header_checksum(header_checksum: u64) -> Self {
        Self {
            header_checksum,
            part: 0,
            tail: Vec::new(),
            checksums: Vec::new(),
        }
    }

    /// Makes a new one begin at the part in which `offset` lies, and returns that part's offset.
    pub fn skip_whole_parts(&mut self, offset: u64) -> u64 {
        self.part = (offset / PART_BYTES as u64) as usize;
        self.position()
    }

    /// The offset in the payload of the next byte.
    pub fn position(&self) -> u64 {
        self.part as u64 * PART_BYTES as u64 + self.tail.len() as u64
    }

    pub fn add(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let room = PART_BYTES - self.tail.len();
            let (piece, rest) = bytes.split_at(bytes.len().min(room));
            if piece.len() == PART_BYTES {
                self.end_part(self.checksum_of(piece));
            } else {
                self.tail.extend_from_slice(piece);
                if self.tail.len() == PART_BYTES {
                    self.end_part(self.checksum_of(&self.tail));
                }
            }
            bytes = rest;
        }
    }

    fn checksum_of(&self, part: &[u8]) -> Checksum {
        chunk_checksum(self.header_checksum, self.part, part)
    }

    fn end_part(&mut self, checksum: Checksum) {
        self.checksums.push(checksum);
        self.tail.clear();
        self.part += 1;
    }

    /// The checksum of what has been given of the current part.
    pub fn tail_checksum(&self) -> u64 {
        u64::from_le_bytes(self.checksum_of(&self.tail))
    }

    /// Declares that the payload has ended, perhaps in a part that is shorter than the others.
    pub fn end_last_part(&mut self) {
        if !self.tail.is_empty() {
            self.end_part(self.checksum_of(&self.tail));
        }
    }

    /// The checksums of the parts that have ended since this was last called.
    pub fn take_checksums(&mut self) -> Vec<Checksum> {
        std::mem::take(&mut self.checksums)
    }
}
