//! Tests of the boards that come out of a run: whole layers, samples, and the samples that it keeps.

use crate::naive;
use puzgraph_engine::puzzle::{Board, Builtin, Metric, Puzzle};
use puzgraph_engine::{Depth, EngineChoice, Error, Keep, Position, Run, Search, Summary};
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use tempfile::TempDir;

/// Runs `search` to `depth`, and keeps every layer.
fn run_to(search: Search, depth: u32) -> (TempDir, Run) {
    let dir = tempfile::tempdir().unwrap();
    let search = search.dir(dir.path()).max_depth(depth).keep(Keep::All);
    search.run().unwrap();
    let run = Run::open(dir.path()).unwrap();
    (dir, run)
}

fn board_of(position: Position) -> Board {
    match position {
        Position::Board(board) => board,
        other => panic!("{other:?} is no board"),
    }
}

fn sample(run: &Run, depth: u32, count: u64, seed: u64) -> Vec<Board> {
    let mut boards = Vec::new();
    run.sample_layer(depth, count, seed, |position| {
        boards.push(board_of(position));
        ControlFlow::Continue(())
    })
    .unwrap();
    boards
}

#[test]
fn layers_and_samples_are_those_of_a_plain_search() {
    let square = Puzzle::tray(3, 3).unwrap();
    let multi = Puzzle::tray(2, 5).unwrap().with_metric(Metric::Multi);
    let mut builtins = Builtin::ALL.iter().map(|builtin| builtin.puzzle());
    let twisted = builtins.find(|puzzle| puzzle.sides() > 1);
    for (puzzle, engine, last) in [
        (square.clone(), EngineChoice::Block, 15),
        (square, EngineChoice::General, 15),
        (Puzzle::tray(4, 4).unwrap(), EngineChoice::Block, 9),
        (multi.unwrap(), EngineChoice::Block, 8),
        (twisted.unwrap(), EngineChoice::General, 6),
    ] {
        let (_dir, run) = run_to(Search::new(&puzzle).engine(engine), last);
        let summary = run.summary().unwrap();
        let layers = naive::layers(&puzzle, &puzzle.goal(), last as usize);
        for (depth, layer) in (0..).zip(&layers) {
            let mut in_order = Vec::new();
            let read = run.read_layer(depth, |position| in_order.push(board_of(position)));
            read.unwrap();
            assert_eq!(sample(&run, depth, u64::MAX, 0), in_order, "{puzzle}");
            in_order.sort();
            assert_eq!(in_order, *layer, "{puzzle}");

            let kept = summary.sampled_positions(depth);
            let kept = kept.into_iter().map(board_of).collect();
            for (mut boards, wanted) in [(kept, 16), (sample(&run, depth, 50, 1), 50)] {
                boards.sort();
                boards.dedup();
                assert_eq!(boards.len(), layer.len().min(wanted), "{puzzle}");
                assert!(boards.iter().all(|it| layer.binary_search(it).is_ok()));
            }
        }
    }
}

#[test]
fn a_large_layer_is_streamed_whole_and_can_be_left_at_any_board() {
    let puzzle = Puzzle::tray(2, 5).unwrap();
    for engine in [EngineChoice::Block, EngineChoice::General] {
        let (_dir, run) = run_to(Search::new(&puzzle).engine(engine), 32);
        let mut in_order = Vec::new();
        let read = run.read_layer(32, |position| in_order.push(board_of(position)));
        read.unwrap();
        // That is more boards than are fetched at a time.
        assert!(in_order.len() > 1 << 16);
        assert!(sample(&run, 32, u64::MAX, 0) == in_order);

        let mut visited = 0;
        let stop_at_the_third = |_| {
            visited += 1;
            match visited {
                3 => ControlFlow::Break(()),
                _ => ControlFlow::Continue(()),
            }
        };
        run.stream_layer(32, stop_at_the_third).unwrap();
        assert_eq!(visited, 3);
    }
}

#[test]
fn stored_and_mirrored_boards_are_drawn_equally_often() {
    let search = Search::new(&Puzzle::tray(4, 4).unwrap()).engine(EngineChoice::Block);
    let (_dir, run) = run_to(search, 7);
    let summary = run.summary().unwrap();
    assert!(summary.provenance.symmetry);
    assert_eq!(summary.counts[7], 4 * 53);

    const EXPECTED: u64 = 40;
    let mut times_drawn = BTreeMap::new();
    for seed in 0..4 * EXPECTED {
        for board in sample(&run, 7, 53, seed) {
            *times_drawn.entry(board).or_insert(0u64) += 1;
        }
    }
    assert_eq!(times_drawn.len(), 4 * 53);
    // The standard deviation is 5.5, so this allows four of them.
    assert!(times_drawn.values().all(|n| n.abs_diff(EXPECTED) <= 22));
}

#[test]
fn a_run_remembers_how_many_boards_to_keep() {
    let dir = tempfile::tempdir().unwrap();
    let search = || Search::new(&Puzzle::tray(3, 3).unwrap()).dir(dir.path());
    search().samples(3).max_depth(4).run().unwrap();
    search().max_depth(6).run().unwrap();
    search().samples(0).max_depth(7).run().unwrap();
    let summary = search().samples(20).max_depth(8).run().unwrap();
    let sizes: Vec<usize> = (0..=8)
        .map(|it| summary.sampled_positions(it).len())
        .collect();
    assert_eq!(sizes, [1, 2, 3, 3, 3, 3, 3, 0, 20]);

    let shallower = search().max_depth(2).run().unwrap();
    assert_eq!(shallower.samples, summary.samples[..3]);
}

#[test]
fn each_part_of_a_summary_is_held_to_the_others() {
    // No counts of this puzzle are published.
    let sound = Search::new(&Puzzle::torus(2, 3).unwrap()).run().unwrap();
    let mut again = sound.clone();
    again.checks = Default::default();
    again.recheck().unwrap();
    assert_eq!(again, sound);

    type Edit = fn(&mut Summary);
    let edits: [(Edit, &str); 9] = [
        (|it| it.counts.swap(2, 3), "by the blank's cell at depth 2"),
        (|it| it.by_blank.clear(), "by the blank's cell at depth 0"),
        (|it| it.by_blank[0].reverse(), "blank at home"),
        (|it| it.counts[0] = 2, "count at depth 0"),
        (|it| it.edges = vec![None; 99], "edges but no count"),
        (|it| it.farthest.clear(), "farthest boards"),
        (|it| it.samples[3].depth = Depth(99), "layer 99"),
        (|it| it.samples[3].depth = Depth(1), "layer 1 has no room"),
        (
            |it| it.samples[3].positions[0] = it.samples[2].positions[0].clone(),
            "a board of depth 3 is listed",
        ),
    ];
    for (edit, cause) in edits {
        let mut summary = sound.clone();
        edit(&mut summary);
        match summary.recheck() {
            Err(Error::Mismatch { what, .. }) => assert!(what.contains(cause), "{what}"),
            other => panic!("{cause}: {other:?}"),
        }
    }
}
