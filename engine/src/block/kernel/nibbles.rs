//! Halving the work of the entropy coder.
//!
//! Each byte is replaced by its rank in order of frequency. Ranks that share their high four bits are about equally
//! common, so the low four bits are as good as random and are stored as they are. Only the high ones, two to a byte, are
//! left to be compressed.

use super::{Isa, Pass, Processor};

/// The bytes that are translated at a time; they stay in the first-level cache until they are used.
const CHUNK: usize = 2048;
/// The frequencies are taken from this many places in a stream, and this many bytes at each.
const SAMPLES: (usize, usize) = (256, 16);

/// The ranks of a chunk, and one more to make up a last pair.
#[repr(align(64))]
struct Ranks([u8; CHUNK + 1]);

/// The byte values, commonest first.
pub(crate) struct Alphabet(pub [u8; 256]);

impl Alphabet {
    /// Any order gives the stream back, so a sample is enough.
    pub fn of(stream: &[u8]) -> Self {
        let mut counts = [0u16; 256];
        for part in stream.chunks(stream.len().div_ceil(SAMPLES.0).max(1)) {
            part.iter()
                .take(SAMPLES.1)
                .for_each(|&byte| counts[usize::from(byte)] += 1);
        }
        // Of the bytes that the sample missed, those with few bits are the likeliest.
        let key =
            |byte: usize| u32::from(!counts[byte]) << 16 | byte.count_ones() << 8 | byte as u32;
        let mut keys: [u32; 256] = std::array::from_fn(key);
        keys.sort_unstable();
        Self(keys.map(|key| key as u8))
    }

    /// Fills `low` and `high`, each half as long as `stream`, rounded up.
    pub fn split(&self, cpu: Processor, stream: &[u8], low: &mut [u8], high: &mut [u8]) {
        let mut ranks = [0; 256];
        (0..=u8::MAX)
            .zip(self.0)
            .for_each(|(rank, byte)| ranks[usize::from(byte)] = rank);
        cpu.run(Split {
            ranks: &ranks,
            stream,
            low,
            high,
        });
    }

    /// The inverse of [`Alphabet::split`].
    pub fn join(&self, cpu: Processor, low: &[u8], high: &[u8], stream: &mut [u8]) {
        cpu.run(Join {
            bytes: &self.0,
            low,
            high,
            stream,
        });
    }
}

struct Split<'a> {
    ranks: &'a [u8; 256],
    stream: &'a [u8],
    low: &'a mut [u8],
    high: &'a mut [u8],
}

impl Pass for Split<'_> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<I: Isa>(self) {
        let Ranks(ranks) = &mut Ranks([0; _]);
        let halves = self
            .low
            .chunks_mut(CHUNK / 2)
            .zip(self.high.chunks_mut(CHUNK / 2));
        for (bytes, (low, high)) in self.stream.chunks(CHUNK).zip(halves) {
            // SAFETY: the caller vouches for the instructions.
            unsafe { I::translate(self.ranks, bytes, ranks) };
            ranks[bytes.len()] = 0;
            for ((&pair, low), high) in ranks.as_chunks().0.iter().zip(low).zip(high) {
                let pair = u16::from_le_bytes(pair);
                *low = (pair & 0x0f | pair >> 4 & 0xf0) as u8;
                *high = (pair >> 4 & 0x0f | pair >> 8 & 0xf0) as u8;
            }
        }
    }
}

struct Join<'a> {
    bytes: &'a [u8; 256],
    low: &'a [u8],
    high: &'a [u8],
    stream: &'a mut [u8],
}

impl Pass for Join<'_> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<I: Isa>(self) {
        let Ranks(ranks) = &mut Ranks([0; _]);
        let halves = self.low.chunks(CHUNK / 2).zip(self.high.chunks(CHUNK / 2));
        for (bytes, (low, high)) in self.stream.chunks_mut(CHUNK).zip(halves) {
            for ((pair, &low), &high) in ranks.as_chunks_mut().0.iter_mut().zip(low).zip(high) {
                let spread = |nibbles: u8| (u16::from(nibbles) | u16::from(nibbles) << 4) & 0x0f0f;
                *pair = (spread(low) | spread(high) << 4).to_le_bytes();
            }
            // SAFETY: the caller vouches for the instructions.
            unsafe { I::translate(self.bytes, ranks, bytes) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Kernel;

    #[test]
    fn every_kernel_splits_as_the_format_says_and_joins_again() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in (0..140).chain([CHUNK - 1, CHUNK, CHUNK + 1, 5 * CHUNK + 77]) {
            let stream: Vec<u8> = (0..len).map(|_| rng.u8(..) & rng.u8(..)).collect();
            let alphabet = Alphabet::of(&stream);
            let rank =
                |byte: &u8| alphabet.0.iter().position(|letter| letter == byte).unwrap() as u8;
            let pairs = || {
                stream
                    .chunks(2)
                    .map(|pair| (rank(&pair[0]), pair.get(1).map_or(0, rank)))
            };
            let low: Vec<u8> = pairs()
                .map(|(first, second)| first % 16 + second % 16 * 16)
                .collect();
            let high: Vec<u8> = pairs()
                .map(|(first, second)| first / 16 + second / 16 * 16)
                .collect();
            for cpu in Kernel::available()
                .into_iter()
                .map(|kernel| Processor::new(kernel).unwrap())
            {
                let mut halves = (vec![0; low.len()], vec![0; low.len()]);
                alphabet.split(cpu, &stream, &mut halves.0, &mut halves.1);
                assert_eq!(
                    (&halves.0, &halves.1),
                    (&low, &high),
                    "{cpu:?}, {len} bytes"
                );
                let (skew, mut joined) = (rng.usize(..64), vec![0; len + 128]);
                alphabet.join(cpu, &low, &high, &mut joined[skew..skew + len]);
                assert_eq!(
                    joined,
                    [&vec![0; skew][..], &stream, &vec![0; 128 - skew]].concat(),
                    "{cpu:?}, {len} bytes"
                );
            }
        }
    }
}
