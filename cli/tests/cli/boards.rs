//! Tests of the commands `solvable`, `solve`, `apply`, `table`, `stats` and `cycles`.

use crate::support::{WorkDir, field_of_each, number, utf16};
use serde_json::{Value, json};

/// Runs a command with `--json`, and returns its answer, whether that is yes or no.
#[track_caller]
fn answer(dir: &WorkDir, args: &str) -> Value {
    let outcome = dir.run(&format!("{args} --json"));
    serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{outcome:#?}"))
}

/// Asserts that `moves`, which may end in options, take `board` to its goal.
#[track_caller]
fn assert_solves(dir: &WorkDir, board: &str, moves: &str) {
    let replayed = answer(dir, &format!("apply {board} {moves}"));
    assert_eq!(replayed["solved"], true, "{board}: {moves}");
}

#[test]
fn known_boards_get_their_answers_and_the_solutions_replay() {
    let dir = WorkDir::new();
    for (board, distance) in [
        ("1~2~3~4/5~6~7~8/9~10~11~0/13~14~15~12", 1),
        ("102453 --size 2x3", 2),
        ("102453 --size 3x2", 16),
        ("4~6/2~5/0~1/7~3", 18),
        ("867254301", 31),
        ("-12345678 --goal blank-first", 0),
        ("812043765 --goal snail", 5),
        ("1234560 --puzzle theta0", 0),
        ("123456078 --metric multi", 1),
        ("1~2~3/0~5~4 --puzzle torus:2x3", 1),
    ] {
        let solution = answer(&dir, &format!("solve {board}"));
        assert_eq!(solution["solvable"], true, "{board}");
        assert_eq!(solution["distance"], distance, "{board}");
        assert_solves(&dir, board, &solution["tiles"].to_string());
        let tile_moves = solution["moves"].as_str().unwrap();
        assert_solves(&dir, board, &tile_moves.replace(' ', "~"));

        let solution = answer(&dir, &format!("solve {board} --moves blank"));
        let blank_moves = solution["moves"].as_str().unwrap().replace(' ', "");
        assert_solves(&dir, board, &format!("{blank_moves} --moves blank"));
    }
    let cache = if cfg!(target_os = "macos") {
        dir.join("Library/Caches/puzgraph")
    } else {
        dir.join(".cache/puzgraph")
    };
    assert!(cache.join("tray-3x3-home8-single.v1.table").is_file());

    let all = answer(&dir, "solve 647850321 --all --steps");
    assert_eq!(all["count"], "40");
    assert_eq!(all["harder"], "0");
    assert_eq!(all["solutions"].as_array().unwrap().len(), 40);
    assert_eq!(all["steps"][30], "1 2 3/4 5 6/7 8 0");
    let unquoted = dir.run("solve 1 2 3 4 - 5 7 8 6");
    unquoted.assert_says(0, "L U (direction of the tile)");
}

#[test]
fn an_unsolvable_board_exits_with_1_and_names_its_goal() {
    let dir = WorkDir::new();
    let board = "1~2~3~7/12~8~15~4/13~10~11~5/9~6~14~0";
    for command in ["solvable", "solve", "cycles --solve"] {
        dir.run(&format!("{command} {board}"))
            .assert_says(1, "goal blank-last; it is solvable with --goal blank-first");
    }
    dir.run(&format!("solvable {board} --explain"))
        .assert_says(1, "1 2 3 7 a 12 8 15 4 b 13 10 11 5 c 9 6 14");
    dir.run("solvable 123456708 --explain")
        .assert_says(0, "a taxicab distance of 1, which is odd");
    dir.run("solvable 120453 --size 3x2")
        .assert_says(1, "3 rows x 2 columns");
}

#[test]
fn on_a_twist_graph_a_swap_is_solvable_only_together_with_a_turn() {
    let dir = WorkDir::new();
    let other_tiles: String = (3..20).map(|tile| format!("~{tile}")).collect();
    for (first_tiles, solvable) in [
        ("1~2", true),
        ("1:1~2", false),
        ("2~1", false),
        ("2:1~1", true),
    ] {
        let board = format!("0~{first_tiles}{other_tiles}");
        let args = format!("solvable {board} --puzzle 15+4 --goal blank-first");
        assert_eq!(answer(&dir, &args)["solvable"], solvable, "{first_tiles}");
    }
}

#[test]
fn a_million_cells_are_answered() {
    let tiles_in_place: String = (3..1_000_000).map(|tile| format!("{tile} ")).collect();
    let board = format!("2 1 {tiles_in_place}0");
    let outcome = WorkDir::new().run_with_input("solvable --file -", board.as_bytes());
    outcome.assert_says(1, "1000 rows x 1000 columns");
}

#[test]
fn a_batch_answers_every_line_and_exits_with_its_highest_code() {
    let spreadsheet =
        "\u{feff}sep=,\r\n# mine\r\n1,2,3,4,,5,7,8,6\r\n,,,\r\n1 2/3 3\r\n213456780\r\n1 0/3 2\r\n";
    let outcome = WorkDir::new().run_with_input("solve --batch - --json", &utf16(spreadsheet));
    outcome.assert_says(2, "standard input, line 5: tile 3 is repeated");
    let answers: Value = outcome
        .stdout
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .collect();
    assert_eq!(field_of_each(&answers, "line"), json!([3, 5, 6, 7]));
    let solvable = field_of_each(&answers, "solvable");
    assert_eq!(solvable, json!([true, null, false, true]));
    let tiles = field_of_each(&answers, "tiles");
    assert_eq!(tiles, json!([[5, 6], null, null, [2]]));
}

#[test]
fn bad_input_exits_with_2_and_its_cause() {
    let dir = WorkDir::new();
    for (args, cause) in [
        ("solve", "no board was given"),
        ("solve 102453", "--size"),
        ("solve --file missing", "missing: "),
        ("solve 123456708 --goal spiral", "`spiral` is no goal"),
        ("solve 123456708 --table missing", "missing: "),
        ("apply 123456780 RDDD", "move 4, `D`, is illegal"),
        ("apply 123456780 U10000000000", "`U10000000000`"),
        ("table 5x5 --output table", "up to 20 cells"),
        ("stats 5x5", "give a depth limit"),
        ("cycles 3x3 --tiles 1,2,9", "from 1 to 8"),
    ] {
        dir.run(args).assert_says(2, cause);
    }
    assert!(dir.is_empty());
}

#[test]
fn a_table_supplies_its_puzzle_and_its_damage_exits_with_3() {
    let dir = WorkDir::new();
    let solve = "solve 0~2~1~4~3~6~5~7 --table table";
    dir.run("table 4x2 --metric multi --output table")
        .assert_says(0, "20,160 boards");
    assert_eq!(answer(&dir, solve)["distance"], 2);
    dir.run("solve 123456708 --table table")
        .assert_says(2, "the table of another puzzle");
    dir.run("table theta0 --output theta")
        .assert_says(0, "840 boards");
    dir.run("solve 0123456 --table theta")
        .assert_says(0, "goal blank-first");
    dir.run("table --verify table")
        .assert_says(0, "4 rows x 2 columns");

    dir.flip_bit("table", 9000);
    for args in ["table --verify table", solve] {
        dir.run(args).assert_says(3, "table is damaged");
    }
}

#[test]
fn a_run_supplies_its_puzzle_its_metric_and_its_goal() {
    let dir = WorkDir::new();
    for (name, puzzle) in [
        ("graph", "theta0"),
        ("tray", "2x3 --blank 0,1 --metric multi"),
    ] {
        let export = dir.stdout(&format!("run {puzzle} --dir {name} --format json"));
        dir.write("export.json", &export);
        let summary: Value = serde_json::from_str(&export).unwrap();
        let board = &summary["farthest"][0]["tiles"];
        for run in [name, "export.json"] {
            let solution = answer(&dir, &format!("solve {board} --run {run}"));
            assert_eq!(solution["distance"], summary["radius"], "{puzzle}");
            let moves = format!("{} --run {run}", solution["tiles"]);
            assert_solves(&dir, &board.to_string(), &moves);
            let verdict = dir.run(&format!("solvable {board} --run {run}"));
            verdict.assert_says(0, "solvable: ");
            assert_eq!(verdict.stderr, "");
        }
    }
    dir.run("solve 102345 --run tray --size 3x2")
        .assert_says(2, "cannot be used with");
    dir.run("solve 102345 --run nowhere")
        .assert_says(2, "--run: ");
}

#[test]
fn the_differing_default_goals_on_a_graph_are_pointed_out() {
    let dir = WorkDir::new();
    for (args, is_noted) in [
        ("run theta0", true),
        ("stats theta0", true),
        ("solve 1234560 --puzzle theta0", true),
        ("solvable 1234560 --puzzle theta0", true),
        ("run theta0 --blank 6", false),
        ("run 2x2", false),
        ("solvable 1234560 --puzzle theta0 --goal blank-last", false),
        ("solvable 0123456 --puzzle theta0 --blank 0", false),
    ] {
        let notes = dir.run(args).stderr;
        assert_eq!(notes.contains("--run RUN or --blank 0"), is_noted, "{args}");
    }
}

#[test]
fn a_time_limit_exits_with_75() {
    let dir = WorkDir::new();
    let farthest = "0~12~9~13/15~11~10~14/3~7~2~5/4~8~6~1";
    dir.run(&format!("solve {farthest} --time-limit 0s"))
        .assert_says(75, "needs at least");
    dir.run("table 3x4 --output table --time-limit 0s")
        .assert_says(75, "the time limit has passed");
}

#[test]
fn stats_gives_the_known_figures_of_the_eight_puzzle() {
    let dir = WorkDir::new();
    let stats = answer(&dir, "stats 3x3");
    assert_eq!(
        field_of_each(&stats["gaps"], "count"),
        json!([2351, 6571, 19036, 37505, 48790, 40029, 20326, 5891, 869, 72])
    );
    let by_blank = field_of_each(&stats["by_blank"], "count");
    assert_eq!(by_blank, Value::from([20160; 9]));
    assert!((number(&stats["mean"]) * 181_440.0 - 3_986_672.0).abs() < 1e-6);
    assert_eq!(
        stats["farthest"],
        json!(["6 4 7/8 5 0/3 2 1", "8 6 7/2 5 4/3 0 1"])
    );
    dir.run("stats 3x3")
        .assert_says(0, "100,800 at an even distance");
    dir.run("stats 4x4 --max-depth 2")
        .assert_says(0, "7 within 2 moves (a partial search)");
}

#[test]
fn cycles_counts_the_tours_of_the_eight_puzzle_and_solves_by_them() {
    let dir = WorkDir::new();
    assert_eq!(answer(&dir, "cycles 3x3")["total"], 112);
    dir.run("cycles 3x3 --tiles 5,6,8")
        .assert_says(0, "(5 6 8) in 4 moves");
    let solution = answer(&dir, "cycles --solve 867254301");
    assert_solves(&dir, "867254301", &solution["tiles"].to_string());
}
