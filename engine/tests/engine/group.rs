//! The group against flood fills, and against known orders.

use crate::naive::{self, graph, random_graph};
use fastrand::Rng;
use puzgraph_engine::group::{BigUint, Group};
use puzgraph_engine::puzzle::{Board, Puzzle};
use std::collections::HashMap;

fn factorial(n: u32) -> BigUint {
    (1..=n).map(BigUint::from).product()
}

/// Every board of a puzzle, with every turn of its tiles.
fn all_boards(puzzle: &Puzzle) -> Vec<Board> {
    let mut lists = vec![vec![(0, 0)]];
    for tile in 1..puzzle.cells() {
        let mut longer = Vec::new();
        for list in &lists {
            for (cell, turn) in (0..=tile).flat_map(|cell| (0..puzzle.sides()).map(move |turn| (cell, turn))) {
                longer.push([&list[..cell], &[(tile as u32, turn)], &list[cell..]].concat());
            }
        }
        lists = longer;
    }
    let board = |(tiles, turns)| Board::new(tiles).unwrap().with_turns(turns).unwrap();
    lists.into_iter().map(|list| board(list.into_iter().unzip())).collect()
}

#[test]
fn random_graphs_agree_with_a_flood_fill() {
    let mut rng = Rng::with_seed(4);
    let sizes = [(1, 3), (2, 360), (3, 12), (3, 36), (4, 1), (4, 4), (4, 6), (5, 1), (5, 2), (5, 3), (6, 1), (7, 1)];
    for (vertices, sides) in sizes.repeat(12) {
        let puzzle = random_graph(&mut rng, vertices, sides);
        let (group, boards) = (Group::of(&puzzle), all_boards(&puzzle));
        let (mut class, mut classes) = (HashMap::new(), 0u32);
        for board in &boards {
            if !class.contains_key(board) {
                class.extend(naive::layers(&puzzle, board, usize::MAX).concat().into_iter().map(|b| (b, classes)));
                classes += 1;
            }
        }
        let solvable: Vec<_> = boards.iter().filter(|board| class[board] == class[&puzzle.goal()]).collect();
        let at_home = solvable.iter().filter(|board| board.blank() == puzzle.home()).count();
        assert_eq!(group.components(), classes.into(), "{puzzle:?}");
        assert_eq!(group.reachable(), solvable.len().into(), "{puzzle:?}");
        assert_eq!(group.order(), at_home.into(), "{puzzle:?}");
        for _ in 0..100 {
            let [board, goal] = [(); 2].map(|()| &boards[rng.usize(..boards.len())]);
            assert_eq!(group.connects(board, goal), class[board] == class[goal], "{puzzle:?} {board:?} {goal:?}");
            assert!(group.connects(solvable[rng.usize(..solvable.len())], &puzzle.goal()), "{puzzle:?}");
        }
    }
}

#[test]
fn the_largest_graphs_have_their_known_orders() {
    let pairs = || (0..64).flat_map(|to| (0..to).map(move |from| (from, to)));
    let turns = BigUint::from(360u32).pow(63);
    let order = |puzzle| Group::of(&puzzle).order();
    assert_eq!(order(graph(64, pairs().map(|(from, to)| (from, to, 0)), 1)), factorial(63));
    assert_eq!(order(graph(64, pairs().map(|(from, to)| (from, to, from * to)), 360)), factorial(63) * &turns);
    assert_eq!(order(graph(64, pairs().map(|(from, to)| (from, to, 1)), 360)), factorial(63) * &turns / 2u8);
    assert_eq!(order(graph(64, (0..64).map(|at| (at, (at + 1) % 64, u32::from(at == 0))), 360)), (63u32 * 360).into());
    assert_eq!(order(Puzzle::tray(8, 8).unwrap()), factorial(63) / 2u8);
    // Each triangle of a windmill can swap its own two tiles.
    let windmill = (0..31).flat_map(|blade| [(0, 2 * blade + 1), (0, 2 * blade + 2), (2 * blade + 1, 2 * blade + 2)]);
    assert_eq!(order(graph(63, windmill.map(|(from, to)| (from, to, 0)), 1)), (1u32 << 31).into());
}

#[test]
fn a_board_of_another_size_connects_to_nothing() {
    let puzzle = Puzzle::tray(2, 2).unwrap();
    assert!(!Group::of(&puzzle).connects(&Puzzle::tray(9, 9).unwrap().goal(), &puzzle.goal()));
}
