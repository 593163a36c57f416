//! Tours that cycle three tiles.

use crate::naive;
use crate::solving::{replay, shuffled};
use puzgraph_engine::cycles::{self, CycleError, Tour};
use puzgraph_engine::puzzle::{Board, Cell, Puzzle};
use puzgraph_engine::solve::Solver;

/// Replays a tour, which must do what its tiles say and nothing else.
fn after(
    puzzle: &Puzzle,
    board: &Board,
    Tour {
        tiles: [a, b, c],
        path,
        ..
    }: &Tour,
) -> Board {
    let taker = |tile: &u32| {
        *[(b, a), (c, b), (a, c)]
            .iter()
            .find(|(was, _)| *was == tile)
            .map_or(tile, |it| it.1)
    };
    let end = replay(puzzle, board, path);
    assert_eq!(
        end.tiles(),
        board.tiles().iter().map(taker).collect::<Vec<_>>()
    );
    end
}

#[test]
fn the_census_of_the_eight_puzzle() {
    let mut solver = Solver::new();
    for (home, longest) in [(8, 24), (1, 22), (4, 20)] {
        let puzzle = Puzzle::tray(3, 3).unwrap().with_home(Cell(home)).unwrap();
        let tours = cycles::census(&mut solver, &puzzle).unwrap();
        tours
            .iter()
            .for_each(|tour| _ = after(&puzzle, &puzzle.goal(), tour));
        assert_eq!((tours.len(), tours[111].path.len()), (112, longest));
        let by_length: Vec<usize> = tours
            .chunk_by(|a, b| a.path.len() == b.path.len())
            .map(<[_]>::len)
            .collect();
        assert!(home != 8 || by_length == [2, 4, 6, 4, 4, 32, 22, 20, 12, 4, 2]);
    }
}

#[test]
fn solutions_by_three_cycles_replay_and_take_the_fewest() {
    let (mut rng, mut solver) = (fastrand::Rng::with_seed(1), Solver::new());
    for (rows, cols) in [(2, 2), (2, 3), (3, 2), (3, 3), (2, 7), (4, 4), (5, 3)] {
        let puzzle = Puzzle::tray(rows, cols).unwrap();
        let goal = shuffled(&mut rng, &puzzle);
        for start in std::iter::repeat_with(|| shuffled(&mut rng, &puzzle)).take(8) {
            let plan = cycles::solve(&mut solver, &puzzle, &start, &goal).unwrap();
            assert_eq!(plan.is_some(), solver.is_solvable(&puzzle, &start, &goal));
            let Some(plan) = plan else { continue };
            let home = replay(&puzzle, &start, &plan.approach);
            assert_eq!(
                plan.tours
                    .iter()
                    .fold(home.clone(), |board, tour| after(&puzzle, &board, tour)),
                goal
            );
            assert_eq!(replay(&puzzle, &start, &plan.path()), goal);
            // A cycle of k tiles takes k / 2 of them, rounded down for an odd k, and shared in pairs for an even k.
            let parity = puzgraph_engine::solve::Parity::of(&puzzle, &home, &goal).unwrap();
            assert_eq!(
                plan.tours.len(),
                parity
                    .tiles
                    .cycles
                    .iter()
                    .map(|cycle| cycle.len() / 2)
                    .sum::<usize>()
            );
        }
    }
}

#[test]
fn what_has_no_tour_is_told_from_bad_input() {
    let solver = &mut Solver::new();
    let ring = naive::graph(5, (0..5).map(|vertex| (vertex, (vertex + 1) % 5, 0)), 1);
    assert_eq!(cycles::shortest(solver, &ring, [1, 2, 3]).unwrap(), None);
    for tiles in [[1, 1, 2], [0, 1, 2], [1, 2, 5]] {
        assert!(matches!(
            cycles::shortest(solver, &ring, tiles),
            Err(CycleError::Tiles { .. })
        ));
    }
    let (torus, swapped) = (
        Puzzle::torus(2, 3).unwrap(),
        Board::new(vec![2, 1, 3, 4, 5, 0]).unwrap(),
    );
    assert!(matches!(
        cycles::solve(solver, &torus, &swapped, &torus.goal()),
        Err(CycleError::NotByCycles(_))
    ));
}
