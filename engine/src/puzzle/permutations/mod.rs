//! Puzzles without a blank, whose moves are fixed permutations, and helpers for permutations.
//!
//! A permutation of `n` things is a list that holds each of the numbers below `n` once.
//!
//! `family` has the well-known sets of generators. `text` reads generators as other programs print
//! them, with the help of `syntax` and `written`. `mirrors` finds their symmetries.

mod family;
pub(crate) mod mirrors;
mod syntax;
mod text;
mod written;

pub use family::Family;
pub use text::GeneratorText;

use crate::error::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fmt;

/// Items in a row of places, and the moves that rearrange them. The states and moves form a Cayley
/// graph, or a Schreier graph if some items are [equal](Permutations::with_start).
///
/// ```
/// use puzgraph_engine::{Permutations, Position, Search};
///
/// let moves = vec![vec![1, 0, 2], vec![0, 2, 1]];
/// let swaps = Permutations::new("three items, adjacent swaps", moves)?;
/// let summary = Search::permutations(&swaps).run()?;
/// assert_eq!(summary.counts, [1, 2, 2, 1]);
/// assert_eq!(summary.farthest_positions(), [Position::Arrangement(vec![2, 1, 0])]);
/// # Ok::<(), puzgraph_engine::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Permutations {
    name: String,
    moves: Vec<Vec<u8>>,
    /// How many moves at the end of the list were not given, but undo one that was.
    added_inverses: usize,
    /// The item on each place at depth 0.
    start: Vec<u8>,
}

/// A space as files hold it. Format 1 has only the name and the moves.
#[derive(Serialize, Deserialize)]
struct Stored {
    name: String,
    #[serde(alias = "generators")]
    moves: Vec<Vec<u8>>,
    #[serde(default)]
    added_inverses: usize,
    #[serde(default)]
    start: Option<Vec<u8>>,
}

impl TryFrom<Stored> for Permutations {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        let mut space = Self::checked(stored.name, stored.moves, Self::MAX_GENERAL_PLACES)?;
        let given = space.moves.len().saturating_sub(stored.added_inverses);
        let (given, added) = space.moves.split_at(given);
        let undoes_a_given_move = |step: &Vec<u8>| given.contains(&inverse(step));
        if !added.iter().all(undoes_a_given_move) {
            let cause = "a move that is listed as an added inverse undoes no generator";
            return Err(Error::Unsupported(cause.into()));
        }
        space.added_inverses = added.len();
        match stored.start {
            Some(start) => space.with_start(start),
            None => Ok(space),
        }
    }
}

impl From<Permutations> for Stored {
    fn from(space: Permutations) -> Self {
        Self {
            name: space.name,
            moves: space.moves,
            added_inverses: space.added_inverses,
            start: Some(space.start),
        }
    }
}

impl Permutations {
    /// The most places that the block engine takes, and so does [`Permutations::new`].
    pub const MAX_PLACES: usize = 19;
    /// The most places that [`Permutations::generated_by`] takes.
    pub const MAX_GENERAL_PLACES: usize = 64;
    /// The most moves that a space can have.
    pub const MAX_MOVES: usize = 200;

    /// A space in which `moves[m][place]` is where move `m` takes the item on `place`.
    ///
    /// The inverse of each move must be a move too. A search that keeps only its newest layers
    /// relies on this, since it means that no move leads back by more than one layer.
    pub fn new(name: impl Into<String>, moves: Vec<Vec<u8>>) -> Result<Self> {
        Self::checked(name.into(), moves, Self::MAX_PLACES)
    }

    /// Like [`Permutations::new`], but it adds the inverses that are missing, and takes more places.
    /// A generator that repeats an earlier one is left out.
    pub fn generated_by(name: impl Into<String>, generators: Vec<Vec<u8>>) -> Result<Self> {
        let places = generators.first().map_or(0, Vec::len);
        let mut moves = Vec::new();
        let mut with_inverses = BTreeSet::new();
        for (number, generator) in (1..).zip(generators) {
            if generator.len() != places || !is_permutation(&generator) {
                return Err(Error::Unsupported(format!(
                    "generator {number} is no permutation; list each number below {places} once"
                )));
            }
            with_inverses.extend([inverse(&generator), generator.clone()]);
            if with_inverses.len() > Self::MAX_MOVES {
                return Err(Error::Unsupported(format!(
                    "generator {number} is past the limit of {} different generators, inverses \
                     included; give fewer",
                    Self::MAX_MOVES
                )));
            }
            if !moves.contains(&generator) {
                moves.push(generator);
            }
        }
        let mut missing: Vec<Vec<u8>> = moves.iter().map(|step| inverse(step)).collect();
        missing.retain(|step| !moves.contains(step));
        let added_inverses = missing.len();
        moves.extend(missing);
        Ok(Self {
            added_inverses,
            ..Self::checked(name.into(), moves, Self::MAX_GENERAL_PLACES)?
        })
    }

    fn checked(name: String, moves: Vec<Vec<u8>>, max_places: usize) -> Result<Self> {
        let places = moves.first().map_or(0, Vec::len);
        if !(1..=max_places).contains(&places) || moves.len() > Self::MAX_MOVES {
            return Err(Error::Unsupported(format!(
                "give 1 to {} moves of 1 to {max_places} places",
                Self::MAX_MOVES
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
            name,
            moves,
            added_inverses: 0,
            start: identity(places),
        })
    }

    /// The same moves, with `items[place]` on each place at depth 0. Equal items are not told apart.
    ///
    /// ```
    /// use puzgraph_engine::{Search, puzzle::Family};
    ///
    /// let space = Family::Coxeter.on(4)?.with_start(vec![0, 0, 1, 1])?;
    /// assert_eq!(Search::permutations(&space).run()?.counts, [1, 1, 2, 1, 1]);
    /// # Ok::<(), puzgraph_engine::Error>(())
    /// ```
    pub fn with_start(self, items: Vec<u8>) -> Result<Self> {
        if items.len() != self.places() {
            return Err(Error::Unsupported(format!(
                "the start has {} for {}; give one item for each place",
                counted(items.len(), "item"),
                counted(self.places(), "place")
            )));
        }
        Ok(Self {
            start: items,
            ..self
        })
    }

    /// What the space is called. Reports add the start and the added inverses, as `Display` does.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of places, and of items.
    pub fn places(&self) -> usize {
        self.moves[0].len()
    }

    /// The moves as they were given, and then the added inverses.
    pub fn moves(&self) -> &[Vec<u8>] {
        &self.moves
    }

    /// The moves that were given.
    pub fn generators(&self) -> &[Vec<u8>] {
        &self.moves[..self.moves.len() - self.added_inverses]
    }

    /// The moves that [`Permutations::generated_by`] has added.
    pub fn added_inverses(&self) -> &[Vec<u8>] {
        &self.moves[self.generators().len()..]
    }

    /// The item on each place at depth 0. Unless another start is set, it is the place's number.
    pub fn start(&self) -> &[u8] {
        &self.start
    }

    /// Whether each item starts on the place that has its number.
    pub fn has_default_start(&self) -> bool {
        self.start == identity(self.places())
    }

    /// Whether some items are not told apart.
    pub fn has_equal_items(&self) -> bool {
        self.start.iter().collect::<BTreeSet<_>>().len() < self.places()
    }

    /// The arrangement that each move makes of `items`, which must have an item for each place.
    pub fn neighbours(&self, items: &[u8]) -> impl Iterator<Item = Vec<u8>> {
        self.moves.iter().map(move |step| rearranged(items, step))
    }

    /// The sets of places among which items can move, each in order, by their lowest places.
    pub fn orbits(&self) -> Vec<Vec<u8>> {
        orbits(self.places(), self.moves.iter().map(Vec::as_slice))
    }

    /// Writes a permutation as cycles of places that are numbered from 1, as in `(1,2)(3,4,5)`.
    pub fn cycle_notation(permutation: &[u8]) -> String {
        let mut text = String::new();
        let mut written = BTreeSet::new();
        for first in 0..permutation.len() {
            let mut points = Vec::new();
            let mut place = first;
            while place < permutation.len() && written.insert(place) {
                points.push((place + 1).to_string());
                place = permutation[place].into();
            }
            if points.len() > 1 {
                text += &format!("({})", points.join(","));
            }
        }
        if text.is_empty() { "()".into() } else { text }
    }

    /// The moves without their order and their repeats, which make no difference to the graph.
    pub(crate) fn move_set(&self) -> BTreeSet<&Vec<u8>> {
        self.moves.iter().collect()
    }

    /// Whether `items` are those of the start, in any order.
    pub(crate) fn has_items(&self, items: &[u8]) -> bool {
        let sorted = |items: &[u8]| {
            let mut items = items.to_vec();
            items.sort_unstable();
            items
        };
        sorted(items) == sorted(&self.start)
    }
}

impl fmt::Display for Permutations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        if self.added_inverses > 0 {
            write!(
                f,
                ", with {} added",
                counted(self.added_inverses, "inverse")
            )?;
        }
        if !self.has_default_start() {
            let items: Vec<String> = self.start.iter().map(u8::to_string).collect();
            write!(f, ", from {}", items.join(" "))?;
        }
        Ok(())
    }
}

/// Writes a number with its noun, as in `1 place` and `2 places`.
fn counted(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// The permutation of `len` things that moves none.
pub(crate) fn identity(len: usize) -> Vec<u8> {
    (0..len).map(|thing| thing as u8).collect()
}

/// The arrangement in which the item on each place of `items` has gone to `to[place]`.
pub(crate) fn rearranged(items: &[u8], to: &[u8]) -> Vec<u8> {
    let mut moved = vec![0; items.len()];
    for (&item, &place) in items.iter().zip(to) {
        moved[usize::from(place)] = item;
    }
    moved
}

/// The sets into which `generators` join the numbers below `len`, each in order, by their lowest
/// numbers.
pub(crate) fn orbits<'a>(
    len: usize,
    generators: impl Iterator<Item = &'a [u8]> + Clone,
) -> Vec<Vec<u8>> {
    let mut orbits = Vec::new();
    let mut is_listed = vec![false; len];
    for first in 0..len {
        let mut orbit = Vec::new();
        let mut pending = vec![first];
        while let Some(place) = pending.pop() {
            if !is_listed[place] {
                is_listed[place] = true;
                orbit.push(place as u8);
                pending.extend(generators.clone().map(|to| usize::from(to[place])));
            }
        }
        if !orbit.is_empty() {
            orbit.sort_unstable();
            orbits.push(orbit);
        }
    }
    orbits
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
