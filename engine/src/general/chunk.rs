//! The stored form of a *chunk*, which is a list of ranks in ascending order.
//!
//! The pack's index holds the first rank, the last rank and their number. The chunk itself holds
//! the *gaps*, each of which is the difference between two successive ranks, less one. Every gap
//! has a byte called its *head*. A short gap is its own head. The head of a long gap gives the
//! length of its *tail*, which is the gap's bytes, lowest first. All heads are written before all
//! tails, and the whole is compressed with zstd.
//!
//! ```text
//! ranks   10   11   20   1021
//! gaps       0    8    1000
//! heads      0    8     233      233 means a tail of 2 bytes
//! tails               e8 03
//! ```
//!
//! A chunk of a spill may hold a rank several times. It begins with the byte [`WITH_REPEATS`], and
//! its gaps are the plain differences, so that a repeat is a gap of 0.
//!
//! `docs/general-engine.md` specifies the format.

use super::gaps::{GapReader, room_for_gaps, write_gaps};
use super::limits::MAX_LIST_LEN;
use super::sum::{Sum, flip_bit};
use super::{Rank, key};
use crate::error::Malformed;
use crate::guard::{Guards, Site};
use crate::store::{Draft, Entry, Stage};
use zstd::zstd_safe::{self, CCtx, CParameter, DCtx, ParamSwitch};

/// The most ranks in a chunk, without the repeats of its last.
pub(super) const MAX_CHUNK_LEN: usize = 1 << 14;
/// The most ranks in a chunk with repeats. All repeats of a rank come from one job's list, which
/// never grows to twice its limit with them.
const MAX_LEN_WITH_REPEATS: usize = 2 * MAX_LIST_LEN;
/// The first byte of a chunk that may have repeats. No zstd frame begins with it.
const WITH_REPEATS: u8 = 0;
/// Tails that are longer than this on average are worth compressing even in a spill.
const MAX_PLAIN_TAIL: usize = 6;
/// zstd's level for a search for repeated bytes, and one so low that it all but turns that off.
const LEVEL_WITH_SEARCH: i32 = 1;
const LEVEL_WITHOUT_SEARCH: i32 = -200;

const WRONG_RANKS: Malformed = Malformed("its ranks are not those that the index describes");

/// How hard zstd works on a chunk.
#[derive(Clone, Copy)]
enum Effort {
    /// The bytes stay much as they are.
    None,
    Huffman,
    /// It also searches for repeated bytes.
    Search,
}

impl Effort {
    fn for_chunk(gaps: usize, tails_len: usize, is_spill: bool) -> Self {
        if tails_len <= gaps / 2 {
            // On short gaps Huffman coding alone compresses as well as a search, and much faster.
            Self::Huffman
        } else if is_spill && tails_len <= gaps * MAX_PLAIN_TAIL {
            // A spill is read only once. On 5x5, compressing it saves a quarter of the peak disk,
            // but costs a fifth more time.
            Self::None
        } else {
            Self::Search
        }
    }
}

/// Writes and reads chunks. It keeps its buffers from one chunk to the next.
pub(super) struct Codec<R> {
    compressor: CCtx<'static>,
    decompressor: DCtx<'static>,
    /// The heads and then the tails.
    uncompressed: Vec<u8>,
    compressed: Vec<u8>,
    gap_reader: Box<GapReader<R>>,
    /// The ranks that were last decoded.
    ranks: Vec<R>,
}

impl<R: Rank> Codec<R> {
    pub fn new() -> Self {
        Self {
            compressor: CCtx::create(),
            decompressor: DCtx::create(),
            uncompressed: Vec::new(),
            compressed: Vec::new(),
            gap_reader: Box::new(GapReader::new()),
            ranks: Vec::new(),
        }
    }

    /// Adds a chunk of ascending ranks to a pack, as one entry. Only in a spill may ranks repeat.
    /// Returns the sum that the ranks had before they were encoded.
    pub fn push(&mut self, ranks: &[R], stage: Stage, draft: &mut Draft, guards: Guards) -> Sum<R> {
        let first = key(ranks[0]);
        let last = key(ranks[ranks.len() - 1]);
        let sum = Sum::of(ranks);
        self.encode(ranks, stage == Stage::Spill);
        guards.expose_bytes(Site::Encoder, &mut self.compressed);
        draft.push(first, last, ranks.len() as u64, |pack| {
            pack.extend_from_slice(&self.compressed);
            Some(content_of(sum))
        });
        sum
    }

    fn encode(&mut self, ranks: &[R], may_repeat: bool) -> &[u8] {
        let gaps = ranks.len() - 1;
        let room = room_for_gaps::<R>(&mut self.uncompressed, gaps);
        let tails_len = write_gaps(ranks, least_step(may_repeat), room);
        let effort = Effort::for_chunk(gaps, tails_len, may_repeat);
        self.compress(gaps + tails_len, effort)
            .expect("zstd has valid parameters and room for its worst case");
        if may_repeat {
            self.compressed.insert(0, WITH_REPEATS);
        }
        &self.compressed
    }

    /// Compresses the first `len` bytes of `uncompressed` into `compressed`.
    fn compress(&mut self, len: usize, effort: Effort) -> zstd_safe::SafeResult {
        let (level, huffman) = match effort {
            Effort::None => (LEVEL_WITHOUT_SEARCH, ParamSwitch::Disable),
            Effort::Huffman => (LEVEL_WITHOUT_SEARCH, ParamSwitch::Enable),
            Effort::Search => (LEVEL_WITH_SEARCH, ParamSwitch::Enable),
        };
        self.compressed.clear();
        self.compressed.reserve(zstd_safe::compress_bound(len));
        let compressor = &mut self.compressor;
        compressor.set_parameter(CParameter::CompressionLevel(level))?;
        compressor.set_parameter(CParameter::LiteralCompressionMode(huffman))?;
        compressor.compress2(&mut self.compressed, &self.uncompressed[..len])
    }

    /// The ranks of the chunk that was last decoded.
    pub fn ranks(&self) -> &[R] {
        &self.ranks
    }

    /// Lets a test flip a bit of those ranks.
    pub fn expose_ranks(&mut self, guards: Guards) {
        guards.expose(Site::DecodedRanks, |random| {
            flip_bit(&mut self.ranks, random);
        });
    }

    /// Decodes the chunk of `entry`, and returns the sum of its [ranks](Codec::ranks) as they were
    /// computed. However damaged the bytes are, if this succeeds the ranks ascend from the entry's
    /// first key to its last, and are below `bound`.
    pub fn decode(
        &mut self,
        entry: &Entry,
        bytes: &[u8],
        bound: R,
        guards: Guards,
    ) -> Result<Sum<R>, Malformed> {
        let (may_repeat, frame, max_len) = match bytes {
            [WITH_REPEATS, frame @ ..] => (true, frame, MAX_LEN_WITH_REPEATS),
            frame => (false, frame, MAX_CHUNK_LEN),
        };
        if !(1..=max_len as u64).contains(&entry.states)
            || entry.key > entry.last
            || entry.last >= key(bound)
        {
            return Err(WRONG_RANKS);
        }
        let gaps = entry.states as usize - 1;
        let uncompressed = room_for_gaps::<R>(&mut self.uncompressed, gaps);
        let Ok(len) = self.decompressor.decompress(uncompressed, frame) else {
            return Err(Malformed("it is not a zstd frame of gaps"));
        };
        guards.expose_bytes(Site::Decoder, &mut uncompressed[..len]);

        let first = R::narrow(entry.key.0);
        self.ranks.resize(gaps + 1, first);
        self.ranks[0] = first;
        let reading = self
            .gap_reader
            .read(uncompressed, least_step(may_repeat), &mut self.ranks)
            .ok_or(WRONG_RANKS)?;
        let sum = Sum {
            count: entry.states,
            total: reading.total,
        };
        let has_content = entry
            .content
            .is_none_or(|content| content == content_of(sum));
        if gaps + reading.tails_len != len || key(reading.rank) != entry.last || !has_content {
            return Err(WRONG_RANKS);
        }
        Ok(sum)
    }
}

/// The [`Entry::content`] of a chunk, which is the same for every width of rank. A wrong gap that
/// changes only the higher bits gives a wrong last rank instead.
fn content_of<R: Rank>(sum: Sum<R>) -> u64 {
    sum.total.low()
}

/// The difference between two successive ranks whose gap is 0.
fn least_step(may_repeat: bool) -> u64 {
    u64::from(!may_repeat)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::puzzle::U192;
    use fastrand::Rng;

    /// Up to `count` distinct ranks below `bound`, in ascending order, with gaps of many lengths.
    fn random_ranks<R: Rank>(rng: &mut Rng, count: usize, bound: R) -> Vec<R> {
        let max_bits = rng.usize(1..=8 * R::BYTES);
        let mut ranks = Vec::new();
        for _ in 0..count {
            let wide = U192::from_limbs([rng.u64(..), rng.u64(..), rng.u64(..)]);
            let rank = R::narrow(wide >> (192 - rng.usize(1..=max_bits)));
            if rank < bound {
                ranks.push(rank);
            }
        }
        ranks.sort_unstable();
        ranks.dedup();
        ranks
    }

    fn check_codec<R: Rank>(may_repeat: bool) {
        let mut rng = Rng::with_seed(7);
        let mut codec = Codec::<R>::new();
        let bound = R::narrow(U192::MAX);
        let guards = Guards::default();
        for count in [1, 2, 3, 100, 1000, MAX_CHUNK_LEN].repeat(4) {
            let mut ranks = random_ranks(&mut rng, count, bound);
            if may_repeat {
                ranks.extend_from_within(rng.usize(..ranks.len())..);
                ranks.sort_unstable();
            }
            let last = ranks[ranks.len() - 1];
            let sum = Sum::of(&ranks);
            let bytes = codec.encode(&ranks, may_repeat).to_vec();
            let entry = Entry {
                key: key(ranks[0]),
                last: key(last),
                states: ranks.len() as u64,
                offset: 0,
                len: 0,
                checksum: 0,
                content: Some(content_of(sum)),
            };
            assert_eq!(codec.decode(&entry, &bytes, bound, guards), Ok(sum));
            assert_eq!(codec.ranks(), ranks);

            // A bound that is too low, a wrong count and a wrong content are all noticed.
            assert!(codec.decode(&entry, &bytes, last, guards).is_err());
            for states in [0, entry.states - 1, entry.states + 1, u64::MAX] {
                let miscounted = Entry { states, ..entry };
                assert!(codec.decode(&miscounted, &bytes, bound, guards).is_err());
            }
            let content = Some(content_of(sum) ^ 1);
            let other = Entry { content, ..entry };
            assert!(codec.decode(&other, &bytes, bound, guards).is_err());

            // Without a content a flipped bit may go unnoticed, but the ranks must still match the
            // entry.
            let content = None;
            let old = Entry { content, ..entry };
            for _ in 0..25 {
                let mut damaged = bytes.clone();
                damaged[rng.usize(..bytes.len())] ^= 1 << rng.u8(..8);
                if codec.decode(&old, &damaged, bound, guards).is_ok() {
                    let decoded = codec.ranks();
                    assert!(decoded.is_sorted_by(|a, b| a < b || may_repeat && a == b));
                    assert_eq!(decoded.len(), ranks.len());
                    assert_eq!(decoded.last(), Some(&last));
                }
            }
        }
    }

    #[test]
    fn ranks_of_every_width_come_back_and_damage_never_contradicts_the_index() {
        for may_repeat in [false, true] {
            check_codec::<u64>(may_repeat);
            check_codec::<u128>(may_repeat);
            check_codec::<U192>(may_repeat);
        }
    }

    #[test]
    fn the_example_in_the_module_comment_is_right() {
        let mut codec = Codec::<u64>::new();
        let bytes = codec.encode(&[10, 11, 20, 1021], false);
        assert_eq!(zstd::decode_all(bytes).unwrap(), [0, 8, 233, 0xe8, 0x03]);

        let (first, frame) = codec.encode(&[10, 11, 11, 20], true).split_at(1);
        assert_eq!(first, [0]);
        assert_eq!(zstd::decode_all(frame).unwrap(), [1, 0, 9]);
    }
}
