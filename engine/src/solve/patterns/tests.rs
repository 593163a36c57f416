//! The databases against a plain search, and the hunt against the true distances.

use super::*;
use crate::puzzle::Board;
use crate::puzzle::frame::standard;
use crate::puzzle::path::after;
use crate::solve::Solver;
use crate::{Cancel, store::checksum};
use std::collections::{HashMap, VecDeque};

fn tray(rows: usize, cols: usize, home: u32) -> Puzzle {
    Puzzle::tray(rows, cols)
        .unwrap()
        .with_home(Cell(home))
        .unwrap()
}

fn databases(puzzle: &Puzzle) -> Patterns {
    Cache::default().get(&standard(puzzle)).unwrap()
}

/// For each placement of `tiles` that can be reached, the fewest slides of those tiles.
fn plain_distances(puzzle: &Puzzle, tiles: &[u8]) -> HashMap<Vec<u8>, u8> {
    let slides: Vec<_> = (0..puzzle.cells() as u32)
        .map(|cell| puzzle.slides(Cell(cell)))
        .collect();
    // The cells where the blank has been, and the distance.
    let mut seen: HashMap<Vec<u8>, (u16, u8)> = HashMap::new();
    let mut queue = VecDeque::from([(tiles.to_vec(), puzzle.home().0 as u8, 0)]);
    while let Some((cells, blank, distance)) = queue.pop_front() {
        let blanks = &mut seen.entry(cells.clone()).or_insert((0, distance)).0;
        if std::mem::replace(blanks, *blanks | 1 << blank) >> blank & 1 == 1 {
            continue;
        }
        for from in slides[usize::from(blank)]
            .iter()
            .map(|slide| slide.from.0 as u8)
        {
            let slid = cells
                .iter()
                .map(|&cell| if cell == from { blank } else { cell })
                .collect();
            match cells.contains(&from) {
                true => queue.push_back((slid, from, distance + 1)),
                false => queue.push_front((slid, from, distance)),
            }
        }
    }
    seen.into_iter()
        .map(|(cells, (_, distance))| (cells, distance))
        .collect()
}

#[test]
fn a_database_equals_a_plain_search() {
    for (puzzle, tiles) in [
        (tray(4, 4, 15), &[0, 1, 4][..]),
        (tray(3, 3, 4), &[0, 1, 2, 3, 5, 6, 7, 8]),
        (tray(5, 2, 9), &[0, 1, 2, 3, 4, 5]),
        (tray(4, 2, 5), &[0, 1, 2, 3, 4, 6, 7]),
    ] {
        let pattern = Pattern::new(puzzle.grid().unwrap(), puzzle.home(), tiles);
        let entries = build::entries(&pattern, &Cancel::new(), &|_| {}).unwrap();
        for (cells, distance) in plain_distances(&puzzle, tiles) {
            let taxicab: u8 = cells
                .iter()
                .zip(tiles)
                .map(|(&cell, &home)| pattern.steps(cell, home))
                .sum();
            let entry = pattern.entry(pattern.place(&cells));
            let found = entries[entry / 2] >> (entry % 2 * 4) & 15;
            assert_eq!(
                found,
                ((distance - taxicab) / 2).min(15),
                "{puzzle}: {cells:?}"
            );
        }
    }
}

#[test]
fn the_estimate_is_never_above_the_true_distance() {
    for puzzle in [tray(3, 3, 0), tray(2, 4, 1), tray(4, 2, 7)] {
        let (databases, goal) = (databases(&puzzle), puzzle.goal());
        let (mut seen, mut layer) = (
            HashMap::from([(goal.clone(), 0)]),
            VecDeque::from([goal.clone()]),
        );
        let mut exact = 0;
        while let Some(board) = layer.pop_front() {
            let (estimate, distance) = (
                Hunt::new(&databases, &puzzle, &board, &goal).estimate(),
                seen[&board],
            );
            assert!(
                estimate <= distance && estimate % 2 == distance % 2,
                "{puzzle}: {board:?}"
            );
            exact += usize::from(estimate == distance);
            for slides in puzzle.moves(board.blank()) {
                seen.entry(after(&puzzle, &board, &slides))
                    .or_insert_with_key(|child| {
                        layer.push_back(child.clone());
                        distance + 1
                    });
            }
        }
        // The taxicab sum alone is exact for 1.3% of the 3x3 boards.
        assert!(exact > seen.len() / 25, "{puzzle}: {exact}");
    }
}

#[test]
fn the_hunt_finds_what_a_table_gives() {
    let (mut rng, mut solver) = (fastrand::Rng::with_seed(6), Solver::new());
    for puzzle in [
        tray(3, 3, 8),
        tray(3, 3, 1),
        tray(3, 3, 4),
        tray(2, 5, 0),
        tray(5, 2, 3),
    ] {
        let databases = databases(&puzzle);
        for _ in 0..20 {
            let mut tiles = puzzle.goal().tiles().to_vec();
            rng.shuffle(&mut tiles);
            let (board, goal) = (Board::new(tiles).unwrap(), puzzle.goal());
            let Some(expected) = solver.solve_all(&puzzle, &board, &goal).unwrap() else {
                continue;
            };
            let hunt = Hunt::new(&databases, &puzzle, &board, &goal);
            let found = |bound, all| hunt.solutions(bound, all, &Cancel::new()).unwrap();
            assert_eq!(
                found(expected.distance(), true),
                expected.iter().collect::<Vec<_>>()
            );
            assert_eq!(found(expected.distance(), false), [expected.first()]);
            assert_eq!(found(expected.distance() - 2, true), []);
        }
    }
}

/// Other releases read the cached files, so a change in these bytes needs a new [`Patterns::EXTENSION`].
#[test]
fn the_stored_form_stays_the_same() {
    assert_eq!(
        checksum(databases(&tray(4, 3, 11)).file.unchecked()),
        17_501_332_225_118_199_277
    );
}
