//! Tests of a puzzle's group, against searches that visit every board and against known orders.

use crate::naive::{self, graph, random_graph};
use fastrand::Rng;
use puzgraph_engine::group::{BigUint, Case, Group, Theorem};
use puzgraph_engine::puzzle::{Board, Builtin, Puzzle, Shape};
use std::collections::{HashMap, HashSet};

fn factorial(n: u32) -> BigUint {
    (1..=n).map(BigUint::from).product()
}

/// An edge as `(from, to, twist)`, which is how [`graph`] takes it.
type Edge = (u32, u32, u32);

/// Every board of a puzzle, with every turn of its tiles.
fn all_boards(puzzle: &Puzzle) -> Vec<Board> {
    // Begin with the blank alone, and insert each tile in every place with every turn.
    let mut boards = vec![Board::new(vec![0]).unwrap()];
    for tile in 1..puzzle.cells() {
        let mut larger = Vec::new();
        for board in &boards {
            for cell in 0..=tile {
                for turn in 0..puzzle.sides() {
                    let mut tiles = board.tiles().to_vec();
                    let mut turns = board.turns().to_vec();
                    tiles.insert(cell, tile as u32);
                    turns.insert(cell, turn);
                    larger.push(Board::new(tiles).unwrap().with_turns(turns).unwrap());
                }
            }
        }
        boards = larger;
    }
    boards
}

/// The classes of boards that slides connect, numbered from 0.
struct Classes {
    of_board: HashMap<Board, u32>,
    count: u32,
}

/// Finds the classes by searching from each board that no earlier search has reached.
fn flood_fill(puzzle: &Puzzle, boards: &[Board]) -> Classes {
    let mut of_board = HashMap::new();
    let mut count = 0;
    for board in boards {
        if of_board.contains_key(board) {
            continue;
        }
        for reached in naive::layers(puzzle, board, usize::MAX).concat() {
            of_board.insert(reached, count);
        }
        count += 1;
    }
    Classes { of_board, count }
}

fn assert_group_agrees_with_a_flood_fill(puzzle: &Puzzle, rng: &mut Rng) {
    let group = Group::of(puzzle);
    let boards = all_boards(puzzle);
    let classes = flood_fill(puzzle, &boards);
    let are_connected = |a: &Board, b: &Board| classes.of_board[a] == classes.of_board[b];
    let solved = puzzle.goal();
    let solvable: Vec<&Board> = boards
        .iter()
        .filter(|board| are_connected(board, &solved))
        .collect();
    let at_home = solvable
        .iter()
        .filter(|board| board.blank() == puzzle.home())
        .count();

    assert_eq!(group.components(), classes.count.into(), "{puzzle:?}");
    assert_eq!(group.reachable(), solvable.len().into(), "{puzzle:?}");
    assert_eq!(group.order(), at_home.into(), "{puzzle:?}");
    for _ in 0..100 {
        let board = &boards[rng.usize(..boards.len())];
        let goal = &boards[rng.usize(..boards.len())];
        assert_eq!(
            group.connects(board, goal),
            are_connected(board, goal),
            "{puzzle:?} {board:?} {goal:?}"
        );
        // Two random boards are seldom connected, so a solvable one is tried as well.
        let board = solvable[rng.usize(..solvable.len())];
        assert!(group.connects(board, &solved), "{puzzle:?}");
    }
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
        assert_group_agrees_with_a_flood_fill(&puzzle, &mut rng);
    }
}

/// The complete graph of 64 vertices. `twist` is given the lower and the higher end of each edge.
fn complete_graph(sides: u32, twist: fn(u32, u32) -> u32) -> Puzzle {
    let mut edges = Vec::new();
    for to in 0..64 {
        for from in 0..to {
            edges.push((from, to, twist(from, to)));
        }
    }
    graph(64, edges, sides)
}

/// The edges of a cycle, the first of which has `twist`.
fn cycle_edges(vertices: u32, twist: u32) -> Vec<Edge> {
    let mut edges = vec![(0, 1, twist)];
    for from in 1..vertices {
        edges.push((from, (from + 1) % vertices, 0));
    }
    edges
}

/// Triangles that all share vertex 0.
fn windmill(triangles: u32) -> Puzzle {
    let mut edges = Vec::new();
    for triangle in 0..triangles {
        let corner = 2 * triangle + 1;
        edges.extend([(0, corner, 0), (0, corner + 1, 0), (corner, corner + 1, 0)]);
    }
    graph(2 * triangles + 1, edges, 1)
}

#[test]
fn the_largest_graphs_have_their_known_orders() {
    let order = |puzzle| Group::of(&puzzle).order();
    let all_permutations = factorial(63);
    let with_all_turns = &all_permutations * BigUint::from(360u32).pow(63);

    assert_eq!(order(complete_graph(1, |_, _| 0)), all_permutations);
    assert_eq!(
        order(complete_graph(360, |from, to| from * to)),
        with_all_turns
    );
    // When every twist is odd, the graph is twist bipartite.
    assert_eq!(order(complete_graph(360, |_, _| 1)), &with_all_turns / 2u8);
    assert_eq!(
        order(graph(64, cycle_edges(64, 1), 360)),
        (63u32 * 360).into()
    );
    assert_eq!(order(Puzzle::tray(8, 8).unwrap()), &all_permutations / 2u8);
    // Each triangle of a windmill can swap its own two tiles.
    assert_eq!(order(windmill(31)), (1u32 << 31).into());
}

#[test]
fn a_board_of_another_size_connects_to_nothing() {
    let puzzle = Puzzle::tray(2, 2).unwrap();
    let larger_board = Puzzle::tray(9, 9).unwrap().goal();
    assert!(!Group::of(&puzzle).connects(&larger_board, &puzzle.goal()));
}

/// The order that a theorem gives when each tile can come home turned in `turns` ways, or `None` if
/// no theorem covers `case`.
fn predicted_order(case: Case, tiles: u32, turns: u32) -> Option<BigUint> {
    let turnings = BigUint::from(turns).pow(tiles);
    let order = match case {
        Case::Cycle => (tiles * turns).into(),
        Case::Theta0 => turnings * 120u8,
        Case::Theta0TwistBipartite => turnings * 60u8,
        Case::K23 => turnings * 12u8,
        Case::K23DistinctTwists => turnings * 4u8,
        Case::Bipartite | Case::TwistBipartite => turnings * factorial(tiles) / 2u8,
        Case::NotBipartite => turnings * factorial(tiles),
        _ => return None,
    };
    Some(order)
}

/// A random puzzle on a simple 2-connected graph, and the number of ways in which one of its tiles
/// can come home turned.
///
/// The graph is a cycle with *ears*, which are paths of new vertices between two old ones. Each ear
/// closes one more cycle, and its first edge has the whole twist of that cycle.
fn random_two_connected_graph(rng: &mut Rng) -> (Puzzle, u32) {
    let sides = [1, 2, 3, 4, 6, 9, 12][rng.usize(..7)];
    let mut vertices = rng.u32(3..=6);
    let mut edges = cycle_edges(vertices, rng.u32(..sides));
    // One ear is made the likeliest, because the exceptional graphs have one.
    let ears = [0, 1, 1, 1, 2, 4][rng.usize(..6)];
    for _ in 0..ears {
        let start = rng.u32(..vertices);
        let first_new = vertices;
        let last_new = first_new + rng.u32(1..=2) - 1;
        edges.push((start, first_new, rng.u32(..sides)));
        if last_new != first_new {
            edges.push((first_new, last_new, 0));
        }
        let end = (start + rng.u32(1..vertices)) % vertices;
        edges.push((last_new, end, 0));
        vertices = last_new + 1;
    }
    let turns = (1..=sides)
        .find(|turns| {
            edges
                .iter()
                .all(|&(_, _, twist)| twist * turns % sides == 0)
        })
        .unwrap();

    // Which way counts as unturned on a cell is a convention. Choosing it at random spreads the
    // twists over all the edges, and changes no count.
    let offsets: Vec<u32> = (0..vertices).map(|_| rng.u32(..sides)).collect();
    for (from, to, twist) in &mut edges {
        *twist += offsets[*to as usize] + sides - offsets[*from as usize];
    }
    (graph(vertices, edges, sides), turns)
}

#[test]
fn each_case_of_the_theorems_gives_the_computed_order() {
    let mut rng = Rng::with_seed(5);
    let mut cases_seen = HashSet::new();
    for _ in 0..1500 {
        let (puzzle, turns) = random_two_connected_graph(&mut rng);
        let tiles = puzzle.cells() as u32 - 1;
        let group = Group::of(&puzzle);
        let explanation = group.explanation();
        let predicted = predicted_order(explanation.case, tiles, turns);
        assert_eq!(predicted, Some(group.order()), "{puzzle:?}");
        let theorem = if turns > 1 {
            Theorem::Twist
        } else {
            Theorem::Wilson
        };
        assert_eq!(explanation.theorem, Some(theorem));
        cases_seen.insert(format!("{:?}", explanation.case));
    }
    assert_eq!(cases_seen.len(), 8, "{cases_seen:?}");
}

#[test]
fn no_theorem_is_claimed_outside_its_conditions() {
    let triangle = [(0, 1, 0), (1, 2, 0), (2, 0, 0)];
    let triangle_and = |vertices, more: &[Edge]| graph(vertices, [&triangle, more].concat(), 1);
    let line_of_three = Puzzle::tray(1, 3).unwrap();
    let triangle_with_tail = triangle_and(4, &[(2, 3, 0)]);
    let two_triangles = triangle_and(5, &[(0, 3, 0), (3, 4, 0), (4, 0, 0)]);
    let triangle_and_lone_vertex = triangle_and(4, &[]);
    let doubled_edge = graph(3, [(0, 1, 0), (0, 1, 1), (1, 2, 0), (2, 0, 0)], 2);
    let line_of_two = Puzzle::tray(1, 2).unwrap();
    for (puzzle, case, components) in [
        (line_of_three, Case::CutVertex, 2u32),
        (triangle_with_tail, Case::CutVertex, 3),
        (two_triangles, Case::CutVertex, 6),
        // There are 3 classes with the blank in the triangle, and 6 with it on the lone vertex.
        (triangle_and_lone_vertex, Case::Disconnected, 3 + 6),
        (doubled_edge, Case::ParallelEdges, 1),
        (line_of_two, Case::TooSmall, 1),
    ] {
        let group = Group::of(&puzzle);
        let explanation = group.explanation();
        assert_eq!(explanation.theorem, None, "{puzzle}");
        assert_eq!(explanation.case, case, "{puzzle}");
        assert_eq!(group.components(), components.into(), "{puzzle}");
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
        assert_eq!(group.explanation().case, case);
        assert_eq!(
            Some(group.order()),
            predicted_order(case, tiles, puzzle.sides())
        );
        assert!(matches!(puzzle.shape(), Shape::Graph(graph) if graph.edges().len() == edges));
    }
}

#[test]
fn on_15_plus_4_a_quarter_turn_and_a_swap_are_solvable_only_together() {
    let puzzle = Builtin::FifteenPlusFour.puzzle();
    let group = Group::of(&puzzle);
    for (turned, swapped) in [(false, false), (true, false), (false, true), (true, true)] {
        let mut tiles = puzzle.goal().tiles().to_vec();
        let mut turns = vec![0; tiles.len()];
        if swapped {
            tiles.swap(1, 2);
        }
        if turned {
            turns[7] = 1;
        }
        let board = Board::new(tiles).unwrap().with_turns(turns).unwrap();
        assert_eq!(group.connects(&board, &puzzle.goal()), turned == swapped);
    }
}
