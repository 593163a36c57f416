//! Tests the solver's `--memory`, and all commands under a real limit on address space.

use crate::support::{WorkDir, assert_contains};

/// A 4x4 board of 80 moves, which only the pattern databases solve.
const HARD_BOARD: &str = "0,12,9,13,15,11,10,14,3,7,2,5,4,8,6,1";

#[test]
fn too_little_memory_for_a_solve_is_refused_with_an_amount_that_is_enough() {
    let dir = WorkDir::new();
    for command in [
        "solve 867254301",
        "cycles 2x3",
        "solve 1,2,3,4,5,6,7,8,9,10,11,12,13,0,14,15 --puzzle torus:4x4 --metric multi",
    ] {
        let refused = dir.run(&format!("{command} --memory 4MiB"));
        refused.assert_says(2, "MiB or more");
        let (_, amount) = refused.stderr.split_once("allow ").unwrap();
        let (amount, _) = amount.split_once(' ').unwrap();
        let allowed = dir.run(&format!("{command} --memory {amount}"));
        allowed.assert_code(0);
    }
}

#[test]
fn a_stopped_build_in_the_cache_is_said_to_be_lost() {
    let dir = WorkDir::new();
    let stopped =
        dir.run("solve 0,3,2,1,8,7,6,5,4,11,10,9 --size 3x4 --time-limit 20ms --cache-dir cache");
    stopped.assert_says(75, "allow more time");
    // On a busy machine the time may be up before the build has begun.
    if stopped.stderr.lines().count() > 1 {
        assert_contains(&stopped.stderr, "cannot be resumed");
    }
    assert!(dir.list("cache").is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn every_command_works_within_a_limit_on_address_space() {
    for limit in ["ulimit -v 150000", "ulimit -d 100000"] {
        let dir = WorkDir::new();
        for command in [
            "run 5x5 --max-depth 13 --dir general --keep-layers 3",
            "run 2x6 --max-depth 24 --dir block --keep-layers 3",
            "verify general --deep",
            "verify block --deep",
            "plan 3x4",
            "table 2x5 --output table",
            "stats 3x3",
            "solve 867254301",
        ] {
            let greedy = format!("{command} --threads 64 --memory 8GiB");
            dir.run_after(limit, &greedy).assert_code(0);
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn work_that_cannot_fit_the_limit_is_refused_with_the_limit_that_it_needs() {
    let dir = WorkDir::new();
    let solve = format!("solve {HARD_BOARD}");
    for (command, kibibytes) in [("run 2x7 --dir run", 100_000), (&solve, 60_000)] {
        let refused = dir.run_after(&format!("ulimit -v {kibibytes}"), command);
        let limit = kibibytes / 1024;
        refused.assert_says(
            2,
            &format!("limited to {limit}MiB of address space, and this needs"),
        );
        assert_contains(&refused.stderr, "ulimit -v");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_limit_that_a_solve_asks_for_is_enough_to_build_and_use_its_databases() {
    let dir = WorkDir::new();
    // This is the first of Korf's boards, which is too hard for the taxicab sum.
    let solve = "solve 14,13,15,7,11,12,9,5,6,0,2,1,4,8,10,3 --goal blank-first --threads 8";
    let refused = dir.run_after("ulimit -v 70000", solve);
    refused.assert_refused("address space");
    let (_, amount) = refused.stderr.split_once("this needs ").unwrap();
    let mebibytes: u64 = amount.split_once("MiB").unwrap().0.parse().unwrap();
    // A higher limit lets more threads start, which must not crowd out the work.
    for more in [0, 10] {
        let limit = format!("ulimit -v {}", (mebibytes + more) * 1024);
        let solve = format!("{solve} --cache-dir cache{more}");
        dir.run_after(&limit, &solve).assert_code(0);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_index_of_a_database_is_not_made_before_there_is_known_to_be_room() {
    let dir = WorkDir::new();
    // The index of this database takes 17 MB.
    dir.stdout("table 6x6 --tiles 1,2,3,4,5 --additive --output a");
    let limit = "ulimit -d 14000";
    dir.run_after(limit, "table --verify a").assert_code(0);
    let tiles: Vec<String> = (1..=36).map(|tile| tile.to_string()).collect();
    let solve = format!("solve {} --patterns a", tiles.join(","));
    dir.run_after(limit, &solve).assert_says(2, "address space");
}

#[cfg(target_os = "linux")]
#[test]
fn an_allocation_that_fails_ends_with_its_size_and_an_exit_code() {
    let dir = WorkDir::new();
    // This board's text and its tiles cannot both fit within the limit.
    let board: Vec<String> = (0..1_000_000).map(|tile| tile.to_string()).collect();
    dir.write("board", board.join(" "));
    let ended = dir.run_after("ulimit -d 8000", "solvable --file board");
    ended.assert_says(74, "out of memory: cannot allocate ");
    assert_contains(&ended.stderr, " bytes; raise `ulimit -v`");
}

#[test]
fn memory_that_is_enough_for_few_moves_is_accepted_for_many_with_a_warning() {
    let dir = WorkDir::new();
    let run = "run 2x7 --metric multi --max-depth 4 --dir run --memory";
    dir.run(&format!("{run} 60MiB"))
        .assert_says(2, "allow 61MiB");
    let accepted = dir.run(&format!("{run} 61MiB"));
    accepted.assert_code(0);
    assert_contains(&accepted.stderr, "a crowded layer may take more memory");
    dir.run("verify run --memory 61MiB").assert_code(0);
}
