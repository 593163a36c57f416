//! Searches of a space that a user of the library defines.
//!
//! This file has the trait that the user implements, the checks that catch a faulty implementation,
//! and the record of a space that a run stores.

use super::{General, Rank, States, Sum, U192, key};
use crate::Depth;
use crate::error::{Error, Result};
use crate::guard::{Guard, Guards};
use crate::store::Key;
use crate::sweep::Engine;
use serde::{Deserialize, Serialize};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};

/// The number of a space's moves that are checked before it is searched.
const CHECKED_MOVES: usize = 1000;

/// A set of states and the moves between them. Each state is known by a number, its *rank*.
///
/// Every move must have an inverse. The search remembers only its last two layers, so it would go
/// round a one-way cycle again and again.
///
/// Ranks need not be dense. But a search is faster and takes less disk if they are, and if most
/// moves change only the low digits of a rank.
///
/// ```
/// use puzgraph_engine::{Search, Space};
///
/// /// A row of switches, of which a move flips one.
/// struct Switches(u32);
///
/// impl Space for Switches {
///     type Rank = u64;
///
///     fn name(&self) -> String {
///         format!("{} switches", self.0)
///     }
///
///     fn start(&self) -> u64 {
///         0
///     }
///
///     fn bound(&self) -> u64 {
///         1 << self.0
///     }
///
///     fn neighbours(&self, rank: u64, mut visit: impl FnMut(u64)) {
///         for switch in 0..self.0 {
///             visit(rank ^ (1 << switch));
///         }
///     }
/// }
///
/// assert_eq!(Search::space(Switches(4)).run()?.counts, [1, 4, 6, 4, 1]);
/// # Ok::<(), puzgraph_engine::Error>(())
/// ```
pub trait Space: Send + Sync {
    /// `u64`, `u128` or [`U192`]. The narrowest that fits is the fastest.
    type Rank: Rank;

    /// Identifies the space. The name should include every parameter that affects the ranks or the
    /// moves, because it is what keeps a different space from resuming this one's run.
    fn name(&self) -> String;

    /// The state at depth 0.
    fn start(&self) -> Self::Rank;

    /// A number above every rank.
    fn bound(&self) -> Self::Rank;

    /// Calls `visit` with each state that is one move from `rank`, in any order. It does no harm
    /// to visit a state more than once.
    fn neighbours(&self, rank: Self::Rank, visit: impl FnMut(Self::Rank));

    /// Whether no move joins two states of the same depth. Returning `true` saves reading one layer
    /// at each depth, but gives wrong counts if there is such a move.
    fn bipartite(&self) -> bool {
        false
    }
}

/// What a run stores about its [`Space`]. The moves are code, and cannot be stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SpaceRecord {
    pub name: String,
    start: Key,
    pub bound: Key,
}

/// The engine for a user's space. This fails if the moves near the start break the rules of
/// [`Space`].
pub(crate) fn for_space<'a>(space: impl Space + 'a) -> Result<Box<dyn Engine + 'a>> {
    check_first_moves(&space)?;
    Ok(General::boxed(space))
}

impl SpaceRecord {
    pub fn of(space: &impl Space) -> Self {
        Self {
            name: space.name(),
            start: key(space.start()),
            bound: key(space.bound()),
        }
    }

    /// An engine that can read the space's layers, but cannot build new ones.
    pub fn engine(&self) -> Box<dyn Engine> {
        General::boxed(self.clone())
    }

    /// The error for work that needs the moves.
    pub fn lacks_moves(&self) -> Error {
        Error::Unsupported(format!(
            "the moves of \"{}\" are not stored; use the program that began the run",
            self.name
        ))
    }

    /// Fails if a search has found more states than there are ranks. That shows a faulty move too
    /// far from the start for the first check, with which the search might never end.
    pub fn check_total(&self, states: u64) -> Result<()> {
        if Key::from(states) <= self.bound {
            return Ok(());
        }
        Err(self.faulty_moves("some state was counted twice"))
    }

    /// The error for a search in which `up` moves led to the layer at `depth`, but `down` led back.
    pub fn unbalanced(&self, depth: Depth, up: u64, down: u64) -> Error {
        self.faulty_moves(&format!(
            "{up} moves lead to depth {depth} and {down} lead back, so a state may be counted twice"
        ))
    }

    fn faulty_moves(&self, symptom: &str) -> Error {
        Error::Unsupported(format!(
            "{}: {symptom}; give every move an inverse, and see whether the space is bipartite",
            self.name
        ))
    }
}

impl States for SpaceRecord {
    type Rank = U192;

    fn start(&self) -> U192 {
        self.start.0
    }

    fn bound(&self) -> U192 {
        self.bound.0
    }

    fn bipartite(&self) -> bool {
        false
    }

    fn expand(&self, _: &[U192], _: &mut Vec<U192>, _: Guards) -> Result<Sum<U192>> {
        Err(self.lacks_moves())
    }
}

impl<S: Space> States for S {
    type Rank = S::Rank;

    fn start(&self) -> S::Rank {
        Space::start(self)
    }

    fn bound(&self) -> S::Rank {
        Space::bound(self)
    }

    fn bipartite(&self) -> bool {
        Space::bipartite(self)
    }

    fn expand(
        &self,
        ranks: &[S::Rank],
        children: &mut Vec<S::Rank>,
        guards: Guards,
    ) -> Result<Sum<S::Rank>> {
        let first = children.len();
        let mut sum = Sum::zero();
        let mut neighbours = Vec::new();
        for &rank in ranks {
            neighbours.clear();
            self.neighbours(rank, |child| {
                neighbours.push(child);
                sum.push(child);
            });
            // A space may name a neighbour twice and the way back once. That is still one move.
            neighbours.sort_unstable();
            for repeated in neighbours.chunk_by(|a, b| a == b) {
                children.push(repeated[0]);
                if repeated.len() > 1 {
                    sum -= Sum::of(&repeated[1..]);
                }
            }
        }
        let children = &children[first..];
        if let Err(error) = check_bound(self, children) {
            let intact = Sum::of(children) == sum;
            guards.require(Guard::RankSets, intact, "the neighbours of some states")?;
            return Err(error);
        }
        Ok(sum)
    }
}

fn check_bound<S: Space>(space: &S, ranks: &[S::Rank]) -> Result<()> {
    let bound = space.bound();
    for &rank in ranks {
        if rank >= bound {
            let cause = format!("a state has rank {rank}; keep ranks below the bound, {bound}");
            return Err(faulty_space(space, &cause));
        }
    }
    Ok(())
}

/// Makes a small breadth-first search in memory, and checks that each move has an inverse and
/// agrees with [`Space::bipartite`]. Either fault would give wrong counts without any error.
fn check_first_moves<S: Space>(space: &S) -> Result<()> {
    let start = space.start();
    check_bound(space, &[start])?;
    let mut depths = BTreeMap::from([(start, 0)]);
    let mut queue = VecDeque::from([start]);
    let mut checked_moves = 0;
    while let Some(rank) = queue.pop_front() {
        let depth = depths[&rank];
        for child in neighbours_of(space, rank)? {
            if !neighbours_of(space, child)?.contains(&rank) {
                let cause = format!(
                    "a move leads from rank {rank} to {child}, but none back; add its inverse"
                );
                return Err(faulty_space(space, &cause));
            }
            if let Entry::Vacant(unseen) = depths.entry(child) {
                unseen.insert(depth + 1);
                queue.push_back(child);
            }
            if depths[&child] == depth && space.bipartite() {
                let cause = format!(
                    "a move joins ranks {rank} and {child} of one depth; do not call it bipartite"
                );
                return Err(faulty_space(space, &cause));
            }
            checked_moves += 1;
            if checked_moves == CHECKED_MOVES {
                return Ok(());
            }
        }
    }
    Ok(())
}

fn neighbours_of<S: Space>(space: &S, rank: S::Rank) -> Result<Vec<S::Rank>> {
    let mut neighbours = Vec::new();
    space.expand(&[rank], &mut neighbours, Guards::default())?;
    Ok(neighbours)
}

fn faulty_space(space: &impl Space, cause: &str) -> Error {
    Error::Unsupported(format!("{}: {cause}", space.name()))
}
