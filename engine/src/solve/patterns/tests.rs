//! Tests the databases against a plain search, and IDA* against the true distances.

use super::footprint::Footprint;
use super::pattern::{CellSet, Pattern, contains, value_at};
use super::{IdaStar, PatternDatabases, build};
use crate::Cancel;
use crate::puzzle::cell_map::canonical_puzzle;
use crate::puzzle::path::board_after;
use crate::puzzle::{Board, Cell, Puzzle};
use crate::solve::Solver;
use crate::solve::cache::Cache;
use crate::solve::problem::Wanted;
use crate::store::checksum;
use std::collections::{HashMap, VecDeque};

fn tray(rows: usize, cols: usize, home: u32) -> Puzzle {
    let puzzle = Puzzle::tray(rows, cols).unwrap();
    puzzle.with_home(Cell(home)).unwrap()
}

fn databases(puzzle: &Puzzle) -> PatternDatabases {
    Cache::default().get(&canonical_puzzle(puzzle)).unwrap()
}

/// For each placement of `tiles` that can be reached, the fewest slides of those tiles.
///
/// This is a breadth-first search in which the free slides go to the front of the queue.
fn plain_pattern_distances(puzzle: &Puzzle, tiles: &[u8]) -> HashMap<Vec<u8>, u8> {
    struct Seen {
        distance: u8,
        /// The cells on which the blank has been with this placement.
        blanks: CellSet,
    }

    let slides: Vec<_> = (0..puzzle.cells() as u32)
        .map(|cell| puzzle.slides(Cell(cell)))
        .collect();
    let mut placements: HashMap<Vec<u8>, Seen> = HashMap::new();
    let mut queue = VecDeque::from([(tiles.to_vec(), puzzle.home().0 as u8, 0)]);
    while let Some((cells, blank, distance)) = queue.pop_front() {
        let seen = placements.entry(cells.clone()).or_insert(Seen {
            distance,
            blanks: 0,
        });
        if contains(seen.blanks, blank) {
            continue;
        }
        seen.blanks |= 1 << blank;
        for slide in &slides[usize::from(blank)] {
            let from = slide.from.0 as u8;
            let mut next_cells = cells.clone();
            if let Some(tile) = cells.iter().position(|&cell| cell == from) {
                next_cells[tile] = blank;
                queue.push_back((next_cells, from, distance + 1));
            } else {
                queue.push_front((next_cells, from, distance));
            }
        }
    }
    placements
        .into_iter()
        .map(|(cells, seen)| (cells, seen.distance))
        .collect()
}

/// The distance of every solvable board.
fn plain_board_distances(puzzle: &Puzzle) -> HashMap<Board, usize> {
    let mut distances = HashMap::from([(puzzle.goal(), 0)]);
    let mut queue = VecDeque::from([puzzle.goal()]);
    while let Some(board) = queue.pop_front() {
        let distance = distances[&board];
        for slides in puzzle.moves(board.blank()) {
            let child = board_after(puzzle, &board, &slides);
            if !distances.contains_key(&child) {
                distances.insert(child.clone(), distance + 1);
                queue.push_back(child);
            }
        }
    }
    distances
}

#[test]
fn a_database_equals_a_plain_search() {
    for (puzzle, tiles) in [
        (tray(4, 4, 15), &[0, 1, 4][..]),
        (tray(3, 3, 4), &[0, 1, 2, 3, 5, 6, 7, 8]),
        (tray(5, 2, 9), &[0, 1, 2, 3, 4, 5]),
        (tray(4, 2, 5), &[0, 1, 2, 3, 4, 6, 7]),
    ] {
        let pattern = Pattern::new(puzzle.grid().unwrap(), puzzle.home(), tiles);
        let all_rows = 0..pattern.sets.len();
        let database = build::rows(&pattern, all_rows, &Cancel::new(), &|_| {}).unwrap();
        for (cells, distance) in plain_pattern_distances(&puzzle, tiles) {
            let mut taxicab_sum = 0;
            for (&cell, &home) in cells.iter().zip(tiles) {
                taxicab_sum += pattern.cell_distance(cell, home);
            }
            let expected = ((distance - taxicab_sum) / 2).min(15);
            let found = value_at(&database, pattern.index(pattern.placement(&cells)));
            assert_eq!(found, expected, "{puzzle}: {cells:?}");
        }
    }
}

#[test]
fn less_memory_takes_more_passes_and_gives_the_same_bytes() {
    let puzzle = tray(3, 3, 8);
    let pattern = Pattern::new(puzzle.grid().unwrap(), puzzle.home(), &[0, 1, 2, 3, 4, 5]);
    let footprint = Footprint::of(&pattern);
    let build_within = |memory: u64, expected_passes: usize| {
        let passes = footprint.passes(memory);
        assert_eq!(passes.len(), expected_passes);
        let build = |rows| build::rows(&pattern, rows, &Cancel::new(), &|_| {}).unwrap();
        passes.into_iter().flat_map(build).collect::<Vec<u8>>()
    };
    let whole = build_within(u64::MAX, 1);
    assert_eq!(whole.len(), pattern.database_bytes());
    assert!(build_within(footprint.least_memory(), 8) == whole);
    assert!(build_within(footprint.least_memory() + whole.len() as u64 / 2, 2) == whole);
}

#[test]
fn the_lower_bound_is_never_above_the_true_distance() {
    for puzzle in [tray(3, 3, 0), tray(2, 4, 1), tray(4, 2, 7)] {
        let databases = databases(&puzzle);
        let goal = puzzle.goal();
        let distances = plain_board_distances(&puzzle);
        let mut exact = 0;
        for (board, &distance) in &distances {
            let bound = IdaStar::new(&databases, &puzzle, board, &goal).lower_bound();
            assert!(bound <= distance, "{puzzle}: {board:?}");
            assert_eq!(bound % 2, distance % 2, "{puzzle}: {board:?}");
            if bound == distance {
                exact += 1;
            }
        }
        // The taxicab sum alone is exact for 1.3% of the 3x3 boards, so more than 4% shows that the
        // databases add something.
        assert!(exact > distances.len() / 25, "{puzzle}: {exact}");
    }
}

#[test]
fn ida_star_finds_what_a_table_gives() {
    let mut rng = fastrand::Rng::with_seed(6);
    let mut table_solver = Solver::new();
    for puzzle in [
        tray(3, 3, 8),
        tray(3, 3, 1),
        tray(3, 3, 4),
        tray(2, 5, 0),
        tray(5, 2, 3),
    ] {
        let databases = databases(&puzzle);
        let goal = puzzle.goal();
        for _ in 0..20 {
            let mut tiles = goal.tiles().to_vec();
            rng.shuffle(&mut tiles);
            let board = Board::new(tiles).unwrap();
            let Some(expected) = table_solver.solve_all(&puzzle, &board, &goal).unwrap() else {
                continue;
            };
            let distance = expected.distance();
            let all_paths: Vec<_> = expected.iter().collect();

            let search = IdaStar::new(&databases, &puzzle, &board, &goal);
            let find = |length, wanted| search.solutions(length, wanted, &Cancel::new()).unwrap();
            assert_eq!(find(distance, Wanted::All), all_paths);
            assert_eq!(find(distance, Wanted::First), [expected.first()]);
            assert_eq!(find(distance - 2, Wanted::All), []);
        }
    }
}

/// Other releases read the cached files, so a change in these bytes needs a new `EXTENSION`.
#[test]
fn the_stored_form_stays_the_same() {
    let databases = databases(&tray(4, 3, 11));
    let payload = databases.file.unchecked_payload();
    assert_eq!(checksum(payload), 17_501_332_225_118_199_277);
}
