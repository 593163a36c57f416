//! Pattern spaces: `--tiles` and `--additive`.

use crate::support::{FORMATS, WorkDir, assert_contains, bfile_counts};
use serde_json::json;

const PATTERN: &str = "3x3 --blank 0,0 --tiles 4,1,2,3 --additive";

#[test]
fn a_pattern_is_searched_resumed_and_exported_in_every_format() {
    let dir = WorkDir::new();
    dir.stdout(&format!("run {PATTERN} --dir run --max-depth 6"));
    assert_contains(&dir.stdout("status run"), "pattern of tiles 1,2,3,4");
    let counts = bfile_counts(&dir.stdout("resume run --format bfile"));
    assert_eq!((counts.len(), counts.iter().sum()), (17, 5520u64));
    for format in FORMATS {
        dir.stdout(&format!("export run --format {format} --output {format}"));
    }
    for format in ["markdown", "html", "json"] {
        let command = "puzgraph run 3x3 --blank 0,0 --tiles 1,2,3,4 --additive";
        assert_contains(&dir.read(format), command);
    }
    assert_eq!(dir.stdout("export json --format json"), dir.read("json"));
    dir.stdout("compare run json bfile csv");
    dir.stdout("verify run --deep");
    assert_contains(&dir.stdout("verify json"), "to depth 16, by a plain search");
    assert_eq!(
        dir.json(&format!("plan {PATTERN} --json"))["states"],
        "5520"
    );
    assert_eq!(
        dir.json(&format!("group {PATTERN} --json"))["reachable"],
        "5520"
    );
    dir.run("run 3x3 --blank 0,0 --tiles 1,2,3,4 --dir run")
        .assert_refused("pattern");
}

#[test]
fn an_export_with_a_state_at_the_wrong_depth_is_contradicted() {
    let dir = WorkDir::new();
    let mut export = dir.json(&format!("run {PATTERN} --format json"));
    // Tiles 1 and 2 change places on the goal. No listed board has the other tiles in this order.
    let tiles = &mut export["samples"][0]["boards"][0]["tiles"];
    *tiles = json!([0, 2, 1, 3, 4, 8, 7, 6, 5]);
    dir.write("edited.json", export.to_string());
    dir.run("verify edited.json")
        .assert_says(3, "is listed at depth 0, but needs");
}

#[test]
fn the_boards_of_a_pattern_can_be_solved_and_need_at_least_their_depth() {
    let dir = WorkDir::new();
    dir.stdout("run 2x4 --tiles 1,5 --dir run");
    let boards = dir.stdout("boards 2x4 --tiles 1,5 --depth 9 --sample 3");
    let boards: Vec<&str> = boards.lines().filter(|it| !it.starts_with('#')).collect();
    assert_eq!(boards.len(), 3);
    for board in boards {
        let solved = dir.json(&format!(
            "solve {} --run run --json",
            board.replace(' ', "~")
        ));
        assert!(solved["distance"].as_u64().unwrap() >= 9, "{solved}");
    }
}

#[test]
fn a_bad_pattern_is_refused_before_any_work() {
    let dir = WorkDir::new();
    dir.run("run 3x3 --additive").assert_says(2, "--tiles");
    dir.run("run 15+4 --tiles 1").assert_says(2, "do not turn");
    for (args, cause) in [
        ("3x3 --tiles 1,9", "tile 9 is not on a board of 9 cells"),
        ("3x3 --tiles 1,2,1", "tile 1 is repeated"),
        ("3x3 --tiles 0,1", "0 is the blank"),
        ("3x3 --tiles 1,x", "`x` is no tile"),
        ("3x3 --tiles ,", "has no tile"),
        ("3x3 --tiles 1 --additive --metric multi", "do not add up"),
        ("3x3 --tiles 1 --engine general", "block engine"),
        ("6x6 --tiles 1,2,3,4,5,6,7,8,9,10", "at most 9 tiles"),
        ("7x7 --tiles 1", "up to 36 cells"),
        ("pancake:5 --tiles 1", "drop --tiles"),
    ] {
        dir.run(&format!("run {args} --dir run"))
            .assert_refused(cause);
        assert!(dir.is_empty(), "{args}");
    }
}
