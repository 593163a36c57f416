//! Spaces of arrangements, with no blank, that the block engine can search.

use crate::error::{Error, Result};
use serde::{Deserialize, Serialize};

/// Distinct items in a row of places, and the moves that rearrange them: a Cayley graph.
///
/// ```
/// use puzgraph_engine::{Permutations, Search};
///
/// let swaps = Permutations::new("three items, adjacent swaps", vec![vec![1, 0, 2], vec![0, 2, 1]])?;
/// assert_eq!(Search::permutations(&swaps).run()?.counts, [1, 2, 2, 1]);
/// # Ok::<(), puzgraph_engine::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Permutations {
    name: String,
    moves: Vec<Vec<u8>>,
}

#[derive(Deserialize)]
struct Unchecked {
    name: String,
    moves: Vec<Vec<u8>>,
}

impl TryFrom<Unchecked> for Permutations {
    type Error = Error;

    fn try_from(Unchecked { name, moves }: Unchecked) -> Result<Self> {
        Self::new(name, moves)
    }
}

impl Permutations {
    /// The most places.
    pub const MAX_PLACES: usize = 19;
    /// The most moves.
    pub const MAX_MOVES: usize = 200;

    /// A space in which `moves[m][place]` is where move `m` takes the item on `place`.
    ///
    /// The inverse of each move must be a move too: a search that keeps only its newest layers relies on that.
    pub fn new(name: impl Into<String>, moves: Vec<Vec<u8>>) -> Result<Self> {
        let refuse = |cause: String| Err(Error::Unsupported(cause));
        let places = moves.first().map_or(0, Vec::len);
        if !(1..=Self::MAX_PLACES).contains(&places) || moves.len() > Self::MAX_MOVES {
            return refuse(format!(
                "give 1 to {} moves of 1 to {} places",
                Self::MAX_MOVES,
                Self::MAX_PLACES
            ));
        }
        if let Some(bad) = moves
            .iter()
            .position(|to| to.len() != places || !is_permutation(to))
        {
            return refuse(format!(
                "move {bad} is no permutation; list each of 0 to {} once",
                places - 1
            ));
        }
        if let Some(lone) = moves.iter().position(|to| !moves.contains(&inverse(to))) {
            return refuse(format!("no move undoes move {lone}; add its inverse"));
        }
        Ok(Self {
            name: name.into(),
            moves,
        })
    }

    /// What the space is called in reports.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of places, and of items.
    pub fn places(&self) -> usize {
        self.moves[0].len()
    }

    /// The moves, as they were given.
    pub fn moves(&self) -> &[Vec<u8>] {
        &self.moves
    }
}

/// Whether `list` holds each number below its length.
pub(crate) fn is_permutation(list: &[u8]) -> bool {
    (0..list.len()).all(|value| list.iter().any(|&held| usize::from(held) == value))
}

pub(crate) fn inverse(permutation: &[u8]) -> Vec<u8> {
    let mut inverse = vec![0; permutation.len()];
    (0..)
        .zip(permutation)
        .for_each(|(from, &to)| inverse[usize::from(to)] = from);
    inverse
}

pub(crate) fn is_odd(permutation: &[u8]) -> bool {
    let inversions = |(at, value): (usize, &u8)| {
        permutation[..at]
            .iter()
            .filter(|&earlier| earlier > value)
            .count()
    };
    permutation
        .iter()
        .enumerate()
        .map(inversions)
        .sum::<usize>()
        % 2
        == 1
}
