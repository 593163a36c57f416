//! `puzgraph verify`: check a run's files and counts, and repair it.

use crate::cluster_args::ClusterArgs;
use crate::exit::{self, Exit};
use crate::reporter::Reporter;
use crate::search_args::MachineArgs;
use crate::searching::quoted;
use crate::{remedies, rows, signals, units};
use anyhow::{Context, Result};
use puzgraph_engine::{Check, Error, Remedy, Scrutiny, Search, Summary, Verdict};
use std::path::PathBuf;

/// Check every checksum and count of a run, and repair it where enough layers were kept
///
/// Without --deep or --repair this is safe beside a live run. It exits with 3 if damage remains.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph verify fifteen
  puzgraph verify fifteen --deep
  puzgraph verify fifteen --repair")]
pub struct Args {
    /// The run's directory
    dir: PathBuf,
    /// Also build the newest layer again, with another kernel, and compare; a large run needs --keep-layers 3
    #[arg(long)]
    deep: bool,
    /// Rebuild damaged packs, or else step back to the newest sound pair of layers
    #[arg(long)]
    repair: bool,
    #[command(flatten)]
    machine: MachineArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let cancel = signals::watch().context("cannot watch for signals")?;
    let search = args
        .machine
        .configure(Search::resume(&args.dir))
        .cancel(&cancel);
    args.cluster.share(search, |search| verify(search, &args))
}

fn verify(search: Search, args: &Args) -> Result<Exit> {
    let mut reporter = Reporter::new(false);
    let search = search.on_event(move |event| reporter.event(event));
    let scrutiny = if args.deep {
        Scrutiny::Deep
    } else {
        Scrutiny::Stored
    };
    let verdict = match if args.repair {
        search.repair(scrutiny)
    } else {
        search.verify(scrutiny)
    } {
        // Its own message would advise this very command.
        Err(Error::Damaged { path, cause }) => {
            exit::note(format_args!(
                "error: {}. No repair can replace it: bring it back, or start a new run",
                remedies::damage_message(&path, &cause)
            ));
            return Ok(Exit::Damaged);
        }
        verdict => verdict?,
    };

    for damage in &verdict.damage {
        exit::note(remedies::damage_message(&damage.path, &damage.cause));
    }
    let mut rows = checked(&verdict);
    let Some(remedy) = &verdict.remedy else {
        rows.push(("verdict", "sound".into()));
        return Ok(rows::print(&rows).map(|()| Exit::Done)?);
    };
    let (dir, repaired) = (
        quoted(&args.dir),
        args.repair && !matches!(remedy, Remedy::Lost { .. }),
    );
    let cure = describe(remedy, &verdict.summary, &dir);
    if repaired {
        rows.extend([("verdict", "repaired".into()), ("repair", cure)]);
        return Ok(rows::print(&rows).map(|()| Exit::Done)?);
    }
    let deep = if verdict.recomputed.is_some() {
        " --deep"
    } else {
        ""
    };
    match remedy {
        Remedy::Lost { .. } => exit::note(format_args!("error: {cure}")),
        _ => exit::note(format_args!(
            "error: the run is damaged; with `puzgraph verify {dir}{deep} --repair`, {cure}"
        )),
    }
    rows.push(("verdict", "damaged".into()));
    // A closed pipe must not turn damage into success.
    let _ = rows::print(&rows);
    Ok(Exit::Damaged)
}

fn checked(verdict: &Verdict) -> Vec<(&'static str, String)> {
    let Summary { title, checks, .. } = &verdict.summary;
    let published = checks
        .published_through
        .map(|depth| format!(", as published to depth {depth}"));
    let total = if checks.total == Check::Passed {
        ", and the total is right"
    } else {
        ""
    };
    let counts = format!(
        "to depth {}{}{total}",
        verdict.summary.depth(),
        published.unwrap_or_default()
    );
    let kernel = verdict.kernel.map_or(String::new(), |kernel| {
        format!(", with the {kernel} kernel")
    });
    let mut rows = vec![
        ("run", title.clone()),
        (
            "packs",
            format!(
                "{}, of {}, read and recounted",
                verdict.packs,
                units::size(verdict.bytes)
            ),
        ),
        ("counts", counts),
    ];
    rows.extend(
        verdict
            .recomputed
            .map(|depth| ("built again", format!("layer {depth}{kernel}"))),
    );
    rows
}

fn describe(remedy: &Remedy, summary: &Summary, dir: &str) -> String {
    match remedy {
        Remedy::Rebuild { dropped, .. } if dropped.is_empty() => {
            "what is damaged is made again; no count is lost".into()
        }
        Remedy::Rebuild { dropped, .. } => {
            let depths = dropped
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(" and ");
            format!(
                "damaged packs of depth {depths}, which the search no longer needs, are dropped; no count is lost"
            )
        }
        Remedy::StepBack { to, .. } => {
            format!(
                "the run steps back to depth {to}, and `puzgraph resume {dir}` builds the deeper layers again"
            )
        }
        Remedy::Lost { depth, .. } => format!(
            "a part of layer {depth} is lost, and too few layers were kept to make it again, so this run cannot go \
             on. Its counts to depth {} can still be exported. Restore the damaged files from a copy, or start a new \
             run with --keep-layers 4",
            summary.depth()
        ),
        other => format!("{other:?}"),
    }
}
