//! Tests of Cayley graphs in each command that takes a PUZZLE or a run.

use crate::support::{FORMATS, WorkDir, assert_contains};
use serde_json::{Value, json};

/// The lines of a listing that are not comments.
fn listed(text: &str) -> Vec<&str> {
    text.lines().filter(|line| !line.starts_with('#')).collect()
}

#[test]
fn the_families_have_their_known_growth() {
    let dir = WorkDir::new();
    for (spec, counts) in [
        ("pancake:5", json!([1, 4, 12, 35, 48, 20])),
        ("coxeter:4", json!([1, 3, 5, 6, 5, 3, 1])),
        ("cyclic-coxeter:4", json!([1, 4, 10, 8, 1])),
        ("transpositions:5", json!([1, 10, 35, 50, 24])),
        ("reversals:4", json!([1, 6, 15, 2])),
        ("lrx:4", json!([1, 3, 5, 6, 5, 3, 1])),
        ("topspin:4,4", json!([1, 3, 3, 1])),
        ("lrx:2", json!([1, 1])),
        ("pancake:1", json!([1])),
    ] {
        let export = dir.json(&format!("run {spec} --format json"));
        assert_eq!(export["counts"], counts, "{spec}");
        let provenance = &export["provenance"];
        assert_eq!(provenance["checks"]["total"], "passed");
        assert_eq!(provenance["command"], format!("puzgraph run {spec}"));
    }
}

#[test]
fn a_run_keeps_its_generators_and_its_start_for_every_command() {
    let dir = WorkDir::new();
    dir.write("moves.txt", "\u{feff}# LRX\r\n(1,2)\r\n(1,2,3,4,5)\r\n");
    let first = dir.run("run perm:moves.txt --start 7,7,8,8,9 --dir run --max-depth 2");
    first.assert_code(0);
    assert_contains(&first.stderr, "added 1 missing inverse, (1,5,4,3,2)");
    std::fs::remove_file(dir.join("moves.txt")).unwrap();
    assert_eq!(dir.json("status run --json")["complete"], false);
    dir.stdout("resume run --output run.json");

    let export: Value = serde_json::from_str(&dir.read("run.json")).unwrap();
    let recorded = &export["provenance"]["permutations"];
    let moves = json!([[1, 0, 2, 3, 4], [1, 2, 3, 4, 0], [4, 0, 1, 2, 3]]);
    assert_eq!(recorded["generators"], moves);
    assert_eq!(recorded["start"], json!([7, 7, 8, 8, 9]));
    assert_eq!(export["total"], "30");
    assert_eq!(
        export["provenance"]["command"],
        "puzgraph run 'perm:[[1,0,2,3,4],[1,2,3,4,0]]' --start 7,7,8,8,9"
    );

    let farthest = dir.stdout("boards lrx:5 --start 77889 --farthest");
    for source in ["run", "run.json"] {
        let boards = dir.stdout(&format!("boards {source} --farthest"));
        let (mut own, mut expected) = (listed(&boards), listed(&farthest));
        own.sort_unstable();
        expected.sort_unstable();
        assert_eq!(own, expected);
        let sample = dir.stdout(&format!("boards {source} --depth 2 --sample 2"));
        assert_eq!(listed(&sample).len(), 2);
    }
    for format in FORMATS {
        let text = dir.stdout(&format!("export run --format {format}"));
        assert_eq!(
            text,
            dir.stdout(&format!("export run.json --format {format}"))
        );
        if ["table", "markdown", "html"].contains(&format) {
            assert_contains(&text, "with 1 inverse added");
            assert_contains(&text, listed(&farthest)[0]);
        }
    }
    dir.stdout("verify run.json");
    dir.stdout("verify run --deep");
    dir.stdout("export run --format bfile --output b.txt");
    dir.stdout("compare run run.json b.txt");
}

#[test]
fn an_edited_export_is_contradicted() {
    let dir = WorkDir::new();
    let sound = dir.json("run coxeter:5 --format json");
    type Edit = fn(&mut Value);
    let edits: [(Edit, &str); 3] = [
        (|it| it["farthest"][0] = json!([4, 3, 2, 1, 1]), "no room"),
        (
            |it| it["provenance"]["permutations"]["generators"][0] = json!([2, 1, 0, 3, 4]),
            "its generators give",
        ),
        (
            |it| it["provenance"]["permutations"]["start"] = json!([1, 0, 2, 3, 4]),
            "lies at another",
        ),
    ];
    for (edit, cause) in edits {
        let mut export = sound.clone();
        edit(&mut export);
        dir.write("edited.json", export.to_string());
        let outcome = dir.run("verify edited.json");
        outcome.assert_code(3);
        assert_contains(&outcome.stderr, cause);
    }
}

#[test]
fn a_group_and_a_plan_need_no_search() {
    let dir = WorkDir::new();
    let group = dir.json("group topspin:20,4 --json");
    assert_eq!(group["group_order"], "2432902008176640000");
    assert_eq!(group["group"], "symmetric group S20");
    let group = dir.json("group perm:(1,2,3),(4,5) --start 0,1,2,3,3 --json");
    assert_eq!(
        (&group["group_order"], &group["reachable"]),
        (&json!("6"), &json!("3"))
    );
    let plan = dir.json("plan pancake:12 --json");
    let states: f64 = plan["states"].as_str().unwrap().parse().unwrap();
    assert!((states / 479_001_600.0 - 1.0).abs() < 0.01);
    assert!(dir.is_empty());
}

#[test]
fn what_makes_no_sense_is_refused() {
    let dir = WorkDir::new();
    dir.stdout("run lrx:4 --dir run");
    for (args, cause) in [
        ("run lrx:4 --blank 0", "drop --blank"),
        ("plan lrx:4 --metric single", "drop --metric"),
        ("group lrx:4 --sides 2", "drop --sides"),
        ("run 2x2 --start 0,1,2,3", "drop --start"),
        ("run lrx:4 --start 0,1", "--start: the start has 2 items"),
        ("run lrx:4 --start 0,0,1,1 --engine block", "items that all"),
        ("run lrx:65", "limit of 64"),
        ("run lrx:47", "192 bits"),
        ("run transpositions:21", "generator 201"),
        ("run topspin:12", "topspin:20,4"),
        ("run topspin:4,5", "cannot reverse 5"),
        ("run perm:missing.txt", "missing.txt"),
        ("run perm:", "no generator"),
        ("boards run --start 0,1,2,3 --farthest", "is a run"),
        ("stats lrx:4", "is a Cayley graph"),
        ("table lrx:4 --output table", "is a Cayley graph"),
        ("solve 1~0~2~3 --puzzle lrx:4", "is a Cayley graph"),
        ("solve 1~0~2~3 --run run", "no boards to slide"),
    ] {
        let outcome = dir.run(args);
        outcome.assert_code(2);
        assert_contains(&outcome.stderr, cause);
    }
    assert_eq!(dir.list("."), ["run"]);
}

#[test]
fn transpositions_that_are_read_as_a_graph_get_a_hint() {
    let outcome = WorkDir::new().run_with_input("group graph:-", b"(1,2)\n(2,3)\n");
    assert_contains(&outcome.stderr, "perm:FILE");
}
