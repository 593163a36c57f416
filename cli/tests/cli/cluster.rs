//! What needs no launcher. `scripts/check-mpi` tries the rest.

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;

#[cfg(not(feature = "mpi"))]
#[test]
fn a_build_without_mpi_refuses_ranks_and_touches_nothing() {
    let dir = tempfile::tempdir().unwrap();
    for command in [["run", "3x3"], ["resume", "run"], ["verify", "run"]] {
        let refused = cargo_bin_cmd!("puzgraph")
            .current_dir(&dir)
            .args(command)
            .args(["--ranks", "2"])
            .assert()
            .code(2);
        assert!(String::from_utf8_lossy(&refused.get_output().stderr).contains("--features mpi"));
    }
    assert_eq!(dir.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_plan_gives_each_nodes_disk_and_traffic() {
    let plan = |more: &[&str]| {
        cargo_bin_cmd!("puzgraph")
            .args(["plan", "4x4", "--json"])
            .args(more)
            .assert()
    };
    let planned: Value =
        serde_json::from_slice(&plan(&["--ranks", "8"]).success().get_output().stdout).unwrap();
    let number = |pointer: &str| planned.pointer(pointer).unwrap().as_f64().unwrap();
    assert!((4.0..8.0).contains(&(number("/peak_disk_bytes") / number("/nodes/peak_disk_bytes"))));
    assert!(
        (4.0..=8.0).contains(&(number("/nodes/total_bytes_sent") / number("/nodes/bytes_sent")))
    );
    assert!(number("/nodes/total_bytes_sent") < number("/bytes_written"));
    for refused in [
        &["--ranks", "0"][..],
        &["--ranks", "4000000000"],
        &["--ranks", "2", "--engine", "general"],
    ] {
        plan(refused).code(2);
    }
}
