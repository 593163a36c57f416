//! Tests building tables of distances, and reading sound and damaged ones.

use crate::naive;
use crate::puzzles::tray;
use crate::solving::{replay, shuffled};
use puzgraph_engine::notation::parse_board;
use puzgraph_engine::puzzle::{Board, Cell, Metric, Puzzle};
use puzgraph_engine::solve::{SolveError, Solver};
use puzgraph_engine::table::{Table, TableError};
use puzgraph_engine::{Cancel, Error, Event, Kernel, Run, Search, Stop};
use std::fs;
use std::path::Path;

/// The names in a directory, sorted.
fn names_in(dir: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for entry in dir.read_dir().unwrap() {
        names.push(entry.unwrap().file_name().into_string().unwrap());
    }
    names.sort();
    names
}

#[test]
fn the_stored_sample_gives_every_distance() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("table");
    let sample = zstd::decode_all(&include_bytes!("samples/2x3.v1.table.zst")[..]).unwrap();
    fs::write(&path, sample).unwrap();
    let mut solver = Solver::new().table(Table::open(&path).unwrap());

    let puzzle = tray(2, 3);
    let goal = puzzle.goal();
    for (distance, layer) in naive::layers(&puzzle, &goal, usize::MAX).iter().enumerate() {
        for board in layer {
            let solutions = solver.solve(&puzzle, board, &goal).unwrap().unwrap();
            assert_eq!(solutions.distance(), distance);
        }
    }

    let (other_puzzle, board) = parse_board("1 2/0 3", None).unwrap();
    let refused = solver.solve(&other_puzzle, &board, &other_puzzle.goal());
    assert!(matches!(
        refused,
        Err(SolveError::Table(TableError::OtherPuzzle { .. }))
    ));
}

#[test]
fn no_setting_changes_the_bytes_and_nothing_is_left_beside_them() {
    let puzzle = tray(2, 5).with_metric(Metric::Multi).unwrap();
    let dir = tempfile::tempdir().unwrap();
    let first_path = dir.path().join("a");
    let second_path = dir.path().join("b");
    let data_dir = dir.path().join("data");
    fs::write(&second_path, "an older file").unwrap();

    let table = Search::new(&puzzle).threads(1).table(&first_path).unwrap();
    Search::new(&puzzle)
        .threads(7)
        .memory(32 << 20)
        .kernel(Kernel::Portable)
        .data_dir(&data_dir)
        .max_depth(3)
        .table(&second_path)
        .unwrap();
    assert!(fs::read(first_path).unwrap() == fs::read(second_path).unwrap());
    assert_eq!(names_in(dir.path()), ["a", "b", "data"]);
    assert!(names_in(&data_dir).is_empty());
    assert_eq!(table.counts(), Search::new(&puzzle).run().unwrap().counts);

    // Each of the 10! / 2 solvable boards takes two bits. The header and the rest add little.
    let board_bytes = 1_814_400 / 4;
    assert_eq!(Table::estimate_bytes(&puzzle), Some(board_bytes));
    assert!(table.bytes() - board_bytes < 6000);
}

#[test]
fn a_mirror_halves_a_table_and_changes_no_solution() {
    let puzzle = tray(3, 4).with_home(Cell(4)).unwrap();
    let goal = puzzle.goal();
    let dir = tempfile::tempdir().unwrap();
    let build = |name: &str, symmetry: bool| {
        let search = Search::new(&puzzle).symmetry(symmetry);
        search.table(dir.path().join(name)).unwrap()
    };
    let half_table = build("half", true);
    let whole_table = build("whole", false);
    assert!(half_table.bytes() < whole_table.bytes() * 6 / 10);

    let first_solution = |solver: &mut Solver, board: &Board| {
        let solutions = solver.solve(&puzzle, board, &goal).unwrap();
        solutions.map(|solutions| solutions.first())
    };
    let mut half_solver = Solver::new().table(half_table);
    let mut whole_solver = Solver::new().table(whole_table);
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let board = shuffled(&mut rng, &puzzle);
        let solution = first_solution(&mut half_solver, &board);
        assert_eq!(solution, first_solution(&mut whole_solver, &board));
        if let Some(path) = solution {
            assert_eq!(replay(&puzzle, &board, &path), goal);
        }
    }
}

#[test]
fn any_damage_is_found() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("table");
    Search::new(&tray(2, 5)).table(&path).unwrap();
    let sound = fs::read(&path).unwrap();
    let assert_damaged = |bytes: &[u8], case: &str| {
        fs::write(&path, bytes).unwrap();
        let opened = Table::open(&path);
        assert!(matches!(opened, Err(TableError::Damaged { .. })), "{case}");
    };

    let start_of_header = 0..40;
    let spread_over_file = (40..sound.len()).step_by(4099);
    let last_checksum = sound.len() - 8..sound.len();
    for offset in start_of_header.chain(spread_over_file).chain(last_checksum) {
        let mut flipped = sound.clone();
        flipped[offset] ^= 1 << (offset % 8);
        assert_damaged(&flipped, &format!("a flipped bit in byte {offset}"));
    }
    for length in [0, 5, 30, 4096, sound.len() - 1] {
        assert_damaged(&sound[..length], &format!("only {length} bytes"));
    }
    let mut extended = sound.clone();
    extended.push(0);
    assert_damaged(&extended, "one byte too many");
}

#[test]
fn another_kind_of_file_is_not_taken_for_a_damaged_table() {
    let dir = tempfile::tempdir().unwrap();
    let text_file = dir.path().join("board");
    fs::write(&text_file, "1 2 3\n4 5 6\n7 8 0\n").unwrap();
    for path in [&text_file, dir.path()] {
        let opened = Table::open(path);
        assert!(matches!(opened, Err(TableError::NotATable { .. })));
    }
}

/// Starts to build a table, and cancels at the first event that `should_stop` accepts.
fn build_until(puzzle: &Puzzle, path: &Path, should_stop: impl Fn(&Event) -> bool) {
    let cancel = Cancel::new();
    let stopped = Search::new(puzzle)
        .cancel(&cancel)
        .on_event(|event| {
            if should_stop(event) {
                cancel.cancel();
            }
        })
        .table(path);
    assert!(matches!(
        stopped,
        Err(TableError::Run(Error::Stopped(Stop::Cancelled)))
    ));
}

#[test]
fn a_stop_leaves_the_old_file_and_the_work_to_resume() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("table");
    fs::write(&path, "old").unwrap();

    // The work on a small table is kept too, but it gives way to another table.
    let is_merging = |event: &Event| matches!(event, Event::TableWritten { .. });
    build_until(&tray(2, 5), &path, is_merging);
    assert_eq!(names_in(dir.path()), ["table", "table.building"]);

    // The table of a ring of 14 cells is estimated to be large, though its layers are tiny.
    let ring = naive::graph(14, (0..14).map(|vertex| (vertex, (vertex + 1) % 14, 0)), 1);
    let is_at_depth_10 =
        |event: &Event| matches!(event, Event::Layer { depth, .. } if depth.0 == 10);
    build_until(&ring, &path, is_at_depth_10);
    let run = Run::open(dir.path().join("table.building/search")).unwrap();
    let kept_depths: Vec<u32> = run.kept_layers().iter().map(|depth| depth.0).collect();
    assert_eq!(kept_depths, [1, 2, 4, 5, 7, 8, 9, 10]);

    // That search is not overwritten by the table of another puzzle, and can be resumed.
    let other = Search::new(&tray(2, 2)).table(&path);
    assert!(matches!(other, Err(TableError::Run(Error::Refused { .. }))));
    let has_resumed =
        |event: &Event| matches!(event, Event::Started(start) if start.resumed.is_some());
    build_until(&ring, &path, has_resumed);
    assert_eq!(fs::read(&path).unwrap(), b"old");
}

#[test]
fn an_impossible_table_is_refused_before_anything_is_touched() {
    let dir = tempfile::tempdir().unwrap();
    let twist_graph = naive::graph(3, [(0, 1, 1), (1, 2, 0), (2, 0, 0)], 2);
    for (puzzle, name, cause) in [
        (tray(4, 5), "table", "GB are free"),
        (tray(5, 5), "table", "up to 20 cells"),
        (twist_graph, "table", "tiles that do not turn"),
        (tray(2, 2), "missing/table", "its directory does not exist"),
        (tray(2, 2), "folder/", "not a plain file"),
        (tray(2, 2), ".", "not a plain file"),
    ] {
        let Err(error) = Search::new(&puzzle).table(dir.path().join(name)) else {
            panic!("{name}: the table of {puzzle} was built");
        };
        assert!(error.to_string().contains(cause), "{name}: {error}");
        assert!(names_in(dir.path()).is_empty(), "{name}: {error}");
    }
}
