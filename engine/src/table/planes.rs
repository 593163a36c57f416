//! Makes a table's segments out of the layers' entries.
//!
//! The layers and the table use the same perfect hash, so merging is a bitwise OR of whole words:
//! the layers at depths 1, 4, 7 and so on go into the first plane, and those at depths 2, 5, 8 and
//! so on into the second. The other layers are not needed.

use super::layers::Layers;
use super::{BLOCK_BYTES, PLANE_BYTES, segment_bytes};
use crate::block::{BITS, Block, BlockEngine};
use crate::error::{Error, Result};
use crate::guard::{Checked, Guard, Guards, Site, fingerprint};
use crate::store::{Extent, Key, KeyRange, Layer, Store};

/// The two planes of one block.
type Planes = [Block; 2];

/// One thread's means of making segments.
pub(super) struct SegmentMaker<'a> {
    store: &'a Store,
    engine: &'a BlockEngine,
    marked: &'a [Layer],
    guards: Guards,
    /// The blocks of one segment, which are empty between segments.
    blocks: Vec<Planes>,
}

impl<'a> SegmentMaker<'a> {
    pub fn new(layers: &'a Layers) -> Self {
        Self {
            store: layers.store(),
            engine: &layers.engine,
            marked: &layers.marked,
            guards: layers.store().limits().guards,
            blocks: vec![[Block::EMPTY; 2]; layers.engine.blocks()],
        }
    }

    /// Makes the table's bytes for the consecutive segments with these `keys`.
    ///
    /// No board lies in two layers, so each board that was merged must have exactly one mark. The
    /// marks are counted in the finished bytes, after their fingerprint has been taken. Whenever a
    /// bit of them flips, it therefore changes either the count or the fingerprint.
    pub fn make(&mut self, keys: &[Key]) -> Result<Checked<Vec<u8>>> {
        let (bytes, expected) = match self.merge(keys) {
            // A bit that flips while an entry is decoded looks like damage, but only once.
            Err(Error::Damaged { .. }) => {
                self.blocks.fill([Block::EMPTY; 2]);
                self.merge(keys)?
            }
            merged => merged?,
        };
        let bytes = Checked::new(bytes);
        let segments = bytes.chunks(segment_bytes(self.engine));
        for (segment, expected) in segments.zip(expected) {
            let found = marked_boards(segment);
            if found != expected && self.guards.is_on(Guard::TableMarks) {
                return Err(Error::Mismatch {
                    what: "the number of boards that a segment of the table marks".into(),
                    expected: expected.to_string(),
                    found,
                });
            }
        }
        Ok(bytes)
    }

    /// The bytes of the segments, and the number of boards that the layers have for each.
    fn merge(&mut self, keys: &[Key]) -> Result<(Vec<u8>, Vec<u64>)> {
        let Self {
            store,
            engine,
            marked,
            ..
        } = *self;
        let range = KeyRange {
            start: keys[0],
            end: (keys[keys.len() - 1].low() + 1).into(),
        };
        let mut extents = Vec::new();
        for layer in marked {
            extents.extend(layer.extents(store, range)?);
        }
        let fingerprint_before = fingerprint_of(&extents);
        // This brings together the entries that the different layers have for one segment.
        extents.sort_by_key(|extent| extent.entry.key);
        let fetched = store.fetch(extents)?;

        let mut output = Vec::with_capacity(keys.len() * segment_bytes(engine));
        let mut merged_keys = Vec::with_capacity(keys.len());
        let mut boards = Vec::with_capacity(keys.len());
        let mut extent_index = 0;
        let extents = fetched.extents();
        for segment_extents in extents.chunk_by(|a, b| a.entry.key == b.entry.key) {
            for extent in segment_extents {
                let plane = usize::from(extent.pack.depth.index() % 3 == 2);
                let mut add = |_, number: usize, boards: &Block| {
                    add_marks(&mut self.blocks[number][plane], boards);
                };
                fetched.parse(extent_index, |entry, bytes| {
                    engine.for_each_block(entry, bytes, &mut add)
                })?;
                extent_index += 1;
            }
            merged_keys.push(segment_extents[0].entry.key);
            boards.push(segment_extents.iter().map(|it| it.entry.states).sum());
            for plane in self.blocks.as_flattened_mut() {
                append_plane(plane, &mut output);
                *plane = Block::EMPTY;
            }
        }
        self.guards.expose_bytes(Site::MergedSegments, &mut output);

        let intact = merged_keys == keys && fingerprint_of(extents) == fingerprint_before;
        self.guards
            .require(Guard::Tasks, intact, "a list of the table's segments")?;
        Ok((output, boards))
    }
}

/// A fingerprint of the entries, which does not depend on their order.
fn fingerprint_of(extents: &[Extent]) -> u64 {
    let each = extents
        .iter()
        .map(|extent| fingerprint(&(extent.pack.depth.0, extent.entry)));
    each.fold(0, u64::wrapping_add)
}

fn add_marks(plane: &mut Block, boards: &Block) {
    for (marks, word) in plane.0.iter_mut().zip(&boards.0) {
        *marks |= word;
    }
}

/// The number of boards that have exactly one mark in these blocks of a table.
pub(super) fn marked_boards(blocks: &[u8]) -> u64 {
    const { assert!(PLANE_BYTES.is_multiple_of(size_of::<u64>())) };
    let mut boards = 0;
    for block in blocks.chunks_exact(BLOCK_BYTES) {
        let (first, second) = block.split_at(PLANE_BYTES);
        let (first_words, _) = first.as_chunks();
        let (second_words, _) = second.as_chunks();
        for (&first_word, &second_word) in first_words.iter().zip(second_words) {
            let one_mark = u64::from_le_bytes(first_word) ^ u64::from_le_bytes(second_word);
            boards += u64::from(one_mark.count_ones());
        }
    }
    boards
}

/// Appends a plane without the unused bits of its words. A word uses 60 of its 64 bits, so each
/// pair of words makes 15 whole bytes.
fn append_plane(plane: &Block, output: &mut Vec<u8>) {
    const PAIR_BYTES: usize = 2 * BITS / 8;
    let mut packed = [0; PLANE_BYTES];
    let (packed_pairs, _) = packed.as_chunks_mut::<PAIR_BYTES>();
    let (word_pairs, _) = plane.0.as_chunks::<2>();
    for (bytes, &[low, high]) in packed_pairs.iter_mut().zip(word_pairs) {
        let pair = u128::from(low) | (u128::from(high) << BITS);
        bytes.copy_from_slice(&pair.to_le_bytes()[..PAIR_BYTES]);
    }
    output.extend_from_slice(&packed);
}
