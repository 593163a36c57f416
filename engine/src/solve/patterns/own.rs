//! The databases that the solver builds for itself: how it divides a tray's tiles among them, and
//! how they get into the cache.

use super::{Databases, Part, Source, released};
use crate::puzzle::pattern::numbering::{cells_of, set_of};
use crate::puzzle::{Cell, Grid, Metric, Pattern, Puzzle, Reflection, Shape, Tile};
use crate::run::Subject;
use crate::solve::Method;
use crate::solve::cache::{Cache, Cached, puzzle_name};
use crate::solve::memory::Memory;
use crate::table::{self, PatternDatabase, Rows, TableError};
use std::cmp::Reverse;
use std::path::Path;

/// The tiles of a tray of up to this many cells are divided between two databases.
const MAX_CELLS_IN_HALVES: usize = 16;
/// The most tiles in each of those. On 16 cells one tile is then left to its taxicab distance. A
/// database of eight tiles would take ten times as long to build.
const MAX_TILES_IN_HALF: usize = 7;

/// Four rectangles that turn about the centre of 5x5. The tile in the centre joins the rectangle
/// that holds the blank's home. With the home in a corner, that gives Korf and Felner's patterns.
///
/// ```text
/// a a a b b
/// a a a b b
/// c c . b b
/// c c d d d
/// c c d d d
/// ```
const PINWHEEL: [[u8; 6]; 4] = [
    [0, 1, 2, 5, 6, 7],
    [3, 4, 8, 9, 13, 14],
    [10, 11, 15, 16, 20, 21],
    [17, 18, 19, 22, 23, 24],
];
const PINWHEEL_SIDE: usize = 5;
const PINWHEEL_CENTRE: u8 = 12;

/// Whether the solver builds pattern databases for `puzzle`.
pub(in crate::solve) fn has_own_databases(puzzle: &Puzzle) -> bool {
    let (Shape::Tray(grid), Metric::Single) = (puzzle.shape(), puzzle.metric()) else {
        return false;
    };
    is_5x5(*grid) || grid.cells() <= MAX_CELLS_IN_HALVES && grid.rows().min(grid.cols()) > 1
}

pub(in crate::solve) fn is_5x5(grid: Grid) -> bool {
    grid.rows() == PINWHEEL_SIDE && grid.cols() == PINWHEEL_SIDE
}

/// The home cells of the tiles of each part.
fn partition(puzzle: &Puzzle) -> Vec<Vec<u8>> {
    let home = puzzle.home().0 as u8;
    if puzzle.cells() > MAX_CELLS_IN_HALVES {
        let without_home = |cell| if cell == home { PINWHEEL_CENTRE } else { cell };
        return PINWHEEL.map(|part| part.map(without_home).to_vec()).into();
    }
    // The blank's home is in the last rows, so the larger half gets the tiles farthest from it.
    let mut homes: Vec<u8> = (0..puzzle.cells() as u8).collect();
    homes.remove(home.into());
    let (first, rest) = homes.split_at(puzzle.cells().div_ceil(2).min(MAX_TILES_IN_HALF));
    let second = &rest[rest.len().saturating_sub(MAX_TILES_IN_HALF)..];
    vec![first.to_vec(), second.to_vec()]
}

/// The additive pattern of the tiles whose `homes` are given.
fn pattern_at(puzzle: &Puzzle, homes: u64) -> Pattern {
    let goal = puzzle.goal();
    let tiles: Vec<Tile> = cells_of(homes).map(|cell| goal.tiles()[cell]).collect();
    Pattern::new(puzzle, &tiles, true).expect("a part is a small set of a tray's tiles")
}

/// The one pattern that stands for a part and all its mirror images, and the map of cells onto it.
///
/// An additive pattern is the same wherever in its region the blank's home lies. So that home is
/// put on the highest cell that any reflection allows.
fn canonical_pattern(puzzle: &Puzzle, grid: Grid, homes: &[u8]) -> (Pattern, Vec<u8>) {
    let homes = set_of(homes);
    let adjacency = pattern_at(puzzle, homes).adjacency();
    let region = adjacency.region(homes, puzzle.home().index());
    let reflect = |set, image: &[u8]| cells_of(set).map(|cell| 1 << image[cell]).sum::<u64>();

    let image = Reflection::ALL
        .into_iter()
        .filter_map(|reflection| reflection.cells(grid, grid))
        .map(|cells| cells.iter().map(|cell| cell.0 as u8).collect::<Vec<u8>>())
        .min_by_key(|image| {
            (
                Reverse(reflect(region, image).ilog2()),
                reflect(homes, image),
            )
        })
        .expect("the identity is one of the reflections");
    let home = Cell(reflect(region, &image).ilog2());
    let reflected = puzzle.clone().with_home(home);
    let reflected = reflected.expect("a mirror image has the same cells");
    (pattern_at(&reflected, reflect(homes, &image)), image)
}

/// The distinct patterns whose databases `puzzle` needs, and the parts that they serve.
pub(super) fn patterns_of(puzzle: &Puzzle) -> (Vec<Pattern>, Vec<Part>) {
    let grid = puzzle
        .grid()
        .expect("only trays have databases of their own");
    let mut patterns = Vec::new();
    let mut parts = Vec::new();
    for homes in partition(puzzle) {
        let (pattern, image) = canonical_pattern(puzzle, grid, &homes);
        let known = patterns.iter().position(|known| *known == pattern);
        let source = known.unwrap_or(patterns.len());
        if known.is_none() {
            patterns.push(pattern);
        }
        parts.push(Part { source, image });
    }
    (patterns, parts)
}

impl Databases {
    /// The memory that [`Databases::own`] needs for the finished databases of `puzzle`.
    pub(in crate::solve) fn own_bytes(puzzle: &Puzzle) -> u64 {
        let (patterns, _) = patterns_of(puzzle);
        let bytes_of = |pattern| PatternDatabase::payload_bytes_of(pattern) + Rows::bytes(pattern);
        patterns.iter().map(bytes_of).sum()
    }

    /// The least memory with which [`Databases::own`] can build those that are not in the cache.
    pub(in crate::solve) fn least_memory_to_build(
        puzzle: &Puzzle,
        cache: &Cache,
    ) -> Result<u64, TableError> {
        let (patterns, _) = patterns_of(puzzle);
        let mut least = 0;
        for pattern in patterns {
            if cache.find(&PatternDatabase::file_name(&pattern)).is_none() {
                least = least.max(table::least_memory_to_build(&Subject::Pattern(pattern))?);
            }
        }
        Ok(least)
    }

    /// Opens the databases of a [canonical](crate::puzzle::cell_map::canonical_puzzle) puzzle, and
    /// builds those that are not in the cache.
    pub(in crate::solve) fn own(puzzle: &Puzzle, cache: &Cache) -> Result<Self, TableError> {
        let (patterns, parts) = patterns_of(puzzle);
        let is_cached = |pattern| cache.find(&PatternDatabase::file_name(pattern)).is_some();
        if !patterns.iter().all(is_cached)
            && let Some(databases) = Self::left_by_release(puzzle, cache, cache.memory())
        {
            return Ok(databases);
        }
        // All are built before any is mapped, so that each build has all the memory.
        let mut sources = Vec::new();
        for pattern in &patterns {
            sources.push(Source::Distances(Box::new(cache.get(pattern)?)));
        }
        let mut databases = Self {
            puzzle: puzzle.clone(),
            sources,
            parts,
            is_loaded: false,
        };
        databases.load()?;
        Ok(databases)
    }

    /// The databases that version 0.1.0 has left in the cache, if they are sound and fit `memory`.
    fn left_by_release(puzzle: &Puzzle, cache: &Cache, memory: Memory) -> Option<Self> {
        let path = cache.find(&format!("{}.{}", puzzle_name(puzzle), released::EXTENSION))?;
        if puzzle.cells() > MAX_CELLS_IN_HALVES || !memory.permits(path.metadata().ok()?.len()) {
            return None;
        }
        released::open(puzzle, &path).ok()
    }
}

impl Cached for PatternDatabase {
    type Key = Pattern;
    const METHOD: Method = Method::Patterns;

    fn file_name(pattern: &Pattern) -> String {
        let tiles: Vec<String> = pattern.tiles().iter().map(Tile::to_string).collect();
        let puzzle = puzzle_name(pattern.puzzle());
        format!("{puzzle}-tiles-{}.v1.pdb", tiles.join("-"))
    }

    fn subject(pattern: &Pattern) -> Subject {
        Subject::Pattern(pattern.clone())
    }

    fn open(pattern: &Pattern, path: &Path) -> Result<Self, TableError> {
        let database = Self::open_lazily(path)?;
        if database.pattern() != pattern {
            return Err(database.damaged_error("it is the database of another pattern"));
        }
        database.verify()?;
        Ok(database)
    }
}
