//! `puzgraph resume`: continues a run from its last commit.

use crate::exit::Exit;
use crate::search_args::SearchArgs;
use crate::searching::Call;
use puzgraph_engine::Search;
use std::path::PathBuf;

/// Carry on with a run from its last commit
///
/// Threads, memory, kernel and data directories may differ from before. An earlier --max-depth does
/// not hold.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph resume fifteen
  puzgraph resume fifteen --max-depth 35 --output fifteen.json
  puzgraph resume fifteen --max-depth 40 --threads 16 --data-dir /mnt/second-disk")]
pub struct Args {
    /// The run's directory
    dir: PathBuf,
    #[command(flatten)]
    search: SearchArgs,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let call = Call {
        dir: &args.dir,
        announces_dir: false,
        puzzle_file: None,
        args: &args.search,
    };
    call.run(Search::resume(&args.dir))
}
