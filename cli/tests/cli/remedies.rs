//! Tests that an error names the command or flag that remedies it, however it is printed.

use crate::support::{WorkDir, assert_contains};
use std::fs;

/// Asserts that a command fails, and that one line of its errors has all of `names`.
#[track_caller]
fn assert_names(dir: &WorkDir, args: &str, names: &[&str]) {
    let outcome = dir.run(args);
    assert!(outcome.code >= 2, "{outcome:#?}");
    let has_all = |line: &str| names.iter().all(|name| line.contains(name));
    assert!(outcome.stderr.lines().any(has_all), "{outcome:#?}");
}

#[test]
fn an_error_about_a_board_or_table_names_its_remedy() {
    let dir = &WorkDir::new();
    dir.write("boards", "102453\n");
    assert_names(dir, "solvable 102453", &["ambiguous", "--size"]);
    assert_names(dir, "solvable --file boards", &["ambiguous", "--size"]);
    assert_names(dir, "solvable --batch boards", &["line 1", "--size"]);
    assert_contains(&dir.run("solvable --batch boards --json").stdout, "--size");

    assert_names(dir, "table --verify boards", &["`puzgraph table`"]);
    assert_names(dir, "table 5x5 --output table", &["`puzgraph solve`"]);
    let odd_board = "cycles --puzzle torus:2x3 --solve 213450";
    assert_names(dir, odd_board, &["3-cycles alone", "`puzgraph solve`"]);
}

#[test]
fn an_error_about_a_run_names_its_remedy() {
    let dir = &WorkDir::new();
    assert_names(dir, "status absent", &["no run here", "`puzgraph run`"]);
    #[cfg(not(feature = "mpi"))]
    assert_names(dir, "run 2x2 --ranks 2", &["--features mpi", "--ranks"]);

    dir.stdout("run 3x3 --max-depth 9 --dir run --data-dir disk");
    fs::rename(dir.join("disk"), dir.join("moved")).unwrap();
    assert_names(dir, "resume run", &["--data-dir", "verify --repair`"]);
    assert_names(dir, "verify run", &["missing", "--data-dir"]);
    assert_names(dir, "verify run --repair", &["missing", "--data-dir"]);
}

#[test]
fn a_copy_that_is_refused_a_data_directory_is_told_the_way_out() {
    let dir = &WorkDir::new();
    dir.stdout("run 3x3 --max-depth 9 --dir run --data-dir disk");
    fs::create_dir(dir.join("copy")).unwrap();
    for name in dir.list("run") {
        dir.write(&format!("copy/{name}"), dir.read(&format!("run/{name}")));
    }
    assert_names(
        dir,
        "resume copy",
        &["belongs to", "a --data-dir of its own"],
    );
    let counts = dir.stdout("resume copy --data-dir other --format bfile");

    fs::rename(dir.join("run"), dir.join("renamed")).unwrap();
    assert_eq!(dir.stdout("resume renamed --format bfile"), counts);
    assert_eq!(dir.list("disk").len(), 1);
}
