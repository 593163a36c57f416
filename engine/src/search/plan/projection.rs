//! Makes a [`Plan`] from a request, by putting the other parts of this module together.

use super::costs::Costs;
use super::disks::Disks;
use super::forecast::{Forecast, first_misfit, peak_disk_bytes};
use super::probe::Sample;
use super::timing::{self, Work};
use super::traffic::{Machine, Traffic};
use super::{Plan, PlannedLayer};
use crate::block::Processor;
use crate::cluster::Partition;
use crate::error::{Error, Result};
use crate::run::options::{self, Options, Resources};
use crate::run::{Expectations, Manifest, Method};
use crate::search::Request;
use crate::sweep::{Budget, Engine};
use crate::{Depth, Keep};
use std::time::Duration;

/// The numbers of layers that are worth keeping, the best first. With four layers any one pack can
/// be repaired, and with three any pack of the newest two.
const ADVISED_LAYERS: [u32; 2] = [4, 3];
/// An allowance for the files of a run that are not packs.
const OTHER_FILES: f64 = 3.0;

/// Projects what a search will need from its start.
///
/// With a `trial`, it also times the search and the disks, each for about that long.
pub(crate) fn project(mut request: Request, trial: Option<Duration>) -> Result<Plan> {
    let processes = request.options.planned_processes;
    request.options.fit_to_processes(processes)?;
    let options = &request.options;
    let manifest = new_manifest(&request)?;
    let engine = match request.own_engine.take() {
        Some(engine) => engine?,
        None => manifest.engine(options.kernel, "".as_ref())?,
    };
    let resources = options.resources(engine.memory_need())?;
    let threads = resources.budget.threads;
    let expectations = Expectations::of(&manifest.subject);

    let partition = partition(&manifest, options)?;
    let disk_factor = disk_factor(partition.as_ref(), options);
    let disks = Disks::for_options(options);
    let room_bytes = match options.max_disk {
        Some(limit) => limit,
        None => (disks.free_bytes(options)? as f64 * disk_factor) as u64,
    };
    let disk_speed = match trial {
        Some(time) => Some(disks.measure_speed(options, time)?),
        None => None,
    };

    let probe_time = trial.unwrap_or_default();
    let sample = Sample::probe(&*engine, &manifest, options, resources, probe_time)?;
    let budget = Budget {
        processes,
        ..resources.budget
    };
    let forecast = Forecast::new(&manifest, &expectations, &sample, budget);
    let costs = &forecast.costs;
    let keep = options.keep.unwrap_or_default();
    let LayersWithinLimits {
        layers,
        complete,
        first_misfit,
    } = apply_limits(forecast.layers(keep), options, room_bytes)?;

    let slowdown = disk_speed.map(|_| sample.slowdown(costs));
    let [fast, likely, slow] = timing::slowdowns(slowdown).map(|slowdown| {
        let machine = Machine {
            seconds_per_cpu_second: slowdown / (threads * processes) as f64,
            write_speed: timing::write_speed(disk_speed),
            disk_room: room_bytes,
        };
        Traffic::of(&layers, costs, options, resources, machine)
    });
    let bytes_written = likely.written.ceil();
    let bytes_read = likely.read.ceil();
    let work = Work {
        worker_seconds: cpu_seconds(&layers, costs) / (threads * processes) as f64,
        bytes_written: bytes_written / disk_factor,
        bytes_read: bytes_read / disk_factor,
    };
    let seconds = match disk_speed {
        Some(speed) => work.seconds_after_trial(sample.slowdown(costs), speed),
        None => work.seconds_without_trial(),
    };
    let least_disk_bytes = peak_disk_bytes(&layers);
    // Which layers a commit catches depends on the speed of the machine.
    let with_rare_commits = fast.peak_disk.max(likely.peak_disk).max(slow.peak_disk);
    let peak_disk_bytes = with_rare_commits
        .min(room_bytes as f64)
        .max(least_disk_bytes)
        .ceil();
    let most_packs = layers.iter().map(|layer| layer.files).fold(0.0, f64::max);
    Ok(Plan {
        title: manifest.subject.to_string(),
        engine: manifest.method.name().into(),
        symmetry: manifest.method.has_symmetry(),
        threads,
        complete,
        known_through: Depth(forecast.known_layers.min(layers.len()) as u32 - 1),
        published_by: expectations.published.map(|table| table.credit.into()),
        peak_disk_bytes,
        least_disk_bytes,
        room_bytes,
        first_misfit,
        memory_bytes: memory_bytes(&layers, costs, &*engine, resources),
        files: most_packs + OTHER_FILES,
        bytes_built: likely.built.ceil(),
        bytes_written,
        bytes_read,
        seconds,
        disk_speed,
        advised_keep: advised_keep(&forecast, keep, layers.len(), room_bytes),
        nodes: partition.map(|partition| partition.plan(peak_disk_bytes, likely.built)),
        layers,
    })
}

/// The manifest that the search would start with.
fn new_manifest(request: &Request) -> Result<Manifest> {
    let Some(subject) = request.subject.clone() else {
        return Err(Error::Unsupported(
            "a plan is made for a new search; name its puzzle".into(),
        ));
    };
    let options = &request.options;
    let method = Method::choose(
        &subject,
        options.engine,
        options.layout_options,
        options.max_depth,
    )?;
    Ok(Manifest::new(subject, method))
}

/// How the states are divided, if the block engine is to run in several processes.
fn partition(manifest: &Manifest, options: &Options) -> Result<Option<Partition>> {
    let processes = options.planned_processes;
    let processor = Processor::new(options.kernel)?;
    match manifest.method.block_engine(&manifest.subject, processor) {
        Some(block) if processes > 1 => Ok(Some(Partition::new(block.perfect_hash(), processes))),
        _ => Ok(None),
    }
}

/// How many times this machine's disks the whole search can use.
///
/// A cluster with data directories is assumed to have disks like this machine's on every node. The
/// node with the largest share of the states is then the first to fill them.
fn disk_factor(partition: Option<&Partition>, options: &Options) -> f64 {
    match partition {
        Some(partition) if !options.data_dirs.is_empty() => 1.0 / partition.largest,
        _ => 1.0,
    }
}

/// The layers that a search will build within its limits on depth and disk.
struct LayersWithinLimits {
    /// There is at least one.
    layers: Vec<PlannedLayer>,
    /// Whether the limits cut off no layer.
    complete: bool,
    first_misfit: Option<PlannedLayer>,
}

fn apply_limits(
    mut layers: Vec<PlannedLayer>,
    options: &Options,
    room_bytes: u64,
) -> Result<LayersWithinLimits> {
    let all_layers = layers.len();
    if let Some(max_depth) = options.max_depth {
        layers.truncate(max_depth.index() + 1);
    }
    // A disk limit ends the plan. A lack of free space is only reported, since the user may want
    // to know how much disk the whole search needs.
    let first_misfit = first_misfit(&layers, room_bytes).copied();
    if let Some(misfit) = first_misfit
        && options.max_disk.is_some()
    {
        layers.truncate(misfit.depth.index());
    }
    if layers.is_empty() {
        return Err(Error::Unsupported(format!(
            "not even depth 0 fits in {room_bytes} bytes; allow more disk"
        )));
    }
    Ok(LayersWithinLimits {
        complete: layers.len() == all_layers,
        layers,
        first_misfit,
    })
}

/// The best advised setting that keeps more layers than `keep` and still fits the disk, with its
/// peak disk over the first `layer_count` layers.
fn advised_keep(
    forecast: &Forecast,
    keep: Keep,
    layer_count: usize,
    room_bytes: u64,
) -> Option<(Keep, f64)> {
    let Keep::Newest(kept) = keep else {
        return None;
    };
    for advised in ADVISED_LAYERS {
        if advised <= kept {
            continue;
        }
        let advised = Keep::Newest(advised);
        let peak = peak_disk_bytes(&forecast.layers(advised)[..layer_count]);
        if peak <= room_bytes as f64 {
            return Some((advised, peak));
        }
    }
    None
}

fn cpu_seconds(layers: &[PlannedLayer], costs: &Costs) -> f64 {
    layers
        .iter()
        .map(|layer| costs.cpu_seconds(layer.states))
        .sum()
}

/// The memory that the widest layer can make use of, but no more than the search is given.
fn memory_bytes(
    layers: &[PlannedLayer],
    costs: &Costs,
    engine: &dyn Engine,
    resources: Resources,
) -> u64 {
    let threads = resources.budget.threads as u64;
    let least = options::least_memory(engine.memory_per_thread() * threads);
    let widest_bytes = layers.iter().map(|layer| layer.bytes).fold(0.0, f64::max);
    let usable = least.saturating_add(costs.memory_bytes(widest_bytes) as u64);
    usable.min(resources.memory)
}
