//! Tests of `--ranks` that need no MPI launcher. `scripts/check-mpi` tests the rest.

use crate::support::{WorkDir, number};

#[cfg(not(feature = "mpi"))]
#[test]
fn a_build_without_mpi_refuses_ranks_and_touches_nothing() {
    let dir = WorkDir::new();
    for command in ["run 3x3", "resume run", "verify run"] {
        dir.run(&format!("{command} --ranks 2"))
            .assert_says(2, "--features mpi");
    }
    assert!(dir.is_empty());
}

#[test]
fn a_plan_gives_each_nodes_disk_and_traffic() {
    let dir = WorkDir::new();
    let plan = dir.json("plan 4x4 --json --ranks 8");
    let nodes = &plan["nodes"];
    let disk_ratio = number(&plan["peak_disk_bytes"]) / number(&nodes["peak_disk_bytes"]);
    assert!((4.0..8.0).contains(&disk_ratio), "{disk_ratio}");
    let total_sent = number(&nodes["total_bytes_sent"]);
    let traffic_ratio = total_sent / number(&nodes["bytes_sent"]);
    assert!((4.0..=8.0).contains(&traffic_ratio), "{traffic_ratio}");
    assert!(total_sent < number(&plan["bytes_written"]));

    for refused in [
        "--ranks 0",
        "--ranks 4000000000",
        "--ranks 2 --engine general",
    ] {
        dir.run(&format!("plan 4x4 --json {refused}"))
            .assert_code(2);
    }
}
