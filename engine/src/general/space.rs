//! A library user's own space, and what a run keeps of it.

use super::key;
use super::{General, Rank, States, U192};
use crate::error::{Error, Result};
use crate::store::Key;
use crate::sweep::Engine;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, VecDeque};

/// So many of a space's moves are checked before it is searched.
const EXAMINED_MOVES: usize = 1000;

/// A set of states, each known by a number, and the moves between them.
///
/// Every move must have an inverse: the search forgets all but its last two layers, and would go round a one-way
/// cycle again. Ranks need not be dense, but a search is faster and smaller when they are, and when most moves change
/// only a rank's low digits.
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
///     fn neighbours(&self, rank: u64, visit: impl FnMut(u64)) {
///         (0..self.0).map(|switch| rank ^ 1 << switch).for_each(visit);
///     }
/// }
///
/// assert_eq!(Search::space(Switches(4)).run()?.counts, [1, 4, 6, 4, 1]);
/// # Ok::<(), puzgraph_engine::Error>(())
/// ```
pub trait Space: Send + Sync {
    /// `u64`, `u128` or [`U192`]. The narrowest that fits is the fastest.
    type Rank: Rank;

    /// Says which space this is, with every parameter that affects its ranks or moves. A run is resumed only by a
    /// space of the same name.
    fn name(&self) -> String;

    /// The state at depth 0.
    fn start(&self) -> Self::Rank;

    /// A number above every rank.
    fn bound(&self) -> Self::Rank;

    /// Visits each state that is one move from `rank`, in any order. Repeats do no harm.
    fn neighbours(&self, rank: Self::Rank, visit: impl FnMut(Self::Rank));

    /// Whether no move joins two states of the same depth. Saying so saves reading one layer, and gives wrong counts
    /// if it is not true.
    fn bipartite(&self) -> bool {
        false
    }
}

/// What a run records of a [`Space`]: all but its moves.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SpaceRecord {
    pub name: String,
    start: Key,
    pub bound: Key,
}

/// The engine for a user's space, unless the space breaks a promise near its start.
pub(crate) fn for_space<'a>(space: impl Space + 'a) -> Result<Box<dyn Engine + 'a>> {
    examine(&space)?;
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

    /// An engine that can read the space's layers, but build none.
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

    /// Fails if more states were found than there are ranks, as the search would then never end.
    pub fn check_total(&self, states: u64) -> Result<()> {
        if Key::from(states) <= self.bound {
            return Ok(());
        }
        let cause = "some state was counted twice; give every move an inverse, and see whether the space is bipartite";
        Err(Error::Unsupported(format!("{}: {cause}", self.name)))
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

    fn expand(&self, _: &[U192], _: &mut Vec<U192>) -> Result<()> {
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

    fn expand(&self, ranks: &[S::Rank], children: &mut Vec<S::Rank>) -> Result<()> {
        ranks
            .iter()
            .for_each(|&rank| self.neighbours(rank, |child| children.push(child)));
        within_bound(self, children)
    }
}

fn within_bound<S: Space>(space: &S, ranks: &[S::Rank]) -> Result<()> {
    let bound = space.bound();
    let Some(rank) = ranks.iter().find(|&&rank| rank >= bound) else {
        return Ok(());
    };
    Err(Error::Unsupported(format!(
        "{}: a state has rank {rank}; keep ranks below the bound, {bound}",
        space.name()
    )))
}

/// Tries the space's promises on the states nearest its start: a broken one would give wrong counts in silence.
fn examine<S: Space>(space: &S) -> Result<()> {
    let broken = |cause: String| Err(Error::Unsupported(format!("{}: {cause}", space.name())));
    let neighbours = |rank| {
        let mut children = Vec::new();
        space.expand(&[rank], &mut children).map(|()| children)
    };
    let start = space.start();
    within_bound(space, &[start])?;
    let (mut depths, mut queue, mut moves) =
        (BTreeMap::from([(start, 0)]), VecDeque::from([start]), 0);
    while let Some(rank) = queue.pop_front() {
        let depth = depths[&rank];
        for child in neighbours(rank)? {
            if !neighbours(child)?.contains(&rank) {
                return broken(format!(
                    "a move leads from rank {rank} to {child}, but none back; add its inverse"
                ));
            }
            let child_depth = *depths.entry(child).or_insert_with(|| {
                queue.push_back(child);
                depth + 1
            });
            if child_depth == depth && space.bipartite() {
                return broken(format!(
                    "a move joins ranks {rank} and {child} of one depth; do not call it bipartite"
                ));
            }
            moves += 1;
            if moves == EXAMINED_MOVES {
                return Ok(());
            }
        }
    }
    Ok(())
}
