//! The kernel and the codec, one at a time, for the benchmarks.

use super::BlockEngine;
use super::job::Scratch;
use super::kernel::{Source, Sparse};
use super::levels::Shuffle;
use crate::error::{Error, Result};
use crate::store::{Buffer, Layer, Store};

/// One segment of a run's next layer, and its sources.
pub(crate) struct SegmentBench {
    engine: BlockEngine,
    scratch: Scratch,
    sources: Vec<(Sparse, Shuffle)>,
    encoded: Buffer,
    decoded: Sparse,
}

impl SegmentBench {
    /// Sets up a neighbour of the fullest segment in the middle of `layer`.
    pub fn new(engine: BlockEngine, store: &Store, layer: &Layer) -> Result<Self> {
        let unfit =
            || Error::Unsupported("a workbench needs an unfinished run of the block engine".into());
        let cpu = engine.cpu;
        let perfect_hash = &engine.perfect_hash;
        let index = store.index(
            layer
                .packs()
                .get(layer.packs().len() / 2)
                .ok_or_else(unfit)?,
        )?;
        let fullest = index
            .iter()
            .max_by_key(|entry| entry.states)
            .and_then(|entry| perfect_hash.segment(entry.key));
        let target = fullest
            .and_then(|segment| perfect_hash.neighbours(segment).next())
            .ok_or_else(unfit)?;
        let (mut scratch, mut sources) = (Scratch::new(cpu, engine.blocks()), Vec::new());
        for link in perfect_hash.links(target) {
            let Some(extent) = layer.finder(store).find(link.source.key())? else {
                continue;
            };
            let mut sparse = Sparse::default();
            store.fetch(vec![extent])?.parse(0, |_, bytes| {
                scratch.codec.decode(bytes, engine.blocks(), &mut sparse)
            })?;
            sources.push((sparse, link.shuffle));
        }
        let mut bench = Self {
            engine,
            scratch,
            sources,
            encoded: Buffer::default(),
            decoded: Sparse::default(),
        };
        bench.merge();
        bench.encode();
        Ok(bench)
    }

    /// Moves the sources into the segment, and returns its number of states.
    pub fn merge(&mut self) -> u64 {
        let sources: Vec<_> = self
            .sources
            .iter()
            .map(|(sparse, to)| Source {
                sparse,
                shuffle: Some(*to),
            })
            .collect();
        self.scratch.merger.merge(
            self.engine.cpu,
            &self.engine.levels,
            &sources,
            &mut self.scratch.streams,
        );
        self.scratch.streams.states()
    }

    /// Compresses the segment, and returns its number of bytes.
    pub fn encode(&mut self) -> usize {
        self.encoded.resize(0);
        self.scratch
            .codec
            .encode(&self.scratch.streams, &mut self.encoded);
        self.encoded.len()
    }

    /// Restores the compressed segment, and says whether it was sound.
    pub fn decode(&mut self) -> bool {
        self.scratch
            .codec
            .decode(&self.encoded, self.engine.blocks(), &mut self.decoded)
            .is_ok()
    }
}
