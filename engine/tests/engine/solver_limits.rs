//! Tests what the solver answers when it is cancelled, or meets its limit on 5x5.

use crate::databases::database;
use crate::puzzles::tray;
use crate::solving::{replay, scrambled};
use fastrand::Rng;
use puzgraph_engine::Cancel;
use puzgraph_engine::notation::parse_board;
use puzgraph_engine::puzzle::Cell;
use puzgraph_engine::solve::{Event, Method, Solutions, SolveError, Solver};

/// Korf and Felner's board 38, which is 96 moves from the goal that has the blank first.
const HARD_5X5: &str = "10 3 24 12 0 7 8 11 14 21 22 23 2 1 9 17 18 6 20 4 13 15 5 19 16";

fn solve_hard_5x5(solver: &mut Solver) -> Result<Option<Solutions>, SolveError> {
    let (puzzle, board) = parse_board(HARD_5X5, None).unwrap();
    let puzzle = puzzle.with_home(Cell(0)).unwrap();
    solver.solve(&puzzle, &board, &puzzle.goal())
}

/// Checks that `solver` uses `method` to find the solutions that the taxicab sum finds on 5x5.
fn check_easy_5x5(solver: &mut Solver, method: Method) {
    let mut rng = Rng::with_seed(1);
    let mut plain_solver = Solver::new().without_patterns();
    for home in [0, 4, 20, 24] {
        let puzzle = tray(5, 5).with_home(Cell(home)).unwrap();
        let (board, goal) = (scrambled(&mut rng, &puzzle, 36), puzzle.goal());
        let solve = |solver: &mut Solver| solver.solve_all(&puzzle, &board, &goal).unwrap();
        let found = solve(solver).unwrap();
        assert_eq!(found.method(), method);
        assert!(found.iter().eq(solve(&mut plain_solver).unwrap().iter()));
    }
}

#[test]
fn a_hard_board_of_5x5_is_given_up_and_the_next_ones_are_solved() {
    let mut solver = Solver::new().limit_5x5(100_000, Cancel::new());
    let refused = solve_hard_5x5(&mut solver);
    assert!(
        matches!(
            refused,
            Err(SolveError::OutOfReach {
                at_least: 84..=96,
                ..
            })
        ),
        "{refused:?}"
    );
    check_easy_5x5(&mut solver, Method::Patterns);

    let cancel = Cancel::new();
    cancel.cancel();
    let mut solver = solver.limit_5x5(u64::MAX, cancel);
    let refused = solve_hard_5x5(&mut solver);
    assert!(
        matches!(
            refused,
            Err(SolveError::OutOfReach {
                at_least: 82..=96,
                ..
            })
        ),
        "{refused:?}"
    );
    check_easy_5x5(&mut solver, Method::Patterns);
}

#[test]
fn the_limit_on_5x5_stops_the_building_of_its_databases_and_nothing_else() {
    let dir = tempfile::tempdir().unwrap();
    let cancel = Cancel::new();
    let solver = Solver::new().cache(dir.path());
    let mut solver = solver.limit_5x5(u64::MAX, cancel.clone());
    cancel.cancel();
    let refused = solve_hard_5x5(&mut solver);
    assert!(matches!(refused, Err(SolveError::OutOfReach { .. })));
    check_easy_5x5(&mut solver, Method::Search);
    assert_eq!(dir.path().read_dir().unwrap().count(), 0);

    let (puzzle, board) = parse_board("8 6 7/2 5 4/3 0 1", None).unwrap();
    let solutions = solver.solve(&puzzle, &board, &puzzle.goal()).unwrap();
    assert_eq!(solutions.unwrap().method(), Method::Table);
}

#[test]
fn cancelling_drops_only_an_answer_that_is_incomplete() {
    let puzzle = tray(3, 3);
    let goal = puzzle.goal();
    let cancelled_at = |length| {
        let cancel = Cancel::new();
        let databases = vec![database(&puzzle, &[1, 2], true)];
        let solver = Solver::new().threads(1).patterns(databases).unwrap();
        solver.cancel(cancel.clone()).on_event(move |event| {
            if matches!(event, Event::Bound(bound) if bound == length) {
                cancel.cancel();
            }
        })
    };
    // The search of so small a tree is over before it looks at the flag.
    let (_, easy) = parse_board("1 2 3/4 0 5/7 8 6", None).unwrap();
    let solutions = cancelled_at(2).solve(&puzzle, &easy, &goal).unwrap();
    assert_eq!(replay(&puzzle, &easy, &solutions.unwrap().first()), goal);

    let (_, farthest) = parse_board("8 6 7/2 5 4/3 0 1", None).unwrap();
    let stopped = cancelled_at(31).solve_all(&puzzle, &farthest, &goal);
    assert!(matches!(
        stopped,
        Err(SolveError::Cancelled { at_least: 31 })
    ));
}
