//! Listing what a job must do: its targets, their inputs, and the entries to be fetched for them.
//!
//! Most stored segments are inputs of several targets, and are fetched once for all of them. But
//! where a state has many moves, the inputs of even one segment group can outgrow a thread's
//! memory. The targets are therefore divided into *batches*, whose entries are fetched one batch at
//! a time. Most jobs have a single batch.

use super::address::{Segment, SegmentGroup};
use super::addressing::Addressing;
use crate::error::Result;
use crate::guard::{Guard, Guards, Site, fingerprint};
use crate::store::{Extent, Finder};
use crate::sweep::{Step, Task};
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};

/// What the user is told has changed, if one of these lists fails a check.
const A_LIST: &str = "a task's list of segments";

/// The part that a stored segment plays in a target.
#[derive(Clone, Copy, Hash)]
pub(super) enum Role<Route> {
    /// Its states are moved and then added.
    Source(Route),
    /// It is the target's segment in the previous layer.
    Previous,
    /// It is the target's segment in the current layer.
    Current,
}

/// A stored segment that goes into a target.
#[derive(Hash)]
pub(super) struct Input<Route> {
    /// Its index among the entries of the target's batch.
    pub entry: usize,
    pub role: Role<Route>,
}

/// A segment to be built.
#[derive(Hash)]
pub(super) struct Target {
    pub segment: Segment,
    /// Its part of the list of inputs.
    pub inputs: Range<usize>,
}

/// Some targets, and the entries that they need, as parts of the two lists.
#[derive(Hash)]
pub(super) struct Batch {
    pub targets: Range<usize>,
    extents: Range<usize>,
}

/// An extent that can be fingerprinted. The pack's record has a fingerprint of its own, so only its
/// address counts here.
struct ListedExtent<'a>(Extent<'a>);

impl Hash for ListedExtent<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0.pack, state);
        self.0.entry.hash(state);
    }
}

/// A list whose items are guarded from the moment at which each is added.
pub(super) struct CheckedList<T> {
    items: Vec<T>,
    /// The sum of the fingerprints of the items.
    sum: u64,
}

impl<T: Hash> CheckedList<T> {
    fn new() -> Self {
        let items = Vec::new();
        Self { items, sum: 0 }
    }

    fn push(&mut self, item: T) {
        self.sum = self.sum.wrapping_add(fingerprint(&item));
        self.items.push(item);
    }

    fn is_intact(&self) -> bool {
        self.items
            .iter()
            .map(fingerprint)
            .fold(0, u64::wrapping_add)
            == self.sum
    }
}

impl<T> Deref for CheckedList<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

/// All that one job must do.
pub(super) struct WorkList<'a, A: Addressing> {
    /// The targets, in the order of their keys.
    pub targets: CheckedList<Target>,
    /// The inputs of all targets, one target after another.
    pub inputs: CheckedList<Input<A::Route>>,
    /// There is always at least one.
    pub batches: CheckedList<Batch>,
    extents: CheckedList<ListedExtent<'a>>,
}

impl<'a, A: Addressing> WorkList<'a, A> {
    /// Lists the work of `task`. A batch ends once its entries take `batch_bytes` or more.
    pub fn new(addressing: &A, step: &'a Step, task: &Task, batch_bytes: usize) -> Result<Self> {
        let mut list = Self {
            targets: CheckedList::new(),
            inputs: CheckedList::new(),
            batches: CheckedList::new(),
            extents: CheckedList::new(),
        };
        let is_bipartite = addressing.is_bipartite();
        let mut current = LayerLookup::new(step.current.finder(step.store));
        let mut previous = LayerLookup::new(step.previous.finder(step.store));

        let members = |&group: &u64| addressing.members(SegmentGroup(group), step.depth.index());
        for segment in task.groups.iter().flat_map(members) {
            if current.bytes + previous.bytes >= batch_bytes {
                list.end_batch();
                current.forget();
                previous.forget();
            }
            let first_input = list.inputs.len();
            for (source, route) in addressing.links(segment) {
                list.add_input(&mut current, source, Role::Source(route))?;
            }
            if list.inputs.len() == first_input {
                // No state moves into this segment, so it stays empty.
                continue;
            }
            list.add_input(&mut previous, segment, Role::Previous)?;
            if !is_bipartite {
                list.add_input(&mut current, segment, Role::Current)?;
            }
            let inputs = first_input..list.inputs.len();
            list.targets.push(Target { segment, inputs });
        }
        list.end_batch();
        Ok(list)
    }

    /// Adds an input to the target that is being listed, unless `layer` has no such segment.
    fn add_input(
        &mut self,
        layer: &mut LayerLookup<'a>,
        segment: Segment,
        role: Role<A::Route>,
    ) -> Result<()> {
        let first_extent = self.batches.last().map_or(0, |batch| batch.extents.end);
        let index = match layer.listed.get(&segment) {
            Some(&Listed { index, check }) if check == fingerprint(&(segment, index)) => index,
            Some(_) => return Err(Guards::fault(A_LIST)),
            None => {
                let Some(extent) = layer.finder.find(segment.key())? else {
                    return Ok(());
                };
                let index = self.extents.len();
                let check = fingerprint(&(segment, index));
                layer.listed.insert(segment, Listed { index, check });
                layer.bytes += extent.entry.len as usize;
                self.extents.push(ListedExtent(extent));
                index
            }
        };
        let entry = index - first_extent;
        self.inputs.push(Input { entry, role });
        Ok(())
    }

    /// Makes a batch of all that has been listed since the last one.
    fn end_batch(&mut self) {
        let last = self.batches.last();
        self.batches.push(Batch {
            targets: last.map_or(0, |batch| batch.targets.end)..self.targets.len(),
            extents: last.map_or(0, |batch| batch.extents.end)..self.extents.len(),
        });
    }

    /// The inputs of `target`.
    pub fn inputs_of(&self, target: &Target) -> &[Input<A::Route>] {
        &self.inputs[target.inputs.clone()]
    }

    /// The entries that `batch` needs.
    pub fn extents_of(&self, batch: &Batch) -> impl Iterator<Item = Extent<'a>> {
        let listed = &self.extents[batch.extents.clone()];
        listed.iter().map(|listed| listed.0)
    }

    /// For each entry of `batch`, the index of the last target that needs it. A flipped bit in the
    /// result can only change when an entry is decoded.
    pub fn last_uses(&self, batch: &Batch) -> Vec<usize> {
        let mut last_use = vec![0; batch.extents.len()];
        for index in batch.targets.clone() {
            for input in self.inputs_of(&self.targets[index]) {
                last_use[input.entry] = index;
            }
        }
        last_use
    }

    /// Fails if a bit has flipped in any of the lists.
    pub fn audit(&self, guards: Guards) -> Result<()> {
        let intact = self.targets.is_intact()
            && self.inputs.is_intact()
            && self.batches.is_intact()
            && self.extents.is_intact();
        guards.require(Guard::WorkLists, intact, A_LIST)
    }

    /// Fails unless `fetched`, which is the store's copy of the extents of `batch`, equals them.
    pub fn audit_copy(&self, batch: &Batch, fetched: &[Extent], guards: Guards) -> Result<()> {
        let mut pairs = self.extents_of(batch).zip(fetched);
        let intact =
            pairs.all(|(own, copy)| std::ptr::eq(own.pack, copy.pack) && own.entry == copy.entry);
        guards.require(Guard::WorkLists, intact, A_LIST)
    }

    /// Lets a test flip a bit of the lists while the job waits for a worker.
    pub fn expose_waiting(&mut self, guards: Guards) {
        if self.targets.is_empty() {
            return;
        }
        guards.expose(Site::WaitingWorkList, |random| {
            let at = (random >> 8) as usize;
            let (targets, inputs) = (self.targets.len(), self.inputs.len());
            match random % 4 {
                0 => self.targets.items[at % targets].inputs.end ^= 1,
                1 => self.inputs.items[at % inputs].entry ^= 1,
                2 => self.batches.items[0].targets.end ^= 1,
                _ => self.extents.items[0].0.entry.states ^= 1,
            }
        });
    }

    /// Lets a test flip a bit of a route once the job has begun.
    pub fn expose_in_use(&mut self, guards: Guards) {
        for input in &mut self.inputs.items {
            if let Role::Source(route) = &mut input.role {
                guards.expose(Site::SlotMove, |random| A::flip_route(route, random));
            }
        }
    }
}

/// Looks up segments in one layer. It remembers those that the last batch has listed, so that each
/// is fetched only once however many targets need it.
struct LayerLookup<'a> {
    finder: Finder<'a>,
    listed: HashMap<Segment, Listed>,
    /// The size of the entries of `listed`.
    bytes: usize,
}

/// Where a segment is in the list of extents.
struct Listed {
    index: usize,
    /// The fingerprint of the segment and the index together.
    check: u64,
}

impl<'a> LayerLookup<'a> {
    fn new(finder: Finder<'a>) -> Self {
        Self {
            finder,
            listed: HashMap::new(),
            bytes: 0,
        }
    }

    fn forget(&mut self) {
        self.listed.clear();
        self.bytes = 0;
    }
}
