//! The errors for text that cannot be read as a board, a goal or a list of moves.

use super::MAX_SLIDES;
use crate::puzzle::{Grid, PuzzleError, Shape, Tile};

/// Why a text could not be read as a board, a goal or a list of moves.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what it is")]
pub enum NotationError {
    #[error(transparent)]
    Board(#[from] PuzzleError),
    #[error("`{found}` in row {row} is not a tile; write tiles as numbers, and the blank as 0")]
    NotATile { found: String, row: usize },
    #[error("no tiles were found in `{found}`; write a board as in \"1 2 3/4 0 5/7 8 6\"")]
    NoTiles { found: String },
    #[error(
        "the rows are ragged: row {row} has {found} cell{} where row {other} has {expected}; give \
         every row the same number, with 0 for the blank",
        if *found == 1 { "" } else { "s" }
    )]
    Ragged {
        row: usize,
        found: usize,
        other: usize,
        expected: usize,
    },
    #[error(
        "the shape of a flat list of {cells} cells is ambiguous; put / between the rows, or \
         give the size"
    )]
    AmbiguousShape { cells: usize },
    #[error(
        "the board has {found} cells, but the {shape} has {expected}; add or remove tiles, or \
         correct the size"
    )]
    CellCount {
        found: usize,
        expected: usize,
        shape: Box<Shape>,
    },
    #[error(
        "the board is written as {found}, but its size is given as {expected}; correct one, \
         rows first"
    )]
    OtherShape { found: Grid, expected: Grid },
    #[error(
        "tile {tile} does not belong on a board of {cells} cells, and tile {missing} is missing; \
         give each once"
    )]
    StrayTile {
        tile: Tile,
        missing: Tile,
        cells: usize,
    },
    #[error(
        "tile {tile} is turned, but the tiles of this puzzle do not turn; remove the turn, or \
         name a twist graph"
    )]
    Turned { tile: Tile },
    #[error("a snail needs rows and columns, which a graph lacks; give the goal as a board")]
    SnailOnGraph,
    #[error(
        "`{found}` is not a move; write U, D, L or R with an optional count, as in L2, or the \
         number of a tile"
    )]
    NotAMove { found: String },
    #[error("`{found}` makes more than {MAX_SLIDES} slides in all; give fewer")]
    TooManySlides { found: String },
    #[error("move {number}, `{found}`, is illegal at slide {slide}: {reason}")]
    IllegalMove {
        number: usize,
        found: String,
        slide: usize,
        reason: Illegal,
    },
}

/// Why a slide cannot be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what it is")]
pub enum Illegal {
    #[error(
        "the blank is at {blank}, and no tile can slide {direction} into it; check which way \
         the letters point"
    )]
    Edge {
        blank: String,
        direction: &'static str,
    },
    #[error("tile {tile} is not beside the blank at {blank}; slide one of its neighbours")]
    NotBeside { tile: Tile, blank: String },
    #[error("no edge to the blank turns tile {tile} by {twist}; give the twist of an edge")]
    NoSuchTwist { tile: Tile, twist: u32 },
    #[error(
        "several edges lead tile {tile} to the blank; add the twist of one, as in {tile}:{twist}"
    )]
    SeveralEdges { tile: Tile, twist: u32 },
    #[error("a graph has no directions; give the numbers of the tiles that slide")]
    LetterOnGraph,
}
