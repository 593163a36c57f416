//! Tests of the general engine that need its internals: they cut a search into many small tasks,
//! and stop it in the middle of a sweep.

use crate::error::{Error, Result};
use crate::general::digits::Digits;
use crate::general::sliding::Sliding;
use crate::general::{General, States};
use crate::puzzle::{Builtin, GraphText, Metric, Position, Puzzle};
use crate::store::{KeySet, Stage, Tally};
use crate::{Cancel, EngineChoice, Event, Run, Search, Stop};
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

type Boards = Sliding<u128, 5>;

fn boards(puzzle: &Puzzle) -> Boards {
    Sliding::new(puzzle, Digits::of(puzzle).unwrap())
}

/// The counts of a plain search, which keeps every rank in one set and expands one at a time.
fn plain_counts(puzzle: &Puzzle, max_depth: u32) -> Vec<u64> {
    let states = boards(puzzle);
    let mut seen = BTreeSet::from([states.start()]);
    let mut layer = vec![states.start()];
    let mut counts = Vec::new();
    while !layer.is_empty() && counts.len() <= max_depth as usize {
        counts.push(layer.len() as u64);
        let mut children = Vec::new();
        for &rank in &layer {
            states.expand(&[rank], &mut children).unwrap();
        }
        layer.clear();
        for child in children {
            if seen.insert(child) {
                layer.push(child);
            }
        }
    }
    counts
}

/// Puzzles with dense and with sparse ranks, bipartite and not, and the depth to search in each.
fn puzzles() -> [(Puzzle, u32); 5] {
    let multi_tile = Puzzle::tray(3, 3).unwrap().with_metric(Metric::Multi);
    let twisted = GraphText::parse("a b 1\nb c\nc a\nc d 2\nd a", Some(6));
    [
        (Puzzle::tray(2, 4).unwrap(), 19),
        (multi_tile.unwrap(), 9),
        (twisted.unwrap().puzzle, 99),
        (Puzzle::tray(5, 5).unwrap(), 9),
        (Builtin::FifteenPlusFour.puzzle(), 10),
    ]
}

fn search_in_small_tasks<'a>(
    puzzle: &Puzzle,
    max_depth: u32,
    task_weight: u64,
    threads: usize,
) -> Search<'a> {
    let mut search = Search::new(puzzle)
        .engine(EngineChoice::General)
        .max_depth(max_depth)
        .threads(threads);
    search.request.options.task_weight = Some(task_weight);
    search
}

#[test]
fn the_counts_depend_on_neither_tasks_nor_threads() {
    for (puzzle, depth) in puzzles() {
        let expected = plain_counts(&puzzle, depth);
        for (task_weight, threads) in [(50, 1), (300, 7)] {
            let search = search_in_small_tasks(&puzzle, depth, task_weight, threads);
            let summary = search.run().unwrap();
            assert_eq!(summary.counts, expected, "{puzzle}, {task_weight}");
        }
    }
}

/// The states of a puzzle, which cancel the search once one stage has handled enough of them.
struct CancellingBoards {
    boards: Boards,
    stage: Stage,
    states_left: Arc<AtomicUsize>,
    cancel: Cancel,
}

impl CancellingBoards {
    fn count_down(&self, stage: Stage, states: usize) {
        if stage != self.stage {
            return;
        }
        let subtract = |left: usize| left.checked_sub(states);
        if self
            .states_left
            .fetch_update(Relaxed, Relaxed, subtract)
            .is_err()
        {
            self.cancel.cancel();
            // Another thread reads the flag, and needs time to do so before the sweep ends.
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

impl States for CancellingBoards {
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
        self.count_down(Stage::Spill, ranks.len());
        self.boards.expand(ranks, children)
    }

    fn position(&self, rank: u128) -> Position {
        self.boards.position(rank)
    }

    fn tally(&self, ranks: &[u128], tally: &mut Tally) {
        self.count_down(Stage::Layer, ranks.len());
        self.boards.tally(ranks, tally);
    }
}

/// Makes `search` cancel itself after `stage` has handled about this many `states`.
fn cancel_during<'a>(
    mut search: Search<'a>,
    puzzle: &Puzzle,
    stage: Stage,
    states: usize,
) -> Search<'a> {
    let states_left = Arc::new(AtomicUsize::new(usize::MAX));
    let cancel = Cancel::new();
    let boards = CancellingBoards {
        boards: boards(puzzle),
        stage,
        states_left: states_left.clone(),
        cancel: cancel.clone(),
    };
    search.request.own_engine = Some(Ok(General::boxed(boards)));
    // A call may first try the engine out, to estimate the disk that it needs. That must not count,
    // so the countdown starts only at the first report of progress.
    search.cancel(&cancel).on_event(move |event| {
        if matches!(event, Event::Progress(_)) {
            states_left.fetch_min(states, Relaxed);
        }
    })
}

/// Whether the run in `dir` has committed some but not all of the keys of `stage`.
fn is_partly_swept(dir: &Path, stage: Stage) -> bool {
    let mut building = Run::open(dir).unwrap().manifest.building;
    let (swept, _) = building.stage(stage);
    !swept.ranges().is_empty() && *swept != KeySet::all()
}

#[test]
fn a_search_resumes_from_inside_either_stage_with_other_tasks() {
    let mut rng = fastrand::Rng::with_seed(8);
    let mut interrupted_stages = Vec::new();
    for (puzzle, depth) in puzzles() {
        let dir = tempfile::tempdir().unwrap();
        let expected = plain_counts(&puzzle, depth);
        let states_per_call = expected.iter().sum::<u64>() as usize / 5;
        for stage in [Stage::Spill, Stage::Layer].into_iter().cycle() {
            let task_weight = rng.u64(60..150);
            let threads = rng.usize(1..=3);
            let search =
                search_in_small_tasks(&puzzle, depth, task_weight, threads).dir(dir.path());
            let outcome = cancel_during(search, &puzzle, stage, states_per_call).run();
            if !matches!(outcome, Err(Error::Stopped(Stop::Cancelled))) {
                assert_eq!(outcome.unwrap().counts, expected, "{puzzle}");
                break;
            }
            if is_partly_swept(dir.path(), stage) {
                interrupted_stages.push(stage);
            }
        }
    }
    assert!(interrupted_stages.contains(&Stage::Spill));
    assert!(interrupted_stages.contains(&Stage::Layer));
}
