//! Tests of `--output` and `--title`, which `run`, `resume` and `export` share.

use crate::support::{WorkDir, assert_contains, assert_lacks};
use std::os::unix::fs::symlink;

#[test]
fn run_and_resume_write_a_file_in_the_format_of_its_ending() {
    let dir = WorkDir::new();
    assert_eq!(dir.stdout("run 2x2 --max-depth 1 --output counts.CSV"), "");
    assert_eq!(
        dir.read("counts.CSV"),
        "depth,count,cumulative\n0,1,1\n1,2,3\n"
    );

    // The run's own directory does not exist yet when the output is checked.
    dir.stdout("run 2x3 --dir new/run --max-depth 3 --output new/run/report.html");
    assert!(
        dir.read("new/run/report.html")
            .starts_with("<!DOCTYPE html>")
    );
    assert_eq!(dir.stdout("resume new/run -o b.txt --format bfile"), "");
    assert_eq!(
        dir.read("b.txt"),
        dir.stdout("export new/run --format bfile")
    );
}

#[test]
fn a_bad_output_is_found_before_the_search_starts() {
    let dir = WorkDir::new();
    dir.write("edges", "a b\nb c\nc a\n");
    symlink("loop", dir.join("loop")).unwrap();
    for (args, code, cause) in [
        ("--output plot.png", 2, ".png"),
        ("--output paper.PDF", 2, ".pdf"),
        ("--output counts.csv.gz", 2, ".gz"),
        ("--output run", 2, "where the run will be kept"),
        ("--output run/manifest.json", 2, "its own files"),
        ("--output ./edges", 2, "would replace"),
        ("--output absent/counts.csv", 74, "absent/counts.csv"),
        ("--output absent/", 74, "absent/"),
        ("--output loop", 74, "form a loop"),
        ("--output report.html --table edges", 2, "edges"),
        ("--output counts.csv --title Mine", 2, "--title"),
        ("--log", 2, "--log"),
        ("--replay-limit 1s", 2, "--replay-limit"),
    ] {
        let outcome = dir.run(&format!("run graph:edges --dir run --quiet {args}"));
        outcome.assert_says(code, cause);
        assert_eq!(outcome.stderr.lines().count(), 1, "{outcome:#?}");
        assert_eq!(dir.list("."), ["edges", "loop"], "{args}");
    }
}

#[test]
fn an_ending_of_another_format_needs_the_format_to_be_named() {
    let dir = WorkDir::new();
    dir.stdout("run 2x2 --dir run");
    dir.run("export run --output plot.png")
        .assert_refused(".png");
    assert_eq!(dir.list("."), ["run"]);

    let named = dir.run("export run --output counts.tsv --format bfile");
    assert_contains(&named.stderr, "warning: ");
    assert!(dir.read("counts.tsv").starts_with("0 1\n"));
    for name in ["counts.txt", "counts", "counts.2x2"] {
        dir.stdout(&format!("export run --output {name}"));
        assert_eq!(dir.read(name), dir.stdout("export run"));
    }
}

#[test]
fn counts_that_cannot_be_written_as_asked_are_still_printed() {
    let dir = WorkDir::new();
    dir.stdout("table 2x4 --output other");
    let outcome = dir.run("run 2x3 --output report.html --table other");
    outcome.assert_says(2, "another puzzle");
    assert_contains(&outcome.stdout, "complete: 360 boards, radius 21");
}

#[test]
fn a_link_to_a_missing_file_is_followed_and_kept() {
    let dir = WorkDir::new();
    dir.stdout("run 2x2 --dir run");
    symlink("target", dir.join("link.csv")).unwrap();
    dir.stdout("export run --output link.csv");
    assert!(dir.join("link.csv").is_symlink());
    assert!(dir.read("target").starts_with("depth,count"));

    symlink("run/claim-0", dir.join("harmful")).unwrap();
    dir.run("export run --output harmful")
        .assert_refused("its own files");
}

#[test]
fn a_title_heads_the_output_and_the_puzzle_is_still_named() {
    let dir = WorkDir::new();
    dir.stdout("run 2x2 --dir run");
    for args in [
        "run --format table",
        "run --format markdown",
        "run --format svg",
        "run run --format svg",
        "run --format html",
    ] {
        let text = dir.stdout(&format!("export {args} --title my~<i>\u{1b}tray"));
        assert_contains(&text, "\u{fffd}tray");
        assert_contains(&text, "ray of 2 rows x 2 columns");
        assert_lacks(&text, "\u{1b}");
        assert_eq!(
            text.contains("my &lt;i&gt;"),
            !args.ends_with("table"),
            "{args}"
        );
    }
}

#[test]
fn a_quiet_run_does_not_note_that_its_csv_is_partial() {
    let outcome = WorkDir::new().run("run 2x2 --max-depth 1 --format csv --quiet");
    outcome.assert_says(0, "1,2,3");
    assert_eq!(outcome.stderr, "");
}
