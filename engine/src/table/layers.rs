//! The layers of a finished run from which a table is made, as far as their packs are still there.

use super::checked_file::{FileKind, NewHeader};
use super::payload::{Payload, coding_for, memory_per_thread, shared_bytes};
use super::{Coding, Description, database};
use crate::Depth;
use crate::block::Processor;
use crate::error::{Error, Result};
use crate::run::directory::{self, LockedRun, OpenRun};
use crate::run::manifest::MAIN_COPY;
use crate::run::{Expectations, Journal, Manifest, Options, Resources, Subject};
use crate::store::{Key, Layer, Pack, Store};
use std::collections::BTreeSet;
use std::path::Path;

/// A finished run that this process has claimed, in order to merge its layers and delete them.
pub(super) struct Layers {
    run: OpenRun,
    manifest: Manifest,
    /// The budget is what the payload leaves for the workers.
    pub resources: Resources,
    pub payload: Payload,
    pub coding: Coding,
    /// The layers whose code is not 0.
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
        let (subject, method) = (&manifest.subject, &manifest.method);
        let least_memory = memory_per_thread(subject, method, processor).ok_or_else(unsuitable)?;
        let mut resources = options.resources(least_memory)?;
        resources.budget.memory = resources
            .budget
            .memory
            .saturating_sub(shared_bytes(subject));
        let payload = Payload::new(subject, method, processor).ok_or_else(unsuitable)?;
        let coding = coding_for(&manifest.subject);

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
        let depths = (0..manifest.next_depth().0).map(Depth);
        for depth in depths.filter(|&depth| coding.plane(depth).is_some()) {
            let layer = manifest.whole_layer(depth).ok_or_else(unsuitable)?;
            marked.push(layer.clone());
        }
        Ok(Self {
            run,
            manifest,
            resources,
            payload,
            coding,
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

    /// The keys of the file's segments from `start` on, in increasing order. A table has only the
    /// segments that some marked layer has an entry for.
    pub fn keys_from(&self, start: Key) -> Result<Vec<Key>> {
        if let Payload::Database { plan, .. } = &self.payload {
            return Ok(plan.keys().filter(|&key| key >= start).collect());
        }
        let mut keys = BTreeSet::new();
        for pack in self.packs().filter(|pack| pack.last >= start) {
            let index = self.store().index(pack)?;
            keys.extend(index.iter().map(|it| it.key).filter(|&key| key >= start));
        }
        Ok(keys.into_iter().collect())
    }

    /// The header of this run's file, if its payload lists the keys of so many `segments`.
    pub fn header(&self, segments: usize) -> NewHeader {
        let counts = self.manifest.counts.iter().map(|it| it.states).collect();
        let payload_bytes = self.payload.bytes(segments);
        if let Subject::Pattern(pattern) = &self.manifest.subject {
            let description = database::Description::new(pattern, counts);
            return NewHeader::new(FileKind::Database, &description, payload_bytes);
        }
        let puzzle = self.manifest.subject.puzzle();
        let description = Description {
            puzzle: puzzle.expect("a table's search is of a puzzle").clone(),
            method: self.manifest.method.clone(),
            counts,
            segments,
        };
        NewHeader::new(FileKind::Distances, &description, payload_bytes)
    }
}
