//! Tests of `puzgraph run` and `puzgraph resume`.

use crate::support::{WorkDir, assert_contains, bfile_counts};
use serde_json::{Value, json};
use std::fs;
use std::process::Stdio;
use std::time::Duration;

/// Runs a command that prints a run's summary, and returns that as JSON.
#[track_caller]
fn summary(dir: &WorkDir, args: &str) -> Value {
    dir.json(&format!("{args} --format json"))
}

#[test]
fn counts_come_in_each_format_and_a_small_search_leaves_nothing() {
    let dir = WorkDir::new();
    let bfile = dir.run("run 2x2 --format bfile");
    bfile.assert_code(0);
    assert_eq!(bfile_counts(&bfile.stdout), [1, 2, 2, 2, 2, 2, 1]);
    assert_contains(&bfile.stderr, "2 rows x 2 columns");

    let csv = dir.stdout("run 2x2 --format csv --max-depth 2");
    assert_eq!(csv, "depth,count,cumulative\n0,1,1\n1,2,3\n2,2,5\n");

    let single_row = summary(&dir, "run 1x5 --blank 0,1");
    assert_eq!(single_row["counts"], json!([1, 2, 1, 1]));
    assert_eq!(single_row["complete"], true);

    let tall = summary(&dir, "run 3x2 --blank 1,0");
    let wide = summary(&dir, "run 2X3 --blank 0,1");
    assert_eq!(tall["counts"], wide["counts"]);
    assert!(dir.is_empty());
}

#[test]
fn a_bad_request_gets_one_line_and_touches_nothing() {
    let dir = WorkDir::new();
    fs::create_dir(dir.join("mine")).unwrap();
    dir.write("mine/thesis.tex", "years of work");
    dir.stdout("run 2x3 --dir held --max-depth 4");
    let files_before = dir.list("held");
    let manifest_before = dir.read("held/manifest.json");
    for (args, cause) in [
        ("run 0x3 --dir new", "0"),
        ("run 4x --dir new", "4x"),
        ("run 3x3 --blank 3,0 --dir new", "3,0"),
        ("run 9x9 --dir new", "9 rows x 9 columns"),
        ("run 3x3 --memory 1KiB --dir new", "memory"),
        ("run 3x3 --dir mine/thesis.tex/new", "mine/thesis.tex"),
        ("run 3x3 --dir mine", "thesis.tex"),
        ("run 3x2 --dir held", "another puzzle"),
        ("run 2x3 --blank 0,0 --dir held", "another home"),
        ("run 2x3 --metric multi --dir held", "another metric"),
        ("resume mine", "no run"),
        ("resume new", "no run"),
    ] {
        dir.run(args).assert_refused(cause);
    }
    assert_eq!(dir.list("."), ["held", "mine"]);
    assert_eq!(dir.list("mine"), ["thesis.tex"]);
    assert_eq!(dir.list("held"), files_before);
    assert_eq!(dir.read("held/manifest.json"), manifest_before);
}

#[test]
fn a_run_that_is_killed_again_and_again_ends_with_the_counts_of_a_clean_run() {
    // With so little memory, the last layers are written to the disk.
    const SEARCH: &str = "run 2x7 --blank 0,2 --max-depth 36 --memory 64MiB --threads 2";
    let dir = WorkDir::new();
    let clean = summary(&dir, &format!("{SEARCH} --dir clean"));

    // Each call lives about twice as long as the one before, until one finishes the search.
    let mut rng = fastrand::Rng::with_seed(1);
    let mut least_millis = 5;
    let mut kills = 0;
    loop {
        let mut command = dir.command(&format!("{SEARCH} --dir killed --quiet"));
        let mut child = command.stdout(Stdio::null()).spawn().unwrap();
        let millis = rng.u64(least_millis..2 * least_millis);
        std::thread::sleep(Duration::from_millis(millis));
        child.kill().unwrap();
        // A process that was killed has no exit code.
        if let Some(code) = child.wait().unwrap().code() {
            assert_eq!(code, 0);
            break;
        }
        least_millis *= 2;
        kills += 1;
    }
    assert!(kills >= 2, "the search was too short to be killed");
    let resumed = summary(&dir, "resume killed --max-depth 36");
    assert_eq!(resumed["counts"], clean["counts"]);
    for name in dir.list("killed") {
        assert!(!name.starts_with('.'), "the temporary file {name} is left");
    }
}

#[test]
fn export_reads_a_run_and_never_writes_over_it() {
    let dir = WorkDir::new();
    let printed = summary(&dir, "run 2x4 --dir run --max-depth 20");
    assert_eq!(summary(&dir, "export run"), printed);
    for output in ["run/manifest.json", "run/manifest.spare.json"] {
        dir.run(&format!("export run --output {output}"))
            .assert_code(2);
    }
    assert_eq!(summary(&dir, "resume run")["complete"], true);
}
