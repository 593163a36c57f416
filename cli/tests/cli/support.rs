//! What the tests share: a temporary directory to run the program in, and checks of its output.

use assert_cmd::cargo::cargo_bin;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStderr, Command, Output, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// The values of `--format`.
pub const FORMATS: [&str; 7] = ["table", "bfile", "csv", "json", "markdown", "svg", "html"];

/// A temporary directory that is the program's working directory. It is the program's home
/// directory too, so that the user's own cache is never touched.
///
/// Its methods take a command line as one string, with spaces between the arguments. Within an
/// argument, `~` stands for a space.
pub struct WorkDir(TempDir);

impl WorkDir {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.join(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.join(name)).unwrap()
    }

    /// Returns the sorted names of the files in a subdirectory, or in this directory for `.`.
    pub fn list(&self, subdir: &str) -> Vec<String> {
        let mut names = Vec::new();
        for entry in fs::read_dir(self.join(subdir)).unwrap() {
            names.push(entry.unwrap().file_name().into_string().unwrap());
        }
        names.sort();
        names
    }

    pub fn is_empty(&self) -> bool {
        self.list(".").is_empty()
    }

    /// Damages a file by flipping one bit of the byte at `offset`.
    pub fn flip_bit(&self, name: &str, offset: usize) {
        let mut bytes = fs::read(self.join(name)).unwrap();
        bytes[offset] ^= 4;
        self.write(name, bytes);
    }

    fn command_for(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.path())
            .env("HOME", self.path())
            .env_remove("PUZGRAPH_CACHE_DIR")
            .env_remove("XDG_CACHE_HOME");
        command
    }

    /// Prepares a call of the program.
    pub fn command(&self, args: &str) -> Command {
        let mut command = self.command_for(cargo_bin!("puzgraph"));
        command.args(args.split(' ').map(|word| word.replace('~', " ")));
        command
    }

    /// Prepares a shell that runs the script `setup` and then becomes the program. Its standard
    /// output is discarded.
    pub fn shell_command(&self, setup: &str, args: &str) -> Command {
        let mut shell = self.command_for(Path::new("sh"));
        shell
            .arg("-c")
            .arg(format!("{setup}\nexec \"$0\" {args}"))
            .arg(cargo_bin!("puzgraph"))
            .stdout(Stdio::null());
        shell
    }

    pub fn run(&self, args: &str) -> Outcome {
        self.run_with_input(args, b"")
    }

    pub fn run_with_input(&self, args: &str, input: &[u8]) -> Outcome {
        let mut command = assert_cmd::Command::from_std(self.command(args));
        Outcome::new(args, command.write_stdin(input).output().unwrap())
    }

    /// Runs the program from a shell, after the script `setup`.
    pub fn run_after(&self, setup: &str, args: &str) -> Outcome {
        Outcome::new(args, self.shell_command(setup, args).output().unwrap())
    }

    /// Runs a command that must succeed, and returns its standard output.
    #[track_caller]
    pub fn stdout(&self, args: &str) -> String {
        let outcome = self.run(args);
        outcome.assert_code(0);
        outcome.stdout
    }

    /// Runs a command that must succeed and print JSON, and returns that.
    #[track_caller]
    pub fn json(&self, args: &str) -> Value {
        serde_json::from_str(&self.stdout(args)).unwrap()
    }
}

/// What a call of the program printed, and how it ended.
#[derive(Debug)]
pub struct Outcome {
    pub args: String,
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    fn new(args: &str, output: Output) -> Self {
        Self {
            args: args.into(),
            code: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn assert_code(&self, code: i32) {
        assert_eq!(self.code, code, "{}: {self:#?}", self.args);
    }

    /// Asserts the exit code, and that `text` was printed: to standard output if the code is that
    /// of an answer (0 or 1), and otherwise to standard error.
    #[track_caller]
    pub fn assert_says(&self, code: i32, text: &str) {
        self.assert_code(code);
        assert_contains(if code < 2 { &self.stdout } else { &self.stderr }, text);
    }

    /// Asserts that the input was refused in one line, which has `cause` and, after a semicolon, a
    /// remedy.
    #[track_caller]
    pub fn assert_refused(&self, cause: &str) {
        self.assert_says(2, cause);
        assert_contains(&self.stderr, "; ");
        assert_eq!(self.stderr.lines().count(), 1, "{self:#?}");
        assert_eq!(self.stdout, "");
    }
}

/// A run in the subdirectory `run` that goes on in the background. Dropping it kills it.
pub struct LiveRun {
    process: Background,
    log: BufReader<ChildStderr>,
}

impl LiveRun {
    /// Starts `puzgraph run` from a shell, after the script `setup`, and waits until it searches.
    pub fn start(dir: &WorkDir, setup: &str, args: &str) -> Self {
        let mut shell = dir.shell_command(setup, &format!("run {args} --dir run"));
        let mut process = Background::start(shell.stderr(Stdio::piped()));
        let log = BufReader::new(process.0.stderr.take().unwrap());
        let mut live = Self { process, log };
        live.wait_for_line_with("engine");
        live
    }

    pub fn wait_for_line_with(&mut self, text: &str) {
        let mut lines = self.log.by_ref().lines();
        let found = lines.any(|line| line.unwrap().contains(text));
        assert!(found, "it never said: {text}");
    }

    pub fn process(&mut self) -> &mut Background {
        &mut self.process
    }

    /// Asserts that the run stops with exit code 75, and returns the rest of its log.
    #[track_caller]
    pub fn wait_until_stopped(mut self) -> String {
        let code = self.process.exit_code();
        let mut log = String::new();
        self.log.read_to_string(&mut log).unwrap();
        assert_eq!(code, Some(75), "{log}");
        log
    }
}

/// A process that runs beside the test. Dropping it kills it.
pub struct Background(Child);

impl Background {
    pub fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap())
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    pub fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }

    /// Waits for the process to end, and returns its exit code unless a signal killed it.
    #[track_caller]
    pub fn exit_code(&mut self) -> Option<i32> {
        wait_until("the process ends", || self.has_ended());
        self.0.wait().unwrap().code()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if self.0.kill().is_ok() {
            let _ = self.0.wait();
        }
    }
}

/// Polls `condition`, and fails after the 30 seconds that a batch system gives a job to stop.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// Returns a JSON array of one field of each object in the JSON array `objects`.
pub fn field_of_each(objects: &Value, field: &str) -> Value {
    let objects = objects.as_array().unwrap();
    objects.iter().map(|object| object[field].clone()).collect()
}

/// Encodes text as some Windows programs save it.
pub fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Returns the counts in a b-file, and asserts that it follows the OEIS's rules.
pub fn bfile_counts(text: &str) -> Vec<u64> {
    assert!(text.is_ascii() && text.ends_with('\n'), "{text}");
    assert_lacks(text, "\r");
    let mut counts = Vec::new();
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        let depth = counts.len();
        let count = line.strip_prefix(&format!("{depth} ")).unwrap();
        assert!(count.starts_with(|c| matches!(c, '1'..='9')), "{line}");
        counts.push(count.parse().unwrap());
    }
    counts
}
