//! `puzgraph group`, and through it every way to name a puzzle.

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;
use std::fs;
use std::path::Path;
use std::process::Output;

fn group(dir: &Path, args: &str) -> Output {
    cargo_bin_cmd!("puzgraph")
        .current_dir(dir)
        .arg("group")
        .args(args.split(' '))
        .output()
        .unwrap()
}

/// Order, reachable boards, components and case.
fn facts(dir: &Path, args: &str) -> String {
    let object: Value =
        serde_json::from_slice(&group(dir, &format!("{args} --json")).stdout).expect(args);
    ["group_order", "reachable", "components", "case"]
        .map(|key| object[key].as_str().unwrap())
        .join(" ")
}

#[test]
fn every_spelling_names_its_puzzle() {
    let dir = tempfile::tempdir().unwrap();
    let saved = "\u{feff}From;To;Twist\r\na;b;1\r\nb;c;0\r\nc;a;0\r\nd;e;0\r\n";
    fs::write(
        dir.path().join("saved.csv"),
        saved
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    )
    .unwrap();
    for (args, expected) in [
        ("3×3 --blank 1,1 --metric multi", "20160 181440 2 bipartite"),
        ("torus:2X3", "120 720 1 not-bipartite"),
        ("1x4", "1 4 6 cut-vertex"),
        ("theta0", "120 840 6 theta0"),
        ("graph6:FhEK_ --blank 6", "120 840 6 theta0"),
        (
            "15+4 --sides 4",
            "16718775295186229425864704000 334375505903724588517294080000 2 twist-bipartite",
        ),
        ("graph:saved.csv --sides 2", "4 12 480 disconnected"),
        (
            "graph:saved.csv --sides 2 --blank e",
            "1 2 480 disconnected",
        ),
    ] {
        assert_eq!(facts(dir.path(), args), expected);
    }
    assert!(facts(dir.path(), "100x100").ends_with("000 2 bipartite"));
}

#[test]
fn the_text_names_the_theorem_and_a_derived_graph_says_so() {
    let output = group(Path::new("."), "hyperbolic29");
    let (stdout, stderr) = (
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr),
    );
    assert!(
        stdout.contains("index 2 in the wreath product Z4 wr S29")
            && stdout.contains("twist theorem"),
        "{stdout}"
    );
    assert!(
        stderr.contains("derived") && stderr.contains("inferred"),
        "{stderr}"
    );
}

#[test]
fn a_bad_puzzle_gets_one_line_with_cause_and_remedy() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("twist.txt"), "0 1\n1 2 1\n").unwrap();
    fs::write(dir.path().join("huge.txt"), "0 1\n".repeat(300_000)).unwrap();
    for (args, cause) in [
        ("0x3", "has no cells"),
        ("4x", "`4x` is not a size"),
        ("torus:", "is not a size"),
        ("99999999999999999999x2", "past the limit"),
        ("1000x1000", "past the limit of 10000 cells"),
        ("klein", "`klein` is not a puzzle"),
        ("twist.txt", "write graph:twist.txt"),
        ("3x3 --blank 3,0", "--blank: 3,0 is off a grid"),
        ("3x3 --blank -1,0", "--blank: `-1,0` is not a cell"),
        ("3x3 --sides 4", "--sides 4: tiles never turn"),
        ("theta0 --blank 7", "--blank: the graph has no vertex `7`"),
        (
            "theta0 --metric multi",
            "--metric: multi-tile moves need rows",
        ),
        ("graph:", "names no file"),
        ("graph:missing.txt", "missing.txt: "),
        ("graph:.", "a graph file that you can read"),
        (
            "graph:twist.txt",
            "twist.txt: line 2: the edge has a twist of 1",
        ),
        (
            "graph:huge.txt",
            "huge.txt: line 262145: the file is past the limit of 1 MiB",
        ),
        ("graph6:0", "is not graph6"),
    ] {
        let output = group(dir.path(), args);
        let error = String::from_utf8_lossy(&output.stderr);
        assert_eq!(
            (
                output.status.code(),
                error.lines().count(),
                output.stdout.len()
            ),
            (Some(2), 1, 0),
            "{error}"
        );
        assert!(error.contains(cause) && error.contains("; "), "{error}");
    }
}
