//! `puzgraph plan`: projects what a search will need, before it is run.

use crate::exit::Exit;
use crate::fact_list::FactList;
use crate::formats::Format;
use crate::formats::words::plural_ending;
use crate::search_args::SearchArgs;
use crate::subject::SubjectArgs;
use crate::{signals, units};
use anyhow::Result;
use puzgraph_engine::{Keep, NodePlan, Plan, PlannedLayer};
use serde_json::{Value, json};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

/// How long a trial searches, and how long it uses each disk.
const TRIAL_TIME: Duration = Duration::from_secs(2);

/// Project the disk, memory and time that a run will need
///
/// It takes the options of `run`, and writes nothing. The counts are the published ones, or else
/// come from a model.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph plan 4x4
  puzgraph plan 4x4 --max-disk 200GB --json
  puzgraph plan 3x6 --ranks 64
  puzgraph plan 3x5 --dir /scratch/3x5 --trial")]
#[command(mut_arg("max_depth", |arg| arg.help("Plan to depth N")))]
#[command(mut_arg("max_disk", |arg| {
    arg.help("Plan to the deepest layer that fits this size, as in 500GB")
}))]
#[command(mut_arg("ranks", |arg| {
    arg.help("Plan for N nodes like this one, with the disk and traffic of each")
}))]
#[command(mut_arg("format", |arg| arg.hide(true)))]
#[command(mut_arg("output", |arg| arg.hide(true)))]
#[command(mut_arg("title", |arg| arg.hide(true)))]
#[command(mut_arg("log", |arg| arg.hide(true)))]
#[command(mut_arg("table", |arg| arg.hide(true)))]
#[command(mut_arg("replay_limit", |arg| arg.hide(true)))]
#[command(mut_arg("time_limit", |arg| arg.hide(true)))]
#[command(mut_arg("quiet", |arg| arg.hide(true)))]
pub struct Args {
    /// Where the run would be, for its free space and the trial [default: the current directory]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// Time this processor and disk for a few seconds, with up to 1 GiB of temporary files
    #[arg(long)]
    trial: bool,
    /// Print one JSON object, with every layer
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    subject: SubjectArgs,
    #[command(flatten)]
    search: SearchArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let cancel = signals::watch()?;
    let subject = args.subject.resolve()?;
    let ranks = args.search.cluster.ranks.unwrap_or(1);
    let mut search = args
        .search
        .configure(subject.search())
        .cancel(&cancel)
        .planned_ranks(ranks as usize);
    if let Some(dir) = &args.dir {
        search = search.dir(dir);
    }
    let plan = if args.trial {
        search.plan_with_trial(TRIAL_TIME)?
    } else {
        search.plan()?
    };
    if args.json || args.search.output.format == Some(Format::Json) {
        writeln!(io::stdout(), "{}", plan_json(&plan))?;
    } else {
        facts(&plan, args.search.max_disk.is_some()).print()?;
    }
    Ok(Exit::Done)
}

fn last_depth(plan: &Plan) -> usize {
    plan.layers.len() - 1
}

/// Whether the count of every planned layer is published or was counted, and none is modelled.
fn counts_are_known(plan: &Plan) -> bool {
    plan.known_through.index() == last_depth(plan)
}

/// Returns the radius if it is known. The depth at which the model ends can be far from it.
fn known_radius(plan: &Plan) -> Option<usize> {
    (plan.complete && counts_are_known(plan)).then(|| last_depth(plan))
}

fn total_states(plan: &Plan) -> f64 {
    plan.layers.iter().map(|layer| layer.states).sum()
}

fn plan_json(plan: &Plan) -> Value {
    let deepest_that_fits = match plan.first_misfit {
        Some(too_large) => too_large.depth.index().checked_sub(1),
        None => Some(last_depth(plan)),
    };
    let advised_keep_layers = match plan.advised_keep {
        Some((Keep::Newest(layers), _)) => Some(layers),
        _ => None,
    };
    let trial = plan.disk_speed.map(|speed| {
        json!({
            "write_bytes_per_second": json_integer(speed.write),
            "read_bytes_per_second": json_integer(speed.read),
        })
    });
    json!({
        "title": plan.title,
        "engine": plan.engine,
        "symmetry": plan.symmetry,
        "threads": plan.threads,
        "depth": last_depth(plan),
        "complete": plan.complete,
        "radius": known_radius(plan),
        "states": format!("{:.0}", total_states(plan)),
        "counts_known_through": plan.known_through,
        "published_by": plan.published_by,
        "peak_disk_bytes": json_integer(plan.peak_disk_bytes),
        "room_bytes": plan.room_bytes,
        "deepest_that_fits": deepest_that_fits,
        "memory_bytes": plan.memory_bytes,
        "files": json_integer(plan.files),
        "least_disk_bytes": json_integer(plan.least_disk_bytes),
        "bytes_built": json_integer(plan.bytes_built),
        "bytes_written": json_integer(plan.bytes_written),
        "bytes_read": json_integer(plan.bytes_read),
        "min_seconds": plan.seconds.start(),
        "max_seconds": plan.seconds.end(),
        "trial": trial,
        "advised_keep_layers": advised_keep_layers,
        "nodes": plan.nodes.as_ref().map(nodes_json),
        "layers": plan.layers.iter().map(layer_json).collect::<Value>(),
    })
}

fn nodes_json(nodes: &NodePlan) -> Value {
    json!({
        "ranks": nodes.ranks,
        "crossing_moves": nodes.crossing_moves,
        "peak_disk_bytes": json_integer(nodes.peak_disk_bytes),
        "bytes_sent": json_integer(nodes.bytes_sent),
        "total_bytes_sent": json_integer(nodes.total_bytes_sent),
    })
}

fn layer_json(layer: &PlannedLayer) -> Value {
    json!({
        "depth": layer.depth,
        "states": json_integer(layer.states),
        "bytes": json_integer(layer.bytes),
        "disk_bytes": json_integer(layer.disk_bytes),
    })
}

/// Rounds a projected amount down to an integer, unless it is too large for one of 64 bits.
fn json_integer(number: f64) -> Value {
    if number < i64::MAX as f64 {
        json!(number as u64)
    } else {
        json!(number)
    }
}

/// The least disk is shown only if the peak is more than this many times as much.
const NOTABLE_SPARE_DISK: f64 = 1.1;

/// Describes the plan. `disk_is_limited` says whether its room is `--max-disk` or the free space.
fn facts(plan: &Plan, disk_is_limited: bool) -> FactList {
    let mut facts = FactList::default();
    facts.add("projection", &plan.title);
    facts.add("extent", describe_extent(plan));
    facts.add("counts", describe_source_of_counts(plan));
    let symmetry = if plan.symmetry { " with symmetry" } else { "" };
    facts.add("engine", format!("{}{symmetry}", plan.engine));
    facts.add("threads", plan.threads);
    let peak = size(plan.peak_disk_bytes);
    let files = number(units::to_three_digits(plan.files));
    let mut disk = format!("{peak} including a safety margin, in about {files} files");
    if plan.peak_disk_bytes > NOTABLE_SPARE_DISK * plan.least_disk_bytes {
        let least = size(plan.least_disk_bytes);
        disk += &format!("; {least} is enough, with more writing");
    }
    facts.add("peak disk", disk);
    facts.add("room", describe_room(plan, disk_is_limited));
    let memory = units::size(plan.memory_bytes);
    facts.add("memory", format!("up to {memory}"));
    let written = size(plan.bytes_written);
    let read = size(plan.bytes_read);
    let mut traffic = format!("{written} in all, and {read} read");
    if plan.bytes_built > 2.0 * plan.bytes_written {
        let built = size(plan.bytes_built);
        traffic += &format!("; most of the {built} of packs stay in memory");
    }
    facts.add("written", traffic);
    facts.add("time", describe_time(plan));
    if let Some(nodes) = &plan.nodes {
        add_cluster_facts(&mut facts, nodes, total_states(plan));
    }
    if let Some((Keep::Newest(layers), peak)) = plan.advised_keep {
        let advice = format!(
            "add --keep-layers {layers} ({} at the peak), so that damage can be repaired",
            size(peak)
        );
        facts.add("advice", advice);
    }
    facts
}

fn describe_extent(plan: &Plan) -> String {
    let total = total_states(plan);
    let states = format!("{} state{}", number(total), plural_ending(total as u64));
    let depth = last_depth(plan);
    match (plan.complete, counts_are_known(plan)) {
        (true, true) => format!("{states} to depth {depth}, the last"),
        (true, false) => format!("{states} in all; the radius is not known"),
        (false, true) => format!("{states} to depth {depth}"),
        (false, false) => format!("about {states} to depth {depth}"),
    }
}

fn describe_source_of_counts(plan: &Plan) -> String {
    let source = match &plan.published_by {
        Some(credit) => format!("published by {credit}"),
        None => "counted just now".into(),
    };
    if counts_are_known(plan) {
        return source;
    }
    let known_through = plan.known_through;
    format!(
        "to depth {known_through}, {source}; then a model in which growth falls off like a parabola"
    )
}

fn describe_room(plan: &Plan, disk_is_limited: bool) -> String {
    let kind = if disk_is_limited { "allowed" } else { "free" };
    let room = format!("{} {kind}", size(plan.room_bytes as f64));
    let Some(too_large) = plan.first_misfit else {
        return format!("{room}: it fits");
    };
    let Some(deepest) = too_large.depth.back(1) else {
        return format!("{room}: nothing fits");
    };
    format!(
        "{room}: the deepest layer that fits is {deepest}, and depth {} needs {}",
        too_large.depth,
        size(too_large.disk_bytes)
    )
}

fn describe_time(plan: &Plan) -> String {
    let basis = match plan.disk_speed {
        Some(speed) => format!(
            "by a trial, which wrote {}/s and read {}/s",
            size(speed.write),
            size(speed.read)
        ),
        None => "on a recent processor and an SSD; --trial times this machine".into(),
    };
    let least = time(*plan.seconds.start());
    let most = time(*plan.seconds.end());
    format!("{least} to {most}, {basis}")
}

fn add_cluster_facts(facts: &mut FactList, nodes: &NodePlan, states: f64) {
    let ranks = format!(
        "{}, each with those threads and memory; {:.1}% of moves cross ranks",
        nodes.ranks,
        100.0 * nodes.crossing_moves
    );
    let each_node = format!(
        "with its own --data-dir, holds up to {} and sends up to {}",
        size(nodes.peak_disk_bytes),
        size(nodes.bytes_sent)
    );
    let network = format!(
        "{} in all, {:.3} bytes a state",
        size(nodes.total_bytes_sent),
        nodes.total_bytes_sent / states
    );
    facts.add("ranks", ranks);
    facts.add("each node", each_node);
    facts.add("network", network);
}

// A plan can be made for a puzzle far too large to search. The next three functions write amounts
// as `units` does, and turn to scientific notation where its units run out.

fn number(number: f64) -> String {
    if units::to_three_digits(number) < 1e15 {
        units::spoken(number)
    } else {
        format!("{number:.2e}")
    }
}

fn size(bytes: f64) -> String {
    if bytes < 1e18 {
        units::size(bytes as u64)
    } else {
        format!("{bytes:.1e} bytes")
    }
}

fn time(seconds: f64) -> String {
    const SECONDS_PER_YEAR: f64 = 365.25 * 86_400.0;
    let years = seconds / SECONDS_PER_YEAR;
    if years < 2.0 {
        units::duration(Duration::from_secs_f64(seconds))
    } else if years < 1e14 {
        format!("{} years", units::spoken(years))
    } else {
        format!("{years:.1e} years")
    }
}
