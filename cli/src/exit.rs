//! The program's exit codes, the code that each error leads to, and the printing of errors.

use crate::formats::Flaw;
use crate::formats::words::printable;
use crate::remedies::{self, Cause};
use puzgraph_engine::Error;
use puzgraph_engine::solve::SolveError;
use puzgraph_engine::table::TableError;
use std::io::{self, Write};
use std::process::ExitCode;

/// How the program ends. A batch of boards ends with the greatest code of any of its lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// The command did what was asked.
    Done = 0,
    /// The answer is no, as for an unsolvable board.
    No = 1,
    /// An argument or an input is wrong.
    BadInput = 2,
    /// Data is damaged, or a count contradicts a check.
    Damaged = 3,
    /// Reading or writing failed for another reason.
    Io = 74,
    /// The work was stopped, and can be resumed.
    Stopped = 75,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// Prints an error on one line and returns its exit code, which is that of the first cause that
/// has one. An error with no such cause is bad input.
///
/// A closed pipe is not an error, since it only means that the reader has seen enough. A command
/// whose exit code is a verdict must not let that error come here: see [`allow_closed_pipe`].
pub fn report(error: &anyhow::Error) -> Exit {
    if is_closed_pipe(error) {
        return Exit::Done;
    }
    note(format_args!("error: {}", remedies::message(error)));
    error.chain().find_map(code_of).unwrap_or(Exit::BadInput)
}

/// Whether `error` says that the reader of standard output has gone.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let io_error = error.downcast_ref::<io::Error>();
    io_error.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Takes a write into a closed pipe for a success, so that the command goes on to its verdict.
pub fn allow_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

fn code_of(cause: &Cause) -> Option<Exit> {
    let cause = remedies::innermost(cause);
    if let Some(error) = cause.downcast_ref::<Error>() {
        return Some(match error {
            Error::Damaged { .. } | Error::Mismatch { .. } => Exit::Damaged,
            Error::Stopped(_) | Error::InUse { .. } => Exit::Stopped,
            Error::Unsupported(_) | Error::Refused { .. } => Exit::BadInput,
            _ => Exit::Io,
        });
    }
    if let Some(SolveError::Cancelled { .. }) = cause.downcast_ref() {
        return Some(Exit::Stopped);
    }
    if let Some(TableError::Damaged { .. }) = cause.downcast_ref() {
        return Some(Exit::Damaged);
    }
    if let Some(Flaw::FailsCheck(_)) = cause.downcast_ref() {
        return Some(Exit::Damaged);
    }
    if cause.is::<io::Error>() {
        return Some(Exit::Io);
    }
    None
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic if the terminal has gone.
///
/// A message may quote a title or a name from a file, so control characters are replaced.
pub fn note(line: impl std::fmt::Display) {
    let lines: Vec<String> = line.to_string().split('\n').map(printable).collect();
    let _ = writeln!(io::stderr(), "{}", lines.join("\n"));
}
