//! Tests `table --tiles`, `solve --patterns`, and the manual's reader of pattern databases.

use crate::support::{WorkDir, assert_contains};
use puzgraph_engine::puzzle::Board;
use puzgraph_engine::table::PatternDatabase;
use std::process::Command;

const FARTHEST: &str = "867254301";

#[test]
fn built_databases_are_checked_and_solve_boards_of_their_puzzle() {
    let dir = WorkDir::new();
    let built = dir.json("table 3x3 --tiles 1,2,3,4 --additive --output a --json");
    assert_eq!(built["tiles"], serde_json::json!([1, 2, 3, 4]));
    assert_eq!(built, dir.json("table --verify a --json"));
    let counts = dir.json("run 3x3 --tiles 1,2,3,4 --additive --format json");
    assert_eq!(built["counts"], counts["counts"]);
    dir.stdout("table 3x3 --tiles 5,6,7,8 --additive --output b");

    let answer = dir.json(&format!(
        "solve {FARTHEST} --patterns a --patterns b --count --json"
    ));
    assert_eq!(answer["method"], "patterns");
    assert_eq!(answer["distance"], 31);
    assert_eq!(answer["count"], "40");
    // The board's taxicab sum is 21.
    assert!((23..=31).contains(&answer["lower_bound"].as_u64().unwrap()));
    assert!(answer["nodes"].as_u64().unwrap() > 31);

    // The file gives the puzzle and the metric.
    dir.stdout("table torus:2x3 --metric multi --tiles 1,2,3 --output c");
    let expected = dir.json("solve 540321 --puzzle torus:2x3 --metric multi --json");
    let answer = dir.json("solve 540321 --patterns c --json");
    assert_eq!(answer["moves"], expected["moves"]);

    dir.flip_bit("a", 4200);
    dir.run("table --verify a").assert_says(3, "damaged");
    dir.run(&format!("solve {FARTHEST} --patterns a"))
        .assert_says(3, "damaged");
}

#[test]
fn databases_that_do_not_suit_the_board_or_each_other_are_refused() {
    let dir = WorkDir::new();
    dir.stdout("table 3x3 --tiles 1,2 --additive --output a");
    dir.stdout("table 3x3 --tiles 2,3 --additive --output b");
    dir.stdout("table 3x3 --tiles 7,8 --output c");
    dir.stdout("table 2x2 --output table");
    for (args, cause) in [
        ("--patterns a --patterns b", "overlap in tile 2"),
        ("--patterns a --patterns c", "c is not additive"),
        (
            "--patterns a --goal blank-first",
            "another puzzle, goal or metric",
        ),
        (
            "--patterns a --metric multi",
            "another puzzle, goal or metric",
        ),
        (
            "--patterns a --puzzle torus:3x3",
            "another puzzle, goal or metric",
        ),
        ("--patterns table", "--tiles"),
        ("--patterns missing", "give a pattern database"),
        ("--table a", "not a table"),
    ] {
        dir.run(&format!("solve {FARTHEST} {args}"))
            .assert_refused(cause);
    }
    dir.run("table 3x3 --tiles 1,9 --output d").assert_code(2);
    dir.run("table 6x6 --tiles 1,2,3,4,5,6,7,8,9,10 --output d")
        .assert_code(2);
    assert_eq!(dir.list("."), ["a", "b", "c", "table"]);
}

#[test]
fn a_time_limit_is_spent_on_a_board_that_is_too_hard() {
    let dir = WorkDir::new();
    let mut tiles: Vec<String> = (0..36).rev().map(|tile| tile.to_string()).collect();
    tiles.swap(0, 1);
    let board = tiles.join(",");
    let stopped = dir.run(&format!("solve {board} --time-limit 1500ms"));
    stopped.assert_says(75, "needs at least");
}

#[test]
fn with_a_time_limit_a_hard_board_does_not_hold_up_the_others() {
    let dir = WorkDir::new();
    let mut tiles: Vec<String> = (0..36).rev().map(|tile| tile.to_string()).collect();
    tiles.swap(0, 1);
    let hard = tiles.join(",");
    dir.write("boards", format!("{hard}\n1,2,3,4,0,5,7,8,6\n"));
    for metric in ["single", "multi"] {
        let batch = dir.run(&format!(
            "solve --batch boards --metric {metric} --time-limit 1h"
        ));
        batch.assert_says(
            2,
            "line 1: this board is solvable, but cannot be solved optimally",
        );
        assert_contains(&batch.stderr, "--time-limit");
        assert_contains(&batch.stdout, &format!("line 2: 2 {metric}-tile moves"));
    }
    dir.run("cycles torus:8x8 --tiles 10,30,52 --time-limit 1h")
        .assert_says(2, "too far for a short search");
}

#[test]
fn the_reader_in_the_manual_agrees_with_the_library() {
    let page = include_str!("../../../docs/pattern-databases.md");
    let (_, rest) = page.split_once("```python\n").unwrap();
    let (program, _) = rest.split_once("```").unwrap();
    let dir = WorkDir::new();
    dir.write("read.py", program);

    let mut rng = fastrand::Rng::with_seed(17);
    for pattern in [
        "3x4 --blank 1,1 --tiles 2,5,11 --additive",
        "torus:2x3 --tiles 1,2,4,5 --additive",
        "2x3 --metric multi --tiles 1,2,3,4",
        "2x5 --tiles 1,2,3,4,5,6,7,8,9",
    ] {
        dir.stdout(&format!("table {pattern} --output database"));
        let database = PatternDatabase::open(dir.join("database")).unwrap();
        let mut tiles = database.pattern().puzzle().goal().tiles().to_vec();
        let mut python = Command::new("python3");
        python.current_dir(dir.path()).args(["read.py", "database"]);
        let mut expected = String::new();
        for _ in 0..20 {
            rng.shuffle(&mut tiles);
            python.arg(Vec::from_iter(tiles.iter().map(u32::to_string)).join(" "));
            match database
                .distance(&Board::new(tiles.clone()).unwrap())
                .unwrap()
            {
                Some(distance) => expected += &format!("{distance}\n"),
                None => expected += "None\n",
            }
        }
        let output = python.output().expect("this test needs python3");
        assert_eq!(
            String::from_utf8_lossy(&output.stdout),
            expected,
            "{output:?}"
        );
    }
}
