//! Merges the layers of a finished run into the planes of a table.
//!
//! The layers and the table use the same perfect hash, so merging is a bitwise OR of whole words:
//! the layers at depths 1, 4, 7 and so on go into the first plane, and those at depths 2, 5, 8 and
//! so on into the second. The other layers are not needed.
//!
//! The segments are merged in the order of their keys. Each pack is deleted as soon as its last
//! segment has been written, so the layers shrink faster than the table grows.

use super::{CheckedFileWriter, PLANE_BYTES, segment_bytes};
use crate::block::{BITS, Block, BlockEngine};
use crate::error::{Error, Result, Stop};
use crate::store::{Key, KeyRange, Layer, Pack, Store};
use crate::threads;
use crate::{Cancel, Depth, Run};
use crossbeam_channel::Sender;
use std::collections::BTreeSet;
use std::time::Instant;

/// The most bytes of the table that one task makes.
const MAX_TASK_BYTES: usize = 24 << 20;
/// The memory that a worker may need, as a multiple of the bytes that its task makes. It holds the
/// task's entries from the packs, which are up to three times that size, two tasks' worth of table,
/// and the planes being merged, which take a little more than one segment.
const MEMORY_PER_TASK_BYTE: usize = 8;
/// A small table is still split into this many tasks for each thread, to keep all threads busy.
const MIN_TASKS_PER_THREAD: usize = 8;

/// The two planes of one block.
type Planes = [Block; 2];

/// The merge of one run's layers.
pub(super) struct Merge<'a> {
    engine: &'a BlockEngine,
    store: Store,
    /// The layers whose depth is not a multiple of 3.
    layers: Vec<&'a Layer>,
    /// The keys of all segments that those layers have, in increasing order.
    keys: Vec<Key>,
    threads: usize,
    segments_per_task: usize,
    cancel: &'a Cancel,
    deadline: Option<Instant>,
}

impl<'a> Merge<'a> {
    /// Lists the table's segments, and chooses a size of task that fits the memory budget.
    pub fn plan(run: &'a Run, engine: &'a BlockEngine, deadline: Option<Instant>) -> Result<Self> {
        // The smallest task is one segment.
        let min_memory_per_thread = (MEMORY_PER_TASK_BYTE * segment_bytes(engine)) as u64;
        let store = run.store(min_memory_per_thread)?;
        let budget = run.options.resources(min_memory_per_thread)?.budget;

        let mut layers = Vec::new();
        for depth in 0..run.manifest.next_depth().0 {
            if !depth.is_multiple_of(3) {
                layers.push(run.layer(Depth(depth))?);
            }
        }
        let keys = keys_of_layers(&store, &layers)?;

        let memory_per_thread = budget.memory as usize / budget.threads;
        let task_bytes = (memory_per_thread / MEMORY_PER_TASK_BYTE).min(MAX_TASK_BYTES);
        let segments_per_task = (task_bytes / segment_bytes(engine))
            .min(keys.len() / (MIN_TASKS_PER_THREAD * budget.threads))
            .max(1);
        Ok(Self {
            engine,
            store,
            layers,
            keys,
            threads: budget.threads,
            segments_per_task,
            cancel: &run.options.cancel,
            deadline,
        })
    }

    /// The keys of the segments that the table will hold, in increasing order.
    pub fn keys(&self) -> &[Key] {
        &self.keys
    }

    /// Writes the blocks of all segments, and tells `on_progress` the share that is done.
    pub fn write(
        &self,
        file: &mut CheckedFileWriter,
        on_progress: &mut dyn FnMut(f64),
    ) -> Result<()> {
        let tasks: Vec<&[Key]> = self.keys.chunks(self.segments_per_task).collect();
        let workers = self.threads.min(tasks.len());
        let mut packs_left: Vec<&Pack> = Vec::new();
        for layer in &self.layers {
            packs_left.extend(layer.packs().iter().map(|pack| &**pack));
        }

        std::thread::scope(|scope| {
            // The tasks are dealt to the workers in rotation, and each worker has its own channel.
            // Reading the channels in the same rotation therefore gives the results in order.
            let mut receivers = Vec::new();
            for worker in 0..workers {
                let (sender, receiver) = crossbeam_channel::bounded(0);
                let own_tasks = tasks.iter().copied().skip(worker).step_by(workers);
                threads::spawn_scoped(scope, "merger", move || self.work(own_tasks, sender))?;
                receivers.push(receiver);
            }

            for (index, keys) in tasks.iter().enumerate() {
                self.check_for_stop()?;
                let result = receivers[index % workers]
                    .recv()
                    .map_err(|error| Error::Thread(error.to_string()))?;
                file.write(&result?)?;

                let last_written = keys[keys.len() - 1];
                for pack in packs_left.extract_if(.., |pack| pack.last <= last_written) {
                    self.store.delete(pack)?;
                }
                on_progress((index + 1) as f64 / tasks.len() as f64);
            }
            Ok(())
        })
    }

    fn check_for_stop(&self) -> Result<()> {
        if self.cancel.is_cancelled() {
            return Err(Error::Stopped(Stop::Cancelled));
        }
        if let Some(deadline) = self.deadline
            && Instant::now() >= deadline
        {
            return Err(Error::Stopped(Stop::TimeLimit));
        }
        Ok(())
    }

    /// The body of a worker thread. It ends early if its results are not being received any more.
    fn work<'k>(&self, tasks: impl Iterator<Item = &'k [Key]>, results: Sender<Result<Vec<u8>>>) {
        let mut blocks = vec![[Block::EMPTY; 2]; self.engine.blocks()];
        for keys in tasks {
            let result = self.merge_segments(keys, &mut blocks);
            if results.send(result).is_err() {
                break;
            }
        }
    }

    /// Makes the table's bytes for some consecutive segments.
    ///
    /// `blocks` is a buffer for one segment, which is empty before and after.
    fn merge_segments(&self, keys: &[Key], blocks: &mut [Planes]) -> Result<Vec<u8>> {
        let range = KeyRange {
            start: keys[0],
            end: (keys[keys.len() - 1].low() + 1).into(),
        };
        let mut extents = Vec::new();
        for layer in &self.layers {
            extents.extend(layer.extents(&self.store, range)?);
        }
        // This brings together the entries that the different layers have for one segment.
        extents.sort_by_key(|extent| extent.entry.key);
        let fetched = self.store.fetch(extents)?;

        let mut output = Vec::with_capacity(keys.len() * segment_bytes(self.engine));
        let mut extent_index = 0;
        let extents = fetched.extents();
        for segment_extents in extents.chunk_by(|a, b| a.entry.key == b.entry.key) {
            let mut boards_in_layers = 0;
            for extent in segment_extents {
                let plane = extent.pack.depth.index() % 3 - 1;
                let mut add = |_, number: usize, boards: &Block| {
                    add_marks(&mut blocks[number][plane], boards);
                };
                fetched.parse(extent_index, |entry, bytes| {
                    self.engine.for_each_block(entry, bytes, &mut add)
                })?;
                boards_in_layers += extent.entry.states;
                extent_index += 1;
            }
            flush_segment(blocks, boards_in_layers, &mut output)?;
        }
        Ok(output)
    }
}

/// The keys that any of the layers has an entry for, in increasing order.
fn keys_of_layers(store: &Store, layers: &[&Layer]) -> Result<Vec<Key>> {
    let mut keys = BTreeSet::new();
    for layer in layers {
        for pack in layer.packs() {
            keys.extend(store.index(pack)?.iter().map(|entry| entry.key));
        }
    }
    Ok(keys.into_iter().collect())
}

fn add_marks(plane: &mut Block, boards: &Block) {
    for (marks, word) in plane.0.iter_mut().zip(&boards.0) {
        *marks |= word;
    }
}

/// Appends a merged segment to `output`, and empties `blocks`.
///
/// No board lies in two layers, so each of the `expected_boards` that were merged must have exactly
/// one mark. Any other count means that the search or the merge went wrong.
fn flush_segment(blocks: &mut [Planes], expected_boards: u64, output: &mut Vec<u8>) -> Result<()> {
    let mut marked_boards = 0;
    for planes in blocks {
        marked_boards += boards_with_one_mark(planes);
        for plane in planes {
            append_plane(plane, output);
            *plane = Block::EMPTY;
        }
    }
    if marked_boards != expected_boards {
        return Err(Error::Mismatch {
            what: "the number of boards that a segment of the table marks".into(),
            expected: expected_boards.to_string(),
            found: marked_boards,
        });
    }
    Ok(())
}

fn boards_with_one_mark([first, second]: &Planes) -> u64 {
    let mut boards = 0;
    for (first_word, second_word) in first.0.iter().zip(&second.0) {
        boards += u64::from((first_word ^ second_word).count_ones());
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
