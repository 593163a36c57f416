//! The block engine: layers as bitmaps under a perfect hash, moved a word at a time.
//!
//! Read in this order: `rules` (what a puzzle is, here), `layout` and `perfect_hash` (where a board is stored), `levels`
//! (what a move does to that place), `kernel` (doing it), `codec` (the bytes), then `plan` and `job` (a sweep).

mod codec;
mod job;
mod kernel;
mod layout;
mod levels;
mod perfect_hash;
mod plan;
mod rules;
#[cfg(test)]
mod tests;
mod workbench;

pub use kernel::Kernel;
pub(crate) use kernel::{BITS, Block, Processor, WORDS};
pub(crate) use layout::{Layout, LayoutOptions};
pub(crate) use levels::ones;
pub(crate) use perfect_hash::{Address, PerfectHash, Segment, SegmentGroup};
pub(crate) use rules::{MAX_CELLS, Rules};
pub(crate) use workbench::SegmentBench;

use crate::error::{Malformed, Result};
use crate::puzzle::Board;
use crate::puzzle::Position;
use crate::puzzle::permutations::inverse;
use crate::store::{Draft, Entry, KeySet, Stage, Tally};
use crate::sweep::{Engine, Job, Step, Task};
use codec::Codec;
use job::{BlockJob, Scratch};
use kernel::Streams;
use levels::Levels;
use std::sync::Mutex;

/// What the engine's boards are to the outside.
pub(crate) enum StateKind {
    /// The tiles of a puzzle, whose solved board this is.
    Tiles(Board),
    /// So many items, and no blank.
    Items(usize),
}

pub(crate) struct BlockEngine {
    perfect_hash: PerfectHash,
    pieces: StateKind,
    levels: Levels,
    cpu: Processor,
    /// One for each thread that has been in the engine at the same time as others.
    scratch: Mutex<Vec<(std::thread::ThreadId, Scratch)>>,
}

impl BlockEngine {
    pub fn new(perfect_hash: PerfectHash, pieces: StateKind, cpu: Processor) -> Self {
        let levels = Levels::new(perfect_hash.block_tiles(), perfect_hash.relabelling());
        Self {
            perfect_hash,
            pieces,
            levels,
            cpu,
            scratch: Mutex::default(),
        }
    }

    pub fn perfect_hash(&self) -> &PerfectHash {
        &self.perfect_hash
    }

    /// The blocks of a segment.
    pub fn blocks(&self) -> usize {
        self.levels.blocks()
    }

    fn with_scratch<T>(&self, work: impl FnOnce(&mut Scratch) -> T) -> T {
        let idle = || {
            self.scratch
                .lock()
                .expect("the list's lock guards no code that panics")
        };
        let thread = std::thread::current().id();
        let taken = {
            // A thread's own scratch space is still in its core's cache.
            let mut idle = idle();
            let own = idle.iter().position(|(user, _)| *user == thread);
            own.map(|at| idle.swap_remove(at)).or_else(|| idle.pop())
        };
        let mut scratch = taken.map_or_else(
            || Scratch::new(self.cpu, self.blocks()),
            |(_, scratch)| scratch,
        );
        let result = work(&mut scratch);
        idle().push((thread, scratch));
        result
    }

    /// Counts the states of a stored segment, and their mirror images where those are not stored.
    fn tally(&self, segment: Segment, states: u64, tally: &mut Tally) {
        for segment in [segment]
            .into_iter()
            .chain(self.perfect_hash.image(segment))
        {
            tally.add(
                matches!(self.pieces, StateKind::Tiles(_))
                    .then(|| self.perfect_hash.blank_cell(segment)),
                states,
            );
        }
    }

    fn push(&self, segment: Segment, streams: &Streams, codec: &mut Codec, draft: &mut Draft) {
        if streams.states() > 0 {
            draft.push(segment.key(), segment.key(), streams.states(), |out| {
                codec.encode(streams, out)
            });
            self.tally(segment, streams.states(), &mut draft.tally);
        }
    }

    /// Decodes an entry, and calls `visit` with the number and the bitmap of each block that is not empty.
    pub fn for_each_block(
        &self,
        entry: &Entry,
        bytes: &[u8],
        visit: &mut dyn FnMut(Segment, usize, &Block),
    ) -> Result<Segment, Malformed> {
        let segment = self
            .perfect_hash
            .segment(entry.key)
            .ok_or(Malformed("its key is no segment"))?;
        self.with_scratch(|Scratch { codec, spare, .. }| {
            let mut sparse = spare.pop().unwrap_or_default();
            codec.decode(bytes, self.blocks(), &mut sparse)?;
            sparse.for_each_block(self.cpu, &mut |number, block| visit(segment, number, block));
            spare.push(sparse);
            Ok(segment)
        })
    }

    fn position(&self, cell_of: &[u8]) -> Result<Position, Malformed> {
        const STRAY: Malformed = Malformed("it holds a state that moves a spare tile");
        let homes = inverse(cell_of);
        match &self.pieces {
            StateKind::Items(len) => Ok(Position::Arrangement(homes[..*len].to_vec())),
            StateKind::Tiles(goal) => {
                let tiles = homes[..goal.tiles().len()]
                    .iter()
                    .map(|&home| goal.tiles().get(usize::from(home)).copied());
                Board::new(tiles.collect::<Option<_>>().ok_or(STRAY)?)
                    .map(Position::Board)
                    .map_err(|_| STRAY)
            }
        }
    }
}

impl Engine for BlockEngine {
    fn stages(&self) -> &'static [Stage] {
        &[Stage::Layer]
    }

    fn memory_per_thread(&self) -> u64 {
        // The sources of a group, most of them decoded too, and the group itself.
        (1 << 20) + 14 * (self.blocks() * size_of::<Block>()) as u64
    }

    fn seed(&self, draft: &mut Draft) {
        let Address {
            segment,
            block: number,
            word,
            bit,
        } = self.perfect_hash.address(&[]);
        let mut block = Block::EMPTY;
        block.0[word] = 1 << bit;
        self.with_scratch(|Scratch { codec, streams, .. }| {
            streams.clear();
            streams.push(self.cpu, number, &block);
            self.push(segment, streams, codec, draft);
        });
    }

    fn plan(&self, step: &Step, open: &KeySet) -> Result<Vec<Task>> {
        plan::plan(&self.perfect_hash, step, open)
    }

    fn prepare<'a>(&'a self, step: &'a Step, task: &'a Task) -> Result<Box<dyn Job + 'a>> {
        Ok(Box::new(BlockJob::prepare(self, step, task)?))
    }

    fn count(&self, entry: &Entry, bytes: &[u8], tally: &mut Tally) -> Result<(), Malformed> {
        let mut states = 0;
        let mut count = |_, _, block: &Block| {
            states += block.0.iter().map(|word| word.count_ones()).sum::<u32>()
        };
        let segment = self.for_each_block(entry, bytes, &mut count)?;
        self.tally(segment, states.into(), tally);
        (entry.states == u64::from(states))
            .then_some(())
            .ok_or(Malformed("it holds another number of states than listed"))
    }

    fn visit(
        &self,
        entry: &Entry,
        bytes: &[u8],
        visit: &mut dyn FnMut(Position),
    ) -> Result<(), Malformed> {
        let mut outcome = Ok(());
        self.for_each_block(entry, bytes, &mut |segment, block, bitmap| {
            let mirrored = self.perfect_hash.image(segment).is_some();
            for (word, bit) in (0..WORDS)
                .flat_map(|word| ones(bitmap.0[word] % (1 << BITS)).map(move |b| (word, b)))
            {
                let board = self.perfect_hash.board_at(Address {
                    segment,
                    block,
                    word,
                    bit,
                });
                let image = mirrored.then(|| self.perfect_hash.reflect(&board));
                for board in [board].into_iter().chain(image) {
                    outcome = outcome.and(self.position(&board).map(&mut *visit));
                }
            }
        })?;
        outcome
    }
}
