//! Tests of the command and the edges with which an export lets its reader repeat the run.

use crate::support::WorkDir;
use assert_cmd::cargo::cargo_bin;
use serde_json::{Value, json};
use std::process::Command;

/// Runs a line of shell in an empty directory, and returns the JSON export of its run.
fn repeat(line: &str) -> Value {
    let dir = WorkDir::new();
    let script = format!("puzgraph() {{ \"$0\" \"$@\"; }}\n{line} --format json");
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(script).arg(cargo_bin!("puzgraph"));
    let output = shell.current_dir(dir.path()).output().unwrap();
    assert!(output.status.success(), "{line}: {output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn the_command_of_an_export_repeats_its_run_without_any_file() {
    let dir = WorkDir::new();
    dir.write("named", "d b\nb it's\nit's d\nit's a\na d\n");
    dir.write("from-one", "3 1\n1 2\n2 3\n3 4\n4 5\n5 1\n");
    dir.write("twisted", "a b 1\nb c 0\nc a 0\nc d 0\nd a 0\n");
    for args in [
        "2x3",
        "3x2 --blank 1,0 --metric multi",
        "torus:2x3 --blank 0,0",
        "4x4 --max-depth 6",
        "theta0 --blank 3",
        "15+4 --max-depth 4",
        "graph:named --blank a",
        "graph:from-one",
        "graph:twisted --sides 3 --blank b --max-depth 5",
    ] {
        let first = dir.json(&format!("run {args} --format json"));
        let again = repeat(first["provenance"]["command"].as_str().unwrap());
        for field in ["counts", "by_blank", "farthest", "complete"] {
            assert_eq!(again[field], first[field], "{args}: {field}");
        }
    }
}

#[test]
fn json_gives_the_edges_of_a_graph_by_name() {
    let dir = WorkDir::new();
    dir.write("twisted", "a b\nb c\nc a 1\n");
    let graph = dir.json("run graph:twisted --sides 3 --format json");
    let edges = json!([
        { "from": "a", "to": "b", "twist": 0 },
        { "from": "a", "to": "c", "twist": 2 },
        { "from": "b", "to": "c", "twist": 0 },
    ]);
    assert_eq!(graph["provenance"]["edges"], edges);

    let tray = dir.json("run 2x3 --blank 0,1 --max-depth 4 --format json");
    assert!(tray["provenance"]["edges"].is_null());
    let command = "puzgraph run 2x3 --blank 0,1 --max-depth 4";
    assert_eq!(tray["provenance"]["command"], command);
}
