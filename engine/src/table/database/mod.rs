//! A pattern database: the file that gives the distance of every state of a [`Pattern`].
//!
//! The payload is a list of [rows](rows), each with the [codes](super::coding) of some distances. A
//! code alone does not give a distance, so a look-up walks to the goal and counts its moves. A
//! search that already knows the distance of a neighbour needs only the one code.

mod maker;
mod rows;

pub(super) use maker::{DatabasePlan, RowMaker};
pub(crate) use rows::{Row, Rows};

use super::checked_file::{CheckedFile, FileKind};
use super::{Coding, SMALL_TABLE_BYTES, TableError};
use crate::Error;
use crate::puzzle::pattern::numbering::{LOW_TILES, cells_of, order_count, set_of};
use crate::puzzle::pattern::regions::Adjacency;
use crate::puzzle::{Board, Pattern};
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::OnceLock;

/// The description in the file's header. The names of the fields are part of the format.
///
/// All fields after `counts` follow from the pattern. They spare other programs that work.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Description {
    pub pattern: Pattern,
    /// The number of states at each distance.
    counts: Vec<u64>,
    /// The bits of one code.
    bits: usize,
    /// The cell of the blank in the goal, and that of each of the pattern's tiles.
    blank_home: u8,
    homes: Vec<u8>,
    /// For each cell of the blank its moves, and for each move the cells that the blank visits.
    moves: Vec<Vec<Vec<u8>>>,
}

impl Description {
    pub fn new(pattern: &Pattern, counts: Vec<u64>) -> Self {
        let puzzle = pattern.puzzle();
        let mut moves = Vec::new();
        for blank in puzzle.all_cells() {
            let mut from_here = Vec::new();
            for slides in puzzle.moves(blank) {
                from_here.push(slides.iter().map(|slide| slide.from.0 as u8).collect());
            }
            moves.push(from_here);
        }
        Self {
            pattern: pattern.clone(),
            counts,
            bits: coding_of(pattern).bits(),
            blank_home: puzzle.home().0 as u8,
            homes: pattern.cells_on(&puzzle.goal()),
            moves,
        }
    }
}

pub(super) fn coding_of(pattern: &Pattern) -> Coding {
    if pattern.is_bipartite() {
        Coding::SecondBit
    } else {
        Coding::ModThree
    }
}

/// The size of a row, which is padded to whole bytes.
pub(super) fn row_bytes(pattern: &Pattern) -> usize {
    let orders = order_count(pattern.tiles().len().min(LOW_TILES)) as usize;
    (orders * coding_of(pattern).bits()).div_ceil(8)
}

/// A state of the pattern, with the blank on any one cell of its region.
#[derive(Clone)]
struct State {
    /// The cell of each tile.
    cells: Vec<u8>,
    blank: u8,
}

/// A finished pattern database, open for reading. [`Search::database`](crate::Search::database)
/// builds one.
///
/// ```
/// use puzgraph_engine::Search;
/// use puzgraph_engine::notation::parse_board;
/// use puzgraph_engine::puzzle::Pattern;
///
/// let dir = tempfile::tempdir()?;
/// let (puzzle, board) = parse_board("2 1 3/4 5 6/8 7 0", None)?;
/// let pattern = Pattern::new(&puzzle, &[1, 2], true)?;
/// let database = Search::pattern(&pattern).database(dir.path().join("1-2.patterns"))?;
/// // One of the two tiles has to step aside, so swapping them takes four of their slides.
/// assert_eq!(database.distance(&board)?, Some(4));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct PatternDatabase {
    file: CheckedFile,
    description: Description,
    coding: Coding,
    /// The index of the rows. It takes memory, so it is made only at the first look-up.
    rows: OnceLock<Rows>,
    row_bytes: usize,
    adjacency: Adjacency,
}

impl PatternDatabase {
    /// Opens a database. Every byte is checked before it is used, and a small database is checked
    /// whole at once.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, TableError> {
        let mut database = Self::open_lazily(path.as_ref())?;
        if database.bytes() <= SMALL_TABLE_BYTES {
            database.verify()?;
        }
        // Without a map the database works all the same, only more slowly.
        let _ = database.file.map();
        Ok(database)
    }

    /// Opens a database, and reads no more than its header.
    pub(crate) fn open_lazily(path: &Path) -> Result<Self, TableError> {
        let (file, description) = match CheckedFile::open::<Description>(path, FileKind::Database) {
            Err(TableError::NotATable { path }) => return Err(TableError::NotADatabase { path }),
            opened => opened?,
        };
        let pattern = &description.pattern;
        let row_bytes = row_bytes(pattern);
        let states: u128 = description.counts.iter().map(|&it| u128::from(it)).sum();
        // The rows are counted last, since that is slow for a pattern far too large for the file.
        if description != Description::new(pattern, description.counts.clone())
            || states > pattern.placements().into()
            || !Rows::can_number(pattern)
            || Rows::layouts(pattern) > (file.payload_bytes() / row_bytes) as u64
            || Self::payload_bytes_of(pattern) != file.payload_bytes() as u64
        {
            return Err(file.damaged_error("it contradicts its description"));
        }
        Ok(Self {
            coding: coding_of(pattern),
            adjacency: pattern.adjacency(),
            rows: OnceLock::new(),
            row_bytes,
            file,
            description,
        })
    }

    /// The pattern whose distances these are.
    pub fn pattern(&self) -> &Pattern {
        &self.description.pattern
    }

    /// The number of states at each distance, from 0.
    pub fn counts(&self) -> &[u64] {
        &self.description.counts
    }

    /// The file that was opened.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// The size of the file.
    pub fn bytes(&self) -> u64 {
        self.file.file_bytes()
    }

    /// Checks every byte against its checksum.
    pub fn verify(&self) -> Result<(), TableError> {
        self.file.verify()
    }

    /// The fewest moves that bring the pattern's tiles on `board` and its blank home, or `None` if
    /// no moves do. If the pattern is additive, only the slides of its tiles are counted.
    ///
    /// The goal is that of the pattern's puzzle. A look-up reads a few codes for each move. The
    /// first one also makes an index in memory, which the manual describes.
    pub fn distance(&self, board: &Board) -> Result<Option<usize>, TableError> {
        let (found, expected) = (board.tiles().len(), self.pattern().puzzle().cells());
        if found != expected {
            let cause = format!(
                "its puzzle has {expected} cells, but the board has {found}; give one tile for \
                 each cell"
            );
            return Err(Error::refused(self.path(), cause).into());
        }
        self.distance_of(&self.pattern().cells_on(board), board.blank().0 as u8)
    }

    /// The distance of the state that has each of the pattern's tiles on its item of `cells`.
    pub(crate) fn distance_of(&self, cells: &[u8], blank: u8) -> Result<Option<usize>, TableError> {
        let state = State {
            cells: cells.to_vec(),
            blank,
        };
        // A code of one bit fits two remainders. With the wrong one the walk only ever leads away
        // from the goal, and so comes to a dead end.
        let code = self.code(&state)?;
        for remainder in 0..self.coding.period() {
            if self.coding.code(remainder) == code
                && let Some(moves) = self.walk_to_goal(state.clone(), remainder)?
            {
                return Ok(Some(moves));
            }
        }
        Ok(None)
    }

    /// Steps to a nearer neighbour for as long as there is one, supposing that the distance of
    /// `state` leaves this `remainder`. Returns the number of steps if they end at the goal.
    fn walk_to_goal(
        &self,
        mut state: State,
        mut remainder: usize,
    ) -> Result<Option<usize>, TableError> {
        let period = self.coding.period();
        for moves in 0..self.counts().len() {
            let is_home = (self.region(&state) >> self.description.blank_home) & 1 == 1;
            if is_home && state.cells == self.description.homes {
                return Ok(Some(moves));
            }
            remainder = (remainder + period - 1) % period;
            match self.neighbour_with(&state, self.coding.code(remainder))? {
                Some(nearer) => state = nearer,
                None => break,
            }
        }
        Ok(None)
    }

    /// A state that is one move from `state` and has `code`, if there is one.
    fn neighbour_with(&self, state: &State, code: u8) -> Result<Option<State>, TableError> {
        let mut next = state.clone();
        for blank in cells_of(self.region(state)) {
            for visited in &self.description.moves[blank] {
                next.cells.copy_from_slice(&state.cells);
                next.blank = blank as u8;
                for &from in visited {
                    if let Some(cell) = next.cells.iter_mut().find(|cell| **cell == from) {
                        *cell = next.blank;
                    }
                    next.blank = from;
                }
                let is_free = self.pattern().is_additive() && next.cells == state.cells;
                if !is_free && self.code(&next)? == code {
                    return Ok(Some(next));
                }
            }
        }
        Ok(None)
    }

    fn region(&self, state: &State) -> u64 {
        self.adjacency
            .region(set_of(&state.cells), state.blank.into())
    }

    fn code(&self, state: &State) -> Result<u8, TableError> {
        let (row, order) = self.rows().locate(&state.cells, state.blank.into());
        let bit = order * self.coding.bits();
        let offset = row.number() * self.row_bytes + bit / 8;
        let byte = self.file.read(offset..offset + 1)?[0];
        Ok((byte >> (bit % 8)) & ((1 << self.coding.bits()) - 1))
    }

    /// Maps the file and checks all of it, so that [`PatternDatabase::payload`] may be called.
    pub(crate) fn load(&mut self) -> Result<(), TableError> {
        self.file.map()?;
        self.verify()
    }

    /// All the rows, for a caller who has seen [`PatternDatabase::load`] succeed.
    pub(crate) fn payload(&self) -> &[u8] {
        self.file.unchecked_payload()
    }

    pub(crate) fn coding(&self) -> Coding {
        self.coding
    }

    pub(crate) fn rows(&self) -> &Rows {
        self.rows.get_or_init(|| Rows::new(self.pattern()))
    }

    /// The error which says that this database is damaged.
    pub(crate) fn damaged_error(&self, cause: &str) -> TableError {
        self.file.damaged_error(cause)
    }

    /// The size of the payload of the database of `pattern`, which must have passed
    /// [`Rows::can_number`].
    pub(crate) fn payload_bytes_of(pattern: &Pattern) -> u64 {
        (Rows::count_of(pattern) * row_bytes(pattern)) as u64
    }
}
