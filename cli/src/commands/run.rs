//! `puzgraph run`: counts the boards at each depth, in a directory that it chooses unless one is
//! given.

use crate::boards::note_goal_of_search;
use crate::exit::Exit;
use crate::puzzle_args::PuzzleArgs;
use crate::search_args::SearchArgs;
use crate::searching::Call;
use anyhow::{Context, Result};
use puzgraph_engine::Search;
use puzgraph_engine::group::Group;
use puzgraph_engine::puzzle::{Cell, Metric, Puzzle, Shape};
use std::path::{Path, PathBuf};

/// A search of fewer states than this takes seconds, so it runs in a temporary directory.
const SMALL_SEARCH_STATES: u64 = 1_000_000_000;
/// The most characters in a directory's name that the program chooses.
const MAX_DIR_NAME_LENGTH: usize = 100;

/// Count the boards at each distance from the solved one
///
/// A directory that holds the same puzzle is resumed, so one command line serves a job that is
/// started again and again. Each count is compared with the published one where there is one, and
/// the total with the order of the puzzle's group.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph run 3x4
  puzgraph run 3x4 --output report.html --title 'The 11-puzzle'
  puzgraph run 3x3 --blank 1,1 --metric multi --format bfile
  puzgraph run 4x4 --dir fifteen --max-depth 35 --time-limit 8h")]
pub struct Args {
    /// The run's directory [default: a temporary one for a small search, or else one named after
    /// the puzzle]
    #[arg(long)]
    dir: Option<PathBuf>,
    #[command(flatten)]
    puzzle: PuzzleArgs,
    #[command(flatten)]
    search: SearchArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let puzzle = args.puzzle.resolve()?;
    if !args.search.quiet {
        note_goal_of_search(&puzzle);
    }
    let run_in = |dir: &Path, announces_dir: bool| {
        let call = Call {
            dir,
            announces_dir,
            puzzle_file: puzzle_file(&args.puzzle.puzzle),
            args: &args.search,
        };
        call.run(Search::new(&puzzle))
    };
    if let Some(dir) = &args.dir {
        return run_in(dir, false);
    }
    if needs_lasting_dir(&puzzle, &args.search) {
        let name = default_dir_name(&puzzle, &args.puzzle.puzzle);
        return run_in(Path::new(&name), true);
    }
    let mut temp_dir = tempfile::Builder::new()
        .prefix("puzgraph-")
        .tempdir()
        .context("cannot make a temporary directory; set TMPDIR, or give --dir")?;
    let exit = run_in(temp_dir.path(), false)?;
    // A stopped run is kept, because the user has just been told how to resume it.
    temp_dir.disable_cleanup(exit == Exit::Stopped);
    Ok(exit)
}

/// Returns the file that the argument PUZZLE names, as in `graph:FILE`, if it names one.
fn puzzle_file(spec: &str) -> Option<&Path> {
    let (_, path) = spec.split_once(':')?;
    Some(Path::new(path)).filter(|path| path.is_file())
}

/// Whether a temporary directory would not do for this search.
fn needs_lasting_dir(puzzle: &Puzzle, args: &SearchArgs) -> bool {
    let user_wants_files = args.keep_layers.is_some() || !args.machine.data_dir.is_empty();
    // The nodes of a cluster seldom share their temporary directories.
    let is_cluster = args.cluster.ranks.is_some();
    user_wants_files || is_cluster || !is_small(puzzle, args.max_depth)
}

/// Whether the search is expected to meet fewer than [`SMALL_SEARCH_STATES`] states.
fn is_small(puzzle: &Puzzle, max_depth: Option<u32>) -> bool {
    // Past 64 cells, the only grids that can be searched at all are single rows and columns, which
    // have few boards.
    if puzzle.cells() > 64 || Group::of(puzzle).reachable() < SMALL_SEARCH_STATES.into() {
        return true;
    }
    let Some(depth) = max_depth else {
        return false;
    };
    // Each layer is larger than the one before by a factor of about the blank's mean number of
    // moves, less an allowance for the move that leads back.
    const BACKWARD_MOVES: f64 = 0.8;
    let moves: usize = (0..puzzle.cells() as u32)
        .map(|cell| puzzle.moves(Cell(cell)).len())
        .sum();
    let growth = moves as f64 / puzzle.cells() as f64 - BACKWARD_MOVES;
    growth.powf(depth.into()) < SMALL_SEARCH_STATES as f64
}

/// Names a directory after the puzzle, as in `puzgraph-4x4-multi`. `spec` is the argument PUZZLE.
///
/// Different puzzles get different names, except for graph files that have the same name.
fn default_dir_name(puzzle: &Puzzle, spec: &str) -> String {
    let mut name = match puzzle.shape() {
        Shape::Tray(grid) => format!("puzgraph-{}x{}", grid.rows(), grid.cols()),
        // Of a graph file's path, only the last part is used.
        _ => format!("puzgraph-{}", spec.rsplit('/').next().unwrap_or(spec)),
    };
    let default_home = Puzzle::new(puzzle.shape().clone()).home();
    if puzzle.home() != default_home {
        name += &format!("-blank-{}", puzzle.cell_name(puzzle.home()));
    }
    if puzzle.metric() == Metric::Multi {
        name += "-multi";
    }
    if puzzle.sides() > 1 {
        name += &format!("-sides-{}", puzzle.sides());
    }
    let mut name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '+', "-");
    name.truncate(MAX_DIR_NAME_LENGTH);
    name
}
