//! What `run` and `resume` share: a search with signals, progress and a printed result.

use crate::exit::{self, Exit};
use crate::reporter::Reporter;
use crate::search_args::SearchArgs;
use crate::{formats, signals};
use anyhow::{Context, Result};
use puzgraph_engine::{Error, Event, Search};
use std::io::{self, IsTerminal};
use std::path::Path;

/// Whether the user has yet to learn the name of the run's directory.
#[derive(Clone, Copy, PartialEq)]
pub enum Announce {
    Yes,
    No,
}

/// Runs `search` in `dir` and prints its counts, or says how to resume it.
pub fn conduct(search: Search, dir: &Path, announce: Announce, args: &SearchArgs) -> Result<Exit> {
    let cancel = signals::watch().context("cannot watch for signals")?;
    let search = args.configure(search).dir(dir).cancel(&cancel);
    args.cluster
        .share(search, |search| lead(search, dir, announce, args))
}

fn lead(search: Search, dir: &Path, announce: Announce, args: &SearchArgs) -> Result<Exit> {
    let mut reporter = Reporter::new(args.quiet);
    let listener = |event: &Event| {
        reporter.event(event);
        if announce == Announce::Yes && matches!(event, Event::Started(_)) {
            reporter.line(format_args!(
                "the run is kept in {}; the same command resumes it",
                quoted(dir)
            ));
        }
    };
    let outcome = search.on_event(listener).run();
    outcome.iter().for_each(|summary| reporter.finish(summary));
    drop(reporter);
    if let Err(Error::Stopped(stop)) = &outcome {
        let ranks = args.cluster.ranks.map_or(String::new(), |ranks| {
            format!(" --ranks {ranks}, under the launcher")
        });
        exit::note(format_args!(
            "stopped: {stop}. Carry on with: puzgraph resume {}{ranks}",
            quoted(dir)
        ));
        return Ok(Exit::Stopped);
    }
    // A launcher poses as a terminal, wherever its own output goes.
    let terminal = io::stdout().is_terminal() && args.cluster.ranks.is_none();
    formats::write(args.format, &outcome?, &mut io::stdout().lock(), terminal)?;
    Ok(Exit::Done)
}

/// A path as a shell would take it.
pub fn quoted(path: &Path) -> String {
    let text = path.display().to_string();
    let plain = text
        .chars()
        .all(|c| c.is_alphanumeric() || "/._-+".contains(c));
    if plain {
        text
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
