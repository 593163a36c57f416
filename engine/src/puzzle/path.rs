//! A list of moves.

use crate::puzzle::{Board, Cell, Puzzle, Slide, Tile};

/// Moves from some board, each of one slide or, in the multi-tile metric, of several.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path {
    slides: Vec<Slide>,
    /// For each move, the number of slides up to its end.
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
        let starts = std::iter::once(&0).chain(&self.ends);
        starts
            .zip(&self.ends)
            .map(|(&start, &end)| &self.slides[start..end])
    }

    /// The tile that each slide moves, on the way from `start`.
    pub fn tiles(&self, puzzle: &Puzzle, start: &Board) -> Vec<Tile> {
        let mut board = start.clone();
        self.slides
            .iter()
            .map(|&slide| board.slide(slide, puzzle.sides()))
            .collect()
    }

    /// The board after each move, on the way from `start`.
    pub fn boards<'a>(
        &'a self,
        puzzle: &'a Puzzle,
        start: &Board,
    ) -> impl Iterator<Item = Board> + use<'a> {
        self.moves().scan(start.clone(), |board, slides| {
            *board = after(puzzle, board, slides);
            Some(board.clone())
        })
    }

    /// The board to which the path leads from `start`.
    pub fn end(&self, puzzle: &Puzzle, start: &Board) -> Board {
        after(puzzle, start, &self.slides)
    }

    /// Adds a move, which has at least one slide.
    pub(crate) fn push(&mut self, slides: &[Slide]) {
        self.slides.extend_from_slice(slides);
        self.ends.push(self.slides.len());
    }

    /// The single slides that take the blank through `cells`, on a puzzle without twists.
    pub(crate) fn through(cells: impl Iterator<Item = Cell>) -> Self {
        let slides: Vec<Slide> = cells.map(|from| Slide { from, twist: 0 }).collect();
        Self {
            ends: (1..=slides.len()).collect(),
            slides,
        }
    }
}

/// `board` after `slides`.
pub(crate) fn after(puzzle: &Puzzle, board: &Board, slides: &[Slide]) -> Board {
    let mut board = board.clone();
    for &slide in slides {
        board.slide(slide, puzzle.sides());
    }
    board
}
