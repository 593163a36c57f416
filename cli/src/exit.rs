//! Exit codes, and which error earns which.

use puzgraph_engine::Error;
use puzgraph_engine::cycles::CycleError;
use puzgraph_engine::solve::SolveError;
use puzgraph_engine::table::TableError;
use std::io::{self, Write};
use std::process::ExitCode;

/// How the program ends. A batch ends with the greatest that it met.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Done = 0,
    /// The answer is no.
    No = 1,
    BadInput = 2,
    /// Damaged data, or a count that contradicts a check.
    Damaged = 3,
    Io = 74,
    /// Stopped, and resumable.
    Stopped = 75,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// The code for an error: that of the first cause with a known type. Anything else is bad input.
pub fn classify(error: &anyhow::Error) -> Exit {
    error.chain().find_map(code).unwrap_or(Exit::BadInput)
}

fn code(cause: &(dyn std::error::Error + 'static)) -> Option<Exit> {
    // These wrap their causes transparently, which hides them from the chain.
    match (
        cause.downcast_ref(),
        cause.downcast_ref(),
        cause.downcast_ref(),
    ) {
        (Some(CycleError::Solve(cause)), ..) => return code(cause),
        (_, Some(SolveError::Table(cause)), _) => return code(cause),
        (_, Some(SolveError::Cancelled { .. }), _) => return Some(Exit::Stopped),
        (.., Some(TableError::Run(cause))) => return code(cause),
        (.., Some(TableError::Damaged { .. })) => return Some(Exit::Damaged),
        _ => {}
    }
    match cause.downcast_ref() {
        Some(Error::Damaged { .. } | Error::Mismatch { .. }) => Some(Exit::Damaged),
        Some(Error::Stopped(_) | Error::InUse { .. }) => Some(Exit::Stopped),
        Some(Error::Unsupported(_) | Error::Refused { .. }) => Some(Exit::BadInput),
        Some(_) => Some(Exit::Io),
        None => cause.is::<io::Error>().then_some(Exit::Io),
    }
}

/// Prints an error on one line and returns its code. A closed pipe is no error.
pub fn report(error: &anyhow::Error) -> Exit {
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return Exit::Done;
    }
    note(format_args!("error: {error:#}"));
    classify(error)
}

/// Writes a line to standard error. Unlike `eprintln!`, it survives a terminal that has gone away.
pub fn note(line: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{line}");
}
