//! `puzgraph table`: builds a table of distances, or checks one.

use crate::boards::{Meter, WorkArgs};
use crate::exit::{self, Exit};
use crate::formats::words::counted;
use crate::puzzle_args::PuzzleOptions;
use crate::units;
use anyhow::{Context, Result};
use puzgraph_engine::table::{Table, TableError};
use puzgraph_engine::{Error, Search};
use serde_json::json;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// About the share of a build that its search takes.
const SEARCH_SHARE: f64 = 0.7;

/// Build a table of every board's distance, at two bits a board, for `solve --table`
///
/// The work lies in FILE.building until the table is whole, and the same command resumes a search that was stopped.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  puzgraph table 3x4 --output 3x4.table\n  \
                        puzgraph table 2x7 --metric multi --output 2x7.table --memory 1GiB\n  \
                        puzgraph table --verify 3x4.table")]
pub struct Args {
    /// ROWSxCOLUMNS, torus:ROWSxCOLUMNS, graph:FILE, graph6:TEXT or theta0
    #[arg(required_unless_present = "verify")]
    puzzle: Option<String>,
    /// The file to write, or to replace
    #[arg(long, short, value_name = "FILE", required_unless_present = "verify")]
    output: Option<PathBuf>,
    /// Build nothing, but check every byte of a table and say what it holds
    #[arg(long, value_name = "FILE", conflicts_with_all = ["puzzle", "output"])]
    verify: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: PuzzleOptions,
    #[command(flatten)]
    work: WorkArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    if let Some(path) = &args.verify {
        let table = Table::open(path)?;
        table.verify()?;
        return describe(&table, path, args.json);
    }
    let (spelling, path) = args
        .puzzle
        .as_ref()
        .zip(args.output.as_ref())
        .context("give a PUZZLE and --output FILE")?;
    let (puzzle, meter) = (args.options.resolve(spelling)?, Meter::default());
    let built = args
        .work
        .configure(
            Search::new(&puzzle),
            &meter,
            "building the table",
            SEARCH_SHARE,
        )?
        .table(path);
    meter.clear();
    if let Err(TableError::Run(Error::Stopped(stop))) = &built {
        exit::note(format_args!(
            "stopped: {stop}. {} is as it was; give the same command again",
            path.display()
        ));
        return Ok(Exit::Stopped);
    }
    describe(&built?, path, args.json)
}

fn describe(table: &Table, path: &Path, as_json: bool) -> Result<Exit> {
    let (puzzle, boards) = (table.puzzle(), table.counts().iter().sum::<u64>());
    let (path, radius) = (
        path.display().to_string(),
        table.counts().len().saturating_sub(1) as u64,
    );
    let line = if as_json {
        let (puzzle, boards, counts, bytes) = (
            puzzle.to_string(),
            boards.to_string(),
            table.counts(),
            table.bytes(),
        );
        json!({ "file": path, "puzzle": puzzle, "boards": boards, "radius": radius, "counts": counts, "bytes": bytes })
            .to_string()
    } else {
        let (boards, radius, size) = (
            counted(boards, "board"),
            counted(radius, "move"),
            units::size(table.bytes()),
        );
        format!("{path}: {puzzle}; {boards} within {radius}; {size}")
    };
    writeln!(io::stdout(), "{line}")?;
    Ok(Exit::Done)
}
