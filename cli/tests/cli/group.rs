//! Tests of `puzgraph group`, and through it of every way to name a puzzle.

use crate::support::{WorkDir, assert_contains, utf16};

/// Returns a puzzle's group order, reachable boards, components and case, with spaces between them.
fn group_facts(dir: &WorkDir, args: &str) -> String {
    let group = dir.json(&format!("group {args} --json"));
    let fields = ["group_order", "reachable", "components", "case"];
    fields.map(|field| group[field].as_str().unwrap()).join(" ")
}

#[test]
fn every_spelling_names_its_puzzle() {
    let dir = WorkDir::new();
    let spreadsheet = "\u{feff}From;To;Twist\r\na;b;1\r\nb;c;0\r\nc;a;0\r\nd;e;0\r\n";
    dir.write("saved.csv", utf16(spreadsheet));
    for (args, expected) in [
        ("3×3 --blank 1,1 --metric multi", "20160 181440 2 bipartite"),
        ("torus:2X3", "120 720 1 not-bipartite"),
        ("1x4", "1 4 6 cut-vertex"),
        ("theta0", "120 840 6 theta0"),
        ("graph6:FhEK_ --blank 6", "120 840 6 theta0"),
        ("sparse6:CcM", "2 8 3 cut-vertex"),
        ("sparse6::CcM", "2 8 3 cut-vertex"),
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
        assert_eq!(group_facts(&dir, args), expected);
    }
    assert!(group_facts(&dir, "100x100").ends_with("000 2 bipartite"));
}

#[test]
fn the_text_names_the_theorem_and_a_derived_graph_says_so() {
    let outcome = WorkDir::new().run("group hyperbolic29");
    outcome.assert_says(0, "index 2 in the wreath product Z4 wr S29");
    outcome.assert_says(0, "twist theorem");
    assert_contains(&outcome.stderr, "derived");
    assert_contains(&outcome.stderr, "inferred");
}

#[test]
fn a_bad_puzzle_gets_one_line_with_cause_and_remedy() {
    let dir = WorkDir::new();
    dir.write("twist.txt", "0 1\n1 2 1\n");
    dir.write("huge.txt", "0 1\n".repeat(300_000));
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
        dir.run(&format!("group {args}")).assert_refused(cause);
    }
}

#[test]
fn a_graph_may_come_from_standard_input() {
    let dir = WorkDir::new();
    let path = "[(\"ne\u{301}\", \"b\"), (\"b\", \"c\")]".as_bytes();
    let outcome = dir.run_with_input("group graph:- --json --blank n\u{e9}", path);
    outcome.assert_says(0, r#""vertices":3"#);
    outcome.assert_says(0, r#""edges":2"#);
    dir.run_with_input("group graph:-", b"0 1\n1 1\n")
        .assert_refused("standard input: line 2: ");
    dir.run_with_input("apply --puzzle graph:- 120 -", b"0 1\n1 2\n")
        .assert_says(2, "standard input is already used");
}

#[test]
fn a_list_with_two_readings_is_asked_about() {
    let outcome = WorkDir::new().run_with_input("group graph:-", b"0 1 3\n1 2\n2 3\n");
    outcome.assert_refused("unless this is an adjacency list");
}
