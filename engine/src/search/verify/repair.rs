//! Decides what can be saved of a damaged run, and saves it.
//!
//! Here a layer is *sound* if it has all of its packs and none of them is damaged. A damaged pack
//! can be built again if the two layers before its own are sound, or can be made so. Failing that,
//! it is dropped if the search can go on without it. If the search cannot, the run steps back to
//! its newest two sound layers in a row. If it has no such pair, it is lost.
//!
//! A run that has failed a check steps back in the same way, to before the layers that are in doubt.
//! It is never lost, since it can step back to its start. The search then builds those layers again.

use super::Remedy;
use super::survey::Survey;
use crate::error::{Error, Result};
use crate::run::{Journal, Manifest};
use crate::store::{KeySet, Pack, Tally};
use crate::sweep::Rebuilder;
use crate::{Depth, FailedCheck};
use std::collections::BTreeSet;
use std::sync::Arc;

/// A plan for repairing a run.
pub(super) struct Repair<'a> {
    survey: &'a Survey,
    failed_check: Option<&'a FailedCheck>,
    /// The number of finished layers that stay, if the run steps back.
    layers_that_stay: Option<usize>,
    /// The layers whose damaged packs can be built again. They are in ascending order, since one
    /// may be needed to build the next.
    to_rebuild: Vec<Depth>,
    pub remedy: Remedy,
}

impl<'a> Repair<'a> {
    pub fn plan(
        manifest: &Manifest,
        survey: &'a Survey,
        failed_check: Option<&'a FailedCheck>,
    ) -> Self {
        let damaged = &survey.damaged;
        // If an earlier repair has already dropped the doubtful layers, those that are there now are new.
        let first_in_doubt = failed_check
            .filter(|failure| failure.rebuild_through.is_none())
            .map(|failure| failure.trusted_through.next());
        // The layers that are sound, or will be once they have been rebuilt.
        let mut sound = BTreeSet::new();
        let mut to_rebuild = Vec::new();
        let mut dropped = Vec::new();
        // A layer that the search needs, and that cannot be made sound.
        let mut lost = first_in_doubt;

        let finished = manifest.layers.iter().map(|(&depth, layer)| (depth, layer));
        let building = (manifest.next_depth(), &manifest.building.layer);
        for (depth, layer) in finished.chain([building]) {
            if first_in_doubt.is_some_and(|first| depth >= first) {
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

        let resume_from = newest_to_resume_from(&sound);
        let layers_that_stay = lost.map(|_| resume_from.map_or(0, |newest| newest.index() + 1));
        let remedy = match (lost, resume_from) {
            _ if failed_check.is_some() => Remedy::BuildAgain {
                from: Depth(layers_that_stay.unwrap_or(manifest.counts.len()) as u32),
            },
            (None, _) => Remedy::Rebuild { dropped },
            (Some(_), Some(to)) => Remedy::StepBack { to },
            (Some(depth), None) => Remedy::Lost { depth },
        };
        Self {
            survey,
            failed_check,
            layers_that_stay,
            to_rebuild,
            remedy,
        }
    }

    /// Repairs the run's files. Each step ends in a commit, so a repair that is interrupted leaves a
    /// run that can be repaired further. After a failed check, the search has yet to build the
    /// dropped layers again.
    ///
    /// If packs come out with other counts than they had, it stops there and returns that failure.
    /// The journal must then not be committed again.
    pub fn carry_out(
        &self,
        rebuilder: &Rebuilder,
        journal: &mut Journal,
    ) -> Result<Option<FailedCheck>> {
        for pack in journal.manifest.packs() {
            if let Some(damage) = self.survey.mendable.get(&pack.checksum) {
                rebuilder.store.mend_file(pack, &damage.cause)?;
            }
        }
        let dropped = journal.amend(|manifest| self.drop_what_cannot_stay(manifest))?;
        journal.retire(dropped)?;
        journal.commit()?;

        for &depth in &self.to_rebuild {
            if self
                .layers_that_stay
                .is_some_and(|layers| depth.index() >= layers)
            {
                break;
            }
            if let Err(error) = self.rebuild_damaged_packs(rebuilder, &mut journal.manifest, depth)
            {
                let trusted_through = depth.back(1).unwrap_or_default();
                return FailedCheck::new(error, depth, trusted_through).map(Some);
            }
            journal.commit()?;
        }
        Ok(None)
    }

    /// Takes the doubtful layers and the lost packs out of the manifest, and returns their packs.
    fn drop_what_cannot_stay(&self, manifest: &mut Manifest) -> Vec<Arc<Pack>> {
        if let Some(failure) = self.failed_check {
            let mut failure = failure.clone();
            failure.rebuild_through = failure.rebuild_through.or(Some(extent_of(manifest)));
            manifest.failed_check = Some(failure);
        }
        let mut dropped = match self.layers_that_stay {
            Some(layers) => manifest.step_back(layers),
            None => Vec::new(),
        };
        dropped.extend(self.drop_damaged_packs(manifest));
        dropped
    }

    fn is_damaged(&self, pack: &Pack) -> bool {
        self.survey.damaged.contains_key(&pack.checksum)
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
            // The counts of the two stages have been added up, and cannot be told apart again.
            building.edges = None;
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

/// The last layer that a run must build again to be as far as it is now. A run that has come to an
/// end must do so again, at whichever depth that turns out to be.
fn extent_of(manifest: &Manifest) -> Depth {
    let building = &manifest.building;
    let next_is_built = building.done == KeySet::all();
    if manifest.complete || next_is_built && building.layer.packs().is_empty() {
        return FailedCheck::TO_THE_END;
    }
    if next_is_built {
        return manifest.next_depth();
    }
    manifest.next_depth().back(1).unwrap_or_default()
}
