//! Turns signals from the user or a batch system into a request to stop at a commit.

use crate::exit::Exit;
use anyhow::{Context, Result};
use puzgraph_engine::Cancel;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGXCPU, SIGXFSZ};
use signal_hook::flag;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{fs, io};

/// Returns a flag that any of the usual signals raises.
///
/// A second Ctrl-C ends the process at once. That loses only the work since the last commit, as a
/// kill would.
pub fn watch() -> Result<Cancel> {
    register_handlers().context("cannot watch for signals")
}

fn register_handlers() -> io::Result<Cancel> {
    // Handlers run in the order of their registration. The first Ctrl-C therefore finds the flag
    // unset and then sets it, and the second one exits.
    let interrupted = Arc::new(AtomicBool::new(false));
    flag::register_conditional_shutdown(SIGINT, Exit::Stopped as i32, interrupted.clone())?;
    flag::register(SIGINT, interrupted)?;

    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM, SIGUSR1, SIGXCPU] {
        flag::register(signal, stop.clone())?;
    }
    if !under_nohup() {
        flag::register(SIGHUP, stop.clone())?;
    }

    // By default a write past `ulimit -f` kills the process. With any handler the write fails
    // instead, and the error can name the file.
    flag::register(SIGXFSZ, Arc::default())?;
    Ok(stop.into())
}

/// Whether the process was started with hang-ups ignored, and so is meant to outlive its terminal.
fn under_nohup() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let Some(mask) = status.lines().find_map(|line| line.strip_prefix("SigIgn:")) else {
        return false;
    };
    // The mask is in hexadecimal, and its lowest bit stands for signal 1.
    let ignored = u128::from_str_radix(mask.trim(), 16).unwrap_or(0);
    ignored & (1 << (SIGHUP - 1)) != 0
}
