//! Time limits for the solver, which has no clock of its own and only watches a [`Cancel`] flag.

use anyhow::{Context, Result};
use puzgraph_engine::Cancel;
use std::thread;
use std::time::Duration;

/// Returns a flag that a background thread raises once `limit` has passed.
pub fn cancel_after(limit: Duration) -> Result<Cancel> {
    let cancel = Cancel::new();
    raise_after(cancel.clone(), limit)?;
    Ok(cancel)
}

/// Has a background thread raise `cancel` once `limit` has passed.
pub fn raise_after(cancel: Cancel, limit: Duration) -> Result<()> {
    thread::Builder::new()
        .name("timer".into())
        .spawn(move || {
            thread::sleep(limit);
            cancel.cancel();
        })
        .context("cannot start the thread that keeps the time limit")?;
    Ok(())
}
