//! Chunks: rising ranks as compressed gaps. `docs/general-engine.md` has the bytes.

use super::key;
use super::{Rank, U192};
use crate::error::Malformed;
use crate::store::{Draft, Entry};
use std::hint::select_unpredictable;
use zstd::zstd_safe::{self, CCtx, CParameter, DCtx, ParamSwitch};

/// The most ranks in a chunk.
pub(super) const MAX_RANKS: usize = 1 << 14;
/// A gap below this is its own head. A head from here on says that the gap takes 1 to 24 bytes of the tails.
const LONG: u8 = 232;
/// Gaps are taken so many at a time, by a faster loop if all are short.
const STRETCH: usize = 32;
/// zstd's search for repeats pays on long gaps. On short ones Huffman coding alone is as small, and much faster.
const LEVEL_FOR_LONG_GAPS: i32 = 1;
const LEVEL_FOR_SHORT_GAPS: i32 = -200;

/// Writes and reads chunks, and keeps its buffers between them.
pub(super) struct Codec<R> {
    compressor: CCtx<'static>,
    decompressor: DCtx<'static>,
    /// The heads and then the tails, with room to touch a whole rank's bytes at the last tail.
    plain: Vec<u8>,
    packed: Vec<u8>,
    /// By a head: the bits of its tail, and the gap if it has none.
    heads: Box<[(R, u8); 256]>,
    ranks: Vec<R>,
}

impl<R: Rank> Codec<R> {
    pub fn new() -> Self {
        let heads = std::array::from_fn(|head| match tail_bytes(head as u8) {
            0 => (R::small(0), head as u8),
            bytes => (R::narrow(U192::MAX >> (192 - 8 * bytes)), 0),
        });
        let (plain, packed, ranks) = Default::default();
        Self {
            compressor: CCtx::create(),
            decompressor: DCtx::create(),
            plain,
            packed,
            heads: Box::new(heads),
            ranks,
        }
    }

    /// Adds from 1 to [`MAX_RANKS`] rising ranks to a pack as one entry.
    pub fn push(&mut self, ranks: &[R], draft: &mut Draft) {
        let bytes = self.encode(ranks);
        draft.push(
            key(ranks[0]),
            key(ranks[ranks.len() - 1]),
            ranks.len() as u64,
            |pack| pack.extend_from_slice(bytes),
        );
    }

    fn encode(&mut self, ranks: &[R]) -> &[u8] {
        let gaps = ranks.len() - 1;
        let (heads, tails) = room::<R>(&mut self.plain, gaps).split_at_mut(gaps);
        let mut used = 0;
        for (heads, first) in heads.chunks_mut(STRETCH).zip((0..).step_by(STRETCH)) {
            let ranks = &ranks[first..=first + heads.len()];
            let gaps = ranks
                .iter()
                .zip(&ranks[1..])
                .map(|(&rank, &next)| next.minus(rank).minus(R::small(1)));
            if ranks[heads.len()] - ranks[0] <= R::small(STRETCH as u64 * u64::from(LONG)) {
                let mut longest = 0;
                for (head, gap) in heads.iter_mut().zip(gaps.clone()) {
                    (*head, longest) = (gap.low() as u8, longest.max(gap.low() as i16));
                }
                if longest < LONG.into() {
                    continue;
                }
            }
            for (head, gap) in heads.iter_mut().zip(gaps) {
                let (short, bytes) = (gap < R::small(LONG.into()), gap.bits().div_ceil(8));
                *head = select_unpredictable(short, gap.low() as u8, LONG - 1 + bytes as u8);
                gap.put(&mut tails[used..]);
                used += select_unpredictable(short, 0, bytes);
            }
        }
        let level = if used > gaps / 2 {
            LEVEL_FOR_LONG_GAPS
        } else {
            LEVEL_FOR_SHORT_GAPS
        };
        let plain = &self.plain[..gaps + used];
        self.packed.clear();
        self.packed.reserve(zstd_safe::compress_bound(plain.len()));
        [
            CParameter::CompressionLevel(level),
            CParameter::LiteralCompressionMode(ParamSwitch::Enable),
        ]
        .into_iter()
        .try_for_each(|parameter| self.compressor.set_parameter(parameter).map(drop))
        .and_then(|()| self.compressor.compress2(&mut self.packed, plain))
        .expect("zstd has valid parameters and room for its worst case");
        &self.packed
    }

    /// The ranks of an entry. Whatever the bytes, they rise from its key to its last key, and are below `bound`.
    pub fn decode(&mut self, entry: &Entry, bytes: &[u8], bound: R) -> Result<&[R], Malformed> {
        const BAD: Malformed = Malformed("its ranks are not those that the index describes");
        if !(1..=MAX_RANKS as u64).contains(&entry.states)
            || entry.key > entry.last
            || entry.last >= key(bound)
        {
            return Err(BAD);
        }
        let gaps = entry.states as usize - 1;
        let plain = room::<R>(&mut self.plain, gaps);
        let len = self
            .decompressor
            .decompress(plain, bytes)
            .map_err(|_| Malformed("it is not a zstd frame of gaps"))?;
        let (heads, tails) = plain.split_at(gaps);
        let mut rank = R::narrow(entry.key.0);
        self.ranks.resize(self.ranks.len().max(gaps + 1), rank);
        let ranks = &mut self.ranks[..=gaps];
        ranks[0] = rank;
        let (mut used, mut rises) = (0, true);
        for (ranks, heads) in ranks[1..].chunks_mut(STRETCH).zip(heads.chunks(STRETCH)) {
            match tail_bytes(heads.iter().fold(0, |most, &head| head.max(most))) {
                0 => {
                    let before = rank;
                    for (next, &head) in ranks.iter_mut().zip(heads) {
                        rank = rank.plus(R::small(u64::from(head) + 1)).0;
                        *next = rank;
                    }
                    rises &= before < rank;
                }
                longest if longest > R::BYTES => return Err(BAD),
                _ => {
                    for (next, &head) in ranks.iter_mut().zip(heads) {
                        let (mask, short) = self.heads[usize::from(head)];
                        *next = rank
                            .plus(R::get(&tails[used..]) & mask)
                            .0
                            .plus(R::small(u64::from(short) + 1))
                            .0;
                        used += tail_bytes(head);
                        rises &= rank < *next;
                        rank = *next;
                    }
                }
            }
        }
        if rises && gaps + used == len && key(rank) == entry.last {
            Ok(ranks)
        } else {
            Err(BAD)
        }
    }
}

fn tail_bytes(head: u8) -> usize {
    head.saturating_sub(LONG - 1).into()
}

/// Enough of `buffer` for the longest form of so many gaps.
fn room<R: Rank>(buffer: &mut Vec<u8>, gaps: usize) -> &mut [u8] {
    let len = (gaps + 1) * (1 + R::BYTES);
    buffer.resize(buffer.len().max(len), 0);
    &mut buffer[..len]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check<R: Rank>() {
        let mut rng = fastrand::Rng::with_seed(7);
        let (mut codec, bound) = (Codec::<R>::new(), R::narrow(U192::MAX));
        for count in [1, 2, 3, 100, 1000, MAX_RANKS].repeat(4) {
            let width = rng.usize(1..=8 * R::BYTES);
            let mut random =
                || U192::from_limbs([(); 3].map(|()| rng.u64(..))) >> (192 - rng.usize(1..=width));
            let mut ranks: Vec<R> = (0..count)
                .map(|_| R::narrow(random()))
                .filter(|&rank| rank < bound)
                .collect();
            ranks.sort_unstable();
            ranks.dedup();
            let (bytes, states) = (codec.encode(&ranks).to_vec(), ranks.len() as u64);
            let (first, last) = (ranks[0], ranks[ranks.len() - 1]);
            let entry = Entry {
                key: key(first),
                last: key(last),
                states,
                offset: 0,
                len: 0,
                checksum: 0,
            };
            assert_eq!(codec.decode(&entry, &bytes, bound), Ok(&ranks[..]));
            assert!(codec.decode(&entry, &bytes, last).is_err());
            for states in [0, states - 1, states + 1, u64::MAX] {
                assert!(
                    codec
                        .decode(&Entry { states, ..entry }, &bytes, bound)
                        .is_err()
                );
            }
            for _ in 0..50 {
                let mut damaged = bytes.clone();
                damaged[rng.usize(..bytes.len())] ^= 1 << rng.u8(..8);
                if let Ok(read) = codec.decode(&entry, &damaged, bound) {
                    assert!(
                        read.is_sorted_by(|a, b| a < b)
                            && read.len() == ranks.len()
                            && read.ends_with(&[last])
                    );
                }
            }
        }
    }

    #[test]
    fn ranks_of_every_width_come_back_and_damage_breaks_no_promise() {
        check::<u64>();
        check::<u128>();
        check::<U192>();
    }
}
