//! Compressing a segment into an entry of a pack, and decoding it again.
//!
//! Each of a segment's four [`Streams`] is stored in a [`Form`] of its own. Their
//! lengths are known only once they are compressed, so they come after them, in a trailer:
//!
//! ```text
//! entry   = four stored streams, trailer, one byte with the length of the trailer
//! trailer = for each stream: varint(stored length), varint(bytes saved * 4 + form)
//! ```

use super::kernel::{Processor, SegmentBuilder, SparseSegment, Streams, TierCoder, join_halves};
use crate::error::Malformed;
use crate::store::{Buffer, varint};
use zstd::bulk::Decompressor;

/// A shorter stream is stored as it is, because choosing a code for it would cost more time than
/// the saved bytes are worth.
const MIN_CODED_LEN: usize = 2048;
/// The bits of a trailer's second varint that hold the form.
const FORM_BITS: usize = 2;

const BAD_LENGTH: Malformed = Malformed("the lengths of its streams are impossible");
const BAD_CODE: Malformed = Malformed("a stream does not decode to its stated length");

/// How a stream is stored. The numbers are part of the format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    /// The stream itself.
    #[default]
    Plain = 0,
    /// A zstd frame. This form and the next are read, but only version 0.1.0 wrote them.
    Frame = 1,
    /// The 256 values of a byte, the low halves of the bytes' places in that list, and a zstd frame
    /// of the high halves.
    Split = 2,
    /// The code of a [`TierCoder`].
    Tiers = 3,
}

impl Form {
    /// The form that the lowest [`FORM_BITS`] of `number` name.
    fn from_low_bits(number: usize) -> Self {
        [Self::Plain, Self::Frame, Self::Split, Self::Tiers][number % (1 << FORM_BITS)]
    }
}

/// One stream of an entry, as it is stored.
#[derive(Clone, Copy, Default)]
struct StoredStream<'a> {
    form: Form,
    bytes: &'a [u8],
    decoded_len: usize,
}

/// One worker's encoder and decoder.
pub(crate) struct Codec {
    cpu: Processor,
    tier_coder: TierCoder,
    decompressor: Decompressor<'static>,
    /// A buffer for the high halves of a stream in the form [`Form::Split`].
    high_halves: Vec<u8>,
    /// The trailer of the entry that is being encoded.
    trailer: Vec<u8>,
}

impl Codec {
    pub fn new(cpu: Processor) -> Self {
        Self {
            cpu,
            tier_coder: TierCoder::new(cpu),
            decompressor: Decompressor::new().expect("zstd takes its default settings"),
            high_halves: Vec::new(),
            trailer: Vec::new(),
        }
    }

    /// Appends the entry for `segment` to `out`.
    pub fn encode(&mut self, segment: &SegmentBuilder, out: &mut Buffer) {
        self.encode_streams(segment, MIN_CODED_LEN, out);
    }

    /// Like [`Codec::encode`], but compresses nothing. The entry is about a third larger, and far
    /// quicker both to make and to read.
    pub fn encode_plainly(&mut self, segment: &SegmentBuilder, out: &mut Buffer) {
        self.encode_streams(segment, usize::MAX, out);
    }

    /// Appends the entry for `segment`, with a code for each stream of at least `min_coded_len`.
    fn encode_streams(&mut self, segment: &SegmentBuilder, min_coded_len: usize, out: &mut Buffer) {
        self.trailer.clear();
        for stream in segment.streams().into_array() {
            self.encode_stream(stream, stream.len() >= min_coded_len, out);
        }
        self.trailer.push(self.trailer.len() as u8);
        out.extend_from_slice(&self.trailer);
    }

    /// Appends one stream to `out`, and its two numbers to the trailer. It is stored as a code only
    /// if that is wanted, and if the code saves enough.
    fn encode_stream(&mut self, stream: &[u8], wants_code: bool, out: &mut Buffer) {
        let start = out.len();
        out.resize(start + stream.len());
        let room = &mut out[start..];

        let (form, stored_len) =
            if wants_code && let Some(len) = self.tier_coder.encode(stream, room) {
                (Form::Tiers, len)
            } else {
                room.copy_from_slice(stream);
                (Form::Plain, stream.len())
            };
        out.resize(start + stored_len);

        let saved = (stream.len() - stored_len) as u64;
        varint::put(&mut self.trailer, stored_len as u64);
        varint::put(&mut self.trailer, saved << FORM_BITS | form as u64);
    }

    /// Decodes an entry into `segment`. It is an error if it has more than `blocks` blocks.
    pub fn decode(
        &mut self,
        entry: &[u8],
        blocks: usize,
        segment: &mut SparseSegment,
    ) -> Result<(), Malformed> {
        let stored = parse_entry(entry)?;
        let lens = stored.map(|stream| stream.decoded_len);
        segment.load(self.cpu, blocks, lens, |out| {
            self.decode_stream(stored.heads, out.heads)?;
            self.decode_stream(stored.word_masks, out.word_masks)?;
            self.decode_stream(stored.byte_masks, out.byte_masks)?;
            self.decode_stream(stored.bytes, out.bytes)
        })
    }

    /// Decodes one stream, which must fill `out` exactly.
    fn decode_stream(&mut self, stored: StoredStream, out: &mut [u8]) -> Result<(), Malformed> {
        match stored.form {
            Form::Plain => {
                if stored.bytes.len() != out.len() {
                    return Err(BAD_LENGTH);
                }
                out.copy_from_slice(stored.bytes);
            }
            Form::Frame => decompress(&mut self.decompressor, stored.bytes, out)?,
            Form::Split => {
                let half_len = out.len().div_ceil(2);
                let (alphabet, rest) = stored.bytes.split_first_chunk().ok_or(BAD_LENGTH)?;
                let (low, frame) = rest.split_at_checked(half_len).ok_or(BAD_LENGTH)?;
                let high = first_bytes(&mut self.high_halves, half_len);
                decompress(&mut self.decompressor, frame, high)?;
                join_halves(self.cpu, alphabet, low, high, out);
            }
            Form::Tiers => self.tier_coder.decode(stored.bytes, out).ok_or(BAD_CODE)?,
        }
        Ok(())
    }
}

/// Decodes a zstd frame, which must fill `out` exactly.
fn decompress(zstd: &mut Decompressor, frame: &[u8], out: &mut [u8]) -> Result<(), Malformed> {
    const BAD_FRAME: Malformed = Malformed("a zstd frame does not decode to its stated length");
    match zstd.decompress_to_buffer(frame, out) {
        Ok(len) if len == out.len() => Ok(()),
        _ => Err(BAD_FRAME),
    }
}

/// The bytes that the four streams of an entry take together once they are decoded.
pub(super) fn decoded_len(entry: &[u8]) -> Result<usize, Malformed> {
    let lens = parse_entry(entry)?.map(|stream| stream.decoded_len);
    Ok(lens.into_array().into_iter().fold(0, usize::saturating_add))
}

/// Finds the four streams of an entry by reading its trailer.
fn parse_entry(entry: &[u8]) -> Result<Streams<StoredStream<'_>>, Malformed> {
    let (&trailer_len, rest) = entry.split_last().ok_or(BAD_LENGTH)?;
    let body_len = rest.len().checked_sub(trailer_len.into());
    let (mut body, mut trailer) = rest.split_at(body_len.ok_or(BAD_LENGTH)?);

    let mut streams = [StoredStream::default(); 4];
    for stream in &mut streams {
        let stored_len = take_number(&mut trailer)?;
        stream.bytes = body.split_off(..stored_len).ok_or(BAD_LENGTH)?;
        let saved_and_form = take_number(&mut trailer)?;
        stream.form = Form::from_low_bits(saved_and_form);
        stream.decoded_len = stored_len + (saved_and_form >> FORM_BITS);
    }
    if !body.is_empty() || !trailer.is_empty() {
        return Err(BAD_LENGTH);
    }
    Ok(Streams::from_array(streams))
}

/// Reads the next number of a trailer.
fn take_number(trailer: &mut &[u8]) -> Result<usize, Malformed> {
    usize::try_from(varint::take(trailer)?).map_err(|_| BAD_LENGTH)
}

/// The first `len` bytes of `buffer`, which grows if it must and never shrinks.
fn first_bytes(buffer: &mut Vec<u8>, len: usize) -> &mut [u8] {
    if buffer.len() < len {
        buffer.resize(len, 0);
    }
    &mut buffer[..len]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::block::{BITS, Block, Kernel, WORDS};
    use crate::store::checksum;
    use std::collections::BTreeSet;

    const BLOCKS: usize = 90;

    fn random_blocks(states: usize, rng: &mut fastrand::Rng) -> Vec<Block> {
        let mut blocks = vec![Block::EMPTY; BLOCKS];
        for _ in 0..states {
            blocks[rng.usize(..BLOCKS)].0[rng.usize(..WORDS)] |= 1 << rng.usize(..BITS);
        }
        blocks
    }

    fn encode(cpu: Processor, codec: &mut Codec, blocks: &[Block]) -> Vec<u8> {
        let mut builder = SegmentBuilder::new(BLOCKS);
        for (number, block) in blocks.iter().enumerate() {
            builder.push(cpu, number, block);
        }
        let [mut entry, mut plain] = [Buffer::default(), Buffer::default()];
        codec.encode(&builder, &mut entry);
        codec.encode_plainly(&builder, &mut plain);
        assert_eq!(forms_of(&plain), [Form::Plain; 4]);
        assert!(decode(cpu, codec, &plain) == decode(cpu, codec, &entry));
        entry.to_vec()
    }

    /// The number and the words of each block that an entry lists.
    fn decode(cpu: Processor, codec: &mut Codec, entry: &[u8]) -> Vec<(usize, [u64; WORDS])> {
        let mut segment = SparseSegment::default();
        codec.decode(entry, BLOCKS, &mut segment).unwrap();
        let mut blocks = Vec::new();
        segment.for_each_block(cpu, &mut |number, block| blocks.push((number, block.0)));
        blocks
    }

    fn forms_of(entry: &[u8]) -> [Form; 4] {
        let streams = parse_entry(entry).unwrap();
        streams.map(|stream| stream.form).into_array()
    }

    #[test]
    fn every_kernel_writes_the_same_bytes_and_reads_them_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut cases = Vec::new();
        for states in [1, 50, 3_000, 40_000, 400_000] {
            cases.push(random_blocks(states, &mut rng));
        }
        // A segment with every state has the longest streams that there can be.
        cases.push(vec![Block([(1 << BITS) - 1; WORDS]); BLOCKS]);

        let mut forms = BTreeSet::new();
        for (case, blocks) in cases.iter().enumerate() {
            let mut expected: Vec<_> = blocks.iter().map(|block| block.0).enumerate().collect();
            expected.retain(|(_, words)| *words != Block::EMPTY.0);
            let mut entries = BTreeSet::new();
            for cpu in Processor::all() {
                let mut codec = Codec::new(cpu);
                let entry = encode(cpu, &mut codec, blocks);
                let decoded = decode(cpu, &mut codec, &entry);
                assert!(decoded == expected, "{cpu:?}, case {case}");
                forms.extend(forms_of(&entry));
                entries.insert(entry);
            }
            assert_eq!(entries.len(), 1, "the kernels differ in case {case}");
        }
        assert_eq!(forms, BTreeSet::from([Form::Plain, Form::Tiers]));
    }

    /// No stored run is large enough to have every form, so one entry of format 1 is kept by
    /// itself. Every third of its first 60 blocks is in use, with up to two states in each word.
    #[test]
    fn a_stored_entry_of_format_1_decodes() {
        let entry = include_bytes!("../../tests/engine/samples/segment.v1.bin");
        let mut expected = Vec::new();
        for index in 0..20 {
            let words = std::array::from_fn(|word| {
                let hash = checksum(&[index as u8, word as u8, (word >> 8) as u8]);
                1 << (hash % 60) | 1 << (hash / 60 % 60)
            });
            expected.push((3 * index, words));
        }
        let cpu = Processor::new(Kernel::Auto).unwrap();
        assert!(decode(cpu, &mut Codec::new(cpu), entry) == expected);
        let forms = [Form::Plain, Form::Plain, Form::Frame, Form::Split];
        assert_eq!(forms_of(entry), forms);
    }

    /// This entry of format 2 is from layer 40 of 2x7, and the two numbers are from its pack's
    /// index. Its last stream is longer than a batch.
    #[test]
    fn a_stored_entry_of_format_2_decodes() {
        let entry = include_bytes!("../../tests/engine/samples/segment.v2.bin");
        assert_eq!(forms_of(entry), [Form::Tiers; 4]);
        for cpu in Processor::all() {
            let mut segment = SparseSegment::default();
            Codec::new(cpu).decode(entry, 990, &mut segment).unwrap();
            assert_eq!(segment.content(), 0x6275_099e_6241_644b);
            let mut states = 0;
            segment.for_each_block(cpu, &mut |_, block| {
                states += block.0.iter().map(|word| word.count_ones()).sum::<u32>();
            });
            assert_eq!(states, 25_145);
        }
    }
}
