//! The bytes of a message between two ranks.
//!
//! | Part       | Bytes                                                          |
//! |------------|----------------------------------------------------------------|
//! | Body       | Any number                                                     |
//! | Request id | 8, lowest first. A reply repeats the id of its request         |
//! | [`Kind`]   | 1                                                              |
//! | Checksum   | 8, lowest first, of all the bytes above                        |
//!
//! The body comes first so that the rest can be added and removed without copying it. There is a
//! checksum because a bit that flips in a task or a tally would give a wrong count.

use crate::store::checksum;
use serde::Serialize;

/// The number of bytes that follow the body.
pub(super) const TRAILER_BYTES: usize = 17;

/// Each rank has two queues of incoming requests, so that reads never wait behind other work.
#[derive(Clone, Copy)]
pub(super) enum Queue {
    /// Requests for the threads that serve the rank's files.
    Files,
    /// Commands for a follower, or reports for the leader.
    Work,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Request(Queue),
    Reply,
    Heartbeat,
    /// The last message from rank 0 to a follower, and the last one back.
    Goodbye,
}

impl Kind {
    fn code(self) -> u8 {
        match self {
            Self::Request(Queue::Files) => 0,
            Self::Request(Queue::Work) => 1,
            Self::Reply => 2,
            Self::Heartbeat => 3,
            Self::Goodbye => 4,
        }
    }

    fn from_code(code: u8) -> Option<Self> {
        match code {
            0 => Some(Self::Request(Queue::Files)),
            1 => Some(Self::Request(Queue::Work)),
            2 => Some(Self::Reply),
            3 => Some(Self::Heartbeat),
            4 => Some(Self::Goodbye),
            _ => None,
        }
    }
}

pub(super) struct Message {
    pub kind: Kind,
    pub request_id: u64,
    pub body: Vec<u8>,
}

impl Message {
    /// A message with no body, which belongs to no request.
    pub fn empty(kind: Kind) -> Self {
        Self {
            kind,
            request_id: 0,
            body: Vec::new(),
        }
    }

    pub fn into_bytes(self) -> Vec<u8> {
        let mut bytes = self.body;
        bytes.extend(self.request_id.to_le_bytes());
        bytes.push(self.kind.code());
        let sum = checksum(&bytes);
        bytes.extend(sum.to_le_bytes());
        bytes
    }

    /// Returns `None` if the bytes are damaged.
    pub fn from_bytes(mut bytes: Vec<u8>) -> Option<Self> {
        let (checked, sum) = bytes.split_last_chunk()?;
        if checksum(checked) != u64::from_le_bytes(*sum) {
            return None;
        }
        let (&code, rest) = checked.split_last()?;
        let kind = Kind::from_code(code)?;
        let request_id = u64::from_le_bytes(*rest.last_chunk()?);
        bytes.truncate(bytes.len() - TRAILER_BYTES);
        Some(Self {
            kind,
            request_id,
            body: bytes,
        })
    }
}

/// Turns a value into the body of a message, as JSON.
pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("messages are plain data")
}
