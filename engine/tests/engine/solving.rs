//! Solvability and shortest solutions, against a plain search.

use crate::naive;
use fastrand::Rng;
use puzgraph_engine::Cancel;
use puzgraph_engine::notation::parse_board;
use puzgraph_engine::puzzle::{Board, Builtin, Cell, Metric, Puzzle};
use puzgraph_engine::solve::{Event, Method, Parity, Path, SolveError, Solver};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The end of a path, each of whose moves must be one of the puzzle's.
pub fn replay(puzzle: &Puzzle, start: &Board, path: &Path) -> Board {
    let mut board = start.clone();
    for slides in path.moves() {
        assert!(
            puzzle.moves(board.blank()).contains(&slides.to_vec()),
            "{puzzle}: {slides:?} on {board:?}"
        );
        slides
            .iter()
            .for_each(|&slide| _ = board.slide(slide, puzzle.sides()));
    }
    board
}

pub fn shuffled(rng: &mut Rng, puzzle: &Puzzle) -> Board {
    let mut tiles = puzzle.goal().tiles().to_vec();
    rng.shuffle(&mut tiles);
    let turns = tiles.iter().map(|_| rng.u32(..puzzle.sides())).collect();
    Board::new(tiles).unwrap().with_turns(turns).unwrap()
}

/// The solved board after some slides, none of which undoes the last.
fn scrambled(rng: &mut Rng, puzzle: &Puzzle, slides: usize) -> Board {
    let (mut board, mut last) = (puzzle.goal(), None);
    for _ in 0..slides {
        let onward: Vec<_> = puzzle
            .slides(board.blank())
            .into_iter()
            .filter(|it| Some(it.from) != last)
            .collect();
        last = Some(board.blank());
        board.slide(rng.choice(onward).unwrap(), puzzle.sides());
    }
    board
}

fn every_order(tiles: &mut Vec<u32>, from: usize, visit: &mut dyn FnMut(Board)) {
    if from == tiles.len() {
        visit(Board::new(tiles.clone()).unwrap());
    }
    for other in from..tiles.len() {
        tiles.swap(from, other);
        every_order(tiles, from + 1, visit);
        tiles.swap(from, other);
    }
}

#[test]
fn the_rule_agrees_with_a_search_on_every_board_of_up_to_nine_cells() {
    let mut solver = Solver::new();
    for (rows, cols) in (1..=9).flat_map(|rows| (1..=9 / rows).map(move |cols| (rows, cols))) {
        let puzzle = Puzzle::tray(rows, cols).unwrap();
        let goal = puzzle.goal();
        let reached: HashSet<Board> = naive::layers(&puzzle, &goal, usize::MAX)
            .into_iter()
            .flatten()
            .collect();
        every_order(&mut goal.tiles().to_vec(), 0, &mut |board| {
            let solvable = reached.contains(&board);
            assert_eq!(
                solver.is_solvable(&puzzle, &board, &goal),
                solvable,
                "{puzzle}: {board:?}"
            );
            if cols % 2 == 0 && rows > 1 {
                let separated = Parity::of(&puzzle, &board, &goal)
                    .unwrap()
                    .separated
                    .unwrap();
                assert_eq!(
                    separated.swaps().is_multiple_of(2),
                    solvable,
                    "{puzzle}: {board:?}"
                );
            }
        });
    }
}

/// Solves boards of every distance to a random goal, and compares distance, number and order of the solutions.
fn agrees_with_a_search(
    rng: &mut Rng,
    solver: &mut Solver,
    puzzle: &Puzzle,
    max_depth: usize,
    method: Method,
) {
    let goal = shuffled(rng, puzzle);
    let layers = naive::layers(puzzle, &goal, max_depth);
    let mut ways = HashMap::from([(goal.clone(), 1u64)]);
    for (distance, layer) in layers.iter().enumerate() {
        let through = |board: &Board| {
            let after = |slides: Vec<_>| {
                let mut child = board.clone();
                slides
                    .into_iter()
                    .for_each(|slide| _ = child.slide(slide, puzzle.sides()));
                ways.get(&child)
            };
            (
                board.clone(),
                puzzle
                    .moves(board.blank())
                    .into_iter()
                    .filter_map(after)
                    .sum::<u64>()
                    .max(1),
            )
        };
        ways = layer.iter().map(through).collect();
        let board = rng.choice(layer).unwrap();
        let all = solver.solve_all(puzzle, board, &goal).unwrap().unwrap();
        assert_eq!(
            (all.distance(), all.count(), all.method()),
            (distance, ways[board].into(), method),
            "{puzzle}"
        );
        let paths: Vec<Path> = all.iter().take(100).collect();
        assert!(
            paths.len() as u64 == ways[board].min(100) && paths.is_sorted_by(|a, b| a != b),
            "{puzzle}"
        );
        assert!(
            paths
                .iter()
                .all(|path| path.len() == distance && replay(puzzle, board, path) == goal),
            "{puzzle}"
        );
        assert_eq!(
            solver.solve(puzzle, board, &goal).unwrap().unwrap().first(),
            paths[0],
            "{puzzle}"
        );
        let boards = |layers: &[Vec<Board>]| layers.iter().map(|layer| layer.len() as u64).sum();
        let harder =
            (method == Method::Table).then(|| (boards(&layers[distance + 1..]), boards(&layers)));
        assert_eq!(all.harder(), harder, "{puzzle}");
    }
}

#[test]
fn tables_solve_trays_tori_and_graphs_to_any_goal() {
    let (rng, solver) = (&mut Rng::with_seed(1), &mut Solver::new());
    let grids =
        [(2, 2), (2, 3), (3, 2), (2, 4), (4, 2)].map(|(rows, cols)| Puzzle::tray(rows, cols));
    for puzzle in grids
        .into_iter()
        .chain([Puzzle::torus(2, 3), Puzzle::torus(3, 2)])
        .map(Result::unwrap)
    {
        for metric in [Metric::Single, Metric::Multi] {
            agrees_with_a_search(
                rng,
                solver,
                &puzzle.clone().with_metric(metric).unwrap(),
                usize::MAX,
                Method::Table,
            );
        }
    }
    let theta0 = Builtin::ALL
        .iter()
        .find(|builtin| builtin.name() == "theta0")
        .unwrap()
        .puzzle();
    agrees_with_a_search(rng, solver, &theta0, usize::MAX, Method::Table);
    for vertices in [2, 4, 5, 6, 6, 7] {
        let graph = naive::random_graph(rng, vertices, 1);
        agrees_with_a_search(rng, solver, &graph, usize::MAX, Method::Table);
    }
}

#[test]
fn short_searches_solve_twist_graphs_and_boards_near_the_goal() {
    let (rng, solver) = (&mut Rng::with_seed(2), &mut Solver::new());
    for (vertices, sides) in [(2, 5), (3, 4), (4, 3), (5, 2), (5, 3), (6, 2)] {
        let graph = naive::random_graph(rng, vertices, sides);
        agrees_with_a_search(rng, solver, &graph, usize::MAX, Method::Search);
    }
    let multi = |puzzle: Result<Puzzle, _>| {
        puzzle.and_then(|puzzle: Puzzle| puzzle.with_metric(Metric::Multi))
    };
    for (puzzle, depth) in [
        (Puzzle::tray(1, 1), 1),
        (Puzzle::tray(7, 1), 9),
        (multi(Puzzle::tray(1, 30)), 2),
        (Puzzle::tray(3, 5), 12),
        (Puzzle::tray(6, 5), 9),
        (multi(Puzzle::tray(4, 4)), 6),
        (Puzzle::torus(4, 5), 7),
    ] {
        agrees_with_a_search(rng, solver, &puzzle.unwrap(), depth, Method::Search);
    }
}

#[test]
fn one_file_of_patterns_serves_a_tall_tray_and_a_wide_one() {
    let (dir, mut rng) = (tempfile::tempdir().unwrap(), Rng::with_seed(3));
    let (mut solver, mut plain) = (
        Solver::new().cache(dir.path()),
        Solver::new().without_patterns(),
    );
    let (wide, hard) = parse_board("9 8 3 4 12 6 7/1 2 10 11 5 13 0", None).unwrap();
    let solutions = solver.solve(&wide, &hard, &wide.goal()).unwrap().unwrap();
    assert_eq!(
        (solutions.method(), replay(&wide, &hard, &solutions.first())),
        (Method::Patterns, wide.goal())
    );
    for puzzle in [
        wide,
        Puzzle::tray(7, 2).unwrap().with_home(Cell(0)).unwrap(),
    ] {
        for _ in 0..5 {
            let board = scrambled(&mut rng, &puzzle, 34);
            let [found, expected] = [&mut solver, &mut plain].map(|it| {
                it.solve_all(&puzzle, &board, &puzzle.goal())
                    .unwrap()
                    .unwrap()
            });
            assert_eq!(
                (found.method(), expected.method()),
                (Method::Patterns, Method::Search)
            );
            assert!(found.iter().eq(expected.iter()), "{puzzle}: {board:?}");
        }
    }
    assert_eq!(dir.path().read_dir().unwrap().count(), 1);

    let cancel = Cancel::new();
    let (wide, farthest) = parse_board("7 6 12 4 3 9 1/0 13 5 11 10 2 8", None).unwrap();
    let stop = move |cancel: Cancel| {
        move |event: Event| _ = matches!(event, Event::Bound(_)).then(|| cancel.cancel())
    };
    let stopped =
        solver
            .cancel(cancel.clone())
            .on_event(stop(cancel))
            .solve(&wide, &farthest, &wide.goal());
    assert!(
        matches!(stopped, Err(SolveError::Cancelled { at_least: 50..=108 })),
        "{stopped:?}"
    );
}

#[test]
fn a_cached_table_is_built_once_and_again_if_damaged() {
    let (dir, builds) = (tempfile::tempdir().unwrap(), Arc::new(AtomicUsize::new(0)));
    let (puzzle, board) = parse_board("4 6/2 5/0 1/7 3", None).unwrap();
    let solve = |dir: &std::path::Path| {
        let counter = builds.clone();
        let count = move |event: Event| {
            counter.fetch_add(
                matches!(event, Event::Building { done: 1.0, .. }).into(),
                Relaxed,
            );
        };
        let solutions =
            Solver::new()
                .cache(dir)
                .on_event(count)
                .solve(&puzzle, &board, &puzzle.goal());
        assert_eq!(solutions.unwrap().unwrap().distance(), 18);
    };
    std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(|| solve(dir.path()))));
    assert_eq!(builds.load(Relaxed), 1);
    let [file] = &dir
        .path()
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect::<Vec<_>>()[..]
    else {
        panic!("the cache should hold one file")
    };
    let sound = std::fs::read(file).unwrap();
    let flipped = [&sound[..20_000], &[!sound[20_000]], &sound[20_001..]].concat();
    for damaged in [
        &flipped[..],
        &sound[..sound.len() - 1],
        b"",
        b"something else",
    ] {
        std::fs::write(file, damaged).unwrap();
        solve(dir.path());
        assert!(std::fs::read(file).unwrap() == sound);
    }
    assert_eq!(builds.load(Relaxed), 5);
    // No directory can be made inside a file.
    solve(&file.join("cache"));
}

#[test]
fn a_board_out_of_reach_is_refused_and_an_unsolvable_one_is_answered() {
    let (puzzle, mut solver) = (Puzzle::tray(5, 5).unwrap(), Solver::new());
    let board = scrambled(&mut Rng::with_seed(4), &puzzle, 1000);
    let refused = solver.solve(&puzzle, &board, &puzzle.goal()).unwrap_err();
    assert!(
        matches!(refused, SolveError::OutOfReach { at_least: 50.., .. }),
        "{refused}"
    );
    let mut tiles: Vec<u32> = board.tiles().to_vec();
    tiles
        .iter_mut()
        .filter(|tile| matches!(tile, 1 | 2))
        .for_each(|tile| *tile = 3 - *tile);
    assert!(
        solver
            .solve(&puzzle, &Board::new(tiles).unwrap(), &puzzle.goal())
            .unwrap()
            .is_none()
    );
    let misfit = solver.solve(&Puzzle::tray(2, 2).unwrap(), &board, &board);
    assert!(matches!(
        misfit,
        Err(SolveError::Misfit {
            found: 25,
            expected: 4
        })
    ));
}
