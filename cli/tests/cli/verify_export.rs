//! Tests of `puzgraph verify` on a JSON export, and of the checks that `export` makes again.

use crate::support::{WorkDir, assert_contains, assert_lacks};
use serde_json::{Value, json};

/// An export of the 2x2 tray from the first release, and one with edges and samples.
const FIRST_FORM: &str = include_str!("samples/2x2.v1.json");
const WITH_SAMPLES: &str = include_str!("samples/2x2.v1.samples.json");

type Edit = fn(&mut Value);

/// Asserts that each edit of the export `sound` is contradicted, with a message that has its text.
#[track_caller]
fn assert_contradicted(dir: &WorkDir, sound: &Value, edits: &[(Edit, &str)]) {
    for (edit, cause) in edits {
        let mut export = sound.clone();
        edit(&mut export);
        dir.write("saved", export.to_string());
        let outcome = dir.run("verify saved");
        outcome.assert_says(3, cause);
        assert_contains(&outcome.stdout, "contradicted");
    }
}

fn swap(list: &mut Value, a: usize, b: usize) {
    list.as_array_mut().unwrap().swap(a, b);
}

#[test]
fn stored_exports_are_verified_as_far_as_they_go() {
    let dir = WorkDir::new();
    dir.write("first", FIRST_FORM);
    dir.run("verify first")
        .assert_says(0, "1 of 1 within reach");
    dir.write("saved", WITH_SAMPLES);
    dir.run("verify saved")
        .assert_says(0, "12 of 12 within reach");
    let again = dir.json("export saved --format json");
    let stored: Value = serde_json::from_str(WITH_SAMPLES).unwrap();
    assert_eq!(again["samples"], stored["samples"]);
    assert_eq!(again["layer_edges"], stored["layer_edges"]);
    let fresh = dir.json("run 2x2 --format json");
    assert_eq!(fresh["layer_edges"], stored["layer_edges"]);
    dir.run("verify saved --repair").assert_refused("directory");
    let deep = dir.run("verify saved --deep");
    deep.assert_says(0, "no contradiction");
    assert_contains(&deep.stderr, "--deep builds no layer again");
}

#[test]
fn boards_that_were_not_solved_are_not_counted() {
    let dir = WorkDir::new();
    dir.stdout("run 5x5 --max-depth 5 --samples 2 --output saved.json");
    dir.run("verify saved.json")
        .assert_says(0, "11 of 11 within reach, to depth 5");
    let hurried = dir.run("verify saved.json --time-limit 1ns");
    hurried.assert_says(0, "0 of 11 within reach; a longer --time-limit");
}

#[test]
fn each_edit_is_a_contradiction() {
    let dir = WorkDir::new();
    // No counts of this puzzle are published, so each edit must be found in another way.
    let sound = dir.json("run torus:2x3 --format json");
    dir.write("saved", sound.to_string());
    dir.run("verify saved").assert_says(0, "no contradiction");

    let edits: [(Edit, &str); 11] = [
        (|it| it["mean"] = json!(3.5), "`mean`"),
        (|it| it["radius"] = json!(99), "`radius`"),
        (|it| it["widest"]["depth"] = json!(1), "`widest`"),
        (|it| it["farthest_count"] = json!(99), "`farthest_count`"),
        (|it| it["provenance"]["metric"] = json!("multi"), "`metric`"),
        (|it| it["total"] = json!("1"), "do not add up"),
        (|it| it["farthest"] = json!([]), "farthest boards"),
        (|it| it["by_blank"] = json!([]), "blank's cell"),
        (
            |it| it["provenance"]["checks"]["published"] = json!("passed"),
            "`published`",
        ),
        (
            |it| {
                swap(&mut it["counts"], 3, 5);
                swap(&mut it["by_blank"], 3, 5);
            },
            "moves that were made from depth 3",
        ),
        (
            |it| {
                let board = it["samples"][5]["boards"][0].take();
                it["samples"] = json!([{"depth": 7, "boards": [board]}]);
            },
            "is listed at depth 7, but needs 5 moves",
        ),
    ];
    assert_contradicted(&dir, &sound, &edits);
}

#[test]
fn the_edges_of_an_export_must_balance() {
    let edits: [(Edit, &str); 4] = [
        (|it| it["layer_edges"] = json!([]), "`balanced_layers`"),
        (
            |it| it["layer_edges"][3]["level"] = json!(1),
            "made from depth 3",
        ),
        (
            |it| it["layer_edges"][6]["up"] = json!(1),
            "beyond the last layer",
        ),
        (
            |it| it["layer_edges"][3] = json!({"down": 1, "level": 0, "up": 3}),
            "back from depth 3",
        ),
    ];
    let sound = serde_json::from_str(WITH_SAMPLES).unwrap();
    assert_contradicted(&WorkDir::new(), &sound, &edits);
}

#[test]
fn the_listed_edges_of_a_graph_must_be_those_that_were_searched() {
    let dir = WorkDir::new();
    dir.write("triangle", "a b\nb c\nc a\n");
    let sound = dir.json("run graph:triangle --format json");
    dir.write("saved", sound.to_string());
    dir.run("verify saved").assert_says(0, "no contradiction");

    let edits: [(Edit, &str); 2] = [
        (|it| it["provenance"]["edges"] = json!([]), "`edges`"),
        (
            |it| it["provenance"]["edges"][0]["to"] = json!("d"),
            "`edges`",
        ),
    ];
    assert_contradicted(&dir, &sound, &edits);
}

#[test]
fn an_export_never_repeats_a_check_that_it_was_only_told_of() {
    let dir = WorkDir::new();
    let mut export = dir.json("run 2x3 --format json");
    swap(&mut export["counts"], 3, 5);
    swap(&mut export["by_blank"], 3, 5);
    dir.write("swapped", export.to_string());
    dir.run("export swapped")
        .assert_says(3, "which has been published");
    export["by_blank"] = json!([]);
    dir.write("emptied", export.to_string());
    dir.run("export emptied").assert_says(3, "fails a check");

    let mut export = dir.json("run torus:2x3 --format json");
    export["provenance"]["checks"]["published_through"] = json!(99);
    dir.write("boastful", export.to_string());
    assert_lacks(&dir.stdout("export boastful"), "agree");
}

#[test]
fn an_export_of_any_size_is_read_whole() {
    let dir = WorkDir::new();
    let (start, end) = FIRST_FORM.split_at(1);
    dir.write("large", [start, &" ".repeat(257 << 20), end].concat());
    assert_contains(&dir.stdout("export large --format bfile"), "6 1\n");
}
