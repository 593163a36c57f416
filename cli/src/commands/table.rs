//! `puzgraph table`: builds a table of distances, or checks one.

use crate::boards::{InnerSearchArgs, ProgressDisplay};
use crate::exit::{self, Exit};
use crate::formats::words::counted;
use crate::puzzle_args::PuzzleOptions;
use crate::{out_of_memory, units};
use anyhow::{Result, bail};
use puzgraph_engine::table::{Table, TableError};
use puzgraph_engine::{Error, Search};
use serde_json::json;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The rough share of a build's time that goes to the search. Writing the file takes the rest.
const SEARCH_SHARE: f64 = 0.7;

/// Build a table of every board's distance, at two bits a board, for `solve --table`
///
/// The work lies in FILE.building until the table is whole, and the same command resumes a build
/// that was stopped at any point.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph table 3x4 --output 3x4.table
  puzgraph table 2x7 --metric multi --output 2x7.table --memory 1GiB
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
    search: InnerSearchArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    if let Some(path) = &args.verify {
        let table = Table::open(path)?;
        table.verify()?;
        print_description(&table, path, args.json)?;
        return Ok(Exit::Done);
    }
    let (Some(spec), Some(path)) = (&args.puzzle, &args.output) else {
        bail!("give a PUZZLE and --output FILE");
    };
    let puzzle = args.options.resolve(spec)?;
    let display = ProgressDisplay::default();
    let title = "building the table";
    let search = args
        .search
        .configure(Search::new(&puzzle), &display, title, SEARCH_SHARE)?;
    out_of_memory::declare_resumable();
    let outcome = search.table(path);
    display.clear();
    if let Err(TableError::Run(Error::Stopped(stop))) = &outcome {
        exit::note(format_args!(
            "stopped: {stop}. {} is as it was; give the same command again",
            path.display()
        ));
        return Ok(Exit::Stopped);
    }
    print_description(&outcome?, path, args.json)?;
    Ok(Exit::Done)
}

/// Says on one line what a table holds.
fn print_description(table: &Table, path: &Path, as_json: bool) -> io::Result<()> {
    let boards: u64 = table.counts().iter().sum();
    let radius = table.counts().len().saturating_sub(1) as u64;
    if as_json {
        let object = json!({
            "file": path.display().to_string(),
            "puzzle": table.puzzle().to_string(),
            "boards": boards.to_string(),
            "radius": radius,
            "counts": table.counts(),
            "bytes": table.bytes(),
        });
        return writeln!(io::stdout(), "{object}");
    }
    writeln!(
        io::stdout(),
        "{}: {}; {} within {}; {}",
        path.display(),
        table.puzzle(),
        counted(boards, "board"),
        counted(radius, "move"),
        units::size(table.bytes())
    )
}
