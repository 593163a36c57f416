//! What a search will need, before it is run.
//!
//! `probe` builds the first layers in memory. Published counts, or else `growth`, give the rest; `costs` turns counts
//! into bytes and seconds; and `forecast` adds up what is on disk at once. `disks` measures what the user has,
//! `timing` gives the range for the time, and `warning` speaks up when a search starts.

mod costs;
mod disks;
mod forecast;
mod growth;
mod probe;
mod timing;
mod warning;

pub use disks::DiskSpeed;
pub(super) use warning::disk_warning;

use super::Request;
use crate::block::Processor;
use crate::cluster::{NodePlan, Partition};
use crate::error::{Error, Result};
use crate::run::options;
use crate::run::{Expectations, Manifest, Method};
use crate::sweep::Budget;
use crate::{Depth, Keep};
use disks::Disks;
use forecast::{Forecast, first_misfit, peak};
use probe::Sample;
use std::ops::RangeInclusive;
use std::time::Duration;
use timing::Work;

/// With four layers any one pack can be repaired, and with three those of the newest two.
const ADVISED: [Keep; 2] = [Keep::Newest(4), Keep::Newest(3)];

/// One layer of a [`Plan`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlannedLayer {
    /// Its depth.
    pub depth: Depth,
    /// Its number of states.
    pub states: f64,
    /// Its size on disk.
    pub bytes: f64,
    /// The most disk that the run takes while it is built, with a margin.
    pub disk_bytes: f64,
    /// The packs on disk meanwhile.
    pub files: f64,
}

/// A projection of what a search will need. Sizes are floating-point, since those of a large puzzle pass 64 bits.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// What is searched, in words.
    pub title: String,
    /// `block` or `general`.
    pub engine: String,
    /// Whether only one of each pair of mirrored segments is stored.
    pub symmetry: bool,
    /// The worker threads.
    pub threads: usize,
    /// The layers from depth 0 to the depth limit, or to the last that fits the disk limit.
    pub layers: Vec<PlannedLayer>,
    /// Whether `layers` goes on to the last layer.
    pub complete: bool,
    /// The counts up to this depth are published or were counted for the plan. Deeper ones come from a model.
    pub known_through: Depth,
    /// Who published the counts, if anyone has.
    pub published_by: Option<String>,
    /// The most disk in use at once, with a margin.
    pub peak_disk_bytes: f64,
    /// The disk limit, or else the free space where the packs would go.
    pub room_bytes: u64,
    /// The first layer up to the depth limit that does not fit that room.
    pub first_misfit: Option<PlannedLayer>,
    /// The most memory in use.
    pub memory_bytes: u64,
    /// The most files at once.
    pub files: f64,
    /// All bytes written, which is what wears a flash disk.
    pub bytes_written: f64,
    /// All bytes read.
    pub bytes_read: f64,
    /// The wall time.
    pub seconds: RangeInclusive<f64>,
    /// What a [trial](crate::Search::plan_with_trial) measured of the disks.
    pub disk_speed: Option<DiskSpeed>,
    /// More layers that there is room to keep, so that damage can be repaired, and the peak disk with them.
    pub advised_keep: Option<(Keep, f64)>,
    /// For [several ranks](crate::Search::planned_ranks), what each needs. Threads and memory are then for each, too.
    pub nodes: Option<NodePlan>,
}

/// Projects what a search will need from its start. With a `trial`, it also times the search and the disks so long.
pub(crate) fn project(mut request: Request, trial: Option<Duration>) -> Result<Plan> {
    let ranks = request.options.planned_ranks;
    request.options.fit_to_processes(ranks)?;
    let options = &request.options;
    let no_subject =
        || Error::Unsupported("a plan is made for a new search; name its puzzle".into());
    let subject = request.subject.clone().ok_or_else(no_subject)?;
    let method = Method::choose(
        &subject,
        options.engine,
        options.layout_options,
        options.max_depth,
    )?;
    let manifest = Manifest::new(subject.clone(), method);
    let engine = request
        .own_engine
        .take()
        .unwrap_or_else(|| manifest.engine(options.kernel, "".as_ref()))?;
    let (resources, expectations) = (
        options.resources(engine.memory_per_thread())?,
        Expectations::of(&subject),
    );
    let disks = Disks::of(options);
    let block = manifest
        .method
        .block_engine(&subject, Processor::new(options.kernel)?);
    let partition = block
        .filter(|_| ranks > 1)
        .map(|block| Partition::new(block.perfect_hash(), ranks));
    // With data directories, each node is taken to have disks like this one's.
    let own_disks = partition
        .as_ref()
        .filter(|_| !options.data_dirs.is_empty())
        .map_or(1.0, |it| 1.0 / it.largest);
    let free_bytes = || {
        disks
            .free_bytes(options)
            .map(|free| (free as f64 * own_disks) as u64)
    };
    let room_bytes = options.max_disk.map_or_else(free_bytes, Ok)?;
    let disk_speed = trial.map(|time| disks.time(options, time)).transpose()?;
    let sample = Sample::probe(
        &*engine,
        &manifest,
        options,
        resources,
        trial.unwrap_or_default(),
    )?;
    let forecast = Forecast::new(
        &manifest,
        &expectations,
        &sample,
        Budget {
            processes: ranks,
            ..resources.budget
        },
    );

    let keep = options.keep.unwrap_or_default();
    let mut layers = forecast.layers(keep);
    let all = layers.len();
    layers.truncate(options.max_depth.map_or(all, |depth| depth.index() + 1));
    let first_misfit = first_misfit(&layers, room_bytes).copied();
    if let Some(misfit) = first_misfit.filter(|_| options.max_disk.is_some()) {
        layers.truncate(misfit.depth.index());
    }
    if layers.is_empty() {
        return Err(Error::Unsupported(format!(
            "not even depth 0 fits in {room_bytes} bytes; allow more disk"
        )));
    }
    let keeps_fewer =
        |advised: &Keep| matches!((keep, advised), (Keep::Newest(n), &Keep::Newest(m)) if n < m);
    let advised = ADVISED.into_iter().filter(keeps_fewer);
    let mut advised = advised.map(|keep| (keep, peak(&forecast.layers(keep)[..layers.len()])));

    let costs = &forecast.costs;
    let written = |pair: &[PlannedLayer]| pair[1].bytes + costs.spill(pair[0].bytes, pair[1].bytes);
    let bytes_written = (layers[0].bytes + layers.windows(2).map(written).sum::<f64>()).ceil();
    let (bytes_read, threads) = (
        costs.bytes_read(bytes_written).ceil(),
        resources.budget.threads,
    );
    let busy = layers
        .iter()
        .map(|layer| costs.cpu_seconds(layer.states))
        .sum::<f64>()
        / (threads * ranks) as f64;
    let work = Work {
        busy,
        written: bytes_written / own_disks,
        read: bytes_read / own_disks,
    };
    let widest = layers.iter().map(|layer| layer.bytes).fold(0.0, f64::max);
    let least_memory = options::least_memory(engine.memory_per_thread() * threads as u64);
    Ok(Plan {
        title: subject.to_string(),
        engine: manifest.method.name().into(),
        symmetry: manifest.method.has_symmetry(),
        threads,
        complete: layers.len() == all,
        known_through: Depth(forecast.known.min(layers.len()) as u32 - 1),
        published_by: expectations.published.map(|table| table.credit.into()),
        peak_disk_bytes: peak(&layers),
        room_bytes,
        first_misfit,
        memory_bytes: resources
            .memory
            .min(least_memory.saturating_add(costs.memory(widest) as u64)),
        files: layers.iter().map(|layer| layer.files).fold(0.0, f64::max) + 3.0,
        bytes_written,
        bytes_read,
        seconds: disk_speed.map_or_else(
            || work.assumed(),
            |speed| work.tried(sample.slowness(costs), speed),
        ),
        disk_speed,
        advised_keep: advised.find(|&(_, peak)| peak <= room_bytes as f64),
        nodes: partition.map(|partition| partition.plan(peak(&layers), bytes_written)),
        layers,
    })
}
