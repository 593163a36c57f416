//! `puzgraph export`: writes the counts of a run's finished layers in any format.

use crate::exit::Exit;
use crate::formats::{Format, Overlay};
use crate::output_args::OutputArgs;
use crate::saved_run::{Saved, load_summary, load_summary_or_counts};
use anyhow::Result;
use std::path::{Path, PathBuf};

/// Write a run's counts as a table, b-file, CSV, JSON, Markdown, histogram or report
///
/// Only finished layers are shown, and the run is only read, so this is safe while the run goes on.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph export run-3x4 --format bfile --output b3x4.txt
  puzgraph export run-3x4 --format html --output report.html
  puzgraph export run-3x4 run-2x6 --format svg --log --output both.svg
  puzgraph export run-3x4 their-b-file.txt --title 'Ours and theirs' --output check.svg")]
pub struct Args {
    /// A run's directory, or a JSON export of one. A histogram overlays several, and b-files too
    #[arg(required = true, value_name = "DIR")]
    runs: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let inputs: Vec<&Path> = args.runs.iter().map(PathBuf::as_path).collect();
    let mut output = args.output.check(&inputs, None)?;
    let may_have_overlays = output.format == Format::Svg || inputs.len() > 1;
    let mut runs = Vec::new();
    for path in inputs {
        if !may_have_overlays || !path.exists() {
            runs.push(load_summary(path)?);
            continue;
        }
        match load_summary_or_counts(path)? {
            Saved::Summary(summary) => runs.push(*summary),
            Saved::Counts(counts) => output.options.overlays.push(overlay(path, counts)),
        }
    }
    output.write(&runs)?;
    Ok(Exit::Done)
}

/// Names the counts of a b-file after that file. Its directory is left out, as every path is from
/// what gets published.
fn overlay(path: &Path, mut counts: Vec<u64>) -> Overlay {
    // Some tables end with zeros, to show that the search is over.
    counts.retain(|&count| count > 0);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Overlay {
        name: name.into_owned(),
        counts,
    }
}
