//! `puzgraph status`: says whether a run is going on, and how far it has come.

use crate::exit::Exit;
use crate::fact_list::FactList;
use crate::formats::words::shell_quoted;
use crate::formats::{self, Format};
use crate::units;
use anyhow::Result;
use puzgraph_engine::{Run, State, Summary};
use serde_json::{Value, json};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// Say whether a run is running, stopped or finished, and how far it has come
///
/// It reads the last commit and changes nothing, so it is safe beside a live run, from any machine
/// that sees the disk.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph status fifteen
  puzgraph status fifteen --json")]
pub struct Args {
    /// The run's directory
    dir: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let run = Run::open(&args.dir)?;
    let summary = run.summary()?;
    if args.json {
        writeln!(io::stdout(), "{}", status_json(&run, &summary))?;
        return Ok(Exit::Done);
    }
    facts(&run, &summary, &args.dir).print()?;
    if !summary.counts.is_empty() {
        writeln!(io::stdout())?;
        formats::print(Format::Table, &summary, io::stdout().is_terminal())?;
    }
    Ok(Exit::Done)
}

/// Whether the run is partial only because its last call has built every layer that was asked for.
fn has_reached_max_depth(run: &Run) -> bool {
    let next_depth = run.progress().depth;
    run.state() == State::Stopped && run.max_depth().is_some_and(|limit| limit < next_depth)
}

/// Returns the time since the last commit, which is zero if the writer's clock is ahead of ours.
fn commit_age(summary: &Summary) -> Duration {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let committed = summary.provenance.committed_unix;
    Duration::from_secs(now.as_secs().saturating_sub(committed))
}

fn status_json(run: &Run, summary: &Summary) -> Value {
    let progress = run.progress();
    let mut building = None;
    let mut seconds_left = None;
    if !summary.complete {
        building = Some(json!({ "depth": progress.depth, "share": progress.layer_share }));
        seconds_left = progress.time_left().map(|left| left.as_secs_f64());
    }
    json!({
        "state": run.state(),
        "title": summary.title,
        "writer": run.writer(),
        "depth": summary.depth(),
        "complete": summary.complete,
        "max_depth": run.max_depth(),
        "reached_max_depth": has_reached_max_depth(run),
        "counts": summary.counts,
        "states": progress.states.to_string(),
        "building": building,
        "states_per_second": progress.states_per_second,
        "seconds_left": seconds_left,
        "disk_bytes": progress.disk_bytes,
        "peak_disk_bytes": summary.provenance.peak_disk_bytes,
        "mendings": summary.provenance.mendings,
        "warning": summary.provenance.mendings.warning(),
        "kept_layers": run.kept_layers(),
        "commit_age_seconds": commit_age(summary).as_secs(),
    })
}

fn facts(run: &Run, summary: &Summary, dir: &Path) -> FactList {
    let progress = run.progress();
    let mut facts = FactList::default();
    facts.add("state", describe_state(run, summary, dir));
    let has_work_left = !summary.complete && !has_reached_max_depth(run);
    if has_work_left {
        let built = 100.0 * progress.layer_share;
        let building = format!("depth {}, {built:.0}% built", progress.depth);
        facts.add("building", building);
    }
    if has_work_left && progress.states_per_second > 0.0 {
        let rate = units::rounded(progress.states_per_second);
        facts.add("rate", format!("{rate} states/s"));
        if let Some(left) = progress.time_left()
            && !left.is_zero()
        {
            let left = units::duration(left);
            facts.add("time left", format!("{left} at that rate"));
        }
    }
    let disk = units::size(progress.disk_bytes);
    let peak = units::size(summary.provenance.peak_disk_bytes);
    facts.add("disk", format!("{disk}, and {peak} at the peak"));
    let age = units::duration(commit_age(summary));
    facts.add("last commit", format!("{age} ago"));
    let mendings = summary.provenance.mendings;
    facts.add("faults mended", formats::describe_mendings(mendings));
    if let Some(warning) = mendings.warning() {
        facts.add("warning", warning);
    }
    facts
}

fn describe_state(run: &Run, summary: &Summary, dir: &Path) -> String {
    if run.state() == State::Finished {
        return "finished".into();
    }
    if let Some(writer) = run.writer() {
        return format!("running, in {writer}");
    }
    let resume = format!("puzgraph resume {}", shell_quoted(dir));
    if has_reached_max_depth(run) {
        let depth = summary.depth();
        let next = depth.next();
        return format!(
            "reached depth {depth}, as asked; go deeper with: {resume} --max-depth {next}"
        );
    }
    match run.max_depth() {
        Some(limit) => format!("stopped; carry on with: {resume} --max-depth {limit}"),
        None => format!("stopped; carry on with: {resume}"),
    }
}
