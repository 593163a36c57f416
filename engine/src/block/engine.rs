//! The block engine as the rest of the crate sees it: an implementation of [`Engine`].

use super::address::{Address, Segment};
use super::addressing::Addressing;
use super::bit_sets::ones;
use super::boards::{Boards, StateKind};
use super::codec::Codec;
use super::decoded::decode_and_check;
use super::job::BlockJob;
use super::kernel::{self, BITS, Block, BlockCount, Processor, SegmentBuilder, SparseSegment};
use super::levels::LevelTables;
use super::memory;
use super::perfect_hash::PerfectHash;
use super::plan;
use super::scratch::{Scratch, ScratchPool};
use crate::error::{Malformed, Result};
use crate::guard::{Checked, Guard, Guards, Site};
use crate::puzzle::Position;
use crate::store::{Draft, Entry, KeySet, Stage, Tally};
use crate::sweep::{Engine, Job, MemoryNeed, Step, Task, Visitor};
use std::sync::OnceLock;

/// The block engine for one space of states, which `A` gives their addresses.
pub(crate) struct BlockEngine<A = Boards> {
    addressing: Checked<A>,
    pub(super) tables: LevelTables,
    pub(super) cpu: Processor,
    /// The fingerprint that the kernels' constant tables had when the process first looked.
    constants: u64,
    scratch: ScratchPool,
}

impl BlockEngine {
    /// The engine for one puzzle and one layout.
    pub fn new(perfect_hash: PerfectHash, state_kind: StateKind, cpu: Processor) -> Self {
        let boards = Boards {
            perfect_hash,
            state_kind,
        };
        Self::with_addressing(boards, cpu)
    }

    pub fn perfect_hash(&self) -> &PerfectHash {
        &self.addressing.perfect_hash
    }
}

impl<A: Addressing> BlockEngine<A> {
    pub fn with_addressing(addressing: A, cpu: Processor) -> Self {
        static FIRST_CONSTANTS: OnceLock<u64> = OnceLock::new();
        let tables = addressing.level_tables();
        let scratch = ScratchPool::new(cpu, addressing.blocks(&tables));
        Self {
            addressing: Checked::new(addressing),
            tables,
            cpu,
            constants: *FIRST_CONSTANTS.get_or_init(kernel::fingerprint_constants),
            scratch,
        }
    }

    pub(super) fn addressing(&self) -> &A {
        &self.addressing
    }

    /// The number of blocks in a segment.
    pub fn blocks(&self) -> usize {
        self.addressing.blocks(&self.tables)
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
        let Some(segment) = self.addressing.segment(entry.key) else {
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
    ///
    /// Returns whether each of its blocks stands for states. One that does not takes a flipped bit.
    pub(super) fn write_segment(
        &self,
        segment: Segment,
        built: &SegmentBuilder,
        codec: &mut Codec,
        draft: &mut Draft,
    ) -> bool {
        let states = built.states();
        if states == 0 {
            return true;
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
        let mut counted = Ok(());
        draft.count_states(|tally| {
            let blocks = built.block_counts();
            counted = self.addressing.tally(segment, states, blocks, tally);
        });
        counted.is_ok()
    }
}

impl<A: Addressing> Engine for BlockEngine<A> {
    fn stages(&self) -> &'static [Stage] {
        &[Stage::Layer]
    }

    fn memory_per_thread(&self) -> u64 {
        self.addressing.memory_per_thread(&self.tables)
    }

    fn memory_need(&self) -> MemoryNeed {
        let safe = self.memory_per_thread();
        let with_few_moves = memory::least_per_thread(self.blocks(), memory::FEW_MOVES);
        MemoryNeed {
            safe,
            least: safe.min(with_few_moves),
        }
    }

    fn seed(&self, draft: &mut Draft) {
        let solved = self.addressing.start();
        let mut block = Block::EMPTY;
        block.0[solved.word] = 1 << solved.bit;
        self.with_scratch(|scratch| {
            scratch.builder.clear();
            scratch.builder.push(self.cpu, solved.block, &block);
            self.write_segment(solved.segment, &scratch.builder, &mut scratch.codec, draft);
        });
    }

    fn plan(&self, step: &Step, open: &KeySet) -> Result<Vec<Task>> {
        plan::plan(self.addressing(), step, open)
    }

    fn prepare<'a>(&'a self, step: &'a Step, task: &'a Task) -> Result<Box<dyn Job + 'a>> {
        Ok(Box::new(BlockJob::prepare(self, step, task)?))
    }

    fn audit(&self, guards: Guards) -> Result<()> {
        let intact = self.addressing.is_intact();
        guards.require(Guard::BlockTables, intact, "the rules of the puzzle")?;
        guards.require(Guard::BlockTables, self.tables.is_intact(), "a move table")?;
        let intact = kernel::fingerprint_constants() == self.constants;
        guards.require(Guard::BlockTables, intact, "a table of the program itself")
    }

    fn expose_tables(&mut self, guards: Guards) {
        guards.expose(Site::PerfectHash, |random| {
            self.addressing.unguarded().flip(random)
        });
        self.tables.expose(guards);
        // The constants cannot be written to, so a test flips their fingerprint instead.
        guards.expose(Site::KernelConstants, |random| {
            self.constants ^= 1 << (random % 64)
        });
    }

    fn count(&self, entry: &Entry, bytes: &[u8], tally: &mut Tally) -> Result<(), Malformed> {
        let mut blocks = Vec::new();
        let segment = self.for_each_block(entry, bytes, &mut |_, number, bitmap| {
            let states: u32 = bitmap.0.iter().map(|word| word.count_ones()).sum();
            blocks.push(BlockCount {
                block: number as u16,
                states: states as u16,
            });
        })?;
        let states = blocks.iter().map(|count| u64::from(count.states)).sum();
        self.addressing.tally(segment, states, &blocks, tally)?;
        if entry.states != states {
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
        let mut visit_state = |address, mirrored| match self.addressing.position(address, mirrored)
        {
            Ok(position) => visit(position),
            Err(error) if outcome.is_ok() => outcome = Err(error),
            Err(_) => {}
        };
        self.for_each_block(entry, bytes, &mut |segment, block, bitmap| {
            let stands_for_image = self.addressing.has_image(segment);
            for (word, &bits) in bitmap.0.iter().enumerate() {
                // The top four bits of a word stand for no board. Only damage can have set them.
                for bit in ones(bits & ((1 << BITS) - 1)) {
                    let address = Address {
                        segment,
                        block,
                        word,
                        bit,
                    };
                    visit_state(address, false);
                    if stands_for_image {
                        visit_state(address, true);
                    }
                }
            }
        })?;
        outcome
    }
}
