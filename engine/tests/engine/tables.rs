//! Building tables of distances, and reading sound and damaged ones.

use crate::naive;
use crate::solving::{replay, shuffled};
use puzgraph_engine::notation::parse_board;
use puzgraph_engine::puzzle::{Cell, Metric, Puzzle};
use puzgraph_engine::solve::{SolveError, Solver};
use puzgraph_engine::table::{Table, TableError};
use puzgraph_engine::{Cancel, Error, Event, Kernel, Run, Search, Stop};
use std::fs;
use std::path::Path;

fn names(dir: &Path) -> Vec<String> {
    let mut names: Vec<_> = dir
        .read_dir()
        .unwrap()
        .map(|it| it.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn the_stored_sample_gives_every_distance() {
    let dir = tempfile::tempdir().unwrap();
    let sample = zstd::decode_all(&include_bytes!("samples/2x3.v1.table.zst")[..]).unwrap();
    fs::write(dir.path().join("table"), sample).unwrap();
    let (puzzle, mut solver) = (
        Puzzle::tray(2, 3).unwrap(),
        Solver::new().table(Table::open(dir.path().join("table")).unwrap()),
    );
    for (distance, layer) in naive::layers(&puzzle, &puzzle.goal(), usize::MAX)
        .iter()
        .enumerate()
    {
        for board in layer {
            assert_eq!(
                solver
                    .solve(&puzzle, board, &puzzle.goal())
                    .unwrap()
                    .unwrap()
                    .distance(),
                distance
            );
        }
    }
    let (other, board) = parse_board("1 2/0 3", None).unwrap();
    let refused = solver.solve(&other, &board, &other.goal());
    assert!(matches!(
        refused,
        Err(SolveError::Table(TableError::OtherPuzzle { .. }))
    ));
}

#[test]
fn no_setting_changes_the_bytes_and_nothing_is_left_beside_them() {
    let (dir, puzzle) = (
        tempfile::tempdir().unwrap(),
        Puzzle::tray(2, 5)
            .unwrap()
            .with_metric(Metric::Multi)
            .unwrap(),
    );
    let [first, second, data] = ["a", "b", "data"].map(|name| dir.path().join(name));
    fs::write(&second, "an older file").unwrap();
    let table = Search::new(&puzzle).threads(1).table(&first).unwrap();
    let other = Search::new(&puzzle)
        .threads(7)
        .memory(32 << 20)
        .kernel(Kernel::Portable)
        .data_dir(&data)
        .max_depth(3);
    other.table(&second).unwrap();
    assert!(fs::read(first).unwrap() == fs::read(second).unwrap());
    assert_eq!(
        (names(dir.path()), names(&data).len()),
        (["a", "b", "data"].map(String::from).into(), 0)
    );
    assert_eq!(table.counts(), Search::new(&puzzle).run().unwrap().counts);
    assert_eq!(Table::estimate_bytes(&puzzle), Some(1_814_400 / 4));
    assert!(table.bytes() - 1_814_400 / 4 < 6000);
}

#[test]
fn a_mirror_halves_a_table_and_changes_no_solution() {
    let (dir, puzzle) = (
        tempfile::tempdir().unwrap(),
        Puzzle::tray(3, 4).unwrap().with_home(Cell(4)).unwrap(),
    );
    let build = |name, symmetry| {
        Search::new(&puzzle)
            .symmetry(symmetry)
            .table(dir.path().join(name))
            .unwrap()
    };
    let (half, whole) = (build("half", true), build("whole", false));
    assert!(half.bytes() < whole.bytes() * 6 / 10);
    let (mut solvers, mut rng) = (
        [half, whole].map(|table| Solver::new().table(table)),
        fastrand::Rng::with_seed(1),
    );
    for board in std::iter::repeat_with(|| shuffled(&mut rng, &puzzle)).take(200) {
        let solve = |solver: &mut Solver| {
            Some(
                solver
                    .solve(&puzzle, &board, &puzzle.goal())
                    .unwrap()?
                    .first(),
            )
        };
        let [half, whole] = solvers.each_mut().map(solve);
        assert_eq!(half, whole);
        assert!(half.is_none_or(|path| replay(&puzzle, &board, &path) == puzzle.goal()));
    }
}

#[test]
fn any_damage_is_found() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("table");
    Search::new(&Puzzle::tray(2, 5).unwrap())
        .table(&path)
        .unwrap();
    let sound = fs::read(&path).unwrap();
    let places = (0..40)
        .chain((40..sound.len()).step_by(4099))
        .chain(sound.len() - 8..sound.len());
    let flipped =
        places.map(|at| [&sound[..at], &[sound[at] ^ 1 << (at % 8)], &sound[at + 1..]].concat());
    let cut = [0, 5, 30, 4096, sound.len() - 1].map(|len| sound[..len].to_vec());
    for (case, bytes) in flipped
        .chain(cut)
        .chain([[&sound[..], &[0]].concat()])
        .enumerate()
    {
        fs::write(&path, bytes).unwrap();
        assert!(
            matches!(Table::open(&path), Err(TableError::Damaged { .. })),
            "case {case}"
        );
    }
    fs::write(&path, "1 2 3\n4 5 6\n7 8 0\n").unwrap();
    assert!(matches!(
        Table::open(&path),
        Err(TableError::NotATable { .. })
    ));
    assert!(matches!(
        Table::open(dir.path()),
        Err(TableError::NotATable { .. })
    ));
}

/// Builds the table of `puzzle` until `stops` accepts an event.
fn stop_building(puzzle: &Puzzle, path: &Path, mut stops: impl FnMut(&Event) -> bool) {
    let cancel = Cancel::new();
    let watch = |event: &Event| _ = stops(event).then(|| cancel.cancel());
    let stopped = Search::new(puzzle)
        .cancel(&cancel)
        .on_event(watch)
        .table(path);
    assert!(matches!(
        stopped,
        Err(TableError::Run(Error::Stopped(Stop::Cancelled)))
    ));
}

#[test]
fn a_stop_leaves_the_old_file_and_a_long_search_to_resume() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("table");
    fs::write(&path, "old").unwrap();
    stop_building(&Puzzle::tray(2, 5).unwrap(), &path, |event| {
        matches!(event, Event::TableWritten { .. })
    });
    assert_eq!(names(dir.path()), ["table"]);

    let large = naive::graph(14, (0..14).map(|vertex| (vertex, (vertex + 1) % 14, 0)), 1);
    stop_building(
        &large,
        &path,
        |event| matches!(event, Event::Layer { depth, .. } if depth.0 == 10),
    );
    let kept = Run::open(dir.path().join("table.building/search"))
        .unwrap()
        .kept_layers();
    assert_eq!(
        kept.iter().map(|depth| depth.0).collect::<Vec<_>>(),
        [1, 2, 4, 5, 7, 8, 9, 10]
    );
    let other = Search::new(&Puzzle::tray(2, 2).unwrap()).table(&path);
    assert!(matches!(other, Err(TableError::Run(Error::Refused { .. }))));
    stop_building(
        &large,
        &path,
        |event| matches!(event, Event::Started(start) if start.resumed.is_some()),
    );
    assert_eq!(fs::read(&path).unwrap(), b"old");
}

#[test]
fn a_table_that_cannot_be_is_refused_before_anything_is_touched() {
    let dir = tempfile::tempdir().unwrap();
    let (small, twisted) = (
        Puzzle::tray(2, 2).unwrap(),
        naive::graph(3, [(0, 1, 1), (1, 2, 0), (2, 0, 0)], 2),
    );
    for (puzzle, name, cause) in [
        (&Puzzle::tray(4, 5).unwrap(), "table", "GB are free"),
        (&Puzzle::tray(5, 5).unwrap(), "table", "up to 20 cells"),
        (&twisted, "table", "tiles that do not turn"),
        (&small, "missing/table", "its directory does not exist"),
        (&small, "folder/", "not a plain file"),
        (&small, ".", "not a plain file"),
    ] {
        let error = Search::new(puzzle)
            .table(dir.path().join(name))
            .map(drop)
            .unwrap_err()
            .to_string();
        assert!(
            error.contains(cause) && names(dir.path()).is_empty(),
            "{name}: {error}"
        );
    }
}
