//! Reads a run's layers on all threads, and counts the boards of each by their taxicab sum.

use super::block_counter::BlockCounter;
use super::distances::CellDistances;
use crate::block::Processor;
use crate::error::{Error, Malformed, Result, Stop};
use crate::puzzle::{Position, Puzzle};
use crate::store::{Entry, Pack, Store};
use crate::sweep::{Engine, Pipeline};
use crate::{Cancel, Depth, Run};
use rayon::prelude::*;

/// A number of boards for each taxicab sum, from 0.
type Histogram = Vec<u64>;

pub(super) struct LayerCounter {
    engine: Box<dyn Engine>,
    distances: CellDistances,
    /// The fast way to count, which only a run of the block engine has.
    block_counter: Option<BlockCounter>,
    pipeline: Pipeline,
}

impl LayerCounter {
    pub fn new(run: &Run, puzzle: &Puzzle) -> Result<Self> {
        let manifest = &run.manifest;
        let engine = manifest.engine(run.options.kernel, &run.dir)?;
        let budget = run.options.resources(engine.memory_need())?.budget;
        let distances = CellDistances::of(puzzle);
        let processor = Processor::new(run.options.kernel)?;
        let block_counter = manifest
            .method
            .block_engine(&manifest.subject, processor)
            .map(|block_engine| BlockCounter::new(block_engine, distances.clone(), budget));
        Ok(Self {
            engine,
            distances,
            block_counter,
            pipeline: Pipeline::new(budget.threads)?,
        })
    }

    /// Adds a histogram to `by_depth` for each finished layer of the run that has none yet.
    ///
    /// Each histogram is checked against the number of boards that the search counted.
    pub fn count_new_layers(&self, run: &Run, by_depth: &mut Vec<Histogram>) -> Result<()> {
        let store = run.store(self.engine.memory_need().least)?;
        for (depth, layer) in run.manifest.counts.iter().enumerate().skip(by_depth.len()) {
            let depth = Depth(depth as u32);
            let histogram = self.count_layer(run, &store, depth)?;
            let found = histogram.iter().sum();
            if found != layer.states {
                return Err(Error::Mismatch {
                    what: format!("the number of taxicab sums at depth {depth}"),
                    expected: layer.states.to_string(),
                    found,
                });
            }
            by_depth.push(histogram);
        }
        Ok(())
    }

    fn count_layer(&self, run: &Run, store: &Store, depth: Depth) -> Result<Histogram> {
        let packs = run.layer(depth)?.packs();
        let cancel = &run.options.cancel;
        self.pipeline.install(|| {
            packs
                .par_iter()
                .map(|pack| self.count_pack(store, pack, cancel))
                .try_reduce(Histogram::new, |total, part| Ok(add(total, &part)))
        })
    }

    /// The histogram of one pack, which ends at the last sum that has any board.
    fn count_pack(&self, store: &Store, pack: &Pack, cancel: &Cancel) -> Result<Histogram> {
        let mut histogram = Histogram::new();
        store.scan(pack, |entry, bytes| {
            // The only way to end a scan early is to report damage, so the rest is skipped instead.
            if cancel.is_cancelled() {
                return Ok(());
            }
            match &self.block_counter {
                Some(block_counter) => block_counter.count_entry(entry, bytes, &mut histogram),
                None => self.count_board_by_board(entry, bytes, &mut histogram),
            }
        })?;
        if cancel.is_cancelled() {
            return Err(Error::Stopped(Stop::Cancelled));
        }
        while histogram.last() == Some(&0) {
            histogram.pop();
        }
        Ok(histogram)
    }

    fn count_board_by_board(
        &self,
        entry: &Entry,
        bytes: &[u8],
        histogram: &mut Histogram,
    ) -> Result<(), Malformed> {
        self.engine.visit(entry, bytes, &mut |position| {
            if let Position::Board(board) = position {
                let sum = self.distances.taxicab_sum(&board);
                if histogram.len() <= sum {
                    histogram.resize(sum + 1, 0);
                }
                histogram[sum] += 1;
            }
        })
    }
}

fn add(mut total: Histogram, part: &[u64]) -> Histogram {
    if total.len() < part.len() {
        total.resize(part.len(), 0);
    }
    for (sum, boards) in part.iter().enumerate() {
        total[sum] += boards;
    }
    total
}
