//! The errors for text that cannot be read as a board, a goal or a list of moves.

use super::MAX_SLIDES;
use crate::puzzle::{Grid, PuzzleError, Shape, Tile};
use crate::text::MAX_LINE_BYTES;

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
    #[error(
        "`{found}` may be a row of the board, but has other text in it; put # before a note, or \
         before the whole line if it is no row"
    )]
    RowWithText { found: String },
    #[error(
        "the comment `{found}` may be a row of the board; write the blank as 0 if it is, and \
         otherwise remove the comment or give the size"
    )]
    RowInComment { found: String },
    #[error("`{found}` is a single cell and not a board; list all the tiles, or give the size 1x1")]
    Placeholder { found: String },
    #[error("the size is given both as {first} and as {second}; remove one")]
    TwoSizes { first: Grid, second: Grid },
    #[error(
        "the text holds more than a board of {} cells, which is the limit; give one board, or one \
         board a line",
        Grid::MAX_CELLS
    )]
    TooManyCells,
    #[error("this is {form}, which is not read; {remedy}")]
    ForeignForm {
        form: &'static str,
        remedy: &'static str,
    },
    #[error(
        "there are several boards where one was expected; read them as a batch, with one a line \
         or under a header such as `board,goal`"
    )]
    SeveralBoards,
    #[error("none of the fields {fields} holds a board; name the board's field `board`")]
    NoBoardField { fields: String },
    #[error("each of the fields {fields} holds a board; name one `board`, and its goal `goal`")]
    SeveralBoardFields { fields: String },
    #[error(
        "the line has {found} fields where the header has {expected}; give every column, with \
         quotes round a field that holds the delimiter"
    )]
    FieldCount { found: usize, expected: usize },
    #[error(
        "the record or list that begins here is malformed or cut short; check its commas, quotes \
         and brackets"
    )]
    Unclosed,
    #[error(
        "the record is past the limit of {} MiB; write one record a line",
        MAX_LINE_BYTES >> 20
    )]
    RecordTooLong,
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

/// Why a text could not be read as a board, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{cause}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
#[non_exhaustive]
pub struct ReadError {
    /// The line that is to blame, from 1, if the text has several and one of them is.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: NotationError,
}

impl ReadError {
    pub(super) fn on_line(line: usize, cause: NotationError) -> Self {
        Self {
            line: Some(line),
            cause,
        }
    }

    /// The number of cells, if the text is a whole board that lacks only a shape.
    pub(super) fn ambiguous_cells(&self) -> Option<usize> {
        match self.cause {
            NotationError::AmbiguousShape { cells } => Some(cells),
            _ => None,
        }
    }
}

impl From<NotationError> for ReadError {
    fn from(cause: NotationError) -> Self {
        Self { line: None, cause }
    }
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
