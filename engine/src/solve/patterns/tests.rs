//! Tests the solver's own databases, and those of version 0.1.0, against tables.

use super::own::patterns_of;
use super::{Databases, IdaStar, Source};
use crate::Cancel;
use crate::puzzle::cell_map::canonical_puzzle;
use crate::puzzle::pattern::numbering::set_of;
use crate::puzzle::{Board, Cell, Puzzle, Tile};
use crate::solve::Solver;
use crate::solve::cache::Cache;
use crate::solve::problem::{Problem, Wanted};
use std::collections::HashSet;

fn tray(rows: usize, cols: usize, home: u32) -> Puzzle {
    let puzzle = Puzzle::tray(rows, cols).unwrap();
    puzzle.with_home(Cell(home)).unwrap()
}

/// Solves random boards with `databases`, and compares all that is found with what a table gives.
fn check_against_table(databases: &Databases, puzzle: &Puzzle, table_solver: &mut Solver) {
    let mut rng = fastrand::Rng::with_seed(6);
    let goal = puzzle.goal();
    let mut beats_taxicab_sum = false;
    for _ in 0..30 {
        let mut tiles = goal.tiles().to_vec();
        rng.shuffle(&mut tiles);
        let board = Board::new(tiles).unwrap();
        let Some(expected) = table_solver.solve_all(puzzle, &board, &goal).unwrap() else {
            continue;
        };
        let distance = expected.distance();
        let search = |wanted| {
            let problem = Problem {
                puzzle,
                board: &board,
                goal: &goal,
                wanted,
            };
            IdaStar::new(databases, problem, &mut super::MoveCache::default()).unwrap()
        };
        // The memory is ample for some boards, and for others only just enough.
        let bytes = search(Wanted::All).least_bytes(distance) << (4 * rng.u32(..4));
        let cancel = Cancel::new();
        let find = |length, wanted| search(wanted).solutions(length, bytes, &cancel).unwrap();
        assert_eq!(find(distance, Wanted::All), Vec::from_iter(expected.iter()));
        assert_eq!(find(distance, Wanted::First), [expected.first()]);
        assert_eq!(find(distance - 2, Wanted::All), []);

        let bound = search(Wanted::First).lower_bound();
        assert!(bound <= distance && bound % 2 == distance % 2);
        beats_taxicab_sum |= bound > taxicab_sum(puzzle, &board);
    }
    assert!(beats_taxicab_sum);
}

fn taxicab_sum(puzzle: &Puzzle, board: &Board) -> usize {
    let grid = puzzle.grid().unwrap();
    let homes = crate::puzzle::taxicab::goal_cells(board, &puzzle.goal());
    let cells = puzzle.all_cells().filter(|&cell| cell != board.blank());
    cells
        .map(|cell| crate::puzzle::taxicab::between(grid, cell, homes[cell.index()]))
        .sum()
}

#[test]
fn own_databases_find_what_a_table_gives() {
    let mut table_solver = Solver::new();
    for puzzle in [
        tray(3, 3, 8),
        tray(3, 3, 1),
        tray(3, 3, 4),
        tray(2, 5, 0),
        tray(4, 2, 3),
    ] {
        let databases = Databases::own(&canonical_puzzle(&puzzle), &Cache::default()).unwrap();
        check_against_table(&databases, &puzzle, &mut table_solver);
    }
}

#[test]
fn the_databases_of_version_0_1_0_are_used_unless_they_are_damaged() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("tray-3x3-home8-single.v1.patterns");
    let sample = include_bytes!("../../../tests/engine/samples/3x3.v1.patterns.zst");
    let mut bytes = zstd::decode_all(&sample[..]).unwrap();
    std::fs::write(&path, &bytes).unwrap();
    let cache = Cache {
        dir: Some(dir.path().into()),
        ..Cache::default()
    };
    let databases = Databases::own(&tray(3, 3, 8), &cache).unwrap();
    assert_eq!(dir.path().read_dir().unwrap().count(), 1);
    let mut table_solver = Solver::new();
    for home in [8, 2] {
        check_against_table(&databases, &tray(3, 3, home), &mut table_solver);
    }
    drop(databases);

    bytes[5000] ^= 1;
    std::fs::write(&path, &bytes).unwrap();
    let databases = Databases::own(&tray(3, 3, 8), &cache).unwrap();
    assert!(matches!(databases.sources[0], Source::Distances(_)));
}

/// These databases take too long to build here, so only the way in which they are used is checked.
#[test]
fn the_parts_of_large_trays_share_no_tile_and_keep_the_blank_in_its_region() {
    let mut patterns_of_5x5 = HashSet::new();
    for (rows, cols) in [(5, 5), (4, 4), (5, 3), (8, 2)] {
        for home in 0..(rows * cols) as u32 {
            let puzzle = tray(rows, cols, home);
            let (patterns, parts) = patterns_of(&puzzle);
            let mut covered = vec![home as usize];
            for part in parts {
                let pattern = &patterns[part.source];
                let homes = pattern.cells_on(&pattern.puzzle().goal());
                covered.extend((0..rows * cols).filter(|&it| homes.contains(&part.image[it])));
                let blank = part.image[home as usize];
                let region = pattern.adjacency().region(set_of(&homes), blank.into());
                assert_eq!((region >> pattern.puzzle().home().0) & 1, 1);
            }
            covered.sort_unstable();
            assert!(covered.is_sorted_by(|a, b| a < b), "{puzzle}");
            let left_out = usize::from(rows * cols == 16);
            assert_eq!(covered.len() + left_out, rows * cols, "{puzzle}");
            if puzzle == tray(5, 5, 24) {
                patterns_of_5x5.extend(patterns.iter().map(|it| it.tiles().to_vec()));
            }
        }
    }
    // The manual gives these two.
    let documented: [Vec<Tile>; 2] = [vec![1, 2, 3, 6, 7, 8], vec![13, 14, 15, 19, 20, 24]];
    assert_eq!(patterns_of_5x5, documented.into());
}
