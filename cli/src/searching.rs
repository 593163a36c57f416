//! What `run` and `resume` share: running a search that heeds signals, shows its progress and
//! writes its counts.

use crate::exit::{self, Exit};
use crate::formats::words::shell_quoted;
use crate::formats::{self, Format};
use crate::out_of_memory;
use crate::output_args::Output;
use crate::reporter::Reporter;
use crate::resume_hint;
use crate::search_args::SearchArgs;
use anyhow::Result;
use puzgraph_engine::{Cancel, Error, Event, Search, Summary};
use std::io;
use std::path::Path;

/// One call that works on a run.
pub struct Call<'a> {
    pub dir: &'a Path,
    /// Whether to tell the user where the run is kept, because the program chose the directory.
    pub announces_dir: bool,
    /// The file that the puzzle was read from, which the output must not replace.
    pub puzzle_file: Option<&'a Path>,
    pub args: &'a SearchArgs,
}

impl Call<'_> {
    /// Runs `search` and writes its counts. If it is stopped, says how to resume it.
    pub fn run(&self, search: Search) -> Result<Exit> {
        out_of_memory::declare_resumable();
        let search = self.args.configure(search).dir(self.dir);
        let cluster = &self.args.cluster;
        cluster.lead_or_follow(search, |search, cancel| self.lead(search, cancel))
    }

    fn lead(&self, search: Search, cancel: &Cancel) -> Result<Exit> {
        let output = self.checked_output(cancel)?;
        let outcome = self.search_with_progress(search);
        if let Err(Error::Stopped(stop)) = &outcome {
            let mut hint = resume_hint::command(self.dir, self.args);
            if self.args.cluster.ranks.is_some() {
                hint += ", under the launcher";
            }
            exit::note(format_args!("stopped: {stop}. Carry on with: {hint}"));
            return Ok(Exit::Stopped);
        }
        write_counts(output, &outcome?)?;
        Ok(Exit::Done)
    }

    fn checked_output(&self, cancel: &Cancel) -> Result<Output<'_>> {
        let inputs = self.puzzle_file.as_slice();
        let mut output = self.args.output.check(inputs, Some(self.dir))?;
        output.options.quiet = self.args.quiet;
        output.options.replay.cancel = cancel.clone();
        output.options.replay.threads = self.args.machine.threads;
        // Under an MPI launcher, standard output looks like a terminal even when it goes to a file.
        if self.args.cluster.ranks.is_some() {
            output.options.terminal = false;
        }
        Ok(output)
    }

    /// Runs the search. Its bar has left the terminal by the time that this returns.
    fn search_with_progress(&self, search: Search) -> Result<Summary, Error> {
        let mut reporter = Reporter::new(self.args.quiet);
        let listener = |event: &Event| {
            reporter.event(event);
            if self.announces_dir && matches!(event, Event::Started(_)) {
                reporter.line(format_args!(
                    "the run is kept in {}; the same command resumes it",
                    shell_quoted(self.dir)
                ));
            }
        };
        let summary = search.on_event(listener).run()?;
        reporter.finish(&summary);
        Ok(summary)
    }
}

/// Writes the counts as asked. If that fails, they go to standard output as a plain table, because
/// a run in a temporary directory could not be exported again.
fn write_counts(output: Output, summary: &Summary) -> Result<()> {
    let outcome = output.write(std::slice::from_ref(summary));
    if let Err(error) = &outcome
        && !is_failure_of_stdout(error)
    {
        // The first error is the one to report, even if this fails too.
        let _ = formats::print(Format::Table, summary, false);
    }
    outcome
}

/// Whether writing to standard output failed. Any other error of input or output comes with a
/// context that names its file.
fn is_failure_of_stdout(error: &anyhow::Error) -> bool {
    let outermost = error.chain().next();
    outermost.is_some_and(|cause| cause.is::<io::Error>())
}
