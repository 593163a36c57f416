//! A segment's bytes in a pack: its four streams, each as a zstd frame where that pays, and their lengths.

use super::kernel::{Processor, Sparse, Streams};
use crate::error::Malformed;
use crate::store::{Buffer, varint};
use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::{CParameter, ParamSwitch};

/// A stream shorter than this is stored as it is: a frame's tables would cost more time than its bytes are worth.
const MIN_FRAME: usize = 512;
/// A stream of masks is stored as it is if they average more set bits than this, in tenths: it would hardly shrink.
const MAX_MASK_TENTHS: [usize; 2] = [25, 25];

pub(crate) struct Codec {
    compressor: Compressor<'static>,
    decompressor: Decompressor<'static>,
    lengths: Vec<u8>,
}

impl Codec {
    pub fn new() -> Self {
        // The streams hold few repeats, so the match search is all but turned off, and the Huffman stage kept.
        let contexts = || -> std::io::Result<_> {
            let mut compressor = Compressor::new(-100_000)?;
            compressor.set_parameter(CParameter::LiteralCompressionMode(ParamSwitch::Enable))?;
            compressor.set_parameter(CParameter::HashLog(6))?;
            Ok((compressor, Decompressor::new()?))
        };
        let (compressor, decompressor) = contexts().expect("zstd takes these settings");
        Self { compressor, decompressor, lengths: Vec::new() }
    }

    /// Appends a segment to `out`. The lengths come last, since only then are they known, and then their own length.
    pub fn encode(&mut self, streams: &Streams, out: &mut Buffer) {
        let streams = streams.parts();
        self.lengths.clear();
        for (at, stream) in streams.into_iter().enumerate() {
            // A mask has one set bit for each byte of the next stream.
            let dense = matches!(at, 1 | 2) && streams[at + 1].len() * 10 > stream.len() * MAX_MASK_TENTHS[at - 1];
            let start = out.len();
            out.resize(start + stream.len() + stream.len() / 64 + 128);
            let worth_trying = stream.len() >= MIN_FRAME && !dense;
            let frame = worth_trying.then(|| self.compressor.compress_to_buffer(stream, &mut out[start..]).ok());
            let stored = frame.flatten().filter(|&frame| frame < stream.len()).unwrap_or_else(|| {
                out[start..start + stream.len()].copy_from_slice(stream);
                stream.len()
            });
            out.resize(start + stored);
            varint::put(&mut self.lengths, stored as u64);
            varint::put(&mut self.lengths, (stream.len() - stored) as u64);
        }
        self.lengths.push(self.lengths.len() as u8);
        out.extend_from_slice(&self.lengths);
    }

    /// Fills `sparse` with a segment of at most `blocks` blocks.
    pub fn decode(
        &mut self,
        cpu: Processor,
        bytes: &[u8],
        blocks: usize,
        sparse: &mut Sparse,
    ) -> Result<(), Malformed> {
        const BAD_LENGTH: Malformed = Malformed("the lengths of its streams are impossible");
        let (&len, bytes) = bytes.split_last().ok_or(BAD_LENGTH)?;
        let (mut body, mut lengths) = bytes.split_at(bytes.len().checked_sub(len.into()).ok_or(BAD_LENGTH)?);
        let (mut stored, mut sizes) = ([&[][..]; 4], [0; 4]);
        for (stored, size) in stored.iter_mut().zip(&mut sizes) {
            let mut next = || usize::try_from(varint::take(&mut lengths)?).map_err(|_| BAD_LENGTH);
            *stored = body.split_off(..next()?).ok_or(BAD_LENGTH)?;
            *size = stored.len().checked_add(next()?).ok_or(BAD_LENGTH)?;
        }
        if !body.is_empty() || !lengths.is_empty() {
            return Err(BAD_LENGTH);
        }
        sparse.load(cpu, blocks, sizes, |at, stream| {
            if stored[at].len() == stream.len() {
                stream.copy_from_slice(stored[at]);
            } else if self.decompressor.decompress_to_buffer(stored[at], stream).ok() != Some(stream.len()) {
                return Err(Malformed("a zstd frame does not decode to its stated length"));
            }
            Ok(())
        })
    }
}
