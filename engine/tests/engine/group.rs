//! The group against flood fills, and against known orders.

use crate::naive::{self, graph, random_graph};
use fastrand::Rng;
use puzgraph_engine::group::{BigUint, Case, Group, Theorem};
use puzgraph_engine::puzzle::{Board, Builtin, Puzzle, Shape};
use std::collections::{HashMap, HashSet};

fn factorial(n: u32) -> BigUint {
    (1..=n).map(BigUint::from).product()
}

/// Every board of a puzzle, with every turn of its tiles.
fn all_boards(puzzle: &Puzzle) -> Vec<Board> {
    let mut lists = vec![vec![(0, 0)]];
    for tile in 1..puzzle.cells() {
        let mut longer = Vec::new();
        for list in &lists {
            for (cell, turn) in
                (0..=tile).flat_map(|cell| (0..puzzle.sides()).map(move |turn| (cell, turn)))
            {
                longer.push([&list[..cell], &[(tile as u32, turn)], &list[cell..]].concat());
            }
        }
        lists = longer;
    }
    let board = |(tiles, turns)| Board::new(tiles).unwrap().with_turns(turns).unwrap();
    lists
        .into_iter()
        .map(|list| board(list.into_iter().unzip()))
        .collect()
}

#[test]
fn random_graphs_agree_with_a_flood_fill() {
    let mut rng = Rng::with_seed(4);
    let sizes = [
        (1, 3),
        (2, 360),
        (3, 12),
        (3, 36),
        (4, 1),
        (4, 4),
        (4, 6),
        (5, 1),
        (5, 2),
        (5, 3),
        (6, 1),
        (7, 1),
    ];
    for (vertices, sides) in sizes.repeat(12) {
        let puzzle = random_graph(&mut rng, vertices, sides);
        let (group, boards) = (Group::of(&puzzle), all_boards(&puzzle));
        let (mut class, mut classes) = (HashMap::new(), 0u32);
        for board in &boards {
            if !class.contains_key(board) {
                class.extend(
                    naive::layers(&puzzle, board, usize::MAX)
                        .concat()
                        .into_iter()
                        .map(|b| (b, classes)),
                );
                classes += 1;
            }
        }
        let solvable: Vec<_> = boards
            .iter()
            .filter(|board| class[board] == class[&puzzle.goal()])
            .collect();
        let at_home = solvable
            .iter()
            .filter(|board| board.blank() == puzzle.home())
            .count();
        assert_eq!(group.components(), classes.into(), "{puzzle:?}");
        assert_eq!(group.reachable(), solvable.len().into(), "{puzzle:?}");
        assert_eq!(group.order(), at_home.into(), "{puzzle:?}");
        for _ in 0..100 {
            let [board, goal] = [(); 2].map(|()| &boards[rng.usize(..boards.len())]);
            assert_eq!(
                group.connects(board, goal),
                class[board] == class[goal],
                "{puzzle:?} {board:?} {goal:?}"
            );
            assert!(
                group.connects(solvable[rng.usize(..solvable.len())], &puzzle.goal()),
                "{puzzle:?}"
            );
        }
    }
}

#[test]
fn the_largest_graphs_have_their_known_orders() {
    let pairs = || (0..64).flat_map(|to| (0..to).map(move |from| (from, to)));
    let turns = BigUint::from(360u32).pow(63);
    let order = |puzzle| Group::of(&puzzle).order();
    assert_eq!(
        order(graph(64, pairs().map(|(from, to)| (from, to, 0)), 1)),
        factorial(63)
    );
    assert_eq!(
        order(graph(
            64,
            pairs().map(|(from, to)| (from, to, from * to)),
            360
        )),
        factorial(63) * &turns
    );
    assert_eq!(
        order(graph(64, pairs().map(|(from, to)| (from, to, 1)), 360)),
        factorial(63) * &turns / 2u8
    );
    assert_eq!(
        order(graph(
            64,
            (0..64).map(|at| (at, (at + 1) % 64, u32::from(at == 0))),
            360
        )),
        (63u32 * 360).into()
    );
    assert_eq!(order(Puzzle::tray(8, 8).unwrap()), factorial(63) / 2u8);
    // Each triangle of a windmill can swap its own two tiles.
    let windmill = (0..31).flat_map(|blade| {
        [
            (0, 2 * blade + 1),
            (0, 2 * blade + 2),
            (2 * blade + 1, 2 * blade + 2),
        ]
    });
    assert_eq!(
        order(graph(63, windmill.map(|(from, to)| (from, to, 0)), 1)),
        (1u32 << 31).into()
    );
}

#[test]
fn a_board_of_another_size_connects_to_nothing() {
    let puzzle = Puzzle::tray(2, 2).unwrap();
    assert!(!Group::of(&puzzle).connects(&Puzzle::tray(9, 9).unwrap().goal(), &puzzle.goal()));
}

/// The order that a theorem gives for `n` tiles that can come home turned in `m` ways.
fn predicted(case: Case, n: u32, m: u32) -> Option<BigUint> {
    let turns = BigUint::from(m).pow(n);
    Some(match case {
        Case::Cycle => (n * m).into(),
        Case::Theta0 => turns * 120u8,
        Case::Theta0TwistBipartite => turns * 60u8,
        Case::K23 => turns * 12u8,
        Case::K23DistinctTwists => turns * 4u8,
        Case::Bipartite | Case::TwistBipartite => turns * factorial(n) / 2u8,
        Case::NotBipartite => turns * factorial(n),
        _ => return None,
    })
}

#[test]
fn each_case_of_the_theorems_gives_the_computed_order() {
    let mut rng = Rng::with_seed(5);
    let mut met = HashSet::new();
    for _ in 0..1500 {
        // A cycle with ears is 2-connected. The first edge of each ear closes a cycle and carries its twist.
        let (sides, mut vertices) = ([1, 2, 3, 4, 6, 9, 12][rng.usize(..7)], rng.u32(3..=6));
        let mut edges: Vec<_> = (0..vertices)
            .map(|at| (at, (at + 1) % vertices, 0))
            .collect();
        edges[0].2 = rng.u32(..sides);
        for _ in 0..[0, 1, 1, 1, 2, 4][rng.usize(..6)] {
            let (from, inner) = (rng.u32(..vertices), rng.u32(1..=2));
            edges.push((from, vertices, rng.u32(..sides)));
            edges.extend((1..inner).map(|at| (vertices + at - 1, vertices + at, 0)));
            edges.push((
                vertices + inner - 1,
                (from + rng.u32(1..vertices)) % vertices,
                0,
            ));
            vertices += inner;
        }
        let turns = (1..=sides)
            .find(|turns| edges.iter().all(|edge| edge.2 * turns % sides == 0))
            .unwrap();
        // Turning a cell's frame changes the twists, and no count.
        let frames: Vec<u32> = (0..vertices).map(|_| rng.u32(..sides)).collect();
        let reframe = |(from, to, twist)| {
            (
                from,
                to,
                twist + frames[to as usize] + sides - frames[from as usize],
            )
        };
        let puzzle = graph(vertices, edges.into_iter().map(reframe), sides);
        let group = Group::of(&puzzle);
        let explanation = group.explanation();
        assert_eq!(
            predicted(explanation.case, vertices - 1, turns),
            Some(group.order()),
            "{puzzle:?}"
        );
        assert_eq!(
            explanation.theorem,
            Some(if turns > 1 {
                Theorem::Twist
            } else {
                Theorem::Wilson
            })
        );
        met.insert(format!("{:?}", explanation.case));
    }
    assert_eq!(met.len(), 8, "{met:?}");
}

#[test]
fn no_theorem_is_claimed_outside_its_conditions() {
    let triangle = [(0, 1, 0), (1, 2, 0), (2, 0, 0)];
    let with = |vertices, more: &[_]| graph(vertices, triangle.iter().chain(more).copied(), 1);
    for (puzzle, case, components) in [
        (Puzzle::tray(1, 3).unwrap(), Case::CutVertex, 2u32),
        (with(4, &[(2, 3, 0)]), Case::CutVertex, 3),
        (
            with(5, &[(0, 3, 0), (3, 4, 0), (4, 0, 0)]),
            Case::CutVertex,
            6,
        ),
        (with(4, &[]), Case::Disconnected, 3 + 6),
        (
            graph(3, [(0, 1, 0), (0, 1, 1), (1, 2, 0), (2, 0, 0)], 2),
            Case::ParallelEdges,
            1,
        ),
        (Puzzle::tray(1, 2).unwrap(), Case::TooSmall, 1),
    ] {
        let group = Group::of(&puzzle);
        let explanation = group.explanation();
        assert_eq!(
            (explanation.theorem, explanation.case, group.components()),
            (None, case, components.into())
        );
    }
}

#[test]
fn built_in_puzzles_have_their_known_groups() {
    for (builtin, case, tiles, edges) in [
        (Builtin::Theta0, Case::Theta0, 6, 8),
        (Builtin::FifteenPlusFour, Case::TwistBipartite, 19, 30),
        (Builtin::Hyperbolic29, Case::TwistBipartite, 29, 40),
        (Builtin::ContinentalDrift, Case::TwistBipartite, 19, 30),
    ] {
        let puzzle = builtin.puzzle();
        let group = Group::of(&puzzle);
        assert_eq!(
            (group.explanation().case, Some(group.order())),
            (case, predicted(case, tiles, puzzle.sides()))
        );
        assert!(matches!(puzzle.shape(), Shape::Graph(graph) if graph.edges().len() == edges));
    }
}

#[test]
fn on_15_plus_4_a_quarter_turn_and_a_swap_are_solvable_only_together() {
    let puzzle = Builtin::FifteenPlusFour.puzzle();
    let group = Group::of(&puzzle);
    for (turned, swapped) in [(false, false), (true, false), (false, true), (true, true)] {
        let (mut tiles, mut turns) = (puzzle.goal().tiles().to_vec(), vec![0; 20]);
        tiles.swap(1, 1 + usize::from(swapped));
        turns[7] = turned.into();
        let board = Board::new(tiles).unwrap().with_turns(turns).unwrap();
        assert_eq!(group.connects(&board, &puzzle.goal()), turned == swapped);
    }
}
