//! Runs as released versions stored them. The samples are never made again, only added to.

use crate::naive;
use puzgraph_engine::puzzle::{Builtin, Cell, Metric, Puzzle};
use puzgraph_engine::{Depth, Run, Scrutiny, Search, State};
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A copy of a stored run, which may be changed.
pub fn sample(name: &str) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for file in fs::read_dir(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/engine/samples")
            .join(name),
    )
    .unwrap()
    {
        let file = file.unwrap();
        fs::write(
            copy.path().join(file.file_name()),
            fs::read(file.path()).unwrap(),
        )
        .unwrap();
    }
    copy
}

#[test]
fn a_stopped_run_of_format_1_is_read_and_goes_deeper() {
    let (dir, puzzle) = (sample("block-4x4.v1"), Puzzle::tray(4, 4).unwrap());
    let layers = naive::layers(&puzzle, &puzzle.goal(), 11);
    let boards = |depth| crate::search::boards(&Run::open(dir.path()).unwrap(), Depth(depth));
    assert!(
        Search::resume(dir.path())
            .verify(Scrutiny::Stored)
            .unwrap()
            .damage
            .is_empty()
    );
    assert_eq!(boards(7), layers[7]);
    let summary = Search::new(&puzzle)
        .dir(dir.path())
        .max_depth(11)
        .run()
        .unwrap();
    assert_eq!(
        (summary.provenance.resumes, summary.provenance.symmetry),
        (1, true)
    );
    assert_eq!(boards(11), layers[11]);
}

#[test]
fn a_finished_run_of_format_1_gives_its_results() {
    let puzzle = Puzzle::tray(2, 3)
        .unwrap()
        .with_home(Cell(1))
        .unwrap()
        .with_metric(Metric::Multi)
        .unwrap();
    let (dir, layers) = (
        sample("block-2x3.v1"),
        naive::layers(&puzzle, &puzzle.goal(), 99),
    );
    let run = Run::open(dir.path()).unwrap();
    let summary = run.summary().unwrap();
    assert_eq!(
        (run.state(), summary.puzzle),
        (State::Finished, Some(puzzle))
    );
    assert_eq!(
        summary.counts,
        layers
            .iter()
            .map(|layer| layer.len() as u64)
            .collect::<Vec<_>>()
    );
    assert_eq!(Some(&summary.farthest), layers.last());
}

#[test]
fn a_general_run_of_format_1_resumes_from_inside_a_layer() {
    let tray = Puzzle::tray(5, 6).unwrap();
    for (name, puzzle) in [
        ("general-5x6.v1", tray),
        ("general-15plus4.v1", Builtin::FifteenPlusFour.puzzle()),
    ] {
        let (dir, layers) = (sample(name), naive::layers(&puzzle, &puzzle.goal(), 8));
        let boards = |depth| crate::search::boards(&Run::open(dir.path()).unwrap(), Depth(depth));
        assert!(
            Search::resume(dir.path())
                .verify(Scrutiny::Stored)
                .unwrap()
                .damage
                .is_empty()
        );
        assert_eq!(boards(4), layers[4]);
        for depth in [5, 8] {
            Search::new(&puzzle)
                .dir(dir.path())
                .max_depth(depth)
                .run()
                .unwrap();
            assert_eq!(boards(depth), layers[depth as usize]);
        }
    }
}

#[test]
fn a_mirrored_run_of_format_2_is_read_and_goes_deeper() {
    let dir = sample("mirrored-5x5.v2");
    let puzzle = Puzzle::tray(5, 5).unwrap();
    let layers = naive::layers(&puzzle, &puzzle.goal(), 9);
    let boards = |depth| crate::search::boards(&Run::open(dir.path()).unwrap(), Depth(depth));
    assert_eq!(boards(6), layers[6]);
    let summary = Search::resume(dir.path()).max_depth(9).run().unwrap();
    assert!(summary.provenance.symmetry);
    assert_eq!(summary.checks.balanced_layers, 9);
    assert_eq!(boards(9), layers[9]);
}

#[test]
fn a_run_of_each_format_resumes_from_inside_a_layer_with_all_guards() {
    let tray = Puzzle::tray(2, 5).unwrap();
    let puzzle = tray.with_metric(Metric::Multi).unwrap();
    let layers = naive::layers(&puzzle, &puzzle.goal(), 9);
    // Each sample was stopped in layer 6. Format 1 has no edges, so its first balanced layer is 6,
    // whose edges are counted while layer 7 is built.
    for (name, balanced_layers) in [
        ("block-2x5.v1", 3),
        ("block-2x5.v2", 9),
        ("general-2x5.v2", 9),
    ] {
        let dir = sample(name);
        let search = || Search::resume(dir.path());
        assert_eq!(search().verify(Scrutiny::Stored).unwrap().damage, []);
        let summary = search().max_depth(9).run().unwrap();
        assert_eq!(summary.checks.balanced_layers, balanced_layers, "{name}");

        // The new packs have parity, which mends a flipped bit.
        let mut paths = fs::read_dir(dir.path())
            .unwrap()
            .map(|it| it.unwrap().path());
        let is_newest = |path: &PathBuf| path.to_string_lossy().contains("/0009-");
        let newest = paths.find(is_newest).unwrap();
        let mut bytes = fs::read(&newest).unwrap();
        bytes[100] ^= 4;
        fs::write(&newest, bytes).unwrap();
        search().repair(Scrutiny::Stored).unwrap();
        let run = Run::open(dir.path()).unwrap();
        assert_eq!(run.summary().unwrap().provenance.mendings.disk, 1, "{name}");
        assert_eq!(crate::search::boards(&run, Depth(9)), layers[9], "{name}");
    }
}
