//! The general engine against the block engine, a naive search and the group.

use crate::naive;
use fastrand::Rng;
use puzgraph_engine::group::Group;
use puzgraph_engine::puzzle::{Board, Builtin, Cell, Metric, Puzzle};
use puzgraph_engine::{EngineChoice, Error, Keep, Position, Run, Search, Summary};

/// Searches to `max_depth`, and compares counts, cells of the blank, farthest boards and the last layer's boards.
fn compare(
    puzzle: &Puzzle,
    engine: EngineChoice,
    max_depth: u32,
    layers: &[Vec<Board>],
) -> Summary {
    let dir = tempfile::tempdir().unwrap();
    let search = Search::new(puzzle)
        .engine(engine)
        .dir(dir.path())
        .max_depth(max_depth)
        .keep(Keep::Newest(2));
    let summary = search.threads(2).run().unwrap();
    assert_eq!(
        summary.counts,
        layers
            .iter()
            .map(|layer| layer.len() as u64)
            .collect::<Vec<_>>(),
        "{puzzle:?}"
    );
    for (cells, layer) in summary.by_blank.iter().zip(layers) {
        let mut expected = vec![0; puzzle.cells()];
        layer
            .iter()
            .for_each(|board| expected[board.blank().index()] += 1);
        assert_eq!(*cells, expected, "{puzzle:?}");
    }
    let (last, mut read) = (&layers[layers.len() - 1], Vec::new());
    Run::open(dir.path())
        .unwrap()
        .read_layer(summary.depth(), |position| read.push(position))
        .unwrap();
    read.sort();
    assert_eq!(
        read,
        last.iter()
            .cloned()
            .map(Position::Board)
            .collect::<Vec<_>>(),
        "{puzzle:?}"
    );
    if summary.complete && last.len() <= Summary::MAX_FARTHEST {
        assert_eq!(summary.farthest, *last, "{puzzle:?}");
    }
    summary
}

fn all_agree(puzzle: &Puzzle) {
    let layers = naive::layers(puzzle, &puzzle.goal(), usize::MAX);
    let block = (puzzle.sides() == 1 && puzzle.cells() <= 20).then_some(EngineChoice::Block);
    for engine in block.into_iter().chain([EngineChoice::General]) {
        let summary = compare(puzzle, engine, u32::MAX, &layers);
        assert!(summary.complete);
        assert_eq!(
            Group::of(puzzle).reachable(),
            summary.total().into(),
            "{puzzle:?}"
        );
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
        (0..6).for_each(|_| all_agree(&naive::random_graph(&mut rng, vertices, sides)));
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
        for puzzle in [
            Puzzle::tray(rows, cols).unwrap(),
            Puzzle::torus(rows, cols).unwrap(),
        ] {
            for metric in [Metric::Single, Metric::Multi] {
                let home = Cell(rng.u32(..(rows * cols) as u32));
                all_agree(
                    &puzzle
                        .clone()
                        .with_home(home)
                        .unwrap()
                        .with_metric(metric)
                        .unwrap(),
                );
            }
        }
    }
}

#[test]
fn the_first_layers_are_right_at_every_width_of_rank() {
    let mut rng = Rng::with_seed(6);
    let trays = [
        (4, 4),
        (4, 5),
        (3, 7),
        (5, 5),
        (3, 11),
        (6, 6),
        (5, 9),
        (2, 23),
    ];
    let trays = trays.map(|(rows, cols)| Puzzle::tray(rows, cols).unwrap());
    let multi = [Puzzle::tray(6, 6), Puzzle::torus(5, 5)]
        .map(|grid| grid.unwrap().with_metric(Metric::Multi).unwrap());
    let twists = [(8, 360), (12, 7), (16, 360), (24, 2), (35, 3)];
    let twists = twists.map(|(vertices, sides)| naive::random_graph(&mut rng, vertices, sides));
    let builtins = Builtin::ALL.iter().map(|builtin| builtin.puzzle());
    for puzzle in trays.into_iter().chain(multi).chain(twists).chain(builtins) {
        let depth = if puzzle.metric() == Metric::Multi {
            4
        } else {
            8
        };
        compare(
            &puzzle,
            EngineChoice::General,
            depth,
            &naive::layers(&puzzle, &puzzle.goal(), depth as usize),
        );
    }
}

#[test]
fn a_puzzle_past_a_limit_is_refused_and_nothing_is_touched() {
    let tray = |rows, cols| Puzzle::tray(rows, cols).unwrap();
    for (puzzle, engine, cause) in [
        (tray(7, 7), EngineChoice::Auto, "192 bits"),
        (tray(1000, 1000), EngineChoice::General, "192 bits"),
        (tray(1, 1_000_000), EngineChoice::Auto, "cells in a line"),
        (
            naive::graph(18, [(0, 1, 1)], 360),
            EngineChoice::Auto,
            "192 bits",
        ),
        (tray(3, 7), EngineChoice::Block, "up to 20 cells"),
        (
            naive::graph(2, [(0, 1, 1)], 2),
            EngineChoice::Block,
            "tiles that do not turn",
        ),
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
