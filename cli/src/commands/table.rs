//! `puzgraph table`: builds a table of distances or a pattern database, or checks one.

use crate::boards::{InnerSearchArgs, ProgressDisplay};
use crate::exit::{self, Exit};
use crate::formats::words::counted;
use crate::pattern_args::PatternArgs;
use crate::puzzle_args::PuzzleOptions;
use crate::{out_of_memory, units};
use anyhow::{Result, bail};
use puzgraph_engine::puzzle::{Pattern, Puzzle};
use puzgraph_engine::table::{PatternDatabase, Table, TableError};
use puzgraph_engine::{Error, Search};
use serde_json::json;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The rough share of a build's time that goes to the search. Writing the file takes the rest.
const SEARCH_SHARE: f64 = 0.7;

/// Build a table of every board's distance, at two bits a board, for `solve --table`
///
/// With --tiles, build a pattern database for `solve --patterns`, at one or two bits a state.
///
/// The work lies in FILE.building until the table is whole, and the same command resumes a build
/// that was stopped at any point.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph table 3x4 --output 3x4.table
  puzgraph table 2x7 --metric multi --output 2x7.table --memory 1GiB
  puzgraph table 4x4 --tiles 1,2,5,6,9,13 --additive --output left.pdb
  puzgraph table --verify 3x4.table")]
pub struct Args {
    /// ROWSxCOLUMNS, torus:ROWSxCOLUMNS, graph:FILE, graph6:TEXT or theta0
    #[arg(required_unless_present = "verify")]
    puzzle: Option<String>,
    /// The file to write, or to replace
    #[arg(long, short, value_name = "FILE", required_unless_present = "verify")]
    output: Option<PathBuf>,
    /// Build nothing, but check every byte of a table or a pattern database and say what it holds
    #[arg(long, value_name = "FILE", conflicts_with_all = ["puzzle", "output"])]
    verify: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: PuzzleOptions,
    #[command(flatten)]
    pattern: PatternArgs,
    #[command(flatten)]
    search: InnerSearchArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    if let Some(path) = &args.verify {
        verify(path)?.print(path, args.json)?;
        return Ok(Exit::Done);
    }
    let (Some(spec), Some(path)) = (&args.puzzle, &args.output) else {
        bail!("give a PUZZLE and --output FILE");
    };
    let puzzle = args.options.resolve(spec)?;
    let pattern = args.pattern.pattern(&puzzle)?;
    let (search, title) = match &pattern {
        Some(pattern) => (Search::pattern(pattern), "building the pattern database"),
        None => (Search::new(&puzzle), "building the table"),
    };
    let display = ProgressDisplay::default();
    let search = args
        .search
        .configure(search, &display, title, SEARCH_SHARE)?;
    out_of_memory::declare_resumable();
    let outcome = if pattern.is_some() {
        search.database(path).map(Contents::of_database)
    } else {
        search.table(path).map(Contents::of_table)
    };
    display.clear();
    if let Err(TableError::Run(Error::Stopped(stop))) = &outcome {
        exit::note(format_args!(
            "stopped: {stop}. {} is as it was; give the same command again",
            path.display()
        ));
        return Ok(Exit::Stopped);
    }
    outcome?.print(path, args.json)?;
    Ok(Exit::Done)
}

/// Checks every byte of the table or the pattern database at `path`.
fn verify(path: &Path) -> Result<Contents, TableError> {
    let not_a_table = match Table::open(path) {
        Ok(table) => return table.verify().map(|()| Contents::of_table(table)),
        Err(error @ TableError::NotATable { .. }) => error,
        Err(error) => return Err(error),
    };
    match PatternDatabase::open(path) {
        Ok(database) => database.verify().map(|()| Contents::of_database(database)),
        Err(TableError::NotADatabase { .. }) => Err(not_a_table),
        Err(error) => Err(error),
    }
}

/// What a table or a pattern database holds.
struct Contents {
    puzzle: Puzzle,
    pattern: Option<Pattern>,
    counts: Vec<u64>,
    bytes: u64,
}

impl Contents {
    fn of_table(table: Table) -> Self {
        Self {
            puzzle: table.puzzle().clone(),
            pattern: None,
            counts: table.counts().to_vec(),
            bytes: table.bytes(),
        }
    }

    fn of_database(database: PatternDatabase) -> Self {
        Self {
            puzzle: database.pattern().puzzle().clone(),
            pattern: Some(database.pattern().clone()),
            counts: database.counts().to_vec(),
            bytes: database.bytes(),
        }
    }

    /// Describes the file at `path` on one line.
    fn print(&self, path: &Path, as_json: bool) -> io::Result<()> {
        let states: u64 = self.counts.iter().sum();
        let radius = self.counts.len().saturating_sub(1) as u64;
        if as_json {
            let mut object = json!({
                "file": path.display().to_string(),
                "puzzle": self.puzzle.to_string(),
                "boards": states.to_string(),
                "radius": radius,
                "counts": self.counts,
                "bytes": self.bytes,
            });
            if let Some(pattern) = &self.pattern {
                object["tiles"] = pattern.tiles().into();
                object["additive"] = pattern.is_additive().into();
            }
            return writeln!(io::stdout(), "{object}");
        }
        let (subject, noun) = match &self.pattern {
            Some(pattern) => (pattern.to_string(), "state"),
            None => (self.puzzle.to_string(), "board"),
        };
        writeln!(
            io::stdout(),
            "{}: {subject}; {} within {}; {}",
            path.display(),
            counted(states, noun),
            counted(radius, "move"),
            units::size(self.bytes)
        )
    }
}
