//! Runs the kernel and the codec separately on one real segment, so that benchmarks can time them.

use super::address::Segment;
use super::engine::BlockEngine;
use super::kernel::{MergeInputs, SparseSegment};
use super::levels::SlotMove;
use super::scratch::Scratch;
use crate::error::{Error, Result};
use crate::guard::Guards;
use crate::store::{Buffer, Layer, Store};

/// One segment of a run's next layer, and its sources.
pub(crate) struct SegmentBench {
    engine: BlockEngine,
    scratch: Scratch,
    sources: Vec<SparseSegment>,
    slot_moves: Vec<SlotMove>,
    encoded: Buffer,
    decoded: SparseSegment,
}

impl SegmentBench {
    /// Picks a segment that `layer` leads to, and builds and encodes it once, so that the other
    /// methods can be called in any order.
    pub fn new(engine: BlockEngine, store: &Store, layer: &Layer) -> Result<Self> {
        let Some(target) = pick_target(&engine, store, layer)? else {
            let message = "a workbench needs an unfinished run of the block engine";
            return Err(Error::Unsupported(message.into()));
        };
        let mut scratch = Scratch::new(engine.cpu, engine.blocks());
        let mut sources = Vec::new();
        let mut slot_moves = Vec::new();
        for link in engine.perfect_hash().links(target) {
            let Some(extent) = layer.finder(store).find(link.source.key())? else {
                continue;
            };
            let mut source = SparseSegment::default();
            store.fetch(vec![extent])?.parse(0, |_, bytes| {
                scratch.codec.decode(bytes, engine.blocks(), &mut source)
            })?;
            sources.push(source);
            slot_moves.push(link.slot_move);
        }
        let mut bench = Self {
            engine,
            scratch,
            sources,
            slot_moves,
            encoded: Buffer::default(),
            decoded: SparseSegment::default(),
        };
        bench.merge();
        bench.encode();
        Ok(bench)
    }

    /// Moves the sources into the segment, and returns its number of states.
    pub fn merge(&mut self) -> u64 {
        let mut inputs = MergeInputs::default();
        inputs.sources.extend(&self.sources);
        let routes = &self.slot_moves[..];
        let BlockEngine { cpu, tables, .. } = &self.engine;
        let builder = &mut self.scratch.builder;
        self.scratch
            .merger
            .merge(*cpu, tables, routes, &inputs, Guards::default(), builder)
            .expect("no bit flips during a benchmark");
        builder.states()
    }

    /// Compresses the segment, and returns its number of bytes.
    pub fn encode(&mut self) -> usize {
        let Scratch { codec, builder, .. } = &mut self.scratch;
        self.encoded.resize(0);
        codec.encode(builder, &mut self.encoded);
        self.encoded.len()
    }

    /// Decodes the compressed segment, and returns whether that succeeded.
    pub fn decode(&mut self) -> bool {
        let blocks = self.engine.blocks();
        let codec = &mut self.scratch.codec;
        codec
            .decode(&self.encoded, blocks, &mut self.decoded)
            .is_ok()
    }
}

/// Picks a neighbour of the fullest segment in the middle pack of `layer`, if there is one.
fn pick_target(engine: &BlockEngine, store: &Store, layer: &Layer) -> Result<Option<Segment>> {
    let packs = layer.packs();
    let Some(middle) = packs.get(packs.len() / 2) else {
        return Ok(None);
    };
    let index = store.index(middle)?;
    let Some(fullest) = index.iter().max_by_key(|entry| entry.states) else {
        return Ok(None);
    };
    let Some(segment) = engine.perfect_hash().segment(fullest.key) else {
        return Ok(None);
    };
    Ok(engine.perfect_hash().neighbours(segment).next())
}
