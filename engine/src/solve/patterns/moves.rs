//! A puzzle's moves, each with the moves that may follow it in a shortest solution.

use crate::puzzle::{Cell, Grid, Metric, Puzzle, Shape, Slide};
use crate::solve::problem::{Problem, Wanted};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// A move from one cell of the blank. It is listed more than once if the moves before it decide
/// which may follow.
#[derive(Clone)]
pub(super) struct Move {
    pub slides: Vec<Slide>,
    /// The blank's cell before the move.
    pub start: u8,
    /// The cell of the first tile that slides.
    pub first_cell: u8,
    /// The blank's cell after the move.
    pub end: u8,
    /// The indices of the moves that may come next, in the order of solutions.
    pub followers: Vec<u16>,
}

impl Move {
    fn new(start: u8, slides: Vec<Slide>) -> Self {
        let cell_of = |slide: Option<&Slide>| slide.map_or(start, |slide| slide.from.0 as u8);
        Self {
            start,
            first_cell: cell_of(slides.first()),
            end: cell_of(slides.last()),
            slides,
            followers: Vec::new(),
        }
    }

    /// Makes the move on a board that is given as the tile on each cell.
    #[inline]
    pub fn apply(&self, tiles: &mut [u8]) {
        // Most moves have one slide, and are made without a look at the list.
        let mut blank = usize::from(self.first_cell);
        tiles.swap(self.start.into(), blank);
        for slide in self.slides.iter().skip(1) {
            tiles.swap(blank, slide.from.index());
            blank = slide.from.index();
        }
    }
}

/// The moves of the last search, which are kept because a batch mostly has boards of one puzzle.
#[derive(Default)]
pub(in crate::solve) struct MoveCache(Option<(Puzzle, Wanted, Arc<[Move]>)>);

impl MoveCache {
    /// All moves for the search of `problem`. The list starts with a move without slides for each
    /// cell, which stands for the way to a root that has its blank there.
    pub(super) fn moves_for(&mut self, problem: Problem) -> Arc<[Move]> {
        if let Some((puzzle, wanted, moves)) = &self.0
            && puzzle == problem.puzzle
            && *wanted == problem.wanted
        {
            return moves.clone();
        }
        let puzzle = problem.puzzle;
        let mut moves = moves_of(puzzle);
        if let Shape::Tray(grid) = *puzzle.shape()
            && puzzle.metric() == Metric::Single
            && problem.wanted == Wanted::First
        {
            forbid_walks(&mut moves, &later_walks_round_squares(grid));
        }
        let moves: Arc<[Move]> = moves.into();
        self.0 = Some((puzzle.clone(), problem.wanted, moves.clone()));
        moves
    }
}

/// Walks of the blank that no first solution contains, each as the cells that it visits.
///
/// Twelve slides round a square of four cells change nothing, so six slides clockwise do what six
/// do the other way. Of two such walks, the one that begins towards the higher cell comes later in
/// the order of solutions. A shortest solution with that walk is thus never the first: putting the
/// other walk in its place gives an earlier one of the same length.
fn later_walks_round_squares(grid: Grid) -> HashSet<Vec<u8>> {
    let cols = grid.cols();
    let mut walks = HashSet::new();
    for corner in (0..grid.cells() - cols).filter(|cell| cell % cols != cols - 1) {
        let mut square = [corner, corner + 1, corner + cols + 1, corner + cols].map(|it| it as u8);
        for _ in 0..square.len() {
            let [start, one_side, opposite, other_side] = square;
            let (low, high) = (one_side.min(other_side), one_side.max(other_side));
            walks.insert(vec![start, high, opposite, low, start, high, opposite]);
            square.rotate_left(1);
        }
    }
    walks
}

/// Changes the followers of single-tile `moves`, so that no path contains any of the `walks`.
///
/// Each beginning of a walk gets a copy of its last move. A path is at the copy for the longest
/// beginning that it ends with, and so knows when one more move would complete a walk.
fn forbid_walks(moves: &mut Vec<Move>, walks: &HashSet<Vec<u8>>) {
    let mut index_of: HashMap<Vec<u8>, usize> = HashMap::new();
    for (index, it) in moves.iter().enumerate() {
        if !it.slides.is_empty() {
            index_of.insert(vec![it.start, it.end], index);
        }
    }
    for walk in walks {
        for cells in 3..walk.len() {
            let last_move = index_of[&walk[cells - 2..cells]];
            index_of.entry(walk[..cells].to_vec()).or_insert_with(|| {
                moves.push(moves[last_move].clone());
                moves.len() - 1
            });
        }
    }
    for (beginning, &index) in &index_of {
        for next in std::mem::take(&mut moves[index].followers) {
            let path = [&beginning[..], &[moves[usize::from(next)].end]].concat();
            let mut endings = (0..path.len()).map(|first| &path[first..]);
            if !endings.clone().any(|ending| walks.contains(ending)) {
                let longest = endings.find_map(|ending| index_of.get(ending));
                let longest = longest.expect("every path ends with a move");
                moves[index].followers.push(*longest as u16);
            }
        }
    }
}

/// A move without slides for each cell of `puzzle`, and then each of its real moves.
///
/// A move does not follow another if the two together do nothing, or do what one move does.
fn moves_of(puzzle: &Puzzle) -> Vec<Move> {
    let mut moves = Vec::new();
    for cell in 0..puzzle.cells() as u8 {
        moves.push(Move::new(cell, Vec::new()));
    }
    let mut by_start = Vec::new();
    for start in 0..puzzle.cells() as u8 {
        let first = moves.len();
        for slides in puzzle.moves(Cell(start.into())) {
            moves.push(Move::new(start, slides));
        }
        by_start.push(first..moves.len());
    }

    let unmoved: Vec<u8> = (0..puzzle.cells() as u8).collect();
    let after = |before: &[u8], next: &Move| {
        let mut tiles = before.to_vec();
        next.apply(&mut tiles);
        tiles
    };
    let results: Vec<Vec<u8>> = moves.iter().map(|it| after(&unmoved, it)).collect();
    for index in 0..moves.len() {
        let single_moves = &results[by_start[usize::from(moves[index].start)].clone()];
        for next in by_start[usize::from(moves[index].end)].clone() {
            let result = after(&results[index], &moves[next]);
            let is_wasteful = result == unmoved || single_moves.contains(&result);
            if moves[index].slides.is_empty() || !is_wasteful {
                moves[index].followers.push(next as u16);
            }
        }
    }
    moves
}
