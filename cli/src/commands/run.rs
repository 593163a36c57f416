//! `puzgraph run`: counts the boards at each depth, in a directory that it chooses unless one is
//! given.

use crate::exit::Exit;
use crate::search_args::SearchArgs;
use crate::searching::Call;
use crate::subject::{Subject, SubjectArgs};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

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
  puzgraph run 4x4 --tiles 1,2,3,5,6 --additive
  puzgraph run 4x4 --dir fifteen --max-depth 35 --time-limit 8h
  puzgraph run lrx:12
  puzgraph run 'perm:(1,2), (1,2,3,4,5)' --start 0,0,1,1,2")]
pub struct Args {
    /// The run's directory [default: a temporary one for a small search, or else one named after
    /// the puzzle]
    #[arg(long)]
    dir: Option<PathBuf>,
    #[command(flatten)]
    subject: SubjectArgs,
    #[command(flatten)]
    search: SearchArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let subject = args.subject.resolve()?;
    if !args.search.quiet {
        subject.note_goal();
    }
    let run_in = |dir: &Path, announces_dir: bool| {
        let call = Call {
            dir,
            announces_dir,
            puzzle_file: puzzle_file(&args.subject.puzzle),
            args: &args.search,
        };
        call.run(subject.search())
    };
    if let Some(dir) = &args.dir {
        return run_in(dir, false);
    }
    if needs_lasting_dir(&subject, &args.search) {
        let name = subject.dir_name(&args.subject.puzzle);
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
fn needs_lasting_dir(subject: &Subject, args: &SearchArgs) -> bool {
    let user_wants_files = args.keep_layers.is_some() || !args.machine.data_dir.is_empty();
    // The nodes of a cluster seldom share their temporary directories.
    let is_cluster = args.cluster.ranks.is_some();
    user_wants_files || is_cluster || !subject.is_small(args.max_depth)
}
