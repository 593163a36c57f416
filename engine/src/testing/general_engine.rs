//! Searches that are cut into many tasks, and stopped inside them.

use crate::error::{Error, Result};
use crate::general::digits::Digits;
use crate::general::sliding::Sliding;
use crate::general::{General, States};
use crate::puzzle::{Builtin, GraphText, Metric};
use crate::puzzle::{Position, Puzzle};
use crate::store::{KeySet, Stage, Tally};
use crate::{Cancel, EngineChoice, Event, Run, Search, Stop};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

type Boards = Sliding<u128, 5>;

fn boards(puzzle: &Puzzle) -> Boards {
    Sliding::new(puzzle, Digits::of(puzzle).unwrap())
}

/// The counts of a search that keeps every rank in one set, and expands one at a time.
fn plain_counts(states: &Boards, max_depth: u32) -> Vec<u64> {
    let (mut seen, mut layer, mut counts) = (
        BTreeSet::from([states.start()]),
        vec![states.start()],
        Vec::new(),
    );
    while !layer.is_empty() && counts.len() <= max_depth as usize {
        counts.push(layer.len() as u64);
        for rank in std::mem::take(&mut layer) {
            states.expand(&[rank], &mut layer).unwrap();
        }
        layer.retain(|&rank| seen.insert(rank));
    }
    counts
}

/// Dense and sparse, bipartite and not, each with a depth.
fn puzzles() -> [(Puzzle, u32); 5] {
    [
        (Puzzle::tray(2, 4).unwrap(), 19),
        (
            Puzzle::tray(3, 3)
                .unwrap()
                .with_metric(Metric::Multi)
                .unwrap(),
            9,
        ),
        (
            GraphText::parse("a b 1\nb c\nc a\nc d 2\nd a", Some(6))
                .unwrap()
                .puzzle,
            99,
        ),
        (Puzzle::tray(5, 5).unwrap(), 9),
        (Builtin::FifteenPlusFour.puzzle(), 10),
    ]
}

fn search<'a>(puzzle: &Puzzle, max_depth: u32, weight: u64, threads: usize) -> Search<'a> {
    let mut search = Search::new(puzzle)
        .engine(EngineChoice::General)
        .max_depth(max_depth)
        .threads(threads);
    search.request.options.task_weight = Some(weight);
    search
}

#[test]
fn the_counts_depend_on_neither_tasks_nor_threads() {
    for (puzzle, depth) in puzzles() {
        let expected = plain_counts(&boards(&puzzle), depth);
        for (weight, threads) in [(50, 1), (300, 7)] {
            assert_eq!(
                search(&puzzle, depth, weight, threads)
                    .run()
                    .unwrap()
                    .counts,
                expected,
                "{puzzle}, {weight}"
            );
        }
    }
}

/// Cancels the search once a stage has handled so many states.
struct Tripwire {
    boards: Boards,
    stage: Stage,
    left: Arc<AtomicUsize>,
    cancel: Cancel,
}

impl Tripwire {
    fn pass(&self, stage: Stage, states: usize) {
        let less = |left: usize| left.checked_sub(states);
        if stage == self.stage && self.left.fetch_update(Relaxed, Relaxed, less).is_err() {
            self.cancel.cancel();
            // The flag is read on another thread, which is given the time to do so.
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
    }
}

impl States for Tripwire {
    type Rank = u128;

    fn start(&self) -> u128 {
        self.boards.start()
    }

    fn bound(&self) -> u128 {
        self.boards.bound()
    }

    fn bipartite(&self) -> bool {
        self.boards.bipartite()
    }

    fn expand(&self, ranks: &[u128], children: &mut Vec<u128>) -> Result<()> {
        self.pass(Stage::Spill, ranks.len());
        self.boards.expand(ranks, children)
    }

    fn position(&self, rank: u128) -> Position {
        self.boards.position(rank)
    }

    fn tally(&self, ranks: &[u128], tally: &mut Tally) {
        self.pass(Stage::Layer, ranks.len());
        self.boards.tally(ranks, tally);
    }
}

fn cancelled<'a>(
    mut search: Search<'a>,
    puzzle: &Puzzle,
    stage: Stage,
    states: usize,
) -> Search<'a> {
    let (left, cancel) = (Arc::new(AtomicUsize::new(usize::MAX)), Cancel::new());
    let tripwire = Tripwire {
        boards: boards(puzzle),
        stage,
        left: left.clone(),
        cancel: cancel.clone(),
    };
    search.request.own_engine = Some(Ok(General::boxed(tripwire)));
    // Before its first report of progress a call may try the engine, to foresee the disk that it needs.
    search.cancel(&cancel).on_event(move |event| {
        if matches!(event, Event::Progress(_)) {
            left.fetch_min(states, Relaxed);
        }
    })
}

#[test]
fn a_search_resumes_from_inside_either_stage_with_other_tasks() {
    let (mut rng, mut inside) = (fastrand::Rng::with_seed(8), [0, 0]);
    for (puzzle, depth) in puzzles() {
        let (dir, expected) = (
            tempfile::tempdir().unwrap(),
            plain_counts(&boards(&puzzle), depth),
        );
        let mut stages = [Stage::Spill, Stage::Layer].into_iter().cycle();
        let summary = loop {
            let (stage, search) = (
                stages.next().unwrap(),
                search(&puzzle, depth, rng.u64(60..150), rng.usize(1..=3)),
            );
            let states = expected.iter().sum::<u64>() as usize / 5;
            let search = cancelled(search.dir(dir.path()), &puzzle, stage, states);
            match search.run() {
                Err(Error::Stopped(Stop::Cancelled)) => {}
                outcome => break outcome.unwrap(),
            }
            let mut building = Run::open(dir.path()).unwrap().manifest.building;
            let swept = building.stage(stage).0;
            inside[stage as usize] +=
                usize::from(!swept.ranges().is_empty() && *swept != KeySet::all());
        };
        assert_eq!(summary.counts, expected, "{puzzle}");
    }
    assert!(!inside.contains(&0), "{inside:?}");
}
