//! Real signals, kills, limits and rivals.

use crate::run::puzgraph;
use assert_cmd::cargo::cargo_bin;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::{Duration, Instant};

/// A run that would go on for hours, if it were not dropped.
pub struct Live {
    child: Child,
    log: BufReader<ChildStderr>,
}

impl Live {
    /// Starts a run in `dir/run` from a shell, after `setup`, and waits until it has begun to search.
    pub fn start(dir: &Path, setup: &str, args: &str) -> Self {
        let mut child = shell(dir, setup, &format!("run {args} --dir run"))
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut live = Self {
            log: BufReader::new(child.stderr.take().unwrap()),
            child,
        };
        live.wait_for("engine");
        live
    }

    fn wait_for(&mut self, words: &str) {
        assert!(
            (&mut self.log)
                .lines()
                .any(|line| line.unwrap().contains(words)),
            "it never said: {words}"
        );
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// The exit code and the rest of the log, within the time that a batch system allows.
    fn end(mut self) -> (Option<i32>, String) {
        let (began, mut log) = (Instant::now(), String::new());
        while self.child.try_wait().unwrap().is_none() {
            assert!(began.elapsed() < Duration::from_secs(30), "it did not stop");
            std::thread::sleep(Duration::from_millis(5));
        }
        self.log.read_to_string(&mut log).unwrap();
        (self.child.wait().unwrap().code(), log)
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn shell(dir: &Path, setup: &str, args: &str) -> Command {
    let mut shell = Command::new("sh");
    shell
        .current_dir(dir)
        .arg("-c")
        .arg(format!("{setup}\nexec \"$0\" {args}"))
        .arg(cargo_bin!("puzgraph"));
    shell.stdout(Stdio::null());
    shell
}

fn status(dir: &Path) -> Value {
    let (code, stdout, stderr) = puzgraph(dir, "status run --json");
    assert_eq!(code, 0, "{stderr}");
    serde_json::from_str(&stdout).unwrap()
}

/// Whether the tests themselves were started by `nohup`, which no child can undo.
fn hang_ups_are_ignored() -> bool {
    Command::new("sh")
        .args(["-c", "kill -HUP $$"])
        .status()
        .unwrap()
        .success()
}

#[test]
fn each_signal_ends_in_a_commit() {
    let hang_up = (!hang_ups_are_ignored()).then_some(Signal::HUP);
    for signal in [Signal::INT, Signal::TERM, Signal::USR1]
        .into_iter()
        .chain(hang_up)
    {
        let dir = tempfile::tempdir().unwrap();
        let mut live = Live::start(dir.path(), "", "2x8 --threads 1 --max-disk 1GB");
        // From this warning on, the search has at least depth 0 to commit.
        live.wait_for("will not last");
        live.signal(signal);
        let (code, log) = live.end();
        assert!(
            code == Some(75) && log.contains("puzgraph resume run"),
            "{signal:?}: {code:?}, {log}"
        );
        let status = status(dir.path());
        assert!(
            status["state"] == "stopped" && status["counts"][0] == 1,
            "{status}"
        );
        assert_eq!(puzgraph(dir.path(), "verify run").0, 0);
    }
}

#[test]
fn a_second_interrupt_needs_no_commit() {
    let dir = tempfile::tempdir().unwrap();
    let mut live = Live::start(dir.path(), "", "2x8 --threads 1");
    while live.child.try_wait().unwrap().is_none() {
        live.signal(Signal::INT);
        std::thread::yield_now();
    }
    assert_eq!(live.end().0, Some(75));
    assert_eq!(puzgraph(dir.path(), "verify run").0, 0);
}

#[cfg(target_os = "linux")]
#[test]
fn under_nohup_a_run_outlives_its_terminal() {
    let dir = tempfile::tempdir().unwrap();
    let live = Live::start(
        dir.path(),
        "trap '' HUP",
        "2x8 --threads 1 --time-limit 0.5",
    );
    live.signal(Signal::HUP);
    let (code, log) = live.end();
    assert!(code == Some(75) && log.contains("time limit"), "{log}");
}

#[test]
fn a_live_run_can_be_read_but_not_written_and_a_killed_one_is_free() {
    let dir = tempfile::tempdir().unwrap();
    let live = Live::start(dir.path(), "", "2x8 --threads 1");
    // Frozen, it is as much the writer as ever, and leaves the processors to other tests.
    live.signal(Signal::STOP);
    assert_eq!(status(dir.path())["state"], "running");
    assert_eq!(puzgraph(dir.path(), "verify run").0, 0);
    for args in [
        "run 2x8 --dir run",
        "resume run",
        "verify run --repair",
        "verify run --deep",
    ] {
        let (code, _, log) = puzgraph(dir.path(), args);
        assert!(
            code == 75 && log.contains(&format!("in use by process {}", live.child.id())),
            "{args}: {log}"
        );
    }
    drop(live);
    assert_eq!(status(dir.path())["state"], "stopped");
    assert_eq!(puzgraph(dir.path(), "resume run --max-depth 10").0, 0);
}

/// The program compares each count with the published one, so that reaching the depth means that all are right.
#[test]
fn kills_at_seeded_times_lose_nothing_that_was_committed() {
    let mut rng = fastrand::Rng::with_seed(9);
    for (engine, depth) in [("block", 27), ("general", 24)] {
        let (dir, args) = (
            tempfile::tempdir().unwrap(),
            format!("3x4 --engine {engine} --memory 32MiB --threads 2"),
        );
        for _ in 0..6 {
            let live = Live::start(dir.path(), "", &format!("{args} --time-limit 0.04"));
            let before = status(dir.path())["depth"].as_u64();
            std::thread::sleep(Duration::from_millis(rng.u64(..60)));
            drop(live);
            assert!(status(dir.path())["depth"].as_u64() >= before);
        }
        let (code, _, log) = puzgraph(
            dir.path(),
            &format!("run {args} --dir run --max-depth {depth}"),
        );
        assert_eq!(code, 0, "{log}");
        assert_eq!(puzgraph(dir.path(), "verify run").0, 0);
    }
}

#[test]
fn many_threads_and_disks_fit_in_few_file_descriptors() {
    for engine in ["block", "general"] {
        let dir = tempfile::tempdir().unwrap();
        let disks = "--data-dir a --data-dir b --data-dir c --data-dir d";
        let args = format!(
            "run 3x4 --engine {engine} --max-depth 21 --keep-layers all --threads 64 --dir run {disks}"
        );
        for args in [
            &args,
            "resume run --max-depth 23 --threads 64",
            "verify run --threads 64",
        ] {
            let output = shell(dir.path(), "ulimit -n 64", args).output().unwrap();
            assert!(
                output.status.success(),
                "{args}: {}",
                String::from_utf8_lossy(&output.stderr)
            );
        }
    }
}

#[test]
fn a_limit_on_file_size_is_an_error_that_names_the_directory() {
    let dir = tempfile::tempdir().unwrap();
    let output = shell(
        dir.path(),
        "ulimit -f 40",
        "run 3x4 --max-depth 24 --dir run",
    )
    .output()
    .unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(74) && log.contains(" in run: "),
        "{log}"
    );
    assert_eq!(puzgraph(dir.path(), "resume run --max-depth 24").0, 0);
}

#[test]
fn slurms_limits_are_the_defaults() {
    let dir = tempfile::tempdir().unwrap();
    let setup = "unset SLURM_MEM_PER_NODE; export SLURM_CPUS_PER_TASK=1 SLURM_MEM_PER_CPU=200";
    let log =
        String::from_utf8(shell(dir.path(), setup, "run 3x3").output().unwrap().stderr).unwrap();
    assert!(log.contains("1 thread, up to 104.9 MB"), "{log}");
}
