//! The general engine, which searches any [`Space`] by the method of Korf and Schultze (2005).
//!
//! Each state has a number, its *rank*. A layer is stored as its ranks in ascending order, cut into
//! compressed [chunks](chunk). The next layer is built in two sweeps:
//!
//! 1. The first [expands](expand) the states of the current layer. It writes their children as
//!    sorted packs whose ranges overlap, which together are called the *spill*.
//! 2. The second [merges](merge) one range of ranks at a time from all packs of the spill, and
//!    removes the duplicates and the states of earlier layers.
//!
//! Both sweeps get their input from a [`reader`], collect ranks in a [`rank_set`] and pass them to
//! a [`writer`], within the [`limits`] of their memory. A [`sum`] of the ranks goes with them all
//! the way, and shows whether a bit has flipped. The [`plan`] of a sweep keeps its work in
//! proportion to the size of the layer.
//!
//! The engine sees a space through the trait [`States`]. [`space`] implements that for a library
//! user's own space, [`arrangements`] for permutations, [`line`](mod@line) for a tray of one row,
//! and [`sliding`] for any other puzzle, with the help of [`digits`] and [`unrank`].
//! [`mirror`] halves the work on a square.

mod arrangements;
mod bitmap;
mod choice;
mod chunk;
pub(crate) mod digits;
mod expand;
mod gaps;
mod limits;
mod line;
mod merge;
pub(crate) mod mirror;
mod pack_list;
mod plan;
mod rank_set;
mod reader;
mod select;
pub(crate) mod sliding;
mod sort;
mod space;
mod sum;
mod unrank;
pub(crate) mod work;
mod writer;

pub(crate) use arrangements::for_permutations;
pub(crate) use choice::{has_sparse_arrangements, is_sparse};
pub(crate) use mirror::Mirror;
pub use space::Space;
pub(crate) use space::{SpaceRecord, for_space};
pub(crate) use sum::Sum;

use crate::error::{Error, Malformed, Result};
use crate::guard::{Checked, Guard, Guards, Site};
use crate::puzzle::rank::Arithmetic;
use crate::puzzle::{Position, Puzzle, Rank, U192};
use crate::store::{Draft, Edges, Entry, Key, KeyRange, KeySet, Layer, Stage, Tally};
use crate::sweep::{Engine, Job, Step, Task, Visitor};
use chunk::Codec;
use digits::Digits;
use expand::ExpandJob;
use limits::JobLimits;
use line::Line;
use merge::MergeJob;
use mirror::Mirrored;
use pack_list::PackList;
use rank_set::RankSet;
use reader::Reader;
use sliding::Sliding;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use work::WorkCounter;

const MIN_MEMORY_PER_THREAD: u64 = 8 << 20;

/// The engine for a puzzle. It uses the narrowest type of rank that can number the boards.
pub(crate) fn for_puzzle(puzzle: &Puzzle) -> Result<Box<dyn Engine>> {
    if let Some(line) = Line::of(puzzle)? {
        return Ok(General::boxed(line));
    }
    let Some(digits) = Digits::of(puzzle) else {
        return Err(Error::Unsupported(format!(
            "a {} is past the limit of a search, whose boards must be numbered in 192 bits \
             (about 45 cells, or fewer if tiles turn); choose a smaller puzzle",
            puzzle.shape()
        )));
    };
    // Ranks of these widths can number up to 12, 19, 33 and 45 tiles. The second parameter is
    // the number of 8-byte words that it takes to hold a byte for each of those tiles.
    Ok(match digits.bound.bit_len() {
        ..=35 => General::boxed(Sliding::<u64, 2>::new(puzzle, digits)),
        36..=64 => General::boxed(Sliding::<u64, 3>::new(puzzle, digits)),
        65..=128 if digits.homes.len() <= 24 => {
            General::boxed(Sliding::<u128, 3>::new(puzzle, digits))
        }
        65..=128 => General::boxed(Sliding::<u128, 5>::new(puzzle, digits)),
        _ => General::boxed(Sliding::<U192, 6>::new(puzzle, digits)),
    })
}

/// The engine that stores only one of each pair of mirror images, if the puzzle has a [`Mirror`].
pub(crate) fn for_mirrored_puzzle(puzzle: &Puzzle) -> Option<Box<dyn Engine>> {
    let mirror = Mirror::of(puzzle)?;
    Some(match puzzle.cells() {
        ..=16 => General::boxed(Mirrored::<u64, 2>::new(puzzle, mirror)),
        17..=25 => General::boxed(Mirrored::<u128, 3>::new(puzzle, mirror)),
        _ => General::boxed(Mirrored::<U192, 6>::new(puzzle, mirror)),
    })
}

/// The key under which the store files a rank.
fn key<R: Rank>(rank: R) -> Key {
    Key(rank.wide())
}

fn keys<R: Rank>(ranks: &Range<R>) -> KeyRange {
    KeyRange {
        start: key(ranks.start),
        end: key(ranks.end),
    }
}

#[inline(always)]
fn wrapping_add<R: Rank>(a: R, b: R) -> R {
    let (sum, _wrapped) = a.plus(b);
    sum
}

/// What the engine needs to know of the states that it searches. Unlike [`Space`], it works on many
/// ranks at once, which lets a puzzle share work between neighbouring ranks.
pub(crate) trait States: Send + Sync {
    type Rank: Rank;

    /// The state at depth 0.
    fn start(&self) -> Self::Rank;

    /// A number above every rank.
    fn bound(&self) -> Self::Rank;

    /// Whether no move joins two states of the same depth.
    fn bipartite(&self) -> bool;

    /// Appends the neighbours of `ranks` to `children`, in any order. `ranks` is in ascending
    /// order, and every child must be below the bound. There is one child for each move, and as many
    /// moves must lead from one state to another as lead back.
    ///
    /// Returns the sum of the children as they were computed, and not as they lie in `children`.
    fn expand(
        &self,
        ranks: &[Self::Rank],
        children: &mut Vec<Self::Rank>,
        guards: Guards,
    ) -> Result<Sum<Self::Rank>>;

    /// The fingerprint of the tables that the other methods read. A library user's own memory is
    /// out of reach.
    fn fingerprint(&self) -> u64 {
        0
    }

    /// Flips a bit of those tables for a test.
    fn flip_bit(&mut self, _random: u64) {}

    /// A rank near which most children of `rank` lie. A poor guess costs only speed.
    fn typical_child(&self, rank: Self::Rank) -> Self::Rank {
        rank
    }

    /// The state with this rank, as it is shown to the user.
    fn position(&self, rank: Self::Rank) -> Position {
        Position::Rank(rank.wide())
    }

    /// Each rank below this stands for two states: its own, and a mirror image that is not stored.
    /// If there are such ranks, every child stands for two moves.
    fn pairs_end(&self) -> Self::Rank {
        Self::Rank::small(0)
    }

    /// Splits ascending `ranks` into those that stand for two states and those that stand for one.
    fn split_pairs<'r>(&self, ranks: &'r [Self::Rank]) -> (&'r [Self::Rank], &'r [Self::Rank]) {
        let end = self.pairs_end();
        ranks.split_at(ranks.partition_point(|&rank| rank < end))
    }

    /// The second state that a rank below [`States::pairs_end`] stands for.
    fn image_position(&self, rank: Self::Rank) -> Position {
        self.position(rank)
    }

    /// Counts the states that `ranks` stand for in `tally`. A puzzle counts them by the cell of the blank.
    fn tally(&self, ranks: &[Self::Rank], tally: &mut Tally) {
        tally.add(None, ranks.len() as u64);
    }
}

/// The general engine, for ranks of the type `R`.
pub(crate) struct General<'a, R> {
    states: Box<dyn States<Rank = R> + 'a>,
    /// The fingerprint that the tables of `states` had when they were new.
    fingerprint: u64,
    /// The buffers that no job is using. They are large, so each is reused by later jobs.
    spare_buffers: Mutex<Vec<Buffers<R>>>,
    /// What the jobs of the sweep that was planned last have in common.
    shared_plan: Mutex<Arc<SharedPlan<R>>>,
    work: WorkCounter,
}

/// The part of a sweep's plan that is the same for all tasks.
struct SharedPlan<R> {
    limits: Checked<JobLimits>,
    /// Ascending ranks, before each of which a chunk of the spill ends.
    cut_points: Vec<R>,
}

/// The working memory of one job.
struct Buffers<R> {
    codec: Codec<R>,
    children: Vec<R>,
    set: RankSet<R>,
}

impl<'a, R: Rank> General<'a, R> {
    pub(crate) fn boxed(states: impl States<Rank = R> + 'a) -> Box<dyn Engine + 'a> {
        Self::counting_work(states, WorkCounter::default())
    }

    pub(crate) fn counting_work(
        states: impl States<Rank = R> + 'a,
        work: WorkCounter,
    ) -> Box<dyn Engine + 'a> {
        Box::new(Self {
            fingerprint: states.fingerprint(),
            states: Box::new(states),
            spare_buffers: Mutex::default(),
            shared_plan: Mutex::new(Arc::new(SharedPlan {
                limits: Checked::default(),
                cut_points: Vec::new(),
            })),
            work,
        })
    }

    fn lock_shared_plan(&self) -> MutexGuard<'_, Arc<SharedPlan<R>>> {
        self.shared_plan
            .lock()
            .expect("the lock guards no code that panics")
    }

    fn shared_plan(&self, step: &Step) -> Result<Arc<SharedPlan<R>>> {
        let plan = self.lock_shared_plan().clone();
        let intact = plan.limits.is_intact();
        step.guards()
            .require(Guard::Tasks, intact, "the plan of a sweep")?;
        Ok(plan)
    }

    /// About how many ranks are stored for `layer`.
    fn ranks_in(&self, layer: &Layer) -> u64 {
        let states = layer.tally().states;
        if self.has_pairs() {
            states.div_ceil(2)
        } else {
            states
        }
    }

    fn has_pairs(&self) -> bool {
        self.states.pairs_end() > R::small(0)
    }

    fn cut_points(&self, step: &Step, limits: JobLimits) -> Result<Vec<R>> {
        if step.stage == Stage::Layer {
            return Ok(Vec::new());
        }
        let mut points = Vec::new();
        for layer in [&step.previous, &step.current] {
            let keys = plan::cut_points(step, layer, self.ranks_in(layer), limits.cut_points)?;
            points.extend(keys.iter().map(|key| R::narrow(key.0)));
        }
        points.sort();
        Ok(points)
    }

    /// The ranks in `keys`, without those at either end that lie outside all of `packs`. The
    /// tighter the range, the likelier it is to fit in a bitmap.
    fn occupied_range(&self, step: &Step, keys: KeyRange, packs: PackList) -> Result<Range<R>> {
        let mut start = keys.end;
        let mut end = keys.start;
        for number in 0..packs.len() {
            let pack = packs.get(number, step.guards())?;
            start = start.min(pack.first);
            end = end.max(plan::key_after(pack.last));
        }
        // If no pack has any of the keys, this makes the range empty.
        start = start.min(end);
        let bound = self.states.bound();
        let to_rank = |key: Key| R::narrow(key.clamp(keys.start, keys.end).0).min(bound);
        Ok(to_rank(start)..to_rank(end))
    }

    /// The moves that some children stand for, given how many children went to each layer.
    fn moves_of(&self, children: Edges) -> Edges {
        let mut moves = children;
        if self.has_pairs() {
            moves.add(children);
        }
        moves
    }

    /// A reader of the ranks that `layer` has in `range`. It must not be a spill.
    fn layer_reader<'s>(
        &'s self,
        step: &'s Step,
        layer: &'s Layer,
        range: Range<R>,
        limits: JobLimits,
    ) -> Result<Reader<'s, R>> {
        let packs = PackList::of_layer(layer, keys(&range));
        Reader::new(self, step.store, packs, range, limits.read_bytes)
    }

    fn take_buffers(&self) -> Buffers<R> {
        let spare = self.spare_buffers().pop();
        spare.unwrap_or_else(|| Buffers {
            codec: Codec::new(),
            children: Vec::new(),
            set: RankSet::new(),
        })
    }

    /// Lends buffers to a job, which returns whether it has finished. Only then is their set empty,
    /// so that a later job can use them.
    fn with_buffers(&self, job: impl FnOnce(&mut Buffers<R>) -> Result<bool>) -> Result<()> {
        let mut buffers = self.take_buffers();
        match job(&mut buffers) {
            Ok(true) => self.spare_buffers().push(buffers),
            Ok(false) => {}
            Err(error) => {
                // The engine of a user's space outlives a fault, and none of its buffers should.
                self.spare_buffers().clear();
                return Err(error);
            }
        }
        Ok(())
    }

    fn spare_buffers(&self) -> MutexGuard<'_, Vec<Buffers<R>>> {
        self.spare_buffers
            .lock()
            .expect("the lock guards no code that panics")
    }

    /// Decodes one chunk, and passes its ranks to `consume`.
    fn read_chunk(
        &self,
        entry: &Entry,
        bytes: &[u8],
        consume: impl FnOnce(&[R]),
    ) -> Result<(), Malformed> {
        let mut buffers = self.take_buffers();
        let codec = &mut buffers.codec;
        codec.decode(entry, bytes, self.states.bound(), Guards::default())?;
        consume(codec.ranks());
        self.spare_buffers().push(buffers);
        Ok(())
    }
}

impl<R: Rank> Engine for General<'_, R> {
    fn stages(&self) -> &'static [Stage] {
        &[Stage::Spill, Stage::Layer]
    }

    fn memory_per_thread(&self) -> u64 {
        MIN_MEMORY_PER_THREAD
    }

    fn seed(&self, draft: &mut Draft) {
        let start = [self.states.start()];
        Codec::new().push(&start, Stage::Layer, draft, Guards::default());
        draft.count_states(|tally| self.states.tally(&start, tally));
    }

    fn plan(&self, step: &Step, open: &KeySet) -> Result<Vec<Task>> {
        let limits = JobLimits::new::<R>(step.budget, step.stage, self.ranks_in(&step.current));
        *self.lock_shared_plan() = Arc::new(SharedPlan {
            limits: Checked::new(limits),
            cut_points: self.cut_points(step, limits)?,
        });
        if step.stage == Stage::Spill {
            return plan::cut_into_tasks(step, &step.current, open, limits);
        }
        let mut tasks = plan::cut_into_tasks(step, &step.spill, open, limits)?;
        plan::list_spill_packs(step, open, &mut tasks, limits)?;
        Ok(tasks)
    }

    fn prepare<'a>(&'a self, step: &'a Step, task: &'a Task) -> Result<Box<dyn Job + 'a>> {
        Ok(match step.stage {
            Stage::Spill => Box::new(ExpandJob::prepare(self, step, task)?),
            Stage::Layer => Box::new(MergeJob::prepare(self, step, task)?),
        })
    }

    fn audit(&self, guards: Guards) -> Result<()> {
        let intact = self.states.fingerprint() == self.fingerprint;
        guards.require(Guard::RankTables, intact, "a table of moves")
    }

    fn expose_tables(&mut self, guards: Guards) {
        guards.expose(Site::RankTables, |random| self.states.flip_bit(random));
    }

    fn count(&self, entry: &Entry, bytes: &[u8], tally: &mut Tally) -> Result<(), Malformed> {
        self.read_chunk(entry, bytes, |ranks| self.states.tally(ranks, tally))
    }

    fn states_in(&self, entry: &Entry) -> u64 {
        entry.states.saturating_mul(self.states_per_rank(entry))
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
        self.read_chunk(entry, bytes, |ranks| {
            for &rank in ranks {
                visit(self.states.position(rank));
                if rank < self.states.pairs_end() {
                    visit(self.states.image_position(rank));
                }
            }
        })
    }
}
