//! `puzgraph run`: count the boards at each depth.

use crate::exit::Exit;
use crate::puzzle_args::PuzzleArgs;
use crate::search_args::SearchArgs;
use crate::searching::{self, Announce};
use anyhow::{Context, Result};
use puzgraph_engine::Search;
use puzgraph_engine::group::Group;
use puzgraph_engine::puzzle::{Cell, Metric, Puzzle, Shape};
use std::path::{Path, PathBuf};

/// A search of fewer states than this takes seconds, and is not worth a directory that stays.
const SMALL: u64 = 1_000_000_000;

/// Count the boards at each distance from the solved one
///
/// A directory that holds the same puzzle is resumed, so one command line serves a job that is started again and again.
/// Each count is compared with the published one where there is one, and the total with the order of the puzzle's group.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph run 3x4
  puzgraph run 3x3 --blank 1,1 --metric multi --format bfile
  puzgraph run 4x4 --dir fifteen --max-depth 35 --time-limit 8h")]
pub struct Args {
    /// The run's directory [default: a temporary one for a small search, or else one named after the puzzle]
    #[arg(long)]
    dir: Option<PathBuf>,
    #[command(flatten)]
    puzzle: PuzzleArgs,
    #[command(flatten)]
    search: SearchArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let puzzle = args.puzzle.resolve()?;
    let conduct = |dir: &Path, announce| {
        searching::conduct(Search::new(&puzzle), dir, announce, &args.search)
    };
    if let Some(dir) = &args.dir {
        return conduct(dir, Announce::No);
    }
    let SearchArgs {
        max_depth,
        keep_layers,
        machine,
        cluster,
        ..
    } = &args.search;
    // Nodes seldom share their temporary directories.
    if keep_layers.is_some()
        || !machine.data_dir.is_empty()
        || cluster.ranks.is_some()
        || !is_small(&puzzle, *max_depth)
    {
        return conduct(
            directory_name(&puzzle, &args.puzzle.puzzle).as_ref(),
            Announce::Yes,
        );
    }
    let mut scratch = (tempfile::Builder::new().prefix("puzgraph-").tempdir())
        .context("cannot make a temporary directory; set TMPDIR, or give --dir")?;
    let exit = conduct(scratch.path(), Announce::No)?;
    // The user has just been told how to resume it.
    scratch.disable_cleanup(exit == Exit::Stopped);
    Ok(exit)
}

fn is_small(puzzle: &Puzzle, max_depth: Option<u32>) -> bool {
    // Of the grids past 64 cells only a single row or column, which has few boards, can be searched at all.
    if puzzle.cells() > 64 || Group::of(puzzle).reachable() < SMALL.into() {
        return true;
    }
    // A layer outgrows the one before by about the blank's mean choice of moves, less the move back.
    let moves: usize = (0..puzzle.cells() as u32)
        .map(|cell| puzzle.moves(Cell(cell)).len())
        .sum();
    let growth = moves as f64 / puzzle.cells() as f64 - 0.8;
    max_depth.is_some_and(|depth| growth.powf(depth.into()) < SMALL as f64)
}

/// Tells apart all that a run's directory would refuse, but for graph files of one name.
fn directory_name(puzzle: &Puzzle, spelling: &str) -> String {
    let shape = match puzzle.shape() {
        Shape::Tray(grid) => format!("{}x{}", grid.rows(), grid.cols()),
        _ => spelling.rsplit('/').next().unwrap_or(spelling).into(),
    };
    let mut parts = vec!["puzgraph".into(), shape];
    if puzzle.home() != Puzzle::new(puzzle.shape().clone()).home() {
        parts.push(format!("blank-{}", puzzle.cell_name(puzzle.home())));
    }
    parts.extend((puzzle.metric() == Metric::Multi).then(|| "multi".into()));
    parts.extend((puzzle.sides() > 1).then(|| format!("sides-{}", puzzle.sides())));
    parts
        .join("-")
        .chars()
        .map(|c| {
            if c.is_ascii_alphanumeric() || c == '+' {
                c
            } else {
                '-'
            }
        })
        .take(100)
        .collect()
}
