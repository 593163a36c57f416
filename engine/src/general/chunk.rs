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

use super::limits::MAX_LIST_LEN;
use super::sum::{Sum, flip_bit};
use super::{Rank, U192, key, wrapping_add};
use crate::error::Malformed;
use crate::guard::{Guards, Site};
use crate::store::{Draft, Entry, Stage};
use std::hint::select_unpredictable;
use zstd::zstd_safe::{self, CCtx, CParameter, DCtx, ParamSwitch};

/// The most ranks in a chunk, without the repeats of its last.
pub(super) const MAX_CHUNK_LEN: usize = 1 << 14;
/// The most ranks in a chunk with repeats. All repeats of a rank come from one job's list, which
/// never grows to twice its limit with them.
const MAX_LEN_WITH_REPEATS: usize = 2 * MAX_LIST_LEN;
/// The first byte of a chunk that may have repeats. No zstd frame begins with it.
const WITH_REPEATS: u8 = 0;
/// A gap below this is short. The heads from this one up stand for tails of 1 to 24 bytes.
const MIN_LONG_GAP: u8 = 232;
/// Gaps are handled in batches of this many. A batch of short gaps takes a faster loop.
const BATCH_LEN: usize = 32;
/// zstd's search for repeats pays on long gaps. On short gaps Huffman coding alone compresses as
/// well and is much faster, and a very low level all but turns the search off.
const LEVEL_FOR_LONG_GAPS: i32 = 1;
const LEVEL_FOR_SHORT_GAPS: i32 = -200;

const WRONG_RANKS: Malformed = Malformed("its ranks are not those that the index describes");

/// What a head stands for. The gap is `short_gap + (tail & tail_mask)`, where `tail` is a whole
/// rank's worth of bytes. One of the two terms is always zero, so decoding needs no branch.
#[derive(Clone, Copy)]
struct HeadMeaning<R> {
    tail_mask: R,
    short_gap: u8,
}

impl<R: Rank> HeadMeaning<R> {
    fn of(head: u8) -> Self {
        match tail_len(head) {
            0 => Self {
                tail_mask: R::small(0),
                short_gap: head,
            },
            bytes => Self {
                tail_mask: R::narrow(U192::MAX >> (192 - 8 * bytes)),
                short_gap: 0,
            },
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
    /// Indexed by a head.
    meanings: Box<[HeadMeaning<R>; 256]>,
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
            meanings: Box::new(std::array::from_fn(|head| HeadMeaning::of(head as u8))),
            ranks: Vec::new(),
        }
    }

    /// Adds a chunk of ascending ranks to a pack, as one entry. Only in a spill may ranks repeat.
    pub fn push(&mut self, ranks: &[R], stage: Stage, draft: &mut Draft, guards: Guards) {
        let first = key(ranks[0]);
        let last = key(ranks[ranks.len() - 1]);
        let content = content_of(Sum::of(ranks));
        self.encode(ranks, stage == Stage::Spill);
        guards.expose_bytes(Site::Encoder, &mut self.compressed);
        draft.push(first, last, ranks.len() as u64, |pack| {
            pack.extend_from_slice(&self.compressed);
            Some(content)
        });
    }

    fn encode(&mut self, ranks: &[R], may_repeat: bool) -> &[u8] {
        let least_step = R::small(least_step(may_repeat));
        let gaps = ranks.len() - 1;
        let (heads, tails) = room_for_gaps::<R>(&mut self.uncompressed, gaps).split_at_mut(gaps);
        let mut tails_len = 0;
        for (batch, heads) in heads.chunks_mut(BATCH_LEN).enumerate() {
            let first = batch * BATCH_LEN;
            let ranks = &ranks[first..=first + heads.len()];
            if !try_write_short_gaps(ranks, least_step, heads) {
                tails_len = write_gaps(ranks, least_step, heads, tails, tails_len);
            }
        }
        let level = if tails_len > gaps / 2 {
            LEVEL_FOR_LONG_GAPS
        } else {
            LEVEL_FOR_SHORT_GAPS
        };
        self.compress(gaps + tails_len, level)
            .expect("zstd has valid parameters and room for its worst case");
        if may_repeat {
            self.compressed.insert(0, WITH_REPEATS);
        }
        &self.compressed
    }

    /// Compresses the first `len` bytes of `uncompressed` into `compressed`.
    fn compress(&mut self, len: usize, level: i32) -> zstd_safe::SafeResult {
        self.compressed.clear();
        self.compressed.reserve(zstd_safe::compress_bound(len));
        let compressor = &mut self.compressor;
        compressor.set_parameter(CParameter::CompressionLevel(level))?;
        // At a negative level zstd would otherwise leave out the Huffman coding.
        compressor.set_parameter(CParameter::LiteralCompressionMode(ParamSwitch::Enable))?;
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
        let (heads, tails) = uncompressed.split_at(gaps);
        let least_step = least_step(may_repeat);
        let ascends = |rank: R, next: R| (rank < next) | (may_repeat & (rank == next));

        let mut rank = R::narrow(entry.key.0);
        self.ranks.resize(gaps + 1, rank);
        let ranks = &mut self.ranks[..];
        ranks[0] = rank;
        let mut total = rank;
        let mut tails_len = 0;
        // The sums below wrap on overflow, which then shows as a rank that does not ascend.
        let mut ascending = true;
        for (ranks, heads) in ranks[1..]
            .chunks_mut(BATCH_LEN)
            .zip(heads.chunks(BATCH_LEN))
        {
            let largest_head = heads.iter().fold(0, |largest, &head| head.max(largest));
            if largest_head < MIN_LONG_GAP {
                // The short gaps of a batch sum to far less than the range of `R`. So an overflow
                // leaves the last rank below the first, and one check covers the batch.
                let before = rank;
                for (next, &head) in ranks.iter_mut().zip(heads) {
                    rank = wrapping_add(rank, R::small(u64::from(head) + least_step));
                    *next = rank;
                    total = wrapping_add(total, rank);
                }
                ascending &= ascends(before, rank);
            } else if tail_len(largest_head) <= R::BYTES {
                for (next, &head) in ranks.iter_mut().zip(heads) {
                    let meaning = self.meanings[usize::from(head)];
                    let long_gap = R::get(&tails[tails_len..]) & meaning.tail_mask;
                    let short_step = R::small(u64::from(meaning.short_gap) + least_step);
                    let before = rank;
                    rank = wrapping_add(wrapping_add(rank, long_gap), short_step);
                    *next = rank;
                    total = wrapping_add(total, rank);
                    tails_len += tail_len(head);
                    ascending &= ascends(before, rank);
                }
            } else {
                return Err(WRONG_RANKS);
            }
        }
        let sum = Sum {
            count: entry.states,
            total,
        };
        let has_content = entry
            .content
            .is_none_or(|content| content == content_of(sum));
        if !ascending || gaps + tails_len != len || key(rank) != entry.last || !has_content {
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

#[inline]
fn gaps_between<R: Rank>(ranks: &[R], least_step: R) -> impl Iterator<Item = R> {
    let pairs = ranks.iter().zip(&ranks[1..]);
    pairs.map(move |(&rank, &next)| next.minus(rank).minus(least_step))
}

/// Writes the heads of a batch if all of its gaps are short, and returns whether they were. There
/// is one more rank than there are heads.
#[inline]
fn try_write_short_gaps<R: Rank>(ranks: &[R], least_step: R, heads: &mut [u8]) -> bool {
    let span = ranks[heads.len()].minus(ranks[0]);
    if span > R::small(BATCH_LEN as u64 * u64::from(MIN_LONG_GAP)) {
        return false;
    }
    // Within that span every gap fits in 16 bits, whose maximum is cheap to take in vectors.
    let mut longest = 0;
    for (head, gap) in heads.iter_mut().zip(gaps_between(ranks, least_step)) {
        *head = gap.low() as u8;
        longest = longest.max(gap.low() as i16);
    }
    longest < i16::from(MIN_LONG_GAP)
}

/// Writes the heads of any batch, and appends its tails to the first `tails_len` bytes of `tails`.
/// Returns the new length of the tails.
#[inline]
fn write_gaps<R: Rank>(
    ranks: &[R],
    least_step: R,
    heads: &mut [u8],
    tails: &mut [u8],
    mut tails_len: usize,
) -> usize {
    for (head, gap) in heads.iter_mut().zip(gaps_between(ranks, least_step)) {
        let is_short = gap < R::small(MIN_LONG_GAP.into());
        let bytes = gap.bits().div_ceil(8);
        *head = select_unpredictable(is_short, gap.low() as u8, MIN_LONG_GAP - 1 + bytes as u8);
        // To avoid a branch, every gap is written in full. The next overwrites what is not needed.
        gap.put(&mut tails[tails_len..]);
        tails_len += select_unpredictable(is_short, 0, bytes);
    }
    tails_len
}

/// The number of bytes in the tail of the gap with this head.
fn tail_len(head: u8) -> usize {
    head.saturating_sub(MIN_LONG_GAP - 1).into()
}

/// Grows `buffer` as needed, and returns enough of it for this many gaps of the greatest length.
/// There is room for one gap more, because a whole rank's bytes are accessed at the last tail.
fn room_for_gaps<R: Rank>(buffer: &mut Vec<u8>, gaps: usize) -> &mut [u8] {
    let len = (gaps + 1) * (1 + R::BYTES);
    buffer.resize(buffer.len().max(len), 0);
    &mut buffer[..len]
}

#[cfg(test)]
mod tests {
    use super::*;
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
