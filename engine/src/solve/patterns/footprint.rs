//! The memory that building a database takes, and how to make do with less.
//!
//! The search needs its bitmaps whole, but it only writes to the database. So it can be run several
//! times, each *pass* keeping the values of some of the rows. The bytes come out the same.

use super::build;
use super::excess::Word;
use super::pattern::Pattern;
use std::ops::Range;

/// More passes than this would save little memory for their time.
const MAX_PASSES: usize = 8;
/// The most memory that a region takes beside its bitmap, chiefly for its list of slides.
const REGION_OVERHEAD: usize = 512;

/// The memory for building one pattern's database.
pub(super) struct Footprint {
    rows: usize,
    /// What each pass needs, whichever rows it keeps.
    search_bytes: u64,
    /// What a pass needs for each row that it keeps.
    row_bytes: u64,
}

impl Footprint {
    pub fn of(pattern: &Pattern) -> Self {
        let bitmap_bytes = pattern.orders.words.len() * size_of::<Word>();
        let regions = build::count_regions(pattern);
        Self {
            rows: pattern.sets.len(),
            search_bytes: (regions * (bitmap_bytes + REGION_OVERHEAD)) as u64,
            row_bytes: (pattern.row_bytes() + bitmap_bytes) as u64,
        }
    }

    pub fn least_memory(&self) -> u64 {
        self.memory_with(MAX_PASSES)
    }

    fn memory_with(&self, passes: usize) -> u64 {
        self.search_bytes + self.rows.div_ceil(passes) as u64 * self.row_bytes
    }

    /// The rows that each pass keeps, for the fewest passes that fit in `memory`.
    pub fn passes(&self, memory: u64) -> Vec<Range<usize>> {
        let passes = (1..MAX_PASSES)
            .find(|&passes| self.memory_with(passes) <= memory)
            .unwrap_or(MAX_PASSES);
        let rows_per_pass = self.rows.div_ceil(passes);
        (0..self.rows)
            .step_by(rows_per_pass)
            .map(|first| first..self.rows.min(first + rows_per_pass))
            .collect()
    }
}
