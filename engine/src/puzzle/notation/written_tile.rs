//! The ways to write what lies on one cell: a tile, a turned tile or the blank.

use crate::puzzle::Tile;

/// Spellings of the blank besides `0`, in any case. The words are those that programs print for a
/// missing value.
const BLANKS: [&str; 14] = [
    "", "-", "--", "_", "__", "*", ".", "x", "-1", "nan", "na", "null", "none", "blank",
];

/// A packed board has at most 16 cells, so no longer word than this is taken for a faulty one.
const MAX_PACKED_LENGTH: usize = 64;

/// A tile as the text gives it, before it has been checked against any puzzle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct WrittenTile {
    pub tile: Tile,
    /// The turn, which may be negative or more than a full circle.
    pub turn: i64,
}

impl WrittenTile {
    pub const BLANK: Self = Self::unturned(0);

    const fn unturned(tile: Tile) -> Self {
        Self { tile, turn: 0 }
    }

    /// Reads `5`, `5.0`, `5E+00`, `0x5`, a turned tile such as `5:1`, or any spelling of the blank.
    pub fn parse(word: &str) -> Option<Self> {
        if let Ok(tile) = word.parse() {
            return Some(Self::unturned(tile));
        }
        if BLANKS.iter().any(|blank| word.eq_ignore_ascii_case(blank)) {
            return Some(Self::BLANK);
        }
        if let Some(digits) = word.strip_prefix("0x") {
            return Tile::from_str_radix(digits, 16).ok().map(Self::unturned);
        }
        if let Some((tile, turn)) = word.split_once([':', '^']) {
            return Some(Self {
                tile: tile.parse().ok()?,
                turn: turn.parse().ok()?,
            });
        }
        // Spreadsheets write whole numbers with a point or a signed exponent. A word with neither,
        // such as `1e2`, may be three packed tiles, so it is not read as a number.
        if !word.contains(['.', '+']) {
            return None;
        }
        let number: f64 = word.parse().ok()?;
        let tile = number as Tile;
        if f64::from(tile) != number {
            return None;
        }
        Some(Self::unturned(tile))
    }

    /// Reads a *packed* word, which has one character for each cell, as in `1234-5786`. The tiles
    /// from 10 to 15 are the letters `a` to `f`.
    pub fn parse_packed(word: &str) -> Option<Vec<Self>> {
        // Without a digit it is more likely an ordinary word, such as `face`.
        if word.len() > MAX_PACKED_LENGTH || !word.contains(|c: char| c.is_ascii_digit()) {
            return None;
        }
        // These two characters cannot be cells, since both would be the blank.
        let cells = word.strip_prefix("0x").filter(|cells| cells.len() > 2);
        cells
            .unwrap_or(word)
            .chars()
            .map(Self::parse_character)
            .collect()
    }

    fn parse_character(c: char) -> Option<Self> {
        match c.to_digit(16) {
            Some(tile) => Some(Self::unturned(tile)),
            None => Self::parse(&c.to_string()),
        }
    }
}
