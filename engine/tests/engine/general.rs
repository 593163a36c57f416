//! Compares the general engine with the block engine, with a naive search, and with the number of
//! boards that the puzzle's group says are reachable.

use crate::naive;
use crate::puzzles::{torus, tray};
use fastrand::Rng;
use puzgraph_engine::group::Group;
use puzgraph_engine::puzzle::{Board, Builtin, Cell, Metric, Puzzle};
use puzgraph_engine::{EngineChoice, Error, Keep, Position, Run, Search, Summary};

/// Searches to `max_depth`, and checks all that the search reports against the expected `layers`.
fn search_and_compare(
    puzzle: &Puzzle,
    engine: EngineChoice,
    max_depth: u32,
    layers: &[Vec<Board>],
) -> Summary {
    let dir = tempfile::tempdir().unwrap();
    let summary = Search::new(puzzle)
        .engine(engine)
        .dir(dir.path())
        .max_depth(max_depth)
        .keep(Keep::Newest(2))
        .threads(2)
        .run()
        .unwrap();

    let expected_counts: Vec<u64> = layers.iter().map(|layer| layer.len() as u64).collect();
    assert_eq!(summary.counts, expected_counts, "{puzzle:?}");

    for (by_blank, layer) in summary.by_blank.iter().zip(layers) {
        let mut expected = vec![0; puzzle.cells()];
        for board in layer {
            expected[board.blank().index()] += 1;
        }
        assert_eq!(*by_blank, expected, "{puzzle:?}");
    }

    let last_layer = &layers[layers.len() - 1];
    let mut stored = Vec::new();
    let run = Run::open(dir.path()).unwrap();
    run.read_layer(summary.depth(), |position| stored.push(position))
        .unwrap();
    stored.sort();
    let expected: Vec<Position> = last_layer.iter().cloned().map(Position::Board).collect();
    assert_eq!(stored, expected, "{puzzle:?}");

    if summary.complete && last_layer.len() <= Summary::MAX_FARTHEST {
        assert_eq!(summary.farthest, *last_layer, "{puzzle:?}");
    }
    summary
}

/// Searches the whole puzzle with each engine that can, and compares with the naive search and the
/// group.
fn assert_all_agree(puzzle: &Puzzle) {
    let layers = naive::layers(puzzle, &puzzle.goal(), usize::MAX);
    let mut engines = vec![EngineChoice::General];
    if puzzle.sides() == 1 && puzzle.cells() <= 20 {
        engines.push(EngineChoice::Block);
    }
    for engine in engines {
        let summary = search_and_compare(puzzle, engine, u32::MAX, &layers);
        assert!(summary.complete);
        let reachable = Group::of(puzzle).reachable();
        assert_eq!(reachable, summary.total().into(), "{puzzle:?}");
    }
}

#[test]
fn all_agree_on_random_graphs_and_twists() {
    let mut rng = Rng::with_seed(4);
    for (vertices, sides) in [
        (1, 1),
        (1, 3),
        (2, 5),
        (3, 12),
        (4, 6),
        (5, 1),
        (5, 3),
        (6, 1),
        (6, 2),
        (7, 1),
    ] {
        for _ in 0..6 {
            assert_all_agree(&naive::random_graph(&mut rng, vertices, sides));
        }
    }
}

#[test]
fn all_agree_on_trays_and_tori_in_both_metrics() {
    let mut rng = Rng::with_seed(5);
    for (rows, cols) in [
        (1, 1),
        (1, 2),
        (5, 1),
        (1, 12),
        (1, 23),
        (2, 2),
        (2, 3),
        (3, 2),
    ] {
        for grid in [tray(rows, cols), torus(rows, cols)] {
            for metric in [Metric::Single, Metric::Multi] {
                let home = Cell(rng.u32(..(rows * cols) as u32));
                let puzzle = grid.clone().with_home(home).unwrap();
                assert_all_agree(&puzzle.with_metric(metric).unwrap());
            }
        }
    }
}

#[test]
fn the_first_layers_are_right_at_every_width_of_rank() {
    let mut rng = Rng::with_seed(6);
    let mut puzzles = Vec::new();
    for (rows, cols) in [
        (4, 4),
        (4, 5),
        (3, 7),
        (5, 5),
        (3, 11),
        (6, 6),
        (5, 9),
        (2, 23),
    ] {
        puzzles.push(tray(rows, cols));
    }
    for grid in [tray(6, 6), torus(5, 5)] {
        puzzles.push(grid.with_metric(Metric::Multi).unwrap());
    }
    for (vertices, sides) in [(8, 360), (12, 7), (16, 360), (24, 2), (35, 3)] {
        puzzles.push(naive::random_graph(&mut rng, vertices, sides));
    }
    puzzles.extend(Builtin::ALL.iter().map(|builtin| builtin.puzzle()));

    for puzzle in puzzles {
        // Layers grow much faster with multi-tile moves.
        let depth = if puzzle.metric() == Metric::Multi {
            4
        } else {
            8
        };
        let layers = naive::layers(&puzzle, &puzzle.goal(), depth as usize);
        search_and_compare(&puzzle, EngineChoice::General, depth, &layers);
    }
}

#[test]
fn a_square_whose_blank_belongs_on_a_diagonal_uses_its_mirror_unless_that_is_forbidden() {
    for (grid, home, has_mirror) in [
        (tray(3, 3), 4, true),
        (tray(4, 4), 6, true),
        (tray(5, 5), 4, true),
        (tray(6, 6), 14, true),
        (torus(4, 4), 5, true),
        (tray(5, 5), 2, false),
        (tray(4, 5), 0, false),
    ] {
        let puzzle = grid.with_home(Cell(home)).unwrap();
        let layers = naive::layers(&puzzle, &puzzle.goal(), 6);
        let mirrored = search_and_compare(&puzzle, EngineChoice::General, 6, &layers);
        assert_eq!(mirrored.provenance.symmetry, has_mirror, "{puzzle}");

        let search = Search::new(&puzzle).engine(EngineChoice::General);
        let plain = search.symmetry(false).max_depth(6).run().unwrap();
        assert!(!plain.provenance.symmetry);
        assert_eq!(plain.by_blank, mirrored.by_blank, "{puzzle}");
    }
}

#[test]
fn a_puzzle_past_a_limit_is_refused_and_nothing_is_touched() {
    let many_turns = naive::graph(18, [(0, 1, 1)], 360);
    let few_turns = naive::graph(2, [(0, 1, 1)], 2);
    for (puzzle, engine, cause) in [
        (tray(7, 7), EngineChoice::Auto, "192 bits"),
        (tray(1000, 1000), EngineChoice::General, "192 bits"),
        (tray(1, 1_000_000), EngineChoice::Auto, "cells in a line"),
        (many_turns, EngineChoice::Auto, "192 bits"),
        (tray(3, 7), EngineChoice::Block, "up to 20 cells"),
        (few_turns, EngineChoice::Block, "tiles that do not turn"),
    ] {
        let parent = tempfile::tempdir().unwrap();
        let error = Search::new(&puzzle)
            .engine(engine)
            .max_depth(1)
            .dir(parent.path().join("run"))
            .run()
            .unwrap_err();
        assert!(
            matches!(&error, Error::Unsupported(message) if message.contains(cause)),
            "{error}"
        );
        assert_eq!(parent.path().read_dir().unwrap().count(), 0);
    }
}
