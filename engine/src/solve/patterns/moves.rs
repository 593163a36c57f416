//! A puzzle's moves, each with the moves that may follow it in a shortest solution.

use crate::puzzle::{Cell, Puzzle, Slide};

/// A move from one cell of the blank.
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
        let mut blank = usize::from(self.start);
        for slide in &self.slides {
            tiles.swap(blank, slide.from.index());
            blank = slide.from.index();
        }
    }
}

/// The index of a move without slides, which stands for the way to the root of a search.
pub(super) const NO_MOVE: u16 = 0;

/// All moves of `puzzle`, for a search that starts with the blank on `first_blank`.
///
/// A move does not follow another if the two together do nothing, or do what one move does.
pub(super) fn all_moves(puzzle: &Puzzle, first_blank: Cell) -> Vec<Move> {
    let mut moves = vec![Move::new(first_blank.0 as u8, Vec::new())];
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
            if index == usize::from(NO_MOVE) || !is_wasteful {
                moves[index].followers.push(next as u16);
            }
        }
    }
    moves
}
