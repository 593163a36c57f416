//! Keeps the text round a board that was not read as tiles, and checks that it hides no row.
//!
//! A board that has lost a row can still look whole: without its last row, a 4x4 board may hold
//! just the tiles 1 to 12. The lost row then holds the numbers that come next, and perhaps the
//! blank. A title or a comment seldom does, so those numbers tell the two apart.

use super::characters::clean;
use super::error::{NotationError, ReadError};
use super::lines::is_date;
use super::note::Note;
use super::rows::words;
use super::written_tile::WrittenTile;
use crate::puzzle::Grid;
use crate::text::excerpt;

/// The most lines that may be set aside. The largest board may have a comment on each cell.
const MAX_ASIDES: usize = 2 * Grid::MAX_CELLS;
/// The most lines that get a note of their own.
const MAX_NOTED: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AsideKind {
    /// The writer marked it with `#`.
    Comment,
    /// It was taken for a title, a footer or a label.
    Prose,
}

/// The texts that were set aside.
#[derive(Default)]
pub(super) struct Asides {
    /// The texts, one a line.
    texts: String,
    /// For each text, the number of its line and its kind.
    origins: Vec<(u32, AsideKind)>,
}

/// What a board that has been read says of any row that it may have lost.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub cells: usize,
    /// The length of the rows, unless the board is a flat list.
    pub width: Option<usize>,
    /// Whether the size was given, in which case no row can be missing.
    pub is_certain: bool,
    /// Whether no blank is written, so that the highest tile was read as the blank.
    pub lacks_blank: bool,
}

struct Aside<'a> {
    line: usize,
    kind: AsideKind,
    text: &'a str,
}

impl Asides {
    pub fn add(&mut self, line: usize, kind: AsideKind, text: &str) -> Result<(), NotationError> {
        if self.origins.len() == MAX_ASIDES {
            return Err(NotationError::TooManyCells);
        }
        self.texts.push_str(text);
        self.texts.push('\n');
        self.origins.push((line as u32, kind));
        Ok(())
    }

    fn iter(&self) -> impl Iterator<Item = Aside<'_>> {
        let texts = self.texts.split('\n');
        texts.zip(&self.origins).map(|(text, &(line, kind))| Aside {
            line: line as usize,
            kind,
            text,
        })
    }

    /// Refuses a board if one of these texts may be a row of it. Otherwise returns notes on all the
    /// prose, and on any comment that holds the next tile.
    pub fn check(&self, extent: Extent) -> Result<Vec<Note>, ReadError> {
        let mut notes = Vec::new();
        let mut unnoted = 0;
        for aside in self.iter() {
            let mut needs_note = aside.kind == AsideKind::Prose;
            if !extent.is_certain {
                for run in aside.runs_of_tiles(extent.width.unwrap_or(extent.cells)) {
                    if is_further_row(&run, aside.kind, extent) {
                        return Err(aside.error());
                    }
                    needs_note |= holds_next_tile(&run, extent.cells);
                }
            }
            if needs_note && notes.len() == MAX_NOTED {
                unnoted += 1;
            } else if needs_note {
                notes.push(Note::SetAside {
                    line: aside.line,
                    text: excerpt(aside.text.trim()),
                });
            }
        }
        if unnoted > 0 {
            notes.push(Note::MoreSetAside { lines: unnoted });
        }
        Ok(notes)
    }

    /// The error for the first line of prose that begins as a row does. If tiles are missing from a
    /// board, that line is the likely cause.
    pub fn blame(&self) -> Option<ReadError> {
        for aside in self.iter() {
            let tiles = words(aside.text).map_while(WrittenTile::parse);
            let first_word = aside.text.split_whitespace().next().unwrap_or_default();
            if aside.kind == AsideKind::Prose && tiles.count() > 1 && !is_date(first_word) {
                return Some(aside.error());
            }
        }
        None
    }
}

impl Aside<'_> {
    fn error(&self) -> ReadError {
        let found = excerpt(self.text.trim());
        let cause = match self.kind {
            AsideKind::Comment => NotationError::RowInComment { found },
            AsideKind::Prose => NotationError::RowWithText { found },
        };
        ReadError::on_line(self.line, cause)
    }

    /// The tiles of each stretch of the text that has nothing but tiles. A packed word counts as
    /// several tiles if it is as long as a row.
    fn runs_of_tiles(&self, width: usize) -> Vec<Vec<usize>> {
        /// A row is found among this many words, if the text has one.
        const MAX_WORDS: usize = 10_000;
        let text = clean(self.text.trim_start_matches('#'));
        let undated = text.split(' ').filter(|word| !is_date(word));
        let mut runs = Vec::new();
        let mut run = Vec::new();
        for word in undated.flat_map(words).take(MAX_WORDS) {
            match tiles_of_word(word, width) {
                Some(tiles) => run.extend(tiles.iter().map(|written| written.tile as usize)),
                None => runs.push(std::mem::take(&mut run)),
            }
        }
        runs.push(run);
        runs
    }
}

fn tiles_of_word(word: &str, width: usize) -> Option<Vec<WrittenTile>> {
    let single = WrittenTile::parse(word);
    // A board with packed rows has no tile of three digits.
    let may_be_packed = word.len() == width && (word.len() > 2 || single.is_none());
    if may_be_packed && let Some(tiles) = WrittenTile::parse_packed(word) {
        return Some(tiles);
    }
    if let Some(tile) = single {
        return Some(vec![tile]);
    }
    if word.split('-').count() != width {
        return None;
    }
    word.split('-').map(WrittenTile::parse).collect()
}

/// Whether `tiles` holds the first tile that a larger board would have. If the highest tile was
/// read as the blank, that is the one after it.
fn holds_next_tile(tiles: &[usize], cells: usize) -> bool {
    tiles.contains(&cells) || tiles.contains(&(cells + 1))
}

/// Whether `run` begins with tiles that would carry the board on.
fn is_further_row(run: &[usize], kind: AsideKind, extent: Extent) -> bool {
    let cells = extent.cells;
    let is_new = |tile: usize| tile == 0 || (cells..=4 * cells).contains(&tile);
    let new_tiles = run.iter().take_while(|&&tile| is_new(tile)).count();
    let is_suspect = if extent.lacks_blank {
        // A board that lacks its blank is suspect already, so less evidence is needed.
        new_tiles >= 2 || run.first() == Some(&(cells + 1))
    } else {
        // If the blank is written elsewhere, `#` can only mean that the rest is to be left out.
        kind == AsideKind::Prose && new_tiles >= 2 && holds_next_tile(&run[..new_tiles], cells)
    };
    // One cell may be missing from the row, since it may be a gap or what made the line look odd.
    // A board of one line may be the first of several rows, or the start of a square's flat list.
    let fills_a_row = new_tiles + 1 >= extent.width.unwrap_or(cells);
    let is_square = |number: usize| number.isqrt().pow(2) == number;
    let fills_a_square = is_square(cells + new_tiles) || is_square(cells + new_tiles + 1);
    is_suspect && (fills_a_row || (extent.width.is_none() && fills_a_square))
}
