//! Tests of `puzgraph boards`.

use crate::support::{WorkDir, assert_contains, assert_lacks};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// The boards in an output. None may be there twice.
#[track_caller]
fn boards_in(output: &str) -> BTreeSet<String> {
    let mut boards = BTreeSet::new();
    for line in output.lines().filter(|line| !line.starts_with('#')) {
        assert!(boards.insert(line.to_owned()), "{line} is repeated");
    }
    boards
}

#[test]
fn the_boards_of_a_depth_are_solved_in_that_many_moves() {
    let dir = WorkDir::new();
    for (run, puzzle) in [
        ("tray", "3x3 --blank 1,1"),
        ("graph", "theta0"),
        ("twist", "15+4"),
    ] {
        let summary = dir.json(&format!(
            "run {puzzle} --dir {run} --max-depth 6 --format json"
        ));
        let listed = dir.stdout(&format!("boards {run} --depth 6"));
        assert_eq!(boards_in(&listed).len(), summary["counts"][6]);
        let searched = dir.stdout(&format!("boards {puzzle} --depth 6"));
        assert_eq!(boards_in(&searched), boards_in(&listed));

        let solve = format!("solve --batch - --json --run {run}");
        let solved = dir.run_with_input(&solve, listed.as_bytes());
        solved.assert_code(0);
        assert_eq!(solved.stdout.lines().count(), summary["counts"][6]);
        for line in solved.stdout.lines() {
            assert_eq!(serde_json::from_str::<Value>(line).unwrap()["distance"], 6);
        }
    }
}

#[test]
fn a_seed_settles_a_sample_whatever_the_threads() {
    let dir = WorkDir::new();
    dir.stdout("run 3x3 --dir one --max-depth 18 --threads 1");
    dir.stdout("run 3x3 --dir many --max-depth 9 --threads 4 --memory 32MiB");
    dir.stdout("resume many --max-depth 18 --threads 3");
    let sample = |run, seed| {
        dir.stdout(&format!(
            "boards {run} --depth 18 --sample 40 --seed {seed}"
        ))
    };
    assert_eq!(sample("one", 5), sample("many", 5));
    assert_ne!(boards_in(&sample("one", 5)), boards_in(&sample("one", 6)));
    let layer = boards_in(&dir.stdout("boards one --depth 18"));
    assert_eq!(
        boards_in(&sample("one", 5)).intersection(&layer).count(),
        40
    );
    let too_many = dir.stdout("boards one --depth 18 --sample 18446744073709551615");
    assert_eq!(boards_in(&too_many), layer);
}

#[test]
fn a_layer_that_is_gone_gives_only_what_was_sampled() {
    let dir = WorkDir::new();
    dir.write("saved", dir.stdout("run 3x3 --dir run --format json"));
    let layer = boards_in(&dir.stdout("boards 3x3 --depth 12"));
    for run in ["run", "saved"] {
        let boards = |args| dir.run(&format!("boards {run} {args}"));
        let sample = boards_in(&boards("--depth 12 --sample 10").stdout);
        assert_eq!(sample.intersection(&layer).count(), 10);
        assert_eq!(boards_in(&boards("--depth 4").stdout).len(), 16);
        assert_eq!(boards_in(&boards("--farthest").stdout).len(), 2);
        boards("--depth 12").assert_refused("--sample 16");
        boards("--depth 12 --sample 17").assert_refused("--sample 16");
        boards("--depth 32").assert_refused("up to 31");
        boards("--depth 1 --blank 0,0").assert_refused("is a run");
    }
    dir.stdout("run 3x3 --dir few --max-depth 12 --samples 2");
    dir.run("boards few --depth 9")
        .assert_refused("--sample 2,");
    dir.stdout("run 3x3 --dir bare --max-depth 12 --samples 0");
    dir.run("boards bare --depth 9")
        .assert_refused("none was sampled");
    dir.run("boards few --depth 13").assert_refused("resume");
    dir.run("boards few --farthest").assert_refused("partial");
    dir.run("boards absent --farthest")
        .assert_refused("no run at absent");
    for args in ["few", "few --depth 1 --farthest", "few --depth 1 --seed 1"] {
        dir.run(&format!("boards {args}")).assert_code(2);
    }
}

#[test]
fn some_of_the_farthest_boards_are_never_passed_off_as_all() {
    let dir = WorkDir::new();
    // On the complete graph of 10 vertices, the last layer has more boards than a manifest lists.
    let mut edges = String::new();
    for from in 0..10 {
        for to in 0..from {
            edges += &format!("{from} {to}\n");
        }
    }
    dir.write("edges", edges);
    let export = dir.json("run graph:edges --dir run --format json");
    assert!(export["farthest_count"].as_u64() > Some(1000));
    let all = dir.stdout("boards run --farthest");
    assert_eq!(json!(boards_in(&all).len()), export["farthest_count"]);
    assert_lacks(&all, "only");

    dir.write("saved", export.to_string());
    let some = dir.run("boards saved --farthest");
    some.assert_says(0, "only 1,000 of");
    assert_contains(&some.stderr, "warning: saved holds only 1,000 of");
    assert_eq!(
        boards_in(&some.stdout)
            .intersection(&boards_in(&all))
            .count(),
        1000
    );
    dir.run("boards saved --farthest --sample 100")
        .assert_refused("--sample 16");
}

#[test]
fn a_closed_pipe_ends_the_list_and_leaves_nothing_behind() {
    let dir = WorkDir::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = dir.command("boards 3x3 --depth 20 --quiet");
    let output = command
        .env("TMPDIR", dir.path())
        .stdout(writer)
        .output()
        .unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
    assert!(dir.is_empty());
}
