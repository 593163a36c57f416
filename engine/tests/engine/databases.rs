//! Tests pattern databases against a plain search, and the solver with the caller's databases.

use crate::naive;
use crate::puzzles::{multi_tile, torus, tray};
use crate::solving::{check_against_plain_search, shuffled};
use fastrand::Rng;
use puzgraph_engine::Search;
use puzgraph_engine::notation::parse_board;
use puzgraph_engine::puzzle::{Board, Builtin, Cell, Metric, Pattern, Puzzle, Tile};
use puzgraph_engine::solve::{Method, SolveError, Solver};
use puzgraph_engine::table::{PatternDatabase, Table, TableError};
use std::collections::{HashMap, VecDeque};
use std::fs;

/// A ring of cells, with one more edge that cuts off `chord` of them.
fn ring(cells: u32, chord: u32) -> Puzzle {
    let edges = (0..cells).map(|cell| (cell, (cell + 1) % cells, 0));
    naive::graph(cells, edges.chain([(0, chord, 0)]), 1)
}

/// Builds a database whose file is deleted at once, and lives on only while it is open.
pub fn database(puzzle: &Puzzle, tiles: &[Tile], additive: bool) -> PatternDatabase {
    let dir = tempfile::tempdir().unwrap();
    let pattern = Pattern::new(puzzle, tiles, additive).unwrap();
    let search = Search::pattern(&pattern).threads(1);
    search.database(dir.path().join("database")).unwrap()
}

/// The board's tiles, with the same number for all that are not in the pattern.
fn state_of(pattern: &Pattern, board: &Board) -> Vec<Tile> {
    let is_seen = |tile: Tile| tile == 0 || pattern.tiles().contains(&tile);
    let seen = |&tile| if is_seen(tile) { tile } else { Tile::MAX };
    board.tiles().iter().map(seen).collect()
}

/// A board and the distance for each placement of the pattern's tiles and the blank that can be
/// reached. This is a breadth-first search in which the free slides go to the front of the queue.
fn plain_distances(pattern: &Pattern) -> HashMap<Vec<Tile>, (Board, usize)> {
    let puzzle = pattern.puzzle();
    let mut distances = HashMap::new();
    let mut queue = VecDeque::from([(puzzle.goal(), 0)]);
    while let Some((board, distance)) = queue.pop_front() {
        let state = state_of(pattern, &board);
        if distances.contains_key(&state) {
            continue;
        }
        for slides in puzzle.moves(board.blank()) {
            let mut child = board.clone();
            let tiles: Vec<Tile> = slides.iter().map(|&it| child.slide(it, 1)).collect();
            if pattern.is_additive() && !pattern.tiles().contains(&tiles[0]) {
                queue.push_front((child, distance));
            } else {
                queue.push_back((child, distance + 1));
            }
        }
        distances.insert(state, (board, distance));
    }
    distances
}

/// Looks up some states that can be reached, and some random boards, which may not be.
fn check_database(rng: &mut Rng, database: &PatternDatabase) {
    let pattern = database.pattern();
    let distances = plain_distances(pattern);
    let mut reached: Vec<&Board> = distances.values().map(|(board, _)| board).collect();
    reached.sort();
    for _ in 0..150 {
        let random = shuffled(rng, pattern.puzzle());
        for board in [*rng.choice(&reached).unwrap(), &random] {
            let expected = distances.get(&state_of(pattern, board)).map(|it| it.1);
            let found = database.distance(board).unwrap();
            assert_eq!(found, expected, "{pattern}: {board:?}");
        }
    }
}

fn random_tiles(rng: &mut Rng, puzzle: &Puzzle) -> Vec<Tile> {
    let mut tiles: Vec<Tile> = (1..puzzle.cells() as Tile).collect();
    rng.shuffle(&mut tiles);
    tiles
}

#[test]
fn a_database_gives_the_distances_of_a_plain_search() {
    let mut rng = Rng::with_seed(17);
    let mut cases = vec![
        (tray(6, 6), 2),
        (tray(4, 4), 3),
        (tray(3, 3), 4),
        (tray(4, 2), 6),
        (tray(2, 4), 7),
        (torus(3, 3), 1),
        (torus(2, 3), 5),
        (multi_tile(tray(3, 3)), 3),
        (multi_tile(torus(2, 4)), 2),
        (Builtin::Theta0.puzzle(), 6),
        // An edge that is there twice leaves a plain ring, which has few states for its tiles.
        (ring(9, 1), 8),
        (ring(10, 1), 9),
    ];
    for vertices in [2, 5, 6, 7] {
        let graph = naive::random_graph(&mut rng, vertices, 1);
        cases.push((graph, rng.usize(1..vertices as usize)));
    }
    for (puzzle, tiles) in cases {
        let home = Cell(rng.u32(..puzzle.cells() as u32));
        let puzzle = puzzle.with_home(home).unwrap();
        let tiles = &random_tiles(&mut rng, &puzzle)[..tiles];
        check_database(&mut rng, &database(&puzzle, tiles, false));
        if puzzle.metric() == Metric::Single {
            check_database(&mut rng, &database(&puzzle, tiles, true));
        }
    }
}

#[test]
fn a_database_of_all_nine_tiles_agrees_with_the_table() {
    let mut rng = Rng::with_seed(18);
    let puzzle = tray(2, 5);
    let goal = puzzle.goal();
    let database = database(&puzzle, &[1, 2, 3, 4, 5, 6, 7, 8, 9], true);
    let mut from_table = Solver::new();
    let mut boards = Vec::new();
    for _ in 0..100 {
        let board = shuffled(&mut rng, &puzzle);
        let expected = from_table.solve_all(&puzzle, &board, &goal).unwrap();
        let distance = expected.as_ref().map(|it| it.distance());
        assert_eq!(database.distance(&board).unwrap(), distance);
        boards.extend(expected.map(|expected| (board, expected)));
    }
    let mut solver = Solver::new().patterns(vec![database]).unwrap();
    for (board, expected) in boards {
        let found = solver.solve_all(&puzzle, &board, &goal).unwrap().unwrap();
        assert_eq!(found.lower_bound(), expected.distance());
        assert!(found.iter().eq(expected.iter()));
    }
}

/// Later releases must read these files, so a change in their bytes needs a new version.
#[test]
fn the_stored_samples_are_read_and_written_as_they_are() {
    let dir = tempfile::tempdir().unwrap();
    let (old, new) = (dir.path().join("old"), dir.path().join("new"));
    let one_bit = &include_bytes!("samples/2x4.v1.pdb.zst")[..];
    let two_bits = &include_bytes!("samples/torus-2x3.v1.pdb.zst")[..];
    for sample in [one_bit, two_bits] {
        let bytes = zstd::decode_all(sample).unwrap();
        fs::write(&old, &bytes).unwrap();
        let database = PatternDatabase::open(&old).unwrap();
        check_database(&mut Rng::with_seed(19), &database);
        Search::pattern(database.pattern()).database(&new).unwrap();
        assert!(fs::read(&new).unwrap() == bytes);
    }
}

#[test]
fn a_damaged_database_and_a_file_of_another_kind_are_refused() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("file");
    let sound = zstd::decode_all(&include_bytes!("samples/2x4.v1.pdb.zst")[..]).unwrap();
    for offset in [3, 30, 4100, sound.len() - 1] {
        let mut bytes = sound.clone();
        bytes[offset] ^= 1;
        fs::write(&path, bytes).unwrap();
        let opened = PatternDatabase::open(&path);
        assert!(matches!(opened, Err(TableError::Damaged { .. })));
    }

    fs::write(&path, sound).unwrap();
    assert!(matches!(
        Table::open(&path),
        Err(TableError::NotATable { .. })
    ));
    let database = PatternDatabase::open(&path).unwrap();
    assert!(database.distance(&tray(3, 3).goal()).is_err());
    assert!(Search::pattern(database.pattern()).table(&path).is_err());
    assert!(Search::new(&tray(2, 2)).database(&path).is_err());

    Search::new(&tray(2, 2)).table(&path).unwrap();
    let opened = PatternDatabase::open(&path);
    assert!(matches!(opened, Err(TableError::NotADatabase { .. })));
}

#[test]
fn given_databases_find_the_solutions_of_a_plain_search() {
    const ALL: usize = usize::MAX;
    let mut rng = Rng::with_seed(20);
    // Each case has the sizes of its patterns, whether they are additive, and a depth to go to.
    let mut cases: Vec<(Puzzle, &[usize], bool, usize)> = vec![
        (tray(2, 4), &[4, 3], true, ALL),
        (tray(3, 3), &[3, 2], true, 18),
        (tray(3, 3), &[4], false, 16),
        (tray(5, 5), &[3, 2, 2], true, 9),
        (tray(6, 6), &[2, 1], true, 8),
        (torus(3, 3), &[3, 3, 2], true, 8),
        (torus(2, 4), &[4], false, 10),
        (multi_tile(tray(2, 4)), &[5], false, ALL),
        (multi_tile(torus(2, 3)), &[3], false, ALL),
        (multi_tile(torus(3, 3)), &[4], false, 5),
        (Builtin::Theta0.puzzle(), &[3, 3], true, ALL),
    ];
    for _ in 0..3 {
        cases.push((naive::random_graph(&mut rng, 6, 1), &[3, 2], true, ALL));
    }
    for (puzzle, sizes, additive, max_depth) in cases {
        let goal = shuffled(&mut rng, &puzzle);
        let with_home = puzzle.clone().with_home(goal.blank()).unwrap();
        let mut tiles = random_tiles(&mut rng, &puzzle);
        let mut databases = Vec::new();
        for &size in sizes {
            let own_tiles: Vec<Tile> = tiles.drain(..size).collect();
            databases.push(database(&with_home, &own_tiles, additive));
        }
        let mut solver = Solver::new().threads(3).patterns(databases).unwrap();
        let method = Method::Patterns;
        check_against_plain_search(&mut rng, &mut solver, &puzzle, &goal, max_depth, method);
    }
}

#[test]
fn the_estimate_is_the_larger_sum_of_the_board_and_its_mirror_image() {
    let mut rng = Rng::with_seed(21);
    let puzzle = tray(3, 3);
    let build = || [[1, 2, 3, 4], [5, 6, 7, 8]].map(|tiles| database(&puzzle, &tiles, true));
    let databases = build();
    let sum = |board: &Board| -> usize {
        let distances = databases.iter().map(|it| it.distance(board).unwrap());
        distances.map(Option::unwrap).sum()
    };
    let mut solver = Solver::new().patterns(build().into()).unwrap();
    let mut mirror_wins = 0;
    for _ in 0..60 {
        let board = shuffled(&mut rng, &puzzle);
        let Some(solutions) = solver.solve(&puzzle, &board, &puzzle.goal()).unwrap() else {
            continue;
        };
        let tile_at = |cell: usize| board.tiles()[cell % 3 * 3 + cell / 3] as usize;
        let mirrored = (0..9).map(|cell| [0, 1, 4, 7, 2, 5, 8, 3, 6][tile_at(cell)]);
        let mirrored = Board::new(mirrored.collect()).unwrap();
        assert_eq!(solutions.lower_bound(), sum(&board).max(sum(&mirrored)));
        mirror_wins += usize::from(sum(&mirrored) > sum(&board));
    }
    assert!(mirror_wins > 0);
}

#[test]
fn databases_that_give_no_lower_bound_are_refused() {
    let puzzle = tray(2, 3);
    let with = |tiles: &[Tile], additive, other: &Puzzle| {
        let databases = vec![
            database(&puzzle, &[1, 2], true),
            database(other, tiles, additive),
        ];
        Solver::new().patterns(databases).err()
    };
    let overlap = with(&[2, 3], true, &puzzle);
    assert!(matches!(
        overlap,
        Some(SolveError::PatternsOverlap { tile: 2, .. })
    ));
    let not_additive = with(&[3], false, &puzzle);
    assert!(matches!(not_additive, Some(SolveError::NotAdditive { .. })));
    let other_home = with(&[3], true, &puzzle.clone().with_home(Cell(0)).unwrap());
    assert!(matches!(other_home, Some(SolveError::OtherPatterns { .. })));

    let databases = vec![database(&puzzle, &[1, 2], false)];
    let mut solver = Solver::new().patterns(databases).unwrap();
    let (_, blank_first) = parse_board("0 1 2/3 4 5", None).unwrap();
    for (other, goal) in [
        (puzzle.clone(), blank_first),
        (tray(3, 2), puzzle.goal()),
        (torus(2, 3), puzzle.goal()),
        (multi_tile(puzzle.clone()), puzzle.goal()),
    ] {
        let refused = solver.solve(&other, &goal, &goal);
        assert!(matches!(refused, Err(SolveError::OtherPatterns { .. })));
    }
}
