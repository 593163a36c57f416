//! Tests of the manual's examples, the manual pages and the shell completions.

use crate::support::{WorkDir, assert_contains};
use assert_cmd::cargo::cargo_bin;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Returns the paths of the README and of the pages in `docs/`.
fn manual_pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut pages = vec![root.join("README.md")];
    for entry in fs::read_dir(root.join("docs")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "md") {
            pages.push(path);
        }
    }
    pages
}

/// Whether `line` ends the output of an example, by starting the next one or closing the block.
fn ends_output(line: &str) -> bool {
    line.starts_with("$ ") || line.trim_end() == "```"
}

/// Creates in `dir` each file that `page` shows with `cat`, for the examples that read it.
fn create_shown_files(page: &str, dir: &Path) {
    for shown in page.split("\n$ cat ").skip(1) {
        let (name, rest) = shown.split_once('\n').unwrap();
        let contents: String = rest
            .split_inclusive('\n')
            .take_while(|line| !ends_output(line))
            .collect();
        fs::write(dir.join(name), contents).unwrap();
    }
}

/// Returns `page` with the empty line that trycmd expects after the output of each example.
fn with_empty_lines(page: &str) -> String {
    let mut text = String::new();
    for line in page.split_inclusive('\n') {
        if ends_output(line) && !text.ends_with("\n\n") && !text.ends_with("```console\n") {
            text.push('\n');
        }
        text.push_str(line);
    }
    text
}

/// Writes a script into `dir` that stands in for puzgraph, and returns its path. It leaves out the
/// lines of progress, which appear only if the machine happens to be slow or busy.
fn without_progress(dir: &WorkDir) -> PathBuf {
    let progress = "^building .*%$|^searching: |^[0-9-]*T[0-9:]*Z depth [0-9]* ";
    let binary = cargo_bin!("puzgraph").display();
    let script = format!(
        "#!/usr/bin/env bash\n'{binary}' \"$@\" 2>&1 | grep -v -E '{progress}'\n\
         exit \"${{PIPESTATUS[0]}}\"\n"
    );
    // A file that this process has open for writing may be inherited by another test's child, and
    // cannot be run until that has started. So a child of our own makes the executable.
    fs::write(dir.join("script"), script).unwrap();
    let path = dir.join("puzgraph");
    let mut install = Command::new("install");
    assert!(
        install
            .arg(dir.join("script"))
            .arg(&path)
            .status()
            .unwrap()
            .success()
    );
    path
}

/// Runs the `console` blocks of each page, in order, in a directory for that page.
#[test]
fn the_quick_commands_of_the_manual_print_what_it_shows() {
    let dir = WorkDir::new();
    let cases = trycmd::TestCases::new();
    cases.register_bin("puzgraph", without_progress(&dir));
    cases.env("PUZGRAPH_CACHE_DIR", dir.join("cache").to_str().unwrap());
    for path in manual_pages() {
        let page = fs::read_to_string(&path).unwrap();
        let copy = dir.path().join(path.file_name().unwrap());
        fs::write(&copy, with_empty_lines(&page)).unwrap();
        // trycmd runs the examples of `NAME.md` in the directory `NAME.in`.
        let page_dir = copy.with_extension("in");
        fs::create_dir(&page_dir).unwrap();
        create_shown_files(&page, &page_dir);
        cases.case(copy);
    }
    cases.run();
}

/// Returns the commands that `--help` lists, except for `help` itself.
fn listed_commands(dir: &WorkDir) -> Vec<String> {
    let help = dir.stdout("--help");
    let (_, list) = help.split_once("Commands:\n").unwrap();
    let mut commands = Vec::new();
    for line in list.lines().take_while(|line| !line.is_empty()) {
        // A line that continues a description is indented further, and so has an empty name here.
        let (name, _) = line.strip_prefix("  ").unwrap().split_once(' ').unwrap();
        if !name.is_empty() && name != "help" {
            commands.push(name.to_owned());
        }
    }
    assert!(commands.contains(&"export".into()), "{commands:?}");
    commands
}

#[test]
fn every_command_has_a_manual_page() {
    let dir = WorkDir::new();
    dir.stdout("man --dir pages");
    assert_eq!(dir.read("pages/puzgraph.1"), dir.stdout("man"));
    assert_eq!(dir.read("pages/puzgraph-run.1"), dir.stdout("man run"));
    for command in listed_commands(&dir) {
        let page = dir.read(&format!("pages/puzgraph-{command}.1"));
        assert_contains(&page, &format!(".TH puzgraph-{command} 1"));
        assert_contains(&page, ".SH EXAMPLE");
    }
    dir.run("man walk").assert_code(2);
}

#[test]
fn every_command_is_completed_in_every_shell() {
    let dir = WorkDir::new();
    let commands = listed_commands(&dir);
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = dir.stdout(&format!("completions {shell}"));
        for command in &commands {
            assert!(script.contains(command), "{shell}: {command}");
        }
        assert!(script.contains("max-depth"), "{shell}");
    }
    dir.run("completions cmd").assert_code(2);
}
