//! Tests the tours that cycle three tiles, and the solutions that are made of them.

use crate::naive;
use crate::solving::{replay, shuffled};
use puzgraph_engine::cycles::{self, CycleError, Plan, Tour};
use puzgraph_engine::puzzle::{Board, Cell, Puzzle};
use puzgraph_engine::solve::{Parity, SolveError, Solver};

/// Replays a tour, checks that it cycles its three tiles and moves no other, and returns its end.
fn replay_tour(puzzle: &Puzzle, board: &Board, tour: &Tour) -> Board {
    let cell_of = |tile| board.tiles().iter().position(|&it| it == tile).unwrap();
    let [a, b, c] = tour.tiles;
    let mut expected = board.tiles().to_vec();
    expected[cell_of(b)] = a;
    expected[cell_of(c)] = b;
    expected[cell_of(a)] = c;

    let end = replay(puzzle, board, &tour.path);
    assert_eq!(end.tiles(), expected);
    end
}

#[test]
fn the_census_of_the_eight_puzzle() {
    let mut solver = Solver::new();
    for (home, longest) in [(8, 24), (1, 22), (4, 20)] {
        let puzzle = Puzzle::tray(3, 3).unwrap().with_home(Cell(home)).unwrap();
        let tours = cycles::census(&mut solver, &puzzle).unwrap();
        for tour in &tours {
            replay_tour(&puzzle, &puzzle.goal(), tour);
        }
        assert_eq!(tours.len(), 112);
        assert_eq!(tours.last().unwrap().path.len(), longest);

        if home == 8 {
            let tours_by_length: Vec<usize> = tours
                .chunk_by(|a, b| a.path.len() == b.path.len())
                .map(|same_length| same_length.len())
                .collect();
            assert_eq!(tours_by_length, [2, 4, 6, 4, 4, 32, 22, 20, 12, 4, 2]);
        }
    }
}

/// Checks that a plan leads from `start` to `goal`, with as few 3-cycles as possible.
fn check_plan(puzzle: &Puzzle, start: &Board, goal: &Board, plan: &Plan) {
    let with_blank_home = replay(puzzle, start, &plan.approach);
    let mut board = with_blank_home.clone();
    for tour in &plan.tours {
        board = replay_tour(puzzle, &board, tour);
    }
    assert_eq!(board, *goal);
    assert_eq!(replay(puzzle, start, &plan.path()), *goal);

    // A cycle of k tiles takes k / 2 3-cycles, rounded down. For an even k, that includes its half
    // of the two 3-cycles that undo its last swap together with that of another even cycle.
    let parity = Parity::of(puzzle, &with_blank_home, goal).unwrap();
    let cycles = &parity.tiles.cycles;
    let fewest: usize = cycles.iter().map(|cycle| cycle.len() / 2).sum();
    assert_eq!(plan.tours.len(), fewest);
}

#[test]
fn solutions_by_three_cycles_replay_and_take_the_fewest() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut solver = Solver::new();
    for (rows, cols) in [(2, 2), (2, 3), (3, 2), (3, 3), (2, 7), (4, 4), (5, 3)] {
        let puzzle = Puzzle::tray(rows, cols).unwrap();
        let goal = shuffled(&mut rng, &puzzle);
        for _ in 0..8 {
            let start = shuffled(&mut rng, &puzzle);
            let plan = cycles::solve(&mut solver, &puzzle, &start, &goal).unwrap();
            assert_eq!(plan.is_some(), solver.is_solvable(&puzzle, &start, &goal));
            if let Some(plan) = plan {
                check_plan(&puzzle, &start, &goal, &plan);
            }
        }
    }
}

#[test]
fn a_missing_tour_is_an_answer_and_bad_tiles_are_an_error() {
    let mut solver = Solver::new();
    let ring = naive::graph(5, (0..5).map(|vertex| (vertex, (vertex + 1) % 5, 0)), 1);
    let tour = cycles::shortest(&mut solver, &ring, [1, 2, 3]).unwrap();
    assert_eq!(tour, None);
    for tiles in [[1, 1, 2], [0, 1, 2], [1, 2, 5]] {
        let refused = cycles::shortest(&mut solver, &ring, tiles);
        assert!(matches!(refused, Err(CycleError::Tiles { .. })));
    }
}

#[test]
fn a_solvable_odd_permutation_is_not_solved_by_three_cycles() {
    let torus = Puzzle::torus(2, 3).unwrap();
    let swapped = Board::new(vec![2, 1, 3, 4, 5, 0]).unwrap();
    let refused = cycles::solve(&mut Solver::new(), &torus, &swapped, &torus.goal());
    assert!(matches!(refused, Err(CycleError::NotByCycles(_))));
}

#[test]
fn a_board_that_does_not_fit_is_an_error_and_whole_turns_do_not_count() {
    let puzzle = Puzzle::tray(3, 3).unwrap();
    let goal = puzzle.goal();
    let mut solver = Solver::new();
    let small = Puzzle::tray(2, 2).unwrap().goal();
    for (board, goal) in [(&small, &goal), (&goal, &small)] {
        assert!(matches!(
            cycles::solve(&mut solver, &puzzle, board, goal),
            Err(CycleError::Solve(SolveError::Misfit { found: 4, .. }))
        ));
    }

    // A tile of a tray has one side, so any number of turns leaves it as it was.
    let turned = goal.clone().with_turns(vec![3, 0, 0, 0, 0, 0, 0, 0, 0]);
    let plan = cycles::solve(&mut solver, &puzzle, &turned.unwrap(), &goal);
    assert!(plan.unwrap().unwrap().path().is_empty());
}
