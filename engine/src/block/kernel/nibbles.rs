//! A way to store a long stream that halves the work of zstd.
//!
//! Each byte is replaced by its *code*, which is its position in an [`Alphabet`] that lists the
//! commonest bytes first. Codes that share their high four bits are about equally common, so the
//! low four bits are as good as random, and are stored as they are. Only the high four bits are
//! left to be compressed. Both halves are stored two to a byte, with the first lowest:
//!
//! ```text
//! codes          0x12 0x34 0x56
//! low halves     0x42      0x06
//! high halves    0x31      0x05
//! ```

use super::{BlockOps, Pass, Processor};

/// The bytes that are translated at a time. They stay in the first-level cache until they are used.
const BATCH: usize = 2048;
/// The frequencies of the bytes are estimated from this many evenly spaced samples of a stream.
const SAMPLES: usize = 256;
/// The number of bytes in each sample.
const SAMPLE_LEN: usize = 16;

/// The codes of one batch, and room for one more to complete the last pair.
#[repr(align(64))]
struct CodeBuffer([u8; BATCH + 1]);

/// The 256 values of a byte, with the commonest first.
pub(crate) struct Alphabet(pub [u8; 256]);

impl Alphabet {
    /// Makes an alphabet for `stream`. Samples are enough for that, because a poor order only costs
    /// space: the stream can be restored with any.
    pub fn of(stream: &[u8]) -> Self {
        let mut counts = [0u16; 256];
        let spacing = stream.len().div_ceil(SAMPLES).max(1);
        for part in stream.chunks(spacing) {
            for &byte in part.iter().take(SAMPLE_LEN) {
                counts[usize::from(byte)] += 1;
            }
        }
        // The bytes are sorted by falling count, then by their number of set bits, then by value.
        // The second matters for those that the samples missed, since sparse bytes are the
        // likeliest. The three are joined into one integer, which is quick to sort.
        let mut sort_keys: [u32; 256] = std::array::from_fn(|byte| {
            let rarity = u32::from(u16::MAX - counts[byte]);
            rarity << 16 | byte.count_ones() << 8 | byte as u32
        });
        sort_keys.sort_unstable();
        Self(sort_keys.map(|key| key as u8))
    }

    /// Writes the halves of the codes of `stream` to `low` and `high`. Each of those must be half
    /// as long as `stream`, rounded up.
    pub fn split(&self, cpu: Processor, stream: &[u8], low: &mut [u8], high: &mut [u8]) {
        let mut code_of_byte = [0; 256];
        for (code, &byte) in self.0.iter().enumerate() {
            code_of_byte[usize::from(byte)] = code as u8;
        }
        cpu.run(Split {
            code_of_byte: &code_of_byte,
            stream,
            low,
            high,
        });
    }

    /// The inverse of [`Alphabet::split`].
    pub fn join(&self, cpu: Processor, low: &[u8], high: &[u8], stream: &mut [u8]) {
        cpu.run(Join {
            byte_of_code: &self.0,
            low,
            high,
            stream,
        });
    }
}

/// The pass behind [`Alphabet::split`].
struct Split<'a> {
    code_of_byte: &'a [u8; 256],
    stream: &'a [u8],
    low: &'a mut [u8],
    high: &'a mut [u8],
}

impl Pass for Split<'_> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<Ops: BlockOps>(self) {
        let mut buffer = CodeBuffer([0; BATCH + 1]);
        let codes = &mut buffer.0;
        let lows = self.low.chunks_mut(BATCH / 2);
        let highs = self.high.chunks_mut(BATCH / 2);
        for (bytes, (low, high)) in self.stream.chunks(BATCH).zip(lows.zip(highs)) {
            // SAFETY: The caller guarantees the instructions, and `translate` requires nothing
            // else.
            unsafe { Ops::translate(self.code_of_byte, bytes, codes) };
            // A stream of odd length is completed with the code 0.
            codes[bytes.len()] = 0;
            // Each pair is handled as one 16-bit number, so that the compiler vectorises the loop.
            let (pairs, _) = codes.as_chunks();
            for ((&pair, low), high) in pairs.iter().zip(low).zip(high) {
                let pair = u16::from_le_bytes(pair);
                *low = ((pair & 0x0f) | (pair >> 4 & 0xf0)) as u8;
                *high = ((pair >> 4 & 0x0f) | (pair >> 8 & 0xf0)) as u8;
            }
        }
    }
}

/// The pass behind [`Alphabet::join`].
struct Join<'a> {
    byte_of_code: &'a [u8; 256],
    low: &'a [u8],
    high: &'a [u8],
    stream: &'a mut [u8],
}

impl Pass for Join<'_> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<Ops: BlockOps>(self) {
        let mut buffer = CodeBuffer([0; BATCH + 1]);
        let codes = &mut buffer.0;
        let lows = self.low.chunks(BATCH / 2);
        let highs = self.high.chunks(BATCH / 2);
        for (bytes, (low, high)) in self.stream.chunks_mut(BATCH).zip(lows.zip(highs)) {
            let (pairs, _) = codes.as_chunks_mut();
            for ((pair, &low), &high) in pairs.iter_mut().zip(low).zip(high) {
                *pair = (spread_halves(low) | spread_halves(high) << 4).to_le_bytes();
            }
            // SAFETY: The caller guarantees the instructions, and `translate` requires nothing
            // else.
            unsafe { Ops::translate(self.byte_of_code, codes, bytes) };
        }
    }
}

/// Gives each half of `byte` a byte of its own, so that `0xab` becomes `0x0a0b`.
#[inline(always)]
fn spread_halves(byte: u8) -> u16 {
    (u16::from(byte) | u16::from(byte) << 4) & 0x0f0f
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The low and the high halves of a stream's codes, computed as the format describes them.
    fn split_plainly(alphabet: &Alphabet, stream: &[u8]) -> (Vec<u8>, Vec<u8>) {
        let code = |byte: &u8| alphabet.0.iter().position(|it| it == byte).unwrap() as u8;
        let mut low = Vec::new();
        let mut high = Vec::new();
        for pair in stream.chunks(2) {
            let first = code(&pair[0]);
            let second = pair.get(1).map_or(0, code);
            low.push(first % 16 + second % 16 * 16);
            high.push(first / 16 + second / 16 * 16);
        }
        (low, high)
    }

    #[test]
    fn every_kernel_splits_as_the_format_says_and_joins_again() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in (0..140).chain([BATCH - 1, BATCH, BATCH + 1, 5 * BATCH + 77]) {
            let stream: Vec<u8> = (0..len).map(|_| rng.u8(..) & rng.u8(..)).collect();
            let alphabet = Alphabet::of(&stream);
            let (expected_low, expected_high) = split_plainly(&alphabet, &stream);
            for cpu in Processor::all() {
                let mut low = vec![0; expected_low.len()];
                let mut high = vec![0; expected_high.len()];
                alphabet.split(cpu, &stream, &mut low, &mut high);
                assert_eq!(low, expected_low, "{cpu:?}, {len} bytes");
                assert_eq!(high, expected_high, "{cpu:?}, {len} bytes");

                // The output starts at any alignment, and the bytes around it must stay zero.
                let start = rng.usize(..64);
                let mut joined = vec![0; len + 128];
                let mut expected = joined.clone();
                expected[start..start + len].copy_from_slice(&stream);
                alphabet.join(cpu, &low, &high, &mut joined[start..start + len]);
                assert_eq!(joined, expected, "{cpu:?}, {len} bytes");
            }
        }
    }
}
