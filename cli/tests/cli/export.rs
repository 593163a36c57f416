//! Tests of what `puzgraph export` reads and where it writes. `formats.rs` tests what it says.

use crate::support::{FORMATS, LiveRun, WorkDir, assert_contains, bfile_counts};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::Duration;

/// A JSON export of the 2x2 tray in format version 1.
const SAMPLE: &str = include_str!("samples/2x2.v1.json");

/// Returns the bytes of each file in `subdirs`, by its path from `dir`.
fn snapshot(dir: &WorkDir, subdirs: &[&str]) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for subdir in subdirs {
        for name in dir.list(subdir) {
            let path = format!("{subdir}/{name}");
            let bytes = fs::read(dir.join(&path)).unwrap();
            files.insert(path, bytes);
        }
    }
    files
}

/// Asserts that `new` has every field of `old` with the same value. It may have more fields.
#[track_caller]
fn assert_keeps_fields(new: &Value, old: &Value) {
    let Some(fields) = old.as_object() else {
        assert_eq!(new, old);
        return;
    };
    for (name, value) in fields {
        assert_keeps_fields(new.get(name).expect(name), value);
    }
}

#[test]
fn a_stored_export_of_version_1_is_read_and_keeps_its_fields() {
    let dir = WorkDir::new();
    let saved_on_windows = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"));
    for saved in [SAMPLE, &saved_on_windows] {
        dir.write("saved", saved);
        let again = dir.json("export saved --format json");
        assert_keeps_fields(&again, &serde_json::from_str(SAMPLE).unwrap());
        let bfile = dir.stdout("export saved --format bfile");
        assert_eq!(bfile, "0 1\n1 2\n2 2\n3 2\n4 2\n5 2\n6 1\n");
    }
}

/// Drops the line with a run's times. An export stores them rounded, so they may print differently.
fn without_times(text: &str) -> Vec<&str> {
    let lines = text.lines();
    lines.filter(|line| !line.contains(" s wall")).collect()
}

#[test]
fn a_json_export_serves_as_well_as_its_run() {
    let dir = WorkDir::new();
    for (run, puzzle) in [
        ("tray", "2x3 --blank 0,1 --metric multi"),
        ("graph", "theta0"),
        ("part", "15+4 --max-depth 4"),
    ] {
        let export = dir.stdout(&format!("run {puzzle} --dir {run} --format json"));
        dir.write("saved", export);
        for format in FORMATS {
            let from_export = dir.stdout(&format!("export saved --format {format}"));
            let from_run = dir.stdout(&format!("export {run} --format {format}"));
            assert_eq!(without_times(&from_export), without_times(&from_run));
        }
    }
}

/// Returns the sample with `value` in place of what the JSON pointer `pointer` names.
fn changed(pointer: &str, value: Value) -> String {
    let mut export: Value = serde_json::from_str(SAMPLE).unwrap();
    *export.pointer_mut(pointer).unwrap() = value;
    export.to_string()
}

#[test]
fn a_changed_export_is_refused() {
    let dir = WorkDir::new();
    for (text, cause) in [
        (String::new(), "not a whole JSON export"),
        (SAMPLE[..SAMPLE.len() / 2].into(), "not a whole JSON export"),
        (changed("/format_version", json!(2)), "newer puzgraph"),
        (changed("/counts/3", json!(3)), "do not add up"),
        (changed("/counts/3", json!(u64::MAX)), "do not add up"),
        (changed("/counts", json!([])), "a layer is empty"),
        (changed("/by_blank/0", json!([1])), "blank's cell"),
        (changed("/farthest/0/tiles", json!([1, 0])), "does not fit"),
        (
            changed("/farthest/0/tiles", json!([1, 1, 1, 1])),
            "was changed",
        ),
        (changed("/provenance/puzzle/home", json!(4)), "was changed"),
        (changed("/complete", json!(false)), "partial run"),
    ] {
        dir.write("saved", text);
        let outcome = dir.run("export saved --format html");
        outcome.assert_refused(cause);
        assert_contains(&outcome.stderr, "saved: ");
    }
}

#[test]
fn a_run_without_a_committed_layer_exports_no_count() {
    let dir = WorkDir::new();
    let mut export: Value = serde_json::from_str(SAMPLE).unwrap();
    for list in ["counts", "by_blank", "farthest"] {
        export[list] = json!([]);
    }
    export["total"] = json!("0");
    export["complete"] = json!(false);
    dir.write("saved", export.to_string());

    for format in ["table", "bfile", "markdown", "svg", "svg --log", "html"] {
        let text = dir.stdout(&format!("export saved --format {format}"));
        assert_contains(&text, "no layer has been committed");
    }
    let legend = dir.stdout("export saved saved --format svg");
    assert_contains(&legend, "(no layer yet)");
    let again = dir.json("export saved --format json");
    assert!(again["depth"].is_null());
    assert!(again["mean"].is_null());
    assert_eq!(again["counts"], json!([]));
}

#[test]
fn beside_a_live_run_only_finished_layers_are_shown() {
    let dir = WorkDir::new();
    let export = || dir.stdout("export run --format bfile");
    dir.stdout("run 4x4 --dir run --max-depth 5");
    let layers_at_first = bfile_counts(&export()).len();

    // Exports are collected until the live run has committed a further layer.
    let live = LiveRun::start(&dir, "", "4x4 --threads 1 --memory 128MiB");
    let mut exports = Vec::new();
    let mut layers = layers_at_first;
    while layers <= layers_at_first {
        assert_contains(&dir.stdout("status run --json"), "running");
        let bfile = export();
        layers = bfile_counts(&bfile).len();
        exports.push(bfile);
        std::thread::sleep(Duration::from_millis(100));
    }
    drop(live);

    let next_depth = bfile_counts(&export()).len();
    let resume = format!("resume run --max-depth {next_depth} --format bfile");
    let finished = bfile_counts(&dir.stdout(&resume));
    for bfile in exports {
        assert!(bfile.starts_with("# partial"), "{bfile}");
        assert!(finished.starts_with(&bfile_counts(&bfile)), "{bfile}");
    }
}

#[test]
fn an_output_never_harms_a_run() {
    let dir = WorkDir::new();
    let export = dir.stdout("run 2x3 --dir run --format json");
    dir.write("saved", &export);
    dir.stdout("run 2x4 --dir other --max-depth 20");
    symlink("other/manifest.json", dir.join("link")).unwrap();

    let before = snapshot(&dir, &["run", "other"]);
    let mut targets: Vec<&str> = before.keys().map(String::as_str).collect();
    targets.extend([
        "link",
        "other/claim-0123456789abcdef",
        "other/../run/manifest.json",
        "./saved",
    ]);
    for target in targets {
        dir.run(&format!("export saved --output {target}"))
            .assert_says(2, target);
    }
    assert!(snapshot(&dir, &["run", "other"]) == before);
    assert_eq!(dir.read("saved"), export);

    // A file of another name may be put in a run's directory.
    dir.stdout("export other --output other/report.html");
    dir.stdout("resume other");
    dir.stdout("verify other");
    assert!(dir.read("other/report.html").starts_with("<!DOCTYPE html>"));
}

#[test]
fn an_output_is_replaced_whole_or_not_at_all() {
    let dir = WorkDir::new();
    dir.write("saved", SAMPLE);
    dir.write("counts.csv", "mine");
    let target = dir.join("counts.csv");
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    let before = snapshot(&dir, &["."]);
    for (args, code, cause) in [
        ("absent --output counts.csv", 2, "no run here"),
        ("saved saved --output counts.csv", 2, "--format svg"),
        ("saved --log --output counts.csv", 2, "--log"),
        ("saved --table saved --output counts.csv", 2, "--table"),
        ("saved --output absent/counts.csv", 74, "absent/counts.csv"),
        ("saved --output .", 74, "--output ."),
    ] {
        let outcome = dir.run(&format!("export {args}"));
        outcome.assert_says(code, cause);
        assert_eq!(outcome.stderr.lines().count(), 1, "{outcome:#?}");
    }
    assert_eq!(snapshot(&dir, &["."]), before);

    symlink("counts.csv", dir.join("link.csv")).unwrap();
    assert_eq!(dir.stdout("export saved --output link.csv"), "");
    let csv = dir.stdout("export saved --format csv --output -");
    assert_eq!(dir.read("counts.csv"), csv);
    let mode = target.metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o640);
    assert_eq!(dir.list("."), ["counts.csv", "link.csv", "saved"]);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let dir = WorkDir::new();
    dir.write("saved", SAMPLE);
    let assert_ends_quietly = |args: &str| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = dir.command(args).stdout(writer).output().unwrap();
        assert!(output.status.success(), "{args}: {output:?}");
        assert!(output.stderr.is_empty(), "{args}: {output:?}");
    };
    for format in FORMATS {
        assert_ends_quietly(&format!("export saved --format {format}"));
    }
    for args in ["run 2x2 --quiet", "man", "completions bash", "--help"] {
        assert_ends_quietly(args);
    }
}
