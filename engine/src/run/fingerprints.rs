//! Guards the manifest against bits that flip while it is in memory.

use super::manifest::{Building, Manifest};
use crate::guard::fingerprint;
use std::hash::Hash;

/// The fingerprints of those parts of a manifest on which the counts depend. The records of packs
/// have their own.
#[derive(PartialEq)]
pub(super) struct Fingerprints {
    /// What is searched, how and where, and how the search has ended.
    search: u64,
    /// The sum over the finished layers, so that a new layer need only be added.
    finished: u64,
    /// The progress of the layer that is being built.
    building: u64,
}

impl Fingerprints {
    pub fn of(manifest: &Manifest) -> Self {
        let search = (manifest.identity, &manifest.subject, &manifest.method);
        let storage = (manifest.keep, &manifest.data_dirs, manifest.folder_id);
        let end = (manifest.complete, &manifest.farthest);
        let checks = (&manifest.failed_check, &manifest.rebuilt);
        let search =
            serde_json::to_vec(&(search, storage, end, checks)).expect("they are plain data");
        let counts = manifest.counts.iter().map(fingerprint);
        let edges = manifest.edges.iter().flatten().map(fingerprint);
        let samples = manifest.samples.drawn.iter().map(fingerprint);
        Self {
            search: fingerprint(&search),
            finished: counts
                .chain(edges)
                .chain(samples)
                .fold(0, u64::wrapping_add),
            building: Self::of_building(manifest),
        }
    }

    fn of_building(manifest: &Manifest) -> u64 {
        let building = &manifest.building;
        fingerprint(&(&building.spilled, &building.done, building.edges))
    }

    pub fn add_finished(&mut self, part: &impl Hash) {
        self.finished = self.finished.wrapping_add(fingerprint(part));
    }

    /// Lets `change` alter the progress of the layer being built. If a bit of that had flipped
    /// before, these fingerprints still differ from the manifest's afterwards.
    pub fn update_building<T>(
        &mut self,
        manifest: &mut Manifest,
        change: impl FnOnce(&mut Building) -> T,
    ) -> T {
        self.building ^= Self::of_building(manifest);
        let result = change(&mut manifest.building);
        self.building ^= Self::of_building(manifest);
        result
    }
}
