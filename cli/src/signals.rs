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
    for signal in [SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGXCPU] {
        flag::register(signal, stop.clone())?;
    }
    // With a handler, a write past `ulimit -f` fails with an error that names the file, instead of killing us.
    flag::register(SIGXFSZ, Arc::default())?;
    Ok(stop.into())
}
