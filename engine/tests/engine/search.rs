//! Whole searches by the block engine, against a hash set.

use crate::naive;
use puzgraph_engine::puzzle::{Board, Cell, Metric, Puzzle};
use puzgraph_engine::{
    Cancel, Depth, EngineChoice, Error, Event, Keep, Kernel, Permutations, Position, Run, Scrutiny,
    Search, Stop,
};
use std::collections::HashSet;

fn tray(rows: usize, cols: usize, home: u32) -> Puzzle {
    Puzzle::tray(rows, cols)
        .unwrap()
        .with_home(Cell(home))
        .unwrap()
}

fn block(puzzle: &Puzzle) -> Search<'static> {
    Search::new(puzzle).engine(EngineChoice::Block)
}

pub fn boards(run: &Run, depth: Depth) -> Vec<Board> {
    let mut boards = Vec::new();
    let keep = |position| {
        if let Position::Board(board) = position {
            boards.push(board)
        }
    };
    run.read_layer(depth, keep).unwrap();
    boards.sort();
    boards
}

/// Compares the counts, the counts by blank cell and every board with `layers`.
fn assert_finds(search: Search, layers: &[Vec<Board>], case: &str) {
    let dir = tempfile::tempdir().unwrap();
    let summary = search
        .dir(dir.path())
        .keep(Keep::All)
        .max_depth(layers.len() as u32 - 1)
        .run()
        .expect(case);
    assert_eq!(
        summary.counts,
        layers
            .iter()
            .map(|layer| layer.len() as u64)
            .collect::<Vec<_>>(),
        "{case}"
    );
    let run = Run::open(dir.path()).unwrap();
    for ((depth, layer), by_blank) in (0..).map(Depth).zip(layers).zip(&summary.by_blank) {
        assert!(
            boards(&run, depth) == *layer,
            "{case}: the boards at depth {depth}"
        );
        let on = |cell| {
            layer
                .iter()
                .filter(|board| board.blank().index() == cell)
                .count() as u64
        };
        assert_eq!(
            *by_blank,
            (0..layer[0].tiles().len()).map(on).collect::<Vec<_>>(),
            "{case}: depth {depth}"
        );
    }
    if summary.complete {
        assert_eq!(summary.farthest, layers[layers.len() - 1], "{case}");
    }
}

#[test]
fn small_trays_are_searched_whole_from_every_home_in_both_metrics() {
    for (rows, cols) in [(1, 1), (1, 5), (4, 1), (2, 2), (2, 3), (3, 2)] {
        for (home, metric) in (0..(rows * cols) as u32)
            .flat_map(|home| [(home, Metric::Single), (home, Metric::Multi)])
        {
            let puzzle = tray(rows, cols, home).with_metric(metric).unwrap();
            assert_finds(
                block(&puzzle),
                &naive::layers(&puzzle, &puzzle.goal(), 99),
                &puzzle.to_string(),
            );
        }
    }
}

#[test]
fn larger_puzzles_give_the_same_boards_with_every_kernel_symmetry_and_order_of_cells() {
    let trays = [
        (2, 4, 1),
        (3, 3, 4),
        (3, 4, 4),
        (4, 3, 1),
        (2, 7, 3),
        (3, 5, 7),
        (3, 5, 5),
        (8, 2, 15),
        (4, 4, 15),
    ];
    let trays = trays
        .into_iter()
        .chain([(4, 4, 5), (4, 4, 3), (4, 5, 2)])
        .map(|(r, c, home)| tray(r, c, home));
    let both = trays.flat_map(|puzzle| {
        [
            (puzzle.clone().with_metric(Metric::Multi).unwrap(), 5),
            (puzzle, 11),
        ]
    });
    let kernels = Kernel::available();
    for (at, (puzzle, depth)) in both.chain([(Puzzle::torus(3, 4).unwrap(), 7)]).enumerate() {
        let layers = naive::layers(&puzzle, &puzzle.goal(), depth);
        for (variant, (symmetry, transpose)) in [(true, true), (false, true), (true, false)]
            .into_iter()
            .enumerate()
        {
            let kernel = kernels[(at / 2 + variant) % kernels.len()];
            let search = block(&puzzle)
                .kernel(kernel)
                .symmetry(symmetry)
                .transpose(transpose);
            assert_finds(
                search,
                &layers,
                &format!("{puzzle}; {kernel}, symmetry {symmetry}, transposed {transpose}"),
            );
        }
    }
}

#[test]
fn symmetry_is_used_where_a_reflection_fixes_the_home() {
    let cases = [
        (4, 4, 15, true),
        (4, 4, 5, true),
        (3, 4, 4, true),
        (3, 5, 7, true),
        (3, 5, 6, true),
        (4, 4, 1, false),
    ];
    for (rows, cols, home, symmetric) in cases {
        for metric in [Metric::Single, Metric::Multi] {
            let puzzle = tray(rows, cols, home).with_metric(metric).unwrap();
            assert_eq!(
                block(&puzzle)
                    .max_depth(1)
                    .run()
                    .unwrap()
                    .provenance
                    .symmetry,
                symmetric,
                "{puzzle}"
            );
        }
    }
}

#[test]
fn one_two_and_seven_threads_count_alike() {
    for puzzle in [
        tray(2, 5, 1),
        tray(3, 4, 5).with_metric(Metric::Multi).unwrap(),
        tray(3, 4, 4),
    ] {
        let depth = if puzzle.metric() == Metric::Multi {
            14
        } else {
            28
        };
        let count = |threads| {
            block(&puzzle)
                .threads(threads)
                .max_depth(depth)
                .run()
                .unwrap()
                .by_blank
        };
        assert_eq!([count(2), count(7)], [count(1), count(1)], "{puzzle}");
    }
}

#[test]
fn a_cancelled_run_resumes_and_a_shallow_one_goes_deeper() {
    let (puzzle, dir, cancel) = (tray(2, 5, 7), tempfile::tempdir().unwrap(), Cancel::new());
    let whole = block(&puzzle).run().unwrap();
    let shallow = block(&puzzle).dir(dir.path()).max_depth(10).run().unwrap();
    assert_eq!(
        (&shallow.counts[..], shallow.complete),
        (&whole.counts[..=10], false)
    );

    let at_thirty = |event: &Event| {
        if matches!(
            event,
            Event::Layer {
                depth: Depth(30),
                ..
            }
        ) {
            cancel.cancel();
        }
    };
    let stopped = Search::resume(dir.path())
        .cancel(&cancel)
        .on_event(at_thirty)
        .run();
    assert!(
        matches!(stopped, Err(Error::Stopped(Stop::Cancelled))),
        "{stopped:?}"
    );
    assert_eq!(
        Run::open(dir.path()).unwrap().summary().unwrap().counts,
        whole.counts[..=30]
    );

    let resumed = block(&puzzle).dir(dir.path()).run().unwrap();
    assert_eq!(
        (
            &resumed.counts,
            &resumed.farthest,
            resumed.provenance.resumes
        ),
        (&whole.counts, &whole.farthest, 2)
    );
    assert_eq!(
        block(&puzzle)
            .dir(dir.path())
            .max_depth(10)
            .run()
            .unwrap()
            .counts,
        shallow.counts
    );
}

#[test]
fn pancakes_are_flipped_as_by_hand() {
    const PANCAKES: u8 = 8;
    let flip = |top: u8| {
        (0..PANCAKES)
            .map(|place| if place < top { top - 1 - place } else { place })
            .collect()
    };
    let space = Permutations::new("pancakes", (2..=PANCAKES).map(flip).collect()).unwrap();
    let mut layer = vec![(0..PANCAKES).collect::<Vec<u8>>()];
    let (mut seen, mut counts): (HashSet<_>, _) = (layer.iter().cloned().collect(), Vec::new());
    while !layer.is_empty() {
        counts.push(layer.len() as u64);
        let flips = layer
            .iter()
            .flat_map(|stack| (2..=stack.len()).map(move |top| stack.split_at(top)));
        let stacks =
            flips.map(|(top, rest)| top.iter().rev().chain(rest).copied().collect::<Vec<u8>>());
        layer = stacks.filter(|stack| seen.insert(stack.clone())).collect();
    }
    assert_eq!(Search::permutations(&space).run().unwrap().counts, counts);
}

#[test]
fn a_second_run_agrees_under_another_layout_and_leaves_nothing() {
    let with_mirror = Puzzle::tray(3, 4).unwrap().with_home(Cell(5)).unwrap();
    for (puzzle, last) in [
        (Puzzle::tray(2, 4).unwrap(), 36),
        (with_mirror, 14),
        (Puzzle::tray(4, 4).unwrap(), 12),
    ] {
        let dir = tempfile::tempdir().unwrap();
        let search = || {
            Search::new(&puzzle)
                .engine(EngineChoice::Block)
                .dir(dir.path())
        };
        search().max_depth(last).run().unwrap();
        let verdict = search().verify(Scrutiny::Full).unwrap();
        assert_eq!(verdict.remedy, None, "{puzzle}");
        let recorded = Run::open(dir.path())
            .unwrap()
            .summary()
            .unwrap()
            .checks
            .rebuilt;
        assert_eq!(recorded, [verdict.rebuilt.unwrap()]);
        assert_eq!(
            (recorded[0].first, recorded[0].last),
            (Depth(0), Depth(last))
        );
        assert!(recorded[0].other_layout);
        assert!(!dir.path().join("second-run").exists());
    }
}
