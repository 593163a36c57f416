//! `puzgraph plan`: what a search will need, before it is run.

use crate::exit::Exit;
use crate::formats::Format;
use crate::puzzle_args::PuzzleArgs;
use crate::search_args::SearchArgs;
use crate::{rows, signals, units};
use anyhow::{Context, Result};
use puzgraph_engine::{Keep, NodePlan, Plan, PlannedLayer, Search};
use serde_json::{Value, json};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

/// How long a trial searches, and how long it uses each disk.
const TRIAL: Duration = Duration::from_secs(2);

/// Project the disk, memory and time that a run will need
///
/// It takes the options of `run`, and writes nothing. The counts are the published ones, or else come from a model.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph plan 4x4
  puzgraph plan 4x4 --max-disk 200GB --json
  puzgraph plan 3x6 --ranks 64
  puzgraph plan 3x5 --dir /scratch/3x5 --trial")]
#[command(mut_arg("max_depth", |arg| arg.help("Plan to depth N")))]
#[command(mut_arg("max_disk", |arg| arg.help("Plan to the deepest layer that fits this size, as in 500GB")))]
#[command(mut_arg("ranks", |arg| arg.help("Plan for N nodes like this one, with the disk and traffic of each")))]
#[command(mut_arg("format", |arg| arg.hide(true)), mut_arg("time_limit", |arg| arg.hide(true)))]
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
    puzzle: PuzzleArgs,
    #[command(flatten)]
    search: SearchArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let cancel = signals::watch().context("cannot watch for signals")?;
    let search = args
        .search
        .configure(Search::new(&args.puzzle.resolve()?))
        .cancel(&cancel);
    let search = args.dir.iter().fold(search, Search::dir);
    let search = search.planned_ranks(args.search.cluster.ranks.unwrap_or(1) as usize);
    let plan = if args.trial {
        search.plan_with_trial(TRIAL)
    } else {
        search.plan()
    }?;
    if args.json || args.search.format == Format::Json {
        writeln!(io::stdout(), "{}", object(&plan))?;
    } else {
        rows::print(&facts(&plan, args.search.max_disk.is_some()))?;
    }
    Ok(Exit::Done)
}

fn last_depth(plan: &Plan) -> usize {
    plan.layers.len() - 1
}

fn states(plan: &Plan) -> f64 {
    plan.layers.iter().map(|layer| layer.states).sum()
}

fn keep_layers(keep: Keep) -> Option<u32> {
    if let Keep::Newest(layers) = keep {
        Some(layers)
    } else {
        None
    }
}

fn object(plan: &Plan) -> Value {
    let whole = |number: f64| {
        if number < i64::MAX as f64 {
            json!(number as u64)
        } else {
            json!(number)
        }
    };
    let layer = |layer: &PlannedLayer| {
        let (states, size, disk) = (
            whole(layer.states),
            whole(layer.bytes),
            whole(layer.disk_bytes),
        );
        json!({ "depth": layer.depth, "states": states, "bytes": size, "disk_bytes": disk })
    };
    json!({
        "title": plan.title,
        "engine": plan.engine,
        "symmetry": plan.symmetry,
        "threads": plan.threads,
        "depth": last_depth(plan),
        "complete": plan.complete,
        "states": format!("{:.0}", states(plan)),
        "counts_known_through": plan.known_through,
        "published_by": plan.published_by,
        "peak_disk_bytes": whole(plan.peak_disk_bytes),
        "room_bytes": plan.room_bytes,
        "deepest_that_fits": plan.first_misfit.map_or(Some(last_depth(plan)), |layer| layer.depth.index().checked_sub(1)),
        "memory_bytes": plan.memory_bytes,
        "files": whole(plan.files),
        "bytes_written": whole(plan.bytes_written),
        "bytes_read": whole(plan.bytes_read),
        "min_seconds": plan.seconds.start(),
        "max_seconds": plan.seconds.end(),
        "trial": plan.disk_speed.map(|speed| {
            json!({ "write_bytes_per_second": whole(speed.write), "read_bytes_per_second": whole(speed.read) })
        }),
        "advised_keep_layers": plan.advised_keep.and_then(|(keep, _)| keep_layers(keep)),
        "nodes": plan.nodes.map(|nodes| json!({
            "ranks": nodes.ranks,
            "crossing_moves": nodes.crossing_moves,
            "peak_disk_bytes": whole(nodes.peak_disk_bytes),
            "bytes_sent": whole(nodes.bytes_sent),
            "total_bytes_sent": whole(nodes.total_bytes_sent),
        })),
        "layers": plan.layers.iter().map(layer).collect::<Value>(),
    })
}

fn number(number: f64) -> String {
    if number < 1e15 {
        units::rounded(number)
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
    const YEAR: f64 = 365.25 * 86_400.0;
    match seconds / YEAR {
        ..2.0 => units::duration(Duration::from_secs_f64(seconds)),
        years @ ..1e4 => format!("{years:.0} years"),
        years => format!("{years:.1e} years"),
    }
}

fn facts(plan: &Plan, limited: bool) -> Vec<(&'static str, String)> {
    let (depth, states) = (last_depth(plan), number(states(plan)));
    let known = match &plan.published_by {
        Some(credit) => format!("published by {credit}"),
        None => "counted just now".into(),
    };
    let counts = match plan.known_through.index() {
        through if through == depth => known,
        through => format!(
            "to depth {through}, {known}; then a model in which growth falls off like a parabola"
        ),
    };
    let room = format!(
        "{} {}",
        size(plan.room_bytes as f64),
        if limited { "allowed" } else { "free" }
    );
    let room = match plan
        .first_misfit
        .map(|layer| (layer.depth.back(1), layer.depth, size(layer.disk_bytes)))
    {
        Some((Some(last), next, needed)) => {
            format!(
                "{room}: the deepest layer that fits is {last}, and depth {next} needs {needed}"
            )
        }
        Some(_) => format!("{room}: nothing fits"),
        None => format!("{room}: it fits"),
    };
    let basis = match plan.disk_speed {
        Some(speed) => format!(
            "by a trial, which wrote {}/s and read {}/s",
            size(speed.write),
            size(speed.read)
        ),
        None => "on a recent processor and an SSD; --trial times this machine".into(),
    };
    let symmetry = if plan.symmetry { " with symmetry" } else { "" };
    let mut rows = vec![
        ("projection", plan.title.clone()),
        (
            "extent",
            format!(
                "{states} states to depth {depth}{}",
                if plan.complete { ", the last" } else { "" }
            ),
        ),
        ("counts", counts),
        ("engine", format!("{}{symmetry}", plan.engine)),
        ("threads", plan.threads.to_string()),
        (
            "peak disk",
            format!(
                "{} in about {} files",
                size(plan.peak_disk_bytes),
                number(plan.files)
            ),
        ),
        ("room", room),
        (
            "memory",
            format!("up to {}", units::size(plan.memory_bytes)),
        ),
        (
            "written",
            format!(
                "{} in all, and {} read",
                size(plan.bytes_written),
                size(plan.bytes_read)
            ),
        ),
        (
            "time",
            format!(
                "{} to {}, {basis}",
                time(*plan.seconds.start()),
                time(*plan.seconds.end())
            ),
        ),
    ];
    rows.extend(
        plan.nodes
            .iter()
            .flat_map(|nodes| node_facts(nodes, self::states(plan))),
    );
    if let Some((Keep::Newest(layers), peak)) = plan.advised_keep {
        let advice = format!(
            "add --keep-layers {layers} ({} at the peak), so that damage can be repaired",
            size(peak)
        );
        rows.push(("advice", advice));
    }
    rows
}

fn node_facts(nodes: &NodePlan, states: f64) -> [(&'static str, String); 3] {
    let (crossing, total) = (100.0 * nodes.crossing_moves, nodes.total_bytes_sent);
    let (disk, sent) = (size(nodes.peak_disk_bytes), size(nodes.bytes_sent));
    [
        (
            "ranks",
            format!(
                "{}, each with those threads and memory; {crossing:.1}% of moves cross ranks",
                nodes.ranks
            ),
        ),
        (
            "each node",
            format!("with its own --data-dir, holds up to {disk} and sends up to {sent}"),
        ),
        (
            "network",
            format!(
                "{} in all, {:.3} bytes a state",
                size(total),
                total / states
            ),
        ),
    ]
}
