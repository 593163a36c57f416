//! Tests of runs that meet real signals, kills, resource limits and a second writer.

use crate::support::{Background, LiveRun, WorkDir, assert_contains, wait_until};
use rustix::process::Signal;
use serde_json::Value;
use std::io::{ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

#[track_caller]
fn status(dir: &WorkDir) -> Value {
    dir.json("status run --json")
}

/// Whether the tests themselves were started by `nohup`, whose effect no child process can undo.
fn hang_ups_are_ignored() -> bool {
    let mut shell = Command::new("sh");
    shell.args(["-c", "kill -HUP $$"]);
    shell.status().unwrap().success()
}

#[test]
fn each_signal_ends_in_a_commit() {
    let mut signals = vec![Signal::INT, Signal::TERM, Signal::USR1];
    if !hang_ups_are_ignored() {
        signals.push(Signal::HUP);
    }
    for signal in signals {
        let dir = WorkDir::new();
        let mut live = LiveRun::start(&dir, "", "2x8 --threads 1 --max-disk 1GB");
        // From this warning on, the search has at least depth 0 to commit.
        live.wait_for_line_with("will not last");
        live.process().signal(signal);
        assert_contains(&live.wait_until_stopped(), "puzgraph resume run");
        let status = status(&dir);
        assert_eq!(status["state"], "stopped", "{signal:?}");
        assert_eq!(status["counts"][0], 1, "{signal:?}");
        dir.run("verify run").assert_code(0);
    }
}

/// Writes to `socket` until it is full, so that the next write blocks.
fn fill(mut socket: &UnixStream) {
    socket.set_nonblocking(true).unwrap();
    loop {
        if let Err(error) = socket.write(b".") {
            assert_eq!(error.kind(), ErrorKind::WouldBlock);
            break;
        }
    }
    socket.set_nonblocking(false).unwrap();
}

#[test]
fn a_second_interrupt_ends_a_run_that_the_first_cannot_stop() {
    let dir = WorkDir::new();
    dir.stdout("run 2x8 --dir run --max-depth 5");
    // The run blocks on the first line of its log, so it can never reach an orderly stop.
    let (log, _never_read) = UnixStream::pair().unwrap();
    fill(&log);
    let mut command = dir.command("resume run --threads 1");
    let mut process = Background::start(command.stderr(OwnedFd::from(log)));
    // Its signal handlers are in place before it claims the run.
    wait_until("the run is claimed", || status(&dir)["state"] == "running");

    process.signal(Signal::INT);
    sleep(Duration::from_millis(300));
    assert!(!process.has_ended(), "the first interrupt ended it");
    // The system merges signals that are still pending, so the second is sent until it arrives.
    wait_until("a second interrupt ends it", || {
        process.signal(Signal::INT);
        process.has_ended()
    });
    assert_eq!(process.exit_code(), Some(75));
    assert_eq!(status(&dir)["depth"], 5);
    dir.run("verify run").assert_code(0);
}

#[cfg(target_os = "linux")]
#[test]
fn under_nohup_a_run_outlives_its_terminal() {
    let dir = WorkDir::new();
    let mut live = LiveRun::start(&dir, "trap '' HUP", "2x8 --threads 1 --time-limit 0.5");
    live.process().signal(Signal::HUP);
    assert_contains(&live.wait_until_stopped(), "time limit");
}

#[test]
fn a_live_run_can_be_read_but_not_written_and_a_killed_one_is_free() {
    let dir = WorkDir::new();
    let mut live = LiveRun::start(&dir, "", "2x8 --threads 1");
    // A suspended process still holds its run, and leaves the processors to the other tests.
    live.process().signal(Signal::STOP);
    assert_eq!(status(&dir)["state"], "running");
    dir.run("verify run").assert_code(0);
    let in_use = format!("in use by process {}", live.process().id());
    for args in [
        "run 2x8 --dir run",
        "resume run",
        "verify run --repair",
        "verify run --deep",
    ] {
        dir.run(args).assert_says(75, &in_use);
    }
    drop(live);
    assert_eq!(status(&dir)["state"], "stopped");
    dir.run("resume run --max-depth 10").assert_code(0);
}

/// The program compares each count with the published one, so a run that reaches its last depth has
/// all of its counts right.
#[test]
fn kills_at_seeded_times_lose_nothing_that_was_committed() {
    let mut rng = fastrand::Rng::with_seed(9);
    for (engine, depth) in [("block", 27), ("general", 24)] {
        let dir = WorkDir::new();
        let args = format!("3x4 --engine {engine} --memory 32MiB --threads 2");
        for _ in 0..6 {
            let live = LiveRun::start(&dir, "", &format!("{args} --time-limit 0.04"));
            let before = status(&dir)["depth"].as_u64();
            sleep(Duration::from_millis(rng.u64(..60)));
            drop(live);
            assert!(status(&dir)["depth"].as_u64() >= before);
        }
        dir.run(&format!("run {args} --dir run --max-depth {depth}"))
            .assert_code(0);
        dir.run("verify run").assert_code(0);
    }
}

const FOUR_DISKS: &str = "--data-dir a --data-dir b --data-dir c --data-dir d";
const FEW_DESCRIPTORS: &str = "ulimit -n 64";

#[test]
fn many_workers_and_disks_fit_in_few_file_descriptors() {
    for engine in ["block", "general"] {
        let dir = WorkDir::new();
        let run = format!(
            "run 3x4 --engine {engine} --max-depth 21 --keep-layers all --threads 64 --dir run \
             {FOUR_DISKS}"
        );
        for args in [
            &run,
            "resume run --max-depth 23 --threads 64",
            "verify run --threads 64",
        ] {
            dir.run_after(FEW_DESCRIPTORS, args).assert_code(0);
        }
    }
}

/// Returns the names of a process's threads, leaving out any that end while they are listed.
#[cfg(target_os = "linux")]
fn thread_names(process: &Background) -> Vec<String> {
    let mut names = Vec::new();
    let Ok(threads) = std::fs::read_dir(format!("/proc/{}/task", process.id())) else {
        return names;
    };
    for thread in threads.flatten() {
        if let Ok(name) = std::fs::read_to_string(thread.path().join("comm")) {
            names.push(name);
        }
    }
    names
}

/// The engine starts threads that read and write packs only for layers that are not just in memory,
/// and only if each worker has memory to spare. The layers of the test above are too small for that,
/// so this one checks that it really has such threads. A resumed run finds its layers on disk.
#[cfg(target_os = "linux")]
#[test]
fn many_readers_and_writers_fit_in_few_file_descriptors() {
    let dir = WorkDir::new();
    dir.stdout(&format!(
        "run 3x4 --max-depth 33 --keep-layers all --dir run {FOUR_DISKS}"
    ));
    let args = "resume run --max-depth 36 --threads 96 --memory 600MiB --quiet";
    let mut process = Background::start(&mut dir.shell_command(FEW_DESCRIPTORS, args));
    let mut saw_reader = false;
    let mut saw_writer = false;
    while !process.has_ended() {
        for name in thread_names(&process) {
            saw_reader |= name.starts_with("reader");
            saw_writer |= name.starts_with("writer");
        }
        sleep(Duration::from_millis(10));
    }
    assert_eq!(process.exit_code(), Some(0));
    assert!(saw_reader, "no reader thread was started");
    assert!(saw_writer, "no writer thread was started");
    dir.run_after(FEW_DESCRIPTORS, "verify run --threads 96")
        .assert_code(0);
}

#[test]
fn a_limit_on_file_size_is_an_error_that_names_the_directory() {
    let dir = WorkDir::new();
    let limited = dir.run_after("ulimit -f 40", "run 3x4 --max-depth 24 --dir run");
    limited.assert_says(74, " in run: ");
    dir.run("resume run --max-depth 24").assert_code(0);
}

#[test]
fn slurms_limits_are_the_defaults() {
    let setup = "unset SLURM_MEM_PER_NODE; export SLURM_CPUS_PER_TASK=1 SLURM_MEM_PER_CPU=200";
    let outcome = WorkDir::new().run_after(setup, "run 3x3");
    assert_contains(&outcome.stderr, "1 thread, up to 104.9 MB");
}
