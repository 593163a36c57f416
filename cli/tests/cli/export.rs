//! What `puzgraph export` reads, and where it writes.

use crate::faults::Live;
use crate::formats::{FORMATS, bfile_counts, output};
use crate::run::puzgraph;
use assert_cmd::cargo::cargo_bin;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

const SAMPLE: &str = include_str!("samples/2x2.v1.json");

fn contents(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(dir).unwrap().map(|file| file.unwrap().path());
    paths
        .map(|path| (path.clone(), fs::read(path).unwrap()))
        .collect()
}

#[test]
fn a_stored_export_of_version_1_is_read_and_written_as_it_was() {
    let dir = tempfile::tempdir().unwrap();
    for saved in [
        SAMPLE.into(),
        format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n")),
    ] {
        fs::write(dir.path().join("saved"), saved).unwrap();
        assert_eq!(output(dir.path(), "export saved --format json"), SAMPLE);
        assert_eq!(
            output(dir.path(), "export saved --format bfile"),
            "0 1\n1 2\n2 2\n3 2\n4 2\n5 2\n6 1\n"
        );
    }
}

#[test]
fn a_json_export_serves_as_well_as_its_run() {
    let dir = tempfile::tempdir().unwrap();
    for (run, puzzle) in [
        ("tray", "2x3 --blank 0,1 --metric multi"),
        ("graph", "theta0"),
        ("part", "15+4 --max-depth 4"),
    ] {
        fs::write(
            dir.path().join("saved"),
            output(
                dir.path(),
                &format!("run {puzzle} --dir {run} --format json"),
            ),
        )
        .unwrap();
        for format in FORMATS {
            // Seconds are stored rounded, and may then round differently.
            let lines = |source| {
                let text = output(dir.path(), &format!("export {source} --format {format}"));
                text.lines()
                    .filter(|line| !line.contains(" s wall"))
                    .map(String::from)
                    .collect::<Vec<_>>()
            };
            assert_eq!(lines("saved"), lines(run));
        }
    }
}

#[test]
fn a_changed_export_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    let changed = |pointer, value| {
        let mut export: Value = serde_json::from_str(SAMPLE).unwrap();
        *export.pointer_mut(pointer).unwrap() = value;
        export.to_string()
    };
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
        fs::write(dir.path().join("saved"), &text).unwrap();
        let (code, stdout, stderr) = puzgraph(dir.path(), "export saved --format html");
        assert!(
            code == 2 && stdout.is_empty() && stderr.contains("saved: ") && stderr.contains(cause),
            "{text}{stderr}"
        );
    }
}

#[test]
fn a_run_without_a_committed_layer_exports_no_count() {
    let dir = tempfile::tempdir().unwrap();
    let mut export: Value = serde_json::from_str(SAMPLE).unwrap();
    for list in ["counts", "by_blank", "farthest"] {
        export[list] = json!([]);
    }
    (export["total"], export["complete"]) = (json!("0"), json!(false));
    fs::write(dir.path().join("saved"), export.to_string()).unwrap();
    for format in ["table", "bfile", "markdown", "svg", "svg --log", "html"] {
        assert!(
            output(dir.path(), &format!("export saved --format {format}"))
                .contains("no layer has been committed")
        );
    }
    let again: Value =
        serde_json::from_str(&output(dir.path(), "export saved --format json")).unwrap();
    assert!(again["depth"].is_null() && again["mean"].is_null() && again["counts"] == json!([]));
}

#[test]
fn beside_a_live_run_only_finished_layers_are_shown() {
    let dir = tempfile::tempdir().unwrap();
    let bfile = || output(dir.path(), "export run --format bfile");
    output(dir.path(), "run 4x4 --dir run --max-depth 5");
    let live = Live::start(dir.path(), "", "4x4 --threads 1 --memory 128MiB");
    let mut seen = Vec::new();
    while seen
        .last()
        .is_none_or(|text: &String| bfile_counts(text).len() <= 6)
    {
        assert!(output(dir.path(), "status run --json").contains("running"));
        seen.push(bfile());
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    drop(live);
    let depth = bfile_counts(&bfile()).len();
    let finished = bfile_counts(&output(
        dir.path(),
        &format!("resume run --max-depth {depth} --format bfile"),
    ));
    assert!(
        seen.iter()
            .all(|text| text.starts_with("# partial") && finished.starts_with(&bfile_counts(text)))
    );
}

#[test]
fn an_output_never_harms_a_run() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    fs::write(
        dir.join("saved"),
        output(dir, "run 2x3 --dir run --format json"),
    )
    .unwrap();
    output(dir, "run 2x4 --dir other --max-depth 20");
    symlink("other/manifest.json", dir.join("link")).unwrap();
    let held = || {
        (
            contents(&dir.join("run")),
            contents(&dir.join("other")),
            fs::read(dir.join("saved")).unwrap(),
        )
    };
    let before = held();
    let files = before
        .0
        .keys()
        .chain(before.1.keys())
        .map(|path| path.strip_prefix(dir).unwrap().to_str().unwrap());
    for target in files.chain([
        "link",
        "other/claim-0123456789abcdef",
        "other/../run/manifest.json",
        "./saved",
    ]) {
        let (code, _, stderr) = puzgraph(dir, &format!("export saved --output {target}"));
        assert!(code == 2 && stderr.contains(target), "{target}: {stderr}");
    }
    assert!(held() == before);

    output(dir, "export other --output other/report.html");
    output(dir, "resume other");
    output(dir, "verify other");
    assert!(
        fs::read_to_string(dir.join("other/report.html"))
            .unwrap()
            .starts_with("<!DOCTYPE html>")
    );
}

#[test]
fn an_output_is_replaced_whole_or_not_at_all() {
    let dir = tempfile::tempdir().unwrap();
    let (dir, target) = (dir.path(), dir.path().join("counts.csv"));
    fs::write(dir.join("saved"), SAMPLE).unwrap();
    fs::write(&target, "mine").unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    let before = contents(dir);
    for (args, code, cause) in [
        ("absent --output counts.csv", 2, "no run here"),
        ("saved saved --output counts.csv", 2, "--format svg"),
        ("saved --log --output counts.csv", 2, "--log"),
        ("saved --table saved --output counts.csv", 2, "--table"),
        ("saved --output absent/counts.csv", 74, "absent/counts.csv"),
        ("saved --output .", 74, "--output ."),
    ] {
        let (found, _, stderr) = puzgraph(dir, &format!("export {args}"));
        assert!(
            found == code && stderr.contains(cause) && stderr.lines().count() == 1,
            "{args}: {stderr}"
        );
    }
    assert_eq!(contents(dir), before);

    symlink("counts.csv", dir.join("link.csv")).unwrap();
    assert_eq!(output(dir, "export saved --output link.csv"), "");
    assert_eq!(
        fs::read_to_string(&target).unwrap(),
        output(dir, "export saved --format csv --output -")
    );
    assert_eq!(
        (
            target.metadata().unwrap().permissions().mode() & 0o777,
            contents(dir).len()
        ),
        (0o640, 3)
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("saved"), SAMPLE).unwrap();
    let exports = FORMATS.map(|format| format!("export saved --format {format}"));
    for args in exports.iter().map(String::as_str).chain([
        "run 2x2 --quiet",
        "man",
        "completions bash",
        "--help",
    ]) {
        let (_, pipe) = std::io::pipe().unwrap();
        let mut command = Command::new(cargo_bin!("puzgraph"));
        let ended = command
            .current_dir(&dir)
            .args(args.split(' '))
            .stdout(pipe)
            .output()
            .unwrap();
        assert!(
            ended.status.success() && ended.stderr.is_empty(),
            "{args}: {ended:?}"
        );
    }
}
