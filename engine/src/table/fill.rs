//! Merges the layers of a finished run into a table's planes, a word at a time and in the order of the keys.
//!
//! Each pack is deleted once the table has passed it, so the layers shrink faster than the table grows.

use super::{BLOCK_BYTES, CheckedFileWriter, PLANE_BYTES, segment_bytes};
use crate::block::{BITS, Block, BlockEngine};
use crate::error::{Error, Result, Stop};
use crate::store::{Key, KeyRange, Layer, Pack, Store};
use crate::threads;
use crate::{Cancel, Depth, Run};
use std::collections::BTreeSet;
use std::time::Instant;

/// The most of a table that is made in one task.
const MAX_TASK_BYTES: usize = 24 << 20;
/// A worker holds the packs' part of a task, which is up to three times its size, and two tasks' worth of table.
const TASKS_HELD: usize = 6;

pub(super) struct Fill<'a> {
    engine: &'a BlockEngine,
    store: Store,
    /// Those whose depth is no multiple of 3.
    layers: Vec<&'a Layer>,
    keys: Vec<Key>,
    threads: usize,
    segments_a_task: usize,
    cancel: &'a Cancel,
    deadline: Option<Instant>,
}

impl<'a> Fill<'a> {
    pub fn plan(run: &'a Run, engine: &'a BlockEngine, deadline: Option<Instant>) -> Result<Self> {
        // The planes being merged take a little more than their segment.
        let per_thread = ((TASKS_HELD + 2) * segment_bytes(engine)) as u64;
        let (store, budget) = (
            run.store(per_thread)?,
            run.options.resources(per_thread)?.budget,
        );
        let depths = (0..run.manifest.next_depth().0).filter(|depth| depth % 3 != 0);
        let layers = depths
            .map(|depth| run.layer(Depth(depth)))
            .collect::<Result<Vec<_>>>()?;
        let mut keys = BTreeSet::new();
        for pack in layers.iter().flat_map(|layer| layer.packs()) {
            keys.extend(store.index(pack)?.iter().map(|entry| entry.key));
        }
        let task_bytes =
            (budget.memory as usize / budget.threads / (TASKS_HELD + 2)).min(MAX_TASK_BYTES);
        let segments_a_task = (task_bytes / segment_bytes(engine))
            .min(keys.len() / (8 * budget.threads))
            .max(1);
        let (keys, threads, cancel) = (
            keys.into_iter().collect(),
            budget.threads,
            &run.options.cancel,
        );
        Ok(Self {
            engine,
            store,
            layers,
            keys,
            threads,
            segments_a_task,
            cancel,
            deadline,
        })
    }

    /// The segments that have a mark, in order.
    pub fn keys(&self) -> &[Key] {
        &self.keys
    }

    /// Writes the segments, and reports the share that is done.
    pub fn write(&self, file: &mut CheckedFileWriter, report: &mut dyn FnMut(f64)) -> Result<()> {
        let tasks: Vec<&[Key]> = self.keys.chunks(self.segments_a_task).collect();
        let mut packs: Vec<&Pack> = self
            .layers
            .iter()
            .flat_map(|layer| layer.packs())
            .map(|pack| &**pack)
            .collect();
        std::thread::scope(|scope| {
            // The workers take the tasks in turn, and end when their results are no longer wanted.
            let spawn = |first: usize| {
                let (results, receiver) = crossbeam_channel::bounded(0);
                let own = tasks.iter().skip(first).step_by(self.threads);
                let work = move || {
                    let mut planes = vec![[Block::EMPTY; 2]; self.engine.blocks()];
                    for keys in own {
                        if results.send(self.segments(keys, &mut planes)).is_err() {
                            break;
                        }
                    }
                };
                threads::spawn_scoped(scope, "merger", work).map(|()| receiver)
            };
            let workers = (0..self.threads.min(tasks.len()))
                .map(spawn)
                .collect::<Result<Vec<_>>>()?;
            for ((keys, worker), done) in tasks.iter().zip(workers.iter().cycle()).zip(1..) {
                self.poll()?;
                file.write(
                    &worker
                        .recv()
                        .map_err(|error| Error::Thread(error.to_string()))??,
                )?;
                let passed = |pack: &mut &Pack| pack.last <= keys[keys.len() - 1];
                packs
                    .extract_if(.., passed)
                    .try_for_each(|pack| self.store.delete(pack))?;
                report(f64::from(done) / tasks.len() as f64);
            }
            Ok(())
        })
    }

    fn poll(&self) -> Result<()> {
        match self.deadline {
            _ if self.cancel.is_cancelled() => Err(Error::Stopped(Stop::Cancelled)),
            Some(deadline) if Instant::now() >= deadline => Err(Error::Stopped(Stop::TimeLimit)),
            _ => Ok(()),
        }
    }

    /// The table's bytes for some segments in a row. `planes` is empty before and after.
    fn segments(&self, keys: &[Key], planes: &mut [[Block; 2]]) -> Result<Vec<u8>> {
        let range = KeyRange {
            start: keys[0],
            end: (keys[keys.len() - 1].low() + 1).into(),
        };
        let mut extents = Vec::new();
        for layer in &self.layers {
            extents.extend(layer.extents(&self.store, range)?);
        }
        extents.sort_by_key(|extent| extent.entry.key);
        let fetched = self.store.fetch(extents)?;
        let mut bytes = Vec::with_capacity(keys.len() * planes.len() * BLOCK_BYTES);
        let mut numbers = 0..;
        for segment in fetched
            .extents()
            .chunk_by(|a, b| a.entry.key == b.entry.key)
        {
            for (extent, number) in segment.iter().zip(&mut numbers) {
                let plane = extent.pack.depth.index() % 3 - 1;
                let mut merge = |_, at: usize, block: &Block| {
                    planes[at][plane]
                        .0
                        .iter_mut()
                        .zip(&block.0)
                        .for_each(|(marks, word)| *marks |= word);
                };
                fetched.parse(number, |entry, bytes| {
                    self.engine.for_each_block(entry, bytes, &mut merge)
                })?;
            }
            let marked = planes.iter_mut().map(|both| drain(both, &mut bytes)).sum();
            let expected: u64 = segment.iter().map(|extent| extent.entry.states).sum();
            if marked != expected {
                let what = "the number of boards that a segment of the table marks".into();
                return Err(Error::Mismatch {
                    what,
                    expected: expected.to_string(),
                    found: marked,
                });
            }
        }
        Ok(bytes)
    }
}

/// Moves a block's planes to `out`, without the spare bits of their words. Returns the boards with exactly one mark.
fn drain(planes: &mut [Block; 2], out: &mut Vec<u8>) -> u64 {
    const PAIR_BYTES: usize = 2 * BITS / 8;
    let marked = planes[0]
        .0
        .iter()
        .zip(&planes[1].0)
        .map(|(one, two)| u64::from((one ^ two).count_ones()))
        .sum();
    for plane in planes {
        let mut packed = [0; PLANE_BYTES];
        for (bytes, &[low, high]) in packed
            .as_chunks_mut::<PAIR_BYTES>()
            .0
            .iter_mut()
            .zip(plane.0.as_chunks().0)
        {
            bytes.copy_from_slice(
                &(u128::from(low) | u128::from(high) << BITS).to_le_bytes()[..PAIR_BYTES],
            );
        }
        out.extend_from_slice(&packed);
        *plane = Block::EMPTY;
    }
    marked
}
