//! The notes that say which reading of a text was taken, where it had more than one.

use crate::puzzle::{Grid, Tile};
use std::fmt;

/// A choice that was made in reading a board, of which its writer should be told.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what it is")]
pub enum Note {
    SetAside { line: usize, text: String },
    MoreSetAside { lines: usize },
    HighestTileIsBlank { tile: Tile },
    HashIsBlank,
    GapIsBlank { row: usize, column: usize },
    FirstRowIsSize { grid: Grid },
    SizeOverruled { stated: Grid, read: Grid },
    SizeFromTitle { grid: Grid },
    NumberedMargins,
    SlashesBetweenCells,
    SlashesBetweenRows,
    Hexadecimal,
    GameId,
    Title { text: String },
    Header { text: String },
    CommentLikeBoard,
    FirstColumnIsLabel,
    UnreadFields { fields: String },
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SetAside { line, text } => {
                write!(f, "`{text}` on line {line} was not read as tiles")
            }
            Self::MoreSetAside { lines } => {
                write!(f, "further lines that were not read as tiles: {lines}")
            }
            Self::HighestTileIsBlank { tile } => {
                write!(f, "no cell holds 0, so {tile} was read as the blank")
            }
            Self::HashIsBlank => write!(f, "`#` was read as the blank, and not as a comment"),
            Self::GapIsBlank { row, column } => write!(
                f,
                "row {row} lacks a cell, so the gap in its column {column} was read as the blank"
            ),
            Self::FirstRowIsSize { grid } => {
                write!(f, "the first row was read as the size, {grid}")
            }
            Self::SizeOverruled { stated, read } => write!(
                f,
                "the text states a size of {stated}, but its rows were read as they stand, {read}"
            ),
            Self::SizeFromTitle { grid } => {
                write!(f, "the size was taken from a title or label, as {grid}")
            }
            Self::NumberedMargins => write!(
                f,
                "the first row and column were read as the numbers of the columns and rows"
            ),
            Self::SlashesBetweenCells => write!(
                f,
                "the slashes were read as separating cells; for one column, give the size"
            ),
            Self::SlashesBetweenRows => write!(
                f,
                "the slashes were read as separating rows of one cell; for another shape, give \
                 the size"
            ),
            Self::Hexadecimal => write!(
                f,
                "each hexadecimal digit was read as one cell, from the highest digit down"
            ),
            Self::GameId => write!(
                f,
                "this was read as a game ID of Simon Tatham's Fifteen, which gives the width first"
            ),
            Self::Title { text } => write!(f, "`{text}` was read as a title"),
            Self::Header { text } => write!(f, "`{text}` was read as a header"),
            Self::CommentLikeBoard => write!(
                f,
                "this line was read as a comment; if it is a board, do not begin it with `#`"
            ),
            Self::FirstColumnIsLabel => {
                write!(f, "the first column was read as a label, and not as a tile")
            }
            Self::UnreadFields { fields } => write!(f, "these fields were not read: {fields}"),
        }
    }
}
