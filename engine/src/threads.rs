//! Starting threads. Each has a name, which shows in profilers and in the message of a panic.

use crate::error::{Error, Result};
use std::io;
use std::thread::{Builder, JoinHandle, Scope};

/// Starts a thread that may outlive its caller.
pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    start(name, |builder| builder.spawn(work))
}

/// Starts a thread that ends before `scope` does, and so may borrow from its caller.
pub(crate) fn spawn_scoped<'scope>(
    scope: &'scope Scope<'scope, '_>,
    name: &str,
    work: impl FnOnce() + Send + 'scope,
) -> Result<()> {
    start(name, |builder| builder.spawn_scoped(scope, work))?;
    Ok(())
}

fn start<T>(name: &str, spawn: impl FnOnce(Builder) -> io::Result<T>) -> Result<T> {
    spawn(Builder::new().name(name.into())).map_err(|error| Error::Thread(error.to_string()))
}
