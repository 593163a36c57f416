//! Tests solvability and shortest solutions against a plain search, and the solver's cache.

use crate::naive;
use crate::puzzles::{multi_tile, torus, tray};
use fastrand::Rng;
use puzgraph_engine::Cancel;
use puzgraph_engine::notation::parse_board;
use puzgraph_engine::puzzle::{Board, Builtin, Cell, Metric, Puzzle, Slide};
use puzgraph_engine::solve::{Event, Method, Parity, Path, Solutions, SolveError, Solver};
use std::collections::{HashMap, HashSet};
use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const NO_DEPTH_LIMIT: usize = usize::MAX;
/// Of a board's solutions, at most this many are listed and replayed.
const MAX_PATHS_CHECKED: usize = 100;

fn after_move(puzzle: &Puzzle, board: &Board, slides: &[Slide]) -> Board {
    let mut board = board.clone();
    for &slide in slides {
        board.slide(slide, puzzle.sides());
    }
    board
}

/// Checks that each move of a path is one of the puzzle's, and returns the board at its end.
pub fn replay(puzzle: &Puzzle, start: &Board, path: &Path) -> Board {
    let mut board = start.clone();
    for slides in path.moves() {
        let is_legal = puzzle.moves(board.blank()).contains(&slides.to_vec());
        assert!(is_legal, "{puzzle}: {slides:?} on {board:?}");
        board = after_move(puzzle, &board, slides);
    }
    board
}

/// A random board, which may be unsolvable.
pub fn shuffled(rng: &mut Rng, puzzle: &Puzzle) -> Board {
    let mut tiles = puzzle.goal().tiles().to_vec();
    rng.shuffle(&mut tiles);
    let turns = tiles.iter().map(|_| rng.u32(..puzzle.sides())).collect();
    Board::new(tiles).unwrap().with_turns(turns).unwrap()
}

/// The solved board after some random slides, none of which undoes the one before.
pub fn scrambled(rng: &mut Rng, puzzle: &Puzzle, slides: usize) -> Board {
    let mut board = puzzle.goal();
    let mut previous_blank = None;
    for _ in 0..slides {
        let mut choices = puzzle.slides(board.blank());
        choices.retain(|slide| Some(slide.from) != previous_blank);
        previous_blank = Some(board.blank());
        board.slide(rng.choice(choices).unwrap(), puzzle.sides());
    }
    board
}

/// Calls `visit` with every board that leaves the first `fixed` tiles where they are.
fn for_each_order(tiles: &mut [u32], fixed: usize, visit: &mut dyn FnMut(Board)) {
    if fixed == tiles.len() {
        visit(Board::new(tiles.to_vec()).unwrap());
    }
    for other in fixed..tiles.len() {
        tiles.swap(fixed, other);
        for_each_order(tiles, fixed + 1, visit);
        tiles.swap(fixed, other);
    }
}

fn check_solvability_of_every_board(solver: &mut Solver, rows: usize, cols: usize) {
    let puzzle = Puzzle::tray(rows, cols).unwrap();
    let goal = puzzle.goal();
    let layers = naive::layers(&puzzle, &goal, NO_DEPTH_LIMIT);
    let reached: HashSet<Board> = layers.into_iter().flatten().collect();
    for_each_order(&mut goal.tiles().to_vec(), 0, &mut |board| {
        let expected = reached.contains(&board);
        let found = solver.is_solvable(&puzzle, &board, &goal);
        assert_eq!(found, expected, "{puzzle}: {board:?}");

        if cols.is_multiple_of(2) && rows > 1 {
            let parity = Parity::of(&puzzle, &board, &goal).unwrap();
            let is_even = parity.separated.unwrap().swaps().is_multiple_of(2);
            assert_eq!(is_even, expected, "{puzzle}: {board:?}");
        }
    });
}

#[test]
fn the_rule_agrees_with_a_search_on_every_board_of_up_to_nine_cells() {
    let mut solver = Solver::new();
    for rows in 1..=9 {
        for cols in 1..=9 / rows {
            check_solvability_of_every_board(&mut solver, rows, cols);
        }
    }
}

#[test]
fn remembered_moves_give_the_first_of_all_the_solutions() {
    let mut rng = Rng::with_seed(14);
    let mut solver = Solver::new();
    let tray = Puzzle::tray(2, 3).unwrap();
    let puzzles = [
        tray.clone().with_metric(Metric::Multi).unwrap(),
        tray,
        Puzzle::tray(3, 3).unwrap(),
        Puzzle::torus(3, 2).unwrap(),
        Builtin::Theta0.puzzle(),
    ];
    // The puzzles and the goals take turns, so that no move is remembered for the wrong one.
    for _ in 0..100 {
        for puzzle in &puzzles {
            let goal = scrambled(&mut rng, puzzle, 2);
            let board = scrambled(&mut rng, puzzle, 60);
            let first = solver.solve(puzzle, &board, &goal).unwrap().unwrap();
            let all = solver.solve_all(puzzle, &board, &goal).unwrap().unwrap();
            assert_eq!(first.first(), all.first(), "{puzzle}: {board:?}");
            assert_eq!(first.harder(), all.harder());
        }
    }
}

/// The number of shortest solutions of each board of `layer`, given those of the layer before.
fn count_solutions(
    puzzle: &Puzzle,
    layer: &[Board],
    nearer_counts: &HashMap<Board, u64>,
) -> HashMap<Board, u64> {
    let mut counts = HashMap::new();
    for board in layer {
        let mut count = 0;
        for slides in puzzle.moves(board.blank()) {
            let neighbour = after_move(puzzle, board, &slides);
            count += nearer_counts.get(&neighbour).unwrap_or(&0);
        }
        counts.insert(board.clone(), count);
    }
    counts
}

/// Checks that the listed solutions are as many as expected, strictly increase when they are
/// compared move by move, and all lead to the goal. Returns the first one.
fn check_paths(
    puzzle: &Puzzle,
    board: &Board,
    goal: &Board,
    solutions: &Solutions,
    expected_count: u64,
) -> Path {
    let paths: Vec<Path> = solutions.iter().take(MAX_PATHS_CHECKED).collect();
    let expected_listed = expected_count.min(MAX_PATHS_CHECKED as u64);
    assert_eq!(paths.len() as u64, expected_listed, "{puzzle}");
    for pair in paths.windows(2) {
        assert!(pair[0].moves().lt(pair[1].moves()), "{puzzle}: {pair:?}");
    }
    for path in &paths {
        assert_eq!(path.len(), solutions.distance(), "{puzzle}");
        assert_eq!(replay(puzzle, board, path), *goal, "{puzzle}");
    }
    paths[0].clone()
}

fn boards_in(layers: &[Vec<Board>]) -> u64 {
    layers.iter().map(|layer| layer.len() as u64).sum()
}

/// Solves one board of each distance to `goal`, and compares the distance, the number and
/// the order of its solutions with what a plain search gives.
pub fn check_against_plain_search(
    rng: &mut Rng,
    solver: &mut Solver,
    puzzle: &Puzzle,
    goal: &Board,
    max_depth: usize,
    method: Method,
) {
    let layers = naive::layers(puzzle, goal, max_depth);
    let mut counts = HashMap::from([(goal.clone(), 1)]);
    for (distance, layer) in layers.iter().enumerate() {
        if distance > 0 {
            counts = count_solutions(puzzle, layer, &counts);
        }
        let board = rng.choice(layer).unwrap();
        let all = solver.solve_all(puzzle, board, goal).unwrap().unwrap();
        assert_eq!(all.distance(), distance, "{puzzle}");
        assert_eq!(all.count(), counts[board].into(), "{puzzle}");
        assert_eq!(all.method(), method, "{puzzle}");
        assert!(all.lower_bound() <= distance, "{puzzle}");
        assert_eq!(all.nodes().is_none(), method == Method::Table, "{puzzle}");

        let first_path = check_paths(puzzle, board, goal, &all, counts[board]);
        let only_first = solver.solve(puzzle, board, goal).unwrap().unwrap();
        assert_eq!(only_first.first(), first_path, "{puzzle}");

        let harder = if method == Method::Table {
            Some((boards_in(&layers[distance + 1..]), boards_in(&layers)))
        } else {
            None
        };
        assert_eq!(all.harder(), harder, "{puzzle}");
    }
}

#[test]
fn tables_solve_trays_tori_and_graphs_to_any_goal() {
    let mut rng = Rng::with_seed(1);
    let mut solver = Solver::new();
    let mut check = |rng: &mut Rng, puzzle: &Puzzle| {
        let goal = shuffled(rng, puzzle);
        check_against_plain_search(
            rng,
            &mut solver,
            puzzle,
            &goal,
            NO_DEPTH_LIMIT,
            Method::Table,
        );
    };
    for puzzle in [
        tray(2, 2),
        tray(2, 3),
        tray(3, 2),
        tray(2, 4),
        tray(4, 2),
        torus(2, 3),
        torus(3, 2),
    ] {
        check(&mut rng, &puzzle);
        check(&mut rng, &multi_tile(puzzle));
    }
    let theta0 = Builtin::ALL
        .iter()
        .find(|builtin| builtin.name() == "theta0")
        .unwrap();
    check(&mut rng, &theta0.puzzle());
    for vertices in [2, 4, 5, 6, 6, 7] {
        let graph = naive::random_graph(&mut rng, vertices, 1);
        check(&mut rng, &graph);
    }
}

#[test]
fn short_searches_solve_twist_graphs_and_boards_near_the_goal() {
    let mut rng = Rng::with_seed(2);
    let mut solver = Solver::new();
    let mut check = |rng: &mut Rng, puzzle: &Puzzle, max_depth: usize| {
        let goal = shuffled(rng, puzzle);
        check_against_plain_search(rng, &mut solver, puzzle, &goal, max_depth, Method::Search);
    };
    for (vertices, sides) in [(2, 5), (3, 4), (4, 3), (5, 2), (5, 3), (6, 2)] {
        let graph = naive::random_graph(&mut rng, vertices, sides);
        check(&mut rng, &graph, NO_DEPTH_LIMIT);
    }
    for (puzzle, max_depth) in [
        (tray(1, 1), 1),
        (tray(7, 1), 9),
        (multi_tile(tray(1, 30)), 2),
        (tray(3, 5), 12),
        (tray(6, 5), 9),
        (multi_tile(tray(4, 4)), 6),
        (torus(4, 5), 7),
    ] {
        check(&mut rng, &puzzle, max_depth);
    }
}

#[test]
fn a_very_long_torus_is_refused_only_in_the_multi_tile_metric() {
    let puzzle = torus(2, 4001);
    let goal = puzzle.goal();
    let board = scrambled(&mut Rng::with_seed(5), &puzzle, 1);
    let mut solver = Solver::new();
    let solutions = solver.solve(&puzzle, &board, &goal).unwrap().unwrap();
    assert_eq!(solutions.distance(), 1);

    let refused = solver.solve(&multi_tile(puzzle), &board, &goal);
    assert!(matches!(refused, Err(SolveError::OutOfReach { .. })));
}

/// The databases take a while to build, so this one test makes all the checks that need them.
#[test]
fn the_same_databases_serve_a_tall_tray_and_a_wide_one() {
    let dir = tempfile::tempdir().unwrap();
    let mut rng = Rng::with_seed(3);
    let mut solver = Solver::new().cache(dir.path());
    let mut plain_solver = Solver::new().without_patterns();

    // This board is too hard for the taxicab search, so the solver builds the databases.
    let (wide, hard) = parse_board("9 8 3 4 12 6 7/1 2 10 11 5 13 0", None).unwrap();
    let solutions = solver.solve(&wide, &hard, &wide.goal()).unwrap().unwrap();
    assert_eq!(solutions.method(), Method::Patterns);
    assert_eq!(replay(&wide, &hard, &solutions.first()), wide.goal());

    // Once they are open it uses them on easy boards too, where the taxicab search can check them.
    let tall = tray(7, 2).with_home(Cell(0)).unwrap();
    for puzzle in [wide, tall] {
        let goal = puzzle.goal();
        for _ in 0..5 {
            let board = scrambled(&mut rng, &puzzle, 34);
            let solve = |solver: &mut Solver| solver.solve_all(&puzzle, &board, &goal).unwrap();
            let found = solve(&mut solver).unwrap();
            let expected = solve(&mut plain_solver).unwrap();
            assert_eq!(found.method(), Method::Patterns);
            assert_eq!(expected.method(), Method::Search);
            assert!(found.iter().eq(expected.iter()), "{puzzle}: {board:?}");
        }
    }
    assert_eq!(dir.path().read_dir().unwrap().count(), 2);

    check_that_cancelling_gives_a_lower_bound(solver);
}

/// Cancels IDA* on the farthest board of 2x7, which needs 108 moves.
fn check_that_cancelling_gives_a_lower_bound(solver: Solver) {
    let (puzzle, farthest) = parse_board("7 6 12 4 3 9 1/0 13 5 11 10 2 8", None).unwrap();
    let cancel = Cancel::new();
    let mut solver = solver.cancel(cancel.clone()).on_event(move |event| {
        if let Event::Bound(_) = event {
            cancel.cancel();
        }
    });
    let stopped = solver.solve(&puzzle, &farthest, &puzzle.goal());
    assert!(
        matches!(stopped, Err(SolveError::Cancelled { at_least: 50..=108 })),
        "{stopped:?}"
    );
}

/// Solves one board with a new solver, and adds the files that it builds to `builds`.
fn solve_with_cache(cache_dir: &std::path::Path, builds: &Arc<AtomicUsize>) {
    let (puzzle, board) = parse_board("4 6/2 5/0 1/7 3", None).unwrap();
    let builds = Arc::clone(builds);
    let mut solver = Solver::new().cache(cache_dir).on_event(move |event| {
        if let Event::Building { done: 1.0, .. } = event {
            builds.fetch_add(1, Relaxed);
        }
    });
    let solutions = solver.solve(&puzzle, &board, &puzzle.goal()).unwrap();
    assert_eq!(solutions.unwrap().distance(), 18);
}

#[test]
fn a_cached_table_is_built_once_and_again_if_damaged() {
    let dir = tempfile::tempdir().unwrap();
    let builds = Arc::new(AtomicUsize::new(0));
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| solve_with_cache(dir.path(), &builds));
        }
    });
    assert_eq!(builds.load(Relaxed), 1);
    let files: Vec<_> = dir.path().read_dir().unwrap().map(Result::unwrap).collect();
    assert_eq!(files.len(), 1);
    let file = files[0].path();

    let sound = fs::read(&file).unwrap();
    let mut flipped = sound.clone();
    flipped[20_000] ^= 0xff;
    let truncated = &sound[..sound.len() - 1];
    for damaged in [&flipped[..], truncated, b"", b"something else"] {
        fs::write(&file, damaged).unwrap();
        solve_with_cache(dir.path(), &builds);
        assert!(fs::read(&file).unwrap() == sound);
    }
    assert_eq!(builds.load(Relaxed), 5);

    // No directory can be made inside a file, so this solver has to do without its cache.
    solve_with_cache(&file.join("cache"), &builds);
}

#[test]
fn a_board_out_of_reach_is_refused_and_an_unsolvable_one_is_answered() {
    let puzzle = tray(5, 6);
    let goal = puzzle.goal();
    let mut solver = Solver::new();
    let board = scrambled(&mut Rng::with_seed(4), &puzzle, 1000);
    let refused = solver.solve(&puzzle, &board, &goal).unwrap_err();
    assert!(
        matches!(refused, SolveError::OutOfReach { at_least: 50.., .. }),
        "{refused}"
    );

    let cell_of = |tile| board.tiles().iter().position(|&it| it == tile).unwrap();
    let mut tiles = board.tiles().to_vec();
    tiles.swap(cell_of(1), cell_of(2));
    let unsolvable = Board::new(tiles).unwrap();
    assert!(solver.solve(&puzzle, &unsolvable, &goal).unwrap().is_none());
}

#[test]
fn a_board_of_another_size_is_refused() {
    let board = tray(5, 5).goal();
    let refused = Solver::new().solve(&tray(2, 2), &board, &board);
    assert!(matches!(
        refused,
        Err(SolveError::Misfit {
            found: 25,
            expected: 4
        })
    ));
}
