//! Puzzles without a blank, whose moves are fixed permutations, and helpers for permutations.
//!
//! A permutation of `n` things is a list that holds each of the numbers below `n` once.

use crate::error::{Error, Result};
use serde::{Deserialize, Serialize};

/// Distinct items in a row of places, and the moves that rearrange them. The states and moves form
/// a Cayley graph, which the block engine can search.
///
/// ```
/// use puzgraph_engine::{Permutations, Search};
///
/// let moves = vec![vec![1, 0, 2], vec![0, 2, 1]];
/// let swaps = Permutations::new("three items, adjacent swaps", moves)?;
/// assert_eq!(Search::permutations(&swaps).run()?.counts, [1, 2, 2, 1]);
/// # Ok::<(), puzgraph_engine::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Permutations {
    name: String,
    moves: Vec<Vec<u8>>,
}

/// The fields as they are read from a file, before [`Permutations::new`] has checked them.
#[derive(Deserialize)]
struct Unchecked {
    name: String,
    moves: Vec<Vec<u8>>,
}

impl TryFrom<Unchecked> for Permutations {
    type Error = Error;

    fn try_from(fields: Unchecked) -> Result<Self> {
        Self::new(fields.name, fields.moves)
    }
}

impl Permutations {
    /// The most places that a space can have.
    pub const MAX_PLACES: usize = 19;
    /// The most moves that a space can have.
    pub const MAX_MOVES: usize = 200;

    /// A space in which `moves[m][place]` is where move `m` takes the item on `place`.
    ///
    /// The inverse of each move must be a move too. A search that keeps only its newest layers
    /// relies on this, since it means that no move leads back by more than one layer.
    pub fn new(name: impl Into<String>, moves: Vec<Vec<u8>>) -> Result<Self> {
        let places = moves.first().map_or(0, Vec::len);
        if !(1..=Self::MAX_PLACES).contains(&places) || moves.len() > Self::MAX_MOVES {
            return Err(Error::Unsupported(format!(
                "give 1 to {} moves of 1 to {} places",
                Self::MAX_MOVES,
                Self::MAX_PLACES
            )));
        }
        for (index, permutation) in moves.iter().enumerate() {
            if permutation.len() != places || !is_permutation(permutation) {
                return Err(Error::Unsupported(format!(
                    "move {index} is no permutation; list each of 0 to {} once",
                    places - 1
                )));
            }
        }
        for (index, permutation) in moves.iter().enumerate() {
            if !moves.contains(&inverse(permutation)) {
                return Err(Error::Unsupported(format!(
                    "no move undoes move {index}; add its inverse"
                )));
            }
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

/// The permutation that undoes `permutation`.
pub(crate) fn inverse(permutation: &[u8]) -> Vec<u8> {
    let mut inverse = vec![0; permutation.len()];
    for (from, &to) in permutation.iter().enumerate() {
        inverse[usize::from(to)] = from as u8;
    }
    inverse
}

/// Whether an odd number of pairs of values are out of order, which means that it takes an odd
/// number of swaps to sort them.
pub(crate) fn is_odd(permutation: &[u8]) -> bool {
    let mut inversions = 0;
    for (index, value) in permutation.iter().enumerate() {
        let earlier = &permutation[..index];
        inversions += earlier.iter().filter(|&other| other > value).count();
    }
    inversions % 2 == 1
}
