//! Reads every pack of a run, to find out whether its bytes are intact and whether it holds as many
//! states as the manifest says.

use super::Damage;
use crate::error::{Error, Result, Stop};
use crate::run::Manifest;
use crate::store::{Digest, Pack, Stage, Store, Tally};
use crate::sweep::Rebuilder;
use crate::{Event, Progress};
use rayon::prelude::*;
use std::collections::HashMap;
use std::time::Instant;

/// Progress is reported after each batch of packs. A batch has this many for each thread.
const BATCH_PACKS_PER_THREAD: usize = 8;

/// What is wrong with each damaged pack, by the pack's checksum.
pub(super) type DamagedPacks = HashMap<Digest, Damage>;

/// The outcome of reading a run's packs.
pub(super) struct Survey {
    /// The number of packs that were checked.
    pub packs: usize,
    /// Their size.
    pub bytes: u64,
    /// The packs that are damaged beyond what their parity can mend.
    pub damaged: DamagedPacks,
    /// The packs that are damaged, but that their parity can mend.
    pub mendable: DamagedPacks,
}

impl Survey {
    /// Sums up a reading of the packs of `manifest`, in which those of `failed` were at fault.
    ///
    /// A live writer may have deleted some of them meanwhile, which is no damage. It deletes a pack
    /// only after committing a manifest without it. So a failed pack that the `latest` manifest
    /// does not list is left out, as if it had not been checked.
    pub fn new(
        manifest: &Manifest,
        store: &Store,
        mut failed: DamagedPacks,
        latest: &Manifest,
    ) -> Self {
        let still_listed = latest.pack_checksums();
        let mut packs = 0;
        let mut bytes = 0;
        let mut mendable = DamagedPacks::new();
        for pack in manifest.packs() {
            if let Some(cause) = store.mended_damage(pack)
                && !failed.contains_key(&pack.checksum)
            {
                let cause = format!("{cause}, which its parity can mend");
                mendable.insert(
                    pack.checksum,
                    Damage {
                        path: store.path(pack),
                        cause,
                    },
                );
            }
            let was_retired =
                failed.contains_key(&pack.checksum) && !still_listed.contains(&pack.checksum);
            if !was_retired {
                packs += 1;
                bytes = pack.bytes.saturating_add(bytes);
            }
        }
        failed.retain(|checksum, _| still_listed.contains(checksum));
        Self {
            packs,
            bytes,
            damaged: failed,
            mendable,
        }
    }
}

/// Reads every pack of `manifest`. It builds nothing, and uses `rebuilder` only for its engine,
/// store and threads.
pub(super) fn find_damaged_packs(
    rebuilder: &Rebuilder,
    manifest: &Manifest,
    on_event: &mut dyn FnMut(&Event),
) -> Result<DamagedPacks> {
    let packs: Vec<&Pack> = manifest.packs().map(|pack| &**pack).collect();
    let began = Instant::now();
    let mut damaged = DamagedPacks::new();
    let mut packs_read = 0;
    for batch in packs.chunks(BATCH_PACKS_PER_THREAD * rebuilder.budget.threads) {
        let damage_by_pack: Vec<Option<Damage>> = rebuilder.pipeline.install(|| {
            let outcomes = batch.par_iter().map(|pack| damage_of(rebuilder, pack));
            outcomes.collect()
        })?;
        for (pack, damage) in batch.iter().zip(damage_by_pack) {
            if let Some(damage) = damage {
                damaged.insert(pack.checksum, damage);
            }
        }
        packs_read += batch.len();
        let progress = progress(&packs[..packs_read], &packs, began, manifest);
        on_event(&Event::Progress(progress));
    }
    rebuilder.store.audit()?;
    rebuilder.engine.audit(rebuilder.store.limits().guards)?;
    Ok(damaged)
}

/// The progress of a survey that has `read` the first one or more of `all` packs.
fn progress(read: &[&Pack], all: &[&Pack], began: Instant, manifest: &Manifest) -> Progress {
    let depth = read[read.len() - 1].depth;
    let count_at_depth = |packs: &[&Pack]| packs.iter().filter(|pack| pack.depth == depth).count();
    let states = total_states(read);
    Progress {
        depth,
        layer_share: count_at_depth(read) as f64 / count_at_depth(all) as f64,
        states,
        expected_states: Some(total_states(all)),
        states_per_second: states as f64 / began.elapsed().as_secs_f64(),
        disk_bytes: manifest.disk_bytes(),
    }
}

fn total_states(packs: &[&Pack]) -> u64 {
    let counts = packs.iter().map(|pack| pack.tally.states);
    counts.fold(0, u64::saturating_add)
}

/// What is wrong with a pack, if anything. An error means that it could not be checked.
fn damage_of(rebuilder: &Rebuilder, pack: &Pack) -> Result<Option<Damage>> {
    // A bit that flips during the reading can make a sound pack look damaged, and a repair might
    // then drop it. So damage counts only if a second reading finds it too.
    let outcome = match recount(rebuilder, pack) {
        Err(Error::Damaged { .. }) => recount(rebuilder, pack),
        first => first,
    };
    match outcome {
        Ok(()) => Ok(None),
        Err(error) => Ok(Some(Damage::from_error(error)?)),
    }
}

/// Decodes every entry of a pack, and compares the number of states with the manifest's.
fn recount(rebuilder: &Rebuilder, pack: &Pack) -> Result<()> {
    if rebuilder.cancel.is_cancelled() {
        return Err(Error::Stopped(Stop::Cancelled));
    }
    let mut tally = Tally::default();
    rebuilder.store.scan_with_parity(pack, |entry, bytes| {
        rebuilder.engine.count(entry, bytes, &mut tally)
    })?;
    // The manifest has no count for a pack of a spill.
    if pack.stage == Stage::Spill || tally == pack.tally {
        return Ok(());
    }
    let found = tally.states;
    let listed = pack.tally.states;
    let cause = format!("its {found} states are not the manifest's {listed}");
    Err(Error::damaged(rebuilder.store.path(pack), cause))
}
