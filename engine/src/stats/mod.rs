//! How a puzzle's distances compare with the taxicab sum (or Manhattan distance), which is the
//! simplest estimate of them.
//!
//! ```
//! use puzgraph_engine::Search;
//! use puzgraph_engine::puzzle::Puzzle;
//!
//! let stats = Search::new(&Puzzle::tray(3, 3)?).stats()?;
//! assert_eq!(stats.by_parity(), [100_800, 80_640]);
//! // Both boards at distance 31 have a taxicab sum of 21.
//! assert_eq!(stats.by_taxicab[31][21], 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod block_counter;
mod distances;
mod layer_counter;

use crate::error::{During, Error, Result};
use crate::puzzle::Puzzle;
use crate::puzzle::group::Group;
use crate::search::Request;
use crate::store::{FileSystem, Storage, Unsynced};
use crate::temp_dir::temp_dir_in;
use crate::{Depth, Keep, Run, Summary};
use layer_counter::LayerCounter;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

/// A search of up to this many boards keeps all its layers, which are read at the end. A larger one
/// is stopped after each layer so that it can be read, which needs much less disk.
const MAX_BOARDS_TO_KEEP: u64 = 500_000_000;
/// No search has more boards than this, over all layers, for each byte of disk at its peak.
const MAX_BOARDS_PER_DISK_BYTE: u64 = 40;
/// A grid with more cells than this, unless it is a line, has far more than `u64::MAX` boards.
const MAX_GRID_CELLS_TO_COUNT: usize = 64;

/// The outcome of [`Search::stats`](crate::Search::stats).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The counts, their mean and the farthest boards.
    pub summary: Summary,
    /// `by_taxicab[distance][sum]` is the number of boards with that distance and taxicab sum. Each
    /// row ends at the last sum that has any board.
    ///
    /// A board's taxicab sum adds up how many cells each tile is from its home, by the shortest way
    /// on the tray, torus or graph. The blank is not counted.
    pub by_taxicab: Vec<Vec<u64>>,
}

impl Stats {
    /// The number of boards at an even distance, and the number at an odd one.
    pub fn by_parity(&self) -> [u64; 2] {
        let mut boards = [0; 2];
        for (distance, count) in self.summary.counts.iter().enumerate() {
            boards[distance % 2] += count;
        }
        boards
    }
}

/// Searches a puzzle, and counts the boards of each layer by their taxicab sum.
pub(crate) fn count(mut request: Request) -> Result<Stats> {
    let began = Instant::now();
    let puzzle = request.puzzle()?.clone();
    let max_depth = request.options.max_depth;
    let time_limit = request.options.time_limit;

    let parent = match &request.options.dir {
        Some(dir) => dir.clone(),
        None => std::env::temp_dir(),
    };
    let run_dir = temp_dir_in(&parent).map_err(|error| {
        let cause = format!("cannot write here ({error}); choose another");
        Error::refused(&parent, cause)
    })?;
    let boards = solvable_boards(&puzzle);
    if max_depth.is_none() {
        check_room(&parent, boards)?;
    }

    // The run is never resumed, so it need not be durable, and it must leave nothing elsewhere.
    let keeps_all_layers = boards <= MAX_BOARDS_TO_KEEP;
    request.options.data_dirs.clear();
    request.options.storage = Arc::new(Unsynced);
    request.options.keep = keeps_all_layers.then_some(Keep::All);

    let mut by_taxicab = Vec::new();
    // The counter is made from the run, and is kept because its tables serve every layer.
    let mut counter = None;
    loop {
        if !keeps_all_layers {
            let first_uncounted = Depth(by_taxicab.len() as u32);
            request.options.max_depth = Some(first_uncounted);
        }
        request.options.time_limit = time_limit.map(|limit| limit.saturating_sub(began.elapsed()));
        let summary = request.again_in(run_dir.path()).run()?;

        let run = Run::open_with(run_dir.path(), request.options.clone())?;
        let counter = match &mut counter {
            Some(counter) => counter,
            None => counter.insert(LayerCounter::new(&run, &puzzle)?),
        };
        counter.count_new_layers(&run, &mut by_taxicab)?;
        if summary.complete || Some(summary.depth()) == max_depth {
            return Ok(Stats {
                summary,
                by_taxicab,
            });
        }
    }
}

/// The number of solvable boards, or `u64::MAX` if there are more than that.
fn solvable_boards(puzzle: &Puzzle) -> u64 {
    // On a huge grid the exact number would take seconds to compute.
    if let Some(grid) = puzzle.grid()
        && grid.rows() > 1
        && grid.cols() > 1
        && grid.cells() > MAX_GRID_CELLS_TO_COUNT
    {
        return u64::MAX;
    }
    Group::of(puzzle).reachable().try_into().unwrap_or(u64::MAX)
}

/// Refuses a search of this many boards if it is certain not to fit in `dir`.
fn check_room(dir: &Path, boards: u64) -> Result<()> {
    let free_bytes = FileSystem
        .free_space(dir)
        .during("measure the free space of", dir)?;
    if free_bytes < boards / MAX_BOARDS_PER_DISK_BYTE {
        return Err(Error::refused(
            dir,
            "the whole search cannot fit here; give a depth limit, or a larger disk",
        ));
    }
    Ok(())
}
