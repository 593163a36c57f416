//! Warns, when a search starts or resumes, that it is likely to run out of disk.

use super::PlannedLayer;
use super::disks::Disks;
use super::forecast::{Forecast, KNOWN_COUNT_MARGIN, first_misfit, max_states};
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
const MAX_BYTES_PER_STATE: f64 = 32.0;

/// Says at which depth a call that is about to start will run out of disk, if it will.
pub(crate) fn disk_warning(
    engine: &dyn Engine,
    manifest: &Manifest,
    expectations: &Expectations,
    store: &Store,
    options: &Options,
    resources: Resources,
) -> Result<Option<String>> {
    let space = available_space(manifest, store, options)?;
    let room = space.min(options.max_disk.unwrap_or(space));
    let states = match expectations.states_through(options.max_depth) {
        Some(states) => states as f64,
        None => max_states(&manifest.subject, expectations),
    };
    if states * MAX_BYTES_PER_STATE < room as f64 {
        return Ok(None);
    }

    let sample = match Sample::of_run(manifest) {
        Some(sample) => sample,
        None => Sample::probe(engine, manifest, options, resources, Duration::ZERO)?,
    };
    let forecast = Forecast::new(manifest, expectations, &sample, resources.budget);
    let mut layers = forecast.layers(manifest.keep);
    if let Some(max_depth) = options.max_depth {
        layers.truncate(max_depth.index() + 1);
    }
    let next = manifest.next_depth().index();
    let unbuilt = layers.get(next..).unwrap_or_default();
    Ok(describe_shortage(unbuilt, room, room < space))
}

/// The bytes that the disks could give this run: their free space, and what the run holds already.
fn available_space(manifest: &Manifest, store: &Store, options: &Options) -> Result<u64> {
    let writable = store.disks().iter().filter(|disk| disk.writable);
    let mut free = Disks::holding(writable.map(|disk| &*disk.dir)).free_bytes(options)?;
    // If each process of a cluster has its own directories, all are assumed to have as much room.
    if manifest.data_dirs.iter().any(|dir| dir.rank().is_some()) {
        free = free.saturating_mul(options.processes() as u64);
    }
    Ok(free.saturating_add(store.traffic.held.load(Relaxed)))
}

/// The text of the warning, if one of `layers` needs more than `room` bytes.
fn describe_shortage(layers: &[PlannedLayer], room: u64, is_disk_limit: bool) -> Option<String> {
    // The forecast includes a margin. A layer that exceeds the room by less than that may yet fit.
    let room_with_margin = (room as f64 * KNOWN_COUNT_MARGIN) as u64;
    let (layer, will_or_may) = match first_misfit(layers, room_with_margin) {
        Some(layer) => (layer, "will"),
        None => (first_misfit(layers, room)?, "may"),
    };
    let cause = if is_disk_limit {
        "the disk limit is"
    } else {
        "there is room for"
    };
    let depth = layer.depth;
    let needed = ByteSize(layer.disk_bytes as u64).display().si();
    let room = ByteSize(room).display().si();
    Some(format!(
        "the disk {will_or_may} not last: depth {depth} needs up to {needed}, and {cause} {room}. \
         The run {will_or_may} stop near that depth, and can be resumed with more room"
    ))
}
