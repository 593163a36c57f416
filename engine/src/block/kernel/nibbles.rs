//! Reads the form in which version 0.1.0 stored a long stream.
//!
//! Each byte was replaced by its *code*, which is its position in a list of the 256 values. The low
//! four bits of the codes were stored as they are, and the high four bits were compressed. Both
//! halves are stored two to a byte, with the first lowest:
//!
//! ```text
//! codes          0x12 0x34 0x56
//! low halves     0x42      0x06
//! high halves    0x31      0x05
//! ```

use super::{BlockOps, Pass, Processor};

/// The bytes that are translated at a time. They stay in the first-level cache until they are used.
const BATCH: usize = 2048;

/// The codes of one batch.
#[repr(align(64))]
struct CodeBuffer([u8; BATCH]);

/// Fills `stream` from the `low` and `high` halves of its codes. Each of those must be half as long
/// as `stream`, rounded up.
pub(crate) fn join_halves(
    cpu: Processor,
    byte_of_code: &[u8; 256],
    low: &[u8],
    high: &[u8],
    stream: &mut [u8],
) {
    cpu.run(Join {
        byte_of_code,
        low,
        high,
        stream,
    });
}

/// The pass behind [`join_halves`].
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
        let mut buffer = CodeBuffer([0; BATCH]);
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
    fn split_plainly(alphabet: &[u8; 256], stream: &[u8]) -> (Vec<u8>, Vec<u8>) {
        let code = |byte: &u8| alphabet.iter().position(|it| it == byte).unwrap() as u8;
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
    fn every_kernel_joins_what_was_split_as_the_format_says() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in (0..140).chain([BATCH - 1, BATCH, BATCH + 1, 5 * BATCH + 77]) {
            let stream: Vec<u8> = (0..len).map(|_| rng.u8(..) & rng.u8(..)).collect();
            let mut alphabet = std::array::from_fn(|value| value as u8);
            rng.shuffle(&mut alphabet);
            let (low, high) = split_plainly(&alphabet, &stream);
            for cpu in Processor::all() {
                // The output starts at any alignment, and the bytes around it must stay zero.
                let start = rng.usize(..64);
                let mut joined = vec![0; len + 128];
                let mut expected = joined.clone();
                expected[start..start + len].copy_from_slice(&stream);
                join_halves(cpu, &alphabet, &low, &high, &mut joined[start..start + len]);
                assert_eq!(joined, expected, "{cpu:?}, {len} bytes");
            }
        }
    }
}
