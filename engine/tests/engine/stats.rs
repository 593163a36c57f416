//! Tests the counts of boards by distance and taxicab sum against a plain count.

use crate::naive;
use puzgraph_engine::puzzle::{Board, Cell, Metric, Puzzle};
use puzgraph_engine::{EngineChoice, Search};

/// A depth limit that the small puzzles below never reach.
const WHOLE_PUZZLE: u32 = 99;

fn tray(rows: usize, cols: usize, home: u32) -> Puzzle {
    let puzzle = Puzzle::tray(rows, cols).unwrap();
    puzzle.with_home(Cell(home)).unwrap()
}

/// The distance between each two cells, by the Floyd-Warshall algorithm.
fn cell_distances(puzzle: &Puzzle) -> Vec<Vec<usize>> {
    let cells = puzzle.cells();
    // No path is as long as the number of cells, so that number stands for infinity.
    let mut distances = vec![vec![cells; cells]; cells];
    for (cell, row) in distances.iter_mut().enumerate() {
        row[cell] = 0;
        for slide in puzzle.slides(Cell(cell as u32)) {
            row[slide.from.index()] = 1;
        }
    }
    for via in 0..cells {
        for from in 0..cells {
            for to in 0..cells {
                let by_way_of = distances[from][via] + distances[via][to];
                distances[from][to] = distances[from][to].min(by_way_of);
            }
        }
    }
    distances
}

fn taxicab_sum(board: &Board, goal: &Board, distances: &[Vec<usize>]) -> usize {
    let mut sum = 0;
    for (cell, tile) in board.tiles().iter().enumerate() {
        if *tile != 0 {
            let home = goal.tiles().iter().position(|other| other == tile).unwrap();
            sum += distances[cell][home];
        }
    }
    sum
}

/// The number of boards by distance and then by taxicab sum.
fn plain_counts(puzzle: &Puzzle, max_depth: u32) -> Vec<Vec<u64>> {
    let goal = puzzle.goal();
    let distances = cell_distances(puzzle);
    let mut rows = Vec::new();
    for layer in naive::layers(puzzle, &goal, max_depth as usize) {
        let mut row = Vec::new();
        for board in &layer {
            let sum = taxicab_sum(board, &goal, &distances);
            if row.len() <= sum {
                row.resize(sum + 1, 0);
            }
            row[sum] += 1;
        }
        rows.push(row);
    }
    rows
}

#[test]
fn every_kind_of_puzzle_equals_a_plain_count() {
    let mut rng = fastrand::Rng::with_seed(1);
    let multi_tile_tray = tray(4, 2, 7).with_metric(Metric::Multi).unwrap();
    for (puzzle, max_depth) in [
        (tray(1, 1, 0), WHOLE_PUZZLE),
        (tray(5, 1, 2), WHOLE_PUZZLE),
        (tray(2, 4, 1), WHOLE_PUZZLE),
        (multi_tile_tray, WHOLE_PUZZLE),
        (Puzzle::torus(2, 3).unwrap(), WHOLE_PUZZLE),
        (naive::random_graph(&mut rng, 7, 1), WHOLE_PUZZLE),
        (naive::random_graph(&mut rng, 5, 3), WHOLE_PUZZLE),
        (tray(3, 4, 4), 14),
        (tray(4, 4, 15), 13),
        (Puzzle::torus(3, 5).unwrap(), 8),
        (tray(5, 5, 12), 7),
    ] {
        let expected = plain_counts(&puzzle, max_depth);
        for engine in [EngineChoice::Auto, EngineChoice::General] {
            let search = Search::new(&puzzle).engine(engine).max_depth(max_depth);
            let stats = search.stats().unwrap();
            assert_eq!(stats.by_taxicab, expected, "{puzzle}, {engine:?}");
        }
    }
}

#[test]
fn a_search_too_large_for_the_disk_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    let puzzle = Puzzle::tray(4, 5).unwrap();
    let error = Search::new(&puzzle).dir(dir.path()).stats().unwrap_err();
    assert!(error.to_string().contains("give a depth limit"), "{error}");
    assert_eq!(dir.path().read_dir().unwrap().count(), 0);
}
