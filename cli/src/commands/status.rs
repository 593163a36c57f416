//! `puzgraph status`: how a run stands.

use crate::exit::Exit;
use crate::searching::quoted;
use crate::{formats, rows, units};
use anyhow::Result;
use puzgraph_engine::{Run, State, Summary};
use serde_json::{Value, json};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// Say whether a run is running, stopped or finished, and how far it has come
///
/// It reads the last commit and changes nothing, so it is safe beside a live run, from any machine that sees the disk.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  puzgraph status fifteen\n  puzgraph status fifteen --json")]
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
        writeln!(io::stdout(), "{}", object(&run, &summary))?;
        return Ok(Exit::Done);
    }
    if !summary.counts.is_empty() {
        formats::write(
            formats::Format::Table,
            &summary,
            &mut io::stdout().lock(),
            io::stdout().is_terminal(),
        )?;
        writeln!(io::stdout())?;
    }
    rows::print(&facts(&run, &summary, &args.dir))?;
    Ok(Exit::Done)
}

fn commit_age(summary: &Summary) -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |now| {
        now.as_secs()
            .saturating_sub(summary.provenance.committed_unix)
    })
}

fn object(run: &Run, summary: &Summary) -> Value {
    let progress = run.progress();
    let unfinished = Some(progress).filter(|_| !summary.complete);
    json!({
        "state": run.state(),
        "title": summary.title,
        "writer": run.writer(),
        "depth": summary.depth(),
        "complete": summary.complete,
        "counts": summary.counts,
        "states": progress.states.to_string(),
        "building": unfinished.map(|progress| json!({ "depth": progress.depth, "share": progress.layer_share })),
        "states_per_second": progress.states_per_second,
        "seconds_left": unfinished.and_then(|progress| progress.time_left()).map(|left| left.as_secs_f64()),
        "disk_bytes": progress.disk_bytes,
        "peak_disk_bytes": summary.provenance.peak_disk_bytes,
        "kept_layers": run.kept_layers(),
        "commit_age_seconds": commit_age(summary),
    })
}

fn facts(run: &Run, summary: &Summary, dir: &Path) -> Vec<(&'static str, String)> {
    let progress = run.progress();
    let state = match (run.state(), run.writer()) {
        (State::Finished, _) => "finished".into(),
        (_, Some(writer)) => format!("running, in {writer}"),
        (_, None) => format!("stopped; carry on with: puzgraph resume {}", quoted(dir)),
    };
    let mut facts = vec![("state", state)];
    if !summary.complete {
        facts.push((
            "building",
            format!(
                "depth {}, {:.0}% built",
                progress.depth,
                100.0 * progress.layer_share
            ),
        ));
    }
    if !summary.complete && progress.states_per_second > 0.0 {
        facts.push((
            "rate",
            format!("{} states/s", units::rounded(progress.states_per_second)),
        ));
        let left = progress.time_left().filter(|left| !left.is_zero());
        facts.extend(left.map(|left| {
            (
                "time left",
                format!("{} at that rate", units::duration(left)),
            )
        }));
    }
    let [disk, peak] = [progress.disk_bytes, summary.provenance.peak_disk_bytes].map(units::size);
    facts.push(("disk", format!("{disk}, and {peak} at the peak")));
    facts.push((
        "last commit",
        format!(
            "{} ago",
            units::duration(Duration::from_secs(commit_age(summary)))
        ),
    ));
    facts
}
