//! Reads a run's layers with all threads, and counts their boards by taxicab sum.

use super::steps::Steps;
use super::wordwise::Wordwise;
use crate::block::Processor;
use crate::error::{Error, Result, Stop};
use crate::puzzle::Position;
use crate::puzzle::Puzzle;
use crate::store::{Pack, Store};
use crate::sweep::{Engine, Pipeline};
use crate::{Cancel, Depth, Run};
use rayon::prelude::*;

pub(super) struct Counter {
    engine: Box<dyn Engine>,
    steps: Steps,
    /// The fast way, for a run of the block engine.
    wordwise: Option<Wordwise>,
    pipeline: Pipeline,
}

impl Counter {
    pub fn new(run: &Run, puzzle: &Puzzle) -> Result<Self> {
        let engine = run.manifest.engine(run.options.kernel, &run.dir)?;
        let (budget, steps) = (
            run.options.resources(engine.memory_per_thread())?.budget,
            Steps::of(puzzle),
        );
        let block_engine = run
            .manifest
            .method
            .block_engine(&run.manifest.subject, Processor::new(run.options.kernel)?);
        let wordwise = block_engine.map(|engine| Wordwise::new(engine, steps.clone(), budget));
        Ok(Self {
            engine,
            steps,
            wordwise,
            pipeline: Pipeline::new(budget.threads)?,
        })
    }

    /// Adds a row for each finished layer that has none yet. A row must add up to its layer's count.
    pub fn extend(&self, rows: &mut Vec<Vec<u64>>, run: &Run) -> Result<()> {
        let store = run.store(self.engine.memory_per_thread())?;
        for (depth, layer) in (0..).map(Depth).zip(&run.manifest.counts).skip(rows.len()) {
            let packs = run
                .layer(depth)?
                .packs()
                .par_iter()
                .map(|pack| self.pack(&store, pack, &run.options.cancel));
            let row = self
                .pipeline
                .install(|| packs.try_reduce(Vec::new, |some, more| Ok(joined(some, &more))))?;
            let found = row.iter().sum();
            if found != layer.states {
                let what = format!("the number of taxicab sums at depth {depth}");
                return Err(Error::Mismatch {
                    what,
                    expected: layer.states.to_string(),
                    found,
                });
            }
            rows.push(row);
        }
        Ok(())
    }

    fn pack(&self, store: &Store, pack: &Pack, cancel: &Cancel) -> Result<Vec<u64>> {
        let mut row = Vec::new();
        store.scan(pack, |entry, bytes| match &self.wordwise {
            _ if cancel.is_cancelled() => Ok(()),
            Some(wordwise) => wordwise.count(entry, bytes, &mut row),
            None => self.engine.visit(entry, bytes, &mut |position| {
                if let Position::Board(board) = position {
                    let sum = self.steps.sum(&board);
                    row.resize(row.len().max(sum + 1), 0);
                    row[sum] += 1;
                }
            }),
        })?;
        row.truncate(
            row.iter()
                .rposition(|&boards| boards > 0)
                .map_or(0, |last| last + 1),
        );
        if cancel.is_cancelled() {
            Err(Error::Stopped(Stop::Cancelled))
        } else {
            Ok(row)
        }
    }
}

fn joined(mut row: Vec<u64>, more: &[u64]) -> Vec<u64> {
    row.resize(row.len().max(more.len()), 0);
    row.iter_mut()
        .zip(more)
        .for_each(|(boards, more)| *boards += more);
    row
}
