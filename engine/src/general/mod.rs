//! The general engine, after Korf and Schultze (2005): breadth-first search of any [`Space`].
//!
//! A layer is its ranks in order, cut into [chunks](chunk). The next is built in two sweeps. The first
//! [expands](expand) the layer and spills the children as sorted packs. The second [merges](merge) one bucket of ranks
//! at a time from all of those, and drops the states of earlier layers. Both gather ranks in a [bag](bag), within the
//! limits that [`plan`] sets. [`sliding`] numbers the boards of any puzzle.

mod bag;
mod choice;
mod chunk;
pub(crate) mod digits;
mod expand;
mod line;
mod merge;
mod odometer;
mod plan;
mod reader;
pub(crate) mod sliding;
mod space;
mod table;

pub(crate) use choice::is_sparse;
pub use space::Space;
pub(crate) use space::{SpaceRecord, for_space};

use crate::error::{Error, Malformed, Result};
use crate::puzzle::Position;
use crate::puzzle::rank::Arithmetic;
use crate::puzzle::{Puzzle, Rank, U192};
use crate::store::{Draft, Entry, Key, KeyRange, KeySet, Layer, Stage, Tally};
use crate::sweep::{Engine, Job, Step, Task};
use bag::Bag;
use chunk::Codec;
use digits::Digits;
use line::Line;
use plan::Shares;
use sliding::Sliding;
use std::ops::Range;
use std::sync::Mutex;

/// The engine for a puzzle, with the narrowest ranks that hold its boards.
pub(crate) fn for_puzzle(puzzle: &Puzzle) -> Result<Box<dyn Engine>> {
    if let Some(line) = Line::of(puzzle)? {
        return Ok(General::boxed(line));
    }
    let Some(digits) = Digits::of(puzzle) else {
        return Err(Error::Unsupported(format!(
            "a {} is past the limit of a search, whose boards must be numbered in 192 bits (about 45 cells, or fewer if \
             tiles turn); choose a smaller puzzle",
            puzzle.shape()
        )));
    };
    // Each width comes with enough words for the most tiles that it can rank: 12, 19, 33 and 45.
    Ok(match digits.bound.bit_len() {
        ..=35 => General::boxed(Sliding::<u64, 2>::new(puzzle, digits)),
        36..=64 => General::boxed(Sliding::<u64, 3>::new(puzzle, digits)),
        65..=128 => General::boxed(Sliding::<u128, 5>::new(puzzle, digits)),
        _ => General::boxed(Sliding::<U192, 6>::new(puzzle, digits)),
    })
}

/// A rank as the store orders it.
fn key<R: Rank>(rank: R) -> Key {
    Key(rank.wide())
}

/// What the engine searches: numbered states that it can expand in bulk, count and show.
pub(crate) trait States: Send + Sync {
    type Rank: Rank;

    /// The state at depth 0.
    fn start(&self) -> Self::Rank;

    /// A number above every rank.
    fn bound(&self) -> Self::Rank;

    /// Whether no move joins two states of the same depth.
    fn bipartite(&self) -> bool;

    /// Appends the neighbours of `ranks`, which rise, to `children`. All are below the bound.
    fn expand(&self, ranks: &[Self::Rank], children: &mut Vec<Self::Rank>) -> Result<()>;

    /// A rank near which most children of `rank` lie. Only speed depends on it.
    fn among_children(&self, rank: Self::Rank) -> Self::Rank {
        rank
    }

    fn position(&self, rank: Self::Rank) -> Position {
        Position::Rank(rank.wide())
    }

    fn tally(&self, ranks: &[Self::Rank], tally: &mut Tally) {
        tally.add(None, ranks.len() as u64);
    }
}

pub(crate) struct General<'a, R> {
    states: Box<dyn States<Rank = R> + 'a>,
    bound: R,
    /// The buffers that no job is using.
    idle: Mutex<Vec<Scratch<R>>>,
}

/// The buffers of one job.
struct Scratch<R> {
    decoder: Codec<R>,
    children: Vec<R>,
    bag: Bag<R>,
}

impl<'a, R: Rank> General<'a, R> {
    pub(crate) fn boxed(states: impl States<Rank = R> + 'a) -> Box<dyn Engine + 'a> {
        Box::new(Self {
            bound: states.bound(),
            states: Box::new(states),
            idle: Mutex::default(),
        })
    }

    /// The ranks of `keys`, less those at either end that no pack of `layer` reaches.
    fn ranks(&self, keys: KeyRange, layer: &Layer) -> Range<R> {
        let packs = layer
            .packs()
            .iter()
            .filter(|pack| keys.meets(pack.first, pack.last));
        let (first, end) = packs.fold((keys.end, keys.start), |(first, end), pack| {
            (first.min(pack.first), end.max(plan::after(pack.last)))
        });
        let rank = |key: Key| R::narrow(key.clamp(keys.start, keys.end).0).min(self.bound);
        rank(first.min(end))..rank(end)
    }

    /// Lends buffers to `work`, which says whether it left the bag empty. Only then are they used again.
    fn with_scratch<E>(
        &self,
        work: impl FnOnce(&mut Scratch<R>) -> Result<bool, E>,
    ) -> Result<(), E> {
        let idle = || {
            self.idle
                .lock()
                .expect("the lock guards no code that panics")
        };
        let used = idle().pop();
        let mut scratch = used.unwrap_or_else(|| Scratch {
            decoder: Codec::new(),
            children: Vec::new(),
            bag: Bag::new(),
        });
        if work(&mut scratch)? {
            idle().push(scratch);
        }
        Ok(())
    }

    fn read(&self, entry: &Entry, bytes: &[u8], take: impl FnOnce(&[R])) -> Result<(), Malformed> {
        self.with_scratch(|scratch| {
            scratch
                .decoder
                .decode(entry, bytes, self.bound)
                .map(take)
                .map(|()| true)
        })
    }
}

impl<R: Rank> Engine for General<'_, R> {
    fn stages(&self) -> &'static [Stage] {
        &[Stage::Spill, Stage::Layer]
    }

    fn memory_per_thread(&self) -> u64 {
        8 << 20
    }

    fn seed(&self, draft: &mut Draft) {
        let start = [self.states.start()];
        Codec::new().push(&start, draft);
        self.states.tally(&start, &mut draft.tally);
    }

    fn plan(&self, step: &Step, open: &KeySet) -> Result<Vec<Task>> {
        let input = if step.stage == Stage::Spill {
            &step.current
        } else {
            &step.spill
        };
        plan::tasks(step, input, open, Shares::of::<R>(step).task)
    }

    fn prepare<'a>(&'a self, step: &'a Step, task: &'a Task) -> Result<Box<dyn Job + 'a>> {
        Ok(match step.stage {
            Stage::Spill => Box::new(expand::Expand::prepare(self, step, task)?),
            Stage::Layer => Box::new(merge::Merge::prepare(self, step, task)?),
        })
    }

    fn count(&self, entry: &Entry, bytes: &[u8], tally: &mut Tally) -> Result<(), Malformed> {
        self.read(entry, bytes, |ranks| self.states.tally(ranks, tally))
    }

    fn visit(
        &self,
        entry: &Entry,
        bytes: &[u8],
        visit: &mut dyn FnMut(Position),
    ) -> Result<(), Malformed> {
        self.read(entry, bytes, |ranks| {
            ranks
                .iter()
                .for_each(|&rank| visit(self.states.position(rank)))
        })
    }
}
