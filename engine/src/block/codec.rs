//! Compressing a segment into an entry of a pack, and decoding it again.
//!
//! Each of a segment's four [`Streams`] is stored in the [`Form`] that suits its length. Their
//! lengths are known only once they are compressed, so they come after them, in a trailer:
//!
//! ```text
//! entry   = four stored streams, trailer, one byte with the length of the trailer
//! trailer = for each stream: varint(stored length), varint(bytes saved * 4 + form)
//! ```

use super::kernel::{Alphabet, Processor, SegmentBuilder, SparseSegment, Streams};
use crate::error::Malformed;
use crate::store::{Buffer, varint};
use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::{CParameter, ParamSwitch};

/// A shorter stream is stored as it is, because the tables of a zstd frame would cost more time
/// than the saved bytes are worth.
const MIN_FRAME_LEN: usize = 2048;
/// From this length on, a stream repays the bytes and the time that an [`Alphabet`] costs.
const MIN_SPLIT_LEN: usize = 12_000;
/// Masks that average more set bits than this, in tenths of a bit, hardly shrink in a zstd frame.
const MAX_MASK_TENTHS: usize = 25;
/// The bits of a trailer's second varint that hold the form.
const FORM_BITS: usize = 2;

// The streams hold few repeats, so these settings all but turn off zstd's search for matches. Its
// Huffman coding is what saves the bytes.
const ZSTD_LEVEL: i32 = -100_000;
const ZSTD_HASH_LOG: u32 = 6;

const BAD_LENGTH: Malformed = Malformed("the lengths of its streams are impossible");

/// How a stream is stored. The numbers are part of the format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    /// The stream itself.
    #[default]
    Plain = 0,
    /// A zstd frame.
    Frame = 1,
    /// An [`Alphabet`], the low halves of the bytes' codes, and a zstd frame of the high halves.
    Split = 2,
}

impl Form {
    fn from_number(number: usize) -> Result<Self, Malformed> {
        match number {
            0 => Ok(Self::Plain),
            1 => Ok(Self::Frame),
            2 => Ok(Self::Split),
            _ => Err(Malformed("it has an unknown form")),
        }
    }

    /// The form to try for a stream of `len` bytes. `is_crowded` is as [`are_crowded`] says.
    fn choose(len: usize, is_crowded: bool) -> Self {
        if len >= MIN_SPLIT_LEN {
            Self::Split
        } else if len >= MIN_FRAME_LEN && !is_crowded {
            Self::Frame
        } else {
            Self::Plain
        }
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
    compressor: Compressor<'static>,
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
            compressor: new_compressor().expect("zstd takes these settings"),
            decompressor: Decompressor::new().expect("zstd takes its default settings"),
            high_halves: Vec::new(),
            trailer: Vec::new(),
        }
    }

    /// Appends the entry for `segment` to `out`.
    pub fn encode(&mut self, segment: &SegmentBuilder, out: &mut Buffer) {
        let streams = segment.streams();
        let Streams {
            heads,
            word_masks,
            byte_masks,
            bytes,
        } = streams;
        let forms = [
            Form::choose(heads.len(), false),
            Form::choose(word_masks.len(), are_crowded(word_masks, byte_masks)),
            Form::choose(byte_masks.len(), are_crowded(byte_masks, bytes)),
            Form::choose(bytes.len(), false),
        ];
        self.encode_as(streams, forms, out);
    }

    /// Like [`Codec::encode`], but compresses nothing. The entry is about a third larger, and far
    /// quicker both to make and to read.
    pub fn encode_plainly(&mut self, segment: &SegmentBuilder, out: &mut Buffer) {
        self.encode_as(segment.streams(), [Form::Plain; 4], out);
    }

    fn encode_as(&mut self, streams: Streams<&[u8]>, forms: [Form; 4], out: &mut Buffer) {
        self.trailer.clear();
        for (stream, form) in streams.into_array().into_iter().zip(forms) {
            self.encode_stream(stream, form, out);
        }
        self.trailer.push(self.trailer.len() as u8);
        out.extend_from_slice(&self.trailer);
    }

    /// Appends one stream to `out`, and its two numbers to the trailer. It is stored in the form
    /// `tried` only if that makes it shorter.
    fn encode_stream(&mut self, stream: &[u8], tried: Form, out: &mut Buffer) {
        // zstd gives up unless it has a little more room than it ends up using.
        let start = out.len();
        out.resize(start + stream.len() + stream.len() / 64 + 512);
        let room = &mut out[start..];

        let compressed_len = match tried {
            Form::Plain => None,
            Form::Frame => self.compressor.compress_to_buffer(stream, room).ok(),
            Form::Split => self.write_split(stream, room),
        };
        let (form, stored_len) = match compressed_len {
            Some(len) if len < stream.len() => (tried, len),
            _ => {
                room[..stream.len()].copy_from_slice(stream);
                (Form::Plain, stream.len())
            }
        };
        out.resize(start + stored_len);

        let saved = (stream.len() - stored_len) as u64;
        varint::put(&mut self.trailer, stored_len as u64);
        varint::put(&mut self.trailer, saved << FORM_BITS | form as u64);
    }

    /// Writes a stream in the form [`Form::Split`], and returns the length of the result. Returns
    /// `None` if `room` is too small for it.
    fn write_split(&mut self, stream: &[u8], room: &mut [u8]) -> Option<usize> {
        let half_len = stream.len().div_ceil(2);
        let (stored_alphabet, rest) = room.split_first_chunk_mut()?;
        let (low, frame) = rest.split_at_mut_checked(half_len)?;
        let high = first_bytes(&mut self.high_halves, half_len);

        let alphabet = Alphabet::of(stream);
        *stored_alphabet = alphabet.0;
        alphabet.split(self.cpu, stream, low, high);
        let frame_len = self.compressor.compress_to_buffer(high, frame).ok()?;
        Some(stored_alphabet.len() + half_len + frame_len)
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
                Alphabet(*alphabet).join(self.cpu, low, high, out);
            }
        }
        Ok(())
    }
}

fn new_compressor() -> std::io::Result<Compressor<'static>> {
    let mut compressor = Compressor::new(ZSTD_LEVEL)?;
    compressor.set_parameter(CParameter::LiteralCompressionMode(ParamSwitch::Enable))?;
    compressor.set_parameter(CParameter::HashLog(ZSTD_HASH_LOG))?;
    Ok(compressor)
}

/// Whether `masks` have too many set bits to be worth a zstd frame. The bits need not be counted,
/// because the next stream has one byte for each of them.
fn are_crowded(masks: &[u8], next_stream: &[u8]) -> bool {
    next_stream.len() * 10 > masks.len() * MAX_MASK_TENTHS
}

/// Decodes a zstd frame, which must fill `out` exactly.
fn decompress(zstd: &mut Decompressor, frame: &[u8], out: &mut [u8]) -> Result<(), Malformed> {
    const BAD_FRAME: Malformed = Malformed("a zstd frame does not decode to its stated length");
    match zstd.decompress_to_buffer(frame, out) {
        Ok(len) if len == out.len() => Ok(()),
        _ => Err(BAD_FRAME),
    }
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
        stream.form = Form::from_number(saved_and_form & ((1 << FORM_BITS) - 1))?;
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
        assert_eq!(forms.len(), 3, "the cases must reach every form");
    }

    /// No stored run is large enough to have every form, so one entry of format 1 is kept by
    /// itself. Every third of its first 60 blocks is in use, with up to two states in each word.
    #[test]
    fn a_stored_entry_in_every_form_decodes() {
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
}
