//! Tests of the general engine that need its internals: they cut a search into many small tasks,
//! and stop it in the middle of a sweep.

use crate::error::{Error, Result};
use crate::general::digits::Digits;
use crate::general::sliding::Sliding;
use crate::general::{General, States, Sum};
use crate::guard::Guards;
use crate::puzzle::{Builtin, Cell, GraphText, Metric, Position, Puzzle};
use crate::store::{Edges, KeySet, Stage, Tally};
use crate::{Cancel, EngineChoice, Event, Run, Search, Space, Stop};
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

type Boards = Sliding<u128, 5>;

fn boards(puzzle: &Puzzle) -> Boards {
    Sliding::new(puzzle, Digits::of(puzzle).unwrap())
}

/// The states of each layer, and the moves out of each layer that has been expanded.
#[derive(Debug, Default, PartialEq)]
struct Counts {
    states: Vec<u64>,
    edges: Vec<Option<Edges>>,
}

impl Counts {
    fn of_run(dir: &Path) -> Self {
        let manifest = Run::open(dir).unwrap().manifest;
        Self {
            states: manifest.counts.iter().map(|layer| layer.states).collect(),
            edges: manifest.edges,
        }
    }
}

/// The counts of a plain search, which keeps the depth of every rank and expands one at a time.
fn plain_counts<S: States>(states: &S, max_depth: u32) -> Counts {
    let mut depths = BTreeMap::from([(states.start(), 0)]);
    let mut layer = vec![states.start()];
    let mut counts = Counts::default();
    for depth in 0..=max_depth {
        counts.states.push(layer.len() as u64);
        if depth == max_depth {
            break;
        }
        let mut children = Vec::new();
        for rank in layer.drain(..) {
            let guards = Guards::default();
            states.expand(&[rank], &mut children, guards).unwrap();
        }
        let mut edges = Edges::default();
        for child in children {
            let child_depth = depths.entry(child).or_insert_with(|| {
                layer.push(child);
                depth + 1
            });
            match (*child_depth).cmp(&depth) {
                Ordering::Less => edges.down += 1,
                Ordering::Equal => edges.level += 1,
                Ordering::Greater => edges.up += 1,
            }
        }
        counts.edges.push(Some(edges));
        if layer.is_empty() {
            break;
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

/// Runs `search`, and returns what its manifest has counted.
fn counts_of(search: Search) -> Counts {
    let dir = tempfile::tempdir().unwrap();
    search.dir(dir.path()).run().unwrap();
    Counts::of_run(dir.path())
}

#[test]
fn the_counts_depend_on_neither_tasks_nor_threads() {
    for (puzzle, depth) in puzzles() {
        let expected = plain_counts(&boards(&puzzle), depth);
        for (task_weight, threads) in [(50, 1), (300, 7), (100_000, 2)] {
            let search = search_in_small_tasks(&puzzle, depth, task_weight, threads);
            assert_eq!(counts_of(search), expected, "{puzzle}, {task_weight}");
        }
    }
}

#[test]
fn moves_are_counted_where_several_lead_to_one_state_and_lists_overflow() {
    let multi_tile = |puzzle: Puzzle| puzzle.with_metric(Metric::Multi).unwrap();
    let parallel_edges = GraphText::parse("a b\na b 1\nb c\nc a", Some(2));
    for puzzle in [
        Puzzle::tray(2, 3).unwrap(),
        Puzzle::torus(2, 2).unwrap(),
        Puzzle::torus(2, 3).unwrap(),
        multi_tile(Puzzle::tray(2, 3).unwrap()),
        multi_tile(Puzzle::torus(2, 3).unwrap()),
        parallel_edges.unwrap().puzzle,
    ] {
        let expected = plain_counts(&boards(&puzzle), 99);
        for task_weight in [1, 2, 7, 30] {
            let search = search_in_small_tasks(&puzzle, 99, task_weight, 2);
            assert_eq!(counts_of(search), expected, "{puzzle}, {task_weight}");
        }
    }
}

#[test]
fn a_search_with_the_mirror_counts_the_same_states_and_moves_as_a_plain_one() {
    let tray = Puzzle::tray(3, 3).unwrap();
    let torus = Puzzle::torus(3, 3).unwrap();
    let multi_tile = |puzzle: &Puzzle| puzzle.clone().with_metric(Metric::Multi).unwrap();
    for (puzzle, depth) in [
        (multi_tile(&tray), 8),
        (multi_tile(&torus), 4),
        (tray, 14),
        (torus, 7),
    ] {
        for home in [0, 2, 4].map(Cell) {
            let puzzle = puzzle.clone().with_home(home).unwrap();
            let expected = plain_counts(&boards(&puzzle), depth);
            let search = search_in_small_tasks(&puzzle, depth, 200, 2);
            assert_eq!(counts_of(search), expected, "{puzzle}");
        }
    }
}

#[test]
fn the_moves_of_a_line_are_counted() {
    let edges = |down, level, up| Some(Edges { down, level, up });
    let line = Puzzle::tray(1, 30).unwrap().with_home(Cell(0)).unwrap();
    let found = counts_of(search_in_small_tasks(&line, 2, 1, 1));
    assert_eq!(found.edges, [edges(0, 0, 1), edges(1, 0, 1)]);
    let line = line.with_metric(Metric::Multi).unwrap();
    let found = counts_of(search_in_small_tasks(&line, 9, 1, 1));
    assert_eq!(found.edges, [edges(0, 0, 29), edges(29, 29 * 28, 0)]);
}

/// Two hubs, which are joined by more paths than a chunk has ranks. Each path has one state.
struct Hubs {
    /// The rank of a state is its number times this.
    spread: u64,
}

const PATHS: u64 = 20_000;

impl Space for Hubs {
    type Rank = u64;

    fn name(&self) -> String {
        "hubs".into()
    }

    fn start(&self) -> u64 {
        0
    }

    fn bound(&self) -> u64 {
        (PATHS + 2) * self.spread
    }

    fn neighbours(&self, rank: u64, mut visit: impl FnMut(u64)) {
        if rank / self.spread < 2 {
            (2..PATHS + 2).for_each(|number| visit(number * self.spread));
        } else {
            // To name a neighbour twice does not make a second move.
            [0, self.spread, 0].into_iter().for_each(visit);
        }
    }
}

#[test]
fn a_state_may_have_more_repeats_than_fit_in_a_chunk_or_a_list() {
    let edges = |down, up| Some(Edges { down, level: 0, up });
    let expected = Counts {
        states: vec![1, PATHS, 1],
        edges: vec![edges(0, PATHS), edges(PATHS, PATHS), edges(PATHS, 0)],
    };
    for spread in [1, 1 << 40] {
        for task_weight in [2000, 100_000] {
            let mut search = Search::space(Hubs { spread }).threads(1);
            search.request.options.task_weight = Some(task_weight);
            assert_eq!(counts_of(search), expected, "{spread}, {task_weight}");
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

    fn expand(
        &self,
        ranks: &[u128],
        children: &mut Vec<u128>,
        guards: Guards,
    ) -> Result<Sum<u128>> {
        self.count_down(Stage::Spill, ranks.len());
        self.boards.expand(ranks, children, guards)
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
        let expected = plain_counts(&boards(&puzzle), depth);
        let states_per_call = expected.states.iter().sum::<u64>() as usize / 5;
        for stage in [Stage::Spill, Stage::Layer].into_iter().cycle() {
            let task_weight = rng.u64(60..150);
            let threads = rng.usize(1..=3);
            let search =
                search_in_small_tasks(&puzzle, depth, task_weight, threads).dir(dir.path());
            let outcome = cancel_during(search, &puzzle, stage, states_per_call).run();
            if !matches!(outcome, Err(Error::Stopped(Stop::Cancelled))) {
                outcome.unwrap();
                assert_eq!(Counts::of_run(dir.path()), expected, "{puzzle}");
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
