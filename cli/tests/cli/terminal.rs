//! Tests of what a search shows when its standard error is a terminal.

use crate::support::{Background, WorkDir, assert_contains, assert_lacks};
use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use std::fs::File;
use std::io::Read;
use std::process::Stdio;

/// Runs the program with its standard error on a terminal of the type `term`, and returns all that
/// it sent there.
fn shown_on_terminal(term: &str, args: &str) -> String {
    let controller = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&controller).unwrap();
    pty::unlockpt(&controller).unwrap();
    let name = pty::ptsname(&controller, Vec::new()).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let terminal = rustix::fs::open(name, flags, Mode::empty()).unwrap();

    let dir = WorkDir::new();
    let mut command = dir.command(args);
    command
        .env("TERM", term)
        .stdout(Stdio::null())
        .stderr(terminal);
    let mut process = Background::start(&mut command);
    // The reading below ends only when nobody holds the terminal open.
    drop(command);
    let mut shown = Vec::new();
    // Linux reports that end as an error, and the bytes before it are kept.
    let _ = File::from(controller).read_to_end(&mut shown);
    assert_eq!(process.exit_code(), Some(0));
    String::from_utf8(shown).unwrap()
}

#[test]
fn each_finished_layer_is_shown_with_or_without_a_bar() {
    for (term, has_bar) in [("xterm", true), ("dumb", false)] {
        let shown = shown_on_terminal(term, "run 3x3 --max-depth 14");
        assert_contains(&shown, "depth 0 has 1 state, as published\r\n");
        assert_contains(&shown, "depth 14 has 1,893 states, as published\r\n");
        assert_eq!(shown.matches(" has ").count(), 15, "{shown}");
        assert_eq!(shown.contains('\u{1b}'), has_bar, "{shown}");
    }
    assert_lacks(&shown_on_terminal("xterm", "run 2x2 --quiet"), "depth");
}
