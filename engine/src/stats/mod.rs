//! How a puzzle's distances compare with the taxicab sum, the plainest estimate of them.
//!
//! ```
//! use puzgraph_engine::Search;
//! use puzgraph_engine::puzzle::Puzzle;
//!
//! let stats = Search::new(&Puzzle::tray(3, 3)?).stats()?;
//! assert_eq!(stats.by_parity(), [100_800, 80_640]);
//! assert_eq!(stats.by_taxicab[31][21], 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod counter;
mod steps;
mod wordwise;

use crate::error::{During, Error, Result};
use crate::puzzle::Puzzle;
use crate::puzzle::group::Group;
use crate::search::Request;
use crate::store::{FileSystem, Storage, Unsynced};
use crate::temp_dir::temp_dir_in;
use crate::{Depth, Keep, Run, Summary};
use counter::Counter;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

/// Up to so many boards, all layers are kept and read at the end. More are read a layer at a time, to spare the disk.
const BOARDS_KEPT: u64 = 500_000_000;
/// No search holds more boards than this, in all, for each byte of its peak disk.
const BOARDS_A_BYTE: u64 = 40;

/// The outcome of [`Search::stats`](crate::Search::stats).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The counts, their mean and the farthest boards.
    pub summary: Summary,
    /// `by_taxicab[distance][sum]` is a number of boards. Each row ends at its last sum that has any.
    ///
    /// A board's taxicab sum adds up how many cells each tile is from its home, by the shortest way on the tray,
    /// torus or graph. The blank is not counted.
    pub by_taxicab: Vec<Vec<u64>>,
}

impl Stats {
    /// The boards at an even distance, and at an odd one.
    pub fn by_parity(&self) -> [u64; 2] {
        [0, 1].map(|parity| self.summary.counts.iter().skip(parity).step_by(2).sum())
    }
}

/// Searches a puzzle, and counts the boards of each layer by their taxicab sum.
pub(crate) fn count(mut request: Request) -> Result<Stats> {
    let puzzle = request.puzzle()?.clone();
    let (max_depth, time_limit, began) = (
        request.options.max_depth,
        request.options.time_limit,
        Instant::now(),
    );
    let parent = request
        .options
        .dir
        .clone()
        .unwrap_or_else(std::env::temp_dir);
    let unwritable = |error| {
        Error::refused(
            &parent,
            format_args!("cannot write here ({error}); choose another"),
        )
    };
    let scratch = temp_dir_in(&parent).map_err(unwritable)?;
    let boards = boards(&puzzle);
    if max_depth.is_none() {
        check_room(&parent, boards)?;
    }
    let keeps_all = boards <= BOARDS_KEPT;
    request.options.data_dirs.clear();
    request.options.storage = Arc::new(Unsynced);
    request.options.keep = keeps_all.then_some(Keep::All);

    let (mut by_taxicab, mut counter) = (Vec::new(), None);
    loop {
        request.options.max_depth = if keeps_all {
            max_depth
        } else {
            Some(Depth(by_taxicab.len() as u32))
        };
        request.options.time_limit = time_limit.map(|limit| limit.saturating_sub(began.elapsed()));
        let summary = request.again_in(scratch.path()).run()?;
        let run = Run::open_with(scratch.path(), request.options.clone())?;
        let counter = match &mut counter {
            Some(counter) => counter,
            None => counter.insert(Counter::new(&run, &puzzle)?),
        };
        counter.extend(&mut by_taxicab, &run)?;
        if summary.complete || Some(summary.depth()) == max_depth {
            return Ok(Stats {
                summary,
                by_taxicab,
            });
        }
    }
}

/// The solvable boards, or `u64::MAX` if there are more. On a huge grid their exact number would take seconds.
fn boards(puzzle: &Puzzle) -> u64 {
    match puzzle.grid() {
        Some(grid) if grid.rows().min(grid.cols()) > 1 && grid.cells() > 64 => u64::MAX,
        _ => Group::of(puzzle).reachable().try_into().unwrap_or(u64::MAX),
    }
}

fn check_room(dir: &Path, boards: u64) -> Result<()> {
    if FileSystem
        .free_space(dir)
        .during("measure the free space of", dir)?
        < boards / BOARDS_A_BYTE
    {
        return Err(Error::refused(
            dir,
            "the whole search cannot fit here; give a depth limit, or a larger disk",
        ));
    }
    Ok(())
}
