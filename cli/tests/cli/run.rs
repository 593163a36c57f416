//! `puzgraph run` and `resume`.

use assert_cmd::cargo::{cargo_bin, cargo_bin_cmd};
use serde_json::Value;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

/// The exit code, standard output and standard error of a command line.
pub fn puzgraph(dir: &Path, args: &str) -> (i32, String, String) {
    let output = cargo_bin_cmd!("puzgraph")
        .current_dir(dir)
        .args(args.split(' '))
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (
        output.status.code().unwrap(),
        text(output.stdout),
        text(output.stderr),
    )
}

fn json(dir: &Path, args: &str) -> Value {
    let (code, stdout, stderr) = puzgraph(dir, &format!("{args} --format json"));
    assert_eq!(code, 0, "{args}: {stderr}");
    serde_json::from_str(&stdout).unwrap()
}

fn names(dir: &Path) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(dir)
        .unwrap()
        .map(|file| file.unwrap().file_name())
        .collect();
    names.sort();
    names
        .into_iter()
        .map(|name| name.into_string().unwrap())
        .collect()
}

#[test]
fn counts_come_in_each_format_and_a_small_search_leaves_nothing() {
    let dir = tempfile::tempdir().unwrap();
    let (code, bfile, log) = puzgraph(dir.path(), "run 2x2 --format bfile");
    let terms: Vec<_> = bfile
        .lines()
        .filter(|line| !line.starts_with('#'))
        .collect();
    assert_eq!(
        (code, terms),
        (0, vec!["0 1", "1 2", "2 2", "3 2", "4 2", "5 2", "6 1"])
    );
    assert!(log.contains("2 rows x 2 columns"), "{log}");
    let csv = puzgraph(dir.path(), "run 2x2 --format csv --max-depth 2").1;
    assert_eq!(
        csv.lines().collect::<Vec<_>>(),
        ["depth,count,cumulative", "0,1,1", "1,2,3", "2,2,5"]
    );
    let line = json(dir.path(), "run 1x5 --blank 0,1");
    assert_eq!(
        (line["counts"].to_string(), &line["complete"]),
        ("[1,2,1,1]".into(), &true.into())
    );
    assert_eq!(
        json(dir.path(), "run 3x2 --blank 1,0")["counts"],
        json(dir.path(), "run 2X3 --blank 0,1")["counts"]
    );
    assert!(names(dir.path()).is_empty());
}

#[test]
fn a_bad_request_gets_one_line_and_touches_nothing() {
    let dir = tempfile::tempdir().unwrap();
    fs::create_dir(dir.path().join("mine")).unwrap();
    fs::write(dir.path().join("mine/thesis.tex"), "years of work").unwrap();
    json(dir.path(), "run 2x3 --dir held --max-depth 4");
    let held = || {
        (
            names(&dir.path().join("held")),
            fs::read(dir.path().join("held/manifest.json")).unwrap(),
        )
    };
    let before = held();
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
        let (code, stdout, stderr) = puzgraph(dir.path(), args);
        assert_eq!(
            (code, &*stdout, stderr.lines().count()),
            (2, "", 1),
            "{args}: {stderr}"
        );
        assert!(
            stderr.contains(cause) && stderr.contains("; "),
            "{args}: {stderr}"
        );
    }
    assert_eq!(names(dir.path()), ["held", "mine"]);
    assert_eq!(
        (names(&dir.path().join("mine")), held()),
        (vec!["thesis.tex".into()], before)
    );
}

#[test]
fn a_run_that_is_killed_again_and_again_ends_with_a_clean_run_s_counts() {
    // So little memory sends the last layers to the disk.
    const SEARCH: &str = "run 2x7 --blank 0,2 --max-depth 36 --memory 64MiB --threads 2";
    let (dir, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let clean = json(dir.path(), &format!("{SEARCH} --dir clean"));
    let (mut patience, mut kills) = (5, 0);
    loop {
        let mut command = Command::new(cargo_bin!("puzgraph"));
        command
            .current_dir(dir.path())
            .args(SEARCH.split(' '))
            .args(["--dir", "killed", "--quiet"]);
        let mut child = command.stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(rng.u64(patience..2 * patience)));
        child.kill().unwrap();
        match child.wait().unwrap().code() {
            Some(code) => break assert_eq!(code, 0),
            None => (patience, kills) = (2 * patience, kills + 1),
        }
    }
    assert!(kills >= 2, "the search was too short to be killed");
    assert_eq!(
        json(dir.path(), "resume killed --max-depth 36")["counts"],
        clean["counts"]
    );
    assert!(
        !names(&dir.path().join("killed"))
            .iter()
            .any(|name| name.starts_with('.'))
    );
}

#[test]
fn export_reads_a_run_and_never_writes_over_it() {
    let dir = tempfile::tempdir().unwrap();
    let ran = json(dir.path(), "run 2x4 --dir run --max-depth 20");
    assert_eq!(json(dir.path(), "export run"), ran);
    for output in ["run/manifest.json", "run/manifest.spare.json"] {
        assert_eq!(
            puzgraph(dir.path(), &format!("export run --output {output}")).0,
            2
        );
    }
    assert_eq!(json(dir.path(), "resume run")["complete"], true);
}
