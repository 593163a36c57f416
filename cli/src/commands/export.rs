//! `puzgraph export`: writes the counts of a run's finished layers in any format.

use crate::exit::Exit;
use crate::output_args::OutputArgs;
use crate::saved_run::load_summary;
use anyhow::Result;
use std::path::{Path, PathBuf};

/// Write a run's counts as a table, b-file, CSV, JSON, Markdown, histogram or report
///
/// Only finished layers are shown, and the run is only read, so this is safe while the run goes on.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph export run-3x4 --format bfile --output b3x4.txt
  puzgraph export run-3x4 --format html --output report.html
  puzgraph export run-3x4 run-2x6 --format svg --log --output both.svg")]
pub struct Args {
    /// A run's directory, or a JSON export of one. A histogram overlays several
    #[arg(required = true, value_name = "DIR")]
    runs: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let inputs: Vec<&Path> = args.runs.iter().map(PathBuf::as_path).collect();
    let output = args.output.check(&inputs, None)?;
    let mut runs = Vec::new();
    for path in inputs {
        runs.push(load_summary(path)?);
    }
    output.write(&runs)?;
    Ok(Exit::Done)
}
