//! Tests of what the commands say of mended faults and of failed checks.

use crate::support::{WorkDir, assert_contains, assert_lacks};
use serde_json::{Value, json};
use twox_hash::XxHash3_64;

/// The path of the last pack by name, which belongs to the newest layer.
fn newest_pack(dir: &WorkDir) -> String {
    let names = dir.list("run");
    let name = names.iter().rfind(|name| name.ends_with(".pack")).unwrap();
    format!("run/{name}")
}

/// Changes both copies of the run's manifest, and gives them the right checksum.
fn forge_manifest(dir: &WorkDir, change: impl FnOnce(&mut Value)) {
    let mut manifest: Value = serde_json::from_str(&dir.read("run/manifest.json")).unwrap();
    manifest
        .as_object_mut()
        .unwrap()
        .remove("puzgraph_checksum");
    change(&mut manifest);
    let covered = format!("\",{}\n", &manifest.to_string()[1..]);
    let checksum = XxHash3_64::oneshot(covered.as_bytes());
    for name in ["run/manifest.json", "run/manifest.spare.json"] {
        dir.write(
            name,
            format!("{{\"puzgraph_checksum\":\"{checksum:016x}{covered}"),
        );
    }
}

#[test]
fn flipped_bits_are_mended_and_repeated_ones_blame_the_disk() {
    let dir = WorkDir::new();
    dir.stdout("run 3x3 --dir run --max-depth 18");
    dir.flip_bit(&newest_pack(&dir), 50);
    dir.run("verify run").assert_says(3, "its parity can mend");
    dir.run("verify run --repair")
        .assert_says(0, "no count is lost");
    dir.run("verify run").assert_code(0);
    assert_lacks(&dir.stdout("status run"), "failing");

    dir.flip_bit(&newest_pack(&dir), 50);
    let resumed = dir.run("resume run");
    resumed.assert_code(0);
    assert_contains(&resumed.stderr, "this machine's disk is failing");
    assert_contains(&dir.stdout("status run"), "this machine's disk is failing");
    let export = dir.json("export run --format json");
    assert_eq!(export["total"], "181440");
    assert_eq!(
        export["provenance"]["mendings"],
        json!({"memory": 0, "disk": 2})
    );
}

#[test]
fn every_command_exits_with_3_until_a_failed_layer_is_built_again() {
    let dir = WorkDir::new();
    dir.stdout("run 3x3 --dir run --max-depth 12");
    // Layer 13 is declared to be built, although it has no board.
    forge_manifest(&dir, |manifest| {
        manifest["building"]["done"] = json!([{"start": "0", "end": "f".repeat(48)}]);
        manifest["building"]["edges"] = Value::Null;
    });
    for args in [
        "status run",
        "export run",
        "resume run",
        "verify run",
        "run 3x3 --dir run",
        "status run --json",
    ] {
        let outcome = dir.run(args);
        outcome.assert_says(3, "only depths 0 to 12 can be trusted");
        outcome.assert_says(3, "--repair");
    }
    dir.run("verify run --repair")
        .assert_says(0, "the layers from depth 13 on are built again");
    assert_eq!(dir.json("export run --format json")["total"], "181440");
}

#[test]
fn a_deep_check_of_a_large_run_says_how_little_it_covers() {
    // These runs only claim to be large. Their puzzle has no published counts to contradict that.
    let large_run = |keep_layers: u32| {
        let dir = WorkDir::new();
        dir.stdout(&format!(
            "run torus:4x4 --engine block --dir run --max-depth 6 --keep-layers {keep_layers}"
        ));
        forge_manifest(&dir, |manifest| {
            manifest["counts"][1]["states"] = json!(2_000_000_000);
            manifest["counts"][1]["by_blank"][3] = json!(2_000_000_000 - 3);
            manifest["edges"] = json!([]);
        });
        dir
    };
    let verdict = large_run(3).stdout("verify run --deep");
    assert_contains(
        &verdict,
        "the counts of depths 0 to 5 were not checked again",
    );
    assert_lacks(&verdict, "sound");

    let dir = large_run(1);
    dir.run("verify run --deep")
        .assert_says(2, "start it with --full");
    dir.run("verify run --full")
        .assert_says(3, "only depth 0 can be trusted");
    dir.run("status run").assert_code(3);
}
