//! Pattern spaces, against a search that moves one whole board at a time.

use crate::puzzles::{torus, tray};
use fastrand::Rng;
use puzgraph_engine::group::Group;
use puzgraph_engine::puzzle::{
    Board, Builtin, Cell, GraphText, Metric, Pattern, Puzzle, PuzzleError, Tile,
};
use puzgraph_engine::{Check, EngineChoice, Error, Keep, Kernel, Run, Scrutiny, Search};
use std::collections::{BTreeSet, HashSet};

/// The tile on each cell, with [`OTHER`] for the tiles that are not told apart. In an additive
/// pattern every cell of the blank's region holds a blank.
type State = Vec<u8>;
const OTHER: u8 = u8::MAX;

/// The rules of a pattern in their plainest form.
struct Naive {
    pattern: Pattern,
    /// For each cell of the blank, the cells that it visits in each move.
    paths: Vec<Vec<Vec<usize>>>,
}

impl Naive {
    fn new(pattern: &Pattern) -> Self {
        let puzzle = pattern.puzzle();
        let mut paths = vec![Vec::new(); puzzle.cells()];
        for (blank, list) in (0..).zip(&mut paths) {
            for slides in puzzle.moves(Cell(blank)) {
                list.push(slides.iter().map(|slide| slide.from.index()).collect());
            }
        }
        let pattern = pattern.clone();
        Self { pattern, paths }
    }

    fn state_of(&self, board: &Board) -> State {
        let is_known = |tile: &Tile| *tile == 0 || self.pattern.tiles().contains(tile);
        let tiles = board.tiles().iter();
        let mut state: State = tiles
            .map(|tile| if is_known(tile) { *tile as u8 } else { OTHER })
            .collect();
        self.spread_blank(&mut state, board.blank().index());
        state
    }

    fn spread_blank(&self, state: &mut State, blank: usize) {
        for path in &self.paths[blank] {
            if self.pattern.is_additive() && state[path[0]] == OTHER {
                state[path[0]] = 0;
                self.spread_blank(state, path[0]);
            }
        }
    }

    fn children(&self, state: &State) -> Vec<State> {
        let mut children = Vec::new();
        for start in (0..state.len()).filter(|&cell| state[cell] == 0) {
            for path in self.paths[start].iter().filter(|path| state[path[0]] != 0) {
                let without_blank = |&tile: &u8| if tile == 0 { OTHER } else { tile };
                let mut child: State = state.iter().map(without_blank).collect();
                let mut blank = start;
                for &cell in path {
                    child[blank] = child[cell];
                    blank = cell;
                }
                child[blank] = 0;
                self.spread_blank(&mut child, blank);
                children.push(child);
            }
        }
        children
    }

    /// The layers, until they hold more than `limit` states, and whether those are all.
    fn layers(&self, limit: usize) -> (Vec<BTreeSet<State>>, bool) {
        let goal = self.state_of(&self.pattern.puzzle().goal());
        let mut seen = HashSet::from([goal.clone()]);
        let mut layers = vec![BTreeSet::from([goal])];
        while seen.len() <= limit {
            let parents = layers.last().unwrap().iter();
            let children = parents.flat_map(|state| self.children(state));
            let next: BTreeSet<State> = children.filter(|it| seen.insert(it.clone())).collect();
            if next.is_empty() {
                return (layers, true);
            }
            layers.push(next);
        }
        (layers, false)
    }
}

/// Compares the counts of all layers, and the states of the last, as far as about `limit` states.
fn assert_matches_naive(pattern: &Pattern, limit: usize, kernel: Kernel) {
    let naive = Naive::new(pattern);
    let (layers, complete) = naive.layers(limit);
    let last = layers.len() as u32 - 1;
    let dir = tempfile::tempdir().unwrap();
    let search = Search::pattern(pattern).dir(dir.path()).threads(1);
    let search = search.kernel(kernel).max_depth(last + u32::from(complete));
    let summary = search
        .run()
        .unwrap_or_else(|error| panic!("{pattern}: {error}"));

    let counts: Vec<u64> = layers.iter().map(|layer| layer.len() as u64).collect();
    assert_eq!(summary.counts, counts, "{pattern}");
    assert_eq!(summary.complete, complete, "{pattern}");
    if complete && pattern.reachable().is_some() {
        assert_eq!(summary.checks.total, Check::Passed, "{pattern}");
    }
    for sample in &summary.samples {
        for position in &sample.positions {
            let state = naive.state_of(position.board().unwrap());
            assert!(layers[sample.depth.index()].contains(&state), "{pattern}");
        }
    }
    let mut stored = BTreeSet::new();
    if complete && counts[last as usize] <= 1000 {
        stored.extend(summary.farthest.iter().map(|board| naive.state_of(board)));
    } else {
        let run = Run::open(dir.path()).unwrap();
        run.read_layer(last, |position| {
            stored.insert(naive.state_of(position.board().unwrap()));
        })
        .unwrap();
    }
    assert!(stored == layers[last as usize], "{pattern}");
}

/// A pattern of `count` tiles, with the blank's home and the tiles drawn at random.
fn draw_pattern(puzzle: &Puzzle, count: usize, additive: bool, rng: &mut Rng) -> Pattern {
    let cells = puzzle.cells() as u32;
    let puzzle = puzzle.clone().with_home(Cell(rng.u32(..cells))).unwrap();
    let tiles = rng.choose_multiple(1..cells, count);
    Pattern::new(&puzzle, &tiles, additive).unwrap()
}

fn graph(edges: &str) -> Puzzle {
    GraphText::parse(&edges.replace(", ", "\n"), None)
        .unwrap()
        .puzzle
}

#[test]
fn every_number_of_tiles_on_small_puzzles_matches_a_naive_search() {
    let mut rng = Rng::with_seed(1);
    for puzzle in [
        tray(1, 2),
        tray(1, 4),
        tray(2, 2),
        tray(2, 3),
        torus(2, 3),
        torus(1, 5),
        // Theta-0, a bow tie, a triangle with a tail, a star, and a graph in two parts.
        graph("a b, b c, c d, d e, e f, f a, a g, g d"),
        graph("a b, b c, c a, c d, d e, e c"),
        graph("a b, b c, c a, c d, d e"),
        graph("a b, a c, a d, a e"),
        graph("a b, b c, c a, d e, e f"),
    ] {
        for count in 1..puzzle.cells() {
            for additive in [false, true] {
                let pattern = draw_pattern(&puzzle, count, additive, &mut rng);
                assert_matches_naive(&pattern, usize::MAX, Kernel::Auto);
            }
        }
    }
}

#[test]
fn the_first_layers_of_larger_patterns_match_a_naive_search() {
    let mut rng = Rng::with_seed(2);
    let kernels = Kernel::available();
    for (puzzle, counts) in [
        (tray(3, 3), &[4, 6, 7, 8][..]),
        (tray(3, 4), &[5, 8, 9, 10, 11]),
        (torus(3, 4), &[2, 7, 9]),
        (tray(4, 4), &[3, 12, 15]),
        (tray(5, 5), &[1, 6, 10]),
        (tray(6, 6), &[1, 2, 8, 9]),
        (torus(5, 7), &[3]),
    ] {
        for &count in counts {
            for additive in [false, true] {
                let pattern = draw_pattern(&puzzle, count, additive, &mut rng);
                assert_matches_naive(&pattern, 700, kernels[rng.usize(..kernels.len())]);
            }
        }
    }
}

#[test]
fn patterns_on_random_graphs_match_a_naive_search() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..15 {
        let cells = rng.usize(4..=12);
        let mut edges = Vec::new();
        for cell in 1..cells {
            for _ in 0..rng.usize(1..=2) {
                edges.push(format!("v{cell} v{}", rng.usize(..cell)));
            }
        }
        edges.dedup();
        let puzzle = graph(&edges.join(", "));
        let pattern = draw_pattern(&puzzle, rng.usize(1..cells), rng.bool(), &mut rng);
        assert_matches_naive(&pattern, 1000, Kernel::Auto);
    }
}

/// On a torus, the two ways round a row that holds no tile of the pattern lead to the same state.
#[test]
fn multi_tile_moves_match_a_naive_search() {
    let mut rng = Rng::with_seed(4);
    for (puzzle, counts) in [
        (tray(2, 3), &[1, 4, 5][..]),
        (torus(3, 3), &[1, 2, 7]),
        (torus(2, 5), &[3, 9]),
        (tray(4, 4), &[2, 6, 8, 11]),
        (tray(1, 12), &[9]),
    ] {
        let puzzle = puzzle.with_metric(Metric::Multi).unwrap();
        for &count in counts {
            let pattern = draw_pattern(&puzzle, count, false, &mut rng);
            assert_matches_naive(&pattern, 700, Kernel::Auto);
        }
    }
}

#[test]
fn a_pattern_of_all_tiles_or_all_but_one_has_the_puzzles_own_counts() {
    let puzzle = tray(3, 3);
    let expected = Search::new(&puzzle).run().unwrap();
    for tiles in [&[1, 2, 3, 4, 5, 6, 7, 8][..], &[1, 2, 3, 4, 6, 7, 8]] {
        let pattern = Pattern::new(&puzzle, tiles, false).unwrap();
        let summary = Search::pattern(&pattern).run().unwrap();
        assert_eq!(summary.by_blank, expected.by_blank);
        assert_eq!(summary.farthest, expected.farthest);
        assert_eq!(summary.checks.blank_totals, Check::Passed);
    }
}

#[test]
fn the_boards_that_stand_for_states_can_be_solved() {
    let mut rng = Rng::with_seed(5);
    for puzzle in [tray(3, 3), tray(2, 4), torus(3, 3)] {
        for (count, additive) in [(2, false), (3, true), (puzzle.cells() - 3, true)] {
            let pattern = draw_pattern(&puzzle, count, additive, &mut rng);
            let goal = pattern.puzzle().goal();
            let group = Group::of(pattern.puzzle());
            let summary = Search::pattern(&pattern).max_depth(12).run().unwrap();
            assert_eq!(summary.samples[0].positions[0].board(), Some(&goal));
            for position in summary.samples.iter().flat_map(|it| &it.positions) {
                let board = position.board().unwrap();
                assert!(group.connects(board, &goal), "{pattern}: {board:?}");
            }
        }
    }
}

#[test]
fn a_run_resumes_and_passes_every_check() {
    for additive in [false, true] {
        let pattern = Pattern::new(&tray(3, 4), &[2, 5, 7, 9], additive).unwrap();
        let whole = Search::pattern(&pattern).run().unwrap();
        let dir = tempfile::tempdir().unwrap();
        let search = Search::pattern(&pattern).dir(dir.path());
        search.keep(Keep::All).max_depth(7).run().unwrap();
        let resume = || Search::resume(dir.path());
        assert!(resume().verify(Scrutiny::Deep).unwrap().damage.is_empty());

        let mut summary = resume().run().unwrap();
        assert_eq!(summary.by_blank, whole.by_blank);
        assert_eq!(summary.pattern.as_ref(), Some(&pattern));
        assert_eq!(summary.checks.balanced_layers, summary.counts.len());
        assert!(resume().verify(Scrutiny::Full).unwrap().damage.is_empty());
        let checks = Run::open(dir.path()).unwrap().summary().unwrap().checks;
        assert!(checks.rebuilt.iter().any(|it| it.other_layout));

        summary.recheck().unwrap();
        summary.counts.swap(3, 4);
        assert!(matches!(summary.recheck(), Err(Error::Mismatch { .. })));

        let other = Pattern::new(&tray(3, 4), &[2, 5, 7, 9], !additive).unwrap();
        for search in [Search::pattern(&other), Search::new(&tray(3, 4))] {
            let message = search.dir(dir.path()).run().unwrap_err().to_string();
            assert!(message.contains("pattern"), "{message}");
        }
    }
}

/// The first sample is additive and has one block for both signs. The second has a high tile.
#[test]
fn a_stored_run_of_format_2_is_read_and_goes_deeper() {
    for name in ["pattern-3x4.v2", "pattern-2x6.v2"] {
        let dir = crate::stored::sample(name);
        let run = Run::open(dir.path()).unwrap();
        let stored = run.summary().unwrap();
        let naive = Naive::new(stored.pattern.as_ref().unwrap());
        let (layers, _) = naive.layers(500);
        let mut states = BTreeSet::new();
        run.read_layer(stored.depth(), |position| {
            states.insert(naive.state_of(position.board().unwrap()));
        })
        .unwrap();
        assert!(states == layers[stored.depth().index()], "{name}");

        assert!(layers.len() > stored.counts.len());
        let deeper = Search::resume(dir.path()).max_depth(layers.len() as u32 - 1);
        let counts: Vec<u64> = layers.iter().map(|layer| layer.len() as u64).collect();
        assert_eq!(deeper.run().unwrap().counts, counts, "{name}");
    }
}

#[test]
fn a_pattern_that_makes_no_sense_or_is_too_large_is_refused() {
    let refusal = |puzzle: &Puzzle, tiles: &[Tile]| Pattern::new(puzzle, tiles, true).unwrap_err();
    let small = tray(3, 3);
    assert_eq!(refusal(&small, &[]), PuzzleError::EmptyPattern);
    assert_eq!(refusal(&small, &[1, 0]), PuzzleError::BlankInPattern);
    let off_board = PuzzleError::PatternTileOffBoard { tile: 9, cells: 9 };
    assert_eq!(refusal(&small, &[1, 9]), off_board);
    let repeated = PuzzleError::RepeatedPatternTile { tile: 2 };
    assert_eq!(refusal(&small, &[2, 1, 2]), repeated);
    let too_many_cells = PuzzleError::PatternCells { cells: 37 };
    assert_eq!(refusal(&tray(1, 37), &[1]), too_many_cells);
    let turning = Builtin::FifteenPlusFour.puzzle();
    assert_eq!(refusal(&turning, &[1]), PuzzleError::PatternOfTurningTiles);
    let multi = small.clone().with_metric(Metric::Multi).unwrap();
    assert_eq!(refusal(&multi, &[1]), PuzzleError::AdditiveMulti);

    for (puzzle, most) in [(tray(4, 5), 12), (tray(5, 5), 10), (tray(6, 6), 9)] {
        let tiles: Vec<Tile> = (1..=most as Tile + 1).collect();
        let too_large = PuzzleError::PatternTooLarge {
            tiles: most + 1,
            cells: puzzle.cells(),
            most,
        };
        assert_eq!(refusal(&puzzle, &tiles), too_large);
        assert!(Pattern::new(&puzzle, &tiles[..most], true).is_ok());
    }

    let pattern = Pattern::new(&small, &[1], false).unwrap();
    let on_general = Search::pattern(&pattern).engine(EngineChoice::General);
    assert!(matches!(on_general.run(), Err(Error::Unsupported(_))));
}
