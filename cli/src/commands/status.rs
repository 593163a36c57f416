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
    if !summary.counts.is_empty() {
        formats::print(Format::Table, &summary, io::stdout().is_terminal())?;
        writeln!(io::stdout())?;
    }
    facts(&run, &summary, &args.dir).print()?;
    Ok(Exit::Done)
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
        "counts": summary.counts,
        "states": progress.states.to_string(),
        "building": building,
        "states_per_second": progress.states_per_second,
        "seconds_left": seconds_left,
        "disk_bytes": progress.disk_bytes,
        "peak_disk_bytes": summary.provenance.peak_disk_bytes,
        "kept_layers": run.kept_layers(),
        "commit_age_seconds": commit_age(summary).as_secs(),
    })
}

fn facts(run: &Run, summary: &Summary, dir: &Path) -> FactList {
    let progress = run.progress();
    let mut facts = FactList::default();
    facts.add("state", describe_state(run, dir));
    if !summary.complete {
        let built = 100.0 * progress.layer_share;
        let building = format!("depth {}, {built:.0}% built", progress.depth);
        facts.add("building", building);
    }
    if !summary.complete && progress.states_per_second > 0.0 {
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
    facts
}

fn describe_state(run: &Run, dir: &Path) -> String {
    if matches!(run.state(), State::Finished) {
        "finished".into()
    } else if let Some(writer) = run.writer() {
        format!("running, in {writer}")
    } else {
        let dir = shell_quoted(dir);
        format!("stopped; carry on with: puzgraph resume {dir}")
    }
}
