//! Decides what can be saved of a damaged run, and saves it.
//!
//! Here a layer is *sound* if it has all of its packs and none of them is damaged. A damaged pack
//! can be built again if the two layers before its own are sound, or can be made so. Failing that,
//! it is dropped if the search can go on without it. If the search cannot, the run steps back to
//! its newest two sound layers in a row. If it has no such pair, it is lost.

use super::Remedy;
use super::survey::DamagedPacks;
use crate::Depth;
use crate::error::{Error, Result};
use crate::run::manifest::Building;
use crate::run::{Journal, Manifest};
use crate::store::{KeySet, Pack, Tally};
use crate::sweep::Rebuilder;
use std::collections::BTreeSet;
use std::sync::Arc;

/// A plan for repairing a run.
pub(super) struct Repair<'a> {
    damaged: &'a DamagedPacks,
    /// The layers whose damaged packs can be built again. They are in ascending order, since one
    /// may be needed to build the next.
    to_rebuild: Vec<Depth>,
    pub remedy: Remedy,
}

impl<'a> Repair<'a> {
    /// Plans the repair. `wrong_depth` is a layer whose states are known to be wrong, so that
    /// neither it nor any later layer can be trusted.
    pub fn plan(
        manifest: &Manifest,
        damaged: &'a DamagedPacks,
        wrong_depth: Option<Depth>,
    ) -> Self {
        // The layers that are sound, or will be once they have been rebuilt.
        let mut sound = BTreeSet::new();
        let mut to_rebuild = Vec::new();
        let mut dropped = Vec::new();
        // A layer that the search needs, and that cannot be made sound.
        let mut lost = wrong_depth;

        let finished = manifest.layers.iter().map(|(&depth, layer)| (depth, layer));
        let building = (manifest.next_depth(), &manifest.building.layer);
        for (depth, layer) in finished.chain([building]) {
            if Some(depth) == wrong_depth {
                break;
            }
            let damaged_here: Vec<&Arc<Pack>> = layer
                .packs()
                .iter()
                .filter(|pack| damaged.contains_key(&pack.checksum))
                .collect();
            if damaged_here.is_empty() || can_build(depth, &sound) {
                if !damaged_here.is_empty() {
                    to_rebuild.push(depth);
                }
                if manifest.whole_layer(depth).is_some() {
                    sound.insert(depth);
                }
            } else if !damaged_here.iter().any(|pack| is_needed(pack, manifest)) {
                dropped.push(depth);
            } else if lost.is_none() {
                lost = Some(depth);
            }
        }

        let remedy = match lost {
            None => Remedy::Rebuild { dropped },
            Some(depth) => match newest_to_resume_from(&sound) {
                Some(to) => Remedy::StepBack { to },
                None => Remedy::Lost { depth },
            },
        };
        Self {
            damaged,
            to_rebuild,
            remedy,
        }
    }

    /// Repairs the run. Each step ends in a commit, so a repair that is interrupted leaves a run
    /// that can be repaired further.
    pub fn carry_out(&self, rebuilder: &Rebuilder, journal: &mut Journal) -> Result<()> {
        let mut dropped = Vec::new();
        if let Remedy::StepBack { to } = self.remedy {
            dropped = step_back(&mut journal.manifest, to);
        }
        dropped.extend(self.drop_damaged_packs(&mut journal.manifest));
        journal.retire(dropped)?;
        journal.commit()?;

        for &depth in &self.to_rebuild {
            if matches!(self.remedy, Remedy::StepBack { to } if depth > to) {
                break;
            }
            self.rebuild_damaged_packs(rebuilder, &mut journal.manifest, depth)?;
            journal.commit()?;
        }
        Ok(())
    }

    fn is_damaged(&self, pack: &Pack) -> bool {
        self.damaged.contains_key(&pack.checksum)
    }

    /// Takes the damaged packs that will not be rebuilt out of the manifest, and returns them.
    fn drop_damaged_packs(&self, manifest: &mut Manifest) -> Vec<Arc<Pack>> {
        let mut dropped = Vec::new();
        // A damaged spill is dropped as a whole. The search will make it again when it is resumed.
        let building = &mut manifest.building;
        if building
            .spill
            .packs()
            .iter()
            .any(|pack| self.is_damaged(pack))
        {
            building.spilled = KeySet::default();
            dropped.extend(building.spill.remove(|_| true));
        }
        for (depth, layer) in &mut manifest.layers {
            if !self.to_rebuild.contains(depth) {
                dropped.extend(layer.remove(|pack| self.is_damaged(pack)));
            }
        }
        manifest.drop_empty_layers();
        dropped
    }

    /// Replaces the damaged packs of the layer at `depth` by sweeping their ranges again.
    fn rebuild_damaged_packs(
        &self,
        rebuilder: &Rebuilder,
        manifest: &mut Manifest,
        depth: Depth,
    ) -> Result<()> {
        let sources = manifest
            .sources(depth)
            .expect("a layer is rebuilt only if the two before it are whole");
        let layer = match manifest.layers.get_mut(&depth) {
            Some(finished) => finished,
            None => &mut manifest.building.layer,
        };

        let mut wanted = KeySet::default();
        let mut expected = Tally::default();
        for pack in layer.remove(|pack| self.is_damaged(pack)) {
            wanted.insert(pack.covers);
            expected.merge(&pack.tally);
            // The new pack may get the same name on another disk. If the damaged file were still
            // there, a later call might find that one first.
            rebuilder.store.delete(&pack)?;
        }

        let built = rebuilder.layer(depth, sources, &wanted)?;
        let found = built.tally();
        if found != expected {
            return Err(Error::Mismatch {
                what: format!("the count of the rebuilt packs of depth {depth}"),
                expected: expected.states.to_string(),
                found: found.states,
            });
        }
        for pack in built.packs() {
            layer.insert(pack.clone());
        }
        Ok(())
    }
}

/// Whether the search needs `pack` in order to go on.
fn is_needed(pack: &Pack, manifest: &Manifest) -> bool {
    if manifest.complete {
        return false;
    }
    match manifest.next_depth().0 - pack.depth.0 {
        0 | 1 => true,
        // The layer two back is read only for the keys that have yet to be built.
        2 => !manifest.building.done.holds(pack.first, pack.last),
        _ => false,
    }
}

/// Whether the layers from which the one at `depth` is built are all among `sound`.
fn can_build(depth: Depth, sound: &BTreeSet<Depth>) -> bool {
    let has_source = |moves| {
        depth
            .back(moves)
            .is_none_or(|source| sound.contains(&source))
    };
    has_source(1) && has_source(2)
}

/// The newest sound layer from which the search can go on.
fn newest_to_resume_from(sound: &BTreeSet<Depth>) -> Option<Depth> {
    let mut newest_first = sound.iter().rev().copied();
    newest_first.find(|depth| can_build(depth.next(), sound))
}

/// Makes `newest` the last finished layer of the run, and returns the packs that came after it.
fn step_back(manifest: &mut Manifest, newest: Depth) -> Vec<Arc<Pack>> {
    let later_packs = manifest.packs().filter(|pack| pack.depth > newest);
    let dropped = later_packs.cloned().collect();
    manifest.layers.retain(|&depth, _| depth <= newest);
    manifest.counts.truncate(newest.index() + 1);
    manifest.building = Building::default();
    manifest.complete = false;
    manifest.farthest = Vec::new();
    dropped
}
