//! `solvable`, `solve`, `apply`, `table`, `stats` and `cycles`.

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::{Value, json};
use std::fs;
use tempfile::TempDir;

/// A working directory that is also the home directory, so that the user's own cache is never touched.
struct Home(TempDir);

struct Answer {
    code: i32,
    out: String,
    err: String,
}

impl Answer {
    fn objects(&self) -> Vec<Value> {
        self.out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    #[track_caller]
    fn says(&self, code: i32, text: &str) {
        let Self { out, err, .. } = self;
        assert!(
            self.code == code && if code < 2 { out } else { err }.contains(text),
            "{}\n{out}{err}",
            self.code
        );
    }
}

impl Home {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Runs a command line whose arguments are parted by spaces. In an argument, `~` stands for a space.
    fn pipe(&self, input: &[u8], line: &str) -> Answer {
        let mut command = cargo_bin_cmd!("puzgraph");
        command
            .current_dir(&self.0)
            .env_remove("PUZGRAPH_CACHE_DIR")
            .env_remove("XDG_CACHE_HOME");
        command
            .env("HOME", self.0.path())
            .args(line.split(' ').map(|word| word.replace('~', " ")));
        let output = command.write_stdin(input).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Answer {
            code: output.status.code().unwrap(),
            out,
            err,
        }
    }

    fn run(&self, line: &str) -> Answer {
        self.pipe(b"", line)
    }

    fn json(&self, line: &str) -> Value {
        let answer = self.run(&format!("{line} --json"));
        answer
            .objects()
            .pop()
            .unwrap_or_else(|| panic!("{line}: {}", answer.err))
    }
}

#[test]
fn known_boards_get_their_answers_and_the_solutions_replay() {
    let home = Home::new();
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
        let answer = home.json(&format!("solve {board}"));
        assert_eq!(
            (&answer["solvable"], &answer["distance"]),
            (&json!(true), &json!(distance)),
            "{board}"
        );
        let by_blank = home.json(&format!("solve {board} --moves blank"))["moves"]
            .as_str()
            .unwrap()
            .replace(' ', "");
        for moves in [
            answer["tiles"].to_string(),
            answer["moves"].as_str().unwrap().replace(' ', "~"),
        ] {
            assert_eq!(
                home.json(&format!("apply {board} {moves}"))["solved"],
                true,
                "{board}: {moves}"
            );
        }
        assert_eq!(
            home.json(&format!("apply {board} {by_blank} --moves blank"))["solved"],
            true,
            "{board}"
        );
    }
    let cache = if cfg!(target_os = "macos") {
        "Library/Caches/puzgraph"
    } else {
        ".cache/puzgraph"
    };
    assert!(
        home.0
            .path()
            .join(cache)
            .join("tray-3x3-home8-single.v1.table")
            .is_file()
    );

    let all = home.json("solve 647850321 --all --steps");
    assert_eq!((&all["count"], &all["harder"]), (&json!("40"), &json!("0")));
    assert_eq!(
        (
            all["solutions"].as_array().unwrap().len(),
            &all["steps"][30]
        ),
        (40, &json!("1 2 3/4 5 6/7 8 0"))
    );
    home.run("solve 1 2 3 4 - 5 7 8 6")
        .says(0, "L U (direction of the tile)");
}

#[test]
fn an_unsolvable_board_exits_with_1_and_names_its_goal() {
    let (home, board) = (Home::new(), "1~2~3~7/12~8~15~4/13~10~11~5/9~6~14~0");
    for command in ["solvable", "solve", "cycles --solve"] {
        home.run(&format!("{command} {board}"))
            .says(1, "goal blank-last; it is solvable with --goal blank-first");
    }
    home.run(&format!("solvable {board} --explain"))
        .says(1, "1 2 3 7 a 12 8 15 4 b 13 10 11 5 c 9 6 14");
    home.run("solvable 123456708 --explain")
        .says(0, "a taxicab distance of 1, which is odd");
    home.run("solvable 120453 --size 3x2")
        .says(1, "3 rows x 2 columns");

    let solvable = |first: &str| {
        let rest: String = (3..20).map(|tile| format!("~{tile}")).collect();
        home.json(&format!(
            "solvable 0~{first}{rest} --puzzle 15+4 --goal blank-first"
        ))["solvable"]
            .clone()
    };
    assert_eq!(
        ["1~2", "1:1~2", "2~1", "2:1~1"].map(solvable),
        [true, false, false, true]
    );
}

#[test]
fn a_million_cells_are_answered() {
    let text: String = [2, 1]
        .into_iter()
        .chain(3..1_000_000)
        .chain([0])
        .map(|tile| format!("{tile} "))
        .collect();
    Home::new()
        .pipe(text.as_bytes(), "solvable --file -")
        .says(1, "1000 rows x 1000 columns");
}

#[test]
fn a_batch_answers_every_line_and_exits_with_its_highest_code() {
    let text =
        "\u{feff}sep=,\r\n# mine\r\n1,2,3,4,,5,7,8,6\r\n,,,\r\n1 2/3 3\r\n213456780\r\n1 0/3 2\r\n";
    let saved: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let answer = Home::new().pipe(&saved, "solve --batch - --json");
    answer.says(2, "standard input, line 5: tile 3 is repeated");
    let found: Vec<Value> = answer
        .objects()
        .iter()
        .map(|it| json!([it["line"], it["solvable"], it["tiles"]]))
        .collect();
    assert_eq!(
        json!(found),
        json!([
            [3, true, [5, 6]],
            [5, null, null],
            [6, false, null],
            [7, true, [2]]
        ])
    );
}

#[test]
fn bad_input_exits_with_2_and_its_cause() {
    let home = Home::new();
    for (line, cause) in [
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
        home.run(line).says(2, cause);
    }
    assert_eq!(home.0.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_table_supplies_its_puzzle_and_its_damage_exits_with_3() {
    let home = Home::new();
    home.run("table 4x2 --metric multi --output table")
        .says(0, "20,160 boards");
    assert_eq!(
        home.json("solve 0~2~1~4~3~6~5~7 --table table")["distance"],
        2
    );
    home.run("solve 123456708 --table table")
        .says(2, "the table of another puzzle");
    home.run("table theta0 --output theta")
        .says(0, "840 boards");
    home.run("solve 0123456 --table theta")
        .says(0, "goal blank-first");
    home.run("table --verify table")
        .says(0, "4 rows x 2 columns");
    let path = home.0.path().join("table");
    let mut bytes = fs::read(&path).unwrap();
    bytes[9000] ^= 4;
    fs::write(path, bytes).unwrap();
    for line in [
        "table --verify table",
        "solve 0~2~1~4~3~6~5~7 --table table",
    ] {
        home.run(line).says(3, "table is damaged");
    }
}

#[test]
fn a_time_limit_exits_with_75() {
    let (home, farthest) = (Home::new(), "0~12~9~13/15~11~10~14/3~7~2~5/4~8~6~1");
    home.run(&format!("solve {farthest} --time-limit 0s"))
        .says(75, "needs at least");
    home.run("table 3x4 --output table --time-limit 0s")
        .says(75, "the time limit has passed");
}

#[test]
fn stats_and_cycles_of_the_eight_puzzle() {
    let home = Home::new();
    let stats = home.json("stats 3x3");
    let counts = |key: &str| {
        stats[key]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["count"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        counts("gaps"),
        [2351, 6571, 19036, 37505, 48790, 40029, 20326, 5891, 869, 72]
    );
    assert_eq!(counts("by_blank"), [20160; 9]);
    assert!((stats["mean"].as_f64().unwrap() * 181_440.0 - 3_986_672.0).abs() < 1e-6);
    assert_eq!(
        stats["farthest"],
        json!(["6 4 7/8 5 0/3 2 1", "8 6 7/2 5 4/3 0 1"])
    );
    home.run("stats 3x3").says(0, "100,800 at an even distance");
    home.run("stats 4x4 --max-depth 2")
        .says(0, "7 within 2 moves (a partial search)");

    assert_eq!(home.json("cycles 3x3")["total"], 112);
    home.run("cycles 3x3 --tiles 5,6,8")
        .says(0, "(5 6 8) in 4 moves");
    let tiles = &home.json("cycles --solve 867254301")["tiles"];
    assert_eq!(
        home.json(&format!("apply 867254301 {tiles}"))["solved"],
        true
    );
}
