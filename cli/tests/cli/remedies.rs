//! Tests that an error names the command or flag that remedies it, however it is printed.

use crate::run::puzgraph;
use std::fs;
use std::path::Path;

/// Asserts that a command fails, and that one line of its errors has all of `names`.
#[track_caller]
fn assert_names(dir: &Path, args: &str, names: &[&str]) {
    let (code, _, stderr) = puzgraph(dir, args);
    assert!(code >= 2, "{args}: {stderr}");
    let has_all = |line: &str| names.iter().all(|name| line.contains(name));
    assert!(stderr.lines().any(has_all), "{args}: {stderr}");
}

#[test]
fn an_error_about_a_board_or_table_names_its_remedy() {
    let temp = tempfile::tempdir().unwrap();
    let dir = temp.path();
    fs::write(dir.join("boards"), "102453\n").unwrap();
    assert_names(dir, "solvable 102453", &["ambiguous", "--size"]);
    assert_names(dir, "solvable --file boards", &["ambiguous", "--size"]);
    assert_names(dir, "solvable --batch boards", &["line 1", "--size"]);
    let (_, json, _) = puzgraph(dir, "solvable --batch boards --json");
    assert!(json.contains("--size"), "{json}");

    assert_names(dir, "table --verify boards", &["`puzgraph table`"]);
    assert_names(dir, "table 5x5 --output table", &["`puzgraph solve`"]);
    let odd_board = "cycles --puzzle torus:2x3 --solve 213450 --cache-dir cache";
    assert_names(dir, odd_board, &["3-cycles alone", "`puzgraph solve`"]);
}

#[test]
fn an_error_about_a_run_names_its_remedy() {
    let temp = tempfile::tempdir().unwrap();
    let dir = temp.path();
    assert_names(dir, "status absent", &["no run here", "`puzgraph run`"]);
    #[cfg(not(feature = "mpi"))]
    assert_names(dir, "run 2x2 --ranks 2", &["--features mpi", "--ranks"]);

    let (code, _, stderr) = puzgraph(dir, "run 3x3 --max-depth 9 --dir run --data-dir disk");
    assert_eq!(code, 0, "{stderr}");
    fs::rename(dir.join("disk"), dir.join("moved")).unwrap();
    assert_names(dir, "resume run", &["--data-dir", "verify --repair`"]);
    assert_names(dir, "verify run", &["missing", "--data-dir"]);
    assert_names(dir, "verify run --repair", &["missing", "--data-dir"]);
}
