//! `puzgraph plan`, `status` and `verify`.

use crate::run::puzgraph;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};

fn json(dir: &Path, args: &str) -> Value {
    let (code, stdout, stderr) = puzgraph(dir, args);
    assert_eq!(code, 0, "{args}: {stderr}");
    serde_json::from_str(&stdout).unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn a_plan_writes_nothing_and_covers_the_run() {
    for args in [
        "3x4 --max-depth 26",
        "3x4 --max-depth 24 --blank 1,0 --keep-layers 3",
        "torus:3x4 --max-depth 15",
        "3x4 --max-depth 24 --engine general",
    ] {
        let dir = tempfile::tempdir().unwrap();
        let plan = json(dir.path(), &format!("plan {args} --dir run --json"));
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 0);
        let run = &json(dir.path(), &format!("run {args} --dir run --format json"))["provenance"];
        let ratio = |field: &str| number(&plan[field]) / number(&run[field]);
        assert!(
            (1.0..2.0).contains(&ratio("peak_disk_bytes")),
            "{args}: {}",
            ratio("peak_disk_bytes")
        );
        assert!(
            (0.6..1.6).contains(&ratio("bytes_written")),
            "{args}: {}",
            ratio("bytes_written")
        );
    }
}

#[test]
fn a_plan_finds_the_deepest_layer_that_fits() {
    let dir = tempfile::tempdir().unwrap();
    let plan = |args: &str| json(dir.path(), &format!("plan 4x4 --json {args}"));
    let fitted = plan("--max-disk 100GB");
    let depth = fitted["deepest_that_fits"].as_u64().unwrap();
    assert!(fitted["depth"] == depth && number(&fitted["peak_disk_bytes"]) <= 100e9);
    assert!(number(&plan(&format!("--max-depth {}", depth + 1))["peak_disk_bytes"]) > 100e9);
    let roomy = plan("--max-disk 10TB --memory 1GiB");
    assert!(
        roomy["complete"] == true
            && roomy["advised_keep_layers"] == 4
            && roomy["memory_bytes"] == 1 << 30
    );
    let halved =
        number(&roomy["peak_disk_bytes"]) / number(&plan("--no-symmetry")["peak_disk_bytes"]);
    assert!((0.45..0.6).contains(&halved), "{halved}");
    assert_eq!(puzgraph(dir.path(), "plan 4x4 --max-disk 1").0, 2);
}

#[test]
fn a_plan_names_its_model_for_puzzles_of_any_size() {
    let dir = tempfile::tempdir().unwrap();
    for (puzzle, words) in [
        ("1x1", "counted"),
        ("2x2", "published"),
        ("2x9", "model"),
        ("hyperbolic29", "years"),
    ] {
        let (code, stdout, stderr) = puzgraph(dir.path(), &format!("plan {puzzle}"));
        assert!(
            code == 0 && stdout.contains(words),
            "{puzzle}: {stdout}{stderr}"
        );
    }
}

#[test]
fn a_trial_times_the_disk_and_leaves_nothing() {
    let dir = tempfile::tempdir().unwrap();
    let plan = json(dir.path(), "plan 3x3 --trial --dir run --json");
    assert!(number(&plan["trial"]["write_bytes_per_second"]) > 0.0);
    assert!(number(&plan["min_seconds"]) < number(&plan["max_seconds"]));
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 0);
}

#[test]
fn a_run_says_where_its_disk_will_end_and_stops_there() {
    let dir = tempfile::tempdir().unwrap();
    let (code, _, log) = puzgraph(dir.path(), "run 3x4 --dir run --max-disk 1MB");
    assert!(code == 75 && log.contains("disk limit"), "{log}");
    let foretold = log
        .split_once("will not last: depth ")
        .expect(&log)
        .1
        .split(' ')
        .next()
        .unwrap();
    let status = json(dir.path(), "status run --json");
    assert!(
        foretold
            .parse::<u64>()
            .unwrap()
            .abs_diff(status["building"]["depth"].as_u64().unwrap())
            <= 1,
        "{log}"
    );
    assert!(number(&status["peak_disk_bytes"]) <= 1e6);
    let (code, _, log) = puzgraph(dir.path(), "resume run --max-depth 25 --max-disk 10MB");
    assert!(code == 0 && !log.contains("will not last"), "{log}");
}

#[test]
fn status_follows_a_run() {
    let dir = tempfile::tempdir().unwrap();
    assert_eq!(
        ["status run", "verify run", "status ."].map(|args| puzgraph(dir.path(), args).0),
        [2; 3]
    );
    puzgraph(dir.path(), "run 2x2 --dir run --max-depth 2");
    let status = json(dir.path(), "status run --json");
    assert!(
        status["state"] == "stopped" && status["depth"] == 2 && status["building"]["depth"] == 3,
        "{status}"
    );
    assert_eq!(status["counts"].to_string(), "[1,2,2]");
    assert!(
        puzgraph(dir.path(), "status run")
            .1
            .contains("puzgraph resume run")
    );
    puzgraph(dir.path(), "resume run");
    let status = json(dir.path(), "status run --json");
    assert!(
        status["state"] == "finished" && status["depth"] == 6 && status["building"].is_null(),
        "{status}"
    );
}

/// Flips a bit in the last pack by name, which is one of the newest layer.
fn spoil_newest(run: &Path) -> String {
    let files = fs::read_dir(run).unwrap().map(|file| file.unwrap().path());
    let path: PathBuf = files
        .filter(|path| path.extension().is_some_and(|it| it == "pack"))
        .max()
        .unwrap();
    let mut bytes = fs::read(&path).unwrap();
    bytes[50] ^= 4;
    fs::write(&path, bytes).unwrap();
    path.file_name().unwrap().to_str().unwrap().into()
}

#[test]
fn damage_is_named_and_repaired_where_layers_were_kept() {
    for (keep, repair, outcome) in [
        (3, 0, "no count is lost"),
        (1, 3, "a part of layer 20 is lost"),
    ] {
        let dir = tempfile::tempdir().unwrap();
        let call = |args: &str| puzgraph(dir.path(), args);
        call(&format!(
            "run 3x3 --dir run --max-depth 20 --keep-layers {keep}"
        ));
        let (code, stdout, _) = call("verify run --deep");
        assert!(
            code == 0 && stdout.contains("layer 20, with the") && stdout.contains("sound"),
            "{stdout}"
        );
        let name = spoil_newest(&dir.path().join("run"));
        for args in ["verify run", "resume run"] {
            let (code, _, log) = call(args);
            assert!(code == 3 && log.contains(&name), "{args}: {log}");
        }
        let (code, stdout, log) = call("verify run --repair");
        assert!(
            code == repair && format!("{stdout}{log}").contains(outcome),
            "{stdout}{log}"
        );
        assert_eq!(
            [
                call("verify run").0,
                call("resume run").0,
                call("status run").0
            ],
            [repair, repair, 0]
        );
    }
}
