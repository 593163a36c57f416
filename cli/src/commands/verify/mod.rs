//! `puzgraph verify`: checks a run's files and counts, and repairs it on request. It checks a
//! JSON export too, in `export`.

mod arrangements;
mod depths;
mod export;
mod pattern_depths;

use crate::cluster_args::ClusterArgs;
use crate::exit::{self, Exit};
use crate::fact_list::FactList;
use crate::formats::rebuilt::describe_rebuilt;
use crate::formats::words::shell_quoted;
use crate::reporter::Reporter;
use crate::saved_run::is_run_dir;
use crate::search_args::MachineArgs;
use crate::{remedies, units};
use anyhow::{Result, bail};
use puzgraph_engine::{Check, Depth, Error, Remedy, Scrutiny, Search, Summary, Verdict};
use std::path::PathBuf;
use std::time::Duration;

/// Check every checksum and count of a run, and repair it; or check a JSON export
///
/// Without --deep, --full or --repair this is safe beside a live run. It exits with 3 if damage
/// remains.
///
/// Of a JSON export it makes every check again from the numbers, and solves the listed boards to
/// confirm their depths. It exits with 3 if anything is contradicted.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph verify fifteen
  puzgraph verify fifteen --deep
  puzgraph verify fifteen --full
  puzgraph verify fifteen --repair
  puzgraph verify fifteen.json")]
pub struct Args {
    /// The run's directory, or a JSON export of it
    #[arg(value_name = "RUN")]
    dir: PathBuf,
    /// Also build layers again, with another kernel, and compare each: all layers of a run of up to
    /// a billion states, and of a larger one those that follow two kept ones
    #[arg(long)]
    deep: bool,
    /// Make a whole second run, with another kernel and another layout, and compare the two; the
    /// same command resumes it
    #[arg(long)]
    full: bool,
    /// Mend or rebuild damaged packs, or else step back to the newest sound pair of layers; after a
    /// failed check, build the doubtful layers again
    #[arg(long)]
    repair: bool,
    /// Stop solving the boards of an export after this long, as in 90s or 2h [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = units::parse_duration)]
    time_limit: Option<Duration>,
    #[command(flatten)]
    machine: MachineArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    if !is_run_dir(&args.dir) {
        return export::verify(&args);
    }
    if args.time_limit.is_some() {
        bail!("--time-limit bounds the solving of an export's boards; leave it out for a run");
    }
    let search = args.machine.configure(Search::resume(&args.dir));
    args.cluster
        .lead_or_follow(search, |search, _| verify(search, &args))
}

fn verify(search: Search, args: &Args) -> Result<Exit> {
    let mut reporter = Reporter::new(false);
    let search = search.on_event(move |event| reporter.event(event));
    let scrutiny = if args.full {
        Scrutiny::Full
    } else if args.deep {
        Scrutiny::Deep
    } else {
        Scrutiny::Stored
    };
    let outcome = if args.repair {
        search.repair(scrutiny)
    } else {
        search.verify(scrutiny)
    };
    // Damage that can be repaired comes back in a verdict. This error means that it cannot be.
    if let Err(Error::Damaged { path, cause }) = &outcome {
        exit::note(format_args!(
            "error: {}. No repair can replace it: bring it back, or start a new run",
            remedies::damage_message(path, cause)
        ));
        return Ok(Exit::Damaged);
    }
    print_verdict(&outcome?, args)
}

fn print_verdict(verdict: &Verdict, args: &Args) -> Result<Exit> {
    for damage in &verdict.damage {
        exit::note(remedies::damage_message(&damage.path, &damage.cause));
    }
    let mut facts = what_was_checked(verdict);
    let Some(remedy) = &verdict.remedy else {
        facts.add(
            "verdict",
            describe_soundness(verdict, &shell_quoted(&args.dir)),
        );
        facts.print()?;
        return Ok(Exit::Done);
    };

    let dir = shell_quoted(&args.dir);
    let description = describe_remedy(remedy, &verdict.summary, &dir);
    if let Remedy::Lost { .. } = remedy {
        exit::note(format_args!("error: {description}"));
    } else if args.repair {
        facts.add("verdict", "repaired");
        facts.add("repair", description);
        facts.print()?;
        return Ok(Exit::Done);
    } else {
        exit::note(format_args!(
            "error: the run is damaged; with `puzgraph verify {dir} --repair`, {description}"
        ));
    }
    facts.add("verdict", "damaged");
    // A failure to print is ignored, because a closed pipe would turn the exit code into 0.
    let _ = facts.print();
    Ok(Exit::Damaged)
}

fn what_was_checked(verdict: &Verdict) -> FactList {
    let summary = &verdict.summary;
    let mut facts = FactList::default();
    facts.add("run", &summary.title);
    let size = units::size(verdict.bytes);
    let packs = format!("{}, of {size}, read and recounted", verdict.packs);
    facts.add("packs", packs);

    let mut counts = format!("to depth {}", summary.depth());
    if let Some(depth) = summary.checks.published_through {
        counts += &format!(", as published to depth {depth}");
    }
    if summary.checks.total == Check::Passed {
        counts += ", and the total is right";
    }
    facts.add("counts", counts);

    if let Some(depth) = summary.checks.balanced_through {
        let layers = summary.checks.balanced_layers;
        facts.add(
            "edges",
            format!("balanced in {layers} layers, to depth {depth}"),
        );
    }
    if let Some(rebuilt) = &verdict.rebuilt {
        facts.add("built again", describe_rebuilt(rebuilt, summary));
    }
    facts
}

/// Says that nothing wrong was found. If only some layers were built again, that says nothing of
/// the others, and the verdict must not seem to.
fn describe_soundness(verdict: &Verdict, quoted_dir: &str) -> String {
    match &verdict.rebuilt {
        Some(rebuilt) if rebuilt.first > Depth(0) => format!(
            "depths {} to {} follow from the two layers before them; the counts of depths 0 to {} \
             were not checked again, which `puzgraph verify {quoted_dir} --full` would do",
            rebuilt.first,
            rebuilt.last,
            rebuilt.first.0 - 1
        ),
        _ => "sound".into(),
    }
}

/// Says what a repair does, in words that serve both before and after it.
fn describe_remedy(remedy: &Remedy, summary: &Summary, quoted_dir: &str) -> String {
    match remedy {
        Remedy::Rebuild { dropped, .. } if dropped.is_empty() => {
            "what is damaged is made again; no count is lost".into()
        }
        Remedy::Rebuild { dropped, .. } => {
            let depths: Vec<String> = dropped.iter().map(ToString::to_string).collect();
            format!(
                "damaged packs of depth {}, which the search no longer needs, are dropped; no \
                 count is lost",
                depths.join(" and ")
            )
        }
        Remedy::StepBack { to, .. } => format!(
            "the run steps back to depth {to}, and `puzgraph resume {quoted_dir}` builds the \
             deeper layers again"
        ),
        Remedy::BuildAgain { from, .. } => {
            format!("the layers from depth {from} on are built again")
        }
        Remedy::Lost { depth, .. } => format!(
            "a part of layer {depth} is lost, and too few layers were kept to make it again, so \
             this run cannot go on. Its counts to depth {} can still be exported. Restore the \
             damaged files from a copy, or start a new run with --keep-layers 4",
            summary.depth()
        ),
        other => format!("{other:?}"),
    }
}
