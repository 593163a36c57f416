//! What the block engine needs to know of the way in which states get their addresses.
//!
//! There are two such ways. [`Boards`](super::boards::Boards) is for states in which all tiles or
//! items are told apart, and [`PatternHash`](super::pattern::PatternHash) is for pattern spaces.
//! The planning, the jobs, the kernels, the codec and the guards are the same for both.

use super::address::{Address, Segment, SegmentGroup};
use super::kernel::{BlockCount, Routes};
use super::levels::LevelTables;
use crate::error::Malformed;
use crate::puzzle::Position;
use crate::store::{Key, Tally};
use std::hash::Hash;

/// A way to give each state an [`Address`], such that a move takes all states of a block to one
/// block, and all states of a word to one word.
pub(crate) trait Addressing: Hash + Send + Sync {
    /// What a job must remember of each way from a source into a target.
    type Route: Copy + Hash + Send + Sync;

    /// Makes the tables of what moves do to words and bits.
    fn level_tables(&self) -> LevelTables;

    /// One more than the highest number that a block can have. `tables` are this addressing's.
    fn blocks(&self, tables: &LevelTables) -> usize;

    /// The least memory with which one thread can work.
    fn memory_per_thread(&self, tables: &LevelTables) -> u64;

    /// About the most sources that a segment has.
    fn most_sources(&self) -> usize;

    /// How many times heavier than usual a task should be. A task decodes a source once for all its
    /// targets, so heavy tasks pay where each source has many targets and is only partly moved.
    fn task_scale(&self) -> u64 {
        1
    }

    /// Whether it is certain that no move joins two states of one layer.
    fn is_bipartite(&self) -> bool;

    /// The address of the state at depth 0.
    fn start(&self) -> Address;

    /// The segment that a key from a file names. It is `None` unless such a segment is stored.
    fn segment(&self, key: Key) -> Option<Segment>;

    /// The segments of `group` that can hold states at `depth`, in the order of their keys.
    fn members(&self, group: SegmentGroup, depth: usize) -> impl Iterator<Item = Segment>;

    /// The stored segments that may hold states one move from those of `segment`. A segment can
    /// come more than once.
    fn neighbours(&self, segment: Segment) -> impl Iterator<Item = Segment>;

    /// The ways into `target`, each with the stored segment that it comes from.
    fn links(&self, target: Segment) -> impl Iterator<Item = (Segment, Self::Route)>;

    /// Says where the blocks of the sources go when `target` is built at `depth`. `routes` are those
    /// of its [links](Addressing::links) whose sources have states.
    fn routes<'a>(
        &'a self,
        target: Segment,
        depth: usize,
        routes: &'a [Self::Route],
    ) -> impl Routes + 'a;

    /// Whether a source needs its [split pair](super::split_pair) exchanged before it takes `route`.
    fn exchanges_split_pair(&self, _route: &Self::Route) -> bool {
        false
    }

    /// Whether each state of `segment` also stands for its mirror image, which is not stored.
    fn has_image(&self, segment: Segment) -> bool;

    /// Counts the states of a stored segment, and also their mirror images if those are not stored.
    /// It has `states` states, which `blocks` splits by block.
    fn tally(
        &self,
        segment: Segment,
        states: u64,
        blocks: &[BlockCount],
        tally: &mut Tally,
    ) -> Result<(), Malformed>;

    /// The state at `address`, or its mirror image if `mirrored`, in the form that users see.
    fn position(&self, address: Address, mirrored: bool) -> Result<Position, Malformed>;

    /// Flips a bit of the rules, for a test of the guards.
    fn flip(&mut self, random: u64);

    /// Flips a bit of a route, for a test of the guards.
    fn flip_route(route: &mut Self::Route, random: u64);
}
