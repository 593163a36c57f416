//! The layers of a finished run from which a table is made, as far as their packs are still there.

use super::checked_file::{FileKind, NewHeader};
use super::{Description, KEY_BYTES, segment_bytes};
use crate::block::{BlockEngine, Processor};
use crate::error::{Error, Result};
use crate::run::directory::{self, LockedRun, OpenRun};
use crate::run::manifest::MAIN_COPY;
use crate::run::{Expectations, Journal, Manifest, Options, Resources};
use crate::store::{Key, Layer, Pack, Store};
use std::collections::BTreeSet;
use std::path::Path;

/// The memory that a worker of the merge may need, as a multiple of the bytes that its task makes.
/// It holds the task's entries from the packs, which are up to three times that size, two tasks'
/// worth of table, and the planes being merged, which take a little more than one segment.
pub(super) const MEMORY_PER_TASK_BYTE: usize = 8;

/// The least memory for one worker of the merge, whose smallest task is one segment.
pub(super) fn merge_memory_per_thread(engine: &BlockEngine) -> u64 {
    (MEMORY_PER_TASK_BYTE * segment_bytes(engine)) as u64
}

/// A finished run that this process has claimed, in order to merge its layers and delete them.
pub(super) struct Layers {
    run: OpenRun,
    manifest: Manifest,
    pub engine: BlockEngine,
    pub resources: Resources,
    /// The layers whose depth is not a multiple of 3.
    pub marked: Vec<Layer>,
}

impl Layers {
    pub fn open(options: &Options, dir: &Path) -> Result<Self> {
        let locked = LockedRun::open(options, dir)?.ok_or_else(|| directory::no_run(dir))?;
        let manifest = &locked.manifest;
        // This fails if the run's counts contradict anything that is known.
        manifest.summary(&Expectations::of(&manifest.subject), None)?;
        let unsuitable = || {
            Error::damaged(
                dir.join(MAIN_COPY),
                "it is not the finished search of a table",
            )
        };
        if !manifest.complete {
            return Err(unsuitable());
        }
        let processor = Processor::new(options.kernel)?;
        let engine = manifest.method.block_engine(&manifest.subject, processor);
        let engine = engine.ok_or_else(unsuitable)?;
        let resources = options.resources(merge_memory_per_thread(&engine))?;

        let folders_before = (manifest.folder_id, manifest.data_dirs.clone());
        let (run, mut manifest) = locked.claim(options, dir, resources.limits, false)?;
        // A copy of a run may have been given new folders, which it must remember before it deletes
        // packs from them.
        if (manifest.folder_id, manifest.data_dirs.clone()) != folders_before {
            let mut journal = Journal::new(&run, manifest);
            journal.commit()?;
            manifest = journal.manifest.clone();
        }
        let mut marked = Vec::new();
        for depth in (0..manifest.next_depth().0).filter(|depth| !depth.is_multiple_of(3)) {
            let layer = manifest.whole_layer(depth.into()).ok_or_else(unsuitable)?;
            marked.push(layer.clone());
        }
        Ok(Self {
            run,
            manifest,
            engine,
            resources,
            marked,
        })
    }

    pub fn store(&self) -> &Store {
        &self.run.store
    }

    /// What the user should know about the run's directories.
    pub fn warnings(&self) -> &[String] {
        &self.run.warnings
    }

    /// Fails if another process has taken over the run.
    pub fn check_claim(&self) -> Result<()> {
        self.run.claim.check()
    }

    /// The packs of the marked layers, including those that have been deleted.
    pub fn packs(&self) -> impl Iterator<Item = &Pack> {
        self.marked.iter().flat_map(Layer::packs).map(|it| &**it)
    }

    /// Of the packs whose files are gone, the one that reaches to the highest key.
    pub fn last_missing_pack(&self) -> Option<&Pack> {
        self.packs()
            .filter(|pack| pack.disk.get().is_none())
            .max_by_key(|pack| pack.last)
    }

    /// The keys from `start` on that any marked layer has an entry for, in increasing order.
    pub fn keys_from(&self, start: Key) -> Result<Vec<Key>> {
        let mut keys = BTreeSet::new();
        for pack in self.packs().filter(|pack| pack.last >= start) {
            let index = self.store().index(pack)?;
            keys.extend(index.iter().map(|it| it.key).filter(|&key| key >= start));
        }
        Ok(keys.into_iter().collect())
    }

    /// The bytes of the payload for each segment: its key and its blocks.
    pub fn payload_bytes_per_segment(&self) -> u64 {
        (KEY_BYTES + segment_bytes(&self.engine)) as u64
    }

    /// The number of segments in the first `bytes` of the payload of a table with these `keys`.
    pub fn segments_within(&self, keys: &[Key], bytes: u64) -> usize {
        let block_bytes = bytes.saturating_sub((keys.len() * KEY_BYTES) as u64);
        (block_bytes / segment_bytes(&self.engine) as u64) as usize
    }

    /// The header of this run's table, if that has so many `segments`.
    pub fn header(&self, segments: usize) -> NewHeader {
        let puzzle = self.manifest.subject.puzzle();
        let description = Description {
            puzzle: puzzle.expect("a table's search is of a puzzle").clone(),
            method: self.manifest.method.clone(),
            counts: self.manifest.counts.iter().map(|it| it.states).collect(),
            segments,
        };
        let payload_bytes = segments as u64 * self.payload_bytes_per_segment();
        NewHeader::new(FileKind::Distances, &description, payload_bytes)
    }
}
