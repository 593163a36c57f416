//! What `run` and `resume` share: running a search that heeds signals, shows its progress and
//! prints its counts.

use crate::exit::{self, Exit};
use crate::formats;
use crate::formats::words::shell_quoted;
use crate::reporter::Reporter;
use crate::search_args::SearchArgs;
use anyhow::Result;
use puzgraph_engine::{Error, Event, Search};
use std::io::{self, IsTerminal};
use std::path::Path;

/// Whether to tell the user where the run is kept, because the program chose the directory.
#[derive(Clone, Copy, PartialEq)]
pub enum AnnounceDir {
    Yes,
    No,
}

/// Runs `search` in `dir` and prints its counts. If it is stopped, says how to resume it.
pub fn run(search: Search, dir: &Path, announce: AnnounceDir, args: &SearchArgs) -> Result<Exit> {
    let search = args.configure(search).dir(dir);
    args.cluster
        .lead_or_follow(search, |search| run_as_leader(search, dir, announce, args))
}

fn run_as_leader(
    search: Search,
    dir: &Path,
    announce: AnnounceDir,
    args: &SearchArgs,
) -> Result<Exit> {
    let quoted_dir = shell_quoted(dir);
    let mut reporter = Reporter::new(args.quiet);
    let listener = |event: &Event| {
        reporter.event(event);
        if announce == AnnounceDir::Yes && matches!(event, Event::Started(_)) {
            reporter.line(format_args!(
                "the run is kept in {quoted_dir}; the same command resumes it"
            ));
        }
    };
    let outcome = search.on_event(listener).run();
    if let Ok(summary) = &outcome {
        reporter.finish(summary);
    }
    // Dropping the reporter clears its bar from the terminal.
    drop(reporter);

    if let Err(Error::Stopped(stop)) = &outcome {
        let ranks = match args.cluster.ranks {
            Some(ranks) => format!(" --ranks {ranks}, under the launcher"),
            None => String::new(),
        };
        exit::note(format_args!(
            "stopped: {stop}. Carry on with: puzgraph resume {quoted_dir}{ranks}"
        ));
        return Ok(Exit::Stopped);
    }
    // Under an MPI launcher, standard output looks like a terminal even when it goes to a file.
    let terminal = io::stdout().is_terminal() && args.cluster.ranks.is_none();
    formats::print(args.format, &outcome?, terminal)?;
    Ok(Exit::Done)
}
