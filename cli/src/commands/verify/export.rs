//! `puzgraph verify` of a JSON export, which needs no run directory.

use super::Args;
use super::{arrangements, depths, pattern_depths};
use crate::exit::{self, Exit};
use crate::fact_list::FactList;
use crate::formats::words::printable;
use crate::formats::{Flaw, facts};
use crate::remedies;
use crate::saved_run::load_export_strictly;
use anyhow::{Context, Result, bail};
use puzgraph_engine::Summary;

pub fn verify(args: &Args) -> Result<Exit> {
    if args.full || args.repair || args.cluster.ranks.is_some() {
        bail!(
            "{} is a file, and --full, --repair and --ranks work on a run's packs; give the run's \
             directory",
            args.dir.display()
        );
    }
    if args.deep {
        exit::note(format_args!(
            "warning: {} is a file, so --deep builds no layer again; for that, give the run's \
             directory, or repeat the run and compare",
            args.dir.display()
        ));
    }
    let mut facts = FactList::default();
    let exit = match check(args, &mut facts) {
        Ok(()) => {
            facts.add("Verdict", "no contradiction");
            Exit::Done
        }
        Err(error) if error.is::<Flaw>() => {
            exit::note(format_args!("error: {}", remedies::message(&error)));
            facts.add("Verdict", "contradicted");
            Exit::Damaged
        }
        Err(error) => return Err(error),
    };
    facts.print()?;
    Ok(exit)
}

/// Makes the checks, and adds those that pass to `facts`.
fn check(args: &Args, facts: &mut FactList) -> Result<()> {
    let mut summary = load_export_strictly(&args.dir)?;
    // That layers were built a second time is only a claim here, so it is not listed as checked.
    summary.checks.rebuilt.clear();
    add_checks_of_numbers(&summary, facts);
    if let Some(puzzle) = &summary.puzzle {
        let solved = depths::confirm(&summary, puzzle, args)
            .with_context(|| args.dir.display().to_string())?;
        facts.add("Boards", solved);
    }
    if let Some(pattern) = &summary.pattern {
        pattern_depths::confirm(&summary, pattern, args, facts)
            .with_context(|| args.dir.display().to_string())?;
    }
    if let Some(space) = &summary.permutations {
        arrangements::confirm(&summary, space, args, facts)
            .with_context(|| args.dir.display().to_string())?;
    }
    Ok(())
}

fn add_checks_of_numbers(summary: &Summary, facts: &mut FactList) {
    // The title is free text. What the numbers were held to is the puzzle.
    let subject = match (&summary.puzzle, &summary.pattern, &summary.permutations) {
        (Some(puzzle), _, _) => puzzle.to_string(),
        (_, Some(pattern), _) => pattern.to_string(),
        (_, _, Some(space)) => space.to_string(),
        _ => summary.title.clone(),
    };
    facts.add("Export", printable(&subject));
    facts.add("Counts", facts::extent(summary));
    for check in facts::checks(summary) {
        facts.add(check.label, check.value);
    }
    facts.add(
        "Figures",
        "the mean, widest layer and radius follow from the counts",
    );
}
