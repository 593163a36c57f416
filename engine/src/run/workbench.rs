//! Lets the benchmarks run the block engine's kernel and codec on the data of a real run.

use super::Run;
use crate::block::{Kernel, Processor, SegmentBench};
use crate::error::{Error, Result};

/// One segment of a run's next layer, and the segments that it is built from. This is not part of
/// the library's interface, and may change.
pub struct Workbench(SegmentBench);

impl Workbench {
    /// Sets up a neighbour of the fullest segment in the middle of the run's newest layer.
    pub fn new(run: &Run, kernel: Kernel) -> Result<Self> {
        let manifest = &run.manifest;
        let processor = Processor::new(kernel)?;
        let Some(engine) = manifest.method.block_engine(&manifest.subject, processor) else {
            return Err(Error::Unsupported(
                "a workbench needs a run of the block engine".into(),
            ));
        };
        let store = run.store(1)?;
        let newest_layer = manifest.layer_back(1);
        Ok(Self(SegmentBench::new(engine, &store, &newest_layer)?))
    }

    /// Builds the segment from its sources, and returns its number of states.
    pub fn merge(&mut self) -> u64 {
        self.0.merge()
    }

    /// Compresses the segment, and returns its number of bytes.
    pub fn encode(&mut self) -> usize {
        self.0.encode()
    }

    /// Restores the compressed segment, and says whether it was sound.
    pub fn decode(&mut self) -> bool {
        self.0.decode()
    }
}
