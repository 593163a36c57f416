//! Starts threads. Each gets a name, which shows in profilers and in the message of a panic.

use crate::error::{Error, Result};
use std::io;
use std::thread::{Builder, JoinHandle, Scope};

/// Starts a thread that may outlive its caller.
pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    named(name).spawn(work).map_err(failed_to_start)
}

/// Starts a thread that ends before `scope` does, and so may borrow from its caller.
pub(crate) fn spawn_scoped<'scope>(
    scope: &'scope Scope<'scope, '_>,
    name: &str,
    work: impl FnOnce() + Send + 'scope,
) -> Result<()> {
    named(name)
        .spawn_scoped(scope, work)
        .map_err(failed_to_start)?;
    Ok(())
}

fn named(name: &str) -> Builder {
    Builder::new().name(name.into())
}

fn failed_to_start(error: io::Error) -> Error {
    Error::Thread(error.to_string())
}
