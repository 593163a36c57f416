//! The bytes of a message between two ranks.
//!
//! | Part       | Bytes                                                          |
//! |------------|----------------------------------------------------------------|
//! | Body       | Any number                                                     |
//! | Request id | 8, lowest first. A reply repeats the id of its request         |
//! | [`Kind`]   | 1                                                              |
//! | Checksum   | 8, lowest first, of all the bytes above                        |
//! | [`Sums`]   | 16, of all the bytes above                                     |
//!
//! The body comes first so that the rest can be added and removed without copying it. There is a
//! checksum because a bit that flips in a task or a tally would give a wrong count. The sums
//! say where such a bit is, so that the receiver can mend it.

use crate::store::checksum;
use serde::Serialize;

/// The number of bytes that follow the body.
pub(super) const TRAILER_BYTES: usize = 33;
/// The sums take the bytes as words of this size.
const WORD_BYTES: usize = 4;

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
        let sums = Sums::of(&bytes);
        bytes.extend(sums.plain.to_le_bytes());
        bytes.extend(sums.weighted.to_le_bytes());
        bytes
    }

    /// Returns the message and whether it had to be mended, or `None` if it is too damaged for that.
    pub fn from_bytes(mut bytes: Vec<u8>) -> Option<(Self, bool)> {
        let weighted = u64::from_le_bytes(pop(&mut bytes)?);
        let plain = u64::from_le_bytes(pop(&mut bytes)?);
        let was_damaged = !has_checksum(&bytes);
        if was_damaged {
            Sums { plain, weighted }.mend(&mut bytes)?;
            if !has_checksum(&bytes) {
                return None;
            }
        }
        let _checksum: [u8; 8] = pop(&mut bytes)?;
        let kind = Kind::from_code(bytes.pop()?)?;
        let request_id = u64::from_le_bytes(pop(&mut bytes)?);
        let message = Self {
            kind,
            request_id,
            body: bytes,
        };
        Some((message, was_damaged))
    }
}

/// Takes the last `N` bytes off `bytes`.
fn pop<const N: usize>(bytes: &mut Vec<u8>) -> Option<[u8; N]> {
    let last = *bytes.last_chunk()?;
    bytes.truncate(bytes.len() - N);
    Some(last)
}

/// Whether `bytes` end in the checksum of the rest.
fn has_checksum(bytes: &[u8]) -> bool {
    bytes
        .split_last_chunk()
        .is_some_and(|(checked, sum)| checksum(checked) == u64::from_le_bytes(*sum))
}

/// Two wrapping sums over the words of a message, of which the last is filled up with zeros.
///
/// If the `n`th word from the end grows by `d`, then `plain` grows by `d` and `weighted` by `n * d`.
/// So the two differences say which word has changed, and by how much.
#[derive(Default)]
struct Sums {
    plain: u64,
    weighted: u64,
}

impl Sums {
    fn of(bytes: &[u8]) -> Self {
        let mut sums = Self::default();
        let (words, rest) = bytes.as_chunks::<WORD_BYTES>();
        for word in words {
            sums.add(u32::from_le_bytes(*word));
        }
        if !rest.is_empty() {
            sums.add(word_of(rest));
        }
        sums
    }

    fn add(&mut self, word: u32) {
        self.plain = self.plain.wrapping_add(word.into());
        self.weighted = self.weighted.wrapping_add(self.plain);
    }

    /// Gives `bytes` these sums again, on the assumption that only one word has changed.
    fn mend(&self, bytes: &mut [u8]) -> Option<()> {
        let found = Self::of(bytes);
        let growth = found.plain.wrapping_sub(self.plain) as i64;
        let weighted_growth = found.weighted.wrapping_sub(self.weighted) as i64;
        let from_end = usize::try_from(weighted_growth.checked_div(growth)?).ok()?;
        let word = bytes
            .chunks_mut(WORD_BYTES)
            .nth_back(from_end.checked_sub(1)?)?;
        let mended = word_of(word).wrapping_sub(growth as u32);
        word.copy_from_slice(&mended.to_le_bytes()[..word.len()]);
        Some(())
    }
}

/// The value of a word that may lack its highest bytes.
fn word_of(bytes: &[u8]) -> u32 {
    let mut word = [0; WORD_BYTES];
    word[..bytes.len()].copy_from_slice(bytes);
    u32::from_le_bytes(word)
}

/// Turns a value into the body of a message, as JSON.
pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("messages are plain data")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_flipped_bit_is_mended_and_two_give_no_wrong_message() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in [0, 1, 2, 3, 50] {
            let body: Vec<u8> = (0..len).map(|_| rng.u8(..)).collect();
            let message = Message {
                kind: Kind::Reply,
                request_id: 77,
                body: body.clone(),
            };
            let is_right = |(found, _): (Message, bool)| {
                matches!(found.kind, Kind::Reply) && found.request_id == 77 && found.body == body
            };
            let sent = message.into_bytes();
            assert_eq!(sent.len(), len + TRAILER_BYTES);
            for bit in 0..8 * sent.len() {
                let mut bytes = sent.clone();
                bytes[bit / 8] ^= 1 << (bit % 8);
                assert!(Message::from_bytes(bytes.clone()).is_some_and(is_right));
                bytes[rng.usize(..sent.len())] ^= 1 << rng.u8(..8);
                assert!(Message::from_bytes(bytes).is_none_or(is_right));
            }
        }
    }
}
