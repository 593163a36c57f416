//! Reading every pack of a run: are the bytes intact, and do they hold the states that the manifest counts?

use super::Damage;
use crate::error::{Error, Result, Stop};
use crate::run::checks::Expectations;
use crate::run::manifest::Manifest;
use crate::store::{Digest, KeySet, Pack, Stage, Tally};
use crate::sweep::Rebuilder;
use crate::{Depth, Event, Progress};
use rayon::prelude::*;
use std::collections::HashMap;
use std::time::Instant;

/// The damaged packs, by their checksums.
pub(super) type DamagedPacks = HashMap<Digest, Damage>;

pub(super) fn packs(
    tools: &Rebuilder,
    manifest: &Manifest,
    emit: &mut dyn FnMut(&Event),
) -> Result<DamagedPacks> {
    let packs: Vec<&Pack> = manifest.packs().map(|pack| &**pack).collect();
    let states = |packs: &[&Pack]| {
        packs
            .iter()
            .fold(0, |sum, pack| pack.tally.states.saturating_add(sum))
    };
    let (mut hurt, mut done, began) = (DamagedPacks::new(), 0, Instant::now());
    for batch in packs.chunks(8 * tools.budget.threads) {
        let found = tools.pipeline.install(|| {
            batch
                .par_iter()
                .map(|pack| {
                    recount(tools, pack)
                        .err()
                        .map(Damage::from_error)
                        .transpose()
                })
                .collect::<Result<Vec<_>>>()
        })?;
        hurt.extend(
            batch
                .iter()
                .zip(found)
                .filter_map(|(pack, damage)| Some((pack.checksum, damage?))),
        );
        done += batch.len();
        let (depth, read) = (batch[batch.len() - 1].depth, states(&packs[..done]));
        let of_depth =
            |packs: &[&Pack]| packs.iter().filter(|pack| pack.depth == depth).count() as f64;
        emit(&Event::Progress(Progress {
            depth,
            layer_share: of_depth(&packs[..done]) / of_depth(&packs),
            states: read,
            expected_states: Some(states(&packs)),
            states_per_second: read as f64 / began.elapsed().as_secs_f64(),
            disk_bytes: manifest.disk_bytes(),
        }));
    }
    Ok(hurt)
}

/// The layer on which a search stopped because it failed a check, and why. A resume would only stop there again.
pub(super) fn rejected_layer(
    manifest: &Manifest,
    expectations: &Expectations,
) -> Option<(Depth, String)> {
    let built =
        (manifest.building.done == KeySet::all()).then(|| manifest.building.layer.tally())?;
    match expectations.check_next(&manifest.counts, built) {
        Err(Error::Mismatch {
            what,
            expected,
            found,
        }) => Some((
            manifest.next_depth(),
            format!("{what} is {found}, but should be {expected}"),
        )),
        _ => None,
    }
}

fn recount(tools: &Rebuilder, pack: &Pack) -> Result<()> {
    if tools.cancel.is_cancelled() {
        return Err(Error::Stopped(Stop::Cancelled));
    }
    let mut tally = Tally::default();
    tools.store.scan(pack, |entry, bytes| {
        tools.engine.count(entry, bytes, &mut tally)
    })?;
    if pack.stage == Stage::Spill || tally == pack.tally {
        return Ok(());
    }
    let (found, listed) = (tally.states, pack.tally.states);
    Err(Error::damaged(
        tools.store.path(pack),
        format_args!("its {found} states are not the manifest's {listed}"),
    ))
}
