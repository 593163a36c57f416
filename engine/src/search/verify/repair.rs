//! Deciding what can be saved of a damaged run, and saving it.

use super::Remedy;
use super::survey::DamagedPacks;
use crate::Depth;
use crate::error::{Error, Result};
use crate::run::journal::Journal;
use crate::run::manifest::{Building, Manifest};
use crate::store::{KeySet, Layer, Pack, Tally};
use crate::sweep::Rebuilder;
use std::collections::BTreeSet;

pub(super) struct Repair<'a> {
    hurt: &'a DamagedPacks,
    /// The layers whose damaged packs can be built again, in an order in which that works.
    mendable: Vec<Depth>,
    pub remedy: Remedy,
}

impl<'a> Repair<'a> {
    /// `doubted` is a layer whose very counts may be wrong.
    pub fn new(manifest: &Manifest, hurt: &'a DamagedPacks, doubted: Option<Depth>) -> Self {
        let (next, building) = (manifest.next_depth(), &manifest.building);
        let needs = |pack: &Pack| match next.0 - pack.depth.0 {
            _ if manifest.complete => false,
            0 | 1 => true,
            2 => !building.done.holds(pack.first, pack.last),
            _ => false,
        };
        // The layers that are whole and sound, or will be.
        let mut sound = BTreeSet::new();
        let (mut mendable, mut dropped, mut lost) = (Vec::new(), Vec::new(), doubted);
        let layers = manifest
            .layers
            .iter()
            .map(|(&depth, layer)| (depth, layer))
            .chain([(next, &building.layer)]);
        for (depth, layer) in layers.take_while(|&(depth, _)| Some(depth) != doubted) {
            let damaged: Vec<_> = layer
                .packs()
                .iter()
                .filter(|pack| hurt.contains_key(&pack.checksum))
                .collect();
            if damaged.is_empty() || follows(&sound, depth) {
                mendable.extend((!damaged.is_empty()).then_some(depth));
                sound.extend(manifest.whole_layer(depth).map(|_| depth));
            } else if damaged.iter().any(|pack| needs(pack)) {
                lost = lost.or(Some(depth));
            } else {
                dropped.push(depth);
            }
        }
        let newest_pair = sound
            .iter()
            .rev()
            .find(|depth| follows(&sound, depth.next()));
        let remedy = match (lost, newest_pair) {
            (None, _) => Remedy::Rebuild { dropped },
            (Some(_), Some(&to)) => Remedy::StepBack { to },
            (Some(depth), None) => Remedy::Lost { depth },
        };
        Self {
            hurt,
            mendable,
            remedy,
        }
    }

    /// Each step ends in a commit, and leaves a run that can be repaired further.
    pub fn carry_out(&self, tools: &Rebuilder, journal: &mut Journal) -> Result<()> {
        let is_hurt = |pack: &Pack| self.hurt.contains_key(&pack.checksum);
        let (manifest, mut dropped) = (&mut journal.manifest, Vec::new());
        let newest = if let Remedy::StepBack { to } = self.remedy {
            to
        } else {
            manifest.next_depth()
        };
        if newest < manifest.next_depth() {
            dropped.extend(manifest.packs().filter(|pack| pack.depth > newest).cloned());
            manifest.layers.retain(|&depth, _| depth <= newest);
            manifest.counts.truncate(newest.index() + 1);
            (manifest.building, manifest.complete, manifest.farthest) =
                (Building::default(), false, Vec::new());
        }
        // The spill is made again by the search itself.
        if manifest
            .building
            .spill
            .packs()
            .iter()
            .any(|pack| is_hurt(pack))
        {
            manifest.building.spilled = KeySet::default();
            dropped.extend(manifest.building.spill.remove(|_| true));
        }
        for (_, layer) in manifest
            .layers
            .iter_mut()
            .filter(|(depth, _)| !self.mendable.contains(depth))
        {
            dropped.extend(layer.remove(is_hurt));
        }
        manifest.layers.retain(|_, layer| !layer.packs().is_empty());
        journal.retire(dropped)?;
        journal.commit()?;
        for &depth in self.mendable.iter().filter(|&&depth| depth <= newest) {
            let manifest = &mut journal.manifest;
            let sources = manifest
                .sources(depth)
                .expect("a layer is mendable only after two whole ones");
            let layer = manifest
                .layers
                .get_mut(&depth)
                .unwrap_or(&mut manifest.building.layer);
            mend(tools, depth, sources, layer, is_hurt)?;
            journal.commit()?;
        }
        Ok(())
    }
}

/// Whether the layers from which the one at `depth` is built are among `sound`.
fn follows(sound: &BTreeSet<Depth>, depth: Depth) -> bool {
    [1, 2]
        .into_iter()
        .filter_map(|moves| depth.back(moves))
        .all(|source| sound.contains(&source))
}

fn mend(
    tools: &Rebuilder,
    depth: Depth,
    sources: [Layer; 2],
    layer: &mut Layer,
    is_hurt: impl Fn(&Pack) -> bool,
) -> Result<()> {
    let (mut wanted, mut listed) = (KeySet::default(), Tally::default());
    for pack in layer.remove(is_hurt) {
        wanted.insert(pack.covers);
        listed.merge(&pack.tally);
        // Its successor may get the same name on another disk, where this file would hide it.
        tools.store.delete(&pack)?;
    }
    let built = tools.layer(depth, sources, &wanted)?;
    if built.tally() != listed {
        let what = format!("the count of the rebuilt packs of depth {depth}");
        return Err(Error::Mismatch {
            what,
            expected: listed.states.to_string(),
            found: built.tally().states,
        });
    }
    built
        .packs()
        .iter()
        .for_each(|pack| layer.insert(pack.clone()));
    Ok(())
}
