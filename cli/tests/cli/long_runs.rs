//! Tests of the commands that look after a long run: `plan`, `status` and `verify`.

use crate::support::{WorkDir, assert_contains, assert_lacks, number};
use puzgraph_engine::{Permutations, Search};
use serde_json::json;

#[test]
fn a_plan_writes_nothing_and_covers_the_run() {
    for args in [
        "3x4 --max-depth 26",
        "3x4 --max-depth 24 --blank 1,0 --keep-layers 3",
        "torus:3x4 --max-depth 15",
        "3x4 --max-depth 24 --engine general",
    ] {
        let dir = WorkDir::new();
        let plan = dir.json(&format!("plan {args} --dir run --json"));
        assert!(dir.is_empty());
        let run = dir.json(&format!("run {args} --dir run --format json"));
        let planned_over_actual =
            |field: &str| number(&plan[field]) / number(&run["provenance"][field]);
        let disk = planned_over_actual("peak_disk_bytes");
        assert!((1.0..2.0).contains(&disk), "{args}: {disk}");
        let built = planned_over_actual("bytes_built");
        assert!((0.6..1.6).contains(&built), "{args}: {built}");
    }
}

#[test]
fn a_plan_knows_what_stays_in_memory() {
    let dir = WorkDir::new();
    let shares = |memory: &str| {
        let args = format!("plan 2x7 --threads 2 --max-disk 100GB --memory {memory} --json");
        let plan = dir.json(&args);
        let built = number(&plan["bytes_built"]);
        let disk = number(&plan["peak_disk_bytes"]) / number(&plan["least_disk_bytes"]);
        let share = |field: &str| number(&plan[field]) / built;
        (share("bytes_written"), share("bytes_read"), disk)
    };
    let (written, read, disk) = shares("8GiB");
    assert!(written < 0.3 && read == 0.0 && disk > 1.1);
    let (written, read, _) = shares("1GiB");
    assert!((0.3..0.9).contains(&written) && (0.5..2.0).contains(&read));
    let (written, read, disk) = shares("256MiB");
    assert!(written > 0.95 && read > 2.0 && disk < 1.1);
}

#[test]
fn a_plan_finds_the_deepest_layer_that_fits() {
    let dir = WorkDir::new();
    let plan = |args: &str| dir.json(&format!("plan 4x4 --json {args}"));
    let limited = plan("--max-disk 100GB");
    let depth = limited["deepest_that_fits"].as_u64().unwrap();
    assert_eq!(limited["depth"], depth);
    assert!(number(&limited["peak_disk_bytes"]) <= 100e9);
    let deeper = plan(&format!("--max-depth {}", depth + 1));
    assert!(number(&deeper["peak_disk_bytes"]) > 100e9);

    let roomy = plan("--max-disk 10TB --memory 1GiB");
    assert_eq!(roomy["complete"], true);
    assert_eq!(roomy["advised_keep_layers"], 4);
    assert_eq!(roomy["memory_bytes"], 1 << 30);
    let asymmetric = plan("--no-symmetry");
    let ratio = number(&roomy["peak_disk_bytes"]) / number(&asymmetric["peak_disk_bytes"]);
    assert!((0.45..0.6).contains(&ratio), "{ratio}");
    dir.run("plan 4x4 --max-disk 1").assert_code(2);
}

#[test]
fn a_plan_names_its_model_for_puzzles_of_any_size() {
    let dir = WorkDir::new();
    dir.run("plan 1x1").assert_says(0, "counted");
    dir.run("plan 2x2").assert_says(0, "published");
    dir.run("plan 2x9").assert_says(0, "model");
    dir.run("plan hyperbolic29").assert_says(0, "years");
}

#[test]
fn a_plan_gives_only_a_known_radius_and_writes_numbers_in_words() {
    let dir = WorkDir::new();
    let modelled = dir.stdout("plan 2x7 --blank 1,3");
    assert_contains(
        &modelled,
        "43.6 billion states in all; the radius is not known",
    );
    assert_contains(&modelled, "including a safety margin");
    assert!(dir.json("plan 2x7 --blank 1,3 --json")["radius"].is_null());
    assert_contains(
        &dir.stdout("plan 3x3"),
        "181,440 states to depth 31, the last",
    );
    assert_eq!(dir.json("plan 3x3 --json")["radius"], 31);
}

#[test]
fn a_trial_times_the_disk_and_leaves_nothing() {
    let dir = WorkDir::new();
    let plan = dir.json("plan 3x3 --trial --dir run --json");
    assert!(number(&plan["trial"]["write_bytes_per_second"]) > 0.0);
    assert!(number(&plan["min_seconds"]) < number(&plan["max_seconds"]));
    assert!(dir.is_empty());
}

#[test]
fn a_run_says_where_its_disk_will_end_and_stops_there() {
    let dir = WorkDir::new();
    let stopped = dir.run("run 3x4 --dir run --max-disk 1MB");
    stopped.assert_says(75, "disk limit");
    let log = &stopped.stderr;
    let (_, warning) = log.split_once("will not last: depth ").expect(log);
    let predicted: u64 = warning.split(' ').next().unwrap().parse().unwrap();
    let status = dir.json("status run --json");
    let reached = status["building"]["depth"].as_u64().unwrap();
    assert!(predicted.abs_diff(reached) <= 1, "{log}");
    assert!(number(&status["peak_disk_bytes"]) <= 1e6);

    let resumed = dir.run("resume run --max-depth 25 --max-disk 10MB");
    resumed.assert_code(0);
    assert_lacks(&resumed.stderr, "will not last");
}

/// Returns the first line that `status` printed, which must give the state.
#[track_caller]
fn state_line(status: &str) -> &str {
    assert!(status.starts_with("state "), "{status}");
    status.lines().next().unwrap()
}

#[test]
fn the_hint_of_a_stopped_run_carries_on_within_its_limits() {
    let dir = WorkDir::new();
    let options = "--max-depth 9 --time-limit 0s --memory 1GiB --output counts.csv";
    let stopped = dir.run(&format!("run 4x4 --dir run {options}"));
    stopped.assert_says(75, &format!("puzgraph resume run {options}\n"));
    assert_eq!(dir.list("."), ["run"]);
}

#[test]
fn a_title_cannot_steer_the_terminal() {
    let dir = WorkDir::new();
    let swap =
        Permutations::new("a\u{1b}[2J\u{202e}b", vec![vec![1, 0, 2], vec![0, 2, 1]]).unwrap();
    let search = Search::permutations(&swap).dir(dir.join("run"));
    search.max_depth(1).run().unwrap();
    for args in ["status run", "run 2x2 --dir run", "resume run"] {
        let outcome = dir.run(args);
        let text = outcome.stdout + &outcome.stderr;
        assert_contains(&text, "a\u{fffd}[2J\u{fffd}b");
        assert_lacks(&text, "\u{1b}");
    }
}

#[test]
fn status_follows_a_run() {
    let dir = WorkDir::new();
    for args in ["status run", "verify run", "status ."] {
        dir.run(args).assert_code(2);
    }

    dir.stdout("run 2x2 --dir run --max-depth 2");
    let status = dir.json("status run --json");
    assert_eq!(status["state"], "stopped");
    assert_eq!(status["depth"], 2);
    assert_eq!(status["building"]["depth"], 3);
    assert_eq!(status["counts"], json!([1, 2, 2]));
    assert_eq!(status["reached_max_depth"], true);
    let text = dir.stdout("status run");
    assert_contains(state_line(&text), "reached depth 2, as asked");
    for sign_of_interruption in ["stopped", "building", "time left"] {
        assert_lacks(&text, sign_of_interruption);
    }

    dir.run("resume run --max-depth 5 --time-limit 0")
        .assert_code(75);
    let status = dir.json("status run --json");
    assert_eq!(status["max_depth"], 5);
    assert_eq!(status["reached_max_depth"], false);
    let hint = "stopped; carry on with: puzgraph resume run --max-depth 5";
    assert_contains(state_line(&dir.stdout("status run")), hint);

    dir.stdout("resume run");
    let status = dir.json("status run --json");
    assert_eq!(status["state"], "finished");
    assert_eq!(status["depth"], 6);
    assert!(status["building"].is_null(), "{status}");
}

/// Makes a sound run to depth 20, damages a pack of its last layer beyond what its parity can mend,
/// and checks that the damage is
/// found and named.
fn damaged_run(keep_layers: u32) -> WorkDir {
    let dir = WorkDir::new();
    dir.stdout(&format!(
        "run 3x3 --dir run --max-depth 20 --keep-layers {keep_layers}"
    ));
    let verdict = dir.stdout("verify run --deep");
    assert_contains(
        &verdict,
        "depths 0 to 20, which hold all 54802 states, with the",
    );
    assert_contains(&verdict, "sound");

    // The last pack by name belongs to the newest layer.
    let names = dir.list("run");
    let pack = names.iter().rfind(|name| name.ends_with(".pack")).unwrap();
    dir.write(&format!("run/{pack}"), "");
    dir.run("verify run").assert_says(3, pack);
    dir.run("resume run").assert_says(3, pack);
    dir
}

#[test]
fn damage_is_repaired_if_enough_layers_were_kept() {
    let dir = damaged_run(3);
    dir.run("verify run --repair")
        .assert_says(0, "no count is lost");
    for args in ["verify run", "resume run", "status run"] {
        dir.run(args).assert_code(0);
    }
}

#[test]
fn damage_remains_if_too_few_layers_were_kept() {
    let dir = damaged_run(1);
    dir.run("verify run --repair")
        .assert_says(3, "a part of layer 20 is lost");
    dir.run("verify run").assert_code(3);
    dir.run("resume run").assert_code(3);
    dir.run("status run").assert_code(0);
}
