//! Signals, as a request to stop.

use crate::exit::Exit;
use puzgraph_engine::Cancel;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGXCPU, SIGXFSZ};
use signal_hook::flag;
use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// A flag that any of the usual signals raises. A second Ctrl-C ends the process at once, which is as safe as a kill.
pub fn watch() -> io::Result<Cancel> {
    let [stop, interrupted] = [(); 2].map(|()| Arc::new(AtomicBool::new(false)));
    // Actions run in the order of their registration, so the first Ctrl-C only arms this one.
    flag::register_conditional_shutdown(SIGINT, Exit::Stopped as i32, interrupted.clone())?;
    flag::register(SIGINT, interrupted)?;
    for signal in [SIGINT, SIGTERM, SIGUSR1, SIGXCPU]
        .into_iter()
        .chain((!under_nohup()).then_some(SIGHUP))
    {
        flag::register(signal, stop.clone())?;
    }
    // With a handler, a write past `ulimit -f` fails with an error that names the file, instead of killing us.
    flag::register(SIGXFSZ, Arc::default())?;
    Ok(stop.into())
}

/// Whether the process was started with hang-ups ignored. It is then meant to outlive its terminal.
fn under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status
        .lines()
        .find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|signals| signals >> (SIGHUP - 1) & 1 == 1)
}
