//! The look ahead that a search takes when it starts.

use super::disks::Disks;
use super::forecast::{Forecast, MARGINS, first_misfit, most_states};
use super::probe::Sample;
use crate::error::Result;
use crate::run::checks::Expectations;
use crate::run::manifest::Manifest;
use crate::run::options::{Options, Resources};
use crate::store::Store;
use crate::sweep::Engine;
use bytesize::ByteSize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// No engine takes more than this for a state, so a search with that much room needs no forecast.
const MOST_BYTES_A_STATE: f64 = 32.0;

/// Says at which depth a call that is about to start will run out of disk, if it will.
pub(crate) fn disk_warning(
    engine: &dyn Engine,
    manifest: &Manifest,
    expectations: &Expectations,
    store: &Store,
    options: &Options,
    resources: Resources,
) -> Result<Option<String>> {
    let disks = Disks::holding(
        store
            .disks()
            .iter()
            .filter(|disk| disk.writable)
            .map(|disk| &*disk.dir),
    );
    // Nodes with directories of their own are taken to be alike.
    let nodes = if manifest.data_dirs.iter().any(|dir| dir.rank().is_some()) {
        options.processes() as u64
    } else {
        1
    };
    let space = disks
        .free_bytes(options)?
        .saturating_mul(nodes)
        .saturating_add(store.traffic.held.load(Relaxed));
    let room = space.min(options.max_disk.unwrap_or(space));
    let states = expectations
        .states_through(options.max_depth)
        .map(|states| states as f64);
    let states = states.unwrap_or_else(|| most_states(&manifest.subject, expectations));
    if states * MOST_BYTES_A_STATE < room as f64 {
        return Ok(None);
    }
    let probe = || Sample::probe(engine, manifest, options, resources, Duration::ZERO);
    let sample = Sample::of_run(manifest).map_or_else(probe, Ok)?;
    let mut layers =
        Forecast::new(manifest, expectations, &sample, resources.budget).layers(manifest.keep);
    layers.truncate(
        options
            .max_depth
            .map_or(usize::MAX, |depth| depth.index() + 1),
    );
    let ahead = layers
        .get(manifest.next_depth().index()..)
        .unwrap_or_default();
    let size = |bytes: f64| ByteSize(bytes as u64).display().si();
    let cause = if room < space {
        "the disk limit is"
    } else {
        "there is room for"
    };
    let beyond_margin =
        first_misfit(ahead, (room as f64 * MARGINS.0) as u64).map(|layer| (layer, "will"));
    Ok(beyond_margin.or(first_misfit(ahead, room).map(|layer| (layer, "may"))).map(|(layer, will)| {
        let (depth, needed, room) = (layer.depth, size(layer.disk_bytes), size(room as f64));
        format!(
            "the disk {will} not last: depth {depth} needs up to {needed}, and {cause} {room}. The run {will} stop \
             near that depth, and can be resumed with more room"
        )
    }))
}
