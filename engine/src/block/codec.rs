//! A segment's bytes in a pack: its four streams, each in the cheapest form for its length, and their lengths.

use super::kernel::{Alphabet, Processor, Sparse, Streams};
use crate::error::Malformed;
use crate::store::{Buffer, varint};
use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::{CParameter, ParamSwitch};

/// A stream shorter than this is stored as it is: a frame's tables would cost more time than its bytes are worth.
const MIN_FRAME: usize = 2048;
/// From this length on, a stream repays the bytes and the time of an alphabet.
const MIN_SPLIT: usize = 12_000;
/// A shorter stream of masks is stored as it is if they average more set bits than this, in tenths: it would hardly shrink.
const MAX_MASK_TENTHS: usize = 25;

const BAD_LENGTH: Malformed = Malformed("the lengths of its streams are impossible");

/// How a stream is stored.
#[derive(Clone, Copy)]
enum Form {
    Plain = 0,
    /// A zstd frame.
    Frame = 1,
    /// An [`Alphabet`], the low halves of the ranks, and a zstd frame of the high halves.
    Split = 2,
}

/// One stream of an entry.
#[derive(Clone, Copy)]
struct Stored<'a> {
    form: Form,
    bytes: &'a [u8],
    /// Its length once it is restored.
    size: usize,
}

pub(crate) struct Codec {
    cpu: Processor,
    compressor: Compressor<'static>,
    decompressor: Decompressor<'static>,
    high: Vec<u8>,
    lengths: Vec<u8>,
}

impl Codec {
    pub fn new(cpu: Processor) -> Self {
        // The streams hold few repeats, so the match search is all but turned off, and the Huffman stage kept.
        let contexts = || -> std::io::Result<_> {
            let mut compressor = Compressor::new(-100_000)?;
            compressor.set_parameter(CParameter::LiteralCompressionMode(ParamSwitch::Enable))?;
            compressor.set_parameter(CParameter::HashLog(6))?;
            Ok((compressor, Decompressor::new()?))
        };
        let (compressor, decompressor) = contexts().expect("zstd takes these settings");
        Self {
            cpu,
            compressor,
            decompressor,
            high: Vec::new(),
            lengths: Vec::new(),
        }
    }

    /// Appends a segment to `out`. The lengths come last, since only then are they known, and then their own length.
    pub fn encode(&mut self, streams: &Streams, out: &mut Buffer) {
        let streams = streams.parts();
        self.lengths.clear();
        for (at, stream) in streams.into_iter().enumerate() {
            // A mask has one set bit for each byte of the next stream.
            let dense =
                matches!(at, 1 | 2) && streams[at + 1].len() * 10 > stream.len() * MAX_MASK_TENTHS;
            let start = out.len();
            out.resize(start + stream.len() + stream.len() / 64 + 512);
            let room = &mut out[start..];
            let packed = match stream.len() {
                len if len >= MIN_SPLIT => {
                    self.split(stream, room).map(|stored| (Form::Split, stored))
                }
                len if len < MIN_FRAME || dense => None,
                _ => self
                    .compressor
                    .compress_to_buffer(stream, room)
                    .ok()
                    .map(|stored| (Form::Frame, stored)),
            };
            let (form, stored) = packed
                .filter(|&(_, stored)| stored < stream.len())
                .unwrap_or_else(|| {
                    room[..stream.len()].copy_from_slice(stream);
                    (Form::Plain, stream.len())
                });
            out.resize(start + stored);
            varint::put(&mut self.lengths, stored as u64);
            varint::put(
                &mut self.lengths,
                ((stream.len() - stored) as u64) << 2 | form as u64,
            );
        }
        self.lengths.push(self.lengths.len() as u8);
        out.extend_from_slice(&self.lengths);
    }

    /// Writes a stream in the form [`Form::Split`], and returns its length, unless `room` is too small.
    fn split(&mut self, stream: &[u8], room: &mut [u8]) -> Option<usize> {
        let (alphabet, half) = (Alphabet::of(stream), stream.len().div_ceil(2));
        let (letters, rest) = room.split_first_chunk_mut()?;
        let ((low, frame), high) = (
            rest.split_at_mut_checked(half)?,
            grown(&mut self.high, half),
        );
        *letters = alphabet.0;
        alphabet.split(self.cpu, stream, low, high);
        Some(letters.len() + half + self.compressor.compress_to_buffer(high, frame).ok()?)
    }

    /// Fills `sparse` with a segment of at most `blocks` blocks.
    pub fn decode(
        &mut self,
        bytes: &[u8],
        blocks: usize,
        sparse: &mut Sparse,
    ) -> Result<(), Malformed> {
        let stored = parse(bytes)?;
        sparse.load(
            self.cpu,
            blocks,
            stored.map(|stream| stream.size),
            |at, stream| self.restore(stored[at], stream),
        )
    }

    fn restore(
        &mut self,
        Stored {
            form,
            bytes: stored,
            ..
        }: Stored,
        stream: &mut [u8],
    ) -> Result<(), Malformed> {
        let mut unframe =
            |frame: &[u8], out: &mut [u8]| match self.decompressor.decompress_to_buffer(frame, out)
            {
                Ok(len) if len == out.len() => Ok(()),
                _ => Err(Malformed(
                    "a zstd frame does not decode to its stated length",
                )),
            };
        match form {
            Form::Plain if stored.len() == stream.len() => stream.copy_from_slice(stored),
            Form::Plain => return Err(BAD_LENGTH),
            Form::Frame => unframe(stored, stream)?,
            Form::Split => {
                let half = stream.len().div_ceil(2);
                let (letters, rest) = stored.split_first_chunk().ok_or(BAD_LENGTH)?;
                let ((low, frame), high) = (
                    rest.split_at_checked(half).ok_or(BAD_LENGTH)?,
                    grown(&mut self.high, half),
                );
                unframe(frame, high)?;
                Alphabet(*letters).join(self.cpu, low, high, stream);
            }
        }
        Ok(())
    }
}

/// Finds the four streams of an entry.
fn parse(entry: &[u8]) -> Result<[Stored<'_>; 4], Malformed> {
    let (&len, entry) = entry.split_last().ok_or(BAD_LENGTH)?;
    let (mut body, mut lengths) =
        entry.split_at(entry.len().checked_sub(len.into()).ok_or(BAD_LENGTH)?);
    let mut streams = [Stored {
        form: Form::Plain,
        bytes: &[],
        size: 0,
    }; 4];
    for stream in &mut streams {
        let mut next = || usize::try_from(varint::take(&mut lengths)?).map_err(|_| BAD_LENGTH);
        let (bytes, code) = (body.split_off(..next()?).ok_or(BAD_LENGTH)?, next()?);
        let form = *[Form::Plain, Form::Frame, Form::Split]
            .get(code & 3)
            .ok_or(Malformed("it has an unknown form"))?;
        *stream = Stored {
            form,
            bytes,
            size: bytes.len() + (code >> 2),
        };
    }
    (body.is_empty() && lengths.is_empty())
        .then_some(streams)
        .ok_or(BAD_LENGTH)
}

/// The first `len` bytes of a buffer that never shrinks.
fn grown(buffer: &mut Vec<u8>, len: usize) -> &mut [u8] {
    buffer.resize(buffer.len().max(len), 0);
    &mut buffer[..len]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Kernel;
    use crate::block::{BITS, Block, WORDS};
    use std::collections::BTreeSet;

    const BLOCKS: usize = 90;

    #[test]
    fn every_kernel_writes_the_same_bytes_and_reads_them_back() {
        let (mut rng, mut forms) = (fastrand::Rng::with_seed(1), BTreeSet::new());
        for states in [1, 50, 3_000, 40_000, 400_000, 20_000_000] {
            let mut blocks = vec![Block::EMPTY; BLOCKS];
            for _ in 0..states.min(2_000_000) {
                blocks[rng.usize(..BLOCKS)].0[rng.usize(..WORDS)] |= 1 << rng.usize(..BITS);
            }
            // The last case has every bit, and so the longest streams that there can be.
            if states > 2_000_000 {
                blocks.fill(Block([(1 << BITS) - 1; WORDS]));
            }
            let mut encodings = BTreeSet::new();
            for cpu in Kernel::available()
                .into_iter()
                .map(|kernel| Processor::new(kernel).unwrap())
            {
                let (mut streams, mut codec, mut bytes) =
                    (Streams::new(BLOCKS), Codec::new(cpu), Buffer::default());
                blocks
                    .iter()
                    .enumerate()
                    .for_each(|(number, block)| streams.push(cpu, number, block));
                codec.encode(&streams, &mut bytes);
                let (mut sparse, mut read) = (Sparse::default(), vec![Block::EMPTY; BLOCKS]);
                codec.decode(&bytes, BLOCKS, &mut sparse).unwrap();
                sparse.for_each_block(cpu, &mut |number, block| read[number] = block.clone());
                assert!(
                    read.iter()
                        .zip(&blocks)
                        .all(|(read, block)| read.0 == block.0),
                    "{cpu:?}, {states} states"
                );
                forms.extend(parse(&bytes).unwrap().map(|stream| stream.form as u8));
                encodings.insert(bytes.to_vec());
            }
            assert_eq!(encodings.len(), 1, "{states} states");
        }
        assert_eq!(forms.len(), 3, "the cases must reach every form");
    }

    /// No stored run is large enough to have every form, so one entry of format 1 is kept by itself.
    #[test]
    fn a_stored_entry_in_every_form_decodes() {
        let entry = include_bytes!("../../tests/engine/samples/segment.v1.bin");
        let hash = |number: usize, word: usize| {
            crate::store::checksum(&[number as u8, word as u8, (word >> 8) as u8])
        };
        let word = |hash: u64| 1 << (hash % 60) | 1 << (hash / 60 % 60);
        let blocks = (0..20).map(|at| (3 * at, std::array::from_fn(|index| word(hash(at, index)))));
        let (cpu, mut sparse, mut read) = (
            Processor::new(Kernel::Auto).unwrap(),
            Sparse::default(),
            Vec::new(),
        );
        Codec::new(cpu).decode(entry, BLOCKS, &mut sparse).unwrap();
        sparse.for_each_block(cpu, &mut |number, block| read.push((number, block.0)));
        assert!(read.into_iter().eq(blocks));
        assert_eq!(
            parse(entry).unwrap().map(|stream| stream.form as u8),
            [0, 0, 1, 2]
        );
    }
}
