//! Keeps the manifest up to date during a call, and has the one routine that commits it.
//!
//! A pack is *retired* when the manifest in memory drops it. If the manifest on disk still lists
//! it, a crash would bring it back into use, so its file is deleted only after the next commit. From
//! that commit on it is *obsolete*.

use super::directory::OpenRun;
use super::fingerprints::Fingerprints;
use super::manifest::Manifest;
use super::room::Reserve;
use crate::error::{Error, Result};
use crate::guard::{Guard, Guards, Mendings, Site};
use crate::machine;
use crate::store::{Digest, Disk, KeyRange, Layer, Pack, Stage};
use crate::sweep::Piece;
use crate::{Depth, Provenance, Sample};
use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// A run's manifest in memory, and what is needed to commit it.
pub(crate) struct Journal<'a> {
    run: &'a OpenRun,
    pub manifest: Manifest,
    /// The packs that a manifest on disk lists, or may list.
    committed_packs: HashSet<Digest>,
    /// The retired packs, which become obsolete at the next commit.
    retired: Vec<Arc<Pack>>,
    /// The size of the packs of `retired`.
    retired_bytes: u64,
    /// The packs that no manifest lists, and whose files have yet to be deleted.
    obsolete: Vec<Arc<Pack>>,
    /// After a failed commit we cannot tell what is on disk, so nothing more is committed or
    /// deleted.
    commit_failed: bool,
    /// The room that the next commit is expected to need.
    bytes_for_commit: u64,
    reserve: Option<Reserve>,
    call_start: CallStart,
    fingerprints: Fingerprints,
    committed_mendings: Mendings,
}

/// How things stood when this call began.
struct CallStart {
    provenance: Provenance,
    time: Instant,
    cpu_time: Duration,
}

impl<'a> Journal<'a> {
    pub fn new(run: &'a OpenRun, manifest: Manifest) -> Self {
        Self {
            run,
            committed_packs: manifest.pack_checksums(),
            retired: Vec::new(),
            retired_bytes: 0,
            obsolete: Vec::new(),
            commit_failed: false,
            bytes_for_commit: 0,
            reserve: None,
            call_start: CallStart {
                provenance: manifest.provenance.clone(),
                time: Instant::now(),
                cpu_time: machine::cpu_time(),
            },
            fingerprints: Fingerprints::of(&manifest),
            committed_mendings: manifest.provenance.mendings,
            manifest,
        }
    }

    fn guards(&self) -> Guards {
        self.run.store.limits().guards
    }

    /// Lets `change` alter parts of the manifest that have fingerprints. The journal would
    /// otherwise take that for flipped bits.
    pub fn amend<T>(&mut self, change: impl FnOnce(&mut Manifest) -> T) -> Result<T> {
        self.audit()?;
        let result = change(&mut self.manifest);
        self.fingerprints = Fingerprints::of(&self.manifest);
        Ok(result)
    }

    /// Fails if a bit of the manifest has flipped in memory.
    pub fn audit(&self) -> Result<()> {
        let intact = Fingerprints::of(&self.manifest) == self.fingerprints
            && self.manifest.packs().all(|pack| pack.is_intact());
        self.guards()
            .require(Guard::Manifest, intact, "the manifest")
    }

    /// Records a finished piece of the layer being built, and retires the packs that were still
    /// needed only for that piece.
    pub fn record(&mut self, stage: Stage, piece: Piece) -> Result<()> {
        self.fingerprints
            .update_building(&mut self.manifest, |building| {
                if let Some(edges) = &mut building.edges {
                    edges.add(*piece.edges);
                }
                let (swept, packs) = building.stage(stage);
                assert!(!swept.overlaps(piece.covers), "a range was swept twice");
                swept.insert(piece.covers);
                if let Some(pack) = piece.pack {
                    packs.insert(pack);
                }
            });
        match stage {
            Stage::Spill => Ok(()),
            Stage::Layer => self.retire_passed(piece.covers),
        }
    }

    /// Records the sample of the layer that is about to be [finished](Journal::finish_layer).
    pub fn keep_sample(&mut self, mut sample: Sample) {
        self.fingerprints.add_finished(&sample);
        self.guards().expose(Site::Sample, |random| {
            sample.depth.0 ^= 1 << (random % 8);
        });
        self.manifest.samples.drawn.push(sample);
    }

    /// Makes a finished layer of the one being built, whose sweeps must all be done. An empty layer
    /// completes the run.
    pub fn finish_layer(&mut self) -> Result<()> {
        let depth = self.manifest.next_depth();
        let building = self
            .fingerprints
            .update_building(&mut self.manifest, std::mem::take);
        if let Some(current) = depth.back(1) {
            self.manifest.edges.resize(current.index(), None);
            self.manifest.edges.push(building.edges);
            if let Some(edges) = &building.edges {
                self.fingerprints.add_finished(edges);
            }
        }
        let mut tally = building.layer.tally();
        if tally.states == 0 {
            self.amend(|manifest| manifest.complete = true)?;
            self.guards()
                .expose(Site::Completeness, |_| self.manifest.complete = false);
        } else {
            self.fingerprints.add_finished(&tally);
            self.guards().expose(Site::Counts, |random| {
                let cell = tally.by_blank.last_mut().unwrap_or(&mut tally.states);
                *cell ^= 2 << (random % 4);
            });
            self.manifest.counts.push(tally);
            self.manifest.layers.insert(depth, building.layer);
        }
        self.retire(building.spill.packs().to_vec())?;
        self.retire_old_layers()
    }

    /// Retires the packs that were still needed only for the keys of `swept`. The spill and the layer
    /// two back are read only for the keys that are being built, so a pack of theirs can go once the
    /// sweep has passed it.
    fn retire_passed(&mut self, swept: KeyRange) -> Result<()> {
        let manifest = &mut self.manifest;
        let next_depth = manifest.next_depth();
        let Some(passed) = manifest.building.done.range_around(swept.start) else {
            return Ok(());
        };
        let mut unneeded = manifest.building.spill.remove_within(passed);
        if let Some(previous) = next_depth.back(2)
            && !manifest.keep.keeps(previous, next_depth)
            && let Some(layer) = manifest.layers.get_mut(&previous)
        {
            unneeded.extend(layer.remove_within(passed));
            if layer.packs().is_empty() {
                manifest.layers.remove(&previous);
            }
        }
        self.retire(unneeded)
    }

    /// Retires the layers that the search will not read again, unless they are to be kept. Those
    /// that are kept leave the memory.
    pub fn retire_old_layers(&mut self) -> Result<()> {
        let manifest = &mut self.manifest;
        let next_depth = manifest.next_depth();
        let mut unneeded = Vec::new();
        for (&depth, layer) in manifest.layers.range_mut(..oldest_input(next_depth)) {
            if !manifest.keep.keeps(depth, next_depth) {
                unneeded.extend(layer.remove(|_| true));
            }
        }
        manifest.drop_empty_layers();
        let just_spent = next_depth.back(3);
        if let Some(layer) = just_spent.and_then(|depth| self.manifest.layers.get(&depth)) {
            self.release_memory(layer);
        }
        self.retire(unneeded)
    }

    fn release_memory(&self, layer: &Layer) {
        for pack in layer.packs() {
            self.run.store.release_memory(pack);
        }
    }

    /// Retires packs that have been taken out of the manifest. Those that were never committed are
    /// deleted at once, and the others after the next commit.
    pub fn retire(&mut self, packs: Vec<Arc<Pack>>) -> Result<()> {
        let mut never_committed = Vec::new();
        for pack in packs {
            if self.committed_packs.contains(&pack.checksum) {
                self.run.store.release_memory(&pack);
                self.retired_bytes += pack.bytes;
                self.retired.push(pack);
            } else {
                never_committed.push(pack);
            }
        }
        if self.commit_failed {
            // The failed commit may have left a manifest on disk that lists them after all.
            return Ok(());
        }
        self.run.store.delete_all(&never_committed)
    }

    /// The size of the retired packs.
    pub fn retired_bytes(&self) -> u64 {
        self.retired_bytes
    }

    pub fn commit_has_failed(&self) -> bool {
        self.commit_failed
    }

    /// Sets the manifest's totals of time and traffic to those of earlier calls plus this one's.
    pub fn update_provenance(&mut self) {
        let start = &self.call_start;
        let traffic = &self.run.store.traffic;
        let own_cpu_time = machine::cpu_time().saturating_sub(start.cpu_time);
        let others_cpu_time = Duration::from_micros(traffic.follower_cpu_micros.load(Relaxed));
        let read = traffic.read.load(Relaxed);
        let sent = traffic.sent.load(Relaxed);
        let built = traffic.built.load(Relaxed);
        let written = traffic.written.load(Relaxed);

        let earlier = &start.provenance;
        let total = &mut self.manifest.provenance;
        total.committed_unix = machine::now_unix();
        total.wall_seconds = earlier.wall_seconds + start.time.elapsed().as_secs_f64();
        total.cpu_seconds = earlier.cpu_seconds + (own_cpu_time + others_cpu_time).as_secs_f64();
        total.peak_disk_bytes = earlier.peak_disk_bytes.max(traffic.peak.load(Relaxed));
        total.bytes_read = earlier.bytes_read.saturating_add(read);
        total.bytes_sent = earlier.bytes_sent.saturating_add(sent);
        total.bytes_built = earlier.bytes_built.saturating_add(built);
        total.bytes_written = earlier.bytes_written.saturating_add(written);
    }

    /// The mendings that the last commit has counted.
    pub fn committed_mendings(&self) -> Mendings {
        self.committed_mendings
    }

    /// Gives a file to each pack that has none. This is the first step of a commit, and if it
    /// fails, the commit has failed. `go_on` is asked before each pack, and can make it fail.
    pub fn flush_packs(&mut self, go_on: &(dyn Fn() -> Result<()> + Sync)) -> Result<()> {
        if let Err(error) = self.run.store.flush_all(self.manifest.packs(), go_on) {
            self.commit_failed = true;
            return Err(error);
        }
        // A kept layer that the search has left behind was in memory only for want of files.
        let old_depths = ..oldest_input(self.manifest.next_depth());
        for (_, layer) in self.manifest.layers.range(old_depths) {
            self.release_memory(layer);
        }
        Ok(())
    }

    /// Makes the manifest durable, and deletes the files that are then no longer needed.
    pub fn commit(&mut self) -> Result<()> {
        self.commit_without_deleting()?;
        self.delete_obsolete(usize::MAX)
    }

    /// Deletes up to `most` of the obsolete packs. The search has left their layers behind, so none
    /// of them can be built again while it waits.
    pub fn delete_obsolete(&mut self, most: usize) -> Result<()> {
        let kept = self.obsolete.len().saturating_sub(most);
        self.run.store.delete_all(&self.obsolete.split_off(kept))
    }

    pub fn has_obsolete_packs(&self) -> bool {
        !self.obsolete.is_empty()
    }

    /// Makes the manifest durable. The order of the steps is what keeps a run safe from a crash:
    /// whichever manifest is then found on disk, every pack that it lists is there too.
    pub fn commit_without_deleting(&mut self) -> Result<()> {
        assert!(
            !self.commit_failed,
            "a failed commit must not be tried again"
        );
        // First, the bytes and the names of all packs become durable.
        self.flush_packs(&|| Ok(()))?;
        // This stays set if any step below returns early.
        self.commit_failed = true;
        let store = &self.run.store;
        store.sync()?;

        // Second, the manifest is replaced, provided that the run is still ours.
        self.run.claim.check()?;
        self.manifest.sequence = self.manifest.sequence.wrapping_add(1);
        self.run.marker.add_to_history(&mut self.manifest);
        // If the reserve has to be spent, no pack may take its room before it has been filled
        // again.
        let mut _pause = None;
        let mut written = self.write_manifest();
        if written.as_ref().is_err_and(Error::is_disk_full)
            && let Some(reserve) = &mut self.reserve
        {
            _pause = Some(store.pause_writes());
            reserve.release();
            // This makes new files, so it does not count on any sync that has failed.
            written = self.write_manifest();
        }
        let manifest_bytes = written?;
        self.run.marker.mark_folders(&self.manifest)?;
        // The next commit needs room for a temporary third copy, and all three may have grown.
        self.bytes_for_commit = 2 * manifest_bytes;
        store.reserve_for_commit(self.bytes_for_commit);
        self.committed_packs = self.manifest.pack_checksums();
        self.committed_mendings = self.manifest.provenance.mendings;

        // Third, the retired packs may be deleted. One that has been built again since it was retired
        // shares its file name with the new pack, so that file must stay.
        self.retired_bytes = 0;
        for pack in self.retired.drain(..) {
            if !self.committed_packs.contains(&pack.checksum) {
                self.obsolete.push(pack);
            }
        }
        if let Some(reserve) = &mut self.reserve
            && reserve.is_too_small_for(self.bytes_for_commit)
        {
            // On a full disk the reserve needs their room, which new packs would otherwise take.
            store.delete_all(&std::mem::take(&mut self.obsolete))?;
            reserve.fill(self.bytes_for_commit);
        }

        self.commit_failed = false;
        Ok(())
    }

    /// Replaces both copies of the manifest, and returns the size of one.
    fn write_manifest(&self) -> Result<u64> {
        let Disk { storage, dir, .. } = &self.run.store.disks()[0];
        self.manifest
            .write(&**storage, dir, self.guards(), || self.audit())
    }

    /// From now on keeps a [`Reserve`] for the next commit, with `margin` bytes to spare.
    pub fn keep_reserve(&mut self, margin: u64) {
        let mut reserve = Reserve::new(self.run.store.disks()[0].clone(), margin);
        reserve.fill(self.bytes_for_commit);
        self.reserve = Some(reserve);
    }
}

/// The lowest depth that the sweeps of the layer at `next_depth` read.
fn oldest_input(next_depth: Depth) -> Depth {
    next_depth.back(2).unwrap_or(Depth(0))
}
