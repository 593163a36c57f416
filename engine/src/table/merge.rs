//! Merges the layers of a finished run into a table, from front to back.
//!
//! Worker threads make the segments, and the calling thread appends them in the order of their
//! keys and commits from time to time. After a commit it deletes each pack whose last segment is
//! in the table, so the layers shrink about as fast as the table grows.
//!
//! When a check fails, all that the merge holds in memory is dropped, and it resumes from its last
//! commit as a new call would.

use super::layers::Layers;
use super::partial::{PartialTable, Place, changed};
use super::payload::MEMORY_PER_TASK_BYTE;
use super::resume::{self, Resumed};
use super::segments::SegmentMaker;
use crate::error::{Error, Result, Stop};
use crate::guard::{Checked, Guard, Hardware, Mending, Mendings, Site};
use crate::store::{Key, Pack};
use crate::{Event, threads};
use crossbeam_channel::Sender;
use std::path::Path;
use std::time::Instant;

/// The most bytes of the table that one task makes.
const MAX_TASK_BYTES: usize = 24 << 20;
/// A small table is still split into this many tasks for each thread, to keep all threads busy.
const MIN_TASKS_PER_THREAD: usize = 8;
/// Packs are deleted only at commits, so there are at least this many, however fast the merge is.
const MIN_COMMITS: u64 = 64;
/// Less than this is not worth a commit for the sake of its room.
const MIN_COMMIT_BYTES: u64 = 4 << 20;
/// The merge gives up when this many attempts in a row fail a check without getting any further.
const MAX_ATTEMPTS: usize = 3;

/// One call's merge of the run at `place`.
pub(super) struct Merge<'a> {
    place: Place<'a>,
    /// The name of the finished table.
    destination: &'a Path,
    deadline: Option<Instant>,
    on_event: &'a mut dyn FnMut(&Event),
    mendings: Mendings,
    /// Whether the current attempt has committed any segment.
    has_advanced: bool,
}

/// What an attempt is working on.
struct Progress<'a> {
    table: PartialTable<'a>,
    /// The keys of all the table's segments.
    keys: &'a Checked<Vec<Key>>,
    /// The key of the last segment that has been appended, if there is one.
    last_key: Option<Key>,
    /// The packs that have not been deleted.
    packs_left: Vec<&'a Pack>,
    last_commit: Instant,
}

impl<'a> Merge<'a> {
    pub fn new(
        place: Place<'a>,
        destination: &'a Path,
        deadline: Option<Instant>,
        on_event: &'a mut dyn FnMut(&Event),
    ) -> Self {
        Self {
            place,
            destination,
            deadline,
            on_event,
            mendings: Mendings::default(),
            has_advanced: false,
        }
    }

    /// Merges what is left, and gives the table its name.
    pub fn run(mut self) -> Result<()> {
        let mut failures = 0;
        loop {
            let Err(error) = self.attempt() else {
                return Ok(());
            };
            let has_advanced = std::mem::take(&mut self.has_advanced);
            let what = match &error {
                // The last commit may have deleted enough packs to make room.
                Error::Stopped(Stop::DiskFull(_)) if has_advanced => continue,
                Error::Stopped(Stop::MemoryFault(what)) => what,
                Error::Mismatch { what, .. } => what,
                _ => return Err(error),
            };
            failures = if has_advanced { 1 } else { failures + 1 };
            if failures == MAX_ATTEMPTS {
                return Err(error);
            }
            self.report(&Mending {
                hardware: Hardware::Memory,
                what: format!("{what} was wrong, so the merge goes back to its last commit"),
            });
        }
    }

    fn report(&mut self, mending: &Mending) {
        let line = self.mendings.count(mending);
        (self.on_event)(&Event::Warning(line));
    }

    fn attempt(&mut self) -> Result<()> {
        let Place { options, dir, .. } = self.place;
        let layers = Layers::open(options, dir)?;
        for warning in layers.warnings() {
            (self.on_event)(&Event::Warning(warning.clone()));
        }
        if let Some(resumed) = resume::from_log(self.place, &layers)? {
            return self.complete(&layers, resumed);
        }
        resume::start_log(self.place, &layers)?;
        // The new log is checked against a second reading of the run.
        drop(layers);
        let layers = Layers::open(options, dir)?;
        match resume::from_log(self.place, &layers)? {
            Some(resumed) => self.complete(&layers, resumed),
            None => Err(changed("the start of the table")),
        }
    }

    fn complete(&mut self, layers: &Layers, resumed: Resumed) -> Result<()> {
        let Resumed {
            table,
            mut keys,
            merged,
        } = resumed;
        self.place.options.guards.expose(Site::TableKeys, |random| {
            let index = (random >> 32) as usize % keys.len();
            flip_bit(&mut keys.unguarded()[index], random);
        });
        let mut progress = Progress {
            table,
            keys: &keys,
            last_key: keys[..merged].last().copied(),
            packs_left: layers.packs().collect(),
            last_commit: Instant::now(),
        };
        self.delete_merged_packs(layers, &mut progress)?;

        let outcome = self.append_segments(layers, &keys[merged..], &mut progress);
        let is_worth_keeping = match &outcome {
            Err(Error::Stopped(Stop::MemoryFault(_))) => false,
            Ok(()) | Err(Error::Stopped(_)) => true,
            Err(_) => false,
        };
        if is_worth_keeping && progress.table.may_commit() {
            self.commit(layers, &mut progress)?;
        }
        outcome?;
        progress.table.finish(self.destination)
    }

    /// Appends the segments with these `keys`, and commits whenever that is due.
    fn append_segments(
        &mut self,
        layers: &Layers,
        keys: &[Key],
        progress: &mut Progress,
    ) -> Result<()> {
        let tasks: Vec<&[Key]> = keys.chunks(segments_per_task(layers, keys)).collect();
        let workers = layers.resources.budget.threads.min(tasks.len());
        std::thread::scope(|scope| {
            // The tasks are dealt to the workers in rotation, and each worker has its own channel.
            // Reading the channels in the same rotation therefore gives the results in order.
            let mut receivers = Vec::new();
            for worker in 0..workers {
                let (sender, receiver) = crossbeam_channel::bounded(0);
                let own_tasks = tasks.iter().copied().skip(worker).step_by(workers);
                let maker = SegmentMaker::new(layers);
                threads::spawn_scoped(scope, "merger", move || work(maker, own_tasks, sender))?;
                receivers.push(receiver);
            }

            for (index, keys) in tasks.iter().enumerate() {
                self.check_for_stop()?;
                let result = receivers[index % workers]
                    .recv()
                    .map_err(|error| Error::Thread(error.to_string()))?;
                self.append(result?, &mut progress.table)?;
                progress.last_key = keys.last().copied();
                if let Some(key) = &mut progress.last_key {
                    let guards = self.place.options.guards;
                    guards.expose(Site::LastMergedKey, |random| flip_bit(key, random));
                }
                if self.commit_is_due(progress) {
                    self.commit(layers, progress)?;
                }
                let table = &progress.table;
                let written = table.committed_bytes() + table.uncommitted_bytes();
                let share = written as f64 / table.payload_bytes() as f64;
                (self.on_event)(&Event::TableWritten { share });
            }
            Ok(())
        })
    }

    /// Appends `segments`, and makes sure that they had not changed when the table took their
    /// checksums. From then on those checksums guard them.
    fn append(&self, mut segments: Checked<Vec<u8>>, table: &mut PartialTable) -> Result<()> {
        let guards = self.place.options.guards;
        guards.expose_bytes(Site::WaitingSegments, segments.unguarded());
        table.append(&segments)?;
        let what = "a finished part of the table";
        guards.require(Guard::TableBytes, segments.is_intact(), what)
    }

    fn commit_is_due(&self, progress: &Progress) -> bool {
        let most_bytes = (progress.table.payload_bytes() / MIN_COMMITS).max(MIN_COMMIT_BYTES);
        progress.table.uncommitted_bytes() >= most_bytes
            || progress.last_commit.elapsed() >= self.place.options.commit_interval
    }

    fn commit(&mut self, layers: &Layers, progress: &mut Progress) -> Result<()> {
        if progress.table.uncommitted_bytes() == 0 {
            return Ok(());
        }
        // The segments are only as good as the records and indexes by which they were made.
        let guards = self.place.options.guards;
        let are_intact = progress.packs_left.iter().all(|pack| pack.is_intact());
        guards.require(Guard::Manifest, are_intact, "the record of a pack")?;
        self.check_keys(layers, progress)?;
        let what = "the numbering of a database's rows";
        guards.require(Guard::TableKeys, layers.payload.is_intact(), what)?;
        layers.store().audit()?;
        layers.check_claim()?;

        progress.table.commit()?;
        progress.last_commit = Instant::now();
        self.has_advanced = true;
        for mending in layers.store().take_mendings() {
            self.report(&mending);
        }
        self.delete_merged_packs(layers, progress)
    }

    /// Fails if a key has changed, or if the last key is not that of the file's last segment.
    fn check_keys(&self, layers: &Layers, progress: &Progress) -> Result<()> {
        let keys = progress.keys;
        let written = progress.table.committed_bytes() + progress.table.uncommitted_bytes();
        let merged = layers.payload.segments_within(keys, written);
        let last_key = keys.get(..merged).map(|keys| keys.last().copied());
        let intact = last_key == Some(progress.last_key) && keys.is_intact();
        let guards = self.place.options.guards;
        guards.require(Guard::TableKeys, intact, "the list of the table's segments")
    }

    /// Deletes the packs whose segments are all in the table, which must just have been committed.
    fn delete_merged_packs(&self, layers: &Layers, progress: &mut Progress) -> Result<()> {
        let last_key = progress.last_key;
        let is_merged = |pack: &mut &Pack| Some(pack.last) <= last_key && pack.is_intact();
        let merged: Vec<&Pack> = progress.packs_left.extract_if(.., is_merged).collect();
        // The key is checked after it has been used, since a deletion cannot be undone.
        self.check_keys(layers, progress)?;
        for pack in merged {
            layers.store().delete(pack)?;
        }
        Ok(())
    }

    fn check_for_stop(&self) -> Result<()> {
        if self.place.options.cancel.is_cancelled() {
            return Err(Error::Stopped(Stop::Cancelled));
        }
        if let Some(deadline) = self.deadline
            && Instant::now() >= deadline
        {
            return Err(Error::Stopped(Stop::TimeLimit));
        }
        Ok(())
    }
}

/// Flips one of the low bits of `key`, which `random` chooses. Only tests get here.
fn flip_bit(key: &mut Key, random: u64) {
    *key = (key.low() ^ (1 << (random % 32))).into();
}

/// The size of task that fits the memory, for a merge of the segments with these `keys`.
fn segments_per_task(layers: &Layers, keys: &[Key]) -> usize {
    let budget = layers.resources.budget;
    let memory_per_thread = budget.memory as usize / budget.threads;
    let task_bytes = (memory_per_thread / MEMORY_PER_TASK_BYTE).min(MAX_TASK_BYTES);
    let sizes = keys.iter().map(|&key| layers.payload.segment_bytes(key));
    (task_bytes / sizes.max().unwrap_or(1))
        .min(keys.len() / (MIN_TASKS_PER_THREAD * budget.threads))
        .max(1)
}

/// The body of a worker thread. It ends early if its results are not being received any more.
fn work<'k>(
    mut maker: SegmentMaker,
    tasks: impl Iterator<Item = &'k [Key]>,
    results: Sender<Result<Checked<Vec<u8>>>>,
) {
    for keys in tasks {
        let result = maker.make(keys);
        let has_failed = result.is_err();
        if results.send(result).is_err() || has_failed {
            break;
        }
    }
}
