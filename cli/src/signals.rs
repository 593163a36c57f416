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
    let (cancel, ()) = watch_around(|| Ok(()))?;
    Ok(cancel)
}

/// Does what [`watch`] does, and calls `start_mpi` before it takes SIGUSR1.
///
/// When MPICH starts, it installs its own handler for that signal, which calls the earlier handler
/// with one argument. Ours takes three, and would abort if the second happened to be zero. In this
/// order it is ours that calls MPICH's, in the way that was asked for.
pub fn watch_around<T>(start_mpi: impl FnOnce() -> Result<T>) -> Result<(Cancel, T)> {
    const FAILURE: &str = "cannot watch for signals";
    let stop = Arc::new(AtomicBool::new(false));
    register_handlers(&stop).context(FAILURE)?;
    let started = start_mpi()?;
    flag::register(SIGUSR1, stop.clone()).context(FAILURE)?;
    Ok((stop.into(), started))
}

/// Takes every signal but SIGUSR1.
fn register_handlers(stop: &Arc<AtomicBool>) -> io::Result<()> {
    // Handlers run in the order of their registration. The first Ctrl-C therefore finds the flag
    // unset and then sets it, and the second one exits.
    let interrupted = Arc::new(AtomicBool::new(false));
    flag::register_conditional_shutdown(SIGINT, Exit::Stopped as i32, interrupted.clone())?;
    flag::register(SIGINT, interrupted)?;

    for signal in [SIGINT, SIGTERM, SIGXCPU] {
        flag::register(signal, stop.clone())?;
    }
    if !under_nohup() {
        flag::register(SIGHUP, stop.clone())?;
    }

    // By default a write past `ulimit -f` kills the process. With any handler the write fails
    // instead, and the error can name the file.
    flag::register(SIGXFSZ, Arc::default())?;
    Ok(())
}

/// Whether the process was started with hang-ups ignored, and so is meant to outlive its terminal.
fn under_nohup() -> bool {
    is_in_mask("SigIgn:", SIGHUP)
}

/// Whether Linux lists `signal` in one of this process's masks. Other systems do not say.
fn is_in_mask(name: &str, signal: i32) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let Some(mask) = status.lines().find_map(|line| line.strip_prefix(name)) else {
        return false;
    };
    // The mask is in hexadecimal, and its lowest bit stands for signal 1.
    let bits = u128::from_str_radix(mask.trim(), 16).unwrap_or(0);
    bits & (1 << (signal - 1)) != 0
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn mpi_finds_no_handler_for_sigusr1_and_the_signal_still_stops_the_search() {
        let is_caught = |signal| is_in_mask("SigCgt:", signal);
        let (cancel, caught_at_start) =
            watch_around(|| Ok([SIGTERM, SIGUSR1].map(is_caught))).unwrap();
        assert_eq!(caught_at_start, [true, false]);
        assert!(!cancel.is_cancelled());
        signal_hook::low_level::raise(SIGUSR1).unwrap();
        assert!(cancel.is_cancelled());
    }
}
