//! The table of distance against taxicab sum, against a plain count.

use crate::naive;
use puzgraph_engine::puzzle::{Board, Cell, Metric, Puzzle};
use puzgraph_engine::{EngineChoice, Search};

fn plain(puzzle: &Puzzle, max_depth: u32) -> Vec<Vec<u64>> {
    let (goal, cells) = (puzzle.goal(), 0..puzzle.cells());
    let mut steps = vec![vec![cells.end; cells.end]; cells.end];
    for from in cells.clone() {
        steps[from][from] = 0;
        puzzle
            .slides(Cell(from as u32))
            .iter()
            .for_each(|slide| steps[from][slide.from.index()] = 1);
    }
    for (via, from) in cells
        .clone()
        .flat_map(|via| cells.clone().map(move |from| (via, from)))
    {
        cells.clone().for_each(|to| {
            steps[from][to] = steps[from][to].min(steps[from][via] + steps[via][to])
        });
    }
    let home = |tile: u32| goal.tiles().iter().position(|&it| it == tile).unwrap();
    let sum = |board: &Board| {
        let tiles = board
            .tiles()
            .iter()
            .zip(&steps)
            .filter(|(tile, _)| **tile != 0);
        tiles.map(|(&tile, steps)| steps[home(tile)]).sum::<usize>()
    };
    let row = |layer: &Vec<Board>| {
        let mut row = vec![0; layer.iter().map(sum).max().unwrap() + 1];
        layer.iter().for_each(|board| row[sum(board)] += 1);
        row
    };
    naive::layers(puzzle, &goal, max_depth as usize)
        .iter()
        .map(row)
        .collect()
}

#[test]
fn every_kind_of_puzzle_equals_a_plain_count() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let tray = |rows, cols, home| {
        Puzzle::tray(rows, cols)
            .unwrap()
            .with_home(Cell(home))
            .unwrap()
    };
    for (puzzle, max_depth) in [
        (tray(1, 1, 0), 99),
        (tray(5, 1, 2), 99),
        (tray(2, 4, 1), 99),
        (tray(4, 2, 7).with_metric(Metric::Multi).unwrap(), 99),
        (Puzzle::torus(2, 3).unwrap(), 99),
        (naive::random_graph(rng, 7, 1), 99),
        (naive::random_graph(rng, 5, 3), 99),
        (tray(3, 4, 4), 14),
        (tray(4, 4, 15), 13),
        (Puzzle::torus(3, 5).unwrap(), 8),
        (tray(5, 5, 12), 7),
    ] {
        let expected = plain(&puzzle, max_depth);
        for engine in [EngineChoice::Auto, EngineChoice::General] {
            let stats = Search::new(&puzzle)
                .engine(engine)
                .max_depth(max_depth)
                .stats()
                .unwrap();
            assert_eq!(stats.by_taxicab, expected, "{puzzle}, {engine:?}");
        }
    }
}

#[test]
fn a_search_without_an_end_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    let error = Search::new(&Puzzle::tray(4, 5).unwrap())
        .dir(dir.path())
        .stats()
        .unwrap_err();
    assert!(error.to_string().contains("give a depth limit"), "{error}");
    assert_eq!(dir.path().read_dir().unwrap().count(), 0);
}
