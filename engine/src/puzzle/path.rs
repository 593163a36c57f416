//! A sequence of moves, such as a solution, and the boards that it passes through.

use crate::puzzle::{Board, Cell, Puzzle, Slide, Tile};

/// A sequence of moves. Each move is one slide or, in the multi-tile metric, several.
///
/// A path does not hold the board from which it starts, so the methods that replay it take one.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path {
    slides: Vec<Slide>,
    /// For each move, the index in `slides` just past its last slide.
    ends: Vec<usize>,
}

impl Path {
    /// The number of moves.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there is no move.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Every single slide, in order.
    pub fn slides(&self) -> &[Slide] {
        &self.slides
    }

    /// The slides of each move.
    pub fn moves(&self) -> impl Iterator<Item = &[Slide]> {
        (0..self.len()).map(|index| {
            let start = if index == 0 { 0 } else { self.ends[index - 1] };
            &self.slides[start..self.ends[index]]
        })
    }

    /// The tile that each slide moves, on the way from `start`.
    pub fn tiles(&self, puzzle: &Puzzle, start: &Board) -> Vec<Tile> {
        let mut board = start.clone();
        let mut tiles = Vec::with_capacity(self.slides.len());
        for &slide in &self.slides {
            tiles.push(board.slide(slide, puzzle.sides()));
        }
        tiles
    }

    /// The board after each move, on the way from `start`.
    pub fn boards<'a>(
        &'a self,
        puzzle: &'a Puzzle,
        start: &Board,
    ) -> impl Iterator<Item = Board> + use<'a> {
        let mut board = start.clone();
        self.moves().map(move |slides| {
            board = board_after(puzzle, &board, slides);
            board.clone()
        })
    }

    /// The board to which the path leads from `start`.
    pub fn end(&self, puzzle: &Puzzle, start: &Board) -> Board {
        board_after(puzzle, start, &self.slides)
    }

    /// Adds one move at the end. It must have at least one slide.
    pub(crate) fn push(&mut self, slides: &[Slide]) {
        self.slides.extend_from_slice(slides);
        self.ends.push(self.slides.len());
    }

    /// The path that takes the blank to each of `cells` in turn, with one slide a move. The puzzle
    /// must have no twists, and `cells` must leave out the cell on which the blank starts.
    pub(crate) fn through(cells: impl Iterator<Item = Cell>) -> Self {
        let slides: Vec<Slide> = cells.map(|from| Slide { from, twist: 0 }).collect();
        Self {
            ends: (1..=slides.len()).collect(),
            slides,
        }
    }
}

/// The board to which `slides` lead from `board`.
pub(crate) fn board_after(puzzle: &Puzzle, board: &Board, slides: &[Slide]) -> Board {
    let mut board = board.clone();
    for &slide in slides {
        board.slide(slide, puzzle.sides());
    }
    board
}
