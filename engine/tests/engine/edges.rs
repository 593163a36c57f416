//! Compares the edges that the block engine counts with those of a naive search.

use crate::naive;
use fastrand::Rng;
use puzgraph_engine::puzzle::{Board, Cell, Metric, Puzzle};
use puzgraph_engine::{EngineChoice, Kernel, Permutations, Search, Summary};
use std::collections::HashMap;
use std::hash::Hash;

/// For each depth below `depths`, the moves that lead down, stay level and lead up.
fn naive_edges<State: Clone + Eq + Hash>(
    start: State,
    depths: usize,
    children: impl Fn(&State) -> Vec<State>,
) -> Vec<[u64; 3]> {
    let mut depth_of = HashMap::from([(start.clone(), 0)]);
    let mut layer = vec![start];
    let mut edges = Vec::new();
    while edges.len() < depths && !layer.is_empty() {
        let depth = edges.len();
        let mut counts = [0; 3];
        let mut next = Vec::new();
        for child in layer.iter().flat_map(&children) {
            let child_depth = *depth_of.entry(child.clone()).or_insert_with(|| {
                next.push(child);
                depth + 1
            });
            counts[child_depth + 1 - depth] += 1;
        }
        edges.push(counts);
        layer = next;
    }
    edges
}

fn counted_edges(summary: &Summary) -> Vec<[u64; 3]> {
    let edges = summary.edges.iter().map(|edges| edges.unwrap());
    edges.map(|it| [it.down, it.level, it.up]).collect()
}

/// Checks the first `depths` layers of `puzzle`, and returns whether a mirror was used.
fn check_puzzle(puzzle: &Puzzle, depths: u32) -> bool {
    let children = |board: &Board| {
        let mut children = Vec::new();
        for slides in puzzle.moves(board.blank()) {
            let mut child = board.clone();
            for slide in slides {
                child.slide(slide, puzzle.sides());
            }
            children.push(child);
        }
        children
    };
    let expected = naive_edges(puzzle.goal(), depths as usize, children);
    let mut used_mirror = false;
    for kernel in Kernel::available() {
        for symmetry in [false, true] {
            let search = Search::new(puzzle).engine(EngineChoice::Block).threads(2);
            let search = search.kernel(kernel).symmetry(symmetry).max_depth(depths);
            let summary = search.run().unwrap();
            assert_eq!(counted_edges(&summary), expected, "{puzzle}, {kernel}");
            used_mirror |= summary.provenance.symmetry;
        }
    }
    used_mirror
}

#[test]
fn trays_and_tori_have_the_edges_of_a_naive_search() {
    let tray = |rows, cols, home| {
        let tray = Puzzle::tray(rows, cols).unwrap();
        tray.with_home(Cell(home)).unwrap()
    };
    let torus = |rows, cols| Puzzle::torus(rows, cols).unwrap();
    let mut mirrors = 0;
    for (puzzle, single_depths, multi_depths) in [
        (tray(1, 4, 1), 9, 9),
        (tray(2, 3, 5), 30, 30),
        (tray(3, 4, 4), 12, 7),
        (tray(4, 4, 15), 11, 6),
        (torus(2, 3), 30, 30),
        (torus(2, 5), 10, 4),
        (torus(3, 4), 8, 4),
        (torus(4, 4), 7, 3),
    ] {
        mirrors += u32::from(check_puzzle(&puzzle, single_depths));
        let multi = puzzle.with_metric(Metric::Multi).unwrap();
        mirrors += u32::from(check_puzzle(&multi, multi_depths));
    }
    assert!(mirrors >= 4, "only {mirrors} searches had a mirror");
}

#[test]
fn random_graphs_have_the_edges_of_a_naive_search() {
    let mut rng = Rng::with_seed(1);
    for vertices in [3, 5, 6, 7, 9, 11, 12, 14] {
        check_puzzle(&naive::random_graph(&mut rng, vertices, 1), 7);
    }
}

#[test]
fn a_repeated_generator_counts_once_and_the_identity_stays_level() {
    const PLACES: u8 = 10;
    let reversal = |len: u8| (0..len).rev().chain(len..PLACES).collect::<Vec<u8>>();
    let rotation = |by: u8| (0..PLACES).map(|place| (place + by) % PLACES).collect();
    let distinct = [
        reversal(1),
        reversal(2),
        reversal(7),
        rotation(1),
        rotation(PLACES - 1),
    ];
    let children = |places: &Vec<u8>| {
        let moved = |step: &Vec<u8>| places.iter().map(|&at| step[usize::from(at)]).collect();
        distinct.iter().map(moved).collect()
    };
    let expected = naive_edges((0..PLACES).collect(), 8, children);

    let repeated = [&distinct[..], &distinct[1..4]].concat();
    let space = Permutations::new("mixed", repeated).unwrap();
    let summary = Search::permutations(&space).max_depth(8).run().unwrap();
    assert_eq!(counted_edges(&summary), expected);
}
