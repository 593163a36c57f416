//! The block engine as the rest of the crate sees it: an implementation of [`Engine`].

use super::address::{Address, Segment};
use super::bit_sets::ones;
use super::codec::Codec;
use super::decoded::decode_and_check;
use super::job::BlockJob;
use super::kernel::{self, BITS, Block, Processor, SegmentBuilder, SparseSegment};
use super::levels::LevelTables;
use super::perfect_hash::PerfectHash;
use super::scratch::{Scratch, ScratchPool};
use super::{memory, plan};
use crate::error::{Malformed, Result};
use crate::guard::{Checked, Guard, Guards, Site};
use crate::puzzle::permutations::inverse;
use crate::puzzle::{Board, Position};
use crate::store::{Draft, Entry, KeySet, Stage, Tally};
use crate::sweep::{Engine, Job, Step, Task, Visitor};
use std::sync::OnceLock;

/// What the engine's states stand for, which decides how they are reported.
#[derive(Hash)]
pub(crate) enum StateKind {
    /// Boards of a puzzle. The value is its solved board.
    Tiles(Board),
    /// Arrangements of distinct items, without a blank. The value is the one at depth 0.
    Items(Vec<u8>),
}

/// The block engine for one puzzle and one layout.
pub(crate) struct BlockEngine {
    pub(super) perfect_hash: Checked<PerfectHash>,
    pub(super) tables: LevelTables,
    pub(super) cpu: Processor,
    state_kind: Checked<StateKind>,
    /// The fingerprint that the kernels' constant tables had when the process first looked.
    constants: u64,
    scratch: ScratchPool,
}

impl BlockEngine {
    pub fn new(perfect_hash: PerfectHash, state_kind: StateKind, cpu: Processor) -> Self {
        static FIRST_CONSTANTS: OnceLock<u64> = OnceLock::new();
        let tables = LevelTables::new(perfect_hash.block_tiles(), perfect_hash.relabelling());
        let scratch = ScratchPool::new(cpu, tables.blocks());
        Self {
            perfect_hash: Checked::new(perfect_hash),
            tables,
            cpu,
            state_kind: Checked::new(state_kind),
            constants: *FIRST_CONSTANTS.get_or_init(kernel::fingerprint_constants),
            scratch,
        }
    }

    pub fn perfect_hash(&self) -> &PerfectHash {
        &self.perfect_hash
    }

    /// The number of blocks in a segment.
    pub fn blocks(&self) -> usize {
        self.tables.blocks()
    }

    /// Decodes an entry, calls `visit` with the number and the bitmap of each block that is not
    /// empty, and returns the entry's segment.
    pub fn for_each_block(
        &self,
        entry: &Entry,
        bytes: &[u8],
        visit: &mut dyn FnMut(Segment, usize, &Block),
    ) -> Result<Segment, Malformed> {
        self.with_decoded(entry, bytes, |segment, decoded| {
            decoded.for_each_block(self.cpu, &mut |number, block| visit(segment, number, block));
            segment
        })
    }

    /// Decodes an entry, and passes its segment and its content to `read`.
    pub(super) fn with_decoded<T>(
        &self,
        entry: &Entry,
        bytes: &[u8],
        read: impl FnOnce(Segment, &SparseSegment) -> T,
    ) -> Result<T, Malformed> {
        let Some(segment) = self.perfect_hash.segment(entry.key) else {
            return Err(Malformed("its key is no segment"));
        };
        self.with_scratch(|scratch| {
            let mut decoded = scratch.free_buffers.pop().unwrap_or_default();
            decode_and_check(
                &mut scratch.codec,
                entry,
                bytes,
                self.blocks(),
                &mut decoded,
            )?;
            let result = read(segment, &decoded);
            scratch.free_buffers.push(decoded);
            Ok(result)
        })
    }

    /// Runs `work` with scratch space that no other thread is using.
    pub(super) fn with_scratch<T>(&self, work: impl FnOnce(&mut Scratch) -> T) -> T {
        let mut scratch = self.scratch.take();
        let result = work(&mut scratch);
        self.scratch.give_back(scratch);
        result
    }

    /// Encodes a finished segment into `draft` and counts its states. An empty one is left out.
    pub(super) fn write_segment(
        &self,
        segment: Segment,
        built: &SegmentBuilder,
        codec: &mut Codec,
        draft: &mut Draft,
    ) {
        let states = built.states();
        if states == 0 {
            return;
        }
        let key = segment.key();
        let is_short_lived = draft.is_short_lived;
        draft.push(key, key, states, |out| {
            if is_short_lived {
                codec.encode_plainly(built, out);
            } else {
                codec.encode(built, out);
            }
            Some(built.streams().checksum())
        });
        draft.count_states(|tally| self.tally(segment, states, tally));
    }

    /// Counts the states of a stored segment, and also their mirror images if those are not stored.
    fn tally(&self, segment: Segment, states: u64, tally: &mut Tally) {
        tally.add(self.blank_cell(segment), states);
        if let Some(image) = self.perfect_hash.image(segment) {
            tally.add(self.blank_cell(image), states);
        }
    }

    /// The cell of the blank in the states of `segment`, if they have a blank.
    fn blank_cell(&self, segment: Segment) -> Option<usize> {
        match *self.state_kind {
            StateKind::Tiles(_) => Some(self.perfect_hash.blank_cell(segment)),
            StateKind::Items(_) => None,
        }
    }

    /// Converts a board from the form of [`PerfectHash::board_at`] to the form that users see.
    pub(super) fn position(&self, cell_of: &[u8]) -> Result<Position, Malformed> {
        const MOVED_SPARE: Malformed = Malformed("it holds a state that moves a spare tile");
        let home_in_cell = inverse(cell_of);
        let goal = match &*self.state_kind {
            StateKind::Items(start) => {
                let homes = &home_in_cell[..start.len()];
                let items = homes
                    .iter()
                    .map(|&home| start.get(usize::from(home)).copied());
                let items: Option<Vec<u8>> = items.collect();
                return items.map(Position::Arrangement).ok_or(MOVED_SPARE);
            }
            StateKind::Tiles(goal) => goal.tiles(),
        };
        let mut tiles = Vec::with_capacity(goal.len());
        for &home in &home_in_cell[..goal.len()] {
            tiles.push(*goal.get(usize::from(home)).ok_or(MOVED_SPARE)?);
        }
        let board = Board::new(tiles).map_err(|_| MOVED_SPARE)?;
        Ok(Position::Board(board))
    }
}

impl Engine for BlockEngine {
    fn stages(&self) -> &'static [Stage] {
        &[Stage::Layer]
    }

    fn memory_per_thread(&self) -> u64 {
        memory::least_per_thread(self.blocks(), self.perfect_hash.most_moves())
    }

    fn seed(&self, draft: &mut Draft) {
        // A tile that is left out of the list is at home, so the empty list is the solved board.
        let solved = self.perfect_hash.address(&[]);
        let mut block = Block::EMPTY;
        block.0[solved.word] = 1 << solved.bit;
        self.with_scratch(|scratch| {
            scratch.builder.clear();
            scratch.builder.push(self.cpu, solved.block, &block);
            self.write_segment(solved.segment, &scratch.builder, &mut scratch.codec, draft);
        });
    }

    fn plan(&self, step: &Step, open: &KeySet) -> Result<Vec<Task>> {
        plan::plan(&self.perfect_hash, step, open)
    }

    fn prepare<'a>(&'a self, step: &'a Step, task: &'a Task) -> Result<Box<dyn Job + 'a>> {
        Ok(Box::new(BlockJob::prepare(self, step, task)?))
    }

    fn audit(&self, guards: Guards) -> Result<()> {
        let intact = self.perfect_hash.is_intact() && self.state_kind.is_intact();
        guards.require(Guard::BlockTables, intact, "the rules of the puzzle")?;
        guards.require(Guard::BlockTables, self.tables.is_intact(), "a move table")?;
        let intact = kernel::fingerprint_constants() == self.constants;
        guards.require(Guard::BlockTables, intact, "a table of the program itself")
    }

    fn expose_tables(&mut self, guards: Guards) {
        guards.expose(Site::PerfectHash, |random| {
            self.perfect_hash.unguarded().flip(random)
        });
        self.tables.expose(guards);
        // The constants cannot be written to, so a test flips their fingerprint instead.
        guards.expose(Site::KernelConstants, |random| {
            self.constants ^= 1 << (random % 64)
        });
    }

    fn count(&self, entry: &Entry, bytes: &[u8], tally: &mut Tally) -> Result<(), Malformed> {
        let mut states = 0;
        let segment = self.for_each_block(entry, bytes, &mut |_, _, block| {
            states += block.0.iter().map(|word| word.count_ones()).sum::<u32>();
        })?;
        self.tally(segment, states.into(), tally);
        if entry.states != u64::from(states) {
            return Err(Malformed("it holds another number of states than listed"));
        }
        Ok(())
    }

    fn states_in(&self, entry: &Entry) -> u64 {
        entry.states.saturating_mul(self.states_per_bit(entry))
    }

    fn select(
        &self,
        entry: &Entry,
        bytes: &[u8],
        numbers: &[u64],
        visit: Visitor,
    ) -> Result<(), Malformed> {
        self.select_states(entry, bytes, numbers, visit)
    }

    fn visit(
        &self,
        entry: &Entry,
        bytes: &[u8],
        visit: &mut dyn FnMut(Position),
    ) -> Result<(), Malformed> {
        // The walk over the blocks cannot be stopped, so the first error is kept until it ends.
        let mut outcome = Ok(());
        let mut visit_board = |board: &[u8]| match self.position(board) {
            Ok(position) => visit(position),
            Err(error) if outcome.is_ok() => outcome = Err(error),
            Err(_) => {}
        };
        self.for_each_block(entry, bytes, &mut |segment, block, bitmap| {
            let stands_for_image = self.perfect_hash.image(segment).is_some();
            for (word, &bits) in bitmap.0.iter().enumerate() {
                // The top four bits of a word stand for no board. Only damage can have set them.
                for bit in ones(bits & ((1 << BITS) - 1)) {
                    let board = self.perfect_hash.board_at(Address {
                        segment,
                        block,
                        word,
                        bit,
                    });
                    visit_board(&board);
                    if stands_for_image {
                        visit_board(&self.perfect_hash.reflect(&board));
                    }
                }
            }
        })?;
        outcome
    }
}
