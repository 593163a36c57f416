//! Tests of how boards reach the commands: batches, pipes, and inputs that are far too large.

use crate::support::{Background, WorkDir, assert_contains};
use serde_json::{Value, json};
use std::io::{self, BufRead, BufReader, PipeWriter, Write};
use std::process::Stdio;

/// A pipe whose reader has gone.
fn closed_pipe() -> PipeWriter {
    let (_, writer) = io::pipe().unwrap();
    writer
}

#[test]
fn every_answer_gives_its_label_and_the_shape_as_read() {
    let dir = WorkDir::new();
    let table = "name,board,goal,cost\nnear,1 2 3/4 0 5,,1\nfar,1 0/2 3,0 1 2 3,1\nlost,-,,\n";
    dir.write("set.csv", table);
    let text = dir.run("solve --batch set.csv");
    assert_eq!(
        text.stdout,
        "line 2: 1 single-tile move: L (direction of the tile); tray of 2 rows x 3 columns, goal \
         blank-last; label near\n\
         line 3: 1 single-tile move: R (direction of the tile); tray of 2 rows x 2 columns, goal \
         blank-first; label far\n"
    );
    text.assert_says(2, "set.csv, line 4: label lost: `-` is a single cell");
    assert_eq!(text.stderr.matches("were not read: `cost`").count(), 1);

    let objects = dir.run("solvable --batch set.csv --json").stdout;
    let objects: Vec<Value> = objects.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(objects[0]["label"], "near");
    assert_eq!(objects[0]["columns"], 3);
    let notes = json!(["these fields were not read: `cost`"]);
    assert_eq!(objects[1]["notes"], notes);
    assert_eq!(objects[2]["label"], "lost");

    dir.run("solve --batch set.csv --goal blank-last")
        .assert_says(2, "line 3: label far: the record's goal differs");
    assert_eq!(dir.json("apply 3x2:1,2,3,4,0,5 L --json")["rows"], 2);
    let noted = dir.run("solvable 1~2~3/4~5~6");
    assert_contains(&noted.stderr, "6 was read as the blank");
}

#[test]
fn a_batch_answers_each_line_before_the_next_is_written() {
    let dir = WorkDir::new();
    let (input, mut boards) = io::pipe().unwrap();
    let (answers, output) = io::pipe().unwrap();
    let mut process = Background::start(
        dir.command("solve --batch - --json")
            .stdin(input)
            .stdout(output)
            .stderr(Stdio::null()),
    );
    let mut answers = BufReader::new(answers).lines();
    for (board, distance) in [("1203", json!(1)), ("1 1", json!(null)), ("0132", json!(2))] {
        writeln!(boards, "{board}").unwrap();
        let answer: Value = answers.next().unwrap().unwrap().parse().unwrap();
        assert_eq!(answer["distance"], distance, "{board}");
    }
    // The program ends when its answers are not wanted, although its input stays open.
    drop(answers);
    writeln!(boards, "1203").unwrap();
    assert_eq!(process.exit_code(), Some(2));
}

#[test]
fn a_closed_pipe_changes_no_verdict() {
    let dir = WorkDir::new();
    dir.write("last-unsolvable", "1203\n".repeat(20_000) + "2130\n");
    dir.write("last-bad", "1203\n1 1\n");
    for (args, code) in [
        ("solvable 2130", 1),
        ("solve 2130 --json", 1),
        ("solve 1203 --steps", 0),
        ("cycles --solve 2130", 1),
        ("cycles 1x4 --tiles 1,2,3", 1),
        ("solve --batch last-unsolvable", 1),
        ("solvable --batch last-bad --json", 2),
    ] {
        let output = dir.command(args).stdout(closed_pipe()).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{args}");
        let errors = String::from_utf8(output.stderr).unwrap();
        assert_eq!(errors.contains("error"), code == 2, "{args}: {errors}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_huge_line_is_refused_within_a_small_address_space() {
    let dir = WorkDir::new();
    for (megabytes, message) in [(30, "which is the limit"), (34, "the limit of 32 MiB")] {
        dir.write("line", "1 ".repeat(megabytes * 500_000));
        dir.run_after("ulimit -v 450000", "solvable --file line")
            .assert_says(2, message);
    }
}
